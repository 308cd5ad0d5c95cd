//! What the passes report as they run, as plain data. Wording and colour belong elsewhere.
//!
//! A pass that has working data of its own on the screen, such as a worklist, has its events here,
//! since the stepper folds them into that data. Any other declares its events beside its algorithm,
//! and they need only be [`Narrated`].

pub mod backend;
pub mod dataflow;
pub mod predicates;
pub mod solver;
pub mod specialize;
pub mod ssa;

use std::any::Any;

use crate::analysis::Dominators;
use crate::ir::{Block, Edit, Editor, Module, Spot};
use crate::settings::Run;
use crate::words::Words;

pub enum Event {
    Began(Run),
    Ended(Run),
    Dataflow(Box<dataflow::Event>),
    Ssa(ssa::Event),
    Predicates(predicates::Event),
    Solver(Box<solver::Event>),
    Specialize(specialize::Event),
    Backend(backend::Event),
    Other(Box<dyn Narrated>),
}

/// All that the stepper needs of an event. It is implemented in the pass's file in `narration/`.
pub trait Narrated: Any {
    /// A short name for the sort of event, such as `store-removed`. JSON and lessons use it.
    fn kind(&self) -> &'static str;

    /// What it is about.
    fn focus(&self) -> Spot;

    /// What happened and why, in a sentence or two.
    fn tell(&self, words: &Words<'_>) -> String;

    fn weight(&self) -> Weight {
        Weight::Change
    }

    /// What the report is to say on its line, if it decides something that the source's author would notice.
    fn remark(&self, _words: &Words<'_>) -> Option<(Fate, String)> {
        None
    }

    /// Whose line that is.
    fn remark_at(&self) -> Spot {
        self.focus()
    }
}

/// What became of a piece of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Fate {
    /// A check that can only fail.
    Fails,
    Kept,
    NotInlined,
    NotCloned,
    Removed,
    Folded,
    Cloned,
    Simplified,
    Inlined,
    Spilled,
    /// It stays, as anyone would expect. The report leaves that out, but it is an answer.
    Needed,
}

impl Fate {
    /// Whether it says that the code is still there in the end.
    pub fn stays(self) -> bool {
        matches!(self, Fate::Kept | Fate::NotInlined | Fate::NotCloned | Fate::Needed)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    /// The key `n` stops at it only if it comes with an edit.
    Detail,
    /// It changes a fact or the code, or gives a verdict.
    Change,
}

impl Event {
    /// A short name for the sort of event, such as `phi-placed`.
    pub fn kind(&self) -> &'static str {
        match self {
            Event::Began(_) => "began",
            Event::Ended(_) => "ended",
            Event::Dataflow(event) => (&**event).into(),
            Event::Ssa(event) => event.into(),
            Event::Predicates(event) => event.into(),
            Event::Solver(event) => event.step.kind(),
            Event::Specialize(event) => event.into(),
            Event::Backend(event) => event.into(),
            Event::Other(event) => event.kind(),
        }
    }

    pub fn weight(&self) -> Weight {
        match self {
            Event::Began(_) | Event::Ended(_) | Event::Ssa(_) | Event::Predicates(_) => {
                Weight::Detail
            }
            Event::Dataflow(event) => event.weight(),
            Event::Solver(event) => event.step.weight(),
            Event::Specialize(event) => event.weight(),
            Event::Backend(event) => event.weight(),
            Event::Other(event) => event.weight(),
        }
    }

    /// The pass's own event inside, if that is an `E`.
    pub fn downcast<E: 'static>(&self) -> Option<&E> {
        let inner: &dyn Any = match self {
            Event::Began(_) | Event::Ended(_) => return None,
            Event::Dataflow(event) => &**event,
            Event::Ssa(event) => event,
            Event::Predicates(event) => event,
            Event::Solver(event) => &**event,
            Event::Specialize(event) => event,
            Event::Backend(event) => event,
            Event::Other(event) => &**event,
        };
        inner.downcast_ref()
    }

    /// Whether it is the first event of one of a solver's visits.
    pub fn opens_visit(&self) -> bool {
        match self {
            Event::Solver(event) => event.visit.is_some_and(|visit| visit.opening),
            Event::Dataflow(event) => event.visit().is_some(),
            _ => false,
        }
    }

    /// Whether a solver's worklists have run empty.
    pub fn is_settled(&self) -> bool {
        match self {
            Event::Solver(event) => event.step == solver::Step::Settled,
            Event::Dataflow(event) => matches!(**event, dataflow::Event::Settled),
            _ => false,
        }
    }
}

impl<E: Narrated> From<E> for Event {
    fn from(event: E) -> Event {
        Event::Other(Box::new(event))
    }
}

macro_rules! events_from {
    ($($variant:ident: $module:ident),*) => {$(
        impl From<$module::Event> for Event {
            fn from(event: $module::Event) -> Event {
                Event::$variant(event.into())
            }
        }
    )*};
}
events_from!(Dataflow: dataflow, Ssa: ssa, Predicates: predicates, Solver: solver, Specialize: specialize, Backend: backend);

/// Where every pass reports. When nothing is being recorded, a report costs one branch.
#[derive(Default)]
pub struct Log {
    record: Option<Record>,
    /// What the user must be told, whether or not the events are kept.
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct Record {
    pub events: Vec<Event>,
    edits: Vec<Edit>,
    /// For each event, how many edits had been made when it was noted.
    edit_counts: Vec<u32>,
}

impl Log {
    /// About a gigabyte.
    pub const MAX_EVENTS: usize = 3_000_000;

    pub fn recording() -> Log {
        Log { record: Some(Record::default()), warnings: Vec::new() }
    }

    /// Reports an event. The edits made since the last one belong to it, so edit first.
    pub fn note<E: Into<Event>>(&mut self, event: impl FnOnce() -> E) {
        if let Some(record) = self.open_record() {
            record.events.push(event().into());
            record.edit_counts.push(record.edits.len() as u32);
        }
    }

    pub fn edit<'a>(&'a mut self, module: &'a mut Module) -> Editor<'a> {
        Editor::new(module, self.open_record().map(|record| &mut record.edits))
    }

    fn open_record(&mut self) -> Option<&mut Record> {
        self.record.as_mut().filter(|record| record.events.len() < Log::MAX_EVENTS)
    }

    pub fn is_recording(&self) -> bool {
        self.record.is_some()
    }

    pub fn is_full(&self) -> bool {
        self.events() == Log::MAX_EVENTS
    }

    pub fn events(&self) -> usize {
        self.record.as_ref().map_or(0, |record| record.events.len())
    }

    pub fn into_record(self) -> Record {
        self.record.unwrap_or_default()
    }
}

impl Record {
    /// The changes to the IR that go with an event.
    pub fn edits(&self, index: usize) -> &[Edit] {
        let start = index.checked_sub(1).map_or(0, |previous| self.edit_counts[previous]);
        &self.edits[start as usize..self.edit_counts[index] as usize]
    }
}

/// One line of a dominator tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TreeNode {
    pub block: Block,
    pub parent: Option<Block>,
    pub numbers: (u32, u32),
}

/// The tree in preorder.
pub fn tree(dominators: &Dominators) -> Box<[TreeNode]> {
    let node = |&block| TreeNode {
        block,
        parent: dominators.parent(block),
        numbers: dominators.numbers(block),
    };
    dominators.preorder.iter().map(node).collect()
}
