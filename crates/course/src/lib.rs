//! Lessons, questions, homework, and the checking of students' passes. Nothing here touches the terminal. No answer
//! is stored: the compiler checks every one.

mod behaviour;
pub mod check;
mod construct;
mod dialogue;
mod dice;
mod figure;
mod folder;
pub mod homework;
pub mod judge;
mod lesson;
mod markdown;
mod pointer;
mod progress;
mod question;
mod samples;
mod search;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::rc::Rc;

use phistep_driver::host::Host;
use phistep_driver::{Language, recorder};
use phistep_frontend::imported::Translation;
use phistep_ir::{Diagnostic, Source};
use phistep_steps::{Recording, Settings};

pub use self::behaviour::behaviour;
pub use self::construct::{Construct, Examiner, Finding};
pub use self::dialogue::{Dialogue, Feedback};
pub use self::folder::{Folder, read_bytes, read_text};
pub use self::lesson::{Lesson, Page, Task};
pub use self::markdown::{Emphasis, Paragraph, names_in};
pub use self::progress::Progress;
pub use self::question::Question;
pub use self::samples::Sample;

/// A result whose error is a message for the author of the lesson or the answer.
pub type Checked<T> = Result<T, String>;

/// Compiles a program of the course, whose name gives its language.
pub fn record(
    host: &dyn Host,
    source: &Source,
    settings: &Settings,
) -> Result<Rc<Recording>, Vec<Diagnostic>> {
    let language = language_of(source);
    // A lesson shows only its own program, so headers are not read.
    let compiler = |source: &Source| {
        Ok(Translation {
            ir: host.run_compiler(source)?,
            is_rust: language == Language::Rust,
            read: |_| None,
        })
    };
    let module = phistep_driver::front_end(source, language, settings, &compiler)?;
    Ok(recorder::record(module, source.clone(), settings.clone(), recorder::Options::whole()))
}

fn language_of(source: &Source) -> Language {
    Language::of(Path::new(source.name())).unwrap_or(Language::Rung)
}

/// How a comment starts in the language of `source`.
fn comment_in(source: &Source) -> &'static str {
    language_of(source).comment().unwrap_or("//")
}

/// Like [`record`], but reports only the first error, on one line.
fn compile(host: &dyn Host, source: &Source, settings: &Settings) -> Checked<Rc<Recording>> {
    record(host, source, settings).map_err(|mistakes| {
        let line = source.line_of(mistakes[0].span).map_or(String::new(), |it| format!(":{it}"));
        format!("{}{line}: {}", source.name(), mistakes[0].message)
    })
}

/// Refuses a file in another version of the format, which this release might misread.
fn require_version(found: u32, known: u32) -> Checked<()> {
    if found == known {
        return Ok(());
    }
    Err(format!("it is in version {found} of the format, and this phistep reads version {known}"))
}

/// Parses TOML that starts on line `first_line` of its file. An error comes with its line in that file.
fn from_toml<T: serde::de::DeserializeOwned>(
    text: &str,
    first_line: usize,
) -> Result<T, (usize, String)> {
    toml::from_str(text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        (first_line + before.iter().filter(|&&byte| byte == b'\n').count(), error.message().into())
    })
}
