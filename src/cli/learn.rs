//! `phistep learn`

use std::path::PathBuf;
use std::process::ExitCode;

use phistep_app::Menu;
use phistep_app::course::Study;
use phistep_course::{Checked, Folder, Lesson, Progress, check};
use phistep_ir::{count, printable};

use super::{Failure, Outcome, System, output};
use crate::terminal::{self, Look};

#[derive(clap::Args)]
pub struct Learn {
    /// A lesson's number, or part of its name [default: choose one]
    lesson: Option<String>,
    /// Print a line for each lesson, with your progress
    #[arg(long, conflicts_with = "check")]
    list: bool,
    /// Test the lessons against the compiler
    #[arg(long)]
    check: bool,
    /// Use the lessons in this folder instead
    #[arg(long, value_name = "DIR")]
    lessons: Option<PathBuf>,
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
}

impl Learn {
    pub(super) fn run(self) -> Outcome {
        let folder = match self.lessons {
            Some(path) => Folder::on_disk(&System, path),
            None => Folder::of_lessons(&System, &crate::LESSONS),
        };
        if self.check && self.lesson.is_none() {
            return check_all(Lesson::all_in(&folder).map_err(Failure::because)?);
        }
        let mut lessons = load(&folder)?;
        let chosen = self.lesson.map(|name| find(&lessons, &name)).transpose()?;
        match chosen {
            Some(index) if self.check => return check_all(vec![Ok(lessons.swap_remove(index))]),
            _ if self.list => list(&lessons)?,
            _ => {
                let look = Look { ascii: self.ascii, colourless: !output::wants_colour() };
                offer(&lessons, chosen, look)?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub(super) fn offer_built_in(look: Look) -> Outcome<()> {
    offer(&load(&Folder::of_lessons(&System, &crate::LESSONS))?, None, look)
}

fn load(folder: &Folder) -> Outcome<Vec<Lesson>> {
    Lesson::all_in(folder).and_then(|all| all.into_iter().collect()).map_err(Failure::because)
}

fn find(lessons: &[Lesson], name: &str) -> Outcome<usize> {
    let is_named = |lesson: &Lesson| {
        format!("{} {}", lesson.id, lesson.title).to_lowercase().contains(&name.to_lowercase())
    };
    let found = match name.parse::<usize>() {
        Ok(number) => number.checked_sub(1).filter(|&index| index < lessons.len()),
        Err(_) => lessons.iter().position(is_named),
    };
    found.ok_or_else(|| {
        Failure::Usage(printable(&format!(
            "there is no lesson {name}; --list shows the {}",
            lessons.len()
        )))
    })
}

fn rows(lessons: &[Lesson], progress: &Progress) -> Vec<(String, String)> {
    let row = |(lesson, number): (&Lesson, usize)| {
        (format!("{number:2}  {}", lesson.title), progress.describe(lesson))
    };
    lessons.iter().zip(1..).map(row).collect()
}

fn warn(progress: &Progress) {
    progress.trouble.iter().for_each(|why| output::warn(why));
}

fn list(lessons: &[Lesson]) -> Outcome<()> {
    let progress = Progress::in_folder(&System, System::data_folder());
    warn(&progress);
    let lines =
        rows(lessons, &progress).into_iter().map(|(name, state)| format!("{name:50}  {state}\n"));
    output::print(&lines.collect::<String>())
}

/// Goes back and forth between the list and the lessons, until the student leaves.
fn offer(lessons: &[Lesson], mut chosen: Option<usize>, look: Look) -> Outcome<()> {
    output::require_terminal(
        "the lessons need a terminal; `phistep learn --list` prints their names",
    )?;
    let mut progress = Progress::in_folder(&System, System::data_folder());
    let mut suggested = progress.first_unfinished(lessons);
    loop {
        if chosen.is_none() {
            let mut menu = Menu::new("Lessons", rows(lessons, &progress)).starting_at(suggested);
            terminal::run(&mut menu, look)?;
            chosen = menu.chosen();
        }
        let Some(index) = chosen.take() else { break };
        let mut study = Study::new(&lessons[index], &mut progress).map_err(Failure::because)?;
        terminal::run(&mut study, look)?;
        if !study.was_read_to_the_end() {
            break;
        }
        suggested =
            if index + 1 < lessons.len() { index + 1 } else { progress.first_unfinished(lessons) };
    }
    warn(&progress);
    Ok(())
}

fn check_all(lessons: Vec<Checked<Lesson>>) -> Outcome {
    let mut status = ExitCode::SUCCESS;
    for lesson in lessons {
        let mut problems = lesson.as_ref().map_or_else(|why| vec![why.clone()], check::problems);
        if let Ok(lesson) = &lesson {
            // Another author's lesson must go on passing a check that it has passed.
            let doubts = [check::doubts(lesson), terminal::evidence::unseen(lesson)].concat();
            if lesson.folder.is_built_in() {
                problems.extend(doubts);
            } else {
                doubts.iter().for_each(|doubt| output::warn(doubt));
            }
        }
        if let (Ok(lesson), []) = (&lesson, &problems[..]) {
            let pages = count(lesson.pages.len(), "page");
            let tasks = count(lesson.tasks().count(), "task");
            output::print(&format!(
                "ok  {}: {pages}, {tasks}\n",
                printable(&lesson.folder.name())
            ))?;
        }
        for problem in problems {
            output::complain(&printable(&format!("error: {problem}")));
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
