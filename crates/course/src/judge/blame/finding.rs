//! Puts the first wrong value into words, and into JSON.

use std::ops::Range;

use phistep_ir::printable;
use phistep_passes::outside::{FIRST_CHANGE, Line, destination};
use serde::Serialize;

use super::trace::{Datum, Source};
use super::{Cause, Parting, Runs, Side};
use crate::judge::changes::Place;

/// The most executions of a slice that are shown.
const MAX_SLICE: usize = 12;
/// A change of more lines than this is a large one.
const MAX_SMALL_CHANGE: usize = 3;

#[derive(Default, Serialize)]
pub struct Finding {
    /// If the runs could not be aligned, there is no `change`, and the instruction is where the difference shows.
    pub aligned: bool,
    pub function: String,
    pub instruction: String,
    /// The variable or value that differs, with its value in each run. `None` where there is none to show.
    pub name: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
    pub change: Option<Change>,
    /// The executions that lead to the first wrong output, in their order.
    pub slice: Vec<Executed>,
    /// Where the runs part, and then what is to blame.
    pub text: Vec<String>,
}

#[derive(Serialize)]
pub struct Change {
    /// The step of the stepper that shows it.
    pub step: usize,
    pub function: String,
    /// The line to blame, which is among the others.
    pub line: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

#[derive(Serialize)]
pub struct Executed {
    pub instruction: String,
    pub value: Option<String>,
}

impl Finding {
    pub(super) fn new(
        runs: &Runs<'_>,
        cause: Option<Cause>,
        (side, number): (Side, usize),
    ) -> Finding {
        let mut slice = runs.slice(side, Some(number), |_| true);
        slice.truncate(MAX_SLICE);
        slice.sort_unstable();
        let executed = |number| {
            let execution = runs.execution(side, number);
            Executed {
                instruction: text_of(runs.changes.line(execution.place)),
                value: execution.result.and_then(Datum::text),
            }
        };
        let mut finding =
            Finding { slice: slice.into_iter().map(executed).collect(), ..Finding::default() };
        let Some(Cause { parting, line }) = cause.filter(|it| !is_too_vague(runs, it)) else {
            let at = finding.locate(runs, side, number);
            let whose = if side == Side::After { "the result" } else { "the given program" };
            finding.text.push(format!(
                "The two runs cannot be aligned, so no one change can be blamed. The difference first shows at {at}. In {whose}, these lines lead there:"
            ));
            return finding;
        };
        finding.aligned = true;
        let place = finding.tell_parting(runs, &parting);
        let blame = finding.blame(runs, line);
        finding.text = vec![place, blame];
        finding
    }

    /// For a difference that shows only after the part of the runs that is followed.
    pub(super) fn too_late(steps: usize) -> Finding {
        let text = format!(
            "Nothing wrong is printed in the first {steps} instructions, which are all that are followed. Try a smaller input."
        );
        Finding { text: vec![text], ..Finding::default() }
    }

    /// Returns the words for an execution: its line, and which run of that line it is.
    fn locate(&mut self, runs: &Runs<'_>, side: Side, number: usize) -> String {
        let (execution, earlier) =
            (runs.execution(side, number), &runs.traces[side as usize].executions[..number]);
        let times = 1 + earlier
            .iter()
            .filter(|it| {
                it.place == execution.place && it.result.is_some() == execution.result.is_some()
            })
            .count();
        self.function = printable(&runs.changes.parts[execution.place.part].name);
        self.instruction = text_of(runs.changes.line(execution.place));
        let again =
            if times > 1 { format!(" (execution {times} of that line)") } else { String::new() };
        format!("`{}` in {}{again}", self.instruction, self.function)
    }

    fn tell_parting(&mut self, runs: &Runs<'_>, parting: &Parting) -> String {
        match *parting {
            Parting::Read([old, new], position) => {
                let at = self.locate(runs, Side::After, new);
                let (read, other) = (
                    runs.execution(Side::Before, old).reads[position],
                    runs.execution(Side::After, new).reads.get(position),
                );
                let old_name = printable(&read.what.name(&runs.programs[0].module));
                let is_renamed = runs.changed(Side::After, new).is_some();
                let name = other.filter(|_| is_renamed).map_or(old_name.clone(), |it| {
                    printable(&it.what.name(&runs.programs[1].module))
                });
                (self.before, self.after) =
                    (read.datum.text(), other.and_then(|it| it.datum.text()));
                let formerly = if name == old_name { "it".into() } else { format!("`{old_name}`") };
                let is_unnamed = matches!(read.what, Source::Memory | Source::Callee);
                let subject =
                    if is_unnamed { name.clone() } else { format!("its operand `{name}`") };
                let comparison = match (&self.before, &self.after) {
                    (Some(before), Some(after)) => {
                        format!("is {after}, and before the pass {formerly} was {before}")
                    }
                    (Some(before), None) => {
                        format!("has no value, and before the pass it was {before}")
                    }
                    _ if other.is_none() => "has no value".into(),
                    _ => format!("is not what {formerly} was before the pass"),
                };
                self.name = Some(name).filter(|_| !is_unnamed);
                format!("The first wrong value is at {at}: {subject} {comparison}.")
            }
            Parting::Result([old, new]) => {
                let (at, execution) =
                    (self.locate(runs, Side::After, new), runs.execution(Side::After, new));
                let results = [runs.execution(Side::Before, old).result, execution.result];
                if runs.has_failed(new) {
                    return format!("The runs first part at {at}, which fails.");
                }
                match results.map(|it| it?.text()) {
                    [Some(before), Some(after)] if before != after => {
                        self.name = destination(runs.changes.line(execution.place)).map(printable);
                        let text = format!(
                            "The first wrong value is at {at}: it gives {after}, and before the pass that was {before}."
                        );
                        (self.before, self.after) = (Some(before), Some(after));
                        text
                    }
                    _ => format!(
                        "The runs first part at {at}, which has another effect than before the pass."
                    ),
                }
            }
            Parting::Alone(Side::After, number) => format!(
                "The runs first part at {}, which the given program does not execute there.",
                self.locate(runs, Side::After, number)
            ),
            Parting::Alone(side, number) => format!(
                "The runs first part at {}, which the result does not execute there.",
                self.locate(runs, side, number)
            ),
            Parting::Control(Side::After, number) => format!(
                "The runs first part at {}: from there, control goes another way than before the pass.",
                self.locate(runs, Side::After, number)
            ),
            Parting::Control(side, number) => format!(
                "The runs first part at {}, which the result leaves out, and so all that it leads to.",
                self.locate(runs, side, number)
            ),
        }
    }

    fn blame(&mut self, runs: &Runs<'_>, line: Place) -> String {
        let number = runs.changes.change_at(line).unwrap_or(0);
        let [removed, added] =
            runs.changes.lines_of(number).map(|lines| Vec::from_iter(lines.iter().map(text_of)));
        let (function, own) =
            (printable(&runs.changes.parts[line.part].name), text_of(runs.changes.line(line)));
        let difference = &runs.changes.parts[line.part].difference;
        let has_own = |lines: &[Line], range: &Range<usize>| {
            lines[range.clone()].iter().any(|it| text_of(it) == own)
        };
        let is_moved = difference.hunks.iter().any(|it| has_own(&difference.old, &it.removed))
            && difference.hunks.iter().any(|it| has_own(&difference.new, &it.added));
        let others = if removed.len() + added.len() > 1 { ", among other lines" } else { "" };
        let what = match (&removed[..], &added[..], line.side) {
            _ if is_moved => format!("moves `{own}`{others}"),
            ([old], [new], _) => format!("replaces `{old}` with `{new}`"),
            (.., Side::Before) => format!("removes `{own}`{others}"),
            (.., Side::After) => format!("adds `{own}`{others}"),
        };
        let text = format!("That comes from the change to {function} that {what}.");
        self.change =
            Some(Change { step: FIRST_CHANGE + number, function, line: own, removed, added });
        text
    }

    /// The slice as lines of text, each with the value that it gave.
    pub fn slice_as_text(&self) -> impl Iterator<Item = String> {
        self.slice.iter().map(|Executed { instruction, value }| match value {
            Some(value) => format!("{instruction}  gives {value}"),
            None => instruction.clone(),
        })
    }
}

/// It is no use to blame a line without a partner if hardly any line of the run has one.
fn is_too_vague(runs: &Runs<'_>, cause: &Cause) -> bool {
    let partners = &runs.alignment.partners[1];
    matches!(cause.parting, Parting::Alone(..) | Parting::Control(..))
        && 2 * partners.iter().flatten().count()
            < partners.len().min(runs.alignment.partners[0].len())
        && runs.changes.change_at(cause.line).is_some_and(|it| {
            runs.changes.lines_of(it).iter().any(|lines| lines.len() > MAX_SMALL_CHANGE)
        })
}

fn text_of(line: &Line) -> String {
    printable(line.text.trim())
}
