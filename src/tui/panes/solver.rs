//! The panes of SCCP: the two worklists and one value's history, and the states in the listing.

use ratatui::style::{Modifier, Style};
use ratatui::text::Span;

use super::{Medium, Pane, Row, View, listing};
use crate::analysis::{Cell, Lattice};
use crate::events::solver::{Item, Step};
use crate::events::{Event, specialize};
use crate::ir::printer::{Notes, commas};
use crate::ir::{Block, Op, Spot, Type, Value};
use crate::settings::{LatticeKind, Notation, Pass};
use crate::tui::theme;

const PLOT_WIDTH: usize = 20;
const MAX_ITEMS_ON_PAGE: usize = 40;

pub fn panes(view: &View<'_>) -> Vec<Pane> {
    let walking = view.state.solving.walking.map(|block| {
        let func = Some(view.module.function_of(block)).filter(|&it| view.func != Some(it));
        let place = func.map_or(String::new(), |func| format!(" {}", view.words.name(func)));
        item_row(view, Item::Block(block))
            .noted(format!("walking{place}"), theme::FAINT)
            .current(true)
    });
    let (blocks, left_out) = waiting(view, Item::is_for_control);
    let blocks = blocks.into_iter().map(|item| item_row(view, item)).chain(left_out);
    vec![
        worklist(view),
        Pane::new("Blocks to walk", walking.into_iter().chain(blocks)).or_else("empty"),
        subject(view).map_or_else(|| legend(view), |cell| history(view, cell)),
    ]
}

/// The items of one worklist that get a row, and a row that counts the rest if there are any.
fn waiting(view: &View<'_>, is_wanted: fn(Item) -> bool) -> (Vec<Item>, Option<Row>) {
    let mut items = view.cursor.waiting();
    items.retain(|&item| is_wanted(item));
    if view.medium == Medium::Terminal || items.len() <= MAX_ITEMS_ON_PAGE {
        return (items, None);
    }
    let rest = items.drain(MAX_ITEMS_ON_PAGE..).count();
    (items, Some(Row::new(format!("({rest} more)")).styled(theme::FAINT)))
}

fn item_row(view: &View<'_>, item: Item) -> Row {
    let words = &view.words;
    let (text, spot) = match item {
        Item::Instruction(inst) => (words.instruction(inst), Some(Spot::Inst(inst))),
        Item::Changed { value, overdefined } => (
            format!(
                "{}{}",
                words.name(value),
                if overdefined {
                    format!(" ({})", words.lattice(Lattice::Overdefined))
                } else {
                    String::new()
                }
            ),
            Spot::of(value),
        ),
        Item::Block(block) => (words.block(block), Some(Spot::Block(block))),
        Item::Edge { from, to } => {
            (format!("{} → {}", words.block(from), words.block(to)), Some(Spot::Block(to)))
        }
    };
    let elsewhere =
        spot.and_then(|spot| spot.function(view.module)).filter(|&func| view.func != Some(func));
    let number = view.numbered.iter().position(|&it| it == item);
    let row =
        Row::new(number.map_or(text.clone(), |position| format!("({}) {text}", position + 1)))
            .noted(elsewhere.map_or(String::new(), |func| words.name(func)), theme::FAINT);
    spot.into_iter().fold(row, Row::about)
}

/// With a plot of how long the lists are over the whole pass, in which the part to come is faint.
pub fn worklist(view: &View<'_>) -> Pane {
    let just_queued = if let Event::Solver(event) = view.event { &event.queued[..] } else { &[] };
    let (items, left_out) = waiting(view, |item| !item.is_for_control());
    let rows = items.into_iter().map(|item| {
        item_row(view, item)
            .marked(Some((if just_queued.contains(&item) { '+' } else { ' ' }, theme::GOOD)))
    });
    let (recording, pass) = (view.cursor.recording(), view.state.run);
    let (bars, events) =
        (recording.backlog_plot(pass, PLOT_WIDTH).0, recording.events_of(pass).unwrap_or_default());
    let passed =
        (view.cursor.index() + 1 - events.start) * bars.chars().count() / events.len().max(1);
    let (past, future): (String, String) =
        (bars.chars().take(passed).collect(), bars.chars().skip(passed).collect());
    let plot = vec![
        Span::raw(" "),
        Span::styled(past, theme::FACT.remove_modifier(Modifier::DIM)),
        Span::raw(format!("│{future} ")),
    ];
    Pane::new("Worklist (next first)", rows.chain(left_out)).or_else("empty").with_footer(plot)
}

pub fn watches(view: &View<'_>) -> Pane {
    let rows = view.watches.iter().map(|&spot| {
        let Some(spot) = Some(spot).filter(|spot| spot.exists(view.module)) else {
            return Row::new("(not there now)").styled(theme::FAINT);
        };
        let name = match spot {
            Spot::Block(block) => view.words.block(block),
            Spot::Inst(inst) if view.module[inst].ty == Type::Void => view.words.instruction(inst),
            _ => spot.value().map_or(String::new(), |value| view.words.name(value)),
        };
        let (state, style) =
            if view.shows_states() { note(view, spot) } else { Default::default() };
        Row::new(name).noted(state, style).about(spot)
    });
    Pane::new("Watches", rows)
}

/// The selected value or, failing that, the one that this event is about.
fn subject(view: &View<'_>) -> Option<Cell> {
    let has_cell = |&value: &Value| match value {
        Value::Func(func) => view.module[func].signature.result != Type::Void,
        _ => view.module.type_of(value) != Type::Void,
    };
    let of_event = match view.event {
        Event::Solver(event) if let Step::Changed(change) = &event.step => Some(change.cell),
        Event::Solver(event) => {
            event.visit.map(|visit| visit.inst.into()).filter(has_cell).map(Cell::of)
        }
        _ => None,
    };
    view.selection.spot.and_then(Spot::value).filter(has_cell).map(Cell::of).or(of_event)
}

fn legend(view: &View<'_>) -> Pane {
    let has_ranges = view.cursor.recording().settings.lattice == LatticeKind::Ranges;
    let [top, bottom] = match view.words.settings.notation {
        Notation::Llvm => ["unknown", "↓ overdefined"],
        Notation::Textbook => ["⊤ (top)", "↓ ⊥ (bottom)"],
    };
    let rows = [
        (top, "nothing yet", theme::FAINT),
        ("↓ 7", "a constant", theme::GOOD),
        ("↓ 0..=9", "a range", theme::FACT),
        (bottom, "anything", theme::BAD),
    ];
    Pane::new(
        "A state only moves down",
        rows.into_iter().filter(|row| has_ranges || row.2 != theme::FACT).map(
            |(state, meaning, style)| Row::new(state).styled(style).noted(meaning, theme::FAINT),
        ),
    )
}

fn history(view: &View<'_>, cell: Cell) -> Pane {
    let recording = view.cursor.recording();
    let mut rows = vec![Row::new(view.words.lattice(Lattice::Unknown)).styled(theme::FAINT)];
    let mut widening = None;
    for &index in recording.changes_of(cell, view.cursor.index()) {
        let Event::Solver(event) = &recording.events()[index] else { continue };
        let change = if let Step::Changed(change) = &event.step { Some(change) } else { None };
        let state = change.map_or(Lattice::Unknown, |change| change.new);
        widening = change.and_then(|change| match (change.widened, change.limit?) {
            (Some(_), limit) => Some(format!("widened: counter over {limit}")),
            (None, limit) => Some(format!("growth counter: {} of {limit}", state.growths()?)),
        });
        let row =
            Row::new(format!("↓ {}", view.words.lattice(state))).styled(theme::of_state(state));
        rows.push(row.noted(format!("step {}", index + 1), theme::FAINT));
    }
    rows.extend(
        widening.filter(|_| recording.settings.lattice == LatticeKind::Ranges).map(Row::new),
    );
    let last = rows.len() - 1;
    Pane::new(view.words.cell(cell), rows).anchored(Some(last))
}

impl Notes for View<'_> {
    fn beside(&self, spot: Spot) -> String {
        let predicate = listing::predicate_of(self, spot);
        [predicate, note(self, spot).0].join(" ").trim().into()
    }

    fn is_reached(&self, from: Block, to: Block) -> bool {
        self.state.solving.feasible.contains(&(from, to))
    }

    fn is_live(&self, block: Block) -> bool {
        self.state.solving.executable[block]
    }
}

pub fn is_queued(view: &View<'_>, spot: Spot) -> bool {
    matches!(spot, Spot::Inst(inst) if view.state.solving.pending.contains(&Item::Instruction(inst)))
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
    let is_final = view.state.run.pass == Pass::REWRITE
        || matches!(view.event, Event::Ended(_) | Event::Specialize(_) | Event::Other(_));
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
    let states: Vec<Lattice> =
        Cell::of(owner).split(module, ty).map(|cell| solving.cells.get(cell)).collect();
    match states[..] {
        // What the rewrite has made has no state.
        [Lattice::Unknown] if view.state.run.pass == Pass::REWRITE => Default::default(),
        [] => Default::default(),
        // The result of a function is not followed at all, so "unknown" would mislead.
        _ if matches!(spot, Spot::Func(_))
            && view.cursor.recording().settings.one_function_at_a_time =>
        {
            Default::default()
        }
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
