//! The panes of SCCP: the two worklists, and one value's history.

use phistep_analysis::{Cell, Lattice};
use phistep_ir::{Spot, Type, Value};
use phistep_steps::Item;
use phistep_steps::pane::{Mark, Pane, Plot, Role, Row, Scene, listing};
use phistep_steps::settings::WorklistDesign;
use phistep_steps::settings::{LatticeKind, Notation};

use super::history::{backlog, change_in, changes_of};
use super::{Event, Solving};

const PLOT_WIDTH: usize = 13;
/// A worklist has at least this many rows, if it has as many items.
const MIN_ITEMS: usize = 40;

pub fn all(scene: &Scene<'_>) -> Vec<Pane> {
    let lattice_pane = subject(scene).map_or_else(|| legend(scene), |cell| history(scene, cell));
    vec![listing::pane(scene), worklist(scene), blocks(scene), lattice_pane]
}

/// The pane includes a plot of the worklists' length over the whole pass.
pub fn worklist(scene: &Scene<'_>) -> Pane {
    let just_queued = scene.event.downcast::<Event>().map_or(&[][..], |event| &event.queued);
    let (items, left_out) = waiting(scene, |item| !item.is_for_control());
    let row =
        |item| item_row(scene, item).marked(just_queued.contains(&item).then_some(Mark::Added));
    let title = match scene.recording.settings.worklist {
        WorklistDesign::Values => "Value worklist",
        _ => "Instruction worklist",
    };
    let pane = Pane::new(title, items.iter().copied().map(row));

    let events = scene.recording.events_of(scene.state.run).unwrap_or_default();
    let bars = backlog(scene.recording, scene.state.run, PLOT_WIDTH);
    let passed = (scene.cursor.index() + 1 - events.start) * bars.len() / events.len().max(1);
    let plot = Some(Plot { label: "total length", bars, passed });
    Pane { plot, omitted: (0, left_out), has_marks: !items.is_empty(), ..pane }
        .or_else("no instruction is waiting for another visit")
}

fn blocks(scene: &Scene<'_>) -> Pane {
    let mut rows = Vec::new();
    if let Some(block) = scene.state.get::<Solving>().walking {
        let mut note = String::from("visiting");
        let func = scene.module.function_of(block);
        if scene.func != Some(func) {
            note += &format!(" {}", scene.words.name(func));
        }
        rows.push(item_row(scene, Item::Block(block)).noted(note, Role::Aside).current(true));
    }
    let (items, left_out) = waiting(scene, Item::is_for_control);
    rows.extend(items.into_iter().map(|item| item_row(scene, item)));
    let has_choice = rows.len() > 1 && scene.numbered.is_empty();
    let pane = Pane { omitted: (0, left_out), ..Pane::new("Block worklist", rows) }
        .or_else("no block is waiting for its first visit");
    match scene.recording.settings.worklist {
        _ if !has_choice => pane,
        WorklistDesign::Textbook => pane.with_footer("oldest is taken first"),
        _ => pane.with_footer("newest is taken first"),
    }
}

/// The items of one worklist that are worth a row, and how many more there are.
fn waiting(scene: &Scene<'_>, is_wanted: fn(Item) -> bool) -> (Vec<Item>, usize) {
    let mut items = scene.state.get::<Solving>().waiting(scene.recording.settings.worklist);
    items.retain(|&item| is_wanted(item));
    let total = items.len();
    let reach = scene.room.rows.max(MIN_ITEMS).min(scene.room.reach);
    items.truncate(scene.looking.map_or(0, |it| it.row) + reach);
    let left_out = total - items.len();
    (items, left_out)
}

fn item_row(scene: &Scene<'_>, item: Item) -> Row {
    let words = &scene.words;
    let (text, spot) = match item {
        Item::Instruction(inst) => (words.instruction(inst), Some(Spot::Inst(inst))),
        Item::Changed { value, overdefined } => {
            let mut text = words.name(value);
            if overdefined {
                text += &format!(" ({})", words.lattice(Lattice::Overdefined));
            }
            (text, Spot::of(value))
        }
        Item::Block(block) => (words.label(block), Some(Spot::Block(block))),
        Item::Edge { from, to } => {
            (format!("{} → {}", words.label(from), words.label(to)), Some(Spot::Block(to)))
        }
    };
    let elsewhere =
        spot.and_then(|spot| spot.function(scene.module)).filter(|&func| scene.func != Some(func));
    let number = scene.numbered.iter().position(|&it| it == item);
    let row =
        Row::new(number.map_or(text.clone(), |position| format!("({}) {text}", position + 1)))
            .noted(elsewhere.map_or(String::new(), |func| words.name(func)), Role::Aside);
    spot.into_iter().fold(row, Row::about)
}

/// The selected value or, failing that, the one that this event is about.
fn subject(scene: &Scene<'_>) -> Option<Cell> {
    let has_cell = |&value: &Value| match value {
        Value::Func(func) => scene.module[func].signature.result != Type::Void,
        _ => scene.module.type_of(value) != Type::Void,
    };
    let visited = scene.event.downcast::<Event>().and_then(|event| event.visit);
    let visited = visited.map(|visit| visit.inst.into()).filter(has_cell).map(Cell::of);
    let of_event = change_in(scene.event).map(|change| change.cell).or(visited);
    scene.selection.spot.and_then(Spot::value).filter(has_cell).map(Cell::of).or(of_event)
}

fn legend(scene: &Scene<'_>) -> Pane {
    let has_ranges = scene.recording.settings.lattice == LatticeKind::Ranges;
    let [top, bottom] = match scene.words.settings.notation {
        Notation::Llvm => ["unknown", "↓ overdefined"],
        Notation::Textbook => ["⊤ (top)", "↓ ⊥ (bottom)"],
    };
    let rows = [
        (top, "no value yet", Role::Aside),
        ("↓ 7", "a constant", Role::Good),
        ("↓ 0..=9", "a range", Role::Fact),
        (bottom, "anything", Role::Bad),
    ];
    let shown = rows.into_iter().filter(|&(_, _, role)| has_ranges || role != Role::Fact);
    let rows = shown
        .map(|(state, meaning, role)| Row::new(state).with_role(role).noted(meaning, Role::Aside));
    Pane::new("The lattice", rows)
}

fn history(scene: &Scene<'_>, cell: Cell) -> Pane {
    let recording = scene.recording;
    let mut rows = vec![Row::new(scene.words.lattice(Lattice::Unknown)).with_role(Role::Aside)];
    let mut widening = None;
    for &index in changes_of(recording, cell, scene.cursor.index()) {
        let change = change_in(&recording.events()[index]);
        let state = change.map_or(Lattice::Unknown, |change| change.new);
        widening = change.and_then(|change| match (change.widened, change.limit?) {
            (Some(_), limit) => Some(format!("widened at the limit of {limit}")),
            (None, _) if state.as_constant().is_some() => None,
            (None, limit) => Some(format!("range extensions: {} of {limit}", state.extensions()?)),
        });
        let row = Row::new(format!("↓ {}", scene.words.lattice(state)))
            .with_role(Role::of_lattice_value(state));
        rows.push(Row {
            step: Some(index + 1),
            ..row.noted(format!("step {}", index + 1), Role::Aside)
        });
    }
    rows.extend(
        widening.filter(|_| recording.settings.lattice == LatticeKind::Ranges).map(Row::new),
    );
    let last = rows.len() - 1;
    Pane::new(scene.words.cell(cell), rows).anchored(Some(last))
}
