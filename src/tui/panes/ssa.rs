//! The panes of SSA construction: each variable's stack, and the dominator tree with its frontiers.

use super::{Pane, Row, View};
use crate::tui::theme;

pub fn panes(view: &View<'_>) -> Vec<Pane> {
    let promotion = &view.state.promotion;
    let stacks = promotion.stacks.iter().map(|(&variable, stack)| {
        let values: Vec<String> = stack.iter().rev().map(|&value| view.words.name(value)).collect();
        let row = Row::new(format!("{}: {}", view.words.variable(variable), values.join(" ")));
        row.styled(if stack.is_empty() { theme::FAINT } else { theme::PLAIN })
            .current(promotion.variable == Some(variable))
    });
    let tree = view.tree("Dominators (→ frontier)", &promotion.tree, promotion.block, |node| {
        let frontier = promotion.frontiers.get(&node.block).into_iter().flatten();
        frontier.fold(String::new(), |text, &block| {
            format!("{} {}", if text.is_empty() { "→" } else { &text }, view.words.block(block))
        })
    });
    vec![
        Pane::new("Stacks (top first)", stacks).or_else("no variables"),
        tree.or_else("no function yet"),
    ]
}
