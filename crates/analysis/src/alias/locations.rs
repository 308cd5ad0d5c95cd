//! Whether an instruction may read or write a given memory location.
//!
//! Two accesses do not alias if they cover different bytes at constant offsets from one pointer, or are in different
//! *objects*: variables, fresh memory from an allocator, and `noalias` parameters. An object is *hidden* if its
//! address never escapes. No unknown pointer can point into a hidden object, and a call can access it only if it is
//! passed the address.
//!
//! These are the rules of LLVM's BasicAA. Where they cannot tell how two pointers are related, the [`types`] of a
//! store and a later load decide. The types of two stores never do, since in C a store may give allocated memory a new
//! type.

use std::ops::Range;

use phistep_ir::runtime::Routine;
use phistep_ir::{
    Constant, Func, FunctionFlag, Inst, Intrinsic, Module, Op, Reads, Symbol, Type, TypeTag, Value,
    ValueFlag,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Answer, Doubt, Proof, base_of, is_in_local, is_variable, types};
use crate::escape::{self, Summaries};
use crate::{CallGraph, KnownBits, objects, references};

/// At most this many chained offsets are added up.
const MAX_OFFSETS: usize = 16;
/// An upper bound on the size of an object, small enough that adding a few such numbers cannot overflow.
const FAR: i64 = 1 << 48;

/// The bytes that one access touches.
#[derive(Clone, Copy, PartialEq)]
pub struct Location {
    /// The address without its trailing constant offsets, whose sum is `offset`.
    pub pointer: Value,
    pub offset: i64,
    pub bytes: i64,
    pub base: Value,
    /// The least and the greatest distance of the address from the base.
    reach: (i64, i64),
    tag: Option<TypeTag>,
    is_store: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Object {
    Unknown,
    /// A parameter, which points to memory that existed before the function was called.
    Argument,
    Global {
        is_hidden: bool,
    },
    /// A local, freshly allocated memory, or a `byval` or `noalias` parameter.
    Own {
        is_hidden: bool,
    },
}

/// The alias analysis. Its answers stay valid while loads and stores are added, removed and moved.
pub struct Aliases {
    summaries: Summaries,
    inside_constants: FxHashSet<Symbol>,
    /// The globals that are compared for equality. An address based on one of them may point into another variable.
    compared: FxHashSet<Value>,
    /// The functions that write to nothing but their own locals.
    only_read: FxHashSet<Func>,
    objects: FxHashMap<Value, Object>,
    addresses: FxHashMap<Value, Location>,
}

impl Aliases {
    pub fn new(module: &Module) -> Aliases {
        let mut aliases = Aliases {
            summaries: Summaries::new(module),
            inside_constants: references::inside_constants(module),
            compared: super::compared_globals(module),
            only_read: FxHashSet::default(),
            objects: FxHashMap::default(),
            addresses: FxHashMap::default(),
        };
        for func in CallGraph::new(module).callees_first {
            let writes_only_locals = |inst: Inst| match aliases.writes(module, inst) {
                Writes::Nothing => true,
                Writes::Through(address) => is_in_local(module, address),
                Writes::Anything => module.direct_callee(inst) == Some(func),
            };
            if module[func].linkage.is_exact() && module.insts_of(func).all(writes_only_locals) {
                aliases.only_read.insert(func);
            }
        }
        aliases
    }

    /// The location that a load or store accesses, unless the access is volatile or atomic.
    pub fn location(&mut self, module: &Module, inst: Inst) -> Option<Location> {
        let data = &module[inst];
        let (address, ty) = match &data.op {
            Op::Load(access) if access.is_simple() => (data.operands[0], data.ty),
            Op::Store(access) if access.is_simple() => {
                (data.operands[1], module.type_of(data.operands[0]))
            }
            _ => return None,
        };
        let bytes = module.types().is_sized(ty).then(|| module.types().stored_bytes(ty));
        let (tag, is_store) = (data.type_tag(), data.ty == Type::Void);
        Some(Location { tag, is_store, ..self.at(module, address, bytes) })
    }

    /// The location at an offset from a pointer that has the same size and type as `like`.
    pub fn beside(
        &mut self,
        module: &Module,
        pointer: Value,
        offset: i32,
        like: Location,
    ) -> Location {
        let (mut location, offset) = (self.at(module, pointer, None), i64::from(offset));
        location.offset += offset;
        location.reach = (location.reach.0 + offset, location.reach.1 + offset);
        Location { bytes: like.bytes, tag: like.tag, is_store: like.is_store, ..location }
    }

    pub fn writes_nothing(&self, module: &Module, inst: Inst) -> bool {
        matches!(self.writes(module, inst), Writes::Nothing)
    }

    pub fn may_write(&mut self, module: &Module, inst: Inst, location: Location) -> Answer {
        match self.writes(module, inst) {
            Writes::Nothing => Answer::No(Proof::NoAccess),
            _ if matches!(location.base, Value::Global(global) if module[global].constant)
                && !self.compared.contains(&location.base) =>
            {
                Answer::No(Proof::Constant(location.base))
            }
            Writes::Through(address) => self.touches(module, inst, address, location),
            Writes::Anything => self.may_access(module, inst, location),
        }
    }

    pub fn may_read(&mut self, module: &Module, inst: Inst, location: Location) -> Answer {
        match module.reads(inst) {
            Reads::Nothing => Answer::No(Proof::NoAccess),
            Reads::Through(address) => self.touches(module, inst, address, location),
            Reads::Anything => self.may_access(module, inst, location),
        }
    }

    /// Whether a location is in a local that no other function or thread can access.
    pub fn is_private(&mut self, module: &Module, location: Location) -> bool {
        is_in_local(module, location.base)
            && self.object(module, location.base) == Object::Own { is_hidden: true }
    }

    fn writes(&self, module: &Module, inst: Inst) -> Writes {
        let data = &module[inst];
        match &data.op {
            Op::Store(access) if access.is_simple() => Writes::Through(data.operands[1]),
            Op::Return | Op::Unreachable => Writes::Nothing,
            _ if data.is_plain_branch() || !module.has_effect(inst) => Writes::Nothing,
            _ if objects::bulk_length(module, inst).is_some() => Writes::Through(data.operands[0]),
            _ => match module.intrinsic_called(inst) {
                // A lifetime marker discards the contents, so it counts as a write.
                Some(Intrinsic::Lifetime) => {
                    Writes::Through(data.operands[data.operands.len() - 2])
                }
                Some(Intrinsic::Assume | Intrinsic::Hint) => Writes::Nothing,
                _ if module.call_has(inst, FunctionFlag::OnlyReads)
                    || module.call_has(inst, FunctionFlag::NoMemory)
                    || module
                        .direct_callee(inst)
                        .is_some_and(|it| self.only_read.contains(&it)) =>
                {
                    Writes::Nothing
                }
                _ => Writes::Anything,
            },
        }
    }

    fn touches(&mut self, module: &Module, inst: Inst, address: Value, other: Location) -> Answer {
        let own = self.location(module, inst).unwrap_or_else(|| {
            let length = objects::bulk_length(module, inst).and_then(|it| module.int_of(it));
            self.at(module, address, length.map(|it| it.as_count()))
        });
        let by_offsets = |one: Range<i64>, other: Range<i64>| {
            if one.start < other.end && other.start < one.end {
                Answer::May(Doubt::SameObject)
            } else {
                Answer::No(Proof::DifferentBytes)
            }
        };
        if own.pointer == other.pointer {
            let own_bytes = own.offset..own.offset + own.bytes;
            return by_offsets(own_bytes, other.offset..other.offset + other.bytes);
        }
        let tags = own.tag.zip(other.tag).filter(|_| !(own.is_store && other.is_store));
        if own.base != other.base {
            return self.between_pointers(module, own.base, other.base, tags);
        }
        let own_reach = own.reach.0..own.reach.1 + own.bytes;
        let answer = by_offsets(own_reach, other.reach.0..other.reach.1 + other.bytes);
        // An index that is unknown may seem to lead from `s->items[i]` to `s->count`. The types tell them apart.
        match tags {
            Some((one, other))
                if answer.doubt().is_some()
                    && !types::may_alias(&module.extras.tag_types, one, other) =>
            {
                Answer::No(Proof::DifferentTypes(one, other))
            }
            _ => answer,
        }
    }

    /// Whether two pointers may alias, whatever offsets are added to them. `tags` are those of a store and a load
    /// through the pointers.
    pub fn between_pointers(
        &mut self,
        module: &Module,
        one: Value,
        other: Value,
        tags: Option<(TypeTag, TypeTag)>,
    ) -> Answer {
        let [one, other] = [one, other].map(|it| base_of(module, it));
        if one == other {
            return Answer::May(Doubt::SameObject);
        }
        let proof =
            self.separation(module, one, other).or_else(|| self.separation(module, other, one));
        match (proof, tags) {
            (Some(proof), _) => Answer::No(proof),
            (None, Some((one, other)))
                if types::may_alias(&module.extras.tag_types, one, other) =>
            {
                Answer::May(Doubt::CompatibleTypes(one, other))
            }
            (None, Some((one, other))) => Answer::No(Proof::DifferentTypes(one, other)),
            (None, None) => Answer::May(Doubt::UnknownPointers),
        }
    }

    /// What it is about the base `one` that keeps it apart from a different base, `other`.
    fn separation(&mut self, module: &Module, one: Value, other: Value) -> Option<Proof> {
        use Object::*;
        let is_restricted =
            matches!(one, Value::Param(it) if module[it].attributes.by_value.is_none());
        match (self.object(module, one), self.object(module, other)) {
            (Own { is_hidden: true }, _) | (Own { .. }, Own { .. } | Global { .. } | Argument)
                if is_restricted =>
            {
                Some(Proof::Restricted(one))
            }
            (Own { .. }, Own { .. } | Global { .. } | Argument)
            | (Global { .. }, Global { .. }) => Some(Proof::DifferentObjects),
            (Own { is_hidden: true } | Global { is_hidden: true }, _) => Some(Proof::Hidden(one)),
            _ => None,
        }
    }

    /// Whether a call, or another instruction with unknown effects, may access a location.
    fn may_access(&mut self, module: &Module, inst: Inst, location: Location) -> Answer {
        let points_into_it = |&operand: &Value| base_of(module, operand) == location.base;
        // The runtime accesses none of the program's memory, except for a string that is passed to it.
        let is_runtime_call = Routine::called_by(module, inst).is_some()
            && module[inst]
                .arguments()
                .iter()
                .all(|&it| module.type_of(it) != Type::Ptr || matches!(it, Value::Global(_)));
        if module[inst].operands.iter().any(points_into_it) {
            Answer::May(Doubt::UnknownEffects)
        } else if is_runtime_call {
            Answer::No(Proof::NoAccess)
        } else if self.object(module, location.base) == (Object::Own { is_hidden: true }) {
            Answer::No(Proof::Hidden(location.base))
        } else {
            Answer::May(Doubt::UnknownEffects)
        }
    }

    fn at(&mut self, module: &Module, address: Value, bytes: Option<u64>) -> Location {
        let exists = |value: Value| value.as_inst().is_none_or(|it| module.contains_inst(it));
        let known = self.addresses.get(&address).filter(|it| exists(it.pointer) && exists(it.base));
        let location = known.copied().unwrap_or_else(|| Location::of(module, address));
        self.addresses.insert(address, location);
        Location { bytes: bytes.map_or(4 * FAR, |bytes| bytes.min(FAR as u64) as i64), ..location }
    }

    fn object(&mut self, module: &Module, base: Value) -> Object {
        if let Some(&object) = self.objects.get(&base) {
            return object;
        }
        let is_own = match base {
            Value::Param(param) => {
                let attributes = &module[param].attributes;
                attributes.by_value.is_some() || attributes.flags.contains(ValueFlag::NoAlias)
            }
            Value::Inst(inst) => is_in_local(module, base) || is_allocation(module, inst),
            _ => false,
        };
        let object = match base {
            _ if self.compared.contains(&base) => Object::Unknown,
            _ if is_own => Object::Own { is_hidden: !self.summaries.escapes(module, base) },
            Value::Global(global) if is_variable(module, base) => Object::Global {
                is_hidden: module[global].linkage.is_local()
                    && !self.inside_constants.contains(&Symbol::Global(global))
                    && escape::beyond_accesses(module, base).next().is_none(),
            },
            Value::Param(_) => Object::Argument,
            _ => Object::Unknown,
        };
        self.objects.insert(base, object);
        object
    }
}

enum Writes {
    Nothing,
    Through(Value),
    Anything,
}

impl Location {
    fn of(module: &Module, address: Value) -> Location {
        let (mut pointer, mut offset) = (address, 0);
        let (mut current, mut reach) = (address, (0, 0));
        for _ in 0..MAX_OFFSETS {
            let (next, bytes, terms) =
                match (module.address_sum(current), module.constant_of(current)) {
                    (Some(sum), _) => (
                        module.definition(current).map_or(current, |it| it.operands[0]),
                        sum.offset,
                        sum.terms,
                    ),
                    (_, Some(Constant::Address(address)))
                        if let Some(symbol) = address.symbol
                            && current != symbol.into() =>
                    {
                        (symbol.into(), address.offset, Vec::new())
                    }
                    _ => break,
                };
            if bytes.unsigned_abs() > 1 << 30 {
                break;
            }
            if current == pointer && terms.is_empty() {
                (pointer, offset) = (next, offset + bytes);
            }
            reach = (reach.0 + bytes, reach.1 + bytes);
            for (index, scale) in terms {
                match greatest(module, index) {
                    Some(most) if (0..1 << 15).contains(&scale) => reach.1 += most * scale,
                    _ => reach = (-FAR, FAR),
                }
            }
            current = next;
        }
        let base = base_of(module, current);
        let symbol = module.constant_of(base).and_then(Constant::relocation);
        let base = symbol.map_or(base, |(symbol, _)| symbol.into());
        let reach = if base == current { reach } else { (-FAR, FAR) };
        Location { pointer, offset, bytes: 0, base, reach, tag: None, is_store: false }
    }

    pub fn is_same_as(self, other: Location) -> bool {
        (self.pointer, self.offset, self.bytes) == (other.pointer, other.offset, other.bytes)
    }

    /// Whether the location lies wholly inside a variable, so that a load from it can never trap.
    pub fn is_dereferenceable(self, module: &Module) -> bool {
        let size = match self.base {
            Value::Inst(inst) => module.fixed_alloca_size(inst),
            Value::Global(global) if module[global].first_value().is_some() => {
                Some(module.types().size(module[global].ty))
            }
            _ => None,
        };
        self.pointer == self.base
            && self.offset >= 0
            && size.is_some_and(|size| (self.offset + self.bytes) as u64 <= size)
    }
}

/// An upper bound on an index, if the index is known to be small and non-negative.
fn greatest(module: &Module, index: Value) -> Option<i64> {
    let (known, width) = (KnownBits::of(module, index), module.type_of(index).int_width()?);
    (known.significant() < u32::from(width).min(33)).then_some(!known.zeros as i64)
}

fn is_allocation(module: &Module, inst: Inst) -> bool {
    let callee = module.direct_callee(inst).map(|func| &module[func].result);
    let mut results = module[inst].call().map(|call| &call.result).into_iter().chain(callee);
    results.any(|result| result.flags.contains(ValueFlag::NoAlias))
}
