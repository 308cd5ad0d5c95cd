//! The sentences of sinking.

use phistep_ir::Spot;
use phistep_steps::{Narrated, State, Story, Words};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A cheap instruction can wait until its result is needed. Then the other paths do not run it, \
         and its result can often take over its operand's register."
    },
    summary: |_, tally| {
        format!("The pass moved {} down.", tally.of("instruction", |_: &Event| true))
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let Event::Sunk { inst, .. } = *self;
        Some(Spot::Inst(inst))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let Event::Sunk { inst, before } = *self;
        let block = words.block(words.module.block_of(before));
        format!(
            "Nothing needs {} before {} in {block}, so it moves down to there.",
            words.name(inst),
            words.quote(before)
        )
    }
}
