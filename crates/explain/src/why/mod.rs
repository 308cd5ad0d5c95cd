//! Answers "why?".
//!
//! | file | explains |
//! |---|---|
//! | `values`, `clones` | what the solver and the specializer recorded |
//! | `causes` | where a fact was lost; `missed`, `memory` and `undefined` each word one kind of cause |
//! | `scene`, `remedies`, `possible` | the evidence: a value's slice, other settings, its possible numbers |
//! | `paths` | the path that decides a member of a dataflow set |
//! | `experiments` | what changes if the program is compiled under another assumption |
//! | `answers`, `lines`, `calls`, `names` | all of those, for a value, line or call that the user selects or names |

mod answers;
mod calls;
mod causes;
mod clones;
mod experiments;
mod lines;
mod memory;
mod missed;
mod names;
mod paths;
mod possible;
mod remedies;
mod scene;
#[cfg(test)]
mod tests;
mod undefined;
mod values;

use phistep_ir::Spot;
use phistep_steps::Cursor;

pub use self::answers::about_remark;
pub use self::calls::{about_call, about_function};
pub use self::causes::Loss;
pub use self::clones::about_clones;
pub use self::experiments::own_code;
pub use self::lines::about_line;
pub use self::names::by_name;
pub use self::paths::{about_flow, about_member, about_sets, about_statement};
pub use self::scene::Scene;
pub use self::values::{about_block, about_cell, history_and_uses};

#[derive(Default)]
pub struct Answer {
    pub title: String,
    /// Where precision was lost, as a clause.
    pub cause: Option<String>,
    /// Sentences that say which settings would change the result.
    pub remedies: Vec<String>,
    /// Whether one of those has been tried, and made the value known.
    pub has_confirmed_remedy: bool,
    pub links: Vec<Link>,
    /// Where a chain of causes ends.
    pub root: Option<Root>,
}

impl Answer {
    fn titled(title: String) -> Answer {
        Answer { title, ..Answer::default() }
    }

    pub fn headline(&self) -> String {
        self.cause.as_ref().map_or(self.title.clone(), |cause| format!("{}: {cause}.", self.title))
    }

    /// The sentence that introduces the links, if they are a chain of the solver's.
    pub fn lead(&self) -> Option<&'static str> {
        let is_chain = self.root.is_some() && self.links.len() > 1;
        is_chain.then_some(
            "The solver's chain, latest first, with the values as they were at each step:",
        )
    }

    /// The first answer, with the headline of each other answer as one more link.
    pub fn joined(answers: Vec<Answer>) -> Answer {
        let mut answers = answers.into_iter();
        let mut first = answers.next().unwrap_or_default();
        for other in answers {
            let start = other.links.first().cloned().unwrap_or_default();
            first.links.push(Link { text: format!("Also: {}", other.headline()), ..start });
            // A single link would only say the headline again, and a chain is too long to add.
            if other.links.len() > 1 && other.root.is_none() {
                first.links.extend(other.links);
            }
        }
        first
    }
}

#[derive(Clone, Default)]
pub struct Link {
    pub text: String,
    /// The event that the link is about. `spot` is the place in the IR.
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
    #[strum(serialize = "memory, which the solver does not track")]
    Memory,
    #[strum(serialize = "callers that pass different values")]
    CallersDisagree,
    #[strum(serialize = "paths that give different values")]
    PathsDisagree,
    #[strum(serialize = "the widening limit")]
    Widening,
    #[strum(serialize = "a value that is carried around a loop")]
    Loop,
    #[strum(serialize = "a constant in the program")]
    Constant,
    #[strum(serialize = "the arguments that a clone was made for")]
    Clone,
    #[strum(serialize = "an undefined value")]
    Undefined,
    #[strum(serialize = "a limit of this solver")]
    SolverLimit,
    #[strum(serialize = "a branch that is never taken")]
    BranchNeverTaken,
    #[strum(serialize = "unreachable code")]
    NeverReached,
}

impl Root {
    pub fn sentence(self) -> String {
        format!("The chain ends at {self}.")
    }
}

impl Link {
    /// A link about the cursor's event.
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
