//! The control-flow graph of one function: predecessors, and the orders of a depth-first walk.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Func, Module};

pub struct Cfg {
    predecessors: FxHashMap<Block, Vec<Block>>,
    reachable: FxHashSet<Block>,
    /// The reachable blocks, in the order in which a depth-first walk first meets them.
    pub preorder: Vec<Block>,
    /// The reachable blocks, each before its successors unless the edge closes a cycle.
    pub reverse_postorder: Vec<Block>,
}

impl Cfg {
    pub fn new(module: &Module, func: Func) -> Cfg {
        let mut predecessors: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
        for block in module.blocks(func) {
            for &successor in module.successors(block) {
                predecessors.entry(successor).or_default().push(block);
            }
        }

        let entry = module.entry(func);
        let mut reachable = FxHashSet::from_iter([entry]);
        let (mut preorder, mut postorder) = (vec![entry], Vec::new());
        let mut path = vec![(entry, module.successors(entry).iter())];
        while let Some((block, untried)) = path.last_mut() {
            if let Some(&next) = untried.find(|&&next| reachable.insert(next)) {
                preorder.push(next);
                path.push((next, module.successors(next).iter()));
            } else {
                postorder.push(*block);
                path.pop();
            }
        }
        postorder.reverse();
        Cfg { predecessors, reachable, preorder, reverse_postorder: postorder }
    }

    /// One entry for each incoming edge, in text order, unreachable blocks included.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(&block).map_or(&[], Vec::as_slice)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.reachable.contains(&block)
    }
}
