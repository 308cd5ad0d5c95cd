//! If-conversion: a branch that only chooses between values becomes straight code. First the two
//! [tests of a range](range_tests) become one, and then small [`diamonds`] become selects. `switch-to-select`
//! does the second of those too, so that it happens at `-O1`.
//!
//! Each change takes away a branch, so this ends.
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
    /// Both arms of the branch now always run.
    Flattened {
        branch: Inst,
        moved: usize,
        selects: usize,
    },
    /// It and the branch after it are now one test.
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
    /// It must not be executed speculatively.
    Unsafe(Inst),
    TooCostly {
        cost: usize,
    },
    /// A select of this phi's type is no single instruction.
    AwkwardPhi(Inst),
}
