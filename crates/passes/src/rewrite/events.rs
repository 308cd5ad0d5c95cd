//! The events of the rewrite.

use phistep_analysis::Range;
use phistep_ir::{Block, Flags, Func, Global, Inst, Value};

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// The uses of `value` now have the constant.
    Constant {
        value: Value,
        constant: Value,
        removed: bool,
    },
    /// No operand can be negative, so the unsigned operation does as well.
    Unsigned {
        old: Inst,
        new: Inst,
    },
    FlagsAdded {
        inst: Inst,
        flags: Flags,
    },
    /// The `and` keeps every bit that its operand can have.
    MaskRemoved {
        inst: Inst,
    },
    /// Within `range`, one comparison does the work of two instructions.
    TestSimplified {
        old: Inst,
        new: Inst,
        range: Range,
    },
    /// The operands of a three-way comparison differ by 1 at most.
    ComparedBySubtracting {
        old: Inst,
        new: Inst,
    },
    /// The terminator `old` had edges that are never taken.
    EdgesRemoved {
        old: Inst,
        new: Inst,
    },
    /// The solver never reached the block.
    DeadBlock(Block),
    /// No branch names the dead blocks any more.
    EmptyBlocksRemoved {
        func: Func,
        count: usize,
    },
    /// Nothing calls the function, so its body is dropped.
    BodyDropped(Func),
    CopiesRemoved {
        func: Func,
        count: usize,
    },
    /// What is known of a parameter, or of a function's result, is written down as an attribute.
    Annotated(Value),
    /// Every caller has the result already.
    ResultDropped {
        func: Func,
        returns: Box<[Inst]>,
    },
    ConstantGlobalRemoved(Global),
    /// Every call went to a clone.
    OriginalRemoved(Func),
}
