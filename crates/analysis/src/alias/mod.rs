//! Alias analysis: whether two pointers can refer to the same memory. Every pass that moves or removes a memory
//! access uses it.
//!
//! An address is traced back to its *base*, the pointer that it is an offset from. No correct program reaches one
//! variable by an offset from another, so pointers into different variables never alias. [`Aliases`] is more
//! precise: it tracks individual bytes, it knows the source's [`types`], and each [`Answer`] carries its reason.

mod answer;
mod locations;
mod types;

use phistep_ir::{GlobalKind, Module, Op, Value};
use rustc_hash::FxHashSet;

pub use self::answer::{Answer, Doubt, Proof};
pub use self::locations::{Aliases, Location};

pub fn share_base(module: &Module, one: Value, other: Value) -> bool {
    base_of(module, one) == base_of(module, other)
}

/// The globals that some pointer is compared with for equality. Where the two are equal, LLVM's solver replaces the
/// pointer with the global, although the pointer may point one past the end of the preceding variable. So an address
/// based on such a global may point into another variable.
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

/// This must undo each step that [`crate::escape::uses`] follows: offsets and copies. Otherwise a pointer into a
/// variable whose address never escapes would be taken for a pointer to something else.
pub fn base_of(module: &Module, mut pointer: Value) -> Value {
    // In unreachable code, an address may be an offset from itself. To detect such a cycle, the walk leaves a mark
    // after every power of two steps.
    let mut mark = pointer;
    let mut steps: u64 = 0;
    while let Some(inst) = pointer.as_inst()
        && (matches!(module[inst].op, Op::ElementPointer(..)) || module.is_copy(inst))
        && module[inst].operands[0] != mark
    {
        pointer = module[inst].operands[0];
        steps += 1;
        if steps.is_power_of_two() {
            mark = pointer;
        }
    }
    pointer
}

/// Whether a pointer is known to point into one of the function's own locals.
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
