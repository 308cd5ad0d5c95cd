//! The events of the passes that replace branches by arithmetic and tables.

use phistep_ir::{Block, Global, Inst, Int};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The switch or branch.
    pub inst: Inst,
    pub step: Step,
}

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Step {
    Refused(Refusal),
    Selected(Form),
    /// Both arms of a branch now always run.
    Flattened {
        moved: usize,
        selects: usize,
    },
    /// It and the branch after it are now one test.
    RangeTested {
        low: Int,
        high: Int,
    },
    /// A table for each phi.
    Tabulated {
        size: u64,
        tables: Vec<Table>,
        checks_range: bool,
        checks_holes: bool,
    },
}

/// How the cases of a switch are told from the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A comparison for each result.
    OneCaseEach,
    /// `x & mask == mask`, for a value that has only so many `bits`.
    CommonBits {
        mask: Int,
        bits: u32,
    },
    /// `(x - least) & !varying == 0`
    Differences {
        least: Int,
        varying: Int,
    },
    EitherOfTwo,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Table {
    Single,
    Linear { step: Int, start: Int },
    Bitmap { bits: u64 },
    Array(Global),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// This case's block does more than choose a constant for the others' phis.
    Works(Block),
    NotConstant(Int),
    SeveralPhis(usize),
    TooManyResults(usize),
    TooManyCases(usize),
    DefaultWorks,
    NoPattern,
    /// It cannot be run on the off chance.
    Unsafe(Inst),
    TooCostly {
        cost: usize,
        limit: usize,
    },
    /// A select of this phi's type is no single instruction.
    AwkwardPhi(Inst),
    TooFewCases {
        cases: usize,
        least: usize,
    },
    Sparse {
        cases: usize,
        size: u128,
    },
    TooManyHoles,
    AwkwardElements,
}
