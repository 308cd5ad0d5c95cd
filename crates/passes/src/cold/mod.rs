//! Marks as `cold` each function that calls a cold one on every path.
//!
//! The search is in [`analysis::cold`](phistep_analysis::cold). Callees are taken first, so coldness
//! climbs the call graph in one pass.

mod sentences;

use phistep_analysis::cold::{self, Warmth};
use phistep_ir::{Func, FunctionFlag, Inst};
use phistep_steps::{Context, Pass};

pub static PASS: Pass = Pass::new("cold", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    let Context { module, log, analyses, .. } = context;
    for (func, call, warmth) in cold::deduce(module, analyses) {
        if let Some(reason) = warmth {
            log.note(|| Event::NotCold { call, reason });
        } else {
            log.edit(module).add_flag(func, FunctionFlag::Cold);
            log.note(|| Event::Cold { func, call });
        }
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// `call` is the first of the cold calls, one of which is on every path.
    Cold { func: Func, call: Inst },
    /// The function that makes this cold call is not cold itself.
    NotCold { call: Inst, reason: Warmth },
}
