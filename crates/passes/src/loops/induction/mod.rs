//! Induction-variable optimization. An induction variable changes by the same step in every iteration of its loop.
//!
//! The pass finds each loop's [induction variables](phistep_analysis::evolution), and its trip count. Then
//! [`widening`] makes a narrow induction variable as wide as an address, and strength [`reduction`] replaces a
//! multiple of an induction variable with a new induction variable. Each of the two visits each instruction of a
//! loop once.

mod reduction;
mod sentences;
mod widening;

use phistep_analysis::Prepared;
use phistep_analysis::evolution::{Evolutions, Recurrence, TripCount};
use phistep_ir::{Block, Inst, Int, Op, Place};
use phistep_steps::{Context, Pass};

use super::{Nest, with_loops};
use crate::simplify_cfg;

pub static PASS: Pass = Pass::new("induction-variables", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        let mut has_moved = false;
        with_loops(context, func, |nest, loops| {
            for this in loops {
                let builder = &mut nest.builder;
                let evolutions = Evolutions::new(builder.module, this);
                let variables = evolutions.induction_variables();
                for (phi, recurrence) in &variables {
                    builder.log.note(|| Event::VariableFound {
                        phi: *phi,
                        recurrence: recurrence.clone(),
                    });
                }
                let counts = evolutions.trip_counts(&nest.dominators).into_iter();
                if let Some(count) = counts.min_by_key(|it| it.iterations.unwrap_or(u128::MAX)) {
                    builder.log.note(|| Event::TripCountFound(count));
                }
                for (phi, _) in variables {
                    widening::widen(builder, this, phi);
                }
                // In an outer loop, a new induction variable would occupy a register for a long time, and save
                // little.
                if this.height == 0 {
                    reduction::reduce_all(nest, this);
                    has_moved |= step_before_test(nest, this).is_some();
                }
            }
        });
        if has_moved {
            simplify_cfg::tidy(context, func);
        }
    }
}

/// If only the increments of induction variables follow a loop's exit test, moves them before the test, so that the
/// loop ends with its test.
fn step_before_test(nest: &mut Nest<'_>, this: &Prepared<'_>) -> Option<()> {
    let (module, &[latch]) = (&*nest.builder.module, &this.latches[..]) else { return None };
    let &[tester] = nest.cfg.predecessors(latch) else { return None };
    let (test, mut steps) = (module.terminator(tester), Vec::from_iter(module.insts(latch)));
    let is_exit = |&next: &Block| {
        !this.contains(next) && module[module.terminator(next)].op != Op::Unreachable
    };
    let is_step = |&inst: &Inst| {
        module.is_cheap_to_speculate(inst) && module.users(inst).all(|user| module[user].is_phi())
    };
    if module[steps.pop()?].op != Op::Jump
        || steps.is_empty()
        || module[test].op != Op::Branch
        || !steps.iter().all(is_step)
        || !module[test].blocks.iter().any(is_exit)
    {
        return None;
    }
    steps.into_iter().for_each(|step| nest.builder.edit().relocate(step, Place::Before(test)));
    nest.builder.log.note(|| Event::StepMoved { test });
    Some(())
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    #[strum(serialize = "counter-found")]
    VariableFound {
        phi: Inst,
        recurrence: Recurrence,
    },
    #[strum(serialize = "trips-counted")]
    TripCountFound(TripCount),
    StepMoved {
        test: Inst,
    },
    Widened {
        old: Inst,
        new: Inst,
        extensions: usize,
    },
    /// The induction variable may wrap around, and a wider one would not.
    NotWidened {
        phi: Inst,
        extension: Inst,
    },
    Reduced {
        inst: Inst,
        phi: Inst,
        recurrence: Recurrence,
    },
    /// `inst` is always `distance` away from `phi`, which strength reduction has already added.
    VariableShared {
        inst: Inst,
        phi: Inst,
        distance: Int,
    },
    /// The loop-invariant part of an address has been moved into its base.
    Rebased {
        inst: Inst,
        new: Inst,
    },
    NotReduced {
        inst: Inst,
        reason: Refusal,
    },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    NotEveryIteration,
    TooManyVariables(usize),
}
