//! What someone's pass changed, line by line.
//!
//! Both versions are printed afresh, so layout, comments and metadata are no differences. Bril is printed as its own
//! text, and anything else as LLVM IR.

use indexmap::IndexMap;
use phistep_driver::Language;
use phistep_frontend::bril;
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::{Func, Inst, Module, Span, Spot};
use phistep_passes::outside::{Difference, Line, Part};
use rustc_hash::FxHashMap;

use super::Version;

const GLOBALS: &str = "the global variables";

pub struct Changes {
    /// The global variables and each function, whether changed or not.
    pub parts: Vec<Part>,
    pub is_bril: bool,
    /// Maps both lines of each pair to the one before the pass.
    pub pairs: FxHashMap<Place, Place>,
    /// For each version, the line that each instruction is on.
    lines: [FxHashMap<Key, Place>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

/// A line of one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub side: Side,
    pub part: usize,
    pub line: usize,
}

/// Bril is lowered again to be run, so its instructions are known by their places in the text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Inst(Inst),
    Span(Span),
}

type Listing = IndexMap<String, Vec<(String, Option<Key>)>>;

impl Changes {
    pub fn between(before: &Version, after: &Version) -> Changes {
        let is_bril = before.language == Language::Bril && after.language == Language::Bril;
        let [old, new] =
            [before, after].map(|it| if is_bril { in_bril(it) } else { in_ir(&it.module) });
        let mut origins: FxHashMap<Key, Inst> = FxHashMap::default();
        for inst in before.module.definitions().flat_map(|func| before.module.insts_of(func)) {
            origins.insert(
                if is_bril { Key::Span(before.module[inst].span) } else { Key::Inst(inst) },
                inst,
            );
        }
        let mut changes = Changes {
            parts: Vec::new(),
            is_bril,
            pairs: Default::default(),
            lines: Default::default(),
        };
        for name in old.keys().chain(new.keys().filter(|&name| !old.contains_key(name))) {
            let (part, mut texts) = (changes.parts.len(), [Vec::new(), Vec::new()]);
            for (side, listing) in [(Side::Before, &old), (Side::After, &new)] {
                for (line, (text, key)) in listing.get(name).into_iter().flatten().enumerate() {
                    changes.lines[side as usize]
                        .extend(key.map(|key| (key, Place { side, part, line })));
                    let origin =
                        key.filter(|_| side == Side::Before).and_then(|key| origins.get(&key));
                    texts[side as usize].push(Line {
                        text: text.clone(),
                        origin: origin.map(|&it| Spot::Inst(it)),
                    });
                }
            }
            let [old_lines, new_lines] = texts;
            let func = old_lines.iter().find_map(|line| line.origin?.function(&before.module));
            let mut difference = Difference::between(&old_lines, new_lines);
            for (old, new) in difference.split_at_rewritten_lines() {
                let before = Place { side: Side::Before, part, line: old };
                changes.pairs.extend([
                    (before, before),
                    (Place { side: Side::After, part, line: new }, before),
                ]);
            }
            changes.parts.push(Part { name: name.clone(), func, difference });
        }
        changes
    }

    /// The line of an instruction of the module that is run.
    pub fn place_of(&self, side: Side, module: &Module, inst: Inst) -> Option<Place> {
        let key = if self.is_bril { Key::Span(module[inst].span) } else { Key::Inst(inst) };
        self.lines[side as usize].get(&key).copied()
    }

    pub fn line(&self, place: Place) -> &Line {
        let difference = &self.parts[place.part].difference;
        if place.side == Side::Before {
            &difference.old[place.line]
        } else {
            &difference.new[place.line]
        }
    }

    /// The number of the change that removes or adds a line, counted from 0 through all the parts.
    pub fn change_at(&self, place: Place) -> Option<usize> {
        let mut hunks = self.parts[place.part].difference.hunks.iter();
        let position = hunks.position(|it| {
            if place.side == Side::Before { &it.removed } else { &it.added }.contains(&place.line)
        })?;
        Some(
            position
                + self.parts[..place.part]
                    .iter()
                    .map(|it| it.difference.hunks.len())
                    .sum::<usize>(),
        )
    }

    /// The lines that a change removes, and those that it adds.
    pub fn lines_of(&self, change: usize) -> [&[Line]; 2] {
        let all = self.parts.iter().map(|part| &part.difference);
        let mut hunks = all.flat_map(|it| {
            it.hunks.iter().map(|hunk| [&it.old[hunk.removed.clone()], &it.new[hunk.added.clone()]])
        });
        hunks.nth(change).unwrap_or_default()
    }
}

fn in_bril(version: &Version) -> Listing {
    let mut listing = Listing::new();
    for (name, lines) in bril::as_lines(&version.source) {
        listing.insert(
            format!("@{name}"),
            lines.into_iter().map(|(text, span)| (text, Some(Key::Span(span)))).collect(),
        );
    }
    listing
}

fn in_ir(module: &Module) -> Listing {
    let printer = Printer::new(module, Detail::Typed);
    let globals = module.globals().filter(|&it| !module[it].is_directive());
    let mut listing = Listing::from([(
        GLOBALS.into(),
        globals.map(|it| (printer.global(it).to_string(), None)).collect(),
    )]);
    for func in module.definitions() {
        listing.insert(printer.value(func).to_string(), lines_in_ir(&printer, func));
    }
    listing
}

fn lines_in_ir(printer: &Printer<'_>, func: Func) -> Vec<(String, Option<Key>)> {
    let mut lines = vec![(printer.declaration(func).to_string(), None)];
    for block in printer.module.blocks(func) {
        lines.push((format!("{}:", printer.label(block)), None));
        for inst in printer.module.insts(block) {
            let text = Vec::from_iter(
                printer.instruction(inst).to_string().lines().map(|it| it.trim().to_string()),
            )
            .join(" ");
            // Metadata that we do not know is part of the instruction's text.
            let text = text.split(", !").next().unwrap_or_default();
            lines.push((format!("  {text}"), Some(Key::Inst(inst))));
        }
    }
    lines
}
