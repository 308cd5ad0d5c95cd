//! Finds the code that the programmer expects to run rarely, with `__builtin_expect` or `[[unlikely]]`: the blocks
//! that can be reached only through the unlikely side of a branch.

use phistep_ir::{Block, Func, Inst, Module};
use rustc_hash::FxHashMap;

use crate::Analyses;

/// Each unlikely block, with the branch that makes it so.
pub fn blocks(module: &Module, analyses: &Analyses, func: Func) -> FxHashMap<Block, Inst> {
    let mut found = FxHashMap::default();
    let unlikely_successor = |block| module[module.terminator(block)].unlikely_successor();
    if module.blocks(func).all(|block| unlikely_successor(block).is_none()) {
        return found;
    }
    let (cfg, loops) = (analyses.cfg(module, func), analyses.loops(module, func));
    // A loop is left in the end, however unlikely that is in any one iteration.
    let is_only_way_out = |from: Block, to: Block| {
        let exits = loops.innermost(from).map_or(&[][..], |id| &loops[id].exits);
        loops.leaves(from, to) && exits.iter().all(|it| unlikely_successor(it.0) == Some(it.1))
    };
    let dominators = analyses.dominators(module, func);
    for &block in &cfg.reverse_postorder {
        let entering = cfg.predecessors(block).iter().copied();
        let entering =
            entering.filter(|&from| cfg.is_reachable(from) && !dominators.dominates(block, from));
        let cause = |from: Block| {
            let is_hinted =
                unlikely_successor(from) == Some(block) && !is_only_way_out(from, block);
            if is_hinted { Some(module.terminator(from)) } else { found.get(&from).copied() }
        };
        if let Some(&[branch, ..]) = entering.map(cause).collect::<Option<Vec<Inst>>>().as_deref() {
            found.insert(block, branch);
        }
    }
    found
}
