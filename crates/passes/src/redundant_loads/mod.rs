//! Redundant load elimination, the part of GVN that handles loads: a load is removed if the value that it would read
//! is already available.
//!
//! From each load, the pass searches backward along every path, until it meets a load or store of the same bytes, or
//! an instruction that may write them. If all paths give the same value, that value replaces the load. Otherwise
//! each predecessor of the nearest join point is searched separately, and a phi merges their values. If one
//! predecessor has no value, the load moves into it. That is partial redundancy elimination (load PRE), and it can
//! take a load off a loop's common path. The searches for each load have a budget, so the pass terminates.
//!
//! Bodík, Gupta and Soffa, "Load-Reuse Analysis: Design and Evaluation", 1999, as in LLVM's GVN.

mod sentences;
mod translation;

use phistep_analysis::Cfg;
use phistep_analysis::alias::{Aliases, Answer, Doubt, Location};
use phistep_ir::{Block, Func, Inst, Instruction, Module, Names, Op, Place, Value};
use phistep_steps::{Context, Log, Pass};
use rustc_hash::{FxHashMap, FxHashSet};

use self::translation::{Origin, is_defined_in};
use crate::aliasing::Cleared;
use crate::builder::Builder;

/// How many blocks and accesses the searches for one load may examine.
const BUDGET: usize = 200;
const MAX_PREDECESSORS: usize = 8;

pub static PASS: Pass = Pass::new("redundant-loads", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    let aliases = &mut Aliases::new(&context.module);
    for func in context.definitions_without_setjmp() {
        let Context { module, log, analyses, .. } = context;
        let cfg = &*analyses.cfg(module, func);
        let mut accesses: FxHashMap<Block, Vec<Inst>> = FxHashMap::default();
        for inst in module.insts_of(func) {
            if matches!(module[inst].op, Op::Load(_)) || !aliases.writes_nothing(module, inst) {
                accesses.entry(module.block_of(inst)).or_default().push(inst);
            }
        }
        let (replaced, names, cleared) = Default::default();
        let mut pass = Eliminator {
            module,
            log,
            aliases,
            func,
            cfg,
            accesses,
            replaced,
            names,
            cleared,
            budget: 0,
        };
        for block in &cfg.reverse_postorder {
            for position in 0..pass.accesses.get(block).map_or(0, Vec::len) {
                pass.consider(*block, position);
            }
        }
    }
}

struct Eliminator<'a> {
    module: &'a mut Module,
    log: &'a mut Log,
    aliases: &'a mut Aliases,
    func: Func,
    cfg: &'a Cfg,
    /// Each block's loads, and its instructions that may write memory, in order.
    accesses: FxHashMap<Block, Vec<Inst>>,
    /// The replacement of each removed load. Such a load still tells what the memory held at its position.
    replaced: FxHashMap<Inst, Value>,
    names: Option<Names>,
    /// A writer that the searches for the current load have passed.
    cleared: Option<Cleared>,
    budget: usize,
}

/// How a search ends.
#[derive(Clone, Copy, PartialEq)]
enum Found {
    /// This load or store has the value.
    Source(Inst),
    Writer(Inst, Doubt),
    Nothing,
}

impl Eliminator<'_> {
    fn consider(&mut self, block: Block, position: usize) {
        let load = self.accesses[&block][position];
        if !matches!(self.module[load].op, Op::Load(_)) {
            return;
        }
        let Some(location) = self.aliases.location(self.module, load) else { return };
        (self.budget, self.cleared) = (BUDGET, None);
        // Up to the nearest join point, there is only one path.
        let (mut top, mut end) = (block, position);
        let found = loop {
            match (self.scan(load, location, top, end), self.cfg.predecessors(top)) {
                (Some(found), _) => break found,
                (None, &[_]) if is_defined_in(self.module, location.pointer, top) => {
                    break Found::Nothing;
                }
                (None, &[only]) => (top, end) = (only, usize::MAX),
                (None, _) => break self.join(load, location, top),
            }
        };
        match found {
            Found::Source(source) if source != load => {
                let value = self.value_of(source);
                self.replace(load, value);
                let cleared = self.cleared;
                self.log.note(|| Event::Reused { load, source, value, cleared });
            }
            Found::Writer(writer, doubt) if self.was_known_before(load, location, writer) => {
                self.log.note(|| Event::Kept { load, writer, doubt });
            }
            _ => {}
        }
    }

    /// Scans a block's accesses backward from `end`. Returns `None` if the search must continue in the predecessors.
    fn scan(&mut self, load: Inst, location: Location, block: Block, end: usize) -> Option<Found> {
        let module = &*self.module;
        let accesses = self.accesses.get(&block).map_or(&[][..], Vec::as_slice);
        for &inst in accesses[..end.min(accesses.len())].iter().rev() {
            if self.budget == 0 {
                break;
            }
            self.budget -= 1;
            let own = self.aliases.location(module, inst);
            if own.is_some_and(|own| own.is_same_as(location)) && can_stand_in(module, inst, load) {
                return Some(Found::Source(inst));
            }
            match self.aliases.may_write(module, inst, location) {
                Answer::May(doubt) => return Some(Found::Writer(inst, doubt)),
                Answer::No(proof) => Cleared::note(&mut self.cleared, inst, proof),
            }
        }
        self.budget = self.budget.saturating_sub(1);
        (self.budget == 0 || block == module.entry(self.func)).then_some(Found::Nothing)
    }

    /// The source of the value at the end of the block `last`, if all paths to that point agree on the value.
    fn search(&mut self, load: Inst, location: Location, last: Block) -> Found {
        let (mut pending, mut seen) = (vec![last], FxHashSet::from_iter([last]));
        let mut agreed = Found::Nothing;
        while let Some(block) = pending.pop() {
            match (self.scan(load, location, block, usize::MAX), agreed) {
                // Above its definition, the pointer's name would mean its value in an earlier iteration.
                (None, _) if is_defined_in(self.module, location.pointer, block) => {
                    return Found::Nothing;
                }
                (None, _) if self.cfg.predecessors(block).len() <= self.budget => {
                    pending
                        .extend(self.cfg.predecessors(block).iter().filter(|&&it| seen.insert(it)));
                }
                (Some(found @ Found::Source(_)), Found::Nothing) => agreed = found,
                (Some(Found::Source(one)), Found::Source(other))
                    if self.value_of(one) == self.value_of(other) => {}
                (Some(found @ Found::Writer(..)), _) => return found,
                _ => return Found::Nothing,
            }
        }
        agreed
    }

    /// Replaces the load with a phi, if the predecessors of `join` give different values. Otherwise returns what the
    /// search found.
    fn join(&mut self, load: Inst, location: Location, join: Block) -> Found {
        let predecessors = self.cfg.predecessors(join);
        if predecessors.len() > MAX_PREDECESSORS
            || !predecessors.iter().all(|&from| self.cfg.is_reachable(from))
        {
            return Found::Nothing;
        }
        let Some(origin) = Origin::of(self.module, location.pointer, join) else {
            return Found::Nothing;
        };
        let mut found = Vec::new();
        for &from in predecessors {
            let there = origin.location(self.module, self.aliases, location, from);
            found.push(there.map_or(Found::Nothing, |there| self.search(load, there, from)));
        }
        let value = |found: &Found| match *found {
            Found::Source(source) => Some(self.value_of(source)),
            _ => None,
        };
        let values: Vec<Option<Value>> = found.iter().map(value).collect();
        // Along a loop's back edge, the search finds the load itself.
        let mut others = values.iter().zip(&found).filter(|it| *it.0 != Some(load.into()));
        if let Some((first @ Some(_), &agreed)) = others.next()
            && others.all(|(value, _)| value == first)
        {
            return agreed;
        }
        let mut lacking = (0..predecessors.len()).filter(|&edge| values[edge].is_none());
        let moved_to = match (lacking.next(), lacking.next()) {
            (None, _) => None,
            (Some(edge), None) if self.can_move(load, join, predecessors[edge]) => {
                Some(predecessors[edge])
            }
            (Some(edge), _) => return found[edge],
        };
        let names = self.names.get_or_insert_with(|| Names::in_function(self.module, self.func));
        let data = self.module[load].clone();
        let mut operands = Vec::new();
        for (value, &from) in values.into_iter().zip(predecessors) {
            operands.push(value.unwrap_or_else(|| {
                let (span, place) = (data.span, Place::Before(self.module.terminator(from)));
                let mut builder =
                    Builder { module: self.module, log: self.log, names, place, span };
                let mut copy = data.clone().named(builder.names.like(&data.name));
                let pointer = origin.pointer(&mut builder, location.pointer, from);
                copy.operands[0] = builder.address(pointer, location.offset);
                let moved = builder.log.edit(builder.module).insert(copy, place);
                builder.log.edit(builder.module).note_descent(moved, load);
                self.accesses.entry(from).or_default().push(moved);
                moved.into()
            }));
        }
        let phi = Instruction::new(Op::Phi, data.ty, operands, data.span);
        let phi = phi.with_blocks(predecessors.iter().copied()).named(data.name);
        let phi = self.log.edit(self.module).insert(phi, Place::Start(join));
        self.replace(load, phi.into());
        let cleared = self.cleared;
        self.log.note(|| Event::Joined { load, phi, moved_to, cleared });
        Found::Nothing
    }

    /// Whether the load can move to the end of the predecessor `from`, without any execution performing more loads
    /// than before.
    fn can_move(&self, load: Inst, join: Block, from: Block) -> bool {
        let module = &*self.module;
        let mut before = module.insts(join).take(BUDGET);
        let is_sure = before.find(|&inst| inst == load || module.may_stop(inst)) == Some(load);
        is_sure && module[module.terminator(from)].op == Op::Jump
    }

    /// Whether the value was available just before this writer. If not, there is nothing to report.
    fn was_known_before(&mut self, load: Inst, location: Location, writer: Inst) -> bool {
        let block = self.module.block_of(writer);
        let position = self.accesses[&block].iter().take(BUDGET).position(|&it| it == writer);
        let found = position.and_then(|end| self.scan(load, location, block, end));
        matches!(found, Some(Found::Source(_)))
    }

    fn value_of(&self, source: Inst) -> Value {
        let data = &self.module[source];
        let mut value = if let Op::Store(_) = data.op { data.operands[0] } else { source.into() };
        while let Some(&newer) = value.as_inst().and_then(|inst| self.replaced.get(&inst)) {
            value = newer;
        }
        value
    }

    fn replace(&mut self, load: Inst, value: Value) {
        self.log.edit(self.module).replace(load, value);
        self.replaced.insert(load, value);
    }
}

fn can_stand_in(module: &Module, source: Inst, load: Inst) -> bool {
    let (data, wanted) = (&module[source], &module[load]);
    match (&data.op, &wanted.op) {
        (Op::Load(earlier), Op::Load(later)) => {
            data.ty == wanted.ty && earlier.can_stand_in_for(later)
        }
        _ => module.type_of(data.operands[0]) == wanted.ty,
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// The load is replaced by `value`, which is available on every path, for example from the load or store
    /// `source`.
    Reused { load: Inst, source: Inst, value: Value, cleared: Option<Cleared> },
    /// The load is replaced by a phi. Each predecessor has the value available, except `moved_to`, which gets a copy
    /// of the load.
    Joined { load: Inst, phi: Inst, moved_to: Option<Block>, cleared: Option<Cleared> },
    /// The value was available until `writer`, which may overwrite it.
    Kept { load: Inst, writer: Inst, doubt: Doubt },
}
