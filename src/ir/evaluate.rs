//! What each operation computes. Constant folding and the interpreter both ask here, so they
//! cannot disagree.

use std::cmp::Ordering;

use super::{
    Address, Aggregate, BinaryOp, CastOp, Comparison, Constant, Contents, Float, FloatComparison,
    FloatOp, Inst, Int, Linkage, Module, Op, Symbol, Type, Value,
};

/// The result of an instruction whose operands are these constants, if it is itself a constant.
/// Flags such as `nsw` are ignored: where one is broken, any result is right.
pub fn fold(module: &Module, inst: Inst, operands: &[Constant]) -> Option<Constant> {
    let ty = module[inst].ty;
    let or_poison = |result: Option<Constant>| Some(result.unwrap_or(Constant::Poison(ty)));
    match (&module[inst].op, operands) {
        (&Op::Binary(op, _), &[Constant::Int(left), Constant::Int(right)]) => {
            or_poison(binary(op, left, right).map(Constant::Int))
        }
        (&Op::Compare(test), &[left, right]) => {
            compare_constants(module, test, left, right).map(Constant::bool)
        }
        (&Op::FloatBinary(op), &[Constant::Float(left), Constant::Float(right)]) => {
            Some(Constant::Float(float_binary(op, left, right)))
        }
        (&Op::FloatCompare(test), &[Constant::Float(left), Constant::Float(right)]) => {
            Some(Constant::bool(float_compare(test, left, right)))
        }
        (Op::FloatNegate, &[Constant::Float(value)]) => {
            Some(Constant::from_bits(ty, value.bits() ^ (1 << (ty.bits() - 1))))
        }
        (&Op::Cast(op, _), &[value]) => cast(op, value, ty),
        (Op::Select, &[Constant::Int(condition), if_true, if_false]) => {
            Some(if condition.is_zero() { if_false } else { if_true })
        }
        (Op::Freeze, &[value]) => (!value.is_undefined()).then_some(value),
        (&Op::ElementPointer(source, _), &[Constant::Address(base), ref indices @ ..]) => {
            let offset = constant_offset(module, source, indices)?;
            Some(Constant::Address(Address { offset: base.offset.wrapping_add(offset), ..base }))
        }
        (Op::Load(access), &[Constant::Address(address)]) if !access.volatile => {
            load(module, address, ty)
        }
        _ => None,
    }
}

/// `None` where LLVM defines no result: a division by zero or with overflow, or too long a shift.
pub fn binary(op: BinaryOp, left: Int, right: Int) -> Option<Int> {
    let width = left.width();
    let (first, second) = (left.unsigned(), right.unsigned());
    let overflows = left == Int::signed_min(width) && right.is_all_ones();
    let bits = match op {
        _ if op.is_division() && second == 0 => return None,
        _ if op.is_shift() && second >= width.into() => return None,
        BinaryOp::SDiv | BinaryOp::SRem if overflows => return None,
        BinaryOp::Add => first.wrapping_add(second),
        BinaryOp::Sub => first.wrapping_sub(second),
        BinaryOp::Mul => first.wrapping_mul(second),
        BinaryOp::UDiv => first / second,
        BinaryOp::URem => first % second,
        BinaryOp::SDiv => (left.signed() / right.signed()) as u64,
        BinaryOp::SRem => (left.signed() % right.signed()) as u64,
        BinaryOp::Shl => first << second,
        BinaryOp::LShr => first >> second,
        BinaryOp::AShr => (left.signed() >> second) as u64,
        BinaryOp::And => first & second,
        BinaryOp::Or => first | second,
        BinaryOp::Xor => first ^ second,
    };
    Some(Int::new(width, bits))
}

/// The result where one known operand settles it, whatever the other is, as in `x * 0`.
pub fn absorb(op: BinaryOp, left: Option<Int>, right: Option<Int>) -> Option<Constant> {
    use BinaryOp::*;
    let known = left.or(right)?;
    let (width, on_right) = (known.width(), left.is_none());
    let too_long = op.is_shift() && known.unsigned() >= width.into();
    match op {
        _ if on_right && (too_long || op.is_division() && known.is_zero()) => {
            Some(Constant::Poison(Type::Int(width)))
        }
        Mul | And if known.is_zero() => Some(Constant::Int(known)),
        Or if known.is_all_ones() => Some(Constant::Int(known)),
        URem | SRem if on_right && known.unsigned() == 1 => Some(Constant::int(width, 0)),
        SRem if on_right && known.is_all_ones() => Some(Constant::int(width, 0)),
        AShr if !on_right && known.is_all_ones() => Some(Constant::Int(known)),
        _ if !on_right && known.is_zero() && (op.is_division() || op.is_shift()) => {
            Some(Constant::Int(known))
        }
        _ => None,
    }
}

/// Whether `x op right` is always `x`.
pub fn is_neutral(op: BinaryOp, right: Int) -> bool {
    match op {
        BinaryOp::Mul | BinaryOp::UDiv | BinaryOp::SDiv => right.unsigned() == 1,
        BinaryOp::And => right.is_all_ones(),
        BinaryOp::URem | BinaryOp::SRem => false,
        _ => right.is_zero(),
    }
}

pub fn compare(test: Comparison, left: Int, right: Int) -> bool {
    let order = if test.is_signed() {
        left.signed().cmp(&right.signed())
    } else {
        left.unsigned().cmp(&right.unsigned())
    };
    match test {
        Comparison::Eq => order.is_eq(),
        Comparison::Ne => order.is_ne(),
        Comparison::Ult | Comparison::Slt => order.is_lt(),
        Comparison::Ule | Comparison::Sle => order.is_le(),
        Comparison::Ugt | Comparison::Sgt => order.is_gt(),
        Comparison::Uge | Comparison::Sge => order.is_ge(),
    }
}

/// A `float` operation is done in `double` and rounded again, which for these operations gives the
/// same result as rounding once.
fn float_binary(op: FloatOp, left: Float, right: Float) -> Float {
    let (first, second) = (left.number(), right.number());
    let result = match op {
        FloatOp::Add => first + second,
        FloatOp::Sub => first - second,
        FloatOp::Mul => first * second,
        FloatOp::Div => first / second,
        FloatOp::Rem => first % second,
    };
    // Processors differ in which NaN they make.
    Float::new(left.ty(), if result.is_nan() { f64::from_bits(0x7ff8 << 48) } else { result })
}

fn float_compare(test: FloatComparison, left: Float, right: Float) -> bool {
    let outcome = match left.number().partial_cmp(&right.number()) {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    };
    test as u8 & outcome != 0
}

pub fn cast(op: CastOp, value: Constant, to: Type) -> Option<Constant> {
    let from_number = |number: i128| match to {
        Type::Float => Constant::Float(Float::Single((number as f32).to_bits())),
        _ => Constant::Float(Float::new(to, number as f64)),
    };
    Some(match (op, value) {
        (_, Constant::Poison(_)) => Constant::Poison(to),
        (CastOp::SExt, Constant::Int(int)) => Constant::from_bits(to, int.signed() as u64),
        (CastOp::SiToFp, Constant::Int(int)) => from_number(int.signed().into()),
        (CastOp::UiToFp, Constant::Int(int)) => from_number(int.unsigned().into()),
        (CastOp::FpExt | CastOp::FpTrunc, Constant::Float(float)) => {
            Constant::Float(Float::new(to, float.number()))
        }
        (CastOp::FpToSi | CastOp::FpToUi, Constant::Float(float)) => {
            let whole = float.number() as i128;
            let int = Int::wrapping(to.bits(), whole);
            let kept: i128 =
                if op == CastOp::FpToSi { int.signed().into() } else { int.unsigned().into() };
            let fits = kept == whole && !float.number().is_nan();
            if fits { Constant::Int(int) } else { Constant::Poison(to) }
        }
        _ if let Some(bits) = value.bits() => Constant::from_bits(to, bits),
        (CastOp::PtrToInt, Constant::Address(address)) if to == Type::I64 => {
            Constant::AddressBits(address)
        }
        (CastOp::IntToPtr, Constant::AddressBits(address)) => Constant::Address(address),
        (CastOp::Bitcast, Constant::Undef(_)) => Constant::Undef(to),
        (CastOp::Bitcast, _) if !to.is_float() => value,
        _ => return None,
    })
}

/// Compares integers, or addresses as far as that can be done before the program is loaded.
pub fn compare_constants(
    module: &Module,
    test: Comparison,
    left: Constant,
    right: Constant,
) -> Option<bool> {
    let (left, right) = match (left, right) {
        (Constant::Int(left), Constant::Int(right)) => return Some(compare(test, left, right)),
        (Constant::Address(left), Constant::Address(right)) => (left, right),
        _ => return None,
    };
    let by_number = |left, right| compare(test, Int::new(64, left), Int::new(64, right));
    let in_bounds = |address| module.is_in_bounds(address);
    let has_own_address = |symbol| {
        let may_share = match symbol {
            Symbol::Func(func) => module[func].unnamed_address,
            Symbol::Global(it) => {
                module[it].unnamed_address || module.types().size(module[it].ty) == 0
            }
        };
        !may_share && !module.linkage_of(symbol).is_interposable()
    };
    let above_null = |address: Address, other: Address| {
        let exists = |symbol| module.linkage_of(symbol) != Linkage::ExternWeak;
        other.offset == 0 && in_bounds(address) && address.symbol.is_some_and(exists)
    };
    let (left_offset, right_offset) = (left.offset as u64, right.offset as u64);
    match (left.symbol, right.symbol) {
        (None, None) => Some(by_number(left_offset, right_offset)),
        _ if left == right => Some(by_number(0, 0)),
        _ if test.is_signed() => None,
        (Some(one), Some(other)) if one == other => {
            let ordered = test.is_equality() || (in_bounds(left) && in_bounds(right));
            ordered.then(|| by_number(left_offset, right_offset))
        }
        (Some(one), Some(other)) => {
            let distinct = has_own_address(one) && has_own_address(other);
            let at_starts = left.offset == 0 && right.offset == 0;
            (test.is_equality() && distinct && at_starts).then(|| by_number(0, 1))
        }
        (Some(_), None) => above_null(left, right).then(|| by_number(1, 0)),
        (None, Some(_)) => above_null(right, left).then(|| by_number(0, 1)),
    }
}

/// A `getelementptr` as arithmetic: base + `offset` + the sum of each index times its scale.
pub struct AddressSum {
    pub offset: i64,
    pub terms: Vec<(Value, i64)>,
}

/// `None` if the indices do not fit the type.
pub fn address_sum(module: &Module, source: Type, indices: &[Value]) -> Option<AddressSum> {
    let mut terms = Vec::new();
    let known = indices.iter().map(|&index| module.int_of(index));
    let offset = walk_indices(module, source, known, |at, scale| terms.push((indices[at], scale)))?;
    Some(AddressSum { offset, terms })
}

/// The bytes that a `getelementptr` with these constant indices adds to its base.
pub fn constant_offset(module: &Module, source: Type, indices: &[Constant]) -> Option<i64> {
    let mut all_known = true;
    let known = indices.iter().map(|index| index.as_int());
    walk_indices(module, source, known, |_, _| all_known = false).filter(|_| all_known)
}

/// Adds up the known indices, and tells `variable` the position and scale of each other one.
fn walk_indices(
    module: &Module,
    source: Type,
    indices: impl Iterator<Item = Option<Int>>,
    mut variable: impl FnMut(usize, i64),
) -> Option<i64> {
    let types = module.types();
    let (mut offset, mut ty) = (0_i64, source);
    for (position, index) in indices.enumerate() {
        if position > 0 {
            if let Aggregate::Array { element, .. } = types.aggregate(ty)? {
                ty = *element;
            } else {
                let (field_offset, field) = types.member(ty, index?.unsigned())?;
                (offset, ty) = (offset.wrapping_add(field_offset as i64), field);
                continue;
            }
        }
        let scale = types.size(ty) as i64;
        match index {
            Some(index) => offset = offset.wrapping_add(index.signed().wrapping_mul(scale)),
            None => variable(position, scale),
        }
    }
    Some(offset)
}

/// Reads a scalar from a `constant` global.
pub fn load(module: &Module, address: Address, ty: Type) -> Option<Constant> {
    let Some(Symbol::Global(global)) = address.symbol else { return None };
    let variable = &module[global];
    let fixed = variable.constant && !variable.linkage.is_interposable() && !ty.is_aggregate();
    let initializer = variable.initializer.filter(|_| fixed)?;
    let size = module.types().size(variable.ty) as i64;
    if address.offset >= size || address.offset <= -(ty.stored_bytes() as i64) {
        return Some(Constant::Poison(ty));
    }
    let offset = u64::try_from(address.offset).ok()?;
    if let Some((found, 0)) = scalar_at(module, initializer, offset) {
        match (module.type_of_constant(found), ty) {
            (stored, _) if stored == ty => return Some(found),
            (Type::Ptr, Type::I64) => return cast(CastOp::PtrToInt, found, ty),
            (Type::I64, Type::Ptr) => return cast(CastOp::IntToPtr, found, ty),
            _ => {}
        }
    }
    let bits = (0..ty.stored_bytes() as u64).try_fold(0, |bits, index| {
        let byte = match scalar_at(module, initializer, offset + index) {
            Some((scalar, within)) if !scalar.is_undefined() => scalar.bits()? >> (8 * within),
            _ => 0,
        };
        Some(bits | (byte & 0xff) << (8 * index))
    })?;
    Some(Constant::from_bits(ty, bits))
}

/// The scalar of a constant that holds a byte, and how far into the scalar that byte is.
/// `None` for padding and for zero-filled parts.
pub fn scalar_at(module: &Module, constant: Constant, offset: u64) -> Option<(Constant, u64)> {
    let types = module.types();
    let ty = module.type_of_constant(constant);
    if !ty.is_aggregate() {
        return (offset < ty.stored_bytes() as u64).then_some((constant, offset));
    }
    let index = match types.aggregate(ty)? {
        Aggregate::Array { element, .. } => offset.checked_div(types.size(*element))?,
        Aggregate::Struct { .. } => (0..types.member_count(ty))
            .rfind(|&index| types.member(ty, index).is_some_and(|(start, _)| start <= offset))?,
    };
    let (start, member_type) = types.member(ty, index)?;
    let member = match constant {
        Constant::Composite(id) => match &module[id].contents {
            Contents::Zeros => return None,
            Contents::Bytes(bytes) => Constant::int(8, bytes[index as usize].into()),
            Contents::Members(members) => members[index as usize],
        },
        _ => Constant::Undef(member_type),
    };
    scalar_at(module, member, offset - start)
}

/// Calls `found` with the offset of each scalar in a constant that is not surely zero.
pub fn for_each_scalar(
    module: &Module,
    constant: Constant,
    offset: u64,
    found: &mut impl FnMut(u64, Constant),
) {
    match constant {
        Constant::Composite(id) => match &module[id].contents {
            Contents::Zeros => {}
            Contents::Bytes(bytes) => (offset..)
                .zip(bytes)
                .for_each(|(at, &byte)| found(at, Constant::int(8, byte.into()))),
            Contents::Members(members) => {
                let starts = (0..).map_while(|index| module.types().member(module[id].ty, index));
                for (&member, (start, _)) in members.iter().zip(starts) {
                    for_each_scalar(module, member, offset + start, found);
                }
            }
        },
        Constant::Undef(_) | Constant::Poison(_) => {}
        scalar => found(offset, scalar),
    }
}
