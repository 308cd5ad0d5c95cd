//! The events of instruction selection.

use phistep_ir::{Block, Func, Inst};

use crate::machine::Addition;

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// A function's code begins, by taking its parameters from where the caller left them.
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
    /// A comparison that its one user, a branch or select, makes itself.
    Fused,
    /// It is the root of a tree that one instruction does.
    Matched(Pattern),
    /// It is inside such a tree.
    Covered {
        root: Inst,
        pattern: Pattern,
    },
    /// An address that each load or store computes itself.
    AddressingMode,
    FrameSlot,
    /// It means something to the optimizer only.
    NoCode,
    JumpTable,
    /// A division by a constant, done by multiplying and shifting.
    NoDivision,
    /// A call that is the function's last act, and so a jump.
    TailCall,
    /// An operation on vectors for which the processor has instructions, and one for which it has none.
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
