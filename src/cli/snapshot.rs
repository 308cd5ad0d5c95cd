//! `phistep snapshot`

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::ValueEnum;
use crossterm::style::Stylize;
use walkdir::WalkDir;

use super::input::{Options, Program};
use super::{Failure, Outcome, emit, output};
use crate::pipeline::{Language, Stage};
use crate::settings::name_of;
use crate::source::{Source, count, printable};

/// Keep the stages of your own files as golden text beside them, and show what changes
#[derive(clap::Args)]
pub struct Snapshot {
    /// Programs, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Accept the changes
    #[arg(long)]
    update: bool,
    /// Only these stages [default: those that have golden text, or else all]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "STAGE,...")]
    stage: Vec<Stage>,
    /// When to colour the differences
    #[arg(long, value_enum, default_value = "auto", value_name = "WHEN", alias = "colour")]
    color: clap::ColorChoice,
    #[command(flatten)]
    options: Options,
}

#[derive(Default)]
struct Tally {
    same: usize,
    written: usize,
    changed: usize,
}

impl Snapshot {
    pub(super) fn run(self) -> Outcome {
        let (mut tally, mut failed) = (Tally::default(), false);
        for file in self.programs()? {
            match self.check(&file, &mut tally) {
                Err(Failure::Report(text)) => {
                    output::complain(&text);
                    failed = true;
                }
                other => other?,
            }
        }
        let advice = if tally.changed > 0 { "; --update accepts the changes" } else { "" };
        output::complain(&format!(
            "{} the same, {} written, {} changed{advice}",
            count(tally.same, "stage"),
            tally.written,
            tally.changed
        ));
        Ok(if failed || tally.changed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn programs(&self) -> Outcome<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in &self.paths {
            let known = files.len();
            let walk = WalkDir::new(path).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|it| {
                it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".")
            }) {
                let entry = entry.map_err(Failure::because)?;
                if entry.path().is_file()
                    && (entry.depth() == 0
                        || Language::of(entry.path()).is_some_and(|it| !it.brings_library()))
                {
                    files.push(entry.into_path());
                }
            }
            if files.len() == known {
                return Err(Failure::because(format!(
                    "{} has no .rung, .c or .ll file",
                    path.display()
                )));
            }
        }
        Ok(files)
    }

    fn check(&self, file: &Path, tally: &mut Tally) -> Outcome<()> {
        let program = self.options.read(file)?;
        for stage in self.stages(file, &program) {
            let (golden, text) = (golden_file(file, stage), emit::stage_text(&program, stage)?);
            let kept = match std::fs::read_to_string(&golden) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                Err(error) if !self.update => {
                    return Err(Failure::because(format!(
                        "cannot read {}: {error}",
                        golden.display()
                    )));
                }
                // An editor or a checkout may have changed the line ends.
                kept => kept.ok().map(|kept| Source::new("", &kept)),
            };
            match kept {
                Some(kept) if kept.text().lines().eq(text.lines()) => tally.same += 1,
                Some(kept) if !self.update => {
                    output::print(&self.difference(&golden, kept.text(), &text))?;
                    tally.changed += 1;
                }
                _ => {
                    output::write(Some(&golden), file, &text)?;
                    tally.written += 1;
                }
            }
        }
        Ok(())
    }

    fn stages(&self, file: &Path, program: &Program) -> Vec<Stage> {
        let all = Stage::value_variants();
        let kept: Vec<Stage> =
            all.iter().copied().filter(|&stage| golden_file(file, stage).exists()).collect();
        let chosen =
            [&self.stage[..], &kept, all].into_iter().find(|it| !it.is_empty()).unwrap_or(all);
        chosen
            .iter()
            .copied()
            .filter(|&stage| stage != Stage::Ast || program.language == Language::Rung)
            .collect()
    }

    fn difference(&self, golden: &Path, old: &str, new: &str) -> String {
        let coloured = match self.color {
            clap::ColorChoice::Auto => io::stdout().is_terminal() && output::wants_colour(),
            choice => choice == clap::ColorChoice::Always,
        };
        crossterm::style::force_color_output(true);
        let difference = similar::TextDiff::from_lines(old, new);
        let plain =
            difference.unified_diff().header(&golden.display().to_string(), "now").to_string();
        let mut text = String::new();
        for line in plain.lines().map(printable) {
            _ = match line.chars().next().filter(|_| coloured) {
                Some('-') => writeln!(text, "{}", line.red()),
                Some('+') => writeln!(text, "{}", line.green()),
                Some('@') => writeln!(text, "{}", line.cyan()),
                _ => writeln!(text, "{line}"),
            };
        }
        text
    }
}

/// `sort.rung.ssa.golden`
fn golden_file(file: &Path, stage: Stage) -> PathBuf {
    file.with_added_extension(format!("{}.golden", name_of(&stage)))
}
