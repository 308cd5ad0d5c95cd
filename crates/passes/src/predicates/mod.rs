//! PredicateInfo: gives a value a new name wherever a branch, switch or assume implies a fact about it.
//!
//! A sparse solver keeps one fact for each name. After `if x < 10`, more is known about `x` in one
//! arm than in the other, so each arm gets its own *copy* of `x`, and the fact is attached to that.
//! Here `x` is the *subject*, and "`x < 10` holds in this arm" is the *predicate*.
//!
//! [`collect`] finds the predicates, and [`rename`] points each use at the copy that covers it. Both make one pass
//! over a list, so they terminate. Later, the solver asks for each copy's [`constraint`].
//!
//! This is the "extended SSA" of Bodík, Gupta and Sarkar, "ABCD: Eliminating Array Bounds Checks on
//! Demand", 2000, in the form that LLVM gives it. A comment that starts with "LLVM quirk" marks what
//! is there only so that our answers equal LLVM's.

mod collect;
mod constraint;
mod events;
pub(crate) mod panes;
mod rename;
pub mod sentences;
mod state;

use indexmap::IndexMap;
use phistep_ir::ids::Arena;
use phistep_ir::printer::Printer;
use phistep_ir::{Block, Inst, Intrinsic, Module, Table, Value};
use phistep_steps::{Context, Pass, SolverRole};
use rustc_hash::FxBuildHasher;

pub use self::events::*;
pub use self::state::Renaming;

pub static PASS: Pass = Pass {
    solver_role: SolverRole::Prepares,
    panes: panes::all,
    note: panes::note,
    clear_data: |data| data.set(Renaming::default()),
    ..Pass::new("predicates", run, &sentences::STORY)
};

fn run(context: &mut Context<'_>) {
    let functions = context.definitions();
    let Context { module, log, analyses, results, .. } = context;
    let predicates = results.get_mut::<Predicates>();
    // Most modules have no assume, and then only the last instruction of each block is looked at.
    let has_assumes =
        module.functions().any(|func| module[func].intrinsic == Some(Intrinsic::Assume));
    for func in functions {
        let sources = collect::sources(module, func, has_assumes);
        if sources.is_empty() {
            continue;
        }
        let cfg = analyses.cfg(module, func);
        let dominators = analyses.dominators(module, func);
        log.note(|| Event::Function { func, tree: phistep_steps::pane::tree(&dominators) });
        let subjects = collect::predicates(module, &cfg, &sources, &mut predicates.all, log);
        if !subjects.is_empty() {
            rename::subjects(module, func, &dominators, subjects, predicates, log);
        }
    }
}

/// A function's subjects, each with its predicates, in the order in which they were found.
type Subjects = IndexMap<Value, Vec<PredicateId>, FxBuildHasher>;

/// All the predicates of a module, and the copies that stand for them.
#[derive(Clone, Default)]
pub struct Predicates {
    all: Arena<PredicateId, Predicate>,
    copies: Table<Inst, Option<CopyOf>>,
}

#[derive(Clone, Copy)]
struct CopyOf {
    predicate: PredicateId,
    /// The name under which the predicate's test is expected to use the subject: the subject itself, or the copy for
    /// an enclosing predicate.
    tested_name: Value,
}

impl Predicates {
    pub fn is_copy(&self, inst: Inst) -> bool {
        self.copies[inst].is_some()
    }

    /// The predicate that an instruction is the copy for.
    pub fn behind(&self, copy: Inst) -> Option<&Predicate> {
        Some(&self.all[self.copies[copy]?.predicate])
    }

    /// What is known of a copy beyond what is known of its operand.
    pub fn constraint(&self, module: &Module, copy: Inst) -> Option<Constraint> {
        let CopyOf { predicate, tested_name } = self.copies[copy]?;
        constraint::on(module, &self.all[predicate], tested_name)
    }

    /// What a copy stands for: "%i.0 < 10 in for.body".
    pub fn describe(&self, module: &Module, printer: &Printer<'_>, copy: Inst) -> Option<String> {
        let predicate = self.behind(copy)?;
        let place = match predicate.target {
            None => "by assumption".into(),
            Some(block) if predicate.edge_only => {
                format!("on the edge to {}", printer.label(block))
            }
            Some(block) => format!("in {}", printer.label(block)),
        };
        let fact = match self.constraint(module, copy) {
            Some(constraint) => format!("{} {}", printer.value(copy), constraint.show(printer)),
            None => "no usable fact".into(),
        };
        Some(format!("{fact} {place}"))
    }

    /// A block's instructions, in the order in which LLVM has them.
    ///
    /// LLVM quirk: it puts each copy for an assume directly after the call, so the last one made comes first, even
    /// above its own operand. Our IR stays valid, and only the order of the solver's visits imitates LLVM.
    pub fn in_llvm_order(&self, module: &Module, block: Block) -> Vec<Inst> {
        let is_for_assume = |inst| self.behind(inst).is_some_and(|it| it.target.is_none());
        let mut insts: Vec<Inst> = module.insts(block).collect();
        for copies in insts.split_mut(|&inst| !is_for_assume(inst)) {
            copies.reverse();
        }
        insts
    }
}
