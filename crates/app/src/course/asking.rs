//! A lesson's dialogue on the screen: the question, the answer being typed, and the feedback on the last answer.

use std::rc::Rc;

use phistep_course::{Dialogue, Feedback, names_in};
use phistep_ir::Spot;
use phistep_passes::mem2reg;
use phistep_steps::pane::{Role, Room, Row};

use super::evidence::{name_of, spots_named, spots_on_view};
use super::prose;
use crate::view::{Offer, offer};
use crate::{Key, Main, Session, keys};

const MAX_TYPED: usize = 70;

const OFFERS_FOR_LOOKING: &[Offer] = &[
    offer(&[Key::Enter], "back to the question"),
    keys::STEP,
    offer(&[Key::Up, Key::Down], "scroll"),
    keys::VIEW,
    keys::DEFINE,
    keys::HELP,
];

pub struct Asking {
    pub dialogue: Dialogue,
    typed: String,
    pub feedback: Option<Feedback>,
    /// The wrong answers that have been given.
    pub mistakes: Vec<String>,
    /// While the student is looking around, all keys go to the stepper, and the page's text is hidden to make room.
    pub is_looking: bool,
    /// The names that the page mentions. They are kept visible, along with the question's own evidence.
    named: Vec<String>,
    /// The view that the page or the student chose. It is restored after a question that needs another.
    own_view: Main,
}

impl Asking {
    pub fn new(dialogue: Dialogue, session: &mut Session, named: &[&str]) -> Asking {
        let asking = Asking {
            dialogue,
            typed: String::new(),
            feedback: None,
            mistakes: Vec::new(),
            is_looking: false,
            named: named.iter().map(|it| it.to_string()).collect(),
            own_view: session.stepper.main,
        };
        asking.lead(session);
        asking
    }

    pub fn is_open(&self) -> bool {
        self.dialogue.prompt().is_some()
    }

    pub fn offers(&self) -> Vec<Offer> {
        if self.is_looking {
            return OFFERS_FOR_LOOKING.into();
        }
        vec![
            offer(&[Key::Enter], "answer"),
            offer(&[Key::Char('?')], "show me"),
            keys::VIEW,
            offer(&[Key::Escape], if self.feedback.is_some() { "clear" } else { "look around" }),
            offer(&[Key::PageDown], "skip"),
            offer(&[Key::Interrupt], "quit"),
        ]
    }

    /// Moves the stepper to the dialogue's step, shows the evidence, and stops the stepper from going further.
    fn lead(&self, session: &mut Session) {
        let (cursor, stepper, question) =
            (self.dialogue.cursor(), &mut session.stepper, self.dialogue.question());
        if !Rc::ptr_eq(cursor.recording(), stepper.cursor.recording()) {
            stepper.cursor = cursor.clone();
        }
        stepper.question.last_allowed = self.is_open().then_some(cursor.index());
        stepper.question.event = question.map(|it| it.through);
        stepper.question.numbered = self.dialogue.numbered.clone();
        stepper.seek(cursor.index());
        stepper.select_spot(None, None);
        let named: Vec<&str> = self.named.iter().map(String::as_str).collect();
        stepper.browsing.evidence = spots_named(stepper, &named);
        let Some(question) = question else { return };
        let asked = &cursor.recording().events()[question.through];
        let needs_graph = matches!(asked.downcast(), Some(mem2reg::Event::Frontier { .. }));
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
    pub fn press(&mut self, key: Key, session: &mut Session, room: Room) {
        session.stepper.browsing.notice = None;
        let feedback = match key {
            Key::Enter | Key::Escape if self.is_looking => {
                self.is_looking = false;
                return self.lead(session);
            }
            _ if self.is_looking => return session.press(key, room),
            Key::Escape if self.feedback.is_some() => return self.feedback = None,
            Key::Escape => {
                self.is_looking = true;
                return session.stepper.browsing.evidence.clear();
            }
            Key::Char('?') if self.typed.is_empty() => self.dialogue.give_up(),
            Key::Char(character)
                if self.typed.is_empty() && !could_begin_an_answer(character, session) =>
            {
                return session.press(key, room);
            }
            Key::Char(character) => {
                return self.typed.extend((self.typed.len() < MAX_TYPED).then_some(character));
            }
            Key::Backspace => return self.typed.pop().map_or((), drop),
            Key::Enter if self.typed.trim().is_empty() => {
                return session
                    .stepper
                    .notify("Type an answer first. ? shows it, and PgDn skips it.");
            }
            Key::Enter => {
                let typed = std::mem::take(&mut self.typed);
                let feedback = self.dialogue.hear(&typed);
                self.mistakes.extend(matches!(feedback, Feedback::Wrong { .. }).then_some(typed));
                feedback
            }
            _ => return session.press(key, room),
        };
        self.feedback = Some(feedback);
        self.lead(session);
    }

    /// The answer so far, if one can be typed now.
    pub fn typed(&self) -> Option<String> {
        (self.is_open() && !self.is_looking).then(|| self.typed.clone())
    }

    pub fn set_typed(&mut self, text: &str) {
        self.typed = text.chars().take(MAX_TYPED).collect();
    }

    pub fn rows(&self) -> Vec<Row> {
        let prompt = self.dialogue.prompt().map(|text| prose(&text, Role::Heading));
        if self.is_looking {
            return Vec::from_iter(prompt);
        }
        let mut rows = Vec::new();
        match &self.feedback {
            Some(Feedback::Right(why)) => rows.push(prose(&format!("Right. {why}"), Role::Good)),
            Some(Feedback::Wrong { reason, hint }) => {
                rows.push(prose(&format!("Not right. {reason}"), Role::Bad));
                if !hint.is_empty() {
                    rows.push(prose(&format!("Hint: {hint}"), Role::Plain));
                }
            }
            Some(Feedback::Unreadable(text) | Feedback::Shown(text)) => {
                rows.push(prose(text, Role::Plain))
            }
            Some(Feedback::Picked) | None => {}
        }
        rows.extend(self.dialogue.conclusion().map(|text| prose(&text, Role::Good)));
        rows.extend(prompt);
        rows
    }
}

/// `]` always goes to the stepper. So does `v`, unless the program has a name that begins with it.
fn could_begin_an_answer(character: char, session: &Session) -> bool {
    match character {
        'v' => {
            let functions = session.stepper.cursor.state().module.definitions().map(Spot::Func);
            let mut spots = functions.chain(spots_on_view(&session.stepper));
            spots.any(|it| {
                name_of(&session.stepper, it).trim_start_matches(['%', '@']).starts_with('v')
            })
        }
        _ => character != ']',
    }
}
