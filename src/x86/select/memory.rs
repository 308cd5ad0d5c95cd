//! Selects stack slots, addresses, loads and stores.

use super::Selector;
use crate::ir::evaluate::AddressSum;
use crate::ir::{BinaryOp, Inst, Op, Type, Use, Value};
use crate::machine::{Address, Base, Class, Operand, Operation, Slot, SlotInfo};

/// The stack pointer is always a multiple of this.
const STACK_ALIGNMENT: u64 = 16;
/// A longer copy or fill is left to the C library.
const MAX_UNROLLED: u64 = 64;

impl Selector<'_> {
    /// The place in the frame of an `alloca` that can have one.
    pub(super) fn frame_slot(&mut self, inst: Inst) -> Option<Slot> {
        let Op::Alloca { ty, alignment } = self.module[inst].op else { return None };
        let alignment = alignment.unwrap_or(self.module.types().alignment(ty));
        let size = self.module.fixed_alloca_size(inst).filter(|_| alignment <= STACK_ALIGNMENT)?;
        let info = SlotInfo { size, alignment, value: Some(inst.into()) };
        Some(*self.slots.entry(inst).or_insert_with(|| self.code.slots.push(info)))
    }

    pub(super) fn grow_stack(&mut self, inst: Inst, ty: Type, alignment: Option<u64>) {
        let count = self.module[inst]
            .operands
            .first()
            .map_or(Operand::Immediate(1), |&count| self.operand(count));
        let bytes = self.wide(
            BinaryOp::Mul,
            count,
            Operand::Immediate(self.module.types().size(ty) as i64),
        );
        let alignment = alignment.unwrap_or(1).max(STACK_ALIGNMENT);
        let address = self.make(Class::General, Operation::GrowStack { alignment }, [bytes]);
        self.define(inst.into(), &[address]);
    }

    fn sum_of(&self, inst: Inst) -> Option<AddressSum> {
        self.module.address_sum(inst.into())
    }

    /// A `getelementptr` that x86 can do in passing, and that is only ever loaded from or stored to,
    /// as it is or with a constant added.
    pub(super) fn is_addressing_mode(&self, inst: Inst) -> bool {
        let module = self.module;
        let is_access = |place: Use| match (&module[place.user].op, place.slot()) {
            (Op::Load(_), 0) => true,
            (Op::Store(access), 1) => access.atomic.is_none(),
            _ => false,
        };
        let is_field = |place: Use| {
            place.slot() == 0
                && self.sum_of(place.user).is_some_and(|sum| sum.terms.is_empty())
                && module.uses(place.user).all(is_access)
        };
        let fits = |sum: AddressSum| match sum.terms[..] {
            [] => true,
            [(index, 1 | 2 | 4 | 8)] => module.type_of(index) == Type::I64,
            _ => false,
        };
        self.sum_of(inst).is_some_and(fits)
            && module.uses(inst).all(|it| is_access(it) || is_field(it))
    }

    pub(super) fn element_pointer(&mut self, inst: Inst) {
        let address = match self.element_address(inst) {
            Address { base: Base::Temp(temp), index: None, displacement: 0 } => Operand::Temp(temp),
            address => Operand::Address(address),
        };
        self.define(inst.into(), &[address]);
    }

    fn element_address(&mut self, inst: Inst) -> Address {
        let AddressSum { offset, terms } =
            self.sum_of(inst).expect("the verifier has checked the indices");
        let mut address = self.address_of(self.module[inst].operands[0]);
        for (index, scale) in terms {
            if address.index.is_some() {
                address = Address::at(Base::Temp(self.in_temp(Operand::Address(address))), 0);
            }
            let number = self.operand(index);
            let number = self.extend(number, true, self.module.type_of(index).bits());
            let (number, scale) = match scale {
                1 | 2 | 4 | 8 => (number, scale as u8),
                _ => (self.wide(BinaryOp::Mul, number, Operand::Immediate(scale)), 1),
            };
            address.index = Some((self.in_temp(number), scale));
        }
        self.displaced(address, offset)
    }

    pub(super) fn displaced(&mut self, address: Address, offset: i64) -> Address {
        // The frame adds an offset of its own, so there must be room to spare.
        match i32::try_from(offset.wrapping_add(address.displacement.into())) {
            Ok(displacement) if displacement.unsigned_abs() < 1 << 29 => {
                Address { displacement, ..address }
            }
            _ => {
                let base = Operand::Temp(self.in_temp(Operand::Address(address)));
                let sum = self.add(base, Operand::Immediate(offset));
                self.address_in(sum)
            }
        }
    }

    pub(super) fn address_in(&mut self, pointer: Operand) -> Address {
        if let Operand::Address(address) = pointer {
            address
        } else {
            Address::at(Base::Temp(self.in_temp(pointer)), 0)
        }
    }

    pub(super) fn address_of(&mut self, pointer: Value) -> Address {
        match pointer {
            Value::Inst(inst) if self.addressing_modes.contains(&inst) => {
                self.element_address(inst)
            }
            _ => {
                let pointer = self.operand(pointer);
                self.address_in(pointer)
            }
        }
    }

    pub(super) fn load_value(&mut self, load: Inst) {
        let address = self.address_of(self.module[load].operands[0]);
        let scalars = self.module.types().scalars(self.module[load].ty);
        let parts: Vec<Operand> =
            scalars.into_iter().map(|(offset, ty)| self.load(address, offset, ty)).collect();
        self.define(load.into(), &parts);
    }

    pub(super) fn store_value(&mut self, value: Value, pointer: Value) {
        let address = self.address_of(pointer);
        let scalars = self.module.types().scalars(self.module.type_of(value));
        for ((offset, ty), part) in scalars.into_iter().zip(self.parts(value)) {
            self.store(address, offset, ty, part);
        }
    }

    /// An integer of 3, 5, 6 or 7 bytes is read in pieces.
    pub(super) fn load(&mut self, base: Address, offset: u64, ty: Type) -> Operand {
        let address = Operand::Address(self.displaced(base, offset as i64));
        let Some((first, rest)) = split(ty) else {
            return self.make(Class::of(ty), Operation::Load(ty), [address]);
        };
        let (low, high) = (
            self.load(base, offset, first),
            self.load(base, offset + first.stored_bytes() as u64, rest),
        );
        let high = self.wide(BinaryOp::Shl, high, Operand::Immediate(first.bits().into()));
        self.wide(BinaryOp::Or, low, high)
    }

    pub(super) fn store(&mut self, base: Address, offset: u64, ty: Type, value: Operand) {
        let address = Operand::Address(self.displaced(base, offset as i64));
        let Some((first, rest)) = split(ty) else {
            return self.emit(Operation::Store(ty), [], [address, value]);
        };
        self.store(base, offset, first, value);
        let high = self.wide(BinaryOp::LShr, value, Operand::Immediate(first.bits().into()));
        self.store(base, offset + first.stored_bytes() as u64, rest, high);
    }

    pub(super) fn copy_memory(&mut self, destination: Operand, source: Operand, length: Operand) {
        let Some(pieces) = unrolled(length) else {
            self.call_library("memcpy", &[destination, source, length], Type::Ptr);
            return;
        };
        let (destination, source) = (self.address_in(destination), self.address_in(source));
        for (offset, ty) in pieces {
            let piece = self.load(source, offset, ty);
            self.store(destination, offset, ty, piece);
        }
    }

    pub(super) fn fill_memory(&mut self, destination: Operand, byte: Operand, length: Operand) {
        match unrolled(length) {
            Some(pieces) if byte == Operand::Immediate(0) => {
                let destination = self.address_in(destination);
                pieces
                    .into_iter()
                    .for_each(|(offset, ty)| self.store(destination, offset, ty, byte));
            }
            _ => _ = self.call_library("memset", &[destination, byte, length], Type::Ptr),
        }
    }
}

/// The largest piece of an integer that one instruction can move, and the rest, if there is any.
fn split(ty: Type) -> Option<(Type, Type)> {
    let first = 8 << ty.stored_bytes().ilog2();
    (!ty.stored_bytes().is_power_of_two()).then(|| (Type::Int(first), Type::Int(ty.bits() - first)))
}

/// The pieces of a short block of memory.
fn unrolled(length: Operand) -> Option<Vec<(u64, Type)>> {
    let Operand::Immediate(length) = length else { return None };
    let length = Some(length as u64).filter(|&length| length <= MAX_UNROLLED)?;
    Some(
        (0..length)
            .step_by(8)
            .map(|offset| (offset, Type::Int(8 * (length - offset).min(8) as u8)))
            .collect(),
    )
}
