//! Takes a program through the passes. [`table`] lists them, and [`plan`] chooses from that.
//!
//! A stage depends only on the printed IR before it. LLVM's answers hang on the order of use lists,
//! so at each stage that can be read back, those are put in the order that reading would give.

mod plan;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use self::plan::{Planned, every_run, info, order, orderable, plan, run_named, runs, turn_of};
use self::table::{Algorithm, When};
use crate::analysis::{unset, verify};
use crate::events::{Event, Log};
use crate::ir::{Module, printer, reader};
use crate::passes::Context;
use crate::settings::{Pass, Run, Settings};
use crate::source::{Diagnostic, Source, Span};
use crate::x86::BackEnd;
use crate::{bril, imported, rung};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Language {
    Rung,
    /// LLVM IR
    Ll,
    C,
    /// C++
    #[value(aliases = ["cc", "cxx", "c++"])]
    Cpp,
    #[value(alias = "rs")]
    Rust,
    /// Bril, as text or as JSON
    #[value(alias = "json")]
    Bril,
}

impl Language {
    /// By the extension of a file's name.
    pub fn of(path: &Path) -> Option<Language> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }

    /// How a comment starts, if phistep reads the language itself.
    pub fn comment(self) -> Option<&'static str> {
        match self {
            Language::Rung => Some("//"),
            Language::Bril => Some("#"),
            _ => None,
        }
    }

    /// Whether much of a program's code usually comes from its standard library.
    pub fn brings_library(self) -> bool {
        matches!(self, Language::Cpp | Language::Rust)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, clap::ValueEnum)]
pub enum Stage {
    /// Rung's syntax tree, or Bril's JSON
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
    settings: &Settings,
    compiler: imported::Compiler<'_>,
) -> Result<Module, Vec<Diagnostic>> {
    let read = match language {
        Language::Rung => return rung::compile(source),
        Language::Bril => bril::compile(source, bril::Rigour::Plain),
        Language::Ll => {
            reader::read_translated(source, &settings.target, &|span| span).map(|mut module| {
                module.is_users_own = true;
                module
            })
        }
        Language::C | Language::Cpp | Language::Rust => {
            imported::compile(source, &settings.target, compiler)
        }
    };
    read.and_then(|module| verify(&module).map(|()| module)).map_err(|mistake| vec![mistake])
}

/// The same for a program that is about to run. In Bril it is an error to read a variable that has no value,
/// so a program that may do so gets checks.
pub fn for_running(lowered: Module, source: &Source, language: Language) -> Module {
    let may_fail = |func| unset::may_read_unset_variable(&lowered, func, source);
    if language == Language::Bril && lowered.definitions().any(may_fail) {
        return bril::compile(source, bril::Rigour::Guarded).expect("it has been lowered once");
    }
    lowered
}

/// A module on its way through the passes.
pub struct Compilation<'a> {
    pub context: Context<'a>,
    pub back_end: BackEnd,
    plan: Vec<Planned>,
    /// How many rows of the plan have been dealt with.
    done: usize,
    /// The passes that have edited the module.
    changed_by: Vec<Pass>,
    /// The use lists are in the order that reading the printed IR would give.
    is_as_read: bool,
}

impl<'a> Compilation<'a> {
    pub fn new(module: Module, source: &'a Source, settings: &'a Settings, log: Log) -> Self {
        let context = Context::new(module, source, settings, log);
        Compilation {
            back_end: BackEnd::new(&context),
            context,
            plan: plan(settings),
            done: 0,
            changed_by: Vec::new(),
            is_as_read: true,
        }
    }

    /// `progress` is told of each run as its turn comes.
    pub fn advance_to(&mut self, stage: Stage, progress: &dyn Fn(Run)) -> Result<(), Diagnostic> {
        while let Some(next) = self.plan.get(self.done).filter(|next| next.row.stage <= stage) {
            progress(next.run);
            self.advance()?;
        }
        Ok(())
    }

    /// The run whose turn it is, although it may yet be left out.
    pub fn next_run(&self) -> Option<Run> {
        self.plan.get(self.done).map(|next| next.run)
    }

    /// Deals with the next row of the plan.
    pub fn advance(&mut self) -> Result<(), Diagnostic> {
        let Some(&next) = self.plan.get(self.done) else { return Ok(()) };
        if let Some(previous) = self.plan[..self.done].last()
            && previous.row.stage != next.row.stage
            && previous.row.stage != Stage::Predicates
        {
            self.end_stage();
        }
        let is_due = match next.row.when {
            When::Always | When::Asked(_) => true,
            When::If(holds) => holds(self),
        };
        if is_due && !next.is_skipped(self.context.settings) {
            self.run(next)?;
        }
        self.done += 1;
        Ok(())
    }

    fn run(&mut self, Planned { run, row }: Planned) -> Result<(), Diagnostic> {
        let version = self.context.module.version();
        self.context.log.note(|| Event::Began(run));
        match row.pass.algorithm {
            Algorithm::OnIr(algorithm) => algorithm(&mut self.context),
            Algorithm::Limited(algorithm) => algorithm(&mut self.context)?,
            Algorithm::BackEnd(algorithm) => algorithm(&mut self.context, &mut self.back_end)?,
        }
        // The last pass ends on the assembly.
        if run.pass != Pass::REGISTERS {
            self.context.log.note(|| Event::Ended(run));
        }
        if self.context.log.is_full() {
            let limit = Log::MAX_EVENTS;
            let message =
                format!("the recording reached its limit of {limit} steps in the pass {run}");
            return Err(Diagnostic::new(Span::NONE, message));
        }
        if self.context.module.version() != version {
            self.changed_by.push(run.pass);
            self.is_as_read = false;
            self.verify_after(run)?;
        }
        Ok(())
    }

    fn verify_after(&self, run: Run) -> Result<(), Diagnostic> {
        if self.context.settings.verify_each
            && let Err(fault) = verify(&self.context.module)
        {
            let message = format!("the pass {run} left the IR malformed: {}", fault.message);
            return Err(Diagnostic::new(fault.span, message).help("this is a fault of phistep's"));
        }
        Ok(())
    }

    fn was_changed_by(&self, pass: Pass) -> bool {
        self.changed_by.contains(&pass)
    }

    /// Puts the use lists in the order that reading the printed IR would give.
    pub fn end_stage(&mut self) {
        if !self.is_as_read {
            self.context.module.reset_use_lists();
            self.is_as_read = true;
        }
    }

    /// The IR as it stands. Each copy that waits for the solver is followed by its fact.
    pub fn print(&self) -> String {
        let Context { module, predicates, .. } = &self.context;
        printer::print(module, |printer, inst| predicates.describe(module, printer, inst))
    }
}
