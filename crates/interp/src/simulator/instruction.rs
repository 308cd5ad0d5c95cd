//! One instruction, and how it is read from a line of AT&T syntax: `addq $8, %rsp` adds its first operand to its last.

use super::expressions::{Symbols, split_operands};
use super::integers::{self, Flags};
use super::support::Import;
use super::vectors;

/// Each general-purpose register's names, for its lowest 64, 32, 16 and 8 bits.
#[rustfmt::skip]
pub const REGISTERS: [[&str; 4]; 16] = [
    ["rax", "eax", "ax", "al"], ["rcx", "ecx", "cx", "cl"], ["rdx", "edx", "dx", "dl"], ["rbx", "ebx", "bx", "bl"],
    ["rsp", "esp", "sp", "spl"], ["rbp", "ebp", "bp", "bpl"], ["rsi", "esi", "si", "sil"], ["rdi", "edi", "di", "dil"],
    ["r8", "r8d", "r8w", "r8b"], ["r9", "r9d", "r9w", "r9b"], ["r10", "r10d", "r10w", "r10b"],
    ["r11", "r11d", "r11w", "r11b"], ["r12", "r12d", "r12w", "r12b"], ["r13", "r13d", "r13w", "r13b"],
    ["r14", "r14d", "r14w", "r14b"], ["r15", "r15d", "r15w", "r15b"],
];

/// A position in [`REGISTERS`], or the number of an `xmm` register.
#[derive(Clone, Copy, PartialEq)]
pub struct Register(pub u8);

impl Register {
    pub const RAX: Register = Register(0);
    pub const RCX: Register = Register(1);
    pub const RDX: Register = Register(2);
    pub const RBX: Register = Register(3);
    pub const RSP: Register = Register(4);
    pub const RBP: Register = Register(5);
    pub const RSI: Register = Register(6);
    pub const RDI: Register = Register(7);

    /// The mask lets the compiler leave out a bounds check.
    pub fn index(self) -> usize {
        usize::from(self.0 & 15)
    }
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub operation: Operation,
    /// The width of an integer operation.
    pub bits: u8,
    /// The first of three operands.
    pub constant: u64,
    pub source: Operand,
    /// The last operand. If there is only one, it is both the source and the destination.
    pub destination: Operand,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Immediate(u64),
    Register(Register),
    Vector(Register),
    Memory(Address),
}

/// `displacement(base, index, scale)` means base + index × scale + displacement.
#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: u8,
    pub displacement: u64,
}

impl Address {
    #[inline(always)]
    pub fn evaluate(&self, registers: &[u64; 16]) -> u64 {
        let base = self.base.map_or(0, |base| registers[base.index()]);
        let index = self.index.map_or(0, |index| registers[index.index()]);
        base.wrapping_add(index.wrapping_mul(self.scale.into())).wrapping_add(self.displacement)
    }
}

/// Takes the destination, the source and their width. Returns the result, and sets the flags.
pub type Arithmetic = fn(&mut Flags, u64, u64, u8) -> u64;
pub type Condition = fn(Flags) -> bool;
/// Takes one lane of the destination, the same lane of the source, and their width.
pub type OnLane = fn(u64, u64, u8) -> u64;
/// Takes the destination, the source and the constant operand.
pub type OnVector = fn(u128, u128, u8) -> u128;

#[derive(Clone, Copy)]
pub enum Operation {
    Move,
    Extend {
        from: u8,
        is_signed: bool,
    },
    LoadAddress,
    Compute(Arithmetic),
    /// Sets the flags as `Compute` does, but discards the result.
    Compare(Arithmetic),
    MultiplyByConstant,
    /// Gives a product of twice the width, in `rdx` and `rax`.
    MultiplyWide {
        is_signed: bool,
    },
    /// Divides the number in `rdx` and `rax`.
    Divide {
        is_signed: bool,
    },
    /// Fills `rdx` with the sign of `rax`.
    SpreadSign,
    Exchange,
    ExchangeAndAdd,
    CompareAndExchange,
    Set(Condition),
    MoveIf(Condition),
    JumpIf(Condition),
    Jump,
    Call,
    Return,
    Push,
    Leave,
    Nothing,
    Undefined,
    /// Moves the lowest `bits`. In a vector register, it clears the rest.
    MoveVector {
        bits: u8,
        needs_alignment: bool,
    },
    EachLane {
        bits: u8,
        compute: OnLane,
    },
    /// Scalar floating-point arithmetic, which leaves the other lanes as they are.
    FirstLane {
        bits: u8,
        compute: OnLane,
    },
    /// Shifts each lane by the same count.
    ShiftLanes {
        bits: u8,
        compute: OnLane,
    },
    WholeVector {
        source_bits: u8,
        compute: OnVector,
    },
    CompareFloats {
        bits: u8,
    },
    /// Stands for a whole function of a library.
    Library(Import),
    /// Stands for the library's code that called the program.
    ReturnToLibrary,
}

impl Instruction {
    pub fn without_operands(operation: Operation) -> Instruction {
        let none = Operand::Immediate(0);
        Instruction { operation, bits: 64, constant: 0, source: none, destination: none }
    }

    /// What the instruction writes to, apart from the flags and the stack pointer. What a callee writes is not included.
    pub fn targets(&self) -> Vec<Operand> {
        use Operation::*;
        let [rax, rdx, rbp] = [Register::RAX, Register::RDX, Register::RBP].map(Operand::Register);
        match self.operation {
            MultiplyWide { .. } | Divide { .. } => vec![rax, rdx],
            SpreadSign => vec![rdx],
            Exchange | ExchangeAndAdd => vec![self.destination, self.source],
            CompareAndExchange => vec![self.destination, rax],
            Leave => vec![rbp],
            Compare(_)
            | CompareFloats { .. }
            | JumpIf(_)
            | Jump
            | Call
            | Return
            | Push
            | Nothing
            | Undefined
            | Library(_)
            | ReturnToLibrary => Vec::new(),
            _ => vec![self.destination],
        }
    }

    /// Returns `None` if the simulator has no such instruction.
    pub(super) fn read(line: &str, symbols: &Symbols<'_>) -> Option<Instruction> {
        // With a single thread, every instruction is atomic already. `rep` only makes `bsf` faster.
        let line = line.trim_start_matches("lock ").trim_start_matches("rep ");
        let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
        let is_jump = name.starts_with('j') || name == "call";
        let (mut operands, mut register_bits) = (Vec::new(), None);
        for text in split_operands(rest) {
            operands.push(match text.strip_prefix('*') {
                Some(indirect) => read_operand(indirect, symbols)?,
                None if is_jump => Operand::Immediate(symbols.evaluate(text)?),
                None => read_operand(text, symbols)?,
            });
            register_bits = read_register(text).map(|(_, bits)| bits).or(register_bits);
        }

        // `movq` is in both tables. A conversion from memory to an integer register names no vector register.
        let has_vector = operands.iter().any(|it| matches!(it, Operand::Vector(_)));
        let (operation, named_bits) = if has_vector || name.starts_with("cvt") {
            (vectors::named(name, &operands)?, None)
        } else {
            integers::named(name, operands.len())?
        };
        let bits = named_bits.or(register_bits).unwrap_or(64);
        let (constant, source, destination) = match operands[..] {
            [] => return Some(Instruction { bits, ..Instruction::without_operands(operation) }),
            [only] => (0, only, only),
            [source, destination] => (0, source, destination),
            [Operand::Immediate(constant), source, destination] => (constant, source, destination),
            _ => return None,
        };
        Some(Instruction { operation, bits, constant, source, destination })
    }
}

/// A general-purpose register, and the width that its name stands for.
fn read_register(text: &str) -> Option<(Register, u8)> {
    let name = text.strip_prefix('%')?;
    for (names, number) in REGISTERS.iter().zip(0..) {
        if let Some(position) = names.iter().position(|&it| it == name) {
            return Some((Register(number), 64 >> position));
        }
    }
    None
}

fn read_operand(text: &str, symbols: &Symbols<'_>) -> Option<Operand> {
    if let Some(number) = text.strip_prefix('$') {
        return symbols.evaluate(number).map(Operand::Immediate);
    }
    if let Some(number) = text.strip_prefix("%xmm") {
        return number.parse().ok().map(|number| Operand::Vector(Register(number)));
    }
    if let Some((register, _)) = read_register(text) {
        return Some(Operand::Register(register));
    }
    // There is only one thread. Its pointer is 0, so a thread-local variable's offset is simply its address.
    if text == "%fs:0" {
        return Some(Operand::Immediate(0));
    }

    let (displacement, registers) = text.strip_suffix(')')?.rsplit_once('(')?;
    let number = if displacement.is_empty() { 0 } else { symbols.evaluate(displacement)? };
    // This would read a symbol's address from the global offset table, but here the address is known already.
    if displacement.ends_with("@GOTPCREL") || displacement.ends_with("@GOTTPOFF") {
        return Some(Operand::Immediate(number));
    }
    let register = |text| read_register(text).map(|(register, _)| register);
    let (base, index, scale) = match Vec::from_iter(registers.split(','))[..] {
        // The real assembler would subtract the instruction's address, for the processor to add again.
        ["%rip"] => (None, None, 1),
        [base] => (Some(register(base)?), None, 1),
        [base, index] => (Some(register(base)?), Some(register(index)?), 1),
        [base, index, scale] => {
            (Some(register(base)?), Some(register(index)?), scale.parse().ok()?)
        }
        _ => return None,
    };
    Some(Operand::Memory(Address { base, index, scale, displacement: number }))
}
