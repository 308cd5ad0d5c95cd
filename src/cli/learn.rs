//! `phistep learn`

use super::output::Listed;
use phistep_ir::source::suggestion;
use std::path::PathBuf;
use std::process::ExitCode;

use phistep_app::course::Study;
use phistep_app::{Menu, MenuItem};
use phistep_course::{Checked, Folder, Lesson, Progress, check};
use phistep_ir::{count, printable};

use super::{Failure, Outcome, System, output};
use crate::terminal::{self, Look};

/// The menu after a lesson offers no more optional lessons than this.
const MAX_OPTIONAL: usize = 4;

#[derive(clap::Args)]
pub struct Learn {
    /// A lesson's name or number, part of its title, or `tour` [default: choose one]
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
        let look = Look { ascii: self.ascii, colourless: !output::wants_colour() };
        if self.lessons.is_none() && self.lesson.as_deref() == Some("tour") && !self.list {
            if self.check {
                return check_all(vec![tour()]);
            }
            return show_tour(look).map(|_| ExitCode::SUCCESS);
        }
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
            _ => _ = offer(&lessons, chosen, look)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Offers the built-in lessons. Returns whether the student left by closing the list, as opposed to quitting.
pub(super) fn offer_built_in(look: Look) -> Outcome<bool> {
    offer(&load(&Folder::of_lessons(&System, &crate::LESSONS))?, None, look)
}

fn tour() -> Checked<Lesson> {
    Lesson::load(Folder::of_tour(&System, &crate::LESSONS))
}

/// Shows the tour. Returns whether it was followed to its end.
pub(super) fn show_tour(look: Look) -> Outcome<bool> {
    require_terminal()?;
    let tour = tour().map_err(Failure::because)?;
    let mut study = Study::preview(&tour, 0).map_err(Failure::because)?;
    terminal::run(&mut study, look)?;
    Ok(study.take_finished())
}

fn require_terminal() -> Outcome<()> {
    output::require_terminal(
        "the lessons need a terminal; `phistep learn --list` prints their names",
    )
}

fn load(folder: &Folder) -> Outcome<Vec<Lesson>> {
    Lesson::all_in(folder).and_then(|all| all.into_iter().collect()).map_err(Failure::because)
}

fn find(lessons: &[Lesson], name: &str) -> Outcome<usize> {
    let wanted = name.to_lowercase();
    let containing = |text: &dyn Fn(&Lesson) -> String| {
        lessons.iter().position(|lesson| text(lesson).to_lowercase().contains(&wanted))
    };
    let found = match name.parse::<usize>() {
        Ok(number) => number.checked_sub(1).filter(|&index| index < lessons.len()),
        Err(_) => lessons
            .iter()
            .position(|lesson| lesson.name().to_lowercase() == wanted)
            .or_else(|| containing(&|it| format!("{} {}", it.folder.name(), it.title)))
            .or_else(|| containing(&|it| format!("{} {}", it.id, it.unit))),
    };
    found.ok_or_else(|| {
        let names = Vec::from_iter(lessons.iter().map(Lesson::name));
        let meant = suggestion(name, names.iter().map(String::as_str));
        let advice =
            if meant.is_empty() { format!("; --list shows the {}", lessons.len()) } else { meant };
        Failure::Usage(printable(&format!("there is no lesson {name}{advice}")))
    })
}

fn warn(progress: &Progress) {
    progress.trouble().iter().for_each(|why| output::warn(why));
}

fn list(lessons: &[Lesson]) -> Outcome<()> {
    let progress = Progress::in_folder(&System, System::data_folder());
    warn(&progress);
    let mut items = Vec::new();
    for (index, lesson) in lessons.iter().enumerate() {
        let name = format!("{:2}  {:16}  {}", index + 1, lesson.name(), lesson.listed_title());
        items.push(Listed {
            name,
            group: printable(&lesson.unit),
            about: progress.describe(lesson),
        });
    }
    output::print_list(&items)
}

/// Runs lessons until the student leaves. Returns whether they left by closing the list.
fn offer(lessons: &[Lesson], mut chosen: Option<usize>, look: Look) -> Outcome<bool> {
    require_terminal()?;
    let progress = Progress::in_folder(&System, System::data_folder());
    let has_closed_list = loop {
        if chosen.is_none() {
            chosen = choose_any(lessons, &progress, look)?;
        }
        let Some(index) = chosen else { break true };
        let mut study = Study::new(&lessons[index], &progress).map_err(Failure::because)?;
        terminal::run(&mut study, look)?;
        if !study.take_finished() {
            break false;
        }
        let following = following(lessons, index);
        let mut menu = what_next(lessons, index, &following);
        terminal::run(&mut menu, look)?;
        let Some(position) = menu.chosen() else { break false };
        chosen = following.get(position).copied();
    };
    warn(&progress);
    Ok(has_closed_list)
}

fn choose_any(lessons: &[Lesson], progress: &Progress, look: Look) -> Outcome<Option<usize>> {
    let mut items = Vec::new();
    for (index, lesson) in lessons.iter().enumerate() {
        let name = format!("{:2}  {}", index + 1, lesson.listed_title());
        items.push(MenuItem::new(name, progress.describe(lesson)).in_group(&lesson.unit));
    }
    let mut menu = Menu::new("Lessons", items).starting_at(progress.first_unfinished(lessons));
    terminal::run(&mut menu, look)?;
    Ok(menu.chosen())
}

/// The next lesson on the main path, and then the optional ones that come before it.
fn following(lessons: &[Lesson], finished: usize) -> Vec<usize> {
    let later = finished + 1..lessons.len();
    let next = later.clone().find(|&index| !lessons[index].is_optional);
    let optional = later.take_while(|&index| lessons[index].is_optional).take(MAX_OPTIONAL);
    next.into_iter().chain(optional).collect()
}

fn what_next(lessons: &[Lesson], finished: usize, following: &[usize]) -> Menu {
    let mut items = Vec::new();
    for &index in following {
        let kind = if lessons[index].is_optional { "Optional lesson" } else { "Next lesson" };
        items.push(MenuItem::new(kind, &lessons[index].title));
    }
    items.push(MenuItem::new("All lessons", ""));
    let introduction = format!("That was lesson {}: {}.", finished + 1, lessons[finished].title);
    Menu::short("What next?", &introduction, items)
}

fn check_all(lessons: Vec<Checked<Lesson>>) -> Outcome {
    let mut status = ExitCode::SUCCESS;
    for lesson in lessons {
        let mut problems = lesson.as_ref().map_or_else(|why| vec![why.clone()], check::problems);
        if let Ok(lesson) = &lesson {
            // Doubts are errors only in the built-in lessons. Another author's lesson that once passed must keep
            // passing.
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
