//! The sentences of jump threading, and of restoring SSA form after any copying of blocks.

use phistep_ir::Spot;
use phistep_steps::words::{Words, list};
use phistep_steps::{Fate, Narrated, State, Story, Weight};

use super::{Event, Refusal};
use crate::duplicate;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A branch may be open in general, yet decided by the way that control came. This pass gives \
         such a way its own copy of the block, which jumps straight on."
    },
    summary: |_, tally| {
        let done = tally.of("jump", |event| matches!(event, Event::Threaded { .. }));
        let left = tally.number(|event| matches!(event, Event::NotThreaded { .. }));
        format!("The pass threaded {done}, and refused {left}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::Threaded { branch, .. } | Event::NotThreaded { branch, .. }) = *self;
        Some(Spot::Inst(branch))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::Threaded { .. } => (
                Fate::Simplified,
                "Test skipped on the paths that already know its outcome.".into(),
            ),
            Event::NotThreaded { reason, .. } => {
                let fate = if let Refusal::LoopHeader = reason { Fate::Needed } else { Fate::Kept };
                let why = refusal(words, reason);
                (fate, format!("Test kept, though some path knows its outcome: {why}."))
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Threaded { branch, ref sources, copy, target } => format!(
                "Coming from {}, the branch{} in {} always goes to {}. That way gets the copy {}, which jumps there.",
                list(sources.iter().map(|&source| words.block(source))),
                words.on_line(branch),
                words.block(words.module.block_of(branch)),
                words.block(target),
                words.block(copy)
            ),
            Event::NotThreaded { branch, reason } => format!(
                "A way into {} decides its branch{}, but gets no copy: {}.",
                words.block(words.module.block_of(branch)),
                words.on_line(branch),
                refusal(words, reason)
            ),
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::LoopHeader => {
            "a loop starts there, and a copy could give it a second entrance".into()
        }
        Refusal::CannotCopy(inst) => format!("{} cannot be copied", words.quote(inst)),
        Refusal::TooCostly { cost, limit } => {
            format!("{cost} instructions would be copied, and {limit} are allowed")
        }
    }
}

impl Narrated for duplicate::Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let duplicate::Event::SsaRestored { func, phis } = self;
        Some(phis.first().map_or(Spot::Func(*func), |&phi| Spot::Inst(phi)))
    }

    fn weight(&self) -> Weight {
        Weight::Detail
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let duplicate::Event::SsaRestored { phis, .. } = self;
        let start = "A copied value has several definitions. Each use gets the one that reaches it";
        if phis.is_empty() {
            return format!("{start}; no two meet at a use, so no phi is needed.");
        }
        format!(
            "{start}, and where two meet, a new phi chooses: {}.",
            list(phis.iter().map(|&phi| words.name(phi)))
        )
    }
}
