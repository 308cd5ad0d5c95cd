//! Where a step stands: in the source, and among the steps before it.

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::{Main, Pane, Row, View};
use crate::source::{self, printable};
use crate::tui::theme;

/// The line and the span that the selection, or else the event, comes from.
fn origin(view: &View<'_>) -> Option<(usize, source::Span)> {
    let span = match (view.selection.spot, view.selection.line) {
        (None, Some(line)) => {
            let (whole, text) = (
                view.cursor.recording().source.line_span(line),
                view.cursor.recording().source.line(line),
            );
            source::Span::new(whole.end() - text.trim_start().len()..whole.end())
        }
        (spot, _) => spot.or(view.state.focus)?.span(view.module),
    };
    Some((view.cursor.recording().source.line_of(span)?, span))
}

pub fn source_line(view: &View<'_>, width: usize) -> Line<'static> {
    let source = &view.cursor.recording().source;
    let Some((number, span)) = origin(view) else {
        return Line::styled(printable(source.name()), theme::FAINT);
    };
    let (line, text) = (source.line_span(number), source.text());
    let end = span.end().min(line.end());
    let mut before = printable(text[line.start()..span.start()].trim_start());
    if before.width() > width * 2 / 3 {
        before = format!(
            "…{}",
            &before[before.ceil_char_boundary(before.len().saturating_sub(width / 3))..]
        );
    }
    Line::from(vec![
        Span::styled(format!("{number} │ "), theme::FAINT),
        Span::raw(before),
        Span::styled(printable(&text[span.start()..end]), theme::MARKED),
        Span::raw(printable(&text[end..line.end()])),
    ])
}

pub fn source(view: &View<'_>) -> Pane {
    let source = &view.cursor.recording().source;
    let (current, digits) =
        (origin(view).map(|(line, _)| line), source.line_count().to_string().len());
    let heading = view.func.and_then(|func| source.line_of(view.module[func].span));
    let anchor = current.or(heading).map(|line| line - 1);
    // Beside the other panes, it is the last of a varying number.
    let pane =
        view.looking_at.map_or(0, |it| if view.main == Main::Source { 0 } else { it.0.max(1) });
    let window = view.window(pane, anchor, source.line_count());
    let rows = (window.start + 1..=window.end).map(|line| {
        Row::new(format!("{line:digits$} {}", source.line(line)))
            .current(current == Some(line))
            .on_line(Some(line))
    });
    Pane::new(source.name(), rows).part(window, source.line_count()).anchored(anchor)
}

pub fn history(view: &View<'_>, length: usize) -> Pane {
    let earlier = view.cursor.earlier_sentences(length);
    let rows = earlier.into_iter().map(|(index, sentence)| {
        Row::new(format!("{:>4}  {sentence}", index + 1)).styled(theme::FAINT)
    });
    Pane::new("Before this", rows).or_else("nothing yet")
}
