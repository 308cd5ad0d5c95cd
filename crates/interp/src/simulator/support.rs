//! Finds the functions that the assembly calls but does not define.
//!
//! Most are in the interpreter's C library. The rest are the compiler's support routines, which the back end calls
//! for operations that x86 lacks, and which a linker would take from `libgcc`.

use phistep_ir::{Math, Type};

use super::integers::look_up;
use super::vectors::number;
use crate::{Step, fault, library};

#[derive(Clone, Copy)]
#[expect(private_interfaces, reason = "other crates see an import, but cannot call it")]
pub enum Import {
    Library(&'static library::Function),
    Math(&'static Math, Type),
    Support(Routine),
    /// Using it is an error, but a program may mention it without using it.
    Missing,
}

/// Takes the registers for integer arguments, and the first one for a floating-point argument.
type Routine = fn([u64; 6], u64) -> Step<u128>;

/// In these names, `ti` is an integer of 128 bits, `sf` a float and `df` a double.
#[rustfmt::skip]
const ROUTINES: &[(&str, Routine)] = &[
    ("__ashlti3", |given, _| Ok(first(given).wrapping_shl(given[2] as u32))),
    ("__lshrti3", |given, _| Ok(first(given).wrapping_shr(given[2] as u32))),
    ("__ashrti3", |given, _| Ok((first(given) as i128).wrapping_shr(given[2] as u32) as u128)),
    ("__udivti3", |given, _| Ok(first(given) / divisor(given)?)),
    ("__umodti3", |given, _| Ok(first(given) % divisor(given)?)),
    ("__divti3", |given, _| Ok((first(given) as i128).wrapping_div(divisor(given)? as i128) as u128)),
    ("__modti3", |given, _| Ok((first(given) as i128).wrapping_rem(divisor(given)? as i128) as u128)),
    ("__floattisf", |given, _| Ok((first(given) as i128 as f32).to_bits().into())),
    ("__floattidf", |given, _| Ok((first(given) as i128 as f64).to_bits().into())),
    ("__floatuntisf", |given, _| Ok((first(given) as f32).to_bits().into())),
    ("__floatuntidf", |given, _| Ok((first(given) as f64).to_bits().into())),
    ("__fixsfti", |_, float| Ok(number(float, 32) as i128 as u128)),
    ("__fixdfti", |_, float| Ok(number(float, 64) as i128 as u128)),
    ("__fixunssfti", |_, float| Ok(number(float, 32) as u128)),
    ("__fixunsdfti", |_, float| Ok(number(float, 64) as u128)),
    ("__powisf2", |given, float| Ok((number(float, 32) as f32).powi(given[0] as i32).to_bits().into())),
    ("__powidf2", |given, float| Ok(number(float, 64).powi(given[0] as i32).to_bits().into())),
];

impl Import {
    pub fn named(name: &str) -> Import {
        if let Some(function) = Math::named(name) {
            return Import::Math(function, Type::Double);
        }
        if let Some(function) = name.strip_suffix('f').and_then(Math::named) {
            return Import::Math(function, Type::Float);
        }
        let in_library = library::find(name).map(Import::Library);
        in_library.or(look_up(ROUTINES, name).map(Import::Support)).unwrap_or(Import::Missing)
    }
}

/// An integer of 128 bits is passed in two registers, the lower half first.
fn first(given: [u64; 6]) -> u128 {
    u128::from(given[1]) << 64 | u128::from(given[0])
}

fn divisor(given: [u64; 6]) -> Step<u128> {
    match u128::from(given[3]) << 64 | u128::from(given[2]) {
        0 => fault("division by zero"),
        divisor => Ok(divisor),
    }
}
