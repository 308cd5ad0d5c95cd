//! The SIMD operations that each processor supports, and roughly how many instructions each takes.
//!
//! The vectorizer's cost model is built on these costs, and instruction selection consults them before it tries a
//! vector instruction. A cost of `None` means that the operation must be done one lane at a time. `bits` is always
//! the width of a lane.

use phistep_ir::{BinaryOp, CastOp, Comparison, FloatOp, Int, Type};

/// A division takes about as long as this many other instructions.
pub const DIVISION: u64 = 6;

/// What is known of the right operand of a shift or a division.
#[derive(Clone, Copy)]
pub enum RightOperand {
    Constant(Int),
    /// The operand has the same value in every lane.
    Uniform,
    Varying,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Cpu {
    /// Any x86-64 processor: SSE2, with vectors of 16 bytes
    #[default]
    #[value(name = "x86-64")]
    Baseline,
    /// Most processors since 2015: AVX2, with vectors of 32 bytes
    #[value(name = "x86-64-v3")]
    Avx2,
}

impl Cpu {
    /// The flag that determines how clang passes wide vectors, and defines `__AVX2__`.
    pub fn clang_flag(self) -> Option<&'static str> {
        (self == Cpu::Avx2).then_some("-march=x86-64-v3")
    }

    pub fn vector_bytes(self) -> usize {
        if self == Cpu::Avx2 { 32 } else { 16 }
    }

    /// Whether a single instruction can shift all lanes by the same count.
    pub fn has_shift(op: BinaryOp, bits: u8) -> bool {
        bits > 8 && (op, bits) != (BinaryOp::AShr, 64)
    }

    /// Whether the processor can load and store only the lanes that a mask selects.
    pub fn has_masked_access(self, bits: u8, lanes: usize) -> bool {
        self == Cpu::Avx2 && bits >= 32 && usize::from(bits) * lanes >= 128
    }

    pub fn binary_cost(self, op: BinaryOp, bits: u8, right: RightOperand) -> Option<u64> {
        let is_avx = self == Cpu::Avx2;
        if op.is_shift() {
            let has_shift = Cpu::has_shift(op, bits);
            return match right {
                RightOperand::Constant(_) => Some(if has_shift { 1 } else { 3 }),
                RightOperand::Uniform => has_shift.then_some(1),
                RightOperand::Varying => (has_shift && is_avx && bits >= 32).then_some(1),
            };
        }
        match (op, right) {
            // A division by a constant becomes a multiplication by the reciprocal.
            (_, RightOperand::Constant(divisor))
                if op.is_division() && bits == 32 && divisor.signed() > 1 =>
            {
                let quotient = if divisor.unsigned().is_power_of_two() { 5 } else { 14 };
                let remainder = if is_avx { 2 } else { 6 };
                Some(if matches!(op, BinaryOp::SRem | BinaryOp::URem) {
                    quotient + remainder
                } else {
                    quotient
                })
            }
            _ if op.is_division() => None,
            (BinaryOp::Mul, _) => Some(if bits == 16 || (bits == 32 && is_avx) { 1 } else { 8 }),
            _ => Some(1),
        }
    }

    /// x86 compares vectors only for "equal" and signed "greater". Below AVX2, neither is available for 64-bit
    /// lanes.
    pub fn compare_cost(self, test: Comparison, bits: u8) -> u64 {
        use Comparison::*;
        let (equal, greater) = if bits == 64 && self == Cpu::Baseline { (3, 7) } else { (1, 1) };
        match test {
            Eq => equal,
            Ne => equal + 1,
            Slt | Sgt => greater,
            Sle | Sge => greater + 1,
            Ult | Ule | Ugt | Uge => greater + 2,
        }
    }

    pub fn select_cost(self) -> u64 {
        if self == Cpu::Avx2 { 1 } else { 3 }
    }

    /// The cost of an integer minimum, maximum or absolute value.
    pub fn extreme_cost(self, bits: u8) -> u64 {
        if self == Cpu::Avx2 && bits < 64 {
            1
        } else {
            self.compare_cost(Comparison::Sgt, bits) + self.select_cost()
        }
    }

    pub fn float_cost(op: FloatOp) -> Option<u64> {
        match op {
            FloatOp::Rem => None,
            FloatOp::Div => Some(DIVISION),
            _ => Some(1),
        }
    }

    /// The cost of a cast, not counting the change in lane width. x86 converts only signed 32-bit integers to and
    /// from floats.
    pub fn cast_cost(op: CastOp, from: Type, to: Type) -> Option<u64> {
        use CastOp::*;
        match (op, from, to) {
            (SiToFp, Type::Int(2..=32), _) | (UiToFp, Type::Int(2..=16), _) => Some(1),
            (FpToSi, _, Type::Int(2..=32)) | (FpToUi, _, Type::Int(2..=16)) => Some(1),
            (SiToFp | UiToFp | FpToSi | FpToUi, ..) => None,
            (Trunc | SExt | ZExt, Type::Int(8..), _) | (Bitcast, ..) => Some(0),
            _ => Some(1),
        }
    }
}
