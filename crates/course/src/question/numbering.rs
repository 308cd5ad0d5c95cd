//! Questions about local value numbering: whether an expression is in the table.

use phistep_passes::value_numbering::{Event, Numbers, as_written};
use phistep_steps::Cursor;

use super::mistakes::Expected;
use super::{Question, at};

/// In SSA form the answer can be read from the operands' names, so that is not asked.
pub fn of_lookup(cursor: &Cursor, event: &Event) -> Option<Question> {
    let (Event::Numbered { inst, ref operands, .. } | Event::Redundant { inst, ref operands, .. }) =
        *event
    else {
        return None;
    };
    let (words, numbers) = (cursor.words(), cursor.state().get::<Numbers>());
    let (written, right) = (as_written(&words, inst), matches!(event, Event::Redundant { .. }));
    let prompt = format!("Is the value of {written} in the table already? (yes or no)");
    let reason = format!(
        "By the numbers of its operands, it is {}.",
        numbers.expression(&words, inst, operands)
    );
    let hint =
        "Look up the number that each variable holds now. For + and *, the order does not matter.";
    numbers.is_local.then(|| at(cursor, prompt, hint, Expected::Verdict { right, reason }))
}
