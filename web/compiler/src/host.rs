//! The browser, as the [`Host`] of the course and the stepper. The worker provides the files and clang.

use std::any::Any;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use phistep_driver::Language;
use phistep_driver::host::{Entry, Host, OpenFile, Stamp};
use phistep_frontend::imported::{CLANG_FLAGS, CPP_STANDARD, PORTABLE_CLANG_FLAGS};
use phistep_ir::{Diagnostic, Source, Span};
use serde_json::{Map, Value};
use wasm_bindgen::prelude::wasm_bindgen;

static HEADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../include");

/// The name under which clang sees the user's file. Its own name may come from a link, and could be taken for a flag.
pub const NAME_FOR_CLANG: &str = "program";

#[wasm_bindgen(raw_module = "../src/host.ts")]
extern "C" {
    #[wasm_bindgen(js_name = fileNames)]
    fn file_names() -> Vec<String>;
    #[wasm_bindgen(js_name = readFile)]
    pub fn read_file(path: &str) -> Option<String>;
    #[wasm_bindgen(js_name = writeFile)]
    fn write_file(path: &str, text: &str);
    /// `files` is a JSON object. It returns the IR, or throws clang's messages.
    #[wasm_bindgen(js_name = runClang, catch)]
    fn run_clang(flags: &str, files: &str) -> Result<String, wasm_bindgen::JsValue>;
    #[wasm_bindgen(js_name = reportProgress)]
    pub fn report_progress(work: &str);
    #[wasm_bindgen(js_name = reportFault)]
    pub fn report_fault(message: &str);
}

pub struct Browser;

impl Browser {
    /// `more_flags` come after those that every C program gets.
    pub fn translate(source: &Source, more_flags: &str) -> Result<String, Diagnostic> {
        let language = match Language::of(Path::new(source.name())) {
            Some(Language::Rust) => {
                let message = "there is no rustc in the browser";
                let advice = "install phistep, or open the LLVM IR from `rustc --emit=llvm-ir`";
                return Err(Diagnostic::new(Span::NONE, message).help(advice));
            }
            Some(Language::Cpp) => format!("c++ {CPP_STANDARD}"),
            _ => "c".into(),
        };
        let flags = format!(
            "{CLANG_FLAGS} {language} {PORTABLE_CLANG_FLAGS} -isystem include {more_flags} {NAME_FOR_CLANG}"
        );
        let mut headers = Map::new();
        for file in HEADERS.files() {
            headers.insert(file.path().display().to_string(), file.contents_utf8().into());
        }
        let files = Map::from_iter([
            ("include".into(), headers.into()),
            (NAME_FOR_CLANG.into(), source.text().into()),
        ]);
        report_progress("Running clang");
        run_clang(&flags, &Value::from(files).to_string()).map_err(|messages| {
            let failure =
                Diagnostic::new(Span::NONE, format!("clang could not compile {}", source.name()));
            failure.help(messages.as_string().unwrap_or_default())
        })
    }
}

impl Host for Browser {
    fn run_compiler(&self, source: &Source) -> Result<String, Diagnostic> {
        Browser::translate(source, "")
    }

    fn look_at(&self, path: &Path) -> Option<Entry> {
        match read_file(&path.to_string_lossy()) {
            Some(text) => Some(Entry::File(Stamp { modified: 0, bytes: text.len() as u64 })),
            None => (!self.list(path).ok()?.is_empty()).then_some(Entry::Folder),
        }
    }

    fn is_link(&self, _: &Path) -> bool {
        false
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        Some(path.into())
    }

    fn home(&self) -> Option<PathBuf> {
        None
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut entries = BTreeSet::new();
        for name in file_names() {
            if let Ok(rest) = Path::new(&name).strip_prefix(folder) {
                entries.extend(rest.iter().next().map(|first| folder.join(first)));
            }
        }
        Ok(Vec::from_iter(entries))
    }

    fn read(&self, file: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes =
            read_file(&file.to_string_lossy()).ok_or(io::ErrorKind::NotFound)?.into_bytes();
        bytes.truncate(limit.try_into().unwrap_or(usize::MAX));
        Ok(bytes)
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(io::Cursor::new(self.read(file, u64::MAX)?)))
    }

    /// The page passes on what other tabs save, and a user acts in one tab at a time.
    fn lock(&self, _: &Path) -> io::Result<Box<dyn Any>> {
        Ok(Box::new(()))
    }

    fn create(&self, file: &Path, text: &str) -> io::Result<()> {
        if self.is_file(file) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        self.replace(file, text)
    }

    fn replace(&self, file: &Path, text: &str) -> io::Result<()> {
        write_file(&file.to_string_lossy(), text);
        Ok(())
    }

    fn saves_each_edit(&self) -> bool {
        true
    }
}
