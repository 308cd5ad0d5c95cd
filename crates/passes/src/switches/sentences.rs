//! The sentences of the passes that replace branches by arithmetic and tables.

use phistep_ir::{Spot, count};
use phistep_steps::words::{Words, list};
use phistep_steps::{Fate, Kind, Narrated, State, Story};

use super::{Event, Form, Refusal, Step, Table};

pub static TO_SELECT: Story = Story {
    introduction: |_, _| {
        "A branch that only chooses between values can be a select, which computes its result \
         without jumping. The processor then has no jump to guess wrong."
    },
    summary: |_, tally| {
        use crate::if_conversion::Event::{Flattened, Refused};
        let selected = tally.number(|event: &Event| matches!(event.step, Step::Selected(_)));
        let done =
            count(selected + tally.number(|event| matches!(event, Flattened { .. })), "branch");
        let left = tally.number(|event: &Event| matches!(event.step, Step::Refused(_)))
            + tally.number(|event| matches!(event, Refused { .. }));
        format!("The pass replaced {done}, and left {left} alone.")
    },
};

pub static TO_TABLE: Story = Story {
    introduction: |_, _| {
        "A switch whose cases only give constants is a table. This pass looks the result up, or \
         computes it, in place of jumping to a case."
    },
    summary: |_, tally| {
        let done = tally.of("switch", |event: &Event| matches!(event.step, Step::Tabulated { .. }));
        let left = tally.number(|event: &Event| matches!(event.step, Step::Refused(_)));
        format!("The pass replaced {done}, and left {left} alone.")
    },
};

impl Kind for Event {
    fn kind(&self) -> &'static str {
        (&self.step).into()
    }
}

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(Spot::Inst(self.inst))
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some(match self.step {
            Step::Refused(reason) => {
                // Many switches do real work, and nobody expects them to go.
                let fate = if let Refusal::Works(_) = reason { Fate::Needed } else { Fate::Kept };
                (fate, format!("Switch kept: {}.", refusal(words, reason)))
            }
            Step::Tabulated { size, .. } => (
                Fate::Simplified,
                format!("Switch replaced by a table of {}.", count(size as usize, "entry")),
            ),
            Step::Selected(_) => {
                (Fate::Simplified, "Switch replaced by a select, which does not jump.".into())
            }
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let Event { inst, ref step } = *self;
        let subject = format!("The switch{}", words.on_line(inst));
        let value = words.name(words.module[inst].operands[0]);
        match *step {
            Step::Refused(reason) => format!("{subject} stays: {}.", refusal(words, reason)),
            Step::Selected(form) => {
                let test = match form {
                    Form::OneCaseEach => {
                        "Each result that needs a test has one case, so one comparison".into()
                    }
                    Form::CommonBits { mask, bits } => format!(
                        "{value} has only {}, and the cases are just the numbers that have all the bits of {:#b}, so one mask",
                        count(bits as usize, "bit"),
                        mask.unsigned()
                    ),
                    Form::Differences { least, varying } => format!(
                        "Less {least}, the cases are just the numbers made of the bits of {:#b}, so one mask",
                        varying.unsigned()
                    ),
                    Form::EitherOfTwo => "There are two cases, so a pair of comparisons".into(),
                };
                format!(
                    "{subject} only chooses a constant, and becomes a select. {test} tells them apart."
                )
            }
            Step::Tabulated { size, ref tables, checks_range, checks_holes } => {
                let guard = match (checks_range, checks_holes) {
                    (_, true) => "A mask sends the holes to the default",
                    (true, _) => "One unsigned test keeps the index inside",
                    _ => "No other value can come, so there is no test",
                };
                let entries = count(size as usize, "entry");
                let tables_made = list(tables.iter().map(|&it| table(words, it)));
                format!("{subject} becomes a table of {entries}: {tables_made}. {guard}.")
            }
        }
    }
}

fn table(words: &Words<'_>, table: Table) -> String {
    match table {
        Table::Single => "a single value".into(),
        Table::Linear { step, start } => format!("the straight line {step} * index + {start}"),
        Table::Bitmap { bits } => format!("the bitmap {bits:#b}"),
        Table::Array(global) => format!("the array {}", words.name(global)),
    }
}

fn refusal(words: &Words<'_>, reason: Refusal) -> String {
    match reason {
        Refusal::Works(block) => format!(
            "{} does more than choose a constant for a block that all the cases lead to",
            words.block(block)
        ),
        Refusal::NotConstant(case) => {
            format!("the case {case} gives a value that is not a constant")
        }
        Refusal::SeveralPhis(phis) => {
            format!("it chooses {phis} values, and a select gives one")
        }
        Refusal::TooManyResults(results) => {
            format!("its cases give {results} different results, and selects are made for 2")
        }
        Refusal::TooManyCases(cases) => {
            format!("{cases} cases give one result, and no more than 16 are looked at")
        }
        Refusal::DefaultWorks => "its default does more than choose a constant".into(),
        Refusal::NoPattern => "no single test tells its cases from the other numbers".into(),
        Refusal::TooFewCases { cases, least } => {
            format!("it has {} that can be taken, and this needs {least}", count(cases, "case"))
        }
        Refusal::Sparse { cases, size } => {
            format!("its {cases} cases would fill less than 40% of a table of {size}")
        }
        Refusal::TooManyHoles => {
            "its holes must go to the default, and a mask for that holds only 64".into()
        }
        Refusal::AwkwardElements => {
            "the table is too large for a bitmap, and its entries are not whole bytes".into()
        }
    }
}
