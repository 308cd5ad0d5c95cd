//! What the SCCP solver knows, and what it has left to do.

use rustc_hash::FxHashSet;

use super::State;
use crate::analysis::{Cells, Lattice};
use crate::events::solver::{Event, Item, Occasion, Step};
use crate::ir::{Block, Func, Module, Table, Type, Value};

#[derive(Clone, Debug, Default)]
pub struct Solving {
    pub cells: Cells,
    pub executable: Table<Block, bool>,
    pub feasible: FxHashSet<(Block, Block)>,
    /// All that is on the worklists, oldest first.
    pub pending: Vec<Item>,
    /// The block whose first walk is under way.
    pub walking: Option<Block>,
    pub visits: usize,
}

impl Solving {
    pub(super) fn apply(&mut self, module: &Module, event: &Event) {
        if let Some(visit) = event.visit.filter(|visit| visit.opening) {
            self.visits += 1;
            self.walking = self.walking.filter(|_| visit.occasion != Occasion::Queued);
        }
        if let Some(taken) = event.taken()
            && let Some(position) = self.pending.iter().rposition(|&item| item == taken)
        {
            self.pending.remove(position);
        }
        self.pending.extend(&event.queued);
        match event.step {
            Step::Entered(func, _) => self.executable[module.entry(func)] = true,
            Step::Edge { from, to, .. } => {
                self.feasible.insert((from, to));
                self.executable[to] = true;
            }
            Step::Walk(block) => self.walking = Some(block),
            Step::Changed(ref change) => self.cells.set(change.cell, change.new),
            Step::Reset { ref cells, .. } => {
                cells.iter().for_each(|&cell| self.cells.set(cell, Lattice::Unknown))
            }
            Step::Retired(func) => {
                for from in module.blocks(func) {
                    self.executable[from] = false;
                    for &to in module.successors(from) {
                        self.feasible.remove(&(from, to));
                    }
                }
            }
            Step::Settled | Step::Taken { .. } => self.walking = None,
            Step::Tracked(_) | Step::Unchanged(_) | Step::BitsKnown(_) => {}
        }
    }
}

/// What the solver has found. Predicate copies are left out.
#[derive(Default)]
pub struct Found {
    /// The scalar parameters and instructions of the code that can run.
    pub values: Vec<(Func, Value)>,
    pub constants: usize,
    pub ranges: usize,
    pub dead_blocks: Vec<Block>,
}

impl State {
    pub fn found(&self) -> Found {
        let (module, mut found) = (&self.module, Found::default());
        for func in module.definitions() {
            let mut values: Vec<Value> = Vec::new();
            if self.solving.executable[module.entry(func)] {
                values.extend(module.params(func).iter().map(|&param| Value::from(param)));
            }
            for block in module.blocks(func) {
                if self.solving.executable[block] {
                    let own =
                        module.insts(block).filter(|it| !self.renaming.copies.contains_key(it));
                    values.extend(own.map(Value::from));
                } else {
                    found.dead_blocks.push(block);
                }
            }
            for value in values {
                if !matches!(
                    module.type_of(value),
                    Type::Void | Type::Vector(_) | Type::Aggregate(_)
                ) {
                    let fact = self.solving.cells.state(module, value);
                    found.constants += usize::from(fact.as_constant().is_some());
                    found.ranges += usize::from(fact.varies() && fact.range().is_some());
                    found.values.push((func, value));
                }
            }
        }
        found
    }
}
