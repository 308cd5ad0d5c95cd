//! The files that a student has handed in: in a folder, or in a zip, which is never unpacked to disk.

use std::fmt;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::course::Checked;
use crate::course::folder::{MAX_BYTES, read_bytes, too_large};
use crate::host::{Entry, Host};
use crate::source::Source;

const MAX_ZIP_BYTES: u64 = 16 << 20;
/// In one student's folder or zip.
const MAX_FILES: usize = 2000;
const MAX_DEPTH: usize = 5;

/// One folder, without those below it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Submission {
    pub path: PathBuf,
    /// If `path` is a zip, the folder in it: empty, or with a `/` at its end.
    pub inside: Option<String>,
}

/// All that is in a folder or a zip.
#[derive(Default)]
pub struct Contents {
    pub files: Vec<(Submission, String)>,
    /// What could not be looked into, and why.
    pub troubles: Vec<String>,
}

pub fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip"))
}

/// What an operating system or a tool leaves about.
pub fn is_litter(name: &str) -> bool {
    name.starts_with('.') || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&name)
}

impl Contents {
    pub fn of(host: &dyn Host, path: &Path) -> Contents {
        let mut contents = Contents::default();
        contents.add(host, path, MAX_DEPTH);
        contents
    }

    fn add(&mut self, host: &dyn Host, path: &Path, depth: usize) {
        let added = match host.look_at(path) {
            _ if depth == 0 || self.files.len() > MAX_FILES => {
                Err(format!("it is past the limits of {MAX_DEPTH} levels and {MAX_FILES} files"))
            }
            Some(Entry::Folder) => self.add_folder(host, path, depth),
            _ => self.add_zip(host, path),
        };
        if let Err(why) = added {
            self.troubles.push(format!("{} is not read: {why}", path.display()));
        }
    }

    fn add_folder(&mut self, host: &dyn Host, folder: &Path, depth: usize) -> Checked<()> {
        let mut paths = host.list(folder).map_err(|why| why.to_string())?;
        paths.sort();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_string();
            let holds_more = match host.look_at(&path) {
                _ if is_litter(&name) => continue,
                _ if host.is_link(&path) => false,
                Some(Entry::File(_)) => is_zip(&path),
                entry => entry == Some(Entry::Folder),
            };
            if holds_more {
                self.add(host, &path, depth - 1);
            } else {
                self.files.push((Submission::folder(folder), name));
            }
        }
        Ok(())
    }

    fn add_zip(&mut self, host: &dyn Host, path: &Path) -> Checked<()> {
        for whole in names_in(&open_zip(host, path)?)? {
            let (inside, name) = whole.split_at(whole.rfind('/').map_or(0, |slash| slash + 1));
            // The folder's name is passed on as an argument, which cannot hold every character.
            if whole.contains('\0') {
                return Err("a name in it is damaged".into());
            }
            if !name.is_empty() && !whole.split('/').any(|part| part != "." && is_litter(part)) {
                let folder = Submission { path: path.into(), inside: Some(inside.into()) };
                self.files.push((folder, name.into()));
            }
        }
        Ok(())
    }
}

fn open_zip(host: &dyn Host, path: &Path) -> Checked<ZipArchive<Cursor<Vec<u8>>>> {
    let bytes = read_bytes(host, path, MAX_ZIP_BYTES)?;
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|why| why.to_string())?;
    if archive.len() > MAX_FILES {
        return Err(format!("it has more than {MAX_FILES} files"));
    }
    Ok(archive)
}

/// In the zip's own order. Some tools on Windows write `\` for `/`.
fn names_in(archive: &ZipArchive<Cursor<Vec<u8>>>) -> Checked<Vec<String>> {
    let names = archive.file_names().map(|name| Ok(name?.replace('\\', "/")));
    names.collect::<zip::result::ZipResult<_>>().map_err(|why| why.to_string())
}

impl Submission {
    pub fn folder(path: &Path) -> Submission {
        Submission { path: path.into(), inside: None }
    }

    /// How far down it is, for choosing the outermost of several.
    pub fn depth(&self) -> usize {
        self.path.iter().count() + self.inside.as_ref().map_or(0, |it| it.matches('/').count())
    }

    pub fn read(&self, host: &dyn Host, file: &str) -> Checked<Source> {
        let bytes = match &self.inside {
            Some(inside) => self.read_zipped(host, &format!("{inside}{file}")),
            None => self.read_loose(host, file),
        };
        let bytes = bytes.map_err(|why| format!("{file}: {why}"))?;
        let bytes = bytes.ok_or(format!("{file} was not handed in"))?;
        Ok(Source::new(file, encoding_rs::UTF_8.decode(&bytes).0))
    }

    fn read_loose(&self, host: &dyn Host, file: &str) -> Checked<Option<Vec<u8>>> {
        let mut paths = host.list(&self.path).unwrap_or_default();
        paths.sort();
        let names = paths.iter().map(|it| it.file_name().unwrap_or_default().to_string_lossy());
        let names: Vec<String> = names.map(String::from).collect();
        let Some(path) = position_of(file, &names).map(|it| &paths[it]) else { return Ok(None) };
        // A link could lead to another student's file, and a pipe would never end.
        if host.is_link(path) || !host.is_file(path) {
            return Err("it is not a plain file".into());
        }
        read_bytes(host, path, MAX_BYTES).map(Some)
    }

    fn read_zipped(&self, host: &dyn Host, file: &str) -> Checked<Option<Vec<u8>>> {
        let (mut archive, mut bytes) = (open_zip(host, &self.path)?, Vec::new());
        let Some(index) = position_of(file, &names_in(&archive)?) else { return Ok(None) };
        let entry = archive.by_index(index).map_err(|why| why.to_string())?;
        // The size that a zip states may be a lie.
        entry.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|why| why.to_string())?;
        if bytes.len() as u64 > MAX_BYTES { Err(too_large(MAX_BYTES)) } else { Ok(Some(bytes)) }
    }
}

/// On many disks, `Answers.txt` is `answers.txt`.
fn position_of(file: &str, names: &[String]) -> Option<usize> {
    let exact = names.iter().position(|it| it == file);
    exact.or_else(|| names.iter().position(|it| it.eq_ignore_ascii_case(file)))
}

impl fmt::Display for Submission {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.inside.as_deref().map(|it| it.trim_end_matches('/')) {
            None | Some("") => self.path.display().fmt(out),
            Some(inside) => write!(out, "{}/{inside}", self.path.display()),
        }
    }
}
