//! The events of choosing where a debugger stops.

use crate::ir::Inst;

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    Stop {
        inst: Inst,
        reason: Key,
    },
    /// A stretch of one line's code, which starts at `inst`, has no key instruction.
    NoStop {
        inst: Inst,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Store,
    Call,
    Branch,
    Return,
    /// It computes the value for an effect that has been optimized away.
    StandIn,
    /// The old placement.
    NewLine,
}
