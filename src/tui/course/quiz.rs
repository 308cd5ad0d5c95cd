//! The stepper on any file, stopping to ask before each step that can be predicted.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use ratatui::Frame;

use super::asking::{self, Asking};
use super::panel::Panel;
use crate::course::{Dialogue, Paragraph, Question};
use crate::trace::Recording;
use crate::tui::{App, Key, Screen, theme};

pub struct Quiz {
    app: App,
    /// The question that is open, or was answered by the last key.
    asking: Option<Asking>,
    /// The question to come, and the run that it is about.
    next: (Option<Question>, Rc<Recording>),
    right: usize,
    asked: usize,
}

impl Quiz {
    pub fn new(app: App) -> Quiz {
        let next = (None, app.stepper.cursor.recording().clone());
        let mut quiz = Quiz { app, asking: None, next, right: 0, asked: 0 };
        quiz.look_ahead();
        quiz
    }

    fn look_ahead(&mut self) {
        self.app.stepper.wall = None;
        let mut scout = self.app.stepper.cursor.clone();
        let question = std::iter::from_fn(|| {
            Question::next_in_quiz(&scout).inspect(|it| scout.seek(it.through))
        })
        .find(|question| self.app.stepper.is_shown(question.through));
        self.app.stepper.wall = question.as_ref().map(|question| question.stands_at);
        self.next = (question, self.app.stepper.cursor.recording().clone());
    }

    fn ask(&mut self) {
        match self.next.0.take() {
            Some(question) => {
                self.asking =
                    Some(Asking::new(Dialogue::predicting(&self.next.1, question), &mut self.app))
            }
            None => self.app.stepper.notify("There are no more questions. q quits."),
        }
    }

    /// Tuning or editing makes another run, with other questions.
    fn follow_the_stepper(&mut self) {
        if !Rc::ptr_eq(&self.next.1, self.app.stepper.cursor.recording()) {
            self.asking = None;
            self.look_ahead();
        }
    }
}

impl Screen for Quiz {
    fn draw(&self, frame: &mut Frame<'_>) {
        if self.app.overlay.is_some() {
            return self.app.draw(frame);
        }
        let is_asking = self.asking.as_ref().is_some_and(Asking::is_open);
        let idle = if self.next.0.is_some() {
            "Step on, or press Enter for the next question."
        } else {
            "That was the last question."
        };
        let hints = [
            ("Enter", "next question"),
            ("←→", "step"),
            ("]", "skip this pass"),
            ("?", "help"),
            ("q", "quit"),
        ];
        let panel = Panel {
            title: "Quiz".into(),
            position: format!("{} of {} right at once", self.right, self.asked),
            text: &[],
            top: 0,
            task: self
                .asking
                .as_ref()
                .map_or(vec![(Paragraph::plain(idle), theme::FAINT)], Asking::lines),
            is_asking,
            has_reply: self.asking.is_some(),
            hints: if is_asking { asking::HINTS } else { hints }.into(),
        };
        panel.draw(&self.app, frame);
    }

    fn press(&mut self, key: Key) {
        let is_at_wall = self.app.stepper.wall == Some(self.app.stepper.cursor.index());
        match (self.asking.take().filter(Asking::is_open), key) {
            (None, _) if self.app.overlay.is_some() => self.app.press(key),
            (Some(asking), Key::PageDown) => {
                self.app.stepper.wall = None;
                self.app.stepper.seek(asking.dialogue.cursor().index() + 1);
                self.look_ahead();
            }
            (Some(mut asking), _) => {
                asking.press(key, &mut self.app);
                if !asking.is_open() {
                    self.asked += 1;
                    self.right += usize::from(asking.mistakes == 0 && !asking.dialogue.was_helped);
                    self.look_ahead();
                }
                self.asking = Some(asking);
            }
            (None, Key::Enter) => self.ask(),
            (None, Key::Right | Key::Char('l' | ' ' | 'n')) if is_at_wall => self.ask(),
            (None, Key::Char(']' | 'G')) => {
                self.app.stepper.wall = None;
                self.app.press(key);
                self.look_ahead();
            }
            (None, _) => self.app.press(key),
        }
        self.follow_the_stepper();
    }

    fn is_done(&self) -> bool {
        self.app.is_done()
    }

    fn delay(&self) -> Option<Duration> {
        self.app.delay()
    }

    fn tick(&mut self) {
        self.app.tick();
    }

    fn refresh(&mut self) -> bool {
        let changed = self.app.refresh();
        self.follow_the_stepper();
        changed
    }

    fn file_to_edit(&mut self) -> Option<PathBuf> {
        self.app.file_to_edit()
    }

    fn complain(&mut self, text: String) {
        self.app.complain(text);
    }
}
