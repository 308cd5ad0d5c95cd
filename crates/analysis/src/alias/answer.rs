//! The answer to a query, which carries its reason.

use phistep_ir::{TypeTag, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    No(Proof),
    May(Doubt),
}

/// Why two accesses do not alias.
#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    /// The instruction makes no access of the kind that was asked about.
    NoAccess,
    /// The accesses cover different bytes, at known offsets from one pointer.
    DifferentBytes,
    DifferentObjects,
    /// The address of this object never escapes, so no other pointer and no call can reach it.
    Hidden(Value),
    /// This parameter is `noalias`, which C writes as `restrict`.
    Restricted(Value),
    Constant(Value),
    DifferentTypes(TypeTag, TypeTag),
}

/// Why two accesses may alias.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    /// Both addresses are offsets from one pointer, and they may be the same offset.
    SameObject,
    /// Nothing is known about how the two pointers are related, and their types are of no help.
    UnknownPointers,
    /// As above, and the types are ones that may alias.
    CompatibleTypes(TypeTag, TypeTag),
    /// The instruction is a call, or has other unknown effects, and the memory is not hidden from it.
    UnknownEffects,
}

impl Answer {
    pub fn doubt(self) -> Option<Doubt> {
        if let Answer::May(doubt) = self { Some(doubt) } else { None }
    }
}

impl Proof {
    /// Of two proofs, the one that a reader is less likely to see unaided.
    pub fn least_obvious(self, other: Proof) -> Proof {
        let rank = |proof| match proof {
            Proof::NoAccess => 0,
            Proof::DifferentBytes | Proof::DifferentObjects => 1,
            Proof::Hidden(_) | Proof::Constant(_) => 2,
            Proof::Restricted(_) | Proof::DifferentTypes(..) => 3,
        };
        if rank(other) > rank(self) { other } else { self }
    }
}
