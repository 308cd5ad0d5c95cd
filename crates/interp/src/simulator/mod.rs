//! Runs the x86-64 assembly that the back end writes, on any machine.
//!
//! The [`assembler`] reads the text, lays out its data, and turns each line into an [`instruction`], which it looks up
//! in the tables of [`integers`] and [`vectors`]. Then [`execute`] runs one instruction after another on a
//! [`Processor`]. Memory and the C library are the interpreter's, and [`calls`] checks the calling convention.

mod assembler;
mod calls;
mod execute;
mod expressions;
mod instruction;
mod integers;
mod stepping;
mod support;
mod vectors;

use std::rc::Rc;

use phistep_ir::{Diagnostic, Module, Source, Span};

use self::assembler::Program;
pub use self::calls::{Call, JUNK};
pub use self::instruction::{Address, Instruction, Operand, Operation, REGISTERS, Register};
pub use self::integers::Flags;
pub use self::stepping::{Registers, Simulated};
use crate::{Console, Failure, Machine, Outcome, Step, Stop};

/// The size that Linux gives a program's stack by default.
const STACK_BYTES: u64 = 8 << 20;

/// Runs `assembly`, which the back end wrote for `module`.
pub fn simulate<'a>(
    assembly: &str,
    module: &'a Module,
    source: &'a Source,
    console: Console<'a>,
    max_steps: u64,
) -> Result<Outcome, Failure> {
    let mut machine = Machine::new(module, source, console, max_steps);
    let stop = run_program(&mut machine, assembly).map_or_else(|stop| stop, Stop::Exit);
    machine.outcome(stop)
}

/// The whole state of the simulated processor.
#[derive(Clone, Default)]
struct Processor {
    /// The general-purpose registers, in the order of [`instruction::REGISTERS`].
    registers: [u64; 16],
    /// The registers `xmm0` to `xmm15`.
    vectors: [u128; 16],
    flags: Flags,
    /// The position of the next instruction in the program.
    next: usize,
    /// The calls that have not returned yet. A real processor has no such list: it is here for the checks.
    calls: Vec<Call>,
}

/// What the C library needs in order to call the program back, as `qsort` does.
#[derive(Clone)]
pub(crate) struct Simulation {
    program: Rc<Program>,
    /// The lowest address of the stack.
    stack_end: u64,
    /// Everything below this address is free for a callback to use.
    stack_pointer: u64,
}

struct Simulator<'s, 'a> {
    machine: &'s mut Machine<'a>,
    program: &'s Program,
    stack_end: u64,
    processor: Processor,
}

/// Returns the exit status.
fn run_program(machine: &mut Machine<'_>, assembly: &str) -> Step<u8> {
    let (simulation, arguments) = load_program(machine, assembly)?;
    machine.run_main(simulation.program.main, &arguments)
}

/// Assembles the program, and does all that comes before `main`. Also returns the arguments for `main`.
fn load_program(machine: &mut Machine<'_>, assembly: &str) -> Step<(Simulation, [u64; 3])> {
    let program = Rc::new(assembler::assemble(assembly, &mut machine.memory)?);
    let stack_end = machine.memory.allocate(STACK_BYTES)?;
    let simulation = Simulation { program, stack_end, stack_pointer: stack_end + STACK_BYTES };
    machine.simulation = Some(simulation.clone());
    let Program { constructors, destructors, .. } = &*simulation.program;
    let arguments = machine.start_up(constructors, destructors)?;
    Ok((simulation, arguments))
}

impl Simulation {
    /// Calls the function at `address` with integer arguments, and runs until it returns.
    pub fn call(&self, machine: &mut Machine<'_>, address: u64, arguments: &[u64]) -> Step<u64> {
        let (program, stack_end) = (&*self.program, self.stack_end);
        let mut simulator =
            Simulator { machine, program, stack_end, processor: Processor::default() };
        let entered = simulator.call_from_library(self.stack_pointer, address, arguments);
        entered.and_then(|()| simulator.run()).map_err(|stop| simulator.located(stop))?;
        let result = simulator.register(Register::RAX);
        machine.simulation = Some(self.clone());
        Ok(result)
    }
}

impl Simulator<'_, '_> {
    /// Adds the instruction and its source line to an error.
    fn located(&self, stop: Stop) -> Stop {
        // The runtime and the library have no source lines, so their callers are asked.
        let callers = self.processor.calls.iter().rev().map(|call| call.next);
        let positions = std::iter::once(self.processor.next).chain(callers);
        let origins = Vec::from_iter(positions.map(|next| &self.program.origins[next.max(1) - 1]));
        let line = origins.iter().find_map(|origin| origin.source_line);
        let source = self.machine.source;
        let line = line.filter(|&line| line <= source.line_count());
        let span = line.map_or(Span::NONE, |line| source.line_span(line));
        let text = origins.iter().map(|origin| &origin.text).find(|text| !text.is_empty());
        let diagnostic = |message: String| match text {
            Some(text) => Box::new(Diagnostic::new(span, format!("at `{text}`: {message}"))),
            None => Box::new(Diagnostic::new(span, message)),
        };
        match stop {
            Stop::Fault(message) => Stop::LocatedFault(diagnostic(message)),
            Stop::Unsupported(message) => Stop::Refused(diagnostic(message)),
            other => other,
        }
    }
}
