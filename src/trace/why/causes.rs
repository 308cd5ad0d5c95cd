//! Names where a fact was lost.
//!
//! The solver's own chain of causes shows where vagueness came in, which is mostly the program's input. That
//! is seldom the answer: `lo < len` is true after `lo <= hi && hi < len`, whatever the input. So we first ask
//! for a [second opinion](super::remedies). The least setting that finds more tells what kind of fact was
//! lost, and the nearest such place among the value's sources tells where. If none finds more, the nearest
//! thing that no solver of this kind can see is to blame, or else the value really varies.

use super::remedies::{Help, Question, Remedy};
use super::scene::{Follow, Scene};
use crate::analysis::relations::{self, Memory};
use crate::analysis::{Analyses, Lattice, guards};
use crate::events::solver::{Cause, Opaque};
use crate::events::{Event, ssa};
use crate::ir::{BinaryOp, Constant, Func, Inst, Op, Param, Value};
use crate::settings::Pass;
use crate::words::list;

/// How many of the nearest comparisons are tried for a proof through memory.
const MAX_COMPARED: usize = 2;

pub struct Diagnosis {
    pub loss: Loss,
    /// A clause, such as "the counter `i` was widened".
    pub text: String,
    pub remedy: Option<Remedy>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// Some setting finds more.
    NotFound,
    /// More is true, but no setting finds it.
    Coarse,
    Memory,
    Undefined,
    /// Cloning or inlining this function may tell its calls apart.
    Callers(Func),
    Varies,
    /// A later run of the solver knows more.
    FoundLater,
}

impl Diagnosis {
    fn of(loss: Loss, text: String) -> Diagnosis {
        Diagnosis { loss, text, remedy: None }
    }

    /// With the flags that help, where those are short.
    pub fn with_flags(&self, scene: &Scene<'_>) -> String {
        match &self.remedy {
            Some(remedy) if remedy.helps.is_disjoint(Help::AnotherRun | Help::UsualSolver) => {
                let flags = remedy.settings.differences_from(&scene.recording.settings).join(" ");
                format!("{}. {flags} would decide it", self.text)
            }
            _ => self.text.clone(),
        }
    }
}

impl Scene<'_> {
    pub fn question(&self, value: Value) -> Question<'_> {
        let own = &self.recording.inquiry().own;
        let identity = own.identity(self.module, value);
        let here = self.solved.knowledge(value);
        let known = own.knowledge(&identity).filter(|best| best.size < here.size).unwrap_or(here);
        Question { recording: self.recording, identity, known }
    }

    /// `None` for a value that is known, and rightly so.
    pub fn diagnose(&self, value: Value) -> Option<Diagnosis> {
        let state = self.solved.knowledge(value).state;
        if let Some(text) = self.about_undef(value, state) {
            return Some(Diagnosis::of(Loss::Undefined, text));
        }
        if !state.varies() {
            return None;
        }
        let question = self.question(value);
        if question.known.size <= 1 {
            let (run, state) = (question.known.run, question.known.state);
            let text = if run == self.solved.run {
                "the calls disagree, but it is known in each clone of this function".into()
            } else if state.range().is_some() {
                let found = self.words.lattice(state);
                format!("this run of the solver cannot tell, but {run} finds that it is {found}")
            } else {
                format!("this run of the solver cannot tell, but {run} decides it")
            };
            return Some(Diagnosis::of(Loss::FoundLater, text));
        }
        self.missed_chance(value, &question).or_else(|| Some(self.without_remedy(value)))
    }

    /// If more can be known than the solver found.
    pub fn missed_chance(&self, value: Value, question: &Question<'_>) -> Option<Diagnosis> {
        let remedy = question.least_remedy();
        // A list of the possible numbers says more than their bits do.
        if remedy.as_ref().is_none_or(|it| it.helps == Help::Bits)
            && let Some(text) = self.about_coarse_range(value)
        {
            let loss = if remedy.is_some() { Loss::NotFound } else { Loss::Coarse };
            return Some(Diagnosis { loss, text, remedy });
        }
        let remedy = remedy?;
        let clauses: Vec<String> =
            remedy.helps.iter().rev().map(|help| self.lost_without(help, value, &remedy)).collect();
        Some(Diagnosis { loss: Loss::NotFound, text: clauses.join("; and "), remedy: Some(remedy) })
    }

    fn about_coarse_range(&self, value: Value) -> Option<String> {
        let (coarse, members) = self.possible(value).filter(|it| it.members.len() == 1)?.coarse?;
        let (name, range) =
            (self.words.name(coarse), self.words.lattice(self.solved.state_of(coarse.into())));
        let members = list(members.iter().map(ToString::to_string)).replace(" and ", " or ");
        Some(format!(
            "a range is too coarse for {name}{}: it can only be {members}, but is taken to be {range}",
            self.on_line(coarse)
        ))
    }

    /// What went wrong for want of a setting.
    fn lost_without(&self, help: Help, value: Value, remedy: &Remedy) -> String {
        let slice = self.slice(value, Follow::VagueAndTests);
        let (own, trial) = (&self.recording.inquiry().own, &remedy.outcome);
        // Each instruction here, with what stands for it where the remedy has been tried.
        let mut sharpened = slice.iter().filter_map(|&it| {
            let identity = own.identity(self.module, it);
            let (solved, theirs) = trial.solved.iter().find_map(|solved| {
                let instances = trial.instances(&solved.state.module, &identity);
                Some((solved, instances.into_iter().find(|&it| solved.is_sharpened(it))?))
            })?;
            let tests = solved
                .implied_by(&Analyses::default(), theirs)
                .filter(|_| remedy.helps.contains(Help::Implied));
            Some((
                it.as_inst()?,
                tests.map(|tests| {
                    Vec::from_iter(tests.into_iter().map(|it| trial.descent.origin(it)))
                }),
            ))
        });
        match help {
            Help::UsualSolver => "these settings switch off a part of the solver that it needs".into(),
            Help::Bounds => match slice.iter().find(|&&it| self.is_widened(it)) {
                Some(&widened) => {
                    // A counter may be widened at any of its phis, but people know it by its loop.
                    let name = self.words.name(widened);
                    match slice.iter().find(|&&it| self.goes_round(it) && self.words.name(it) == name) {
                        Some(&counter) => format!("the counter {name} of the loop{} was widened", self.where_made(counter)),
                        None => format!("{name}{} was widened", self.where_made(widened)),
                    }
                }
                None => "a range that it depends on was widened".into(),
            },
            Help::Bits => match sharpened.find(|(_, tests)| tests.is_none()) {
                Some((inst, _)) => self.about_bits(inst),
                None => "a range cannot say which bits are set".into(),
            },
            Help::Implied => match sharpened.find_map(|(inst, tests)| Some((inst, tests?))) {
                Some((inst, tests)) => self.about_relation(inst, &tests),
                None => "ranges cannot relate two variables".into(),
            },
            Help::AnotherRun => match slice.iter().filter_map(|it| it.as_inst()).find(|&it| self.is_unseen_load(it)) {
                Some(load) if self.about_load(load).contains("never runs") => {
                    format!("it takes another run of the solver: {}", self.about_load(load))
                }
                Some(load) => format!(
                    "it takes another run of the solver: `{}` is read from memory, and only a later pass finds what is there",
                    self.words.spell_place(self.module[load].operands[0])
                ),
                None => "it takes another run of the solver, on the code that the later passes have made".into(),
            },
        }
    }

    fn about_bits(&self, inst: Inst) -> String {
        let data = &self.module[inst];
        let operand = data.operands.iter().copied().find(|&it| self.solved.state_of(it).varies());
        let name = operand.map_or("it".into(), |it| self.words.name(it));
        match data.op {
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), _)
                if self.solved.state_of(inst.into()) == Lattice::Overdefined
                    || self.solved.range_of(inst.into()).size() > 256 =>
            {
                format!(
                    "the rule for `{op}` on ranges is too coarse for {}{}; its bits tell more",
                    self.words.quote(inst),
                    self.on_line(inst)
                )
            }
            _ => format!(
                "a range cannot say which bits of {name} are set, as {} needs",
                self.words.quote(inst)
            ),
        }
    }

    /// `compare` follows from `tests`, but the solver did not see that.
    fn about_relation(&self, compare: Inst, tests: &[Inst]) -> String {
        let is_between_variables = |inst: Inst| {
            self.module[inst]
                .operands
                .iter()
                .all(|&it| it.is_local() && self.solved.state_of(it).as_constant().is_none())
        };
        let tests: Vec<Inst> = tests
            .iter()
            .copied()
            .filter(|&it| self.recording.lowered().contains_inst(it))
            .collect();
        if tests.is_empty() {
            format!(
                "ranges cannot relate two variables: one side of {} is computed from the other",
                self.words.quote(compare)
            )
        } else if is_between_variables(compare)
            || tests
                .iter()
                .any(|&test| self.module.contains_inst(test) && is_between_variables(test))
        {
            format!("ranges cannot relate two variables: it follows from {}", self.tests(&tests))
        } else {
            let subject = self.module[compare]
                .operands
                .iter()
                .find(|it| it.is_local())
                .map_or("it".into(), |&it| self.words.name(it));
            format!(
                "{} gave no predicate for {subject}, since it tests a converted or computed value",
                self.tests(&tests)
            )
        }
    }

    fn without_remedy(&self, value: Value) -> Diagnosis {
        let slice = self.slice(value, Follow::Vague);
        let compares = slice
            .iter()
            .filter_map(|it| it.as_inst())
            .filter(|&it| guards::integer_comparison(self.module, it).is_some());
        if let Some(text) = compares.take(MAX_COMPARED).find_map(|it| self.about_reloading(it)) {
            return Diagnosis::of(Loss::Memory, text);
        }
        // What is merged at a phi, or bounds a copy, matters less than what is computed with.
        if let Some(found) = slice.iter().find_map(|&source| self.about_source(source)) {
            return found;
        }
        let text = match slice.iter().copied().find(|&it| {
            self.module.definition(it).is_some_and(|it| it.is_phi() || it.op == Op::Select)
        }) {
            Some(merge) if self.goes_round(merge) => {
                format!(
                    "{} really varies, from one trip of the loop{} to the next",
                    self.words.name(merge),
                    self.where_made(merge)
                )
            }
            Some(merge) => format!(
                "{} really varies: it depends on the way that is taken{}",
                self.words.name(merge),
                self.where_made(merge)
            ),
            None => "the solver has no rule that decides it".into(),
        };
        Diagnosis::of(Loss::Varies, text)
    }

    /// If a source is one that the solver cannot look behind.
    fn about_source(&self, source: Value) -> Option<Diagnosis> {
        let (_, change) = self.last_change(source)?;
        let varies = |text| Some(Diagnosis::of(Loss::Varies, format!("it really varies: {text}")));
        match (source, change.cause) {
            (Value::Inst(load), _) if self.is_unseen_load(load) => {
                Some(Diagnosis::of(Loss::Memory, self.about_load(load)))
            }
            (Value::Param(param), Cause::Opaque(_)) => {
                let func = self.module.place_of(param).0;
                if self.module.main() == Some(func) {
                    return varies(format!("{} is the program's input", self.words.name(param)));
                }
                let who = if self.module[func].linkage.is_local() {
                    "a call through a pointer"
                } else {
                    "other files"
                };
                let text = format!(
                    "it really varies: {who} may give {} any {}",
                    self.words.name(func),
                    self.words.name(param)
                );
                Some(Diagnosis::of(Loss::Callers(func), text))
            }
            (Value::Param(param), _) => self.about_callers(param),
            (Value::Inst(call), Cause::Opaque(Opaque::UnseenBody))
                if super::values::reads_input(self.module, call) =>
            {
                varies(format!(
                    "{} is the program's input{}",
                    self.words.name(call),
                    self.on_line(call)
                ))
            }
            (Value::Inst(call), Cause::Opaque(Opaque::IndirectCall)) => {
                let what = format!("{}{}", self.words.quote(call), self.on_line(call));
                let text = format!("{what} goes through a pointer, so it may give anything");
                Some(Diagnosis::of(Loss::Varies, text))
            }
            (Value::Inst(call), Cause::Opaque(Opaque::UnseenBody)) => varies(format!(
                "{}{} may give anything, as its body cannot be seen",
                self.words.quote(call),
                self.on_line(call)
            )),
            (Value::Inst(inst), Cause::Opaque(Opaque::Unmodelled | Opaque::WidePhi)) => {
                Some(Diagnosis::of(
                    Loss::Varies,
                    format!(
                        "the solver has no rule for {}{}",
                        self.words.quote(inst),
                        self.on_line(inst)
                    ),
                ))
            }
            _ => None,
        }
    }

    /// If some call knows more of a parameter than their merge does.
    fn about_callers(&self, param: Param) -> Option<Diagnosis> {
        let (func, position) = self.module.place_of(param);
        let passed = |call: Inst| self.module[call].operands[position];
        let mut calls: Vec<Inst> =
            self.module.calls_of(func).filter(|&it| self.solved.can_run(it.into())).collect();
        calls.sort_by_key(|&call| {
            (self.solved.state_of(passed(call)).varies(), self.module[call].span.start())
        });
        let first = passed(*calls.first()?);
        let &other = calls
            .iter()
            .find(|&&call| self.solved.state_of(passed(call)) != self.solved.state_of(first))?;
        self.solved.state_of(first).as_constant()?;
        let text = format!(
            "the calls of {} disagree on {}: {}{}, and {}{}",
            self.words.name(func),
            self.words.name(param),
            self.words.name(first),
            self.on_line(calls[0]),
            self.words.name(passed(other)),
            self.on_line(other)
        );
        Some(Diagnosis::of(Loss::Callers(func), text))
    }

    /// If a comparison would follow from earlier ones, were a second load known to give what the first did.
    fn about_reloading(&self, compare: Inst) -> Option<String> {
        let prove = |memory| {
            relations::prove(
                self.module,
                self.analyses,
                compare,
                &|it| self.solved.range_of(it),
                memory,
            )
        };
        let proof = prove(Memory::SupposedStill)
            .filter(|it| !it.tests.is_empty() && prove(Memory::MayChange).is_none())?;
        let slice = self.slice(compare.into(), Follow::Vague);
        let again = slice
            .iter()
            .filter_map(|it| it.as_inst())
            .find(|&it| matches!(self.module[it].op, Op::Load(_) | Op::Call(_)))?;
        let (dominators, test) = (
            self.analyses.dominators(self.module, self.module.function_around(compare)),
            proof.tests[0],
        );
        let block = |inst| self.module.block_of(inst);
        let is_after_test = |inst: &Inst| {
            block(*inst) != block(test)
                && dominators.contains(block(*inst))
                && dominators.dominates(block(test), block(*inst))
        };
        // If the program itself stores there in between, the second load may well give something else.
        let place = |inst: Inst, slot: usize| {
            self.module[inst].operands.get(slot).map(|&it| self.words.spell_place(it))
        };
        let mut stores = self
            .module
            .insts_of(self.module.function_around(compare))
            .filter(|&it| matches!(self.module[it].op, Op::Store(_)));
        if stores.any(|store| is_after_test(&store) && place(store, 1) == place(again, 0)) {
            return None;
        }
        let writer = self.last_writer(again).filter(is_after_test);
        let is_own = self.recording.source.line_of(self.module[again].span).is_some();
        let what = if is_own { self.words.quote(again) } else { "one side".into() };
        let after = writer.map_or(String::new(), |it| {
            format!(", and {}{} may have changed it", self.words.quote(it), self.on_line(it))
        });
        let tests = self.tests(&proof.tests);
        Some(if self.module[compare].operands.iter().all(|it| it.is_local()) {
            format!(
                "ranges cannot relate two variables: it follows from {tests}, but {what} is also loaded from memory afresh{after}"
            )
        } else {
            format!("{tests} would decide it, but {what} is read from memory again{after}")
        })
    }

    /// If the state is what it is because something was never given a value.
    fn about_undef(&self, value: Value, state: Lattice) -> Option<String> {
        let is_touched = |it: Value| {
            matches!(
                self.solved.state_of(it),
                Lattice::Undef | Lattice::Range { maybe_undef: true, .. }
            )
        };
        let follow = if state.varies() { Follow::Vague } else { Follow::All };
        let slice = self.slice(value, follow);
        let is_undef =
            |it: &Value| self.module.constant_of(*it).is_some_and(Constant::is_undefined);
        let near = &slice[..slice.len().min(if state.varies() { 4 } else { usize::MAX })];
        let &merge =
            near.iter().find(|&&it| is_touched(it) && self.sources(it).iter().any(is_undef))?;
        let unset = self.unset_variable(merge).unwrap_or("a value".into());
        let effect = match self.solved.state_of(merge).as_constant() {
            Some(constant) => {
                let other = self.sources(merge).into_iter().any(|it| !is_undef(&it))
                    && matches!(merge, Value::Param(_));
                let whose = if other { "another call's" } else { "the other way's" };
                format!(
                    "undef may be anything, so it merges with {whose} {}",
                    self.words.printer.constant(constant)
                )
            }
            None if state.varies() => "undef may be anything, so no range holds".into(),
            None => "undef may be anything".into(),
        };
        Some(format!("{unset} is used without being set, and {effect}"))
    }

    /// The variable whose `undef` a phi or a parameter merges.
    fn unset_variable(&self, merge: Value) -> Option<String> {
        let module = self.module;
        let callers: Vec<Func> = match merge {
            Value::Param(param) => module
                .calls_of(module.place_of(param).0)
                .map(|it| module.function_around(it))
                .collect(),
            _ => return self.words.variable_holding(merge).map(|name| format!("`{name}`")),
        };
        self.recording.events_of(Pass::MEM2REG)?.find_map(|index| {
            match self.recording.events()[index] {
                Event::Ssa(ssa::Event::LoadReplaced { variable, load, value })
                    if module.constant_of(value).is_some_and(Constant::is_undefined)
                        && callers.contains(&module.function_around(load)) =>
                {
                    Some(format!("{}{}", self.words.name(variable), self.words.on_line(load)))
                }
                _ => None,
            }
        })
    }

    fn is_widened(&self, value: Value) -> bool {
        self.last_change(value).is_some_and(|(_, change)| change.widened.is_some())
    }

    fn is_unseen_load(&self, inst: Inst) -> bool {
        self.last_change(inst.into())
            .is_some_and(|(_, change)| change.cause == Cause::Opaque(Opaque::Memory))
    }

    fn goes_round(&self, value: Value) -> bool {
        let Value::Inst(inst) = value else { return false };
        let (home, data) = (self.module.block_of(inst), &self.module[inst]);
        let dominators = self.analyses.dominators(self.module, self.module.function_of(home));
        data.blocks
            .iter()
            .any(|&from| dominators.contains(from) && dominators.dominates(home, from))
    }

    /// For a phi, that is the line of its block, and not of its variable.
    fn where_made(&self, value: Value) -> String {
        match value {
            Value::Inst(phi) if self.module[phi].is_phi() => {
                let first = self
                    .module
                    .insts(self.module.block_of(phi))
                    .find(|&it| !self.module[it].is_phi());
                self.on_line(first.unwrap_or(phi))
            }
            Value::Inst(inst) => self.on_line(inst),
            _ => String::new(),
        }
    }
}
