//! The assembly of one function, or in the end of the whole program.

use super::{Pane, Row, View};
use crate::tui::theme;

pub fn pane(view: &View<'_>) -> Pane {
    let rows = view.state.backend.text.iter().flat_map(|text| text.lines()).map(|line| {
        let style = match line.trim_start().chars().next() {
            Some('#') => theme::FACT,
            _ if line.ends_with(':') => theme::STRONG,
            Some('.') => theme::FAINT,
            _ => theme::PLAIN,
        };
        Row::new(line).styled(style)
    });
    let title = match view.state.focus.and(view.state.func) {
        Some(func) => format!("Assembly of {}", view.words.name(func)),
        None => "Assembly".into(),
    };
    // A function that is chosen by name is scrolled to.
    let label = view
        .func
        .filter(|_| view.func != view.state.func)
        .map(|func| format!("{}:", view.module[func].name));
    let lines = view.state.backend.text.iter().flat_map(|text| text.lines());
    let rows = rows.zip(lines).map(|(row, line)| row.current(label.as_deref() == Some(line)));
    Pane::new(title, rows)
}
