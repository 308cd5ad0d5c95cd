//! Which code is *cold*: bound to call a cold function, such as one that reports an error.
//!
//! It is easier to find what is not. Walking backward from the function's ends, and stopping at any
//! block with a cold call, marks the blocks that can get out without one. Loops and joins need no
//! special care, and each block is marked once, so this ends.

use phistep_ir::{Block, Func, FunctionFlag, Inst, Module};
use rustc_hash::FxHashSet;

use crate::{Analyses, Cfg};

pub struct Coldness {
    /// The first cold call, if there is any.
    pub call: Option<Inst>,
    /// The blocks that a run can pass without ever making a cold call.
    warm: FxHashSet<Block>,
    /// Where such a run ends, or goes round for ever.
    pub way_out: Option<Block>,
}

impl Coldness {
    /// `deduced` are functions that are known to be cold, although they are not marked.
    pub fn new(module: &Module, cfg: &Cfg, deduced: &FxHashSet<Func>) -> Coldness {
        let is_cold = |&inst: &Inst| {
            module.call_has(inst, FunctionFlag::Cold)
                || module.direct_callee(inst).is_some_and(|it| deduced.contains(&it))
        };
        let calls: Vec<Inst> =
            cfg.preorder.iter().filter_map(|&block| module.insts(block).find(is_cold)).collect();
        let calling: FxHashSet<Block> = calls.iter().map(|&call| module.block_of(call)).collect();
        let ends = |block: &Block| module.successors(*block).is_empty();
        let all = || cfg.preorder.iter().copied();
        let behind = |block| cfg.predecessors(block);
        // A loop that nothing leaves, and in which nothing is cold, is as warm as a return.
        let settled = flood(all().filter(|it| ends(it) || calling.contains(it)), behind, |_| true);
        let is_way_out = |block: &Block| ends(block) || !settled.contains(block);
        let escaping = flood(all().filter(is_way_out), behind, |block| !calling.contains(&block));
        let is_escaping = |block| escaping.contains(&block);
        let warm = flood(all().take(1), |block| module.successors(block), is_escaping);
        Coldness {
            call: calls.first().copied(),
            way_out: all().find(|it| is_way_out(it) && warm.contains(it)),
            warm,
        }
    }

    pub fn is_cold(&self, block: Block) -> bool {
        !self.warm.contains(&block)
    }
}

fn flood<'a>(
    starts: impl Iterator<Item = Block>,
    next: impl Fn(Block) -> &'a [Block],
    may_enter: impl Fn(Block) -> bool,
) -> FxHashSet<Block> {
    let (mut pending, mut reached): (Vec<Block>, _) = (starts.collect(), FxHashSet::default());
    while let Some(block) = pending.pop() {
        if may_enter(block) && reached.insert(block) {
            pending.extend(next(block));
        }
    }
    reached
}

/// Why a function with a cold call is not cold itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warmth {
    WayOut(Block),
    MarkedHot,
    /// The linker may put another body in its place.
    Replaceable,
}

/// For each unmarked function with a cold call, callees first: that call, and why it is not cold.
pub fn deduce(module: &Module, analyses: &Analyses) -> Vec<(Func, Inst, Option<Warmth>)> {
    let (mut deduced, mut verdicts) = (FxHashSet::default(), Vec::new());
    for func in super::CallGraph::new(module).callees_first {
        let function = &module[func];
        let coldness = Coldness::new(module, &analyses.cfg(module, func), &deduced);
        let Some(call) = coldness.call.filter(|_| !function.flags.contains(FunctionFlag::Cold))
        else {
            continue;
        };
        let warmth = (coldness.way_out.map(Warmth::WayOut))
            .or(function.flags.contains(FunctionFlag::Hot).then_some(Warmth::MarkedHot))
            .or((!function.linkage.is_exact()).then_some(Warmth::Replaceable));
        deduced.extend(warmth.is_none().then_some(func));
        verdicts.push((func, call, warmth));
    }
    verdicts
}
