//! The sentences of ordering blocks.

use phistep_ir::Spot;
use phistep_steps::{Narrated, State, Story, Words};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Block layout (code placement) orders the blocks so that the common path needs few jumps. Cold \
         blocks move to the end of the function, and a loop's test moves after its body."
    },
    summary: |narrator, tally| {
        let blocks = tally.of("cold block", |event| matches!(event, Event::MovedLast { .. }));
        let loops = tally.of("loop", |event| matches!(event, Event::Rotated { .. }));
        let is_last_pass = narrator.settings.passes.is_none();
        let ending = if is_last_pass { " This is the optimized program." } else { "" };
        format!("The pass moved {blocks} and rearranged {loops}.{ending}")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::MovedLast { block, .. } | Event::Rotated { header: block, .. }) = *self;
        Some(Spot::Block(block))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::MovedLast { block, hint: Some(branch) } => format!(
                "The program says that the branch{} rarely leads to {}. The block moves to the end, so that \
                 the common path need not jump over it.",
                words.on_line(branch),
                words.block(block)
            ),
            Event::MovedLast { block, hint: None } => format!(
                "Every path through {} calls a cold function. The block moves to the end, so that the \
                 common path need not jump over it.",
                words.block(block)
            ),
            Event::Rotated { header, latch } => format!(
                "The loop's test, {}, moves to just after {}. Each iteration then falls through into the \
                 test, and needs one jump instead of two.",
                words.block(header),
                words.block(latch)
            ),
        }
    }
}
