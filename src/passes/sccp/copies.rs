//! The rule for the copies that [PredicateInfo](crate::passes::predicates) made.
//!
//! Under `if x < 10`, the uses of `x` have a copy of it instead. The copy's state is that of `x`,
//! without the values that fail the test.

use super::values::Computed;
use super::{Solver, Visited};
use crate::analysis::{Cell, Lattice, Range};
use crate::events::predicates::{Bound, Constraint};
use crate::events::solver::{Cause, Stillness};
use crate::ir::{Comparison, Constant, Inst};

impl Solver<'_> {
    pub(super) fn visit_copy(&mut self, copy: Inst) -> Visited {
        let mut state = self.state(self.module[copy].operands[0]);
        let constraint = self.solution.predicates.constraint(self.module, copy);
        if let Some(constraint) = constraint {
            state = self.narrow(copy, state, constraint)?;
        }
        self.merge(Cell::of(copy), state, Cause::Copied(constraint));
        Ok(())
    }

    /// What is left of `original` where the constraint holds.
    fn narrow(&mut self, copy: Inst, original: Lattice, constraint: Constraint) -> Computed {
        let width = self.module[copy].ty.int_width();
        let other = match constraint.other {
            Bound::Int(int) => {
                let narrowed =
                    narrowed(original, constraint.test, Constant::Int(int).into(), width);
                return Ok(narrowed.unwrap_or(original));
            }
            Bound::Value(value) => value,
        };
        // The other side of the test is no operand of the copy, but the copy depends on it.
        let bound = self.state(other);
        if bound == Lattice::Unknown {
            self.solution.add_extra_user(other, copy);
            return Err(Stillness::Waiting(Cell::of(other)));
        }
        let Some(narrowed) = narrowed(original, constraint.test, bound, width) else {
            return Ok(original);
        };
        self.solution.add_extra_user(other, copy);
        Ok(narrowed)
    }
}

/// The state of a value for which `original test bound` holds. `None` if that says nothing new.
fn narrowed(
    original: Lattice,
    test: Comparison,
    bound: Lattice,
    width: Option<u8>,
) -> Option<Lattice> {
    if let Some(width) = width
        && (original.range().is_some() || bound.range().is_some())
    {
        let before = original.range().unwrap_or(Range::full(width));
        let allowed = match bound.range() {
            Some(range) => Range::satisfying(test, range),
            None => Range::full(width),
        };
        let after = allowed.intersection(before);
        return Some(if forgets_exclusion(before, after) { before.into() } else { after.into() });
    }
    // Pointers have no ranges, so only equality tells anything.
    match (test, bound) {
        (Comparison::Eq, Lattice::Const(_) | Lattice::Not(_)) => Some(bound),
        (Comparison::Ne, Lattice::Const(constant)) => Some(Lattice::Not(constant)),
        _ => None,
    }
}

/// LLVM quirk: "anything but 5" and `0..=9` have no range as their intersection, and the nearest one
/// lets 5 back in. LLVM would rather go on knowing that it is not 5.
fn forgets_exclusion(before: Range, after: Range) -> bool {
    before.complement().size() == 1 && !before.includes(after)
}
