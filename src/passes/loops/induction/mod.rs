//! Induction variables: values that change by the same amount on every trip.
//!
//! The pass finds each loop's [counters](crate::analysis::induction), and how many trips they allow. Then
//! [`widening`] makes a narrow counter as wide as an address, and [`reduction`] gives a product of a counter
//! a counter of its own. Each instruction of a loop is looked at once by each.

mod reduction;
mod widening;

use super::with_loops;
use crate::analysis::induction::{Counter, TripCount};
use crate::ir::{Inst, Value};
use crate::passes::Context;

/// How far an expression is followed back to a counter.
const MAX_DEPTH: u32 = 6;

pub fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        with_loops(context, func, |nest, loops| {
            for this in loops {
                let builder = &mut nest.builder;
                let counters = this.counters(builder.module);
                for &counter in &counters {
                    builder.log.note(|| Event::CounterFound(counter));
                }
                if let Some(count) = this.trip_count(builder.module, &nest.dominators) {
                    builder.log.note(|| Event::TripsCounted(count));
                }
                for counter in counters {
                    widening::widen(builder, this, counter);
                }
                // Around another loop, a new counter would hold a register for long, and save little.
                if this.height == 0 {
                    reduction::reduce_all(nest, this);
                }
            }
        });
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    CounterFound(Counter),
    TripsCounted(TripCount),
    Widened {
        old: Inst,
        new: Inst,
        extensions: usize,
    },
    /// The counter may wrap round, where a wider one would not.
    NotWidened {
        phi: Inst,
        extension: Inst,
    },
    Reduced {
        inst: Inst,
        phi: Inst,
        step: Value,
    },
    /// An address's invariant part has moved into its base.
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
    NotEveryTrip,
    EnoughCounters(usize),
}
