//! What opens on top of the panes.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::widgets::{Clear, Widget};

use super::app::Overlay;
use super::keys::{BINDINGS, Key};
use super::panes::{Pane, Row};
use super::theme;

const GLOSSARY: [(&str, &str); 15] = [
    ("▶", "what this step is about"),
    ("+  -  ~", "added, removed, changed by this step"),
    ("•", "on the worklist"),
    ("%x, @f", "a value; a function or global variable"),
    ("block", "a run of instructions that ends in a jump (br)"),
    ("phi [1, a], [2, b]", "1 if we came from block a, 2 if from b"),
    ("icmp slt, uge", "compare: signed less than, unsigned at least"),
    ("gep", "getelementptr: the address of an element or field"),
    ("unknown", "no value has reached it yet (not: it varies)"),
    ("0..=9, not 0", "a range: both ends are included"),
    ("overdefined", "it may be anything"),
    ("growth counter", "counts growths; at least a phi's open edges"),
    ("executable", "the block may run (not: it will)"),
    ("undef, poison", "a value that does not matter"),
    ("<u, >=u", "a comparison of unsigned numbers"),
];

pub fn help_rows() -> Vec<Row> {
    let row = |left: &str, right: &str| Row::new(format!("{left:20}{right}"));
    let keys = BINDINGS.iter().map(|binding| {
        let spelt =
            |(keys, _): &(&[Key], _)| keys.iter().map(Key::to_string).collect::<Vec<_>>().join(" ");
        row(&binding.actions.iter().map(spelt).collect::<Vec<_>>().join(", "), binding.help)
    });
    let heading = [Row::new(""), Row::new("Reading the screen").styled(theme::STRONG)];
    keys.chain(heading).chain(GLOSSARY.iter().map(|(term, meaning)| row(term, meaning))).collect()
}

pub fn draw(overlay: &Overlay, frame: &mut Frame<'_>) {
    let centred = |width, height| -> Rect {
        frame.area().centered(Constraint::Max(width), Constraint::Max(height))
    };
    match overlay {
        Overlay::Help(scroll) => {
            let rows = help_rows();
            let area = centred(76, rows.len() as u16 + 2);
            let middle = scroll + usize::from(area.height.saturating_sub(2) / 2);
            Clear.render(area, frame.buffer_mut());
            Pane::new("Help: ↑↓ scroll, Esc closes", rows).anchored(Some(middle)).draw(
                area,
                frame.buffer_mut(),
                true,
                None,
            );
        }
        Overlay::Functions(menu, functions) => {
            menu.draw_in(centred(60, functions.len().clamp(1, 16) as u16 + 2), frame)
        }
        // It is typed on the bottom line.
        Overlay::GoTo(_) => {}
    }
}
