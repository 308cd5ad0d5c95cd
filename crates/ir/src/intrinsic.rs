//! The `llvm.*` functions: operations that LLVM spells as calls.

use self::Signedness::{Signed, Unsigned};
use crate::{BinaryOp, Combination, Signature, Type, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signedness {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Assume,
    /// Returns its first operand. The second operand is the value that the first is expected to have.
    Expect,
    /// Marks the start or the end of a stack slot's lifetime.
    Lifetime,
    /// A hint to the optimizer or the processor, which needs no code.
    Hint,
    /// Returns its operand, which is a pointer.
    Launder,
    /// Clears some bits of a pointer, to align it.
    Mask,
    /// The address that a thread-local variable has in this thread.
    ThreadLocal,
    /// The number by which a landing pad identifies a type of exception.
    ExceptionType,
    /// This and `ObjectSize` ask what the optimizer knows about their operand.
    /// [`constant_test`](crate::evaluate::constant_test) gives the answer.
    IsConstant,
    ObjectSize,
    Trap,

    MemoryCopy,
    MemoryMove,
    MemorySet,
    /// Loads from a table of 32-bit offsets, which are relative to the start of the table.
    LoadRelative,
    StackSave,
    StackRestore,
    ArgumentsStart,
    ArgumentsCopy,
    ArgumentsEnd,

    Min(Signedness),
    Max(Signedness),
    /// For this and the next two, the second operand says whether the edge case is poison.
    Abs,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SwapBytes,
    ReverseBits,
    /// Shifts the concatenation of two integers, and keeps its upper half (left) or its lower half (right).
    FunnelLeft,
    FunnelRight,
    Saturating(BinaryOp, Signedness),
    /// The wrapped result, and whether it overflowed.
    Checked(BinaryOp, Signedness),
    /// A three-way comparison, which gives -1, 0 or 1.
    ThreeWay(Signedness),

    /// `a * b + c`, rounded once or twice.
    MultiplyAdd,
    /// Whether a number is in one of the classes that a mask names.
    FloatClass,
    Math(&'static Math),
    /// A float truncated towards zero and clamped to the range of the integer type.
    ClampedToInt(Signedness),
    /// Rounds with this function, and gives an integer.
    RoundToInt(&'static Math),
    /// C's `ldexp`, `modf` and `frexp`. The last two return both of their results.
    Scale,
    SplitFraction,
    SplitExponent,
    /// Raises a float to an integer power.
    Power,

    /// One of the intrinsics above, applied to each lane of a vector. The function's name says which one.
    EachLane,
    Reduce(Combination),
    /// These two access only the lanes that a mask selects. With a vector of addresses, they *gather* and *scatter*.
    /// The mask is the last operand of a store, and the last but one of a load.
    MaskedLoad,
    MaskedStore,
}

impl Intrinsic {
    /// Reads a name such as `llvm.memcpy.p0.p0.i64`, whose suffix only spells out the operand types.
    pub fn from_name(name: &str) -> Option<Intrinsic> {
        use Intrinsic::*;
        let words: Vec<&str> = name.strip_prefix("llvm.")?.split('.').collect();
        let reading = if words[0].starts_with('s') { Signed } else { Unsigned };
        let arithmetic = || words[0][1..].parse().ok();
        Some(match words[..] {
            ["assume"] => Assume,
            ["vector", "reduce", how, ..] => Reduce(Combination::named(how)?),
            ["masked", "load" | "gather", ..] => MaskedLoad,
            ["masked", "store" | "scatter", ..] => MaskedStore,
            ["expect", ..] => Expect,
            ["lifetime", ..] => Lifetime,
            ["prefetch" | "donothing" | "invariant", ..] => Hint,
            ["launder" | "strip", "invariant", "group", ..] => Launder,
            ["ptrmask", ..] => Mask,
            ["threadlocal", "address", ..] => ThreadLocal,
            ["eh", "typeid", "for", ..] => ExceptionType,
            ["fptosi", "sat", ..] => ClampedToInt(Signed),
            ["fptoui", "sat", ..] => ClampedToInt(Unsigned),
            ["lrint" | "llrint", ..] => RoundToInt(self::Math::named("rint")?),
            ["lround" | "llround", ..] => RoundToInt(self::Math::named("round")?),
            ["ldexp", ..] => Scale,
            ["modf", ..] => SplitFraction,
            ["frexp", ..] => SplitExponent,
            ["powi", ..] => Power,
            ["is", "constant", ..] => IsConstant,
            ["objectsize", ..] => ObjectSize,
            ["trap" | "debugtrap" | "ubsantrap"] => Trap,
            ["memcpy", ..] => MemoryCopy,
            ["memmove", ..] => MemoryMove,
            ["memset", ..] => MemorySet,
            ["load", "relative", ..] => LoadRelative,
            ["stacksave", ..] => StackSave,
            ["stackrestore", ..] => StackRestore,
            ["va_start", ..] => ArgumentsStart,
            ["va_copy", ..] => ArgumentsCopy,
            ["va_end", ..] => ArgumentsEnd,
            ["smin" | "umin", ..] => Min(reading),
            ["smax" | "umax", ..] => Max(reading),
            ["abs", ..] => Abs,
            ["ctlz", ..] => LeadingZeros,
            ["cttz", ..] => TrailingZeros,
            ["ctpop", ..] => CountOnes,
            ["bswap", ..] => SwapBytes,
            ["bitreverse", ..] => ReverseBits,
            ["fshl", ..] => FunnelLeft,
            ["fshr", ..] => FunnelRight,
            ["sadd" | "uadd" | "ssub" | "usub", "sat", ..] => Saturating(arithmetic()?, reading),
            ["sadd" | "uadd" | "ssub" | "usub" | "smul" | "umul", "with", "overflow", ..] => {
                Checked(arithmetic()?, reading)
            }
            ["scmp" | "ucmp", ..] => ThreeWay(reading),
            ["fmuladd", ..] => MultiplyAdd,
            ["is", "fpclass", ..] => FloatClass,
            ["minnum", ..] => Math(self::Math::named("fmin")?),
            ["maxnum", ..] => Math(self::Math::named("fmax")?),
            _ => Math(self::Math::named(words[0])?),
        })
    }

    /// Whether a signature is the vector form of this scalar operation.
    pub fn is_in_each_lane(self, signature: &Signature) -> bool {
        use Intrinsic::*;
        let only_computes = match self {
            Min(_) | Max(_) | Abs | Saturating(..) | ThreeWay(_) | FunnelLeft | FunnelRight => true,
            LeadingZeros | TrailingZeros | CountOnes | SwapBytes | ReverseBits => true,
            _ => matches!(self, MultiplyAdd | FloatClass | Math(_) | ClampedToInt(_)),
        };
        let (result, params) = (signature.result, &signature.params);
        let fits = |ty: &Type| ty.as_vector().is_none_or(|it| it.lanes() == result.lanes());
        let one_lane = || Signature {
            result: result.lane(),
            params: params.iter().map(|ty| ty.lane()).collect(),
            variadic: signature.variadic,
        };
        only_computes
            && result.as_vector().is_some()
            && params.iter().all(fits)
            && self.accepts(&Types::default(), &one_lane())
    }

    /// Whether a signature is valid for this intrinsic.
    pub fn accepts(self, types: &Types, signature: &Signature) -> bool {
        use Intrinsic::*;
        use Type::{Int, Ptr, Void};
        let (result, params) = (signature.result, &signature.params[..]);
        let all_alike = |count| params.len() == count && params.iter().all(|&ty| ty == result);
        let is_masked = |data: Type, address: Type, mask: Type| {
            let Type::Vector(vector) = data else { return false };
            vector.element().bits() % 8 == 0
                && mask == Type::BOOL.times(vector.lanes())
                && (address == Ptr || address == Ptr.times(vector.lanes()))
        };
        let fits = match (self, result, params) {
            (EachLane, ..) => true,
            (Reduce(Combination::InOrder(_)), _, &[start, Type::Vector(vector)]) => {
                result.is_float() && start == result && vector.element() == result
            }
            (Reduce(how), _, [Type::Vector(vector)]) => {
                let fits = if let Combination::Math(_) = how {
                    result.is_float()
                } else {
                    result.int_width().is_some()
                };
                fits && vector.element() == result && !matches!(how, Combination::InOrder(_))
            }
            // Before LLVM 22, an alignment came before the mask.
            (MaskedLoad, _, &[address, mask, other] | &[address, Type::I32, mask, other]) => {
                is_masked(result, address, mask) && other == result
            }
            (MaskedStore, Void, &[data, address, mask] | &[data, address, Type::I32, mask]) => {
                is_masked(data, address, mask)
            }
            (Assume, Void, [Type::BOOL]) | (Trap, Void, [] | [Type::I8]) | (StackSave, Ptr, []) => {
                true
            }
            (Lifetime, Void, [Ptr] | [Int(_), Ptr]) => true,
            (Hint, Void | Ptr, _) => params.iter().all(|ty| !ty.is_aggregate()),
            (Launder | ThreadLocal, Ptr, [Ptr]) | (ExceptionType, Type::I32, [Ptr]) => true,
            (Mask, Ptr, [Ptr, Int(..=64)]) => true,
            (ClampedToInt(_) | RoundToInt(_), Int(_), [number]) => number.is_float(),
            (Scale | Power, _, [number, Type::I32]) => number.is_float() && *number == result,
            (SplitFraction | SplitExponent, _, &[number]) => {
                let second = if self == SplitFraction { number } else { Type::I32 };
                number.is_float() && types.fields(result) == Some(&[number, second])
            }
            (Expect, Int(_), [first, ..]) => *first == result,
            (IsConstant, Type::BOOL, [only]) => !only.is_aggregate(),
            (ObjectSize, Int(_), [Ptr, Type::BOOL, ..]) | (LoadRelative, Ptr, [Ptr, Int(_)]) => {
                true
            }
            (MemoryCopy | MemoryMove, Void, [Ptr, Ptr, Int(_), Type::BOOL]) => true,
            (MemorySet, Void, [Ptr, Type::I8, Int(_), Type::BOOL]) => true,
            (StackRestore | ArgumentsStart | ArgumentsEnd, Void, [Ptr])
            | (ArgumentsCopy, Void, [Ptr, Ptr]) => true,
            (Abs | LeadingZeros | TrailingZeros, Int(_), [first, Type::BOOL]) => *first == result,
            (CountOnes | ReverseBits, Int(_), _) => all_alike(1),
            (SwapBytes, Int(width), _) => all_alike(1) && width % 16 == 0,
            (Min(_) | Max(_) | Saturating(..), Int(_), _) => all_alike(2),
            (FunnelLeft | FunnelRight, Int(_), _) => all_alike(3),
            (Checked(..), _, [left @ Int(_), right]) => {
                left == right && types.fields(result) == Some(&[*left, Type::BOOL])
            }
            (ThreeWay(_), Int(2..), [left @ Int(_), right]) => left == right,
            (MultiplyAdd, ..) => result.is_float() && all_alike(3),
            (FloatClass, Type::BOOL, [number, Type::I32]) => number.is_float(),
            (Math(function), ..) => result.is_float() && all_alike(function.arity),
            _ => false,
        };
        fits && !signature.variadic
    }

    /// Whether the intrinsic only computes a result, and has no side effect.
    pub fn is_pure(self, result: Type) -> bool {
        result != Type::Void && !matches!(self, Intrinsic::StackSave | Intrinsic::Hint)
    }
}

/// A function of C's maths library, on `double` or, with an `f` after its name, on `float`.
#[derive(Debug)]
pub struct Math {
    pub names: [&'static str; 2],
    pub arity: usize,
    /// Every machine gives the same result, so it can be worked out at compile time.
    pub exact: bool,
    pub compute: fn(&[f64]) -> f64,
}

impl PartialEq for Math {
    fn eq(&self, other: &Math) -> bool {
        self.names == other.names
    }
}

impl Eq for Math {}

macro_rules! math {
    ($($name:ident $exact:literal |$($argument:ident),+| $result:expr;)*) => {[$(Math {
        names: [stringify!($name), concat!(stringify!($name), "f")],
        arity: [$(stringify!($argument)),+].len(),
        exact: $exact,
        compute: |arguments| if let &[$($argument),+] = arguments { $result } else { f64::NAN },
    }),*]};
}

static MATH: &[Math] = &math! {
    fabs true |x| x.abs();
    copysign true |x, y| x.copysign(y);
    sqrt true |x| x.sqrt();
    floor true |x| x.floor();
    ceil true |x| x.ceil();
    trunc true |x| x.trunc();
    round true |x| x.round();
    rint true |x| x.round_ties_even();
    roundeven true |x| x.round_ties_even();
    nearbyint true |x| x.round_ties_even();
    fmin true |x, y| x.min(y);
    fmax true |x, y| x.max(y);
    fmod true |x, y| x % y;
    fma true |x, y, z| x.mul_add(y, z);
    pow false |x, y| x.powf(y);
    hypot false |x, y| x.hypot(y);
    cbrt false |x| x.cbrt();
    exp false |x| x.exp();
    exp2 false |x| x.exp2();
    exp10 false |x| 10_f64.powf(x);
    expm1 false |x| x.exp_m1();
    log1p false |x| x.ln_1p();
    log false |x| x.ln();
    log2 false |x| x.log2();
    log10 false |x| x.log10();
    sin false |x| x.sin();
    cos false |x| x.cos();
    tan false |x| x.tan();
    asin false |x| x.asin();
    acos false |x| x.acos();
    atan false |x| x.atan();
    atan2 false |y, x| y.atan2(x);
    sinh false |x| x.sinh();
    cosh false |x| x.cosh();
    tanh false |x| x.tanh();
};

impl Math {
    pub fn named(name: &str) -> Option<&'static Math> {
        MATH.iter().find(|function| function.names[0] == name)
    }

    pub fn name_for(&self, ty: Type) -> &'static str {
        self.names[usize::from(ty == Type::Float)]
    }

    /// The library function that a declaration stands for, if its name and type say so.
    pub fn declared_as(name: &str, signature: &Signature) -> Option<&'static Math> {
        let function = MATH.iter().find(|function| function.name_for(signature.result) == name)?;
        Intrinsic::Math(function).accepts(&Types::default(), signature).then_some(function)
    }
}

/// For each bit of the mask of `llvm.is.fpclass`, the bit patterns of that class. A NaN may have
/// either sign, so its bits come twice.
pub fn float_classes(ty: Type) -> impl Iterator<Item = (u32, std::ops::RangeInclusive<u64>)> {
    let sign = 1_u64 << (ty.bits() - 1);
    let least_normal = 1_u64 << if ty == Type::Float { 23 } else { 52 };
    let (infinity, quiet) = (sign - least_normal, sign - least_normal / 2);
    let magnitudes = [
        ([0, 0], infinity + 1, quiet - 1),
        ([1, 1], quiet, sign - 1),
        ([9, 2], infinity, infinity),
        ([8, 3], least_normal, infinity - 1),
        ([7, 4], 1, least_normal - 1),
        ([6, 5], 0, 0),
    ];
    magnitudes.into_iter().flat_map(move |([positive, negative], low, high)| {
        [(positive, low..=high), (negative, sign + low..=sign + high)]
    })
}
