//! The sentences of moving invariant code out of loops, and of promoting memory.

use phistep_ir::{Op, Reads, Spot};
use phistep_steps::words::{Words, capitalized, list};
use phistep_steps::{Fate, Narrated, State, Story};

use super::{Event, Refusal, promotion};
use crate::loops::sentences::the_loop;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "What gives the same result on every trip of a loop is invariant, and can be done once, before \
         it. Memory that a loop keeps changing can wait in a variable until the loop ends."
    },
    summary: |_, tally| {
        let moves = tally.of("move", |event| matches!(event, Event::Hoisted { .. }));
        let places =
            tally.of("address", |event| matches!(event, promotion::Event::Promoted { .. }));
        format!("The pass made {moves} out of a loop, and promoted {places}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::Hoisted { inst, .. } | Event::NotHoisted { inst, .. }) = *self;
        Some(Spot::Inst(inst))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        match *self {
            // The author wrote no casts and no addresses.
            Event::Hoisted { inst, .. }
                if matches!(words.module[inst].op, Op::Cast(..) | Op::ElementPointer(..)) =>
            {
                None
            }
            Event::Hoisted { inst, .. } => {
                Some((Fate::Simplified, format!("Moved out of the loop: {}.", words.quote(inst))))
            }
            Event::NotHoisted { inst, reason } => {
                let what = capitalized(&words.quote(inst));
                Some((Fate::Kept, format!("{what} stays in the loop: {}.", refusal(words, reason))))
            }
        }
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Hoisted { inst, header } => format!(
                "The {} changes no operand of {}{}. It moves to {}, and runs once.",
                the_loop(words, header),
                words.quote(inst),
                if let Reads::Nothing = words.module.reads(inst) {
                    ""
                } else {
                    ", nor what it reads"
                },
                words.block(words.module.block_of(inst))
            ),
            Event::NotHoisted { inst, reason } => format!(
                "The operands of {} are invariant, but it stays in the loop: {}.",
                words.quote(inst),
                refusal(words, reason)
            ),
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::Written(writer) => {
            format!("{}{} may change what it reads", words.quote(writer), words.on_line(writer))
        }
        Refusal::TooManyWriters(limit) => {
            format!("the loop has over {limit} stores and calls, too many to check")
        }
        Refusal::MayFail => "it can fail, and the loop is not sure to run it".into(),
    }
}

impl Narrated for promotion::Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Self::Promoted { store, .. } | Self::NotPromoted { store, .. }) = *self;
        Some(Spot::Inst(store))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Self::Promoted { .. } => {
                (Fate::Simplified, "Stored once, after the loop, and not on every trip.".into())
            }
            Self::NotPromoted { reason, .. } => {
                (Fate::Kept, format!("Stored on every trip: {}.", obstacle(words, reason)))
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Self::Promoted { address, variable, ref exits, .. } => format!(
                "Nothing else in the loop can touch what is at {}. The loop uses the variable {} in its place, which is loaded before it{}.",
                words.name(address),
                words.name(variable),
                if exits.is_empty() {
                    String::new()
                } else {
                    format!(
                        ", and stored back in {}",
                        list(exits.iter().map(|&it| words.block(it)))
                    )
                }
            ),
            Self::NotPromoted { store, reason } => format!(
                "The store{} has the same address on every trip, but cannot wait for the loop's end: {}.",
                words.on_line(store),
                obstacle(words, reason)
            ),
        }
    }
}

fn obstacle(words: &Words<'_>, reason: promotion::Refusal) -> String {
    use promotion::Refusal::*;
    let quote = |inst| format!("{}{}", words.quote(inst), words.on_line(inst));
    match reason {
        NoScalar => "what it stores does not fit a register".into(),
        TooManyExits(limit) => {
            format!("the loop has over {limit} exits, and each would need a store")
        }
        Touched(inst) => format!("{} may touch the same bytes", quote(inst)),
        MayLeave(inst) => format!("{} may leave the loop by no exit", quote(inst)),
        MayNotStore => "the loop may end without storing, and then no store may be added".into(),
    }
}
