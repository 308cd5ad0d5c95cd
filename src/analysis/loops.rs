//! Natural loops. A *back edge* leads to a block that dominates its source; that block is a loop's
//! *header*, and the loop is all that reaches a back edge without passing the header.
//!
//! Inner loops are found first, and then stepped over as a whole, so each block is claimed once.

use rustc_hash::FxHashMap;

use super::{Cfg, Dominators};
use crate::ir::Block;

/// A loop is named by its header.
pub struct Loops {
    innermost: FxHashMap<Block, Block>,
    parents: FxHashMap<Block, Block>,
    /// Inner loops come before the ones around them.
    pub headers: Vec<Block>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let (innermost, parents, headers) = Default::default();
        let mut loops = Loops { innermost, parents, headers };
        for &header in dominators.preorder.iter().rev() {
            let inside = |block: &&Block| dominators.dominates(header, **block);
            let mut pending: Vec<Block> =
                cfg.predecessors(header).iter().filter(inside).copied().collect();
            if pending.is_empty() {
                continue;
            }
            loops.headers.push(header);
            loops.innermost.insert(header, header);
            while let Some(block) = pending.pop() {
                let claimed = match loops.around(block).last() {
                    Some(outermost) if outermost == header => continue,
                    Some(inner) => {
                        loops.parents.insert(inner, header);
                        inner
                    }
                    None => {
                        loops.innermost.insert(block, header);
                        block
                    }
                };
                pending.extend(cfg.predecessors(claimed).iter().filter(inside));
            }
        }
        loops
    }

    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost.get(&block).copied()
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost(block), |header| self.parents.get(header).copied())
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.around(block).any(|other| other == header)
    }

    /// Whether going from one block to another leaves the innermost loop of the first.
    pub fn leaves(&self, from: Block, to: Block) -> bool {
        self.innermost(from).is_some_and(|header| !self.contains(header, to))
    }
}
