//! `phistep export`

use std::path::PathBuf;
use std::process::ExitCode;

use super::input::{self, Input};
use super::{Failure, Outcome, output};
use crate::tui::picture::{self, Background};
use crate::tui::{App, Look};

/// Save one screen of the stepper as a picture
#[derive(clap::Args)]
pub struct Export {
    /// The picture to write, whose name ends in .svg
    #[arg(short, long, value_name = "STILL.svg")]
    output: PathBuf,
    /// The step to show
    #[arg(long, value_name = "N", default_value_t = 1)]
    at: usize,
    /// Keys to press there first, such as v for the graph or w for why
    #[arg(long, default_value = "", allow_hyphen_values = true, hide_default_value = true)]
    keys: String,
    #[arg(long, value_name = "N", default_value_t = 80, value_parser = clap::value_parser!(u16).range(40..=250))]
    columns: u16,
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u16).range(12..=100))]
    rows: u16,
    #[arg(long, value_enum, default_value = "dark")]
    background: Background,
    #[command(flatten)]
    input: Input,
}

impl Export {
    pub(super) fn run(self) -> Outcome {
        if !self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
            return Err(Failure::Usage("the output's name must end in .svg".into()));
        }
        let recording = self.input.read()?.record()?;
        let mut app = App::new(&recording, input::index_of_step(&recording, self.at)?);
        let text = picture::svg(
            &picture::capture(&mut app, &self.keys, (self.columns, self.rows), Look::default()),
            self.background,
        );
        output::replace_file(&self.output, &self.input.file, |draft| {
            Ok(std::fs::write(draft, text)?)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
