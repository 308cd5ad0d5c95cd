//! *Hints*: what a front end knows about the program, beyond what its instructions compute. A pass may always drop a
//! hint, and the reader keeps hints only for `-O2`.

use enumset::EnumSetType;

use crate::ids::{Pool, define_ids};

/// Whether the reader keeps [`Hint`]s and [`TypeTag`]s.
#[derive(Clone, Copy, PartialEq)]
pub enum Hints {
    Keep,
    Drop,
}

#[derive(Debug, EnumSetType)]
pub enum Hint {
    /// `!prof`: the branch nearly always goes to its first successor.
    LikelyTrue,
    LikelyFalse,
    /// `!llvm.loop`, on a loop's back edge: the loop either ends or has a side effect.
    MustProgress,
    /// `reassoc`: the floating-point operation may be regrouped, although that changes how it rounds.
    Reassociate,
}

/// `!tbaa`: the type through which the source accesses memory. For `p->y`, it says "the `int` at offset 4 of a
/// `struct point`".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeTag {
    /// The outermost struct that the source names, or else the same as `accessed`.
    pub base: TagTypeId,
    pub accessed: TagTypeId,
    pub offset: u64,
}

define_ids!(TagTypeId);

/// A type of the source language, as a [`TypeTag`] describes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TagType {
    pub name: Vec<u8>,
    /// A struct's members, in the order of their offsets. A scalar type has one entry instead: the more general type
    /// that may alias it, which in C is usually `char`. The root of all types has none.
    pub members: Vec<(TagTypeId, u64)>,
}

/// A type is added after its members, so the types form no cycle.
pub type TagTypes = Pool<TagTypeId, TagType>;
