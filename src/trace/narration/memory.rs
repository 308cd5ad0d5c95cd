//! The sentences of copy forwarding and of removing dead stores.

use super::{Narrator, agree};
use crate::events::memory::{Death, Direction, Event, Obstacle};
use crate::source::count;

impl Narrator<'_> {
    pub(super) fn memory(&self, event: &Event) -> String {
        match *event {
            Event::LifeEnds { copy, source } => format!(
                "Nothing reads what is in {} after the copy{}, so its life can end here. That makes the copy a move.",
                self.name(source),
                self.on_line(copy)
            ),
            Event::Forwarded { direction: Direction::Forward, kept, gone, .. } => format!(
                "The move is done forward: whatever used {} now uses {} itself, and the copy goes.",
                self.name(gone),
                self.name(kept)
            ),
            Event::Forwarded { kept, gone, .. } => format!(
                "The move is done backward: what was built in {} is now built in {} from the start, and the copy goes.",
                self.name(gone),
                self.name(kept)
            ),
            Event::CopyKept { copy, reason } => {
                format!("The copy{} stays: {}.", self.on_line(copy), self.obstacle(reason))
            }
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
                    self.on_line(store),
                    self.name(object)
                )
            }
            Event::StoresKept { count: stores, object, reason, .. } => format!(
                "{} to {} {}: {}.",
                count(stores as usize, "store"),
                self.name(object),
                agree(stores as usize, "stays", "stay"),
                self.obstacle(reason)
            ),
        }
    }

    fn obstacle(&self, obstacle: Obstacle) -> String {
        match obstacle {
            Obstacle::Foreign(base) => format!(
                "{} is not this function's own memory, so others may use it",
                self.name(base)
            ),
            Obstacle::Escapes { object, at } => format!(
                "the address of {} gets out at {}, so it may have an alias",
                self.name(object),
                self.quote(at)
            ),
            Obstacle::Aliased(base) => format!(
                "{} is not marked noalias, so a call or another pointer may read it",
                self.name(base)
            ),
            Obstacle::ReadLater(base) => format!("{} may be read afterwards", self.name(base)),
            Obstacle::PartialCopy => "it is not a copy of one whole object to another".into(),
            Obstacle::Conflict(inst) => format!(
                "{}{} needs the two sides to be apart",
                self.quote(inst),
                self.on_line(inst)
            ),
            Obstacle::LateAddress => {
                "the destination is not known yet when the source is built".into()
            }
            Obstacle::Alignment => {
                "the memory that would stay may be less aligned than the local".into()
            }
            Obstacle::ReturnsTwice => {
                "a call in this function can return twice, by ways that the graph does not show"
                    .into()
            }
        }
    }
}
