//! Puts a cause, its remedy and the solver's chain together, for a value, a call or a line.

use std::rc::Rc;

use super::causes::{Diagnosis, Loss};
use super::remedies::Help;
use super::scene::Scene;
use super::{Answer, Link, about_block, about_cell, about_clones, clones};
use crate::analysis::Cell;
use crate::events::specialize::Event as Specialize;
use crate::events::{Fate, Narrated};
use crate::ir::{Exact, Func, Inst, Op, Spot, Value};
use crate::narration::capitalized;
use crate::passes::inline::{self, Ledger};
use crate::settings::{Pass, Settings};
use crate::trace::descent::Descent;
use crate::trace::report::{Remark, Subject};
use crate::trace::{Cursor, Recording};

const CONFIRMED: &str = "(confirmed by running that)";

impl Scene<'_> {
    pub(super) fn cursor(&self) -> Cursor {
        let mut cursor = Cursor::new(self.recording);
        cursor.seek(self.solved.index - 1);
        cursor
    }

    /// Why a value has its state, or a block can or cannot run.
    pub fn answer(&self, spot: Spot) -> Answer {
        let module = self.module;
        let value = match (spot, spot.value()) {
            (Spot::Block(block), _) if self.solved.state.solving.executable[block] => {
                // A block stays because of the test that leads to it.
                let tree = self.analyses.dominators(module, module.function_of(block));
                let dominators = std::iter::successors(Some(block), |&it| tree.parent(it));
                let mut tests = dominators
                    .skip(1)
                    .map(|it| module.terminator(it))
                    .filter(|&it| matches!(module[it].op, Op::Branch | Op::Switch(_)));
                let own = about_block(&self.cursor(), block);
                let Some(condition) = tests.next().and_then(|it| Spot::of(module[it].operands[0]))
                else {
                    return own;
                };
                let chain = self.answer(condition);
                return Answer {
                    title: own.title,
                    links: [own.links, chain.links].concat(),
                    ..chain
                };
            }
            (Spot::Block(block), _) => return about_block(&self.cursor(), block),
            (_, value) => value.expect("only a block is no value"),
        };
        let whole = Cell::of(value);
        let cell = if value.is_local() {
            whole.split(module, module.type_of(value)).next().unwrap_or(whole)
        } else {
            whole
        };
        let chain = about_cell(&self.cursor(), cell);
        if cell.field.is_some() || !value.is_local() || !self.solved.can_run(value) {
            return chain;
        }
        let Some(diagnosis) = self.diagnose(value) else { return chain };
        Answer { remedies: self.remedies(value, &diagnosis), cause: Some(diagnosis.text), ..chain }
    }

    fn remedies(&self, value: Value, diagnosis: &Diagnosis) -> Vec<String> {
        let (question, given) = (self.question(value), &self.recording.settings);
        let flags = |settings: &Settings| settings.differences_from(given).join(" ");
        if let Some(remedy) = &diagnosis.remedy {
            let known = remedy.knowledge;
            let is_check = self
                .module
                .users(value)
                .any(|user| self.recording.check_at(self.module, user).is_some());
            let outcome = match known.state.range() {
                _ if is_check => "the check goes".into(),
                Some(range) if known.size > 0 => format!("it is {range}"),
                _ if known.size == 0 => "this code goes".into(),
                _ => "it is known".into(),
            };
            let mut usual = given.clone();
            if remedy.helps.contains(Help::UsualSolver) {
                usual = question.settings_with(Help::UsualSolver.into());
            }
            let changes = [
                ("without", given.differences_from(&usual)),
                ("with", remedy.settings.differences_from(&usual)),
            ];
            let changes = changes
                .iter()
                .filter(|it| !it.1.is_empty())
                .map(|(word, flags)| format!("{word} {}", flags.join(" ")));
            let mut remedies = vec![format!(
                "{} {outcome} {CONFIRMED}.",
                capitalized(&changes.collect::<Vec<_>>().join(" and "))
            )];
            if remedy.helps.contains(Help::Bounds)
                && let Some(patient) = question.least_widen(remedy)
            {
                remedies.push(format!(
                    "{} does as well, by letting LLVM's own solver go round more often.",
                    flags(&patient)
                ));
            }
            return remedies;
        }
        if let Loss::Callers(func) = diagnosis.loss
            && !self.recording.inquiry().own.decides_some(&question.identity)
        {
            let by_inlining = verdicts(self.recording, func)
                .into_iter()
                .filter_map(|(_, it)| it.ledger())
                .map(|it| inlining_settings(given, it));
            let by_cloning = clones::remedies(self.recording, &self.module[func].name.as_text());
            for settings in by_cloning.into_iter().chain(by_inlining).take(4) {
                let is_whole = question.within(&settings, Exact::ONE).is_some();
                if is_whole || self.recording.trial(&settings).decides_some(&question.identity) {
                    let whom = if is_whole { "each call" } else { "some calls" };
                    return vec![format!(
                        "With {} it is known for {whom} {CONFIRMED}.",
                        flags(&settings)
                    )];
                }
            }
        }
        match diagnosis.loss {
            Loss::FoundLater | Loss::Undefined => Vec::new(),
            _ => vec![format!(
                "Neither --preset sharp nor another run of the solver decides it{}.",
                self.at_best(value)
            )],
        }
    }

    /// What the sharpest solver knows of a comparison's operands, where that is anything.
    fn at_best(&self, value: Value) -> String {
        let operands = self
            .module
            .definition(value)
            .filter(|it| matches!(it.op, Op::Compare(_)))
            .map_or(&[][..], |it| &it.operands);
        let narrower = operands.iter().filter(|it| it.is_local()).find_map(|&operand| {
            let question = self.question(operand);
            let known = question
                .within(&question.settings_with(question.available()), question.known.size)?;
            Some(format!("; at best, {} is {}", self.words.name(operand), known.state.range()?))
        });
        narrower.unwrap_or_default()
    }
}

/// The answers about a line: for each remark on it, and each other test there. Causes come first.
pub fn about_line(recording: &Rc<Recording>, line: usize) -> Vec<Answer> {
    let own = &recording.inquiry().own;
    let remarks: Vec<&Remark> =
        recording.all_remarks().iter().filter(|it| it.is_about(line)).collect();
    let (urgent, others): (Vec<&Remark>, Vec<&Remark>) =
        remarks.iter().partition(|it| it.fate.stays() && it.fate != Fate::Needed);
    let on_line = |inst: &Inst| recording.source.line_of(own.last[*inst].span) == Some(line);
    let left: Vec<Inst> =
        own.last.definitions().flat_map(|func| own.last.insts_of(func)).filter(on_line).collect();

    let mut answers: Vec<Answer> = urgent.iter().map(|it| about_remark(recording, it)).collect();
    let has_kept_test = urgent.iter().any(|it| matches!(it.subject, Subject::Solved(_)));
    let is_test =
        |inst: &&Inst| matches!(own.last[**inst].op, Op::Branch | Op::Switch(_) | Op::Select);
    let mut asked: Vec<Value> = left
        .iter()
        .filter(is_test)
        .map(|&it| own.last[it].operands[0])
        .filter(|_| !has_kept_test)
        .collect();
    if asked.is_empty() && !has_kept_test {
        let is_named = |inst: &&Inst| {
            matches!(own.last[**inst].op, Op::Compare(_))
                || own.last_solved((**inst).into()).is_some_and(|(solved, value)| {
                    !matches!(own.last[**inst].op, Op::Alloca { .. })
                        && recording.words(&solved.state).variable_holding(value).is_some()
                })
        };
        asked = left.iter().filter(is_named).map(|&it| it.into()).collect();
    }
    for (solved, value) in asked.into_iter().filter_map(|it| own.last_solved(it)) {
        let scene = Scene::new(recording, solved);
        let answer = Spot::of(value).map(|spot| Answer {
            title: format!("{} is not known", scene.words.name(value)),
            ..scene.answer(spot)
        });
        // Each copy of the line has much the same answer.
        answers.extend(
            answer.filter(|new| answers.iter().all(|old| old.headline() != new.headline())),
        );
    }
    answers.extend(others.iter().map(|it| about_remark(recording, it)));
    if answers.is_empty() {
        let lowered = recording.lowered();
        let had_code =
            lowered.definitions().flat_map(|func| lowered.insts_of(func)).any(|it| on_line(&it));
        answers.push(Answer::titled(match (had_code, left.is_empty()) {
            (false, _) => format!("Line {line} gave no code: it needs none, or the front end has dealt with it"),
            (true, true) => format!("Line {line} has no code left: its values go straight to their uses, or nothing uses them"),
            (true, false) => format!("Line {line} stays: it has no test to decide, and no pass gave a verdict on it"),
        }));
    }
    answers
}

pub fn about_remark(recording: &Rc<Recording>, remark: &Remark) -> Answer {
    let (own, mut cursor) = (&recording.inquiry().own, Cursor::new(recording));
    let solved = own.solved.iter().find(|it| it.run.number == remark.run.number);
    let answer = match (remark.subject, solved) {
        (Subject::Solved(spot), Some(solved)) => Scene::new(recording, solved).answer(spot),
        (Subject::Call(call), _) => {
            let mut answers = about_call(recording, call);
            if matches!(remark.fate, Fate::Cloned | Fate::NotCloned) {
                answers.reverse();
            }
            Answer::joined(answers)
        }
        _ => Answer::default(),
    };
    cursor.seek(remark.index);
    let step = answer.links.is_empty().then(|| Link::here(&cursor, cursor.sentence()));
    let links = answer.links.into_iter().chain(step).collect();
    // The remark has the cause in it.
    Answer { title: remark.text.clone(), cause: None, links, ..answer }
}

/// Why a call was or was not inlined, and cloned for.
pub fn about_call(recording: &Rc<Recording>, call: Inst) -> Vec<Answer> {
    let own = &recording.inquiry().own;
    let is_it = |event: &inline::Event| own.descent.ancestors(call).any(|it| it == event.call);
    let events = recording.events().iter().enumerate();
    let verdicts = events.filter_map(|(index, it)| {
        Some((index, it.downcast::<inline::Event>().filter(|it| is_it(it))?.clone()))
    });
    let mut answers = about_inlining(recording, verdicts.collect());
    let was_offered = |&it: &Inst| {
        recording.events().iter().any(|event| {
        matches!(event.downcast(), Some(&(Specialize::Candidate { call, .. } | Specialize::CandidateShared { call, .. })) if call == it)
    })
    };
    let offered = own.descent.ancestors(call).find(was_offered);
    if let Some(callee) = own.last[call].named_callee().and_then(|it| own.last.lineage(it).last())
        && (offered.is_some() || answers.is_empty())
    {
        let cloning =
            about_clones(recording, &own.last[callee].name.as_text(), offered.or(Some(call)));
        answers.extend(Some(cloning).filter(|it| !it.links.is_empty()));
    }
    answers
}

/// The same for all the calls of a function. What was refused comes first.
pub fn about_function(recording: &Rc<Recording>, func: Func) -> Vec<Answer> {
    let module = &recording.inquiry().own.last;
    let cloning = about_clones(recording, &module[func].name.as_text(), None);
    let mut answers = about_inlining(recording, verdicts(recording, func));
    let had_candidate = recording.events().iter().any(|event| {
        matches!(event.downcast(), Some(&Specialize::Candidate { func: it, .. }) if it == func)
    });
    let is_refused = answers.first().is_some_and(|it| it.cause.is_some());
    answers.insert(if is_refused && !had_candidate { answers.len() } else { 0 }, cloning);
    answers
}

/// What the inliner said of the calls of a function.
fn verdicts(recording: &Rc<Recording>, func: Func) -> Vec<(usize, inline::Event)> {
    let module = &recording.inquiry().own.last;
    let events = recording.events().iter().enumerate();
    let inlining = events
        .filter_map(|(index, event)| Some((index, event.downcast::<inline::Event>()?.clone())));
    inlining.filter(|(_, it)| module[it.call].named_callee() == Some(func)).collect()
}

fn about_inlining(recording: &Rc<Recording>, verdicts: Vec<(usize, inline::Event)>) -> Vec<Answer> {
    let (mut cursor, mut answers) = (Cursor::new(recording), Vec::new());
    for (index, event) in verdicts {
        if matches!(event.step, inline::Step::Inlined | inline::Step::CalleeRemoved(_)) {
            continue;
        }
        let words = recording.words(cursor.at(index).state());
        let call =
            capitalized(&format!("{}{}", words.quote(event.call), words.on_line(event.call)));
        let cause = event
            .remark(&words)
            .and_then(|(_, text)| Some(text.split_once(": ")?.1.trim_end_matches('.').to_string()));
        let title = format!("{call} is {}inlined", if cause.is_some() { "not " } else { "" });
        let remedies = event
            .ledger()
            .filter(|it| !it.pays())
            .and_then(|ledger| inlining_remedy(recording, event.call, ledger));
        let links = vec![Link::here(&cursor, cursor.sentence())];
        // Each copy of a call has much the same verdict.
        if answers
            .iter()
            .any(|it: &Answer| it.title == title && it.cause == cause && cause.is_some())
        {
            continue;
        }
        answers.push(Answer {
            title,
            cause,
            remedies: remedies.into_iter().collect(),
            links,
            root: None,
        });
    }
    answers.sort_by_key(|it| it.cause.is_none());
    answers
}

/// The least threshold under which the cost would fall. A body with no branch gets half as much again.
fn inlining_settings(given: &Settings, ledger: Ledger) -> Settings {
    let share =
        if ledger.straight_bonus > 0 { (ledger.cost() + 1) * 2 / 3 + 1 } else { ledger.cost() + 1 };
    Settings { inline_threshold: share.clamp(0, u32::MAX.into()) as u32, ..given.clone() }
}

fn inlining_remedy(recording: &Rc<Recording>, call: Inst, ledger: Ledger) -> Option<String> {
    let (settings, own) =
        (inlining_settings(&recording.settings, ledger), &recording.inquiry().own);
    let again = recording.again_through(settings.clone(), Pass::INLINE);
    let (origin, descent) = (own.descent.origin(call), Descent::of(&again));
    let mut verdicts = again.events().iter().filter_map(|it| it.downcast::<inline::Event>());
    let is_inlined =
        verdicts.any(|it| it.step == inline::Step::Inlined && descent.origin(it.call) == origin);
    is_inlined.then(|| {
        format!("With --inline-threshold={} it is inlined {CONFIRMED}.", settings.inline_threshold)
    })
}
