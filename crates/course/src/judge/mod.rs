//! Judges someone else's pass by comparing the program before it with the result: whether the result is well formed,
//! whether it behaves the same, and how well it is optimized. [`sets`] judges someone else's analysis.

mod blame;
mod changes;
mod form;
mod inputs;
mod missed;
mod runs;
pub mod sets;
pub mod steps;

use phistep_driver::Language;
use phistep_interp::Poison;
use phistep_ir::{Diagnostic, Module, Source};
use serde::Serialize;

pub use self::blame::Finding;
use self::changes::Changes;
pub use self::missed::Missed;
use crate::behaviour::Runnable;

/// A program that has been read.
pub struct Version {
    pub source: Source,
    pub language: Language,
    pub module: Module,
}

pub struct Demands<'a> {
    /// The inputs to run on. If there are none, a comment in the program gives one, or else some are generated.
    pub inputs: &'a [String],
    pub wants_ssa: bool,
    pub max_steps: u64,
}

/// A field is `None` if that aspect was not checked.
#[derive(Default, Serialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// What is wrong, or why the result could not be judged.
    pub problem: Option<String>,
    pub well_formed: Option<bool>,
    pub ssa: Option<bool>,
    pub runs: Vec<Run>,
    /// The inputs that we generated, and that both versions were run on.
    pub seeded_inputs: Vec<String>,
    pub first_wrong_value: Option<Finding>,
    pub missed: Vec<Missed>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    #[default]
    Right,
    /// The result is well formed, but the interpreter cannot compare it with the given program.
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
    /// How many instructions were executed. A Bril program is counted in Bril instructions.
    pub before: u64,
    pub after: Option<u64>,
}

impl Verdict {
    /// Whether nothing has been found wrong with the result.
    fn is_unrefuted(self) -> bool {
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
    let mut judgement = judge_behaviour(before, after, demands);
    if judgement.verdict.is_unrefuted() {
        judgement.missed = missed::in_result(after);
    }
    judgement
}

/// Judges all but how well the result is optimized.
fn judge_behaviour(before: &Version, after: &Version, demands: &Demands<'_>) -> Judgement {
    if let Some(fault) = form::fault(before, after) {
        return Judgement::failed(Verdict::Malformed, located(&after.source, &fault));
    }
    let mut judgement = Judgement { well_formed: Some(true), ..Judgement::default() };
    let not_ssa = demands.wants_ssa.then(|| form::breach_of_ssa(before, after));
    judgement.ssa = not_ssa.as_ref().map(Option::is_none);
    runs::compare(before, after, demands, &mut judgement);
    if let Some(run) = judgement.runs.iter().find(|run| !run.same) {
        judgement.first_wrong_value = first_wrong_value(before, after, &run.input);
    }
    if let Some(breach) = not_ssa.flatten().filter(|_| judgement.verdict.is_unrefuted()) {
        (judgement.verdict, judgement.problem) =
            (Verdict::NotSsa, Some(located(&after.source, &breach)));
    }
    judgement
}

/// As for the verdict, what the result never sets holds junk, and if that shows nothing, zeros.
fn first_wrong_value(before: &Version, after: &Version, input: &str) -> Option<Finding> {
    let changes = Changes::between(before, after);
    let plain = |it: &Version| Runnable::plain(it.module.clone(), &it.source, it.language);
    let strict = |it: &Version| match it.language {
        Language::Bril if !changes.is_bril => plain(it),
        _ => Runnable::strict(&it.module, &it.source, it.language),
    };
    let given = strict(before).for_stepping(input)?;
    let results = [strict(after).with_poison(Poison::Junk), plain(after)];
    results.iter().find_map(|result| blame::find(&changes, [&given, &result.for_stepping(input)?]))
}

/// Formats a mistake as one line that quotes the code, since a filter's output is not in any file.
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
