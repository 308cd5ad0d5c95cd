//! A step as a picture, for slides and for the README.

use std::fmt::Write;
use std::ops::Range;

use phistep_app::{App, Key};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use super::{Input, Look, Terminal};

const CELL: (usize, usize) = (9, 18);
const MARGIN: usize = 10;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Background {
    Dark,
    Light,
}

impl Background {
    /// The background colour, the plain text colour, red, green, cyan and magenta.
    fn palette(self) -> [&'static str; 6] {
        match self {
            Background::Dark => ["#1b1e24", "#dfe3ea", "#ff7b72", "#7ee787", "#6cd4e6", "#e2a8ff"],
            Background::Light => ["#ffffff", "#1f2328", "#c01c28", "#17722f", "#09687d", "#8a2fc4"],
        }
    }

    fn ink(self, colour: Color) -> &'static str {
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
pub fn capture(app: &mut dyn App, keys: &str, (width, height): (u16, u16), look: Look) -> Buffer {
    let mut terminal = Terminal::new(look);
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    terminal.draw(app, &mut buffer);
    for character in keys.chars() {
        terminal.send(Input::Key(Key::typed(character)), app);
        buffer.reset();
        terminal.draw(app, &mut buffer);
    }
    buffer
}

pub fn svg(buffer: &Buffer, background: Background) -> String {
    let [paper, ..] = background.palette();
    let columns = usize::from(buffer.area.width);
    let width = columns * CELL.0 + 2 * MARGIN;
    let height = usize::from(buffer.area.height) * CELL.1 + 2 * MARGIN;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-size=\"15\" \
         font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\">\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"{paper}\"/>\n"
    );
    for (row, cells) in buffer.content.chunks(columns.max(1)).enumerate() {
        let top = MARGIN + row * CELL.1;
        svg += &highlights(cells, top, background);
        for piece in pieces(cells) {
            svg += &text_element(&piece, top, background);
        }
    }
    svg + "</svg>\n"
}

/// The boxes behind a row's text that is in reverse video.
fn highlights(cells: &[Cell], top: usize, background: Background) -> String {
    let mut boxes = String::new();
    let mut left = MARGIN;
    for run in cells.chunk_by(|one, other| one.style() == other.style()) {
        let (width, height, ink) = (run.len() * CELL.0, CELL.1, background.ink(run[0].fg));
        if run[0].modifier.contains(Modifier::REVERSED) {
            _ = writeln!(
                boxes,
                "<rect x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{height}\" fill=\"{ink}\"/>"
            );
        }
        left += width;
    }
    boxes
}

/// Some text in one style, which is put at its own column.
struct Piece<'a> {
    first: &'a Cell,
    columns: Range<usize>,
    text: String,
}

/// Splits a row into pieces, so that every SVG viewer puts each character in its column.
///
/// Viewers disagree on whether to keep spaces, so a piece has only single spaces, between words. A character that is
/// not ASCII may come from another font, with another width, so it shares a piece only with copies of itself.
fn pieces(cells: &[Cell]) -> Vec<Piece<'_>> {
    let mut pieces: Vec<Piece<'_>> = Vec::new();
    let mut column = 0;
    while let Some(cell) = cells.get(column) {
        let (symbol, start) = (cell.symbol(), column);
        // A wide character covers the cell after it.
        column += symbol.width().max(1);
        if symbol == " " {
            continue;
        }
        if let Some(last) = pieces.last_mut()
            && cells[last.columns.start..start].iter().all(|it| it.style() == cell.style())
        {
            let gap = start - last.columns.end;
            let is_more_text = gap <= 1 && symbol.is_ascii() && last.text.is_ascii();
            if is_more_text || (gap == 0 && symbol == last.first.symbol()) {
                last.text += &" ".repeat(gap);
                last.text += symbol;
                last.columns.end = column;
                continue;
            }
        }
        pieces.push(Piece { first: cell, columns: start..column, text: symbol.into() });
    }
    pieces
}

fn text_element(piece: &Piece<'_>, top: usize, background: Background) -> String {
    let has = |modifier| piece.first.modifier.contains(modifier);
    let [paper, ..] = background.palette();
    let fill = if has(Modifier::REVERSED) { paper } else { background.ink(piece.first.fg) };
    let mut looks = format!("fill=\"{fill}\"");
    if has(Modifier::BOLD) {
        looks += " font-weight=\"bold\"";
    }
    if has(Modifier::DIM) {
        looks += " opacity=\"0.62\"";
    }
    if has(Modifier::CROSSED_OUT) {
        looks += " text-decoration=\"line-through\"";
    } else if has(Modifier::UNDERLINED) {
        looks += " text-decoration=\"underline\"";
    }
    let (x, y) = (MARGIN + piece.columns.start * CELL.0, top + CELL.1 - 4);
    let (length, text) = (piece.columns.len() * CELL.0, escaped(&piece.text));
    format!("<text x=\"{x}\" y=\"{y}\" textLength=\"{length}\" {looks}>{text}</text>\n")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push('?'),
            _ => escaped.push(character),
        }
    }
    escaped
}
