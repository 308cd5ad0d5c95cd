//! Whether an address *escapes*, and through which use.
//!
//! [`uses`] follows an address through the offsets and the copies that are made of it. A use lets it
//! escape if, after that, not all accesses to the memory can be seen. How much a pass needs to see differs,
//! so there are three rules, from the strictest:
//!
//! | rule | allows | for |
//! |---|---|---|
//! | [`beyond_whole_value`] | loads and stores of the whole | `mem2reg`, and the globals that SCCP follows |
//! | [`beyond_accesses`] | also those of any part | a global that no pointer can alias |
//! | [`Summaries::escapes`] | also calls that keep no copy | the passes on locals |

use phistep_ir::{Inst, Intrinsic, Module, Op, Param, Table, Type, Use, Value, ValueFlag};

use crate::CallGraph;
use crate::objects::bulk_length;

/// A use of an address, other than to make another address from it.
pub struct AddressUse {
    pub place: Use,
    /// How far the address is from the one that was asked about, if that is a constant.
    pub offset: Option<u64>,
}

/// Each instruction that is followed has one address as its operand, so none is met twice.
pub fn uses(module: &Module, base: Value) -> Vec<AddressUse> {
    let mut found = Vec::new();
    let mut pending = vec![(base, Some(0_u64))];
    while let Some((pointer, offset)) = pending.pop() {
        for place in module.uses(pointer) {
            let user = Value::from(place.user);
            if user == base {
                // In code that cannot be reached, an address may be an offset from itself.
            } else if let Op::ElementPointer(..) = module[place.user].op {
                let step = module.address_sum(user).filter(|sum| sum.terms.is_empty());
                let offset =
                    offset.zip(step).and_then(|(at, step)| at.checked_add_signed(step.offset));
                pending.push((user, offset));
            } else if module.is_copy(place.user) {
                pending.push((user, offset));
            } else {
                found.push(AddressUse { place, offset });
            }
        }
    }
    found
}

/// The instructions that do more with a variable than load or store a `ty` there, the last in the text first.
pub fn beyond_whole_value(
    module: &Module,
    variable: Value,
    ty: Type,
) -> impl Iterator<Item = Inst> {
    let is_local = variable.is_local();
    let is_allowed = move |place: Use| {
        module.plain_access(place) == Some(ty) || (is_local && module.marks_lifetime(place.user))
    };
    module.uses(variable).filter(move |&place| !is_allowed(place)).map(|place| place.user)
}

/// The instructions that do more with an address than load or store there, or at an offset.
pub fn beyond_accesses(module: &Module, base: Value) -> impl Iterator<Item = Inst> {
    let is_allowed =
        |place: Use| module.plain_access(place).is_some() || module.marks_lifetime(place.user);
    let places = uses(module, base).into_iter().map(|it| it.place);
    places.filter(move |&place| !is_allowed(place)).map(|place| place.user)
}

/// What something does with a pointer that it is given.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Effects {
    pub reads: bool,
    pub writes: bool,
    /// It may keep a copy, and so the address escapes.
    pub keeps: bool,
}

/// What each function does through each of its pointer parameters.
#[derive(Default)]
pub struct Summaries(Table<Param, Effects>);

impl Summaries {
    /// It starts from "nothing", and only adds effects, so it ends.
    pub fn new(module: &Module) -> Summaries {
        let mut summaries = Summaries::default();
        let graph = CallGraph::new(module);
        let params = graph.callees_first.iter().flat_map(|&func| module.params(func));
        let pointers: Vec<Param> =
            params.copied().filter(|&it| module[it].ty == Type::Ptr).collect();
        loop {
            let mut has_changed = false;
            for &param in &pointers {
                let mut all = Effects::default();
                for AddressUse { place, .. } in uses(module, param.into()) {
                    let (one, _) = summaries.effects_of(module, place);
                    all.reads |= one.reads || one.keeps;
                    all.writes |= one.writes || one.keeps;
                    all.keeps |= one.keeps;
                }
                has_changed |= summaries.0[param] != all;
                summaries.0[param] = all;
            }
            if !has_changed || graph.recursive.is_empty() {
                return summaries;
            }
        }
    }

    pub fn escapes(&self, module: &Module, base: Value) -> bool {
        uses(module, base).iter().any(|it| self.effects_of(module, it.place).0.keeps)
    }

    /// Also gives how many bytes it touches, if that is known. A write that comes with a length is sure to happen.
    pub fn effects_of(&self, module: &Module, place: Use) -> (Effects, Option<u64>) {
        let (data, slot, none) = (&module[place.user], place.slot(), Effects::default());
        let read = Effects { reads: true, ..none };
        let write = Effects { writes: true, ..none };
        let unknown = Effects { reads: true, writes: true, keeps: true };
        if let Some(ty) = module.plain_access(place) {
            let length = module.types().is_sized(ty).then(|| module.types().stored_bytes(ty));
            return (if slot == 0 { read } else { write }, length);
        }
        match module.intrinsic_called(place.user) {
            Some(Intrinsic::Lifetime) => (none, None),
            _ if let Some(length) = bulk_length(module, place.user) => (
                if slot == 0 { write } else { read },
                module.int_of(length).map(|it| it.as_count()),
            ),
            None if data.call().is_some() && slot < data.arguments().len() => {
                let attributes = module.argument_attributes(place.user, slot);
                let has = |flag| attributes.flags.contains(flag);
                let callee = module
                    .direct_callee(place.user)
                    .filter(|&it| module.is_defined(it) && module[it].linkage.is_exact());
                let seen = callee
                    .and_then(|it| module.params(it).get(slot))
                    .map_or(unknown, |&param| self.0[param]);
                let effects = Effects {
                    writes: seen.writes && !has(ValueFlag::ReadOnly)
                        || has(ValueFlag::DeadOnReturn),
                    keeps: seen.keeps && !has(ValueFlag::NoCapture),
                    ..seen
                };
                (if attributes.by_value.is_some() { read } else { effects }, None)
            }
            _ => (unknown, None),
        }
    }
}
