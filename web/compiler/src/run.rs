//! What the commands `run`, `trace` and `emit asm` give, for the recording that is open.

use std::io::{self, Write};
use std::rc::Rc;

use clap::ValueEnum;
use phistep_course::Checked;
use phistep_driver::Stage;
use phistep_interp::stepping::Program;
use phistep_interp::{Console, Poison};
use phistep_ir::Diagnostic;
use phistep_running::{Request, Runnable};
use phistep_steps::{Cursor, Recording};
use phistep_x86::allocate::Allocating;
use serde::Serialize;

use crate::host::report_progress;

const MAX_INSTRUCTIONS: u64 = 10_000_000_000;
const MAX_OUTPUT: usize = 256 << 10;

#[derive(Serialize)]
pub struct Ran {
    /// The input that was used. For Bril, it is the arguments of `main`.
    input: String,
    output: String,
    errors: String,
    /// The exit status and the number of instructions, or else why the program was stopped.
    outcome: Result<(u8, u64), String>,
}

/// With no `input`, the program gets the one that its comments state.
pub fn run(recording: &Recording, stage: &str, input: Option<String>) -> Checked<Ran> {
    let Recording { lowered, source, settings, .. } = recording;
    let render = |mistake: Diagnostic| mistake.render(source, false);
    let request = Request {
        lowered,
        source,
        settings,
        stage: Stage::from_str(stage, false)?,
        input: input.as_deref(),
    };
    let Runnable { program, input, .. } = request.compile().map_err(render)?;
    let Program { module, main, assembly, arguments, .. } = &program;
    let (mut output, mut errors) = (Printed::default(), Printed::default());
    let console = Console {
        arguments,
        junk: 0,
        poison: Poison::Ignored,
        input: &mut input.as_bytes(),
        output: &mut output,
        errors: &mut errors,
        progress: &|count| {
            report_progress(&format!("Running, after {} million instructions", count / 1_000_000))
        },
        coverage: None,
    };
    let outcome = match assembly {
        Some(assembly) => {
            phistep_interp::simulate(&assembly.text, module, source, console, MAX_INSTRUCTIONS)
        }
        None => phistep_interp::run(module, *main, source, console, MAX_INSTRUCTIONS),
    };
    let outcome = outcome
        .map(|it| (it.status, it.instructions))
        .map_err(|failure| render(failure.into_diagnostic()));
    let [output, errors] =
        [output, errors].map(|printed| String::from_utf8_lossy(&printed.0).into());
    Ok(Ran { input, output, errors, outcome })
}

/// An output stream with a limit, which stops a program that prints for ever.
#[derive(Default)]
struct Printed(Vec<u8>);

impl Write for Printed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT {
            let limit = MAX_OUTPUT >> 10;
            return Err(io::Error::other(format!(
                "the program prints more than the browser's limit of {limit} KiB"
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn trace(recording: &Rc<Recording>) -> String {
    let mut cursor = Cursor::new(recording);
    (0..recording.events().len()).map(|index| cursor.at(index).line_of_trace() + "\n").collect()
}

pub fn assembly(recording: &Rc<Recording>) -> Checked<String> {
    let mut cursor = Cursor::new(recording);
    let assembly = cursor.at(usize::MAX).state().get::<Allocating>().assembly.as_ref();
    Ok(assembly.ok_or("the steps end before the assembly")?.text.to_string())
}
