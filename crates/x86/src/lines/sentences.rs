//! The sentences of choosing where a debugger stops.

use phistep_ir::Spot;
use phistep_steps::{Narrated, State, Story, Words};

use super::{Event, Key};

pub static STORY: Story = Story {
    introduction: |_, settings| {
        if settings.stops_at_every_line {
            "The line table tells a debugger where to stop. In the old placement, that is wherever \
             the line changes."
        } else {
            "The line table tells a debugger where to stop. Optimized code mixes its lines, so only \
             key instructions get a stop: those that assign, call, branch or return."
        }
    },
    summary: |_, tally| {
        let stops = tally.of("stop", |event| matches!(event, Event::Stop { .. }));
        let stretches = tally.of("stretch", |event| matches!(event, Event::NoStop { .. }));
        format!("The line table has {stops}, and {stretches} with none.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::Stop { inst, .. } | Event::NoStop { inst }) = *self;
        Some(Spot::Inst(inst))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Stop { inst, reason } => {
                let why = match reason {
                    Key::Store => "writes to memory",
                    Key::Call => "makes a call",
                    Key::Branch => "decides where to go",
                    Key::Return => "returns",
                    Key::StandIn => {
                        "computes the value for an assignment, test or return that has no code of its own"
                    }
                    Key::NewLine => "is on another line than the code before it",
                };
                let quoted = words.quote(inst);
                format!("{quoted} {why}, so the debugger gets a stop{}.", words.on_line(inst))
            }
            Event::NoStop { inst } => format!(
                "The code{} that starts with {} has no effect that a programmer would see, so it gets no stop.",
                words.on_line(inst),
                words.quote(inst)
            ),
        }
    }
}
