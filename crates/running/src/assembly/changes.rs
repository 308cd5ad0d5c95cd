//! What the instruction that has just run has changed.

use phistep_interp::simulator::{Instruction, Operand, Operation, Register};
use phistep_interp::stepping::Site;
use phistep_x86::machine;

use super::names::{Location, Machine};

impl Machine<'_> {
    /// `None` at the first step, and at one that has ended the program.
    fn position(&self) -> Option<usize> {
        let Site::Instruction(position) = self.execution.site() else { return None };
        (!self.execution.ends_at(self.execution.index())).then_some(position as usize)
    }

    fn instruction(&self) -> Option<&Instruction> {
        Some(self.simulated.instruction(self.position()?))
    }

    fn targets(&self) -> Vec<Operand> {
        self.instruction().map_or(Vec::new(), Instruction::targets)
    }

    pub fn has_called(&self) -> bool {
        self.instruction().is_some_and(|it| matches!(it.operation, Operation::Call))
            || self.is_after_tail_call()
    }

    pub fn is_after_tail_call(&self) -> bool {
        let operation = self.position().and_then(|position| self.operation_at(position));
        self.instruction().is_some_and(|it| matches!(it.operation, Operation::Jump))
            && operation.is_some_and(|it| matches!(it.op, machine::Operation::TailCall(_)))
    }

    pub fn has_compared(&self) -> bool {
        self.instruction().is_some_and(|it| {
            matches!(it.operation, Operation::Compare(_) | Operation::CompareFloats { .. })
        })
    }

    /// The registers that it has written to, even if they got the values that they had.
    pub fn written(&self) -> Vec<Location> {
        self.targets().into_iter().filter_map(Location::of_operand).collect()
    }

    pub fn stored_address(&self) -> Option<u64> {
        let before = &self.execution.before.registers.general;
        let stack_pointer = self.registers.general[Register::RSP.index()];
        if matches!(self.instruction()?.operation, Operation::Push | Operation::Call) {
            // The runtime has returned already, so its return address is gone.
            return Some(stack_pointer).filter(|&it| it < before[Register::RSP.index()]);
        }
        self.targets().into_iter().find_map(|target| match target {
            Operand::Memory(address) => Some(address.evaluate(before)),
            _ => None,
        })
    }
}
