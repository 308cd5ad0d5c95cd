//! Orders each function's blocks, so that the usual path runs straight on.
//!
//! Cold blocks go last. And a loop whose test stands at the top needs two jumps on each trip, where
//! one with its test at the bottom needs one, so the header moves behind the body. Each block is
//! moved once at most.
//!
//! Pettis and Hansen, "Profile Guided Code Positioning", 1990, with guesses for a profile.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cold::Coldness;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::events::Log;
use crate::events::placement::Event;
use crate::ir::{Block, Func, Module, Op};

pub fn run(module: &mut Module, log: &mut Log) {
    for func in module.definitions().collect::<Vec<_>>() {
        let cfg = Cfg::new(module, func);
        let coldness = Coldness::new(module, &cfg, &FxHashSet::default());
        // In a function that is cold throughout, no block is worse than another.
        let is_cold = |block| coldness.is_cold(block) && !coldness.is_cold(cfg.preorder[0]);
        let mut blocks: Vec<Block> = module.blocks(func).collect();
        if blocks.iter().skip_while(|&&block| !is_cold(block)).any(|&block| !is_cold(block)) {
            for block in blocks.extract_if(.., |block| is_cold(*block)) {
                log.edit(module).place_block(block, None);
                log.note(|| Event::MovedLast(block));
            }
        }
        rotate_loops(module, log, func, &cfg, is_cold);
    }
}

fn rotate_loops(
    module: &mut Module,
    log: &mut Log,
    func: Func,
    cfg: &Cfg,
    is_cold: impl Fn(Block) -> bool,
) {
    let loops = Loops::new(cfg, &Dominators::new(cfg));
    let positions: FxHashMap<Block, usize> = module.blocks(func).zip(0..).collect();
    for &header in &loops.headers {
        let tests = module[module.terminator(header)].op == Op::Branch
            && module
                .successors(header)
                .iter()
                .any(|&to| !loops.contains(header, to) && !is_cold(to));
        let latches = cfg
            .predecessors(header)
            .iter()
            .filter(|&&from| loops.contains(header, from) && !is_cold(from));
        let latch = latches
            .max_by_key(|from| positions[from])
            .filter(|from| positions[from] > positions[&header]);
        if let Some(&latch) =
            latch.filter(|&&latch| tests && module[module.terminator(latch)].op == Op::Jump)
        {
            let next = module.next_block(latch);
            log.edit(module).place_block(header, next);
            log.note(|| Event::Rotated { header, latch });
        }
    }
}
