//! The sentences of tidying the graph, which other passes do too after they have changed it.

use phistep_ir::Spot;
use phistep_steps::{Narrated, State, Story, Turn, Words};

use super::Event;
use crate::edges;

pub static STORY: Story = Story {
    introduction: |turn, _| match turn {
        Turn::Usual | Turn::Chosen => {
            "Deleting branches leaves blocks that only jump to each other. This pass joins them up."
        }
        Turn::AfterInlining => "Inlining and the second rewrite have left more blocks to join up.",
    },
    summary: |_, tally| {
        let blocks =
            tally.of("block", |event: &Event| !matches!(event, Event::BranchFolded { .. }));
        format!("The clean-up removed {blocks}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::BranchFolded { new, .. } => Spot::Inst(new),
            Event::UnreachableBlock(block)
            | Event::BlocksMerged { lower: block, .. }
            | Event::BlockBypassed { block, .. } => Spot::Block(block),
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::BranchFolded { old, new } => format!(
                "{} can only go one way, so it becomes {}.",
                words.quote(old),
                words.quote(new)
            ),
            Event::UnreachableBlock(block) => {
                format!("No path leads to {}, so it is deleted.", words.block(block))
            }
            Event::BlocksMerged { upper, lower } => {
                format!(
                    "The block {} always jumps to {1}, and nothing else leads there, so the instructions of {1} move up into it.",
                    words.block(upper),
                    words.block(lower)
                )
            }
            Event::BlockBypassed { block, target } => format!(
                "The block {} only jumps to {}, so whatever led to it now goes straight there.",
                words.block(block),
                words.block(target)
            ),
        }
    }
}

impl Narrated for edges::Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let edges::Event::PhiFolded { phi, .. } = *self;
        Some(Spot::Inst(phi))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let edges::Event::PhiFolded { phi, value } = *self;
        format!(
            "The phi {} has only {1} left to choose, so its uses get {1}, and it goes.",
            words.name(phi),
            words.name(value)
        )
    }
}
