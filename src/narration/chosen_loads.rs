//! The sentences of loading both sides of a choice.

use super::Story;
use crate::events::Narrated;
use crate::ir::Spot;
use crate::passes::chosen_loads::Event;
use crate::words::Words;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A variable must stay in memory while a select chooses its address. If both sides are safe to \
         load, the select can choose between the values instead."
    },
    summary: |_, tally| format!("The pass split {}.", tally.of("load", |_: &Event| true)),
};

impl Narrated for Event {
    fn kind(&self) -> &'static str {
        self.into()
    }

    fn focus(&self) -> Spot {
        let Event::BothLoaded { load, value } = *self;
        Spot::of(value).unwrap_or(Spot::Inst(load))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let Event::BothLoaded { load, value } = *self;
        format!(
            "Each address that {} could come from is loaded, and {} chooses among the values.",
            words.name(load),
            words.name(value)
        )
    }
}
