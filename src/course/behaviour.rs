//! Runs a program, and compares what it does with what another did.

use std::io::{self, Write};

use super::Checked;
use crate::bril;
use crate::interp::{self, Console, Failure, Outcome};
use crate::ir::Module;
use crate::pipeline::Language;
use crate::source::{Diagnostic, Source, Span, printable};

/// A lesson's program that prints more is taken to be in an endless loop.
const MAX_OUTPUT: usize = 1 << 20;
/// How many characters of a line are quoted.
const QUOTED: usize = 40;

/// What can be seen of a run.
pub struct Behaviour {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    pub outcome: Outcome,
}

/// One run, and its limits.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    /// Bril has arguments where other programs read.
    pub input: &'a str,
    pub is_bril: bool,
    /// What memory holds before anything is stored in it.
    pub junk: u8,
    pub max_steps: u64,
    pub max_output: usize,
}

/// A run of one of the course's programs.
pub fn behaviour(
    module: &Module,
    source: &Source,
    input: &str,
    max_steps: u64,
) -> Checked<Behaviour> {
    let is_bril = super::language_of(source) == Language::Bril;
    let stated = bril::stated_arguments(source).filter(|_| is_bril && input.is_empty());
    let trial = Trial {
        input: stated.unwrap_or(input),
        is_bril,
        junk: 0,
        max_steps,
        max_output: MAX_OUTPUT,
    };
    trial.run(module, source).map_err(|failure| failure.into_diagnostic().message)
}

impl Trial<'_> {
    pub fn run(self, module: &Module, source: &Source) -> Result<Behaviour, Failure> {
        let fault = |message: &str| Failure::Program(Diagnostic::new(Span::NONE, message));
        let main = module.main().ok_or(fault("there is no `main` to run"))?;
        let words = self.input.split_whitespace().filter(|_| self.is_bril);
        let arguments: Vec<String> = words.map(String::from).collect();
        let [mut output, mut errors] =
            [(); 2].map(|()| Capped { bytes: Vec::new(), limit: self.max_output });
        let console = Console {
            arguments: &arguments,
            junk: self.junk,
            input: &mut self.input.as_bytes(),
            output: &mut output,
            errors: &mut errors,
            progress: &|_| {},
        };
        match interp::run(module, main, source, console, self.max_steps) {
            Ok(outcome) => Ok(Behaviour { output: output.bytes, errors: errors.bytes, outcome }),
            Err(Failure::Stream(_)) => Err(fault(&format!(
                "the program was stopped after printing {} bytes",
                self.max_output
            ))),
            Err(failure) => Err(failure),
        }
    }
}

struct Capped {
    bytes: Vec<u8>,
    limit: usize,
}

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(&bytes[..bytes.len().min(self.limit - self.bytes.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Behaviour {
    /// The first line of the output that is not as it should be, from 1.
    pub fn line_differing_from(&self, right: &Behaviour) -> Option<usize> {
        let same = self.output.iter().zip(&right.output).take_while(|(one, other)| one == other);
        (self.output != right.output).then(|| 1 + same.filter(|it| *it.0 == b'\n').count())
    }

    /// Standard error is left out, since the line in a trap's message moves with any edit.
    pub fn difference_from(&self, right: &Behaviour) -> Option<String> {
        let (status, wanted) = (self.outcome.status, right.outcome.status);
        let Some(number) = self.line_differing_from(right) else {
            return (status != wanted)
                .then(|| format!("it exits with {status}, and should with {wanted}"));
        };
        let [found, wanted] = [self, right].map(|run| {
            let line = run.output.split_inclusive(|&byte| byte == b'\n').nth(number - 1);
            line.map(|it| String::from_utf8_lossy(it).chars().collect::<Vec<char>>())
        });
        // Of long lines, the part where they differ.
        let pairs = found.iter().flatten().zip(wanted.iter().flatten());
        let same = pairs.take_while(|(one, other)| one == other).count();
        let start = if same < QUOTED { 0 } else { same - QUOTED / 2 };
        let [found, wanted] = [found, wanted].map(|line| {
            let Some(line) = line else { return "nothing".into() };
            let part: String = line.into_iter().skip(start).take(QUOTED).collect();
            format!(
                "\"{}{}\"",
                if start > 0 { "…" } else { "" },
                printable(part.trim_end_matches('\n'))
            )
        });
        Some(format!("it prints {found} where it should print {wanted}"))
    }
}
