//! The sentences of removing dead stores.

use phistep_ir::{Spot, count};
use phistep_steps::words::{Words, agree};
use phistep_steps::{Fate, Narrated, State, Story};

use super::{Death, Event};
use crate::copy_forwarding::sentences::{fate, obstacle};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A store is dead if nothing can read what it wrote. This pass looks at memory that dies \
         when its function returns: locals, and the copies that callers pass."
    },
    summary: |_, tally| {
        let stores = tally.of("store", |event| matches!(event, Event::StoreRemoved { .. }));
        format!("The pass removed {stores}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::StoreRemoved { store, .. } | Event::StoresKept { store, .. }) = *self;
        Some(Spot::Inst(store))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::StoreRemoved { object, .. } => (
                Fate::Removed,
                format!("Store removed: nothing reads it from {}.", words.name(object)),
            ),
            Event::StoresKept { reason, .. } => {
                (fate(reason), format!("Store kept: {}.", obstacle(words, reason)))
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::StoreRemoved { store, object, death } => {
                let end = match death {
                    Death::Local => "is overwritten or its life ends",
                    Death::DeadOnReturn => {
                        "is overwritten or the function returns, and the caller will not look at its copy"
                    }
                    Death::Overwritten => "is overwritten",
                };
                format!(
                    "The store{} is dead: nothing can read it before {} {end}. It goes.",
                    words.on_line(store),
                    words.name(object)
                )
            }
            Event::StoresKept { count: stores, object, reason, .. } => format!(
                "{} to {} {}: {}.",
                count(stores as usize, "store"),
                words.name(object),
                agree(stores as usize, "stays", "stay"),
                obstacle(words, reason)
            ),
        }
    }
}
