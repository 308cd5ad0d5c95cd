//! The glossary dialog. It opens with the terms that are on the screen, and typing searches the whole glossary.

use phistep_steps::pane::{Pane, Role, Row, Span};

use crate::glossary::{self, ENTRIES, Entry};
use crate::keys::{self, Key};
use crate::view::{Dialog, Placement, Step};

const ENTRIES_IN_A_PAGE: usize = 5;

pub struct Definitions {
    /// The entries that come first, while nothing has been typed.
    on_screen: Vec<&'static Entry>,
    typed: String,
    chosen: usize,
}

impl Definitions {
    /// `other_text` is on the screen beside the stepper, such as a lesson's page.
    pub fn of_screen(step: &Step, other_text: &str) -> Definitions {
        let text_of = |row: &Row| String::from_iter(row.text.iter().map(|span| &*span.text));
        let mut text =
            format!("{other_text} {}", Vec::from_iter(step.sentence.iter().map(text_of)).join(" "));
        // What is quoted may be an x86 instruction. So is an indented line of assembly.
        let mut code = Vec::from_iter(text.split('`').skip(1).step_by(2).map(String::from));
        for pane in &step.panes {
            text += &format!(" {}", pane.title);
            text.extend(pane.rows.iter().map(|row| format!(" {}", row.note.text)));
            code.extend(pane.rows.iter().map(text_of).filter(|line| line.starts_with('\t')));
        }
        let mut on_screen =
            Vec::from_iter(glossary::terms_in(&text).into_iter().map(|(_, entry)| entry));
        let mut instructions = Vec::new();
        for entry in
            code.iter().filter(|it| !it.contains(" = ")).filter_map(|it| glossary::instruction(it))
        {
            if !instructions.contains(&entry) {
                instructions.push(entry);
            }
        }
        // The instruction that the sentence is about comes first, and the others last.
        let others = instructions.split_off(instructions.len().min(1));
        on_screen = [instructions, on_screen, others].concat();
        Definitions { on_screen, typed: String::new(), chosen: 0 }
    }

    pub fn of_term(term: &str) -> Option<Definitions> {
        let on_screen = vec![glossary::entry_for(term)?];
        Some(Definitions { on_screen, typed: String::new(), chosen: 0 })
    }

    fn entries(&self) -> Vec<&'static Entry> {
        if !self.typed.is_empty() {
            return glossary::search(&self.typed);
        }
        let others = ENTRIES.iter().filter(|entry| !self.on_screen.contains(entry));
        self.on_screen.iter().copied().chain(others).collect()
    }

    /// Returns `None` if the key closes the dialog.
    pub fn press(mut self, key: Key) -> Option<Definitions> {
        match key {
            Key::Escape | Key::Enter => return None,
            Key::Char(character) => {
                self.typed.push(character);
                self.chosen = 0;
            }
            Key::Backspace => _ = self.typed.pop(),
            Key::Up => self.chosen = self.chosen.saturating_sub(1),
            Key::Down => self.chosen += 1,
            Key::PageUp => self.chosen = self.chosen.saturating_sub(ENTRIES_IN_A_PAGE),
            Key::PageDown => self.chosen += ENTRIES_IN_A_PAGE,
            _ => {}
        }
        self.chosen = self.chosen.min(self.entries().len().saturating_sub(1));
        Some(self)
    }

    pub fn search_for(&mut self, typed: String) {
        (self.typed, self.chosen) = (typed, 0);
    }

    pub fn dialog(&self, placement: Placement) -> Dialog {
        let mut rows = Vec::new();
        for (position, entry) in self.entries().into_iter().enumerate() {
            if position > 0 && position == self.on_screen.len() && self.typed.is_empty() {
                rows.extend([Row::new(""), Row::new("All other terms").with_role(Role::Aside)]);
            }
            let title = Span::new(entry.title(), Role::Heading);
            let row = Row::of_spans(vec![title, Span::plain(format!(": {}", entry.definition()))]);
            rows.push(row.wrapped(2).current(position == self.chosen));
        }
        Dialog {
            offers: &[keys::SCROLL, keys::CLOSE],
            filter: Some(self.typed.clone()),
            ..Dialog::new(Pane::new("Glossary", rows).or_else("no term matches"), placement)
        }
    }
}
