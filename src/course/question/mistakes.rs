//! Compares an answer with the compiler's, and says what is wrong with it without giving that away.

use std::collections::BTreeSet;
use std::fmt;

use super::spelling::{self, Spelt};
use crate::analysis::{Lattice, Range};
use crate::course::Checked;
use crate::ir::{Int, Type};
use crate::source::series;

#[derive(Clone)]
pub enum Expected {
    State(State),
    /// The top of a stack, which is given bottom first.
    Name {
        right: String,
        stack: Vec<String>,
    },
    Blocks {
        right: BTreeSet<String>,
        known: BTreeSet<String>,
        too_many: &'static str,
        too_few: &'static str,
    },
    Verdict {
        right: bool,
        reason: String,
    },
    Number(i64),
}

#[derive(Clone)]
pub struct State {
    pub right: Lattice,
    pub text: String,
    pub before: Lattice,
    pub ty: Type,
    pub widened: bool,
    pub has_ranges: bool,
}

impl fmt::Display for Expected {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expected::State(State { text, .. }) | Expected::Name { right: text, .. } => {
                out.write_str(text)
            }
            Expected::Blocks { right, .. } if right.is_empty() => out.write_str("none"),
            Expected::Blocks { right, .. } => out.write_str(&series(right.iter().cloned(), "and")),
            Expected::Verdict { right, .. } => out.write_str(if *right { "yes" } else { "no" }),
            Expected::Number(number) => number.fmt(out),
        }
    }
}

impl Expected {
    /// `None` if it is right. An error says how to write an answer.
    pub fn mistake_in(&self, typed: &str) -> Checked<Option<String>> {
        Ok(match self {
            Expected::State(state) => {
                let aside = if typed.contains("..") && !typed.contains("..=") {
                    " (`..` leaves out its end; `..=` does not.)"
                } else {
                    ""
                };
                state.mistake_in(spelling::state(typed, state.ty)?).map(|reason| reason + aside)
            }
            Expected::Name { right, .. } if spelling::same_name(typed, right) => None,
            Expected::Name { stack, .. } => {
                Some(match stack.iter().find(|it| spelling::same_name(typed, it)) {
                    Some(name) => format!(
                        "{name} holds further up, but something nearer to this use has taken its place."
                    ),
                    None => format!("{} is not a name that this value has here.", typed.trim()),
                })
            }
            Expected::Blocks { right, known, too_many, too_few } => {
                let given = spelling::blocks(typed, known)?;
                match (given.difference(right).next(), right.is_subset(&given)) {
                    (Some(extra), _) => Some(format!("{extra} does not belong: {too_many}.")),
                    (None, false) => Some(format!("A block is missing: {too_few}.")),
                    (None, true) => None,
                }
            }
            Expected::Verdict { right, reason } => {
                (spelling::verdict(typed)? != *right).then(|| reason.clone())
            }
            Expected::Number(right) => {
                let given = spelling::number(typed).ok_or("Type a number.")?;
                let side = if given < i128::from(*right) { "more" } else { "less" };
                (given != i128::from(*right))
                    .then(|| format!("The compiler makes it {side} than {given}."))
            }
        })
    }
}

impl State {
    fn mistake_in(&self, given: Spelt) -> Option<String> {
        let given = match given {
            Spelt::State(state) => state,
            Spelt::Address(name) if name == spelling::address(&self.text) => return None,
            Spelt::Address(_) if self.right == Lattice::Overdefined => {
                return Some("More than one address can get here.".into());
            }
            Spelt::Address(_) => return Some("That is not what has reached it so far.".into()),
        };
        let shape = |state: Lattice| state.range().map_or(state, Lattice::from);
        let reason = match (given, self.right) {
            _ if given == shape(self.right) => return None,
            (Lattice::Unknown, _) => {
                "Unknown does not mean that it varies. It means that nothing has reached it yet, and something has."
            }
            (_, Lattice::Unknown) => {
                "Nothing has reached it yet, and the solver believes only what it has seen."
            }
            (Lattice::Overdefined, _) => {
                "That gives up too soon. Overdefined means anything at all, and the evidence so far allows less."
            }
            _ if !self.has_ranges && given.varies() => {
                "This lattice has no ranges: a value is one constant, or it is overdefined."
            }
            (Lattice::Range { range, .. }, _)
                if let Some(before) = self.before.range().filter(|&it| !range.includes(it)) =>
            {
                return Some(format!("A state only moves down, so it must still allow {before}."));
            }
            (Lattice::Range { range, .. }, Lattice::Range { range: right, .. }) => {
                return Some(match (outside(right, range), outside(range, right)) {
                    (Some(missed), _) => {
                        format!("The evidence also allows {missed}, which that leaves out.")
                    }
                    (_, extra) => {
                        format!("That allows {}, and nothing seen so far gives that.", extra?)
                    }
                });
            }
            _ if self.widened => {
                "That might be true of the program, but the solver lets a range grow only so often."
            }
            _ if shape(self.before) == given => {
                "That was only provisional, and new evidence has come in."
            }
            _ => "The solver cannot be that sure: the evidence allows other values too.",
        };
        Some(reason.into())
    }
}

/// A member of `range` that `other` does not have.
fn outside(range: Range, other: Range) -> Option<Int> {
    let beside = |int: Int, step: i128| Int::wrapping(int.width(), int.signed() + step);
    let candidates = [other.bounds().1, beside(other.bounds().0, -1), range.bounds().0];
    candidates.into_iter().find(|&it| range.contains(it) && !other.contains(it))
}
