//! The control-flow graph, the dominator tree and the call graph.
//!
//! The blocks stand in one column. An edge to the next block goes straight down, other forward
//! edges go down the left, and back edges go up the right, in double lines. An edge that the solver
//! has not reached is dotted.

use rustc_hash::FxHashMap;

use super::{Pane, Row, View, cut, solver};
use crate::analysis::{Cfg, Dominators};
use crate::events;
use crate::ir::printer::commas;
use crate::ir::{Block, Func, Inst, Spot};
use crate::tui::theme;

const MAX_NAME: usize = 18;
/// Edges that find no lane on their side are only named.
const MAX_LANES: usize = 6;
const ROWS_PER_BLOCK: usize = 3;

const UP: u8 = 1;
const DOWN: u8 = 2;
const LEFT: u8 = 4;
const RIGHT: u8 = 8;
const REACHED: u8 = 16;

/// The edges on one side of the column, as the directions that each cell is joined in. Column 0 is
/// next to the blocks.
struct Side {
    cells: Vec<[u8; MAX_LANES + 2]>,
    width: usize,
}

impl Side {
    /// Says whether there was a lane for it.
    fn route(&mut self, from: usize, to: usize, reached: bool) -> bool {
        let (top, bottom, strength) =
            (from.min(to), from.max(to), if reached { REACHED } else { 0 });
        let is_free =
            |&lane: &usize| self.cells[top..=bottom].iter().all(|row| row[lane] & (UP | DOWN) == 0);
        let Some(lane) = (2..MAX_LANES + 2).find(is_free) else { return false };
        for row in top..=bottom {
            self.cells[row][lane] |=
                strength | if row > top { UP } else { 0 } | if row < bottom { DOWN } else { 0 };
        }
        for row in [top, bottom] {
            self.cells[row][..lane].iter_mut().for_each(|cell| *cell |= LEFT | RIGHT | strength);
            self.cells[row][lane] |= LEFT;
        }
        self.width = self.width.max(lane + 1);
        true
    }

    fn text(&self, row: usize, is_left: bool) -> String {
        let glyphs = self.cells[row][..self.width].iter().enumerate().map(|(column, &cell)| {
            // The left side is the right one in a mirror.
            let joins = if is_left {
                cell & (UP | DOWN) | (cell & LEFT) << 1 | (cell & RIGHT) >> 1
            } else {
                cell & !REACHED
            };
            let set = match (cell & REACHED != 0, is_left) {
                _ if column == 0 && cell != 0 && row % ROWS_PER_BLOCK == 1 => {
                    return if is_left { '▶' } else { '◀' };
                }
                (false, _) => " ┆┆┆╌╯╮┤╌╰╭├╌┴┬┼",
                (true, true) => " │││─┘┐┤─└┌├─┴┬┼",
                (true, false) => " ║║║═╝╗╣═╚╔╠═╩╦╬",
            };
            set.chars().nth(joins.into()).unwrap_or(' ')
        });
        if is_left { glyphs.rev().collect() } else { glyphs.collect() }
    }
}

fn current_block(view: &View<'_>) -> Option<Block> {
    match view.state.focus? {
        Spot::Block(block) => Some(block),
        Spot::Inst(inst) => Some(view.module.block_of(inst)),
        _ => None,
    }
}

pub fn control_flow(view: &View<'_>, func: Func) -> Pane {
    let module = view.state.settled();
    let blocks: Vec<Block> = module.blocks(func).collect();
    let positions: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let is_reached =
        |from, to| !view.shows_states() || view.state.solving.feasible.contains(&(from, to));
    let edges =
        blocks.iter().flat_map(|&from| module.successors(from).iter().map(move |to| (from, to)));
    let mut edges: Vec<(usize, usize)> =
        edges.filter_map(|(from, to)| Some((positions[&from], *positions.get(to)?))).collect();
    // Short edges get the inner lanes.
    edges.sort_by_key(|&(from, to)| (from.abs_diff(to), from, to));
    edges.dedup();

    let side = || Side { cells: vec![Default::default(); blocks.len() * ROWS_PER_BLOCK], width: 0 };
    let (mut left, mut right) = (side(), side());
    let (mut straight, mut unrouted) =
        (vec![None; blocks.len() + 1], vec![String::new(); blocks.len()]);
    for (from, to) in edges {
        let reached = is_reached(blocks[from], blocks[to]);
        if to == from + 1 {
            straight[to] = Some(reached);
        } else if !if to > from { &mut left } else { &mut right }.route(
            from * ROWS_PER_BLOCK + 2,
            to * ROWS_PER_BLOCK + 1,
            reached,
        ) {
            unrouted[from] += &format!(" → {}", view.words.block(blocks[to]));
        }
    }

    let names: Vec<String> =
        blocks.iter().map(|&block| cut(&view.words.block(block), MAX_NAME)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0) + 2;
    let rows = (0..blocks.len() * ROWS_PER_BLOCK).map(|row| {
        let (position, block) = (row / ROWS_PER_BLOCK, blocks[row / ROWS_PER_BLOCK]);
        let border = |edge: Option<bool>, [solid, dotted]: [char; 2]| {
            format!("{:─^width$}", edge.map_or('─', |reached| if reached { solid } else { dotted }))
        };
        let (middle, (note, style)) = match row % ROWS_PER_BLOCK {
            0 => (format!("┌{}┐", border(straight[position], ['▼', '▽'])), Default::default()),
            1 if view.shows_states() => {
                (format!("│{:^width$}│", names[position]), solver::note(view, Spot::Block(block)))
            }
            1 => (format!("│{:^width$}│", names[position]), Default::default()),
            _ => (
                format!("└{}┘", border(straight[position + 1], ['┬', '┆'])),
                (unrouted[position].clone(), theme::FAINT),
            ),
        };
        let is_current = current_block(view) == Some(block);
        let look = match view.shows_states() && solver::is_unreached(view, Spot::Block(block)) {
            _ if is_current => theme::STRONG,
            true => theme::FAINT,
            false => theme::PLAIN,
        };
        let line = Row::new(format!(" {}{middle}{}", left.text(row, true), right.text(row, false)))
            .styled(look);
        line.noted(note, style)
            .current(is_current && row % ROWS_PER_BLOCK == 1)
            .about(Spot::Block(block))
    });
    let legend =
        if view.shows_states() { "═ back edge, ╌ not reached" } else { "═ back edge" };
    Pane::new(format!("{} ({legend})", view.words.name(func)), rows).unwrapped()
}

pub fn dominators(view: &View<'_>, func: Func) -> Pane {
    let module = view.state.settled();
    let tree = if module.is_defined(func) {
        events::tree(&Dominators::new(&Cfg::new(&module, func)))
    } else {
        Box::default()
    };
    let note = |node: &events::TreeNode| {
        if view.shows_states() {
            solver::note(view, Spot::Block(node.block)).0
        } else {
            String::new()
        }
    };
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
        let (note, style) =
            if view.shows_states() { solver::note(view, spot) } else { Default::default() };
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
