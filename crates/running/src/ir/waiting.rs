//! The values that a waiting call still needs: those that are live across its call instruction.

use phistep_ir::{Inst, Module, Op, Value};
use rustc_hash::FxHashSet;

/// Each value takes a search of the function, so a function with more instructions than this is left out.
const MAX_INSTRUCTIONS: usize = 400;

/// The addresses of variables are left out, since their contents are in the pane Memory.
pub fn live_across(module: &Module, call: Inst) -> Vec<Value> {
    let func = module.function_around(call);
    if module.insts_of(func).nth(MAX_INSTRUCTIONS).is_some() {
        return Vec::new();
    }
    let params = module.params(func).iter().map(|&param| Value::from(param));
    let has_value = |&inst: &Inst| inst != call && !matches!(module[inst].op, Op::Alloca { .. });
    let values = params.chain(module.insts_of(func).filter(has_value).map(Value::from));
    values.filter(|&value| is_used_after(module, call, value)).collect()
}

/// Whether some path from the call reaches a use of the value without passing its definition.
fn is_used_after(module: &Module, call: Inst, value: Value) -> bool {
    let (mut worklist, mut seen) =
        (vec![(module.block_of(call), Some(call))], FxHashSet::default());
    'blocks: while let Some((block, mut start)) = worklist.pop() {
        for inst in module.insts(block) {
            if start.is_some() {
                start = start.filter(|&it| it != inst);
            } else if !module[inst].is_phi() && module[inst].operands.contains(&value) {
                return true;
            } else if Value::from(inst) == value {
                continue 'blocks;
            }
        }
        for &successor in module.successors(block) {
            // A phi uses its operand on the edge.
            if module
                .phis(successor)
                .any(|phi| module[phi].incoming().any(|it| it == (value, block)))
            {
                return true;
            }
            if seen.insert(successor) {
                worklist.push((successor, None));
            }
        }
    }
    false
}
