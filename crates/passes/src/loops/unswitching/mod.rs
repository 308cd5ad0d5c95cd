//! Loop unswitching: a branch on a loop-invariant condition goes the same way in every iteration, so it is moved in
//! front of the loop. The loop is copied, and each of the two versions keeps one side of the branch.
//!
//! Each round doubles a loop, so only small innermost loops are unswitched, in a limited number of rounds.
//!
//! Allen and Cocke, "A Catalogue of Optimizing Transformations", 1971.

mod sentences;

use phistep_analysis::Prepared;
use phistep_ir::{Block, Inst, Module, Op, Place, Type};
use phistep_steps::{Context, Pass};
use rustc_hash::FxHashSet;

use super::invariants::guaranteed_to_execute;
use super::{Nest, with_loops};
use crate::builder::Builder;
use crate::duplicate::Region;
use crate::{duplicate, edges, simplify_cfg};

/// The limit on the instructions in a loop that is copied.
const MAX_SIZE: usize = 60;
const MAX_ROUNDS: usize = 2;

pub static PASS: Pass = Pass::new("loop-unswitching", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        let mut refused = FxHashSet::default();
        for round in 0..=MAX_ROUNDS {
            let mut regions = Vec::new();
            with_loops(context, func, |nest, loops| {
                for this in loops.iter().rev().filter(|it| it.height == 0) {
                    let Some(branch) = invariant_branch(nest.builder.module, this) else {
                        continue;
                    };
                    match check(nest, this, round) {
                        Ok(()) => regions.push(unswitch(&mut nest.builder, this, branch)),
                        Err(reason) if refused.insert(branch) => {
                            nest.builder.log.note(|| Event::NotUnswitched { branch, reason });
                        }
                        Err(_) => {}
                    }
                }
                duplicate::repair(&mut nest.builder, nest.analyses, &regions);
            });
            if regions.is_empty() {
                break;
            }
            simplify_cfg::tidy(context, func);
        }
    }
}

/// A run-time check that aborts the program is left alone. It is cheap, and the vectorizer can handle it.
fn invariant_branch(module: &Module, this: &Prepared<'_>) -> Option<Inst> {
    let aborts = |&next: &Block| module[module.terminator(next)].op == Op::Unreachable;
    this.blocks.iter().map(|&block| module.terminator(block)).find(|&branch| {
        let data = &module[branch];
        data.op == Op::Branch
            && data.operands[0].is_local()
            && this.is_invariant(module, data.operands[0])
            && !data.blocks.iter().any(aborts)
    })
}

fn check(nest: &Nest<'_>, this: &Prepared<'_>, round: usize) -> Result<(), Refusal> {
    let module = &*nest.builder.module;
    let insts = || this.blocks.iter().flat_map(|&block| module.insts(block));
    let size = insts().count();
    if round == MAX_ROUNDS {
        return Err(Refusal::TooManyCopies);
    }
    if size > MAX_SIZE {
        return Err(Refusal::TooLarge { size, limit: MAX_SIZE });
    }
    if let Some(call) = insts().find(|&inst| module.is_real_call(inst)) {
        return Err(Refusal::Call(call));
    }
    match this.blocks.iter().find_map(|&block| duplicate::obstacle(module, &nest.cfg, block)) {
        Some(inst) => Err(Refusal::CannotCopy(inst)),
        None => Ok(()),
    }
}

/// The copy becomes the version for a true condition, and the original the version for a false one.
fn unswitch(builder: &mut Builder<'_>, this: &Prepared<'_>, branch: Inst) -> Region {
    let (header, preheader, condition) =
        (this.header, this.preheader, builder.module[branch].operands[0]);
    let is_sure = guaranteed_to_execute(builder.module, this).contains(&branch);
    let mut region = Region::new(this.blocks.clone());
    let copy = region.copy(builder, Some(header));
    for &latch in &this.latches {
        duplicate::redirect(builder, copy.block(latch), header, copy.block(header));
    }
    let phis = builder.module.phis(header).zip(builder.module.phis(copy.block(header)));
    for (old, new) in phis.collect::<Vec<_>>() {
        let start = this.start_of(builder.module, old);
        builder.edit().add_incoming(new, start, preheader);
    }

    let jump = builder.module.terminator(preheader);
    (builder.place, builder.span) = (Place::End(preheader), builder.module[branch].span);
    builder.edit().remove(jump);
    // A branch on poison is undefined behaviour, and the loop might never have reached this one.
    let tested = if is_sure {
        condition
    } else {
        builder.emit(Op::Freeze, Type::BOOL, [condition], "frozen")
    };
    builder.branch(tested, [copy.block(header), header]);

    for &block in &this.blocks {
        let data = &builder.module[builder.module.terminator(block)];
        if data.op == Op::Branch && data.operands[0] == condition {
            let if_true = builder.module.successors(copy.block(block))[0];
            let if_false = data.blocks[1];
            edges::decide(builder.module, builder.log, copy.block(block), if_true);
            edges::decide(builder.module, builder.log, block, if_false);
        }
    }
    let (branch, versions) = (builder.module.terminator(preheader), [copy.block(header), header]);
    builder.log.note(|| Event::Unswitched { branch, versions });
    region
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// `branch` is the new one, which chooses between the headers of the two versions.
    Unswitched {
        branch: Inst,
        versions: [Block; 2],
    },
    NotUnswitched {
        branch: Inst,
        reason: Refusal,
    },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    TooLarge { size: usize, limit: usize },
    TooManyCopies,
    Call(Inst),
    CannotCopy(Inst),
}
