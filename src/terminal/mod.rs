//! The terminal: it draws a [`View`](phistep_app::View) with ratatui, and turns keys and clicks into actions.
//!
//! This module knows no pass. `screen` and `lesson` divide the screen, `pane` draws each box, and `lines`, `tables`
//! and `graph` lay out the box's contents.

mod editor;
pub mod evidence;
mod graph;
mod layout;
mod lesson;
mod lines;
mod pane;
pub mod picture;
mod screen;
mod session;
mod tables;
#[cfg(test)]
mod tests;
mod theme;

use phistep_app::{Action, App, Key};
use phistep_steps::pane::Room;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

pub use self::pane::bars;
pub use self::session::run;
pub use self::theme::Look;

#[derive(Default)]
pub struct Terminal {
    look: Look,
    drawings: layout::Cache,
    /// Where things were last drawn, so that keys and the mouse act on what is seen.
    drawn: Drawn,
}

#[derive(Default)]
struct Drawn {
    area: Rect,
    panes: Vec<pane::Drawn>,
    /// Each pass in the header, with what a click on it does.
    passes: Vec<(Rect, Action)>,
    /// Each term of the glossary in a sentence or a lesson.
    terms: Vec<(Rect, String)>,
    /// The keys that scroll a lesson's text, and the first of its lines that is still hidden.
    more_text: Option<(&'static [Key], usize)>,
    has_dialog: bool,
}

#[derive(Clone, Copy)]
pub enum Input {
    Key(Key),
    Click(Position),
    /// A turn of the wheel, by this many lines.
    Wheel(Position, isize),
}

impl Terminal {
    pub fn new(look: Look) -> Terminal {
        Terminal { look, ..Terminal::default() }
    }

    pub fn draw(&mut self, app: &dyn App, buffer: &mut Buffer) {
        self.drawn = screen::draw(&app.view(room_of(buffer.area)), buffer, &self.drawings);
        self.look.apply(buffer);
    }

    pub fn send(&mut self, input: Input, app: &mut dyn App) {
        if let Some(action) = self.drawn.action_for(input) {
            app.act(action, self.room());
        }
        // The next key may arrive before the screen is redrawn, when this would be out of date.
        self.drawn.more_text = None;
    }

    fn room(&self) -> Room {
        room_of(self.drawn.area)
    }
}

fn room_of(area: Rect) -> Room {
    Room::new(area.width.into(), area.height.into())
}

impl Drawn {
    fn action_for(&self, input: Input) -> Option<Action> {
        let pane_at = |at| self.panes.iter().enumerate().find(|(_, pane)| pane.area.contains(at));
        Some(match input {
            Input::Key(key) => match self.more_text {
                Some((keys, line)) if keys.contains(&key) => Action::ScrollText(line),
                _ => Action::Press(key),
            },
            Input::Click(_) if self.has_dialog => return None,
            Input::Wheel(_, lines) if self.has_dialog => {
                Action::Press(if lines > 0 { Key::Down } else { Key::Up })
            }
            Input::Click(at) if let Some(action) = find_at(&self.passes, at) => action,
            Input::Click(at) if let Some(term) = find_at(&self.terms, at) => Action::Define(term),
            Input::Click(at) => {
                let (pane, drawn) = pane_at(at)?;
                Action::Point { pane, top: drawn.top, row: find_at(&drawn.rows, at) }
            }
            Input::Wheel(at, lines) => {
                let (pane, drawn) = pane_at(at)?;
                Action::Point { pane, top: drawn.top.saturating_add_signed(lines), row: None }
            }
        })
    }
}

fn find_at<T: Clone>(targets: &[(Rect, T)], at: Position) -> Option<T> {
    targets.iter().find(|(area, _)| area.contains(at)).map(|(_, target)| target.clone())
}
