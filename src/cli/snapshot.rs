//! `phistep snapshot`

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;

use clap::ValueEnum;
use crossterm::style::Stylize;
use phistep_driver::{Language, Stage};
use phistep_ir::{Source, count, printable};
use phistep_steps::settings::name_of;
use phistep_steps::{Cursor, Recording};
use walkdir::WalkDir;

use super::input::Options;
use super::{Failure, Outcome, emit, output};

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
    /// Keep the steps too, so that links and stills cannot go stale [default: if they have golden text]
    #[arg(long)]
    steps: bool,
    /// Write nothing, and fail if golden text is missing or its program is gone
    #[arg(long, conflicts_with = "update")]
    strict: bool,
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

/// What one golden file holds.
#[derive(Clone, Copy)]
enum Pinned {
    Stage(Stage),
    Steps,
}

impl Snapshot {
    pub(super) fn run(self) -> Outcome {
        let (mut tally, mut failed) = (Tally::default(), false);
        let (programs, orphans) = self.files()?;
        for orphan in orphans {
            let text = printable(&format!("{} has no program", orphan.display()));
            output::complain(&format!("{}: {text}", if self.strict { "error" } else { "warning" }));
            failed |= self.strict;
        }
        for file in programs {
            match self.check(&file, &mut tally) {
                Err(Failure::Report(text)) => {
                    output::complain(&text);
                    failed = true;
                }
                other => other?,
            }
        }
        let advice = if tally.changed > 0 { "; --update accepts the changes" } else { "" };
        let stages = count(tally.same, "stage");
        output::complain(&format!(
            "{stages} the same, {} written, {} changed{advice}",
            tally.written, tally.changed
        ));
        Ok(if failed || tally.changed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    /// The programs, and the golden files that have none.
    fn files(&self) -> Outcome<(Vec<PathBuf>, Vec<PathBuf>)> {
        let (mut programs, mut orphans) = (Vec::new(), Vec::new());
        for path in &self.paths {
            let known = programs.len();
            let walk = WalkDir::new(path).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|it| {
                it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".")
            }) {
                let entry = entry.map_err(Failure::because)?;
                let (file, is_named) = (entry.path(), entry.depth() == 0);
                let language = Language::of(file);
                // The IR for C++ and Rust changes with their libraries, so such files are included only on request.
                // So is Bril, since a .json file may well be something else.
                let is_wanted =
                    matches!(language, Some(Language::Rung | Language::C | Language::Ll))
                        || (self.strict || language == Some(Language::Bril))
                            && language.is_some()
                            && !Pinned::kept_for(file).is_empty();
                if file.is_file() && (is_named || is_wanted) {
                    programs.push(entry.into_path());
                } else if program_of(file).is_some_and(|program| !program.exists()) {
                    orphans.push(entry.into_path());
                }
            }
            if programs.len() == known {
                let path = path.display();
                return Err(Failure::because(format!("{path} has no .rung, .c or .ll file")));
            }
        }
        Ok((programs, orphans))
    }

    fn check(&self, file: &Path, tally: &mut Tally) -> Outcome<()> {
        let program = self.options.read(file)?;
        let mut to_write = Vec::new();
        for pinned in self.wanted(file, program.language) {
            let golden = pinned.file_for(file);
            if self.strict && !golden.exists() {
                let (golden, file) = (golden.display(), file.display());
                return Err(Failure::because(format!(
                    "{golden} is missing; `phistep snapshot` without --strict writes it for {file}"
                )));
            }
            let text = match pinned {
                Pinned::Stage(stage) => emit::stage_text(&program, stage)?,
                Pinned::Steps => steps_text(&self.options.read(file)?.record()?),
            };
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
                _ => to_write.push((golden, text)),
            }
        }
        write_all(&to_write)?;
        tally.written += to_write.len();
        Ok(())
    }

    fn wanted(&self, file: &Path, language: Language) -> Vec<Pinned> {
        let stages = |stages: &[Stage]| Vec::from_iter(stages.iter().copied().map(Pinned::Stage));
        let mut wanted = match Pinned::kept_for(file) {
            _ if !self.stage.is_empty() => stages(&self.stage),
            kept if kept.is_empty() => stages(Stage::value_variants()),
            kept => kept,
        };
        wanted.retain(|it| !matches!(it, Pinned::Stage(Stage::Ast)) || language == Language::Rung);
        if self.steps && !matches!(wanted.last(), Some(Pinned::Steps)) {
            wanted.push(Pinned::Steps);
        }
        wanted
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

/// Writes golden files. A later run checks only the stages that have one, so after a failure the new files are
/// removed.
fn write_all(files: &[(PathBuf, String)]) -> Outcome<()> {
    let new: Vec<&PathBuf> =
        files.iter().map(|(golden, _)| golden).filter(|it| !it.exists()).collect();
    let written =
        files.iter().try_for_each(|(golden, text)| output::write(Some(golden), &[], text));
    if written.is_err() {
        for golden in new {
            _ = std::fs::remove_file(golden);
        }
    }
    written
}

impl Pinned {
    fn kept_for(program: &Path) -> Vec<Pinned> {
        let stages = Stage::value_variants().iter().copied().map(Pinned::Stage);
        stages.chain([Pinned::Steps]).filter(|it| it.file_for(program).exists()).collect()
    }

    /// The golden file's path, such as `sort.rung.ssa.golden`.
    fn file_for(self, program: &Path) -> PathBuf {
        let name = if let Pinned::Stage(stage) = self { name_of(&stage) } else { "steps".into() };
        program.with_added_extension(format!("{name}.golden"))
    }
}

/// The program that a golden file belongs to. `None` if the file is not one of phistep's golden files.
fn program_of(golden: &Path) -> Option<PathBuf> {
    let program = golden.with_extension("").with_extension("");
    let is_ours = golden.extension()? == "golden" && Language::of(&program).is_some();
    is_ours.then_some(program)
}

/// One line for each step, so line N is step N. The sentence is omitted, since its wording may change.
fn steps_text(recording: &Rc<Recording>) -> String {
    let (mut cursor, mut text) = (Cursor::new(recording), String::new());
    for index in 0..recording.events().len() {
        cursor.seek(index);
        let (state, words) = (cursor.state(), cursor.words());
        let mut parts = vec![state.run.to_string(), cursor.event().kind().into()];
        if let Some(spot) = state.focus {
            parts.extend(spot.function(&state.module).map(|func| words.name(func)));
            let line = state.origin.and_then(|span| recording.source.line_of(span));
            parts.extend(line.map(|line| format!("line {line}")));
        }
        _ = writeln!(text, "{}", parts.join(" "));
    }
    text
}
