//! Finds the next step that matches the typed text, wrapping around at the end.

use phistep_driver::recorder;
use phistep_explain::{line_of_event, report};
use phistep_steps::Run;

use crate::keys::Direction;
use crate::stepper::Stepper;

/// `wanted` is in lower case.
pub fn search(stepper: &mut Stepper, wanted: &str) {
    match find(stepper, wanted) {
        Some(index) => stepper.seek(index),
        None => stepper.notify(format!("No pass, line or step has \"{wanted}\".")),
    }
}

/// Tries the text as a pass's name, then as "line N", then as words in a step's sentence, and then in the source.
fn find(stepper: &Stepper, wanted: &str) -> Option<usize> {
    let recording = stepper.cursor.recording();
    let behind = (0..=stepper.cursor.index()).filter(|&index| stepper.is_shown(index));
    let order: Vec<usize> = stepper.ahead(Direction::Forward).chain(behind).collect();
    let next =
        |fits: &mut dyn FnMut(usize) -> bool| order.iter().copied().find(|&index| fits(index));

    let is_wanted = |run: &Run| run.pass.name == wanted || run.to_string() == wanted;
    let runs = recording.runs.iter().filter(|(run, _)| is_wanted(run));
    let starts: Vec<usize> =
        runs.filter_map(|(_, events)| events.clone().find(|&it| stepper.is_shown(it))).collect();
    if !starts.is_empty() {
        return next(&mut |index| starts.contains(&index));
    }
    // Among the steps for a line, prefer those that decided something.
    let on_lines = |fits: &dyn Fn(usize) -> bool| {
        let decided = report::remarks(recording)
            .iter()
            .filter(|it| fits(it.line) && it.index != stepper.cursor.index());
        let decided: Vec<usize> = decided.map(|it| it.index).collect();
        next(&mut |index| decided.contains(&index))
            .or_else(|| next(&mut |index| line_of_event(recording, index).is_some_and(fits)))
    };
    if let Some(number) =
        wanted.strip_prefix("line").and_then(|rest| rest.trim().parse::<usize>().ok())
    {
        return on_lines(&|line| line == number);
    }
    let mut probe = stepper.cursor.clone();
    let mut says_it = |index: usize| probe.at(index).sentence().to_lowercase().contains(wanted);
    let has_it = |line: usize| {
        recording.source.own_line(line).is_some_and(|it| it.text().to_lowercase().contains(wanted))
    };
    // Lowering quotes nearly all of the source. So its steps come last, except for someone who is among them.
    let is_among_them = stepper.is_lowering() && stepper.cursor.index() > 0;
    let first = if is_among_them { 0 } else { recorder::first_after_lowering(recording) };
    next(&mut |index| index >= first && says_it(index))
        .or_else(|| on_lines(&has_it))
        .or_else(|| next(&mut |index| index < first && says_it(index)))
}
