//! `phistep samples`, `phistep completions` and `phistep man`: what is built into the binary.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;
use include_dir::{Dir, include_dir};
use phistep_driver::Language;
use phistep_ir::printable;

use super::{Arguments, Failure, Outcome, output};

static SAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/samples");

pub struct Sample {
    pub path: &'static Path,
    pub text: &'static str,
    pub language: Language,
}

impl Sample {
    /// Rung first.
    pub fn all() -> Vec<Sample> {
        let sample = |file: &'static include_dir::File<'static>| {
            Some(Sample {
                path: file.path(),
                text: std::str::from_utf8(file.contents()).ok()?,
                language: Language::of(file.path())?,
            })
        };
        let mut samples: Vec<Sample> = SAMPLES.files().filter_map(sample).collect();
        samples.sort_by_key(|sample| (sample.language as u8, sample.path));
        samples
    }

    /// By its name without the ending, or as `phistep samples` lists it.
    pub fn named(name: &Path) -> Option<Sample> {
        let is_it = |it: &Sample| {
            it.path.file_stem() == Some(name.as_os_str()) || name == Path::new(&it.heading().0)
        };
        Sample::all().into_iter().find(is_it)
    }

    /// Its name, and its first line, which says what it shows.
    pub fn heading(&self) -> (String, String) {
        let about =
            self.text.lines().next().unwrap_or_default().trim_start_matches(['/', ';', '#', ' ']);
        (self.path.display().to_string().replace(".rung", ""), about.into())
    }
}

#[derive(clap::Args)]
pub struct Samples {
    name: Option<String>,
}

impl Samples {
    pub(super) fn run(self) -> Outcome {
        let samples = Sample::all();
        let text = match self.name {
            None => {
                let headings = samples.iter().map(Sample::heading);
                headings.map(|(name, about)| format!("{name:15} {about}\n")).collect()
            }
            Some(name) => {
                let found = samples.iter().find(|it| {
                    it.path == Path::new(&name) || it.path.file_stem() == Some(name.as_ref())
                });
                found
                    .ok_or_else(|| {
                        Failure::Usage(printable(&format!("there is no sample named {name}")))
                    })?
                    .text
                    .to_string()
            }
        };
        output::print(&text).map(|()| ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "phistep", &mut script);
        output::print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Man {
    /// Print this command's own page instead
    command: Option<String>,
}

impl Man {
    pub(super) fn run(self) -> Outcome {
        let mut top = Arguments::command();
        top.build();
        let command = match &self.command {
            Some(name) => top.find_subcommand(name).ok_or_else(|| {
                Failure::Usage(printable(&format!("there is no command named {name}")))
            })?,
            None => &top,
        };
        clap_mangen::Man::new(command.clone()).render(&mut io::stdout().lock())?;
        Ok(ExitCode::SUCCESS)
    }
}
