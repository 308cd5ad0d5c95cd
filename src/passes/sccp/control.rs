//! The "conditional" in SCCP: which edges can be taken, and what a phi makes of that.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{Limit, Solver, Visited};
use crate::analysis::{Cell, Cfg, Lattice, Merged};
use crate::events::solver::{Cause, Opaque, Step};
use crate::ir::{Block, Func, Inst, Op};

/// LLVM does not spend time on wider phis.
const MAX_PHI_ENTRIES: usize = 64;

impl Solver<'_> {
    pub(super) fn visit_branch(&mut self, inst: Inst) -> Visited {
        let data = &self.module[inst];
        let targets: SmallVec<[Block; 2]> = match data.op {
            _ if data.blocks.len() == 1 => smallvec![data.blocks[0]],
            Op::Branch => {
                match self.wait_for(data.operands[0])?.as_constant().and_then(|it| it.as_int()) {
                    Some(truth) => smallvec![data.successor_for(truth)],
                    None => data.blocks.as_slice().into(),
                }
            }
            _ => {
                let subject = data.operands[0];
                let range = self.wait_for(subject)?.as_range(self.module.type_of(subject).bits());
                let cases = data.cases().filter(|&(value, _)| range.contains(value));
                let has_others = range.is_full() || range.size() > cases.clone().count() as i128;
                has_others
                    .then_some(data.blocks[0])
                    .into_iter()
                    .chain(cases.map(|(_, target)| target))
                    .collect()
            }
        };
        let from = self.module.block_of(inst);
        targets.into_iter().for_each(|to| self.make_feasible(from, to));
        Ok(())
    }

    /// A pessimist does not wait for the branches.
    pub(super) fn open_every_edge(&mut self, func: Func) {
        let (module, visit) = (self.module, self.visit.take());
        let order = Cfg::new(module, func).reverse_postorder;
        let mut passed = FxHashSet::default();
        for &from in &order {
            passed.insert(from);
            for &to in module.successors(from) {
                self.known.loop_headers.extend(passed.get(&to));
                self.make_feasible(from, to);
            }
        }
        self.visit = visit;
    }

    fn make_feasible(&mut self, from: Block, to: Block) {
        if !self.known.feasible.insert((from, to)) {
            return;
        }
        let new = self.mark_executable(to);
        if !new {
            // The block has been seen, but its phis have one more entry to listen to.
            self.known.worklist.edge_added(from, to, self.module.phis(to).collect());
        }
        self.note(|| Step::Edge { from, to, new });
    }

    pub(super) fn visit_phi(&mut self, phi: Inst) -> Visited {
        let (data, block) = (&self.module[phi], self.module.block_of(phi));
        if data.operands.len() > MAX_PHI_ENTRIES {
            return self.give_up(phi, Opaque::WidePhi);
        }
        if self.known.loop_headers.contains(&block) {
            return self.give_up(phi, Opaque::Pessimism);
        }
        for field in Cell::fields(self.module, data.ty) {
            let cell = Cell::of(phi).at(field);
            // The entries are gathered first, so that one visit counts as one growth at most.
            let (mut gathered, mut edges, mut cause) =
                (self.known.cells.get(cell), 0, Cause::Computed);
            for (value, from) in
                data.incoming().filter(|&(_, from)| self.known.is_feasible(from, block))
            {
                edges += 1;
                let incoming: Lattice = self.known.cells.field_state(self.module, value, field);
                if gathered.merge(incoming, None) != Merged::Unchanged {
                    cause = Cause::Incoming(value, from);
                }
            }
            self.merge(cell, gathered, Limit::of_phi(edges), cause);
        }
        Ok(())
    }
}
