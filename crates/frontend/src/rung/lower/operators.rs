//! Operators, and the checks that prevent undefined behaviour.

use phistep_ir::runtime::Routine;
use phistep_ir::{BinaryOp, Comparison, Constant, Flags, Op, Span, Type, Value};

use super::builder::{Builder, Lowered};
use super::events::Step;
use crate::rung::ast::{Operator, UnaryOp};
use crate::rung::typed::{Expr, Meaning};

impl Builder<'_, '_> {
    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        operand: &Expr,
        name: Option<&str>,
        span: Span,
    ) -> Lowered<Value> {
        let operand = self.value(operand, None)?;
        let ty = self.shared.module.type_of(operand);
        let result = match op {
            UnaryOp::Negate => {
                let zero = self.int(0);
                self.binary(BinaryOp::Sub, zero, operand, name.unwrap_or("neg"), span)
            }
            UnaryOp::Not => {
                let ones = self.shared.module.literal(Constant::from_bits(ty, u128::MAX));
                self.binary(BinaryOp::Xor, operand, ones, name.unwrap_or("not"), span)
            }
        };
        self.note_latest(Step::Operation, span);
        Ok(result)
    }

    /// Applies an operator to two values that have both been computed.
    pub(super) fn operate(
        &mut self,
        operator: Operator,
        left: Value,
        mut right: Value,
        name: Option<&str>,
        span: Span,
    ) -> Lowered<Value> {
        let op = match operator.kind.meaning() {
            Meaning::Comparison(test) => {
                let result = self.compare(test, left, right, name.unwrap_or("cmp"), span);
                self.note_latest(Step::Operation, span);
                return Ok(result);
            }
            Meaning::Arithmetic(op) => op,
            Meaning::ShortCircuit { .. } => unreachable!("`&&` and `||` become branches"),
        };
        if op.is_division() {
            self.check_division(left, right, operator.span)?;
        } else if op.is_shift() {
            right = self.modulo_64(right, operator.span);
        }
        let result = self.binary(op, left, right, name.unwrap_or(&op.to_string()), span);
        self.note_latest(Step::Operation, span);
        Ok(result)
    }

    fn check_division(&mut self, dividend: Value, divisor: Value, span: Span) -> Lowered<()> {
        let literal = self.shared.module.int_of(divisor);
        if literal.is_some_and(|int| !int.is_zero() && !int.is_all_ones()) {
            self.note(Step::NoCheck(Routine::TrapDivide), span);
        }
        if literal.is_none_or(|int| int.is_zero()) {
            let zero = self.int(0);
            let by_zero = self.compare(Comparison::Eq, divisor, zero, "by_zero", span);
            self.trap_if(by_zero, Routine::TrapDivide, span)?;
        }
        if literal.is_none_or(|int| int.is_all_ones()) {
            let (least, minus_one) = (self.int(i64::MIN), self.int(-1));
            let is_least = self.compare(Comparison::Eq, dividend, least, "is_min", span);
            let by_minus_one =
                self.compare(Comparison::Eq, divisor, minus_one, "by_minus_one", span);
            let overflows = self.binary(BinaryOp::And, is_least, by_minus_one, "overflows", span);
            self.trap_if(overflows, Routine::TrapOverflow, span)?;
        }
        Ok(())
    }

    fn modulo_64(&mut self, count: Value, span: Span) -> Value {
        if let Some(literal) = self.shared.module.int_of(count) {
            return self.int(literal.signed() as i64 & 63);
        }
        let mask = self.int(63);
        let count = self.binary(BinaryOp::And, count, mask, "count", span);
        self.note_latest(Step::Mask, span);
        count
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        name: &str,
        span: Span,
    ) -> Value {
        let ty = self.shared.module.type_of(left);
        self.emit(Op::Binary(op, Flags::new()), ty, [left, right], name, span)
    }

    pub(super) fn compare(
        &mut self,
        test: Comparison,
        left: Value,
        right: Value,
        name: &str,
        span: Span,
    ) -> Value {
        self.emit(Op::Compare(test), Type::BOOL, [left, right], name, span)
    }
}
