//! Finds what each branch, switch and assume says, and about which values.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Subjects, constraint, is_assume, tested_values};
use crate::analysis::Cfg;
use crate::events::Log;
use crate::events::predicates::{Event, Predicate, PredicateId, Refusal, Test};
use crate::ir::ids::Arena;
use crate::ir::{BinaryOp, Block, Func, Inst, Int, Module, Op, Value};

/// How many parts of one and/or chain are looked at, the `and`s and `or`s themselves included.
const MAX_CONDITIONS: usize = 8;

/// The branches and switches in text order, and then the assumes.
pub fn sources(module: &Module, func: Func, has_assumes: bool) -> Vec<Inst> {
    let terminators = module.blocks(func).map(|block| module.terminator(block));
    let choices = terminators.filter(|&inst| matches!(module[inst].op, Op::Branch | Op::Switch(_)));
    let searched = has_assumes.then(|| module.insts_of(func)).into_iter().flatten();
    choices.chain(searched.filter(|&inst| is_assume(module, inst))).collect()
}

pub fn predicates(
    module: &Module,
    cfg: &Cfg,
    sources: &[Inst],
    arena: &mut Arena<PredicateId, Predicate>,
    log: &mut Log,
) -> Subjects {
    let mut collector = Collector { module, cfg, arena, log, subjects: Subjects::default() };
    for &source in sources.iter().filter(|&&source| cfg.is_reachable(module.block_of(source))) {
        let (data, found_before) = (&module[source], collector.arena.len());
        match data.op {
            Op::Branch if data.blocks[0] == data.blocks[1] => {
                collector.refuse(source, Refusal::SameTargets);
                continue;
            }
            Op::Branch => {
                collector.decompose(source, Some(data.blocks[0]), true);
                collector.decompose(source, Some(data.blocks[1]), false);
            }
            Op::Switch(_) if collector.is_worth_naming(data.operands[0]) => {
                collector.cases(source);
                continue;
            }
            Op::Switch(_) => {}
            _ => collector.decompose(source, None, true),
        }
        if collector.arena.len() == found_before {
            collector.refuse(source, Refusal::NoOtherUse);
        }
    }
    collector.subjects
}

struct Collector<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    arena: &'a mut Arena<PredicateId, Predicate>,
    log: &'a mut Log,
    subjects: Subjects,
}

impl Collector<'_> {
    /// A value whose only use is the test has no use left that could profit.
    fn is_worth_naming(&self, value: Value) -> bool {
        value.is_local() && self.module.has_several_uses(value)
    }

    /// Takes apart a condition that `holds`, or does not. If `a and b` is true then so is each, and
    /// if `a or b` is false then so is each.
    fn decompose(&mut self, source: Inst, target: Option<Block>, holds: bool) {
        if target == Some(self.module.block_of(source)) {
            return self.refuse(source, Refusal::SelfLoop);
        }
        let mut pending: SmallVec<[Value; 4]> = smallvec![self.module[source].operands[0]];
        let mut seen: SmallVec<[Value; MAX_CONDITIONS]> = SmallVec::new();
        while let Some(condition) = pending.pop() {
            if seen.contains(&condition) {
                continue;
            }
            if seen.len() == MAX_CONDITIONS {
                return self.refuse(source, Refusal::ChainTooLong);
            }
            seen.push(condition);
            pending.extend(self.parts(condition, holds).into_iter().flatten().rev());
            for &subject in [condition].iter().chain(tested_values(self.module, condition)) {
                if self.is_worth_naming(subject) {
                    self.add(subject, source, target, Test::Condition { condition, holds });
                }
            }
        }
    }

    fn parts(&self, condition: Value, holds: bool) -> Option<[Value; 2]> {
        let data = self.module.definition(condition)?;
        let is = |value, truth| self.module.int_of(value) == Some(Int::from_bool(truth));
        match (&data.op, &data.operands[..], holds) {
            (Op::Binary(BinaryOp::And, _), &[left, right], true) => Some([left, right]),
            (Op::Binary(BinaryOp::Or, _), &[left, right], false) => Some([left, right]),
            (Op::Select, &[left, right, otherwise], true) if is(otherwise, false) => {
                Some([left, right])
            }
            (Op::Select, &[left, then, right], false) if is(then, true) => Some([left, right]),
            _ => None,
        }
    }

    fn cases(&mut self, switch: Inst) {
        let data = &self.module[switch];
        let mut edges: FxHashMap<Block, usize> = FxHashMap::default();
        data.blocks.iter().for_each(|&target| *edges.entry(target).or_default() += 1);
        for (value, target) in data.cases() {
            match edges.remove(&target) {
                Some(1) => self.add(data.operands[0], switch, Some(target), Test::Case(value)),
                Some(_) => self.refuse(switch, Refusal::SharedTarget(target)),
                None => {}
            }
        }
    }

    fn add(&mut self, subject: Value, source: Inst, target: Option<Block>, test: Test) {
        let edge_only = target.is_some_and(|block| self.cfg.predecessors(block).len() > 1);
        let predicate = Predicate { subject, source, target, edge_only, test };
        let id = self.arena.push(predicate);
        self.subjects.entry(subject).or_default().push(id);
        let fact = || constraint(self.module, &predicate, subject);
        self.log.note(|| Event::Found { id, predicate: predicate.into(), fact: fact() });
    }

    fn refuse(&mut self, source: Inst, reason: Refusal) {
        self.log.note(|| Event::NoPredicate { source, reason });
    }
}
