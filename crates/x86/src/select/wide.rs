//! Selects operations on integers that are too wide for a register.
//!
//! Such an integer is a list of 64-bit *words*, lowest first, with zeros above its width. Bitwise operations, shifts
//! by a constant and casts work for any number of words, which is all that bit-fields need. The other operations
//! handle only two words, and the difficult ones call the C compiler's runtime library.

use phistep_analysis::KnownBits;
use phistep_ir::BinaryOp::*;
use phistep_ir::Signedness::{Signed, Unsigned};
use phistep_ir::{BinaryOp, CastOp, Comparison, Inst, Int, Intrinsic, Op, Signedness, Type, Value};

use super::Selector;
use super::bits::{ONE, ZERO, less, number};
use crate::machine::{Class, Operand, Operation};

type Words = Vec<Operand>;

pub fn words(int: Int) -> Words {
    (0..int.width()).step_by(64).map(|start| number(int.unsigned() >> start)).collect()
}

impl Selector<'_> {
    /// Whether the instruction computes with a wide integer, rather than just passing one on.
    pub(super) fn is_wide(&self, inst: Inst) -> bool {
        let data = &self.module[inst];
        matches!(data.op, Op::Binary(..) | Op::Compare(_) | Op::Cast(..) | Op::Wide(_))
            && self.width_of(data.ty).max(self.width_of(self.module.type_of(data.operands[0]))) > 64
    }

    fn width_of(&self, ty: Type) -> u32 {
        self.module.types().bits(ty) as u32
    }

    pub(super) fn compute_wide(&mut self, inst: Inst) -> Words {
        let data = &self.module[inst];
        let from = self.module.type_of(data.operands[0]);
        let width = self.width_of(from);
        let inputs: Vec<Words> =
            data.operands.iter().map(|&value| self.known_words(value)).collect();
        match *if let Op::Wide(op) = &data.op { &**op } else { &data.op } {
            Op::Binary(op, _) => self.binary_wide(op, width, &inputs[0], &inputs[1]),
            Op::Compare(test) => vec![self.compare_wide(test, width, &inputs[0], &inputs[1])],
            Op::Cast(CastOp::FpToSi, _) => self.float_to_int(inputs[0][0], from, Signed, data.ty),
            Op::Cast(CastOp::FpToUi, _) => self.float_to_int(inputs[0][0], from, Unsigned, data.ty),
            Op::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp), _) => {
                let names = if op == CastOp::SiToFp {
                    ["__floattidf", "__floattisf"]
                } else {
                    ["__floatuntidf", "__floatuntisf"]
                };
                let whole = self.resize(&inputs[0], width, 128, op == CastOp::SiToFp);
                let routine = names[usize::from(data.ty == Type::Float)];
                self.call_routine(routine, &as_arguments(&whole), &[data.ty])
            }
            Op::Cast(op, _) => {
                self.resize(&inputs[0], width, self.width_of(data.ty), op == CastOp::SExt)
            }
            ref op => unreachable!("{op:?} is selected elsewhere"),
        }
    }

    /// The words of an operand. An upper word that is known to be zero becomes a constant, which saves work.
    fn known_words(&mut self, value: Value) -> Words {
        let mut words = self.parts(value);
        if let Type::Int(65..) = self.module.type_of(value)
            && KnownBits::of(self.module, value).significant() <= 64
        {
            words[1] = ZERO;
        }
        words
    }

    /// Converts a floating-point number to an integer of any width.
    pub(super) fn float_to_int(
        &mut self,
        value: Operand,
        from: Type,
        reading: Signedness,
        to: Type,
    ) -> Words {
        if to.bits() <= 64 {
            let conversion = if reading == Signed { CastOp::FpToSi } else { CastOp::FpToUi };
            return vec![self.cast(conversion, value, from, to)];
        }
        let names = if reading == Signed {
            ["__fixdfti", "__fixsfti"]
        } else {
            ["__fixunsdfti", "__fixunssfti"]
        };
        let routine = names[usize::from(from == Type::Float)];
        let whole = self.call_routine(routine, &[(value, from)], &[Type::I64; 2]);
        self.cut(whole, to.bits().into())
    }

    /// Keeps the low `width` bits.
    fn cut(&mut self, mut words: Words, width: u32) -> Words {
        words.truncate(width.div_ceil(64) as usize);
        let top = words.len() - 1;
        words[top] = self.extend(words[top], false, bits_in_top_word(width));
        words
    }

    fn resize(&mut self, words: &[Operand], from: u32, to: u32, signed: bool) -> Words {
        let (mut words, mut above) = (words.to_vec(), ZERO);
        if signed {
            let top = words.len() - 1;
            words[top] = self.extend(words[top], true, bits_in_top_word(from));
            above = self.wide(AShr, words[top], number(63));
        }
        words.resize(words.len().max(to.div_ceil(64) as usize), above);
        self.cut(words, to)
    }

    fn binary_wide(
        &mut self,
        op: BinaryOp,
        width: u32,
        left: &[Operand],
        right: &[Operand],
    ) -> Words {
        let result = match op {
            And | Or | Xor => {
                left.iter().zip(right).map(|(&one, &other)| self.wide(op, one, other)).collect()
            }
            Shl | LShr | AShr if let Operand::Immediate(count) = right[0] => {
                self.shift_by(op, width, left, count as u32 % width)
            }
            Add | Sub => {
                let low = self.wide(op, left[0], right[0]);
                let (lesser, greater) =
                    if op == Add { (low, left[0]) } else { (left[0], right[0]) };
                let inputs = [Operand::Temp(self.in_temp(lesser)), greater, left[1], right[1]];
                vec![low, self.make(Class::General, Operation::WithCarry(op), inputs)]
            }
            Mul => {
                let multiply = Operation::MultiplyHigh { signed: false };
                let halves = [self.new_temp(Class::General), self.new_temp(Class::General)];
                self.emit(multiply, halves, [left[0], right[0]]);
                let [mut high, low] = halves.map(Operand::Temp);
                for (one, other) in [(left[0], right[1]), (left[1], right[0])] {
                    if one != ZERO && other != ZERO {
                        let cross = self.wide(Mul, one, other);
                        high = self.add(high, cross);
                    }
                }
                vec![low, high]
            }
            Shl | LShr | AShr | UDiv | SDiv | URem | SRem => {
                let name = match op {
                    Shl => "__ashlti3",
                    LShr => "__lshrti3",
                    AShr => "__ashrti3",
                    UDiv => "__udivti3",
                    SDiv => "__divti3",
                    URem => "__umodti3",
                    _ => "__modti3",
                };
                let mut operands = self.resize(left, width, 128, matches!(op, AShr | SDiv | SRem));
                operands.extend(self.resize(right, width, 128, matches!(op, SDiv | SRem)));
                self.call_routine(name, &as_arguments(&operands), &[Type::I64; 2])
            }
        };
        self.cut(result, width)
    }

    /// Each word of the result is made of two neighbouring words of the operand.
    fn shift_by(&mut self, op: BinaryOp, width: u32, value: &[Operand], count: u32) -> Words {
        // The value is padded with words below or above it, so that every shift becomes a right shift.
        let (length, room) = (value.len(), 64 * value.len() as u32);
        let (padded, count) = match op {
            Shl => ([&vec![ZERO; length], value, &[ZERO]].concat(), room - count),
            _ => (self.resize(value, width, 2 * room, op == AShr), count),
        };
        let (skipped, within) = (count as usize / 64, u128::from(count % 64));
        let mut result = Words::new();
        for pair in padded[skipped..].windows(2).take(length) {
            let mut word = pair[0];
            if within > 0 {
                let low = self.wide(LShr, pair[0], number(within));
                let high = self.wide(Shl, pair[1], number(64 - within));
                word = self.wide(Or, low, high);
            }
            result.push(word);
        }
        result
    }

    /// The upper words decide, unless they are equal.
    pub(super) fn compare_wide(
        &mut self,
        test: Comparison,
        width: u32,
        left: &[Operand],
        right: &[Operand],
    ) -> Operand {
        let on_low_words = match test {
            Comparison::Slt => Comparison::Ult,
            Comparison::Sle => Comparison::Ule,
            Comparison::Sgt => Comparison::Ugt,
            Comparison::Sge => Comparison::Uge,
            unsigned => unsigned,
        };
        let low = self.truth(on_low_words, 64, left[0], right[0]);
        let high = self.truth(test, bits_in_top_word(width), left[1], right[1]);
        self.choose(Comparison::Eq, 64, [left[1], right[1]], low, high)
    }

    /// `if_true` if `holds` is 1, and otherwise `if_false`.
    pub(super) fn pick(
        &mut self,
        holds: Operand,
        if_true: &[Operand],
        if_false: &[Operand],
    ) -> Words {
        let arms = if_true.iter().zip(if_false);
        arms.map(|(&one, &other)| self.choose(Comparison::Ne, 1, [holds, ZERO], one, other))
            .collect()
    }

    /// Returns `None` for an intrinsic that C code cannot produce at this width.
    pub(super) fn wide_intrinsic(&mut self, intrinsic: Intrinsic, call: Inst) -> Option<Words> {
        let arguments = self.module[call].arguments();
        let width = Some(self.width_of(self.module.type_of(arguments[0]))).filter(|&it| it > 64)?;
        let left = &self.parts(arguments[0]);
        let right = &self.parts(arguments[arguments.len() - 1]);
        let top = bits_in_top_word(width);
        Some(match intrinsic {
            Intrinsic::Checked(op, reading) => {
                let mut result = self.binary_wide(op, width, left, right);
                result.push(self.overflowed(op, reading, width, [left, right, &result]));
                result
            }
            Intrinsic::Min(reading) | Intrinsic::Max(reading) => {
                let is_less = self.compare_wide(less(reading), width, left, right);
                if intrinsic == Intrinsic::Min(reading) {
                    self.pick(is_less, left, right)
                } else {
                    self.pick(is_less, right, left)
                }
            }
            Intrinsic::Abs => {
                let is_negative = self.truth(Comparison::Slt, top, left[1], ZERO);
                let negated = self.binary_wide(Sub, width, &[ZERO; 2], left);
                self.pick(is_negative, &negated, left)
            }
            Intrinsic::CountOnes => {
                let (low, high) = (self.count_ones(left[0]), self.count_ones(left[1]));
                vec![self.add(low, high), ZERO]
            }
            Intrinsic::LeadingZeros | Intrinsic::TrailingZeros => {
                let [low, high] = [(left[0], 64), (left[1], top)].map(|(word, bits)| {
                    self.integer_intrinsic(intrinsic, &[word], bits, Type::I64)[0]
                });
                // The count continues into the other word only if the first is all zeros.
                let (first, its_count) = if intrinsic == Intrinsic::LeadingZeros {
                    (left[1], high)
                } else {
                    (left[0], low)
                };
                let both = self.add(low, high);
                vec![self.choose(Comparison::Eq, 64, [first, ZERO], both, its_count), ZERO]
            }
            Intrinsic::SwapBytes if width == 128 => [left[1], left[0]]
                .map(|word| self.integer_intrinsic(intrinsic, &[word], 64, Type::I64)[0])
                .into(),
            _ => return None,
        })
    }

    /// Uses the same overflow tests as `checked` in `bits.rs` does for one word.
    fn overflowed(
        &mut self,
        op: BinaryOp,
        reading: Signedness,
        width: u32,
        [left, right, result]: [&[Operand]; 3],
    ) -> Operand {
        match (op, reading) {
            (Add, Unsigned) => self.compare_wide(Comparison::Ult, width, result, left),
            (Sub, Unsigned) => self.compare_wide(Comparison::Ult, width, left, right),
            (Add | Sub, Signed) => {
                let test = if op == Add { Comparison::Slt } else { Comparison::Sgt };
                let moved = self.compare_wide(test, width, result, left);
                let is_negative = self.compare_wide(Comparison::Slt, width, right, &[ZERO; 2]);
                self.wide(Xor, moved, is_negative)
            }
            _ => {
                let is_zero = self.compare_wide(Comparison::Eq, width, left, &[ZERO; 2]);
                let divisor = self.pick(is_zero, &[ONE, ZERO], left);
                let divide = if reading == Signed { SDiv } else { UDiv };
                let quotient = self.binary_wide(divide, width, result, &divisor);
                let mut overflowed = self.compare_wide(Comparison::Ne, width, &quotient, right);
                if reading == Signed {
                    // Dividing by -1 wraps just as multiplying by it did.
                    let minus_one = Int::wrapping(width as u8, -1);
                    let least = Int::signed_min(width as u8);
                    let negates = self.compare_wide(Comparison::Eq, width, left, &words(minus_one));
                    let is_least = self.compare_wide(Comparison::Eq, width, right, &words(least));
                    overflowed = self.pick(negates, &[is_least], &[overflowed])[0];
                }
                self.pick(is_zero, &[ZERO], &[overflowed])[0]
            }
        }
    }
}

fn bits_in_top_word(width: u32) -> u8 {
    ((width - 1) % 64 + 1) as u8
}

fn as_arguments(words: &[Operand]) -> Vec<(Operand, Type)> {
    words.iter().map(|&word| (word, Type::I64)).collect()
}
