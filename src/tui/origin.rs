//! The file that a program came from, which is compiled again when it is saved.

use std::path::PathBuf;
use std::rc::Rc;

use crate::host::{Entry, Host, Stamp};
use crate::settings::Settings;
use crate::trace::Recording;

/// Gives a new recording of the file, or the report of what is wrong with it.
type Compile = Box<dyn Fn(&Settings) -> Result<Rc<Recording>, String>>;

pub struct Origin {
    host: &'static dyn Host,
    pub(super) path: PathBuf,
    pub(super) compile: Compile,
    stamp: Option<Stamp>,
}

impl Origin {
    pub fn new(host: &'static dyn Host, path: PathBuf, compile: Compile) -> Origin {
        let mut origin = Origin { host, path, compile, stamp: None };
        origin.was_saved();
        origin
    }

    /// Whether it has been saved since the last look.
    pub(super) fn was_saved(&mut self) -> bool {
        // Some editors remove the file for a moment as they save it, which does not count.
        let Some(Entry::File(stamp)) = self.host.look_at(&self.path) else { return false };
        self.stamp.replace(stamp) != Some(stamp)
    }

    /// Its path, with `~` for the home folder.
    pub(super) fn short_path(&self) -> String {
        match self.host.home().and_then(|home| self.path.strip_prefix(home).ok()) {
            Some(rest) => format!("~/{}", rest.display()),
            None => self.path.display().to_string(),
        }
    }
}
