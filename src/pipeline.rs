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
use crate::passes::{
    block_layout, cold, copy_forwarding, dead_code, dead_stores, inline, mem2reg, predicates,
    relative_tables, rewrite, sccp, simplify_cfg, specialize, switches, value_numbering,
};
use crate::settings::{Pass, Settings};
use crate::source::{Diagnostic, Source, Span};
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

type Ran = Result<(), Diagnostic>;
type Run = fn(&mut Compilation<'_>) -> Ran;

/// Each pass, the stage that it belongs to, and how to run it.
#[rustfmt::skip]
const PASSES: &[(Pass, Stage, Run)] = &[
    (Pass::Mem2Reg,          Stage::Ssa,        |it| it.change(mem2reg::run)),
    (Pass::Predicates,       Stage::Predicates, |it| it.find_predicates()),
    (Pass::Sccp,             Stage::Sccp,       |it| it.solve()),
    (Pass::Specialize,       Stage::Sccp,       |it| it.clone_with(specialize::run)),
    (Pass::SpecializeRanges, Stage::Sccp,       |it| it.clone_with(specialize::ranges::run)),
    (Pass::Rewrite,          Stage::Sccp,       |it| it.rewrite()),
    (Pass::SimplifyCfg,      Stage::Opt,        |it| it.change(simplify_cfg::run)),
    (Pass::Cold,             Stage::Opt,        |it| it.change(cold::run)),
    (Pass::Inline,           Stage::Opt,        |it| it.inline()),
    (Pass::Mem2RegAgain,     Stage::Opt,        |it| it.change(mem2reg::run)),
    (Pass::PredicatesAgain,  Stage::Opt,        |it| it.find_predicates()),
    (Pass::SccpAgain,        Stage::Opt,        |it| it.solve()),
    (Pass::RewriteAgain,     Stage::Opt,        |it| it.rewrite()),
    (Pass::SimplifyCfgAgain, Stage::Opt,        |it| it.change(simplify_cfg::run)),
    (Pass::CopyForwarding,   Stage::Opt,        |it| it.change(copy_forwarding::run)),
    (Pass::DeadStores,       Stage::Opt,        |it| it.change(dead_stores::run)),
    (Pass::SwitchToSelect,   Stage::Opt,        |it| it.change(switches::to_select::run)),
    (Pass::SwitchToTable,    Stage::Opt,        |it| it.change(switches::to_table::run)),
    (Pass::RelativeTables,   Stage::Opt,        |it| it.change(relative_tables::run)),
    (Pass::ValueNumbering,   Stage::Opt,        |it| it.change(value_numbering::run)),
    (Pass::DeadCode,         Stage::Opt,        |it| it.change(dead_code::run)),
    (Pass::BlockLayout,      Stage::Opt,        |it| it.change(block_layout::run)),
    (Pass::Codegen,          Stage::Asm,        |it| it.select()),
    (Pass::LineTables,       Stage::Asm,        |it| it.choose_stops()),
    (Pass::Registers,        Stage::Asm,        |it| it.assemble()),
];

/// A module on its way through the passes, and what they hand to each other.
pub struct Compilation<'a> {
    source: &'a Source,
    settings: &'a Settings,
    /// How many rows of the table have been dealt with.
    done: usize,
    is_as_read: bool,
    pub module: Module,
    pub log: Log,
    /// What the solver is to take off its worklists first, when a student chooses the order.
    pub picks: Vec<Item>,
    predicates: Predicates,
    pub solution: Solution,
    /// The second runs of passes are left out unless they have something new to work on.
    has_news: bool,
    atoms: x86::Atoms,
    code: Vec<(Func, Code)>,
    pub assembly: String,
}

impl<'a> Compilation<'a> {
    pub fn new(module: Module, source: &'a Source, settings: &'a Settings, log: Log) -> Self {
        Compilation {
            source,
            settings,
            done: 0,
            is_as_read: true,
            has_news: settings.specialize_ranges,
            atoms: if settings.line_tables {
                x86::Atoms::of(&module)
            } else {
                x86::Atoms::default()
            },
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
            if self.done > 0 && ![stage, Stage::Predicates].contains(&PASSES[self.done - 1].1) {
                self.end_stage();
            }
            self.is_as_read = false;
            if self.settings.runs(pass) && (pass == pass.algorithm() || self.has_news) {
                self.log.note(|| Event::Began(pass));
                run(self)?;
                // The last pass ends on the assembly.
                if pass != Pass::Registers {
                    self.log.note(|| Event::Ended(pass));
                }
                debug_assert_eq!(verify(&self.module), Ok(()), "after {pass}");
                if self.log.is_full() {
                    return Err(Diagnostic::new(
                        Span::NONE,
                        format!(
                            "the recording reached its limit of {} steps in the pass {pass}",
                            Log::MAX_EVENTS
                        ),
                    ));
                }
            }
            self.done += 1;
        }
        Ok(())
    }

    /// Puts the use lists in the order that reading the printed IR would give.
    pub fn end_stage(&mut self) {
        if !std::mem::replace(&mut self.is_as_read, true) {
            self.module.reset_use_lists();
        }
    }

    /// The IR as it stands. Each copy that waits for the solver is followed by its fact.
    pub fn print(&self) -> String {
        printer::print(&self.module, |printer, inst| {
            self.predicates.describe(&self.module, printer, inst)
        })
    }
}

/// What each row hands to its pass, and keeps of the result.
impl Compilation<'_> {
    fn change(&mut self, pass: fn(&mut Module, &mut Log)) -> Ran {
        pass(&mut self.module, &mut self.log);
        Ok(())
    }

    fn find_predicates(&mut self) -> Ran {
        self.predicates = predicates::run(&mut self.module, &mut self.log);
        Ok(())
    }

    fn solve(&mut self) -> Ran {
        let (predicates, picks) =
            (std::mem::take(&mut self.predicates), std::mem::take(&mut self.picks));
        self.solution = sccp::run(&self.module, predicates, self.settings, &picks, &mut self.log);
        Ok(())
    }

    fn clone_with(&mut self, pass: fn(&mut Module, &mut Solution, &Settings, &mut Log)) -> Ran {
        pass(&mut self.module, &mut self.solution, self.settings, &mut self.log);
        Ok(())
    }

    fn rewrite(&mut self) -> Ran {
        rewrite::run(&mut self.module, &std::mem::take(&mut self.solution), &mut self.log);
        Ok(())
    }

    fn inline(&mut self) -> Ran {
        self.has_news |= inline::run(&mut self.module, self.settings, &mut self.log);
        Ok(())
    }

    fn select(&mut self) -> Ran {
        x86::select(&self.module, &mut self.log).map(|code| self.code = code)
    }

    fn choose_stops(&mut self) -> Ran {
        for (func, code) in &mut self.code {
            let atoms = Some(&self.atoms).filter(|_| !self.settings.stops_at_every_line);
            code.stops =
                Some(x86::stops(&self.module, *func, code, atoms, self.source, &mut self.log));
        }
        Ok(())
    }

    fn assemble(&mut self) -> Ran {
        x86::assemble(&self.module, &self.code, self.source, &mut self.log)
            .map(|text| self.assembly = text)
    }
}
