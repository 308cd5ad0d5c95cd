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
    pub shown: Rc<[ShownLine]>,
}

#[derive(Debug, PartialEq)]
pub struct ShownLine {
    pub bytes: Range<usize>,
    pub source_line: Option<usize>,
    /// For an instruction, the position of the machine operation that it was written for. The prologue has none.
    pub position: Option<usize>,
}

impl Assembly {
    /// `starts` gives the offset in the text at which each machine operation begins, with its position.
    pub fn new(text: &str, starts: &[(usize, usize)]) -> Assembly {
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
                    labels.push(ShownLine { bytes, source_line: None, position: None });
                }
            } else if !line.starts_with("\t.") || line.starts_with("\t.loc ") {
                // A label is shown only if code follows it, so those of jump tables and constants are not.
                shown.append(&mut labels);
                let begun = &starts[..starts.partition_point(|&(offset, _)| offset <= bytes.start)];
                let is_instruction = !line.starts_with("\t#") && !line.starts_with("\t.");
                let position =
                    begun.last().filter(|_| is_instruction).map(|&(_, position)| position);
                shown.push(ShownLine { bytes, source_line, position });
            } else if !line.starts_with("\t.cfi") {
                labels.clear();
            }
        }
        Assembly { text: text.into(), lines, shown: shown.into() }
    }

    pub fn text_of(&self, line: &ShownLine) -> &str {
        &self.text[line.bytes.clone()]
    }

    pub fn row(&self, line: &ShownLine) -> Row {
        let text = self.text_of(line);
        let role = match text.trim_start().chars().next() {
            Some('#') => Role::Fact,
            _ if text.ends_with(':') => Role::Heading,
            Some('.') => Role::Aside,
            _ => Role::Plain,
        };
        Row::new(text).with_role(role).on_line(line.source_line)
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

    fn row(&self, position: usize) -> Row {
        let number = self.functions.partition_point(|&(_, start, _)| start <= position) - 1;
        let (_, start, assembly) = &self.functions[number];
        assembly.shown.get(position - start).map_or(Row::new(""), |line| assembly.row(line))
    }

    fn pane(&self, scene: &Scene<'_>, title: String) -> Pane {
        // A function that is chosen by name is scrolled to.
        let chosen =
            scene.func.filter(|_| scene.func != scene.state.func && scene.selection.line.is_none());
        let anchor = self.functions.iter().find(|it| Some(it.0) == chosen).map(|it| it.1);
        let window = scene.window(0, anchor, self.length);
        let rows =
            window.clone().map(|position| self.row(position).current(anchor == Some(position)));
        Pane::new(title, rows).part(window, self.length)
    }
}
