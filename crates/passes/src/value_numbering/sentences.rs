//! The sentences of value numbering.

use phistep_ir::{Op, Spot};
use phistep_steps::words::Words;
use phistep_steps::{Narrated, State, Story};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "The same operation on the same operands gives the same result. This pass finds such \
         repeats, and loads of what is known already."
    },
    summary: |_, tally| {
        let instructions =
            tally.of("instruction", |event| matches!(event, Event::Redundant { .. }));
        format!("The pass removed {instructions}.")
    },
};

impl Narrated for Event {
    fn kind(&self) -> &'static str {
        self.into()
    }

    fn focus(&self, _: &State) -> Option<Spot> {
        let Event::Redundant { inst, .. } = *self;
        Some(Spot::Inst(inst))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Redundant { inst, value } if let Op::Load(_) = words.module[inst].op => format!(
                "That address held {} a moment ago, and nothing can have changed it. The uses of {} get that, and the load goes.",
                words.name(value),
                words.name(inst)
            ),
            Event::Redundant { inst, value } => format!(
                "{} does just what {} has done already, so its uses get that, and it goes.",
                words.name(inst),
                words.name(value)
            ),
        }
    }
}
