//! The stepper on any file, stopping to ask before each step that can be predicted.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use ratatui::Frame;

use super::asking::Asking;
use super::panel::Panel;
use crate::course::{Dialogue, Paragraph, Question};
use crate::source::wrapping;
use crate::trace::Recording;
use crate::tui::panes::Main;
use crate::tui::{App, Key, Screen, theme};

pub struct Quiz {
    app: App,
    /// The question that is open, or was answered by the last key.
    asking: Option<Asking>,
    /// The question to come, and the run that it is about.
    next: (Option<Question>, Rc<Recording>),
    asked: usize,
    /// A line for each question that was not right at once.
    review: Vec<Paragraph>,
    /// If the review is on the screen: its first line in sight, and the first below it that is not.
    reviewing: Option<(usize, Cell<Option<usize>>)>,
}

impl Quiz {
    pub fn new(app: App) -> Quiz {
        let next = (None, app.stepper.cursor.recording().clone());
        let mut quiz =
            Quiz { app, asking: None, next, asked: 0, review: Vec::new(), reviewing: None };
        quiz.look_ahead();
        quiz
    }

    #[cfg(test)]
    pub(super) fn app(&self) -> &App {
        &self.app
    }

    fn look_ahead(&mut self) {
        (self.app.stepper.wall, self.app.stepper.asked) = (None, None);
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
                // A question is about the IR, whatever was looked at before.
                self.app.stepper.main = Main::Code;
                let dialogue = Dialogue::predicting(&self.next.1, question);
                self.asking = Some(Asking::new(dialogue, &mut self.app, &[]));
            }
            None if !self.review.is_empty() => self.reviewing = Some(Default::default()),
            None => self.app.stepper.notify("There are no more questions. q quits."),
        }
    }

    fn answer(&mut self, mut asking: Asking, key: Key) {
        let question = asking.dialogue.question().cloned();
        asking.press(key, &mut self.app);
        if let Some(question) = question.filter(|_| !asking.is_open()) {
            self.asked += 1;
            if !asking.mistakes.is_empty() || asking.dialogue.was_helped {
                let said = asking
                    .mistakes
                    .first()
                    .map_or(String::new(), |it| format!(" You said `{it}`."));
                let (step, right) = (question.through + 1, question.right_answer());
                let text = format!(
                    "Step {step}: {}{said} It is `{right}`. {}",
                    question.prompt, question.explanation
                );
                self.review.push(Paragraph { lead: "• ".into(), ..Paragraph::plain(&text) });
            }
            self.look_ahead();
        }
        self.asking = Some(asking);
    }

    /// What to print at the end, so that the mistakes stay on the screen. Empty if there were none.
    pub fn summary(&self) -> String {
        let options = wrapping(80).initial_indent("- ").subsequent_indent("  ");
        let lines = self.review.iter().map(|it| textwrap::fill(&it.text, &options) + "\n");
        let heading =
            (!self.review.is_empty()).then(|| format!("{}. Your mistakes:\n", self.score()));
        heading.into_iter().chain(lines).collect()
    }

    fn score(&self) -> String {
        format!("{} of {} right at once", self.asked - self.review.len(), self.asked)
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
        if let Some((top, more)) = &self.reviewing {
            let panel = Panel {
                title: "Your mistakes".into(),
                position: self.score(),
                text: &self.review,
                top: *top,
                task: Vec::new(),
                is_asking: false,
                has_reply: true,
                hints: vec![("Esc", "back to the quiz"), ("q", "quit")],
            };
            return more.set(panel.draw(&self.app, frame));
        }
        let open = self.asking.as_ref().filter(|it| it.is_open());
        let idle = if self.next.0.is_some() {
            "Step on, or press Enter for the next question."
        } else {
            "That was the last question."
        };
        let hints = [
            (
                "Enter",
                if self.next.0.is_some() || self.review.is_empty() {
                    "next question"
                } else {
                    "your mistakes"
                },
            ),
            ("←→", "step"),
            ("]", "skip this pass"),
            ("?", "help"),
            ("q", "quit"),
        ];
        let panel = Panel {
            title: "Quiz".into(),
            position: self.score(),
            text: &[],
            top: 0,
            task: self
                .asking
                .as_ref()
                .map_or(vec![(Paragraph::plain(idle), theme::FAINT)], Asking::lines),
            is_asking: open.is_some(),
            has_reply: self.asking.is_some(),
            hints: open.map_or(hints.into(), Asking::hints),
        };
        panel.draw(&self.app, frame);
    }

    fn press(&mut self, key: Key) {
        let is_at_wall = self.app.stepper.wall == Some(self.app.stepper.cursor.index());
        if let Some((top, more)) = &mut self.reviewing {
            match key {
                Key::Enter | Key::PageDown => *top = more.get().unwrap_or(0),
                Key::Char('q') | Key::Interrupt => self.app.press(key),
                _ => self.reviewing = None,
            }
            return;
        } else if self.app.overlay.is_some() {
            self.app.press(key);
            return self.follow_the_stepper();
        }
        match (self.asking.take().filter(Asking::is_open), key) {
            (Some(asking), Key::PageDown) => {
                self.app.stepper.wall = None;
                self.app.stepper.seek(asking.dialogue.cursor().index() + 1);
                self.look_ahead();
            }
            (Some(asking), _) => self.answer(asking, key),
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
