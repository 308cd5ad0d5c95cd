//! The sentences of unrolling.

use phistep_ir::{Spot, count};
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::{Event, Refusal};
use crate::loops::sentences::the_loop;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "If a loop makes only a few trips, and their number is known, each can have its own copy of the \
         body. No test is left, and in each copy the counter is a constant."
    },
    summary: |_, tally| {
        let done = tally.of("loop", |event| matches!(event, Event::Unrolled { .. }));
        let left = tally.number(|event| matches!(event, Event::NotUnrolled { .. }));
        format!("The pass unrolled {done}, and left {left} alone.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::Unrolled { count, .. } => Spot::Inst(count.branch),
            Event::NotUnrolled { header, .. } => Spot::Block(header),
        })
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::Unrolled { count: it, .. } => (
                Fate::Simplified,
                format!("Loop unrolled into {}.", count(it.trips as usize, "copy")),
            ),
            Event::NotUnrolled { reason, .. } => {
                // Most loops are long, and nobody expects them to go.
                let is_expected =
                    matches!(reason, Refusal::Uncounted | Refusal::TooManyTrips { .. });
                let text = format!("Loop not unrolled: {}.", refusal(words, reason));
                (if is_expected { Fate::Needed } else { Fate::Kept }, text)
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Unrolled { count: it, cost } => format!(
                "Counting with {}, the test{} ends its loop on trip {}. Each trip gets a copy of the body, and {} will be left once the constants are folded.",
                words.name(it.counter.phi),
                words.on_line(it.branch),
                it.trips,
                count(cost, "instruction")
            ),
            Event::NotUnrolled { header, reason } => {
                let why = refusal(words, reason);
                format!("The {} is not unrolled: {why}.", the_loop(words, header))
            }
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::Uncounted => "the number of its trips is not a constant".into(),
        Refusal::TooManyTrips { trips, limit } => {
            format!("it makes {trips} trips, and {limit} are allowed")
        }
        Refusal::CannotCopy(inst) => format!("{} cannot be copied", words.quote(inst)),
        Refusal::TooCostly { trips, cost, limit } => {
            format!("its {trips} trips would cost {cost} instructions, and {limit} are allowed")
        }
    }
}
