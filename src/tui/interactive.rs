//! What the terminal, or a test, needs of anything that it shows.

use std::path::PathBuf;
use std::time::Duration;

use ratatui::Frame;

use super::keys::Key;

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
