//! What a student has done, kept in one small file in their data folder.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use phistep_driver::host::{Entry, Host};
use serde::{Deserialize, Serialize};

use crate::{Checked, Lesson, Page};

const VERSION: u32 = 1;

pub struct Progress {
    host: &'static dyn Host,
    folder: Option<PathBuf>,
    saved: RefCell<Saved>,
    /// Why the file could not be read. Such a file is never overwritten.
    trouble: RefCell<Option<String>>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    version: u32,
    lessons: BTreeMap<String, Marks>,
}

/// The progress in one lesson. Pages are named by their ids, so a lesson can gain or retitle a page without changing
/// anybody's progress.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Marks {
    page: String,
    done: BTreeSet<String>,
}

impl Saved {
    fn parse(text: &str) -> Checked<Saved> {
        let value: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|it| it.to_string())?;
        let version = value["version"].as_u64().and_then(|it| it.try_into().ok());
        super::require_version(version.ok_or("it has no version")?, VERSION)?;
        serde_json::from_value(value).map_err(|it| it.to_string())
    }
}

impl Progress {
    pub fn in_folder(host: &'static dyn Host, folder: Option<PathBuf>) -> Progress {
        let saved = RefCell::new(Saved { version: VERSION, lessons: BTreeMap::new() });
        let progress = Progress { host, folder, saved, trouble: RefCell::default() };
        progress.reload();
        progress
    }

    pub fn trouble(&self) -> Option<String> {
        self.trouble.borrow().clone()
    }

    fn folder(&self) -> Checked<&PathBuf> {
        self.folder.as_ref().ok_or("there is no data folder; set XDG_DATA_HOME to one".into())
    }

    /// Reads the file again, since another window may have saved it.
    pub fn reload(&self) {
        self.trouble.replace(self.read().err());
    }

    fn read(&self) -> Checked<()> {
        let file = self.folder()?.join("progress.json");
        let parse =
            |bytes: Vec<u8>| Saved::parse(&String::from_utf8(bytes).map_err(|it| it.to_string())?);
        *self.saved.borrow_mut() = match self.host.read(&file, u64::MAX) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            bytes => {
                bytes.map_err(|it| it.to_string()).and_then(parse).map_err(|why: String| {
                    format!(
                        "progress is not being saved, because {} cannot be read: {why}",
                        file.display()
                    )
                })?
            }
        };
        Ok(())
    }

    /// Notes the page that the student is on, and whether its task has just been done.
    pub fn note(&self, lesson: &Lesson, page: &Page, done: bool) -> Checked<()> {
        self.update(|saved| {
            let marks = saved.lessons.entry(lesson.id.clone()).or_default();
            marks.page = page.id.clone();
            marks.done.extend(done.then(|| page.id.clone()));
        })
    }

    /// Adds the progress in another copy of the file. A task that is done in either copy stays done.
    pub fn merge(&self, text: &str) -> Checked<()> {
        let other = Saved::parse(text)?;
        self.update(|saved| {
            for (lesson, theirs) in other.lessons {
                let marks = saved.lessons.entry(lesson).or_default();
                if marks.page.is_empty() || theirs.done.len() > marks.done.len() {
                    marks.page = theirs.page;
                }
                marks.done.extend(theirs.done);
            }
        })
    }

    /// The contents of the file.
    pub fn text(&self) -> String {
        serde_json::to_string_pretty(&self.saved).expect("every key is a string") + "\n"
    }

    fn update(&self, change: impl FnOnce(&mut Saved)) -> Checked<()> {
        // Another window must not save between our read and our write. If the lock cannot be taken, saving without it
        // loses less than not saving.
        let _lock =
            self.folder().ok().and_then(|it| self.host.lock(&it.join("progress.lock")).ok());
        self.reload();
        change(&mut self.saved.borrow_mut());
        self.trouble().map_or(Ok(()), Err)?;
        let folder = self.folder()?;
        let written = self.host.replace(&folder.join("progress.json"), &self.text());
        written.map_err(|why| format!("cannot save progress in {}: {why}", folder.display()))
    }

    pub fn is_done(&self, lesson: &Lesson, page: &Page) -> bool {
        self.saved
            .borrow()
            .lessons
            .get(&lesson.id)
            .is_some_and(|marks| marks.done.contains(&page.id))
    }

    fn is_finished(&self, lesson: &Lesson) -> bool {
        let is_read = || self.page_of(lesson) == Some(lesson.pages.len() - 1);
        lesson.tasks().all(|page| self.is_done(lesson, page))
            && (lesson.tasks().next().is_some() || is_read())
    }

    fn page_of(&self, lesson: &Lesson) -> Option<usize> {
        let saved = self.saved.borrow();
        let marks = saved.lessons.get(&lesson.id)?;
        lesson.pages.iter().position(|page| page.id == marks.page)
    }

    /// The page at which to resume a lesson: where the student left off, or the first if the lesson is finished.
    pub fn resume_at(&self, lesson: &Lesson) -> usize {
        self.page_of(lesson).filter(|_| !self.is_finished(lesson)).unwrap_or(0)
    }

    /// The first unfinished lesson on the main path, or else the first unfinished optional one.
    pub fn first_unfinished(&self, lessons: &[Lesson]) -> usize {
        let unfinished = (0..lessons.len()).filter(|&index| !self.is_finished(&lessons[index]));
        unfinished.min_by_key(|&index| lessons[index].is_optional).unwrap_or(0)
    }

    pub fn describe(&self, lesson: &Lesson) -> String {
        let done = lesson.tasks().filter(|page| self.is_done(lesson, page)).count();
        match self.saved.borrow().lessons.get(&lesson.id) {
            None => "not started".into(),
            Some(_) if self.is_finished(lesson) => "done".into(),
            Some(_) => format!("{done} of {} tasks", lesson.tasks().count()),
        }
    }

    /// The student's own copy of a page's program, which is created if it does not exist.
    pub fn working_copy(&self, lesson: &Lesson, page: &Page) -> Checked<PathBuf> {
        let name = lesson.id.replace(|it: char| !it.is_alphanumeric(), "-");
        let file = self.folder()?.join("work").join(name).join(page.program.name());
        let written = match self.host.look_at(&file) {
            // An empty copy holds no work.
            Some(Entry::File(stamp)) if stamp.bytes == 0 => {
                self.host.replace(&file, page.program.text())
            }
            Some(Entry::File(_)) => Ok(()),
            _ => self.host.create(&file, page.program.text()),
        };
        match written {
            Err(why) if why.kind() != io::ErrorKind::AlreadyExists || !self.host.is_file(&file) => {
                Err(format!("cannot write {}: {why}", file.display()))
            }
            _ => Ok(file),
        }
    }
}
