//! `phistep step`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use include_dir::{Dir, include_dir};

use super::input::{self, Options, Program};
use super::settings::pass_parser;
use super::{Failure, Outcome, output};
use crate::pipeline::Language;
use crate::settings::Pass;
use crate::source::Source;
use crate::tui::{self, App, Look, Menu};

static SAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/samples");

/// Step through the compiler's work on a program
#[derive(clap::Args)]
pub struct Step {
    /// A .rung or .ll file, or - for standard input [default: choose a sample]
    file: Option<PathBuf>,
    /// Start at this pass
    #[arg(long, value_name = "NAME", value_parser = pass_parser(|_| true), conflicts_with = "at")]
    pass: Option<Pass>,
    /// Start at this step
    #[arg(long, value_name = "N")]
    at: Option<usize>,
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
    #[command(flatten)]
    options: Options,
}

impl Step {
    pub(super) fn run(self) -> Outcome {
        let look = Look { ascii: self.ascii, colourless: !output::wants_colour() };
        let program = match &self.file {
            Some(file) => self.options.read(file)?,
            None if let Some(sample) = self.choose_sample(look)? => sample,
            None => return Ok(ExitCode::SUCCESS),
        };
        let recording = program.record()?;
        let steps = recording.events().len();
        let start = match self.at {
            Some(step) if (1..=steps).contains(&step) => step - 1,
            Some(step) => {
                return Err(Failure::Usage(format!(
                    "there is no step {step}: they run from 1 to {steps}"
                )));
            }
            None => input::events_of(&recording, self.pass)?.start,
        };
        require_terminal()?;
        tui::run(&mut App::new(&recording, start), look)?;
        Ok(ExitCode::SUCCESS)
    }

    /// A sample's first line says what it shows.
    fn choose_sample(&self, look: Look) -> Outcome<Option<Program>> {
        require_terminal()?;
        let is_rung =
            |file: &&include_dir::File<'_>| file.path().extension().is_some_and(|it| it == "rung");
        let mut samples: Vec<_> = SAMPLES
            .files()
            .filter(is_rung)
            .filter_map(|it| Some((it.path(), it.contents_utf8()?)))
            .collect();
        samples.sort();
        let items = samples.iter().map(|(path, text)| {
            let about = text.lines().next().unwrap_or_default().trim_start_matches(['/', ' ']);
            (path.with_extension("").display().to_string(), about.to_string())
        });
        let mut menu = Menu::new("Samples", items.collect());
        tui::run(&mut menu, look)?;
        Ok(menu.chosen().map(|index| {
            let source = Source::new(samples[index].0.display().to_string(), samples[index].1);
            Program { source, language: Language::Rung, settings: self.options.flags.settings() }
        }))
    }
}

fn require_terminal() -> Outcome<()> {
    if io::stdout().is_terminal() {
        return Ok(());
    }
    Err(Failure::because(
        "the stepper needs a terminal; `phistep trace FILE` prints the same steps as text",
    ))
}
