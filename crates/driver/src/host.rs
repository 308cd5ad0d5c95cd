//! The interface between phistep and the machine that it runs on.
//!
//! Only the root package touches files, processes, the clock or the environment. Other code that needs them is given
//! a [`Host`], so that it also runs in a browser.

use std::any::Any;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use phistep_ir::{Diagnostic, Source};

pub trait Host {
    /// Compiles a program to IR with clang or rustc. The file's name determines the language.
    fn run_compiler(&self, source: &Source) -> Result<String, Diagnostic>;

    /// The entry at a path, after following links. `None` if there is none.
    fn look_at(&self, path: &Path) -> Option<Entry>;

    fn is_link(&self, path: &Path) -> bool;

    /// The path without `.`, `..` or links, if it exists.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;

    fn home(&self) -> Option<PathBuf>;

    /// The contents of a folder, in no particular order.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    /// The start of a file, up to `limit` bytes.
    fn read(&self, file: &Path, limit: u64) -> io::Result<Vec<u8>>;

    /// Opens a file that is too large to read whole.
    fn open(&self, file: &Path) -> io::Result<Box<dyn OpenFile>>;

    /// Waits for the lock with this name, and holds it until the result is dropped.
    fn lock(&self, file: &Path) -> io::Result<Box<dyn Any>>;

    /// Atomically creates a file that must not exist yet, with any missing folders above it.
    fn create(&self, file: &Path, text: &str) -> io::Result<()>;

    /// Like `create`, but the file may exist. The old contents stay until the new ones are complete.
    fn replace(&self, file: &Path, text: &str) -> io::Result<()>;

    /// Whether the host has an editor of its own, which needs no command to save.
    fn saves_each_edit(&self) -> bool {
        false
    }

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

/// A file's modification time and size, which change when the file is saved.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    /// In nanoseconds, from any fixed moment.
    pub modified: u128,
    pub bytes: u64,
}
