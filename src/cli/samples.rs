//! `phistep samples`

use std::path::Path;
use std::process::ExitCode;

use phistep_course::Sample;
use phistep_ir::printable;

use super::output::Listed;
use super::{Failure, Outcome, output};

#[derive(clap::Args)]
pub struct Samples {
    /// The sample to print [default: list them all]
    name: Option<String>,
}

impl Samples {
    pub(super) fn run(self) -> Outcome {
        let samples = Sample::all(&crate::SAMPLES);
        let Some(name) = self.name else {
            let listed = |it: &Sample| Listed {
                name: it.name(),
                group: it.topic().into(),
                about: it.description().into(),
            };
            output::print_list(&Vec::from_iter(samples.iter().map(listed)))?;
            return Ok(ExitCode::SUCCESS);
        };
        let found = samples
            .iter()
            .find(|it| it.path == Path::new(&name) || it.path.file_stem() == Some(name.as_ref()));
        let missing = || Failure::Usage(printable(&format!("there is no sample named {name}")));
        output::print(found.ok_or_else(missing)?.text).map(|()| ExitCode::SUCCESS)
    }
}
