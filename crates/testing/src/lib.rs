//! Programs for the tests of every crate. This crate is not published.

pub mod generator;
pub mod pass_cases;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use phistep_driver::{Language, options, recorder};
use phistep_ir::Source;
use phistep_steps::{Recording, Settings};

pub fn record(source: Source) -> Rc<Recording> {
    record_with(source, "")
}

pub fn record_with(source: Source, flags: &str) -> Rc<Recording> {
    let language = Language::of(Path::new(source.name())).unwrap_or(Language::Rung);
    let settings =
        options::with_flags(&Settings { verify_each: true, ..Settings::classroom() }, flags)
            .unwrap();
    let lowered =
        phistep_driver::front_end(&source, language, &settings, &|_| unreachable!("it is not C"));
    recorder::record(lowered.unwrap(), source, settings, recorder::Options::whole())
}

/// Each classical analysis, lazy code motion and the textbook's SSA, on a program in each language.
pub fn classical() -> Vec<Rc<Recording>> {
    let all_flags = [
        "--analysis liveness",
        "--analysis reaching --order fifo",
        "--analysis available --order round-robin",
        "--analysis busy",
        "--analysis constants --per-statement",
        "--analysis liveness --per-statement",
        "--analysis dominators --per-statement",
        "-O0 --passes value-numbering --as-written --allocator colouring --registers 3",
        "--analysis constants",
        "--analysis dominators",
        "--lazy-code-motion --ssa semi-pruned --notation textbook",
    ];
    let programs = ["redundancy.bril", "bounds.rung", "irreducible.ll"];
    let each = |flags| programs.map(|name| record_with(file(&format!("samples/{name}")), flags));
    all_flags.into_iter().flat_map(each).collect()
}

/// A recording for each allocator, with so few registers that it takes every kind of step.
pub fn crowded() -> [Rc<Recording>; 2] {
    ["--registers 3", "--registers 3 --allocator colouring"]
        .map(|flags| record_with(file("tests/cases/splitting.rung"), flags))
}

/// How much of a long check to do. CI sets `PHISTEP_THOROUGH`.
pub fn quick_or_thorough<T>(quick: T, thorough: T) -> T {
    if std::env::var_os("PHISTEP_THOROUGH").is_some() { thorough } else { quick }
}

pub fn in_project(path: &str) -> PathBuf {
    // Under Wine, the path that was built in has no drive.
    let own = std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap();
    own.ancestors().nth(2).unwrap().join(path)
}

/// `path` is relative to the project's root.
pub fn file(path: &str) -> Source {
    Source::new(path, std::fs::read_to_string(in_project(path)).unwrap())
}

pub fn files(folder: &str) -> Vec<Source> {
    let entries = std::fs::read_dir(in_project(folder)).unwrap();
    let mut paths: Vec<String> =
        entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())).collect();
    paths.sort();
    paths
        .iter()
        .filter(|path| [".rung", ".ll", ".bril"].iter().any(|ending| path.ends_with(ending)))
        .map(|path| file(path))
        .collect()
}

/// The hand-written programs, and `random` generated ones (a fifth as many in a quick run).
pub fn programs(random: u64) -> impl Iterator<Item = Source> {
    let random = quick_or_thorough(random.div_ceil(5), random);
    let generated =
        (0..random).map(|seed| Source::new(format!("seed {seed}"), generator::program(seed)));
    ["samples", "tests/cases", "tests/ir", "tests/bril"]
        .into_iter()
        .flat_map(files)
        .chain(generated)
}
