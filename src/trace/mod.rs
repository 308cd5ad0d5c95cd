//! A recorded compilation, and the means to travel through it.
//!
//! Time travel is replay. What holds after an event is a [`State`], made by folding the events and
//! their edits over the module that the front end gave. A [`Cursor`] goes back by starting again
//! from a copy that it kept on the way.

mod focus;
mod narration;
pub mod state;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rustc_hash::FxHashMap;

pub use self::focus::Spot;
pub use self::narration::Narrator;
pub use self::state::State;
use crate::analysis::Cell;
use crate::events::solver::Step;
use crate::events::{Event, Log, Record, backend, specialize};
use crate::ir::{Edit, Module};
use crate::pipeline::{Compilation, Stage};
use crate::settings::{Pass, Settings};
use crate::source::{Diagnostic, Source};

pub struct Recording {
    pub source: Source,
    pub settings: Settings,
    start: Module,
    record: Record,
    /// Each pass that ran, with its events.
    pub passes: Vec<(Pass, Range<usize>)>,
    /// The events that changed each cell.
    changes: FxHashMap<Cell, Vec<usize>>,
    /// Why there is no assembly, if there is none.
    pub cut_short: Option<Diagnostic>,
}

impl Recording {
    pub fn new(mut start: Module, source: Source, settings: Settings) -> Recording {
        let mut compilation = Compilation::new(start.clone(), &source, &settings, Log::recording());
        let cut_short = compilation.advance_to(Stage::Asm).err();
        start.share_pools_with(&compilation.module);
        let record = compilation.log.into_record();
        let (mut passes, mut changes) =
            (Vec::<(Pass, Range<usize>)>::new(), FxHashMap::<Cell, Vec<usize>>::default());
        for (index, event) in record.events.iter().enumerate() {
            match event {
                Event::Began(pass) => passes.push((*pass, index..index)),
                Event::Solver(event) => match &event.step {
                    Step::Changed(change) => changes.entry(change.cell).or_default().push(index),
                    Step::Reset { cells, .. } => {
                        cells.iter().for_each(|&it| changes.entry(it).or_default().push(index))
                    }
                    _ => {}
                },
                _ => {}
            }
            passes.last_mut().into_iter().for_each(|(_, events)| events.end = index + 1);
        }
        Recording { source, settings, start, record, passes, changes, cut_short }
    }

    /// There is always at least one.
    pub fn events(&self) -> &[Event] {
        &self.record.events
    }

    pub fn edits(&self, index: usize) -> &[Edit] {
        self.record.edits(index)
    }

    pub fn events_of(&self, pass: Pass) -> Option<Range<usize>> {
        self.passes.iter().find(|(other, _)| *other == pass).map(|(_, events)| events.clone())
    }

    /// The events about a function, and about its clones.
    pub fn events_about(&self, name: &str) -> Vec<usize> {
        let (mut cursor, mut verdicts) = (Cursor::new(self), FxHashMap::default());
        let is_about = |&index: &usize| {
            cursor.seek(index);
            let State { module, focus, .. } = cursor.state();
            focus.and_then(|spot| spot.function(module)).is_some_and(|func| {
                *verdicts.entry(func).or_insert_with(|| {
                    let rest = module[func].name.as_text().strip_prefix(name).map(String::from);
                    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(".specialized."))
                })
            })
        };
        (0..self.events().len()).filter(is_about).collect()
    }

    pub fn function_names(&self) -> Vec<String> {
        self.start.definitions().map(|func| self.start[func].name.as_text()).collect()
    }

    /// The events up to and including `last` that changed a cell.
    pub fn changes_of(&self, cell: Cell, last: usize) -> &[usize] {
        let all = self.changes.get(&cell).map_or(&[][..], Vec::as_slice);
        &all[..all.partition_point(|&index| index <= last)]
    }

    /// Whether an event changed a fact or the code, or gave a verdict.
    pub fn is_notable(&self, index: usize) -> bool {
        use specialize::Event::{Accepted, OverBudget, Rejected};
        match &self.events()[index] {
            Event::Solver(event) => !matches!(
                event.step,
                Step::Unchanged(_) | Step::Walk(_) | Step::Tracked(_) | Step::Settled
            ),
            Event::Specialize(Accepted { .. } | Rejected { .. } | OverBudget { .. }) => true,
            Event::Specialize(specialize::Event::Measured { row, .. }) => !row.passed,
            Event::Backend(backend::Event::Selected { added, .. }) => !added.insts.is_empty(),
            Event::Backend(event) => !matches!(event, backend::Event::Intervals { .. }),
            _ => !self.edits(index).is_empty(),
        }
    }
}

/// A position in a recording, with the state there.
pub struct Cursor<'a> {
    recording: &'a Recording,
    index: usize,
    state: State,
    /// The states after events 0, `spacing`, 2 × `spacing`, ..., as far as the cursor has been.
    checkpoints: Vec<State>,
    spacing: usize,
}

impl<'a> Cursor<'a> {
    /// Each holds a copy of the module, so a long recording spreads them out.
    const MAX_CHECKPOINTS: usize = 32;

    /// At the first event.
    pub fn new(recording: &'a Recording) -> Cursor<'a> {
        let mut state = State::new(recording.start.clone());
        state.apply(&recording.events()[0], recording.edits(0));
        let spacing = (recording.events().len() / Self::MAX_CHECKPOINTS).max(64);
        Cursor { recording, index: 0, checkpoints: vec![state.clone()], state, spacing }
    }

    /// Goes to an event, or to the last if there are fewer.
    pub fn seek(&mut self, target: usize) {
        let target = target.min(self.recording.events().len() - 1);
        let nearest = (target / self.spacing).min(self.checkpoints.len() - 1);
        if target < self.index || nearest * self.spacing > self.index + 1 {
            (self.state, self.index) = (self.checkpoints[nearest].clone(), nearest * self.spacing);
        }
        while self.index < target {
            self.index += 1;
            self.state.apply(self.event(), self.recording.edits(self.index));
            if self.index == self.checkpoints.len() * self.spacing {
                self.checkpoints.push(self.state.clone());
            }
        }
    }

    pub fn recording(&self) -> &'a Recording {
        self.recording
    }

    /// Counted from 0. People see it counted from 1.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn event(&self) -> &'a Event {
        &self.recording.events()[self.index]
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn narrator(&self) -> Narrator<'_> {
        Narrator::new(self.recording, &self.state)
    }

    /// What the event says, in a sentence or two.
    pub fn sentence(&self) -> String {
        self.narrator().tell(self.event())
    }

    /// The sentences of the last few events before this one, each as it read at the time.
    pub fn earlier_sentences(&self, count: usize) -> Vec<(usize, String)> {
        let first = self.index.saturating_sub(count);
        let mut state = self.checkpoints[first / self.spacing].clone();
        let mut sentences = Vec::new();
        for index in first - first % self.spacing..self.index {
            let event = &self.recording.events()[index];
            if index % self.spacing != 0 || index > first {
                state.apply(event, self.recording.edits(index));
            }
            sentences.extend(
                (index >= first)
                    .then(|| (index, Narrator::new(self.recording, &state).tell(event))),
            );
        }
        sentences
    }
}

impl Event {
    /// A short name for the sort of event, such as `phi-placed`.
    pub fn kind(&self) -> &'static str {
        match self {
            Event::Began(_) => "began",
            Event::Ended(_) => "ended",
            Event::Ssa(event) => event.into(),
            Event::Predicates(event) => event.into(),
            Event::Solver(event) => (&event.step).into(),
            Event::Specialize(event) => event.into(),
            Event::Rewrite(event) => event.into(),
            Event::Backend(event) => event.into(),
        }
    }
}
