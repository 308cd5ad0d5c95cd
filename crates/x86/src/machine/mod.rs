//! Machine code before registers are chosen.
//!
//! Each instruction is one x86-64 operation, but it still has as many *temporaries* as it likes,
//! and its result need not be one of its inputs. It is plain data, so that events can carry it.

mod constraints;
mod display;
mod register;

use phistep_ir::ids::{Arena, define_ids};
use phistep_ir::{
    BinaryOp, Block, Comparison, FloatComparison, FloatOp, Inst, Symbol, Table, Type, Value,
};
use smallvec::SmallVec;

pub use self::register::{Class, Register};

define_ids! {
    /// A virtual register.
    Temp,
    Label,
    /// A piece of the stack frame.
    Slot,
}

/// One function's code, in the order in which it is laid out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    pub insts: Vec<MachineInst>,
    pub temps: Arena<Temp, TempInfo>,
    pub labels: Arena<Label, LabelInfo>,
    pub slots: Arena<Slot, SlotInfo>,
    /// The headers of the loops around each label, from the outside in.
    pub nests: Table<Label, Nest>,
    /// Room at the bottom of the frame, for arguments that go on the stack.
    pub outgoing_bytes: u64,
    /// What that room must be aligned to, if some argument needs more than 16.
    pub outgoing_alignment: Option<u64>,
    /// Where the address of a block leads.
    pub addressed: Vec<(Block, Label)>,
    /// With line tables: the positions at which a debugger is to stop, in rising order.
    pub stops: Option<Vec<usize>>,
}

pub type Nest = SmallVec<[Block; 4]>;

/// What one step of instruction selection appends to a [`Code`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Addition {
    pub insts: Vec<MachineInst>,
    pub temps: Vec<TempInfo>,
    pub labels: Vec<LabelInfo>,
    pub slots: Vec<SlotInfo>,
}

/// How much of a [`Code`] there was at some moment.
#[derive(Clone, Copy, Default)]
pub struct Extent([usize; 4]);

impl Code {
    pub fn loops_around(&self, label: Label) -> &[Block] {
        &self.nests[label]
    }

    pub fn extent(&self) -> Extent {
        Extent([self.insts.len(), self.temps.len(), self.labels.len(), self.slots.len()])
    }

    pub fn added_since(&self, Extent([insts, temps, labels, slots]): Extent) -> Addition {
        Addition {
            insts: self.insts[insts..].to_vec(),
            temps: self.temps.since(temps),
            labels: self.labels.since(labels),
            slots: self.slots.since(slots),
        }
    }

    pub fn append(&mut self, addition: &Addition) {
        self.insts.extend_from_slice(&addition.insts);
        addition.temps.iter().for_each(|&info| _ = self.temps.push(info));
        addition.labels.iter().for_each(|&info| _ = self.labels.push(info));
        addition.slots.iter().for_each(|&info| _ = self.slots.push(info));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TempInfo {
    /// An integer narrower than 64 bits is always kept with zeros above it.
    pub class: Class,
    /// 8, or more for a vector.
    pub bytes: u8,
    /// The value of the IR that it holds, if it is not just a step on the way to one.
    pub value: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LabelInfo {
    /// The block that it starts, or leads on to.
    pub block: Block,
    pub starts_block: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlotInfo {
    pub size: u64,
    pub alignment: u64,
    pub value: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MachineInst {
    pub op: Operation,
    pub results: SmallVec<[Temp; 1]>,
    pub inputs: SmallVec<[Operand; 2]>,
    pub origin: Option<Inst>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Temp(Temp),
    /// The bits of an integer or of a floating-point number.
    Immediate(i64),
    /// The address itself. Only a load or store reaches through it.
    Address(Address),
    /// What is at the address. Of two operands, it is the second.
    Memory(Address),
}

/// base + index × scale + displacement
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub base: Base,
    pub index: Option<(Temp, u8)>,
    pub displacement: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Temp(Temp),
    Slot(Slot),
    Symbol(Symbol),
    /// For a computed `goto`.
    Block(Block),
    /// The arguments that the caller left on the stack.
    Incoming,
    /// The arguments that the next call takes on the stack.
    Outgoing,
}

impl Operand {
    /// Those in an address included.
    pub fn temps(self) -> impl Iterator<Item = Temp> {
        let temps = match self {
            Operand::Temp(temp) => [Some(temp), None],
            Operand::Immediate(_) => [None, None],
            Operand::Address(Address { base, index, .. })
            | Operand::Memory(Address { base, index, .. }) => [
                if let Base::Temp(temp) = base { Some(temp) } else { None },
                index.map(|(temp, _)| temp),
            ],
        };
        temps.into_iter().flatten()
    }
}

impl Address {
    pub fn at(base: Base, displacement: i32) -> Address {
        Address { base, index: None, displacement }
    }
}

/// How much of a general register an operation uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// Only a comparison with memory is this narrow.
    Bits8,
    Bits32,
    Bits64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Test {
    Compare(Comparison, Size),
    /// Compares the `and` of the two inputs with zero, for equality or its opposite.
    Mask(Comparison, Size),
    /// Only a test for order: equality would need a second jump, for NaN.
    Float(FloatComparison, Type),
}

/// SSE has a test for each comparison or its mirror image, but for "less or greater" and its opposite,
/// which need two.
pub struct FloatTest {
    pub name: &'static str,
    pub is_mirrored: bool,
    pub second: Option<(&'static str, BinaryOp)>,
}

impl FloatTest {
    /// `None` if the outcome is always the same.
    pub fn of(test: FloatComparison) -> Option<FloatTest> {
        use FloatComparison::*;
        let (name, is_mirrored, second) = match test {
            False | True => return None,
            Oeq => ("eq", false, None),
            Une => ("neq", false, None),
            Ord => ("ord", false, None),
            Uno => ("unord", false, None),
            Olt | Ogt => ("lt", test == Ogt, None),
            Ole | Oge => ("le", test == Oge, None),
            Uge | Ule => ("nlt", test == Ule, None),
            Ugt | Ult => ("nle", test == Ult, None),
            One => ("neq", false, Some(("ord", BinaryOp::And))),
            Ueq => ("eq", false, Some(("unord", BinaryOp::Or))),
        };
        Some(FloatTest { name, is_mirrored, second })
    }
}

/// What x86 does to the bits of one number in one instruction.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum BitOp {
    /// The position of the lowest 1, or rubbish if there is none.
    #[strum(serialize = "rep bsf")]
    LowestOne,
    #[strum(serialize = "bsr")]
    HighestOne,
    #[strum(serialize = "bswap")]
    SwapBytes,
}

/// Each comment lists the inputs.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Label(Label),
    /// The results are the parameters in these registers.
    Receive(Box<[Register]>),
    /// One for each result. All are read before any is written.
    Copy,
    /// left, right
    Arithmetic(BinaryOp, Size),
    /// left, right; the upper 64 bits of their product
    MultiplyHigh {
        signed: bool,
    },
    /// value, count
    Rotate {
        leftward: bool,
        size: Size,
    },
    /// value
    Bits(BitOp, Size),
    /// address; the sum that it stands for, which need not be a pointer
    Sum(Size),
    /// value; fills the register, or its lower half, from its low `from` bits
    Extend {
        signed: bool,
        from: u8,
        to: Size,
    },
    /// address
    Load(Type),
    /// address, value
    Store(Type),
    /// address, value; combines the value with what is there
    Update(BinaryOp, Type),
    /// destination, source; sixteen bytes, by way of a scratch register
    CopySixteen,
    /// address, value; stores the value at once, and gives what was there
    Exchange(Type),
    /// address, value; the same, but it adds the value
    ExchangeAdd(Type),
    /// address, expected, value; the same, but it stores only if it finds what is expected
    CompareExchange(Type),
    /// No later load comes before an earlier store.
    Fence,
    /// The result is the address of this thread's variable.
    ThreadLocal(Symbol),
    /// left, right
    Set(Test),
    /// left, right, value if true, value if false
    Select(Test),
    /// left, right
    FloatArithmetic(FloatOp, Type),
    /// value, mask; for what only touches the sign
    FloatBits(BinaryOp),
    /// value
    SquareRoot(Type),
    /// left, right
    FloatSet(FloatComparison, Type),
    /// value; an integer on either side is a signed 64-bit one
    Convert {
        from: Type,
        to: Type,
    },
    /// as its form says. An immediate stands for a vector with those bits in each word
    Packed(Box<Packed>),
    /// The result has these words.
    PackedConstant(Box<[u64]>),
    /// one for each register; then the function's address, if the call is indirect
    Call(Box<CallSite>),
    /// The same, after the frame is gone. The callee returns to our caller.
    TailCall(Box<CallSite>),
    /// bytes; makes room on the stack at run time
    GrowStack {
        alignment: u64,
    },
    /// The result is the stack pointer.
    SaveStack,
    /// what `SaveStack` gave
    RestoreStack,
    /// Stores every argument register in the slot.
    SaveArguments(Slot),
    Jump(Label),
    /// left, right
    Branch(Test, Label, Label),
    /// an index into the labels
    JumpTable(Box<[Label]>),
    /// the address of one of the labels
    JumpTo(Box<[Label]>),
    /// one for each register
    Return(Box<[Register]>),
    Unreachable,
}

/// One instruction that works on all the lanes of a register.
#[derive(Clone, Debug, PartialEq)]
pub struct Packed {
    /// As SSE has it. AVX puts a `v` in front.
    pub name: String,
    pub form: Form,
    pub is_avx: bool,
    /// How much of a register it uses: for its last input, and for all else.
    pub last_bytes: usize,
    pub bytes: usize,
    pub immediate: Option<u8>,
}

/// Each comment lists the inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// value
    Unary,
    /// value; SSE shifts it where it is
    Shift,
    /// left, right
    Binary,
    Commutative,
    /// value if false, value if true, mask
    Blend,
    /// mask, value, memory
    MaskedStore,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallSite {
    pub callee: Callee,
    pub arguments: Vec<Register>,
    pub results: Vec<Register>,
    pub variadic: bool,
    /// Like `setjmp`: when it returns again, no register can be trusted.
    pub returns_twice: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Callee {
    Symbol(Symbol),
    Library(&'static str),
    Indirect,
}

impl MachineInst {
    pub fn reads(&self) -> impl Iterator<Item = Temp> {
        self.inputs.iter().flat_map(|input| input.temps())
    }

    /// Where it may jump. Control never just falls through to a label.
    pub fn targets(&self) -> SmallVec<[Label; 2]> {
        match &self.op {
            Operation::Jump(target) => [*target].into_iter().collect(),
            Operation::Branch(_, if_true, if_false) => [*if_true, *if_false].into(),
            Operation::JumpTable(targets) | Operation::JumpTo(targets) => targets[..].into(),
            _ => SmallVec::new(),
        }
    }
}
