//! The sentences of removing redundant loads.

use phistep_ir::{Op, Spot};
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::Event;
use crate::aliasing;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Redundant load elimination removes a load if every path to it has already loaded or stored the \
         same bytes. This pass searches backward from each load, and asks alias analysis whether each \
         store or call may write them."
    },
    summary: |_, tally| {
        let done = tally.of("load", |event| !matches!(event, Event::Kept { .. }));
        let kept = tally.number(|event| matches!(event, Event::Kept { .. }));
        format!(
            "The pass replaced {done}, and kept {kept} whose memory may have been written in between."
        )
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (Event::Reused { load, .. } | Event::Joined { load, .. } | Event::Kept { load, .. }) =
            *self;
        Some(Spot::Inst(load))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match *self {
            Event::Reused { source, cleared, .. } => (
                Fate::Simplified,
                format!(
                    "Load removed: the value{} is still available.{}",
                    words.on_line(source),
                    aliasing::cleared(words, cleared)
                ),
            ),
            Event::Joined { cleared, .. } => (
                Fate::Simplified,
                format!(
                    "Load removed: its value is available on the paths to here.{}",
                    aliasing::cleared(words, cleared)
                ),
            ),
            Event::Kept { writer, doubt, .. } => {
                let (what, place) = (words.quote(writer), words.on_line(writer));
                (
                    Fate::Kept,
                    format!(
                        "Loaded again: {what}{place} may have changed it{}.",
                        aliasing::doubt(words, doubt)
                    ),
                )
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Reused { load, source, value, cleared } => format!(
                "{} reads the value that was {}{}, and no path from there can overwrite it. Its uses now \
                 use {}, and the load is removed.{}",
                words.quote(load),
                if let Op::Store(_) = words.module[source].op { "stored" } else { "loaded" },
                if words.on_line(source).is_empty() {
                    " before".into()
                } else {
                    words.on_line(source)
                },
                words.name(value),
                aliasing::cleared(words, cleared)
            ),
            Event::Joined { load, phi, moved_to: None, cleared } => format!(
                "In every predecessor of {}, the value of {} is available, so a phi replaces the load.{}",
                words.block(words.module.block_of(phi)),
                words.quote(load),
                aliasing::cleared(words, cleared)
            ),
            Event::Joined { load, phi, moved_to: Some(way), cleared } => format!(
                "Among the predecessors of {}, only {} lacks the value of {}. The load moves to that \
                 predecessor, and a phi replaces it here.{}",
                words.block(words.module.block_of(phi)),
                words.block(way),
                words.quote(load),
                aliasing::cleared(words, cleared)
            ),
            Event::Kept { load, writer, doubt } => format!(
                "{} stays. Its value was available, but {}{} may overwrite the same bytes{}.",
                words.quote(load),
                words.quote(writer),
                words.on_line(writer),
                aliasing::doubt(words, doubt)
            ),
        }
    }
}
