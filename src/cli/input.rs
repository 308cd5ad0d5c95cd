//! Reads the program that a command is about.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::iter::once;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;
use phistep_course::Sample;
use phistep_driver::options::{RunParser, SettingsFlags};
use phistep_driver::{Compilation, Language, Stage, options, recorder};
use phistep_frontend::{bril, rung};
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::{Diagnostic, Func, Module, OpaqueThing, Source, Span, count, printable, series};
use phistep_steps::settings::{Level, Settings};
use phistep_steps::{Log, Recording, Run, Scope};

use super::compilers::{Compiler, Witness};
use super::outside::PassFlags;
use super::running::RunFlags;
use super::{Failure, Outcome, meter, output};

/// How many kinds of opaque construct the warning names.
const MAX_KINDS: usize = 6;

/// The largest file that is read, in mebibytes. Rung and Bril need far more memory for each byte of source.
fn size_limit(language: Language) -> u64 {
    match language {
        Language::Rung => 8,
        Language::Bril => 32,
        _ => 128,
    }
}

#[derive(clap::Args)]
pub struct Input {
    /// A .rung, .c, .cpp, .rs, .ll, .bril or .json file, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// The language, if the file's name does not say
    #[arg(long, value_enum)]
    language: Option<Language>,
    /// Take the settings from a .ll file's first RUN: line, or its Nth
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", hide_short_help = true, value_parser = clap::value_parser!(u32).range(1..))]
    run_line: Option<u32>,
    /// Compile C with phistep's own headers, as every machine but x86-64 Linux does anyway
    #[arg(long, hide_short_help = true)]
    portable: bool,
    /// Arguments for clang or rustc, or for Bril's main; -l and -L go to the linker
    #[arg(last = true, value_name = "COMPILER ARGUMENTS")]
    passed_on: Vec<OsString>,
    #[command(flatten)]
    pub flags: SettingsFlags,
    /// Whether C, C++ and Rust are compiled as for a release, unless the flags say otherwise.
    #[arg(skip)]
    pub means_release_build: bool,
}

/// A program's text, and how it is to be compiled.
pub struct Program {
    pub source: Source,
    pub language: Language,
    pub settings: Settings,
    pub compiler: Compiler,
    /// Whether errors will be shown in one of the stepper's panes, instead of being printed.
    pub in_stepper: bool,
    pub has_warned: Cell<bool>,
}

impl Input {
    pub fn read(&self) -> Outcome<Program> {
        self.options.read(&self.file)
    }
}

impl Options {
    /// The options of a command that takes no settings.
    pub fn plain(language: Option<Language>, passed_on: Vec<OsString>) -> Options {
        Options {
            language,
            run_line: None,
            portable: false,
            passed_on,
            flags: SettingsFlags::default(),
            means_release_build: false,
        }
    }

    pub fn read(&self, path: &Path) -> Outcome<Program> {
        let program = self.read_among_others(path)?;
        if matches!(program.language, Language::Rung | Language::Ll)
            && !program.compiler.arguments.is_empty()
        {
            return Err(Failure::Usage(format!(
                "the arguments after -- are for clang or rustc, but {} is not C, C++ or Rust",
                program.source.name()
            )));
        }
        Ok(program)
    }

    /// Like `read`, but for one of several files. The arguments after `--` may be meant for another of them.
    pub fn read_among_others(&self, path: &Path) -> Outcome<Program> {
        if let Some(sample) = Sample::named(&crate::SAMPLES, path).filter(|_| !path.exists()) {
            if path.extension().is_some() {
                output::warn(&format!(
                    "there is no file {} here, so this is the sample of that name",
                    path.display()
                ));
            }
            return self.of_sample(&sample);
        }
        let is_stdin = path == Path::new("-");
        let language = match self.language.or_else(|| Language::of(path)) {
            Some(language) => language,
            None => {
                let (name, _) = open(path)?;
                return Err(Failure::Usage(format!(
                    "cannot tell the language of {name}: add --language rung, c, cpp, rust, ll or bril"
                )));
            }
        };
        let (name, bytes) = read_bytes(path, size_limit(language))?;
        let mut compiler = Compiler {
            file: path.is_file().then(|| path.into()).filter(|_| !is_stdin),
            arguments: self.arguments_for(language),
            ..Compiler::default()
        };
        if matches!(language, Language::C | Language::Cpp) {
            // clang gets the original bytes, so this text is only for display.
            let source = Source::new(name, String::from_utf8_lossy(&bytes));
            compiler.bytes = Some(bytes.into());
            return self.program(source, language, compiler);
        }
        self.program(as_text(name, bytes)?, language, compiler)
    }

    pub fn of_sample(&self, sample: &Sample) -> Outcome<Program> {
        let source = Source::new(sample.path.display().to_string(), sample.text);
        let compiler =
            Compiler { arguments: self.arguments_for(sample.language), ..Compiler::default() };
        self.program(source, sample.language, compiler)
    }

    fn arguments_for(&self, language: Language) -> Vec<OsString> {
        match language {
            Language::Rust | Language::Bril => self.passed_on.clone(),
            _ => self.sorted_arguments().0,
        }
    }

    fn program(
        &self,
        source: Source,
        language: Language,
        mut compiler: Compiler,
    ) -> Outcome<Program> {
        let mut base = Settings::classroom();
        if let Some(comment) = language.comment() {
            base = options::as_stated_in(&base, &source, comment).map_err(Failure::because)?;
        }
        if let Some(number) = self.run_line {
            base = options::from_run_line(&source, number as usize).map_err(Failure::because)?;
        }
        let mut settings = self.flags.applied_to(base).map_err(Failure::Usage)?;
        if self.means_release_build && language.is_imported() && self.flags.opt_level.is_none() {
            settings.level = Level::O2;
        }
        compiler.is_release = self.means_release_build || settings.level == Level::O2;
        compiler.is_portable = self.portable;
        compiler.cpu = settings.cpu;
        Ok(Program { settings, compiler, ..Program::plain(source, language) })
    }

    /// Splits the arguments after `--` into those for the compiler and those for the linker.
    pub fn sorted_arguments(&self) -> (Vec<OsString>, Vec<OsString>) {
        let (mut compiler, mut linker) = (Vec::new(), Vec::new());
        let mut rest = self.passed_on.iter().cloned();
        while let Some(argument) = rest.next() {
            let is_link_flag =
                |text: &str| ["-l", "-L", "-Wl,"].iter().any(|it| text.starts_with(it));
            match &*argument.clone().to_string_lossy() {
                "-l" | "-L" | "-Xlinker" => linker.extend(once(argument).chain(rest.next())),
                // These flags come with a command line copied from a build. They are dropped, since phistep chooses
                // what clang writes, and where.
                "-c" | "-S" => {}
                "-o" => _ = rest.next(),
                text if text.starts_with("-o") => {}
                // The word after one of these flags is its value, even if it looks like an option.
                "-Xclang" | "-mllvm" | "-include" | "-I" | "-D" => {
                    compiler.extend(once(argument).chain(rest.next()))
                }
                "-static" | "-rdynamic" | "-no-pie" => linker.push(argument),
                "-pthread" => {
                    compiler.push(argument.clone());
                    linker.push(argument);
                }
                text if is_link_flag(text) => linker.push(argument),
                text if !text.starts_with('-') && is_for_linker(Path::new(text)) => {
                    linker.push(argument)
                }
                _ => compiler.push(argument),
            }
        }
        (compiler, linker)
    }
}

/// Opens a file, or standard input for `-`. Also returns its name for use in messages.
fn open(path: &Path) -> Outcome<(String, Box<dyn Read>)> {
    if path == Path::new("-") {
        return Ok(("<stdin>".into(), Box::new(io::stdin())));
    }
    let name = printable(&path.to_string_lossy());
    match std::fs::File::open(path) {
        Ok(file) => Ok((name, Box::new(file))),
        Err(error) => Err(Failure::because(format!("cannot read {name}: {error}"))),
    }
}

/// Reads a file, or standard input for `-`. Also returns its name for use in messages.
pub fn read_bytes(path: &Path, mebibytes: u64) -> Outcome<(String, Vec<u8>)> {
    let ((name, file), limit) = (open(path)?, mebibytes << 20);
    if path == Path::new("-") && !io::stdin().is_terminal() {
        meter::show("waiting for the program on standard input");
    }
    let mut bytes =
        Vec::with_capacity(path.metadata().map_or(0, |it| it.len().min(limit) as usize + 1));
    let unreadable = |error| Failure::because(format!("cannot read {name}: {error}"));
    if file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > limit {
        return Err(Failure::because(format!("{name} is larger than {mebibytes} MiB")));
    }
    Ok((name, bytes))
}

fn as_text(name: String, bytes: Vec<u8>) -> Outcome<Source> {
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        Failure::because(format!("{name}:{line}: this is not UTF-8 text; save the file as UTF-8"))
    })?;
    Ok(Source::new(name, text))
}

/// Whether a file is already compiled, and only needs to be linked.
pub fn is_for_linker(file: &Path) -> bool {
    file.extension().is_some_and(|it| ["o", "a", "so", "s"].iter().any(|known| it == *known))
}

impl Program {
    /// A program that is not in a file, with the default settings.
    pub fn plain(source: Source, language: Language) -> Program {
        let (settings, compiler) = (Settings::classroom(), Compiler::default());
        let has_warned = Cell::new(false);
        Program { source, language, settings, compiler, in_stepper: false, has_warned }
    }

    pub fn report(&self, mistakes: impl IntoIterator<Item = Diagnostic>) -> Failure {
        let rendered = mistakes.into_iter().map(|mistake| {
            mistake.render(&self.source, output::errors_are_coloured() && !self.in_stepper)
        });
        Failure::Report(rendered.collect::<Vec<_>>().join("\n\n"))
    }

    /// Shows progress, except in the stepper, which has its own indicator.
    fn show(&self, work: impl std::fmt::Display) {
        if !self.in_stepper {
            meter::show(work);
        }
    }

    pub fn lower(&self) -> Outcome<Module> {
        self.show(format_args!("reading {}", self.source.short_name()));
        let compiler = |source: &Source| self.compiler.run(source, self.language);
        let module =
            phistep_driver::front_end(&self.source, self.language, &self.settings, &compiler)
                .map_err(|mistakes| self.report(mistakes))?;
        if !self.in_stepper && !self.has_warned.replace(true) {
            let ignored = series(self.settings.ignored.iter().map(|it| format!("`{it}`")), "and");
            let about_flags = (!ignored.is_empty()).then(|| {
                format!("phistep has nothing like LLVM's {ignored}, and continues without it")
            });
            let habits = match self.language {
                Language::Rung => rung::warnings(&self.source),
                Language::Bril => bril::loose_names(&self.source),
                _ => Vec::new(),
            };
            let habits = habits.into_iter().map(|it| {
                let line = self.source.line_of(it.span).unwrap_or(1);
                format!("{}:{line}: {}", self.source.name(), it.message)
            });
            for warning in about_flags.into_iter().chain(habits).chain(self.warning(&module)) {
                output::warn(&warning);
            }
        }
        Ok(module)
    }

    /// A warning that the source is empty, or one that counts the opaque constructs and locates the first of each
    /// kind.
    fn warning(&self, module: &Module) -> Option<String> {
        if self.source.text().trim().is_empty() {
            return Some(format!("{} is empty", self.source.name()));
        }
        let things = module.opaque_things();
        let mut kinds: IndexMap<&str, (usize, &OpaqueThing)> = IndexMap::new();
        for thing in &things {
            kinds.entry(&thing.construct).or_insert((0, thing)).0 += 1;
        }
        let printer = Printer::new(module, Detail::Brief);
        let described = kinds.iter().map(|(construct, &(number, first))| {
            let places = [
                first.within.map(|symbol| format!(" in {}", printer.value(symbol))),
                self.source.place_of(first.span).map(|line| format!(" on {line}")),
                (number > 1).then(|| format!(", and {} more", number - 1)),
            ];
            format!("{construct}{}", places.into_iter().flatten().collect::<String>())
        });
        let mut described: Vec<String> = described.collect();
        if described.len() > MAX_KINDS {
            let rest = described.drain(MAX_KINDS..).count();
            described.push(format!("and {}", count(rest, "other kind")));
        }
        let what = count(things.len(), "thing");
        let verb = if things.len() == 1 { "is" } else { "are" };
        (!things.is_empty()).then(|| {
            format!(
                "{what} in {} {verb} opaque, which means kept as written but not analysed: {}",
                self.source.name(),
                described.join("; ")
            )
        })
    }

    pub fn compile(&self, stage: Stage) -> Outcome<Compilation<'_>> {
        self.compile_module(self.lower()?, stage)
    }

    pub fn compile_for_running(&self, stage: Stage) -> Outcome<Compilation<'_>> {
        let module = phistep_driver::for_running(self.lower()?, &self.source, self.language);
        if stage == Stage::Asm
            && let Some(other) = module.target.other_system()
        {
            let message = format!("this IR is for {other}, so its assembly is for reading only");
            return Err(self
                .report([Diagnostic::new(Span::NONE, message)
                    .help("`phistep run` can run its stage `opt`")]));
        }
        self.compile_module(module, stage)
    }

    fn compile_module(&self, lowered: Module, stage: Stage) -> Outcome<Compilation<'_>> {
        let mut compilation =
            Compilation::new(lowered, &self.source, &self.settings, Log::default());
        let progress = |run| self.show(format_args!("running the pass {run}"));
        compilation.advance_to(stage, &progress).map_err(|mistake| self.report([mistake]))?;
        self.warn(&compilation.context.log.warnings);
        Ok(compilation)
    }

    fn warn(&self, warnings: &[String]) {
        if !self.in_stepper {
            warnings.iter().for_each(|warning| output::warn(warning));
        }
    }

    /// Records what LLVM's own passes do to a program that has been lowered.
    pub fn record_llvm(&self, lowered: Module) -> Outcome<Rc<Recording>> {
        let name = self.source.name();
        let witness =
            self.compiler.witness(&self.source, self.settings.level).ok_or_else(|| {
                Failure::Usage(format!(
                    "--llvm asks clang or rustc, but {name} is not C, C++ or Rust"
                ))
            })?;
        if self.settings.level == Level::O0 {
            return Err(Failure::Usage("at -O0 LLVM has no passes to step".into()));
        }
        let compiler = witness.case.compiler();
        self.show(format_args!("running {compiler}"));
        let pipeline = witness.case.pipeline(&witness).map_err(|error| {
            Failure::because(format!("the passes of {compiler} cannot be stepped: {error}; without --llvm, phistep's own can"))
        })?;
        let recording = phistep_explain::llvm_recording(
            pipeline,
            self.source.clone(),
            lowered,
            self.settings.clone(),
        );
        recording
            .ok_or_else(|| Failure::because(format!("{compiler} compiles no function of {name}")))
    }

    pub fn record(self) -> Outcome<Rc<Recording>> {
        self.record_through(None)
    }

    /// Records the compilation. Reaching the limit on events is an error, unless the run `needed` finished first.
    pub fn record_through(self, needed: Option<Run>) -> Outcome<Rc<Recording>> {
        let module = self.lower()?;
        self.record_module(module, needed)
    }

    /// Records a lowered program and makes its report, while another thread puts a question to the `witness`.
    pub fn record_while_asking<T: Send>(
        &self,
        module: Module,
        witness: Option<&Witness>,
        ask: impl FnOnce(&Witness) -> T + Send,
    ) -> Outcome<(Rc<Recording>, Option<T>)> {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(super::STACK_BYTES);
            let asking =
                witness.map(|it| thread.spawn_scoped(scope, move || ask(it))).transpose()?;
            let recording = self.record_module(module, None)?;
            if let Some(witness) = witness {
                self.show(format_args!("asking {}", witness.case.compiler()));
                phistep_explain::report::remarks(&recording);
            }
            Ok((
                recording,
                asking.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            ))
        })
    }

    /// Like `record_through`, for a program that has been lowered already.
    pub fn record_module(&self, module: Module, needed: Option<Run>) -> Outcome<Rc<Recording>> {
        let progress =
            |pass, steps| self.show(format_args!("recording {pass}, after {steps} steps"));
        let options = recorder::Options { progress: Some(&progress), ..recorder::Options::whole() };
        let recording =
            recorder::record(module, self.source.clone(), self.settings.clone(), options);
        self.warn(&recording.warnings);
        match &recording.cut_short {
            _ if let Some(refusal) = recording.refusal() => Err(self.report([refusal.clone()])),
            Some(reason)
                if recording.is_too_long()
                    && !recording.whole_runs().any(|it| Some(it) == needed) =>
            {
                let earlier = recording.whole_runs().next_back().map_or(String::new(), |run| {
                    format!("; or step up to there, with --pass {run}")
                });
                let message = format!(
                    "{}. Narrow it with --skip, a lower --widen or a smaller file{earlier}. \
                     `emit` and `run` have no such limit",
                    reason.message
                );
                // Outside the stepper the process now ends, which is quicker than freeing each event.
                if !self.in_stepper {
                    std::mem::forget(recording);
                }
                Err(Failure::because(message))
            }
            _ => Ok(recording),
        }
    }

    /// The arguments for Bril's `main`: those after `--`, or else those of its `ARGS:` comment. Other languages get
    /// none.
    pub fn arguments_for_main(&self) -> Vec<String> {
        let given = &self.compiler.arguments;
        match bril::stated_arguments(&self.source) {
            _ if self.language != Language::Bril => Vec::new(),
            Some(stated) if given.is_empty() => {
                stated.split_whitespace().map(String::from).collect()
            }
            _ => given.iter().map(|it| it.to_string_lossy().into()).collect(),
        }
    }

    pub fn main_of(&self, module: &Module) -> Outcome<Func> {
        module.main().ok_or_else(|| {
            let message =
                format!("{} has no `main` function, so it cannot run", self.source.name());
            self.report([
                Diagnostic::new(Span::NONE, message).help("it can still be stepped and emitted")
            ])
        })
    }
}

pub fn index_of_step(recording: &Recording, step: usize) -> Outcome<usize> {
    index_among(recording.events().len(), step)
}

pub fn index_among(steps: usize, step: usize) -> Outcome<usize> {
    let missing = || Failure::Usage(format!("there is no step {step}: they run from 1 to {steps}"));
    step.checked_sub(1).filter(|&index| index < steps).ok_or_else(missing)
}

// Which of a recording's events a command is about. A doc comment would become the command's help.
#[derive(Clone, clap::Args)]
pub struct Selection {
    /// Only this pass, such as sccp; in the stepper, start at it
    #[arg(long, value_name = "NAME", value_parser = RunParser::Any, hide_possible_values = true)]
    pub pass: Option<Run>,
    /// Only the steps about this function and its clones
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// The steps of LLVM's own passes, as clang or rustc runs them [default level: 2]
    #[arg(long, conflicts_with = "pass")]
    pub llvm: bool,
    #[command(flatten)]
    pub users_pass: PassFlags,
    #[command(flatten)]
    pub running: RunFlags,
}

impl Selection {
    /// Records the steps that are asked for: at least those up to the end of `last`.
    pub fn record(&self, program: &Program, last: Option<Run>) -> Outcome<Rc<Recording>> {
        if self.users_pass.are_given() {
            return self.users_pass.record(program, self.running.input_for(program));
        }
        let module = program.lower()?;
        if self.llvm { program.record_llvm(module) } else { program.record_module(module, last) }
    }

    pub fn scope(&self) -> Option<Scope> {
        self.function.as_deref().map(|name| Scope::Function(name.trim_start_matches('@').into()))
    }

    /// The scope for a screen. In a language with a large library, the default is the user's own functions.
    pub fn scope_to_show(&self, language: Language) -> Option<Scope> {
        self.scope().or(language.brings_library().then_some(Scope::Own))
    }

    pub fn events(&self, recording: &Rc<Recording>, scope: Option<&Scope>) -> Outcome<Vec<usize>> {
        let skipped = |pass: Run| {
            let sharper = Settings { level: Level::O2, ..recording.settings.clone() };
            let needs_level_2 = phistep_driver::runs(&sharper, pass.pass)
                && !phistep_driver::runs(&recording.settings, pass.pass);
            let hint = if needs_level_2 { "; it needs -O2" } else { "" };
            Failure::Usage(format!("the pass {pass} does not run with these settings{hint}"))
        };
        let within = self.pass.map_or(Ok(0..recording.events().len()), |pass| {
            recording.events_of(pass).ok_or_else(|| skipped(pass))
        })?;
        let Some(scope) = scope else { return Ok(within.collect()) };
        let (mut events, lowered) = (recording.events_about(scope), &recording.lowered);
        if let Scope::Function(name) = scope
            && events.is_empty()
            && lowered.functions_called(name, lowered.definitions()).is_empty()
        {
            let hint = recording.suggest_function(name);
            return Err(Failure::Usage(printable(&format!(
                "no function named {name} is defined{hint}"
            ))));
        }
        events.retain(|index| within.contains(index));
        Ok(events)
    }
}
