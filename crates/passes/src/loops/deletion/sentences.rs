//! The sentences of exit values and loop deletion.

use phistep_ir::{Op, Spot};
use phistep_steps::{Fate, Narrated, State, Story, Weight, Words};

use super::{Ending, Event, Refusal};
use crate::loops::formulas;
use crate::loops::sentences::the_loop;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Scalar evolution writes a value that changes in a loop as {start,+,step}. With the trip count, \
         that gives its exit value: what it is after the loop. A loop that computes nothing else can be \
         deleted."
    },
    summary: |_, tally| {
        let replaced =
            tally.of("exit value", |event| matches!(event, Event::ExitValueReplaced { .. }));
        let deleted = tally.of("loop", |event| matches!(event, Event::LoopDeleted { .. }));
        format!("The pass computed {replaced}, and deleted {deleted}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::TripsCounted { ref count, .. } => Spot::Inst(count.exit_test.branch),
            Event::ExitValueReplaced { inst, .. } => Spot::Inst(inst),
            Event::LoopDeleted { header, .. } | Event::LoopKept { header, .. } => {
                Spot::Block(header)
            }
        })
    }

    fn weight(&self) -> Weight {
        if let Event::LoopKept { .. } = self { Weight::Detail } else { Weight::Change }
    }

    fn remark_at(&self, state: &State) -> Option<Spot> {
        match *self {
            Event::LoopDeleted { end, .. } | Event::LoopKept { end, .. } => Some(Spot::Inst(end)),
            _ => self.focus(state),
        }
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::ExitValueReplaced { inst, .. } => {
                let name = words.name(inst);
                (
                    Fate::Simplified,
                    format!("The value of {name} after the loop is computed from the trip count."),
                )
            }
            Event::LoopDeleted { ending, .. } => {
                (Fate::Simplified, format!("Loop deleted: {}.", deleted(words, ending)))
            }
            // Nobody expects a loop that does real work to be deleted.
            Event::LoopKept { reason: reason @ Refusal::MayNotEnd, .. } => {
                (Fate::Kept, format!("Loop not deleted: {}.", refusal(words, reason)))
            }
            Event::LoopKept { .. } | Event::TripsCounted { .. } => return None,
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::TripsCounted { ref count, passes } => format!(
                "{} The number of times that it holds is {}.",
                formulas::exit_test(words, count),
                formulas::computed(words, passes)
            ),
            Event::ExitValueReplaced { inst, ref recurrence, value } => format!(
                "{} is {}, so the trip count gives its exit value. The code after the loop now uses {}.",
                words.name(inst),
                formulas::recurrence(words, recurrence),
                formulas::computed(words, value)
            ),
            Event::LoopDeleted { header, ending, .. } => {
                format!("The {} is deleted: {}.", the_loop(words, header), deleted(words, ending))
            }
            Event::LoopKept { header, reason, .. } => {
                format!("The {} stays: {}.", the_loop(words, header), refusal(words, reason))
            }
        }
    }
}

fn deleted(words: &Words<'_>, ending: Ending) -> String {
    match ending {
        Ending::Counted(branch) => {
            format!("it has no effect any more, and its test{} is sure to end it", words.on_line(branch))
        }
        Ending::MustProgress => {
            "it has no effect, and the forward-progress rule of C and C++ lets a compiler assume that such \
             a loop ends"
                .into()
        }
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::Effect(inst) if matches!(words.module[inst].op, Op::Store(_)) => {
            format!("{}{} is a side effect", words.quote(inst), words.on_line(inst))
        }
        Refusal::Effect(inst) => {
            format!("{}{} may have a side effect", words.quote(inst), words.on_line(inst))
        }
        Refusal::SeveralExits => "what follows depends on which of its exits is taken".into(),
        Refusal::Result(inst) => {
            format!("{} is used after it, and no closed form is known", words.name(inst))
        }
        Refusal::MayNotEnd => "it has no effect, but nothing shows that it ends".into(),
    }
}
