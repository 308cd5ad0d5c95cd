//! What the passes report as they run, as plain data. Wording and colour belong elsewhere.

pub mod backend;
pub mod inline;
pub mod lines;
pub mod memory;
pub mod placement;
pub mod predicates;
pub mod ranges;
pub mod rewrite;
pub mod solver;
pub mod specialize;
pub mod ssa;
pub mod switches;

use crate::analysis::Dominators;
use crate::ir::{Block, Edit, Editor, Module};
use crate::settings::Pass;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Began(Pass),
    Ended(Pass),
    Ssa(ssa::Event),
    Predicates(predicates::Event),
    Solver(Box<solver::Event>),
    Specialize(specialize::Event),
    Rewrite(rewrite::Event),
    Ranges(Box<ranges::Event>),
    Inline(Box<inline::Event>),
    Memory(memory::Event),
    Switches(Box<switches::Event>),
    Placement(placement::Event),
    Backend(backend::Event),
    Lines(lines::Event),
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
events_from! {
    Ssa: ssa, Predicates: predicates, Solver: solver, Specialize: specialize, Rewrite: rewrite,
    Ranges: ranges, Inline: inline, Memory: memory, Switches: switches, Placement: placement,
    Backend: backend, Lines: lines
}

/// Where every pass reports. When nothing is being recorded, a report costs one branch.
#[derive(Default)]
pub struct Log {
    record: Option<Record>,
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
        Log { record: Some(Record::default()) }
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
