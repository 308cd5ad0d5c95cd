//! The command line: a file for each command.

mod about;
mod build;
mod check;
mod compare;
mod compilers;
mod consultant;
mod emit;
mod export;
mod facts;
mod filter;
mod grade;
mod homework;
mod input;
mod learn;
mod meter;
mod output;
mod outside;
mod report;
mod run;
mod running;
mod samples;
mod shell;
mod snapshot;
mod step;
mod system;
mod trace;
mod welcome;
mod why;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use phistep_driver::options;

pub use self::system::System;

/// The front ends recurse as deeply as a program nests. This stack is large enough for their nesting limits.
const STACK_BYTES: usize = 256 << 20;

/// An optimizing compiler that you step through, forward and backward
///
/// Start with `phistep` alone, which offers the course, a tour and the samples. `phistep FILE` steps through a program.
#[derive(Parser)]
#[command(
    name = "phistep",
    bin_name = "phistep",
    version,
    after_help = "New here? Run `phistep` alone for a tour, or `phistep FILE` for your own program.",
    after_long_help = "",
    override_usage = "phistep [step] [FILE] [OPTIONS]\n       phistep <COMMAND> ..."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

// Only the flags of the chosen command are built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Step through the compiler's work on a program
    Step(step::Step),
    /// Print the source, with what became of each line
    Report(report::Report),
    /// Print a stage of the compilation
    Emit(emit::Emit),
    /// Print the steps, one a line
    Trace(trace::Trace),
    /// Print SCCP's lattice values, or the sets of --analysis
    ///
    /// The lattice values are those before any specialization.
    Facts(facts::Facts),
    /// Run the IR in an interpreter, or the assembly in a simulator
    ///
    /// phistep exits with the program's status.
    Run(run::Run),
    /// Compile a program to an x86-64 Linux executable
    ///
    /// It needs cc, to assemble and link the program.
    Build(build::Build),
    /// Explain what became of a line, a variable or a function
    ///
    /// The answer also says what would change that.
    Why(why::Why),
    /// Compile twice, and print the two runs side by side
    Compare(compare::Compare),
    /// Check the output of your own pass, or your dataflow sets
    ///
    /// The exit status is 1 if they are wrong.
    Check(check::Check),
    /// Save the steps as a web page, or one step as a picture
    Export(export::Export),
    /// Keep golden files of your programs' stages, and show changes
    Snapshot(snapshot::Snapshot),
    /// Take the course: lessons beside the live stepper
    Learn(learn::Learn),
    /// Write a variant of an assignment for each student
    Homework(homework::Homework),
    /// Mark a folder of submissions, with a reason for each mark lost
    Grade(grade::Grade),
    /// List the sample programs, or print one
    Samples(samples::Samples),
    /// Look up a term
    Glossary(about::Glossary),
    /// Print a shell's completion script
    Completions(about::Completions),
    /// Print the manual page, for man
    Man(about::Man),
}

/// Why a command did not do its job.
enum Failure {
    /// A complete message for standard error. The exit status is 1.
    Report(String),
    /// A mistake on the command line. The exit status is 2.
    Usage(String),
    /// The reader has closed the pipe, which is not an error.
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
    // Windows leaves two things to each program: turning on the console's colours, and expanding `*.bril`.
    anstyle_query::windows::enable_ansi_colors();
    let arguments = with_default_command(options::respelt(wild::args_os()));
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
        Command::Glossary(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    }
}

/// Inserts `step` before a leading file or option. A bare word that is not a file is treated as a command, so that a
/// misspelt command gets a suggestion.
fn with_default_command(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let first = arguments.get(1).map(|first| first.to_string_lossy());
    let is_command = first.is_some_and(|word| {
        let is_bare = !word.contains(['.', '/', '\\'])
            && !word.starts_with('-')
            && !Path::new(&*word).is_file()
            && phistep_course::Sample::named(&crate::SAMPLES, Path::new(&*word)).is_none();
        is_bare
            || Command::has_subcommand(&word)
            || ["-h", "--help", "-V", "--version"].contains(&&*word)
    });
    if !is_command {
        arguments.insert(arguments.len().min(1), "step".into());
    }
    arguments
}
