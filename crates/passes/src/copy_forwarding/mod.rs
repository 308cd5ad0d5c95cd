//! Copy forwarding (copy elimination for memory): removes a copy of an aggregate if the source is dead after the
//! copy.
//!
//! A local's memory lasts until its function returns, but its *live range* ends at its last use. If that use is a
//! copy, the copy is really a move, and the source and the destination can share one piece of memory:
//!
//! - *forward*: the uses of the destination are redirected to the source;
//! - *backward*: the value is built directly in the destination.
//!
//! In both cases, the two objects must not interfere, and no unknown pointer may alias them. Each copy is visited
//! once. A visit takes time proportional to the uses of the two objects, so objects with many uses share a budget.
//!
//! This follows Swift's pass of the same name. The interference test is that of Chaitin and others, "Register
//! Allocation via Coloring", 1981, applied to memory in place of registers.

pub(crate) mod sentences;

use std::cell::Cell;

use phistep_analysis::escape::Summaries;
use phistep_analysis::objects::{Kind, Liveness, Object, Order};
use phistep_analysis::{alias, escape, objects};
use phistep_ir::{Inst, Instruction, Intrinsic, Module, Op, Place, Reads, Value, ValueFlag};
use phistep_steps::{Context, Log, Pass};

use crate::obstacle::Obstacle;

/// How many uses of objects the pass may examine in a function. Each instruction of the function adds one to this.
const BUDGET: usize = 20_000;
/// Once the budget is spent, an object with more uses than this is left alone.
const FEW_USES: usize = 32;

pub static PASS: Pass = Pass::new("copy-forwarding", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    let summaries = Summaries::new(&context.module);
    for func in context.definitions() {
        let Context { module, log, analyses, .. } = context;
        let is_copy = |&inst: &Inst| {
            module.intrinsic_called(inst) == Some(Intrinsic::MemoryCopy)
                && objects::bulk_length(module, inst).is_some()
        };
        let copies: Vec<Inst> = module.insts_of(func).filter(is_copy).collect();
        if copies.is_empty() {
            continue;
        }
        let order = Order::new(module, analyses, func);
        let returns_twice = module.may_return_twice_in(func);
        let budget = Cell::new(BUDGET + module.insts_of(func).count());
        let mut forwarder = Forwarder { module, log, summaries: &summaries, order: &order, budget };
        for copy in copies {
            // Forwarding an earlier copy may have removed this one too.
            if forwarder.module.contains_inst(copy) {
                let moved = if returns_twice {
                    Err(Obstacle::ReturnsTwice)
                } else {
                    forwarder.forward(copy)
                };
                forwarder
                    .log
                    .note(|| moved.unwrap_or_else(|reason| Event::CopyKept { copy, reason }));
            }
        }
    }
}

struct Forwarder<'a> {
    module: &'a mut Module,
    log: &'a mut Log,
    summaries: &'a Summaries,
    order: &'a Order,
    budget: Cell<usize>,
}

impl Forwarder<'_> {
    fn forward(&mut self, copy: Inst) -> Result<Event, Obstacle> {
        let (module, operands) = (&*self.module, &self.module[copy].operands);
        let (to, from, length) =
            (operands[0], operands[1], module.int_of(operands[2]).map(|it| it.as_count()));
        let source = self.private(from)?;
        let is_whole = |object: &Object, pointer| {
            object.base == pointer
                && length.is_some()
                && object.size.is_none_or(|size| Some(size) == length)
        };
        if !is_whole(&source, from) || alias::share_base(module, to, from) {
            return Err(Obstacle::PartialCopy);
        }
        let liveness = Liveness::new(module, self.order, &source);
        if liveness.after(module, copy) != 0 {
            return Err(Obstacle::ReadLater(from));
        }
        self.log.note(|| Event::LifetimeEnds { copy, source: from });
        let destination = self.private(to);
        let (direction, kept, replaced, to_remove) = match (&destination, source.kind) {
            (Ok(destination), _)
                if is_whole(destination, to)
                    && [destination.kind, source.kind].contains(&Kind::Local) =>
            {
                let copies_between = self.check_sharing(&source, &liveness, destination)?;
                let to_remove =
                    [copies_between, source.markers.clone(), destination.markers.clone()].concat();
                if destination.kind == Kind::Local {
                    (Direction::Forward, from, to, to_remove)
                } else {
                    (Direction::Backward, to, from, to_remove)
                }
            }
            (_, Kind::Local) => {
                let written = destination.as_ref().map_err(|&it| it);
                self.check_building_in_place(copy, &source, written)?;
                (Direction::Backward, to, from, [vec![copy], source.markers.clone()].concat())
            }
            _ => return Err(destination.err().unwrap_or(Obstacle::PartialCopy)),
        };
        self.prepare(copy, kept, replaced)?;
        // A copy may change the type of its bytes, so the two objects may have been accessed as different types.
        let users = escape::uses(self.module, replaced).into_iter().map(|it| it.place.user);
        let tagged: Vec<Inst> = users.filter(|&it| self.module[it].type_tag().is_some()).collect();
        let mut editor = self.log.edit(self.module);
        tagged.into_iter().for_each(|access| editor.update(access, Instruction::drop_type_tag));
        editor.replace_uses(replaced, kept);
        to_remove.into_iter().chain(replaced.as_inst()).for_each(|inst| editor.remove(inst));
        Ok(Event::Forwarded { copy, direction, kept, replaced })
    }

    /// The object that a pointer points into, if every access to that object is known.
    fn private(&self, pointer: Value) -> Result<Object, Obstacle> {
        let base = alias::base_of(self.module, pointer);
        if self.budget.get() == 0 && has_many_uses(self.module, base) {
            return Err(Obstacle::OverBudget(base));
        }
        let is_read_only = match base {
            Value::Param(param) => {
                let (func, _) = self.module.place_of(param);
                self.module[param].attributes.flags.contains(ValueFlag::ReadOnly)
                    || self.module[func].only_reads()
            }
            _ => false,
        };
        let object = Object::at(self.module, self.summaries, base)
            .filter(|_| !is_read_only)
            .ok_or(Obstacle::Foreign(base))?;
        if object.accesses.len() > FEW_USES {
            self.budget.update(|left| left.saturating_sub(object.accesses.len()));
        }
        match object.escape {
            Some(at) => Err(Obstacle::Escapes { object: base, at }),
            None if object.is_private() => Ok(object),
            None => Err(Obstacle::Aliased(base)),
        }
    }

    /// Two objects can share memory if neither is written while the other is live. Returns the copies between them,
    /// which would then copy the memory onto itself.
    fn check_sharing(
        &self,
        source: &Object,
        source_live: &Liveness<'_>,
        destination: &Object,
    ) -> Result<Vec<Inst>, Obstacle> {
        let module = &*self.module;
        let destination_live = Liveness::new(self.module, self.order, destination);
        let is_copy_between = |inst: Inst| {
            let length = objects::bulk_length(module, inst)
                .and_then(|it| module.int_of(it))
                .map(|it| it.as_count());
            length.is_some()
                && length == source.size.or(destination.size)
                && [source.base, destination.base]
                    .iter()
                    .all(|it| module[inst].operands[..2].contains(it))
        };
        for (one, other, other_live) in
            [(source, destination, &destination_live), (destination, source, source_live)]
        {
            let clashes = |&(&inst, access): &(&Inst, &objects::Access)| {
                !is_copy_between(inst)
                    && (other.accesses.contains_key(&inst)
                        || (access.writes != 0 && other_live.after(module, inst) != 0))
            };
            if let Some((&inst, _)) = one.accesses.iter().find(clashes) {
                return Err(Obstacle::Conflict(inst));
            }
        }
        Ok(source.accesses.keys().copied().filter(|&inst| is_copy_between(inst)).collect())
    }

    /// Checks that the source can be built in the destination. All its uses must come before the copy in the same
    /// block, and nothing may access the destination meanwhile.
    fn check_building_in_place(
        &mut self,
        copy: Inst,
        source: &Object,
        destination: Result<&Object, Obstacle>,
    ) -> Result<(), Obstacle> {
        let (module, order, to) = (&*self.module, self.order, self.module[copy].operands[0]);
        let (block, uses) = (module.block_of(copy), || {
            source.accesses.keys().copied().filter(|it| !source.markers.contains(it))
        });
        if let Some(inst) = uses()
            .find(|&it| module.block_of(it) != block || order.position(it) > order.position(copy))
        {
            return Err(Obstacle::Conflict(inst));
        }
        // Addresses within the source are computed before they are accessed.
        let early = module.users(source.base).filter(|it| !source.markers.contains(it));
        let earliest = early.min_by_key(|&it| (module.block_of(it) == block, order.position(it)));
        let first =
            earliest.filter(|&it| module.block_of(it) == block).ok_or(Obstacle::LateAddress)?;
        let between: Vec<Inst> = std::iter::successors(Some(first), |&it| module.next_inst(it))
            .take_while(|&it| it != copy)
            .collect();
        for &inst in &between {
            let is_own = source.accesses.contains_key(&inst)
                && (module[inst].call().is_none() || module.intrinsic_called(inst).is_some());
            let copies_in = module
                .intrinsic_called(inst)
                .is_some_and(|it| matches!(it, Intrinsic::MemoryCopy | Intrinsic::MemoryMove));
            match destination {
                Ok(object) if object.accesses.contains_key(&inst) => {
                    return Err(Obstacle::Conflict(inst));
                }
                Err(obstacle)
                    if copies_in
                        || (!is_own
                            && (module.has_effect(inst)
                                || !matches!(module.reads(inst), Reads::Nothing))) =>
                {
                    return Err(obstacle);
                }
                _ => {}
            }
        }
        let is_late = |value: &Value| value.as_inst().is_some_and(|inst| between.contains(&inst));
        match to.as_inst().filter(|_| is_late(&to)) {
            None => Ok(()),
            Some(address)
                if module.is_cheap_to_speculate(address)
                    && !module[address].operands.iter().any(is_late) =>
            {
                self.log.edit(self.module).relocate(address, Place::Before(first));
                Ok(())
            }
            Some(_) => Err(Obstacle::LateAddress),
        }
    }

    /// Prepares `kept` to replace the local `replaced`: it must be aligned at least as well, and be defined early
    /// enough.
    fn prepare(&mut self, copy: Inst, kept: Value, replaced: Value) -> Result<(), Obstacle> {
        let module = &*self.module;
        let alignment_of = |value| match module.definition(value)?.op {
            Op::Alloca { ty, alignment } => Some(alignment.unwrap_or(module.types().alignment(ty))),
            _ => None,
        };
        let needed = alignment_of(replaced).unwrap_or(1);
        let local = kept.as_inst().filter(|&it| module.fixed_alloca_size(it).is_some());
        match local.zip(alignment_of(kept)) {
            Some((local, present)) => {
                let top = Place::Start(module.block_of(local));
                let mut editor = self.log.edit(self.module);
                if present < needed {
                    editor.update(local, |data| {
                        if let Op::Alloca { alignment, .. } = &mut data.op {
                            *alignment = Some(needed)
                        }
                    });
                }
                // At the start of the block, the kept local dominates every use of the removed one.
                editor.relocate(local, top);
                Ok(())
            }
            None if needed > known_alignment(module, copy, kept, replaced) => {
                Err(Obstacle::Alignment)
            }
            None => Ok(()),
        }
    }
}

/// Whether an object has more than `FEW_USES` uses, including those of addresses within it. Counting stops at that
/// limit.
fn has_many_uses(module: &Module, base: Value) -> bool {
    let (mut pending, mut count) = (vec![base], 0);
    while let Some(pointer) = pending.pop() {
        for user in module.users(pointer) {
            count += 1;
            if count > FEW_USES {
                return true;
            } else if let Op::ElementPointer(..) = module[user].op {
                pending.push(user.into());
            }
        }
    }
    false
}

/// The known alignment of `kept`. The accesses that are redirected to it state their own alignment, which must not
/// be greater than this.
fn known_alignment(module: &Module, copy: Inst, kept: Value, replaced: Value) -> u64 {
    let slot = usize::from(module[copy].operands[0] != kept);
    let of_parameter =
        if let Value::Param(param) = kept { module[param].attributes.alignment } else { None };
    let stated = module.argument_attributes(copy, slot).alignment.max(of_parameter);
    match module.definition(replaced).map(|data| &data.op) {
        // In code that states no alignments, such as Rung's, every scalar is aligned to its size.
        Some(Op::Alloca { alignment: None, .. }) => {
            stated.unwrap_or(if may_be_misaligned(module, kept) { 1 } else { 8 })
        }
        _ => stated.unwrap_or(1),
    }
}

/// Whether an address may be misaligned: it is a byte offset from another address, or a field of a packed struct.
fn may_be_misaligned(module: &Module, pointer: Value) -> bool {
    let Some(Op::ElementPointer(source, _)) = module.definition(pointer).map(|data| &data.op)
    else {
        return false;
    };
    module.types().alignment(*source) == 1
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// Nothing reads `source` after the copy.
    #[strum(serialize = "life-ends")]
    LifetimeEnds {
        copy: Inst,
        source: Value,
    },
    /// `replaced` has been removed, and its uses now refer to `kept`.
    Forwarded {
        copy: Inst,
        direction: Direction,
        kept: Value,
        replaced: Value,
    },
    CopyKept {
        copy: Inst,
        reason: Obstacle,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    /// The uses of the destination are redirected to the source.
    Forward,
    /// The value is built in the destination.
    Backward,
}
