//! The sentences of removing dead code.

use phistep_ir::{Spot, Symbol};
use phistep_steps::{Narrated, State, Story, Words};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "What the program prints, stores, calls or returns is needed, and so is whatever that \
         uses. This pass removes the rest."
    },
    summary: |_, tally| {
        let instructions =
            tally.of("instruction", |event| matches!(event, Event::UnusedInstruction(_)));
        let names = tally.of("unused name", |event| matches!(event, Event::UnusedSymbol(_)));
        format!("The sweep removed {instructions} and {names}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::UnusedInstruction(inst) => Spot::Inst(inst),
            Event::UnusedSymbol(Symbol::Func(func)) => Spot::Func(func),
            Event::UnusedSymbol(Symbol::Global(global)) => Spot::Global(global),
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::UnusedInstruction(inst) => format!(
                "{} has no effect, and nothing that is needed uses it, so it goes.",
                words.name(inst)
            ),
            Event::UnusedSymbol(Symbol::Func(func)) if words.module.is_defined(func) => format!(
                "Nothing that can run calls {} or takes its address, so it goes.",
                words.name(func)
            ),
            Event::UnusedSymbol(symbol) => {
                format!("Nothing that can run uses {}, so it goes.", words.name(symbol))
            }
        }
    }
}
