//! The sentences of an outside pass.

use indexmap::IndexSet;
use phistep_ir::{Spot, count, printable};
use phistep_steps::words::shortened;
use phistep_steps::{Kind, Narrated, Run, State, Story, Words};

use super::difference::opcode;
use super::{Event, Line, Step};

/// A longer line is not quoted.
const MAX_QUOTED: usize = 60;

/// An outside pass has no steps that introduce it or sum it up.
pub static STORY: Story = Story { introduction: |_, _| "", summary: |_, _| String::new() };

impl Kind for Event {
    fn kind(&self) -> &'static str {
        self.step.into()
    }
}

impl Event {
    /// The name of the function, or of the other part of the program, that the step is about.
    pub(super) fn name(&self, words: &Words<'_>) -> String {
        let part = &self.change.part;
        part.func
            .filter(|_| part.name.is_empty())
            .map_or_else(|| printable(&part.name), |func| words.name(func))
    }

    /// Whether the first wrong value comes from this step.
    pub fn is_blamed(&self) -> bool {
        matches!(self.step, Step::Hunk(position) if Some(position) == self.change.blamed)
    }

    /// The lines that the step removes, and those that it adds.
    fn lines(&self) -> (&[Line], &[Line]) {
        let (Step::Hunk(position), difference) = (self.step, &self.change.part.difference) else {
            return (&[], &[]);
        };
        let hunk = &difference.hunks[position];
        (&difference.old[hunk.removed.clone()], &difference.new[hunk.added.clone()])
    }
}

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        let (removed, added) = self.lines();
        removed.iter().chain(added).find_map(|it| it.origin).or(self
            .change
            .part
            .func
            .map(Spot::Func))
    }

    fn begins(&self) -> Option<Run> {
        self.begins
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let (change, (removed, added)) = (&self.change, self.lines());
        let (pass, function) = (&change.pass.name, self.name(words));
        let is_signature =
            |lines: &[Line]| matches!(lines, [only] if only.text.starts_with("define "));
        let text = match self.step {
            Step::Given => {
                return format!("This is {function} before any pass. {}", change.pass.purpose);
            }
            Step::Verdict => {
                let Some(verdict) = &change.verdict else { return String::new() };
                let blame = verdict
                    .blamed
                    .map(|step| format!(" The first wrong value comes from step {step}."));
                return format!("{}{}", verdict.summary, blame.unwrap_or_default());
            }
            Step::NotPrinted => format!(
                "{pass} has removed a loop of {function}. The IR is not printed at this point, so the change \
                 shows with the next one to that function."
            ),
            Step::Hunk(_) if is_signature(removed) && is_signature(added) => {
                format!("{pass} changes the signature or the attributes of {function}.")
            }
            Step::Hunk(_) if describe(added) == describe(removed) => {
                format!("{pass} changes {}.", describe(added))
            }
            Step::Hunk(_) if added.is_empty() => format!("{pass} removes {}.", describe(removed)),
            Step::Hunk(_) if removed.is_empty() => format!("{pass} adds {}.", describe(added)),
            Step::Hunk(_) => {
                format!("{pass} replaces {} with {}.", describe(removed), describe(added))
            }
        };
        if let Some(verdict) = change.verdict.as_ref().filter(|_| self.is_blamed()) {
            format!("{text} {}", verdict.explanation[0])
        } else if self.begins.is_some() {
            format!("{text} {}", change.pass.purpose).trim_end().into()
        } else {
            text
        }
    }
}

/// A short line as it is, or else "3 instructions (load, add)".
fn describe(lines: &[Line]) -> String {
    let opcodes: Vec<&str> = lines.iter().filter_map(opcode).collect();
    let different: IndexSet<String> = opcodes.iter().map(|it| it.to_string()).collect();
    match lines {
        [only] if (1..=MAX_QUOTED).contains(&only.text.len()) => {
            format!("`{}`", printable(only.text.trim()))
        }
        _ if opcodes.is_empty() => count(lines.len(), "line"),
        _ => {
            format!("{} ({})", count(opcodes.len(), "instruction"), shortened(different).join(", "))
        }
    }
}
