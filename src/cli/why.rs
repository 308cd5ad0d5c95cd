//! `phistep why`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use phistep_explain::why::{self, Answer};

use super::input::Options;
use super::{Failure, Outcome, meter, output};

/// If a chain of causes has more links than this, only its two ends are printed.
const MAX_LINKS: usize = 16;

#[derive(clap::Args)]
pub struct Why {
    /// A .rung, .c, .cpp, .rs, .ll, .bril or .json file, or - for standard input
    file: PathBuf,
    #[arg(required_unless_present = "line")]
    function: Option<String>,
    /// A variable of the source, or a value or block of the IR [default: ask about clones and inlining]
    value: Option<String>,
    /// Ask about a line of FILE instead
    #[arg(long, value_name = "N", conflicts_with = "function")]
    line: Option<usize>,
    #[command(flatten)]
    options: Options,
}

impl Why {
    pub(super) fn run(self) -> Outcome {
        let recording = self.options.read(&self.file)?.record()?;
        meter::show("looking for the cause");
        let lines = recording.source.line_count();
        let answers = match (self.line, &self.function) {
            _ if recording.settings.analysis.is_some() => why::about_sets(
                &recording,
                self.line,
                self.function.as_deref(),
                self.value.as_deref(),
            )
            .map_err(Failure::because)?,
            (Some(line), _) if (1..=lines).contains(&line) => why::about_line(&recording, line),
            (_, Some(function)) => why::by_name(&recording, function, self.value.as_deref())
                .map_err(Failure::because)?,
            _ => {
                return Err(Failure::Usage(format!(
                    "there is no line {}: those of {} run from 1 to {lines}",
                    self.line.unwrap_or_default(),
                    recording.source.name()
                )));
            }
        };
        output::print(&answers.iter().map(text).collect::<Vec<_>>().join("\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn text(answer: &Answer) -> String {
    let mut text = format!("{}\n", answer.headline());
    for remedy in &answer.remedies {
        _ = writeln!(text, "  {remedy}");
    }
    let (count, half) = (answer.links.len(), MAX_LINKS / 2);
    let hidden =
        if answer.root.is_some() && count > MAX_LINKS + 1 { half..count - half } else { 0..0 };
    for (position, link) in answer.links.iter().enumerate() {
        match link.place() {
            _ if position == hidden.start && !hidden.is_empty() => {
                _ = writeln!(text, "  ... {} more links ...", hidden.len())
            }
            _ if hidden.contains(&position) => {}
            place if place.is_empty() => _ = writeln!(text, "    {}", link.text),
            place => _ = writeln!(text, "  {place}: {}", link.text),
        }
    }
    answer.root.iter().for_each(|root| _ = writeln!(text, "  {}", root.sentence()));
    text
}
