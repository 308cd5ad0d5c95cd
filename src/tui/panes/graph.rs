//! The control-flow graph, the dominator tree and the call graph.

use ratatui::style::Style;
use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use super::layout::{Drawing, Edge};
use super::{Pane, Row, View, cut, solver};
use crate::analysis::dataflow::{Flow, Node};
use crate::analysis::{Cfg, Dominators};
use crate::events;
use crate::ir::printer::commas;
use crate::ir::{Block, Func, Inst, Spot};
use crate::tui::theme;

const MAX_NAME: usize = 18;
/// Nobody could follow a drawing of more.
const MAX_DRAWN: usize = 60;

/// The blocks, each before those that it leads to unless by a back edge.
struct Graph {
    blocks: Vec<Block>,
    edges: Vec<Edge>,
}

fn current_block(view: &View<'_>) -> Option<Block> {
    match view.state.focus? {
        Spot::Block(block) => Some(block),
        Spot::Inst(inst) => Some(view.module.block_of(inst)),
        _ => None,
    }
}

/// With boxes if those fit, or else with one line for a block, or else as a list of edges.
pub fn control_flow(view: &View<'_>, func: Func) -> Pane {
    let graph = Graph::of(view, func);
    let drawn = |is_boxed| graph.drawn(view, is_boxed);
    let fits = |rows: &Vec<Row>| rows.len() <= view.room.1;
    // A question's evidence must not be scrolled out of sight.
    let may_scroll = view.evidence.is_empty();
    let (rows, states) = match drawn(true).filter(fits) {
        Some(rows) => (rows, ", ╌ not reached"),
        None if let Some(rows) = drawn(false).filter(|rows| may_scroll || fits(rows)) => {
            (rows, ", ○ ╌ not reached")
        }
        None => {
            return Pane::new(format!("Edges of {}", view.words.name(func)), graph.listed(view));
        }
    };
    let states = if view.shows_states() { states } else { "" };
    Pane::new(format!("{} (═ back edge{states})", view.words.name(func)), rows).drawing()
}

impl Graph {
    fn of(view: &View<'_>, func: Func) -> Graph {
        let (module, mut blocks) = (view.state.settled(), Vec::new());
        if view.state.run.pass.is_classical() {
            return Graph::without_checks(&view.flow(func));
        }
        if module.is_defined(func) {
            let cfg = Cfg::new(&module, func);
            blocks.extend(module.blocks(func).filter(|&block| !cfg.is_reachable(block)));
            blocks.extend(&cfg.reverse_postorder);
        }
        let positions: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut edges = Vec::new();
        for (from, &block) in blocks.iter().enumerate() {
            let targets: indexmap::IndexSet<&Block> = module.successors(block).iter().collect();
            for target in targets {
                let is_reached =
                    !view.shows_states() || view.state.solving.feasible.contains(&(block, *target));
                edges.extend(positions.get(target).map(|&to| Edge { from, to, is_reached }));
            }
        }
        Graph { blocks, edges }
    }

    fn without_checks(flow: &Flow) -> Graph {
        let nodes: Vec<Node> = flow.graph.postorder().into_iter().rev().collect();
        let positions: FxHashMap<Node, usize> = nodes.iter().copied().zip(0..).collect();
        let mut edges = Vec::new();
        for (from, &node) in nodes.iter().enumerate() {
            let targets = flow.graph.successors[node].iter();
            edges.extend(targets.map(|to| Edge { from, to: positions[to], is_reached: true }));
        }
        Graph { blocks: nodes.into_iter().map(|node| flow.block(node)).collect(), edges }
    }

    fn listed(&self, view: &View<'_>) -> Vec<Row> {
        let mut rows = Vec::new();
        for (position, &block) in self.blocks.iter().enumerate() {
            let first = self.edges.partition_point(|edge| edge.from < position);
            let leaving = self.edges[first..].iter().take_while(|edge| edge.from == position);
            let targets =
                commas(leaving.map(|edge| view.words.block(self.blocks[edge.to]))).to_string();
            let arrow = if targets.is_empty() { "" } else { " → " };
            let (state, style) = state_of(view, Spot::Block(block));
            let row = Row::new(format!("{}{arrow}{targets}", view.words.block(block)));
            rows.push(
                row.noted(state, style)
                    .current(current_block(view) == Some(block))
                    .about(Spot::Block(block)),
            );
        }
        rows
    }

    /// `None` if it is too wide.
    fn drawn(&self, view: &View<'_>, is_boxed: bool) -> Option<Vec<Row>> {
        if self.blocks.len() > MAX_DRAWN {
            return None;
        }
        let boxes: Vec<Vec<String>> =
            (0..self.blocks.len()).map(|it| self.lines_of(view, it, is_boxed)).collect();
        let widths: Vec<usize> = boxes.iter().map(|lines| lines[0].chars().count()).collect();
        let Drawing { mut cells, boxes: places, ports } = view.drawings.draw(
            &widths,
            boxes.first()?.len(),
            &self.edges,
            view.room.0.saturating_sub(3),
        )?;
        for (lines, (top, columns)) in boxes.iter().zip(&places) {
            for (row, line) in cells[*top..].iter_mut().zip(lines) {
                row.splice(columns.clone(), line.chars());
            }
        }
        for (row, column, symbol) in ports.into_iter().filter(|_| is_boxed) {
            cells[row][column] = symbol;
        }

        let margin = (view.room.0.saturating_sub(3 + cells[0].len()) / 2).min(12);
        let mut rows: Vec<Row> = cells
            .iter()
            .map(|row| Row::new(" ".repeat(margin) + &String::from_iter(row)))
            .collect();
        for (&block, (top, columns)) in self.blocks.iter().zip(places) {
            let (spot, is_current) = (Spot::Block(block), current_block(view) == Some(block));
            let mut style =
                if is_current { theme::CURRENT } else { state_of(view, Spot::Block(block)).1 };
            if view.selection.spot == Some(spot) {
                style = style.patch(theme::SELECTED);
            }
            for row in &mut rows[top..top + boxes[0].len()] {
                row.accents.push((margin + columns.start..margin + columns.end, style));
            }
            // Blocks that stand side by side are selected by the rows from theirs on.
            let free = (top..rows.len()).find(|&row| rows[row].spot.is_none()).unwrap_or(top);
            rows[free].spot = Some(spot);
            let named = top + usize::from(is_boxed);
            rows[named].is_current |= is_current;
        }
        Some(rows)
    }

    /// A block's box. Each line has as many characters, and each character takes one column.
    fn lines_of(&self, view: &View<'_>, position: usize, is_boxed: bool) -> Vec<String> {
        let block = self.blocks[position];
        let name = cut(&view.words.block(block), MAX_NAME);
        let name = if name.width() == name.chars().count() {
            name
        } else {
            name.escape_default().to_string()
        };
        let ports = self.edges.iter().filter(|edge| edge.to == position).count();
        if !is_boxed {
            let is_unreached =
                view.shows_states() && solver::is_unreached(view, Spot::Block(block));
            let mark = if is_unreached { "○ " } else { "" };
            return vec![format!("[{:^width$}]", format!("{mark}{name}"), width = ports + 2)];
        }
        let state = view.shows_states().then(|| state_of(view, Spot::Block(block)).0);
        let inside: Vec<String> = [name].into_iter().chain(state).collect();
        let width = inside.iter().map(|it| it.chars().count()).fold(ports, usize::max) + 2;
        let mut lines = vec![format!("┌{}┐", "─".repeat(width))];
        lines.extend(inside.iter().map(|line| format!("│{line:^width$}│")));
        lines.push(format!("└{}┘", "─".repeat(width)));
        lines
    }
}

fn state_of(view: &View<'_>, spot: Spot) -> (String, Style) {
    if view.shows_states() { solver::note(view, spot) } else { Default::default() }
}

pub fn dominators(view: &View<'_>, func: Func) -> Pane {
    let module = view.state.settled();
    let mut tree = Vec::new();
    if module.is_defined(func) {
        tree = events::tree(&Dominators::new(&Cfg::new(&module, func))).into_vec();
    }
    if view.state.run.pass.is_classical() {
        let flow = view.flow(func);
        let named = |block| flow.node_of(block).map(|node| flow.block(node));
        tree.retain(|it| named(it.block) == Some(it.block));
        for node in &mut tree {
            node.parent = node.parent.and_then(named);
        }
    }
    let note = |node: &events::TreeNode| state_of(view, Spot::Block(node.block)).0;
    view.tree(
        &format!("Dominator tree of {}", view.words.name(func)),
        &tree,
        current_block(view),
        note,
    )
}

/// Each function, with the calls that it makes of the others.
pub fn calls(view: &View<'_>) -> Pane {
    let (module, words) = (view.module, &view.words);
    let noted = |row: Row, spot| {
        let (note, style) = state_of(view, spot);
        row.noted(note, style).about(spot)
    };
    let mut rows = Vec::new();
    for func in module.definitions() {
        let is_inside = |call: Inst| {
            module[call].callee().is_some_and(|it| {
                it.is_local() || module.direct_callee(call).is_some_and(|it| module.is_defined(it))
            })
        };
        let calls: Vec<_> = module.insts_of(func).filter(|&inst| is_inside(inst)).collect();
        let at_call = calls.iter().any(|&call| view.state.focus == Some(Spot::Inst(call)));
        let params = module.params(func).iter().map(|&param| match view.shows_states() {
            true => solver::note(view, Spot::Param(param)).0,
            false => words.name(param),
        });
        let heading =
            Row::new(format!("{}({})", words.name(func), commas(params))).styled(theme::STRONG);
        rows.push(
            noted(heading, Spot::Func(func)).current(view.state.func == Some(func) && !at_call),
        );
        for call in calls {
            let arrow = if view.shows_states() && solver::is_unreached(view, Spot::Inst(call)) {
                "╰╌▶"
            } else {
                "└─▶"
            };
            let callee = module[call].callee().map_or(String::new(), |callee| words.name(callee));
            let row = Row::new(format!("  {arrow} {callee}{}", words.on_line(call)));
            rows.push(
                noted(row, Spot::Inst(call)).current(view.state.focus == Some(Spot::Inst(call))),
            );
        }
    }
    Pane::new("Call graph", rows)
}
