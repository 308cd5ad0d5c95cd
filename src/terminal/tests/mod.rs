//! Screens, driven by keys and clicks on a terminal in memory.

mod compilers;
mod course;
mod running;
mod stepper;

use phistep_app::{App, Key};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::{Input, Look, Terminal, picture};

const SMALL: (u16, u16) = (80, 24);

/// Types the keys, and returns the screen after them.
fn after(app: &mut dyn App, keys: &str, size: (u16, u16), look: Look) -> String {
    let buffer = picture::capture(app, keys, size, look);
    let rows = buffer.content.chunks(usize::from(size.0).max(1)).map(|cells| {
        // A wide character is followed by a cell that it covers.
        let mut covered = false;
        let symbols = cells.iter().map(|cell| cell.symbol());
        let shown = symbols.filter(|symbol| !std::mem::replace(&mut covered, symbol.width() > 1));
        format!("{}\n", shown.collect::<String>().trim_end())
    });
    rows.collect()
}

/// Sends an input to a screen of this size.
fn send(app: &mut dyn App, input: Input, (width, height): (u16, u16)) {
    let mut terminal = Terminal::default();
    terminal.draw(app, &mut Buffer::empty(Rect::new(0, 0, width, height)));
    terminal.send(input, app);
}

fn hit(app: &mut dyn App, key: Key) {
    app.act(phistep_app::Action::Press(key), phistep_steps::pane::Room::SMALL);
}
