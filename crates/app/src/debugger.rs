//! Breakpoints and watches.

use phistep_explain::why::{self, Answer};
use phistep_ir::Spot;
use phistep_steps::Run;

use crate::breakpoint::Breakpoint;
use crate::keys::Direction;
use crate::stepper::Stepper;

#[derive(Default)]
pub struct Debugger {
    pub breakpoints: Vec<Breakpoint>,
    pub watches: Vec<Spot>,
}

fn subject(stepper: &mut Stepper) -> Option<Spot> {
    let subject = stepper.subject();
    if subject.is_none() {
        stepper.notify("First click a line, or select it with ↑ and ↓.");
    }
    subject
}

pub fn uses(stepper: &mut Stepper) -> Option<Answer> {
    let Some(value) = subject(stepper).and_then(Spot::value) else {
        stepper.notify("First click a value, or select it with ↑ and ↓.");
        return None;
    };
    Some(why::history_and_uses(&stepper.cursor, value))
}

/// Moves to a link's event, or else selects its line.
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
    let on_line = stepper.selected_line().map(Breakpoint::Line);
    if let Some(breakpoint) =
        breakpoint.or(on_line).or_else(|| subject(stepper).map(Breakpoint::At))
    {
        let is_set = toggle(&mut stepper.debugger.breakpoints, breakpoint);
        stepper.notify(if is_set {
            "Breakpoint set. c continues to it, and C goes back to it."
        } else {
            "Breakpoint removed."
        });
    }
}

/// The kinds of step in each run, on which a breakpoint can be set, with the first step of each kind. Those of the
/// current run come first.
pub fn kinds_of_step(stepper: &Stepper) -> Vec<(Run, &'static str, usize)> {
    let recording = stepper.cursor.recording();
    let mut kinds: Vec<(Run, &'static str, usize)> = Vec::new();
    for (run, events) in &recording.runs {
        let start = kinds.len();
        for index in events.clone() {
            let kind = recording.events()[index].kind();
            if !kinds[start..].iter().any(|known| known.1 == kind) {
                kinds.push((*run, kind, index));
            }
        }
    }
    kinds.sort_by_key(|known| known.0 != stepper.cursor.state().run);
    kinds
}

pub fn toggle_watch(stepper: &mut Stepper) {
    if let Some(spot) = subject(stepper) {
        toggle(&mut stepper.debugger.watches, spot);
    }
}

pub fn continue_to_breakpoint(stepper: &mut Stepper, direction: Direction) {
    let recording = stepper.cursor.recording().clone();
    let hit = stepper
        .ahead(direction)
        .find(|&index| stepper.debugger.breakpoints.iter().any(|it| it.is_hit(&recording, index)));
    match hit {
        Some(index) => stepper.seek(index),
        None if stepper.debugger.breakpoints.is_empty() => stepper.notify(
            "There is no breakpoint. b sets one on the selection, and B on a kind of step.",
        ),
        None => stepper.notify("No breakpoint is hit in that direction."),
    }
}

/// Adds or removes an item, and returns whether it is now in the list.
pub fn toggle<T: PartialEq>(list: &mut Vec<T>, item: T) -> bool {
    let position = list.iter().position(|other| *other == item);
    match position {
        Some(position) => _ = list.remove(position),
        None => list.push(item),
    }
    position.is_none()
}
