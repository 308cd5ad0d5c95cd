//! The pane with the assembly of one function, or in the end of all the program's functions.
//!
//! It shows the instructions. Directives, data and the runtime are left to `phistep emit asm`.

use std::ops::Range;
use std::rc::Rc;

use phistep_ir::Func;
use phistep_steps::pane::{Pane, Role, Row, Scene};

use super::Event;

/// The lines are counted and chosen once, since a whole program has too many to look at for each key.
#[derive(Clone, Debug, PartialEq)]
pub struct Assembly {
    pub text: Rc<str>,
    pub lines: usize,
    shown: Rc<[ShownLine]>,
}

#[derive(Debug, PartialEq)]
struct ShownLine {
    bytes: Range<usize>,
    source_line: Option<usize>,
}

impl Assembly {
    pub fn new(text: &str) -> Assembly {
        let (mut shown, mut labels) = (Vec::new(), Vec::new());
        let (mut start, mut lines, mut source_line) = (0, 0, None);
        for line in text.split_terminator('\n') {
            let bytes = start..start + line.len();
            (start, lines) = (bytes.end + 1, lines + 1);
            // A comment says which line of the source the instructions after it come from.
            if let Some((number, _)) =
                line.strip_prefix("\t# line ").and_then(|it| it.split_once(':'))
            {
                source_line = number.parse().ok();
            }
            if !line.starts_with('\t') {
                if line.ends_with(':') {
                    labels.push(ShownLine { bytes, source_line: None });
                }
            } else if !line.starts_with("\t.") || line.starts_with("\t.loc ") {
                // A label is shown only if code follows it, so those of jump tables and constants are not.
                shown.append(&mut labels);
                shown.push(ShownLine { bytes, source_line });
            } else if !line.starts_with("\t.cfi") {
                labels.clear();
            }
        }
        Assembly { text: text.into(), lines, shown: shown.into() }
    }
}

/// Some functions, with an empty row between each two.
#[derive(Default)]
struct Listing {
    /// Each function, with the position of its first row.
    functions: Vec<(Func, usize, Assembly)>,
    length: usize,
}

pub fn pane(scene: &Scene<'_>, assembly: &Assembly) -> Pane {
    if let Some(func) = scene.state.focus.and(scene.state.func) {
        let mut listing = Listing::default();
        listing.add(func, assembly);
        return listing.pane(scene, format!("Assembly of {}", scene.words.name(func)));
    }
    scene.recording.derived(|| Listing::of_program(scene)).pane(scene, "Assembly".into())
}

impl Listing {
    /// The user's own functions come before those from libraries.
    fn of_program(scene: &Scene<'_>) -> Listing {
        let mut functions = Vec::new();
        let this_run = scene.recording.events_of(scene.state.run).unwrap_or_default();
        for event in &scene.recording.events()[this_run] {
            if let Some(Event::Written { func, text, .. }) = event.downcast() {
                functions.push((*func, text));
            }
        }
        functions.sort_by_key(|&(func, _)| !scene.recording.is_own(scene.module, func));
        let mut listing = Listing::default();
        for (func, text) in functions {
            listing.add(func, text);
        }
        listing
    }

    fn add(&mut self, func: Func, assembly: &Assembly) {
        let start = self.length + usize::from(self.length > 0);
        self.functions.push((func, start, assembly.clone()));
        self.length = start + assembly.shown.len();
    }

    /// The text of a row, and the line of the source that it comes from.
    fn line(&self, position: usize) -> (&str, Option<usize>) {
        let number = self.functions.partition_point(|&(_, start, _)| start <= position) - 1;
        let (_, start, assembly) = &self.functions[number];
        match assembly.shown.get(position - start) {
            Some(line) => (&assembly.text[line.bytes.clone()], line.source_line),
            None => ("", None),
        }
    }

    fn pane(&self, scene: &Scene<'_>, title: String) -> Pane {
        // A function that is chosen by name is scrolled to.
        let chosen =
            scene.func.filter(|_| scene.func != scene.state.func && scene.selection.line.is_none());
        let anchor = self.functions.iter().find(|it| Some(it.0) == chosen).map(|it| it.1);
        let window = scene.window(0, anchor, self.length);
        let mut rows = Vec::new();
        for position in window.clone() {
            let (line, source_line) = self.line(position);
            let role = match line.trim_start().chars().next() {
                Some('#') => Role::Fact,
                _ if line.ends_with(':') => Role::Heading,
                Some('.') => Role::Aside,
                _ => Role::Plain,
            };
            rows.push(
                Row::new(line)
                    .with_role(role)
                    .on_line(source_line)
                    .current(anchor == Some(position)),
            );
        }
        Pane::new(title, rows).part(window, self.length)
    }
}
