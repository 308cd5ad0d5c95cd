//! Selects the calls of `llvm.*` functions, which are not calls at all.

use super::{Selected, Selector};
use crate::events::backend::Selection;
use crate::ir::{Inst, Intrinsic};
use crate::machine::Operand;

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic) -> Selected<Selection> {
        let inputs: Vec<Operand> =
            self.module[inst].arguments().iter().map(|&value| self.operand(value)).collect();
        match intrinsic {
            Intrinsic::Assume => return Ok(Selection::NoCode),
            Intrinsic::MemoryCopy => self.copy_memory(inputs[0], inputs[1], inputs[2]),
            Intrinsic::MemorySet => self.fill_memory(inputs[0], inputs[1], inputs[2]),
        }
        Ok(Selection::Plain)
    }
}
