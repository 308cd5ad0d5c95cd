//! One run of a program, and a position in it.
//!
//! The program is run once from start to end. That leaves a *trail*, which says for each step only where it was, and
//! a few *checkpoints*, which are copies of the whole state. To go to a step, the nearest earlier checkpoint is
//! restored, and the steps from there are run again. That gives the same state, since a run depends on nothing but
//! its input.
//!
//! Whenever the checkpoints grow too many or too large, every second one is dropped.
//!
//! Boothe, "Efficient Algorithms for Bidirectional Debugging", 2000.

use phistep_interp::Outcome;
use phistep_interp::stepping::{Checkpoint, Printed, Process, Site, Streams, Visit};
use phistep_ir::{Diagnostic, LIMITS};

use crate::Runnable;
use crate::assembly::Before;
use crate::places::Places;

/// The work between two checkpoints, until there are too many. Replaying it takes under a millisecond.
const FIRST_SPACING: u64 = 16_000;
const MAX_CHECKPOINTS: usize = 256;
const MAX_CHECKPOINT_BYTES: usize = 128 << 20;

pub struct Execution {
    pub runnable: Runnable,
    pub ending: Ending,
    pub(crate) trail: Vec<Visit>,
    pub(crate) places: Places,
    pub(crate) printed: Printed,
    /// Each checkpoint, with the number of steps that had been taken. The first is the start.
    checkpoints: Vec<(usize, Checkpoint)>,
    index: usize,
    /// The state after the current step, and the number of steps that it has taken.
    pub(crate) process: Process,
    taken: usize,
    pub(crate) streams_after: Streams,
    /// The parts of the state before the current step that are needed to say what it changed.
    pub(crate) streams_before: Streams,
    pub(crate) before: Before,
}

pub enum Ending {
    Finished(Outcome),
    /// The program did something that has no defined behaviour, or that only native code can do.
    Failed(Diagnostic),
    /// The program was still running at the limit on steps.
    CutShort,
}

impl Execution {
    /// Runs the program, and goes to its first step. `progress` is told how many steps have been taken.
    pub fn new(runnable: Runnable, progress: &dyn Fn(usize)) -> Result<Execution, Diagnostic> {
        Execution::with_limit(runnable, LIMITS.steps_of_run, FIRST_SPACING, progress)
    }

    pub(crate) fn with_limit(
        runnable: Runnable,
        max_steps: usize,
        mut spacing: u64,
        progress: &dyn Fn(usize),
    ) -> Result<Execution, Diagnostic> {
        let (program, mut printed) = (&runnable.program, Printed::default());
        let mut process =
            Process::start(program, &mut printed).map_err(|it| it.into_diagnostic())?;
        let places = Places::new(&runnable, &process);
        let (mut trail, mut checkpoints, mut work) = (Vec::new(), Vec::new(), 0);
        let ending = loop {
            let checkpoint = process.checkpoint();
            // Copying a large memory often would take longer than running the program.
            let next_checkpoint = work + spacing.max(checkpoint.size() as u64 / 256);
            checkpoints.push((trail.len(), checkpoint));
            if thin_out(&mut checkpoints) {
                spacing *= 2;
            }
            let ending = process.advance(program, &mut printed, &mut |visit, so_far| {
                trail.push(visit);
                work = so_far;
                work < next_checkpoint && trail.len() < max_steps
            });
            match ending {
                Some(Ok(outcome)) => break Ending::Finished(outcome),
                Some(Err(failure)) => break Ending::Failed(failure.into_diagnostic()),
                None if trail.len() == max_steps => break Ending::CutShort,
                None => progress(trail.len()),
            }
        };
        let (taken, streams_before, before) = (trail.len(), Streams::default(), Before::default());
        let mut execution = Execution {
            runnable,
            ending,
            trail,
            places,
            printed,
            checkpoints,
            index: 0,
            process,
            taken,
            streams_after: streams_before,
            streams_before,
            before,
        };
        execution.seek(0);
        Ok(execution)
    }

    /// Goes to a step, counted from 0, or to the last if there are fewer.
    pub fn seek(&mut self, index: usize) {
        self.index = index.min(self.trail.len() - 1);
        self.run_until(self.index);
        self.streams_before = self.process.streams();
        self.before = Before::of(&self.process);
        self.run_until(self.index + 1);
        self.streams_after = self.process.streams();
        // An x86 instruction that ends the program is left half done, so the machine is shown as it was before.
        if self.ends_at(self.index) && matches!(self.site(), Site::Instruction(_)) {
            self.run_until(self.index);
        }
    }

    /// Brings the process to the state after so many steps.
    fn run_until(&mut self, wanted: usize) {
        let nearest = self.checkpoints.partition_point(|&(taken, _)| taken <= wanted) - 1;
        let (taken, checkpoint) = &self.checkpoints[nearest];
        if self.taken > wanted || self.taken < *taken {
            (self.process, self.taken) = (checkpoint.restore(), *taken);
        }
        let Execution { process, runnable, printed, taken, .. } = self;
        if *taken < wanted {
            process.advance(&runnable.program, printed, &mut |_, _| {
                *taken += 1;
                *taken < wanted
            });
        }
    }

    /// The current step, counted from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// There is always at least one step.
    pub fn step_count(&self) -> usize {
        self.trail.len()
    }

    pub fn site(&self) -> Site {
        self.trail[self.index()].site
    }

    /// The depth of the call that the current step belongs to. It is 1 in `main`.
    pub(crate) fn depth(&self) -> usize {
        self.trail[self.index()].depth as usize
    }

    /// The most calls that are in progress at any step.
    pub fn greatest_depth(&self) -> usize {
        self.trail.iter().map(|visit| visit.depth as usize).max().unwrap_or(0)
    }

    /// Whether the program ended at a step. If so, that step's instruction has given no result.
    pub(crate) fn ends_at(&self, index: usize) -> bool {
        index + 1 == self.trail.len() && !matches!(self.ending, Ending::CutShort)
    }

    /// What the program has written to its standard output and its standard error, up to the current step.
    pub fn printed(&self) -> [&[u8]; 2] {
        let Streams { output, errors, .. } = self.streams_after;
        [&self.printed.output[..output], &self.printed.errors[..errors]]
    }

    /// The part of that which the current step wrote.
    pub fn printed_by_step(&self) -> [&[u8]; 2] {
        let [output, errors] = self.printed();
        [&output[self.streams_before.output..], &errors[self.streams_before.errors..]]
    }
}

/// Drops every second checkpoint if there are too many, and says whether it did.
fn thin_out(checkpoints: &mut Vec<(usize, Checkpoint)>) -> bool {
    let bytes: usize = checkpoints.iter().map(|(_, checkpoint)| checkpoint.size()).sum();
    let are_too_many = checkpoints.len() > MAX_CHECKPOINTS || bytes > MAX_CHECKPOINT_BYTES;
    if are_too_many && checkpoints.len() > 1 {
        *checkpoints = std::mem::take(checkpoints).into_iter().step_by(2).collect();
    }
    are_too_many
}
