//! The stepper: a terminal UI over a recording.
//!
//! [`App`] is plain state that keys change, and drawing only reads it. No compiler fact is worked
//! out here: everything shown was recorded.

mod app;
pub mod course;
mod debugger;
mod keys;
mod menu;
mod overlays;
mod panes;
pub mod picture;
pub mod replay;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod what_if;

use std::path::PathBuf;
use std::time::Duration;

use ratatui::Frame;

pub use self::app::App;
use self::keys::Key;
pub use self::menu::Menu;
pub use self::terminal::run;
pub use self::theme::Look;
pub use self::what_if::Origin;

/// Something that fills the terminal until it is done.
pub trait Screen {
    fn draw(&self, frame: &mut Frame<'_>);
    fn press(&mut self, key: Key);
    fn is_done(&self) -> bool;

    /// How long until it wants [`tick`](Self::tick) to be called, if it does.
    fn delay(&self) -> Option<Duration> {
        None
    }

    fn tick(&mut self) {}

    /// Looks at the world outside, and says whether that changed anything.
    fn refresh(&mut self) -> bool {
        false
    }

    /// A file that the person has just asked to edit.
    fn file_to_edit(&mut self) -> Option<PathBuf> {
        None
    }

    fn complain(&mut self, _text: String) {}
}
