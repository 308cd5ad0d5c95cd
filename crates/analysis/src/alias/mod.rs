//! Whether two pointers can reach the same memory. Every pass that moves or removes an access asks here.
//!
//! An address is followed back to its *base*, the pointer that it is an offset from. No correct
//! program gets from one variable to another by an offset, so different variables never overlap.
//! [`Aliases`] knows more, down to the byte.

mod locations;

use phistep_ir::{GlobalKind, Module, Op, Value};
use rustc_hash::FxHashSet;

pub use self::locations::{Aliases, Location};

pub fn share_base(module: &Module, one: Value, other: Value) -> bool {
    base_of(module, one) == base_of(module, other)
}

pub fn are_in_different_variables(module: &Module, one: Value, other: Value) -> bool {
    let [one, other] = [one, other].map(|pointer| base_of(module, pointer));
    one != other && is_variable(module, one) && is_variable(module, other)
}

/// The globals that some pointer is tested for being equal to. Where it is, LLVM's solver puts the global in
/// that pointer's place, although the pointer may be to the end of the variable before it. So an address
/// that has such a global for its base may be in another variable.
fn compared_globals(module: &Module) -> FxHashSet<Value> {
    let mut compared = FxHashSet::default();
    for inst in module.definitions().flat_map(|func| module.insts_of(func)) {
        if matches!(module[inst].op, Op::Compare(test) if test.is_equality()) {
            let symbols =
                module[inst].operands.iter().filter_map(|&it| module.constant_of(it)?.relocation());
            compared.extend(symbols.map(|(symbol, _)| Value::from(symbol)));
        }
    }
    compared
}

pub fn base_of(module: &Module, mut pointer: Value) -> Value {
    // In code that cannot be reached, an address may be an offset from itself. To notice going round
    // in a circle, the walk leaves a mark at ever greater distances.
    let mut mark = pointer;
    let mut steps: u64 = 0;
    while let Some(data) = module.definition(pointer)
        && let Op::ElementPointer(..) = data.op
        && data.operands[0] != mark
    {
        pointer = data.operands[0];
        steps += 1;
        if steps.is_power_of_two() {
            mark = pointer;
        }
    }
    pointer
}

/// Whether a pointer is surely into one of the function's own locals.
pub fn is_in_local(module: &Module, pointer: Value) -> bool {
    let base = module.definition(base_of(module, pointer));
    base.is_some_and(|data| matches!(data.op, Op::Alloca { .. }))
}

fn is_variable(module: &Module, base: Value) -> bool {
    match base {
        Value::Global(global) => module[global].kind == GlobalKind::Variable,
        _ => is_in_local(module, base),
    }
}
