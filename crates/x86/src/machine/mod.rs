//! Machine code before registers are chosen.
//!
//! Each instruction is one x86-64 operation, but it works on an unlimited number of *temporaries* (virtual
//! registers), and its result need not be one of its inputs. The code is plain data, so that events can carry it.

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
    /// How often each label is expected to be reached, if the probabilities of the branches have been estimated.
    pub frequencies: Option<Table<Label, u64>>,
    /// Room at the bottom of the frame, for arguments that go on the stack.
    pub outgoing_bytes: u64,
    /// The alignment of the outgoing arguments, if one of them needs more than 16.
    pub outgoing_alignment: Option<u64>,
    /// The label for each block whose address is taken.
    pub addressed: Vec<(Block, Label)>,
    /// With line tables: the positions at which a debugger should stop, in ascending order.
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

    pub fn insts_since(&mut self, Extent([insts, ..]): Extent) -> &mut [MachineInst] {
        &mut self.insts[insts..]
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
    /// The IR value that the temporary holds, unless it holds only an intermediate result.
    pub value: Option<Value>,
    /// With `--as-written`, the slot of the variable that the temporary stands for.
    pub variable: Option<Inst>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LabelInfo {
    /// The block that the label starts, or leads to.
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
    /// The address itself. Only a load or store dereferences it.
    Address(Address),
    /// The contents of memory at the address. In a binary operation, only the second operand may be of this kind.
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
    /// The temporaries that the operand reads, including those in an address.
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
    /// Only less-than and greater-than tests are allowed: equality would need a second jump, for NaN.
    Float(FloatComparison, Type),
}

/// SSE has one instruction for each comparison, if need be with the operands swapped. The exceptions are "less or
/// greater" and its negation, which need two.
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

/// The bit operations for which x86 has a single instruction.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum BitOp {
    /// The position of the lowest 1, or an undefined value if there is none.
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
    /// left, right; the upper 64 bits of their product, and the lower ones if there is a second result
    MultiplyHigh {
        signed: bool,
    },
    /// a temporary, its bound, left, right; adds or subtracts, with a carry of 1 if the temporary is below the bound
    WithCarry(BinaryOp),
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
    /// destination, source; copies sixteen bytes through a scratch register
    CopySixteen,
    /// address, value; stores the value atomically, and returns the old contents
    Exchange(Type),
    /// address, value; like `Exchange`, but adds the value
    ExchangeAdd(Type),
    /// address, expected, value; like `Exchange`, but stores only if the old contents equal `expected`
    CompareExchange(Type),
    /// Prevents a later load from being reordered before an earlier store.
    Fence,
    /// The result is the address of this thread's variable.
    ThreadLocal(Symbol),
    /// left, right
    Set(Test),
    /// left, right, value if true, value if false
    Select(Test),
    /// left, right
    FloatArithmetic(FloatOp, Type),
    /// value, mask; for operations that change only the sign bit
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
    /// the inputs that its [`Form`] lists; an immediate stands for a vector with those bits in each word
    Packed(Box<Packed>),
    /// The result has these words.
    PackedConstant(Box<[u64]>),
    /// one for each register; then the function's address, if the call is indirect
    Call(Box<CallSite>),
    /// Like `Call`, but after the frame has been removed. The callee returns to our caller.
    TailCall(Box<CallSite>),
    /// bytes; makes room on the stack at run time
    GrowStack {
        alignment: u64,
    },
    /// The result is the stack pointer.
    SaveStack,
    /// the result of a `SaveStack`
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
    /// The SSE mnemonic. AVX puts a `v` in front.
    pub name: String,
    pub form: Form,
    pub is_avx: bool,
    /// How many bytes of a register the last input uses. `bytes` is the same for all other operands.
    pub last_bytes: usize,
    pub bytes: usize,
    pub immediate: Option<u8>,
}

/// Each comment lists the inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// value
    Unary,
    /// value; SSE shifts it in place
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
    /// The callee is like `setjmp`: when it returns a second time, every register may have been clobbered.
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

    /// The labels that the instruction may jump to. Control never falls through to a label.
    pub fn targets(&self) -> SmallVec<[Label; 2]> {
        match &self.op {
            Operation::Jump(target) => [*target].into_iter().collect(),
            Operation::Branch(_, if_true, if_false) => [*if_true, *if_false].into(),
            Operation::JumpTable(targets) | Operation::JumpTo(targets) => targets[..].into(),
            _ => SmallVec::new(),
        }
    }
}
