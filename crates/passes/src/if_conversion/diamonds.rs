//! Turns a *diamond*, a small `if` whose arms only compute values, into `select`s.
//!
//! Both arms are then executed speculatively, so they must be cheap and have no side effects. Converting an inner
//! `if` may turn the enclosing one into a diamond, so the conversion repeats. Each round removes a branch, and its
//! selects count towards the cost of the enclosing `if`, so there are few rounds.

use phistep_analysis::Cfg;
use phistep_ir::{Block, CastOp, Func, Inst, Instruction, Module, Names, Op, Place, Type};
use phistep_steps::Context;
use rustc_hash::FxHashSet;

use super::{Event, Refusal};
use crate::builder::Builder;
use crate::{edges, simplify_cfg};

/// The limit on the number of instructions in both arms, plus the selects. A zero extension needs no machine code,
/// so it does not count.
pub const MAX_COST: usize = 8;

pub fn flatten_all(context: &mut Context<'_>, func: Func) {
    let mut refused = FxHashSet::default();
    loop {
        let Context { module, log, analyses, .. } = context;
        let (cfg, mut names) = (analyses.cfg(module, func), None);
        for &head in &cfg.preorder {
            let Some(diamond) = Diamond::at(module, &cfg, head) else { continue };
            let branch = module.terminator(head);
            if let Err(reason) = diamond.check(module) {
                if refused.insert(branch) {
                    log.note(|| Event::Refused { branch, reason });
                }
                continue;
            }
            let names = names.get_or_insert_with(|| Names::in_function(module, func));
            let span = module[branch].span;
            diamond.flatten(Builder { module, log, names, place: Place::End(head), span });
        }
        if names.is_none() {
            return;
        }
        simplify_cfg::tidy(context, func);
    }
}

struct Diamond {
    head: Block,
    /// The join point's predecessors on the true path and on the false path. One of them may be the head.
    sides: [Block; 2],
    join: Block,
}

impl Diamond {
    fn at(module: &Module, cfg: &Cfg, head: Block) -> Option<Diamond> {
        let (Op::Branch, &[if_true, if_false]) =
            (&module[module.terminator(head)].op, module.successors(head))
        else {
            return None;
        };
        let after = |arm: Block| match module.successors(arm) {
            &[next] if cfg.predecessors(arm) == [head] && module.phis(arm).next().is_none() => {
                Some(next)
            }
            _ => None,
        };
        let (sides, join) = match (after(if_true), after(if_false)) {
            (Some(one), Some(other)) if one == other => ([if_true, if_false], one),
            (Some(join), _) if join == if_false => ([if_true, head], join),
            (_, Some(join)) if join == if_true => ([head, if_false], join),
            _ => return None,
        };
        // A join point with many predecessors most likely ends a long chain of tests, of which few are executed.
        (module.phis(join).next().is_some() && cfg.predecessors(join).len() <= 8)
            .then_some(Diamond { head, sides, join })
    }

    fn arm_instructions(&self, module: &Module) -> Vec<Inst> {
        let arms = self.sides.into_iter().filter(|&side| side != self.head);
        arms.flat_map(|arm| module.insts(arm))
            .filter(|&inst| !module[inst].is_terminator())
            .collect()
    }

    fn differing_phis(&self, module: &Module) -> Vec<Inst> {
        module
            .phis(self.join)
            .filter(|&phi| {
                module[phi].incoming_from(self.sides[0]) != module[phi].incoming_from(self.sides[1])
            })
            .collect()
    }

    fn check(&self, module: &Module) -> Result<(), Refusal> {
        let (insts, phis) = (self.arm_instructions(module), self.differing_phis(module));
        if let Some(&inst) = insts.iter().find(|&&inst| !module.is_cheap_to_speculate(inst)) {
            return Err(Refusal::Unsafe(inst));
        }
        if let Some(&phi) =
            phis.iter().find(|&&phi| !matches!(module[phi].ty, Type::Int(_) | Type::Ptr))
        {
            return Err(Refusal::AwkwardPhi(phi));
        }
        if module[module.terminator(self.head)].unlikely_successor().is_some() {
            return Err(Refusal::Predictable);
        }
        let needs_code = |inst: &&Inst| !matches!(module[**inst].op, Op::Cast(CastOp::ZExt, _));
        let cost = insts.iter().filter(needs_code).count() + phis.len();
        if cost > MAX_COST { Err(Refusal::TooCostly { cost }) } else { Ok(()) }
    }

    fn flatten(&self, mut builder: Builder<'_>) {
        let module = &*builder.module;
        let branch = module.terminator(self.head);
        let condition = module[branch].operands[0];
        let moved = self.arm_instructions(module);
        let choice_of = |phi: Inst| (phi, self.sides.map(|side| module[phi].incoming_from(side)));
        let choices: Vec<_> = module.phis(self.join).map(choice_of).collect();
        let selects = self.differing_phis(module).len();
        edges::remove_terminator(builder.module, builder.log, self.head);
        moved
            .iter()
            .for_each(|&inst| builder.log.edit(builder.module).relocate(inst, builder.place));
        for (phi, values) in choices {
            let [Some(if_true), Some(if_false)] = values else { continue };
            let chosen = if if_true == if_false {
                if_true
            } else {
                let operands = [condition, if_true, if_false];
                let data =
                    Instruction::new(Op::Select, builder.module[phi].ty, operands, builder.span);
                let data = data.named(builder.names.like(&builder.module[phi].name));
                builder.log.edit(builder.module).insert(data, builder.place).into()
            };
            builder.log.edit(builder.module).add_incoming(phi, chosen, self.head);
        }
        builder.jump(self.join);
        builder.log.note(|| Event::Flattened { branch, moved: moved.len(), selects });
    }
}
