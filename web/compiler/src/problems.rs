//! Errors and warnings, placed in the editor's text.

use phistep_ir::{Diagnostic, Source, Span};
use serde::Serialize;

use crate::host::NAME_FOR_CLANG;

#[derive(Serialize)]
pub struct Problem {
    severity: Severity,
    message: String,
    /// The line, counted from 1, and the offsets of the start and the end. JavaScript counts those in UTF-16.
    place: Option<(usize, usize, usize)>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Error,
    Warning,
}

impl Problem {
    pub fn new(severity: Severity, source: &Source, span: Span, message: String) -> Problem {
        let offset = |byte: usize| {
            source.text()[..source.text().floor_char_boundary(byte)].encode_utf16().count()
        };
        let place =
            source.line_of(span).map(|line| (line, offset(span.start()), offset(span.end())));
        Problem { severity, message, place }
    }
}

pub fn of_diagnostics(
    severity: Severity,
    source: &Source,
    diagnostics: &[Diagnostic],
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for diagnostic in diagnostics {
        let advice = diagnostic.advice().unwrap_or_default();
        let of_clang = Vec::from_iter(advice.lines().filter_map(|line| of_clang(source, line)));
        if of_clang.is_empty() {
            let message = format!("{}\n{advice}", diagnostic.message).trim_end().into();
            problems.push(Problem::new(severity, source, diagnostic.span, message));
        }
        problems.extend(of_clang);
    }
    problems
}

/// Reads a message such as `program:3:5: error: expected ';'`.
fn of_clang(source: &Source, printed: &str) -> Option<Problem> {
    let (place, message) = printed.strip_prefix(NAME_FOR_CLANG)?.split_once("error: ")?;
    let mut numbers = place.split(':').filter_map(|part| part.parse::<usize>().ok());
    let line = source.line_span(numbers.next()?.clamp(1, source.line_count()));
    let start = line.end().min(line.start() + numbers.next()?.saturating_sub(1));
    let mut message = message.to_string();
    if message.ends_with("file not found") {
        message += "\nthe browser has only phistep's own C headers, such as stdio.h, stdlib.h and string.h";
    }
    Some(Problem::new(Severity::Error, source, Span::new(start..line.end()), message))
}
