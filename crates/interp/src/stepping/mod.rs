//! Runs a program one step at a time, for the stepper.
//!
//! A [`Process`] is a program that has been paused. It owns all of its state, so it can be inspected, and copied to
//! a [`Checkpoint`]. The instructions are executed by the same code as in any other run.
//!
//! A call of the runtime or the C library is one step. So is whatever that calls back, such as the comparison for
//! `qsort`. Constructors run before the first step, and exit handlers in the last.

mod inspect;
mod ir;

use std::io::{self, Write};

use phistep_ir::{Block, Func, Inst, Module, Source, Table};

pub use self::inspect::{Call, Object, Region};
use self::ir::Interpreted;
pub use self::ir::Variable;
use crate::calls::Callee;
use crate::loader::Addresses;
use crate::memory::{Memory, Packed};
use crate::simulator::{Simulated, Simulation};
use crate::watch::Watch;
use crate::{Budget, Console, Failure, Frame, Machine, Outcome, Poison, Step, library};

/// The limit on the work of a whole run, which stops a step that would never end.
const MAX_WORK: u64 = 200_000_000;
const MAX_PRINTED: usize = 16 << 20;

/// What is to be run.
pub struct Program {
    pub module: Module,
    pub source: Source,
    pub main: Func,
    /// If this is given, it runs in place of the module.
    pub assembly: Option<Assembly>,
    pub arguments: Vec<String>,
    pub input: String,
    /// As in a [`Console`].
    pub junk: u8,
    pub poison: Poison,
}

pub struct Assembly {
    pub text: String,
    /// The length of the program's own part of the text. The rest is the runtime, which is not stepped.
    pub own_bytes: usize,
}

/// What one step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// A call begins, and the function's parameters get their values.
    Entered(Func),
    /// An instruction of the IR runs. After a call of one of the program's functions, or a `ret`, control moves only
    /// in the next step.
    Executed(Inst),
    /// All the phis of a block take their values at once.
    Phis(Block),
    /// The callee has returned to this call.
    Resumed(Inst),
    /// The x86 instruction at this position runs.
    Instruction(u32),
    /// `main` has returned.
    Exited,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Visit {
    pub site: Site,
    /// How many calls are in progress. It is 1 in `main`.
    pub depth: u32,
}

/// All that a program has printed. A step that is replayed prints nothing new.
#[derive(Default)]
pub struct Printed {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

/// How many bytes of each stream the program has read or written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Streams {
    pub input: usize,
    pub output: usize,
    pub errors: usize,
}

#[derive(Clone)]
pub struct Process {
    memory: Memory,
    addresses: Addresses,
    callees: Table<Func, Option<Callee>>,
    frames: Vec<Frame>,
    slots: Vec<u64>,
    budget: Budget,
    library: library::State,
    in_line: bool,
    simulation: Option<Simulation>,
    streams: Streams,
    engine: Engine,
}

#[derive(Clone)]
enum Engine {
    Interpreter(Interpreted),
    Simulator(Box<Simulated>),
}

pub struct Checkpoint {
    /// Its memory is empty.
    process: Process,
    memory: Packed,
}

impl Process {
    /// Loads a program, and stops before its first step.
    pub fn start(program: &Program, printed: &mut Printed) -> Result<Process, Failure> {
        let (addresses, callees, frames, slots, library, streams) = Default::default();
        let mut process = Process {
            memory: Memory::with_junk(program.junk),
            addresses,
            callees,
            frames,
            slots,
            budget: Budget::new(MAX_WORK),
            library,
            in_line: false,
            simulation: None,
            streams,
            engine: Engine::Interpreter(Interpreted::default()),
        };
        let ending = process.resume(program, printed, |machine, engine| {
            *engine = match &program.assembly {
                Some(assembly) => Engine::Simulator(Simulated::start(machine, assembly)?.into()),
                None => Engine::Interpreter(Interpreted::start(machine, program.main)?),
            };
            Ok(())
        });
        match ending {
            None => Ok(process),
            Some(Ok(_)) => Err(Failure::Stream(io::Error::other("the program ends before `main`"))),
            Some(Err(failure)) => Err(failure),
        }
    }

    /// Takes steps for as long as `goes_on` says so. It is told of each step, and of the work that has been done by
    /// then. Returns how the program ended, if it did.
    pub fn advance(
        &mut self,
        program: &Program,
        printed: &mut Printed,
        goes_on: &mut dyn FnMut(Visit, u64) -> bool,
    ) -> Option<Result<Outcome, Failure>> {
        self.resume(program, printed, |machine, engine| {
            loop {
                let (visit, result) = match engine {
                    Engine::Interpreter(interpreted) => interpreted.step(machine),
                    Engine::Simulator(simulated) => simulated.step(machine),
                };
                let is_wanted = goes_on(visit, machine.budget.work());
                if result.is_err() || !is_wanted {
                    return result;
                }
            }
        })
    }

    /// Lends the state to a machine, for which `run` is called.
    fn resume(
        &mut self,
        program: &Program,
        printed: &mut Printed,
        run: impl FnOnce(&mut Machine<'_>, &mut Engine) -> Step<()>,
    ) -> Option<Result<Outcome, Failure>> {
        let mut input = &program.input.as_bytes()[self.streams.input..];
        let mut output = Appender { bytes: &mut printed.output, position: self.streams.output };
        let mut errors = Appender { bytes: &mut printed.errors, position: self.streams.errors };
        let console = Console {
            arguments: &program.arguments,
            junk: program.junk,
            poison: program.poison,
            input: &mut input,
            output: &mut output,
            errors: &mut errors,
            progress: &|_| {},
            coverage: None,
        };
        let mut machine = Machine {
            module: &program.module,
            source: &program.source,
            console,
            memory: std::mem::take(&mut self.memory),
            addresses: std::mem::take(&mut self.addresses),
            callees: std::mem::take(&mut self.callees),
            frames: std::mem::take(&mut self.frames),
            slots: std::mem::take(&mut self.slots),
            budget: self.budget.clone(),
            // The library is waiting for `main`.
            waiting: 1,
            library: self.library.clone(),
            in_line: self.in_line,
            has_made_poison: false,
            source_instructions: 0,
            watch: Watch::default(),
            simulation: self.simulation.take(),
        };
        let ending = run(&mut machine, &mut self.engine).err().map(|stop| machine.outcome(stop));
        Machine {
            memory: self.memory,
            addresses: self.addresses,
            callees: self.callees,
            frames: self.frames,
            slots: self.slots,
            budget: self.budget,
            library: self.library,
            in_line: self.in_line,
            simulation: self.simulation,
            ..
        } = machine;
        let read = program.input.len() - input.len();
        self.streams = Streams { input: read, output: output.position, errors: errors.position };
        ending
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        let mut memory = std::mem::take(&mut self.memory);
        let checkpoint = Checkpoint { process: self.clone(), memory: memory.pack() };
        self.memory = memory;
        checkpoint
    }
}

impl Checkpoint {
    pub fn restore(&self) -> Process {
        Process { memory: self.memory.unpack(), ..self.process.clone() }
    }

    /// Roughly how many bytes it takes.
    pub fn size(&self) -> usize {
        // This is about what a frame takes, or the simulator's record of a call.
        const CALL_BYTES: usize = 64;
        self.memory.size + 8 * self.process.slots.len() + CALL_BYTES * self.process.depth()
    }
}

/// Writes at a position in a stream, and so skips what an earlier run of the same steps has written.
struct Appender<'a> {
    bytes: &'a mut Vec<u8>,
    position: usize,
}

impl Write for Appender<'_> {
    fn write(&mut self, new: &[u8]) -> io::Result<usize> {
        if self.position + new.len() > MAX_PRINTED {
            let limit = MAX_PRINTED >> 20;
            return Err(io::Error::other(format!("a stepped run may print only {limit} MiB")));
        }
        let known = (self.bytes.len() - self.position).min(new.len());
        self.bytes.extend(&new[known..]);
        self.position += new.len();
        Ok(new.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
