//! Which iterations the vector loop may run. It has no early exits, so their number must be known before it starts.
//!
//! Each condition on those iterations is a *limit*: a linear value must pass a test against a loop-invariant bound.
//! The loop's exit test is a limit, and so is a bounds check. The scalar loop takes over at the first iteration that
//! might fail any limit.

use phistep_analysis::evolution::Assumption;
use phistep_ir::{Block, Comparison, Inst, Int, Signedness, Value};
use phistep_steps::Log;

use super::linear::Linear;
use super::{Body, Event, Reason, Refusal};

#[derive(Clone, Copy, PartialEq)]
pub struct Limit {
    pub value: Value,
    pub step: i64,
    pub test: Comparison,
    pub bound: Bound,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Value(Value),
    Number(Int),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// The exit test at the end of the loop. The iteration that fails it is complete, so the vector loop may run
    /// that one too.
    End,
    /// A test that stops the program or leaves the function.
    Check,
    /// The value is extended, so it is linear only until it wraps around.
    Wrapping,
}

pub fn at_exits(body: &Body<'_>, log: &mut Log) -> Result<Vec<Limit>, Refusal> {
    let (module, mut limits) = (body.module, Vec::new());
    // A search that stops at its first match has no trip count either, but the early exit is the more helpful reason
    // to report.
    for &(from, exit) in body.exits.iter().filter(|&&(from, _)| from != body.latch) {
        let branch = module.terminator(from);
        if !is_dead_end(body, exit) || at_exit(body, branch, exit, Cause::Check).is_none() {
            return Err(Reason::EarlyExit.blame(branch));
        }
    }
    let uncounted = Reason::Uncounted.blame(body.end());
    let &exit =
        module.successors(body.latch).iter().find(|&&it| it != body.header).ok_or(uncounted)?;
    for &(from, exit) in [(body.latch, exit)]
        .iter()
        .chain(body.exits.iter().filter(|&&(from, _)| from != body.latch))
    {
        let inst = module.terminator(from);
        let cause = if from == body.latch { Cause::End } else { Cause::Check };
        let (limit, linear) = at_exit(body, inst, exit, cause).ok_or(uncounted)?;
        limits.push(limit);
        log.note(|| Event::IterationsLimited { inst, value: limit.value, step: limit.step, cause });
        forbid_wrapping(body, &linear, &mut limits, log);
    }
    Ok(limits)
}

/// Whether an exit block has no successors, and any loop values that it uses can only come from the scalar loop.
fn is_dead_end(body: &Body<'_>, exit: Block) -> bool {
    let module = body.module;
    let needs_nothing = |inst: Inst| {
        module[inst].is_phi() || module[inst].operands.iter().all(|&it| body.is_defined_outside(it))
    };
    let is_dedicated =
        body.is_only_reached_from_loop(exit) && !module.successors(body.latch).contains(&exit);
    module.successors(exit).is_empty() && (is_dedicated || module.insts(exit).all(needs_nothing))
}

fn at_exit(body: &Body<'_>, branch: Inst, exit: Block, cause: Cause) -> Option<(Limit, Linear)> {
    let (module, data) = (body.module, &body.module[branch]);
    let (test, value, bound) = if body.is_loop_invariant(data.operands[0]) {
        let test = if exit == data.blocks[0] { Comparison::Eq } else { Comparison::Ne };
        (test, data.operands[0], Bound::Number(Int::from_bool(false)))
    } else {
        let it = body.evolutions().exit_test(module.block_of(branch), exit)?;
        (it.test, it.value, Bound::Value(it.bound))
    };
    let linear = body.linear(value)?;
    let is_counting = if linear.step == 0 { cause == Cause::Check } else { test != Comparison::Eq };
    is_counting.then_some((Limit { value, step: linear.step, test, bound }, linear))
}

/// Adds the limits that keep the narrow parts of a linear value from wrapping around.
pub fn forbid_wrapping(body: &Body<'_>, linear: &Linear, limits: &mut Vec<Limit>, log: &mut Log) {
    for &Assumption { narrow: inst, reading, step } in &linear.assumptions {
        let step = step.signed() as i64;
        let (least, greatest) = Int::limits(body.module[inst].ty.bits(), reading);
        let (test, end) = match (reading, step > 0) {
            (Signedness::Signed, true) => (Comparison::Sle, greatest),
            (Signedness::Signed, false) => (Comparison::Sge, least),
            (Signedness::Unsigned, true) => (Comparison::Ule, greatest),
            (Signedness::Unsigned, false) => (Comparison::Uge, least),
        };
        let bound = Bound::Number(Int::wrapping(body.module[inst].ty.bits(), end));
        let (value, cause) = (inst.into(), Cause::Wrapping);
        let limit = Limit { value, step, test, bound };
        if !limits.contains(&limit) {
            limits.push(limit);
            log.note(|| Event::IterationsLimited { inst, value, step, cause });
        }
    }
}
