//! Selects the instructions that only compute: arithmetic, comparisons, casts and selects.

use phistep_ir::{BinaryOp, CastOp, Comparison, Float, FloatOp, Inst, Int, Op, Type, Use, Value};

use super::patterns::Tree;
use super::{Selector, patterns};
use crate::machine::{Address, Base, Class, Operand, Operation, Size, Test};

impl Selector<'_> {
    /// The parts of the result.
    pub(super) fn compute(&mut self, inst: Inst) -> Vec<Operand> {
        let data = &self.module[inst];
        let (ty, first) = (data.ty, data.operands[0]);
        let tree = self.patterns.roots.get(&inst).copied();
        match &data.op {
            _ if let Some(Tree::Rotation { value, count }) = tree => {
                let inputs = [self.operand(value), Operand::Immediate(count)];
                let rotate = Operation::Rotate { leftward: true, size: size_for(ty.bits()) };
                vec![self.make(Class::General, rotate, inputs)]
            }
            _ if let Some(Tree::ScaledSum { base, index, scale }) = tree => {
                let (base, index) = (self.operand(base), self.operand(index));
                vec![self.scaled_sum(ty.bits(), base, index, scale)]
            }
            Op::Cast(CastOp::Trunc, _)
                if self.temps.contains_key(&first) && self.ignores_upper_bits(inst.into()) =>
            {
                self.parts(first)
            }
            Op::Select => {
                let (test, [left, right]) = self.condition(inst);
                let if_true = self.parts(data.operands[1]);
                let if_false = self.parts(data.operands[2]);
                let arms = if_true.into_iter().zip(if_false).zip(self.scalar_types(ty));
                let select = |((one, other), ty)| {
                    self.make(Class::of(ty), Operation::Select(test), [left, right, one, other])
                };
                arms.map(select).collect()
            }
            Op::ExtractValue(path) => {
                let within = self.module.types().scalar_positions(self.module.type_of(first), path);
                let words = self.parts(first)[within].to_vec();
                if self.is_packed(inst.into()) { self.pack(ty, &words) } else { words }
            }
            Op::InsertValue(path) => {
                let mut parts = self.parts(first);
                let positions = self.module.types().scalar_positions(ty, path);
                parts.splice(positions, self.words(data.operands[1]));
                parts
            }
            Op::Freeze => self.parts(first),
            Op::Compare(_) => {
                let (test, operands) = self.comparison(inst);
                vec![self.make(Class::General, Operation::Set(test), operands)]
            }
            op => {
                let inputs: Vec<Operand> =
                    data.operands.iter().map(|&value| self.operand(value)).collect();
                vec![self.scalar_operation(op, &inputs, self.module.type_of(first), ty)]
            }
        }
    }

    pub(super) fn scalar_operation(
        &mut self,
        op: &Op,
        inputs: &[Operand],
        from: Type,
        to: Type,
    ) -> Operand {
        match *op {
            Op::Binary(op, _) => {
                let [left, right] = self.memory_last([inputs[0], inputs[1]]);
                self.binary(op, to.bits(), left, right)
            }
            Op::FloatBinary(FloatOp::Rem) => {
                self.call_library(if to == Type::Float { "fmodf" } else { "fmod" }, inputs, to)
            }
            Op::FloatBinary(op) => self.float(op, to, inputs[0], inputs[1]),
            Op::FloatCompare(test) => {
                self.make(Class::General, Operation::FloatSet(test, from), [inputs[0], inputs[1]])
            }
            Op::FloatNegate => self.float_bits(BinaryOp::Xor, inputs[0], 1 << (to.bits() - 1)),
            Op::Cast(op, _) => self.cast(op, inputs[0], from, to),
            _ => unreachable!("{op:?} is selected elsewhere"),
        }
    }

    /// An operation on all 64 bits.
    pub(super) fn wide(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        self.binary(op, 64, left, right)
    }

    pub(super) fn add(&mut self, left: Operand, right: Operand) -> Operand {
        self.wide(BinaryOp::Add, left, right)
    }

    /// A width other than 32 or 64 bits is computed in the next larger of those, and then truncated.
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        width: u8,
        mut left: Operand,
        mut right: Operand,
    ) -> Operand {
        use BinaryOp::*;
        if let Operand::Immediate(bits) = right
            && (bits as u64).is_power_of_two()
            && let Some((op, amount)) = match op {
                Mul => Some((Shl, bits.trailing_zeros().into())),
                UDiv => Some((LShr, bits.trailing_zeros().into())),
                URem => Some((And, bits.wrapping_sub(1))),
                _ => None,
            }
        {
            return self.binary(op, width, left, Operand::Immediate(amount));
        }
        let is_native = width == 32 || width == 64;
        if let (Mul, Operand::Temp(_), Operand::Immediate(factor @ (3 | 5 | 9)), true) =
            (op, left, right, is_native)
        {
            return self.scaled_sum(width, left, left, factor as u8 - 1);
        }
        if !is_native && matches!(op, SDiv | SRem | AShr) {
            left = self.extend(left, true, width);
            right = if op == AShr { right } else { self.extend(right, true, width) };
        }
        let result =
            self.make(Class::General, Operation::Arithmetic(op, size_for(width)), [left, right]);
        if is_native || matches!(op, And | Or | Xor | LShr | UDiv | URem) {
            result
        } else {
            self.extend(result, false, width)
        }
    }

    fn scaled_sum(&mut self, width: u8, base: Operand, index: Operand, scale: u8) -> Operand {
        let (base, index) = (Base::Temp(self.in_temp(base)), Some((self.in_temp(index), scale)));
        let address = Operand::Address(Address { base, index, displacement: 0 });
        self.make(Class::General, Operation::Sum(size_for(width)), [address])
    }

    /// Whether every user of an integer reads only the bits of its type, so that the bits above need not be cleared.
    pub(super) fn ignores_upper_bits(&self, value: Value) -> bool {
        let ty = self.module.type_of(value);
        let ignores = |place: Use| match &self.module[place.user].op {
            _ if self.is_wide(place.user) => false,
            Op::Store(access) => access.is_simple() && matches!(ty, Type::Int(8 | 16 | 32)),
            Op::Cast(CastOp::SExt | CastOp::Trunc, _) => true,
            Op::Binary(op, _) => ty == Type::I32 && !op.is_division(),
            Op::Compare(_) => ty == Type::I32,
            _ => false,
        };
        self.module.uses(value).all(ignores)
    }

    /// Sign-extends or zero-extends the low `from` bits to the whole register.
    pub(super) fn extend(&mut self, operand: Operand, signed: bool, from: u8) -> Operand {
        match operand {
            _ if from >= 64 => operand,
            Operand::Immediate(bits) => {
                let int = Int::wrapping(from, bits);
                Operand::Immediate(if signed { int.signed() as i64 } else { int.unsigned() as i64 })
            }
            _ => {
                let extend = Operation::Extend { signed, from, to: Size::Bits64 };
                self.make(Class::General, extend, [operand])
            }
        }
    }

    pub(super) fn float(
        &mut self,
        op: FloatOp,
        ty: Type,
        left: Operand,
        right: Operand,
    ) -> Operand {
        self.make(Class::Float, Operation::FloatArithmetic(op, ty), [left, right])
    }

    pub(super) fn float_bits(&mut self, op: BinaryOp, value: Operand, mask: i64) -> Operand {
        self.make(Class::Float, Operation::FloatBits(op), [value, Operand::Immediate(mask)])
    }

    /// The test that tells whether the condition of a branch or select is true.
    pub(super) fn condition(&mut self, user: Inst) -> (Test, [Operand; 2]) {
        let value = self.module[user].operands[0];
        match value {
            Value::Inst(compare)
                if patterns::is_fused_at(self.module, compare, Use::new(user, 0)) =>
            {
                self.comparison(compare)
            }
            _ => (
                Test::Compare(Comparison::Ne, Size::Bits32),
                [self.operand(value), Operand::Immediate(0)],
            ),
        }
    }

    fn comparison(&mut self, compare: Inst) -> (Test, [Operand; 2]) {
        let data = &self.module[compare];
        let ty = self.module.type_of(data.operands[0]);
        if let Op::FloatCompare(test) = data.op {
            return (Test::Float(test, ty), [0, 1].map(|slot| self.operand(data.operands[slot])));
        }
        let (&Op::Compare(test), width) = (&data.op, ty.bits()) else {
            unreachable!("only called for comparisons")
        };
        if let Some(&Tree::BitTest { left, right }) = self.patterns.roots.get(&compare) {
            return (Test::Mask(test, size_for(width)), [self.operand(left), self.operand(right)]);
        }
        let operands = [data.operands[0], data.operands[1]].map(|value| self.operand(value));
        let test = if let Operand::Memory(_) = operands[0] { test.mirrored() } else { test };
        let operands = self.memory_last(operands);
        self.test(test, width, operands)
    }

    /// Puts a memory operand second. The other operand cannot then be an address, since both would need the same
    /// scratch register.
    fn memory_last(&mut self, operands: [Operand; 2]) -> [Operand; 2] {
        match operands {
            [memory @ Operand::Memory(_), other] | [other, memory @ Operand::Memory(_)] => {
                match other {
                    Operand::Address(_) => [Operand::Temp(self.in_temp(other)), memory],
                    _ => [other, memory],
                }
            }
            _ => operands,
        }
    }

    pub(super) fn test(
        &mut self,
        test: Comparison,
        width: u8,
        operands: [Operand; 2],
    ) -> (Test, [Operand; 2]) {
        if let (8, Operand::Memory(_)) = (width, operands[1]) {
            return (Test::Compare(test, Size::Bits8), operands);
        }
        let needs_sign = test.is_signed() && width != 32;
        let operands = operands
            .map(|operand| if needs_sign { self.extend(operand, true, width) } else { operand });
        (Test::Compare(test, size_for(width)), operands)
    }

    pub(super) fn cast(&mut self, op: CastOp, value: Operand, from: Type, to: Type) -> Operand {
        match op {
            CastOp::ZExt | CastOp::IntToPtr => value,
            // A pass uses such a bitcast to ask for an address to be kept in a register.
            CastOp::Bitcast if from == Type::Ptr => Operand::Temp(self.in_temp(value)),
            CastOp::Bitcast if from != Type::Float => value,
            CastOp::Trunc | CastOp::PtrToInt | CastOp::Bitcast => {
                self.extend(value, false, to.bits())
            }
            CastOp::SExt if matches!((from, to), (Type::Int(8 | 16), Type::I32)) => {
                let extend =
                    Operation::Extend { signed: true, from: from.bits(), to: Size::Bits32 };
                self.make(Class::General, extend, [value])
            }
            CastOp::SExt => {
                let filled = self.extend(value, true, from.bits());
                self.extend(filled, false, to.bits())
            }
            CastOp::FpExt | CastOp::FpTrunc => self.convert(value, from, to),
            CastOp::UiToFp if from == Type::I64 => self.unsigned_to_float(value, to),
            CastOp::UiToFp => self.convert(value, Type::I64, to),
            CastOp::SiToFp => {
                let filled = self.extend(value, true, from.bits());
                self.convert(filled, Type::I64, to)
            }
            CastOp::FpToUi if to == Type::I64 => self.float_to_unsigned(value, from),
            CastOp::FpToUi | CastOp::FpToSi => {
                let whole = self.convert(value, from, Type::I64);
                self.extend(whole, false, to.bits())
            }
        }
    }

    fn convert(&mut self, value: Operand, from: Type, to: Type) -> Operand {
        self.make(Class::of(to), Operation::Convert { from, to }, [value])
    }

    /// x86 converts only signed integers. A number of 2^63 or more is halved, keeping its lowest bit for the
    /// rounding, and doubled again afterwards.
    fn unsigned_to_float(&mut self, value: Operand, to: Type) -> Operand {
        let one = Operand::Immediate(1);
        let half = self.wide(BinaryOp::LShr, value, one);
        let last_bit = self.wide(BinaryOp::And, value, one);
        let half = self.wide(BinaryOp::Or, half, last_bit);
        let (half, small) = (self.convert(half, Type::I64, to), self.convert(value, Type::I64, to));
        let large = self.float(FloatOp::Add, to, half, half);
        let is_large = Operation::Select(Test::Compare(Comparison::Slt, Size::Bits64));
        self.make(Class::Float, is_large, [value, Operand::Immediate(0), large, small])
    }

    /// The signed conversion gives 2^63 for a number that is too large. In that case, the excess over 2^63 is
    /// converted separately and added.
    fn float_to_unsigned(&mut self, value: Operand, from: Type) -> Operand {
        let top_bit =
            Operand::Immediate(Float::new(from, 9_223_372_036_854_775_808.0).bits() as i64);
        let excess = self.float(FloatOp::Sub, from, value, top_bit);
        let plain = self.convert(value, from, Type::I64);
        let excess = self.convert(excess, from, Type::I64);
        let was_large = self.wide(BinaryOp::AShr, plain, Operand::Immediate(63));
        let excess = self.wide(BinaryOp::And, excess, was_large);
        self.wide(BinaryOp::Or, plain, excess)
    }
}

pub(super) fn size_for(width: u8) -> Size {
    if width <= 32 { Size::Bits32 } else { Size::Bits64 }
}
