//! Loop rotation (loop inversion): turns `while (c) body` into `if (c) do body while (c)`.
//!
//! The edge into the loop gets its own copy of the header, which is the `if`. The original header is then reached
//! only from the end of the body. The benefit is that the body is guaranteed to execute once the loop is entered, so
//! its loads and stores can be moved out of the loop. Each loop is rotated once, so the pass terminates.
//!
//! "Loop inversion", in Muchnick, "Advanced Compiler Design and Implementation", 1997.

mod sentences;

use phistep_analysis::Prepared;
use phistep_analysis::supposing::Supposition;
use phistep_ir::{Block, Inst, Op};
use phistep_steps::{Context, Pass};

use super::{Nest, with_loops};
use crate::duplicate::Region;
use crate::{duplicate, simplify_cfg};

/// The limit on the number of instructions that are copied from the header.
const MAX_COST: usize = 16;

pub static PASS: Pass = Pass::new("loop-rotation", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        let mut regions = Vec::new();
        with_loops(context, func, |nest, loops| {
            for this in loops.iter().rev() {
                regions.extend(rotate(nest, this));
            }
            duplicate::repair(&mut nest.builder, nest.analyses, &regions);
        });
        if !regions.is_empty() {
            simplify_cfg::tidy(context, func);
        }
    }
}

fn rotate(nest: &mut Nest<'_>, this: &Prepared<'_>) -> Option<Region> {
    let (header, test) = (this.header, nest.builder.module.terminator(this.header));
    let verdict = check(nest, this);
    let builder = &mut nest.builder;
    builder.log.note(|| Event::LoopFound {
        header,
        blocks: this.blocks.len(),
        latches: this.latches.clone(),
        outer: this.parent.map(|id| this.loops[id].header),
    });
    if let Err(reason) = verdict {
        builder.log.note(|| Event::NotRotated { header, reason });
        return None;
    }
    let mut region = Region::new(vec![header]);
    let guard = region.copy(builder, Some(header)).block(header);
    duplicate::redirect(builder, this.preheader, header, guard);
    let after_latch = builder.module.next_block(this.latches[this.latches.len() - 1]);
    if after_latch != Some(header) {
        builder.edit().place_block(header, after_latch);
    }
    builder.log.note(|| Event::LoopRotated { test, guard });
    Some(region)
}

fn check(nest: &Nest<'_>, this: &Prepared<'_>) -> Result<(), Refusal> {
    let module = &*nest.builder.module;
    // A run-time check that aborts the program does not count as the loop's exit test.
    let is_exit = |&next: &Block| {
        !this.contains(next) && module[module.terminator(next)].op != Op::Unreachable
    };
    let has_test = |block: Block| {
        module[module.terminator(block)].op == Op::Branch
            && module.successors(block).iter().any(is_exit)
    };
    if this.latches.iter().all(|&latch| has_test(latch)) || this.latches.contains(&this.header) {
        return Err(Refusal::TestsLast);
    }
    if !has_test(this.header) {
        return Err(Refusal::NoTest);
    }
    if let Some(inst) = duplicate::obstacle(module, &nest.cfg, this.header) {
        return Err(Refusal::CannotCopy(inst));
    }
    let mut known = Supposition::default();
    let cost = module.insts(this.header).filter(|&inst| known.pass(module, inst)).count();
    if cost > MAX_COST { Err(Refusal::TooCostly { cost, limit: MAX_COST }) } else { Ok(()) }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    LoopFound {
        header: Block,
        blocks: usize,
        latches: Vec<Block>,
        outer: Option<Block>,
    },
    /// `guard` is the copy of the test's block.
    LoopRotated {
        test: Inst,
        guard: Block,
    },
    NotRotated {
        header: Block,
        reason: Refusal,
    },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    TestsLast,
    NoTest,
    CannotCopy(Inst),
    TooCostly { cost: usize, limit: usize },
}
