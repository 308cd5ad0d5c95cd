//! One function as statements on variables, with each block's gen and kill.

use super::listing::{self, Change};
use super::{Pane, Row, View};
use crate::analysis::dataflow::{Flow, Node};
use crate::ir::printer::commas;
use crate::ir::{Func, Spot};
use crate::tui::theme;

/// The blocks that are written out, on each side of the one in sight.
const REACH: usize = 150;

pub fn pane(view: &View<'_>, func: Func) -> Pane {
    let (words, flow, changes) = (&view.words, view.flow(func), listing::changes(view));
    let current = view.current();
    let (mut rows, nodes) = (Vec::new(), near(view, &flow));
    let part = match flow.graph.len() {
        all if all > nodes.len() => format!(": the {} nearest of {all} blocks", nodes.len()),
        _ => String::new(),
    };
    for node in nodes {
        let spot = Spot::Block(flow.block(node));
        let label = Row::new(format!("{}:", words.block(flow.block(node)))).styled(theme::STRONG);
        rows.push((label, vec![spot]));
        rows.extend(gen_and_kill(view, func, node).into_iter().map(|row| (row, Vec::new())));
        for statement in words.statements(&flow, node) {
            let spots = statement.insts.iter().rev().map(|&it| Spot::Inst(it)).collect();
            rows.push((Row::new(format!("  {}", statement.text)), spots));
        }
    }
    let finish = |(row, spots): (Row, Vec<Spot>)| {
        let Some(&own) = spots.first() else { return row };
        let mark = match changes.get(&own) {
            Some(Change::Added) => ('+', theme::GOOD),
            Some(Change::Removed) => ('-', theme::BAD),
            _ if spots.iter().any(|it| changes.contains_key(it)) => ('~', theme::CURRENT),
            _ if view.breakpoints.contains(&own) => ('●', theme::BAD),
            _ => (' ', theme::PLAIN),
        };
        let row = match view.selection.spot {
            Some(selected) if spots.contains(&selected) => row.styled(theme::SELECTED),
            _ if mark.0 == '-' => row.styled(theme::GONE),
            _ => row,
        };
        // A definition is called after its line.
        let line = view.line_of(own).filter(|_| matches!(own, Spot::Inst(_)));
        let pointed = current.filter(|it| spots.contains(it));
        let row = row.noted(line.map_or(String::new(), |it| it.to_string()), theme::FAINT);
        row.marked(Some(mark)).current(pointed.is_some()).about(pointed.unwrap_or(own))
    };
    let parameters = flow.parameter_variables(view.module).into_iter();
    let title =
        format!("{}({}){part}", words.name(func), commas(parameters.map(|it| flow.name_of(it))));
    Pane::new(title, rows.into_iter().map(finish))
}

/// All the blocks of a function, or of a long one those around what the step is about.
pub fn near(view: &View<'_>, flow: &Flow) -> Vec<Node> {
    let block = match view.state.focus {
        Some(Spot::Block(block)) => Some(block),
        Some(Spot::Inst(inst)) => Some(view.module.block_of(inst)),
        _ => None,
    };
    let here = block.and_then(|it| flow.node_of(it));
    let position = flow.graph.nodes().position(|it| Some(it) == here).unwrap_or(0);
    flow.graph.nodes().skip(position.saturating_sub(REACH)).take(2 * REACH).collect()
}

fn gen_and_kill(view: &View<'_>, func: Func, node: Node) -> Vec<Row> {
    let Some(flowing) = view.flowing().filter(|it| it.posed.flow.func == func) else {
        return Vec::new();
    };
    let Some(sets) = &flowing.gen_kill[node] else { return Vec::new() };
    let [generate, kill] =
        [&sets.generate, &sets.kill].map(|it| view.words.set(&flowing.posed, it));
    let both = format!("  gen {generate}  kill {kill}");
    let lines = if both.chars().count() + 3 <= view.width() {
        vec![both]
    } else {
        vec![format!("  gen {generate}"), format!("  kill {kill}")]
    };
    lines.into_iter().map(|it| Row::new(it).styled(theme::FACT)).collect()
}
