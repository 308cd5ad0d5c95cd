//! Integers of 1 to 64 bits. As in LLVM they have no sign: each operation chooses how to read them.

use std::fmt;

use super::Signedness;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    /// The bits above `width` are zero.
    bits: u64,
    width: u8,
}

impl Int {
    /// Keeps the low `width` bits.
    pub fn new(width: u8, bits: u64) -> Int {
        Int { bits: bits & Int::mask(width), width }
    }

    /// Reduces an exact number modulo 2^`width`.
    pub fn wrapping(width: u8, number: i128) -> Int {
        Int::new(width, number as u64)
    }

    pub fn from_bool(truth: bool) -> Int {
        Int::new(1, truth.into())
    }

    pub fn signed_min(width: u8) -> Int {
        Int::new(width, 1 << (width - 1))
    }

    pub fn signed_max(width: u8) -> Int {
        Int::new(width, Int::mask(width) >> 1)
    }

    pub fn mask(width: u8) -> u64 {
        u64::MAX >> (64 - width)
    }

    pub fn width(self) -> u8 {
        self.width
    }

    pub fn unsigned(self) -> u64 {
        self.bits
    }

    pub fn signed(self) -> i64 {
        let spare = 64 - self.width;
        ((self.bits << spare) as i64) >> spare
    }

    pub fn read(self, reading: Signedness) -> i128 {
        if reading == Signedness::Signed { self.signed().into() } else { self.bits.into() }
    }

    /// The least and greatest numbers of a width.
    pub fn limits(width: u8, reading: Signedness) -> (i128, i128) {
        match reading {
            Signedness::Unsigned => (0, (1 << width) - 1),
            Signedness::Signed => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
        }
    }

    pub fn is_zero(self) -> bool {
        self.bits == 0
    }

    pub fn is_all_ones(self) -> bool {
        self.bits == Int::mask(self.width)
    }

    pub fn leading_zeros(self) -> u32 {
        self.bits.leading_zeros() - u32::from(64 - self.width)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.bits.trailing_zeros().min(self.width.into())
    }
}

impl fmt::Display for Int {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.width == 1 { (self.bits == 1).fmt(out) } else { self.signed().fmt(out) }
    }
}
