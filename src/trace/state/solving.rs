//! What the SCCP solver knows, and what it has left to do.

use rustc_hash::FxHashSet;

use crate::analysis::{Cells, Lattice};
use crate::events::solver::{Event, Step};
use crate::ir::{Block, Inst, Module, Table};

#[derive(Clone, Debug, Default)]
pub struct Solving {
    pub cells: Cells,
    pub executable: Table<Block, bool>,
    pub feasible: FxHashSet<(Block, Block)>,
    /// Both are stacks: the last is next.
    pub worklist: Vec<Inst>,
    pub blocks: Vec<Block>,
    /// The block whose first walk is under way.
    pub walking: Option<Block>,
    pub visits: usize,
}

impl Solving {
    pub(super) fn apply(&mut self, module: &Module, event: &Event) {
        if let Some(visit) = event.visit.filter(|visit| visit.opening) {
            self.visits += 1;
            if visit.from_worklist {
                remove(&mut self.worklist, visit.inst);
                self.walking = None;
            }
        }
        self.worklist.extend(&event.queued);
        match event.step {
            Step::Entered(func, _) => self.mark(module.entry(func)),
            Step::Edge { from, to, new } => {
                self.feasible.insert((from, to));
                if new {
                    self.mark(to);
                }
            }
            Step::Walk(block) => {
                remove(&mut self.blocks, block);
                self.walking = Some(block);
            }
            Step::Changed(change) => self.cells.set(change.cell, change.new),
            Step::Reset { ref cells, .. } => {
                cells.iter().for_each(|&cell| self.cells.set(cell, Lattice::Unknown))
            }
            Step::Retired(func) => {
                module.blocks(func).for_each(|block| self.executable[block] = false);
                self.feasible.retain(|&(from, _)| module.function_of(from) != func);
            }
            Step::Settled => self.walking = None,
            Step::Tracked(_) | Step::Unchanged(_) => {}
        }
    }

    fn mark(&mut self, block: Block) {
        self.executable[block] = true;
        self.blocks.push(block);
    }
}

fn remove<T: PartialEq>(stack: &mut Vec<T>, item: T) {
    stack
        .iter()
        .rposition(|other| *other == item)
        .into_iter()
        .for_each(|position| _ = stack.remove(position));
}
