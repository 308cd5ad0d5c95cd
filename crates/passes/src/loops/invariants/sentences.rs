//! The sentences of loop-invariant code motion, and of scalar promotion.

use phistep_ir::{Op, Reads, Spot};
use phistep_steps::words::{Words, capitalized, list};
use phistep_steps::{Fate, Narrated, State, Story};

use super::{Event, Refusal, promotion};
use crate::aliasing;
use crate::loops::sentences::the_loop;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Loop-invariant code motion (LICM) finds instructions that give the same result in every \
         iteration, and hoists them out of the loop. It also keeps a memory location in a variable while \
         the loop runs (scalar promotion)."
    },
    summary: |_, tally| {
        let moves = tally.of("instruction", |event| matches!(event, Event::Hoisted { .. }));
        let places =
            tally.of("memory location", |event| matches!(event, promotion::Event::Promoted { .. }));
        format!("The pass hoisted {moves} out of a loop, and promoted {places}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::Hoisted { inst, .. } | Event::NotHoisted { inst, .. }) = *self;
        Some(Spot::Inst(inst))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        match *self {
            // Casts and address computations come from the compiler, not from the program's author.
            Event::Hoisted { inst, .. }
                if matches!(words.module[inst].op, Op::Cast(..) | Op::ElementPointer(..)) =>
            {
                None
            }
            Event::Hoisted { inst, cleared, .. } => {
                let (what, reason) = (words.quote(inst), aliasing::cleared(words, cleared));
                Some((Fate::Simplified, format!("Hoisted out of the loop: {what}.{reason}")))
            }
            Event::NotHoisted { inst, reason } => {
                let what = capitalized(&words.quote(inst));
                Some((Fate::Kept, format!("{what} stays in the loop: {}.", refusal(words, reason))))
            }
        }
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Hoisted { inst, header, cleared } => format!(
                "The {} changes no operand of {}{}. So it is loop-invariant, and is hoisted to {}.{}",
                the_loop(words, header),
                words.quote(inst),
                if let Reads::Nothing = words.module.reads(inst) {
                    ""
                } else {
                    ", and does not write the memory that it reads"
                },
                words.block(words.module.block_of(inst)),
                aliasing::cleared(words, cleared)
            ),
            Event::NotHoisted { inst, reason } => format!(
                "The operands of {} are loop-invariant, but it stays in the loop: {}.",
                words.quote(inst),
                refusal(words, reason)
            ),
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::Written(writer, doubt) => {
            format!(
                "{}{} may write the memory that it reads{}",
                words.quote(writer),
                words.on_line(writer),
                aliasing::doubt(words, doubt)
            )
        }
        Refusal::TooManyWriters(limit) => {
            format!("the loop has more than {limit} stores and calls, which is too many to check")
        }
        Refusal::MayFail => "it can trap, and the loop is not guaranteed to execute it".into(),
    }
}

impl Narrated for promotion::Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Self::Promoted { store, .. } | Self::NotPromoted { store, .. }) = *self;
        Some(Spot::Inst(store))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Self::Promoted { .. } => (
                Fate::Simplified,
                "Stored once after the loop, instead of in every iteration.".into(),
            ),
            Self::NotPromoted { reason, .. } => {
                (Fate::Kept, format!("Stored in every iteration: {}.", obstacle(words, reason)))
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Self::Promoted { address, variable, ref exits, .. } => format!(
                "Nothing else in the loop can access the memory at {}, so it is promoted to the variable \
                 {}. That is loaded before the loop{}.",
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
                "The address of the store{} is loop-invariant, but the store cannot move out of the loop: {}.",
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
        NoScalar => "the stored value does not fit in a register".into(),
        TooManyExits(limit) => {
            format!("the loop has more than {limit} exits, and each would need a store")
        }
        Touched(inst, doubt) => {
            format!("{} may access the same memory{}", quote(inst), aliasing::doubt(words, doubt))
        }
        MayLeave(inst) => {
            format!("{} may leave the loop without taking one of its exit edges", quote(inst))
        }
        MayNotStore => {
            "the loop may end without storing, and the compiler must not add a store".into()
        }
    }
}
