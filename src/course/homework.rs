//! Assignments, each student's variant of one, and the marking of what comes back.
//!
//! Nothing that a student hands in is trusted: the variant is made again from the student's id.

use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;
use serde::Deserialize;

use super::dice::Dice;
use super::lesson::Predict;
use super::{Checked, Construct, Feedback, Folder};
use crate::host::{Entry, Host};
use crate::settings::Settings;
use crate::source::{Source, count, series};
use crate::trace::Recording;

const FILE: &str = "homework.toml";
const VERSION: u32 = 1;
const ANSWERS: &str = "answers.txt";
const SETTINGS: &str = "// settings:";

/// One student's homework.
pub struct Variant {
    folder: Folder,
    student: String,
    values: Vec<(String, String)>,
    title: String,
    pub exercises: Vec<Exercise>,
}

#[derive(Deserialize)]
struct Head {
    version: u32,
    #[serde(default)]
    vary: IndexMap<String, Choices>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a range such as \"1..=9\", or a list of texts")]
enum Choices {
    Range(String),
    List(Vec<String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    title: String,
    task: Vec<Exercise>,
    #[serde(rename = "version")]
    _version: serde::de::IgnoredAny,
    #[serde(default, rename = "vary")]
    _vary: serde::de::IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exercise {
    pub name: String,
    pub marks: u16,
    text: String,
    program: String,
    #[serde(default)]
    settings: String,
    construct: Option<Construct>,
    predict: Option<Predict>,
}

impl Variant {
    /// Upper and lower case in an id are the same, as they are on many disks.
    pub fn new(folder: &Folder, seed: &str, student: &str) -> Checked<Variant> {
        let (source, file) = (folder.read(FILE)?, folder.path().join(FILE));
        let at_line = |(line, why)| format!("{}:{line}: {why}", file.display());
        let in_file = |why: String| format!("{}: {why}", file.display());
        let head: Head = super::from_toml(source.text(), 1).map_err(at_line)?;
        super::require_version(head.version, VERSION).map_err(in_file)?;
        let draw = |(name, choices): (&String, &Choices)| {
            // Each name has dice of its own, so that adding one leaves the others as they were.
            let mut dice = Dice::new(&[seed, &student.to_lowercase(), name]);
            let value = match choices {
                Choices::Range(range) => dice.within(range).map(|it| it.to_string()),
                Choices::List(all) => {
                    all.get(dice.below(all.len().max(1) as u64) as usize).cloned()
                }
            };
            Ok((
                format!("${{{name}}}"),
                value.ok_or_else(|| in_file(format!("`{name}` has nothing to choose from")))?,
            ))
        };
        let values: Vec<_> = head.vary.iter().map(draw).collect::<Checked<_>>()?;
        let body: Body = super::from_toml(fill(&source, &values).text(), 1).map_err(at_line)?;
        for (position, exercise) in body.task.iter().enumerate() {
            let clashes = |other: &Exercise| {
                other.name == exercise.name
                    || (other.program == exercise.program
                        && other.construct.is_some()
                        && exercise.construct.is_some())
            };
            if exercise.construct.is_some() == exercise.predict.is_some() {
                return Err(in_file(format!(
                    "{} needs either [task.construct] or [task.predict]",
                    exercise.name
                )));
            } else if body.task[..position].iter().any(clashes) {
                return Err(in_file(format!(
                    "{} has the name or the program of an earlier task",
                    exercise.name
                )));
            }
        }
        Ok(Variant {
            folder: folder.clone(),
            student: student.into(),
            values,
            title: body.title,
            exercises: body.task,
        })
    }

    fn program(&self, file: &str) -> Checked<Source> {
        Ok(fill(&self.folder.read(file)?, &self.values))
    }

    fn given(&self, exercise: &Exercise) -> Checked<Rc<Recording>> {
        let settings = Settings::classroom().with_flags(&exercise.settings)?;
        super::compile(self.folder.host, &self.program(&exercise.program)?, &settings)
    }

    /// The files to hand out, by name. Each task is first shown to be open, and possible.
    pub fn handout(&self, check_command: &str) -> Checked<IndexMap<String, String>> {
        let mut files = IndexMap::new();
        let mut sheet = format!(
            "# {}\n\nFor `{}`. Hand in this folder, under the same name.\n",
            self.title, self.student
        );
        for exercise in &self.exercises {
            _ = write!(
                sheet,
                "\n## {} ({})\n\n{}\n\n",
                exercise.name,
                count(exercise.marks.into(), "mark"),
                exercise.text.trim()
            );
            sheet += &self
                .set(exercise, &mut files)
                .map_err(|why| format!("the task {} for {}: {why}", exercise.name, self.student))?;
        }
        _ = writeln!(
            sheet,
            "\n## Checking your work\n\nIn this folder, `{check_command}` marks it as your teacher will."
        );
        files.insert("README.md".into(), sheet);
        Ok(files)
    }

    /// Adds an exercise's files, and returns its instructions.
    fn set(&self, exercise: &Exercise, files: &mut IndexMap<String, String>) -> Checked<String> {
        let (given, file) = (self.given(exercise)?, &exercise.program);
        let mut program = given.source.text().to_string();
        let mut text = format!(
            "Step through it with `{}`.\n\n",
            format!("phistep {file} {}", exercise.settings).trim_end()
        );
        if let Some(predict) = &exercise.predict {
            _ = writeln!(
                text,
                "{} Answer in `{ANSWERS}`, after the colon, for the program as it was given.",
                predict.question(&given, "")?.prompt
            );
            _ = writeln!(files.entry(ANSWERS.into()).or_default(), "{}: ", exercise.name);
        }
        if let Some(task) = &exercise.construct {
            task.check(
                self.folder.host,
                &given,
                task.solution.as_ref().map(|file| self.program(file)).transpose()?,
            )?;
            task.goals
                .iter()
                .for_each(|(words, claim)| _ = writeln!(text, "- {words}: {}", claim.wanted()));
            text += "- what it prints stays the same\n";
            text += if task.may_edit() { "" } else { "- the program stays as it is\n" };
            let flags = series(task.settings_allowed().map(|name| format!("`--{name}`")), "and");
            if !flags.is_empty() {
                _ = writeln!(
                    text,
                    "\nYou may set {flags}, on the line `{SETTINGS}` at the top of the file."
                );
                program = format!("{SETTINGS}\n{program}");
            }
            files.shift_remove(file);
        }
        files.entry(file.clone()).or_insert(program);
        Ok(text)
    }

    /// Why an exercise gets no marks; nothing if it gets them all. An error is the assignment's fault.
    pub fn faults(&self, exercise: &Exercise, submission: &Path) -> Checked<Vec<String>> {
        let given = self.given(exercise)?;
        let faults = match (&exercise.construct, &exercise.predict) {
            (Some(task), _) => attempt(self.folder.host, submission, &given).map(|attempt| {
                task.judge(&given, &attempt)
                    .into_iter()
                    .filter(|it| !it.holds)
                    .map(|it| it.text)
                    .collect()
            }),
            (_, Some(predict)) => {
                let question = predict.question(&given, "")?;
                answer(self.folder.host, submission, &exercise.name).map(|typed| {
                    match question.judge(&typed) {
                        Feedback::Wrong { reason: why, .. } | Feedback::Unreadable(why) => {
                            vec![format!("the answer \"{typed}\" is wrong. {why}")]
                        }
                        _ => Vec::new(),
                    }
                })
            }
            _ => Ok(Vec::new()),
        };
        Ok(faults.unwrap_or_else(|why| vec![why]))
    }

    /// Whether a folder holds this homework itself, and not a class's folders.
    pub fn is_in(&self, folder: &Path) -> bool {
        self.exercises
            .iter()
            .any(|exercise| self.folder.host.is_file(&folder.join(&exercise.program)))
    }
}

fn fill(source: &Source, values: &[(String, String)]) -> Source {
    let text = values
        .iter()
        .fold(source.text().to_string(), |text, (hole, value)| text.replace(hole, value));
    Source::new(source.name(), &text)
}

/// A link could lead to another student's file, and a pipe would never end.
fn handed_in(host: &dyn Host, submission: &Path, file: &str) -> Checked<Source> {
    let path = submission.join(file);
    match (host.is_link(&path), host.look_at(&path)) {
        (false, Some(Entry::File(_))) => {
            let text = super::read_text(host, &path).map_err(|why| format!("{file}: {why}"))?;
            Ok(Source::new(file, &text))
        }
        (false, None) => Err(format!("{file} was not handed in")),
        _ => Err(format!("{file} is not a plain file")),
    }
}

fn attempt(host: &dyn Host, submission: &Path, given: &Recording) -> Checked<Rc<Recording>> {
    let source = handed_in(host, submission, given.source.name())?;
    let settings = given.settings.as_stated_in(&source)?;
    super::compile(host, &source, &settings)
}

fn answer(host: &dyn Host, submission: &Path, name: &str) -> Checked<String> {
    let source = handed_in(host, submission, ANSWERS)?;
    let mut lines = source.text().lines().filter_map(|line| line.split_once(':'));
    let typed = lines
        .rfind(|(key, typed)| key.trim().eq_ignore_ascii_case(name) && !typed.trim().is_empty());
    let typed = typed.ok_or(format!("{ANSWERS} has no line of the form `{name}: ANSWER`"))?.1;
    let typed = typed.split('#').next().unwrap_or_default().trim();
    Ok(typed[..typed.floor_char_boundary(80)].into())
}
