//! A lesson, a page at a time, with the live stepper at the event that the page is about.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use ratatui::Frame;
use ratatui::style::Style;

use super::asking::Asking;
use super::evidence::spots_named;
use super::panel::Panel;
use crate::course::{
    self, Checked, Construct, Examiner, Finding, Lesson, Page, Paragraph, Progress, Task,
};
use crate::host::Host;
use crate::ir::Spot;
use crate::options::KNOBS;
use crate::settings::Settings;
use crate::source::{Source, count, series};
use crate::trace::Recording;
use crate::tui::overlays::Overlay;
use crate::tui::panes::Main;
use crate::tui::{App, Key, Origin, Screen, theme};

pub struct Study<'a> {
    lesson: &'a Lesson,
    /// A preview has none.
    progress: Option<&'a mut Progress>,
    number: usize,
    app: App,
    activity: Activity<'a>,
    /// The first line of the text in sight, and the first below it that is not.
    top: usize,
    more: Cell<Option<usize>>,
    text_is_hidden: bool,
    /// The student has been told that tasks are still open.
    was_reminded: bool,
    is_finished: bool,
}

enum Activity<'a> {
    Reading,
    /// The page is about a new program, whose source comes first.
    Meeting,
    Asking(Box<Asking>),
    Building(Building<'a>),
}

struct Building<'a> {
    task: &'a Construct,
    examiner: Box<Examiner<'a>>,
    /// The run that the findings are about.
    judged: Option<Rc<Recording>>,
    findings: Vec<Finding>,
    wants_hint: bool,
}

impl<'a> Study<'a> {
    pub fn new(lesson: &'a Lesson, progress: &'a mut Progress) -> Checked<Study<'a>> {
        Study::at(lesson, progress.resume_at(lesson), Some(progress))
    }

    /// A page as it opens. Nothing is saved.
    pub(super) fn preview(lesson: &'a Lesson, number: usize) -> Checked<Study<'a>> {
        Study::at(lesson, number, None)
    }

    fn at(
        lesson: &'a Lesson,
        number: usize,
        progress: Option<&'a mut Progress>,
    ) -> Checked<Study<'a>> {
        let (app, activity) = open(lesson, &lesson.pages[number], progress.as_deref())?;
        let mut study = Study {
            lesson,
            progress,
            number,
            app,
            activity,
            top: 0,
            more: Cell::new(None),
            text_is_hidden: false,
            was_reminded: false,
            is_finished: false,
        };
        study.note(false);
        study.judge();
        Ok(study)
    }

    pub(super) fn app(&self) -> &App {
        &self.app
    }

    pub fn was_read_to_the_end(&self) -> bool {
        self.is_finished
    }

    fn page(&self) -> &'a Page {
        &self.lesson.pages[self.number]
    }

    fn note(&mut self, done: bool) {
        let (lesson, page) = (self.lesson, self.page());
        if let Some(Err(why)) = self.progress.as_mut().map(|it| it.note(lesson, page, done)) {
            self.app.stepper.notify(why);
        }
    }

    fn is_done_with(&self, page: &Page) -> bool {
        self.progress.as_ref().is_some_and(|it| it.is_done(self.lesson, page))
    }

    /// "Still open: 2 tasks, on pages 4 and 6."
    fn reminder(&self) -> Option<String> {
        let pages = self.lesson.pages.iter().zip(1..);
        let open = pages.filter(|(page, _)| page.task.is_some() && !self.is_done_with(page));
        let numbers: Vec<String> = open.map(|(_, number): (_, usize)| number.to_string()).collect();
        let (tasks, pages) =
            (count(numbers.len(), "task"), if numbers.len() == 1 { "page" } else { "pages" });
        (!numbers.is_empty())
            .then(|| format!("Still open: {tasks}, on {pages} {}.", series(numbers, "and")))
    }

    fn go_on(&mut self) {
        if matches!(self.activity, Activity::Meeting) {
            return self.turn_to(self.number);
        }
        let (read, ahead) = self.lesson.pages.split_at(self.number + 1);
        let Some(next) = ahead.first() else {
            // A page without a task has the reminder on it already.
            let reminder =
                self.reminder().filter(|_| self.page().task.is_some() && !self.was_reminded);
            (self.was_reminded, self.is_finished) = (true, reminder.is_none());
            if let Some(reminder) = reminder {
                self.app.stepper.notify(reminder + " Enter leaves anyway.");
            }
            return;
        };
        let is_new = read.iter().all(|page| page.program.name() != next.program.name());
        self.turn_to(self.number + 1);
        if is_new && self.app.stepper.main != Main::Source && !next.program.name().ends_with(".ll")
        {
            self.app = App::new(self.app.stepper.cursor.recording(), 0);
            (self.app.stepper.main, self.app.stepper.starts_bare) = (Main::Source, true);
            self.activity = Activity::Meeting;
        }
    }

    fn turn_to(&mut self, number: usize) {
        let page = &self.lesson.pages[number];
        (self.app, self.activity) = match open(self.lesson, page, self.progress.as_deref()) {
            Ok(opened) => opened,
            Err(why) => return self.app.stepper.notify(why),
        };
        (self.number, self.top, self.text_is_hidden) = (number, 0, false);
        self.more.set(None);
        self.note(false);
        self.judge();
    }

    /// Judges a construction again, if a save or a setting has made a new run.
    fn judge(&mut self) {
        let (Activity::Building(building), attempt) =
            (&mut self.activity, self.app.stepper.cursor.recording())
        else {
            return;
        };
        if building
            .judged
            .replace(attempt.clone())
            .is_none_or(|judged| !Rc::ptr_eq(&judged, attempt))
        {
            building.findings = building.examiner.judge(attempt);
            let unmet = building.findings.iter().find(|finding| !finding.holds);
            let (is_done, verdict) = (
                unmet.is_none(),
                unmet.map_or("Done: every goal holds. Esc closes.".into(), |it| it.text.clone()),
            );
            // The list of settings hides the goals.
            if matches!(self.app.overlay, Some(Overlay::Tune(_) | Overlay::Order(_))) {
                self.app.stepper.notify(verdict);
            }
            if is_done {
                self.note(true);
            }
        }
    }

    fn is_asking(&self) -> bool {
        matches!(&self.activity, Activity::Asking(asking) if asking.is_open())
    }

    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let onward = if self.number + 1 == self.lesson.pages.len()
            && !matches!(self.activity, Activity::Meeting)
        {
            "finish"
        } else {
            "next"
        };
        let own: &[_] = match &self.activity {
            Activity::Asking(asking) if asking.is_open() => return asking.hints(),
            Activity::Building(it)
                if it.task.may_edit() && it.task.settings_allowed().next().is_some() =>
            {
                &[("e", "edit"), ("t", "tune"), ("H", "hint")]
            }
            Activity::Building(it) if it.task.may_edit() => {
                &[("e", "edit"), ("H", "hint"), ("←→", "step")]
            }
            Activity::Building(_) => &[("t", "tune"), ("H", "hint"), ("←→", "step")],
            _ => &[("←→", "step"), ("r", "reset"), ("?", "help")],
        };
        [&[("Enter", onward), ("Bksp", "back")], own, &[("m", "hide text"), ("q", "quit")]].concat()
    }
}

/// The stepper and the task of a page, as they are when it opens.
fn open<'a>(
    lesson: &Lesson,
    page: &'a Page,
    progress: Option<&Progress>,
) -> Checked<(App, Activity<'a>)> {
    let at_page = |why: String| page.locate(&why);
    let given = page.record().map_err(at_page)?;
    let event = page.event(&given).map_err(at_page)?;
    let mut app = App::new(&given, event.unwrap_or(0));
    let dialogue = page.dialogue(&given).map_err(at_page)?;
    if event.is_none() && dialogue.as_ref().is_none_or(|it| it.cursor().index() == 0) {
        app.stepper.main = Main::Source;
    }
    app.stepper.starts_bare = true;
    page.selection(&app.stepper.cursor)
        .map_err(at_page)?
        .into_iter()
        .for_each(|spot| app.stepper.show_spot(spot));
    page.keys.chars().for_each(|character| app.press(Key::typed(character)));
    let names = page.names();
    let (selected, focus) = (app.stepper.selection.spot, app.stepper.cursor.state().focus);
    let focus = focus.filter(|it| matches!(it, Spot::Inst(_)) && app.stepper.main == Main::Code);
    app.stepper.browsing.evidence =
        selected.or(focus).into_iter().chain(spots_named(&app.stepper, &names)).collect();
    let activity = match (dialogue, &page.task) {
        (Some(dialogue), _) => Activity::Asking(Box::new(Asking::new(dialogue, &mut app, &names))),
        (_, Some(Task::Construct(task))) => {
            if let Some(progress) = progress.filter(|_| task.may_edit()) {
                take_up(
                    &mut app,
                    lesson.folder.host,
                    progress.working_copy(lesson, page)?,
                    page.program.name().into(),
                );
            }
            Activity::Building(Building {
                task,
                examiner: lesson.examiner(task, &given).into(),
                judged: None,
                findings: Vec::new(),
                wants_hint: false,
            })
        }
        _ => Activity::Reading,
    };
    Ok((app, activity))
}

/// Has the stepper show the student's own copy of the program, now and whenever it is saved.
fn take_up(app: &mut App, host: &'static dyn Host, file: PathBuf, name: String) {
    let path = file.clone();
    let compile = move |settings: &Settings| {
        let text = course::read_text(host, &file)
            .map_err(|why| format!("cannot read {}: {why}", file.display()))?;
        let source = Source::new(&name, &text);
        course::record(host, &source, settings)
            .map_err(|mistakes| mistakes[0].render(&source, false))
    };
    app.origin = Some(Origin::new(host, path, Box::new(compile)));
    app.reload();
    app.stepper.browsing.notice = None;
}

impl Building<'_> {
    fn is_done(&self) -> bool {
        self.findings.iter().all(|finding| finding.holds)
    }

    fn lines(&self, app: &App) -> Vec<(Paragraph, Style)> {
        let findings = self.findings.iter().map(|Finding { holds, text }| {
            let (lead, style) = if *holds { ("[x] ", theme::GOOD) } else { ("[ ] ", theme::BAD) };
            (Paragraph { lead: lead.into(), ..Paragraph::plain(text) }, style)
        });
        let last = match (&self.task.hint, &app.origin) {
            _ if self.is_done() => {
                Some(("Done: every goal holds.".into(), theme::GOOD.patch(theme::STRONG)))
            }
            (Some(hint), _) if self.wants_hint => Some((format!("Hint: {hint}"), theme::PLAIN)),
            (_, Some(origin)) => {
                Some((format!("Checked on save: {}", origin.short_path()), theme::FAINT))
            }
            _ => None,
        };
        findings.chain(last.map(|(text, style)| (Paragraph::plain(&text), style))).collect()
    }
}

impl Screen for Study<'_> {
    fn draw(&self, frame: &mut Frame<'_>) {
        if self.text_is_hidden || self.app.overlay.is_some() {
            return self.app.draw(frame);
        }
        let (page, mut text) = (self.page(), &self.page().text[..]);
        let task = match &self.activity {
            Activity::Reading => {
                let reminder =
                    self.reminder().filter(|_| self.number + 1 == self.lesson.pages.len());
                Vec::from_iter(reminder.map(|it| (Paragraph::plain(&it), theme::BAD)))
            }
            Activity::Meeting => {
                text = &[];
                let words = format!(
                    "This page is about `{}`. Read it, and then press Enter. `↓` scrolls.",
                    page.program.name()
                );
                vec![(Paragraph::plain(&words), theme::PLAIN)]
            }
            Activity::Asking(asking) => {
                if asking.is_looking {
                    text = &[];
                }
                asking.lines()
            }
            Activity::Building(building) => building.lines(&self.app),
        };
        let done = if self.is_done_with(page) { "done  " } else { "" };
        let position = format!("{done}{}/{}", self.number + 1, self.lesson.pages.len());
        let panel = Panel {
            title: page.title.clone(),
            position,
            text,
            top: self.top,
            task,
            is_asking: self.is_asking(),
            has_reply: matches!(&self.activity, Activity::Asking(it) if it.feedback.is_some()),
            hints: self.hints(),
        };
        self.more.set(panel.draw(&self.app, frame));
    }

    fn press(&mut self, key: Key) {
        let is_asking = self.is_asking();
        match (&mut self.activity, key) {
            _ if self.app.overlay.is_some() => self.app.press(key),
            (Activity::Asking(asking), _)
                if is_asking && !matches!(key, Key::PageUp | Key::PageDown) =>
            {
                asking.press(key, &mut self.app);
                if !asking.is_open() && !asking.dialogue.was_helped {
                    self.note(true);
                }
            }
            (_, Key::Enter | Key::Char('m')) if self.text_is_hidden => self.text_is_hidden = false,
            (_, Key::Char('m')) => {
                self.text_is_hidden = true;
                self.app.stepper.notify("m brings the text back.");
            }
            _ if self.text_is_hidden => self.app.press(key),
            (_, Key::Enter | Key::PageDown) => match self.more.take() {
                Some(line) => self.top = line,
                None => self.go_on(),
            },
            (_, Key::Backspace | Key::PageUp) if self.top > 0 => self.top = 0,
            (_, Key::Backspace | Key::PageUp) => self.turn_to(self.number.saturating_sub(1)),
            (_, Key::Char('r')) => self.turn_to(self.number),
            (Activity::Building(building), Key::Char('t')) => {
                let allowed = KNOBS.iter().position(|knob| {
                    building.task.settings_allowed().any(|name| *name == knob.name)
                });
                self.app.overlay = Some(Overlay::Tune(allowed.unwrap_or(0)));
            }
            (Activity::Building(building), Key::Char('H')) => building.wants_hint ^= true,
            _ => self.app.press(key),
        }
        self.judge();
    }

    fn is_done(&self) -> bool {
        self.is_finished || self.app.is_done()
    }

    fn delay(&self) -> Option<Duration> {
        self.app.delay()
    }

    fn tick(&mut self) {
        self.app.tick();
    }

    fn refresh(&mut self) -> bool {
        let changed = self.app.refresh();
        self.judge();
        changed
    }

    fn file_to_edit(&mut self) -> Option<PathBuf> {
        self.app.file_to_edit()
    }

    fn complain(&mut self, text: String) {
        self.app.complain(text);
    }
}
