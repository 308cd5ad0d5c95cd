//! Loop vectorization: uses SIMD instructions to run several iterations of an innermost loop at once, one in each
//! *lane* of a vector.
//!
//! The loop must first pass a checklist of legality checks: [`body`] checks its shape, [`trip_count`] its exits,
//! [`phis`] its loop-carried values, and [`memory`] its loads and stores. These checks rely on knowing which values
//! are [`linear`] or [`invariant`]. Then a [`recipe`] gives the vector form of each instruction, and the [`cost`]
//! model estimates it for each *width*, or number of lanes (the vectorization factor). If some width is profitable,
//! [`build`] puts a vector loop in front of the scalar loop, which stays to run the remaining iterations.
//!
//! Each loop is visited once. Its accesses are compared in pairs, which is quadratic, but its length is limited.
//!
//! Allen and Kennedy, "Automatic Translation of FORTRAN Programs to Vector Form", 1987.

mod body;
mod build;
mod cost;
mod events;
mod invariant;
mod linear;
mod memory;
mod narrowing;
mod panes;
mod phis;
mod recipe;
mod scalars;
mod sentences;
mod trip_count;
mod widen;

use phistep_analysis::Prepared;
use phistep_analysis::alias::Aliases;
use phistep_ir::Inst;
use phistep_steps::{Context, Log, Pass, Settings};
use rustc_hash::FxHashSet;

use self::body::Body;
pub use self::cost::{LoopCost, TripEstimate};
pub use self::events::{Check, Combined, Event, Lanes, Reason, Refusal};
use self::memory::Accesses;
pub use self::memory::Dependence;
pub use self::phis::{PhiKind, Proof};
use self::recipe::Recipe;
pub use self::trip_count::Cause;
use self::trip_count::Limit;
use super::{Nest, with_loops};

/// Everything that the legality checks have found out about a loop.
struct Plan {
    /// The first limit is the exit test at the end of the loop.
    limits: Vec<Limit>,
    phis: Vec<(Inst, PhiKind)>,
    accesses: Accesses,
    recipe: Recipe,
    invariant: FxHashSet<Inst>,
}

pub static PASS: Pass = Pass {
    matters_without_edits: true,
    panes: panes::all,
    ..Pass::new("vectorize", run, &sentences::STORY)
};

fn run(context: &mut Context<'_>) {
    if !context.module.types().layout.is_64_bit_little_endian() {
        return;
    }
    let (settings, mut aliases) = (context.settings, None);
    for func in context.definitions_without_setjmp() {
        with_loops(context, func, |nest, loops| {
            for this in loops {
                consider(nest, this, settings, &mut aliases);
            }
        });
    }
}

fn consider(
    nest: &mut Nest<'_>,
    this: &Prepared<'_>,
    settings: &Settings,
    aliases: &mut Option<Aliases>,
) {
    let (module, log) = (&*nest.builder.module, &mut *nest.builder.log);
    let mut body = Body::new(module, this, &nest.dominators, &nest.cfg);
    let (header, end) = (this.header, body.end());
    log.note(|| Event::LoopConsidered { header });
    let chosen = check(&mut body, aliases, log).and_then(|plan| {
        let trip_count = TripEstimate::of(&body);
        Ok((cost::choose(&body, &plan, trip_count, settings, log)?, trip_count, plan))
    });
    let (loop_cost, trip_count, plan) = match chosen {
        Ok(chosen) => chosen,
        Err(refusal) => return log.note(|| Event::NotVectorized { header, end, refusal }),
    };
    let after = body.uses_after_loop();
    let (lanes, preheader) =
        build::vectorize(&mut nest.builder, this, &plan, loop_cost.width, &after);
    let overlap_tests = plan.accesses.tests.len();
    nest.builder.log.note(|| Event::Vectorized { end, body: lanes.body, loop_cost, overlap_tests });
    nest.builder.log.note(|| Event::LanesLaidOut(lanes.into()));
    if loop_cost.is_forced {
        return;
    }

    // Wide vectors leave many iterations over, so the remainder loop is vectorized too. Its checks would only repeat
    // those above, so they are not recorded.
    let (this, quiet) = (&Prepared { preheader, ..*this }, &mut Log::default());
    let mut body = Body::new(nest.builder.module, this, &nest.dominators, &nest.cfg);
    if let Ok(plan) = check(&mut body, aliases, quiet)
        && let Ok(loop_cost) =
            cost::choose(&body, &plan, trip_count.left_by(loop_cost), settings, quiet)
    {
        let after = body.uses_after_loop();
        let (lanes, _) = build::vectorize(&mut nest.builder, this, &plan, loop_cost.width, &after);
        nest.builder
            .log
            .note(|| Event::RestVectorized { body: lanes.body, width: loop_cost.width });
    }
}

/// Runs the legality checks. `aliases` is built when the first loop gets far enough to need it.
fn check(
    body: &mut Body<'_>,
    aliases: &mut Option<Aliases>,
    log: &mut Log,
) -> Result<Plan, Refusal> {
    let header = body.header;
    let passed = |log: &mut Log, check| log.note(|| Event::CheckPassed { header, check });
    body.check_shape()?;
    passed(log, Check::Shape);
    body.check_effects()?;
    passed(log, Check::Effects);
    body.find_invariants();
    let mut limits = trip_count::at_exits(body, log)?;
    passed(log, Check::TripCount);
    let phis = phis::classify(body, &mut limits, log)?;
    passed(log, Check::Phis);
    let mut accesses = Accesses::new(body, &mut limits, log)?;
    passed(log, Check::Addresses);
    let aliases = aliases.get_or_insert_with(|| Aliases::new(body.module));
    accesses.find_dependences(body, aliases, log)?;
    passed(log, Check::Dependences);
    let recipe = Recipe::new(body, &phis, &accesses)?;
    passed(log, Check::Operations);
    Ok(Plan { limits, phis, accesses, recipe, invariant: body.invariant.clone() })
}
