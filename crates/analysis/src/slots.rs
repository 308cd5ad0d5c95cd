//! Tells which of a function's `alloca`s are plain variables, which nothing but a load or a store can
//! reach. A variable is known by its *slot*: the `alloca` that makes room for it.

use phistep_ir::{Func, Inst, Module, Name, Op, Type};

/// Returns the slots of the plain variables; and those that must stay in memory, each with an
/// instruction that needs its address.
pub fn sort(module: &Module, func: Func) -> (Vec<Inst>, Vec<(Inst, Inst)>) {
    let mut plain = Vec::new();
    let mut staying = Vec::new();
    for slot in module.insts(module.entry(func)) {
        let Some(ty) = scalar_in(module, slot) else { continue };
        match address_user(module, slot, ty) {
            Some(user) => staying.push((slot, user)),
            None => plain.push(slot),
        }
    }
    (plain, staying)
}

/// The type in the slot, if this is an `alloca` of one scalar.
pub fn scalar_in(module: &Module, inst: Inst) -> Option<Type> {
    match module[inst].op {
        Op::Alloca { ty, .. }
            if module[inst].operands.is_empty() && !module.types().has_members(ty) =>
        {
            Some(ty)
        }
        _ => None,
    }
}

/// An instruction that does more with the slot than load or store the whole of it.
fn address_user(module: &Module, slot: Inst, ty: Type) -> Option<Inst> {
    // A use list runs backward, so the last one found is the first in the text.
    let mut found = None;
    for place in module.uses(slot) {
        let only_marks_lifetime = module.marks_lifetime(place.user);
        if module.plain_access(place) != Some(ty) && !only_marks_lifetime {
            found = Some(place.user);
        }
    }
    found
}

/// The instruction that gives a load or a store its address.
pub fn accessed_by(module: &Module, inst: Inst) -> Option<Inst> {
    match module[inst].op {
        Op::Load(_) => module[inst].operands[0].as_inst(),
        Op::Store(_) => module[inst].operands[1].as_inst(),
        _ => None,
    }
}

/// The source's name for the variable in a slot: `x` for `%x.addr`.
pub fn variable_name(module: &Module, slot: Inst) -> String {
    let name = &module[slot].name;
    let Name::Text(text) = name else { return format!("%{name}") };
    let stem = text.rsplit_once(".addr").map(|(before, after)| format!("{before}{after}"));
    phistep_ir::source::printable(stem.as_deref().unwrap_or(text))
}
