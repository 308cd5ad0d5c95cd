//! The dialog that reorders the passes of the stage `opt`, as `--passes` does.

use phistep_driver::Planned;
use phistep_driver::options::MAX_PASSES;
use phistep_steps::Pass;
use phistep_steps::pane::{Pane, Role, Row};

use crate::keys::{Command, Direction, Key};
use crate::stepper::Stepper;
use crate::view::{Dialog, Offer, Placement, offer};
use crate::{keys, what_if};

const ITEM_OFFERS: &[Offer] =
    &[offer(&[Key::Left, Key::Right], "move"), offer(&[Key::Char('-')], "drop")];
const OFFERS: &[Offer] = &[
    offer(&[Key::Char('+')], "add"),
    offer(&[Key::Char('r')], "reset"),
    offer(&[Key::Escape], "back"),
];

/// What happens after a key is pressed in the list.
pub enum Next {
    /// The list stays open, with this row chosen.
    Stay(usize),
    /// The user is to choose a pass, which is added at this position.
    AddAt(usize),
    /// Return to the list of settings.
    Back,
}

pub fn press(stepper: &mut Stepper, chosen: usize, key: Key) -> Next {
    let mut passes = passes(stepper);
    let last = passes.len().saturating_sub(1);
    let chosen = chosen.min(last);
    match (key, keys::command_for(key)) {
        (_, Some(Command::Select(rows))) => {
            Next::Stay(chosen.saturating_add_signed(rows).min(last))
        }
        (_, Some(Command::Step(direction))) => {
            let other = match direction {
                Direction::Forward => (chosen + 1).min(last),
                Direction::Backward => chosen.saturating_sub(1),
            };
            if other != chosen {
                passes.swap(chosen, other);
                what_if::reorder(stepper, Some(passes));
            }
            Next::Stay(other)
        }
        (Key::Char('+' | '='), _) if passes.len() < MAX_PASSES => {
            Next::AddAt(passes.len().min(chosen + 1))
        }
        (Key::Char('-') | Key::Backspace, _) if !passes.is_empty() => {
            passes.remove(chosen);
            what_if::reorder(stepper, Some(passes));
            Next::Stay(chosen.min(last.saturating_sub(1)))
        }
        (Key::Char('r'), _) => {
            what_if::reorder(stepper, None);
            stepper.notify("The passes are back in this level's default order.");
            Next::Stay(0)
        }
        (Key::Escape | Key::Enter | Key::Char('q'), _) => Next::Back,
        _ => Next::Stay(chosen),
    }
}

pub fn add(stepper: &mut Stepper, position: usize, pass: &'static Pass) {
    let mut passes = passes(stepper);
    passes.insert(position.min(passes.len()), pass);
    what_if::reorder(stepper, Some(passes));
}

fn runs(stepper: &Stepper) -> Vec<Planned> {
    let recording = stepper.cursor.recording();
    phistep_driver::order(&recording.settings, |run| recording.events_of(run).is_some())
}

fn passes(stepper: &Stepper) -> Vec<&'static Pass> {
    runs(stepper).iter().map(|planned| planned.run.pass).collect()
}

pub fn dialog(stepper: &Stepper, chosen: usize) -> Dialog {
    let settings = &stepper.cursor.recording().settings;
    let rows = runs(stepper).into_iter().enumerate().map(|(position, planned)| {
        let note = if planned.is_skipped(settings) { "skipped" } else { "" };
        Row::new(planned.run.to_string()).noted(note, Role::Aside).for_item(position)
    });
    let pane = Pane::new("The order of the later passes", rows).or_else("none; + adds one");
    let pane = Pane { chosen: Some(chosen), ..pane };
    Dialog { item_offers: ITEM_OFFERS, offers: OFFERS, ..Dialog::new(pane, Placement::Side) }
}
