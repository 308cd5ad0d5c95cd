//! What one x86 instruction did.

use phistep_interp::simulator::{Instruction, Operand, Operation, REGISTERS, Register, Simulated};
use phistep_interp::stepping::Site;
use phistep_ir::Type;
use phistep_ir::runtime::Routine;
use phistep_steps::words::{agree, list};
use phistep_x86::machine;
use phistep_x86::map::Purpose;

use super::frames::frames;
use super::names::{Held, Location, Machine};
use super::panes::flags;
use super::read;
use crate::Execution;

const STACK_POINTER: Operand = Operand::Register(Register::RSP);
const FRAME_POINTER: Operand = Operand::Register(Register::RBP);

/// The start of a mnemonic, and the operator that it stands for.
#[rustfmt::skip]
const OPERATORS: [(&str, &str); 9] = [
    ("add", "+"), ("sub", "-"), ("imul", "*"), ("and", "&"), ("or", "|"), ("xor", "^"), ("shl", "<<"), ("sar", ">>"), ("shr", ">>"),
];

/// The condition codes, the longer ones first.
#[rustfmt::skip]
const CONDITIONS: [(&str, &str); 10] = [
    ("ne", "not equal"), ("ae", "above or equal (unsigned)"), ("be", "below or equal (unsigned)"), ("le", "less or equal"),
    ("ge", "greater or equal"), ("e", "equal"), ("a", "above (unsigned)"), ("b", "below (unsigned)"), ("l", "less"), ("g", "greater"),
];

pub fn tell(execution: &Execution, simulated: &Simulated) -> String {
    let Site::Instruction(position) = execution.site() else {
        return format!(
            "{} The C library has called it, so a return address is on the stack already.",
            execution.tell_start()
        );
    };
    let (machine, position) = (Machine::new(execution, simulated), position as usize);
    let teller = Teller {
        instruction: simulated.instruction(position),
        text: machine.text_at(position),
        held_before: machine.held_before(position),
        held_after: machine.held_before(simulated.next()),
        position,
        machine,
    };
    let effect = teller
        .about_the_frame()
        .or_else(|| teller.about_control())
        .unwrap_or_else(|| teller.about_data());
    format!("`{}` {effect}", teller.text)
}

struct Teller<'a> {
    machine: Machine<'a>,
    position: usize,
    instruction: &'a Instruction,
    text: &'a str,
    held_before: Vec<Held>,
    held_after: Vec<Held>,
}

impl Teller<'_> {
    /// The instructions of the prologue and the epilogue.
    fn about_the_frame(&self) -> Option<String> {
        let Instruction { operation, source, destination, .. } = *self.instruction;
        let is_prologue = self.machine.operation_at(self.position).is_none();
        Some(match (operation, source) {
            (Operation::Push, FRAME_POINTER) => {
                "begins the prologue. It saves the caller's frame pointer on the stack, which grows down by 8 bytes.".into()
            }
            (Operation::Push, _) => format!(
                "saves the caller's {}. That register is callee-saved: this function may use it only if it restores it.",
                self.place(source)
            ),
            (Operation::Move, STACK_POINTER) if destination == FRAME_POINTER => {
                "sets this call's frame pointer. Each part of its stack frame is at a fixed offset from rbp.".into()
            }
            (Operation::Compute(_), Operand::Immediate(bytes)) if is_prologue && self.text.starts_with("sub") => format!(
                "reserves {bytes} more bytes for the stack frame. That leaves rsp a multiple of 16, as a call requires."
            ),
            (Operation::Move, _) if let Some(Purpose::Saved(register)) = self.purpose_of(source) => {
                format!("restores the callee-saved register {register} to what the caller had in it.")
            }
            (Operation::Leave, _) => "removes the stack frame: it moves rsp up to rbp, and pops the caller's rbp.".into(),
            _ => return None,
        })
    }

    fn about_control(&self) -> Option<String> {
        let (machine, before) = (&self.machine, &self.machine.execution.before);
        let target = self.text.split_once(' ').map_or("", |(_, target)| target);
        let (here, next) =
            (machine.map_at(self.position)?, machine.map_at(machine.simulated.next()));
        let depth = machine.execution.depth();
        let next_name = next.map_or("the C library".into(), |map| machine.function_name(map));
        let operation = machine.operation_at(self.position).map(|it| &it.op);
        Some(match self.instruction.operation {
            Operation::Call if machine.simulated.calls().len() > depth => {
                format!("pushes the return address, and jumps to {next_name}.{}", self.arguments())
            }
            Operation::Call => format!(
                "calls {}, which is one step here.{}{} The caller-saved registers may have been overwritten.",
                if target.starts_with('*') || target.ends_with("@PLT") {
                    "a library function"
                } else {
                    "the runtime"
                },
                machine.execution.tell_streams(self.routine()),
                self.result_of_call()
            ),
            Operation::Return => {
                let result = match operation {
                    Some(machine::Operation::Return(registers))
                        if let [register] = registers[..] =>
                    {
                        let (location, ty) = (
                            Location::of_register(register),
                            machine.module[here.func].signature.result,
                        );
                        let bits = machine.bits(location, 0) as u64;
                        let value = if ty.is_aggregate() {
                            machine.word(bits)
                        } else {
                            machine.typed(ty, bits)
                        };
                        format!(" By the calling convention the result, {value}, is in {register}.")
                    }
                    _ => String::new(),
                };
                format!("pops the return address, and jumps there, back to {next_name}.{result}")
            }
            Operation::Jump if machine.is_after_tail_call() => format!(
                "is a tail call. It pushes no return address, so the callee returns to this function's caller.{}",
                machine.execution.tell_streams(self.routine())
            ),
            Operation::Jump if target.starts_with('*') => {
                "jumps to an address that has been computed.".into()
            }
            Operation::Jump => format!("jumps to {target}."),
            Operation::JumpIf(holds) if holds(before.registers.flags) => {
                format!(
                    "jumps if the flags say {}. They do, so it goes to {target}.",
                    self.condition("j")
                )
            }
            Operation::JumpIf(_) => {
                format!(
                    "jumps if the flags say {}. They do not, so the next instruction follows.",
                    self.condition("j")
                )
            }
            _ => return None,
        })
    }

    fn about_data(&self) -> String {
        let (machine, before) = (&self.machine, &self.machine.execution.before);
        let Instruction { operation, source, destination, constant, .. } = *self.instruction;
        let (left, right) = (self.number(before.destination), self.number(before.source));
        let target = self.instruction.targets().first().copied().unwrap_or(destination);
        let (new, place, name) = (self.new_value(target), self.place(target), self.naming(target));
        let operator = OPERATORS.iter().find(|(start, _)| self.text.starts_with(start));
        match operation {
            Operation::Move if let Operand::Immediate(_) = source => {
                let half = match destination {
                    Operand::Register(register) if self.instruction.bits == 32 => {
                        format!(", whose low half is {}", REGISTERS[register.index()][1])
                    }
                    _ => String::new(),
                };
                format!("puts {new} in {place}{half}.{}", self.role().unwrap_or(name))
            }
            Operation::Move | Operation::MoveVector { .. } => {
                format!(
                    "copies {new} from {} to {place}.{}",
                    self.place(source),
                    self.role().unwrap_or(name)
                )
            }
            Operation::Compare(_) if self.text.starts_with("test") => {
                format!(
                    "computes {left} & {right}, and keeps only the flags: {}.",
                    flags(machine.registers.flags)
                )
            }
            Operation::Compare(_) => format!(
                "compares {left} with {right}. It subtracts them, and keeps only the flags: {}.",
                flags(machine.registers.flags)
            ),
            Operation::CompareFloats { .. } => format!(
                "compares two floats, and sets the flags: {}.",
                flags(machine.registers.flags)
            ),
            Operation::Compute(_) if let Some((_, operator)) = operator => {
                format!("computes {left} {operator} {right}, and leaves {new} in {place}.{name}")
            }
            Operation::Compute(_) if self.text.starts_with("adc") => {
                format!(
                    "computes {left} + {right} + the carry flag, and leaves {new} in {place}.{name}"
                )
            }
            Operation::Compute(_) if self.text.starts_with("sbb") => {
                format!(
                    "computes {left} - {right} - the carry flag, and leaves {new} in {place}.{name}"
                )
            }
            Operation::MultiplyByConstant => format!(
                "computes {right} * {}, and leaves {new} in {place}.{name}",
                constant as i64
            ),
            Operation::LoadAddress if let Some((start, _)) = self.text.split_once("(%rip)") => {
                format!(
                    "puts the address of {} in {place}.{}",
                    start.split_once(' ').map_or(start, |(_, symbol)| symbol),
                    self.role().unwrap_or(name)
                )
            }
            Operation::LoadAddress => format!(
                "computes an address or a sum, without accessing memory, and leaves {new} in {place}.{}",
                self.role().unwrap_or(name)
            ),
            Operation::Divide { .. } => format!(
                "divides by {right}. It leaves the quotient, {new}, in rax, and the remainder, {}, in rdx.",
                self.new_value(Operand::Register(Register::RDX))
            ),
            Operation::SpreadSign => {
                "fills rdx with the sign of rax, since a division reads its dividend from both."
                    .into()
            }
            Operation::Set(holds) => format!(
                "sets the low byte of {place} to {}, since the flags {} {}.",
                u8::from(holds(before.registers.flags)),
                if holds(before.registers.flags) { "say" } else { "do not say" },
                self.condition("set")
            ),
            Operation::MoveIf(holds) => format!(
                "copies only if the flags say {}. They {}, so {place} is {new}.{name}",
                self.condition("cmov"),
                if holds(before.registers.flags) { "do" } else { "do not" }
            ),
            Operation::Nothing => {
                "orders the accesses to memory, which changes nothing with one thread.".into()
            }
            _ => format!("leaves {new} in {place}.{name}"),
        }
    }

    /// What a move is for, if the calling convention asks for it. The sentence has a space in front.
    fn role(&self) -> Option<String> {
        let (operation, to) = (
            self.machine.operation_at(self.position)?,
            Location::of_operand(self.instruction.destination)?,
        );
        let position_in = |registers: &[machine::Register], location| {
            registers.iter().position(|&it| Location::of_register(it) == location)
        };
        match &operation.op {
            machine::Operation::Call(call) | machine::Operation::TailCall(call) => {
                if !self.is_after_call() {
                    let number = position_in(&call.arguments, to)? + 1;
                    return Some(format!(
                        " By the calling convention, that register passes argument {number} of the next call."
                    ));
                }
                position_in(&call.results, Location::of_operand(self.instruction.source)?)?;
                Some(format!(
                    " That is the result of the call.{}",
                    self.naming(self.instruction.destination)
                ))
            }
            machine::Operation::Return(registers) => position_in(registers, to)
                .map(|_| " By the calling convention, that register passes the result.".into()),
            machine::Operation::Receive(_) => {
                let survives =
                    if to.survives_calls() { " There it will survive a call." } else { "" };
                Some(format!(
                    " It arrived as an argument.{}{survives}",
                    self.naming(self.instruction.destination)
                ))
            }
            _ => None,
        }
    }

    /// Whether this instruction comes after the `call` of its own machine operation.
    fn is_after_call(&self) -> bool {
        let mut earlier = self.machine.siblings(self.position).start..self.position;
        earlier
            .any(|it| matches!(self.machine.simulated.instruction(it).operation, Operation::Call))
    }

    /// The callee's parameters, where the call has left them.
    fn arguments(&self) -> String {
        let machine = &self.machine;
        let each = self.held_after.iter().map(|&held| {
            let value = machine.show(machine.bits(held.location, 0), Some(held));
            format!("{} = {value} in {}", machine.name(held), held.location.name())
        });
        match self.held_after.len() {
            0 => String::new(),
            number => format!(
                " The callee finds its {} {}.",
                agree(number, "parameter", "parameters"),
                list(each)
            ),
        }
    }

    /// The routine of the runtime that this instruction calls, if any.
    fn routine(&self) -> Option<Routine> {
        Routine::called_by(self.machine.module, self.machine.operation_at(self.position)?.origin?)
    }

    fn result_of_call(&self) -> String {
        match self.machine.operation_at(self.position).map(|it| &it.op) {
            Some(machine::Operation::Call(call)) if let [register] = call.results[..] => {
                let location = Location::of_register(register);
                let held = self.held_after.iter().find(|held| held.location == location).copied();
                format!(
                    " Its result, {}, is in {register}.",
                    self.machine.show(self.machine.bits(location, 0), held)
                )
            }
            _ => String::new(),
        }
    }

    /// The meaning of the condition code that follows the start of the mnemonic.
    fn condition(&self, start: &str) -> String {
        let code = self.text.strip_prefix(start).unwrap_or_default();
        let meaning = CONDITIONS.iter().find(|(letters, _)| code.starts_with(letters));
        format!("\"{}\"", meaning.map_or("", |(_, meaning)| meaning))
    }

    fn purpose_of(&self, operand: Operand) -> Option<Purpose> {
        let Location::Frame(offset) = Location::of_operand(operand)? else { return None };
        let areas = &self.machine.map_at(self.position)?.areas;
        areas.iter().find(|area| area.offset == offset).map(|area| area.purpose)
    }

    /// Names a register, or a place in memory.
    fn place(&self, operand: Operand) -> String {
        let Operand::Memory(address) = operand else {
            return Location::of_operand(operand).map_or("a constant".into(), Location::name);
        };
        let machine = &self.machine;
        let address = address.evaluate(&machine.execution.before.registers.general);
        if self.purpose_of(operand) == Some(Purpose::Spill) {
            return "a spill slot".into();
        }
        let frame = frames(machine).next().filter(|_| machine.simulated.is_on_stack(address));
        let parts = frame.map_or(Vec::new(), |frame| frame.parts(machine));
        match parts.iter().find(|part| (part.address..part.address + part.bytes).contains(&address))
        {
            Some(part) if part.name.starts_with('%') && part.address == address => {
                format!("the slot {}", part.name)
            }
            Some(part) if part.name.starts_with('%') => {
                format!("{}+{}", part.name, address - part.address)
            }
            _ if machine.simulated.is_on_stack(address) => "the stack".into(),
            _ => "memory".into(),
        }
    }

    /// Writes a word at the instruction's width.
    fn number(&self, word: u64) -> String {
        match self.instruction.bits {
            64 => self.machine.word(word),
            bits => self.machine.typed(Type::Int(bits), word),
        }
    }

    /// An operand's value after the instruction. It is written as its value in the IR, if it has one.
    fn new_value(&self, operand: Operand) -> String {
        let machine = &self.machine;
        let location = Location::of_operand(operand);
        let held = self.held_after.iter().find(|held| Some(held.location) == location);
        let source = Location::of_operand(self.instruction.source);
        let is_copy = matches!(self.instruction.operation, Operation::MoveVector { .. });
        let copied = self.held_before.iter().find(|held| is_copy && Some(held.location) == source);
        let frame_pointer = machine.registers.general[Register::RBP.index()];
        match (held, copied, operand) {
            (Some(&held), ..) | (_, Some(&held), _) => {
                machine.show(machine.bits(held.location, frame_pointer), Some(held))
            }
            (_, _, Operand::Vector(register)) => {
                format!("the bits {:#x}", machine.registers.vectors[register.index()])
            }
            (_, _, Operand::Memory(_)) if is_copy => "the bits".into(),
            (_, _, Operand::Memory(_)) => {
                self.number(read(machine.process, &machine.execution.before.registers, operand))
            }
            _ => self.number(read(machine.process, &machine.registers, operand)),
        }
    }

    /// Which value of the IR an operand holds now. The sentence has a space in front.
    fn naming(&self, operand: Operand) -> String {
        let location = Location::of_operand(operand);
        let held = self.held_after.iter().find(|held| Some(held.location) == location);
        let result = self
            .machine
            .result_of(self.position)
            .filter(|result| Some(result.location) == location);
        match (result, held.copied()) {
            // The allocator has coalesced the two, so the copy between them needs no instruction.
            (Some(result), Some(held)) if result.value != held.value => format!(
                " In the IR, this value is {}, and then {}.",
                self.machine.name(result),
                self.machine.name(held)
            ),
            (Some(held), _) | (_, Some(held)) => {
                format!(" In the IR, this value is {}.", self.machine.name(held))
            }
            (None, None) => String::new(),
        }
    }
}
