//! The sentences and the panes for a step of the assembly.

mod changes;
mod frames;
mod names;
mod panes;
mod sentences;

use phistep_interp::simulator::{Operand, Registers};
use phistep_interp::stepping::Process;

#[cfg(test)]
pub use self::frames::frames;
#[cfg(test)]
pub use self::names::{Location, Machine};
pub use self::panes::{mark_next, panes};
pub use self::sentences::tell;

/// The processor just before an instruction, and what the instruction's operands were then.
#[derive(Default)]
pub struct Before {
    registers: Registers,
    source: u64,
    destination: u64,
}

impl Before {
    pub fn of(process: &Process) -> Before {
        let Some(simulated) = process.simulated() else { return Before::default() };
        let (registers, instruction) =
            (simulated.registers(), simulated.instruction(simulated.next()));
        let [source, destination] =
            [instruction.source, instruction.destination].map(|it| read(process, &registers, it));
        Before { registers, source, destination }
    }
}

/// Up to 64 bits of an operand. It is 0 if there is no memory at its address.
fn read(process: &Process, registers: &Registers, operand: Operand) -> u64 {
    match operand {
        Operand::Immediate(number) => number,
        Operand::Register(register) => registers.general[register.index()],
        Operand::Vector(register) => registers.vectors[register.index()] as u64,
        Operand::Memory(address) => {
            let address = address.evaluate(&registers.general);
            [64, 32, 16, 8].into_iter().find_map(|bits| process.load(address, bits)).unwrap_or(0)
        }
    }
}
