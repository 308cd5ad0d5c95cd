//! What the current call has done so far, as the trail tells it.

use phistep_interp::stepping::Site;
use phistep_ir::{Block, Inst, Table};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Execution;

/// The path keeps only this many of its latest blocks.
const MAX_RECENT: usize = 3;

/// The way that a call has taken through its function's graph.
#[derive(Default)]
pub struct Path {
    /// How often each block has been entered.
    pub entries: FxHashMap<Block, usize>,
    pub edges: FxHashSet<(Block, Block)>,
    /// The latest blocks, starting with the one that control is in.
    pub recent: Vec<Block>,
    pub has_earlier: bool,
}

impl Execution {
    /// The steps of the current call, from the current one back to its start. Those of its callees are left out.
    fn steps_of_call(&self) -> impl Iterator<Item = (usize, Site)> {
        let depth = self.trail[self.index()].depth;
        let earlier = self.trail[..=self.index()].iter().enumerate().rev();
        let own = earlier
            .filter(move |(_, visit)| visit.depth == depth)
            .map(|(index, visit)| (index, visit.site));
        own.take_while(|(_, site)| !matches!(site, Site::Entered(_) | Site::Exited))
    }

    /// Whether a step calls one of the program's own functions, and so gets its result only later.
    pub(super) fn calls_at(&self, index: usize) -> bool {
        self.trail.get(index + 1).is_some_and(|next| matches!(next.site, Site::Entered(_)))
    }

    /// The instructions to which the current call has given a value.
    pub(super) fn computed(&self) -> Table<Inst, bool> {
        let (mut computed, mut has_phis): (Table<Inst, bool>, Table<Block, bool>) =
            Default::default();
        for (index, site) in self.steps_of_call() {
            match site {
                Site::Executed(inst) | Site::Resumed(inst) if computed[inst] => {}
                _ if self.ends_at(index) || self.calls_at(index) => {}
                Site::Executed(inst) | Site::Resumed(inst) => computed[inst] = true,
                Site::Phis(block) if !has_phis[block] => {
                    has_phis[block] = true;
                    self.runnable.module().phis(block).for_each(|phi| computed[phi] = true);
                }
                _ => {}
            }
        }
        computed
    }

    pub(super) fn path(&self) -> Path {
        let (module, mut path) = (self.runnable.module(), Path::default());
        let mut later = self.block_of_control();
        path.enter(later);
        for (index, site) in self.steps_of_call() {
            // An `invoke` has two steps, and only the second leaves its block.
            if let Site::Executed(inst) = site
                && !module[inst].blocks.is_empty()
                && !self.stays_at(index, inst)
            {
                let block = module.block_of(inst);
                path.edges.insert((block, later));
                path.enter(block);
                later = block;
            }
        }
        path
    }

    /// Whether a terminator's step has left control in its block.
    pub(super) fn stays_at(&self, index: usize, terminator: Inst) -> bool {
        let is_invoke = self.runnable.module()[terminator].callee().is_some();
        let repeats = || {
            self.trail.get(index + 1).is_some_and(|next| next.site == Site::Executed(terminator))
        };
        self.ends_at(index) || (is_invoke && (self.calls_at(index) || repeats()))
    }

    /// The block that control is in after the current step. After a jump, that is its target.
    pub(super) fn block_of_control(&self) -> Block {
        let module = self.runnable.module();
        match self.site() {
            Site::Executed(inst)
                if module[inst].blocks.is_empty() || self.stays_at(self.index(), inst) =>
            {
                module.block_of(inst)
            }
            Site::Resumed(call) => module.block_of(call),
            _ => {
                let next = self.process.call(self.depth()).and_then(|call| call.next);
                next.map_or(module.entry(self.function()), |inst| module.block_of(inst))
            }
        }
    }
}

impl Path {
    fn enter(&mut self, block: Block) {
        *self.entries.entry(block).or_default() += 1;
        if self.recent.len() < MAX_RECENT {
            self.recent.push(block);
        } else {
            self.has_earlier = true;
        }
    }
}
