//! The panes of SSA construction: each variable's stack, and the dominator tree with its frontiers.

use phistep_steps::pane::{Pane, Role, Row, Scene, dominator_tree, listing};

use super::Promotion;
use super::sentences::variable_name;

pub fn all(scene: &Scene<'_>) -> Vec<Pane> {
    let promotion = scene.state.get::<Promotion>();
    let stacks = promotion.stacks.iter().map(|(&variable, stack)| {
        let values: Vec<String> =
            stack.iter().rev().map(|&value| scene.words.name(value)).collect();
        let row =
            Row::new(format!("{}: {}", variable_name(&scene.words, variable), values.join(" ")));
        row.with_role(if stack.is_empty() { Role::Aside } else { Role::Plain })
            .current(promotion.variable == Some(variable))
    });
    let tree = dominator_tree(
        scene,
        "Dominators (→ frontier)",
        &promotion.tree,
        promotion.block,
        |node| {
            let frontier = promotion.frontiers.get(&node.block).into_iter().flatten();
            frontier.fold(String::new(), |text, &block| {
                format!(
                    "{} {}",
                    if text.is_empty() { "→" } else { &text },
                    scene.words.block(block)
                )
            })
        },
    );
    vec![
        listing::pane(scene),
        Pane::new("Stacks (top first)", stacks).or_else("no variables"),
        tree.or_else("no function yet"),
    ]
}
