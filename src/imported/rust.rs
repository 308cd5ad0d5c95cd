//! Undoes two habits of rustc's that would hide a Rust program from the passes.

use super::Translation;
use crate::ir::{Inst, Module, Op, Type};

/// We ask rustc to keep the functions that nothing calls. It then makes the crate's private ones `hidden`,
/// which other files could call, and not `internal`.
pub fn make_private(translation: &mut Translation) {
    translation.ir = translation.ir.replace("\ndefine hidden ", "\ndefine internal ");
}

/// rustc declares each variable as so many bytes, which `mem2reg` leaves in memory. One that is only ever
/// loaded and stored as a whole gets the type that it has there.
pub fn give_variables_types(module: &mut Module) {
    let slots: Vec<Inst> =
        module.definitions().flat_map(|it| module.insts(module.entry(it))).collect();
    for slot in slots {
        if let Some(scalar) = only_type(module, slot) {
            module.edit().update(slot, |data| {
                if let Op::Alloca { ty, .. } = &mut data.op {
                    *ty = scalar;
                }
            });
        }
    }
}

fn only_type(module: &Module, slot: Inst) -> Option<Type> {
    let Op::Alloca { ty: bytes, alignment: Some(_) } = module[slot].op else { return None };
    let mut found = None;
    for place in module.uses(slot) {
        if !module.marks_lifetime(place.user) {
            let ty = module.plain_access(place)?;
            if *found.get_or_insert(ty) != ty {
                return None;
            }
        }
    }
    let types = module.types();
    found.filter(|&ty| !ty.is_aggregate() && types.size(ty) == types.size(bytes))
}
