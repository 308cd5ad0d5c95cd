//! The sentences of value numbering.

use phistep_ir::Spot;
use phistep_steps::{Narrated, State, Story, Words};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "The same operation on the same operands gives the same result. This pass finds such \
         repeats, and keeps only the first."
    },
    summary: |_, tally| {
        let instructions =
            tally.of("instruction", |event| matches!(event, Event::Redundant { .. }));
        format!("The pass removed {instructions}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let Event::Redundant { inst, .. } = *self;
        Some(Spot::Inst(inst))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let Event::Redundant { inst, earlier } = *self;
        let [inst, earlier] = [inst, earlier].map(|it| words.name(it));
        format!(
            "{inst} does just what {earlier} has done already, so its uses get that, and it goes."
        )
    }
}
