//! What specialization asks of the solver: to take in a clone, to forget an original, and to start
//! again where a clone's result is better than the original's was.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Solver, Tracking};
use crate::analysis::{Cell, Lattice};
use crate::events::solver::{Cause, Entrance, Step};
use crate::ir::{Func, Inst, Module, Op, Param, Value};

type Forgotten = IndexSet<Inst, FxBuildHasher>;

impl Solver<'_> {
    /// `fixed` gives states for some parameters of the original. The others start as they ended there.
    pub fn adopt_clone(
        &mut self,
        clone: Func,
        original: Func,
        fixed: impl Fn(&Module, Param, Option<u32>) -> Option<Lattice>,
    ) {
        let module = self.module;
        self.known.tracked[clone] = Tracking { arguments: true, result: true, retired: false };
        for (&param, &model) in module.params(clone).iter().zip(module.params(original)) {
            for field in Cell::fields(module, module[param].ty) {
                let fixed = fixed(module, model, field);
                let state = fixed.unwrap_or(self.known.cells.get(Cell::of(model).at(field)));
                self.merge(
                    Cell::of(param).at(field),
                    state,
                    None,
                    Cause::Cloned { fixed: fixed.is_some() },
                );
            }
        }
        self.enter(clone, Entrance::Cloned);
    }

    pub fn solve_clones(&mut self, clones: &[Func]) {
        self.solve_and_resolve(self.instructions_of(clones.iter().copied()));
    }

    pub fn retire(&mut self, func: Func) {
        for block in self.module.blocks(func) {
            self.known.executable[block] = false;
            self.module.insts(block).for_each(|inst| self.known.worklist.set_walked(inst, false));
            for &successor in self.module.successors(block) {
                self.known.feasible.remove(&(block, successor));
            }
        }
        self.known.tracked[func].retired = true;
        self.note(|| Step::Retired(func));
    }

    /// A redirected call still has the original's result. Where the clone's is a constant, that is
    /// worth solving again for. It is the only time that a state moves back up.
    pub fn use_constant_results(&mut self, clones: &[Func]) {
        let module = self.module;
        let mut forgotten = Forgotten::default();
        for &clone in clones {
            let fields = Cell::fields(module, module[clone].signature.result);
            let states: Vec<Lattice> =
                fields.map(|it| self.known.cells.get(Cell::returned_by(clone).at(it))).collect();
            if states.is_empty() || states.iter().any(|state| state.varies()) {
                continue;
            }
            for call in module.calls_of(clone) {
                self.forget(call, &mut forgotten);
                self.retake_result(call);
            }
        }
        if !forgotten.is_empty() {
            self.solve_and_resolve(Vec::from_iter(forgotten));
        }
    }

    /// Resets a call's result, and everything that was computed from it.
    fn forget(&mut self, call: Inst, forgotten: &mut Forgotten) {
        let module = self.module;
        let (mut pending, mut cells) = (vec![call], Vec::new());
        while let Some(inst) = pending.pop() {
            if !self.known.executable[module.block_of(inst)] || !forgotten.insert(inst) {
                continue;
            }
            let func = module.function_around(inst);
            let (owner, ty): (Value, _) = match module[inst].op {
                Op::Return if self.known.tracked[func].result => {
                    // The function's other returns do not depend on the call, but must be heard again.
                    let returns = module.blocks(func).map(|block| module.terminator(block));
                    let others =
                        returns.filter(|&other| other != inst && module[other].op == Op::Return);
                    others.for_each(|other| self.known.worklist.push_instruction(other));
                    (func.into(), module[func].signature.result)
                }
                _ => (inst.into(), module[inst].ty),
            };
            for cell in Cell::fields(module, ty).map(|field| Cell::of(owner).at(field)) {
                self.known.cells.set(cell, Lattice::Unknown);
                cells.push(cell);
            }
            pending.extend(self.known.users(module, owner));
        }
        if !cells.is_empty() {
            self.note(|| Step::Reset { call, cells: cells.into() });
        }
    }

    fn retake_result(&mut self, call: Inst) {
        if self.known.executable[self.module.block_of(call)] {
            // If the clone never returns, the call rightly stays unknown.
            _ = self.take_result(call);
        }
    }
}
