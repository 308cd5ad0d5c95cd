//! Parsing numbers, random numbers, and the maths functions that do not simply map floats to a float.

use std::collections::VecDeque;

use phistep_ir::Signedness::{Signed, Unsigned};
use phistep_ir::{Constant, Exact, Int, Math, Signedness, Type, evaluate};

use super::Parameters::FloatFirst;
use super::text::is_space;
use super::{Function, OUTSIDE_DOMAIN, OUTSIDE_RANGE, function};
use crate::{Machine, Step, fault};

pub const FUNCTIONS: &[Function] = &[
    function("abs", 1, |_, given| Ok((given[0] as i32).unsigned_abs().into())),
    function("labs", 1, |it, given| {
        Ok(Int::wrapping(it.long_bits(), given[0]).signed().unsigned_abs() as u64)
    }),
    function("llabs", 1, |_, given| Ok((given[0] as i64).unsigned_abs())),
    function("atoi atol atoll", 1, |it, given| it.read_integer(&[given[0], 0, 10], 64, Signed)),
    function("strtol __isoc23_strtol", 3, |it, given| {
        it.read_integer(given, it.long_bits(), Signed)
    }),
    function("strtoll __isoc23_strtoll", 3, |it, given| it.read_integer(given, 64, Signed)),
    function("strtoul __isoc23_strtoul", 3, |it, given| {
        it.read_integer(given, it.long_bits(), Unsigned)
    }),
    function("strtoull __isoc23_strtoull", 3, |it, given| it.read_integer(given, 64, Unsigned)),
    function("atof", 1, |it, given| it.read_float(given[0], 0)),
    function("strtod", 2, |it, given| it.read_float(given[0], given[1])),
    function("rand random", 0, |it, _| Ok(it.library.random.next().into())),
    function("srand srandom", 1, |it, given| {
        it.library.random = Random::seeded(given[0] as u32);
        Ok(0)
    }),
    function("lrint llrint", 1, |_, given| {
        Ok(f64::from_bits(given[0]).round_ties_even() as i64 as u64)
    })
    .taking(FloatFirst),
    function("lround llround", 1, |_, given| Ok(f64::from_bits(given[0]).round() as i64 as u64))
        .taking(FloatFirst),
    function("lrintf llrintf", 1, |_, given| {
        Ok(from_single(given[0]).round_ties_even() as i64 as u64)
    })
    .taking(FloatFirst),
    function("lroundf llroundf", 1, |_, given| Ok(from_single(given[0]).round() as i64 as u64))
        .taking(FloatFirst),
    function("ldexp scalbn", 2, |_, given| {
        Ok(scale(f64::from_bits(given[0]), given[1] as i32).to_bits())
    })
    .taking(FloatFirst),
    function("ldexpf scalbnf", 2, |_, given| {
        Ok(to_single(scale(from_single(given[0]), given[1] as i32)))
    })
    .taking(FloatFirst),
    function("modff", 2, |it, given| {
        let (fraction, whole) = split_fraction(from_single(given[0]));
        it.memory.store(given[1], Type::Float, to_single(whole)).map(|()| to_single(fraction))
    })
    .taking(FloatFirst),
    function("frexpf", 2, |it, given| {
        let (fraction, exponent) = split_exponent(from_single(given[0]));
        it.memory.store(given[1], Type::I32, exponent as u64).map(|()| to_single(fraction))
    })
    .taking(FloatFirst),
    function("modf", 2, |it, given| {
        let (fraction, whole) = split_fraction(f64::from_bits(given[0]));
        it.memory.store(given[1], Type::Double, whole.to_bits()).map(|()| fraction.to_bits())
    })
    .taking(FloatFirst),
    function("frexp", 2, |it, given| {
        let (fraction, exponent) = split_exponent(f64::from_bits(given[0]));
        it.memory.store(given[1], Type::I32, exponent as u64).map(|()| fraction.to_bits())
    })
    .taking(FloatFirst),
];

fn from_single(word: u64) -> f64 {
    f32::from_bits(word as u32).into()
}

fn to_single(number: f64) -> u64 {
    (number as f32).to_bits().into()
}

/// Each number is the sum of the 3rd and the 31st before it, as in the GNU C library.
#[derive(Clone)]
pub struct Random(VecDeque<u32>);

impl Default for Random {
    fn default() -> Random {
        Random::seeded(1)
    }
}

impl Random {
    fn seeded(seed: u32) -> Random {
        let first = i64::from(seed.max(1) as i32);
        let start = std::iter::successors(Some(first), |last| {
            Some((last * 16807).rem_euclid(i32::MAX.into()))
        });
        let mut random = Random(start.take(31).map(|number| number as u32).collect());
        random.0.rotate_left(3);
        for _ in 0..310 {
            random.next();
        }
        random
    }

    fn next(&mut self) -> u32 {
        let sum = self.0[0].wrapping_add(self.0[28]);
        self.0.pop_front();
        self.0.push_back(sum);
        sum >> 1
    }
}

/// `number` × 2^`exponent`. The power of two may itself be out of range, so it is applied in three steps.
pub fn scale(number: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-2200, 2200);
    let power = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
    number * power(exponent / 3) * power(exponent / 3) * power(exponent - exponent / 3 * 2)
}

/// The fraction and the whole part, both with the number's sign.
pub fn split_fraction(number: f64) -> (f64, f64) {
    let fraction = if number.is_infinite() { 0.0 } else { number.fract() };
    (fraction.copysign(number), number.trunc())
}

/// A fraction from 0.5 up to 1, and the exponent of the power of two that scales it back to the number.
pub fn split_exponent(number: f64) -> (f64, i32) {
    if number == 0.0 || !number.is_finite() {
        return (number, 0);
    }
    let shift = if number.is_subnormal() { 64 } else { 0 };
    let exponent = (scale(number, shift).to_bits() >> 52 & 0x7ff) as i32 - 1022 - shift;
    (scale(number, -exponent), exponent)
}

impl Machine<'_> {
    /// Evaluates a function of the maths library, and sets `errno` on a domain or range error.
    pub(crate) fn math(&mut self, function: &Math, operands: &[Constant]) -> Step<u64> {
        let Some(Constant::Float(result)) = evaluate::math(function, operands) else {
            return Ok(0);
        };
        let is_finite =
            |operand: &Constant| matches!(operand, Constant::Float(it) if it.number().is_finite());
        if !result.number().is_finite() && operands.iter().all(is_finite) {
            self.set_error(if result.number().is_nan() { OUTSIDE_DOMAIN } else { OUTSIDE_RANGE })?;
        }
        Ok(result.bits())
    }

    /// `given` holds the arguments of `strtol`: the text, where to store the end pointer, and the base.
    fn read_integer(&mut self, given: &[u64], width: u8, reading: Signedness) -> Step<u64> {
        let text = self.memory.string(given[0])?;
        let mut at = text.iter().take_while(|&&byte| is_space(byte)).count();
        let is_negative = text.get(at) == Some(&b'-');
        at += usize::from(matches!(text.get(at), Some(b'-' | b'+')));
        let base = match (given[2] as u32, &text[at..]) {
            (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
                at += 2;
                16
            }
            (0, [b'0', ..]) => 8,
            (0, _) => 10,
            (base @ 2..=36, _) => base,
            _ => return fault("the base of a number is from 2 to 36"),
        };
        let digits: Vec<u32> =
            text[at..].iter().map_while(|&byte| char::from(byte).to_digit(base)).collect();
        let magnitude = digits.iter().fold(0_u128, |number, &digit| {
            number.saturating_mul(base.into()).saturating_add(digit.into())
        });
        let end = given[0] + if digits.is_empty() { 0 } else { (at + digits.len()) as u64 };
        self.note_end(given[1], end)?;

        let (least, greatest) = Int::limits(width, reading);
        let number = if is_negative { -Exact::from(magnitude) } else { magnitude.into() };
        // An unsigned number may have a minus sign, and then wraps round.
        let tested = if reading == Signed { number } else { magnitude.into() };
        if !(least..=greatest).contains(&tested) {
            self.set_error(OUTSIDE_RANGE)?;
            return Ok(tested.clamp(least, greatest).as_u64());
        }
        Ok(number.as_u64())
    }

    fn read_float(&mut self, start: u64, end: u64) -> Step<u64> {
        let text = self.memory.string(start)?;
        let spaces = text.iter().take_while(|&&byte| is_space(byte)).count();
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let bytes = text[spaces..].iter().take_while(is_part).take(400);
        let word: String = bytes.map(|&byte| char::from(byte)).collect();
        if word.trim_start_matches(['+', '-']).to_lowercase().starts_with("0x") {
            return fault(
                "the interpreter cannot read a hexadecimal fraction; on x86-64 Linux, `phistep build` can",
            );
        }
        let longest = (1..=word.len())
            .rev()
            .find_map(|length| Some((word[..length].parse::<f64>().ok()?, spaces + length)));
        let (number, length) = longest.unwrap_or_default();
        self.note_end(end, start + length as u64)?;
        Ok(number.to_bits())
    }

    fn note_end(&mut self, pointer: u64, end: u64) -> Step<()> {
        if pointer == 0 { Ok(()) } else { self.memory.store(pointer, Type::Ptr, end) }
    }
}
