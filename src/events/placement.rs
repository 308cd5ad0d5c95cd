//! The events of finding cold functions, and of ordering blocks.

use crate::analysis::cold::Warmth;
use crate::ir::{Block, Func, Inst};

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// `call` is the first of the cold calls, one of which is on every path.
    Cold {
        func: Func,
        call: Inst,
    },
    NotCold {
        call: Inst,
        reason: Warmth,
    },
    MovedLast(Block),
    /// A loop's header now stands after the block that jumps back to it.
    Rotated {
        header: Block,
        latch: Block,
    },
}
