//! Turns the formulas of [scalar evolution](phistep_analysis::evolution) back into instructions.
//!
//! A formula may be evaluated for an iteration that never runs, so the new instructions have no flags such as `nsw`.

use phistep_analysis::evolution::{Factor, Polynomial, Recurrence};
use phistep_ir::{BinaryOp, CastOp, Comparison, Flags, Int, Op, Signedness, Type, Value};

use crate::builder::Builder;

impl Builder<'_> {
    pub fn expand(&mut self, formula: &Polynomial, name: &str) -> Value {
        let mut sum = self.int(Int::new(formula.width(), 0));
        let mut terms = Vec::from_iter(formula.terms());
        // `n - i` needs one instruction fewer than `-i + n`.
        terms.sort_by_key(|(factors, coefficient)| factors.is_empty() || coefficient.signed() < 0);
        for (factors, coefficient) in terms {
            let (op, coefficient) = if coefficient.signed() < 0 && !factors.is_empty() {
                (BinaryOp::Sub, Int::new(formula.width(), coefficient.unsigned().wrapping_neg()))
            } else {
                (BinaryOp::Add, coefficient)
            };
            let mut product = self.int(coefficient);
            for factor in factors {
                let factor = self.expand_factor(factor, formula.width(), name);
                product = self.arithmetic(BinaryOp::Mul, product, factor, name);
            }
            sum = self.arithmetic(op, sum, product, name);
        }
        sum
    }

    fn expand_factor(&mut self, factor: &Factor, width: u8, name: &str) -> Value {
        match *factor {
            Factor::Value(value) => {
                let value = self.as_integer(value);
                self.resize_unsigned(value, width)
            }
            Factor::Extended(ref narrow, reading) => {
                let op = if reading == Signedness::Signed { CastOp::SExt } else { CastOp::ZExt };
                let narrow = self.expand(narrow, name);
                self.resize(narrow, width, (op, Flags::new()), "wide")
            }
        }
    }

    /// Expands an address as an offset from `base`, so that it still points into the same object.
    pub fn expand_address(&mut self, formula: &Polynomial, base: Value, name: &str) -> Value {
        let offset = formula.clone().minus(&Polynomial::value(base, formula.width()));
        let offset = self.expand(&offset, "offset");
        self.advance(base, offset, name)
    }

    /// Adds to an integer, or adds bytes to an address.
    pub fn advance(&mut self, value: Value, amount: Value, name: &str) -> Value {
        if self.module.type_of(value) != Type::Ptr {
            return self.arithmetic(BinaryOp::Add, value, amount, name);
        }
        if self.module.int_of(amount).is_some_and(Int::is_zero) {
            return value;
        }
        self.emit(Op::ElementPointer(Type::I8, Flags::new()), Type::Ptr, [value, amount], name)
    }

    /// How far a recurrence has moved after `iterations`, which is read as unsigned.
    pub fn progress(&mut self, recurrence: &Recurrence, iterations: Value) -> Value {
        let width = recurrence.step.width();
        let count = self.resize_unsigned(iterations, width);
        let linear = self.multiple(&recurrence.step, count);
        if recurrence.growth.is_zero() {
            return linear;
        }
        // This is k * (k - 1) / 2. The even factor is halved first, since the product may wrap around.
        let own = self.module.type_of(iterations).bits().max(2);
        let (iterations, one) = (self.resize_unsigned(iterations, own), self.int(Int::new(own, 1)));
        let half = self.arithmetic(BinaryOp::LShr, iterations, one, "half");
        let previous = self.arithmetic(BinaryOp::Sub, iterations, one, "previous");
        let odd = self.arithmetic(BinaryOp::Or, previous, one, "odd");
        let [half, odd] = [half, odd].map(|it| self.resize_unsigned(it, width));
        let pairs = self.arithmetic(BinaryOp::Mul, half, odd, "pairs");
        let quadratic = self.multiple(&recurrence.growth, pairs);
        self.arithmetic(BinaryOp::Add, linear, quadratic, "moved")
    }

    /// A step that is added 0 times may be poison, so it is frozen.
    fn multiple(&mut self, step: &Polynomial, times: Value) -> Value {
        let mut value = self.expand(step, "step");
        if step.as_constant().is_none() {
            value = self.emit(Op::Freeze, self.module.type_of(value), [value], "step");
        }
        self.arithmetic(BinaryOp::Mul, times, value, "moved")
    }

    /// How many times in a row `{first,+,step}` passes a test against `bound`, as an integer of `width` bits. If the
    /// value jumps over the bound or wraps around, the count stops there.
    pub fn count_passes(
        &mut self,
        test: Comparison,
        [first, bound]: [Value; 2],
        step: i128,
        width: u8,
    ) -> Value {
        use Comparison::*;
        let (own, is_rising) = (self.module.type_of(first).bits(), step > 0);
        let stride = Int::new(width, step.unsigned_abs());
        // The first number that fails the test, in the direction in which the value moves, or else the last that
        // passes it.
        let (end, is_passing) = match if is_rising { test } else { test.mirrored() } {
            Slt | Ult | Ne => (bound, false),
            Sle | Ule => (bound, true),
            _ => {
                let reading =
                    if test.is_signed() { Signedness::Signed } else { Signedness::Unsigned };
                let (least, greatest) = Int::limits(own, reading);
                (self.int(Int::wrapping(own, if is_rising { greatest } else { least })), true)
            }
        };
        let (low, high) = if is_rising { (first, end) } else { (end, first) };
        let room = self.arithmetic(BinaryOp::Sub, high, low, "room");
        let mut count = self.resize_unsigned(room, width);
        if is_passing || stride.unsigned() != 1 {
            let [one, stride] = [Int::new(width, 1), stride].map(|it| self.int(it));
            if !is_passing {
                count = self.arithmetic(BinaryOp::Sub, count, one, "room");
            }
            count = self.arithmetic(BinaryOp::UDiv, count, stride, "steps");
            count = self.arithmetic(BinaryOp::Add, count, one, "count");
        } else if test == Ne {
            return count;
        }
        let (holds, none) = (self.test(test, first, bound, "passes"), self.int(Int::new(width, 0)));
        self.choose(holds, count, none, "count")
    }
}
