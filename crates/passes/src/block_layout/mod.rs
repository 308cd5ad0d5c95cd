//! Block layout (code placement): orders each function's blocks so that the common path falls through.
//!
//! Cold blocks are placed last, and so are those that the programmer has called unlikely. A loop with its test at the top needs two jumps in each iteration, while a loop with
//! its test at the bottom needs one, so the header is moved after the body. Each block is moved at most once.
//!
//! Pettis and Hansen, "Profile Guided Code Positioning", 1990, with static estimates in place of a profile.

mod sentences;

use phistep_analysis::cold::Coldness;
use phistep_analysis::unlikely;
use phistep_ir::{Block, Func, Inst, Op};
use phistep_steps::{Context, Pass};
use rustc_hash::{FxHashMap, FxHashSet};

pub static PASS: Pass = Pass::new("block-layout", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions() {
        let Context { module, log, analyses, .. } = context;
        let coldness = Coldness::new(module, &analyses.cfg(module, func), &FxHashSet::default());
        // If the whole function is cold, no block is colder than another.
        let is_all_cold = coldness.is_cold(module.entry(func));
        let unlikely = unlikely::blocks(module, analyses, func);
        let is_cold =
            |block| (coldness.is_cold(block) && !is_all_cold) || unlikely.contains_key(&block);

        let blocks: Vec<Block> = module.blocks(func).collect();
        let are_last_already = blocks.is_sorted_by_key(|&block| is_cold(block));
        for block in blocks {
            if is_cold(block) && !are_last_already {
                log.edit(module).place_block(block, None);
                log.note(|| Event::MovedLast { block, hint: unlikely.get(&block).copied() });
            }
        }
        rotate_loops(context, func, is_cold);
    }
}

fn rotate_loops(context: &mut Context<'_>, func: Func, is_cold: impl Fn(Block) -> bool) {
    let Context { module, log, analyses, .. } = context;
    let loops = analyses.loops(module, func);
    let positions: FxHashMap<Block, usize> = module.blocks(func).zip(0..).collect();
    for id in loops.inside_out() {
        let header = loops[id].header;
        let tests_at_the_top = module[module.terminator(header)].op == Op::Branch
            && loops[id].exits.iter().any(|&(from, to)| from == header && !is_cold(to));
        let warm_latches = loops[id].latches.iter().copied().filter(|&latch| !is_cold(latch));
        if let Some(latch) = warm_latches.max_by_key(|latch| positions[latch])
            && tests_at_the_top
            && positions[&latch] > positions[&header]
            && module[module.terminator(latch)].op == Op::Jump
        {
            let next = module.next_block(latch);
            log.edit(module).place_block(header, next);
            log.note(|| Event::Rotated { header, latch });
        }
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// `hint` is the branch that makes the block unlikely. Without one, the block is cold.
    MovedLast { block: Block, hint: Option<Inst> },
    /// A loop's header has been moved after its latch, the block that jumps back to it.
    Rotated { header: Block, latch: Block },
}
