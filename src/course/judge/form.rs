//! What a pass can get wrong without the reader noticing: a lost name, and SSA form.

use rustc_hash::FxHashMap;

use super::Version;
use crate::analysis::{Cfg, Dominators, slots};
use crate::bril::{self, SHADOW};
use crate::ir::{Func, Inst, Module, Op};
use crate::pipeline::Language;
use crate::source::{Diagnostic, Span};

/// `main`, or a variable or label that Bril's code still names. The given program may lack as many.
pub fn lost_name(before: &Version, after: &Version) -> Option<Diagnostic> {
    if before.module.main().is_some() && after.module.main().is_none() {
        return Some(Diagnostic::new(Span::NONE, "`main` is gone"));
    }
    if after.language != Language::Bril {
        return None;
    }
    let excused = bril::loose_names(&before.source).len();
    bril::loose_names(&after.source).into_iter().nth(excused)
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

/// Each variable is assigned once, and that dominates its uses. A phi's use is at the end of its label's block.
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
            if dominators.contains(to) && !is_dominated {
                let message = format!("the assignment to `{name}` does not dominate this use");
                return Some(Diagnostic::new(module[load].span, message));
            }
        }
    }
    None
}
