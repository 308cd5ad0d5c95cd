//! The sentences of finding cold functions.

use phistep_analysis::cold::Warmth;
use phistep_ir::{Inst, Spot};
use phistep_steps::{Narrated, State, Story, Words};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A function that reports an error is marked cold: it seldom runs. One that calls a cold \
         function on every path is cold too. This pass finds those, callees first."
    },
    summary: |_, tally| {
        let done = tally.of("function", |event| matches!(event, Event::Cold { .. }));
        let left = tally.number(|event| matches!(event, Event::NotCold { .. }));
        format!("The pass marked as cold {done}, and left {left} alone.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::Cold { func, .. } => Spot::Func(func),
            Event::NotCold { call, .. } => Spot::Inst(call),
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let callee =
            |call: Inst| words.module[call].callee().map_or(String::new(), |it| words.name(it));
        match *self {
            Event::Cold { func, call } => format!(
                "Every way through {} calls a cold function, such as {}. So it is cold too, and will be kept with the others in .text.unlikely.",
                words.name(func),
                callee(call)
            ),
            Event::NotCold { call, reason } => {
                let why = match reason {
                    Warmth::WayOut(block) if words.module.successors(block).is_empty() => format!(
                        "it can get to the end of {} without any cold call",
                        words.block(block)
                    ),
                    Warmth::WayOut(block) => format!(
                        "from {} on, it can loop for ever without any cold call",
                        words.block(block)
                    ),
                    Warmth::MarkedHot => "it is marked hot".into(),
                    Warmth::Replaceable => "the linker may put another body in its place".into(),
                };
                let caller = words.name(words.module.function_around(call));
                format!("{caller} calls the cold {}, but is not cold itself: {why}.", callee(call))
            }
        }
    }
}
