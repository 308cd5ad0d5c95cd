//! Marks as `cold` each function that calls a cold one on every path.
//!
//! The search is in [`analysis::cold`](crate::analysis::cold). Callees are taken first, so coldness
//! climbs the call graph in one pass.

use crate::analysis::cold;
use crate::events::Log;
use crate::events::placement::Event;
use crate::ir::{FunctionFlag, Module};

pub fn run(module: &mut Module, log: &mut Log) {
    for (func, call, warmth) in cold::deduce(module) {
        if warmth.is_none() {
            log.edit(module).add_flag(func, FunctionFlag::Cold);
        }
        log.note(|| {
            warmth.map_or(Event::Cold { func, call }, |reason| Event::NotCold { call, reason })
        });
    }
}
