//! `phistep why`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::input::Options;
use super::{Failure, Outcome, meter, output};
use crate::trace::why::{self, Answer};

/// Of a longer chain, only both ends are printed.
const MAX_LINKS: usize = 16;

/// Explain why a value or block ended as it did, or why a function was or was not specialized
#[derive(clap::Args)]
pub struct Why {
    /// A .rung, .c, .cpp, .rs or .ll file, or - for standard input
    file: PathBuf,
    function: String,
    /// A variable of the source, or a value or block of the IR [default: ask about clones]
    value: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Why {
    pub(super) fn run(self) -> Outcome {
        let recording = self.options.read(&self.file)?.record()?;
        meter::show("looking for the cause");
        let answers = why::by_name(&recording, &self.function, self.value.as_deref())
            .map_err(Failure::because)?;
        output::print(&answers.iter().map(text).collect::<Vec<_>>().join("\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn text(answer: &Answer) -> String {
    let mut text = format!("{}\n", answer.title);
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
    answer.root.iter().for_each(|root| _ = writeln!(text, "  The root is {root}."));
    text
}
