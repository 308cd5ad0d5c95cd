//! A lesson, a page at a time, with the live stepper at the event that the page is about.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use phistep_course::{
    Checked, Construct, Examiner, Finding, Lesson, Page, Paragraph, Progress, Task,
};
use phistep_driver::host::Host;
use phistep_driver::options::{KNOBS, Knob};
use phistep_driver::recorder;
use phistep_ir::{Source, Spot, count, series};
use phistep_steps::pane::{Role, Room, Row};
use phistep_steps::{Recording, Settings};

use super::asking::Asking;
use super::evidence::{self, Evidence, spots_named};
use super::{paragraph_row, prose, room_beside_text, sentence_need, with_text};
use crate::overlays::Overlay;
use crate::view::{LessonText, Offer, offer};
use crate::{Action, App, Command, Key, Main, Origin, Session, View, keys};

pub struct Study<'a> {
    lesson: &'a Lesson,
    /// The student's saved progress. A preview has none.
    progress: Option<&'a Progress>,
    number: usize,
    session: Session,
    activity: Activity<'a>,
    /// The first visible line of the text.
    top: usize,
    text_is_hidden: bool,
    /// Whether the student has been reminded of the unfinished tasks.
    was_reminded: bool,
    is_finished: bool,
}

enum Activity<'a> {
    Reading,
    /// The page is about a new program, whose source is shown first.
    ShowingProgram,
    Asking(Box<Asking>),
    Building(Building<'a>),
}

struct Building<'a> {
    task: &'a Construct,
    examiner: Box<Examiner<'a>>,
    /// The recording that the findings are about.
    judged: Option<Rc<Recording>>,
    findings: Vec<Finding>,
    wants_hint: bool,
}

impl<'a> Study<'a> {
    pub fn new(lesson: &'a Lesson, progress: &'a Progress) -> Checked<Study<'a>> {
        Study::at(lesson, progress.resume_at(lesson), Some(progress))
    }

    /// A page as it looks when it opens. No progress is saved.
    pub fn preview(lesson: &'a Lesson, number: usize) -> Checked<Study<'a>> {
        Study::at(lesson, number, None)
    }

    pub fn at(
        lesson: &'a Lesson,
        number: usize,
        progress: Option<&'a Progress>,
    ) -> Checked<Study<'a>> {
        let (session, activity) = open(lesson, &lesson.pages[number], progress)?;
        let mut study = Study {
            lesson,
            progress,
            number,
            session,
            activity,
            top: 0,
            text_is_hidden: false,
            was_reminded: false,
            is_finished: false,
        };
        study.note(false);
        study.judge();
        Ok(study)
    }

    pub fn evidence(&self) -> Vec<Evidence> {
        let names = self.page().names();
        if self.session.running.is_some() {
            let values = names.into_iter().filter(|name| name.starts_with('%'));
            return values.map(|name| Evidence { name: name.into(), row: None }).collect();
        }
        evidence::required(&self.session.stepper, &names)
    }

    /// Whether the student has turned the last page, since this was last asked.
    pub fn take_finished(&mut self) -> bool {
        std::mem::take(&mut self.is_finished)
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Shows a recording of the student's edited program, and judges it.
    pub fn replace_program(&mut self, recording: &Rc<Recording>) {
        self.session.replace_program(recording);
        self.judge();
    }

    pub fn page(&self) -> &'a Page {
        &self.lesson.pages[self.number]
    }

    fn note(&mut self, done: bool) {
        let (lesson, page) = (self.lesson, self.page());
        if let Some(Err(why)) = self.progress.map(|it| it.note(lesson, page, done)) {
            self.session.stepper.notify(why);
        }
    }

    fn is_done_with(&self, page: &Page) -> bool {
        self.progress.is_some_and(|it| it.is_done(self.lesson, page))
    }

    /// A reminder such as "Still open: 2 tasks, on pages 4 and 6."
    fn reminder(&self) -> Option<String> {
        let pages = self.lesson.pages.iter().zip(1..);
        let open = pages.filter(|(page, _)| page.task.is_some() && !self.is_done_with(page));
        let numbers: Vec<String> = open.map(|(_, number): (_, usize)| number.to_string()).collect();
        let tasks = count(numbers.len(), "task");
        let pages = if numbers.len() == 1 { "page" } else { "pages" };
        (!numbers.is_empty())
            .then(|| format!("Still open: {tasks}, on {pages} {}.", series(numbers, "and")))
    }

    fn advance(&mut self) {
        if matches!(self.activity, Activity::ShowingProgram) {
            return self.turn_to(self.number);
        }
        let (read, ahead) = self.lesson.pages.split_at(self.number + 1);
        let Some(next) = ahead.first() else {
            // A last page without a task already shows the reminder.
            let reminder =
                self.reminder().filter(|_| self.page().task.is_some() && !self.was_reminded);
            (self.was_reminded, self.is_finished) = (true, reminder.is_none());
            if let Some(reminder) = reminder {
                self.session.stepper.notify(reminder + " Enter leaves anyway.");
            }
            return;
        };
        let is_new = read.iter().all(|page| page.program.name() != next.program.name());
        self.turn_to(self.number + 1);
        if is_new
            && self.session.stepper.main != Main::Source
            && !next.program.name().ends_with(".ll")
        {
            let recording = self.session.stepper.cursor.recording();
            let first = recorder::first_after_lowering(recording);
            self.session = Session::new(recording, first);
            (self.session.stepper.main, self.session.stepper.bare_event) =
                (Main::Source, Some(first));
            self.activity = Activity::ShowingProgram;
        }
    }

    fn turn_to(&mut self, number: usize) {
        let page = &self.lesson.pages[number];
        (self.session, self.activity) = match open(self.lesson, page, self.progress) {
            Ok(opened) => opened,
            Err(why) => return self.session.stepper.notify(why),
        };
        (self.number, self.top, self.text_is_hidden) = (number, 0, false);
        self.note(false);
        self.judge();
    }

    /// Judges a construction task again, if saving the file or changing a setting has made a new recording.
    fn judge(&mut self) {
        let (Activity::Building(building), attempt) =
            (&mut self.activity, self.session.stepper.cursor.recording())
        else {
            return;
        };
        let earlier = building.judged.replace(attempt.clone());
        if earlier.is_none_or(|judged| !Rc::ptr_eq(&judged, attempt)) {
            building.findings = building.examiner.judge(attempt);
            let unmet = building.findings.iter().find(|finding| !finding.holds);
            let is_done = unmet.is_none();
            let verdict =
                unmet.map_or("Done: every goal holds. Esc closes.".into(), |it| it.text.clone());
            // The settings dialog hides the goals, so the verdict is given as a notice.
            if matches!(self.session.overlay, Some(Overlay::Tune(_) | Overlay::Order(_))) {
                self.session.stepper.notify(verdict);
            }
            if is_done {
                self.note(true);
            }
        }
    }

    fn is_asking(&self) -> bool {
        matches!(&self.activity, Activity::Asking(asking) if asking.is_open())
    }

    fn offers(&self) -> Vec<Offer> {
        let is_last = self.number + 1 == self.lesson.pages.len()
            && !matches!(self.activity, Activity::ShowingProgram);
        let (edit, hint) = (keys::EDIT, offer(&[Key::Char('H')], "hint"));
        let own = match &self.activity {
            Activity::Asking(asking) if asking.is_open() => return asking.offers(),
            Activity::Building(it) if !it.task.may_edit() => [keys::TUNE, hint, keys::STEP],
            Activity::Building(it) if it.task.settings_allowed().next().is_some() => {
                [edit, keys::TUNE, hint]
            }
            Activity::Building(_) => [edit, hint, keys::STEP],
            _ => [keys::STEP, offer(&[Key::Char('r')], "reset"), keys::DEFINE],
        };
        let onward = offer(&[Key::Enter], if is_last { "finish" } else { "next" });
        let mut offers = vec![onward, offer(&[Key::Backspace], "back")];
        offers.extend(own);
        offers.extend([offer(&[Key::Char('m')], "hide text"), keys::QUIT]);
        offers
    }

    /// The rows that stay visible under the page's text.
    fn task_rows(&self) -> Vec<Row> {
        match &self.activity {
            Activity::Reading => {
                let reminder =
                    self.reminder().filter(|_| self.number + 1 == self.lesson.pages.len());
                Vec::from_iter(reminder.map(|text| prose(&text, Role::Bad)))
            }
            Activity::ShowingProgram => {
                let name = self.page().program.name();
                let text = format!(
                    "This page is about `{name}`. Read it, and then press Enter. `↓` scrolls."
                );
                vec![prose(&text, Role::Plain)]
            }
            Activity::Asking(asking) => asking.rows(),
            Activity::Building(building) => building.rows(&self.session),
        }
    }

    fn press(&mut self, key: Key, room: Room) {
        let is_asking = self.is_asking();
        match (&mut self.activity, key) {
            _ if self.session.overlay.is_some() => self.session.press(key, room),
            (Activity::Asking(asking), _)
                if is_asking && !matches!(key, Key::PageUp | Key::PageDown) =>
            {
                asking.press(key, &mut self.session, room);
                if !asking.is_open() && !asking.dialogue.was_helped {
                    self.note(true);
                }
            }
            (_, Key::Enter | Key::Char('m')) if self.text_is_hidden => self.text_is_hidden = false,
            (_, Key::Char('m')) => {
                self.text_is_hidden = true;
                self.session.stepper.notify("m brings the text back.");
            }
            _ if self.text_is_hidden => self.session.press(key, room),
            (_, Key::Enter | Key::PageDown) => self.advance(),
            (_, Key::Backspace | Key::PageUp) if self.top > 0 => self.top = 0,
            (_, Key::Backspace | Key::PageUp) => self.turn_to(self.number.saturating_sub(1)),
            (_, Key::Char('r')) => self.turn_to(self.number),
            (Activity::Building(building), Key::Char('t')) => building.tune(&mut self.session),
            (Activity::Building(building), Key::Char('H')) => building.wants_hint ^= true,
            _ => self.session.press(key, room),
        }
        self.judge();
    }
}

/// The stepper and the task of a page, as they are when it opens.
fn open<'a>(
    lesson: &Lesson,
    page: &'a Page,
    progress: Option<&Progress>,
) -> Checked<(Session, Activity<'a>)> {
    let at_page = |why: String| page.locate(&why);
    let given = page.record().map_err(at_page)?;
    let event = page.event(&given).map_err(at_page)?;
    // A page that names no step has the whole IR, so that it can select a value.
    let first = recorder::first_after_lowering(&given);
    let mut session = Session::new(&given, event.unwrap_or(first));
    let dialogue = page.dialogue(&given).map_err(at_page)?;
    if event.is_none() && dialogue.as_ref().is_none_or(|it| it.cursor().index() == first) {
        session.stepper.main = Main::Source;
    }
    session.stepper.bare_event = Some(first);
    session.input = Some(page.input.clone()).filter(|input| !input.is_empty());
    session.page_text = Vec::from_iter(page.text.iter().map(|it| it.text.as_str())).join(" ");
    let spots = page.selection(&session.stepper.cursor).map_err(at_page)?;
    spots.into_iter().for_each(|spot| session.stepper.show_spot(spot));
    page.keys.chars().for_each(|character| session.press(Key::typed(character), Room::SMALL));
    let names = page.names();
    let (selected, focus) = (session.stepper.selection.spot, session.stepper.cursor.state().focus);
    let focus =
        focus.filter(|it| matches!(it, Spot::Inst(_)) && session.stepper.main == Main::Code);
    session.stepper.browsing.evidence =
        selected.or(focus).into_iter().chain(spots_named(&session.stepper, &names)).collect();
    let activity = match (dialogue, &page.task) {
        (Some(dialogue), _) => {
            Activity::Asking(Box::new(Asking::new(dialogue, &mut session, &names)))
        }
        (_, Some(Task::Construct(task))) => {
            if let Some(progress) = progress.filter(|_| task.may_edit()) {
                let file = progress.working_copy(lesson, page)?;
                use_working_copy(
                    &mut session,
                    lesson.folder.host,
                    file,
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
    Ok((session, activity))
}

/// Makes the stepper show the student's own copy of the program, and reload it whenever it is saved.
fn use_working_copy(session: &mut Session, host: &'static dyn Host, file: PathBuf, name: String) {
    let path = file.clone();
    let compile = move |settings: &Settings| {
        let text = phistep_course::read_text(host, &file)
            .map_err(|why| format!("cannot read {}: {why}", file.display()))?;
        let source = Source::new(&name, &text);
        phistep_course::record(host, &source, settings)
            .map_err(|mistakes| mistakes[0].render(&source, false))
    };
    session.origin = Some(Origin::new(host, path, Box::new(compile)));
    session.reload();
    session.stepper.browsing.notice = None;
}

impl Building<'_> {
    fn is_done(&self) -> bool {
        self.findings.iter().all(|finding| finding.holds)
    }

    /// Opens the settings at the first one that the task allows.
    fn tune(&self, session: &mut Session) {
        let is_allowed = |knob: &Knob| self.task.settings_allowed().any(|name| *name == knob.name);
        session.overlay = Some(Overlay::Tune(KNOBS.iter().position(is_allowed).unwrap_or(0)));
    }

    fn rows(&self, session: &Session) -> Vec<Row> {
        let mut rows = Vec::new();
        for Finding { holds, text } in &self.findings {
            let (lead, role) = if *holds { ("[x] ", Role::Good) } else { ("[ ] ", Role::Bad) };
            let paragraph = Paragraph { lead: lead.into(), ..Paragraph::plain(text) };
            rows.push(paragraph_row(&paragraph).with_role(role));
        }
        rows.extend(match (&self.task.hint, &session.origin) {
            _ if self.is_done() => Some(prose("Done: every goal holds.", Role::Good)),
            (Some(hint), _) if self.wants_hint => {
                Some(prose(&format!("Hint: {hint}"), Role::Plain))
            }
            (_, Some(origin)) => Some(prose(&origin.when_checked(), Role::Aside)),
            _ => None,
        });
        rows
    }
}

impl App for Study<'_> {
    fn act(&mut self, action: Action, room: Room) {
        let room = if self.text_is_hidden { room } else { room_beside_text(room) };
        match (action, &mut self.activity) {
            (Action::Press(key), _) => self.press(key, room),
            (Action::ScrollText(top), _) => self.top = top,
            (Action::Type(text), Activity::Asking(asking)) if self.session.overlay.is_none() => {
                asking.set_typed(&text)
            }
            (Action::Do(Command::Tune), Activity::Building(building)) => {
                building.tune(&mut self.session)
            }
            (action, _) => self.session.act(action, room),
        }
    }

    fn view(&self, room: Room) -> View {
        if self.text_is_hidden || (self.session.overlay.is_some() && !LessonText::is_beside(room)) {
            return self.session.view(room);
        }
        let (page, task) = (self.page(), self.task_rows());
        let (shows_text, has_reply) = match &self.activity {
            Activity::ShowingProgram => (false, false),
            Activity::Asking(asking) => (!asking.is_looking, asking.feedback.is_some()),
            _ => (true, false),
        };
        let done = if self.is_done_with(page) { "done  " } else { "" };
        let text = LessonText {
            title: page.title.clone(),
            position: format!("{done}{}/{}", self.number + 1, self.lesson.pages.len()),
            text: page.text.iter().filter(|_| shows_text).map(paragraph_row).collect(),
            top: self.top,
            paging_keys: if self.is_asking() {
                &[Key::PageDown]
            } else {
                &[Key::Enter, Key::PageDown]
            },
            sentence: sentence_need(self.is_asking(), has_reply || task.len() > 1),
            task,
            answer: if let Activity::Asking(asking) = &self.activity {
                asking.typed()
            } else {
                None
            },
            source: None,
        };
        with_text(&self.session, text, self.offers(), room)
    }

    fn is_done(&self) -> bool {
        self.is_finished || self.session.is_done()
    }

    fn delay(&self) -> Option<Duration> {
        self.session.delay()
    }

    fn refresh(&mut self) -> bool {
        let changed = self.session.refresh();
        self.judge();
        changed
    }

    fn take_file_to_edit(&mut self) -> Option<PathBuf> {
        self.session.take_file_to_edit()
    }
}
