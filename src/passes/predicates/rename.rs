//! Points each use of a subject at the copy for the innermost predicate that covers it.
//!
//! The subject's predicates and uses are sorted into the order of a walk of the dominator tree.
//! Going down that list, a stack holds the predicates in force. A copy is made only when a use
//! needs it, so a predicate that covers no use costs nothing.

use rustc_hash::FxHashMap;

use super::{Predicates, Subjects};
use crate::analysis::Dominators;
use crate::events::Log;
use crate::events::predicates::{Entry, EntryKind, Event, PredicateId};
use crate::ir::{
    Block, CastOp, Flags, Func, Inst, Instruction, Intrinsic, Module, Names, Op, Place, Use, Value,
};

pub fn subjects(
    module: &mut Module,
    func: Func,
    dominators: &Dominators,
    subjects: Subjects,
    predicates: &mut Predicates,
    log: &mut Log,
) {
    let positions = module.insts_of(func).zip(0..).collect();
    let names = Names::in_function(module, func);
    let last_copies = FxHashMap::default();
    let mut renamer =
        Renamer { module, dominators, predicates, log, positions, names, last_copies };
    for (subject, ids) in subjects {
        renamer.rename(subject, &ids);
    }
}

/// Where in its block an entry takes effect. The order of the variants is the sort order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    First,
    /// At the instruction with this position.
    Middle(u32),
    /// On the edge to the block with this *in* number.
    Edge(u32),
}

struct Stacked {
    id: PredicateId,
    block: Block,
    spot: Spot,
    copy: Option<Inst>,
}

struct Renamer<'a> {
    module: &'a mut Module,
    dominators: &'a Dominators,
    predicates: &'a mut Predicates,
    log: &'a mut Log,
    positions: FxHashMap<Inst, u32>,
    names: Names,
    /// For each assume, the newest of the copies that follow it.
    last_copies: FxHashMap<Inst, Inst>,
}

impl Renamer<'_> {
    fn rename(&mut self, subject: Value, ids: &[PredicateId]) {
        let entries = self.sorted_entries(subject, ids);
        self.log.note(|| Event::Subject {
            subject,
            entries: entries.iter().map(|&(entry, _)| entry).collect(),
        });
        let mut stack: Vec<Stacked> = Vec::new();
        for (entry, (Entry { block, kind }, spot)) in entries.into_iter().enumerate() {
            while let Some(top) = stack.pop_if(|top| !self.covers(top, block, spot)) {
                self.log.note(|| Event::Popped { entry, id: top.id });
            }
            match kind {
                EntryKind::Predicate(id) => {
                    stack.push(Stacked { id, block, spot, copy: None });
                    self.log.note(|| Event::Pushed { entry, id });
                }
                EntryKind::Use(place) => match self.materialize(subject, &mut stack, entry) {
                    Some(copy) => {
                        self.log.edit(self.module).set_operand(place, copy.into());
                        self.log.note(|| Event::UseRenamed { entry, user: place.user, copy });
                    }
                    None => self.log.note(|| Event::UseKept { entry, user: place.user }),
                },
            }
        }
    }

    /// The sort is stable, so at one spot the predicates stay ahead of the uses.
    fn sorted_entries(&self, subject: Value, ids: &[PredicateId]) -> Vec<(Entry, Spot)> {
        let predicates = ids.iter().map(|&id| self.predicate_entry(id));
        let uses = self.module.uses(subject).filter_map(|place| self.use_entry(place));
        let mut entries: Vec<_> = predicates.chain(uses).collect();
        entries.sort_by_cached_key(|&(entry, spot)| (self.in_number(entry.block), spot));
        entries
    }

    fn in_number(&self, block: Block) -> u32 {
        self.dominators.numbers(block).0
    }

    fn predicate_entry(&self, id: PredicateId) -> (Entry, Spot) {
        let predicate = &self.predicates.arena[id];
        let home = self.module.block_of(predicate.source);
        let (block, spot) = match predicate.target {
            None => (home, Spot::Middle(self.positions[&predicate.source] + 1)),
            Some(target) if predicate.edge_only => (home, Spot::Edge(self.in_number(target))),
            Some(target) => (target, Spot::First),
        };
        (Entry { block, kind: EntryKind::Predicate(id) }, spot)
    }

    /// A phi uses its operand on the incoming edge. A use that can never run is left out.
    fn use_entry(&self, place: Use) -> Option<(Entry, Spot)> {
        let (user, home) = (&self.module[place.user], self.module.block_of(place.user));
        let block = if user.is_phi() { user.blocks[place.slot()] } else { home };
        let is_marker = self.module.intrinsic_called(place.user) == Some(Intrinsic::Lifetime);
        (self.dominators.contains(block) && !is_marker).then(|| {
            let spot = if user.is_phi() {
                Spot::Edge(self.in_number(home))
            } else {
                Spot::Middle(self.positions[&place.user])
            };
            (Entry { block, kind: EntryKind::Use(place) }, spot)
        })
    }

    fn covers(&self, predicate: &Stacked, block: Block, spot: Spot) -> bool {
        match predicate.spot {
            Spot::Edge(_) => (predicate.block, predicate.spot) == (block, spot),
            _ => self.dominators.dominates(predicate.block, block),
        }
    }

    /// Gives a copy to every predicate on the stack that lacks one, each copying the one below, and
    /// returns the top one.
    fn materialize(&mut self, subject: Value, stack: &mut [Stacked], entry: usize) -> Option<Inst> {
        let made =
            stack.iter().rposition(|stacked| stacked.copy.is_some()).map_or(0, |last| last + 1);
        let base = stack[..made].last().and_then(|below| below.copy).map_or(subject, Value::from);
        let mut operand = base;
        for stacked in &mut stack[made..] {
            let (id, copy) = (stacked.id, self.insert_copy(stacked.id, operand));
            self.predicates.copies[copy] = Some((id, base));
            (stacked.copy, operand) = (Some(copy), copy.into());
            self.log.note(|| Event::CopyMade {
                entry,
                id,
                copy,
                constraint: self.predicates.constraint(self.module, copy),
            });
        }
        stack.last()?.copy
    }

    /// The copies for both edges of a branch stand above it, so no block has to be split.
    fn insert_copy(&mut self, id: PredicateId, operand: Value) -> Inst {
        let predicate = self.predicates.arena[id];
        let source = predicate.source;
        let place = match predicate.target {
            Some(_) => Place::Before(source),
            None => Place::After(self.last_copies.get(&source).copied().unwrap_or(source)),
        };
        let op = Op::Cast(CastOp::Bitcast, Flags::new());
        let data =
            Instruction::new(op, self.module.type_of(operand), [operand], self.module[source].span);
        let name = self.names.numbered_after(self.module.name_of(predicate.subject));
        let copy = self.log.edit(self.module).insert(data.named(name), place);
        self.last_copies.insert(source, copy);
        copy
    }
}
