//! Runs the IR, and with the [`simulator`], the assembly.
//!
//! When a function is first called, [`code`] translates it into a list of actions on numbered slots, and [`execute`]
//! runs those. Every value is stored as bits, and every access to [`memory`] is checked. Calls use an explicit
//! stack, so a deep recursion is an error and not a crash.
//!
//! A run is limited by its *work*: one unit for each instruction, and more for an instruction that processes many
//! bytes. A run can also be taken one step at a time, with [`stepping`].

mod calls;
mod code;
mod coverage;
mod execute;
mod formats;
mod general;
mod library;
mod loader;
mod memory;
mod routines;
mod runtime;
pub mod simulator;
pub mod stepping;
mod vectors;
mod watch;
mod words;

use std::io::{self, BufRead, Write};
use std::rc::Rc;

use phistep_ir::runtime::TRAP_STATUS;
use phistep_ir::{Diagnostic, Func, Hooks, Module, Source, Span, Table, Type};
use smallvec::SmallVec;

use self::calls::Callee;
use self::code::Code;
pub use self::coverage::{Coverage, Test};
use self::loader::Addresses;
use self::memory::Memory;
use self::simulator::Simulation;
pub use self::simulator::simulate;
pub use self::watch::{Watch, watch};

/// How much work is done between two progress reports. It takes a few milliseconds.
const BATCH: u64 = 1 << 20;
/// The work on the first gibibyte is not counted, so for most programs the limit is just on instructions.
const FREE_WORK: u64 = 1 << 25;

/// The program's environment: its arguments (without its name), its standard streams, and the contents of
/// uninitialized memory.
pub struct Console<'a> {
    pub arguments: &'a [String],
    /// The byte that memory holds before anything is stored in it.
    pub junk: u8,
    pub poison: Poison,
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
    /// A callback that is told periodically how many instructions have run.
    pub progress: &'a dyn Fn(u64),
    /// Where to record the paths that the run takes, if they are wanted.
    pub coverage: Option<&'a mut Coverage>,
}

/// What happens when an operation produces poison, by breaking a promise such as `nsw` or shifting too far.
#[derive(Clone, Copy, PartialEq)]
pub enum Poison {
    /// The result wraps round, as it does on the processor.
    Ignored,
    /// The result wraps round, and the outcome records that poison was produced.
    Noted,
    /// The result is made of junk bytes.
    Junk,
}

pub struct Outcome {
    pub status: u8,
    /// A run-time check or an assertion stopped the program, or it aborted.
    pub has_trapped: bool,
    pub has_made_poison: bool,
    pub instructions: u64,
    /// The number of Bril instructions executed, if the program was lowered with code to count them.
    pub source_instructions: u64,
    /// How many objects are left on the heap.
    pub unfreed: usize,
}

pub enum Failure {
    /// The program has undefined behaviour, or exceeded one of the interpreter's limits.
    Program(Diagnostic),
    /// The program did something that only native code can do.
    Unsupported(Diagnostic),
    Stream(io::Error),
}

impl Failure {
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            Failure::Program(mistake) | Failure::Unsupported(mistake) => mistake,
            Failure::Stream(error) => Diagnostic::new(Span::NONE, error.to_string()),
        }
    }
}

/// Why the program stopped.
enum Stop {
    Exit(u8),
    Trap {
        reason: &'static str,
        line: u64,
    },
    Fault(String),
    /// Like `Fault`, but with its own source location.
    LocatedFault(Box<Diagnostic>),
    Unsupported(String),
    /// Like `Unsupported`, but with its own source location.
    Refused(Box<Diagnostic>),
    Stream(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Stream(error)
    }
}

type Step<T> = Result<T, Stop>;

/// The scalars of one value, or of all of a call's arguments.
type Parts = SmallVec<[u64; 8]>;

fn fault<T>(message: impl Into<String>) -> Step<T> {
    Err(Stop::Fault(message.into()))
}

pub fn run<'a>(
    module: &'a Module,
    main: Func,
    source: &'a Source,
    console: Console<'a>,
    max_steps: u64,
) -> Result<Outcome, Failure> {
    run_again(module, main, source, console, max_steps, &mut Translations::default())
}

/// The functions that earlier runs have translated. For a short run, translating is most of the work.
#[derive(Clone, Default)]
pub struct Translations(Table<Func, Option<Callee>>);

/// The earlier runs must have used the same module, and the same settings for coverage and poison.
pub fn run_again<'a>(
    module: &'a Module,
    main: Func,
    source: &'a Source,
    console: Console<'a>,
    max_steps: u64,
    translations: &mut Translations,
) -> Result<Outcome, Failure> {
    let mut machine = Machine::new(module, source, console, max_steps);
    machine.callees = std::mem::take(&mut translations.0);
    let stop = machine.run_program(main).map_or_else(|stop| stop, Stop::Exit);
    translations.0 = std::mem::take(&mut machine.callees);
    machine.outcome(stop)
}

#[derive(Clone)]
struct Frame {
    code: Rc<Code>,
    /// The action to run next; in a caller, the one after the call.
    next: usize,
    /// Where this call's slots start in `Machine::slots`.
    base: usize,
    stack_mark: usize,
    /// The address of the arguments for `...`.
    more_arguments: u64,
}

/// Work is granted in batches, so that each instruction has only one number to decrement.
#[derive(Clone)]
struct Budget {
    limit: u64,
    granted: u64,
    left: u64,
    /// The work charged for processing bytes, rather than for instructions.
    for_bytes: u64,
    /// How much more work on bytes is free of charge.
    free: u64,
}

impl Budget {
    fn new(limit: u64) -> Budget {
        Budget { limit, granted: 0, left: 0, for_bytes: 0, free: FREE_WORK }
    }

    /// All the work so far, whether it was charged for or not.
    fn work(&self) -> u64 {
        self.instructions() + self.for_bytes + (FREE_WORK - self.free)
    }

    fn instructions(&self) -> u64 {
        self.granted - self.left
    }
}

struct Machine<'a> {
    module: &'a Module,
    source: &'a Source,
    console: Console<'a>,
    memory: Memory,
    addresses: Addresses,
    callees: Table<Func, Option<Callee>>,
    frames: Vec<Frame>,
    slots: Vec<u64>,
    budget: Budget,
    /// How many calls to `call_and_wait`, such as callbacks from `qsort`, are in progress.
    waiting: usize,
    library: library::State,
    /// Whether a `print` has begun a line.
    in_line: bool,
    has_made_poison: bool,
    source_instructions: u64,
    watch: Watch,
    /// Present if the program that runs is assembly.
    simulation: Option<Simulation>,
}

impl<'a> Machine<'a> {
    fn new(module: &'a Module, source: &'a Source, console: Console<'a>, max_steps: u64) -> Self {
        Machine {
            module,
            source,
            memory: Memory::with_junk(console.junk),
            console,
            addresses: Addresses::default(),
            callees: Table::default(),
            frames: Vec::new(),
            slots: Vec::new(),
            budget: Budget::new(max_steps),
            waiting: 0,
            library: library::State::default(),
            in_line: false,
            has_made_poison: false,
            source_instructions: 0,
            watch: Watch::default(),
            simulation: None,
        }
    }

    /// Returns the exit status.
    fn run_program(&mut self, main: Func) -> Step<u8> {
        let arguments = self.load_program()?;
        self.run_main(self.addresses.of(main), &arguments)
    }

    /// Loads the module, and does all that comes before `main`. Returns the arguments for `main`.
    fn load_program(&mut self) -> Step<[u64; 3]> {
        self.addresses = loader::load(self.module, &mut self.memory)?;
        let [constructors, destructors] = [Hooks::Constructors, Hooks::Destructors].map(|when| {
            let hooks = self.module.hooks(when).into_iter();
            Vec::from_iter(hooks.map(|(_, function)| self.addresses.bits(self.module, function)))
        });
        self.start_up(&constructors, &destructors)
    }

    /// Does what the C library's start-up code does with the functions at these addresses.
    fn start_up(&mut self, constructors: &[u64], destructors: &[u64]) -> Step<[u64; 3]> {
        let arguments = self.console.arguments;
        let (count, list) = (arguments.len() as u64 + 1, self.command_line(arguments)?);
        self.library.at_exit.extend(destructors.iter().map(|&destructor| (destructor, 0)));
        for &constructor in constructors {
            self.call_and_wait(constructor, &[])?;
        }
        Ok([count, list, list + 8 * count])
    }

    fn run_main(&mut self, main: u64, arguments: &[u64]) -> Step<u8> {
        let status = self.call_and_wait(main, arguments)?;
        self.run_exit_handlers()?;
        Ok(status as u8)
    }

    fn outcome(&mut self, stop: Stop) -> Result<Outcome, Failure> {
        self.console.output.flush().map_err(Failure::Stream)?;
        let has_trapped = matches!(stop, Stop::Trap { .. } | Stop::Exit(library::ABORTED));
        let status = match stop {
            Stop::Exit(status) => status,
            Stop::Trap { reason, line } => {
                writeln!(self.console.errors, "trap: {reason} at line {line}")
                    .map_err(Failure::Stream)?;
                TRAP_STATUS
            }
            Stop::Fault(message) => {
                return Err(Failure::Program(Diagnostic::new(self.span(), message)));
            }
            Stop::LocatedFault(mistake) => return Err(Failure::Program(*mistake)),
            Stop::Unsupported(message) => {
                return Err(Failure::Unsupported(Diagnostic::new(self.span(), message)));
            }
            Stop::Refused(mistake) => return Err(Failure::Unsupported(*mistake)),
            Stop::Stream(error) => return Err(Failure::Stream(error)),
        };
        Ok(Outcome {
            status,
            has_trapped,
            has_made_poison: self.has_made_poison,
            instructions: self.budget.instructions(),
            source_instructions: self.source_instructions,
            unfreed: self.memory.objects_on_heap(),
        })
    }

    /// C's `argv`.
    fn command_line(&mut self, arguments: &[String]) -> Step<u64> {
        let mut texts = Vec::new();
        for word in std::iter::once("program").chain(arguments.iter().map(String::as_str)) {
            let text = self.memory.allocate(word.len() as u64 + 1)?;
            self.memory.write(text, word.len() as u64)?.copy_from_slice(word.as_bytes());
            texts.push(text);
        }
        let list = self.memory.allocate(8 * (texts.len() as u64 + 1))?;
        for (address, text) in (list..).step_by(8).zip(texts) {
            self.memory.store(address, Type::Ptr, text)?;
        }
        Ok(list)
    }

    /// The last to be registered runs first.
    fn run_exit_handlers(&mut self) -> Step<()> {
        while let Some((function, argument)) = self.library.at_exit.pop() {
            self.call_and_wait(function, &[argument])?;
        }
        Ok(())
    }

    /// The source span of the instruction that is running.
    fn span(&self) -> Span {
        let running =
            self.frames.last().map(|frame| frame.code.origins[frame.next.saturating_sub(1)]);
        running.map_or(Span::NONE, |inst| self.module[inst].span)
    }

    /// Grants the next batch of work, if the limit allows any.
    fn grant_more(&mut self) -> Step<()> {
        let budget = &mut self.budget;
        let (instructions, limit) = (budget.instructions(), budget.limit);
        let room = limit.saturating_sub(instructions.saturating_add(budget.for_bytes));
        if room == 0 && budget.for_bytes == 0 {
            return fault(format!("the program was stopped after {limit} instructions"));
        } else if room == 0 {
            return fault(format!(
                "the program was stopped after as much work as {limit} instructions"
            ));
        }
        (self.console.progress)(instructions);
        (budget.granted, budget.left) = (instructions + room.min(BATCH), room.min(BATCH));
        Ok(())
    }

    /// Charges for the bytes that have been processed, by taking back some of the work that was granted.
    fn charge_for_bytes(&mut self) {
        let (work, budget) = (self.memory.take_work(), &mut self.budget);
        let free = work.min(budget.free);
        budget.free -= free;
        let work = work - free;
        let taken = work.min(budget.left);
        budget.for_bytes += work;
        budget.granted -= taken;
        budget.left -= taken;
    }
}
