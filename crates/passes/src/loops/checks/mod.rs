//! Bounds-check elimination: removes a test of an induction variable that the loop's own test implies.
//!
//! In `for i in 0..n`, the loop's test says that `i < n`. Scalar evolution adds that `i` is never below its start,
//! since the test ends the loop before `i` can wrap around. From these facts and the branches before the loop,
//! [`relations`] proves the check. Each comparison is visited once.
//!
//! Markstein, Cocke and Markstein, "Optimization of Range Checking", 1982.

mod sentences;

use phistep_analysis::evolution::{Evolutions, Recurrence};
use phistep_analysis::relations::{self, Fact};
use phistep_analysis::{Prepared, guards};
use phistep_ir::{Comparison, Constant, Inst, Module, Op, Signedness, Value};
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
    let checks = checks_in(nest.builder.module, this);
    if checks.is_empty() {
        return false;
    }
    let (facts, builder, mut has_changed) = (facts_of(nest, this), &mut nest.builder, false);
    for (check, index, recurrence) in checks {
        let Some(proof) = relations::prove_from(builder.module, nest.analyses, check, &facts)
        else {
            builder.log.note(|| Event::CheckKept { check, index, recurrence });
            continue;
        };
        let outcome = builder.module.literal(Constant::bool(proof.outcome));
        builder.edit().replace(check, outcome);
        builder.log.note(|| Event::CheckRemoved { check, index, recurrence, proof });
        has_changed = true;
    }
    has_changed
}

/// The comparisons of a linear value that decide a branch after the header, each with that value.
fn checks_in(module: &Module, this: &Prepared<'_>) -> Vec<(Inst, Value, Recurrence)> {
    let (evolutions, mut checks) = (Evolutions::new(module, this), Vec::new());
    for inst in this.blocks[1..].iter().flat_map(|&block| module.insts(block)) {
        let Some((_, left, right)) = guards::integer_comparison(module, inst) else { continue };
        let decides = |user: Inst| {
            module[user].op == Op::Branch && !module[user].blocks.contains(&this.header)
        };
        if module.users(inst).any(decides) {
            let linear =
                |value| Some((inst, value, evolutions.of(value).filter(Recurrence::is_linear)?));
            checks.extend(linear(left).or_else(|| linear(right)));
        }
    }
    checks
}

/// An induction variable that cannot wrap around stays on one side of its start.
fn facts_of(nest: &Nest<'_>, this: &Prepared<'_>) -> Vec<Fact> {
    use Comparison::*;
    let module = &*nest.builder.module;
    let (evolutions, mut facts) = (Evolutions::new(module, this), Vec::new());
    let counts = evolutions.trip_counts(&nest.dominators);
    for (phi, recurrence) in evolutions.induction_variables() {
        let Some(step) =
            recurrence.constant_step().filter(|_| module[phi].ty.int_width().is_some())
        else {
            continue;
        };
        for (reading, at_least) in [(Signedness::Signed, Sge), (Signedness::Unsigned, Uge)] {
            let is_stopped = counts.iter().map(|it| it.exit_test).any(|it| {
                it.value == phi.into()
                    && it.test != Ne
                    && it.test.is_signed() == at_least.is_signed()
            });
            if is_stopped || evolutions.cannot_wrap(phi.into(), reading) {
                let test = if step.signed() > 0 { at_least } else { at_least.mirrored() };
                facts.push(Fact { left: phi.into(), test, right: this.start_of(module, phi) });
            }
        }
    }
    facts
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    CheckRemoved { check: Inst, index: Value, recurrence: Recurrence, proof: relations::Proof },
    CheckKept { check: Inst, index: Value, recurrence: Recurrence },
}
