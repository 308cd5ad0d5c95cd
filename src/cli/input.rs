//! Reads the program that a command is about.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::clang::Clang;
use super::output::Meter;
use super::{Failure, Outcome, output};
use crate::events::Log;
use crate::ir::{Func, Module};
use crate::options::{RunParser, SettingsFlags};
use crate::pipeline::{self, Compilation, Language, Stage};
use crate::settings::{Run, Settings};
use crate::source::{Diagnostic, Source, Span, closest, printable};
use crate::trace::Recording;

/// The most that is read, in mebibytes. Rung takes far more memory to compile for each byte.
fn size_limit(language: Language) -> u64 {
    if language == Language::Rung { 8 } else { 128 }
}

#[derive(clap::Args)]
pub struct Input {
    /// A .rung, .c or .ll file, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// The language, if the file's name does not say
    #[arg(long, value_enum)]
    language: Option<Language>,
    /// Arguments for clang, if the file is C; -l and -L go to the linker
    #[arg(last = true, value_name = "CLANG ARGUMENTS")]
    passed_on: Vec<OsString>,
    #[command(flatten)]
    pub flags: SettingsFlags,
}

/// A program's text, and how it is to be compiled.
pub struct Program {
    pub source: Source,
    pub language: Language,
    pub settings: Settings,
    pub clang: Clang,
    /// A report will be shown in a pane, not printed.
    pub in_stepper: bool,
}

impl Input {
    pub fn read(&self) -> Outcome<Program> {
        self.options.read(&self.file)
    }
}

impl Options {
    pub fn read(&self, path: &Path) -> Outcome<Program> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".into() } else { printable(&path.to_string_lossy()) };
        let unreadable = |error| Failure::because(format!("cannot read {name}: {error}"));
        let file: Box<dyn Read> = if is_stdin {
            Box::new(io::stdin())
        } else {
            Box::new(std::fs::File::open(path).map_err(unreadable)?)
        };
        let unknown = || {
            Failure::Usage(format!(
                "cannot tell the language of {name}: add --language rung, c or ll"
            ))
        };
        let language = self.language.or_else(|| Language::of(path)).ok_or_else(unknown)?;

        let limit = size_limit(language) << 20;
        let mut bytes =
            Vec::with_capacity(path.metadata().map_or(0, |it| it.len().min(limit) as usize + 1));
        if file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > limit {
            return Err(Failure::because(format!("{name} is larger than {} MiB", limit >> 20)));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
            Failure::because(format!(
                "{name}:{line}: this is not UTF-8 text; save the file as UTF-8"
            ))
        })?;
        let arguments: Vec<OsString> =
            self.passed_on.iter().filter(|it| !is_for_linker(it)).cloned().collect();
        if language != Language::C && !arguments.is_empty() {
            return Err(Failure::Usage(format!(
                "the arguments after -- are for clang, but {name} is not C"
            )));
        }
        let clang = Clang {
            file: path.is_file().then(|| path.into()).filter(|_| !is_stdin),
            arguments,
            quiet: false,
        };
        self.program(Source::new(name, text), language, clang)
    }

    pub fn program(&self, source: Source, language: Language, clang: Clang) -> Outcome<Program> {
        let mut base = Settings::classroom();
        if language == Language::Rung {
            base = base.as_stated_in(&source).map_err(Failure::because)?;
        }
        Ok(Program {
            source,
            language,
            settings: self.flags.applied_to(base).map_err(Failure::Usage)?,
            clang,
            in_stepper: false,
        })
    }

    pub fn linker_arguments(&self) -> impl Iterator<Item = &OsString> {
        self.passed_on.iter().filter(|it| is_for_linker(it))
    }
}

fn is_for_linker(argument: &OsString) -> bool {
    ["-l", "-L", "-Wl,"].iter().any(|prefix| argument.to_string_lossy().starts_with(prefix))
}

impl Program {
    pub fn report(&self, mistakes: impl IntoIterator<Item = Diagnostic>) -> Failure {
        let rendered = mistakes.into_iter().map(|mistake| {
            mistake.render(&self.source, output::errors_are_coloured() && !self.in_stepper)
        });
        Failure::Report(rendered.collect::<Vec<_>>().join("\n\n"))
    }

    pub fn lower(&self) -> Outcome<Module> {
        pipeline::front_end(&self.source, self.language, &|source| self.clang.run(source))
            .map_err(|mistakes| self.report(mistakes))
    }

    pub fn compile(&self, stage: Stage) -> Outcome<Compilation<'_>> {
        let mut compilation =
            Compilation::new(self.lower()?, &self.source, &self.settings, Log::default());
        compilation.advance_to(stage).map_err(|mistake| self.report([mistake]))?;
        Ok(compilation)
    }

    pub fn record(self) -> Outcome<Rc<Recording>> {
        self.record_through(None)
    }

    /// A run that is too long is refused, unless `needed` is a pass that it got through.
    pub fn record_through(self, needed: Option<Run>) -> Outcome<Rc<Recording>> {
        let (meter, is_watched) = (Meter::new(), !self.in_stepper);
        let progress = |pass, steps| {
            if is_watched {
                meter.show(&format!("recording {pass}, after {steps} steps"))
            }
        };
        let recording = Recording::watched(self.lower()?, self.source, self.settings, &progress);
        match &recording.cut_short {
            Some(reason)
                if recording.is_too_long()
                    && !recording.whole_runs().any(|it| Some(it) == needed) =>
            {
                let earlier = recording.whole_runs().next_back().map_or(String::new(), |run| {
                    format!("; or step up to there, with --pass {run}")
                });
                Err(Failure::because(format!(
                    "{}. Narrow it with --skip, a lower --widen or a smaller file{earlier}. `emit`, `run` and `build` have no such limit",
                    reason.message
                )))
            }
            _ => Ok(recording),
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
    let steps = recording.events().len();
    let missing = || Failure::Usage(format!("there is no step {step}: they run from 1 to {steps}"));
    step.checked_sub(1).filter(|&index| index < steps).ok_or_else(missing)
}

/// Which of a recording's events a command is about.
#[derive(clap::Args)]
pub struct Selection {
    /// Only this pass; in the stepper, start at it
    #[arg(long, value_name = "NAME", value_parser = RunParser::Any)]
    pub pass: Option<Run>,
    /// Only the steps about this function and its clones
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

impl Selection {
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref().map(|name| name.trim_start_matches('@'))
    }

    pub fn events(&self, recording: &Rc<Recording>) -> Outcome<Vec<usize>> {
        let skipped =
            |pass| Failure::Usage(format!("the pass {pass} does not run with these settings"));
        let within = self.pass.map_or(Ok(0..recording.events().len()), |pass| {
            recording.events_of(pass).ok_or_else(|| skipped(pass))
        })?;
        let Some(name) = self.function() else { return Ok(within.collect()) };
        let (mut events, names) = (recording.events_about(name), recording.function_names());
        if events.is_empty() && !names.iter().any(|known| known == name) {
            let hint = closest(name, names.iter().map(String::as_str))
                .map_or(String::new(), |meant| format!("; did you mean {meant}?"));
            return Err(Failure::Usage(printable(&format!(
                "no function named {name} is defined{hint}"
            ))));
        }
        events.retain(|index| within.contains(index));
        Ok(events)
    }
}
