//! A position in a recording, with the state there.
//!
//! The state after an event is rebuilt by replay: the events and their edits are applied to the module that the
//! recording starts from. A cursor moves backwards by starting again from a *checkpoint*, which is a copy of the state
//! that some cursor saved earlier.

use phistep_ir::printer::Detail;
use std::ops::Range;
use std::rc::Rc;

use crate::words::Words;
use crate::{Event, Recording, Run, State};

/// Each checkpoint takes memory for what has changed since the previous one, so a long recording spaces them out.
const CHECKPOINTS_IN_RECORDING: usize = 160;

/// Replaying an edit copies the part of the module around it. A short pass that edits all over the module is
/// therefore slow to replay, and needs checkpoints too.
const CHECKPOINTS_IN_RUN: usize = 8;

const MIN_SPACING: usize = 64;

pub(crate) struct Checkpoints {
    /// The events that have a checkpoint, in order. The first event is among them.
    events: Vec<usize>,
    /// The states after those events, as far as any cursor has replayed.
    states: Vec<State>,
}

impl Checkpoints {
    pub fn new(runs: &[(Run, Range<usize>)], first: State) -> Checkpoints {
        let total = runs.last().map_or(0, |(_, events)| events.end);
        let mut events = vec![0];
        for (_, run) in runs {
            let spacing = (run.len() / CHECKPOINTS_IN_RUN).min(total / CHECKPOINTS_IN_RECORDING);
            let spacing = spacing.max(MIN_SPACING);
            let next = (events[events.len() - 1] + spacing).max(run.start);
            events.extend((next..run.end).step_by(spacing));
        }
        Checkpoints { events, states: vec![first] }
    }
}

#[derive(Clone)]
pub struct Cursor {
    recording: Rc<Recording>,
    index: usize,
    state: State,
}

impl Cursor {
    /// A cursor at the first event.
    pub fn new(recording: &Rc<Recording>) -> Cursor {
        let state = recording.checkpoints.borrow().states[0].clone();
        Cursor { recording: recording.clone(), index: 0, state }
    }

    /// Moves to the event `target`, or to the last event if there are fewer.
    pub fn seek(&mut self, target: usize) {
        let recording = &*self.recording;
        let Checkpoints { events, states } = &mut *recording.checkpoints.borrow_mut();
        let target = target.min(recording.events().len() - 1);
        let nearest = events[..states.len()].partition_point(|&event| event <= target) - 1;
        if target < self.index || events[nearest] > self.index + 1 {
            (self.state, self.index) = (states[nearest].clone(), events[nearest]);
        }
        while self.index < target {
            self.index += 1;
            self.state.apply(&recording.events()[self.index], recording.edits(self.index));
            if events.get(states.len()) == Some(&self.index) {
                states.push(self.state.clone());
                // A copy of a copy shares its memory, so the next checkpoint holds only what changes.
                self.state = states[states.len() - 1].clone();
            }
        }
    }

    /// Seeks, and returns the cursor so that the caller can inspect it.
    pub fn at(&mut self, index: usize) -> &Cursor {
        self.seek(index);
        self
    }

    pub fn recording(&self) -> &Rc<Recording> {
        &self.recording
    }

    /// The index of the current event, counted from 0. The user sees steps counted from 1.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn event(&self) -> &Event {
        &self.recording.events()[self.index]
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn words(&self) -> Words<'_> {
        let printer = self.recording.printer(&self.state.module, Detail::Brief);
        Words { printer, ..Words::new(&self.recording, &self.state) }
    }

    /// What the event says, in a sentence or two.
    pub fn sentence(&self) -> String {
        self.event().tell(&self.words())
    }

    /// The step as `phistep trace` prints it.
    pub fn line_of_trace(&self) -> String {
        format!("{} {}: {}", self.index + 1, self.state.run, self.sentence())
    }

    /// Makes all the checkpoints now, so that the first long seek does not have to.
    pub fn make_checkpoints(mut self, progress: &dyn Fn(usize)) {
        let events = self.recording.checkpoints.borrow().events.clone();
        for index in events {
            progress(self.at(index).index());
        }
    }

    /// The sentences of the last few events before this one, each as it read at the time.
    pub fn earlier_sentences(&self, count: usize) -> Vec<(usize, String)> {
        let mut earlier = self.clone();
        (self.index.saturating_sub(count)..self.index)
            .map(|index| (index, earlier.at(index).sentence()))
            .collect()
    }
}
