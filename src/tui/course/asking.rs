//! A dialogue on the screen: the question, the line being typed, and what was said of the last.

use std::rc::Rc;

use ratatui::style::Style;

use crate::course::{Dialogue, Feedback, Paragraph};
use crate::source::printable;
use crate::tui::{App, Key, Screen, theme};

const MAX_TYPED: usize = 70;

pub const HINTS: [(&str, &str); 5] = [
    ("Enter", "answer"),
    ("?", "show me"),
    ("←→↑↓", "look around"),
    ("PgDn", "skip"),
    ("Ctrl-C", "quit"),
];

pub struct Asking {
    pub dialogue: Dialogue,
    typed: String,
    pub feedback: Option<Feedback>,
    pub mistakes: usize,
}

impl Asking {
    pub fn new(dialogue: Dialogue, app: &mut App) -> Asking {
        let asking = Asking { dialogue, typed: String::new(), feedback: None, mistakes: 0 };
        asking.lead(app);
        asking
    }

    pub fn is_open(&self) -> bool {
        self.dialogue.prompt().is_some()
    }

    /// Brings the stepper to where the dialogue is, and keeps it from going further.
    fn lead(&self, app: &mut App) {
        let cursor = self.dialogue.cursor();
        if !Rc::ptr_eq(cursor.recording(), app.stepper.cursor.recording()) {
            app.stepper.cursor = cursor.clone();
        }
        app.stepper.wall = self.is_open().then_some(cursor.index());
        app.stepper.seek(cursor.index());
        app.stepper.select_spot(None, None);
        let spot = self.dialogue.spot().filter(|spot| spot.exists(&cursor.state().module));
        spot.into_iter().for_each(|spot| app.stepper.show_spot(spot));
    }

    /// Letters go to the answer, and other keys to the stepper.
    pub fn press(&mut self, key: Key, app: &mut App) {
        app.stepper.browsing.notice = None;
        let feedback = match key {
            Key::Char('?') if self.typed.is_empty() => self.dialogue.give_up(),
            Key::Char(character) => {
                return self.typed.extend((self.typed.len() < MAX_TYPED).then_some(character));
            }
            Key::Backspace => return self.typed.pop().map_or((), drop),
            Key::Enter if self.typed.trim().is_empty() => {
                return app.stepper.notify("Type an answer first. ? shows it, and PgDn skips it.");
            }
            Key::Enter => self.dialogue.hear(&std::mem::take(&mut self.typed)),
            _ => return app.press(key),
        };
        self.mistakes += usize::from(matches!(feedback, Feedback::Wrong { .. }));
        self.feedback = Some(feedback);
        self.lead(app);
    }

    pub fn lines(&self) -> Vec<(Paragraph, Style)> {
        let said = match &self.feedback {
            Some(Feedback::Right(why)) => vec![(format!("Right. {why}"), theme::GOOD)],
            Some(Feedback::Wrong { reason, hint }) => {
                let hint = (!hint.is_empty()).then(|| (format!("Hint: {hint}"), theme::PLAIN));
                [(format!("No. {reason}"), theme::BAD)].into_iter().chain(hint).collect()
            }
            Some(Feedback::Unreadable(text) | Feedback::Shown(text)) => {
                vec![(text.clone(), theme::PLAIN)]
            }
            Some(Feedback::Picked) | None => Vec::new(),
        };
        let conclusion = self.dialogue.conclusion().map(|text| (text, theme::GOOD));
        let prompt = self.dialogue.prompt().map(|text| (text, theme::STRONG));
        let lines = said.into_iter().chain(conclusion).chain(prompt);
        let typed =
            Paragraph { text: printable(&format!("> {}_", self.typed)), ..Paragraph::default() };
        let lines = lines.map(|(text, style)| (Paragraph::plain(&text), style));
        lines.chain(self.is_open().then_some((typed, theme::CURRENT))).collect()
    }
}
