//! The sentences of if-conversion.

use phistep_ir::{Inst, Spot, count};
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::diamonds::MAX_COST;
use super::{Event, Refusal};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "If-conversion does a little work that may not be needed, to save a jump that the processor may \
         guess wrong. It joins the two tests of a range, and turns small branches into selects."
    },
    summary: |_, tally| {
        let done = tally.of("branch", |event| !matches!(event, Event::Refused { .. }));
        let left = tally.number(|event| matches!(event, Event::Refused { .. }));
        format!("The pass replaced {done}, and left {left} alone.")
    },
};

impl Event {
    fn branch(&self) -> Inst {
        let (Event::Flattened { branch, .. }
        | Event::RangeTested { branch, .. }
        | Event::Refused { branch, .. }) = *self;
        branch
    }
}

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(Spot::Inst(self.branch()))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            // Most branches do real work, and nobody expects them to go.
            Event::Refused { reason, .. } => {
                (Fate::Needed, format!("Branch kept: {}.", refusal(words, reason)))
            }
            Event::RangeTested { .. } => {
                (Fate::Simplified, "Two tests of a range became one.".into())
            }
            Event::Flattened { .. } => {
                (Fate::Simplified, "Branch replaced by a select, which does not jump.".into())
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let subject = format!("The branch{}", words.on_line(self.branch()));
        match *self {
            Event::Refused { reason, .. } => {
                format!("{subject} stays: {}.", refusal(words, reason))
            }
            Event::Flattened { moved: 0, selects, .. } => format!(
                "{subject} only chooses values, so it becomes {}.",
                count(selects, "select")
            ),
            Event::Flattened { moved, selects, .. } => format!(
                "{subject} only computes values, with {} that can always be run. It becomes {}.",
                count(moved, "cheap instruction"),
                count(selects, "select")
            ),
            Event::RangeTested { low, high, .. } => format!(
                "{subject} and the next only ask whether a value is from {low} to {high}. Less {low}, and read as unsigned, it needs just one test."
            ),
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::Unsafe(inst) => {
            format!("{} must not be run unless it is needed", words.quote(inst))
        }
        Refusal::TooCostly { cost } => format!(
            "its arms and the selects would be {cost} instructions on every run, and {MAX_COST} are allowed"
        ),
        Refusal::AwkwardPhi(phi) => {
            format!("x86 has no cheap select for the type of {}", words.name(phi))
        }
    }
}
