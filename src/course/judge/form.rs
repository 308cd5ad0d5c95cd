//! What a pass can get wrong without the reader noticing: a lost variable, and SSA form.

use rustc_hash::FxHashMap;

use super::Version;
use crate::analysis::{Cfg, Dominators, slots};
use crate::bril::{self, SHADOW};
use crate::ir::{Func, Inst, Module, Op};
use crate::pipeline::Language;
use crate::source::Diagnostic;

/// A variable of Bril's that is used but never assigned, unless the given program had one too.
pub fn lost_variable(before: &Version, after: &Version) -> Option<Diagnostic> {
    if after.language != Language::Bril {
        return None;
    }
    let excused = bril::never_assigned(&before.source).len();
    bril::never_assigned(&after.source).into_iter().nth(excused)
}

pub fn breach_of_ssa(after: &Version) -> Option<Diagnostic> {
    let module = &after.module;
    if after.language == Language::Bril {
        return module.definitions().find_map(|func| breach_in_bril(module, func));
    }
    // The verifier has seen to the values. A variable in memory is how IR gets round that.
    let slot =
        module.definitions().find_map(|func| slots::sort(module, func).0.first().copied())?;
    let message =
        format!("the variable `{}` is still in memory", slots::variable_name(module, slot));
    Some(Diagnostic::new(module[slot].span, message))
}

/// Each variable is assigned once, and that dominates its uses. A phi may name one that has no value.
fn breach_in_bril(module: &Module, func: Func) -> Option<Diagnostic> {
    let dominators = Dominators::new(&Cfg::new(module, func));
    let positions: FxHashMap<Inst, usize> = module.insts_of(func).zip(0..).collect();
    let is_shadow = |slot: Inst| module[slot].name.as_text().contains(&format!("{SHADOW}.addr"));
    for slot in slots::sort(module, func).0.into_iter().filter(|&slot| !is_shadow(slot)) {
        let name = slots::variable_name(module, slot);
        let mut accesses: Vec<Inst> = module.users(slot).collect();
        accesses.sort_by_key(|inst| positions[inst]);
        let (stores, loads): (Vec<Inst>, Vec<Inst>) =
            accesses.into_iter().partition(|&it| matches!(module[it].op, Op::Store(_)));
        let store = match stores[..] {
            [] => continue,
            [store] => store,
            [_, second, ..] => {
                return Some(Diagnostic::new(
                    module[second].span,
                    format!("`{name}` is assigned more than once"),
                ));
            }
        };
        for load in loads {
            let (from, to) = (module.block_of(store), module.block_of(load));
            let is_dominated = if from == to {
                positions[&store] < positions[&load]
            } else {
                dominators.dominates(from, to)
            };
            let feeds_phi =
                module.users(load).any(|it| slots::accessed_by(module, it).is_some_and(is_shadow));
            if dominators.contains(to) && !is_dominated && !feeds_phi {
                let message = format!("the assignment to `{name}` does not dominate this use");
                return Some(Diagnostic::new(module[load].span, message));
            }
        }
    }
    None
}
