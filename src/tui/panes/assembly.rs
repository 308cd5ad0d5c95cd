//! The assembly of one function, or in the end of the whole program.

use super::{Pane, Row, View};
use crate::tui::theme;

pub fn pane(view: &View<'_>) -> Pane {
    let (text, mut source_line) = (view.state.backend.text.as_deref().unwrap_or_default(), None);
    // A function that is chosen by name is scrolled to.
    let chosen =
        view.func.filter(|_| view.func != view.state.func && view.selection.line.is_none());
    let label = chosen.map(|func| format!("{}:", view.module[func].name));
    let anchor = label.as_ref().and_then(|label| text.lines().position(|line| line == label));
    let total = text.bytes().filter(|&byte| byte == b'\n').count();
    let window = view.window(0, anchor, total);
    let rows = text.lines().take(window.end).skip(window.start).map(|line| {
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
        Row::new(line)
            .styled(style)
            .on_line(source_line.filter(|_| line.starts_with('\t')))
            .current(label.as_deref() == Some(line))
    });
    let title = match view.state.focus.and(view.state.func) {
        Some(func) => format!("Assembly of {}", view.words.name(func)),
        None => "Assembly".into(),
    };
    Pane::new(title, rows).part(window, total)
}
