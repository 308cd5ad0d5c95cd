//! The sentences of the pass on globals that nothing writes.

use phistep_ir::Spot;
use phistep_steps::{Fate, Narrated, State, Story, Weight, Words};

use super::{Event, Refusal};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A global variable that nothing writes keeps its initial value. This pass follows the address of \
         each one that other files cannot name, and marks it as a constant if it is only read."
    },
    summary: |_, tally| {
        let made = tally.of("global", |event| matches!(event, Event::MadeConstant { .. }));
        let left = tally.number(|event| matches!(event, Event::StaysVariable { .. }));
        format!("The pass made {made} constant, and left {left} variable.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(Spot::Inst(match *self {
            Event::StaysVariable {
                reason: Refusal::Written(inst) | Refusal::Escapes(inst),
                ..
            } => inst,
            Event::MadeConstant { user, .. } | Event::StaysVariable { user, .. } => user,
        }))
    }

    fn weight(&self) -> Weight {
        if let Event::MadeConstant { .. } = self { Weight::Change } else { Weight::Detail }
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        let Event::MadeConstant { global, .. } = *self else { return None };
        Some((
            Fate::Simplified,
            format!("Nothing writes to {}, so it is a constant.", words.name(global)),
        ))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::MadeConstant { global, .. } => format!(
                "No other file can name {}, and every use of its address only reads it. It becomes a constant.",
                words.name(global)
            ),
            Event::StaysVariable { global, reason, .. } => {
                format!("{} stays a variable: {}.", words.name(global), refusal(words, reason))
            }
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::Written(inst) => {
            format!("{}{} may write to it", words.quote(inst), words.on_line(inst))
        }
        Refusal::Escapes(inst) => {
            format!(
                "the pass cannot tell what {}{} does with its address",
                words.quote(inst),
                words.on_line(inst)
            )
        }
        Refusal::InConstant => {
            "its address is part of a constant, where the pass cannot follow it".into()
        }
        Refusal::Zeros => {
            "it holds only zeros, which would take room in the executable as a constant".into()
        }
        Refusal::TooManyUses => "its address has too many uses to examine".into(),
    }
}
