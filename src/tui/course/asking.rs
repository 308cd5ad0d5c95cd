//! A dialogue on the screen: the question, the line being typed, and what was said of the last.

use std::rc::Rc;

use ratatui::style::Style;

use super::evidence::{name_of, spots_named, spots_on_view};
use crate::course::{Dialogue, Feedback, Paragraph, names_in};
use crate::events::{Event, ssa};
use crate::ir::Spot;
use crate::source::printable;
use crate::tui::panes::Main;
use crate::tui::{App, Key, Screen, theme};

const MAX_TYPED: usize = 70;

const HINTS: [(&str, &str); 6] = [
    ("Enter", "answer"),
    ("?", "show me"),
    ("v", "view"),
    ("Esc", "look around"),
    ("PgDn", "skip"),
    ("Ctrl-C", "quit"),
];
const HINTS_FOR_LOOKING: [(&str, &str); 5] = [
    ("Enter", "back to the question"),
    ("←→", "step"),
    ("↑↓", "scroll"),
    ("v", "view"),
    ("?", "help, glossary"),
];

pub struct Asking {
    pub dialogue: Dialogue,
    typed: String,
    pub feedback: Option<Feedback>,
    /// The wrong answers that have been given.
    pub mistakes: Vec<String>,
    /// All keys go to the stepper, which gets the room of the page's text too.
    pub is_looking: bool,
    /// What the page names, beside the question's own evidence.
    named: Vec<String>,
    /// The view that the page or the student chose, where a question needs another.
    own_view: Main,
}

impl Asking {
    pub fn new(dialogue: Dialogue, app: &mut App, named: &[&str]) -> Asking {
        let asking = Asking {
            dialogue,
            typed: String::new(),
            feedback: None,
            mistakes: Vec::new(),
            is_looking: false,
            named: named.iter().map(|it| it.to_string()).collect(),
            own_view: app.stepper.main,
        };
        asking.lead(app);
        asking
    }

    pub fn is_open(&self) -> bool {
        self.dialogue.prompt().is_some()
    }

    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        match &self.feedback {
            _ if self.is_looking => HINTS_FOR_LOOKING.into(),
            Some(_) => HINTS.map(|it| if it.0 == "Esc" { ("Esc", "clear") } else { it }).into(),
            None => HINTS.into(),
        }
    }

    /// Brings the stepper to where the dialogue is, with the evidence, and keeps it from going further.
    fn lead(&self, app: &mut App) {
        let (cursor, stepper, question) =
            (self.dialogue.cursor(), &mut app.stepper, self.dialogue.question());
        if !Rc::ptr_eq(cursor.recording(), stepper.cursor.recording()) {
            stepper.cursor = cursor.clone();
        }
        stepper.wall = self.is_open().then_some(cursor.index());
        stepper.asked = question.map(|it| it.through);
        stepper.numbered = self.dialogue.numbered.clone();
        stepper.seek(cursor.index());
        stepper.select_spot(None, None);
        let named: Vec<&str> = self.named.iter().map(String::as_str).collect();
        stepper.browsing.evidence = spots_named(stepper, &named);
        let Some(question) = question else { return };
        let asked = &cursor.recording().events()[question.through];
        let needs_graph = matches!(asked, Event::Ssa(ssa::Event::Frontier { .. }));
        stepper.main = if needs_graph { Main::Graph } else { self.own_view };

        let exists = |spot: &Spot| spot.exists(&cursor.state().module);
        let own: Vec<Spot> =
            question.spot.iter().chain(&question.evidence).copied().filter(exists).collect();
        question.spot.into_iter().filter(exists).for_each(|spot| stepper.show_spot(spot));
        let prompt = names_in(&question.prompt).filter(|it| it.contains(['%', '.']));
        let names: Vec<&str> = prompt.chain(named).collect();
        stepper.browsing.evidence = [own, spots_named(stepper, &names)].concat();
    }

    /// Letters go to the answer, and other keys to the stepper.
    pub fn press(&mut self, key: Key, app: &mut App) {
        app.stepper.browsing.notice = None;
        let feedback = match key {
            Key::Enter | Key::Escape if self.is_looking => {
                self.is_looking = false;
                return self.lead(app);
            }
            _ if self.is_looking => return app.press(key),
            Key::Escape if self.feedback.is_some() => return self.feedback = None,
            Key::Escape => {
                self.is_looking = true;
                return app.stepper.browsing.evidence.clear();
            }
            Key::Char('?') if self.typed.is_empty() => self.dialogue.give_up(),
            Key::Char(character)
                if self.typed.is_empty() && !could_begin_an_answer(character, app) =>
            {
                return app.press(key);
            }
            Key::Char(character) => {
                return self.typed.extend((self.typed.len() < MAX_TYPED).then_some(character));
            }
            Key::Backspace => return self.typed.pop().map_or((), drop),
            Key::Enter if self.typed.trim().is_empty() => {
                return app.stepper.notify("Type an answer first. ? shows it, and PgDn skips it.");
            }
            Key::Enter => {
                let typed = std::mem::take(&mut self.typed);
                let feedback = self.dialogue.hear(&typed);
                self.mistakes.extend(matches!(feedback, Feedback::Wrong { .. }).then_some(typed));
                feedback
            }
            _ => return app.press(key),
        };
        self.feedback = Some(feedback);
        self.lead(app);
    }

    pub fn lines(&self) -> Vec<(Paragraph, Style)> {
        if self.is_looking {
            return Vec::from_iter(
                self.dialogue.prompt().map(|it| (Paragraph::plain(&it), theme::STRONG)),
            );
        }
        let said = match &self.feedback {
            Some(Feedback::Right(why)) => vec![(format!("Right. {why}"), theme::GOOD)],
            Some(Feedback::Wrong { reason, hint }) => {
                let hint = (!hint.is_empty()).then(|| (format!("Hint: {hint}"), theme::PLAIN));
                [(format!("Not right. {reason}"), theme::BAD)].into_iter().chain(hint).collect()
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

/// `]` is the stepper's key. So is `v`, unless the program has a name that begins with it.
fn could_begin_an_answer(character: char, app: &App) -> bool {
    match character {
        'v' => {
            let view = app.stepper.view();
            let functions = view.module.definitions().map(Spot::Func);
            let mut spots = functions.chain(spots_on_view(&app.stepper));
            spots
                .any(|it| name_of(&app.stepper, it).trim_start_matches(['%', '@']).starts_with('v'))
        }
        _ => character != ']',
    }
}
