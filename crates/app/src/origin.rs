//! The file that a program came from, which is compiled again when it is saved.

use std::path::PathBuf;
use std::rc::Rc;

use phistep_driver::host::{Entry, Host, Stamp};
use phistep_ir::Source;
use phistep_steps::{Recording, Settings};
use rustc_hash::FxHashMap;

/// Returns a new recording of the file, or its error report.
type Compile = Box<dyn Fn(&Settings) -> Result<Rc<Recording>, String>>;

pub struct Origin {
    host: &'static dyn Host,
    pub(super) path: PathBuf,
    pub(super) compile: Compile,
    other: Option<PathBuf>,
    /// The stamps of the file itself, and of the user's own headers.
    stamps: FxHashMap<PathBuf, Stamp>,
}

impl Origin {
    pub fn new(host: &'static dyn Host, path: PathBuf, compile: Compile) -> Origin {
        let mut origin =
            Origin { host, path: path.clone(), compile, other: None, stamps: FxHashMap::default() };
        origin.has_changed(path);
        origin
    }

    /// Another file whose saving reloads the program.
    pub fn watching(mut self, other: Option<PathBuf>) -> Origin {
        self.other = other.inspect(|path| _ = self.has_changed(path.clone()));
        self
    }

    /// Whether the file, or one that it includes, has been saved since the last check.
    pub(super) fn was_saved(&mut self, source: &Source) -> bool {
        let mut was_saved = self.has_changed(self.path.clone());
        was_saved |= self.other.clone().is_some_and(|path| self.has_changed(path));
        for included in source.included().iter().filter(|it| !it.is_library) {
            was_saved |= self.has_changed(included.source.name().into());
        }
        was_saved
    }

    fn has_changed(&mut self, path: PathBuf) -> bool {
        // Some editors remove the file for a moment as they save it, which does not count.
        let Some(Entry::File(stamp)) = self.host.look_at(&path) else { return false };
        self.stamps.insert(path, stamp).is_some_and(|old| old != stamp)
    }

    /// Tells a student when their work is checked.
    pub(super) fn when_checked(&self) -> String {
        match self.host.home().and_then(|home| self.path.strip_prefix(home).ok()) {
            _ if self.host.saves_each_edit() => "Your program is checked as you type.".into(),
            Some(rest) => format!("Checked on save: ~/{}", rest.display()),
            None => format!("Checked on save: {}", self.path.display()),
        }
    }
}
