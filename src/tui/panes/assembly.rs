//! The assembly of one function, or in the end of the whole program.

use super::{Pane, Row, View};
use crate::tui::theme;

pub fn pane(view: &View<'_>) -> Pane {
    let mut source_line = None;
    let rows = view.state.backend.text.iter().flat_map(|text| text.lines()).map(|line| {
        let style = match line.trim_start().chars().next() {
            Some('#') => theme::FACT,
            _ if line.ends_with(':') => theme::STRONG,
            Some('.') => theme::FAINT,
            _ => theme::PLAIN,
        };
        // A comment says which line of the source the instructions after it come from.
        if let Some((number, _)) =
            line.strip_prefix("\t# line ").and_then(|rest| rest.split_once(':'))
        {
            source_line = number.parse().ok();
        } else if line.starts_with("\t.size") {
            source_line = None;
        }
        Row::new(line).styled(style).on_line(source_line.filter(|_| line.starts_with('\t')))
    });
    let title = match view.state.focus.and(view.state.func) {
        Some(func) => format!("Assembly of {}", view.words.name(func)),
        None => "Assembly".into(),
    };
    // A function that is chosen by name is scrolled to.
    let label = view
        .func
        .filter(|_| view.func != view.state.func && view.selection.line.is_none())
        .map(|func| format!("{}:", view.module[func].name));
    let lines = view.state.backend.text.iter().flat_map(|text| text.lines());
    let rows = rows.zip(lines).map(|(row, line)| row.current(label.as_deref() == Some(line)));
    Pane::new(title, rows)
}
