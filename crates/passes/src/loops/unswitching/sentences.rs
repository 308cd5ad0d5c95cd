//! The sentences of unswitching.

use phistep_ir::Spot;
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::{Event, Refusal};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Loop unswitching moves a branch whose condition is loop-invariant in front of its loop. The loop \
         is copied, and each version keeps one side of the branch."
    },
    summary: |_, tally| {
        let done = tally.of("loop", |event| {
            matches!(event, Event::Unswitched { .. } | Event::Versioned { .. })
        });
        let left = tally.number(|event| matches!(event, Event::NotUnswitched { .. }));
        format!("The pass made two versions of {done}, and left {left} with an invariant branch.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::Unswitched { branch, .. }
        | Event::Versioned { branch, .. }
        | Event::NotUnswitched { branch, .. }) = *self;
        Some(Spot::Inst(branch))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::Unswitched { .. } => (
                Fate::Simplified,
                "Loop unswitched: this test now runs once, before the loop.".into(),
            ),
            Event::Versioned { stride, .. } => (
                Fate::Simplified,
                format!("The loop has a second version, for when {} is 1.", words.name(stride)),
            ),
            Event::NotUnswitched { reason, .. } => (
                Fate::Kept,
                format!("This loop-invariant test stays in its loop: {}.", refusal(words, reason)),
            ),
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Unswitched { branch, versions: [if_true, if_false] } => {
                let versions = match words.spelling {
                    Some(_) => "two versions of the loop".into(),
                    None => format!(
                        "the versions at {} and {}",
                        words.block(if_true),
                        words.block(if_false)
                    ),
                };
                format!(
                    "The test{} goes the same way in every iteration. It now runs once, and chooses between \
                     {versions}, which no longer contain it.",
                    words.on_line(branch)
                )
            }
            Event::Versioned { stride, .. } => format!(
                "If {} is 1, every access in the loop moves to the next element, as a vector needs. A test \
                 before the loop now chooses a version for that case (loop versioning).",
                words.name(stride)
            ),
            Event::NotUnswitched { branch, reason } => format!(
                "The test{} is loop-invariant, but its loop is not unswitched: {}.",
                words.on_line(branch),
                refusal(words, reason)
            ),
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::TooLarge { size, limit } => {
            format!("{size} instructions would be copied, and the limit is {limit}")
        }
        Refusal::TooManyCopies => "the loop has been copied often enough".into(),
        Refusal::Call(call) => format!(
            "{} costs much more than the test, so a copy would gain little",
            words.quote(call)
        ),
        Refusal::CannotCopy(inst) => format!("{} cannot be copied", words.quote(inst)),
    }
}
