//! Which bits of an integer are the same on every run.
//!
//! A range cannot say "even", or "only these three bits are ever set". This looks at how a value is
//! computed instead. It goes only a few instructions back, so it ends.

use phistep_ir::{BinaryOp, CastOp, Int, Module, Op, Signedness, Value};

use crate::Range;

const MAX_DEPTH: u32 = 6;

/// The bits above the value's width are known zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownBits {
    pub zeros: u128,
    pub ones: u128,
}

impl KnownBits {
    const NOTHING: KnownBits = KnownBits { zeros: 0, ones: 0 };

    pub fn of(module: &Module, value: Value) -> KnownBits {
        known(module, value, MAX_DEPTH)
    }

    pub fn allows(self, int: Int) -> bool {
        int.unsigned() & self.zeros == 0 && int.unsigned() & self.ones == self.ones
    }

    /// How many bits it takes to hold the value.
    pub fn significant(self) -> u32 {
        u128::BITS - self.zeros.leading_ones()
    }

    /// What holds of a value that may be either.
    pub fn common(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// What holds of a value that is both. If none can be, it is just `other`.
    pub fn with(self, other: KnownBits) -> KnownBits {
        if self.contradicts(other) {
            return other;
        }
        KnownBits { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    pub fn contradicts(self, other: KnownBits) -> bool {
        self.zeros & other.ones != 0 || self.ones & other.zeros != 0
    }

    /// The high bits that all the members share.
    pub fn in_range(range: Range) -> KnownBits {
        let (least, greatest) = range.extremes(Signedness::Unsigned);
        let (least, greatest) = (least.as_u128(), greatest.as_u128());
        let shared = KnownBits::at_most(least ^ greatest).zeros;
        KnownBits { zeros: !least & shared, ones: least & shared }.cut_to(range.width())
    }

    pub fn range(self, width: u8) -> Range {
        Range::fit(width, self.ones, !self.zeros)
    }

    /// The solver's rule, which knows more than [`of`](Self::of) does.
    pub fn apply(self, op: BinaryOp, width: u8, right: KnownBits) -> KnownBits {
        let settled = |it: KnownBits| (it.zeros | it.ones).trailing_ones();
        let lowest = |count: u32, bits: u128| {
            let mask = !u128::MAX.unbounded_shl(count);
            KnownBits { zeros: !bits & mask, ones: bits & mask }
        };
        let both = settled(self).min(settled(right));
        let power = (settled(right) == u128::BITS && right.ones.is_power_of_two())
            .then(|| right.ones.trailing_zeros());
        let extra = match (op, power) {
            // A carry only goes upward, so the lowest bits of the result need only those of the operands.
            (BinaryOp::Add, _) => lowest(both, self.ones.wrapping_add(right.ones)),
            (BinaryOp::Sub, _) => lowest(both, self.ones.wrapping_sub(right.ones)),
            (BinaryOp::Mul, _) => lowest(both, self.ones.wrapping_mul(right.ones)),
            (BinaryOp::URem | BinaryOp::SRem, Some(power))
                if self.zeros.trailing_ones() >= power =>
            {
                lowest(u128::BITS, 0)
            }
            (BinaryOp::URem | BinaryOp::SRem, Some(power)) => {
                lowest(power.min(settled(self)), self.ones)
            }
            _ => KnownBits::NOTHING,
        };
        let usual = binary(op, width, self, right).unwrap_or(KnownBits::NOTHING);
        usual.cut_to(width).with(extra.cut_to(width))
    }

    /// From one integer to another.
    pub fn cast(self, op: CastOp, from: u8, to: u8) -> KnownBits {
        let (added, sign) = (!Int::mask(from), 1 << (from - 1));
        if op != CastOp::SExt || self.zeros & sign != 0 {
            return self.cut_to(to);
        }
        let ones = if self.ones & sign != 0 { self.ones | added } else { self.ones };
        KnownBits { zeros: self.zeros & !added, ones }.cut_to(to)
    }

    fn cut_to(self, width: u8) -> KnownBits {
        KnownBits { zeros: self.zeros | !Int::mask(width), ones: self.ones & Int::mask(width) }
    }

    /// From the highest bit down, with `?` for one that is not known, and a long run at the top cut short.
    pub fn pattern(self, width: u8) -> String {
        let digit = |bit: u8| match (self.zeros >> bit & 1, self.ones >> bit & 1) {
            (1, _) => '0',
            (_, 1) => '1',
            _ => '?',
        };
        let all: String = (0..width).rev().map(digit).collect();
        let rest = all.trim_start_matches(digit(width - 1));
        if all.len() - rest.len() > 4 { format!("{0}…{0}{rest}", digit(width - 1)) } else { all }
    }

    fn at_most(greatest: u128) -> KnownBits {
        KnownBits { zeros: !u128::MAX.unbounded_shr(greatest.leading_zeros()), ones: 0 }
    }
}

fn known(module: &Module, value: Value, depth: u32) -> KnownBits {
    let (width, nothing) = (module.type_of(value).bits(), KnownBits::NOTHING);
    let found = match (module.int_of(value), module.definition(value).filter(|_| depth > 0)) {
        (Some(int), _) => KnownBits { zeros: !int.unsigned(), ones: int.unsigned() },
        (_, Some(data)) => {
            let operand = |slot: usize| known(module, data.operands[slot], depth - 1);
            match data.op {
                Op::Binary(op, _) => binary(op, width, operand(0), operand(1)).unwrap_or(nothing),
                Op::Cast(CastOp::ZExt | CastOp::Trunc, _) => operand(0),
                Op::Select => operand(1).common(operand(2)),
                _ => nothing,
            }
        }
        _ => nothing,
    };
    found.cut_to(width)
}

fn binary(op: BinaryOp, width: u8, left: KnownBits, right: KnownBits) -> Option<KnownBits> {
    let constant = (right.zeros | right.ones == u128::MAX).then_some(right.ones);
    let count = constant.filter(|&count| count < u128::from(width));
    let low_zeros = |count: u32| KnownBits { zeros: !u128::MAX.unbounded_shl(count), ones: 0 };
    Some(match op {
        BinaryOp::And => {
            KnownBits { zeros: left.zeros | right.zeros, ones: left.ones & right.ones }
        }
        BinaryOp::Or => KnownBits { zeros: left.zeros & right.zeros, ones: left.ones | right.ones },
        BinaryOp::Xor => KnownBits {
            zeros: left.zeros & right.zeros | left.ones & right.ones,
            ones: left.zeros & right.ones | left.ones & right.zeros,
        },
        BinaryOp::Shl => KnownBits { zeros: !(!left.zeros << count?), ones: left.ones << count? },
        BinaryOp::LShr => KnownBits { zeros: !(!left.zeros >> count?), ones: left.ones >> count? },
        BinaryOp::UDiv => KnownBits::at_most(!left.zeros / constant?.max(1)),
        BinaryOp::URem => KnownBits::at_most(constant?.checked_sub(1)?),
        BinaryOp::Mul => low_zeros(left.zeros.trailing_ones() + right.zeros.trailing_ones()),
        BinaryOp::Add | BinaryOp::Sub => low_zeros((left.zeros & right.zeros).trailing_ones()),
        BinaryOp::AShr | BinaryOp::SDiv | BinaryOp::SRem => return None,
    })
}

#[cfg(test)]
mod tests {
    use phistep_ir::evaluate;
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn no_result_of_three_bit_operands_contradicts_what_is_known() {
        let pairs = (0..64_u128).map(|code| (code & 7, code >> 3));
        let all = || {
            pairs
                .clone()
                .filter(|it| it.0 & it.1 == 0)
                .map(|(zeros, ones)| KnownBits { zeros: zeros | !7, ones })
        };
        let mut informative = 0;
        for (op, left, right) in BinaryOp::iter()
            .flat_map(|op| all().flat_map(move |left| all().map(move |right| (op, left, right))))
        {
            let result = left.apply(op, 3, right);
            let usual = binary(op, 3, left, right).unwrap_or(KnownBits::NOTHING).cut_to(3);
            informative += usize::from((result.zeros | result.ones) & 7 != 0);
            for (one, other) in pairs.clone().map(|it| (Int::new(3, it.0), Int::new(3, it.1))) {
                if let (true, Some(value)) =
                    (left.allows(one) && right.allows(other), evaluate::binary(op, one, other))
                {
                    assert!(result.allows(value) && usual.allows(value), "{op} {one}, {other}");
                }
            }
        }
        assert!(informative > 2000);
    }

    #[test]
    fn ranges_and_casts_keep_every_member() {
        for (low, size) in (0..16).flat_map(|low| (0..16).map(move |size| (low, size))) {
            let range = Range::fit(4, low, low + size);
            let bits = KnownBits::in_range(range);
            for member in (low..=low + size).map(|it| Int::wrapping(4, it)) {
                assert!(bits.allows(member) && bits.range(4).contains(member), "{range}");
                assert!(range.halves().any(|half| half.contains(member)), "{range}");
                assert!(bits.cast(CastOp::SExt, 4, 7).allows(Int::wrapping(7, member.signed())));
                assert!(bits.cast(CastOp::Trunc, 4, 2).allows(Int::new(2, member.unsigned())));
            }
        }
        assert_eq!(KnownBits::in_range(Range::fit(16, 8, 11)).pattern(16), "0…010??");
    }
}
