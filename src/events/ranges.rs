//! The events of specialization for ranges.

use crate::analysis::Range;
use crate::ir::{Block, Func, Inst, Param};

pub type Ranges = Vec<(Param, Range)>;

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// The call knows more about these parameters than the callee does.
    Candidate {
        call: Inst,
        ranges: Ranges,
    },
    /// With those ranges, the branch can go only to these blocks.
    Decides {
        branch: Inst,
        left: Vec<Block>,
    },
    Refused {
        call: Inst,
        reason: Refusal,
    },
    Cloned {
        clone: Func,
        ranges: Ranges,
        calls: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    DecidesNothing,
    ColdCallee,
    ColdCall,
    /// It is to be kept small or single, or the linker may replace it.
    Unsuitable,
    TooSmall {
        size: u32,
        least: u32,
    },
    OverBudget(u32),
}
