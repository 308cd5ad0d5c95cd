//! `phistep homework`

use std::path::PathBuf;
use std::process::ExitCode;

use super::{Failure, Outcome, System, meter, output};
use crate::course::homework::Variant;
use crate::course::{self, Folder};
use crate::source::{Source, count};

/// Write a different variant of an assignment for each student
#[derive(clap::Args)]
pub struct Homework {
    /// The students' ids
    #[arg(value_name = "ID", required_unless_present = "students")]
    ids: Vec<String>,
    /// The folder in which each student gets one
    #[arg(short, long, value_name = "DIR", default_value = "homework")]
    output: PathBuf,
    #[command(flatten)]
    class: Class,
}

/// What handing out and marking must agree on.
#[derive(clap::Args)]
pub struct Class {
    /// A file with one student's id on each line
    #[arg(long, value_name = "FILE")]
    pub students: Option<PathBuf>,
    /// A folder with homework.toml and its programs [default: the built-in assignment]
    #[arg(long, value_name = "DIR")]
    pub assignment: Option<PathBuf>,
    /// A word that changes every variant, such as the year
    #[arg(long, value_name = "WORD", default_value = "", hide_default_value = true, value_parser = plain_word)]
    pub seed: String,
}

/// It must do as the name of a folder, and as a word in a command.
fn plain_word(word: &str) -> Result<String, String> {
    let is_plain = |it: char| it.is_alphanumeric() || "._-@+".contains(it);
    if word.chars().all(is_plain) && !word.starts_with(['.', '-']) {
        return Ok(word.into());
    }
    Err("use letters, digits and . _ - @ +, and start with neither . nor -".into())
}

impl Class {
    pub fn variant(&self, student: &str) -> Outcome<Variant> {
        let folder = match &self.assignment {
            Some(path) => Folder::on_disk(&System, path.clone()),
            None => Folder::of_homework(&System),
        };
        Variant::new(&folder, &self.seed, student).map_err(Failure::because)
    }

    pub fn roll(&self) -> Outcome<Vec<String>> {
        let Some(file) = &self.students else { return Ok(Vec::new()) };
        let text = course::read_text(&System, file)
            .map_err(|why| Failure::because(format!("cannot read {}: {why}", file.display())))?;
        let source = Source::new("", &text);
        let lines =
            source.text().lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
        let id = |(line, number): (&str, usize)| {
            plain_word(line).map_err(|why| {
                Failure::because(format!("{}:{number}: `{line}` is no id: {why}", file.display()))
            })
        };
        lines.map(id).collect()
    }
}

impl Homework {
    pub(super) fn run(self) -> Outcome {
        let named = self.ids.iter().map(|id| match plain_word(id) {
            Ok(id) if id.is_empty() => Err(Failure::because("an id cannot be empty")),
            checked => checked.map_err(|why| Failure::because(format!("`{id}` is no id: {why}"))),
        });
        let ids = [named.collect::<Outcome<Vec<_>>>()?, self.class.roll()?].concat();
        let (mut handouts, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for (id, number) in ids.iter().zip(1..) {
            meter::show(format_args!("checking variant {number} of {}", ids.len()));
            let folder = self.output.join(id);
            if !seen.insert(id.to_lowercase()) {
                return Err(Failure::because(format!("the id {id} is given twice")));
            }
            let files =
                self.class.variant(id)?.handout(&self.check_command()).map_err(Failure::because)?;
            // Someone may have begun to work on it.
            let is_changed = |(name, text): (&String, &String)| {
                std::fs::read(folder.join(name)).is_ok_and(|it| it != text.as_bytes())
            };
            if files.iter().any(is_changed) {
                return Err(Failure::because(format!(
                    "{} holds other work, or another variant, so nothing was written",
                    folder.display()
                )));
            }
            handouts.push((folder, files));
        }
        for (folder, files) in handouts {
            std::fs::create_dir_all(&folder).map_err(|why| {
                Failure::because(format!("cannot make {}: {why}", folder.display()))
            })?;
            for (name, text) in files {
                output::write(Some(&folder.join(name)), "".as_ref(), &text)?;
            }
        }
        output::complain(&format!(
            "wrote {} in {}",
            count(ids.len(), "variant"),
            self.output.display()
        ));
        Ok(ExitCode::SUCCESS)
    }

    fn check_command(&self) -> String {
        let seed = if self.class.seed.is_empty() {
            String::new()
        } else {
            format!(" --seed {}", self.class.seed)
        };
        let assignment = if self.class.assignment.is_some() { " --assignment DIR" } else { "" };
        format!("phistep grade .{seed}{assignment}")
    }
}
