//! PredicateInfo: gives a value a new name wherever a branch, switch or assume says something
//! about it.
//!
//! A sparse solver keeps one fact for each name. After `if x < 10`, more is known about `x` in one
//! arm than in the other, so each arm gets its own *copy* of `x`, and the fact is attached to that.
//! [`collect`] finds the predicates; [`rename`] points each use at the copy that covers it. Both
//! make one pass over a list, so they end.
//!
//! This is the "extended SSA" of Bodík, Gupta and Sarkar, "ABCD: Eliminating Array Bounds Checks on
//! Demand", 2000, in the form that LLVM gives it.

mod collect;
mod rename;

use std::cell::LazyCell;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::analysis::{Cfg, Dominators};
use crate::events::predicates::{Bound, Constraint, Event, Predicate, PredicateId, Test};
use crate::events::{self, Log};
use crate::ir::ids::Arena;
use crate::ir::printer::Printer;
use crate::ir::{Block, CastOp, Comparison, Flag, Inst, Int, Intrinsic, Module, Op, Table, Value};

pub fn run(module: &mut Module, log: &mut Log) -> Predicates {
    let mut predicates = Predicates::default();
    let has_assumes =
        module.functions().any(|func| module[func].intrinsic == Some(Intrinsic::Assume));
    for func in module.definitions().collect::<Vec<_>>() {
        let sources = collect::sources(module, func, has_assumes);
        if sources.is_empty() {
            continue;
        }
        let cfg = Cfg::new(module, func);
        let dominators = LazyCell::new(|| Dominators::new(&cfg));
        log.note(|| Event::Function { func, tree: events::tree(&dominators) });
        let subjects = collect::predicates(module, &cfg, &sources, &mut predicates.arena, log);
        if !subjects.is_empty() {
            rename::subjects(module, func, &dominators, subjects, &mut predicates, log);
        }
    }
    predicates
}

/// A function's subjects in the order of their first predicates, each with all of its own.
type Subjects = IndexMap<Value, Vec<PredicateId>, FxBuildHasher>;

/// All the predicates of a module, and the copies that stand for them.
#[derive(Default)]
pub struct Predicates {
    arena: Arena<PredicateId, Predicate>,
    /// For each copy, its predicate and its *base*: the name that the test is expected to use.
    copies: Table<Inst, Option<(PredicateId, Value)>>,
}

impl Predicates {
    /// The predicate that an instruction is the copy for.
    pub fn behind(&self, copy: Inst) -> Option<&Predicate> {
        self.copies[copy].map(|(id, _)| &self.arena[id])
    }

    pub fn constraint(&self, module: &Module, copy: Inst) -> Option<Constraint> {
        let (id, base) = self.copies[copy]?;
        constraint(module, &self.arena[id], base)
    }

    /// What a copy stands for: "%i.0 < 10 in for.body".
    pub fn describe(&self, module: &Module, printer: &Printer<'_>, copy: Inst) -> Option<String> {
        let place = match *self.behind(copy)? {
            Predicate { target: None, .. } => "by assumption".into(),
            Predicate { target: Some(block), edge_only: true, .. } => {
                format!("on the edge to {}", printer.label(block))
            }
            Predicate { target: Some(block), .. } => format!("in {}", printer.label(block)),
        };
        Some(match self.constraint(module, copy) {
            Some(constraint) => {
                format!("{} {} {place}", printer.value(copy), constraint.show(printer))
            }
            None => format!("no usable fact {place}"),
        })
    }

    /// A block's instructions in LLVM's order. LLVM puts each copy for an assume directly after the
    /// call, so the last one made comes first, even above its own operand. Our IR stays valid.
    pub fn in_llvm_order(&self, module: &Module, block: Block) -> Vec<Inst> {
        let mut insts: Vec<Inst> = module.insts(block).collect();
        let is_assumed = |inst: &Inst| self.behind(*inst).is_some_and(|it| it.target.is_none());
        insts.split_mut(|inst| !is_assumed(inst)).for_each(<[Inst]>::reverse);
        insts
    }
}

/// What a predicate says about `base`. The test's operands are read as they are now; if renaming
/// has left the test with another name for the subject, the fact is lost, as it is in LLVM.
fn constraint(module: &Module, predicate: &Predicate, base: Value) -> Option<Constraint> {
    let with_int = |test, int| Some(Constraint { test, other: Bound::Int(int) });
    let (condition, holds) = match predicate.test {
        Test::Case(value) => {
            return with_int(Comparison::Eq, value).filter(|_| base == predicate.subject);
        }
        Test::Condition { condition, holds } => (condition, holds),
    };
    if base == condition {
        return with_int(Comparison::Eq, Int::from_bool(holds));
    }
    let data = module.definition(condition)?;
    let (test, other) = match (&data.op, &data.operands[..]) {
        (Op::Cast(..), &[operand]) if operand == base => {
            (Comparison::Ne, Bound::Int(Int::new(module.type_of(base).bits(), 0)))
        }
        (Op::Compare(test), &[left, right]) if left == base => (*test, Bound::Value(right)),
        (Op::Compare(test), &[left, right]) if right == base => {
            (test.mirrored(), Bound::Value(left))
        }
        _ => return None,
    };
    Some(Constraint { test: if holds { test } else { test.negated() }, other })
}

/// The values that a condition says something about, besides itself.
fn tested_values(module: &Module, condition: Value) -> &[Value] {
    match module.definition(condition).map(|data| (&data.op, &data.operands[..])) {
        Some((Op::Compare(_) | Op::FloatCompare(_), both @ [left, right])) if left != right => both,
        Some((Op::Cast(CastOp::Trunc, flags), operand)) if flags.contains(Flag::NoUnsignedWrap) => {
            operand
        }
        _ => &[],
    }
}

fn is_assume(module: &Module, inst: Inst) -> bool {
    module.intrinsic_called(inst) == Some(Intrinsic::Assume)
}
