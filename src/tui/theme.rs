//! Colours and symbols. No colour carries a meaning alone, and none assumes a dark background.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::analysis::Lattice;
use crate::ir::printer::SUBSCRIPTS;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
pub const CURRENT: Style = Style::new().fg(Color::Magenta).add_modifier(Modifier::BOLD);
pub const SELECTED: Style = Style::new().add_modifier(Modifier::REVERSED);
pub const RELATED: Style = Style::new().add_modifier(Modifier::UNDERLINED);
pub const MARKED: Style = CURRENT.add_modifier(Modifier::UNDERLINED);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const GONE: Style = BAD.add_modifier(Modifier::CROSSED_OUT);
pub const FACT: Style = Style::new().fg(Color::Cyan);

pub fn of_state(state: Lattice) -> Style {
    match state {
        Lattice::Overdefined => BAD,
        _ if state.is_pending() => FAINT,
        _ if state.varies() => FACT,
        _ => GOOD,
    }
}

/// What the terminal can show.
#[derive(Clone, Copy, Default)]
pub struct Look {
    pub ascii: bool,
    pub colourless: bool,
}

impl Look {
    pub(super) fn apply(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if self.colourless {
                cell.set_fg(Color::Reset);
            }
            if self.ascii && !cell.symbol().is_ascii() {
                cell.set_char(plain(cell.symbol()));
            }
        }
    }
}

fn plain(symbol: &str) -> char {
    match symbol {
        "─" | "━" => '-',
        "│" | "┃" => '|',
        "═" => '=',
        "║" => 'H',
        "╌" => '.',
        "┆" => ':',
        "▼" => 'V',
        "▽" => 'v',
        "◀" => '<',
        "●" => 'O',
        "○" => 'o',
        "⋮" => ':',
        "▁" => '_',
        "▂" | "▃" => '.',
        "▄" | "▅" => 'o',
        "▆" | "▇" | "█" => '#',
        _ if "┌┐└┘┏┓┗┛├┤┬┴┼╭╮╯╰╔╗╚╝╠╣╦╩╬".contains(symbol) => {
            '+'
        }
        "▶" | "▸" | "→" => '>',
        "←" => '<',
        "↑" => '^',
        "↓" => 'v',
        "•" => '*',
        "…" => '~',
        "∪" => 'U',
        "∩" => 'n',
        "∧" => '^',
        "−" => '-',
        "φ" => 'f',
        _ if let Some(digit) = SUBSCRIPTS.iter().position(|&it| symbol.starts_with(it)) => {
            char::from(b'0' + digit as u8)
        }
        "⊤" => 'T',
        "⊥" => 'L',
        _ => '?',
    }
}
