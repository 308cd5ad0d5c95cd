//! One function of the IR, with what this step changed marked, and the pass's notes beside it.

use ratatui::style::Style;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Medium, Pane, Row, View, ledger, solver};
use crate::analysis::Cell;
use crate::ir::printer::{Detail, Printer};
use crate::ir::{Edit, Func, Global, Spot, Symbol, Value};
use crate::settings::Pass;
use crate::tui::theme;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Added,
    Changed,
    Removed,
}

pub fn pane(view: &View<'_>) -> Pane {
    let Some(func) = view.func else {
        return Pane::new("IR", []).or_else("the program has no functions");
    };
    let (module, changes) = (view.module, changes(view));
    let typed =
        Printer::new(module, Detail::Typed).with_subscripts(view.cursor.recording().subscripts());
    let shows_states = view.shows_states();
    // Whatever is inside something that comes or goes, comes or goes with it.
    let change_of = |spot: Spot| {
        let block = if let Spot::Inst(inst) = spot {
            Some(Spot::Block(module.block_of(inst)))
        } else {
            None
        };
        let outer = [block, spot.function(module).map(Spot::Func)].into_iter().flatten();
        let inherited = outer
            .filter_map(|outer| changes.get(&outer))
            .filter(|&&change| change == Change::Removed);
        inherited.chain(changes.get(&spot)).next().copied()
    };
    let spots = spots(view, func, shows_states);
    let anchor =
        spots.iter().position(|&spot| Some(spot) == view.state.focus.or(view.selection.spot));
    let current = view.current();
    let window = view.window(0, anchor, spots.len());
    let rows = spots[window.clone()].iter().map(|&spot| {
        let (note, note_style) = match view.state.run.pass {
            Pass::PREDICATES => copy_note(view, spot),
            Pass::SPECIALIZE if !view.is_solving() => ledger::note(view, spot),
            _ if shows_states => solver::note(view, spot),
            _ => Default::default(),
        };
        let (mark, style) = match change_of(spot) {
            Some(Change::Added) => (('+', theme::GOOD), theme::GOOD),
            Some(Change::Changed) => (('~', theme::CURRENT), theme::PLAIN),
            Some(Change::Removed) => (('-', theme::BAD), theme::GONE),
            None if view.breakpoints.contains(&spot) => (('●', theme::BAD), theme::PLAIN),
            None if view.is_solving() && solver::is_queued(view, spot) => {
                (('•', theme::CURRENT), theme::PLAIN)
            }
            None if shows_states && solver::is_unreached(view, spot) => {
                ((' ', theme::PLAIN), theme::FAINT)
            }
            None => ((' ', theme::PLAIN), theme::PLAIN),
        };
        let style =
            if view.selection.spot == Some(spot) { style.patch(theme::SELECTED) } else { style };
        let mut row = Row::new(text(view, &view.words.printer, spot));
        if view.medium == Medium::Terminal {
            row = row.or_longer(text(view, &typed, spot));
        }
        row.styled(style)
            .marked(Some(mark))
            .noted(note, note_style)
            .current(current == Some(spot))
            .about(spot)
    });
    Pane::new(view.words.name(func), rows).part(window, spots.len())
}

/// The lines to show. Parameters and globals get their own where they have states.
fn spots(view: &View<'_>, func: Func, shows_states: bool) -> Vec<Spot> {
    let module = view.module;
    let used: FxHashSet<Value> = module
        .insts_of(func)
        .filter(|_| shows_states)
        .flat_map(|inst| &module[inst].operands)
        .copied()
        .filter(|it| matches!(it, Value::Global(_)))
        .collect();
    let is_followed = |global: Global| {
        used.contains(&global.into())
            && !view
                .cursor
                .recording()
                .changes_of(Cell::held_by(global), view.cursor.index())
                .is_empty()
    };
    let globals = module
        .globals()
        .filter(|&it| is_followed(it) || view.state.focus == Some(Spot::Global(it)));
    let declared = view
        .state
        .focus
        .filter(|&spot| matches!(spot, Spot::Func(other) if !module.is_defined(other)));
    let params =
        module.params(func).iter().filter(|_| shows_states).map(|&param| Spot::Param(param));
    let body = module.blocks(func).flat_map(|block| {
        [Spot::Block(block)].into_iter().chain(module.insts(block).map(Spot::Inst))
    });
    globals
        .map(Spot::Global)
        .chain(declared)
        .chain([Spot::Func(func)])
        .chain(params)
        .chain(body)
        .collect()
}

fn text(view: &View<'_>, printer: &Printer<'_>, spot: Spot) -> String {
    match spot {
        Spot::Global(global) => printer.global(global).to_string(),
        Spot::Func(func) => printer.heading(func).to_string(),
        Spot::Param(param) => format!("  {} (parameter)", view.words.name(param)),
        Spot::Block(block) => format!("{}:", printer.label(block)),
        // In their own pass, the predicates stand on the right.
        Spot::Inst(inst) if view.shows_states() && view.module.is_copy(inst) => {
            format!("  {} {}", printer.instruction(inst), predicate_of(view, spot))
        }
        Spot::Inst(inst) => format!("  {}", printer.instruction(inst)),
    }
}

/// "(< 10)", for a copy.
pub fn predicate_of(view: &View<'_>, spot: Spot) -> String {
    Some(copy_note(view, spot).0)
        .filter(|it| !it.is_empty())
        .map_or(String::new(), |it| format!("({it})"))
}

pub fn changes(view: &View<'_>) -> FxHashMap<Spot, Change> {
    let mut changes = FxHashMap::default();
    for edit in view.cursor.recording().edits(view.cursor.index()) {
        let (spot, change) = match *edit {
            Edit::Insert(inst, ..) | Edit::Move(inst, _) => (Spot::Inst(inst), Change::Added),
            Edit::PlaceBlock(block, _) => (Spot::Block(block), Change::Added),
            Edit::Update(inst, _) | Edit::Retarget(inst, ..) => (Spot::Inst(inst), Change::Changed),
            Edit::SetOperand(place, _) => (Spot::Inst(place.user), Change::Changed),
            Edit::SetResultAttributes(func, _) | Edit::AddFlag(func, _) => {
                (Spot::Func(func), Change::Changed)
            }
            Edit::SetParamAttributes(param, _) => (Spot::Param(param), Change::Changed),
            Edit::Remove(inst) => (Spot::Inst(inst), Change::Removed),
            Edit::RemoveBlock(block) => (Spot::Block(block), Change::Removed),
            Edit::RemoveSymbol(Symbol::Func(func)) => (Spot::Func(func), Change::Removed),
            Edit::RemoveSymbol(Symbol::Global(global)) => (Spot::Global(global), Change::Removed),
            _ => continue,
        };
        if change != Change::Changed || !changes.contains_key(&spot) {
            changes.insert(spot, change);
        }
    }
    changes
}

fn copy_note(view: &View<'_>, spot: Spot) -> (String, Style) {
    let Spot::Inst(inst) = spot else { return Default::default() };
    match view.state.renaming.copies.get(&inst) {
        Some(Some(constraint)) => (view.words.constraint(*constraint), theme::FACT),
        Some(None) => ("fact lost".into(), theme::BAD),
        None => Default::default(),
    }
}
