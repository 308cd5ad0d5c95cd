//! What running an instruction can do besides giving its result.
//!
//! Each question lists every operation, so that a new one cannot be taken for harmless by default.

use super::{FunctionFlag, Inst, Intrinsic, Module, Op, Value};

/// The memory that an instruction may read.
pub enum Reads {
    Nothing,
    /// What this pointer points into.
    Through(Value),
    /// Any memory whose address has got out.
    Anything,
}

impl Module {
    /// Whether it matters even if nothing uses its result.
    pub fn has_effect(&self, inst: Inst) -> bool {
        use Op::*;
        match &self[inst].op {
            Load(access) => access.volatile,
            Call(_) => self.intrinsic_called(inst).is_none_or(|it| !it.is_pure(self[inst].ty)),
            Store(_) | NextArgument | Jump | Branch | Switch(_) | Return | Unreachable => true,
            Binary(..) | Compare(_) | FloatBinary(_) | FloatCompare(_) | FloatNegate | Cast(..) => {
                false
            }
            Select | Freeze | Phi | Alloca { .. } | ElementPointer(..) => false,
            ExtractValue(_) | InsertValue(_) => false,
        }
    }

    /// Whether it can be run when it is not needed: it has no effect, cannot trap, and is quick.
    pub fn is_harmless(&self, inst: Inst) -> bool {
        use Op::*;
        match self[inst].op {
            Binary(op, _) => !op.is_division(),
            Compare(_) | Cast(..) | Select | ElementPointer(..) => true,
            FloatBinary(_) | FloatCompare(_) | FloatNegate | Freeze | Phi | Alloca { .. } => false,
            Load(_) | Store(_) | ExtractValue(_) | InsertValue(_) | Call(_) | NextArgument => false,
            Jump | Branch | Switch(_) | Return | Unreachable => false,
        }
    }

    pub fn reads(&self, inst: Inst) -> Reads {
        use Op::*;
        match self[inst].op {
            Load(_) => Reads::Through(self[inst].operands[0]),
            Call(_) => self.call_reads(inst),
            NextArgument => Reads::Anything,
            Binary(..) | Compare(_) | FloatBinary(_) | FloatCompare(_) | FloatNegate | Cast(..) => {
                Reads::Nothing
            }
            Select | Freeze | Phi | Alloca { .. } | Store(_) | ElementPointer(..) => Reads::Nothing,
            ExtractValue(_) | InsertValue(_) => Reads::Nothing,
            Jump | Branch | Switch(_) | Return | Unreachable => Reads::Nothing,
        }
    }

    fn call_reads(&self, call: Inst) -> Reads {
        use Intrinsic::*;
        match self.intrinsic_called(call) {
            Some(MemoryCopy | MemoryMove) => Reads::Through(self[call].operands[1]),
            Some(Lifetime | Assume | MemorySet) => Reads::Nothing,
            Some(LoadRelative) => Reads::Anything,
            _ if !self.has_effect(call) || self.call_has(call, FunctionFlag::NoMemory) => {
                Reads::Nothing
            }
            _ => Reads::Anything,
        }
    }
}
