//! The sentences of null-check elimination.

use phistep_ir::Spot;
use phistep_steps::{Fate, Narrated, State, Story, Weight, Words};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Dereferencing a null pointer is undefined behaviour, and a compiler may assume that it never \
         happens. So a test for null is decided if every path to it has already used the pointer."
    },
    summary: |_, tally| {
        let removed =
            tally.of("null check", |event| matches!(event, Event::NullCheckRemoved { .. }));
        format!("The pass removed {removed}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::NullCheckRemoved { test, .. } | Event::NullCheckKept { test, .. }) = *self;
        Some(Spot::Inst(test))
    }

    fn weight(&self) -> Weight {
        if let Event::NullCheckKept { .. } = self { Weight::Detail } else { Weight::Change }
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        matches!(self, Event::NullCheckRemoved { .. }).then(|| (Fate::Simplified, self.tell(words)))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::NullCheckRemoved { test, pointer, access, outcome } => format!(
                "{} is always {outcome}: {} has already been dereferenced{}, and dereferencing a null pointer \
                 is undefined behaviour.",
                words.quote(test),
                words.name(pointer),
                words.on_line(access)
            ),
            Event::NullCheckKept { test, pointer } => format!(
                "{} stays: the pass found no access through {} that dominates it.",
                words.quote(test),
                words.name(pointer)
            ),
        }
    }
}
