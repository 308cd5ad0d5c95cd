//! `phistep run`

use std::io::{self, BufWriter, IsTerminal, Write};

use super::input::Input;
use super::{Failure, Outcome, output};
use crate::interp::{self, Console};
use crate::pipeline::Stage;

/// Run a program in the interpreter, and exit as it does
#[derive(clap::Args)]
pub struct Run {
    /// The stage to run: any from lowered to opt
    #[arg(long, value_enum, default_value = "opt", hide_possible_values = true)]
    stage: Stage,
    /// Report on standard error how many instructions ran
    #[arg(long)]
    count: bool,
    /// Stop the program after this many instructions
    #[arg(long, value_name = "N", default_value_t = 10_000_000_000)]
    max_steps: u64,
    #[command(flatten)]
    input: Input,
}

impl Run {
    pub(super) fn run(self) -> Outcome {
        if matches!(self.stage, Stage::Ast | Stage::Asm) {
            return Err(Failure::Usage(
                "the interpreter runs the stages lowered, ssa, predicates, sccp and opt".into(),
            ));
        }
        let program = self.input.read()?;
        let module = program.compile(self.stage)?.context.module;
        let main = program.main_of(&module)?;
        // A person should see each line as it is printed; a pipe is better served in bulk.
        let stdout = io::stdout().lock();
        let mut stdout: Box<dyn Write> =
            if stdout.is_terminal() { Box::new(stdout) } else { Box::new(BufWriter::new(stdout)) };
        let console = Console {
            input: &mut io::stdin().lock(),
            output: &mut stdout,
            errors: &mut io::stderr(),
        };
        let outcome = interp::run(&module, main, &program.source, console, self.max_steps)
            .map_err(|failure| match failure {
                interp::Failure::Program(mistake) => program.report([mistake]),
                interp::Failure::Stream(error) => error.into(),
            })?;
        if self.count {
            output::complain(&format!("{} instructions executed", outcome.instructions));
        }
        Ok(outcome.status.into())
    }
}
