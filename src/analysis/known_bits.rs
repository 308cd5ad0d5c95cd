//! Which bits of an integer are the same on every run.
//!
//! A range cannot say "even", or "only these three bits are ever set". This looks at how a value is
//! computed instead. It goes only a few instructions back, so it ends.

use crate::ir::{BinaryOp, CastOp, Int, Module, Op, Value};

const MAX_DEPTH: u32 = 6;

/// The bits above the value's width are known zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownBits {
    pub zeros: u128,
    pub ones: u128,
}

impl KnownBits {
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

    fn at_most(greatest: u128) -> KnownBits {
        KnownBits { zeros: !u128::MAX.unbounded_shr(greatest.leading_zeros()), ones: 0 }
    }
}

fn known(module: &Module, value: Value, depth: u32) -> KnownBits {
    let (width, nothing) = (module.type_of(value).bits(), KnownBits { zeros: 0, ones: 0 });
    let found = match (module.int_of(value), module.definition(value).filter(|_| depth > 0)) {
        (Some(int), _) => KnownBits { zeros: !int.unsigned(), ones: int.unsigned() },
        (_, Some(data)) => {
            let operand = |slot: usize| known(module, data.operands[slot], depth - 1);
            let common = |one: KnownBits, other: KnownBits| KnownBits {
                zeros: one.zeros & other.zeros,
                ones: one.ones & other.ones,
            };
            match data.op {
                Op::Binary(op, _) => binary(op, width, operand(0), operand(1)).unwrap_or(nothing),
                Op::Cast(CastOp::ZExt | CastOp::Trunc, _) => operand(0),
                Op::Select => common(operand(1), operand(2)),
                _ => nothing,
            }
        }
        _ => nothing,
    };
    KnownBits { zeros: found.zeros | !Int::mask(width), ones: found.ones & Int::mask(width) }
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
    use strum::IntoEnumIterator;

    use super::*;
    use crate::ir::evaluate;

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
            let Some(result) = binary(op, 3, left, right) else { continue };
            let result = KnownBits { ones: result.ones & 7, ..result };
            informative += usize::from((result.zeros | result.ones) & 7 != 0);
            for (one, other) in pairs.clone().map(|it| (Int::new(3, it.0), Int::new(3, it.1))) {
                if let (true, Some(value)) =
                    (left.allows(one) && right.allows(other), evaluate::binary(op, one, other))
                {
                    assert!(result.allows(value), "{op} {one}, {other}");
                }
            }
        }
        assert!(informative > 2000);
    }
}
