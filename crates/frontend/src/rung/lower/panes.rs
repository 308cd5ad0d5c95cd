//! The panes of lowering: the IR so far, and beside it the syntax tree.

use phistep_steps::pane::{Pane, Role, Row, Scene, Shape, Width, listing, source};

use super::events::{Event, Progress, Step};
use super::tree::{self, Node};

pub fn all(scene: &Scene<'_>) -> Vec<Pane> {
    // A wide screen has a pane for the source anyway.
    let shows_source = !scene.room.is_wide();
    match scene.event.downcast::<Event>().map(|event| &event.step) {
        Some(Step::Translated) if shows_source => {
            vec![listing::pane(scene), source::pane(scene, 1).with_width(Width::Half)]
        }
        Some(Step::Translated) => vec![listing::pane(scene)],
        Some(Step::Began(_)) if shows_source => vec![source::pane(scene, 0), syntax_tree(scene)],
        Some(Step::Began(_)) => vec![Pane::new("IR", []).or_else("none yet"), syntax_tree(scene)],
        _ => vec![ir_so_far(scene), syntax_tree(scene)],
    }
}

/// The listing, followed by the blocks that are still to be filled.
fn ir_so_far(scene: &Scene<'_>) -> Pane {
    let mut pane = listing::pane(scene);
    let (waiting, end) = (&scene.state.get::<Progress>().waiting, pane.length());
    if pane.omitted.1 > 0 || scene.func != scene.state.func {
        return pane;
    }
    let step = scene.event.downcast::<Event>().map(|event| &event.step);
    let created = if let Some(Step::Blocks(_, blocks)) = step { &blocks[..] } else { &[] };
    for block in waiting.iter().take(scene.room.reach) {
        let role = if created.contains(block) { Role::Added } else { Role::Aside };
        let row = Row::new(format!("{}:", scene.words.label(*block))).with_role(role);
        pane.rows.push(row.noted("still empty", Role::Aside));
    }
    // Such a step adds no instruction, so the end of the code is kept in sight.
    if matches!(step, Some(Step::Blocks(..) | Step::Unreachable(_) | Step::NoCheck(_))) {
        pane.rows.iter_mut().for_each(|row| row.is_current = false);
        pane.anchor = Some(end.saturating_sub(1));
    }
    pane
}

/// The nodes near the current one, with their types.
fn syntax_tree(scene: &Scene<'_>) -> Pane {
    let nodes = &scene.state.get::<Progress>().tree;
    let current = scene.state.origin.and_then(|span| tree::node_at(nodes, span));
    let (centre, reach) = (current.unwrap_or(0), scene.room.reach);
    let window = centre.saturating_sub(reach)..nodes.len().min(centre + reach);
    // The ancestors of the first node are shown too, so that each node has its parent.
    let above = |position: &usize| nodes.get(*position)?.parent;
    let mut shown = Vec::from_iter(std::iter::successors(above(&window.start), above).take(reach));
    shown.reverse();
    shown.extend(window);

    let (mut rows, mut parents) = (Vec::new(), Vec::new());
    for &position in &shown {
        let Node { label, ty, span, parent, .. } = &nodes[position];
        parents.push(parent.and_then(|parent| shown.binary_search(&parent).ok()));
        let is_current = current == Some(position);
        let role = if is_current { Role::Current } else { Role::Plain };
        let row = Row::new(label).noted(ty, Role::Fact).with_role(role).current(is_current);
        rows.push(row.on_line(scene.recording.source.line_of(*span)));
    }
    Pane::new("Syntax tree, with types", rows)
        .with_shape(Shape::Tree { parents })
        .with_width(Width::Medium)
}
