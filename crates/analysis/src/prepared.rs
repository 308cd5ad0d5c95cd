//! A loop as the loop passes see it.

use phistep_ir::{Block, Inst, Module, Value};

use crate::{Dominators, Loop, LoopId, Loops};

/// A loop with a *preheader*: the header's only predecessor outside the loop, which has no other successor.
#[derive(Clone, Copy)]
pub struct Prepared<'a> {
    pub loops: &'a Loops,
    pub id: LoopId,
    pub preheader: Block,
}

impl std::ops::Deref for Prepared<'_> {
    type Target = Loop;

    fn deref(&self) -> &Loop {
        &self.loops[self.id]
    }
}

impl Prepared<'_> {
    pub fn contains(&self, block: Block) -> bool {
        self.loops.contains(self.id, block)
    }

    /// Whether a value is loop-invariant for the simple reason that it is defined outside the loop.
    pub fn is_invariant(&self, module: &Module, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| !self.contains(module.block_of(inst)))
    }

    /// Whether every iteration that returns to the header passes through a block.
    pub fn always_passes(&self, dominators: &Dominators, block: Block) -> bool {
        self.latches.iter().all(|&latch| dominators.dominates(block, latch))
    }

    /// The value of a header phi on the first iteration.
    pub fn start_of(&self, module: &Module, phi: Inst) -> Value {
        module[phi].incoming_from(self.preheader).expect("the preheader leads to the header")
    }

    /// The value of a header phi on the next iteration, as it arrives from the first latch.
    pub fn next_of(&self, module: &Module, phi: Inst) -> Value {
        module[phi].incoming_from(self.latches[0]).expect("a latch leads to the header")
    }
}
