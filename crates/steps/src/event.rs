//! What the passes report as they run. Each pass has its own type of event, which is plain data.

use std::any::Any;
use std::ops::Deref;

use phistep_ir::{Span, Spot};

use crate::words::Words;
use crate::{Run, State, Turn};

/// The interface through which other code uses an event. A pass implements it in its `sentences.rs`.
pub trait Narrated: Any + Kind {
    /// The part of the IR that the event is about, given the state after it. `None` means the whole module.
    fn focus(&self, state: &State) -> Option<Spot>;

    /// The piece of the source that the event is about, if that is not simply the one that its focus comes from.
    fn origin(&self) -> Option<Span> {
        None
    }

    /// What happened and why, in a sentence or two.
    fn tell(&self, words: &Words<'_>) -> String;

    /// Updates the pass's working data in [`State::data`]. The event's edits have already been applied.
    fn replay(&self, _state: &mut State) {}

    fn weight(&self) -> Weight {
        Weight::Change
    }

    /// The remark for the optimization report, if the event decides something that the programmer would notice.
    fn remark(&self, _words: &Words<'_>) -> Option<(Fate, String)> {
        None
    }

    /// The part of the IR whose source line gets the remark.
    fn remark_at(&self, state: &State) -> Option<Spot> {
        self.focus(state)
    }

    /// The run of a pass that begins with this event, if one does.
    fn begins(&self) -> Option<Run> {
        None
    }

    /// Whether this is the first event of one of a solver's visits.
    fn opens_visit(&self) -> bool {
        false
    }

    /// Whether this event reports that a solver's worklists are empty.
    fn is_settled(&self) -> bool {
        false
    }
}

/// The kind of an event. An enum implements this trait by deriving `strum::IntoStaticStr`.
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
    /// The code is a run-time check that always fails.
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
    /// The code stays, as anyone would expect. The report omits this fate, but it can answer a question.
    Needed,
}

impl Fate {
    /// Whether the code is still there at the end of the compilation.
    pub fn stays(self) -> bool {
        matches!(self, Fate::Kept | Fate::NotInlined | Fate::NotCloned | Fate::Needed)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    /// The key `n` stops at such an event only if it comes with an edit.
    Detail,
    /// The event changes a fact or the code, or reports a decision.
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

    fn begins(&self) -> Option<Run> {
        if let Boundary::Began(run, _) = *self { Some(run) } else { None }
    }

    fn weight(&self) -> Weight {
        Weight::Detail
    }
}
