//! The sentences of the pass on induction variables.

use phistep_ir::{Spot, Type, count};
use phistep_steps::words::Words;
use phistep_steps::{Fate, Narrated, State, Story, Weight};

use super::{Event, Refusal};
use crate::loops::formulas;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "An induction variable changes by the same step in every iteration of its loop. This pass finds \
         them, widens narrow ones to the size of an address (induction-variable widening), and replaces \
         their products with additions (strength reduction)."
    },
    summary: |_, tally| {
        let found =
            tally.of("induction variable", |event| matches!(event, Event::VariableFound { .. }));
        let widened = tally.number(|event| matches!(event, Event::Widened { .. }));
        let reduced = tally.number(|event| matches!(event, Event::Reduced { .. }));
        format!(
            "The pass found {found}, widened {widened}, and added {reduced} by strength reduction."
        )
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(Spot::Inst(match *self {
            Event::StepMoved { test } => test,
            Event::VariableFound { phi, .. } | Event::VariableShared { phi, .. } => phi,
            Event::TripCountFound(ref count) => count.exit_test.branch,
            Event::Widened { new: inst, .. }
            | Event::NotWidened { extension: inst, .. }
            | Event::Reduced { phi: inst, .. }
            | Event::Rebased { new: inst, .. }
            | Event::NotReduced { inst, .. } => inst,
        }))
    }

    fn weight(&self) -> Weight {
        if let Event::VariableFound { .. } = self { Weight::Detail } else { Weight::Change }
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::VariableFound { .. }
            | Event::StepMoved { .. }
            | Event::Widened { .. }
            | Event::VariableShared { .. }
            | Event::Rebased { .. } => return None,
            Event::TripCountFound(ref it) => {
                (Fate::Needed, format!("The loop runs for at most {} iterations.", it.iterations?))
            }
            Event::NotWidened { phi, .. } => {
                let variable = words.name(phi);
                let text = format!(
                    "{variable} is extended to 64 bits in every iteration, since it may wrap around."
                );
                (Fate::Kept, text)
            }
            Event::Reduced { phi, .. } => {
                let what =
                    if words.module[phi].ty == Type::Ptr { "An address" } else { "A product" };
                (
                    Fate::Simplified,
                    format!(
                        "{what} is now updated by one addition in each iteration (strength reduction)."
                    ),
                )
            }
            Event::NotReduced { reason, .. } => {
                (Fate::Needed, format!("Recomputed in each iteration: {}.", refusal(reason)))
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::StepMoved { test } => format!(
                "Only the update of induction variables came after the test{}. It moves before the test, \
                 so that the loop ends with its test.",
                words.on_line(test)
            ),
            Event::VariableFound { phi, ref recurrence } => format!(
                "{} is the induction variable {}: it starts at {}, and each iteration adds {}.",
                words.name(phi),
                formulas::recurrence(words, recurrence),
                formulas::polynomial(words, &recurrence.start),
                formulas::polynomial(words, &recurrence.step)
            ),
            Event::TripCountFound(ref count) => {
                let test = formulas::exit_test(words, count);
                match count.iterations {
                    Some(last) => {
                        format!("{test} It fails in iteration {last}. That is the trip count.")
                    }
                    None => {
                        format!("{test} So the trip count can be computed before the loop starts.")
                    }
                }
            }
            Event::Widened { old, new, extensions } => format!(
                "{} cannot wrap around, so the 64-bit induction variable {} replaces it. The loop no longer needs \
                 {} to 64 bits.",
                words.name(old),
                words.name(new),
                count(extensions, "conversion"),
            ),
            Event::NotWidened { phi, extension } => format!(
                "{} stays: {} may wrap around, and a wider induction variable would not wrap at the same point.",
                words.quote(extension),
                words.name(phi)
            ),
            Event::Reduced { inst, ref recurrence, .. } => format!(
                "Strength reduction: {} is {}, so it becomes an induction variable, and is updated by an \
                 addition.",
                words.quote(inst),
                formulas::recurrence(words, recurrence)
            ),
            Event::VariableShared { inst, phi, distance } => format!(
                "{} is always {} + {}, so it needs no induction variable of its own.",
                words.quote(inst),
                words.name(phi),
                distance.signed()
            ),
            Event::Rebased { inst, new } => format!(
                "The address {} moves in step with an induction variable. Its loop-invariant part is \
                 computed before the loop, which leaves {}.",
                words.name(inst),
                words.quote(new)
            ),
            Event::NotReduced { inst, reason } => format!(
                "{} changes by the same step in every iteration, but is not strength-reduced: {}.",
                words.quote(inst),
                refusal(reason)
            ),
        }
    }
}

fn refusal(reason: Refusal) -> String {
    match reason {
        Refusal::NotEveryIteration => {
            "only some iterations need it, and all of them would pay for the update".into()
        }
        Refusal::TooManyVariables(made) => {
            format!(
                "the loop already has {made} new induction variables, and each takes a register"
            )
        }
    }
}
