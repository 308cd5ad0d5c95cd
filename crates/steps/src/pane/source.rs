//! Shows the place in the source that a step comes from.

use phistep_ir::source::{self, Source};
use serde::Serialize;

use super::{Looking, Mark, Pane, Role, Room, Row, Scene, Span};

/// A part of a line. Lines are counted from 1, and characters from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SourceRange {
    pub line: usize,
    pub columns: (usize, usize),
}

/// What the pane with the source is to show.
pub struct Shown<'a> {
    pub program: &'a Source,
    pub current: Option<source::Span>,
    /// What to keep visible if nothing is current.
    pub near: Option<source::Span>,
    pub lines_with_breakpoints: &'a [usize],
    /// The row that the user has scrolled to.
    pub scrolled_to: Option<usize>,
}

/// The pane for the file that the step is in. `number` is the pane's position among the panes.
pub fn pane(scene: &Scene<'_>, number: usize) -> Pane {
    let shown = Shown {
        program: &scene.recording.source,
        current: origin(scene),
        near: scene.func.map(|func| scene.module[func].span),
        lines_with_breakpoints: &scene.lines_with_breakpoints,
        scrolled_to: Looking::row_in(scene.looking, number),
    };
    shown.pane(scene.room)
}

impl Shown<'_> {
    pub fn pane(&self, room: Room) -> Pane {
        let [current, near] = [self.current, self.near].map(|span| self.program.place_of(span?));
        let place = current.or(near);
        let file = place.map_or(self.program, |it| it.file);
        let anchor = place.map(|it| it.number - 1);
        let digits = file.line_count().to_string().len();
        let window = room.window(self.scrolled_to.or(anchor), file.line_count());
        // Only a line of the program's own file can be selected.
        let is_own = !place.is_some_and(source::Line::is_included);
        let rows = (window.start + 1..=window.end).map(|line| {
            let stops_here = is_own && self.lines_with_breakpoints.contains(&line);
            Row::new(format!("{line:digits$} {}", file.line(line)))
                .current(current.is_some_and(|it| it.number == line))
                .marked(stops_here.then_some(Mark::Breakpoint))
                .on_line(is_own.then_some(line))
        });
        Pane::new(file.short_name(), rows).part(window, file.line_count()).anchored(anchor)
    }
}

/// The line on which a span starts, with the span marked. Without a span, it is the program's name.
pub fn line(program: &Source, span: Option<source::Span>) -> Vec<Span> {
    let Some((place, span)) = span.and_then(|span| program.locate(span)) else {
        return vec![Span::new(program.short_name(), Role::Aside)];
    };
    let (line, text) = (place.file.line_span(place.number), place.file.text());
    let end = span.end().min(line.end());
    let file =
        if place.is_included() { format!("{}:", place.file.short_name()) } else { String::new() };
    vec![
        Span::new(format!("{file}{} │ ", place.number), Role::Aside),
        Span::plain(text[line.start()..span.start()].trim_start()),
        Span::new(&text[span.start()..end], Role::Origin),
        Span::plain(&text[end..line.end()]),
    ]
}

/// Where a span is, if it is in the program's own file.
pub fn range(program: &Source, span: Option<source::Span>) -> Option<SourceRange> {
    let (place, span) = program.locate(span?)?;
    let (line, text) = (place.file.line_span(place.number), place.file.text());
    let column = |offset: usize| text[line.start()..offset.min(line.end())].chars().count();
    let columns = (column(span.start()), column(span.end()));
    (!place.is_included()).then_some(SourceRange { line: place.number, columns })
}

/// The piece of the source that the selection, or else the event, comes from.
pub fn origin(scene: &Scene<'_>) -> Option<source::Span> {
    match (scene.selection.spot, scene.selection.line) {
        (Some(spot), _) => Some(spot.span(scene.module)),
        (None, Some(line)) => Some(whole_line(&scene.recording.source, line)),
        (None, None) => scene.state.origin,
    }
}

/// A line without its indentation.
pub fn whole_line(program: &Source, line: usize) -> source::Span {
    let (whole, text) = (program.line_span(line), program.line(line));
    source::Span::new(whole.end() - text.trim_start().len()..whole.end())
}
