//! What the solver knows about one value.
//!
//! ```text
//!                  unknown         nothing has reached it yet
//!                     |
//!                   undef          only "any value will do" has
//!               /     |     \
//!          const c  range   not c  an integer constant is a range with one member
//!               \     |     /
//!                overdefined       it may be anything
//! ```
//!
//! Merging only ever moves down. A range could grow 2^64 times on the way, so where values go
//! round a cycle the merge has a limit: a range that grows too often is *widened* to overdefined.

use super::Range;
use crate::ir::{Attributes, Comparison, Constant, Contents, Module, Type, evaluate};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Lattice {
    #[default]
    Unknown,
    Undef,
    /// A constant that is no plain integer, such as a function's address.
    Const(Constant),
    Not(Constant),
    Range {
        range: Range,
        /// The value may also be `undef`, which most operations must take for anything at all.
        maybe_undef: bool,
        /// The widening counter. It travels with a state that is handed on unchanged.
        growths: u32,
    },
    Overdefined,
}

/// What a merge did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Merged {
    Unchanged,
    Changed,
    /// The range would have grown to this, once too often, and went to overdefined instead.
    Widened(Range),
}

impl From<Range> for Lattice {
    fn from(range: Range) -> Lattice {
        match range {
            _ if range.is_full() => Lattice::Overdefined,
            _ if range.is_empty() => Lattice::Unknown,
            _ => Lattice::Range { range, maybe_undef: false, growths: 0 },
        }
    }
}

impl From<Constant> for Lattice {
    fn from(constant: Constant) -> Lattice {
        match constant {
            Constant::Int(int) => Range::single(int).into(),
            _ if constant.is_undefined() => Lattice::Undef,
            _ => Lattice::Const(constant),
        }
    }
}

impl Lattice {
    pub const NOT_NULL: Lattice = Lattice::Not(Constant::NULL);

    /// All that is known of a value of type `ty` from its attributes alone.
    pub fn promised(attributes: &Attributes, ty: Type) -> Lattice {
        match attributes.range.map(Range::between) {
            Some(range) if ty == Type::Int(range.width()) => range.into(),
            _ if ty == Type::Ptr && attributes.is_non_null() => Lattice::NOT_NULL,
            _ => Lattice::Overdefined,
        }
    }

    /// The state of one field of a constant struct, or of the whole if `field` is `None`.
    pub fn of_field(module: &Module, constant: Constant, field: Option<u32>) -> Lattice {
        let (Constant::Composite(id), Some(index)) = (constant, field) else {
            return constant.into();
        };
        match (&module[id].contents, module.types().member(module[id].ty, index.into())) {
            (Contents::Members(members), _) => members[index as usize].into(),
            (_, Some((_, ty))) if !ty.is_aggregate() => Constant::from_bits(ty, 0).into(),
            _ => Lattice::Overdefined,
        }
    }

    /// Takes in what `incoming` says. With a `limit`, a range may grow only that many times.
    pub fn merge(&mut self, incoming: Lattice, limit: Option<u32>) -> Merged {
        let new = match (*self, incoming) {
            (_, Lattice::Unknown) | (Lattice::Const(_), Lattice::Undef) => *self,
            (Lattice::Unknown, _) | (Lattice::Undef, Lattice::Undef | Lattice::Const(_)) => {
                incoming
            }
            (Lattice::Const(_) | Lattice::Not(_), _) if *self == incoming => *self,
            (Lattice::Undef, Lattice::Range { range, .. }) => {
                Lattice::Range { range, maybe_undef: true, growths: 0 }
            }
            (Lattice::Range { range, growths, .. }, Lattice::Undef) => {
                Lattice::Range { range, maybe_undef: true, growths }
            }
            (
                Lattice::Range { range: old, maybe_undef, growths },
                Lattice::Range { range: added, maybe_undef: adds_undef, .. },
            ) => {
                let range = old.union(added);
                let counts = range != old && limit.is_some();
                let growths = growths + u32::from(counts);
                if range.is_full() {
                    Lattice::Overdefined
                } else if counts && Some(growths) > limit {
                    *self = Lattice::Overdefined;
                    return Merged::Widened(range);
                } else {
                    Lattice::Range { range, maybe_undef: maybe_undef || adds_undef, growths }
                }
            }
            _ => Lattice::Overdefined,
        };
        if std::mem::replace(self, new) == new { Merged::Unchanged } else { Merged::Changed }
    }

    /// Nothing definite has arrived, so there is nothing to compute with yet.
    pub fn is_pending(self) -> bool {
        matches!(self, Lattice::Unknown | Lattice::Undef)
    }

    /// The one constant that the value must be.
    pub fn as_constant(self) -> Option<Constant> {
        match self {
            Lattice::Const(constant) => Some(constant),
            Lattice::Range { range, .. } => range.as_single().map(Constant::Int),
            _ => None,
        }
    }

    /// Settled on more than one value, so that no constant can replace it.
    pub fn varies(self) -> bool {
        !self.is_pending() && self.as_constant().is_none()
    }

    /// The range, whether or not the value may be `undef`.
    pub fn range(self) -> Option<Range> {
        if let Lattice::Range { range, .. } = self { Some(range) } else { None }
    }

    /// The integers that arithmetic must expect.
    pub fn as_range(self, width: u8) -> Range {
        match self {
            Lattice::Unknown => Range::empty(width),
            Lattice::Range { range, maybe_undef, .. } if !maybe_undef || range.size() == 1 => range,
            _ => Range::full(width),
        }
    }

    pub fn growths(self) -> Option<u32> {
        if let Lattice::Range { growths, .. } = self { Some(growths) } else { None }
    }

    /// The outcome of `self test other`, if the two states settle it.
    pub fn compare(self, module: &Module, test: Comparison, other: Lattice) -> Option<bool> {
        match (self, other) {
            (Lattice::Const(left), Lattice::Const(right)) => {
                evaluate::compare_constants(module, test, left, right)
            }
            (Lattice::Not(left), Lattice::Const(right))
            | (Lattice::Const(left), Lattice::Not(right)) => {
                (test.is_equality() && left == right).then_some(test == Comparison::Ne)
            }
            _ => self.range()?.compare(test, other.range()?),
        }
    }
}
