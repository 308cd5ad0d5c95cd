//! Where a step stands: in the source, and among the steps before it.

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::{Main, Pane, Row, View};
use crate::source::{self, printable};
use crate::tui::theme;

/// The line that the selection, or else the event, comes from, and the span within that line's file.
fn origin<'a>(view: &View<'a>) -> Option<(source::Line<'a>, source::Span)> {
    let source = &view.cursor.recording().source;
    source.locate(match (view.selection.spot, view.selection.line) {
        (None, Some(line)) => {
            let (whole, text) = (source.line_span(line), source.line(line));
            source::Span::new(whole.end() - text.trim_start().len()..whole.end())
        }
        (spot, _) => spot.or(view.state.focus)?.span(view.module),
    })
}

pub fn source_line(view: &View<'_>, width: usize) -> Line<'static> {
    let Some((place, span)) = origin(view) else {
        return Line::styled(printable(view.cursor.recording().source.short_name()), theme::FAINT);
    };
    let (line, text) = (place.file.line_span(place.number), place.file.text());
    let end = span.end().min(line.end());
    let mut before = printable(text[line.start()..span.start()].trim_start());
    if before.width() > width * 2 / 3 {
        before = format!(
            "…{}",
            &before[before.ceil_char_boundary(before.len().saturating_sub(width / 3))..]
        );
    }
    let file = if place.is_included() {
        format!("{}:", printable(place.file.short_name()))
    } else {
        String::new()
    };
    Line::from(vec![
        Span::styled(format!("{file}{} │ ", place.number), theme::FAINT),
        Span::raw(before),
        Span::styled(printable(&text[span.start()..end]), theme::MARKED),
        Span::raw(printable(&text[end..line.end()])),
    ])
}

/// The file that the step is in.
pub fn source(view: &View<'_>) -> Pane {
    let program = &view.cursor.recording().source;
    let current = origin(view).map(|(line, _)| line);
    let place = current.or(view.func.and_then(|func| program.place_of(view.module[func].span)));
    let (source, anchor) = (place.map_or(program, |it| it.file), place.map(|it| it.number - 1));
    let digits = source.line_count().to_string().len();
    // Beside the other panes, it is the last of a varying number.
    let pane =
        view.looking_at.map_or(0, |it| if view.main == Main::Source { 0 } else { it.0.max(1) });
    let window = view.window(pane, anchor, source.line_count());
    // Only a line of the program's own file can be selected.
    let is_included = place.is_some_and(source::Line::is_included);
    let rows = (window.start + 1..=window.end).map(|line| {
        Row::new(format!("{line:digits$} {}", source.line(line)))
            .current(current.is_some_and(|it| it.number == line))
            .marked(
                (!is_included && view.stopping_lines.contains(&line)).then_some(('●', theme::BAD)),
            )
            .on_line((!is_included).then_some(line))
    });
    Pane::new(source.short_name(), rows).part(window, source.line_count()).anchored(anchor)
}

pub fn history(view: &View<'_>, length: usize) -> Pane {
    let earlier = view.cursor.earlier_sentences(length);
    let rows = earlier.into_iter().map(|(index, sentence)| {
        Row::new(format!("{:>4}  {sentence}", index + 1)).styled(theme::FAINT)
    });
    Pane::new("Before this", rows).or_else("nothing yet")
}
