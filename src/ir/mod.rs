//! The intermediate representation: a subset of LLVM IR, read and printed in LLVM's notation.
//!
//! A [`Module`] owns everything and hands out typed ids, which are never reused. Anyone may read
//! it; only the [`Editor`] changes it.

mod attributes;
mod chain;
mod constant;
mod editor;
mod effects;
pub mod evaluate;
pub mod ids;
mod instruction;
mod integer;
mod intrinsic;
mod module;
mod names;
pub mod printer;
pub mod reader;
mod spot;
mod store;
mod types;
mod uses;

pub use attributes::{Attributes, FunctionFlag, Linkage, ValueFlag};
pub use constant::{Address, Composite, Constant, Contents, Float, Symbol};
pub use editor::{Edit, Editor, Place};
pub use effects::Reads;
pub use ids::{Block, Func, Global, Inst, Param, Table, Value, ValueTable};
pub use instruction::{
    Access, BinaryOp, Call, CastOp, Comparison, Flag, Flags, FloatComparison, FloatOp, Instruction,
    Op,
};
pub use integer::{Exact, Int};
pub use intrinsic::{Intrinsic, Math, Signedness, float_classes};
pub use module::{Function, GlobalVariable, Module, Parameter, Target};
pub use names::{Name, Names};
pub use spot::Spot;
pub use types::{Aggregate, Signature, Type, Types};
pub use uses::Use;
