//! Null-check elimination: a pointer that has been dereferenced is not null, so a later test of it is decided.
//!
//! Dereferencing null is undefined behaviour, and a compiler may assume that a program has none. The access must
//! dominate the test. Each comparison is visited once.
//!
//! Wang, Zeldovich, Kaashoek and Solar-Lezama, "Towards Optimization-Safe Systems", 2013, show how this surprises
//! programmers.

mod sentences;

use phistep_analysis::objects::Order;
use phistep_ir::{Comparison, Constant, Flag, Func, FunctionFlag, Inst, Module, Op, Value};
use phistep_steps::{Context, Pass};

use crate::simplify_cfg;

/// The limit on the uses of a pointer that are examined for one test.
const MAX_USES: usize = 64;

pub static PASS: Pass = Pass::new("null-checks", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    // After inlining, the code of such a function may be anywhere.
    let module = &context.module;
    if module.functions().any(|func| module[func].flags.contains(FunctionFlag::NullIsValid)) {
        return;
    }
    for func in context.definitions_without_setjmp() {
        if decide_tests(context, func) {
            simplify_cfg::tidy(context, func);
        }
    }
}

fn decide_tests(context: &mut Context<'_>, func: Func) -> bool {
    let Context { module, log, analyses, .. } = context;
    let tests: Vec<_> = module.insts_of(func).filter_map(|inst| null_test(module, inst)).collect();
    if tests.is_empty() {
        return false;
    }
    let (order, dominators) =
        (Order::new(module, analyses, func), analyses.dominators(module, func));
    let mut has_changed = false;
    for (test, pointer, outcome) in tests {
        let block = module.block_of(test);
        let comes_first = |&access: &Inst| match module.block_of(access) {
            own if own == block => order.position(access) < order.position(test),
            own => {
                dominators.contains(own)
                    && dominators.contains(block)
                    && dominators.dominates(own, block)
            }
        };
        let accesses = accesses_through(module, pointer);
        if let Some(access) = accesses.iter().copied().find(comes_first) {
            let outcome_value = module.literal(Constant::bool(outcome));
            log.edit(module).replace(test, outcome_value);
            log.note(|| Event::NullCheckRemoved { test, pointer, access, outcome });
            has_changed = true;
        } else if !accesses.is_empty() {
            log.note(|| Event::NullCheckKept { test, pointer });
        }
    }
    has_changed
}

/// If `inst` compares a pointer with null: `inst`, the pointer, and the result if it is not null.
fn null_test(module: &Module, inst: Inst) -> Option<(Inst, Value, bool)> {
    let (&Op::Compare(test), &[left, right]) = (&module[inst].op, &module[inst].operands[..])
    else {
        return None;
    };
    let is_null = |value| module.constant_of(value) == Some(Constant::NULL);
    let pointer = if is_null(right) { left } else { is_null(left).then_some(right)? };
    (test.is_equality() && pointer.is_local()).then_some((inst, pointer, test == Comparison::Ne))
}

/// The loads and stores at a pointer, or at an offset that stays inside its object. A volatile access does not
/// count, since a device may be at address 0.
fn accesses_through(module: &Module, pointer: Value) -> Vec<Inst> {
    let mut accesses = Vec::new();
    let mut pending: Vec<_> = module.uses(pointer).take(MAX_USES).collect();
    for _ in 0..MAX_USES {
        let Some(place) = pending.pop() else { break };
        if module.plain_access(place).is_some_and(|ty| !ty.is_aggregate()) {
            accesses.push(place.user);
        } else if matches!(module[place.user].op, Op::ElementPointer(_, flags) if flags.contains(Flag::InBounds))
        {
            pending.extend(module.uses(place.user).take(MAX_USES));
        }
    }
    accesses
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    NullCheckRemoved {
        test: Inst,
        pointer: Value,
        access: Inst,
        outcome: bool,
    },
    /// The function accesses memory through the pointer, but no such access was found to dominate the test.
    NullCheckKept {
        test: Inst,
        pointer: Value,
    },
}
