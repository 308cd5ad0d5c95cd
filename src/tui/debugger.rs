//! Asking why, stopping at things, and searching.

use super::breakpoint::Breakpoint;
use super::keys::Direction;
use super::stepper::Stepper;
use crate::analysis::Cell;
use crate::events::Event;
use crate::events::solver::Step;
use crate::ir::{Func, Module, Spot, Type, Value};
use crate::settings::{Pass, Run};
use crate::trace::Cursor;
use crate::trace::why::{self, Answer};

/// The selection or, failing that, what the step is about.
fn subject(stepper: &mut Stepper) -> Option<Spot> {
    let changed = match stepper.cursor.event() {
        Event::Solver(event) if let Step::Changed(change) = &event.step => {
            Spot::of(change.cell.owner)
        }
        _ => None,
    };
    let subject = stepper.selection.spot.or(changed).or(stepper.cursor.state().focus);
    if subject.is_none() {
        stepper.notify("Select a line first, with ↑ and ↓.");
    }
    subject
}

/// If there is nothing to say, the stepper is told why not.
pub fn ask_why(stepper: &mut Stepper) -> Option<Answer> {
    let (recording, state) = (stepper.cursor.recording().clone(), stepper.cursor.state());
    let Some(solving) = recording.events_of(Pass::SCCP) else {
        stepper
            .notify("There is nothing to explain without the pass sccp. t changes the settings.");
        return None;
    };
    if stepper.cursor.index() < solving.start {
        stepper
            .notify("There is nothing to explain before the pass sccp. ] goes to the next pass.");
        return None;
    }
    if !state.run.pass.has_states()
        && recording.latest_start_of(Pass::INLINE, stepper.cursor.index()).is_some()
    {
        stepper.notify("The solver's states are about the code of an earlier pass. [ goes back.");
        return None;
    }
    let is_late = state.run.pass != Pass::SCCP;
    let subject = subject(stepper)?;
    let (cursor, module) = (&stepper.cursor, &stepper.cursor.state().module);
    let about_clones = |func: Func, call| {
        let original = module.lineage(func).last().unwrap_or(func);
        why::about_clones(&recording, &module[original].name.as_text(), call)
    };
    let answer = match subject {
        Spot::Func(func) if is_late || module[func].signature.result == Type::Void => {
            about_clones(func, None)
        }
        Spot::Inst(call)
            if is_late
                && let Some(callee) =
                    module.direct_callee(call).filter(|&it| module.is_defined(it)) =>
        {
            about_clones(callee, Some(call))
        }
        _ => {
            let spot = with_a_state(module, subject);
            if is_newer_than_the_states(cursor, spot) {
                stepper.notify("This code is newer than the solver's states. [ goes back.");
                return None;
            }
            about_state(cursor, spot)
        }
    };
    Some(Answer { title: format!("Why {}", answer.title), ..answer })
}

/// An instruction without a result stands for its first operand, or else for its block.
fn with_a_state(module: &Module, spot: Spot) -> Spot {
    let Spot::Inst(inst) = spot else { return spot };
    if module[inst].ty != Type::Void {
        return spot;
    }
    let operand = module[inst].operands.iter().find(|it| it.is_local());
    operand.and_then(|&it| Spot::of(it)).unwrap_or(Spot::Block(module.block_of(inst)))
}

/// Whether a pass has made it, or the block that it is in, since the solver last ran.
fn is_newer_than_the_states(now: &Cursor, spot: Spot) -> bool {
    let mut solved = None;
    for (run, events) in &now.recording().runs {
        if run.pass.has_states() && run.pass != Pass::REWRITE && events.start <= now.index() {
            solved = Some(events.end - 1);
        }
    }
    let Some(solved) = solved.filter(|&index| index < now.index()) else { return false };
    let mut then = now.clone();
    then.seek(solved);
    let before = &then.state().module;
    match spot {
        Spot::Inst(inst) => {
            !spot.exists(before) || !before.contains_block(now.state().module.block_of(inst))
        }
        _ => !spot.exists(before),
    }
}

fn about_state(cursor: &Cursor, spot: Spot) -> Answer {
    let module = &cursor.state().module;
    let first_cell = |value: Value| {
        Cell::of(value).split(module, module.type_of(value)).next().unwrap_or(Cell::of(value))
    };
    let cell = match spot {
        Spot::Block(block) => return why::about_block(cursor, block),
        Spot::Inst(inst) => first_cell(inst.into()),
        Spot::Param(param) => first_cell(param.into()),
        Spot::Func(func) => Cell::returned_by(func),
        Spot::Global(global) => Cell::held_by(global),
    };
    why::about_cell(cursor, cell)
}

pub fn uses(stepper: &mut Stepper) -> Option<Answer> {
    let Some(value) = subject(stepper).and_then(Spot::value) else {
        stepper.notify("Select a value first, with ↑ and ↓.");
        return None;
    };
    Some(why::history_and_uses(&stepper.cursor, value))
}

/// Goes to a link's event, or shows its line.
pub fn follow(stepper: &mut Stepper, link: &why::Link) {
    if let Some(index) = link.index {
        stepper.seek(index);
    }
    if let Some(spot) =
        link.spot.filter(|spot| link.index.is_none() && spot.exists(&stepper.cursor.state().module))
    {
        stepper.browsing.func = spot.function(&stepper.cursor.state().module);
        stepper.select_spot(Some(spot), None);
    }
}

pub fn toggle_breakpoint(stepper: &mut Stepper, breakpoint: Option<Breakpoint>) {
    if let Some(breakpoint) = breakpoint.or_else(|| subject(stepper).map(Breakpoint::At)) {
        let is_set = toggle(&mut stepper.breakpoints, breakpoint);
        stepper.notify(if is_set {
            "Breakpoint set. c continues to it, and C goes back to it."
        } else {
            "Breakpoint removed."
        });
    }
}

/// The kinds of step that each run has, which a breakpoint can be set on.
pub fn kinds_of_step(stepper: &Stepper) -> Vec<(Run, &'static str)> {
    let recording = stepper.cursor.recording();
    let mut kinds = Vec::new();
    for (run, events) in &recording.runs {
        for event in &recording.events()[events.clone()] {
            if !kinds.contains(&(*run, event.kind())) {
                kinds.push((*run, event.kind()));
            }
        }
    }
    kinds
}

pub fn toggle_watch(stepper: &mut Stepper) {
    if let Some(spot) = subject(stepper) {
        toggle(&mut stepper.watches, spot);
    }
}

pub fn continue_to_breakpoint(stepper: &mut Stepper, direction: Direction) {
    let recording = stepper.cursor.recording().clone();
    let hit = stepper
        .ahead(direction)
        .find(|&index| stepper.breakpoints.iter().any(|it| it.is_hit(&recording, index)));
    match hit {
        Some(index) => stepper.seek(index),
        None if stepper.breakpoints.is_empty() => stepper.notify(
            "There is no breakpoint. b sets one on the selection, and B on a kind of step.",
        ),
        None => stepper.notify("No breakpoint is hit that way."),
    }
}

/// Finds the next step whose sentence has the text, going round at the end.
pub fn search(stepper: &mut Stepper, text: String) {
    if !text.is_empty() {
        stepper.searched = text.to_lowercase();
    }
    let (here, mut scout) = (stepper.cursor.index(), stepper.cursor.clone());
    let mut order = stepper
        .ahead(Direction::Forward)
        .chain((0..=here).filter(|&index| stepper.is_shown(index)));
    let found =
        order.find(|&index| scout.at(index).sentence().to_lowercase().contains(&stepper.searched));
    drop(order);
    match found {
        Some(index) => stepper.seek(index),
        None => stepper.notify(format!("No step says \"{}\".", stepper.searched)),
    }
}

/// Says whether it is there now.
fn toggle<T: PartialEq>(list: &mut Vec<T>, item: T) -> bool {
    let position = list.iter().position(|other| *other == item);
    match position {
        Some(position) => _ = list.remove(position),
        None => list.push(item),
    }
    position.is_none()
}
