//! Puts events into words, with the program's own names and values: a file for each pass, with its
//! [`Story`] and the sentences for its events. A sentence is made only when it is shown.

pub mod algebra;
pub mod backend;
pub mod block_layout;
pub mod chosen_loads;
pub mod cold;
pub mod constant_tests;
pub mod copy_forwarding;
pub mod dataflow;
pub mod dead_code;
pub mod dead_stores;
pub mod inline;
pub mod jump_threading;
pub mod lazy_code_motion;
pub mod line_tables;
pub mod loops;
pub mod predicates;
pub mod ranges;
mod reasons;
pub mod redundant_loads;
pub mod relative_tables;
pub mod rewrite;
pub mod sets;
pub mod simplify_cfg;
pub mod sinking;
pub mod solver;
pub mod specialize;
pub mod split_aggregates;
pub mod ssa;
pub mod switches;
pub mod tail_recursion;
pub mod value_numbering;

use std::ops::Deref;

use crate::events::Event;
use crate::events::predicates::Constraint;
use crate::ir::printer::{Detail, Printer, Subscripts};
use crate::settings::Settings;
use crate::source::{Source, count};
use crate::state::State;
use crate::words::{SourceTypes, Spelling, Words, list};

/// What is said at the first step of a pass, and at the last.
pub struct Story {
    pub introduction: fn(Turn, &Settings) -> &'static str,
    pub summary: fn(&Narrator<'_>, Tally<'_>) -> String,
}

/// Why a pass is running now, which its introduction may speak of.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    /// At its usual place in the pipeline.
    Usual,
    /// For the second time, on what the inliner has made.
    AfterInlining,
    /// Because `--passes` says so, or once more at `-O2`. Anything may have come before.
    Chosen,
}

/// The events of one run of a pass, for its summary to count.
#[derive(Clone, Copy)]
pub struct Tally<'a>(pub &'a [Event]);

impl Tally<'_> {
    fn number<E: 'static>(self, counts: impl Fn(&E) -> bool) -> usize {
        self.0.iter().filter_map(Event::downcast).filter(|&event| counts(event)).count()
    }

    /// "3 blocks"
    fn of<E: 'static>(self, noun: &str, counts: impl Fn(&E) -> bool) -> String {
        count(self.number(counts), noun)
    }
}

/// [`Words`], and the working data that the sentences of the passes with panes of their own speak of.
pub struct Narrator<'a> {
    words: Words<'a>,
    state: &'a State,
}

impl<'a> Deref for Narrator<'a> {
    type Target = Words<'a>;

    fn deref(&self) -> &Words<'a> {
        &self.words
    }
}

impl<'a> Narrator<'a> {
    pub fn new(source: &'a Source, settings: &'a Settings, state: &'a State) -> Self {
        let (module, cells) = (&state.module, &state.solving.cells);
        let printer = Printer::new(module, Detail::Brief);
        Narrator {
            words: Words { module, source, settings, cells, printer, spelling: None, types: None },
            state,
        }
    }

    pub fn with_subscripts(mut self, subscripts: Option<&'a Subscripts>) -> Self {
        self.words.printer = self.words.printer.with_subscripts(subscripts);
        self
    }

    pub fn in_source_terms(mut self, spelling: &'a Spelling) -> Self {
        self.words.spelling = Some(spelling);
        self
    }

    pub fn with_source_types(mut self, types: &'a SourceTypes) -> Self {
        self.words.types = Some(types);
        self
    }

    pub fn constraint(&self, constraint: Constraint) -> String {
        constraint.show(&self.printer)
    }
}

/// One of two wordings, by whether there is exactly one.
fn agree<'w>(count: usize, one: &'w str, several: &'w str) -> &'w str {
    if count == 1 { one } else { several }
}

pub fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(characters)
        .collect()
}
