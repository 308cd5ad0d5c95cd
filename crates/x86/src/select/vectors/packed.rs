//! Selects SIMD instructions, which work on all lanes at once, where the processor has suitable ones.

use phistep_analysis::cpu::{Cpu, RightOperand};
use phistep_ir::{
    BinaryOp, CastOp, Combination, FloatOp, Inst, Intrinsic, Op, Type, Value, VectorOp,
};

use super::register::{ONES, ZERO};
use super::{Parts, Selector, can_be_packed};
use crate::machine::{Class, Form, Operation};

impl Selector<'_> {
    /// Returns the parts of the result, or `None` if there are no suitable instructions. In that case, any code
    /// already emitted is harmless.
    pub(super) fn all_lanes_at_once(&mut self, inst: Inst) -> Option<Parts> {
        let (module, data) = (self.module, &self.module[inst]);
        let (first, ty) = (data.operands[0], self.held_type(inst.into()));
        match (&data.op, module.intrinsic_called(inst)) {
            (Op::Vector(VectorOp::Extract), _) => self.extract(first, data.operands[1]),
            (_, Some(Intrinsic::Reduce(how))) => self.reduce(how, first),
            (_, Some(Intrinsic::MaskedStore)) => self.masked_store(data.arguments()),
            _ if !can_be_packed(ty) => None,
            (_, Some(Intrinsic::MaskedLoad)) => self.masked_load(ty, data.arguments()),
            (Op::Vector(VectorOp::Bitcast), _) => {
                can_be_packed(module.type_of(first)).then(|| self.held(first))
            }
            (Op::Vector(VectorOp::Shuffle(sources)), _) => self.shuffle(inst, sources),
            (Op::Vector(VectorOp::Each(op)), _) => match **op {
                Op::Cast(CastOp::Trunc, flags) if can_be_packed(module.type_of(first)) => {
                    let parts = self.held(first);
                    Some(self.narrow(module.type_of(first), parts, ty.lane().bits(), flags))
                }
                Op::Cast(op, _) => self.convert_lanes(op, first, ty),
                Op::Binary(op, _) if op.is_shift() || op.is_division() => {
                    self.shift_or_divide(op, ty, first, data.operands[1])
                }
                Op::ElementPointer(..) => None,
                _ => self.part_by_part(inst, &data.operands),
            },
            (Op::Select, _) => {
                let (test, [left, right]) = self.condition(inst);
                let word =
                    self.make(Class::General, Operation::Select(test), [left, right, ONES, ZERO]);
                let mask = self.repeat_word(ty, word)[0];
                let arms = self.held(data.operands[1]).into_iter().zip(self.held(data.operands[2]));
                let blended =
                    arms.map(|(one, other)| self.register_for(ty).blend(mask, one, other));
                Some(blended.collect())
            }
            (Op::Call(_), _) => self.part_by_part(inst, data.arguments()),
            _ => None,
        }
    }

    /// Selects an operation whose operands all have lanes as wide as the result's. Masks are resized to fit.
    fn part_by_part(&mut self, inst: Inst, operands: &[Value]) -> Option<Parts> {
        let (module, data, ty) = (self.module, &self.module[inst], self.held_type(inst.into()));
        let mut inputs = Vec::new();
        for &value in operands.iter().filter(|&&it| module.type_of(it).lanes() > 1) {
            inputs.push(match module.type_of(value).lane() {
                Type::BOOL => self.mask(value, ty),
                lane if lane.bits() == ty.lane().bits() => self.held(value),
                _ => return None,
            });
        }
        let called = data.named_callee().and_then(|it| module[it].lane_intrinsic());
        let (mut register, mut parts) = (self.register_for(ty), Vec::new());
        for part in 0..inputs[0].len() {
            let own: Parts = inputs.iter().map(|all| all[part]).collect();
            parts.push(match (&data.op, called) {
                (Op::Vector(VectorOp::Each(op)), _) => match **op {
                    Op::Binary(op, _) => register.binary(op, own[0], own[1])?,
                    Op::Compare(test) => register.compare(test, own[0], own[1]),
                    Op::FloatBinary(op) => register.float(op, own[0], own[1])?,
                    Op::FloatCompare(test) => register.compare_floats(test, own[0], own[1]),
                    Op::FloatNegate => register.xor(own[0], register.sign_bits()),
                    Op::Select => register.blend(own[0], own[1], own[2]),
                    _ => return None,
                },
                (_, Some(Intrinsic::Min(reading))) => {
                    register.combine(Combination::Min(reading), own[0], own[1])?
                }
                (_, Some(Intrinsic::Max(reading))) => {
                    register.combine(Combination::Max(reading), own[0], own[1])?
                }
                (_, Some(Intrinsic::Abs)) => register.absolute(own[0]),
                (_, Some(Intrinsic::MultiplyAdd)) => {
                    let product = register.float(FloatOp::Mul, own[0], own[1])?;
                    register.float(FloatOp::Add, product, own[2])?
                }
                (_, Some(Intrinsic::Math(function))) => register.math(function.names[0], own[0])?,
                _ => return None,
            });
        }
        Some(parts)
    }

    /// Converts a mask to lanes as wide as those of `ty`.
    fn mask(&mut self, mask: Value, ty: Type) -> Parts {
        if self.is_packed(mask) {
            let (held, parts) = (self.held_type(mask), self.held(mask));
            return self.resize_mask(held, parts, ty.lane().bits());
        }
        let lanes: Parts =
            self.lanes(mask).into_iter().map(|it| self.extend(it, true, 1)).collect();
        self.join_lanes(ty, &lanes)
    }

    fn shift_or_divide(
        &mut self,
        op: BinaryOp,
        ty: Type,
        left: Value,
        right: Value,
    ) -> Option<Parts> {
        let scalar = self.repeated_scalar(right);
        let kind = match self.module.repeated_constant(right).and_then(|it| it.as_int()) {
            Some(int) => RightOperand::Constant(int),
            None if scalar.is_some() => RightOperand::Uniform,
            None => RightOperand::Varying,
        };
        self.cpu.binary_cost(op, ty.lane().bits(), kind)?;
        let parts = self.held(left).into_iter();
        Some(match (kind, scalar) {
            (RightOperand::Constant(divisor), _) if op.is_division() => {
                parts.map(|it| self.register_for(ty).divide(op, it, divisor)).collect()
            }
            (RightOperand::Constant(count), _) => {
                let count = (count.as_count() % u64::from(count.width())) as u8;
                parts.map(|it| self.register_for(ty).shift(op, it, count)).collect()
            }
            (_, Some(count)) => {
                let count = self.lanes(count)[0];
                let count = self.extend(count, false, 8);
                parts.map(|it| self.register_for(ty).shift_all_by(op, it, count)).collect()
            }
            (_, None) => {
                let pairs = parts.zip(self.held(right));
                pairs
                    .map(|(part, counts)| self.register_for(ty).shift_each_by(op, part, counts))
                    .collect()
            }
        })
    }

    fn convert_lanes(&mut self, op: CastOp, value: Value, to: Type) -> Option<Parts> {
        use CastOp::*;
        let (from, words) = (self.module.type_of(value), Type::I32.times(to.lanes()));
        if from.lane() == Type::BOOL && matches!(op, SExt | ZExt) {
            let (mask, mut register) = (self.mask(value, to), self.register_for(to));
            let kept = if op == SExt { ONES } else { register.repeated(1) };
            return Some(mask.into_iter().map(|part| register.and(part, kept)).collect());
        }
        Cpu::cast_cost(op, from.lane(), to.lane())?;
        let parts = can_be_packed(from).then(|| self.held(value))?;
        Some(match (op, from.lane(), to.lane()) {
            (ZExt | SExt | PtrToInt | IntToPtr, ..) => {
                self.resize_lanes(from, parts, to.lane().bits(), op == SExt)
            }
            (FpExt, ..) => self.spread("cvtps2pd", from, &parts, to),
            (FpTrunc, ..) => self.halve_doubles("cvtpd2ps", from, parts),
            (SiToFp | UiToFp, _, lane) => {
                let parts = self.resize_lanes(from, parts, 32, op == SiToFp);
                if lane == Type::Double {
                    return Some(self.spread("cvtdq2pd", words, &parts, to));
                }
                parts.into_iter().map(|it| self.register_for(to).unary("cvtdq2ps", it)).collect()
            }
            (FpToSi | FpToUi, lane, _) => {
                let parts = if lane == Type::Double {
                    self.halve_doubles("cvttpd2dq", from, parts)
                } else {
                    let converted =
                        parts.into_iter().map(|it| self.register_for(from).unary("cvttps2dq", it));
                    converted.collect()
                };
                self.resize_lanes(words, parts, to.lane().bits(), false)
            }
            _ => return None,
        })
    }

    fn extract(&mut self, vector: Value, lane: Value) -> Option<Parts> {
        let (ty, width) = (self.held_type(vector), self.module.type_of(vector).lane().bits());
        let lane = self.module.int_of(lane).filter(|_| can_be_packed(ty))?.as_count() as usize;
        let (start, parts) = (lane % ty.lanes() * ty.lane().stored_bytes(), self.held(vector));
        let word = self.word_at(ty, &parts, start);
        // The bits above a float need not be cleared.
        Some(vec![if ty.lane().is_float() { word } else { self.extend(word, false, width) }])
    }

    /// Combines the parts, and then repeatedly combines the two halves of the result until one lane is left.
    fn reduce(&mut self, how: Combination, vector: Value) -> Option<Parts> {
        let (ty, width) = (self.held_type(vector), self.module.type_of(vector).lane().bits());
        if !can_be_packed(ty) || ty.lane().is_float() {
            return None;
        }
        let parts = self.held(vector);
        let (mut rest, mut bytes) = (parts[0], self.part_bytes(ty));
        for &part in &parts[1..] {
            rest = self.register_for(ty).combine(how, rest, part)?;
        }
        while bytes > ty.lane().stored_bytes() {
            bytes /= 2;
            let upper = self.bytes_from(rest, bytes);
            rest = self.register(ty.lane().bits(), 16).combine(how, rest, upper)?;
        }
        Some(vec![self.extend(rest, false, width)])
    }

    /// The name of the instruction that loads or stores under a mask, if there is one for this case.
    fn masked_move(&self, ty: Type, address: Value) -> Option<&'static str> {
        let bits = ty.lane().bits();
        let fits = can_be_packed(ty)
            && self.cpu.has_masked_access(bits, ty.lanes())
            && self.module.type_of(address) == Type::Ptr;
        fits.then_some(if bits == 32 { "pmaskmovd" } else { "pmaskmovq" })
    }

    fn masked_load(&mut self, ty: Type, arguments: &[Value]) -> Option<Parts> {
        let &[address, .., mask, others] = arguments else { return None };
        let (name, mut parts) = (self.masked_move(ty, address)?, Vec::new());
        let (masks, others) = (self.mask(mask, ty), self.held(others));
        for ((memory, mask), other) in
            self.parts_in_memory(ty, address).into_iter().zip(masks).zip(others)
        {
            let mut register = self.register_for(ty);
            let loaded = register.two(name, Form::Binary, mask, memory);
            parts.push(if other == ZERO { loaded } else { register.blend(mask, loaded, other) });
        }
        Some(parts)
    }

    fn masked_store(&mut self, arguments: &[Value]) -> Option<Parts> {
        let &[value, address, .., mask] = arguments else { return None };
        let ty = self.module.type_of(value);
        let name = self.masked_move(ty, address)?;
        let (masks, parts) = (self.mask(mask, ty), self.held(value));
        for ((memory, mask), part) in
            self.parts_in_memory(ty, address).into_iter().zip(masks).zip(parts)
        {
            let store = self.register_for(ty).describe(name, Form::MaskedStore);
            self.emit(Operation::Packed(store.into()), [], [mask, part, memory]);
        }
        Some(Vec::new())
    }
}
