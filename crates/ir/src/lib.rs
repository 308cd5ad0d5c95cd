//! The intermediate representation, which is LLVM IR. Most of it is modelled, and the rest is kept as `opaque` text.
//!
//! A [`Module`] owns everything and hands out typed ids, which are never reused. Anyone may read
//! it; only the [`Editor`] changes it.

mod attributes;
mod chain;
mod constant;
mod declarations;
mod editor;
mod effects;
pub mod evaluate;
mod hints;
pub mod ids;
mod instruction;
mod integer;
mod intrinsic;
mod language;
mod limits;
mod module;
mod names;
mod opaque;
mod pools;
pub mod printer;
pub mod reader;
pub mod runtime;
pub mod source;
mod source_names;
mod spot;
mod store;
mod target;
mod types;
mod uses;
mod vector;

pub use attributes::{Attributes, FunctionFlag, Linkage, SymbolFlag, ValueFlag};
pub use constant::{Address, Composite, Constant, Contents, Expression, Float, Form, Symbol};
pub use declarations::{Function, GlobalKind, GlobalVariable, Linking, Parameter};
pub use editor::{Edit, Editor, Place};
pub use effects::Reads;
pub use hints::{Hint, Hints, TagType, TagTypeId, TagTypes, TypeTag};
pub use ids::{Block, Func, Global, Inst, Param, Table, Value, ValueTable};
pub use instruction::{
    Access, Atomic, AtomicOp, BinaryOp, Call, CastOp, Comparison, Flag, Flags, FloatComparison,
    FloatOp, Instruction, Op, Ordering, Tail,
};
pub use integer::{Exact, Int, IntegerType};
pub use intrinsic::{Intrinsic, Math, Signedness, float_classes};
pub use language::Language;
pub use limits::LIMITS;
pub use module::Module;
pub use names::{Name, Names};
pub use opaque::{
    Behaviour, Construct, Extras, Kept, OpaqueInstruction, OpaqueThing, OpaqueType, Piece, Support,
    Text, requested_symbol,
};
pub use pools::Hooks;
pub use source::{Diagnostic, Source, Span, count, printable, series};
pub use source_names::demangled;
pub use spot::Spot;
pub use target::{DataLayout, Target, TargetOptions, UnstatedLayout};
pub use types::{Aggregate, Signature, Type, Types};
pub use uses::Use;
pub use vector::{Combination, Vector, VectorOp};
