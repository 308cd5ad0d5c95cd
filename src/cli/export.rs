//! `phistep export`

use std::path::PathBuf;
use std::process::ExitCode;

use super::input::{self, Input, Selection};
use super::{Failure, Outcome, meter, output};
use crate::trace::Scope;
use crate::tui::picture::{self, Background};
use crate::tui::{App, Look, replay};

/// A page of this many screens is some tens of megabytes.
const MAX_PAGE_STEPS: usize = 50_000;

/// Save the steps as a web page that replays them, or one step as a picture
#[derive(clap::Args)]
pub struct Export {
    /// The page (.html) or the picture (.svg) to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The step to show, or to open the page at [default: the first]
    #[arg(long, value_name = "N")]
    at: Option<usize>,
    #[command(flatten)]
    selection: Selection,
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
        let extension = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        if !["html", "htm", "svg"].iter().any(|known| extension == *known) {
            return Err(Failure::Usage("the output's name must end in .html or .svg".into()));
        }
        let program = self.input.read()?;
        let scope = self.selection.scope_to_show(program.language);
        let recording = program.record_through(self.selection.pass)?;
        let events = self.selection.events(&recording, scope.as_ref())?;
        let first = *events.first().ok_or(Failure::because("no step is about that"))?;
        let start = self.at.map_or(Ok(first), |step| input::index_of_step(&recording, step))?;
        let (mut app, size) = (App::new(&recording, start), (self.columns, self.rows));
        if scope == Some(Scope::Own) {
            app.stepper.keep_to(scope);
        }
        let progress = |done| meter::show(format_args!("drawing step {done} of {}", events.len()));
        let still = picture::capture(&mut app, &self.keys, size, Look::default());
        let text = match events.len() {
            _ if extension == "svg" => picture::svg(&still, self.background),
            ..=MAX_PAGE_STEPS => replay::page(&mut app, &events, size, self.background, &progress),
            steps => {
                return Err(Failure::because(format!(
                    "{steps} steps are more than the {MAX_PAGE_STEPS} that a page can hold; narrow them with --pass or --function"
                )));
            }
        };
        output::write(Some(&self.output), &self.input.file, &text)?;
        Ok(ExitCode::SUCCESS)
    }
}
