//! Compiles the text in the editor.

use std::path::Path;
use std::rc::Rc;

use phistep_course::Checked;
use phistep_course::judge::{self, Version};
use phistep_driver::{Language, options, recorder};
use phistep_frontend::imported::Translation;
use phistep_frontend::{bril, rung};
use phistep_ir::{Diagnostic, LIMITS, Source, Span};
use phistep_steps::{Recording, Settings};
use serde::{Deserialize, Serialize};

use crate::host::{Browser, report_progress};
use crate::problems::{Problem, Severity, of_diagnostics};

const MAX_MEBIBYTES: usize = 2;
/// The editor marks no more opaque constructs than this.
const MAX_WARNINGS: usize = 20;

#[derive(Deserialize, Serialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

fn language_of(source: &Source) -> Result<Language, Diagnostic> {
    Language::of(Path::new(source.name())).ok_or_else(|| {
        let message = format!("cannot tell the language of {}", source.name());
        Diagnostic::new(Span::NONE, message)
            .help("end its name in .rung, .c, .cpp, .ll, .bril or .json")
    })
}

/// The default settings, changed by the program's own comments.
pub fn stated_settings(source: &Source) -> Result<Settings, Diagnostic> {
    let Some(comment) = language_of(source)?.comment() else { return Ok(Settings::classroom()) };
    options::as_stated_in(&Settings::classroom(), source, comment)
        .map_err(|why| Diagnostic::new(Span::NONE, why))
}

/// The steps of the user's own pass. `text` is what it made of the program of a recording.
pub fn record_pass(given: &Recording, text: String, input: String) -> Checked<Rc<Recording>> {
    if text.len() > MAX_MEBIBYTES << 20 {
        return Err(format!(
            "the result is larger than the browser's limit of {MAX_MEBIBYTES} MiB"
        ));
    }
    let (source, module) = (given.source.clone(), given.lowered.clone());
    let before =
        Version { language: language_of(&source).map_err(|it| it.message)?, source, module };
    let language = if before.language == Language::Bril { Language::Bril } else { Language::Ll };
    let source = Source::new("the result", text);
    let module = phistep_driver::front_end(&source, language, &given.settings, &|_| {
        unreachable!("it is not C")
    })
    .map_err(|mistakes| mistakes[0].render(&source, false))?;
    let inputs = Vec::from_iter((!input.trim().is_empty()).then_some(input));
    Ok(judge::steps::record(
        before,
        &Version { source, language, module },
        &inputs,
        "",
        given.settings.clone(),
    ))
}

pub fn record(source: &Source, settings: &Settings) -> Result<Rc<Recording>, Vec<Diagnostic>> {
    let language = language_of(source).map_err(|mistake| vec![mistake])?;
    if source.text().len() > MAX_MEBIBYTES << 20 {
        let message =
            format!("{} is larger than the browser's limit of {MAX_MEBIBYTES} MiB", source.name());
        return Err(vec![Diagnostic::new(Span::NONE, message)]);
    }
    if language == Language::Rung {
        check_brackets(source.text()).map_err(|mistake| vec![mistake])?;
    }
    let compiler = |source: &Source| {
        let ir = Browser::translate(source, settings.cpu.clang_flag().unwrap_or_default())?;
        Ok(Translation { ir, is_rust: false, read: |_| None })
    };
    let module = phistep_driver::front_end(source, language, settings, &compiler)?;
    let progress = |pass, steps| report_progress(&format!("Recording {pass}, after {steps} steps"));
    let options = recorder::Options { progress: Some(&progress), ..recorder::Options::whole() };
    let recording = recorder::record(module, source.clone(), settings.clone(), options);
    match recording.refusal() {
        Some(refusal) => Err(vec![refusal.clone()]),
        None => Ok(recording),
    }
}

/// The parser recurses on brackets before it can count them, and in a browser it cannot tell how much stack is left.
fn check_brackets(text: &str) -> Result<(), Diagnostic> {
    let limit = LIMITS.block_depth + LIMITS.block_depth / 2;
    let (mut depth, mut offset) = (0_usize, 0);
    for line in text.split_inclusive('\n') {
        let mut is_in_string = false;
        for (column, byte) in line.bytes().enumerate() {
            match byte {
                b'"' if !line[..column].ends_with('\\') => is_in_string = !is_in_string,
                _ if is_in_string => {}
                b'/' if line[column..].starts_with("//") => break,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > limit {
                let message = format!(
                    "brackets are nested more than {limit} deep, which is the browser's limit"
                );
                return Err(Diagnostic::new(
                    Span::new(offset + column..offset + column + 1),
                    message,
                ));
            }
        }
        offset += line.len();
    }
    Ok(())
}

/// What the user should know about a program that has compiled.
pub fn warnings(recording: &Recording) -> Vec<Problem> {
    let source = &recording.source;
    let mut warnings = match language_of(source) {
        Ok(Language::Rung) => rung::warnings(source),
        Ok(Language::Bril) => bril::loose_names(source),
        _ => Vec::new(),
    };
    for thing in recording.lowered.opaque_things().into_iter().take(MAX_WARNINGS) {
        let message =
            format!("{} is opaque, which means kept as written but not analysed", thing.construct);
        warnings.push(Diagnostic::new(thing.span, message));
    }
    warnings.extend(recording.warnings.iter().map(|warning| Diagnostic::new(Span::NONE, warning)));
    if let Some(reason) = &recording.cut_short {
        warnings
            .push(Diagnostic::new(reason.span, format!("the steps end early: {}", reason.message)));
    }
    of_diagnostics(Severity::Warning, source, &warnings)
}
