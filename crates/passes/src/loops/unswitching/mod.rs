//! Loop unswitching: a branch on a loop-invariant condition goes the same way in every iteration, so it is moved in
//! front of the loop. The loop is copied, and each of the two versions keeps one side of the branch. A loop with
//! unknown [`strides`] is copied in the same way.
//!
//! Each round doubles a loop, so only small innermost loops are unswitched, in a limited number of rounds.
//!
//! Allen and Cocke, "A Catalogue of Optimizing Transformations", 1972.

mod sentences;
mod strides;

use phistep_analysis::Prepared;
use phistep_ir::{Block, Comparison, Inst, Int, Module, Op, Place, Type, Value};
use phistep_steps::{Context, Pass};
use rustc_hash::FxHashSet;

use super::invariants::guaranteed_to_execute;
use super::{Nest, with_loops};
use crate::builder::Builder;
use crate::copier::Copier;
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
                        if round == 0
                            && let Some(stride) = strides::unknown_stride(nest.builder.module, this)
                            && check(nest, this, round).is_ok()
                        {
                            regions.push(version(&mut nest.builder, this, stride));
                        }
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

fn unswitch(builder: &mut Builder<'_>, this: &Prepared<'_>, branch: Inst) -> Region {
    let condition = builder.module[branch].operands[0];
    builder.go_to_end(this.preheader);
    builder.span = builder.module[branch].span;
    // A branch on poison is undefined behaviour, and the loop might never have reached this one.
    let is_sure = guaranteed_to_execute(builder.module, this).contains(&branch);
    let tested = if is_sure {
        condition
    } else {
        builder.emit(Op::Freeze, Type::BOOL, [condition], "frozen")
    };
    let mut region = Region::new(this.blocks.clone());
    let copy = copy_loop(builder, this, &mut region, tested);
    for &block in &this.blocks {
        let data = &builder.module[builder.module.terminator(block)];
        if data.op == Op::Branch && data.operands[0] == condition {
            let (if_true, if_false) =
                (builder.module.successors(copy.block(block))[0], data.blocks[1]);
            edges::decide(builder.module, builder.log, copy.block(block), if_true);
            edges::decide(builder.module, builder.log, block, if_false);
        }
    }
    let branch = builder.module.terminator(this.preheader);
    builder
        .log
        .note(|| Event::Unswitched { branch, versions: [copy.block(this.header), this.header] });
    region
}

fn version(builder: &mut Builder<'_>, this: &Prepared<'_>, stride: Value) -> Region {
    let ty = builder.module.type_of(stride);
    builder.go_to_end(this.preheader);
    builder.span = builder.module[builder.module.terminator(this.header)].span;
    let (frozen, one) =
        (builder.emit(Op::Freeze, ty, [stride], "frozen"), builder.int(Int::new(ty.bits(), 1)));
    let is_one = builder.test(Comparison::Eq, frozen, one, "unit.stride");
    let mut region = Region::new(this.blocks.clone());
    let body = copy_loop(builder, this, &mut region, is_one).block(this.header);
    for place in builder.module.uses(stride).collect::<Vec<_>>() {
        if builder.module.block_of(place.user) == body {
            builder.edit().set_operand(place, one);
        }
    }
    let branch = builder.module.terminator(this.preheader);
    builder.log.note(|| Event::Versioned { branch, stride });
    region
}

/// The preheader goes to the copy if `condition` is true, and otherwise to the original loop.
fn copy_loop<'a>(
    builder: &mut Builder<'_>,
    this: &Prepared<'_>,
    region: &'a mut Region,
    condition: Value,
) -> &'a Copier {
    let (header, preheader) = (this.header, this.preheader);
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
    builder.edit().remove(jump);
    builder.place = Place::End(preheader);
    builder.branch(condition, [copy.block(header), header]);
    copy
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// `branch` is the new one, which chooses between the headers of the two versions.
    Unswitched {
        branch: Inst,
        versions: [Block; 2],
    },
    Versioned {
        branch: Inst,
        stride: Value,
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
