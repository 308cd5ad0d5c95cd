//! The sentences of the passes that replace branches by arithmetic and tables.

use super::{Narrator, list};
use crate::events::switches::{Event, Form, Refusal, Step, Table, TableFlaw};
use crate::ir::Op;
use crate::source::count;

impl Narrator<'_> {
    pub(super) fn switches(&self, &Event { inst, ref step }: &Event) -> String {
        let noun = if let Op::Switch(_) = self.module[inst].op { "switch" } else { "branch" };
        let (subject, value) = (
            format!("The {noun}{}", self.on_line(inst)),
            self.module[inst].operands.first().map_or(String::new(), |&it| self.name(it)),
        );
        match *step {
            Step::Refused(Refusal::Table(table, flaw)) => {
                format!("{} stays a table of addresses: {}.", self.name(table), table_flaw(flaw))
            }
            Step::Refused(reason) => format!("{subject} stays: {}.", self.refusal(reason)),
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
            Step::Flattened { moved: 0, selects } => format!(
                "{subject} only chooses values, so it becomes {}.",
                count(selects, "select")
            ),
            Step::Flattened { moved, selects } => format!(
                "{subject} only computes values, with {} that can always be run. It becomes {}.",
                count(moved, "cheap instruction"),
                count(selects, "select")
            ),
            Step::Tabulated { size, ref tables, checks_range, checks_holes } => {
                let guard = match (checks_range, checks_holes) {
                    (_, true) => "A mask sends the holes to the default",
                    (true, _) => "One unsigned test keeps the index inside",
                    _ => "No other value can come, so there is no test",
                };
                format!(
                    "{subject} becomes a table of {}: {}. {guard}.",
                    count(size as usize, "entry"),
                    list(tables.iter().map(|&it| self.table(it)))
                )
            }
            Step::MadeRelative { table, entries } => format!(
                "Every entry of this table is at a fixed distance from it, so {} holds those distances: {} bytes in place of {}.",
                self.name(table),
                4 * entries,
                8 * entries
            ),
        }
    }

    fn table(&self, table: Table) -> String {
        match table {
            Table::Single => "a single value".into(),
            Table::Linear { step, start } => format!("the straight line {step} * index + {start}"),
            Table::Bitmap { bits } => format!("the bitmap {bits:#b}"),
            Table::Array(global) => format!("the array {}", self.name(global)),
        }
    }

    fn refusal(&self, reason: Refusal) -> String {
        match reason {
            Refusal::Works(block) => format!(
                "{} does more than choose a constant for a block that all the cases lead to",
                self.block(block)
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
            Refusal::Unsafe(inst) => {
                format!("{} must not be run unless it is needed", self.quote(inst))
            }
            Refusal::TooCostly { cost, limit } => format!(
                "its arms and the selects would be {cost} instructions on every run, and {limit} are allowed"
            ),
            Refusal::AwkwardPhi(phi) => {
                format!("x86 has no cheap select for the type of {}", self.name(phi))
            }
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
            Refusal::Table(_, flaw) => table_flaw(flaw),
        }
    }
}

fn table_flaw(flaw: TableFlaw) -> String {
    match flaw {
        TableFlaw::Visible => "other files can see it".into(),
        TableFlaw::Mutable => "it can change".into(),
        TableFlaw::OtherUse => {
            "it has some use other than one look-up whose result is used once".into()
        }
        TableFlaw::Entry(position) => {
            format!("entry {position} does not point into a constant of this file's own")
        }
    }
}
