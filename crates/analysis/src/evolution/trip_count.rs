//! The trip count: in which iteration an exit test ends its loop.
//!
//! The test must compare a value that has a constant step with a loop-invariant bound. The count is then the distance
//! to the bound, divided by the step. That is right only if the value cannot jump over the bound, or wrap around
//! before it gets there.

use phistep_ir::Signedness::{Signed, Unsigned};
use phistep_ir::{Block, Comparison, Exact, Inst, Int, Op, Value, evaluate};

use super::{Evolutions, Polynomial, Recurrence};
use crate::Dominators;

/// A branch that stays in the loop while `value` passes `test` against the loop-invariant `bound`.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub branch: Inst,
    pub value: Value,
    pub test: Comparison,
    pub bound: Value,
    /// The branch goes to `onward` while the test holds, and to `exit` when it fails.
    pub onward: Block,
    pub exit: Block,
}

/// An exit test that runs in every iteration, and is sure to fail in the end.
#[derive(Clone)]
pub struct TripCount {
    pub exit_test: ExitTest,
    /// The tested value is `{first,+,step}`.
    pub first: Polynomial,
    pub step: Int,
    pub bound: Polynomial,
    /// The iteration in which the test fails, counted from 1, if that is a constant.
    pub iterations: Option<u128>,
}

impl Evolutions<'_> {
    /// The count that each exit test gives. The loop ends by the least of them, or sooner through another exit.
    pub fn trip_counts(&self, dominators: &Dominators) -> Vec<TripCount> {
        let (this, mut counts) = (self.this, Vec::new());
        for &(from, exit) in &this.exits {
            if this.loops.innermost(from) == Some(this.id) && this.always_passes(dominators, from) {
                counts.extend(self.exit_test(from, exit).and_then(|it| self.trip_count(it)));
            }
        }
        counts
    }

    /// The least trip count that is a constant, with the test that gives it.
    pub fn constant_trip_count(&self, dominators: &Dominators) -> Option<(u128, ExitTest)> {
        let counts = self.trip_counts(dominators).into_iter();
        counts.filter_map(|it| Some((it.iterations?, it.exit_test))).min_by_key(|it| it.0)
    }

    pub fn exit_test(&self, from: Block, exit: Block) -> Option<ExitTest> {
        let (module, branch) = (self.module, self.module.terminator(from));
        let (Op::Branch, &[if_true, if_false]) = (&module[branch].op, &module[branch].blocks[..])
        else {
            return None;
        };
        let compare = module.definition(module[branch].operands[0])?;
        let (&Op::Compare(test), &[left, right]) = (&compare.op, &compare.operands[..]) else {
            return None;
        };
        let (test, onward) =
            if exit == if_false { (test, if_true) } else { (test.negated(), if_false) };
        let is_invariant =
            |it| self.is_invariant(it) || self.of(it).is_some_and(|it| it.is_invariant());
        let (value, test, bound) = if is_invariant(right) {
            (left, test, right)
        } else if is_invariant(left) {
            (right, test.mirrored(), left)
        } else {
            return None;
        };
        Some(ExitTest { branch, value, test, bound, onward, exit })
    }

    fn trip_count(&self, exit_test: ExitTest) -> Option<TripCount> {
        let ExitTest { value, test, bound, .. } = exit_test;
        let recurrence = self.of(value).filter(Recurrence::is_linear)?;
        let (step, first) = (recurrence.constant_step()?, recurrence.start);
        let bound = self.of(bound)?.start;
        let distance = self.unfolded(&bound.clone().minus(&first));
        let passes = match (first.as_constant(), bound.as_constant(), distance.as_constant()) {
            (Some(first), Some(bound), _) => Some(times_test_holds(test, first, step, bound)?),
            (_, _, Some(distance)) if test == Comparison::Ne => {
                times_test_holds(test, Int::new(step.width(), 0), step, distance)
            }
            _ => None,
        };
        if passes.is_none() && !self.reaches_bound(exit_test, step, &distance) {
            return None;
        }
        let iterations = passes.and_then(|it| it.checked_add(1));
        Some(TripCount { exit_test, first, step, bound, iterations })
    }

    /// Whether the tested value moves toward its bound, and stops there, whatever the bound is.
    fn reaches_bound(&self, exit_test: ExitTest, step: Int, distance: &Polynomial) -> bool {
        use Comparison::*;
        let cannot_wrap = |reading| self.cannot_wrap(exit_test.value, reading);
        let stride = step.signed().unsigned_abs();
        // Whether one more step from any number that passes the test still fits in the type.
        let has_room = |reading| {
            let (least, greatest) = Int::limits(step.width(), reading);
            let bound = self.module.int_of(exit_test.bound);
            bound.is_some_and(|it| (least..=greatest).contains(&(it.read(reading) + step.signed())))
        };
        match if step.signed() > 0 { exit_test.test } else { exit_test.test.mirrored() } {
            Slt | Ult if stride == 1 => true,
            Slt | Sle => has_room(Signed) || cannot_wrap(Signed),
            Ult | Ule => has_room(Unsigned) || cannot_wrap(Unsigned),
            Ne => {
                // A multiple of a power of two is still one after it has wrapped around.
                let divides = distance.terms().all(|(_, it)| it.unsigned().is_multiple_of(stride));
                (stride.is_power_of_two() && divides)
                    || cannot_wrap(Signed)
                    || cannot_wrap(Unsigned)
            }
            _ => false,
        }
    }
}

/// How many times `first + k * step` passes the test before it first fails. Returns `None` if that cannot be worked
/// out, for example because the value wraps around first.
fn times_test_holds(test: Comparison, first: Int, step: Int, bound: Int) -> Option<u128> {
    use Comparison::*;
    if !evaluate::compare(test, first, bound) {
        return Some(0);
    }
    let reading = if test.is_signed() || test == Ne { Signed } else { Unsigned };
    let (from, to, stride) = (first.read(reading), bound.read(reading), Exact::from(step.signed()));
    // The nearest value that fails the test.
    let stop = match test {
        Slt | Ult if stride > 0 => to,
        Sle | Ule if stride > 0 => to + 1,
        Sgt | Ugt if stride < 0 => to,
        Sge | Uge if stride < 0 => to - 1,
        Ne if stride != 0 && (to - from) % stride == 0 && (to - from) / stride > 0 => to,
        _ => return None,
    };
    let count = (stop - from + stride - stride.signum()) / stride;
    let (least, greatest) = Int::limits(first.width(), reading);
    (least..=greatest).contains(&(from + count * stride)).then(|| count.as_u128())
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn each_count_of_four_bits_is_what_counting_gives() {
        let mut counted = 0;
        for (test, code) in Comparison::iter().flat_map(|test| (0..4096).map(move |it| (test, it)))
        {
            let [first, step, bound] = [0, 4, 8].map(|shift| Int::new(4, code >> shift));
            let Some(count) = times_test_holds(test, first, step, bound) else { continue };
            let value =
                |iteration: u128| Int::new(4, first.unsigned() + iteration * step.unsigned());
            let failure =
                (0..=16).find(|&iteration| !evaluate::compare(test, value(iteration), bound));
            assert_eq!(Some(count), failure, "{test} {first} {step} {bound}");
            counted += usize::from(count > 1);
        }
        assert!(counted > 3000, "{counted}");
    }
}
