//! What the passes report as they run. Each pass has its own type of event, which is plain data.

use std::any::Any;
use std::ops::Deref;

use phistep_ir::Spot;

use crate::words::Words;
use crate::{Run, State, Turn};

/// All that other code needs of an event. A pass implements it in its `sentences.rs`.
pub trait Narrated: Any + Kind {
    /// What it is about, in the state after it. `None` for the whole module.
    fn focus(&self, state: &State) -> Option<Spot>;

    /// What happened and why, in a sentence or two.
    fn tell(&self, words: &Words<'_>) -> String;

    /// Brings the pass's working data in [`State::data`] up to date. The event's edits have been made.
    fn replay(&self, _state: &mut State) {}

    fn weight(&self) -> Weight {
        Weight::Change
    }

    /// What the report is to say on its line, if it decides something that the source's author would notice.
    fn remark(&self, _words: &Words<'_>) -> Option<(Fate, String)> {
        None
    }

    /// Whose line that is.
    fn remark_at(&self, state: &State) -> Option<Spot> {
        self.focus(state)
    }

    /// Whether it is the first event of one of a solver's visits.
    fn opens_visit(&self) -> bool {
        false
    }

    /// Whether a solver's worklists have run empty.
    fn is_settled(&self) -> bool {
        false
    }
}

/// An enum gets this by deriving `strum::IntoStaticStr`.
pub trait Kind {
    /// A short name for the sort of event, such as `store-removed`. JSON and lessons use it.
    fn kind(&self) -> &'static str;
}

impl<E> Kind for E
where
    for<'a> &'a E: Into<&'static str>,
{
    fn kind(&self) -> &'static str {
        self.into()
    }
}

/// An event of any pass.
pub struct Event(Box<dyn Narrated>);

impl Event {
    pub fn new(event: impl Narrated) -> Event {
        Event(Box::new(event))
    }

    /// The pass's own event, if that is an `E`.
    pub fn downcast<E: Narrated>(&self) -> Option<&E> {
        let inner: &dyn Any = &*self.0;
        inner.downcast_ref()
    }

    pub fn is<E: Narrated>(&self) -> bool {
        self.downcast::<E>().is_some()
    }
}

impl Deref for Event {
    type Target = dyn Narrated;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// What became of a piece of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Fate {
    /// A check that can only fail.
    Fails,
    Kept,
    NotInlined,
    NotCloned,
    Removed,
    Folded,
    Cloned,
    Simplified,
    Inlined,
    Spilled,
    /// It stays, as anyone would expect. The report leaves that out, but it is an answer.
    Needed,
}

impl Fate {
    /// Whether it says that the code is still there in the end.
    pub fn stays(self) -> bool {
        matches!(self, Fate::Kept | Fate::NotInlined | Fate::NotCloned | Fate::Needed)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    /// The key `n` stops at it only if it comes with an edit.
    Detail,
    /// It changes a fact or the code, or gives a verdict.
    Change,
}

/// The first event of each run of a pass, and the last.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Boundary {
    Began(Run, Turn),
    Ended,
}

impl Narrated for Boundary {
    fn focus(&self, _: &State) -> Option<Spot> {
        None
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let run = words.state.run;
        match *self {
            Boundary::Began(_, turn) => (run.pass.story.introduction)(turn, words.settings).into(),
            Boundary::Ended => (run.pass.story.summary)(words, words.recording.tally(run)),
        }
    }

    fn replay(&self, state: &mut State) {
        if let Boundary::Began(run, _) = *self {
            state.run = run;
            (run.pass.clear_data)(&mut state.data);
        }
    }

    fn weight(&self) -> Weight {
        Weight::Detail
    }
}
