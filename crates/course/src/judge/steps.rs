//! The steps of someone's pass: the verdict on it, and then each change that it made.

use std::rc::Rc;

use phistep_ir::count;
use phistep_passes::outside::{self, Verdict as Told};
use phistep_steps::words::capitalized;
use phistep_steps::{Log, Recording, Settings};

use super::changes::Changes;
use super::{Demands, Judgement, Verdict, Version, judge_behaviour};

/// The stepper should open soon, so the given program may run only this many instructions.
const MAX_STEPS: u64 = 200_000_000;

/// `messages` is what the pass printed on standard error.
pub fn record(
    before: Version,
    after: &Version,
    inputs: &[String],
    messages: &str,
    settings: Settings,
) -> Rc<Recording> {
    let judgement = judge_behaviour(
        &before,
        after,
        &Demands { inputs, wants_ssa: false, max_steps: MAX_STEPS },
    );
    let parts = Changes::between(&before, after).parts;
    let changes = parts.iter().map(|part| part.difference.hunks.len()).sum();
    let finding = judgement.first_wrong_value.as_ref();
    let mut explanation = Vec::from_iter(finding.iter().flat_map(|it| it.text.clone()));
    explanation.extend(
        finding
            .filter(|it| !it.aligned)
            .iter()
            .flat_map(|it| it.slice_as_text().map(|line| format!("  {line}"))),
    );
    let told = Told {
        summary: format!("The pass made {}. {}", count(changes, "change"), summary(&judgement)),
        explanation,
        blamed: finding.and_then(|it| Some(it.change.as_ref()?.step)),
        messages: messages.lines().map(String::from).collect(),
    };
    let mut log = Log::recording();
    outside::record_result(&mut log, parts, told);
    Rc::new(Recording::new(before.source, settings, before.module, log))
}

fn summary(judgement: &Judgement) -> String {
    let problem = phistep_ir::printable(judgement.problem.as_deref().unwrap_or_default());
    match judgement.verdict {
        Verdict::Right => "The result behaves the same, on the inputs that it was given.".into(),
        Verdict::Differs => format!("The result behaves differently: {problem}."),
        Verdict::NotRun => format!("Its behaviour is not judged: {problem}."),
        _ => format!("The result is not well formed. {}.", capitalized(&problem)),
    }
}
