//! The sentences of lazy code motion. Those of its four analyses are the dataflow solver's.

use phistep_analysis::slots;
use phistep_ir::{Inst, Spot};
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "An expression is partially redundant where some paths have computed it already. Lazy code \
         motion computes it on the other paths too, as late as it can, and then reuses it. Four \
         dataflow analyses say where."
    },
    summary: |_, tally| {
        let deleted = tally.of("computation", |event| matches!(event, Event::Deleted { .. }));
        let inserted = tally.number(|event| matches!(event, Event::Inserted { .. }));
        format!(
            "The pass deleted {deleted}, and inserted {inserted}. No path computes anything more often than before."
        )
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::Inserted { store, .. } | Event::Saved { store, .. } => Spot::Inst(store),
            Event::Deleted { load: inst, .. } | Event::NotMoved { inst } => Spot::Inst(inst),
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Inserted { ref expression, store, from, to, is_split } => {
                let way = from
                    .map_or("into the function".into(), |it| format!("from {}", words.block(it)));
                let place = match is_split {
                    true => "That edge leaves a branch, so it gets a block of its own",
                    false => "That is the only way out, so it goes at the end of the block",
                };
                format!(
                    "On the edge {way}, `{expression}` can still be put off. In {} it cannot, since another path there has it already. So `{} = {expression}` is inserted. {place}.",
                    words.block(to),
                    temporary(words, store),
                )
            }
            Event::Saved { ref expression, store } => format!(
                "This `{expression}` stays, and its value will be needed again. So it is kept in `{}`.",
                temporary(words, store)
            ),
            Event::Deleted { ref expression, load } => format!(
                "Every path to here now leaves `{expression}` in `{}`. So this computation is redundant, and takes that.",
                temporary(words, load)
            ),
            Event::NotMoved { inst } => format!(
                "{} is left as it is: no code can be put on the edges of {}.",
                words.name(words.module.function_around(inst)),
                words.quote(inst)
            ),
        }
    }

    fn remark(&self, _words: &Words<'_>) -> Option<(Fate, String)> {
        let Event::Deleted { expression, .. } = self else { return None };
        let text = format!("`{expression}` is not computed here: an earlier value is reused.");
        Some((Fate::Simplified, text))
    }
}

fn temporary(words: &Words<'_>, access: Inst) -> String {
    let slot = slots::accessed_by(words.module, access);
    slot.map_or(String::new(), |slot| slots::variable_name(words.module, slot))
}
