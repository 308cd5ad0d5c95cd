//! Selects the instructions that only compute: arithmetic, comparisons, casts and selects.

use super::Selector;
use crate::ir::{BinaryOp, CastOp, Comparison, Float, FloatOp, Inst, Int, Op, Type, Use, Value};
use crate::machine::{Class, Operand, Operation, Size, Test};

impl Selector<'_> {
    /// The parts of the result.
    pub(super) fn compute(&mut self, inst: Inst) -> Vec<Operand> {
        let data = &self.module[inst];
        let (ty, first) = (data.ty, data.operands[0]);
        match &data.op {
            Op::Select => {
                let (test, [left, right]) = self.condition(first);
                let arms = self
                    .parts(data.operands[1])
                    .into_iter()
                    .zip(self.parts(data.operands[2]))
                    .zip(self.scalar_types(ty));
                let select = |((one, other), ty)| {
                    self.make(Class::of(ty), Operation::Select(test), [left, right, one, other])
                };
                arms.map(select).collect()
            }
            Op::ExtractValue(path) => {
                let within = self.module.types().scalar_positions(self.module.type_of(first), path);
                self.parts(first)[within].to_vec()
            }
            Op::InsertValue(path) => {
                let mut parts = self.parts(first);
                parts.splice(
                    self.module.types().scalar_positions(ty, path),
                    self.parts(data.operands[1]),
                );
                parts
            }
            Op::Freeze => self.parts(first),
            Op::Lanes(_) => vec![self.on_lanes(inst)],
            Op::FloatBinary(_) | Op::FloatNegate if ty == Type::FloatPair => {
                vec![self.on_lanes(inst)]
            }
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

    /// A pair of floats is taken apart, and put together again.
    fn on_lanes(&mut self, inst: Inst) -> Operand {
        let data = &self.module[inst];
        let mut lanes = Vec::new();
        for &value in &data.operands {
            let both = self.operand(value);
            lanes.extend([both, self.wide(BinaryOp::LShr, both, Operand::Immediate(32))]);
        }
        let [low, high] = match &data.op {
            Op::Lanes(op) => {
                op.sources().map(|source| source.map_or(Operand::Immediate(0), |lane| lanes[lane]))
            }
            op => [0, 1].map(|lane| {
                let inputs: Vec<Operand> = lanes[lane..].iter().step_by(2).copied().collect();
                self.scalar_operation(op, &inputs, Type::Float, Type::Float)
            }),
        };
        let (low, high) =
            (self.extend(low, false, 32), self.wide(BinaryOp::Shl, high, Operand::Immediate(32)));
        self.wide(BinaryOp::Or, low, high)
    }

    fn scalar_operation(&mut self, op: &Op, inputs: &[Operand], from: Type, to: Type) -> Operand {
        match *op {
            Op::Binary(op, _) => self.binary(op, to.bits(), inputs[0], inputs[1]),
            Op::FloatBinary(FloatOp::Rem) => {
                self.call_library(if to == Type::Float { "fmodf" } else { "fmod" }, inputs, to)
            }
            Op::FloatBinary(op) => self.float(op, to, inputs[0], inputs[1]),
            Op::FloatCompare(test) => {
                self.make(Class::General, Operation::FloatSet(test, from), [inputs[0], inputs[1]])
            }
            Op::FloatNegate => {
                self.wide(BinaryOp::Xor, inputs[0], Operand::Immediate(1 << (to.bits() - 1)))
            }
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

    /// Other widths are worked out in 32 or 64 bits, and then cut back.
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

    /// Fills the register from the low `from` bits.
    pub(super) fn extend(&mut self, operand: Operand, signed: bool, from: u8) -> Operand {
        match operand {
            _ if from >= 64 => operand,
            Operand::Immediate(bits) => {
                let int = Int::wrapping(from, bits);
                Operand::Immediate(if signed { int.signed() as i64 } else { int.unsigned() as i64 })
            }
            _ => self.make(Class::General, Operation::Extend { signed, from }, [operand]),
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

    /// A comparison whose one user is a branch or select in its own block.
    pub(super) fn is_fused(&self, compare: Inst) -> bool {
        let module = self.module;
        let tests_it = |place: Use| {
            matches!(module[place.user].op, Op::Branch | Op::Select)
                && place.slot() == 0
                && module.block_of(place.user) == module.block_of(compare)
        };
        matches!(module[compare].op, Op::Compare(_))
            && !self.is_wide(compare)
            && !module.has_several_uses(compare)
            && module.uses(compare).any(tests_it)
    }

    /// The test that tells whether an `i1` is true.
    pub(super) fn condition(&mut self, value: Value) -> (Test, [Operand; 2]) {
        match value {
            Value::Inst(compare) if self.is_fused(compare) => self.comparison(compare),
            _ => (Test(Comparison::Ne, Size::Bits32), [self.operand(value), Operand::Immediate(0)]),
        }
    }

    fn comparison(&mut self, compare: Inst) -> (Test, [Operand; 2]) {
        let data = &self.module[compare];
        let Op::Compare(test) = data.op else { unreachable!("only called for comparisons") };
        let operands = [data.operands[0], data.operands[1]].map(|value| self.operand(value));
        self.test(test, self.module.type_of(data.operands[0]).bits(), operands)
    }

    pub(super) fn test(
        &mut self,
        test: Comparison,
        width: u8,
        operands: [Operand; 2],
    ) -> (Test, [Operand; 2]) {
        let needs_sign = test.is_signed() && width != 32;
        let operands = operands
            .map(|operand| if needs_sign { self.extend(operand, true, width) } else { operand });
        (Test(test, size_for(width)), operands)
    }

    pub(super) fn cast(&mut self, op: CastOp, value: Operand, from: Type, to: Type) -> Operand {
        match op {
            CastOp::ZExt | CastOp::IntToPtr => value,
            CastOp::Bitcast if from != Type::Float => value,
            CastOp::Trunc | CastOp::PtrToInt | CastOp::Bitcast => {
                self.extend(value, false, to.bits())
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

    /// x86 converts only signed numbers. A large one is halved, keeping its last bit for the
    /// rounding, and doubled again afterwards.
    fn unsigned_to_float(&mut self, value: Operand, to: Type) -> Operand {
        let one = Operand::Immediate(1);
        let (half, last_bit) =
            (self.wide(BinaryOp::LShr, value, one), self.wide(BinaryOp::And, value, one));
        let half = self.wide(BinaryOp::Or, half, last_bit);
        let (half, small) = (self.convert(half, Type::I64, to), self.convert(value, Type::I64, to));
        let large = self.float(FloatOp::Add, to, half, half);
        let is_large = Operation::Select(Test(Comparison::Slt, Size::Bits64));
        self.make(Class::Float, is_large, [value, Operand::Immediate(0), large, small])
    }

    /// A number too large for the signed conversion gives 2^63; then the excess is added to that.
    fn float_to_unsigned(&mut self, value: Operand, from: Type) -> Operand {
        let top_bit =
            Operand::Immediate(Float::new(from, 9_223_372_036_854_775_808.0).bits() as i64);
        let excess = self.float(FloatOp::Sub, from, value, top_bit);
        let (plain, excess) =
            (self.convert(value, from, Type::I64), self.convert(excess, from, Type::I64));
        let was_large = self.wide(BinaryOp::AShr, plain, Operand::Immediate(63));
        let excess = self.wide(BinaryOp::And, excess, was_large);
        self.wide(BinaryOp::Or, plain, excess)
    }
}

fn size_for(width: u8) -> Size {
    if width <= 32 { Size::Bits32 } else { Size::Bits64 }
}
