//! The sentences of bounds-check elimination.

use phistep_ir::Spot;
use phistep_steps::words::list;
use phistep_steps::{Fate, Narrated, State, Story, Weight, Words};

use super::Event;
use crate::loops::formulas;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "An induction variable stays between its start and the bound in its loop's test. A check of it \
         inside the loop, such as a bounds check, is removed if its outcome follows from that."
    },
    summary: |_, tally| {
        let removed = tally.of("check", |event| matches!(event, Event::CheckRemoved { .. }));
        let kept = tally.number(|event| matches!(event, Event::CheckKept { .. }));
        format!("The pass removed {removed}, and kept {kept}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::CheckRemoved { check, .. } | Event::CheckKept { check, .. }) = *self;
        Some(Spot::Inst(check))
    }

    fn weight(&self) -> Weight {
        if let Event::CheckKept { .. } = self { Weight::Detail } else { Weight::Change }
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        matches!(self, Event::CheckRemoved { .. }).then(|| (Fate::Simplified, self.tell(words)))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::CheckRemoved { check, index, ref recurrence, ref proof } => {
                let tests = match &proof.tests[..] {
                    [] => String::new(),
                    tests => format!(
                        ", given {}",
                        list(tests.iter().map(|&it| format!("the test{}", words.on_line(it))))
                    ),
                };
                format!(
                    "{} is {}, so {} is always {}{tests}.",
                    words.name(index),
                    formulas::recurrence(words, recurrence),
                    words.quote(check),
                    proof.outcome
                )
            }
            Event::CheckKept { check, index, ref recurrence } => format!(
                "{} is {}, but {} stays: the pass cannot derive its outcome from the tests before it.",
                words.name(index),
                formulas::recurrence(words, recurrence),
                words.quote(check)
            ),
        }
    }
}
