//! What the instruction that has just run has changed, and which slots the calls have used so far.

use std::ops::Range;

use phistep_interp::simulator::{Instruction, Operand, Operation, Register};
use phistep_interp::stepping::Site;
use phistep_x86::machine;
use rustc_hash::FxHashSet;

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

    /// Whether the call at some depth has run an instruction that names one of these offsets from its frame pointer.
    pub fn has_touched(&self, depth: usize, mut offsets: Range<i64>) -> bool {
        let touched = self.touched.get_or_init(|| self.touched_offsets());
        offsets.any(|offset| touched.contains(&(depth, offset)))
    }

    /// Goes back through the trail, past the calls that have returned.
    fn touched_offsets(&self) -> FxHashSet<(usize, i64)> {
        let (execution, mut touched) = (self.execution, FxHashSet::default());
        let mut depth = self.simulated.calls().len();
        let mut seen_at_depth = vec![0; execution.places.instruction_count()];
        for visit in execution.trail[..=execution.index()].iter().rev() {
            let Site::Instruction(position) = visit.site else { continue };
            if visit.depth as usize > depth {
                continue;
            }
            depth = visit.depth as usize;
            if std::mem::replace(&mut seen_at_depth[position as usize], depth) != depth {
                let instruction = self.simulated.instruction(position as usize);
                for operand in [instruction.source, instruction.destination] {
                    if let Operand::Memory(address) = operand
                        && address.base == Some(Register::RBP)
                    {
                        touched.insert((depth, address.displacement as i64));
                    }
                }
            }
        }
        touched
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
