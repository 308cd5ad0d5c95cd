//! Exit values and loop deletion. If scalar evolution knows a value's recurrence and the loop's trip count, the
//! value after the loop has a closed form: `k += 3`, run `n` times, leaves `k + 3 * n`. A loop that computes nothing
//! else, has no side effect and is sure to end, is then deleted.
//!
//! A loop without a trip count might run forever, which is behaviour that must be kept. But C and C++ say that most
//! loops *must make progress*, so one without side effects may be assumed to end.
//!
//! Only innermost loops are deleted. That can make their parents innermost, so there are a few rounds.
//!
//! Gerlek, Stoltz and Wolfe, "Beyond Induction Variables: Detecting and Classifying Sequences Using a Demand-Driven
//! SSA Form", 1995.

mod sentences;

use phistep_analysis::Prepared;
use phistep_analysis::evolution::{Evolutions, Recurrence, TripCount};
use phistep_ir::{Block, Hint, Inst, Int, Module, Use, Value};
use phistep_steps::{Context, Pass};
use rustc_hash::FxHashSet;

use super::{Nest, with_loops};
use crate::builder::Builder;
use crate::simplify_cfg;

const MAX_ROUNDS: usize = 4;

pub static PASS: Pass = Pass::new("loop-deletion", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        for _ in 0..MAX_ROUNDS {
            let (mut kept, mut has_deleted) = (Vec::new(), false);
            with_loops(context, func, |nest, loops| {
                for this in loops.iter().rev().filter(|it| it.height == 0) {
                    let end = nest.builder.module.terminator(this.latches[0]);
                    match simplify(nest, this) {
                        Ok(()) => has_deleted = true,
                        Err(reason) => {
                            kept.push(Event::LoopKept { header: this.header, end, reason })
                        }
                    }
                }
            });
            // Until the last round, a reason may be a use in a loop that is about to go.
            if !has_deleted {
                kept.into_iter().for_each(|event| context.log.note(|| event));
                break;
            }
            simplify_cfg::tidy(context, func);
        }
    }
}

fn simplify(nest: &mut Nest<'_>, this: &Prepared<'_>) -> Result<(), Refusal> {
    let module = &*nest.builder.module;
    let evolutions = Evolutions::new(module, this);
    let insts: Vec<Inst> = this.blocks.iter().flat_map(|&block| module.insts(block)).collect();
    let mut results = insts.clone();
    results.retain(|&inst| !uses_after(module, this, inst).is_empty());

    let mut verdict = check_effects(module, this, &insts);
    if verdict.is_err() {
        // In a loop that stays, a closed form pays only if it frees the loop of an induction variable.
        results.retain(|&inst| is_only_counted(module, this, inst));
        if results.is_empty() {
            return verdict;
        }
    }
    let count = evolutions.trip_counts(&nest.dominators).into_iter().next();
    let mut closed_forms = Vec::new();
    for inst in results {
        match evolutions.of(inst.into()).filter(|_| count.is_some() && this.exits.len() == 1) {
            Some(recurrence) => {
                closed_forms.push((inst, recurrence, evolutions.base_if_address(inst)))
            }
            None => verdict = verdict.and(Err(Refusal::Result(inst))),
        }
    }
    let ending = verdict.and_then(|()| why_it_ends(module, this, count.as_ref()));
    if ending.is_err() {
        closed_forms.retain(|it| is_only_counted(module, this, it.0));
    }

    if let Some(count) = count.filter(|_| !closed_forms.is_empty()) {
        replace_exit_values(&mut nest.builder, this, count, closed_forms);
    }
    delete(&mut nest.builder, this, ending?);
    Ok(())
}

fn uses_after(module: &Module, this: &Prepared<'_>, inst: Inst) -> Vec<Use> {
    module.uses(inst).filter(|place| !this.contains(module.block_of(place.user))).collect()
}

/// The loop must have no side effect, and it must not matter which of its exits is taken.
fn check_effects(module: &Module, this: &Prepared<'_>, insts: &[Inst]) -> Result<(), Refusal> {
    let has_effect = |&&inst: &&Inst| module.has_effect(inst) && !module[inst].is_plain_branch();
    if let Some(&inst) = insts.iter().find(has_effect) {
        return Err(Refusal::Effect(inst));
    }
    let &(first, exit) = this.exits.first().ok_or(Refusal::MayNotEnd)?;
    for &(from, to) in &this.exits {
        let agrees =
            |phi: Inst| module[phi].incoming_from(from) == module[phi].incoming_from(first);
        if to != exit || !module.phis(exit).all(agrees) {
            return Err(Refusal::SeveralExits);
        }
    }
    Ok(())
}

/// Whether `inst` is a phi of the header or its next value, and nothing else in the loop uses either.
fn is_only_counted(module: &Module, this: &Prepared<'_>, inst: Inst) -> bool {
    module.phis(this.header).any(|phi| {
        let Some(next) = this.next_of(module, phi).as_inst() else { return false };
        let pair = [phi, next];
        let is_allowed = |user: Inst| pair.contains(&user) || !this.contains(module.block_of(user));
        pair.contains(&inst) && pair.iter().all(|&it| module.users(it).all(is_allowed))
    })
}

fn why_it_ends(
    module: &Module,
    this: &Prepared<'_>,
    count: Option<&TripCount>,
) -> Result<Ending, Refusal> {
    // `goto` can make a cycle inside the body that is not a natural loop.
    let mut visited = FxHashSet::default();
    for &block in &this.blocks[1..] {
        visited.insert(block);
        if module.successors(block).iter().any(|next| visited.contains(next)) {
            return Err(Refusal::MayNotEnd);
        }
    }
    let must_progress =
        |&latch: &Block| module[module.terminator(latch)].hints.contains(Hint::MustProgress);
    match count {
        Some(count) => Ok(Ending::Counted(count.exit_test.branch)),
        None if this.latches.iter().all(must_progress) => Ok(Ending::MustProgress),
        None => Err(Refusal::MayNotEnd),
    }
}

/// The loop leaves in the iteration in which its test fails, so each value is evaluated for that iteration.
fn replace_exit_values(
    builder: &mut Builder<'_>,
    this: &Prepared<'_>,
    count: TripCount,
    closed_forms: Vec<(Inst, Recurrence, Option<Value>)>,
) {
    builder.go_to_end(this.preheader);
    let (test, width) = (count.exit_test.test, count.step.width());
    let passes = match count.iterations {
        Some(iterations) => builder.int(Int::new(width, iterations - 1)),
        None => {
            let operands =
                [builder.expand(&count.first, "first"), builder.expand(&count.bound, "bound")];
            builder.count_passes(test, operands, count.step.signed(), width)
        }
    };
    builder.log.note(|| Event::TripsCounted { count, passes });
    for (inst, recurrence, base) in closed_forms {
        let first = match base {
            Some(base) => builder.expand_address(&recurrence.start, base, "first"),
            None => builder.expand(&recurrence.start, "first"),
        };
        let moved = builder.progress(&recurrence, passes);
        let value = builder.advance(first, moved, "final");
        for place in uses_after(builder.module, this, inst) {
            builder.edit().set_operand(place, value);
        }
        builder.log.note(|| Event::ExitValueReplaced { inst, recurrence, value });
    }
}

/// The preheader jumps straight to the exit, which leaves the loop unreachable.
fn delete(builder: &mut Builder<'_>, this: &Prepared<'_>, ending: Ending) {
    let ((from, exit), header, preheader) = (this.exits[0], this.header, this.preheader);
    for phi in builder.module.phis(exit).collect::<Vec<_>>() {
        let value = builder.module[phi].incoming_from(from).expect("a phi has each edge");
        builder.edit().add_incoming(phi, value, preheader);
    }
    for phi in builder.module.phis(header).collect::<Vec<_>>() {
        builder.edit().retain_incoming(phi, |from| from != preheader);
    }
    let jump = builder.module.terminator(preheader);
    builder.edit().retarget(jump, header, exit);
    let end = builder.module.terminator(this.latches[0]);
    builder.log.note(|| Event::LoopDeleted { header, end, ending });
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// `passes` is the number of times that the exit test holds.
    TripsCounted {
        count: TripCount,
        passes: Value,
    },
    ExitValueReplaced {
        inst: Inst,
        recurrence: Recurrence,
        value: Value,
    },
    /// `end` is the branch that starts the next iteration.
    LoopDeleted {
        header: Block,
        end: Inst,
        ending: Ending,
    },
    LoopKept {
        header: Block,
        end: Inst,
        reason: Refusal,
    },
}

/// Why a loop is sure to end.
#[derive(Clone, Copy)]
pub enum Ending {
    /// This exit test has a trip count.
    Counted(Inst),
    MustProgress,
}

#[derive(Clone, Copy)]
pub enum Refusal {
    Effect(Inst),
    SeveralExits,
    /// This value is used after the loop, and has no closed form.
    Result(Inst),
    MayNotEnd,
}
