//! The sample programs, by topic.

use std::path::Path;

use include_dir::Dir;
use phistep_driver::Language;

/// Each topic with its samples, in the order in which they are listed. The headline algorithms come first.
const TOPICS: [(&str, &str); 8] = [
    (
        "Constant propagation (SCCP)",
        "worklists constants optimism widening calls globals structs irreducible order",
    ),
    ("Predicates and ranges", "predicates bounds traps switch chains clamp"),
    (
        "Function specialization",
        "specialize ledger budget recursion table sort ranges filter bytecode",
    ),
    ("Dataflow analysis and SSA form", "dataflow numbering redundancy phis swap"),
    ("Inlining and the smaller passes", "inlining cold copies selects lookup"),
    ("Loops and vectorization", "loops evolution lanes search sieve"),
    ("The back end", "spills figure lines"),
    ("Other samples", ""),
];

pub struct Sample {
    pub path: &'static Path,
    pub text: &'static str,
    pub language: Language,
}

impl Sample {
    /// All the samples, in the order of their topics.
    pub fn all(folder: &'static Dir<'static>) -> Vec<Sample> {
        let sample = |file: &'static include_dir::File<'static>| {
            Some(Sample {
                path: file.path(),
                text: std::str::from_utf8(file.contents()).ok()?,
                language: Language::of(file.path())?,
            })
        };
        let mut samples: Vec<Sample> = folder.files().filter_map(sample).collect();
        samples.sort_by_key(|sample| (sample.place(), sample.path));
        samples
    }

    /// Finds a sample by its name without the extension, or as `phistep samples` lists it.
    pub fn named(folder: &'static Dir<'static>, name: &Path) -> Option<Sample> {
        let is_it = |it: &Sample| {
            it.path.file_stem() == Some(name.as_os_str()) || name == Path::new(&it.name())
        };
        Sample::all(folder).into_iter().find(is_it)
    }

    /// The name that is listed. It includes the extension unless the sample is in Rung.
    pub fn name(&self) -> String {
        self.path.display().to_string().replace(".rung", "")
    }

    /// The sample's first line, which says what it demonstrates.
    pub fn description(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches(['/', ';', '#', ' '])
    }

    pub fn topic(&self) -> &'static str {
        TOPICS[self.place().0].0
    }

    /// The position of the sample's topic, and the sample's position within that topic.
    fn place(&self) -> (usize, usize) {
        let stem = self.path.file_stem().unwrap_or_default();
        for (topic, (_, names)) in TOPICS.iter().enumerate() {
            if let Some(position) = names.split(' ').position(|name| name == stem) {
                return (topic, position);
            }
        }
        (TOPICS.len() - 1, 0)
    }
}
