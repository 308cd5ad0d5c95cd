//! What there is to open: the samples, and the lessons with the student's progress.

use std::cell::OnceCell;
use std::path::Path;

use include_dir::{Dir, include_dir};
use phistep_course::{Checked, Folder, Lesson, Progress, Sample};
use phistep_driver::host::Host;
use serde::Serialize;

use crate::host::Browser;
use crate::program::File;

static LESSONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../lessons");
static SAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../samples");

/// Where the worker puts a lecturer's own lessons, and where the student's files are kept.
const ADDED_FOLDER: &str = "lessons";
const DATA_FOLDER: &str = "data";

/// A line in the list of samples, or of lessons.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    /// What names it in a link.
    id: String,
    group: String,
    title: String,
    description: String,
    is_optional: bool,
    /// Whether this is the lesson to take next.
    is_next: bool,
}

pub fn samples() -> Vec<Listed> {
    let listed = |sample: &Sample| Listed {
        id: sample.name(),
        group: sample.topic().into(),
        title: sample.name(),
        description: sample.description().into(),
        is_optional: false,
        is_next: false,
    };
    Sample::all(&SAMPLES).iter().map(listed).collect()
}

pub fn sample(name: &str) -> Checked<File> {
    let sample = Sample::named(&SAMPLES, Path::new(name))
        .ok_or(format!("there is no sample named {name}"))?;
    Ok(File { name: sample.path.display().to_string(), text: sample.text.into() })
}

/// It is read when it is first needed, and then kept for as long as the worker lives.
pub struct Course {
    lessons: OnceCell<Checked<Vec<Lesson>>>,
    tour: OnceCell<Checked<Lesson>>,
    progress: Progress,
}

impl Default for Course {
    fn default() -> Course {
        let progress = Progress::in_folder(&Browser, Some(DATA_FOLDER.into()));
        Course { lessons: OnceCell::new(), tour: OnceCell::new(), progress }
    }
}

impl Course {
    pub const TOUR: &str = "tour";

    pub fn progress(&self) -> &Progress {
        self.progress.reload();
        &self.progress
    }

    /// A lecturer's own lessons come first.
    fn lessons(&self) -> Checked<&[Lesson]> {
        let load = || {
            let mut all = Vec::new();
            if Browser.look_at(Path::new(ADDED_FOLDER)).is_some() {
                all = Lesson::all_in(&Folder::on_disk(&Browser, ADDED_FOLDER.into()))?;
            }
            all.extend(Lesson::all_in(&Folder::of_lessons(&Browser, &LESSONS))?);
            all.into_iter().collect()
        };
        self.lessons.get_or_init(load).as_deref().map_err(String::clone)
    }

    /// Finds a lesson by its id, which never changes, or else by the name that `phistep learn` takes.
    pub fn lesson(&self, name: &str) -> Checked<&Lesson> {
        if name == Course::TOUR {
            let tour = self.tour.get_or_init(|| Lesson::load(Folder::of_tour(&Browser, &LESSONS)));
            return tour.as_ref().map_err(String::clone);
        }
        let lessons = self.lessons()?;
        let found =
            lessons.iter().find(|it| it.id == name).or(lessons.iter().find(|it| it.name() == name));
        found.ok_or(format!("there is no lesson named {name}"))
    }

    pub fn list(&self) -> Checked<Vec<Listed>> {
        let (lessons, progress) = (self.lessons()?, self.progress());
        let next = progress.first_unfinished(lessons);
        let listed = |(position, lesson): (usize, &Lesson)| Listed {
            id: lesson.id.clone(),
            group: lesson.unit.clone(),
            title: lesson.listed_title(),
            description: progress.describe(lesson),
            is_optional: lesson.is_optional,
            is_next: position == next,
        };
        Ok(lessons.iter().enumerate().map(listed).collect())
    }
}
