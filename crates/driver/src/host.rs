//! All that the rest of phistep asks of the machine it runs on.
//!
//! Below the root package, nothing touches files, processes, the clock or the
//! environment. What needs them is handed a [`Host`], so that it could as well run in a browser.

use std::any::Any;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use phistep_ir::{Diagnostic, Source};

pub trait Host {
    /// The IR that clang or rustc makes of a program, whose name gives its language.
    fn run_compiler(&self, source: &Source) -> Result<String, Diagnostic>;

    /// What is at a path, or at the end of a link there. `None` if nothing is.
    fn look_at(&self, path: &Path) -> Option<Entry>;

    fn is_link(&self, path: &Path) -> bool;

    /// The path without `.`, `..` or links, if it leads somewhere.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;

    fn home(&self) -> Option<PathBuf>;

    /// What is in a folder, in no order.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    /// The start of a file, up to `limit` bytes.
    fn read(&self, file: &Path, limit: u64) -> io::Result<Vec<u8>>;

    /// For a file that is too large to read whole.
    fn open(&self, file: &Path) -> io::Result<Box<dyn OpenFile>>;

    /// Waits until nobody else holds the lock of this name. It is held until the result is dropped.
    fn lock(&self, file: &Path) -> io::Result<Box<dyn Any>>;

    /// Writes a file that must not be there yet, and makes the folders above it. It appears whole or not at all.
    fn create(&self, file: &Path, text: &str) -> io::Result<()>;

    /// The same for one that may be there. The old one stays until the new is whole.
    fn replace(&self, file: &Path, text: &str) -> io::Result<()>;

    fn is_file(&self, path: &Path) -> bool {
        matches!(self.look_at(path), Some(Entry::File(_)))
    }
}

pub trait OpenFile: Read + Seek {}

impl<T: Read + Seek> OpenFile for T {}

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    File(Stamp),
    Folder,
    /// A pipe or a device.
    Other,
}

/// It changes when the file is saved.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    /// In nanoseconds, from any fixed moment.
    pub modified: u128,
    pub bytes: u64,
}
