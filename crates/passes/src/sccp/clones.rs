//! What specialization asks of the solver: to take in a clone, to forget an original, and to start
//! again where a clone's result is better than the original's was.

use indexmap::IndexSet;
use phistep_analysis::{Cell, Lattice};
use phistep_ir::{Func, Inst, Op};
use rustc_hash::FxBuildHasher;

use super::solution::Tracking;
use super::{Cause, Entrance, Solver, Step};

/// The instructions whose states have been reset, in that order.
type Forgotten = IndexSet<Inst, FxBuildHasher>;

impl Solver<'_> {
    /// Gives a clone's parameters their first states, and queues its entry block.
    ///
    /// `fixed` has what the clone is made for: some cells of the original's parameters, each with a
    /// better state. The other parameters start with the states that they have in the original.
    pub fn adopt_clone(&mut self, clone: Func, original: Func, fixed: &[(Cell, Lattice)]) {
        let module = self.module;
        self.solution.tracked_functions[clone] =
            Tracking { arguments: true, result: true, retired: false };
        for (&param, &original_param) in module.params(clone).iter().zip(module.params(original)) {
            for cell in self.cells_of(param) {
                let original_cell = Cell::of(original_param).at(cell.field);
                match fixed.iter().find(|(fixed_cell, _)| *fixed_cell == original_cell) {
                    Some(&(_, state)) => self.merge(cell, state, Cause::Cloned { fixed: true }),
                    None => {
                        let state = self.solution.cells.get(original_cell);
                        self.merge(cell, state, Cause::Cloned { fixed: false });
                    }
                }
            }
        }
        self.enter(clone, Entrance::Cloned);
    }

    /// Marks a function as dead again, once nothing calls it.
    pub fn retire(&mut self, func: Func) {
        for block in self.module.blocks(func) {
            self.solution.executable[block] = false;
            for inst in self.module.insts(block) {
                self.solution.worklist.mark_not_walked(inst);
            }
            for &successor in self.module.successors(block) {
                self.solution.feasible.remove(&(block, successor));
            }
        }
        self.solution.tracked_functions[func].retired = true;
        self.note(|| Step::Retired(func));
    }

    /// A redirected call still has the state of the original's result. Where the clone's is a
    /// constant, that is worth solving again for. It is the only time that a state moves back up.
    pub fn use_constant_results(&mut self, clones: &[Func]) {
        let module = self.module;
        let mut forgotten = Forgotten::default();
        for &clone in clones {
            if !self.returns_constant(clone) {
                continue;
            }
            for call in module.calls_of(clone) {
                self.forget(call, &mut forgotten);
                if self.solution.is_executable(module.block_of(call)) {
                    // If the clone never returns, the call rightly stays unknown.
                    _ = self.compute_result(call);
                }
            }
        }
        if !forgotten.is_empty() {
            self.solve_instructions(forgotten.into_iter().collect());
        }
    }

    /// Whether a function has a result, and that is one constant, if it returns at all.
    fn returns_constant(&self, func: Func) -> bool {
        let cells: Vec<Cell> = self.result_cells(func).collect();
        !cells.is_empty() && cells.iter().all(|&cell| !self.solution.cells.get(cell).varies())
    }

    fn result_cells(&self, func: Func) -> impl Iterator<Item = Cell> + use<> {
        Cell::returned_by(func).split(self.module, self.module[func].signature.result)
    }

    /// Puts a call's result back to unknown, with everything that was computed from it.
    fn forget(&mut self, call: Inst, forgotten: &mut Forgotten) {
        let module = self.module;
        let mut pending = vec![call];
        let mut cells = Vec::new();
        while let Some(inst) = pending.pop() {
            if !self.solution.is_executable(module.block_of(inst)) || !forgotten.insert(inst) {
                continue;
            }
            let func = module.function_around(inst);
            if module[inst].op == Op::Return && self.solution.tracking(func).result {
                cells.extend(self.result_cells(func));
                pending.extend(self.solution.users(module, func.into()));
                self.queue_other_returns(func, inst);
            } else {
                cells.extend(self.cells_of(inst));
                pending.extend(self.solution.users(module, inst.into()));
            }
        }
        for &cell in &cells {
            self.solution.cells.set(cell, Lattice::Unknown);
        }
        if !cells.is_empty() {
            self.note(|| Step::Reset { call, cells: cells.into() });
        }
    }

    /// A function's result is the merge of all its returns. Once it is forgotten because of one, the
    /// others must be heard again, though they have not changed. LLVM leaves this out.
    fn queue_other_returns(&mut self, func: Func, changed: Inst) {
        for block in self.module.blocks(func) {
            let other = self.module.terminator(block);
            if other != changed && self.module[other].op == Op::Return {
                self.solution.worklist.push_instruction(other);
            }
        }
    }
}
