//! Marks as `cold` each function that calls a cold one on every path.
//!
//! The search is in [`analysis::cold`](crate::analysis::cold). Callees are taken first, so coldness
//! climbs the call graph in one pass.

use super::Context;
use crate::analysis::cold::{self, Warmth};
use crate::ir::{Func, FunctionFlag, Inst};

pub fn run(context: &mut Context<'_>) {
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
