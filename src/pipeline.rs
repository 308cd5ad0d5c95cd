//! The one table of passes behind the commands, the stepper and the tests.
//!
//! A stage depends only on the printed IR before it. LLVM's answers hang on the order of use lists,
//! so at each stage that can be read back, those are put in the order that reading would give.

use std::path::Path;

use crate::analysis::verify;
use crate::events::solver::Item;
use crate::events::{Event, Log};
use crate::ir::{Func, Module, printer, reader};
use crate::machine::Code;
use crate::passes::predicates::Predicates;
use crate::passes::sccp::Solution;
use crate::passes::{dead_code, mem2reg, predicates, rewrite, sccp, simplify_cfg, specialize};
use crate::settings::{Pass, Settings};
use crate::source::{Diagnostic, Source};
use crate::{c, rung, x86};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Language {
    Rung,
    /// LLVM IR
    Ll,
    C,
}

impl Language {
    /// By the extension of a file's name.
    pub fn of(path: &Path) -> Option<Language> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, clap::ValueEnum)]
pub enum Stage {
    /// Rung's syntax tree
    Ast,
    /// The IR as lowered or read, with variables in memory
    Lowered,
    /// After mem2reg
    Ssa,
    /// With the predicate copies; a view, not an input
    Predicates,
    /// After sccp, specialize and rewrite
    Sccp,
    /// After all the passes on the IR
    Opt,
    /// x86-64 assembly
    Asm,
}

/// The stage `lowered`.
pub fn front_end(
    source: &Source,
    language: Language,
    clang: &c::Invocation,
) -> Result<Module, Vec<Diagnostic>> {
    let read = match language {
        Language::Rung => return rung::compile(source),
        Language::Ll => reader::read(source),
        Language::C => c::compile(source, clang),
    };
    read.and_then(|module| verify(&module).map(|()| module)).map_err(|mistake| vec![mistake])
}

type Run = fn(&mut Compilation<'_>) -> Result<(), Diagnostic>;

/// Each pass, the stage that it belongs to, and how to run it.
const PASSES: [(Pass, Stage, Run); 9] = [
    (Pass::Mem2Reg, Stage::Ssa, |it| it.change(mem2reg::run)),
    (Pass::Predicates, Stage::Predicates, |it| {
        it.predicates = predicates::run(&mut it.module, &mut it.log);
        Ok(())
    }),
    (Pass::Sccp, Stage::Sccp, |it| {
        it.solution = sccp::run(
            &it.module,
            std::mem::take(&mut it.predicates),
            it.settings,
            &it.picks,
            &mut it.log,
        );
        Ok(())
    }),
    (Pass::Specialize, Stage::Sccp, |it| {
        specialize::run(&mut it.module, &mut it.solution, it.settings, &mut it.log);
        Ok(())
    }),
    (Pass::Rewrite, Stage::Sccp, |it| {
        rewrite::run(&mut it.module, &it.solution, &mut it.log);
        Ok(())
    }),
    (Pass::SimplifyCfg, Stage::Opt, |it| it.change(simplify_cfg::run)),
    (Pass::DeadCode, Stage::Opt, |it| it.change(dead_code::run)),
    (Pass::Codegen, Stage::Asm, |it| {
        x86::select(&it.module, &mut it.log).map(|code| it.code = code)
    }),
    (Pass::Registers, Stage::Asm, |it| {
        x86::assemble(&it.module, &it.code, it.source, &mut it.log).map(|text| it.assembly = text)
    }),
];

/// A module on its way through the passes, and what they hand to each other.
pub struct Compilation<'a> {
    source: &'a Source,
    settings: &'a Settings,
    /// How many rows of the table have been dealt with.
    done: usize,
    pub module: Module,
    pub log: Log,
    /// What the solver is to take off its worklists first, when a student chooses the order.
    pub picks: Vec<Item>,
    predicates: Predicates,
    pub solution: Solution,
    code: Vec<(Func, Code)>,
    pub assembly: String,
}

impl<'a> Compilation<'a> {
    pub fn new(module: Module, source: &'a Source, settings: &'a Settings, log: Log) -> Self {
        Compilation {
            source,
            settings,
            done: 0,
            module,
            log,
            picks: Vec::new(),
            predicates: Predicates::default(),
            solution: Solution::default(),
            code: Vec::new(),
            assembly: String::new(),
        }
    }

    pub fn advance_to(&mut self, stage: Stage) -> Result<(), Diagnostic> {
        self.advance(PASSES.partition_point(|&(_, own, _)| own <= stage))
    }

    pub fn advance_through(&mut self, pass: Pass) -> Result<(), Diagnostic> {
        self.advance(PASSES.iter().position(|row| row.0 == pass).map_or(0, |row| row + 1))
    }

    fn advance(&mut self, rows: usize) -> Result<(), Diagnostic> {
        while self.done < rows {
            let (pass, stage, run) = PASSES[self.done];
            if self.settings.runs(pass) {
                self.log.note(|| Event::Began(pass));
                run(self)?;
                // The last pass ends on the assembly.
                if pass != Pass::Registers {
                    self.log.note(|| Event::Ended(pass));
                }
                debug_assert_eq!(verify(&self.module), Ok(()), "after {pass}");
            }
            self.done += 1;
            let ends_stage = PASSES.get(self.done).is_some_and(|next| next.1 != stage);
            if ends_stage && stage != Stage::Predicates {
                self.module.reset_use_lists();
            }
        }
        Ok(())
    }

    /// The IR as it stands. Each copy that waits for the solver is followed by its fact.
    pub fn print(&self) -> String {
        printer::print(&self.module, |printer, inst| {
            self.predicates.describe(&self.module, printer, inst)
        })
    }

    /// For a pass that needs nothing but the module, and cannot fail.
    fn change(&mut self, pass: fn(&mut Module, &mut Log)) -> Result<(), Diagnostic> {
        pass(&mut self.module, &mut self.log);
        Ok(())
    }
}
