//! Runs the IR, one instruction at a time.
//!
//! Every value is kept as bits, and every operation is done by the evaluator that also folds
//! constants. Calls use a stack of our own, so a deep recursion is an error and not a crash.

mod formats;
mod library;
mod memory;
mod runtime;

use std::io::{self, BufRead, Write};

use smallvec::SmallVec;

use self::memory::Memory;
use crate::ir::{
    Block, Constant, Func, Inst, Int, Module, Op, Symbol, Type, Value, ValueTable, evaluate,
};
use crate::rung::runtime::TRAP_STATUS;
use crate::source::{Diagnostic, Source, Span};

/// How deeply calls may nest.
const MAX_DEPTH: usize = 1_000_000;

/// The program's standard streams.
pub struct Console<'a> {
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
}

pub struct Outcome {
    pub status: u8,
    pub instructions: u64,
}

pub enum Failure {
    /// The program did something that has no meaning, or that only native code can do.
    Program(Diagnostic),
    Stream(io::Error),
}

/// Why the program does not go on.
enum Stop {
    Exit(u8),
    Trap { reason: &'static str, line: u64 },
    Fault(String),
    Stream(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Stream(error)
    }
}

type Step<T> = Result<T, Stop>;

/// The scalars of one value: more than one for a struct.
type Parts = SmallVec<[u64; 2]>;

pub fn run<'a>(
    module: &'a Module,
    main: Func,
    source: &'a Source,
    console: Console<'a>,
    max_steps: u64,
) -> Result<Outcome, Failure> {
    let mut machine = Machine::new(module, source, console);
    let (mut instructions, mut span) = (0, Span::NONE);
    let mut state = machine.start(main);
    while let (Ok(()), Some(frame)) = (&state, machine.frames.last()) {
        let inst = frame.next;
        (instructions, span) = (instructions + 1, module[inst].span);
        state = if instructions > max_steps {
            Err(Stop::Fault(format!("the program was stopped after {max_steps} instructions")))
        } else {
            machine.execute(inst)
        };
    }
    machine.console.output.flush().map_err(Failure::Stream)?;
    let status = match state.err().unwrap_or(Stop::Exit(0)) {
        Stop::Exit(status) => status,
        Stop::Trap { reason, line } => {
            writeln!(machine.console.errors, "trap: {reason} at line {line}")
                .map_err(Failure::Stream)?;
            TRAP_STATUS
        }
        Stop::Fault(message) => return Err(Failure::Program(Diagnostic::new(span, message))),
        Stop::Stream(error) => return Err(Failure::Stream(error)),
    };
    Ok(Outcome { status, instructions })
}

struct Frame {
    /// The instruction to run next; in a caller, the call.
    next: Inst,
    /// Where this call's values start in `Machine::values`.
    base: usize,
    stack_mark: usize,
    /// The address of the arguments for `...`.
    more_arguments: u64,
}

struct Machine<'a> {
    module: &'a Module,
    source: &'a Source,
    console: Console<'a>,
    memory: Memory,
    frames: Vec<Frame>,
    values: Vec<u64>,
    /// Where a value is in its frame, and how many scalars it has. For a function, its frame's size.
    homes: ValueTable<(usize, usize)>,
    /// Whether Rung's `print` has begun a line.
    in_line: bool,
}

impl<'a> Machine<'a> {
    fn new(module: &'a Module, source: &'a Source, console: Console<'a>) -> Self {
        let mut homes: ValueTable<(usize, usize)> = ValueTable::default();
        for func in module.definitions() {
            let params = module.params(func).iter().map(|&param| Value::from(param));
            let mut size = 0;
            for value in params.chain(module.insts_of(func).map(Value::from)) {
                homes[value] = (size, module.types().scalars(module.type_of(value)).len());
                size += homes[value].1;
            }
            homes[func.into()] = (0, size);
        }
        let (memory, frames, values) = Default::default();
        Machine { module, source, console, memory, frames, values, homes, in_line: false }
    }

    fn start(&mut self, main: Func) -> Step<()> {
        self.memory.lay_out(self.module)?;
        // C's `main` may take the command line, which here is just a name.
        let (name, list) = (self.memory.allocate(8)?, self.memory.allocate(16)?);
        self.memory.write(name, 7)?.copy_from_slice(b"program");
        self.memory.store(list, Type::Ptr, name)?;
        self.enter(main, [1, list, list + 8].map(|argument| Parts::from_iter([argument])).into())
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("instructions run inside a call")
    }

    fn home(&self, value: Value) -> std::ops::Range<usize> {
        let start = self.frames.last().map_or(0, |frame| frame.base) + self.homes[value].0;
        start..start + self.homes[value].1
    }

    fn scalar(&self, value: Value) -> u64 {
        match self.module.constant_of(value) {
            Some(constant) => self.memory.bits(constant),
            None => self.values[self.home(value).start],
        }
    }

    fn parts(&self, value: Value) -> Parts {
        let (ty, Some(constant)) = (self.module.type_of(value), self.module.constant_of(value))
        else {
            return self.values[self.home(value)].into();
        };
        if !ty.is_aggregate() {
            return [self.memory.bits(constant)].into_iter().collect();
        }
        let part = |(offset, _)| {
            evaluate::scalar_at(self.module, constant, offset)
                .map_or(0, |it| self.memory.bits(it.0))
        };
        self.module.types().scalars(ty).into_iter().map(part).collect()
    }

    fn set(&mut self, value: Value, parts: &[u64]) {
        let home = self.home(value);
        self.values[home].iter_mut().zip(parts).for_each(|(slot, &part)| *slot = part);
    }

    /// Gives an instruction its result, and moves on.
    fn complete(&mut self, inst: Inst, result: &[u64]) {
        self.set(inst.into(), result);
        self.frame().next = self.module.next_inst(inst).expect("a terminator follows");
    }

    fn execute(&mut self, inst: Inst) -> Step<()> {
        let (module, data) = (self.module, &self.module[inst]);
        let operand = |slot: usize| data.operands[slot];
        let result: Parts = match &data.op {
            Op::Jump => return self.follow(inst, data.blocks[0]),
            Op::Branch | Op::Switch(_) => {
                let condition =
                    Int::wrapping(module.type_of(operand(0)).bits(), self.scalar(operand(0)));
                return self.follow(inst, data.successor_for(condition));
            }
            Op::Return => {
                return self
                    .leave(data.operands.first().map(|&it| self.parts(it)).unwrap_or_default());
            }
            Op::Unreachable => {
                return Err(Stop::Fault(
                    "the program reached code that was promised to be unreachable".into(),
                ));
            }
            Op::Call(_) => return self.call(inst),
            Op::Alloca { ty, .. } => {
                let count = data.operands.first().map_or(1, |&count| self.scalar(count));
                let size = module.types().size(*ty).saturating_mul(count);
                [self.memory.push(size)?].into_iter().collect()
            }
            Op::Load(_) => self.memory.load_value(module, self.scalar(operand(0)), data.ty)?,
            Op::Store(_) => {
                let (parts, address) = (self.parts(operand(0)), self.scalar(operand(1)));
                self.memory.store_value(module, address, module.type_of(operand(0)), &parts)?;
                Parts::new()
            }
            Op::Select => self.parts(operand(if self.scalar(operand(0)) == 0 { 2 } else { 1 })),
            Op::NextArgument => {
                let (list, size) = (self.scalar(operand(0)), module.types().size(data.ty));
                let next = self.memory.load(list, Type::Ptr)?;
                self.memory.store(list, Type::Ptr, next.wrapping_add(size.next_multiple_of(8)))?;
                self.memory.load_value(module, next, data.ty)?
            }
            Op::Freeze => self.parts(operand(0)),
            Op::ExtractValue(path) => self.parts(operand(0))
                [module.types().scalar_positions(module.type_of(operand(0)), path)]
            .into(),
            Op::InsertValue(path) => {
                let mut parts = self.parts(operand(0));
                parts[module.types().scalar_positions(data.ty, path)]
                    .copy_from_slice(&self.parts(operand(1)));
                parts
            }
            _ => [self.evaluate(inst, &data.operands)?].into_iter().collect(),
        };
        self.complete(inst, &result);
        Ok(())
    }

    fn constants(&self, operands: &[Value]) -> SmallVec<[Constant; 4]> {
        operands
            .iter()
            .map(|&value| {
                Constant::from_bits(self.module.type_of(value), self.scalar(value).into())
            })
            .collect()
    }

    /// Poison may be any value, so it is 0. A bad division, though, is an error by itself.
    fn evaluate(&self, inst: Inst, operands: &[Value]) -> Step<u64> {
        match (
            evaluate::fold(self.module, inst, &self.constants(operands)).and_then(Constant::bits),
            &self.module[inst].op,
        ) {
            (None, Op::Binary(op, _)) if op.is_division() => {
                Err(Stop::Fault("this divides by zero, or overflows".into()))
            }
            (bits, _) => Ok(bits.unwrap_or(0) as u64),
        }
    }

    /// Takes an edge. The phis all read their inputs before any is given its value.
    fn follow(&mut self, terminator: Inst, to: Block) -> Step<()> {
        let (module, from) = (self.module, self.module.block_of(terminator));
        let chosen = |phi: Inst| Some((phi, self.parts(module[phi].incoming_from(from)?)));
        let inputs: SmallVec<[(Inst, Parts); 4]> = module.phis(to).filter_map(chosen).collect();
        inputs.iter().for_each(|(phi, parts)| self.set((*phi).into(), parts));
        self.frame().next = module.insts(to).nth(inputs.len()).expect("a terminator follows");
        Ok(())
    }

    fn call(&mut self, inst: Inst) -> Step<()> {
        let (module, data) = (self.module, &self.module[inst]);
        let address = self.scalar(data.operands[data.operands.len() - 1]);
        let callee = self
            .memory
            .function_at(address)
            .ok_or_else(|| Stop::Fault("this calls something that is no function".into()))?;
        if !module.provides(Symbol::Func(callee))
            && let Some(result) = self.call_outside(inst, callee)?
        {
            self.complete(inst, &result);
            return Ok(());
        }
        if !module.is_defined(callee) {
            return Err(Stop::Fault(format!(
                "the interpreter cannot call @{}; `phistep build` can",
                module[callee].name
            )));
        }
        let more = if module[callee].signature.variadic {
            self.more_arguments(inst, module.params(callee).len())?
        } else {
            Vec::new()
        };
        self.enter(callee, data.arguments().iter().map(|&value| self.parts(value)).collect())?;
        if !more.is_empty() {
            self.frame().more_arguments = self.memory.push(more.len() as u64)?;
            let area = self.frame().more_arguments;
            self.memory.write(area, more.len() as u64)?.copy_from_slice(&more);
        }
        Ok(())
    }

    /// The arguments after the `named` ones, as they would lie on the stack.
    fn more_arguments(&self, call: Inst, named: usize) -> Step<Vec<u8>> {
        let (module, mut bytes) = (self.module, Vec::new());
        for (position, &value) in module[call].arguments().iter().enumerate().skip(named) {
            match module.argument_attributes(call, position).by_value {
                Some(ty) => {
                    bytes.extend(self.memory.read(self.scalar(value), module.types().size(ty))?)
                }
                None => bytes.extend(self.parts(value).iter().flat_map(|part| part.to_le_bytes())),
            }
            bytes.resize(bytes.len().next_multiple_of(8), 0);
        }
        Ok(bytes)
    }

    fn enter(&mut self, func: Func, arguments: Vec<Parts>) -> Step<()> {
        let module = self.module;
        let (base, size) = (self.values.len(), self.homes[func.into()].1);
        if self.frames.len() == MAX_DEPTH || base + size > memory::MAX_STACK / 8 {
            return Err(memory::stack_overflow());
        }
        self.values.resize(base + size, 0);
        let next = module.insts(module.entry(func)).next().expect("a block has a terminator");
        self.frames.push(Frame { next, base, stack_mark: self.memory.mark(), more_arguments: 0 });
        for (&param, mut parts) in module.params(func).iter().zip(arguments) {
            if let (Some(ty), [address]) = (module[param].attributes.by_value, &mut parts[..]) {
                let size = module.types().size(ty);
                let copy = self.memory.push(size)?;
                self.memory.copy(copy, std::mem::replace(address, copy), size)?;
            }
            self.set(param.into(), &parts);
        }
        Ok(())
    }

    fn leave(&mut self, result: Parts) -> Step<()> {
        let (base, mark) = (self.frame().base, self.frame().stack_mark);
        self.frames.pop();
        self.values.truncate(base);
        self.memory.release(mark);
        let caller = self
            .frames
            .last()
            .ok_or(Stop::Exit(result.first().map_or(0, |&status| status as u8)))?;
        self.complete(caller.next, &result);
        Ok(())
    }
}
