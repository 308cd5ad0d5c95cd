//! Addresses, and what constant memory holds.

use super::cast;
use crate::ir::{
    Address, Aggregate, BinaryOp, CastOp, Constant, Contents, Int, Module, Symbol, Type, Value,
};

/// Adds a number to an address that has been made an integer, or finds the distance between two.
pub fn address_arithmetic(op: BinaryOp, left: Constant, right: Constant) -> Option<Constant> {
    use Constant::AddressBits;
    match (op, left, right) {
        (BinaryOp::Add, AddressBits(address), Constant::Int(step)) => {
            Some(AddressBits(address.plus(step.signed() as i64)))
        }
        (BinaryOp::Sub, AddressBits(address), Constant::Int(step)) => {
            Some(AddressBits(address.plus(step.signed().wrapping_neg() as i64)))
        }
        (BinaryOp::Sub, AddressBits(one), AddressBits(other)) if one.symbol == other.symbol => {
            Some(Constant::int(64, one.offset.wrapping_sub(other.offset)))
        }
        _ => None,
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
                let (field_offset, field) = types.member(ty, index?.as_count())?;
                (offset, ty) = (offset.wrapping_add(field_offset as i64), field);
                continue;
            }
        }
        let scale = types.size(ty) as i64;
        match index {
            Some(index) => {
                offset = offset.wrapping_add((index.signed() as i64).wrapping_mul(scale))
            }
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
        _ => (0..types.member_count(ty))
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
