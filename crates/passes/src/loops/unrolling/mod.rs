//! Full loop unrolling: a loop with a small, constant trip count is replaced by one copy of its body for each
//! iteration.
//!
//! In each copy the induction variable is a constant, so much else folds, such as an index into a small array or a
//! table lookup. The cost model simulates that folding first, to see how much code would remain. Only innermost
//! loops are unrolled, but unrolling one can make its parent innermost, so there are a few rounds.
//!
//! Allen and Cocke, "A Catalogue of Optimizing Transformations", 1972.

mod sentences;

use phistep_analysis::Prepared;
use phistep_analysis::evolution::{Evolutions, ExitTest};
use phistep_analysis::supposing::Supposition;
use phistep_ir::{Block, Inst, Module};
use phistep_steps::{Context, Pass};
use rustc_hash::FxHashSet;

use super::{Nest, with_loops};
use crate::duplicate::Region;
use crate::{duplicate, edges, simplify_cfg};

const MAX_TRIP_COUNT: u128 = 16;
/// The limit on the instructions that remain after folding, in all the copies together.
const MAX_COST: usize = 160;
/// A call takes much longer than the loop's test, so unrolling gains little. It counts as this many instructions.
const CALL_COST: usize = 12;
const MAX_ROUNDS: usize = 3;

pub static PASS: Pass = Pass::new("loop-unrolling", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        let mut refused = FxHashSet::default();
        for _ in 0..MAX_ROUNDS {
            let mut regions = Vec::new();
            with_loops(context, func, |nest, loops| {
                for this in loops.iter().rev().filter(|it| it.height == 0) {
                    match check(nest, this) {
                        Ok(plan) => regions.push(unroll(nest, this, plan)),
                        Err(reason) if refused.insert(this.header) => {
                            nest.builder
                                .log
                                .note(|| Event::NotUnrolled { header: this.header, reason });
                        }
                        Err(_) => {}
                    }
                }
                duplicate::repair(&mut nest.builder, nest.analyses, &regions);
            });
            if regions.is_empty() {
                break;
            }
            simplify_cfg::tidy(context, func);
        }
    }
}

fn check(nest: &Nest<'_>, this: &Prepared<'_>) -> Result<Plan, Refusal> {
    let module = &*nest.builder.module;
    let count = Evolutions::new(module, this).constant_trip_count(&nest.dominators);
    let (iterations, test) = count.ok_or(Refusal::Uncounted)?;
    if iterations > MAX_TRIP_COUNT {
        return Err(Refusal::TooManyIterations { iterations, limit: MAX_TRIP_COUNT });
    }
    if let Some(inst) =
        this.blocks.iter().find_map(|&it| duplicate::obstacle(module, &nest.cfg, it))
    {
        return Err(Refusal::CannotCopy(inst));
    }
    let cost = cost(module, this, iterations);
    if cost > MAX_COST && iterations > 1 {
        return Err(Refusal::TooCostly { iterations, cost, limit: MAX_COST });
    }
    Ok(Plan { iterations, test, cost })
}

/// Estimates the size of the unrolled code, by simulating each iteration with the known values of the header's phis.
fn cost(module: &Module, this: &Prepared<'_>, iterations: u128) -> usize {
    let (mut before, mut predecessors, mut cost) =
        (Supposition::default(), &[this.preheader][..], 0);
    for _ in 0..iterations {
        let mut known = Supposition::default();
        for phi in module.phis(this.header) {
            let mut values = predecessors
                .iter()
                .map(|&from| before.constant(module, module[phi].incoming_from(from)?));
            if let Some(Some(constant)) = values.next()
                && values.all(|other| other == Some(constant))
            {
                known.suppose(phi, constant);
            }
        }
        for inst in this.blocks.iter().flat_map(|&block| module.insts(block)) {
            if known.pass(module, inst) {
                cost += if module.is_real_call(inst) { CALL_COST } else { 1 };
            }
        }
        (before, predecessors) = (known, &this.latches);
    }
    cost
}

/// The original blocks of the loop become the last iteration.
fn unroll(nest: &mut Nest<'_>, this: &Prepared<'_>, plan: Plan) -> Region {
    let Plan { iterations, test, .. } = plan;
    let builder = &mut nest.builder;
    let (header, tester) = (this.header, builder.module.block_of(test.branch));
    let mut region = Region::new(this.blocks.clone());
    let mut predecessors = vec![this.preheader];
    for _ in 1..iterations {
        let copy = region.copy(builder, Some(header));
        for from in predecessors {
            duplicate::redirect(builder, from, header, copy.block(header));
        }
        let onward = if test.onward == header { header } else { copy.block(test.onward) };
        edges::decide(builder.module, builder.log, copy.block(tester), onward);
        predecessors = this.latches.iter().map(|&latch| copy.block(latch)).collect();
    }
    edges::decide(builder.module, builder.log, tester, test.exit);
    builder.log.note(|| Event::Unrolled(plan));
    region
}

#[derive(Clone, Copy)]
pub struct Plan {
    iterations: u128,
    /// The test that ends the last iteration.
    test: ExitTest,
    cost: usize,
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    Unrolled(Plan),
    NotUnrolled { header: Block, reason: Refusal },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    Uncounted,
    TooManyIterations { iterations: u128, limit: u128 },
    CannotCopy(Inst),
    TooCostly { iterations: u128, cost: usize, limit: usize },
}
