//! The events of copy forwarding and of removing dead stores.

use crate::ir::{Inst, Value};

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// Nothing reads `source` after the copy.
    LifeEnds {
        copy: Inst,
        source: Value,
    },
    /// `gone` is no more, and its uses have `kept`.
    Forwarded {
        copy: Inst,
        direction: Direction,
        kept: Value,
        gone: Value,
    },
    CopyKept {
        copy: Inst,
        reason: Obstacle,
    },
    StoreRemoved {
        store: Inst,
        object: Value,
        death: Death,
    },
    /// `store` is the first of `count` that stay.
    StoresKept {
        store: Inst,
        count: u32,
        object: Value,
        reason: Obstacle,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    /// The destination's uses take the source.
    Forward,
    /// The value is built in the destination.
    Backward,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Death {
    Local,
    DeadOnReturn,
    Overwritten,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// The memory is not this function's own.
    Foreign(Value),
    Escapes {
        object: Value,
        at: Inst,
    },
    /// Other pointers may reach it.
    Aliased(Value),
    ReadLater(Value),
    PartialCopy,
    /// This needs the two to be apart.
    Conflict(Inst),
    /// The destination's address is not known yet where the source is built.
    LateAddress,
    Alignment,
    ReturnsTwice,
}

impl Event {
    pub fn inst(self) -> Inst {
        match self {
            Event::LifeEnds { copy, .. }
            | Event::Forwarded { copy, .. }
            | Event::CopyKept { copy, .. } => copy,
            Event::StoreRemoved { store, .. } | Event::StoresKept { store, .. } => store,
        }
    }
}
