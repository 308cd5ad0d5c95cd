//! The command line: a file for each command.

mod about;
mod build;
mod check;
mod compare;
mod compilers;
mod emit;
mod export;
mod facts;
mod grade;
mod homework;
mod input;
mod learn;
mod meter;
mod output;
mod report;
mod run;
mod snapshot;
mod step;
mod system;
mod trace;
mod why;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use phistep_driver::options;

pub use self::system::System;

/// The front ends recurse on how deeply a program nests, within limits that this is enough for.
const STACK_BYTES: usize = 256 << 20;

/// An optimizing compiler that you step through, forward and backward
///
/// Start with `phistep` alone, which offers the lessons and samples. `phistep FILE` steps through a program.
#[derive(Parser)]
#[command(
    name = "phistep",
    bin_name = "phistep",
    version,
    override_usage = "phistep [step] [FILE] [OPTIONS]\n       phistep <COMMAND> ..."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Step(step::Step),
    Report(report::Report),
    Emit(emit::Emit),
    Trace(trace::Trace),
    Facts(facts::Facts),
    Run(run::Run),
    Build(build::Build),
    Why(why::Why),
    Compare(compare::Compare),
    Check(check::Check),
    Export(export::Export),
    Snapshot(snapshot::Snapshot),
    Learn(learn::Learn),
    Homework(homework::Homework),
    Grade(grade::Grade),
    Samples(about::Samples),
    Completions(about::Completions),
    Man(about::Man),
}

/// Why a command did not do its job.
enum Failure {
    /// Finished text for standard error. Exit status 1.
    Report(String),
    /// Exit status 2.
    Usage(String),
    /// Whoever was reading has seen enough, which is no error.
    ClosedPipe,
}

type Outcome<T = ExitCode> = Result<T, Failure>;

impl Failure {
    fn into_text(self) -> String {
        if let Failure::Report(text) | Failure::Usage(text) = self { text } else { String::new() }
    }

    fn because(message: impl std::fmt::Display) -> Failure {
        Failure::Report(format!("error: {}", phistep_ir::source::printable(&message.to_string())))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Failure::ClosedPipe
        } else {
            Failure::because(error)
        }
    }
}

/// Runs the `phistep` command with this process's arguments and standard streams.
pub fn main() -> ExitCode {
    let worker =
        std::thread::Builder::new().name("phistep".into()).stack_size(STACK_BYTES).spawn(dispatch);
    let outcome = worker
        .map_err(Failure::from)
        .and_then(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    meter::rest();
    match outcome {
        Ok(status) => status,
        Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Report(text)) => {
            output::complain(&text);
            ExitCode::FAILURE
        }
        Err(Failure::Usage(message)) => {
            Arguments::command().error(ErrorKind::InvalidValue, message).exit()
        }
    }
}

fn dispatch() -> Outcome {
    let arguments = with_default_command(options::respelt(std::env::args_os()));
    match Arguments::parse_from(arguments).command {
        Command::Step(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Emit(command) => command.run(),
        Command::Trace(command) => command.run(),
        Command::Facts(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Why(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Snapshot(command) => command.run(),
        Command::Learn(command) => command.run(),
        Command::Homework(command) => command.run(),
        Command::Grade(command) => command.run(),
        Command::Samples(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    }
}

/// Puts `step` in front of a file or an option. A bare word that is no file is taken for a command,
/// so that a misspelt one gets a suggestion.
fn with_default_command(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let first = arguments.get(1).map(|first| first.to_string_lossy());
    let is_command = first.is_some_and(|word| {
        let is_bare = !word.contains(['.', '/', '\\'])
            && !word.starts_with('-')
            && !Path::new(&*word).is_file()
            && about::Sample::named(Path::new(&*word)).is_none();
        is_bare
            || Command::has_subcommand(&word)
            || ["-h", "--help", "-V", "--version"].contains(&&*word)
    });
    if !is_command {
        arguments.insert(arguments.len().min(1), "step".into());
    }
    arguments
}
