//! The sentences of specialization for ranges.

use super::{Narrator, list};
use crate::events::ranges::{Event, Ranges, Refusal};
use crate::source::count;

impl Narrator<'_> {
    /// "@f with %x in 0..=9"
    pub fn with_ranges(&self, ranges: &Ranges) -> String {
        let func =
            ranges.first().map_or(String::new(), |it| self.name(self.module.place_of(it.0).0));
        format!(
            "{func} with {}",
            list(ranges.iter().map(|&(param, range)| format!("{} in {range}", self.name(param))))
        )
    }

    pub(super) fn ranges(&self, event: &Event) -> String {
        match *event {
            Event::Candidate { call, ref ranges } => format!(
                "The call{} knows more than its callee does, and offers a candidate: {}.",
                self.on_line(call),
                self.with_ranges(ranges)
            ),
            Event::Decides { ref left, .. } => format!(
                "With those ranges, this could go only to {}.",
                list(left.iter().map(|&it| self.block(it)))
            ),
            Event::Cloned { clone, ref ranges, calls } => format!(
                "{} is made: {}. It takes {}, and the solver will now go through it.",
                self.name(clone),
                self.with_ranges(ranges),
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
                format!("The call{} gets no clone: {why}.", self.on_line(call))
            }
        }
    }
}
