//! What the solver has left to do, and in which order LLVM 22 does it.
//!
//! There are two stacks: instructions to visit again, and blocks to walk for the first time. The
//! solver empties one, then the other, and so on. The order matters, because widening counts
//! changes: a value that is visited less often grows in fewer, larger steps.

use crate::ir::{Block, Inst, Table};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    /// An instruction whose operand has changed.
    Queued(Inst),
    /// A block that has become executable.
    Block(Block),
    /// The next instruction of the block being walked.
    Walked(Inst),
}

#[derive(Default)]
pub struct Worklist {
    instructions: Vec<Inst>,
    blocks: Vec<Block>,
    /// What is left of the current walk, last first.
    walk: Vec<Inst>,
    /// It is the blocks' turn, until none is left.
    walking: bool,
    status: Table<Inst, Status>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    /// Its block's walk will get to it anyway, if the block ever runs.
    #[default]
    NotYetWalked,
    Idle,
    Queued,
}

impl Worklist {
    pub fn next(&self) -> Option<Item> {
        let block = self.blocks.last().copied().map(Item::Block);
        let queued = self.instructions.last().copied().map(Item::Queued);
        let by_turn = if self.walking { block.or(queued) } else { queued.or(block) };
        self.walk.last().copied().map(Item::Walked).or(by_turn)
    }

    pub fn take(&mut self, item: Item) {
        self.walking = !matches!(item, Item::Queued(_));
        match item {
            Item::Queued(inst) => {
                remove_last(&mut self.instructions, inst);
                self.status[inst] = Status::Idle;
            }
            Item::Block(block) => remove_last(&mut self.blocks, block),
            Item::Walked(inst) => remove_last(&mut self.walk, inst),
        }
    }

    pub fn begin_walk(&mut self, insts: Vec<Inst>) {
        self.walk.extend(insts.into_iter().rev());
    }

    /// The walk has passed this instruction, so from now on it needs the worklist.
    pub fn admit(&mut self, inst: Inst) {
        self.status[inst] = Status::Idle;
        self.walking = !(self.walk.is_empty() && self.blocks.is_empty());
    }

    /// Undoes [`admit`](Self::admit).
    pub fn dismiss(&mut self, inst: Inst) {
        self.status[inst] = Status::NotYetWalked;
    }

    /// An instruction that is already queued keeps its place.
    pub fn push(&mut self, inst: Inst) {
        if self.status[inst] == Status::Idle {
            self.status[inst] = Status::Queued;
            self.instructions.push(inst);
        }
    }

    pub fn push_block(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub fn mark(&self) -> usize {
        self.instructions.len()
    }

    pub fn queued_since(&self, mark: usize) -> &[Inst] {
        &self.instructions[mark..]
    }
}

fn remove_last<T: PartialEq>(stack: &mut Vec<T>, item: T) {
    if let Some(position) = stack.iter().rposition(|other| *other == item) {
        stack.remove(position);
    }
}
