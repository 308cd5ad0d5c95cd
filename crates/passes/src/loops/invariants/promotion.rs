//! Scalar promotion (register promotion): a memory location that a loop loads and stores at a loop-invariant address
//! is kept in a variable while the loop runs.
//!
//! The variable is loaded in the preheader and stored back at each exit, and `mem2reg` later turns it into SSA
//! values. No other access in the loop may alias the location. No path may gain a store that it did not have, since
//! the memory may be read-only, or in use by another thread. Each address in a loop is tried once.
//!
//! Cooper and Lu, "Register Promotion in C Programs", 1997.

use indexmap::IndexSet;
use phistep_analysis::Prepared;
use phistep_analysis::alias::{Aliases, Doubt, Location};
use phistep_ir::{Block, Inst, Instruction, Module, Op, Place, Reads, Type, Value};
use rustc_hash::FxHashSet;

use super::guaranteed_to_execute;
use crate::edges;
use crate::loops::Nest;

/// Each address is checked against each access, so a loop with more accesses than this is left alone.
const MAX_ACCESSES: usize = 200;
/// Each exit gets a store, so their number is limited.
const MAX_EXITS: usize = 64;

/// Outer loops come first, so that memory is promoted as far out as it can be.
pub fn promote_all(nest: &mut Nest<'_>, aliases: &mut Aliases, loops: &[Prepared<'_>]) {
    let mut variables: FxHashSet<Value> = FxHashSet::default();
    for this in loops.iter().rev() {
        let module = &*nest.builder.module;
        let touches_memory = |&inst: &Inst| {
            !aliases.writes_nothing(module, inst) || !matches!(module.reads(inst), Reads::Nothing)
        };
        let all = this.blocks.iter().flat_map(|&block| module.insts(block));
        let accesses: Vec<Inst> = all.filter(touches_memory).take(MAX_ACCESSES + 1).collect();
        if accesses.len() > MAX_ACCESSES {
            continue;
        }
        let mut tried: Vec<Location> = Vec::new();
        for &store in &accesses {
            let module = &*nest.builder.module;
            let (Op::Store(_), Some(location)) =
                (&module[store].op, aliases.location(module, store))
            else {
                continue;
            };
            if !this.is_invariant(module, location.pointer)
                || variables.contains(&location.pointer)
                || tried.iter().any(|other| other.is_same_as(location))
            {
                continue;
            }
            tried.push(location);
            // A union lets the same bytes be accessed with several tags, and then none of them describes the location.
            let has_other_tag = |&inst: &Inst| {
                module[inst].type_tag() != module[store].type_tag()
                    && aliases.location(module, inst).is_some_and(|it| it.is_same_as(location))
            };
            if module[store].type_tag().is_some() && accesses.iter().any(has_other_tag) {
                nest.builder.edit().update(store, Instruction::drop_type_tag);
            }
            let module = &*nest.builder.module;
            let location = aliases.location(module, store).expect("it had one just now");
            match check(module, aliases, this, &accesses, store, location) {
                Ok(group) => {
                    _ = variables.insert(promote(nest, this, store, location, &group).into())
                }
                Err(reason) => nest.builder.log.note(|| Event::NotPromoted { store, reason }),
            }
        }
    }
}

/// Checks that the location can be promoted, and returns its loads and stores.
fn check(
    module: &Module,
    aliases: &mut Aliases,
    this: &Prepared<'_>,
    accesses: &[Inst],
    store: Inst,
    location: Location,
) -> Result<Vec<Inst>, Refusal> {
    let ty = type_accessed(module, store);
    if ty.is_aggregate() {
        return Err(Refusal::NoScalar);
    }
    if this.exits.len() > MAX_EXITS {
        return Err(Refusal::TooManyExits(MAX_EXITS));
    }
    let mut group = Vec::new();
    for &inst in accesses {
        let is_same = aliases.location(module, inst).is_some_and(|it| it.is_same_as(location));
        if is_same && type_accessed(module, inst) == ty {
            group.push(inst);
            continue;
        }
        let written = aliases.may_write(module, inst, location).doubt();
        if let Some(doubt) = written.or_else(|| aliases.may_read(module, inst, location).doubt()) {
            return Err(Refusal::Touched(inst, doubt));
        }
    }
    let is_private = aliases.is_private(module, location) && location.is_dereferenceable(module);
    for inst in this.blocks.iter().flat_map(|&block| module.insts(block)) {
        // If control leaves by an exception or a computed `goto`, there is no place to store the variable back.
        if module.may_stop(inst) && (!is_private || module[inst].is_terminator()) {
            return Err(Refusal::MayLeave(inst));
        }
    }
    let sure = guaranteed_to_execute(module, this);
    let always_stores = group.iter().any(|it| module[*it].ty == Type::Void && sure.contains(it));
    if is_private || always_stores { Ok(group) } else { Err(Refusal::MayNotStore) }
}

fn type_accessed(module: &Module, access: Inst) -> Type {
    match module[access].op {
        Op::Store(_) => module.type_of(module[access].operands[0]),
        _ => module[access].ty,
    }
}

/// Returns the new variable.
fn promote(
    nest: &mut Nest<'_>,
    this: &Prepared<'_>,
    store: Inst,
    location: Location,
    group: &[Inst],
) -> Inst {
    let exits = dedicated_exits(nest, this);
    let builder = &mut nest.builder;
    let (model, ty) = (builder.module[store].clone(), type_accessed(builder.module, store));
    let Op::Store(access) = model.op else { unreachable!("only a store is tried") };
    builder.span = model.span;
    builder.place = Place::Start(builder.module.entry(builder.module.function_of(this.header)));
    let slot = builder.emit(Op::Alloca { ty, alignment: None }, Type::Ptr, [], "promoted");

    builder.place = Place::Before(builder.module.terminator(this.preheader));
    let address = builder.address(location.pointer, location.offset);
    let first = builder.emit(Op::Load(access.clone()), ty, [address], "before");
    builder.store(first, slot);
    for &inst in group {
        builder.edit().update(inst, |data| {
            let (Op::Load(access) | Op::Store(access), [.., address]) =
                (&mut data.op, &mut data.operands[..])
            else {
                unreachable!("it has a location")
            };
            (access.alignment, *address) = (None, slot);
        });
    }
    for &exit in &exits {
        builder.place = Place::Before(builder.module.after_phis(exit));
        let last = builder.load(ty, slot, "after").into();
        builder.emit(Op::Store(access.clone()), Type::Void, [last, address], "");
    }
    let variable = slot.as_inst().expect("it was just emitted");
    builder.log.note(|| Event::Promoted { store, address: model.operands[1], variable, exits });
    variable
}

/// Returns a dedicated exit block for each edge that leaves the loop: a block that has no other predecessor.
fn dedicated_exits(nest: &mut Nest<'_>, this: &Prepared<'_>) -> Vec<Block> {
    let mut exits = Vec::new();
    for &from in &this.blocks {
        let targets: IndexSet<Block> =
            nest.builder.module.successors(from).iter().copied().collect();
        for to in targets.into_iter().filter(|&to| !this.contains(to)) {
            let is_shared = nest.cfg.predecessors(to).len() > 1;
            exits.push(if is_shared {
                edges::split_predecessors(&mut nest.builder, &[from], to, "exit")
            } else {
                to
            });
        }
    }
    exits
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    Promoted {
        store: Inst,
        address: Value,
        variable: Inst,
        exits: Vec<Block>,
    },
    /// The address of `store` is loop-invariant, but the location cannot be promoted.
    NotPromoted {
        store: Inst,
        reason: Refusal,
    },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    NoScalar,
    TooManyExits(usize),
    Touched(Inst, Doubt),
    /// This instruction may leave the loop without taking an exit edge.
    MayLeave(Inst),
    MayNotStore,
}
