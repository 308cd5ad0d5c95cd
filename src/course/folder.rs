//! The files of a lesson or an assignment, built into the binary or on disk.

use std::io::Read;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::Checked;
use crate::source::Source;

static LESSONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/lessons");

/// Far more than a lesson or a student's answer needs.
const MAX_BYTES: u64 = 256 << 10;

#[derive(Clone)]
pub enum Folder {
    BuiltIn(PathBuf),
    OnDisk(PathBuf),
}

impl Folder {
    pub fn of_lessons() -> Folder {
        Folder::BuiltIn(PathBuf::new())
    }

    pub fn of_homework() -> Folder {
        Folder::BuiltIn("homework".into())
    }

    pub fn path(&self) -> &Path {
        let (Folder::BuiltIn(path) | Folder::OnDisk(path)) = self;
        path
    }

    pub fn has(&self, file: &str) -> bool {
        match self {
            Folder::BuiltIn(path) => LESSONS.contains(path.join(file)),
            Folder::OnDisk(path) => path.join(file).is_file(),
        }
    }

    pub fn read(&self, file: &str) -> Checked<Source> {
        let path = self.path().join(file);
        // A student's copy gets the same name, and must not land outside its folder.
        if Path::new(file).file_name() != Some(file.as_ref()) {
            return Err(format!("{file} must be the plain name of a file in this folder"));
        }
        let text = match self {
            Folder::BuiltIn(_) => {
                let text = LESSONS.get_file(&path).and_then(|it| it.contents_utf8());
                text.map(String::from).ok_or("there is no such file".into())
            }
            Folder::OnDisk(_) => read_text(&path),
        };
        let text = text.map_err(|why| format!("cannot read {}: {why}", path.display()))?;
        Ok(Source::new(file, &text))
    }

    /// In the order of their names.
    pub fn folders(&self) -> Checked<Vec<Folder>> {
        let mut folders: Vec<Folder> = match self {
            Folder::BuiltIn(_) => {
                LESSONS.dirs().map(|it| Folder::BuiltIn(it.path().into())).collect()
            }
            Folder::OnDisk(path) => {
                let entries = path
                    .read_dir()
                    .map_err(|why| format!("cannot read {}: {why}", path.display()))?;
                entries
                    .flatten()
                    .map(|it| it.path())
                    .filter(|it| it.is_dir())
                    .map(Folder::OnDisk)
                    .collect()
            }
        };
        folders.retain(|folder| !folder.name().starts_with('.'));
        folders.sort_by(|one, other| one.path().cmp(other.path()));
        Ok(folders)
    }

    pub fn name(&self) -> String {
        let whole = self.path().file_name().is_none().then(|| self.path().canonicalize().ok());
        let path = whole.flatten().unwrap_or(self.path().into());
        path.file_name().unwrap_or_default().to_string_lossy().into()
    }
}

pub fn read_text(path: &Path) -> Checked<String> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|it| it.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|why| why.to_string())? as u64 > MAX_BYTES {
        return Err(format!("it is larger than {} KiB", MAX_BYTES >> 10));
    }
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text".into())
}
