//! The list in which the passes of the stage `opt` are put in another order, as `--passes` does.

use super::keys::{self, Action, Direction, Key};
use super::panes::{Pane, Row};
use super::stepper::Stepper;
use super::{theme, what_if};
use crate::options::MAX_PASSES;
use crate::pipeline;
use crate::settings::{Pass, Settings};

/// What a key in the list leads to.
pub enum Next {
    /// The list stays open, with this row chosen.
    Stay(usize),
    /// A pass is to be chosen, and added at this position.
    AddAt(usize),
    Close,
}

pub fn press(stepper: &mut Stepper, chosen: usize, key: Key) -> Next {
    let mut passes = pipeline::order(&stepper.cursor.recording().settings);
    let last = passes.len().saturating_sub(1);
    let chosen = chosen.min(last);
    match (key, keys::action_for(key)) {
        (_, Some(Action::Select(rows))) => Next::Stay(chosen.saturating_add_signed(rows).min(last)),
        (_, Some(Action::Step(direction))) => {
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
            Next::Stay(0)
        }
        (Key::Escape | Key::Enter | Key::Char('q'), _) => Next::Close,
        _ => Next::Stay(chosen),
    }
}

pub fn add(stepper: &mut Stepper, position: usize, pass: Pass) {
    let mut passes = pipeline::order(&stepper.cursor.recording().settings);
    passes.insert(position.min(passes.len()), pass);
    what_if::reorder(stepper, Some(passes));
}

pub fn pane(settings: &Settings) -> Pane {
    let plan = pipeline::plan(settings);
    let rows = plan.iter().filter(|planned| planned.can_be_ordered()).map(|planned| {
        let note = if planned.is_skipped(settings) { "skipped" } else { "" };
        Row::new(planned.run.to_string()).noted(note, theme::FAINT)
    });
    Pane::new("The order of the later passes", rows)
        .or_else("none; + adds one")
        .with_footer("←→ move, + add, - drop, r reset, Esc closes")
}
