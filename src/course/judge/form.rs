//! What a pass can get wrong without the reader noticing: a lost name or type, and SSA form.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Version;
use crate::analysis::{Cfg, Dominators, slots};
use crate::bril::{self, SHADOW};
use crate::ir::{Func, Inst, Linkage, Module, Name, Op};
use crate::pipeline::Language;
use crate::source::{Diagnostic, Span};

pub fn fault(before: &Version, after: &Version) -> Option<Diagnostic> {
    if let Some(name) = lost_function(&before.module, &after.module) {
        return Some(Diagnostic::new(Span::NONE, format!("`{name}` is gone")));
    }
    if after.language != Language::Bril {
        return None;
    }
    // The given program may lack as many names.
    let excused = bril::loose_names(&before.source).len();
    let lost_name = bril::loose_names(&after.source).into_iter().nth(excused);
    lost_name.or_else(|| bril::missing_type(&after.source))
}

/// `main` must stay. In a library, so must each function that other files can call.
fn lost_function(before: &Module, after: &Module) -> Option<String> {
    let defined: FxHashSet<&Name> =
        after.functions().filter(|&it| after.has_body(it)).map(|it| &after[it].name).collect();
    let needed = match before.main() {
        Some(main) => vec![main],
        None => {
            before.definitions().filter(|&it| before[it].linkage == Linkage::External).collect()
        }
    };
    needed
        .into_iter()
        .find(|&it| !defined.contains(&before[it].name))
        .map(|it| before.plain_name(it))
}

pub fn breach_of_ssa(after: &Version) -> Option<Diagnostic> {
    let module = &after.module;
    if after.language == Language::Bril {
        let undominated = || module.definitions().find_map(|func| undominated_use(module, func));
        return bril::second_assignment(&after.source).or_else(undominated);
    }
    // The verifier has seen to the values. A variable in memory is how IR gets round that.
    let slot =
        module.definitions().find_map(|func| slots::sort(module, func).0.first().copied())?;
    let message =
        format!("the variable `{}` is still in memory", slots::variable_name(module, slot));
    Some(Diagnostic::new(module[slot].span, message))
}

/// A variable's one assignment must dominate its uses. A phi's use is at the end of its label's block.
fn undominated_use(module: &Module, func: Func) -> Option<Diagnostic> {
    let dominators = Dominators::new(&Cfg::new(module, func));
    let positions: FxHashMap<Inst, usize> = module.insts_of(func).zip(0..).collect();
    let is_shadow = |slot: Inst| module[slot].name.as_text().contains(&format!("{SHADOW}.addr"));
    for slot in slots::sort(module, func).0.into_iter().filter(|&slot| !is_shadow(slot)) {
        let name = slots::variable_name(module, slot);
        let mut accesses: Vec<Inst> = module.users(slot).collect();
        accesses.sort_by_key(|inst| positions[inst]);
        let (stores, loads): (Vec<Inst>, Vec<Inst>) =
            accesses.into_iter().partition(|&it| matches!(module[it].op, Op::Store(_)));
        let Some(&store) = stores.first() else { continue };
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
