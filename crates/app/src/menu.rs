//! A list to choose from, narrowed by typing.

use phistep_steps::pane::{Pane, Room, Row, Shape, Span};

use crate::view::{Dialog, Placement};
use crate::{Action, App, Key, View};

pub struct Menu {
    title: &'static str,
    /// Each item's name and description.
    items: Vec<(String, String)>,
    /// How many of them are listed while nothing has been typed.
    pub(crate) shown_at_first: usize,
    filter: String,
    /// Among the items that match.
    position: usize,
    outcome: Option<Option<usize>>,
}

impl Menu {
    pub fn new(title: &'static str, items: Vec<(String, String)>) -> Menu {
        Menu {
            title,
            shown_at_first: items.len(),
            items,
            filter: String::new(),
            position: 0,
            outcome: None,
        }
    }

    pub fn starting_at(self, position: usize) -> Menu {
        Menu { position, ..self }
    }

    pub fn showing_at_first(self, shown_at_first: usize) -> Menu {
        Menu { shown_at_first, ..self }
    }

    pub fn chosen(&self) -> Option<usize> {
        self.outcome.flatten()
    }

    fn matching(&self) -> Vec<usize> {
        (0..if self.filter.is_empty() { self.shown_at_first } else { self.items.len() })
            .filter(|&index| self.items[index].0.to_lowercase().contains(&self.filter))
            .collect()
    }

    pub(crate) fn pane(&self) -> Pane {
        let rows = self.matching().into_iter().map(|index| {
            let (name, about) = &self.items[index];
            Row::new(name).with_cells([vec![Span::plain(about)]])
        });
        let prompt = if self.filter.is_empty() {
            "type to narrow, Enter picks, Esc closes"
        } else {
            &self.filter
        };
        let pane = Pane::new(format!("{}: {prompt}", self.title), rows);
        Pane { shape: Shape::Columns, chosen: Some(self.position), ..pane }
            .or_else("nothing matches")
    }

    pub(crate) fn press(&mut self, key: Key) {
        match key {
            Key::Escape | Key::Interrupt => self.outcome = Some(None),
            Key::Enter => self.outcome = Some(self.matching().get(self.position).copied()),
            Key::Char(character) => self.filter.extend(character.to_lowercase()),
            Key::Backspace => _ = self.filter.pop(),
            Key::Up => self.position = self.position.saturating_sub(1),
            Key::Down => self.position += 1,
            Key::PageUp => self.position = self.position.saturating_sub(12),
            Key::PageDown => self.position += 12,
            _ => {}
        }
        self.position = self.position.min(self.matching().len().saturating_sub(1));
    }
}

impl App for Menu {
    fn act(&mut self, action: Action, _: Room) {
        if let Action::Press(key) = action {
            self.press(key);
        }
    }

    fn view(&self, _: Room) -> View {
        let dialog = Dialog { pane: self.pane(), placement: Placement::Everywhere };
        View { dialogs: vec![dialog], ..View::default() }
    }

    fn is_done(&self) -> bool {
        self.outcome.is_some()
    }
}
