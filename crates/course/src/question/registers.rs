//! Questions about colouring the interference graph.

use phistep_ir::count;
use phistep_steps::Cursor;
use phistep_x86::allocate::{Allocating, Event, Obstacle, Shortage};
use phistep_x86::machine::Temp;
use phistep_x86::select::sentences::temp_name;

use super::mistakes::Expected;
use super::{Question, at};

pub fn of_colouring(cursor: &Cursor, event: &Event) -> Option<Question> {
    let words = cursor.words();
    cursor.state().get::<Allocating>().edges.as_ref()?;
    let merging = |one: Temp, other: Temp, right: bool, reason: &str| {
        let (one, other) = (temp_name(&words, one), temp_name(&words, other));
        let prompt = format!("A copy joins {one} and {other}. Are they merged? (yes or no)");
        let hint = "Not if they are neighbours, nor if the merged node might then get no register.";
        at(cursor, prompt, hint, Expected::Verdict { right, reason: reason.into() })
    };
    let colouring = |temp: Temp, right: bool, reason: &str| {
        let prompt = format!(
            "{} comes back next. Does it get a register? (yes or no)",
            temp_name(&words, temp)
        );
        let hint = "Count the different registers that its neighbours have, not the neighbours.";
        at(cursor, prompt, hint, Expected::Verdict { right, reason: reason.into() })
    };
    Some(match *event {
        Event::Coalesced { temp, into, .. } => merging(
            temp,
            into,
            true,
            "They are not neighbours, and the merged node is still sure to get a register.",
        ),
        Event::NotCoalesced { temp, other, why: Obstacle::Interfere } => {
            merging(temp, other, false, "They are neighbours, so they need different registers.")
        }
        Event::NotCoalesced { temp, other, why: Obstacle::Risky(_) } => merging(
            temp,
            other,
            false,
            "The merged node would have too many neighbours to be sure of a register.",
        ),
        Event::Simplified { temp, standing } | Event::Risked { temp, standing, .. } => {
            let (name, right) = (temp_name(&words, temp), standing.is_easy());
            let prompt = format!(
                "{name} is set aside next, with {} to choose from. Is it sure to get one? (yes or no)",
                count(standing.colours, "register")
            );
            let hint =
                "Count its neighbours that are still in the graph. Each may take one register.";
            let reason = format!("It has {} left.", count(standing.neighbours, "neighbour"));
            at(cursor, prompt, hint, Expected::Verdict { right, reason })
        }
        Event::Assigned { temp, .. } if was_risked(cursor, temp) => colouring(
            temp,
            true,
            "Some of its neighbours share a register, or have none, so one is left.",
        ),
        Event::Spilled { temp, shortage: Shortage::NoColour } => {
            colouring(temp, false, "Its neighbours have every register that would do.")
        }
        _ => return None,
    })
}

/// For any other node, there is nothing to wonder about.
fn was_risked(cursor: &Cursor, node: Temp) -> bool {
    for event in cursor.recording().events()[..cursor.index()].iter().rev() {
        match event.downcast() {
            Some(Event::Risked { temp, .. }) if *temp == node => {
                return true;
            }
            Some(Event::Simplified { temp, .. }) if *temp == node => break,
            _ => {}
        }
    }
    false
}
