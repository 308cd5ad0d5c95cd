//! A lesson: a folder with `README.md` and its programs. docs/teaching.md gives the format.

use std::rc::Rc;

use phistep_driver::host::Host;
use phistep_driver::{options, recorder};
use phistep_ir::{Source, Spot, printable};
use phistep_steps::{Cursor, Recording, Settings};
use serde::Deserialize;

use crate::figure::{Claim, Figure};
use crate::markdown::{Section, names_in};
use crate::pointer::{Pointer, split_function, value_named};
use crate::{Checked, Construct, Dialogue, Examiner, Folder, Paragraph, Question, markdown};

const FILE: &str = "README.md";
const VERSION: u32 = 1;

pub struct Lesson {
    /// The key under which progress in the lesson is saved.
    pub id: String,
    pub title: String,
    /// The heading that the lesson is listed under, if the course has units.
    pub unit: String,
    /// An optional lesson is not on the main path through the course.
    pub is_optional: bool,
    pub folder: Folder,
    pub pages: Vec<Page>,
}

pub struct Page {
    host: &'static dyn Host,
    /// The key under which progress on the page is saved: its heading, unless the page gives an `id`.
    pub id: String,
    pub title: String,
    file: String,
    line: usize,
    /// The page's `<!-- phistep ... -->` comment, and the line on which it starts.
    directions: (String, usize),
    pub text: Vec<Paragraph>,
    /// See the fields of the same names in [`Section`].
    pub(super) figures: Vec<(String, usize)>,
    pub(super) slips: Vec<(String, usize)>,
    pub program: Source,
    pub settings: Settings,
    pub input: String,
    pub at: Option<Pointer>,
    select: Option<String>,
    /// The keys that are pressed in the stepper when the page opens.
    pub keys: String,
    pub claims: Vec<Claim>,
    pub task: Option<Task>,
}

pub enum Task {
    Predict(Box<Predict>),
    Solve,
    Construct(Box<Construct>),
}

/// A prediction task. Exactly one of `event` and `figure` says what is asked.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Predict {
    event: Option<Pointer>,
    figure: Option<Figure>,
    ask: Option<String>,
    hint: Option<String>,
    /// The explanation that is shown after the right answer.
    then: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Directions {
    version: Option<u32>,
    lesson_id: Option<String>,
    unit: Option<String>,
    optional: bool,
    id: Option<String>,
    program: Option<String>,
    settings: Option<String>,
    input: Option<String>,
    at: Option<Pointer>,
    select: Option<String>,
    keys: String,
    claims: Vec<Claim>,
    predict: Option<Predict>,
    solve: bool,
    construct: Option<Construct>,
}

impl Lesson {
    /// The lessons in a folder's subfolders or, if there are none, the lesson in the folder itself.
    pub fn all_in(course: &Folder) -> Checked<Vec<Checked<Lesson>>> {
        let mut folders = course.folders()?;
        folders.retain(|folder| folder.has(FILE));
        if folders.is_empty() && course.has(FILE) {
            folders.push(course.clone());
        }
        if folders.is_empty() {
            return Err(format!(
                "{} has no lesson: no folder in it has a {FILE}",
                course.path().display()
            ));
        }
        Ok(folders.into_iter().map(Lesson::load).collect())
    }

    pub fn load(folder: Folder) -> Checked<Lesson> {
        let file = folder.path().join(FILE).display().to_string();
        let mut pages: Vec<Page> = Vec::new();
        let (mut stated_id, mut unit, mut is_optional) = (None, None, false);
        for section in markdown::sections(&folder.read(FILE)?) {
            if section.title.is_empty()
                && section.paragraphs.is_empty()
                && section.directions.is_none()
            {
                continue;
            }
            let directions =
                section.directions.as_ref().map(|(text, line)| super::from_toml(text, *line));
            let directions =
                directions.transpose().map_err(|(line, why)| format!("{file}:{line}: {why}"))?;
            let mut directions: Directions = directions.unwrap_or_default();
            stated_id = stated_id.or(directions.lesson_id.take());
            unit = unit.or(directions.unit.take());
            is_optional |= directions.optional;
            let place = format!("{file}:{}", section.line.max(1));
            let slip = section.slips.first().map(|(slip, line)| format!("{file}:{line}: {slip}"));
            let page = Page::new(section, directions, &file, &pages, &folder);
            pages.push(page.map_err(|why| slip.unwrap_or(format!("{place}: {why}")))?);
        }
        let first = pages.first().ok_or(format!("{file} is empty"))?;
        // The folder's name is not enough, since two lecturers may both have a folder named 01.
        let default_id = if folder.is_built_in() {
            folder.name()
        } else {
            format!("{} {}", folder.name(), first.id)
        };
        Ok(Lesson {
            id: stated_id.unwrap_or(default_id),
            title: first.title.clone(),
            unit: unit.unwrap_or_default(),
            is_optional,
            folder,
            pages,
        })
    }

    /// The name of the lesson's folder, without the number in front.
    pub fn name(&self) -> String {
        let name = self.folder.name();
        printable(name.trim_start_matches(|it: char| it.is_ascii_digit()).trim_start_matches('-'))
    }

    pub fn listed_title(&self) -> String {
        format!("{}{}", self.title, if self.is_optional { " (optional)" } else { "" })
    }

    /// The examiner for a construction task. `given` is the recording of the program on the task's page.
    pub fn examiner<'a>(&self, task: &'a Construct, given: &Rc<Recording>) -> Examiner<'a> {
        task.examiner(self.folder.host, given, |file| self.folder.read(file))
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Page> {
        self.pages.iter().filter(|page| page.task.is_some())
    }
}

impl Page {
    fn new(
        section: Section,
        said: Directions,
        file: &str,
        earlier: &[Page],
        folder: &Folder,
    ) -> Checked<Page> {
        super::require_version(said.version.unwrap_or(VERSION), VERSION)?;
        let id = said.id.unwrap_or(section.title.clone());
        if section.title.is_empty() || earlier.iter().any(|page| page.id == id) {
            return Err(
                "each page needs a heading of its own, which its progress is kept under".into()
            );
        }
        let (program, settings, input) = match (&said.program, earlier.last()) {
            (Some(file), _) => (folder.read(file)?, Settings::classroom(), String::new()),
            (None, Some(page)) => (page.program.clone(), page.settings.clone(), page.input.clone()),
            (None, None) => {
                return Err(
                    "the first page must name a program: <!-- phistep program = \"...\" -->".into(),
                );
            }
        };
        let settings = said
            .settings
            .map_or(Ok(settings), |flags| options::with_flags(&Settings::classroom(), &flags))?;
        let task = match (said.predict, said.solve, said.construct) {
            (None, false, None) => None,
            (Some(predict), false, None) => Some(Task::Predict(Box::new(predict))),
            (None, true, None) => Some(Task::Solve),
            (None, false, Some(construct)) => Some(Task::Construct(construct.into())),
            _ => return Err("a page can have only one task".into()),
        };
        Ok(Page {
            host: folder.host,
            id,
            title: section.title,
            file: file.into(),
            line: section.line.max(1),
            directions: section.directions.unwrap_or_default(),
            text: section.paragraphs,
            figures: section.figures,
            slips: section.slips,
            program,
            settings,
            input: said.input.unwrap_or(input),
            at: said.at,
            select: said.select,
            keys: said.keys,
            claims: said.claims,
            task,
        })
    }

    /// Prefixes a problem with its location: the line of the text that it quotes, or else of the page's heading.
    pub fn locate(&self, problem: &str) -> String {
        let line_with = |text: &str| self.directions.0.lines().position(|line| line.contains(text));
        let quoted = problem.split('"').nth(1);
        let within = quoted.and_then(|it| line_with(&format!("\"{it}\"")).or(line_with(it)));
        self.at_line(within.map_or(self.line, |lines| self.directions.1 + lines), problem)
    }

    pub(super) fn at_line(&self, line: usize, problem: &str) -> String {
        format!("{}:{line}: {problem}", self.file)
    }

    pub fn record(&self) -> Checked<Rc<Recording>> {
        super::compile(self.host, &self.program, &self.settings)
    }

    /// The event that the page is about, if it names one.
    pub fn event(&self, recording: &Rc<Recording>) -> Checked<Option<usize>> {
        self.at.as_ref().map(|pointer| pointer.find(recording)).transpose()
    }

    /// The line of the listing that the page selects, if any.
    pub fn selection(&self, cursor: &Cursor) -> Checked<Option<Spot>> {
        let Some((name, function)) = self.select.as_deref().map(split_function) else {
            return Ok(None);
        };
        value_named(cursor, name, function.as_deref()).map(Spot::of)
    }

    /// The words in the page's text that could be names in the IR.
    pub fn names(&self) -> Vec<&str> {
        self.text.iter().flat_map(Paragraph::code).flat_map(names_in).collect()
    }

    /// The page's claims, and the goals of its task.
    pub(super) fn all_claims(&self) -> impl Iterator<Item = &Claim> {
        let task = if let Some(Task::Construct(task)) = &self.task { Some(task) } else { None };
        self.claims.iter().chain(task.into_iter().flat_map(|task| task.goals.values()))
    }

    /// The page's task, if it is one that is answered by typing.
    pub fn dialogue(&self, recording: &Rc<Recording>) -> Checked<Option<Dialogue>> {
        let at = self.event(recording)?;
        Ok(match &self.task {
            Some(Task::Predict(predict)) => {
                let mut question = predict.question(recording, &self.input)?;
                if question.through == 0 {
                    // The question is about no step in particular.
                    question.stands_at = recorder::first_after_lowering(recording);
                }
                question.stands_at = at.unwrap_or(question.stands_at);
                question.through = question.through.max(question.stands_at);
                Some(Dialogue::predicting(recording, question))
            }
            Some(Task::Solve) => Some(Dialogue::solving(recording, at)?),
            _ => None,
        })
    }
}

impl Predict {
    pub(super) fn question(&self, recording: &Rc<Recording>, input: &str) -> Checked<Question> {
        let mut question = match (&self.event, &self.figure) {
            (Some(pointer), None) => pointer.question(recording)?,
            (None, Some(figure)) => figure.question(recording, input)?,
            _ => return Err("a prediction needs either an `event` or a `figure`".into()),
        };
        question.prompt = self.ask.clone().unwrap_or(question.prompt);
        question.hint = self.hint.clone().unwrap_or(question.hint);
        question.explanation = self.then.clone().unwrap_or(question.explanation);
        Ok(question)
    }
}
