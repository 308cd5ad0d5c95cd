//! The sentences of unrolling.

use phistep_ir::{Spot, count};
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::{Event, Refusal};
use crate::loops::sentences::the_loop;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Full loop unrolling applies to a loop with a small, constant trip count. Each iteration gets its \
         own copy of the body. No loop test is left, and in each copy the induction variable is a \
         constant."
    },
    summary: |_, tally| {
        let done = tally.of("loop", |event| matches!(event, Event::Unrolled(_)));
        let left = tally.number(|event| matches!(event, Event::NotUnrolled { .. }));
        format!("The pass unrolled {done}, and kept {left}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::Unrolled(plan) => Spot::Inst(plan.test.branch),
            Event::NotUnrolled { header, .. } => Spot::Block(header),
        })
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::Unrolled(it) => (
                Fate::Simplified,
                format!("Loop unrolled into {}.", count(it.iterations as usize, "copy")),
            ),
            Event::NotUnrolled { reason, .. } => {
                // Most loops are long, and nobody expects them to be unrolled.
                let is_expected =
                    matches!(reason, Refusal::Uncounted | Refusal::TooManyIterations { .. });
                let text = format!("Loop not unrolled: {}.", refusal(words, reason));
                (if is_expected { Fate::Needed } else { Fate::Kept }, text)
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Unrolled(it) => format!(
                "By the evolution of {}, the test{} ends its loop in iteration {}. Each iteration \
                 gets a copy of the body, and {} will be left after constant folding.",
                words.name(it.test.value),
                words.on_line(it.test.branch),
                it.iterations,
                count(it.cost, "instruction")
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
        Refusal::Uncounted => "its trip count is not a constant".into(),
        Refusal::TooManyIterations { iterations, limit } => {
            format!("its trip count is {iterations}, and the limit is {limit}")
        }
        Refusal::CannotCopy(inst) => format!("{} cannot be copied", words.quote(inst)),
        Refusal::TooCostly { iterations, cost, limit } => {
            format!(
                "its {iterations} iterations would take {cost} instructions, and the limit is {limit}"
            )
        }
    }
}
