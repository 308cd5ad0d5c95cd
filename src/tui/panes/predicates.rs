//! The panes of PredicateInfo: the sorted entries, the rename stack and the dominator tree.

use super::{Pane, Row, View};
use crate::events::predicates::EntryKind;
use crate::ir::{Name, Spot};
use crate::tui::theme;

pub fn panes(view: &View<'_>) -> Vec<Pane> {
    let renaming = &view.state.renaming;
    let stack = renaming.stack.iter().rev().map(|&(id, copy)| {
        let row = Row::new(view.words.fact(id));
        match copy {
            Some(copy) => row.noted(view.words.name(copy), theme::GOOD),
            None => row.noted("no copy yet", theme::FAINT),
        }
    });
    let block = renaming.entry.map(|entry| renaming.entries[entry].block);
    let tree = view.tree("Dominators (in, out)", &renaming.tree, block, |node| {
        format!("{}, {}", node.numbers.0, node.numbers.1)
    });
    vec![
        entries(view),
        Pane::new("Rename stack", stack).or_else("empty"),
        tree.or_else("no function yet"),
    ]
}

/// The subject's entries or, before there is a subject, the predicates found so far.
fn entries(view: &View<'_>) -> Pane {
    let (renaming, words) = (&view.state.renaming, &view.words);
    let Some(subject) = renaming.subject else {
        let found = renaming.found.iter().map(|&id| {
            let target = renaming.predicates[&id].0.target;
            Row::new(words.fact(id))
                .noted(target.map_or("assumed".into(), |block| words.block(block)), theme::FAINT)
        });
        return Pane::new("Predicates", found)
            .anchored(renaming.found.len().checked_sub(1))
            .or_else("none yet");
    };
    let rows = renaming.entries.iter().enumerate().map(|(position, entry)| {
        // An entry on an edge is labelled with where that leads.
        let (row, edge) = match entry.kind {
            EntryKind::Predicate(id) => {
                let predicate = renaming.predicates[&id].0;
                (
                    Row::new(words.fact(id)).styled(theme::FACT),
                    predicate.target.filter(|_| predicate.edge_only),
                )
            }
            EntryKind::Use(place) => {
                let (user, data) = (place.user, &view.module[place.user]);
                let name = if data.name == Name::None {
                    words.instruction(user)
                } else {
                    words.name(user)
                };
                (
                    Row::new(format!("use: {name}")).about(Spot::Inst(user)),
                    data.is_phi().then(|| view.module.block_of(user)),
                )
            }
        };
        let place =
            edge.map_or(words.block(entry.block), |target| format!("→ {}", words.block(target)));
        row.noted(place, theme::FAINT).current(renaming.entry == Some(position))
    });
    Pane::new(format!("Entries for {}", words.name(subject)), rows)
}
