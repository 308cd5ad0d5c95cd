//! `phistep facts`

use std::process::ExitCode;
use std::time::Instant;

use super::input::Input;
use super::{Failure, Outcome, output};
use crate::passes::sccp::facts;
use crate::pipeline::Stage;
use crate::settings::Pass;

/// Print what SCCP knows about each value, before any specialization
#[derive(clap::Args)]
pub struct Facts {
    /// Print only the seconds that the predicates and the solving took
    #[arg(long)]
    time: bool,
    #[command(flatten)]
    input: Input,
}

impl Facts {
    pub(super) fn run(self) -> Outcome {
        let program = self.input.read()?;
        if !program.settings.runs(Pass::Sccp) {
            return Err(Failure::Usage("there are no facts without the pass sccp".into()));
        }
        let mut compilation = program.compile(Stage::Ssa)?;
        // Reading the stage back would put its use lists in order; that is no part of the time.
        compilation.end_stage();
        let without_copies = compilation.module.clone();
        let mut seconds_for = |pass| {
            let start = Instant::now();
            compilation
                .advance_through(pass)
                .map(|()| start.elapsed().as_secs_f64())
                .map_err(|it| program.report([it]))
        };
        let (predicates, solving) = (seconds_for(Pass::Predicates)?, seconds_for(Pass::Sccp)?);
        output::print(&if self.time {
            format!("predicate-info {predicates:.6}\nsolve {solving:.6}\n")
        } else {
            facts::print(&without_copies, &compilation.solution)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
