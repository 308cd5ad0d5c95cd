//! The sentences of specialization for ranges.

use phistep_ir::{Spot, count};
use phistep_steps::words::{Words, list};
use phistep_steps::{Narrated, State, Story};

use super::{Event, Ranges, Refusal};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A caller may know a range for an argument, and no constant. If that range would decide \
         branches in the callee, this pass makes a clone for it. LLVM has no such pass."
    },
    summary: |_, tally| {
        let clones = tally.of("clone", |event| matches!(event, Event::Cloned { .. }));
        let calls = tally.of("call", |event| matches!(event, Event::Refused { .. }));
        format!("The pass made {clones}, and refused {calls}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::Candidate { call, .. } | Event::Refused { call, .. } => Spot::Inst(call),
            Event::Decides { branch, .. } => Spot::Inst(branch),
            Event::Cloned { clone, .. } => Spot::Func(clone),
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Candidate { call, ref ranges } => format!(
                "The call{} knows more than its callee does, and offers a candidate: {}.",
                words.on_line(call),
                candidate(words, ranges)
            ),
            Event::Decides { ref left, .. } => format!(
                "With those ranges, this could go only to {}.",
                list(left.iter().map(|&it| words.block(it)))
            ),
            Event::Cloned { clone, ref ranges, calls } => format!(
                "{} is made: {}. It takes {}, and the solver will now go through it.",
                words.name(clone),
                candidate(words, ranges),
                count(calls, "call")
            ),
            Event::Refused { call, reason } => {
                let why = match reason {
                    Refusal::DecidesNothing => "its ranges decide no branch in the callee".into(),
                    Refusal::ColdCallee => {
                        "the callee is cold, so its speed does not matter".into()
                    }
                    Refusal::ColdCall => {
                        "it is on the way to a cold call, so it seldom runs".into()
                    }
                    Refusal::Unsuitable => {
                        "the callee is to be kept small or single, or the linker may replace it"
                            .into()
                    }
                    Refusal::TooSmall { size, least } => format!(
                        "the callee's size is {size}, and the least that is considered is {least}"
                    ),
                    Refusal::OverBudget(budget) => {
                        format!("the callee has its {} already", count(budget as usize, "clone"))
                    }
                };
                format!("The call{} gets no clone: {why}.", words.on_line(call))
            }
        }
    }
}

/// "@f with %x in 0..=9"
pub fn candidate(words: &Words<'_>, ranges: &Ranges) -> String {
    let func = ranges.first().map_or(String::new(), |it| words.name(words.module.place_of(it.0).0));
    format!("{func} with {}", parameters(words, ranges))
}

/// "%x in 0..=9 and %y in 1..=2"
pub fn parameters(words: &Words<'_>, ranges: &Ranges) -> String {
    list(ranges.iter().map(|&(param, range)| {
        format!("{} in {}", words.name(param), words.range_for(param.into(), range))
    }))
}
