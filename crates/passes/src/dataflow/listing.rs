//! The listing that shows one function as statements on variables, with each block's gen and kill sets.

use std::rc::Rc;

use phistep_analysis::dataflow::{Flow, Node, Statement};
use phistep_ir::printer::commas;
use phistep_ir::{Func, Spot};
use phistep_steps::pane::listing::changes;
use phistep_steps::pane::{Mark, Pane, Role, Row, Scene, Span};
use rustc_hash::FxHashMap;

use super::members::set_text;
use super::{Event, Flowing};

/// How many blocks are listed on each side of the block in focus.
const REACH: usize = 150;

/// The dataflow solver's data, as long as it still describes the current code.
pub fn flowing_in<'a>(scene: &Scene<'a>) -> Option<&'a Flowing> {
    let only_analyses = scene.recording.settings.analysis.is_some();
    Flowing::of(scene.state).filter(|_| only_analyses || scene.event.is::<Event>())
}

/// The graph of a function, as the dataflow solver sees it.
pub fn flow(scene: &Scene<'_>, func: Func) -> Rc<Flow> {
    match flowing_in(scene) {
        Some(flowing) if flowing.posed.flow.func == func => flowing.posed.flow.clone(),
        _ if scene.recording.settings.analysis.is_some() => {
            Flow::with_values(scene.module, func).into()
        }
        _ => Flow::new(scene.module, func).into(),
    }
}

pub fn pane(scene: &Scene<'_>, func: Func) -> Pane {
    let (words, flow, changes) = (&scene.words, flow(scene, func), changes(scene));
    let (mut rows, nodes) = (Vec::new(), near(scene, &flow));
    for &node in &nodes {
        let block = flow.block(node);
        let label = Row::new(format!("{}:", words.label(block))).with_role(Role::Heading);
        rows.push(marked(scene, &changes, label, &[Spot::Block(block)]));
        rows.extend(gen_and_kill(scene, func, node));
        for statement in flow.statements(scene.module, node) {
            rows.push(marked_statement(scene, &changes, &flow, &statement, "  "));
        }
    }
    let parameters = flow.parameter_variables(scene.module).into_iter();
    let mut title =
        format!("{}({})", words.name(func), commas(parameters.map(|it| flow.name_of(it))));
    if nodes.len() < flow.graph.len() {
        title += &format!(": the {} nearest of {} blocks", nodes.len(), flow.graph.len());
    }
    Pane::new(title, rows).with_marks()
}

pub fn statement_row(scene: &Scene<'_>, flow: &Flow, statement: &Statement, margin: &str) -> Row {
    marked_statement(scene, &FxHashMap::default(), flow, statement, margin)
}

fn marked_statement(
    scene: &Scene<'_>,
    changes: &FxHashMap<Spot, Mark>,
    flow: &Flow,
    statement: &Statement,
    margin: &str,
) -> Row {
    let spots = Vec::from_iter(statement.insts.iter().rev().map(|&it| Spot::Inst(it)));
    marked(
        scene,
        changes,
        Row::new(format!("{margin}{}", scene.words.statement(flow, statement))),
        &spots,
    )
}

/// Marks a row that stands for several instructions. The first of `spots` is the statement's main instruction.
fn marked(scene: &Scene<'_>, changes: &FxHashMap<Spot, Mark>, mut row: Row, spots: &[Spot]) -> Row {
    let Some(&own) = spots.first() else { return row };
    row.mark = match changes.get(&own) {
        Some(&mark) => Some(mark),
        None if spots.iter().any(|it| changes.contains_key(it)) => Some(Mark::Changed),
        None => scene.breakpoints.contains(&own).then_some(Mark::Breakpoint),
    };
    if row.mark == Some(Mark::Removed) {
        row.role = Role::Removed;
    }
    // A definition is named after its line, so the line number is shown.
    if let (Spot::Inst(_), Some(line)) = (own, scene.line_of(own)) {
        row = row.noted(line.to_string(), Role::Aside);
    }
    let pointed = scene.current().filter(|it| spots.contains(it));
    let is_selected = scene.selection.spot.is_some_and(|it| spots.contains(&it));
    row.selected(is_selected).current(pointed.is_some()).about(pointed.unwrap_or(own))
}

/// All the blocks of a function or, if it is long, the blocks around the one that this step is about.
pub fn near(scene: &Scene<'_>, flow: &Flow) -> Vec<Node> {
    let block = scene.state.focus.and_then(|spot| spot.block(scene.module));
    let here = block.and_then(|it| flow.node_of(it));
    let position = flow.graph.nodes().position(|it| Some(it) == here).unwrap_or(0);
    flow.graph.nodes().skip(position.saturating_sub(REACH)).take(2 * REACH).collect()
}

fn gen_and_kill(scene: &Scene<'_>, func: Func, node: Node) -> Option<Row> {
    let flowing = flowing_in(scene).filter(|it| it.posed.flow.func == func)?;
    let sets = flowing.gen_kill[node].as_ref()?;
    let span = |name, set| {
        Span::plain(format!("  {name} {}", set_text(&scene.words, &flowing.posed, set)))
    };
    let spans = vec![span("gen", &sets.generate), span("kill", &sets.kill)];
    Some(Row::of_spans(spans).with_role(Role::Fact))
}
