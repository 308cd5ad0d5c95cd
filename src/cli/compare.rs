//! `phistep compare`

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::ExitCode;
use std::rc::Rc;

use super::input::Input;
use super::{Failure, Outcome, output};
use crate::settings::Pass;
use crate::trace::{Cursor, Recording, Summary};

/// The rest of the facts that differ are only counted.
const MAX_FACTS: usize = 40;
const PLOT_WIDTH: usize = 24;

/// Compile twice, and print the two runs side by side
#[derive(clap::Args)]
pub struct Compare {
    /// What to change for the second run, such as '--worklist values'
    #[arg(long, value_name = "SETTINGS", allow_hyphen_values = true)]
    with: String,
    #[command(flatten)]
    input: Input,
}

impl Compare {
    pub(super) fn run(self) -> Outcome {
        let program = self.input.read()?;
        let changed = program
            .settings
            .with_flags(&self.with)
            .map_err(|why| Failure::Usage(format!("in --with: {why}")))?;
        let first = program.record()?;
        let second = first.again(changed, Pass::Registers);
        output::print(&report([&first, &second], &self.with))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn report(runs: [&Rc<Recording>; 2], changes: &str) -> String {
    let [first, second] = runs.map(Summary::of);
    let mut text = String::new();
    let mut row = |name: &str, left: &str, right: &str| {
        _ = writeln!(text, "{}", format!("{name:27} {left:25} {right}").trim_end())
    };
    row("", "as given", &format!("with {changes}"));
    for ((noun, left), (_, right)) in first.counts().into_iter().zip(second.counts()) {
        row(&format!("{noun}s"), &left.to_string(), &right.to_string());
    }
    let [left, right] = runs.map(|run| run.backlog_plot(Pass::Sccp, PLOT_WIDTH));
    row("worklist, over the run", &left.0, &right.0);
    row("worklist, at its longest", &left.1.to_string(), &right.1.to_string());

    let names: BTreeSet<_> = first.facts.keys().chain(second.facts.keys()).collect();
    let differing: Vec<_> =
        names.into_iter().filter(|&name| first.facts.get(name) != second.facts.get(name)).collect();
    row("", "", "");
    row(&format!("facts that differ: {}", differing.len()), "", "");
    for name in differing.iter().take(MAX_FACTS) {
        let [left, right] =
            [&first, &second].map(|run| run.facts.get(*name).map_or("-", String::as_str));
        row(&format!("  {} {}", name.0, name.1), left, right);
    }
    if differing.len() > MAX_FACTS {
        row("  ...", "", "");
    }
    for (run, other, which) in [(&first, &second, "as given"), (&second, &first, "with the change")]
    {
        for clone in run.clones.iter().filter(|clone| !other.clones.contains(clone)) {
            _ = writeln!(text, "cloned only {which}: {clone}");
        }
    }

    let [mut left, mut right] = runs.map(Cursor::new);
    if left.seek_parting(&mut right) {
        _ = writeln!(text, "\nThey first part at step {}.", left.index() + 1);
        _ = writeln!(
            text,
            "  as given: {}\n  with the change: {}",
            left.sentence(),
            right.sentence()
        );
    } else {
        text += "\nThey take the same steps.\n";
    }
    text
}
