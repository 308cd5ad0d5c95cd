//! What to do about values that are still unknown when the worklists are empty.
//!
//! In the paper there are none, in code that can run. But LLVM's IR has `undef`, an operation on it
//! waits for ever, and so would any branch that depends on that. The code behind the branch would be
//! taken for dead. So such results are made overdefined, and solving goes on. Each round lowers a
//! cell, so this ends.

use super::Solver;
use crate::analysis::Lattice;
use crate::events::solver::Cause;
use crate::ir::{Func, Inst, Op};

impl Solver<'_> {
    /// Runs the main loop, as often as it takes to leave nothing in these functions unresolved.
    pub fn solve_functions(&mut self, functions: &[Func]) {
        let mut insts = Vec::new();
        for &func in functions {
            for block in self.module.blocks(func) {
                insts.extend(self.solution.predicates.in_llvm_order(self.module, block));
            }
        }
        self.solve_and_resolve(insts);
    }

    /// The same, for just these instructions.
    pub(super) fn solve_and_resolve(&mut self, mut unchecked: Vec<Inst>) {
        loop {
            self.solve();
            let mut gave_up = false;
            let mut unreached = Vec::new();
            for inst in unchecked {
                if self.solution.is_executable(self.module.block_of(inst)) {
                    gave_up |= self.give_up_if_unknown(inst);
                } else {
                    unreached.push(inst);
                }
            }
            if !gave_up {
                return;
            }
            unchecked = unreached;
        }
    }

    /// Returns whether it made anything overdefined.
    fn give_up_if_unknown(&mut self, inst: Inst) -> bool {
        let mut gave_up = false;
        for cell in self.cells_of(inst) {
            if self.solution.cells.get(cell) == Lattice::Unknown && !self.may_stay_unknown(inst) {
                self.merge(cell, Lattice::Overdefined, Cause::Unresolved);
                gave_up = true;
            }
        }
        gave_up
    }

    /// Whether it really has no value, and is not just waiting for one.
    fn may_stay_unknown(&self, inst: Inst) -> bool {
        let data = &self.module[inst];
        match data.op {
            // A load from null, or from `undef`.
            Op::Load(_) => !data.ty.is_aggregate(),
            // A field that nothing has been put in.
            Op::ExtractValue(_) | Op::InsertValue(_) => self.is_struct(inst.into()),
            // A call that never returns.
            _ => match self.module.direct_callee(inst) {
                Some(callee) => self.solution.tracking(callee).result,
                None => false,
            },
        }
    }
}
