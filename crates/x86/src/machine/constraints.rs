//! The fixed registers that an instruction requires. The allocators keep other live values out of those registers,
//! and the writer moves the operands into them. Both use this one table.

use enumset::EnumSet;
use phistep_ir::BinaryOp;
use smallvec::SmallVec;

use super::Register::{R10, R11, Rax, Rcx, Rdx};
use super::{Callee, MachineInst, Operand, Operation, Register};

#[derive(Default)]
pub struct Constraints {
    /// Where the first few inputs must be. The rest may be anywhere.
    pub inputs: SmallVec<[Register; 8]>,
    /// Where the results appear. If this is empty, they can be in any register.
    pub results: SmallVec<[Register; 8]>,
    /// The preferred register for the last input, which would save a move.
    pub preferred: Option<Register>,
    /// The other registers that the instruction clobbers, besides the scratch registers.
    others: EnumSet<Register>,
}

impl Constraints {
    fn of(inputs: &[Register], results: &[Register]) -> Constraints {
        Constraints { inputs: inputs.into(), results: results.into(), ..Constraints::default() }
    }

    /// The registers that the instruction clobbers. No value that is live across it can be in one of them.
    pub fn clobbered(&self) -> EnumSet<Register> {
        self.others | EnumSet::from_iter(self.inputs.iter().chain(&self.results).copied())
    }
}

impl MachineInst {
    pub fn constraints(&self) -> Constraints {
        // A variable shift count must be in `cl`.
        let counted = || match self.inputs[1] {
            Operand::Immediate(_) => Constraints::default(),
            _ => Constraints { preferred: Some(Rcx), others: Rcx.into(), ..Constraints::default() },
        };
        match &self.op {
            Operation::Receive(registers) => Constraints::of(&[], registers),
            Operation::Return(registers) => Constraints::of(registers, &[]),
            Operation::Call(call) | Operation::TailCall(call) => {
                let mut constraints = Constraints::of(&call.arguments, &call.results);
                if call.callee == Callee::Indirect {
                    constraints.inputs.push(R10);
                }
                constraints.others =
                    if call.returns_twice { EnumSet::all() } else { !Register::CALLEE_SAVED };
                constraints
            }
            // x86 divides `rdx:rax`, and leaves the quotient in `rax` and the remainder in `rdx`.
            Operation::Arithmetic(op, _) if op.is_division() => {
                let result = if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) { Rax } else { Rdx };
                Constraints { others: Rdx.into(), ..Constraints::of(&[Rax], &[result]) }
            }
            Operation::Arithmetic(op, _) if op.is_shift() => counted(),
            Operation::Rotate { .. } => counted(),
            Operation::MultiplyHigh { .. } => {
                Constraints::of(&[Rax], &[Rdx, Rax][..self.results.len()])
            }
            Operation::Exchange(_) | Operation::ExchangeAdd(_) => {
                Constraints::of(&[R11, Rax], &[Rax])
            }
            Operation::CompareExchange(_) => Constraints::of(&[R11, Rax, Rcx], &[Rax]),
            Operation::FloatSet(..) => Constraints::of(&[], &[Rax]),
            _ => Constraints::default(),
        }
    }
}
