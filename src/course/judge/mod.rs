//! Judges someone else's pass, by the program before it and the program after: whether that is well
//! formed, whether it does the same, and how good it is. [`sets`] judges someone else's analysis.

mod form;
mod missed;
pub mod sets;

use serde::Serialize;

pub use self::missed::Missed;
use super::behaviour::{Behaviour, Trial};
use crate::bril::{self, Rigour};
use crate::ir::Module;
use crate::pipeline::Language;
use crate::source::{Diagnostic, Source, count};

/// Of the program as it was given.
const MAX_OUTPUT: usize = 64 << 20;
/// A pass may make a program this many times slower before that counts as an endless loop.
const PATIENCE: u64 = 20;
const LEAST_STEPS: u64 = 10_000_000;

/// A program that has been read.
pub struct Version {
    pub source: Source,
    pub language: Language,
    pub module: Module,
}

pub struct Demands<'a> {
    /// If there is none, the program's own comment gives one.
    pub inputs: &'a [String],
    pub wants_ssa: bool,
    pub max_steps: u64,
}

/// A field is `None` where that was not looked at.
#[derive(Default, Serialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// What is wrong, or why it could not be judged.
    pub problem: Option<String>,
    pub well_formed: Option<bool>,
    pub ssa: Option<bool>,
    pub runs: Vec<Run>,
    pub missed: Vec<Missed>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    #[default]
    Right,
    /// It is well formed, but the given program cannot be run to compare with.
    NotRun,
    Malformed,
    NotSsa,
    Differs,
    FilterFailed,
    /// The given program cannot be read, which is no fault of the pass.
    BadInput,
}

#[derive(Serialize)]
pub struct Run {
    pub input: String,
    pub same: bool,
    /// The instructions executed. Bril is counted in its own.
    pub before: u64,
    pub after: Option<u64>,
}

impl Verdict {
    pub fn passes(self) -> bool {
        matches!(self, Verdict::Right | Verdict::NotRun)
    }
}

impl Judgement {
    pub fn failed(verdict: Verdict, problem: String) -> Judgement {
        let well_formed = (verdict == Verdict::Malformed).then_some(false);
        Judgement { verdict, problem: Some(problem), well_formed, ..Judgement::default() }
    }
}

pub fn judge(before: &Version, after: &Version, demands: &Demands<'_>) -> Judgement {
    if let Some(fault) = form::lost_variable(before, after) {
        return Judgement::failed(Verdict::Malformed, after.place(&fault));
    }
    let mut judgement = Judgement { well_formed: Some(true), ..Judgement::default() };
    let not_ssa = demands.wants_ssa.then(|| form::breach_of_ssa(after));
    judgement.ssa = not_ssa.as_ref().map(Option::is_none);
    compare_runs(before, after, demands, &mut judgement);
    if let Some(breach) = not_ssa.flatten().filter(|_| judgement.verdict.passes()) {
        (judgement.verdict, judgement.problem) = (Verdict::NotSsa, Some(after.place(&breach)));
    }
    if judgement.verdict.passes() {
        judgement.missed = missed::in_result(after);
    }
    judgement
}

fn compare_runs(
    before: &Version,
    after: &Version,
    demands: &Demands<'_>,
    judgement: &mut Judgement,
) {
    let stated = [before.stated_input()];
    let inputs = if demands.inputs.is_empty() { &stated[..] } else { demands.inputs };
    let (given, result) = (before.to_run(), after.to_run());
    for input in inputs {
        let on = if input.is_empty() {
            "with no input".into()
        } else {
            format!("on the input `{input}`")
        };
        let right = match before.run(&given, input, demands.max_steps, MAX_OUTPUT) {
            Ok(right) => right,
            Err(why) => {
                judgement.verdict = Verdict::NotRun;
                judgement.problem = Some(format!("{on}, the program fails before the pass: {why}"));
                continue;
            }
        };
        let steps = right.outcome.instructions.saturating_mul(PATIENCE).max(LEAST_STEPS);
        let found = after.run(&result, input, steps, 2 * right.output.len() + (1 << 20));
        let difference = match &found {
            Ok(found) => difference(found, &right, after.language),
            Err(why) => Some(format!("it fails: {why}")),
        };
        judgement.runs.push(Run {
            input: input.clone(),
            same: difference.is_none(),
            before: before.executed(&right),
            after: found.ok().map(|it| after.executed(&it)),
        });
        if let Some(difference) = difference {
            (judgement.verdict, judgement.problem) =
                (Verdict::Differs, Some(format!("{on}, {difference}")));
            return;
        }
    }
}

fn difference(found: &Behaviour, right: &Behaviour, language: Language) -> Option<String> {
    let leaked = found.outcome.unfreed.saturating_sub(right.outcome.unfreed);
    match (found.difference_from(right), found.line_differing_from(right)) {
        (Some(text), Some(line)) => Some(format!("{text}, in line {line} of the output")),
        // Bril counts that as an error.
        (None, _) if leaked > 0 && language == Language::Bril => {
            Some(format!("it ends with {} that it has not freed", count(leaked, "object")))
        }
        (text, _) => text,
    }
}

impl Version {
    /// From the comments that begin with `stdin:`.
    fn stated_input(&self) -> String {
        let comments = self.source.text().lines().filter_map(|line| {
            let comment =
                line.trim_start().strip_prefix("//").or(line.trim_start().strip_prefix(';'))?;
            Some(comment.trim_start().strip_prefix("stdin:")?.trim())
        });
        comments.collect::<Vec<_>>().join("\n")
    }

    /// Bril is lowered again, so as to count its instructions and to notice a variable with no value.
    fn to_run(&self) -> Module {
        let watchful = (self.language == Language::Bril)
            .then(|| bril::compile(&self.source, Rigour::Watchful));
        watchful.and_then(Result::ok).unwrap_or_else(|| self.module.clone())
    }

    fn run(
        &self,
        module: &Module,
        input: &str,
        max_steps: u64,
        max_output: usize,
    ) -> Result<Behaviour, String> {
        let is_bril = self.language == Language::Bril;
        if is_bril {
            bril::check_arguments(
                &self.source,
                &Vec::from_iter(input.split_whitespace().map(String::from)),
            )?;
        }
        let trial = Trial { input, is_bril, max_steps, max_output };
        trial.run(module, &self.source).map_err(|fault| self.place(&fault))
    }

    fn executed(&self, run: &Behaviour) -> u64 {
        match self.language {
            Language::Bril => run.outcome.source_instructions,
            _ => run.outcome.instructions,
        }
    }

    fn place(&self, fault: &Diagnostic) -> String {
        located(&self.source, fault)
    }
}

/// A mistake on one line, with the code that it is about, since a filter's output is in no file.
pub fn located(source: &Source, fault: &Diagnostic) -> String {
    match source.line_of(fault.span) {
        Some(line) => format!(
            "{} (line {line}: `{}`)",
            fault.message,
            missed::quoted(source, line, fault.span)
        ),
        None => fault.message.clone(),
    }
}
