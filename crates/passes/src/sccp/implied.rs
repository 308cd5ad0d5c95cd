//! `--implied-comparisons`: a test that ranges cannot decide may follow from those before it.

use phistep_analysis::relations::Memory;
use phistep_analysis::{Lattice, Range, relations};
use phistep_ir::{Constant, Inst, Value};

use super::{Cause, Solver};

impl Solver<'_> {
    pub(super) fn implied_outcome(&mut self, compare: Inst) -> Option<(Lattice, Cause)> {
        let range_of = |value: Value| {
            let width = self.module.type_of(value).bits();
            match self.state(value) {
                Lattice::Unknown => Range::full(width),
                state => state.as_range(width),
            }
        };
        let analyses = &self.solution.analyses;
        let proof = relations::prove(self.module, analyses, compare, &range_of, Memory::MayChange)?;
        // If one of those ranges grows, the proof must be made again.
        for &value in &proof.consulted {
            self.solution.add_extra_user(value, compare);
        }
        let tests = std::array::from_fn(|position| proof.tests.get(position).copied());
        Some((Constant::bool(proof.outcome).into(), Cause::Implied(tests)))
    }
}
