//! A screen as a picture, for slides and for the README.

use std::fmt::Write;

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use super::{Key, Look, Screen};

const CELL: (usize, usize) = (9, 18);
const MARGIN: usize = 10;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Background {
    Dark,
    Light,
}

impl Background {
    /// The paper, the plain ink, red, green, cyan and magenta.
    pub(super) fn palette(self) -> [&'static str; 6] {
        match self {
            Background::Dark => ["#1b1e24", "#dfe3ea", "#ff7b72", "#7ee787", "#6cd4e6", "#e2a8ff"],
            Background::Light => ["#ffffff", "#1f2328", "#c01c28", "#17722f", "#09687d", "#8a2fc4"],
        }
    }

    pub(super) fn ink(self, colour: Color) -> &'static str {
        let [_, plain, red, green, cyan, magenta] = self.palette();
        match colour {
            Color::Red => red,
            Color::Green => green,
            Color::Cyan => cyan,
            Color::Magenta => magenta,
            _ => plain,
        }
    }
}

/// Types `keys`, and returns what a terminal of this size would then show.
pub fn capture(
    screen: &mut dyn Screen,
    keys: &str,
    (width, height): (u16, u16),
    look: Look,
) -> Buffer {
    let Ok(mut terminal) = Terminal::new(TestBackend::new(width, height));
    let mut draw = |screen: &dyn Screen| {
        let Ok(frame) = terminal.draw(|frame| screen.draw(frame));
        frame.buffer.clone()
    };
    for character in keys.chars() {
        draw(screen);
        screen.press(Key::typed(character));
    }
    let mut buffer = draw(screen);
    look.apply(&mut buffer);
    buffer
}

pub fn svg(buffer: &Buffer, background: Background) -> String {
    let [paper, ..] = background.palette();
    let columns = usize::from(buffer.area.width);
    let (width, height) =
        (columns * CELL.0 + 2 * MARGIN, usize::from(buffer.area.height) * CELL.1 + 2 * MARGIN);
    let mut text = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-size=\"15\" \
         font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" xml:space=\"preserve\">\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"{paper}\"/>\n"
    );
    for (row, cells) in buffer.content.chunks(columns.max(1)).enumerate() {
        let (mut x, y) = (MARGIN, MARGIN + row * CELL.1);
        for run in cells.chunk_by(|one, other| one.style() == other.style()) {
            let (left, length, has) =
                (x, run.len() * CELL.0, |modifier| run[0].modifier.contains(modifier));
            x += length;
            let mut fill = background.ink(run[0].fg);
            if has(Modifier::REVERSED) {
                _ = writeln!(
                    text,
                    "<rect x=\"{left}\" y=\"{y}\" width=\"{length}\" height=\"{}\" fill=\"{fill}\"/>",
                    CELL.1
                );
                fill = paper;
            }
            let words: String = run.iter().map(Cell::symbol).collect();
            let looks = [
                (Modifier::BOLD, " font-weight=\"bold\""),
                (Modifier::DIM, " opacity=\"0.62\""),
                (Modifier::UNDERLINED, " text-decoration=\"underline\""),
                (Modifier::CROSSED_OUT, " text-decoration=\"line-through\""),
            ];
            let is_struck = has(Modifier::CROSSED_OUT);
            let looks: String = looks
                .iter()
                .filter(|it| has(it.0) && !(is_struck && it.0 == Modifier::UNDERLINED))
                .map(|it| it.1)
                .collect();
            if !words.trim().is_empty() {
                let words = words
                    .replace('&', "&amp;")
                    .replace('<', "&lt;")
                    .replace(['\u{fffe}', '\u{ffff}'], "?");
                _ = writeln!(
                    text,
                    "<text x=\"{left}\" y=\"{}\" textLength=\"{length}\" fill=\"{fill}\"{looks}>{words}</text>",
                    y + CELL.1 - 4
                );
            }
        }
    }
    text + "</svg>\n"
}
