//! Shows the place in the source that a step comes from.

use phistep_ir::source;
use phistep_steps::pane::{Mark, Pane, Role, Row, Scene, Span};

use crate::breakpoint::Breakpoint;
use crate::debugger::Debugger;
use crate::view::SourceRange;

/// The pane for the file that the step is in. `number` is the pane's position among the panes.
pub fn source(scene: &Scene<'_>, number: usize, debugger: &Debugger) -> Pane {
    let program = &scene.recording.source;
    let current = origin(scene).map(|(line, _)| line);
    let place = current.or(scene.func.and_then(|func| program.place_of(scene.module[func].span)));
    let (file, anchor) = (place.map_or(program, |it| it.file), place.map(|it| it.number - 1));
    let digits = file.line_count().to_string().len();
    let window = scene.window(number, anchor, file.line_count());
    // Only a line of the program's own file can be selected.
    let is_own = !place.is_some_and(source::Line::is_included);
    let rows = (window.start + 1..=window.end).map(|line| {
        let stops_here = is_own && debugger.breakpoints.contains(&Breakpoint::Line(line));
        Row::new(format!("{line:digits$} {}", file.line(line)))
            .current(current.is_some_and(|it| it.number == line))
            .marked(stops_here.then_some(Mark::Breakpoint))
            .on_line(is_own.then_some(line))
    });
    Pane::new(file.short_name(), rows).part(window, file.line_count()).anchored(anchor)
}

pub fn source_line(scene: &Scene<'_>) -> Vec<Span> {
    let Some((place, span)) = origin(scene) else {
        return vec![Span::new(scene.recording.source.short_name(), Role::Aside)];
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

/// The part of the program's own file that the event comes from.
pub fn step_origin(scene: &Scene<'_>) -> Option<SourceRange> {
    let (place, span) = scene.recording.source.locate(scene.state.focus?.span(scene.module))?;
    let (line, text) = (place.file.line_span(place.number), place.file.text());
    let column = |offset: usize| text[line.start()..offset.min(line.end())].chars().count();
    let columns = (column(span.start()), column(span.end()));
    (!place.is_included()).then_some(SourceRange { line: place.number, columns })
}

/// The line that the selection, or else the event, comes from, and the span within that line's file.
fn origin<'a>(scene: &Scene<'a>) -> Option<(source::Line<'a>, source::Span)> {
    let source = &scene.recording.source;
    source.locate(match (scene.selection.spot, scene.selection.line) {
        (None, Some(line)) => {
            let (whole, text) = (source.line_span(line), source.line(line));
            source::Span::new(whole.end() - text.trim_start().len()..whole.end())
        }
        (spot, _) => spot.or(scene.state.focus)?.span(scene.module),
    })
}
