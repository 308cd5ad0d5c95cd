//! Names what the registers and the spill slots hold, after the values of the IR.
//!
//! The back end's map says where each temporary is when a machine operation begins. An operation may take several
//! instructions, so those that have already run are then followed: a move carries a name along, the last write to
//! a result's place gives it that name, and any other write removes a name.

use std::cell::OnceCell;
use std::ops::Range;

use phistep_interp::simulator::{
    Instruction, JUNK, Operand, Operation, REGISTERS, Register, Registers, Simulated,
};
use phistep_interp::stepping::Process;
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::{Module, Type, Value};
use phistep_x86::machine::{self, Class, MachineInst, Temp};
use phistep_x86::map::{FunctionMap, Holder};
use rustc_hash::FxHashSet;

use crate::Execution;
use crate::numbers::{scalar, vector};

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    General(Register),
    Vector(Register),
    /// This many bytes from the frame pointer.
    Frame(i64),
}

/// A value of the IR, and where it is.
#[derive(Clone, Copy)]
pub struct Held {
    pub location: Location,
    pub value: Value,
    /// A value that is too wide for one register has several parts.
    pub is_part: bool,
}

/// The simulated machine after the current step, with the back end's maps.
pub struct Machine<'a> {
    pub execution: &'a Execution,
    pub process: &'a Process,
    pub simulated: &'a Simulated,
    pub registers: Registers,
    pub module: &'a Module,
    pub printer: Printer<'a>,
    /// See [`Machine::has_touched`].
    pub(super) touched: OnceCell<FxHashSet<(usize, i64)>>,
}

impl Location {
    /// The back end and the simulator number the registers differently: only the simulator counts `rsp` and `rbp`.
    pub fn of_register(register: machine::Register) -> Location {
        let number = register as u8;
        match register.class() {
            Class::Float => Location::Vector(Register(number - machine::Register::Xmm0 as u8)),
            Class::General if number < Register::RSP.0 => Location::General(Register(number)),
            Class::General => Location::General(Register(number + 2)),
        }
    }

    fn of_holder(holder: Holder) -> Location {
        match holder {
            Holder::Register(register) => Location::of_register(register),
            Holder::Frame(offset) => Location::Frame(offset),
        }
    }

    pub fn of_operand(operand: Operand) -> Option<Location> {
        match operand {
            Operand::Register(register) => Some(Location::General(register)),
            Operand::Vector(register) => Some(Location::Vector(register)),
            Operand::Memory(address)
                if address.base == Some(Register::RBP) && address.index.is_none() =>
            {
                Some(Location::Frame(address.displacement as i64))
            }
            _ => None,
        }
    }

    pub fn survives_calls(self) -> bool {
        let mut saved = machine::Register::CALLEE_SAVED.iter().map(Location::of_register);
        matches!(self, Location::Frame(_)) || saved.any(|it| it == self)
    }

    pub fn name(self) -> String {
        match self {
            Location::General(register) => REGISTERS[register.index()][0].into(),
            Location::Vector(register) => format!("xmm{}", register.index()),
            Location::Frame(offset) => format!("{offset}(%rbp)"),
        }
    }
}

impl<'a> Machine<'a> {
    pub fn new(execution: &'a Execution, simulated: &'a Simulated) -> Machine<'a> {
        let (runnable, process) = (&execution.runnable, &execution.process);
        let (module, printer) = (runnable.module(), runnable.printer(Detail::Brief));
        Machine {
            execution,
            process,
            simulated,
            registers: simulated.registers(),
            module,
            printer,
            touched: OnceCell::new(),
        }
    }

    /// The function that an instruction is in, unless it is the runtime's or the library's.
    pub fn map_at(&self, position: usize) -> Option<&'a FunctionMap> {
        Some(&self.execution.runnable.maps[self.execution.places.listed(position)?.map])
    }

    pub fn text_at(&self, position: usize) -> &'a str {
        let listed = self.execution.places.listed(position).zip(self.map_at(position));
        listed.map_or("", |(listed, map)| {
            map.assembly.text_of(&map.assembly.shown[listed.row]).trim()
        })
    }

    /// The position in the machine code of the operation that an instruction was written for. The prologue has none.
    fn operation_number(&self, position: usize) -> Option<usize> {
        self.map_at(position)?.assembly.shown[self.execution.places.listed(position)?.row].position
    }

    pub fn operation_at(&self, position: usize) -> Option<&'a MachineInst> {
        Some(&self.map_at(position)?.code.insts[self.operation_number(position)?])
    }

    /// The positions of all the instructions that were written for the same operation as the one at `position`.
    pub fn siblings(&self, position: usize) -> Range<usize> {
        let key =
            |position| (self.map_at(position).map(|map| map.func), self.operation_number(position));
        let is_sibling = |&other: &usize| key(other).0.is_some() && key(other) == key(position);
        let first = (0..position).rev().take_while(is_sibling).last().unwrap_or(position);
        first..(position..).take_while(is_sibling).last().unwrap_or(position) + 1
    }

    /// The values that are live just before the instruction at a position.
    pub fn held_before(&self, position: usize) -> Vec<Held> {
        let Some(map) = self.map_at(position) else { return Vec::new() };
        let operation = self.operation_number(position);
        let mut names = located(map.holders_before(operation));
        for earlier in self.siblings(position).start..position {
            let instruction = self.simulated.instruction(earlier);
            follow(instruction, map, &mut names);
            if let (Operation::Call, Some(operation)) = (instruction.operation, operation) {
                names.retain(|(location, _)| location.survives_calls());
                names.extend(located(map.fixed_results(operation)));
            }
            if let Some(result) = self.completed_by(earlier) {
                names.retain(|&(location, temp)| location != result.0 && temp != result.1);
                names.push(result);
            }
        }
        names.into_iter().filter_map(|name| self.held(map, name)).collect()
    }

    /// The result of its operation that an instruction has put in its final place, if any.
    pub fn result_of(&self, position: usize) -> Option<Held> {
        self.held(self.map_at(position)?, self.completed_by(position)?)
    }

    fn completed_by(&self, position: usize) -> Option<(Location, Temp)> {
        let results = located(self.map_at(position)?.results(self.operation_number(position)?));
        let writes = |position: usize, location| {
            let targets = self.simulated.instruction(position).targets();
            targets.into_iter().any(|target| Location::of_operand(target) == Some(location))
        };
        let is_call =
            |position| matches!(self.simulated.instruction(position).operation, Operation::Call);
        let later = position + 1..self.siblings(position).end;
        results.into_iter().find(|&(location, _)| {
            writes(position, location)
                && !later.clone().any(|it| writes(it, location) || is_call(it))
        })
    }

    fn held(&self, map: &FunctionMap, (location, temp): (Location, Temp)) -> Option<Held> {
        let value = map.code.temps[temp].value?;
        Some(Held { location, value, is_part: !fits_in_a_register(self.module.type_of(value)) })
    }

    pub fn name(&self, held: Held) -> String {
        format!("{}{}", if held.is_part { "part of " } else { "" }, self.printer.value(held.value))
    }

    /// The bits in a register, or in a spill slot of the frame at `frame_pointer`.
    pub fn bits(&self, location: Location, frame_pointer: u64) -> u128 {
        match location {
            Location::General(register) => self.registers.general[register.index()].into(),
            Location::Vector(register) => self.registers.vectors[register.index()],
            Location::Frame(offset) => {
                let word =
                    |more| self.process.load(frame_pointer.wrapping_add_signed(offset + more), 64);
                u128::from(word(8).unwrap_or(0)) << 64 | u128::from(word(0).unwrap_or(0))
            }
        }
    }

    /// Writes bits as a value of the IR, if they are known to be one.
    pub fn show(&self, bits: u128, held: Option<Held>) -> String {
        match held.filter(|it| !it.is_part).map(|it| self.module.type_of(it.value)) {
            Some(ty @ Type::Vector(_)) => {
                vector(ty, &[bits as u64, (bits >> 64) as u64], &|ty, word| self.typed(ty, word))
            }
            Some(ty) => self.typed(ty, bits as u64),
            None => self.word(bits as u64),
        }
    }

    pub fn typed(&self, ty: Type, word: u64) -> String {
        if ty == Type::Ptr && word != 0 { self.address(word) } else { scalar(ty, word) }
    }

    /// Writes 64 bits whose type is not known.
    pub fn word(&self, word: u64) -> String {
        match word {
            JUNK => "junk".into(),
            _ if self.simulated.is_on_stack(word) || self.simulated.position_of(word).is_some() => {
                self.address(word)
            }
            // An instruction on 32 bits clears the other half, so a negative `int` would look like a large number.
            0x8000_0000..=0xffff_ffff => format!("{word} ({} in 32 bits)", word as i32),
            _ if word >> 32 != 0 && self.process.object_at(word).is_some() => format!("{word:#x}"),
            _ => (word as i64).to_string(),
        }
    }

    /// An address on the stack is given by its last four digits.
    fn address(&self, address: u64) -> String {
        match self.simulated.position_of(address).and_then(|position| self.map_at(position)) {
            Some(map) => format!("in {}", self.function_name(map)),
            None if self.simulated.is_on_stack(address) => format!("…{:04x}", address as u16),
            None => format!("{address:#x}"),
        }
    }

    pub fn function_name(&self, map: &FunctionMap) -> String {
        self.printer.value(map.func).to_string()
    }
}

fn located(holders: Vec<(Holder, Temp)>) -> Vec<(Location, Temp)> {
    holders.into_iter().map(|(holder, temp)| (Location::of_holder(holder), temp)).collect()
}

/// A vector of `i1` is held in wider lanes, so its bits are not those of its type.
fn fits_in_a_register(ty: Type) -> bool {
    match ty {
        Type::Vector(vector) => {
            vector.bits() <= 128
                && vector.lanes().is_power_of_two()
                && matches!(ty.lane().bits(), 8 | 16 | 32 | 64)
        }
        Type::Int(width) => width <= 64,
        _ => !ty.is_aggregate(),
    }
}

/// Updates the names for one instruction.
fn follow(instruction: &Instruction, map: &FunctionMap, names: &mut Vec<(Location, Temp)>) {
    let moved_bits = match instruction.operation {
        Operation::Move => instruction.bits,
        Operation::MoveVector { bits, .. } => bits,
        _ => 0,
    };
    let (from, to) =
        (Location::of_operand(instruction.source), Location::of_operand(instruction.destination));
    let mut moved = Vec::new();
    for &(location, temp) in names.iter() {
        if Some(location) == from && map.code.temps[temp].bytes <= moved_bits / 8 {
            moved.extend(to.map(|to| (to, temp)));
        }
    }
    for target in instruction.targets() {
        names.retain(|&(location, _)| Some(location) != Location::of_operand(target));
    }
    names.extend(moved);
}
