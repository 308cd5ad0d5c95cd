//! The sentences of the pass on induction variables.

use phistep_ir::{Spot, Type, count};
use phistep_steps::words::{Words, agree};
use phistep_steps::{Fate, Narrated, State, Story, Weight};

use super::{Event, Refusal};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "An induction variable changes by the same step on every trip of its loop. This pass finds such \
         counters, makes them as wide as an address, and turns products of them into sums."
    },
    summary: |_, tally| {
        let found = tally.of("counter", |event| matches!(event, Event::CounterFound(_)));
        let widened = tally.number(|event| matches!(event, Event::Widened { .. }));
        let reduced = tally.number(|event| matches!(event, Event::Reduced { .. }));
        format!("The pass found {found}, widened {widened}, and made {reduced} more.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(Spot::Inst(match *self {
            Event::StepMoved { test } => test,
            Event::CounterFound(counter) => counter.phi,
            Event::TripsCounted(count) => count.branch,
            Event::Widened { new: inst, .. }
            | Event::NotWidened { extension: inst, .. }
            | Event::Reduced { phi: inst, .. }
            | Event::Rebased { new: inst, .. }
            | Event::NotReduced { inst, .. } => inst,
        }))
    }

    fn weight(&self) -> Weight {
        if let Event::CounterFound(_) = self { Weight::Detail } else { Weight::Change }
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::CounterFound(_)
            | Event::StepMoved { .. }
            | Event::Widened { .. }
            | Event::Rebased { .. } => return None,
            Event::TripsCounted(it) => {
                (Fate::Needed, format!("The loop makes at most {} trips.", it.trips))
            }
            Event::NotWidened { phi, .. } => {
                let counter = words.name(phi);
                let text = format!(
                    "{counter} is extended to 64 bits on every trip, since it may wrap round."
                );
                (Fate::Kept, text)
            }
            Event::Reduced { phi, .. } => {
                let what =
                    if words.module[phi].ty == Type::Ptr { "An address" } else { "A product" };
                (Fate::Simplified, format!("{what} is carried from trip to trip, by one addition."))
            }
            Event::NotReduced { reason, .. } => {
                (Fate::Needed, format!("Computed afresh on each trip: {}.", refusal(reason)))
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::StepMoved { test } => format!(
                "Only counting came after the test{}. It now comes first, so that the loop can end with its test.",
                words.on_line(test)
            ),
            Event::CounterFound(counter) => format!(
                "{} is a counter: it starts at {}, and each trip adds {}.",
                words.name(counter.phi),
                words.name(counter.start),
                words.name(counter.step)
            ),
            Event::TripsCounted(it) => format!(
                "Counting from {} in steps of {}, the test{} ends the loop on trip {}.",
                words.name(it.counter.start),
                words.name(it.counter.step),
                words.on_line(it.branch),
                it.trips
            ),
            Event::Widened { old, new, extensions } => format!(
                "{} cannot wrap round, so {} can count for it in 64 bits. {} {} the loop.",
                words.name(old),
                words.name(new),
                count(extensions, "extension"),
                agree(extensions, "leaves", "leave")
            ),
            Event::NotWidened { phi, extension } => format!(
                "{} stays: nothing promises that {} does not wrap round, and a wider counter would not.",
                words.quote(extension),
                words.name(phi)
            ),
            Event::Reduced { inst, step, .. } => format!(
                "{} grows by {} on every trip. It becomes a counter of its own, and is no longer computed afresh.",
                words.quote(inst),
                words.name(step)
            ),
            Event::Rebased { inst, new } => format!(
                "The index of {} is a counter plus something invariant. That is added to the base before the loop, which leaves {}.",
                words.name(inst),
                words.quote(new)
            ),
            Event::NotReduced { inst, reason } => format!(
                "{} grows by the same step on every trip, but gets no counter: {}.",
                words.quote(inst),
                refusal(reason)
            ),
        }
    }
}

fn refusal(reason: Refusal) -> String {
    match reason {
        Refusal::NotEveryTrip => "only some trips need it, and all would pay".into(),
        Refusal::EnoughCounters(made) => {
            format!("the loop has {made} new ones, and each takes a register")
        }
    }
}
