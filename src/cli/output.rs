//! Writes results and complaints.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use super::{Failure, Outcome};

pub fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn errors_are_coloured() -> bool {
    io::stderr().is_terminal() && wants_colour()
}

pub fn require_terminal(otherwise: &str) -> Outcome<()> {
    if io::stdout().is_terminal() { Ok(()) } else { Err(Failure::because(otherwise)) }
}

/// Says how far some long work has got, on one line of a terminal that is cleared in the end.
/// Work that is over in a moment shows nothing.
pub struct Meter(Instant);

impl Meter {
    pub fn new() -> Meter {
        Meter(Instant::now())
    }

    pub fn show(&self, text: &str) {
        if self.0.elapsed().as_millis() > 200 && io::stderr().is_terminal() {
            _ = write!(io::stderr(), "\r\x1b[K{}", crate::source::printable(text));
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.show("");
    }
}

pub fn complain(text: &str) {
    // With standard error gone, there is no one left to tell.
    _ = writeln!(io::stderr(), "{text}");
}

pub fn print(text: &str) -> Outcome<()> {
    Ok(io::stdout().lock().write_all(text.as_bytes())?)
}

/// Writes to a file, or to standard output if none is named, or `-` is.
pub fn write(path: Option<&Path>, input: &Path, text: &str) -> Outcome<()> {
    match path.filter(|path| path.as_os_str() != "-") {
        Some(path) => replace_file(path, input, |draft| Ok(std::fs::write(draft, text)?)),
        None => print(text),
    }
}

/// Has `make` write a new file, which takes the place of `path` only once it is whole.
pub fn replace_file(
    path: &Path,
    input: &Path,
    make: impl FnOnce(&Path) -> Outcome<()>,
) -> Outcome<()> {
    let unwritable = |error| Failure::because(format!("cannot write {}: {error}", path.display()));
    let existing = path.canonicalize().ok();
    if existing.is_some() && existing == input.canonicalize().ok() {
        return Err(Failure::because(format!(
            "{} is the input, and will not be overwritten",
            path.display()
        )));
    }
    // A device such as /dev/null must be written to, not replaced.
    if path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        return make(path);
    }
    let path = existing.as_deref().unwrap_or(path);
    let folder =
        path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.metadata().map_err(unwritable)?;
    let scratch = tempfile::tempdir_in(folder).map_err(unwritable)?;
    let draft = scratch.path().join("output");
    make(&draft)?;
    std::fs::rename(draft, path).map_err(unwritable)
}
