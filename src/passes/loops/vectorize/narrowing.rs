//! How few bits a lane can do with. C turns every `char` into an `int`, but a register holds four times as
//! many lanes of a byte.

use crate::ir::{
    BinaryOp, CastOp, Combination, Comparison, Inst, Intrinsic, Module, Op, Signedness, Type, Value,
};

const MAX_DEPTH: u32 = 5;

/// The narrowest lane with so many bits.
pub fn lane_with(bits: u32) -> Type {
    Type::Int(bits.next_power_of_two().clamp(8, 64) as u8)
}

/// The narrowest lane that holds each of these whole, as a signed number.
pub fn lane_for(module: &Module, values: &[Value]) -> Type {
    match module.type_of(values[0]) {
        Type::Int(8..) => lane_with(
            values.iter().map(|&it| signed_bits(module, it, MAX_DEPTH)).max().unwrap_or(0),
        ),
        other => other,
    }
}

/// It trusts no flag and no range: a lane holds values, such as part of a sum, that the old loop never had.
fn signed_bits(module: &Module, value: Value, depth: u32) -> u32 {
    use BinaryOp::*;
    let all = u32::from(module.type_of(value).bits());
    if let Some(int) = module.int_of(value) {
        return 129 - (int.signed() ^ (int.signed() >> 127)).leading_zeros();
    }
    let Some(data) = module.definition(value).filter(|_| depth > 0) else { return all };
    let of = |slot: usize| signed_bits(module, data.operands[slot], depth - 1);
    let constant = || module.int_of(data.operands[1]).map(|it| it.signed());
    let needed = match data.op {
        Op::Cast(CastOp::ZExt, _) => u32::from(module.type_of(data.operands[0]).bits()) + 1,
        Op::Cast(CastOp::SExt, _) => of(0),
        Op::Binary(Add | Sub, _) => of(0).max(of(1)) + 1,
        Op::Binary(Mul, _) => of(0) + of(1),
        Op::Binary(And, _) if constant().is_some_and(|it| it >= 0) => of(1),
        Op::Binary(And | Or | Xor, _) => of(0).max(of(1)),
        Op::Binary(AShr, _) => of(0),
        Op::Select => of(1).max(of(2)),
        _ => all,
    };
    needed.min(all)
}

/// If it gives the lesser or the greater of two integers: which, and the two.
pub fn extreme(module: &Module, inst: Inst) -> Option<(Combination, [Value; 2])> {
    use Comparison::*;
    let data = &module[inst];
    match module.intrinsic_called(inst) {
        Some(Intrinsic::Min(reading)) => {
            return Some((Combination::Min(reading), [data.operands[0], data.operands[1]]));
        }
        Some(Intrinsic::Max(reading)) => {
            return Some((Combination::Max(reading), [data.operands[0], data.operands[1]]));
        }
        _ => {}
    }
    let (Op::Select, &[condition, left, right], Type::Int(8..)) =
        (&data.op, &data.operands[..], data.ty)
    else {
        return None;
    };
    let compare = module.definition(condition)?;
    let test = match compare.op {
        Op::Compare(test) if compare.operands[..] == [left, right] => test,
        Op::Compare(test) if compare.operands[..] == [right, left] => test.mirrored(),
        _ => return None,
    };
    let reading = if test.is_signed() { Signedness::Signed } else { Signedness::Unsigned };
    match test {
        Slt | Sle | Ult | Ule => Some((Combination::Min(reading), [left, right])),
        Sgt | Sge | Ugt | Uge => Some((Combination::Max(reading), [left, right])),
        Eq | Ne => None,
    }
}
