//! The task of changing a program or the settings until some goals hold, without changing what the
//! program does.

use std::rc::Rc;

use indexmap::IndexMap;

use super::Checked;
use super::behaviour::behaviour;
use super::dice::Dice;
use super::figure::Claim;
use crate::host::Host;
use crate::ir::{Inst, Intrinsic};
use crate::options::KNOBS;
use crate::runtime::Routine;
use crate::settings::Settings;
use crate::source::{Source, series, suggestion};
use crate::trace::Recording;

/// A program that runs longer is taken to be in an endless loop.
pub const MAX_STEPS: u64 = 2_000_000;
/// How often an input with ranges in it is drawn.
const DRAWS: usize = 12;
const PROGRAM: &str = "program";

#[derive(Clone, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Construct {
    /// Each under the words that the student sees.
    pub goals: IndexMap<String, Claim>,
    /// "program", and the names of settings.
    #[serde(default = "only_the_program")]
    pub may_change: Vec<String>,
    /// A word such as `0..=9` stands for a number that is drawn from that range.
    #[serde(default)]
    inputs: Vec<String>,
    pub hint: Option<String>,
    /// These two serve only to show that the task can be done.
    pub solution: Option<String>,
    pub solution_settings: Option<String>,
    /// The solution has an `assume`, so a student's may count too.
    #[serde(skip)]
    may_assume: bool,
}

fn only_the_program() -> Vec<String> {
    vec![PROGRAM.into()]
}

/// One line of the verdict on an attempt.
pub struct Finding {
    pub holds: bool,
    pub text: String,
}

impl Construct {
    pub fn may_edit(&self) -> bool {
        self.may_change.iter().any(|it| it == PROGRAM)
    }

    pub fn settings_allowed(&self) -> impl Iterator<Item = &String> {
        self.may_change.iter().filter(|it| *it != PROGRAM)
    }

    /// A student's copy of an assignment has no solutions, and then no `assume` counts.
    pub(super) fn study_solution(
        &mut self,
        host: &dyn Host,
        read: impl Fn(&str) -> Checked<Source>,
    ) {
        let solution = self.solution.as_ref().and_then(|file| read(file).ok());
        self.may_assume = solution.is_some_and(|source| {
            source.text().contains("assume")
                && super::compile(host, &source, &Settings::classroom())
                    .is_ok_and(|it| !assumptions(&it).is_empty())
        });
    }

    /// The task is done if every finding holds.
    pub fn judge(&self, given: &Rc<Recording>, attempt: &Rc<Recording>) -> Vec<Finding> {
        let broken = self.broken_rules(given, attempt).map(|text| Finding { holds: false, text });
        let unaided = self.without_added_assumptions(given, attempt);
        let aside = if unaided.is_some() { " (an added `assume` does not count)" } else { "" };
        let goals = self.goals.iter().map(|(words, claim)| {
            // The same input for everyone, so that counts of executed instructions can be compared.
            match claim.test(unaided.as_ref().unwrap_or(attempt), &self.draw_inputs("")[0]) {
                Ok((true, found)) => Finding { holds: true, text: format!("{words}: {found}") },
                Ok((false, found)) => Finding {
                    holds: false,
                    text: format!("{words}: {found}, and it must be {}{aside}", claim.wanted()),
                },
                Err(why) => Finding { holds: false, text: format!("{words}: {why}") },
            }
        });
        let output = match self.compare_behaviour(given, attempt) {
            Ok(()) => Finding { holds: true, text: "the output is still right".into() },
            Err(text) => Finding { holds: false, text },
        };
        broken.chain(goals).chain([output]).collect()
    }

    /// An `assume` can make any check go, and shows nothing. So the goals are measured without it.
    fn without_added_assumptions(
        &self,
        given: &Recording,
        attempt: &Recording,
    ) -> Option<Rc<Recording>> {
        let (mut allowed, mut added) = (assumptions(given), Vec::new());
        for (inst, text) in assumptions(attempt) {
            match allowed.iter().position(|it| it.1 == text) {
                Some(position) => _ = allowed.remove(position),
                None => added.push(inst),
            }
        }
        if self.may_assume || added.is_empty() {
            return None;
        }
        let mut module = attempt.lowered().clone();
        added.into_iter().for_each(|inst| module.edit().remove(inst));
        Some(Recording::new(module, attempt.source.clone(), attempt.settings.clone()))
    }

    /// Whether the outputs can be known beforehand, and a program that only prints them meets the goals.
    pub(super) fn is_met_by_constants(&self, host: &dyn Host, given: &Rc<Recording>) -> bool {
        if !self.may_edit() {
            return false;
        }
        let inputs = self.draw_inputs("");
        let run = |input: &String| behaviour(given.lowered(), &given.source, input, MAX_STEPS).ok();
        let outputs: Vec<String> = inputs
            .iter()
            .filter_map(run)
            .map(|it| String::from_utf8_lossy(&it.output).into())
            .collect();
        let is_drawn = self.inputs.iter().any(|it| it.contains("..="));
        let Some(first) = outputs.first() else { return false };
        if is_drawn && outputs.iter().any(|it| it != first) {
            return false;
        }
        let prints: String = first.lines().map(|line| format!("print({line:?});\n")).collect();
        let cheat = Source::new("constants.rung", format!("fn main() {{\n{prints}}}"));
        super::compile(host, &cheat, &given.settings).is_ok_and(|cheat| {
            self.goals.values().all(|claim| claim.test(&cheat, &inputs[0]).is_ok_and(|it| it.0))
        })
    }

    fn broken_rules(&self, given: &Recording, attempt: &Recording) -> impl Iterator<Item = String> {
        let turned = attempt.settings.knobs_turned_from(&given.settings);
        let forbidden = turned.filter(|knob| !self.may_change.contains(&knob.name));
        let names = series(forbidden.map(|knob| format!("--{}", knob.name)), "and");
        let edited = !self.may_edit() && code_of(&given.source).ne(code_of(&attempt.source));
        let settings = (!names.is_empty()).then(|| format!("{names} must stay as given"));
        settings.into_iter().chain(edited.then(|| "the program must stay as given".into()))
    }

    fn compare_behaviour(&self, given: &Rc<Recording>, attempt: &Rc<Recording>) -> Checked<()> {
        let optimized = attempt.optimized();
        // The inputs change with the attempt, so that it cannot be written to fit them.
        let mut inputs = self.draw_inputs(attempt.source.text());
        let can_run = |input: &String| {
            behaviour(given.lowered(), &given.source, input, MAX_STEPS / 10).is_ok()
        };
        inputs.extend(self.extreme_inputs().filter(can_run));
        for input in inputs {
            let on = if input.is_empty() { String::new() } else { format!("on input {input}, ") };
            let run = |module, source| {
                behaviour(module, source, &input, MAX_STEPS).map_err(|why| format!("{on}{why}"))
            };
            let right = run(given.lowered(), &given.source)?;
            // A false `assume` shows only before the optimizer has believed it.
            for module in [attempt.lowered(), &optimized] {
                run(module, &attempt.source)?
                    .difference_from(&right)
                    .map_or(Ok(()), |it| Err(format!("{on}{it}")))?;
            }
        }
        Ok(())
    }

    /// Each input with all of its ranges at their lower end, and at their upper, which a draw seldom hits.
    fn extreme_inputs(&self) -> impl Iterator<Item = String> {
        self.inputs.iter().filter(|it| it.contains("..=")).flat_map(|input| {
            [0, 1].map(|end| {
                let words =
                    input.split_whitespace().map(|word| word.split("..=").nth(end).unwrap_or(word));
                words.collect::<Vec<_>>().join(" ")
            })
        })
    }

    /// There is always at least one.
    fn draw_inputs(&self, seed: &str) -> Vec<String> {
        let (mut dice, mut drawn) = (Dice::new(&[seed]), Vec::new());
        for input in &self.inputs {
            for _ in 0..if input.contains("..=") { DRAWS } else { 1 } {
                let word = |word: &str| dice.within(word).map_or(word.into(), |it| it.to_string());
                drawn.push(input.split_whitespace().map(word).collect::<Vec<_>>().join(" "));
            }
        }
        if drawn.is_empty() { vec![String::new()] } else { drawn }
    }

    /// Whether the task fails as it is given, and passes with its solution.
    pub(super) fn check(
        &self,
        host: &dyn Host,
        given: &Rc<Recording>,
        solution: Option<Source>,
    ) -> Checked<()> {
        if let Some(name) =
            self.settings_allowed().find(|&name| KNOBS.iter().all(|it| it.name != *name))
        {
            let meant = suggestion(name, KNOBS.iter().map(|it| &*it.name).chain([PROGRAM]));
            return Err(format!(
                "may_change has \"{name}\", which is neither `{PROGRAM}` nor a setting{meant}"
            ));
        }
        if self.inputs.is_empty()
            && given.lowered().function_named(&Routine::Read.symbol()).is_some()
        {
            return Err(
                "the program reads, so the task needs `inputs` to check its output on".into()
            );
        }
        if self.judge(given, given).iter().all(|finding| finding.holds) {
            return Err("the task is done before anything is changed".into());
        }
        let settings =
            given.settings.with_flags(self.solution_settings.as_deref().unwrap_or(""))?;
        let solved = super::compile(host, solution.as_ref().unwrap_or(&given.source), &settings)?;
        let failed = self.judge(given, &solved).into_iter().find(|finding| !finding.holds);
        failed.map_or(Ok(()), |finding| Err(format!("the solution fails: {}", finding.text)))
    }
}

/// Each `assume` of a program, with its text.
fn assumptions(recording: &Recording) -> Vec<(Inst, String)> {
    let (module, mut found) = (recording.lowered(), Vec::new());
    for inst in module.definitions().flat_map(|func| module.insts_of(func)) {
        if module.intrinsic_called(inst) == Some(Intrinsic::Assume) {
            let text = recording.source.text().get(module[inst].span.bytes()).unwrap_or_default();
            found.push((inst, text.split_whitespace().collect()));
        }
    }
    found
}

/// The words of a program, without its line comments.
fn code_of(source: &Source) -> impl Iterator<Item = &str> {
    let comment = super::comment_in(source);
    let lines = source.text().lines().filter(move |line| !line.trim_start().starts_with(comment));
    lines.flat_map(str::split_whitespace)
}
