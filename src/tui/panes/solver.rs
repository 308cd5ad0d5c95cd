//! The panes of SCCP: the two worklists and one value's history, and the states in the listing.

use ratatui::style::Style;

use super::{Pane, Row, View};
use crate::analysis::{Cell, Lattice};
use crate::events::solver::Step;
use crate::events::{Event, specialize};
use crate::ir::printer::commas;
use crate::ir::{Block, Func, Op, Type, Value};
use crate::settings::Pass;
use crate::trace::Spot;
use crate::tui::theme;

pub fn panes(view: &View<'_>) -> Vec<Pane> {
    let (solving, words) = (&view.state.solving, &view.words);
    let just_queued = if let Event::Solver(event) = view.event { &event.queued[..] } else { &[] };
    let elsewhere =
        |func: Func| if view.func == Some(func) { String::new() } else { words.name(func) };
    let worklist = solving.worklist.iter().rev().map(|&inst| {
        let mark = if just_queued.contains(&inst) { '+' } else { ' ' };
        let row = Row::new(words.instruction(inst))
            .marked(Some((mark, theme::GOOD)))
            .about(Spot::Inst(inst));
        row.noted(elsewhere(view.module.function_around(inst)), theme::FAINT)
    });
    let block_row = |&block: &Block| {
        Row::new(words.block(block)).noted(elsewhere(view.module.function_of(block)), theme::FAINT)
    };
    let walking = solving
        .walking
        .iter()
        .map(|block| block_row(block).noted("walking", theme::FAINT).current(true));
    vec![
        Pane::new("Worklist (next first)", worklist).or_else("empty"),
        Pane::new("Blocks to walk", walking.chain(solving.blocks.iter().rev().map(block_row)))
            .or_else("empty"),
        subject(view).map_or_else(legend, |cell| history(view, cell)),
    ]
}

/// The selected value or, failing that, the one that this event is about.
fn subject(view: &View<'_>) -> Option<Cell> {
    let has_cell = |&value: &Value| match value {
        Value::Func(func) => view.module[func].signature.result != Type::Void,
        _ => view.module.type_of(value) != Type::Void,
    };
    let of_event = match view.event {
        Event::Solver(event) if let Step::Changed(change) = event.step => Some(change.cell),
        Event::Solver(event) => {
            event.visit.map(|visit| visit.inst.into()).filter(has_cell).map(Cell::of)
        }
        _ => None,
    };
    view.selected.and_then(Spot::value).filter(has_cell).map(Cell::of).or(of_event)
}

fn legend() -> Pane {
    let rows = [
        ("unknown", "nothing yet", theme::FAINT),
        ("↓ 7", "a constant", theme::GOOD),
        ("↓ 0..=9", "a range", theme::FACT),
        ("↓ overdefined", "anything", theme::BAD),
    ];
    Pane::new(
        "A state only moves down",
        rows.map(|(state, meaning, style)| {
            Row::new(state).styled(style).noted(meaning, theme::FAINT)
        }),
    )
}

fn history(view: &View<'_>, cell: Cell) -> Pane {
    let recording = view.cursor.recording();
    let mut rows = vec![Row::new("unknown").styled(theme::FAINT)];
    let mut widening = None;
    for &index in recording.changes_of(cell, view.cursor.index()) {
        let Event::Solver(event) = &recording.events()[index] else { continue };
        let change = if let Step::Changed(change) = event.step { Some(change) } else { None };
        let state = change.map_or(Lattice::Unknown, |change| change.new);
        widening = change.and_then(|change| match (change.widened, change.limit?) {
            (Some(_), limit) => Some(format!("widened: counter over {limit}")),
            (None, limit) => Some(format!("growth counter: {} of {limit}", state.growths()?)),
        });
        let row =
            Row::new(format!("↓ {}", view.words.lattice(state))).styled(theme::of_state(state));
        rows.push(row.noted(format!("step {}", index + 1), theme::FAINT));
    }
    rows.extend(widening.map(Row::new));
    let last = rows.len() - 1;
    Pane::new(view.words.cell(cell), rows).anchored(Some(last))
}

pub fn is_queued(view: &View<'_>, spot: Spot) -> bool {
    matches!(spot, Spot::Inst(inst) if view.state.solving.worklist.contains(&inst))
}

pub fn is_unreached(view: &View<'_>, spot: Spot) -> bool {
    match spot {
        Spot::Block(block) => !view.state.solving.executable[block],
        Spot::Inst(inst) => !view.state.solving.executable[view.module.block_of(inst)],
        _ => false,
    }
}

/// What the solver knows about a line of the listing.
pub fn note(view: &View<'_>, spot: Spot) -> (String, Style) {
    let (module, solving) = (view.module, &view.state.solving);
    let is_final = view.state.pass == Pass::Rewrite
        || matches!(view.event, Event::Ended(_) | Event::Specialize(_));
    let (prefix, owner, ty): (_, Value, _) = match spot {
        Spot::Block(block) if solving.executable[block] => {
            return ("executable".into(), theme::GOOD);
        }
        Spot::Block(_)
            if matches!(view.event, Event::Specialize(specialize::Event::Cloned { .. })) =>
        {
            return Default::default();
        }
        Spot::Block(_) => {
            return (if is_final { "dead" } else { "not reached" }.into(), theme::FAINT);
        }
        _ if is_unreached(view, spot) => return Default::default(),
        Spot::Inst(inst) if matches!(module[inst].op, Op::Branch | Op::Switch(_)) => {
            let (from, targets) = (module.block_of(inst), &module[inst].blocks);
            let open: Vec<Block> = targets
                .iter()
                .copied()
                .filter(|&to| solving.feasible.contains(&(from, to)))
                .collect();
            return match open[..] {
                [] => Default::default(),
                [only] => (format!("→ {}", view.words.block(only)), theme::GOOD),
                _ if open.len() < targets.len() => {
                    (format!("{} of {} ways", open.len(), targets.len()), theme::FACT)
                }
                _ => (if open.len() == 2 { "both ways" } else { "all ways" }.into(), theme::FAINT),
            };
        }
        Spot::Inst(inst) => ("", inst.into(), module[inst].ty),
        Spot::Param(param) => ("", param.into(), module[param].ty),
        Spot::Global(global) => ("holds ", global.into(), module[global].ty),
        Spot::Func(func) => ("→ ", func.into(), module[func].signature.result),
    };
    let states: Vec<Lattice> = Cell::fields(module, ty)
        .map(|field| solving.cells.get(Cell::of(owner).at(field)))
        .collect();
    match states[..] {
        // What the rewrite has made has no state.
        [Lattice::Unknown] if view.state.pass == Pass::Rewrite => Default::default(),
        [] => Default::default(),
        [state] => (format!("{prefix}{}", view.words.lattice(state)), theme::of_state(state)),
        _ => (
            format!(
                "{prefix}{{{}}}",
                commas(states.iter().map(|&state| view.words.lattice(state)))
            ),
            theme::FACT,
        ),
    }
}
