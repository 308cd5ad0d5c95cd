//! Compiles a program to the stage that is to run.

use phistep_driver::{Compilation, Language, Stage};
use phistep_frontend::bril;
use phistep_interp::Poison;
use phistep_interp::stepping::{Assembly, Program};
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::{Diagnostic, Inst, Module, Name, Source, Span};
use phistep_steps::settings::Notation;
use phistep_steps::{Log, Settings, load_names};
use phistep_x86::BackEnd;
use phistep_x86::map::FunctionMap;
use rustc_hash::FxHashMap;

use crate::facts::Facts;

/// The stages that can run, in order.
pub const STAGES: [Stage; 6] =
    [Stage::Lowered, Stage::Ssa, Stage::Predicates, Stage::Sccp, Stage::Opt, Stage::Asm];

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The module as the front end produced it.
    pub lowered: &'a Module,
    pub source: &'a Source,
    pub settings: &'a Settings,
    pub stage: Stage,
    /// In Bril, this is the arguments of `main`. By default it is what the program's comments state.
    pub input: Option<&'a str>,
}

pub struct Runnable {
    pub stage: Stage,
    pub program: Program,
    /// The input, as the user gave it or the program states it.
    pub input: String,
    /// What the solver proves about this stage, if it is in SSA form.
    pub(crate) facts: Option<Facts>,
    /// At the stage `asm`, a map of each of the program's own functions.
    pub(crate) maps: Vec<FunctionMap>,
    pub(crate) notation: Notation,
    load_names: FxHashMap<Inst, Name>,
}

impl Request<'_> {
    pub fn compile(self) -> Result<Runnable, Diagnostic> {
        let Request { lowered, source, stage, .. } = self;
        let (input, arguments) = self.input_and_arguments()?;
        self.check_that_it_can_run()?;
        let language = lowered.language.unwrap_or(Language::Ll);
        let module = phistep_driver::for_running(lowered.clone(), source, language);
        let load_names = load_names::find(&module, source);
        let settings = Settings { analysis: None, ..self.settings.clone() };
        let mut compilation = Compilation::new(module, source, &settings, Log::default());
        compilation.context.results.get_mut::<BackEnd>().maps = Some(Vec::new());
        compilation.advance_to(stage, &|_| {})?;

        let back_end = std::mem::take(compilation.context.results.get_mut::<BackEnd>());
        let maps = back_end.maps.unwrap_or_default();
        let own_bytes = maps.last().map_or(0, |map| map.offset + map.assembly.text.len());
        let assembly =
            (stage == Stage::Asm).then_some(Assembly { text: back_end.assembly, own_bytes });
        let module = compilation.context.module.clone();
        let main = module.main().ok_or_else(|| refusal("the program has no `main` function"))?;
        let program = Program {
            module,
            source: source.clone(),
            main,
            assembly,
            arguments,
            input: input.clone(),
            junk: 0,
            poison: Poison::Ignored,
        };
        let facts = Facts::solve(compilation, stage);
        Ok(Runnable { stage, program, input, facts, maps, notation: settings.notation, load_names })
    }

    fn input_and_arguments(&self) -> Result<(String, Vec<String>), Diagnostic> {
        if self.lowered.language != Some(Language::Bril) {
            return Ok((
                self.input.map_or_else(|| self.source.stated_input(), String::from),
                Vec::new(),
            ));
        }
        let input = self.input.or(bril::stated_arguments(self.source)).unwrap_or_default();
        let arguments = Vec::from_iter(input.split_whitespace().map(String::from));
        bril::check_arguments(self.source, &arguments)
            .map_err(|why| refusal(&format!("{why}; give its arguments as the input")))?;
        Ok((input.into(), arguments))
    }

    fn check_that_it_can_run(&self) -> Result<(), Diagnostic> {
        match self.lowered.target.other_system() {
            _ if self.stage == Stage::Ast => Err(refusal("a syntax tree cannot run")),
            _ if self.lowered.language == Some(Language::Rust) => {
                Err(refusal("the interpreter lacks Rust's standard library"))
            }
            Some(other) if self.stage == Stage::Asm => Err(refusal(&format!(
                "this IR is for {other}, so its assembly is for reading only"
            ))),
            _ => Ok(()),
        }
    }
}

fn refusal(message: &str) -> Diagnostic {
    Diagnostic::new(Span::NONE, message)
}

impl Runnable {
    pub fn module(&self) -> &Module {
        &self.program.module
    }

    pub fn source(&self) -> &Source {
        &self.program.source
    }

    /// Prints the IR as the compiler's steps show it.
    pub fn printer(&self, detail: Detail) -> Printer<'_> {
        Printer::new(self.module(), detail).with_names(&self.load_names)
    }
}
