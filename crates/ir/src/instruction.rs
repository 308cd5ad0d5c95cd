//! Instructions: what each one computes. Its position is recorded by the [`Module`](super::Module).

use enumset::{EnumSet, EnumSetType};
use smallvec::SmallVec;
use strum::{Display, EnumIter, EnumString};

use crate::source::Span;
use crate::{
    Attributes, Behaviour, Block, Func, FunctionFlag, Hint, Int, Kept, Name, OpaqueInstruction,
    Signature, Text, Type, TypeTag, Value, VectorOp,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub op: Op,
    /// The type of the result.
    pub ty: Type,
    pub operands: SmallVec<[Value; 2]>,
    /// A terminator's successors, or the block that each operand of a phi comes from.
    pub blocks: SmallVec<[Block; 4]>,
    pub hints: EnumSet<Hint>,
    pub name: Name,
    pub span: Span,
}

/// The operation. Each comment lists the operands.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// left, right
    Binary(BinaryOp, Flags),
    /// left, right
    Compare(Comparison),
    /// left, right
    FloatBinary(FloatOp),
    /// left, right
    FloatCompare(FloatComparison),
    /// value
    FloatNegate,
    /// value
    Cast(CastOp, Flags),
    /// condition, value if true, value if false
    Select,
    /// value
    Freeze,
    /// a value for each incoming edge
    Phi,
    /// a count, if more than one `ty` is wanted
    Alloca {
        ty: Type,
        alignment: Option<u64>,
    },
    /// address
    Load(Box<Access>),
    /// value, address
    Store(Box<Access>),
    /// address, value; the result is the old value in memory
    AtomicUpdate(AtomicOp, Box<Access>),
    /// address, expected value, new value; the result is the old value, and whether it was the expected one
    CompareExchange {
        access: Box<Access>,
        failure: Ordering,
        weak: bool,
    },
    Fence(Box<Atomic>),
    /// base address, indices
    ElementPointer(Type, Flags),
    /// aggregate
    ExtractValue(Box<[u32]>),
    /// aggregate, member
    InsertValue(Box<[u32]>),
    Vector(VectorOp),
    /// arguments, callee
    Call(Box<Call>),
    /// the address of a `va_list`
    NextArgument,
    /// the types of exception that are caught or, as an array, let through
    LandingPad {
        cleanup: bool,
    },
    /// The wrapped operation, on integers of more than 128 bits. It can be run, but no pass analyses it.
    Wide(Box<Op>),
    Opaque(Box<OpaqueInstruction>),
    Jump,
    /// condition; the true successor is first
    Branch,
    /// value; the default successor is first, then one for each case
    Switch(Box<[Int]>),
    /// the address of one of its successors
    IndirectJump,
    /// arguments, callee; the first successor is taken on a return, and the second on an exception
    Invoke(Box<Call>),
    /// the exception, which propagates to the caller
    Resume,
    /// the result, if there is one
    Return,
    Unreachable,
}

impl Op {
    pub fn flags(&self) -> Flags {
        match *self {
            Op::Binary(_, flags) | Op::Cast(_, flags) | Op::ElementPointer(_, flags) => flags,
            _ => Flags::new(),
        }
    }

    /// Drops every flag except those in `kept`.
    pub fn keep_flags(&mut self, kept: Flags) {
        if let Op::Binary(_, flags) | Op::Cast(_, flags) | Op::ElementPointer(_, flags) = self {
            *flags &= kept;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr)
    }

    /// The operator's symbol in a formula, with a `u` if it treats the operands as unsigned.
    pub fn symbol(self) -> &'static str {
        use BinaryOp::*;
        match self {
            Add => "+",
            Sub => "-",
            Mul => "*",
            UDiv => "/u",
            SDiv => "/",
            URem => "%u",
            SRem => "%",
            Shl => "<<",
            LShr => ">>u",
            AShr => ">>",
            And => "&",
            Or => "|",
            Xor => "^",
        }
    }

    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
pub enum FloatOp {
    #[strum(serialize = "fadd")]
    Add,
    #[strum(serialize = "fsub")]
    Sub,
    #[strum(serialize = "fmul")]
    Mul,
    #[strum(serialize = "fdiv")]
    Div,
    #[strum(serialize = "frem")]
    Rem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    #[strum(to_string = "ptrtoint", serialize = "ptrtoaddr")]
    PtrToInt,
    IntToPtr,
    Bitcast,
}

/// A promise about an operation. If it is broken, the result is poison.
#[derive(Debug, Display, EnumString, EnumSetType)]
pub enum Flag {
    #[strum(serialize = "inbounds")]
    InBounds,
    #[strum(serialize = "nusw")]
    NoOffsetWrap,
    #[strum(serialize = "nuw")]
    NoUnsignedWrap,
    #[strum(serialize = "nsw")]
    NoSignedWrap,
    #[strum(serialize = "exact")]
    Exact,
    #[strum(serialize = "disjoint")]
    Disjoint,
    #[strum(serialize = "nneg")]
    NonNegative,
}

pub type Flags = EnumSet<Flag>;

/// The test of an `icmp`. `U` reads the operands as unsigned, `S` as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Comparison {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl Comparison {
    /// The test that holds exactly when this one fails.
    pub fn negated(self) -> Comparison {
        use Comparison::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ult => Uge,
            Ule => Ugt,
            Ugt => Ule,
            Uge => Ult,
            Slt => Sge,
            Sle => Sgt,
            Sgt => Sle,
            Sge => Slt,
        }
    }

    /// The same test with its operands exchanged.
    pub fn mirrored(self) -> Comparison {
        use Comparison::*;
        match self {
            Eq | Ne => self,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
        }
    }

    /// The operator's symbol in a formula, with a `u` if it treats the operands as unsigned.
    pub fn symbol(self) -> &'static str {
        use Comparison::*;
        match self {
            Eq => "==",
            Ne => "!=",
            Ult => "<u",
            Ule => "<=u",
            Ugt => ">u",
            Uge => ">=u",
            Slt => "<",
            Sle => "<=",
            Sgt => ">",
            Sge => ">=",
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }
}

/// The test of an `fcmp`. The bits of each variant's number say which outcomes satisfy it: 1 for equal, 2 for
/// greater, 4 for less, and 8 for unordered, which is when either operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FloatComparison {
    False = 0,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatComparison {
    /// Whether the comparison is less than or greater than, with or without equality.
    pub fn is_order(self) -> bool {
        use FloatComparison::*;
        matches!(self, Ogt | Oge | Olt | Ole | Ugt | Uge | Ult | Ule)
    }
}

/// The attributes of a load or a store.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    pub volatile: bool,
    pub alignment: Option<u64>,
    /// What `!range` and `!nonnull` say about a loaded value.
    pub promise: Attributes,
    pub atomic: Option<Atomic>,
    pub tag: Option<TypeTag>,
}

impl Access {
    /// Whether the access is neither volatile nor atomic.
    pub fn is_simple(&self) -> bool {
        !self.volatile && self.atomic.is_none()
    }

    /// Whether this load's result can replace that of a later load. A load whose promise is broken gives poison, so
    /// it cannot replace one that makes a different promise.
    pub fn can_stand_in_for(&self, later: &Access) -> bool {
        self.promise == Attributes::default() || self.promise == later.promise
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Atomic {
    pub ordering: Ordering,
    /// The threads with respect to which the access is atomic, or `None` for all threads.
    pub scope: Option<Text>,
}

/// The memory ordering: how other threads may see an atomic access relative to the accesses around it.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// How an `atomicrmw` combines what is in memory with its operand.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum AtomicOp {
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    UMax,
    UMin,
    FAdd,
    FSub,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub signature: Signature,
    pub result: Attributes,
    pub arguments: Vec<Attributes>,
    pub flags: EnumSet<FunctionFlag>,
    pub tail: Tail,
    pub kept: Kept,
}

/// Whether the callee takes over the caller's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tail {
    Allowed,
    /// `musttail`. The call is followed by a return of its result.
    Required,
    /// `notail`
    Forbidden,
}

impl Call {
    /// A call with no attributes.
    pub fn plain(signature: Signature) -> Call {
        Call {
            arguments: vec![Attributes::default(); signature.params.len()],
            signature,
            result: Attributes::default(),
            flags: EnumSet::new(),
            tail: Tail::Allowed,
            kept: Kept::default(),
        }
    }
}

impl Instruction {
    pub fn new(op: Op, ty: Type, operands: impl IntoIterator<Item = Value>, span: Span) -> Self {
        let operands = operands.into_iter().collect();
        let (blocks, hints) = Default::default();
        Instruction { op, ty, operands, blocks, hints, name: Name::None, span }
    }

    pub fn jump(target: Block, span: Span) -> Self {
        Instruction::new(Op::Jump, Type::Void, [], span).with_blocks([target])
    }

    pub fn with_blocks(self, blocks: impl IntoIterator<Item = Block>) -> Self {
        Instruction { blocks: blocks.into_iter().collect(), ..self }
    }

    pub fn named(self, name: Name) -> Self {
        Instruction { name, ..self }
    }

    pub fn is_terminator(&self) -> bool {
        match &self.op {
            Op::Jump | Op::Branch | Op::Switch(_) | Op::IndirectJump | Op::Invoke(_) => true,
            Op::Return | Op::Resume | Op::Unreachable => true,
            Op::Opaque(opaque) => opaque.behaviour == Behaviour::EndsBlock,
            _ => false,
        }
    }

    /// Whether this is a jump, branch or switch, whose targets a pass is free to change.
    pub fn is_plain_branch(&self) -> bool {
        matches!(self.op, Op::Jump | Op::Branch | Op::Switch(_))
    }

    pub fn is_tail_call(&self) -> bool {
        self.call().is_some_and(|call| call.tail == Tail::Required)
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.op, Op::Phi)
    }

    /// A phi's entries.
    pub fn incoming(&self) -> impl Iterator<Item = (Value, Block)> + Clone {
        self.operands.iter().copied().zip(self.blocks.iter().copied())
    }

    /// The value of a phi when control comes from `block`.
    pub fn incoming_from(&self, block: Block) -> Option<Value> {
        self.incoming().find(|&(_, from)| from == block).map(|(value, _)| value)
    }

    /// A switch's cases, without the default.
    pub fn cases(&self) -> impl Iterator<Item = (Int, Block)> + Clone {
        let values: &[Int] = if let Op::Switch(values) = &self.op { values } else { &[] };
        values.iter().copied().zip(self.blocks.iter().copied().skip(1))
    }

    /// The successor that a branch or switch takes when its operand is `value`.
    pub fn successor_for(&self, value: Int) -> Block {
        match self.op {
            Op::Branch => self.blocks[usize::from(value.is_zero())],
            _ => {
                self.cases().find(|&(case, _)| case == value).map_or(self.blocks[0], |case| case.1)
            }
        }
    }

    /// Exchanges the targets of a branch. The caller must negate its condition.
    pub fn swap_targets(&mut self) {
        self.blocks.reverse();
        let likelihoods = Hint::LikelyTrue | Hint::LikelyFalse;
        if !self.hints.is_disjoint(likelihoods) {
            self.hints ^= likelihoods;
        }
    }

    /// The target that a hint says a branch will hardly ever go to.
    pub fn unlikely_successor(&self) -> Option<Block> {
        match self.blocks[..] {
            [if_true, if_false] if if_true == if_false => None,
            [_, if_false] if self.hints.contains(Hint::LikelyTrue) => Some(if_false),
            [if_true, _] if self.hints.contains(Hint::LikelyFalse) => Some(if_true),
            _ => None,
        }
    }

    pub fn type_tag(&self) -> Option<TypeTag> {
        if let Op::Load(access) | Op::Store(access) = &self.op { access.tag } else { None }
    }

    pub fn drop_type_tag(&mut self) {
        if let Op::Load(access) | Op::Store(access) = &mut self.op {
            access.tag = None;
        }
    }

    pub fn call(&self) -> Option<&Call> {
        if let Op::Call(call) | Op::Invoke(call) = &self.op { Some(call) } else { None }
    }

    /// A call's last operand.
    pub fn callee(&self) -> Option<Value> {
        self.call().and(self.operands.last().copied())
    }

    /// The function that a call names, even if the call's signature differs from the function's.
    pub fn named_callee(&self) -> Option<Func> {
        if let Some(Value::Func(func)) = self.callee() { Some(func) } else { None }
    }

    /// A call's operands, without the callee.
    pub fn arguments(&self) -> &[Value] {
        &self.operands[..self.operands.len() - 1]
    }
}
