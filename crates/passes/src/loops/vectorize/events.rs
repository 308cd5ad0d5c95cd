//! The events of the vectorizer.

use phistep_ir::{Block, Inst, Int, Value};

use super::{Cause, Dependence, LoopCost, PhiKind, Proof, TripEstimate};

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    LoopConsidered {
        header: Block,
    },
    CheckPassed {
        header: Block,
        check: Check,
    },
    /// The vector loop may run only the iterations in which this value passes a test.
    #[strum(serialize = "trips-limited")]
    IterationsLimited {
        inst: Inst,
        value: Value,
        step: i64,
        cause: Cause,
    },
    PhiClassified {
        phi: Inst,
        kind: PhiKind,
    },
    SentinelChosen {
        phi: Inst,
        found: Value,
        sentinel: Int,
        proof: Proof,
    },
    /// The vector loop performs `load` before `store`, although it comes later in the body.
    LoadMovedFirst {
        load: Inst,
        store: Inst,
    },
    /// `first` comes before `second` in the body.
    AccessesCompared {
        first: Inst,
        second: Inst,
        dependence: Dependence,
    },
    /// A width of 1 stands for the scalar loop.
    #[strum(serialize = "width-priced")]
    WidthEstimated {
        header: Block,
        loop_cost: LoopCost,
        trip_count: TripEstimate,
    },
    /// `end` is the branch at the end of the scalar loop.
    Vectorized {
        end: Inst,
        body: Block,
        loop_cost: LoopCost,
        overlap_tests: usize,
    },
    LanesLaidOut(Box<Lanes>),
    /// A second, narrower vector loop (a vector epilogue) runs most of the iterations that the first leaves over.
    RestVectorized {
        body: Block,
        width: u64,
    },
    NotVectorized {
        header: Block,
        end: Inst,
        refusal: Refusal,
    },
}

/// The parts of a new vector loop that the stepper shows.
pub struct Lanes {
    pub body: Block,
    /// The branch that follows the combining of the lanes.
    pub end: Inst,
    pub width: usize,
    /// The first iteration is in the last lane, so that the lanes are in memory order.
    pub is_falling: bool,
    /// Each vector, with the instruction of the scalar loop that it stands for.
    pub vectors: Vec<(Inst, Inst)>,
    pub combined: Vec<Combined>,
}

/// How the lanes of a phi are combined into one scalar after the loop.
#[derive(Clone, Copy)]
pub struct Combined {
    pub phi: Inst,
    pub kind: PhiKind,
    pub lanes: Inst,
    pub reduced: Inst,
    /// `reduced`, combined with the phi's initial value.
    pub result: Inst,
}

#[derive(Clone, Copy, PartialEq, strum::EnumIter)]
pub enum Check {
    Shape,
    Effects,
    TripCount,
    Phis,
    Addresses,
    Dependences,
    Operations,
    Cost,
}

#[derive(Clone, Copy)]
pub struct Refusal {
    pub blamed: Inst,
    pub reason: Reason,
}

#[derive(Clone, Copy)]
pub enum Reason {
    NotInnermost,
    TooLong {
        length: usize,
        limit: usize,
    },
    /// The blamed branch is a `switch` or a computed `goto`, or has a back edge other than the one from the latch to
    /// the header.
    UnsupportedControlFlow,
    Call,
    /// The blamed instruction is volatile or atomic, or has some other side effect.
    Effect,
    /// The blamed instruction is the lifetime marker of a local that `mem2reg` could not promote.
    LocalInMemory,
    AlreadyVectors,
    Uncounted,
    EarlyExit,
    FloatOrder,
    /// `user` needs an intermediate value of the phi, which the vector loop would not have.
    IntermediateUse {
        user: Inst,
    },
    /// The phi's next value depends on its previous value in a way that the vectorizer does not recognize.
    Recurrence,
    /// The phi keeps the last of several values, but they are not integers that only rise or only fall.
    UnorderedSearch,
    SameAddress,
    Strided {
        step: i64,
        bytes: i64,
    },
    Scattered,
    /// A loop-carried dependence: `later` accesses the memory that the blamed instruction accesses in the next
    /// iteration.
    Dependence {
        later: Inst,
    },
    TooManyTests {
        limit: usize,
    },
    NoLanesForType,
    NoVectorForm,
    /// The loop has only induction variables, which need no lanes.
    OnlyCounts,
    MayTrap,
    TooCostly {
        best: LoopCost,
        scalar: LoopCost,
    },
    TooFewIterations {
        iterations: u64,
    },
}

impl Reason {
    pub fn blame(self, blamed: Inst) -> Refusal {
        Refusal { blamed, reason: self }
    }

    /// The check in the checklist that fails for this reason.
    pub fn check(self) -> Check {
        use Reason::*;
        match self {
            NotInnermost | TooLong { .. } | UnsupportedControlFlow => Check::Shape,
            Call | Effect | LocalInMemory | AlreadyVectors => Check::Effects,
            Uncounted | EarlyExit => Check::TripCount,
            FloatOrder | IntermediateUse { .. } | Recurrence | UnorderedSearch => Check::Phis,
            SameAddress | Strided { .. } | Scattered => Check::Addresses,
            Dependence { .. } | TooManyTests { .. } => Check::Dependences,
            NoLanesForType | NoVectorForm | OnlyCounts | MayTrap => Check::Operations,
            TooCostly { .. } | TooFewIterations { .. } => Check::Cost,
        }
    }
}
