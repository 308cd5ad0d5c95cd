//! The events of instruction selection.

use phistep_ir::{Block, Func, Inst};

use crate::machine::Addition;

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// A function's code begins, by receiving its parameters from the caller.
    Function {
        func: Func,
        added: Box<Addition>,
    },
    Selected {
        inst: Inst,
        how: Selection,
        added: Box<Addition>,
    },
    /// The phis of `to` became one parallel copy on this edge.
    PhiCopies {
        from: Block,
        to: Block,
        own_block: bool,
        added: Box<Addition>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    Plain,
    /// A comparison that is folded into its only user, a branch or select.
    Fused,
    /// The instruction is the root of a tree that one x86 instruction implements.
    Matched(Pattern),
    /// The instruction is inside such a tree.
    Covered {
        root: Inst,
        pattern: Pattern,
    },
    /// An address that each load or store computes itself.
    AddressingMode,
    FrameSlot,
    /// The slot, a load or a store of a variable that is kept in a temporary.
    Variable,
    /// The instruction matters only to the optimizer.
    NoCode,
    JumpTable,
    /// A division by a constant, done by multiplying and shifting.
    NoDivision,
    /// A call in tail position, which becomes a jump.
    TailCall,
    /// A vector operation is `Packed` if the processor has instructions for it, and otherwise is done `ByLane`.
    Packed,
    ByLane,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Rotation,
    ScaledSum,
    BitTest,
    MemoryOperand,
    Update,
}
