//! The stepper on any file, stopping to ask before each step that can be predicted.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use phistep_course::{Dialogue, Paragraph, Question};
use phistep_ir::source::wrapping;
use phistep_steps::Recording;
use phistep_steps::pane::{Role, Room};

use super::asking::Asking;
use super::evidence::{self, Evidence};
use super::{paragraph_row, prose, room_beside_text, sentence_need, with_text};
use crate::view::{LessonText, SentenceNeed, offer};
use crate::{Action, App, Key, Main, Session, View, keys};

pub struct Quiz {
    session: Session,
    /// The question that is open, or was answered by the last key.
    asking: Option<Asking>,
    /// The next question, and the recording that it is about.
    next: (Option<Question>, Rc<Recording>),
    asked: usize,
    /// A paragraph for each question that was not answered correctly at the first try.
    review: Vec<Paragraph>,
    /// The review's first visible line, if the review is on the screen.
    reviewing: Option<usize>,
}

impl Quiz {
    pub fn new(session: Session) -> Quiz {
        let next = (None, session.stepper.cursor.recording().clone());
        let mut quiz =
            Quiz { session, asking: None, next, asked: 0, review: Vec::new(), reviewing: None };
        quiz.look_ahead();
        quiz
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn replace_program(&mut self, recording: &Rc<Recording>) {
        self.session.replace_program(recording);
        self.follow_the_stepper();
    }

    pub fn evidence(&self) -> Vec<Evidence> {
        evidence::required(&self.session.stepper, &[])
    }

    fn look_ahead(&mut self) {
        (self.session.stepper.question.last_allowed, self.session.stepper.question.event) =
            (None, None);
        let mut probe = self.session.stepper.cursor.clone();
        let question = std::iter::from_fn(|| {
            Question::next_in_quiz(&probe).inspect(|it| probe.seek(it.through))
        })
        .find(|question| self.session.stepper.is_shown(question.through));
        self.session.stepper.question.last_allowed =
            question.as_ref().map(|question| question.stands_at);
        self.next = (question, self.session.stepper.cursor.recording().clone());
    }

    fn ask(&mut self) {
        match self.next.0.take() {
            Some(question) => {
                // A question is about the IR, so show it, whichever view was chosen before.
                self.session.stepper.main = Main::Code;
                let dialogue = Dialogue::predicting(&self.next.1, question);
                self.asking = Some(Asking::new(dialogue, &mut self.session, &[]));
            }
            None if !self.review.is_empty() => self.reviewing = Some(0),
            None => self.session.stepper.notify("There are no more questions. q quits."),
        }
    }

    fn answer(&mut self, mut asking: Asking, key: Key, room: Room) {
        let question = asking.dialogue.question().cloned();
        asking.press(key, &mut self.session, room);
        if let Some(question) = question.filter(|_| !asking.is_open()) {
            self.asked += 1;
            if !asking.mistakes.is_empty() || asking.dialogue.was_helped {
                let first_mistake = asking.mistakes.first();
                let said = first_mistake.map_or(String::new(), |it| format!(" You said `{it}`."));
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
        format!("{} of {} right at the first try", self.asked - self.review.len(), self.asked)
    }

    /// Changing a setting or editing the file makes a new recording, which has different questions.
    fn follow_the_stepper(&mut self) {
        if !Rc::ptr_eq(&self.next.1, self.session.stepper.cursor.recording()) {
            self.asking = None;
            self.look_ahead();
        }
    }

    fn press(&mut self, key: Key, room: Room) {
        let is_at_last_allowed =
            self.session.stepper.question.last_allowed == Some(self.session.stepper.cursor.index());
        if let Some(top) = &mut self.reviewing {
            match key {
                Key::Enter | Key::PageDown => *top = 0,
                Key::Char('q') | Key::Interrupt => self.session.press(key, room),
                _ => self.reviewing = None,
            }
            return;
        } else if self.session.overlay.is_some() {
            self.session.press(key, room);
            return self.follow_the_stepper();
        }
        match (self.asking.take().filter(Asking::is_open), key) {
            (Some(asking), Key::PageDown) => {
                self.session.stepper.question.last_allowed = None;
                self.session.stepper.seek(asking.dialogue.cursor().index() + 1);
                self.look_ahead();
            }
            (Some(asking), _) => self.answer(asking, key, room),
            (None, Key::Enter) => self.ask(),
            (None, Key::Right | Key::Char('l' | ' ' | 'n')) if is_at_last_allowed => self.ask(),
            (None, Key::Char(']' | 'G')) => {
                self.session.stepper.question.last_allowed = None;
                self.session.press(key, room);
                self.look_ahead();
            }
            (None, _) => self.session.press(key, room),
        }
        self.follow_the_stepper();
    }
}

impl App for Quiz {
    fn act(&mut self, action: Action, room: Room) {
        match action {
            Action::Press(key) => self.press(key, room_beside_text(room)),
            Action::ScrollText(top) => self.reviewing = self.reviewing.and(Some(top)),
            Action::Type(text) if self.session.overlay.is_none() => {
                if let Some(asking) = &mut self.asking {
                    asking.set_typed(&text);
                }
            }
            // Between questions, the keys that step also lead to the next question.
            Action::Do(command)
                if self.session.overlay.is_none()
                    && !self.asking.as_ref().is_some_and(Asking::is_open)
                    && let Some(key) = keys::key_for(command) =>
            {
                self.reviewing = None;
                self.press(key, room_beside_text(room));
            }
            _ => self.session.act(action, room_beside_text(room)),
        }
    }

    fn view(&self, room: Room) -> View {
        if self.session.overlay.is_some() && !LessonText::is_beside(room) {
            return self.session.view(room);
        }
        let mut text =
            LessonText { title: "Quiz".into(), position: self.score(), ..LessonText::default() };
        if let Some(top) = self.reviewing {
            let review = LessonText {
                title: "Your mistakes".into(),
                text: self.review.iter().map(paragraph_row).collect(),
                top,
                paging_keys: &[Key::Enter, Key::PageDown],
                sentence: SentenceNeed::IfThereIsRoom,
                ..text
            };
            let offers = vec![offer(&[Key::Escape], "back to the quiz"), keys::QUIT];
            return with_text(&self.session, review, offers, room);
        }
        let (idle, onward) = match self.next.0 {
            Some(_) => ("Step on, or press Enter for the next question.", "next question"),
            None if self.review.is_empty() => ("That was the last question.", "next question"),
            None => ("That was the last question.", "your mistakes"),
        };
        let open = self.asking.as_ref().filter(|it| it.is_open());
        text.task = self.asking.as_ref().map_or(vec![prose(idle, Role::Aside)], Asking::rows);
        text.answer = open.and_then(Asking::typed);
        text.sentence = sentence_need(open.is_some(), self.asking.is_some());
        let skip = offer(&[Key::Char(']')], "skip this pass");
        let offers = vec![offer(&[Key::Enter], onward), keys::STEP, skip, keys::HELP, keys::QUIT];
        with_text(&self.session, text, open.map_or(offers, Asking::offers), room)
    }

    fn is_done(&self) -> bool {
        self.session.is_done()
    }

    fn delay(&self) -> Option<Duration> {
        self.session.delay()
    }

    fn refresh(&mut self) -> bool {
        let changed = self.session.refresh();
        self.follow_the_stepper();
        changed
    }

    fn take_file_to_edit(&mut self) -> Option<PathBuf> {
        self.session.take_file_to_edit()
    }
}
