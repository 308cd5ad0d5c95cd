//! Selects the calls of `llvm.*` functions, most of which are not calls at all.

use super::{Selected, Selector};
use crate::events::backend::Selection;
use crate::ir::{BinaryOp, Comparison, FloatOp, Inst, Intrinsic, Math, Type, float_classes};
use crate::machine::{Class, Operand, Operation};
use crate::source::Diagnostic;

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic) -> Selected<Selection> {
        let (module, data) = (self.module, &self.module[inst]);
        let inputs: Vec<Operand> =
            data.arguments().iter().flat_map(|&value| self.parts(value)).collect();
        let first_type = module.type_of(data.operands[0]);
        let mut parts = Vec::new();
        match intrinsic {
            Intrinsic::Assume
            | Intrinsic::Lifetime
            | Intrinsic::Prefetch
            | Intrinsic::ArgumentsEnd => return Ok(Selection::NoCode),
            Intrinsic::Expect => parts.push(inputs[0]),
            Intrinsic::IsConstant => parts.push(Operand::Immediate(0)),
            Intrinsic::ObjectSize => {
                let wants_greatest = inputs[1] == Operand::Immediate(0);
                parts.push(self.extend(
                    Operand::Immediate(-i64::from(wants_greatest)),
                    false,
                    data.ty.bits(),
                ));
            }
            Intrinsic::Trap => self.emit(Operation::Unreachable, [], []),
            Intrinsic::MemoryCopy => self.copy_memory(inputs[0], inputs[1], inputs[2]),
            Intrinsic::MemoryMove => _ = self.call_library("memmove", &inputs[..3], Type::Ptr),
            Intrinsic::MemorySet => self.fill_memory(inputs[0], inputs[1], inputs[2]),
            Intrinsic::LoadRelative => {
                let offset = self.extend(inputs[1], true, module.type_of(data.operands[1]).bits());
                let entry = self.add(inputs[0], offset);
                let entry = self.address_in(entry);
                let distance = self.load(entry, 0, Type::I32);
                let distance = self.extend(distance, true, 32);
                parts.push(self.add(inputs[0], distance));
            }
            Intrinsic::StackSave => parts.push(self.make(Class::General, Operation::SaveStack, [])),
            Intrinsic::StackRestore => self.emit(Operation::RestoreStack, [], [inputs[0]]),
            Intrinsic::ArgumentsStart => self.start_arguments(inputs[0]).ok_or_else(|| {
                Diagnostic::new(data.span, "`va_start` is used in a function that takes no `...`")
            })?,
            Intrinsic::ArgumentsCopy => self.copy_arguments(inputs[0], inputs[1]),
            Intrinsic::MultiplyAdd => {
                let product = self.float(FloatOp::Mul, data.ty, inputs[0], inputs[1]);
                parts.push(self.float(FloatOp::Add, data.ty, product, inputs[2]));
            }
            Intrinsic::FloatClass => {
                let mask = module.int_of(data.operands[1]).map_or(0, |mask| mask.as_count());
                parts.push(self.float_class(inputs[0], first_type, mask));
            }
            Intrinsic::Math(function) => parts.push(self.math(function, &inputs, data.ty)),
            _ => parts = self.integer_intrinsic(intrinsic, &inputs, first_type.bits(), data.ty),
        }
        self.define(inst.into(), &parts);
        Ok(Selection::Plain)
    }

    /// What only touches the sign bit is done in place; the rest is left to the maths library.
    fn math(&mut self, function: &Math, inputs: &[Operand], ty: Type) -> Operand {
        let sign = 1_i64 << (ty.bits() - 1);
        let magnitude = |this: &mut Self| {
            this.wide(BinaryOp::And, inputs[0], Operand::Immediate(sign.wrapping_sub(1)))
        };
        match function.names[0] {
            "fabs" => magnitude(self),
            "copysign" => {
                let (magnitude, sign) = (
                    magnitude(self),
                    self.wide(BinaryOp::And, inputs[1], Operand::Immediate(sign)),
                );
                self.wide(BinaryOp::Or, magnitude, sign)
            }
            _ => self.call_library(function.name_for(ty), inputs, ty),
        }
    }

    fn float_class(&mut self, number: Operand, ty: Type, mask: u64) -> Operand {
        let bits = self.extend(number, false, ty.bits());
        float_classes(ty).filter(|(bit, _)| mask >> bit & 1 == 1).fold(
            Operand::Immediate(0),
            |so_far, (_, patterns)| {
                let offset =
                    self.wide(BinaryOp::Sub, bits, Operand::Immediate(*patterns.start() as i64));
                let inside = self.truth(
                    Comparison::Ule,
                    64,
                    offset,
                    Operand::Immediate((patterns.end() - patterns.start()) as i64),
                );
                self.wide(BinaryOp::Or, so_far, inside)
            },
        )
    }
}
