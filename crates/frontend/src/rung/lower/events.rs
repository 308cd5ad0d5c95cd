//! The events of lowering, and the working data that they leave for the panes.

use std::rc::Rc;

use phistep_ir::runtime::Routine;
use phistep_ir::{Block, Func, Inst, Span};

use super::tree::Node;

pub struct Event {
    pub step: Step,
    /// The piece of the source that is being lowered.
    pub span: Span,
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Step {
    /// The first step of a Rung program, with its syntax tree.
    Began(Rc<[Node]>),
    /// The only step of a program in another language, whose front end is not stepped.
    Translated,
    Function(Func),
    /// C's `main`, as a call of Rung's.
    Wrapper(Inst),
    Slot(Inst, Purpose),
    Load(Inst),
    Store(Inst, Stored),
    Operation(Inst),
    /// The count of a shift is reduced modulo 64.
    Mask(Inst),
    Address(Inst),
    /// The address of a member of the array or struct that is being built.
    Member(Inst),
    /// An array or a struct is copied, or filled with zeros.
    Copy(Inst),
    Call(Inst),
    /// One call for each argument of `print`, and this one for the end of the line.
    Print(Inst),
    /// The blocks of a construct have been created, but have no instructions yet.
    Blocks(Construct, Box<[Block]>),
    /// No branch leads to this block, so it is left out.
    Unreachable(Block),
    Branch(Inst, Test),
    Switch(Inst),
    Jump(Inst, Jump),
    /// The three parts of a counted loop. Each ends with this jump or branch.
    LoopStart(Inst),
    LoopTest(Inst),
    Increment(Inst),
    /// One iteration's element is read from an array, or written to it. This is its address.
    Element(Inst),
    /// A run-time check, which ends with this branch.
    Check(Inst, Routine),
    NoCheck(Routine),
    /// The block that stops the program when an assertion fails. It ends with this instruction.
    Trap(Inst),
    Return(Inst),
    Ended,
}

/// What a stack slot is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Parameter,
    Variable,
    /// The value of an `if`, a `match`, `&&` or `||`.
    Result,
    /// An array or a struct that no variable holds.
    Temporary,
    /// The index of a loop over an array.
    Index,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stored {
    Parameter,
    InitialValue,
    Assignment,
    /// The value that an array repeats.
    Element,
    /// An element that is copied to the variable of a loop over an array.
    LoopElement,
    /// The value of an arm, or a member of an array or a struct.
    Part,
    /// The outcome of `&&` or `||`.
    Truth,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Construct {
    If,
    ElseIf,
    Match,
    While,
    /// `while true`, which needs no test.
    Endless,
    For,
    /// The loop that fills an array with one value.
    Fill,
    And,
    Or,
    /// `&&` or `||`, where its value is needed.
    Logic,
    Assert,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Condition,
    /// A range pattern of a `match`.
    Range,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    /// From the end of an arm to the join point.
    Join,
    IntoLoop,
    Back,
    /// From the end of a `for` loop's body to its increment.
    Onward,
    Break,
    Continue,
}

impl Step {
    /// The instruction that the step is about.
    pub fn inst(&self) -> Option<Inst> {
        use Step::*;
        match *self {
            Wrapper(inst)
            | Slot(inst, _)
            | Load(inst)
            | Store(inst, _)
            | Operation(inst)
            | Mask(inst)
            | Address(inst)
            | Member(inst)
            | Copy(inst)
            | Call(inst)
            | Print(inst)
            | Branch(inst, _)
            | Switch(inst)
            | Jump(inst, _)
            | LoopStart(inst)
            | LoopTest(inst)
            | Increment(inst)
            | Element(inst)
            | Check(inst, _)
            | Trap(inst)
            | Return(inst) => Some(inst),
            Began(_) | Translated | Function(_) | Blocks(..) | Unreachable(_) | NoCheck(_)
            | Ended => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Progress {
    pub tree: Rc<[Node]>,
    /// The blocks that have been created for the constructs that are still open, and have no instructions yet.
    pub waiting: Vec<Block>,
}
