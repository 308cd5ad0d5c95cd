//! The sentences with which a pass begins and ends.

use phistep_ir::count;

use crate::settings::Settings;
use crate::words::Words;
use crate::{Event, Narrated};

/// What is said at the first step of a pass, and at the last.
pub struct Story {
    pub introduction: fn(Turn, &Settings) -> &'static str,
    pub summary: fn(&Words<'_>, Tally<'_>) -> String,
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
    pub fn number<E: Narrated>(self, counts: impl Fn(&E) -> bool) -> usize {
        self.0.iter().filter_map(Event::downcast).filter(|&event| counts(event)).count()
    }

    /// "3 blocks"
    pub fn of<E: Narrated>(self, noun: &str, counts: impl Fn(&E) -> bool) -> String {
        count(self.number(counts), noun)
    }
}
