//! Bounds-check elimination: removes a test `index < length` that the loop's own test implies.
//!
//! While the loop's test holds, its value moves over a known distance. An index that moves at the same speed covers
//! the same distance, up or down, so scalar evolution gives its lowest and its highest value as formulas. The check
//! goes if the lowest is a constant, and the highest is a constant below the length. Otherwise [`relations`] may
//! still prove it from the tests around the loop, knowing that the index never falls below its start. Each
//! comparison is visited once.
//!
//! Markstein, Cocke and Markstein, "Optimization of Range Checking", 1982.

mod sentences;

use phistep_analysis::evolution::{Evolutions, Polynomial, Recurrence, TripCount};
use phistep_analysis::{Analyses, Prepared, Range, guards, relations};
use phistep_ir::{Comparison, Constant, Exact, Inst, Int, Module, Signedness, Value};
use phistep_steps::{Context, Pass};

use super::{Nest, with_loops};
use crate::simplify_cfg;

pub static PASS: Pass = Pass::new("loop-checks", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        let mut has_changed = false;
        with_loops(context, func, |nest, loops| {
            for this in loops {
                has_changed |= remove_checks(nest, this);
            }
        });
        if has_changed {
            simplify_cfg::tidy(context, func);
        }
    }
}

fn remove_checks(nest: &mut Nest<'_>, this: &Prepared<'_>) -> bool {
    let module = &*nest.builder.module;
    let insts = this.blocks[1..].iter().flat_map(|&block| module.insts(block));
    let checks: Vec<Check> = insts.filter_map(|inst| Check::at(module, this, inst)).collect();
    if checks.is_empty() {
        return false;
    }
    let counts = Evolutions::new(module, this).trip_counts(&nest.dominators);
    let (builder, mut has_changed) = (&mut nest.builder, false);
    for check in checks {
        // Only after the test has held is the iteration known to be within the count.
        let block = builder.module.block_of(check.compare);
        let has_held = |count: &&TripCount| {
            let onward = count.exit_test.onward;
            nest.cfg.predecessors(onward).len() == 1 && nest.dominators.dominates(onward, block)
        };
        let evolutions = Evolutions::new(builder.module, this);
        let held: Vec<&TripCount> = counts.iter().filter(has_held).collect();
        let prove =
            |count: &&TripCount| Some((count.exit_test.branch, check.range(evolutions, count)?));
        let (compare, outcome) = (check.compare, Constant::bool(check.outcome));
        let event = if let Some((test, range)) = held.iter().find_map(prove) {
            Event::CheckRemoved { check, test, range }
        } else if let Some(tests) = check.implied_by(builder.module, nest.analyses, &held) {
            Event::CheckImplied { check, tests }
        } else {
            builder.log.note(|| Event::CheckKept(check));
            continue;
        };
        let outcome = builder.module.literal(outcome);
        builder.edit().replace(compare, outcome);
        builder.log.note(|| event);
        has_changed = true;
    }
    has_changed
}

/// An unsigned comparison of a linear index with a loop-invariant length.
pub struct Check {
    compare: Inst,
    index: Value,
    recurrence: Recurrence,
    length: Polynomial,
    /// The comparison's result if the index is in bounds.
    outcome: bool,
}

impl Check {
    fn at(module: &Module, this: &Prepared<'_>, compare: Inst) -> Option<Check> {
        use Comparison::*;
        let (test, left, right) = guards::integer_comparison(module, compare)?;
        let (index, length) = match test {
            Ult | Uge => (left, right),
            Ugt | Ule => (right, left),
            _ => return None,
        };
        let evolutions = Evolutions::new(module, this);
        let length = evolutions.of(length).filter(Recurrence::is_invariant)?.start;
        let recurrence = evolutions.of(index).filter(Recurrence::is_linear)?;
        Some(Check { compare, index, recurrence, length, outcome: matches!(test, Ult | Ugt) })
    }

    /// The lowest and the highest index, if both are sure to be in bounds.
    fn range(&self, evolutions: Evolutions<'_>, count: &TripCount) -> Option<[Polynomial; 2]> {
        let (start, step) = (&self.recurrence.start, self.recurrence.constant_step()?);
        let (distance, longest) = distance_covered(count, step)?;
        let [lowest, highest] = if step.signed() > 0 {
            [start.clone(), start.clone().plus(&distance)]
        } else {
            [start.clone().minus(&distance), start.clone()]
        };
        let below = evolutions.unfolded(&lowest).as_constant()?;
        let above = evolutions.unfolded(&self.length.clone().minus(&highest)).as_constant()?;
        // The length is `below + distance + above`, unless that sum wraps around.
        let length = longest + below.read(Signedness::Unsigned) + above.read(Signedness::Unsigned);
        let (_, greatest) = Int::limits(step.width(), Signedness::Unsigned);
        (!above.is_zero() && length <= greatest).then_some([Polynomial::constant(below), highest])
    }

    /// The comparisons that keep the index in bounds, as `j < i` and `i < length` do in a triangular nest.
    fn implied_by(
        &self,
        module: &Module,
        analyses: &Analyses,
        held: &[&TripCount],
    ) -> Option<Vec<Inst>> {
        let range_of = |value: Value| {
            let width = module.type_of(value).bits();
            let rises = |it: &&&TripCount| {
                it.exit_test.value == value && it.exit_test.test == Comparison::Slt
            };
            let first = held.iter().find(rises).and_then(|it| it.first.as_constant());
            match (module.int_of(value), first) {
                (Some(int), _) => Range::single(int),
                (_, Some(first)) => {
                    Range::fit(width, first.signed(), Int::signed_max(width).signed())
                }
                _ => Range::full(width),
            }
        };
        let proof = relations::prove(module, analyses, self.compare, &range_of)?;
        (proof.outcome == self.outcome && !proof.tests.is_empty()).then_some(proof.tests)
    }
}

/// How far a value with this step can get from its start while the test holds: as a formula, and at most.
fn distance_covered(count: &TripCount, step: Int) -> Option<(Polynomial, Exact)> {
    use Comparison::*;
    let (width, speed) = (step.width(), step.signed().unsigned_abs());
    if let Some(iterations) = count.iterations {
        let distance = Exact::from(iterations.checked_sub(2)?.checked_mul(speed)?);
        return Some((Polynomial::constant(Int::wrapping(width, distance)), distance));
    }
    if count.step.width() != width || count.step.signed().unsigned_abs() != speed {
        return None;
    }
    let (test, is_rising) = (count.exit_test.test, count.step.signed() > 0);
    let (low, high) =
        if is_rising { (&count.first, &count.bound) } else { (&count.bound, &count.first) };
    let reading = if test.is_signed() { Signedness::Signed } else { Signedness::Unsigned };
    let (least, greatest) = Int::limits(width, reading);
    // A test with `!=` lets the value wrap around on its way.
    let known = |end: &Polynomial| Some(end.as_constant().filter(|_| test != Ne)?.read(reading));
    let longest = known(high).unwrap_or(greatest) - known(low).unwrap_or(least);
    let short_by = i32::from(!matches!(test, Sle | Ule | Sge | Uge));
    let distance =
        high.clone().minus(low).minus(&Polynomial::constant(Int::wrapping(width, short_by)));
    Some((distance, longest - Exact::from(short_by)))
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// `test` is the loop's exit test, and `range` has the lowest and the highest index that it allows.
    CheckRemoved {
        check: Check,
        test: Inst,
        range: [Polynomial; 2],
    },
    CheckImplied {
        check: Check,
        tests: Vec<Inst>,
    },
    CheckKept(Check),
}
