//! A list to choose from, narrowed by typing.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::{Clear, Widget};

use super::panes::{Pane, Row};
use super::{Key, Screen};

pub struct Menu {
    title: &'static str,
    /// Each item's name and description.
    items: Vec<(String, String)>,
    /// How many of them are listed while nothing has been typed.
    shown_at_first: usize,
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

    pub fn len(&self) -> usize {
        self.shown_at_first
    }

    pub fn chosen(&self) -> Option<usize> {
        self.outcome.flatten()
    }

    fn matching(&self) -> Vec<usize> {
        (0..if self.filter.is_empty() { self.shown_at_first } else { self.items.len() })
            .filter(|&index| self.items[index].0.to_lowercase().contains(&self.filter))
            .collect()
    }

    pub(super) fn draw_in(&self, area: Rect, frame: &mut Frame<'_>) {
        let matching = self.matching();
        let width =
            matching.iter().map(|&index| self.items[index].0.len()).max().unwrap_or(0).min(56);
        let rows = matching
            .into_iter()
            .map(|index| &self.items[index])
            .map(|(name, about)| Row::new(format!("{name:width$}  {about}")));
        let prompt = if self.filter.is_empty() {
            "type to narrow, Enter picks, Esc closes"
        } else {
            &self.filter
        };
        Clear.render(area, frame.buffer_mut());
        Pane::new(format!("{}: {prompt}", self.title), rows).or_else("nothing matches").draw(
            area,
            frame.buffer_mut(),
            true,
            Some(self.position),
        );
    }
}

impl Screen for Menu {
    fn draw(&self, frame: &mut Frame<'_>) {
        self.draw_in(frame.area(), frame);
    }

    fn press(&mut self, key: Key) {
        match key {
            Key::Escape | Key::Interrupt => self.outcome = Some(None),
            Key::Enter => self.outcome = Some(self.matching().get(self.position).copied()),
            Key::Char(character) => self.filter.extend(character.to_lowercase()),
            Key::Backspace => _ = self.filter.pop(),
            Key::Wheel(_, rows) => {
                self.position = self.position.saturating_add_signed(rows.signum())
            }
            Key::Up => self.position = self.position.saturating_sub(1),
            Key::Down => self.position += 1,
            Key::PageUp => self.position = self.position.saturating_sub(12),
            Key::PageDown => self.position += 12,
            _ => {}
        }
        self.position = self.position.min(self.matching().len().saturating_sub(1));
    }

    fn is_done(&self) -> bool {
        self.outcome.is_some()
    }
}
