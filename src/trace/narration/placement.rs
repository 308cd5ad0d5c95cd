//! The sentences about cold code, the order of blocks, and where a debugger stops.

use super::Narrator;
use crate::analysis::cold::Warmth;
use crate::events::lines::{self, Key};
use crate::events::placement::Event;
use crate::ir::Inst;

impl Narrator<'_> {
    pub(super) fn placement(&self, event: &Event) -> String {
        let callee =
            |call: Inst| self.module[call].callee().map_or(String::new(), |it| self.name(it));
        match *event {
            Event::Cold { func, call } => format!(
                "Every way through {} calls a cold function, such as {}. So it is cold too, and will be kept with the others in .text.unlikely.",
                self.name(func),
                callee(call)
            ),
            Event::NotCold { call, reason } => {
                let why = match reason {
                    Warmth::WayOut(block) if self.module.successors(block).is_empty() => format!(
                        "it can get to the end of {} without any cold call",
                        self.block(block)
                    ),
                    Warmth::WayOut(block) => format!(
                        "from {} on, it can loop for ever without any cold call",
                        self.block(block)
                    ),
                    Warmth::MarkedHot => "it is marked hot".into(),
                    Warmth::Replaceable => "the linker may put another body in its place".into(),
                };
                format!(
                    "{} calls the cold {}, but is not cold itself: {why}.",
                    self.name(self.module.function_around(call)),
                    callee(call)
                )
            }
            Event::MovedLast(block) => format!(
                "Every run through {} makes a cold call. The block moves to the end, so that the usual path need not jump over it.",
                self.block(block)
            ),
            Event::Rotated { header, latch } => format!(
                "The loop's test, {}, moves to just after {}. Each trip then runs straight into it, and makes one jump in place of two.",
                self.block(header),
                self.block(latch)
            ),
        }
    }

    pub(super) fn lines(&self, event: &lines::Event) -> String {
        match *event {
            lines::Event::Stop { inst, reason } => {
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
                format!(
                    "{} {why}, so the debugger gets a stop{}.",
                    self.quote(inst),
                    self.on_line(inst)
                )
            }
            lines::Event::NoStop { inst } => format!(
                "The code{} that starts with {} has no effect that a programmer would see, so it gets no stop.",
                self.on_line(inst),
                self.quote(inst)
            ),
        }
    }
}
