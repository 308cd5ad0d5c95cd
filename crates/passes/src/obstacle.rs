//! Why copy forwarding leaves a copy, or the removal of dead stores a store.

use phistep_ir::{Inst, Value};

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
    /// The object has many uses, and the pass has spent its budget on such objects.
    OverBudget(Value),
}
