//! Answers "why?" from the recorded causes.

mod clones;
mod names;
#[cfg(test)]
mod tests;
mod values;

pub use self::clones::about_clones;
pub use self::names::by_name;
pub use self::values::{about_block, about_cell, history_and_uses};
use super::{Cursor, Spot};

pub struct Answer {
    pub title: String,
    pub links: Vec<Link>,
    /// Where a chain of causes ends.
    pub root: Option<Root>,
}

#[derive(Clone, Default)]
pub struct Link {
    pub text: String,
    /// The event and the place that it is about.
    pub index: Option<usize>,
    pub spot: Option<Spot>,
    /// Such as "line 4", or "line 4 of list.h".
    pub line: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Root {
    #[strum(serialize = "the program's input")]
    Input,
    #[strum(serialize = "callers that the solver cannot see")]
    UnseenCallers,
    #[strum(serialize = "a call that the solver cannot follow")]
    UnseenCall,
    #[strum(serialize = "memory, which the solver does not follow")]
    Memory,
    #[strum(serialize = "callers that disagree")]
    CallersDisagree,
    #[strum(serialize = "paths that disagree")]
    PathsDisagree,
    #[strum(serialize = "the widening limit")]
    Widening,
    #[strum(serialize = "a value that goes round a loop")]
    Loop,
    #[strum(serialize = "a constant in the program")]
    Constant,
    #[strum(serialize = "a clone's starting state")]
    Clone,
    #[strum(serialize = "an undefined value")]
    Undefined,
    #[strum(serialize = "a limit of this solver")]
    SolverLimit,
    #[strum(serialize = "a branch that is never taken")]
    BranchNeverTaken,
    #[strum(serialize = "code that nothing leads to")]
    NeverReached,
}

impl Link {
    /// About the cursor's event.
    fn here(cursor: &Cursor, text: String) -> Link {
        Link { index: Some(cursor.index()), ..Link::at(cursor, cursor.state().focus, text) }
    }

    fn at(cursor: &Cursor, spot: Option<Spot>, text: String) -> Link {
        let place =
            |spot: Spot| cursor.recording().source.place_of(spot.span(&cursor.state().module));
        let line = spot.and_then(place).map(|line| line.to_string());
        Link { text, index: None, spot, line }
    }

    /// "step 12, line 4"
    pub fn place(&self) -> String {
        let parts = [self.index.map(|index| format!("step {}", index + 1)), self.line.clone()];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
