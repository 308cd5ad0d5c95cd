//! If-conversion: a branch that only chooses between values becomes straight-line code. First the two [tests of a
//! range](range_tests) are combined into one, and then small [`diamonds`] become selects. `switch-to-select`
//! converts diamonds too, so that this also happens at `-O1`.
//!
//! Each change removes a branch, so the pass terminates.
//!
//! Allen, Kennedy, Porterfield and Warren, "Conversion of Control Dependence to Data Dependence", 1983.

pub(crate) mod diamonds;
mod range_tests;
mod sentences;

use phistep_ir::{Inst, Int};
use phistep_steps::{Context, Pass};

pub static PASS: Pass = Pass::new("if-conversion", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions() {
        range_tests::join_all(context, func);
        diamonds::flatten_all(context, func);
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// Both arms of the branch are now executed unconditionally.
    Flattened {
        branch: Inst,
        moved: usize,
        selects: usize,
    },
    /// `branch` and the branch after it have been combined into one test.
    RangeTested {
        branch: Inst,
        low: Int,
        high: Int,
    },
    Refused {
        branch: Inst,
        reason: Refusal,
    },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    /// This instruction must not be executed speculatively.
    Unsafe(Inst),
    TooCostly {
        cost: usize,
    },
    /// No single machine instruction can select between values of this phi's type.
    AwkwardPhi(Inst),
    /// The branch has a hint about its usual direction.
    Predictable,
}
