//! The order in which a function's blocks are written, so that few jumps are taken.
//!
//! The IR's blocks keep their order. What remains to decide is where to put the small blocks that hold the copies
//! for one edge, since only after register allocation is it known which of them are empty.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Writer;
use crate::machine::{Label, Operation};

/// A chain of jumps is followed at most this far, since it may be a cycle.
const MAX_HOPS: usize = 4;

pub struct Stretch {
    pub label: Label,
    pub positions: Range<usize>,
    pub starts_loop: bool,
}

impl Writer<'_> {
    fn blocks(&self) -> Vec<Stretch> {
        let mut blocks: Vec<Stretch> = Vec::new();
        for (position, inst) in self.code.insts.iter().enumerate() {
            if let Operation::Label(label) = inst.op {
                blocks.push(Stretch { label, positions: position..position, starts_loop: false });
            }
            blocks.last_mut().expect("the code starts with a label").positions.end += 1;
        }
        blocks
    }

    /// Finds the blocks that would be nothing but a jump.
    pub(super) fn find_shortcuts(&mut self) {
        let mut jump_only = FxHashMap::default();
        for block in self.blocks().into_iter().skip(1) {
            if let Some(target) = self.jump_at_end(&block)
                && block.positions.clone().all(|position| self.writes_nothing(position))
            {
                jump_only.insert(block.label, target);
            }
        }
        for (&label, &first) in &jump_only {
            let hops = std::iter::successors(Some(first), |target| jump_only.get(target).copied());
            self.shortcuts[label] =
                hops.take(MAX_HOPS).find(|target| !jump_only.contains_key(target));
        }
    }

    /// clang sends all the computed `goto`s of a function through one block. A jump to that block becomes a copy of
    /// its indirect jump, which the processor can then predict separately for each place (tail duplication).
    pub(super) fn find_dispatchers(&mut self) {
        for block in self.blocks() {
            let last = block.positions.end - 1;
            if matches!(self.code.insts[last].op, Operation::JumpTo(_))
                && (block.positions.start..last).all(|position| self.writes_nothing(position))
                && self.allocation.reloads_before(last).is_empty()
            {
                self.position = last;
                self.dispatchers[block.label] = self.register_of(self.code.insts[last].inputs[0]);
            }
        }
    }

    fn writes_nothing(&mut self, position: usize) -> bool {
        let (inst, allocation) = (&self.code.insts[position], self.allocation);
        self.position = position;
        let is_empty = match inst.op {
            Operation::Label(_) | Operation::Jump(_) => true,
            Operation::Copy => self.needed_copies(inst).is_empty(),
            _ => false,
        };
        is_empty
            && allocation.reloads_before(position).is_empty()
            && allocation.stores_after(position).is_empty()
    }

    fn jump_at_end(&self, block: &Stretch) -> Option<Label> {
        let Operation::Jump(target) = self.code.insts[block.positions.end - 1].op else {
            return None;
        };
        Some(self.shortcuts[target].unwrap_or(target))
    }

    /// The copies for a back edge are placed just before the loop header, and fall through into it. The copies for
    /// another edge are moved to the end if they would stop their block from falling through to the next.
    pub(super) fn blocks_in_order(&self) -> Vec<Stretch> {
        let mut blocks = self.blocks();
        blocks.retain(|block| self.shortcuts[block.label].is_none());
        let numbers: FxHashMap<Label, usize> = blocks.iter().map(|it| it.label).zip(0..).collect();
        // The sort keys. A block starts with an odd key, so that another block can be placed just before it.
        let mut ranks: Vec<usize> = (0..blocks.len()).map(|number| 2 * number + 1).collect();
        let is_main = |block: &Stretch| self.code.labels[block.label].starts_block;
        let mut end = 0;
        for group in blocks.chunk_by(|_, next| !is_main(next)) {
            let start = end;
            end += group.len();
            let mut targets =
                group.iter().flat_map(|it| self.code.insts[it.positions.end - 1].targets());
            let falls_through = targets.any(|it| numbers[&self.shortcuts[it].unwrap_or(it)] == end);
            for (number, block) in (start..).zip(group).skip(1) {
                let Some(target) = self.jump_at_end(block).map(|it| numbers[&it]) else { continue };
                let is_rare =
                    self.depth(block) < self.depth(&blocks[target]) && !is_main(&blocks[target]);
                if target <= start
                    && self.depth(block) > 0
                    && self.depth(block) >= self.depth(&group[0])
                {
                    ranks[number] = 2 * target;
                } else if is_rare || (falls_through && target != end && is_main(&blocks[target])) {
                    ranks[number] = usize::MAX;
                }
            }
        }
        let mut ranked: Vec<(usize, Stretch)> = ranks.into_iter().zip(blocks).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        let mut depth = 0;
        for (rank, block) in ranked.iter_mut().filter(|(rank, _)| *rank != usize::MAX) {
            block.starts_loop = self.depth(block) > depth && (is_main(block) || *rank % 2 == 0);
            depth = self.depth(block);
        }
        ranked.into_iter().map(|(_, block)| block).collect()
    }

    fn depth(&self, block: &Stretch) -> usize {
        self.code.loops_around(block.label).len()
    }
}
