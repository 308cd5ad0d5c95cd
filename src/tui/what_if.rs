//! Compiling again: with other settings, or with a second worklist alongside.

use std::rc::Rc;

use clap::ValueEnum;

use super::stepper::Stepper;
use crate::analysis::cost;
use crate::options::Knob;
use crate::settings::{Pass, Settings, WorklistDesign};
use crate::trace::{Cursor, Recording, Summary};

pub fn turn_knob(stepper: &mut Stepper, knob: &Knob, up: bool) {
    let mut settings = stepper.cursor.recording().settings.clone();
    knob.turn(&mut settings, up);
    if settings.level != stepper.cursor.recording().settings.level {
        return change_passes(stepper, settings);
    }
    let change = switch_to(stepper, &stepper.cursor.recording().again(settings));
    stepper.notify(format!("Now: {change}."));
}

pub fn reorder(stepper: &mut Stepper, passes: Option<Vec<Pass>>) {
    change_passes(stepper, Settings { passes, ..stepper.cursor.recording().settings.clone() });
}

/// With other passes, what matters is the code that comes out, more than the solver's facts.
fn change_passes(stepper: &mut Stepper, settings: Settings) {
    let old = stepper.cursor.recording().clone();
    let new = old.again(settings);
    switch_to(stepper, &new);
    let [before, after] = [old, new].map(|recording| cost::module_size(&recording.optimized()));
    stepper.notify(if after == before {
        format!("Now: the optimized code's size is still {after}.")
    } else {
        format!("Now: the optimized code's size is {after}, and it was {before}.")
    });
}

/// Moves to the matching place in another run, and returns what is different about it.
pub fn switch_to(stepper: &mut Stepper, recording: &Rc<Recording>) -> String {
    let change = Summary::of(recording).change_from(&Summary::of(stepper.cursor.recording()));
    let mut cursor = Cursor::new(recording);
    cursor.seek_like(&stepper.cursor);
    let old = std::mem::replace(&mut stepper.cursor, cursor);
    // Ids mean nothing in another run, so what is marked is found again by its name.
    let carry = |spot| recording.counterpart(old.recording(), spot);
    stepper.watches = stepper.watches.iter().filter_map(|&spot| carry(spot)).collect();
    stepper.breakpoints =
        stepper.breakpoints.iter().filter_map(|breakpoint| breakpoint.carried(carry)).collect();
    let spot = stepper
        .selection
        .spot
        .and_then(carry)
        .filter(|spot| spot.exists(&stepper.cursor.state().module));
    stepper.select_spot(spot, None);
    let only = stepper.only.take().map(|(scope, _)| scope);
    stepper.keep_to(only);
    let twin = stepper.twin.take().map(|twin| twin.recording().settings.worklist);
    set_twin(stepper, twin);
    change
}

/// Puts the next of the other worklists beside this run's, or after the last, none.
pub fn next_twin(stepper: &mut Stepper) {
    let (recording, shown) = (
        stepper.cursor.recording(),
        stepper.twin.as_ref().map(|it| it.recording().settings.worklist),
    );
    let Some(solving) = recording.events_of(Pass::SCCP) else {
        return stepper.notify("The pass sccp does not run.");
    };
    let next = WorklistDesign::value_variants()
        .iter()
        .copied()
        .find(|&design| design != recording.settings.worklist && Some(design) > shown);
    if !solving.contains(&stepper.cursor.index()) {
        stepper.cursor.seek(solving.start);
    }
    set_twin(stepper, next);
}

fn set_twin(stepper: &mut Stepper, design: Option<WorklistDesign>) {
    let recording = stepper.cursor.recording();
    let again = |worklist| {
        recording.again_through(Settings { worklist, ..recording.settings.clone() }, Pass::SCCP)
    };
    stepper.twin = design.map(|design| Cursor::new(&again(design)));
    stepper.seek(stepper.cursor.index());
}
