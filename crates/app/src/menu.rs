//! A list to choose from. A long menu is filtered by typing, and a short one has a digit for each item.

use phistep_steps::pane::{Pane, Role, Room, Row, Shape, Span};

use crate::view::{Dialog, Offer, Placement, offer};
use crate::{Action, App, Key, View};

const OPEN: Offer = offer(&[Key::Enter], "open");

pub struct Menu {
    title: String,
    /// The lines shown above the items. Only a short menu has them.
    introduction: Vec<String>,
    items: Vec<MenuItem>,
    /// How many of the items are listed while nothing has been typed.
    pub(crate) shown_at_first: usize,
    footer: String,
    filter: String,
    /// The chosen item's position among the items that match the filter.
    position: usize,
    outcome: Option<Option<usize>>,
}

pub struct MenuItem {
    /// The heading that the item is listed under, which may be empty.
    pub group: String,
    pub name: String,
    pub description: String,
}

impl MenuItem {
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> MenuItem {
        MenuItem { group: String::new(), name: name.into(), description: description.into() }
    }

    pub fn in_group(self, group: &str) -> MenuItem {
        MenuItem { group: group.into(), ..self }
    }
}

impl Menu {
    pub fn new(title: impl Into<String>, items: Vec<MenuItem>) -> Menu {
        Menu {
            title: title.into(),
            introduction: Vec::new(),
            shown_at_first: items.len(),
            items,
            footer: String::new(),
            filter: String::new(),
            position: 0,
            outcome: None,
        }
    }

    pub fn short(title: &str, introduction: &str, items: Vec<MenuItem>) -> Menu {
        let introduction = introduction.lines().map(String::from).collect();
        let footer = "press a number, or ↑↓ and Enter; q quits".into();
        Menu { introduction, footer, ..Menu::new(title, items) }
    }

    pub fn starting_at(self, position: usize) -> Menu {
        Menu { position, ..self }
    }

    pub fn showing_at_first(self, shown_at_first: usize) -> Menu {
        Menu { shown_at_first, ..self }
    }

    pub fn with_footer(self, footer: String) -> Menu {
        Menu { footer, ..self }
    }

    pub fn chosen(&self) -> Option<usize> {
        self.outcome.flatten()
    }

    fn is_short(&self) -> bool {
        !self.introduction.is_empty()
    }

    fn matching(&self) -> Vec<usize> {
        if self.filter.is_empty() {
            return (0..self.shown_at_first).collect();
        }
        let matches = |text: &str| text.to_lowercase().contains(&self.filter);
        (0..self.items.len())
            .filter(|&index| matches(&self.items[index].name) || matches(&self.items[index].group))
            .collect()
    }

    pub(crate) fn search_for(&mut self, typed: &str) {
        (self.filter, self.position) = (typed.to_lowercase(), 0);
    }

    pub(crate) fn move_to(&mut self, position: usize) {
        self.position = position.min(self.matching().len().saturating_sub(1));
    }

    pub(crate) fn dialog(&self, placement: Placement) -> Dialog {
        let (mut rows, mut chosen, mut group) = (Vec::new(), None, "");
        if self.is_short() {
            rows.push(Row::new(""));
            rows.extend(self.introduction.iter().map(|line| Row::new(line).wrapped(0)));
            rows.push(Row::new(""));
        }
        for (position, index) in self.matching().into_iter().enumerate() {
            let item = &self.items[index];
            if item.group != group {
                group = &item.group;
                rows.push(Row::new(group).with_role(Role::Heading));
            }
            if position == self.position {
                chosen = Some(rows.len());
            }
            let name = if self.is_short() {
                format!("{}  {}", index + 1, item.name)
            } else {
                item.name.clone()
            };
            let row = Row::new(name).with_cells([vec![Span::plain(&item.description)]]);
            rows.push(row.current(position == self.position).for_item(position));
        }
        let pane = Pane::new(&self.title, rows).with_footer(&self.footer);
        let pane = Pane { shape: Shape::Columns, chosen, ..pane }.or_else("nothing matches");
        let dialog = Dialog::new(pane, placement);
        if self.is_short() {
            return Dialog { offers: &[], ..dialog };
        }
        Dialog { item_offers: &[OPEN], filter: Some(self.filter.clone()), ..dialog }
    }

    pub(crate) fn press(&mut self, key: Key) {
        match key {
            Key::Escape | Key::Interrupt => self.outcome = Some(None),
            Key::Enter => self.outcome = Some(self.matching().get(self.position).copied()),
            Key::Char('q') if self.is_short() => self.outcome = Some(None),
            Key::Char(character) if self.is_short() => {
                self.outcome = numbered(character, self.items.len()).map(Some)
            }
            Key::Char(character) => self.filter.extend(character.to_lowercase()),
            Key::Backspace => _ = self.filter.pop(),
            Key::Up => self.position = self.position.saturating_sub(1),
            Key::Down => self.position += 1,
            Key::PageUp => self.position = self.position.saturating_sub(12),
            Key::PageDown => self.position += 12,
            _ => {}
        }
        self.move_to(self.position);
    }
}

/// The position of the item that a digit stands for, among `count` that are numbered from 1.
pub(crate) fn numbered(digit: char, count: usize) -> Option<usize> {
    let position = (digit.to_digit(10)? as usize).checked_sub(1)?;
    (position < count).then_some(position)
}

impl App for Menu {
    fn act(&mut self, action: Action, _: Room) {
        if let Action::Press(key) = action {
            self.press(key);
        }
    }

    fn view(&self, _: Room) -> View {
        let placement = if self.is_short() {
            Placement::Centre {
                columns: Room::SMALL.columns,
                rows: self.introduction.len() + self.items.len() + 3,
            }
        } else {
            Placement::Everywhere
        };
        View { dialogs: vec![self.dialog(placement)], ..View::default() }
    }

    fn is_done(&self) -> bool {
        self.outcome.is_some()
    }
}
