//! `--pessimistic`: solving without optimism, to show what that is worth.
//!
//! A pessimist takes every edge for feasible from the start, and every value that goes round a loop
//! for overdefined.

use phistep_analysis::Cfg;
use phistep_ir::{Func, Inst};
use rustc_hash::FxHashSet;

use super::Solver;

impl Solver<'_> {
    pub(super) fn open_every_edge(&mut self, func: Func) {
        let module = self.module;
        // These edges are not the doing of the call that is being visited.
        let visit = self.visit.take();
        let mut passed = FxHashSet::default();
        for &from in &Cfg::new(module, func).reverse_postorder {
            passed.insert(from);
            for &to in module.successors(from) {
                // In this order, only an edge that closes a loop leads back.
                if passed.contains(&to) {
                    self.solution.loop_headers.insert(to);
                }
                self.make_feasible(from, to);
            }
        }
        self.visit = visit;
    }

    pub(super) fn pessimist_gives_up_on(&self, phi: Inst) -> bool {
        self.solution.loop_headers.contains(&self.module.block_of(phi))
    }
}
