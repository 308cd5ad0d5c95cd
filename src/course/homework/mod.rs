//! Assignments, each student's variant of one, and the marking of what comes back.
//!
//! Nothing that a student hands in is trusted: the variant is made again from the student's id.

mod pile;
mod roll;
mod submission;
#[cfg(test)]
mod tests;

use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;
use serde::Deserialize;

pub use self::pile::{Student, sort_out};
pub use self::roll::{Roll, plain_word};
pub use self::submission::Submission;
use super::dice::Dice;
use super::lesson::Predict;
use super::{Checked, Construct, Feedback, Folder};
use crate::settings::Settings;
use crate::source::{Source, count, series};
use crate::trace::Recording;

const FILE: &str = "homework.toml";
const VERSION: u32 = 1;
const ANSWERS: &str = "answers.txt";
const SHEET: &str = "README.md";

/// One student's homework.
pub struct Variant {
    folder: Folder,
    seed: String,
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
        let mut body: Body = super::from_toml(fill(&source, &values).text(), 1).map_err(at_line)?;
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
        for task in body.task.iter_mut().filter_map(|it| it.construct.as_mut()) {
            task.study_solution(folder.host, |file| Ok(fill(&folder.read(file)?, &values)));
        }
        Ok(Variant {
            folder: folder.clone(),
            seed: seed.into(),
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
        files.insert(SHEET.into(), sheet);
        Ok(files)
    }

    /// What its author should know before it is handed out.
    pub fn warnings(&self) -> Checked<Vec<String>> {
        let mut warnings = Vec::new();
        for exercise in &self.exercises {
            if let Some(task) = &exercise.construct
                && task.is_met_by_constants(self.folder.host, &self.given(exercise)?)
            {
                warnings.push(format!(
                    "the task {} can be met by printing constants. Give it `inputs` with a range, \
                     such as \"0..=99\", on which its output depends",
                    exercise.name
                ));
            }
        }
        Ok(warnings)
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
                let comment = super::comment_in(&given.source);
                _ = writeln!(
                    text,
                    "\nYou may set {flags}, on the line `{comment} settings:` at the top of the file."
                );
                program = format!("{comment} settings:\n{program}");
            }
            files.shift_remove(file);
        }
        files.entry(file.clone()).or_insert(program);
        Ok(text)
    }

    /// Why an exercise gets no marks; nothing if it gets them all. An error is the assignment's fault.
    pub fn faults(&self, exercise: &Exercise, submission: &Submission) -> Checked<Vec<String>> {
        let (given, host) = (self.given(exercise)?, self.folder.host);
        let faults = match (&exercise.construct, &exercise.predict) {
            (Some(task), _) => submission.read(host, &exercise.program).and_then(|source| {
                let attempt = super::compile(
                    host,
                    &source,
                    &given.settings.as_stated_in(&source, super::comment_in(&source))?,
                )?;
                let unmet = task.judge(&given, &attempt).into_iter().filter(|it| !it.holds);
                Ok(unmet.map(|it| it.text).collect())
            }),
            (_, Some(predict)) => {
                let question = predict.question(&given, "")?;
                submission.read(host, ANSWERS).and_then(|answers| {
                    let typed = answer(&answers, &exercise.name)?;
                    Ok(match question.judge(&typed) {
                        Feedback::Wrong { reason, .. } => {
                            vec![format!("the answer \"{typed}\" is wrong. {reason}")]
                        }
                        Feedback::Unreadable(advice) => {
                            vec![format!("the answer \"{typed}\" cannot be read. {advice}")]
                        }
                        _ => Vec::new(),
                    })
                })
            }
            _ => Ok(Vec::new()),
        };
        Ok(faults.unwrap_or_else(|why| vec![why]))
    }

    /// Whether a folder holds this homework itself, and not a class's folders.
    fn is_in(&self, folder: &Path) -> bool {
        self.exercises
            .iter()
            .any(|exercise| self.folder.host.is_file(&folder.join(&exercise.program)))
    }

    fn asks_for(&self, file: &str) -> bool {
        let mut files = self.exercises.iter().map(|it| &*it.program).chain([ANSWERS]);
        files.any(|it| it.eq_ignore_ascii_case(file))
    }
}

fn fill(source: &Source, values: &[(String, String)]) -> Source {
    let text = values
        .iter()
        .fold(source.text().to_string(), |text, (hole, value)| text.replace(hole, value));
    Source::new(source.name(), &text)
}

/// What follows `name:`, on that line or else the next. Of several answers, the last counts.
fn answer(answers: &Source, name: &str) -> Checked<String> {
    let lines =
        answers.text().lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    for (position, line) in lines.iter().enumerate().rev() {
        let Some((key, typed)) = line.split_once([':', '：']) else { continue };
        let typed = typed.split("//").next().unwrap_or_default();
        let next = lines.get(position + 1).filter(|it| !it.contains([':', '：']));
        let typed = if typed.is_empty() { next.unwrap_or(&"") } else { typed.trim() };
        if key.trim_matches([' ', '"', '*', '-']).to_lowercase() == name.to_lowercase()
            && !typed.is_empty()
        {
            return Ok(typed[..typed.floor_char_boundary(80)].into());
        }
    }
    Err(format!("{ANSWERS} has no line of the form `{name}: ANSWER`"))
}
