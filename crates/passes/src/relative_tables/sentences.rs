//! The sentences of making tables of addresses relative.

use phistep_ir::Spot;
use phistep_steps::{Narrated, State, Story, Words};

use super::{Event, TableFlaw};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A table of addresses takes 8 bytes an entry, and the loader must fill each one in. \
         Distances from the table's start take 4, and are the same wherever the program is \
         loaded."
    },
    summary: |_, tally| {
        let done = tally.of("table", |event| matches!(event, Event::MadeRelative { .. }));
        let left = tally.number(|event| matches!(event, Event::Refused { .. }));
        format!("The pass shrank {done}, and left {left} alone.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::MadeRelative { load: inst, .. } | Event::Refused { inst, .. }) = *self;
        Some(Spot::Inst(inst))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::MadeRelative { table, entries, .. } => format!(
                "Every entry of this table is at a fixed distance from it, so {} holds those distances: {} bytes in place of {}.",
                words.name(table),
                4 * entries,
                8 * entries
            ),
            Event::Refused { table, flaw, .. } => {
                format!("{} stays a table of addresses: {}.", words.name(table), table_flaw(flaw))
            }
        }
    }
}

fn table_flaw(flaw: TableFlaw) -> String {
    match flaw {
        TableFlaw::Visible => "other files can see it".into(),
        TableFlaw::Mutable => "it can change".into(),
        TableFlaw::Placed => "it has a section of its own, or a copy for each thread".into(),
        TableFlaw::OtherUse => {
            "it has some use other than one look-up whose result is used once".into()
        }
        TableFlaw::Entry(position) => {
            format!("entry {position} does not point into a constant of this file's own")
        }
    }
}
