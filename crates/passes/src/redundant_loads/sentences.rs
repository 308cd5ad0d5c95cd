//! The sentences of removing redundant loads.

use phistep_ir::{Op, Spot};
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::Event;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A load is redundant if every path to it has just loaded or stored the same bytes. This pass \
         searches backward from each load, and asks of each store and call whether it may write them."
    },
    summary: |_, tally| {
        let done = tally.of("load", |event| !matches!(event, Event::Kept { .. }));
        let kept = tally.number(|event| matches!(event, Event::Kept { .. }));
        format!("The pass replaced {done}, and had to keep {kept} more that looked redundant.")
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
            Event::Reused { source, .. } => (
                Fate::Simplified,
                format!("Load removed: the value{} is still at hand.", words.on_line(source)),
            ),
            Event::Joined { .. } => {
                (Fate::Simplified, "Load removed: the paths to here bring its value.".into())
            }
            Event::Kept { writer, .. } => {
                let (what, place) = (words.quote(writer), words.on_line(writer));
                (Fate::Kept, format!("Loaded again: {what}{place} may have changed it."))
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Reused { load, source, value } => format!(
                "{} reads what was {}{}, and no path from there can change it. Its uses get {}, and it goes.",
                words.quote(load),
                if let Op::Store(_) = words.module[source].op { "stored" } else { "loaded" },
                if words.on_line(source).is_empty() {
                    " before".into()
                } else {
                    words.on_line(source)
                },
                words.name(value)
            ),
            Event::Joined { load, phi, moved_to: None } => format!(
                "Each way into {} knows what {} would read, so a phi takes its place.",
                words.block(words.module.block_of(phi)),
                words.quote(load)
            ),
            Event::Joined { load, phi, moved_to: Some(way) } => format!(
                "Of the ways into {}, only that from {} does not know what {} would read. The load moves there, and a phi takes its place.",
                words.block(words.module.block_of(phi)),
                words.block(way),
                words.quote(load)
            ),
            Event::Kept { load, writer } => format!(
                "{} stays. Its value was known, but {}{} may write the same bytes.",
                words.quote(load),
                words.quote(writer),
                words.on_line(writer)
            ),
        }
    }
}
