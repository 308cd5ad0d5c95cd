//! Programs for the unit tests.

#[path = "../tests/suite/generator.rs"]
#[expect(dead_code, reason = "these tests run no program, and so need no input")]
mod generator;

use std::path::Path;
use std::rc::Rc;

use crate::pipeline::{self, Language};
use crate::settings::{Pass, Settings};
use crate::source::Source;
use crate::trace::Recording;

pub fn record(source: Source) -> Rc<Recording> {
    let language = if source.name().ends_with(".ll") { Language::Ll } else { Language::Rung };
    Recording::new(
        pipeline::front_end(&source, language, &Default::default()).unwrap(),
        source,
        Settings::classroom(),
        Pass::Registers,
    )
}

/// `path` is from the project's folder.
pub fn file(path: &str) -> Source {
    Source::new(
        path,
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap(),
    )
}

pub fn files(folder: &str) -> Vec<Source> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<String> =
        entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())).collect();
    paths.sort();
    paths
        .iter()
        .filter(|path| path.ends_with(".rung") || path.ends_with(".ll"))
        .map(|path| file(path))
        .collect()
}

/// The written programs, and some random ones.
pub fn programs(random: u64) -> impl Iterator<Item = Source> {
    let generated =
        (0..random).map(|seed| Source::new(format!("seed {seed}"), generator::program(seed)));
    ["samples", "tests/cases", "tests/ir"].into_iter().flat_map(files).chain(generated)
}
