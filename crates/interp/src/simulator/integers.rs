//! The instructions on general-purpose registers: their names, their results and their flags.
//!
//! Where the processor's manual leaves a flag undefined, it keeps its old value here.

use super::instruction::Operation::*;
use super::instruction::{Condition, Operation};
use crate::words::{cut, signed};

/// The flags that the back end's conditions read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flags {
    /// The result does not fit as an unsigned number.
    pub carry: bool,
    /// The result does not fit as a signed number.
    pub overflow: bool,
    pub zero: bool,
    pub sign: bool,
}

/// Each of these names may be followed by a letter for the width, as in `addq`.
const OPERATIONS: &[(&str, Operation)] = &[
    ("mov", Move),
    ("movabs", Move),
    ("movzb", Extend { from: 8, is_signed: false }),
    ("movzw", Extend { from: 16, is_signed: false }),
    ("movsb", Extend { from: 8, is_signed: true }),
    ("movsw", Extend { from: 16, is_signed: true }),
    ("movsl", Extend { from: 32, is_signed: true }),
    ("lea", LoadAddress),
    ("add", Compute(add)),
    ("sub", Compute(subtract)),
    ("adc", Compute(|flags, left, right, bits| with_carry(add, flags, left, right, bits))),
    ("sbb", Compute(|flags, left, right, bits| with_carry(subtract, flags, left, right, bits))),
    ("cmp", Compare(subtract)),
    ("imul", Compute(multiply)),
    ("mul", MultiplyWide { is_signed: false }),
    ("idiv", Divide { is_signed: true }),
    ("div", Divide { is_signed: false }),
    ("and", Compute(|flags, left, right, bits| flags.after_logic(left & right, bits))),
    ("test", Compare(|flags, left, right, bits| flags.after_logic(left & right, bits))),
    ("or", Compute(|flags, left, right, bits| flags.after_logic(left | right, bits))),
    ("xor", Compute(|flags, left, right, bits| flags.after_logic(left ^ right, bits))),
    ("shl", Compute(shift_left)),
    ("shr", Compute(|flags, value, count, bits| shift_right(flags, value.into(), count, bits))),
    (
        "sar",
        Compute(|flags, value, count, bits| {
            shift_right(flags, signed(value, bits).into(), count, bits)
        }),
    ),
    ("rol", Compute(rotate_left)),
    ("ror", Compute(rotate_right)),
    ("bsf", Compute(|_, _, value, bits| value.trailing_zeros().min(bits.into()).into())),
    ("bsr", Compute(|_, old, value, _| value.checked_ilog2().map_or(old, u64::from))),
    ("bswap", Compute(|_, value, _, bits| value.swap_bytes() >> (64 - bits))),
    ("xchg", Exchange),
    ("xadd", ExchangeAndAdd),
    ("cmpxchg", CompareAndExchange),
    ("jmp", Jump),
    ("call", Call),
    ("ret", Return),
    ("push", Push),
    ("leave", Leave),
    ("mfence", Nothing),
    ("ud2", Undefined),
];

/// "Below" and "above" compare unsigned numbers, and "less" and "greater" compare signed ones.
const CONDITIONS: &[(&str, Condition)] = &[
    ("e", |flags| flags.zero),
    ("ne", |flags| !flags.zero),
    ("b", |flags| flags.carry),
    ("ae", |flags| !flags.carry),
    ("be", |flags| flags.carry || flags.zero),
    ("a", |flags| !flags.carry && !flags.zero),
    ("l", |flags| flags.sign != flags.overflow),
    ("ge", |flags| flags.sign == flags.overflow),
    ("le", |flags| flags.sign != flags.overflow || flags.zero),
    ("g", |flags| flags.sign == flags.overflow && !flags.zero),
];

/// The operation with this name and number of operands, and its width if the name gives that.
pub fn named(name: &str, operands: usize) -> Option<(Operation, Option<u8>)> {
    match name {
        "cltd" => return Some((SpreadSign, Some(32))),
        "cqto" => return Some((SpreadSign, Some(64))),
        _ if let Some(operation) = without_width(name, operands) => return Some((operation, None)),
        _ => {}
    }
    for (letter, bits) in [('b', 8), ('w', 16), ('l', 32), ('q', 64)] {
        if let Some(stem) = name.strip_suffix(letter) {
            return Some((without_width(stem, operands)?, Some(bits)));
        }
    }
    None
}

fn without_width(name: &str, operands: usize) -> Option<Operation> {
    let condition = |prefix| look_up(CONDITIONS, name.strip_prefix(prefix)?);
    match (name, operands) {
        ("imul", 1) => Some(MultiplyWide { is_signed: true }),
        ("imul", 3) => Some(MultiplyByConstant),
        _ if let Some(holds) = condition("j") => Some(JumpIf(holds)),
        _ if let Some(holds) = condition("set") => Some(Set(holds)),
        _ if let Some(holds) = condition("cmov") => Some(MoveIf(holds)),
        _ => look_up(OPERATIONS, name),
    }
}

pub fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|row| row.0 == name).map(|row| row.1)
}

impl Flags {
    /// Sets the flags that depend only on the result, and returns the result at its width.
    fn after(&mut self, result: u64, bits: u8) -> u64 {
        let result = cut(result, bits);
        (self.zero, self.sign) = (result == 0, signed(result, bits) < 0);
        result
    }

    fn after_logic(&mut self, result: u64, bits: u8) -> u64 {
        (self.carry, self.overflow) = (false, false);
        self.after(result, bits)
    }
}

pub fn add(flags: &mut Flags, left: u64, right: u64, bits: u8) -> u64 {
    let sum = flags.after(left.wrapping_add(right), bits);
    flags.carry = sum < left;
    // The sum's sign differs from that of both operands.
    flags.overflow = signed((left ^ sum) & (right ^ sum), bits) < 0;
    sum
}

pub fn subtract(flags: &mut Flags, left: u64, right: u64, bits: u8) -> u64 {
    let difference = flags.after(left.wrapping_sub(right), bits);
    flags.carry = left < right;
    // The operands' signs differ, and the difference does not have the left one's.
    flags.overflow = signed((left ^ right) & (left ^ difference), bits) < 0;
    difference
}

/// Adds or subtracts `right`, and then the carry. If both steps overflow, the second undoes the first.
fn with_carry(
    operation: fn(&mut Flags, u64, u64, u8) -> u64,
    flags: &mut Flags,
    left: u64,
    right: u64,
    bits: u8,
) -> u64 {
    let mut first = Flags::default();
    let partial = operation(&mut first, left, right, bits);
    let result = operation(flags, partial, flags.carry.into(), bits);
    flags.carry |= first.carry;
    flags.overflow ^= first.overflow;
    result
}

pub fn multiply(flags: &mut Flags, left: u64, right: u64, bits: u8) -> u64 {
    let exact = i128::from(signed(left, bits)) * i128::from(signed(right, bits));
    flags.overflow = exact != i128::from(signed(exact as u64, bits));
    flags.carry = flags.overflow;
    exact as u64
}

/// The processor uses only the lowest five bits of a count, or six for a 64-bit operand.
fn masked(count: u64, bits: u8) -> u64 {
    count & if bits == 64 { 63 } else { 31 }
}

/// The carry is the last bit that was shifted out. A count of 0 changes no flag.
fn shift_left(flags: &mut Flags, value: u64, count: u64, bits: u8) -> u64 {
    if masked(count, bits) == 0 {
        return value;
    }
    let shifted = u128::from(value) << masked(count, bits);
    flags.carry = shifted >> bits & 1 == 1;
    flags.after(shifted as u64, bits)
}

/// `value` has been extended already, with zeros or with its sign.
fn shift_right(flags: &mut Flags, value: i128, count: u64, bits: u8) -> u64 {
    if masked(count, bits) == 0 {
        return value as u64;
    }
    flags.carry = value >> (masked(count, bits) - 1) & 1 == 1;
    flags.after((value >> masked(count, bits)) as u64, bits)
}

fn rotated_left(value: u64, count: u64, bits: u8) -> u64 {
    let shifted = u128::from(value) << (count % u64::from(bits));
    cut((shifted | shifted >> bits) as u64, bits)
}

/// The carry is the last bit that went around.
fn rotate_left(flags: &mut Flags, value: u64, count: u64, bits: u8) -> u64 {
    let result = rotated_left(value, count, bits);
    if masked(count, bits) != 0 {
        flags.carry = result & 1 == 1;
    }
    result
}

fn rotate_right(flags: &mut Flags, value: u64, count: u64, bits: u8) -> u64 {
    let result = rotated_left(value, count.wrapping_neg(), bits);
    if masked(count, bits) != 0 {
        flags.carry = signed(result, bits) < 0;
    }
    result
}
