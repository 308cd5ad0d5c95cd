//! Type-based alias analysis (TBAA). C and C++ forbid reading an object through a pointer to an unrelated type, which
//! is their *strict aliasing* rule. So a load of a `float` does not read what a store of an `int` wrote.
//!
//! clang puts a [`TypeTag`] on each access, unless it is given `-fno-strict-aliasing`. Two accesses may alias only if
//! one of them could be to a part of the object that the other names. The test walks from a struct down to the member
//! at the offset, and then on through ever more general types, ending with `char`, which may alias anything. The
//! types form no cycle, so the walk terminates.
//!
//! Diwan, McKinley and Moss, "Type-Based Alias Analysis", 1998, with the paths through structs that LLVM adds.

use phistep_ir::{TagTypeId, TagTypes, TypeTag};

pub fn may_alias(types: &TagTypes, one: TypeTag, other: TypeTag) -> bool {
    // Tags with different roots come from different languages, whose rules say nothing about each other.
    let root = |tag| path(types, tag).last().map(|(ty, _)| ty);
    root(one) != root(other) || may_be_within(types, one, other) || may_be_within(types, other, one)
}

/// Whether the path of `outer` leads through the base of `inner`, to the same member.
fn may_be_within(types: &TagTypes, outer: TypeTag, inner: TypeTag) -> bool {
    let is_whole = |tag: TypeTag| tag.accessed == inner.base;
    path(types, outer).any(|(ty, offset)| {
        ty == inner.base && (offset == inner.offset || is_whole(inner) || is_whole(outer))
    })
}

/// The types that an access is inside, from the outermost, each with the offset of the access in it.
fn path(types: &TagTypes, tag: TypeTag) -> impl Iterator<Item = (TagTypeId, u64)> {
    std::iter::successors(Some((tag.base, tag.offset)), |&(ty, offset)| {
        let &(member, start) = types[ty].members.iter().rfind(|&&(_, start)| start <= offset)?;
        Some((member, offset - start))
    })
}
