//! Reads the program that a command is about.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::settings::SettingsFlags;
use super::{Failure, Outcome, output};
use crate::events::Log;
use crate::ir::{Func, Module};
use crate::pipeline::{self, Compilation, Language, Stage};
use crate::settings::{Pass, Settings};
use crate::source::{Diagnostic, Source, Span, printable};
use crate::trace::Recording;

/// Spans count bytes in 32 bits, and an endless input must not fill the memory.
const MAX_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Input {
    /// A .rung or .ll file, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// The language, if the file's name does not say
    #[arg(long, value_enum)]
    language: Option<Language>,
    #[command(flatten)]
    pub flags: SettingsFlags,
}

/// A program's text, and how it is to be compiled.
pub struct Program {
    pub source: Source,
    pub language: Language,
    pub settings: Settings,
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
        let by_extension = || clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok();
        let unknown = || {
            Failure::Usage(format!(
                "cannot tell the language of {name}: add --language rung or --language ll"
            ))
        };
        let language = self.language.or_else(by_extension).ok_or_else(unknown)?;

        let mut bytes = Vec::new();
        if file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > MAX_BYTES
        {
            return Err(Failure::because(format!("{name} is larger than {} MiB", MAX_BYTES >> 20)));
        }
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line =
                1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            Failure::because(format!(
                "{name}:{line}: this is not UTF-8 text; save the file as UTF-8"
            ))
        })?;
        Ok(Program { source: Source::new(name, text), language, settings: self.flags.settings() })
    }
}

impl Program {
    pub fn report(&self, mistakes: impl IntoIterator<Item = Diagnostic>) -> Failure {
        let rendered = mistakes
            .into_iter()
            .map(|mistake| mistake.render(&self.source, output::errors_are_coloured()));
        Failure::Report(rendered.collect::<Vec<_>>().join("\n\n"))
    }

    pub fn lower(&self) -> Outcome<Module> {
        pipeline::front_end(&self.source, self.language).map_err(|mistakes| self.report(mistakes))
    }

    pub fn compile(&self, stage: Stage) -> Outcome<Compilation<'_>> {
        let mut compilation =
            Compilation::new(self.lower()?, &self.source, &self.settings, Log::default());
        compilation.advance_to(stage).map_err(|mistake| self.report([mistake]))?;
        Ok(compilation)
    }

    pub fn record(self) -> Outcome<Recording> {
        Ok(Recording::new(self.lower()?, self.source, self.settings))
    }

    pub fn main_of(&self, module: &Module) -> Outcome<Func> {
        module.function_named("main").filter(|&main| module.is_defined(main)).ok_or_else(|| {
            let message =
                format!("{} has no `main` function, so it cannot run", self.source.name());
            self.report([
                Diagnostic::new(Span::NONE, message).help("it can still be stepped and emitted")
            ])
        })
    }
}

/// The events of one pass, or all of them.
pub fn events_of(recording: &Recording, pass: Option<Pass>) -> Outcome<std::ops::Range<usize>> {
    let Some(pass) = pass else { return Ok(0..recording.events().len()) };
    recording
        .events_of(pass)
        .ok_or_else(|| Failure::Usage(format!("the pass {pass} does not run with these settings")))
}
