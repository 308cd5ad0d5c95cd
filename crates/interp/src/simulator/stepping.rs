//! One step of the assembly, and what can be seen of the processor between two steps.

use super::assembler::RETURN_TO_LIBRARY;
use super::{Call, Flags, Instruction, Processor, Register, STACK_BYTES, Simulation, Simulator};
use crate::stepping::{Assembly, Site, Visit};
use crate::{Machine, Step, Stop};

/// A simulation that has been paused in `main`, or in something that `main` has called.
#[derive(Clone)]
pub struct Simulated {
    simulation: Simulation,
    processor: Processor,
    /// The position after the program's own last instruction. The runtime and the library come after that.
    own_end: usize,
    has_started: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Registers {
    pub general: [u64; 16],
    pub vectors: [u128; 16],
    pub flags: Flags,
}

impl Simulated {
    pub(crate) fn start(machine: &mut Machine<'_>, assembly: &Assembly) -> Step<Simulated> {
        let (simulation, arguments) = super::load_program(machine, &assembly.text)?;
        let (program, stack_end) = (&*simulation.program, simulation.stack_end);
        let mut simulator =
            Simulator { machine, program, stack_end, processor: Processor::default() };
        simulator.call_from_library(simulation.stack_pointer, program.main, &arguments)?;
        let is_own = |offset: usize| offset < assembly.own_bytes;
        let last_own = program.origins.iter().rposition(|it| it.offset.is_some_and(is_own));
        let (processor, own_end) = (simulator.processor, last_own.map_or(0, |last| last + 1));
        Ok(Simulated { simulation, processor, own_end, has_started: false })
    }

    pub(crate) fn step(&mut self, machine: &mut Machine<'_>) -> (Visit, Step<()>) {
        let (position, depth) = (self.processor.next, self.processor.calls.len().max(1) as u32);
        if !std::mem::replace(&mut self.has_started, true) {
            let main = machine.module.main().expect("the program has been started there");
            return (Visit { site: Site::Entered(main), depth }, Ok(()));
        }
        if position == RETURN_TO_LIBRARY {
            machine.simulation = Some(self.simulation.clone());
            let status = self.processor.registers[Register::RAX.index()] as u8;
            let result = machine.run_exit_handlers().and(Err(Stop::Exit(status)));
            return (Visit { site: Site::Exited, depth }, result);
        }
        let Simulation { ref program, stack_end, .. } = self.simulation;
        let processor = std::mem::take(&mut self.processor);
        let mut simulator = Simulator { machine, program, stack_end, processor };
        let mut result = simulator.run_one_instruction();
        while result.is_ok() && simulator.processor.next >= self.own_end {
            result = simulator.run_one_instruction();
        }
        let result = result.map_err(|stop| simulator.located(stop));
        self.processor = simulator.processor;
        (Visit { site: Site::Instruction(position as u32), depth }, result)
    }

    pub fn registers(&self) -> Registers {
        let Processor { registers, vectors, flags, .. } = self.processor;
        Registers { general: registers, vectors, flags }
    }

    /// The position of the next instruction.
    pub fn next(&self) -> usize {
        self.processor.next
    }

    /// The calls that have not returned yet. The first is the library's call of `main`.
    pub fn calls(&self) -> &[Call] {
        &self.processor.calls
    }

    pub fn instruction(&self, position: usize) -> &Instruction {
        &self.simulation.program.code[position]
    }

    /// For each position, where the instruction's line starts in the text, if it is in the text.
    pub fn offsets(&self) -> impl Iterator<Item = Option<usize>> {
        self.simulation.program.origins.iter().map(|origin| origin.offset)
    }

    /// The position of the instruction at an address.
    pub fn position_of(&self, address: u64) -> Option<usize> {
        self.simulation.program.position_of(address)
    }

    pub fn is_on_stack(&self, address: u64) -> bool {
        address.wrapping_sub(self.simulation.stack_end) <= STACK_BYTES
    }
}
