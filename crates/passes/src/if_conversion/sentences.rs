//! The sentences of if-conversion.

use phistep_ir::{Inst, Spot, count};
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::diamonds::MAX_COST;
use super::{Event, Refusal};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "If-conversion replaces a small branch with a select. It executes both arms speculatively, to \
         avoid a branch that the processor may mispredict. This pass also combines the two comparisons of \
         a range test into one."
    },
    summary: |_, tally| {
        let done = tally.of("branch", |event| !matches!(event, Event::Refused { .. }));
        let left = tally.number(|event| matches!(event, Event::Refused { .. }));
        format!("The pass replaced {done}, and kept {left}.")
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
            // Most branches do real work, and nobody expects them to be removed.
            Event::Refused { reason, .. } => {
                (Fate::Needed, format!("Branch kept: {}.", refusal(words, reason)))
            }
            Event::RangeTested { .. } => {
                (Fate::Simplified, "The two comparisons of a range test became one.".into())
            }
            Event::Flattened { .. } => {
                (Fate::Simplified, "Branch replaced by a select, which needs no jump.".into())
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
                "{subject} only chooses between values, so it becomes {}.",
                count(selects, "select")
            ),
            Event::Flattened { moved, selects, .. } => format!(
                "{subject} only computes values, with {} that can be executed speculatively. It becomes {}.",
                count(moved, "cheap instruction"),
                count(selects, "select")
            ),
            Event::RangeTested { low, high, .. } => format!(
                "{subject} and the next one only test whether a value is between {low} and {high}. One unsigned \
                 comparison of its distance from {low} does the same."
            ),
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::Unsafe(inst) => {
            format!(
                "replacing it with a select would execute {} speculatively, which is not safe",
                words.quote(inst)
            )
        }
        Refusal::TooCostly { cost } => format!(
            "both arms and the selects would take {cost} instructions every time, and the limit is {MAX_COST}"
        ),
        Refusal::Predictable => {
            "the program says which way it usually goes, and a predictable branch costs less than a select".into()
        }
        Refusal::AwkwardPhi(phi) => {
            format!("x86 has no cheap select for the type of {}", words.name(phi))
        }
    }
}
