//! The sentences of bounds-check elimination.

use phistep_ir::Spot;
use phistep_steps::words::list;
use phistep_steps::{Fate, Narrated, State, Story, Weight, Words};

use super::Event;
use crate::loops::formulas;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A loop's test limits how far an induction variable can get. A bounds check inside the loop is \
         removed if the lowest and the highest index are then sure to pass it."
    },
    summary: |_, tally| {
        let removed = tally.of("check", |event| {
            matches!(event, Event::CheckRemoved { .. } | Event::CheckImplied { .. })
        });
        let kept = tally.number(|event| matches!(event, Event::CheckKept(_)));
        format!("The pass removed {removed}, and kept {kept}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::CheckRemoved { check, .. }
        | Event::CheckImplied { check, .. }
        | Event::CheckKept(check)) = self;
        Some(Spot::Inst(check.compare))
    }

    fn weight(&self) -> Weight {
        if let Event::CheckKept(_) = self { Weight::Detail } else { Weight::Change }
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        (!matches!(self, Event::CheckKept(_))).then(|| (Fate::Simplified, self.tell(words)))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let (Event::CheckRemoved { check, .. }
        | Event::CheckImplied { check, .. }
        | Event::CheckKept(check)) = self;
        let (index, length) = (words.name(check.index), formulas::polynomial(words, &check.length));
        let recurrence = formulas::recurrence(words, &check.recurrence);
        match self {
            Event::CheckRemoved { test, range, .. } => {
                let [lowest, highest] = range.each_ref().map(|it| formulas::polynomial(words, it));
                format!(
                    "{index} is {recurrence}, and the loop's test{} keeps it between {lowest} and {highest}. So \
                     it is always below {length}, and the check is removed.",
                    words.on_line(*test)
                )
            }
            Event::CheckImplied { tests, .. } => format!(
                "{index} is {recurrence}. Given {}, it is always below {length}, and the check is removed.",
                list(tests.iter().map(|&it| words.quote(it)))
            ),
            Event::CheckKept(_) => format!(
                "{index} is {recurrence}. The pass cannot show from the loop's test that it stays below \
                 {length}, so the check stays."
            ),
        }
    }
}
