//! The steps of an *outside pass*: one that another program ran, and of which we know only the text before and after.
//!
//! The two texts are compared line by line, and each hunk of the difference is one step. We do not know the pass's
//! reasons, and the sentences do not pretend to.
//!
//! Myers, "An O(ND) difference algorithm and its variations", 1986.

mod difference;
mod panes;
mod sentences;

use std::rc::Rc;

use phistep_ir::{Func, Spot};
use phistep_steps::{CodeForm, Log, Pass, Run};
use rustc_hash::FxHashMap;

pub use self::difference::{Difference, destination, opcode};

/// The number of the step that shows the first change of a single pass. The one before it has the verdict.
pub const FIRST_CHANGE: usize = 2;

/// What is known of an outside pass.
#[derive(Clone)]
pub struct Description {
    pub name: String,
    /// A sentence on what the pass is for.
    pub purpose: String,
    /// Our own pass of the same kind.
    pub alike: Option<&'static Pass>,
}

/// A function's text after a pass. The first version of each function is its text before any pass.
pub struct Version {
    pub pass: Description,
    pub func: Func,
    /// It is `None` if the pass is known to have changed the function, but its text was not printed.
    pub lines: Option<Vec<Line>>,
    pub remarks: Vec<String>,
}

#[derive(Clone)]
pub struct Line {
    pub text: String,
    /// An instruction of the unoptimized program that has the same place in the source.
    pub origin: Option<Spot>,
}

/// A function, or the global variables, before and after a pass.
pub struct Part {
    pub name: String,
    /// `None` unless it is a function of the given program.
    pub func: Option<Func>,
    pub difference: Difference,
}

/// What running a pass and its result has shown.
pub struct Verdict {
    pub summary: String,
    /// The first wrong value, and the number of the step that it comes from.
    pub explanation: Vec<String>,
    pub blamed: Option<usize>,
    /// The lines that the pass printed on standard error.
    pub messages: Vec<String>,
}

pub struct Event {
    /// The run that begins with this event, if one does.
    begins: Option<Run>,
    change: Rc<Change>,
    step: Step,
}

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Step {
    /// A function's text before any pass.
    Given,
    Hunk(usize),
    NotPrinted,
    /// The verdict on a single pass.
    Verdict,
}

/// What one pass did to one function.
struct Change {
    pass: Description,
    /// It has no name if that is the function's own.
    part: Part,
    remarks: Vec<String>,
    verdict: Option<Rc<Verdict>>,
    /// The position of the hunk that the first wrong value comes from.
    blamed: Option<usize>,
}

/// Notes the steps of a single pass.
pub fn record_result(log: &mut Log, mut parts: Vec<Part>, verdict: Verdict) {
    static PASS: Pass = Pass {
        matters_without_edits: true,
        panes: panes::panes,
        code_form: CodeForm::Outside { alike: None },
        ..Pass::new("your-pass", |_| {}, &sentences::STORY)
    };
    let pass = Description { name: "The pass".into(), purpose: String::new(), alike: None };
    let (verdict, mut first_step) = (Rc::new(verdict), FIRST_CHANGE);
    // The verdict is shown beside the first function that has changed, or else beside the last.
    let last = parts.pop();
    parts.retain(|part| !part.difference.hunks.is_empty());
    for (position, part) in parts.into_iter().chain(last).enumerate() {
        let (hunks, remarks) = (part.difference.hunks.len(), Vec::new());
        let blamed = verdict.blamed.and_then(|step| step.checked_sub(first_step));
        let change = Rc::new(Change {
            pass: pass.clone(),
            part,
            remarks,
            verdict: Some(verdict.clone()),
            blamed,
        });
        if position == 0 {
            log.note(|| Event {
                begins: Some((&PASS).into()),
                change: change.clone(),
                step: Step::Verdict,
            });
        }
        for hunk in 0..hunks {
            log.note(|| Event { begins: None, change: change.clone(), step: Step::Hunk(hunk) });
        }
        first_step += hunks;
    }
}

/// Notes the steps of a pipeline, which lead through the versions.
pub fn record(log: &mut Log, versions: Vec<Version>) {
    let mut texts: FxHashMap<Func, Vec<Line>> = FxHashMap::default();
    let mut latest_runs: FxHashMap<String, Run> = FxHashMap::default();
    let mut current: Option<Run> = None;
    for Version { pass, func, lines, remarks } in versions {
        let old = texts.remove(&func);
        let is_printed = lines.is_some();
        let new = lines.or(old.clone()).unwrap_or_default();
        let difference = Difference::between(old.as_ref().unwrap_or(&new), new.clone());
        texts.insert(func, difference.new.clone());
        let steps = match old {
            None => vec![Step::Given],
            Some(_) if !is_printed => vec![Step::NotPrinted],
            Some(_) => (0..difference.hunks.len()).map(Step::Hunk).collect(),
        };
        let part = Part { name: String::new(), func: Some(func), difference };
        let change = Rc::new(Change { pass, part, remarks, verdict: None, blamed: None });
        for step in steps {
            let mut begins = None;
            if current.is_none_or(|it| it.pass.name != change.pass.name) {
                let next = match latest_runs.get(&change.pass.name) {
                    Some(&run) => Run { number: run.number + 1, ..run },
                    None => declare(&change.pass).into(),
                };
                latest_runs.insert(change.pass.name.clone(), next);
                (current, begins) = (Some(next), Some(next));
            }
            log.note(|| Event { begins, change: change.clone(), step });
        }
    }
}

/// The stepper needs a `Pass` that lives for ever, as our own do. There are only a few dozen.
fn declare(description: &Description) -> &'static Pass {
    Box::leak(Box::new(Pass {
        matters_without_edits: true,
        panes: panes::panes,
        code_form: CodeForm::Outside { alike: description.alike },
        ..Pass::new(description.name.clone().leak(), |_| {}, &sentences::STORY)
    }))
}
