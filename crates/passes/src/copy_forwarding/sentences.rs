//! The sentences of copy forwarding.

use phistep_ir::Spot;
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::{Direction, Event};
use crate::obstacle::Obstacle;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Arrays and structs are copied when they are assigned or passed. If the original is never \
         read again, the copy is only a move, and both can be the same piece of memory."
    },
    summary: |_, tally| {
        let done = tally.of("copy", |event| matches!(event, Event::Forwarded { .. }));
        let left = tally.number(|event| matches!(event, Event::CopyKept { .. }));
        format!("The pass removed {done}, and left {left} alone.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        use Event::*;
        let (LifeEnds { copy, .. } | Forwarded { copy, .. } | CopyKept { copy, .. }) = *self;
        Some(Spot::Inst(copy))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        match *self {
            Event::LifeEnds { .. } => None,
            Event::Forwarded { .. } => {
                Some((Fate::Removed, "Copy removed: both sides can be the same memory.".into()))
            }
            Event::CopyKept { reason, .. } => {
                Some((fate(reason), format!("Copy kept: {}.", obstacle(words, reason))))
            }
        }
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::LifeEnds { copy, source } => format!(
                "Nothing reads what is in {} after the copy{}, so its life can end here. That makes the copy a move.",
                words.name(source),
                words.on_line(copy)
            ),
            Event::Forwarded { direction: Direction::Forward, kept, gone, .. } => format!(
                "The move is done forward: whatever used {} now uses {} itself, and the copy goes.",
                words.name(gone),
                words.name(kept)
            ),
            Event::Forwarded { kept, gone, .. } => format!(
                "The move is done backward: what was built in {} is now built in {} from the start, and the copy goes.",
                words.name(gone),
                words.name(kept)
            ),
            Event::CopyKept { copy, reason } => {
                format!("The copy{} stays: {}.", words.on_line(copy), obstacle(words, reason))
            }
        }
    }
}

pub fn fate(obstacle: Obstacle) -> Fate {
    match obstacle {
        Obstacle::Foreign(_)
        | Obstacle::ReadLater(_)
        | Obstacle::PartialCopy
        | Obstacle::Conflict(_) => Fate::Needed,
        _ => Fate::Kept,
    }
}

pub fn obstacle(words: &Words<'_>, obstacle: Obstacle) -> String {
    match obstacle {
        Obstacle::Foreign(base) => {
            format!("{} is not this function's own memory, so others may use it", words.name(base))
        }
        Obstacle::Escapes { object, at } => format!(
            "the address of {} gets out at {}, so it may have an alias",
            words.name(object),
            words.quote(at)
        ),
        Obstacle::Aliased(base) => format!(
            "{} is not marked noalias, so a call or another pointer may read it",
            words.name(base)
        ),
        Obstacle::ReadLater(base) => format!("{} may be read afterwards", words.name(base)),
        Obstacle::PartialCopy => "it is not a copy of one whole object to another".into(),
        Obstacle::Conflict(inst) => {
            format!("{}{} needs the two sides to be apart", words.quote(inst), words.on_line(inst))
        }
        Obstacle::LateAddress => "the destination is not known yet when the source is built".into(),
        Obstacle::Alignment => {
            "the memory that would stay may be less aligned than the local".into()
        }
        Obstacle::OverBudget(base) => format!(
            "{} has many uses, and the pass has spent its budget for such objects in this function",
            words.name(base)
        ),
        Obstacle::ReturnsTwice => {
            "a call in this function can return twice, by ways that the graph does not show".into()
        }
    }
}
