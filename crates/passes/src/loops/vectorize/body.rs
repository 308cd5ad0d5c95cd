//! The body of a loop as one list of instructions, and the checks that it can be treated as straight-line code.

use phistep_analysis::evolution::{Evolutions, ExitTest};
use phistep_analysis::{Cfg, Dominators, Prepared};
use phistep_ir::{Block, Inst, Intrinsic, Module, Op, Use, Value};
use rustc_hash::FxHashSet;

use super::{Reason, Refusal};

const MAX_LENGTH: usize = 200;

pub struct Body<'a> {
    pub module: &'a Module,
    pub this: &'a Prepared<'a>,
    pub cfg: &'a Cfg,
    dominators: &'a Dominators,
    pub latch: Block,
    /// In topological order: each instruction comes after all those that can precede it in an iteration.
    pub insts: Vec<Inst>,
    pub invariant: FxHashSet<Inst>,
}

impl<'a> std::ops::Deref for Body<'a> {
    type Target = Prepared<'a>;

    fn deref(&self) -> &Prepared<'a> {
        self.this
    }
}

impl<'a> Body<'a> {
    pub fn new(
        module: &'a Module,
        this: &'a Prepared<'a>,
        dominators: &'a Dominators,
        cfg: &'a Cfg,
    ) -> Body<'a> {
        let blocks = if this.height == 0 { &this.blocks[..] } else { &[] };
        let insts = blocks.iter().flat_map(|&block| module.insts(block)).collect();
        Body {
            module,
            this,
            cfg,
            dominators,
            latch: this.latches[0],
            insts,
            invariant: FxHashSet::default(),
        }
    }

    /// Apart from the loop's back edge, all branches must go forward, so that masks can replace them.
    pub fn check_shape(&self) -> Result<(), Refusal> {
        if self.height > 0 {
            return Err(Reason::NotInnermost.blame(self.end()));
        }
        if self.insts.len() > MAX_LENGTH {
            return Err(
                Reason::TooLong { length: self.insts.len(), limit: MAX_LENGTH }.blame(self.end())
            );
        }
        for (position, &block) in self.blocks.iter().enumerate() {
            let branch = self.module.terminator(block);
            let goes_back = self.module.successors(block).iter().any(|&target| {
                self.blocks[..=position].contains(&target)
                    && (block, target) != (self.latch, self.header)
            });
            if goes_back || matches!(self.module[branch].op, Op::Switch(_) | Op::IndirectJump) {
                return Err(Reason::UnsupportedControlFlow.blame(branch));
            }
        }
        Ok(())
    }

    /// Plain loads and stores are the only side effects that the dependence analysis can handle.
    pub fn check_effects(&self) -> Result<(), Refusal> {
        let module = self.module;
        for &inst in &self.insts {
            let reason = match &module[inst].op {
                _ if module[inst].ty.as_vector().is_some() => Reason::AlreadyVectors,
                Op::Store(access) if access.is_simple() => continue,
                Op::Jump | Op::Branch => continue,
                Op::Call(_) | Op::Invoke(_) => match module.intrinsic_called(inst) {
                    Some(Intrinsic::Assume) => continue,
                    Some(Intrinsic::Lifetime) => Reason::LocalInMemory,
                    Some(_) if module.is_safe_to_speculate(inst) => continue,
                    _ => Reason::Call,
                },
                _ if module.has_effect(inst) => Reason::Effect,
                _ => continue,
            };
            return Err(reason.blame(inst));
        }
        Ok(())
    }

    /// The latch's branch, which starts the next iteration.
    pub fn end(&self) -> Inst {
        self.module.terminator(self.latch)
    }

    pub fn is_defined_outside(&self, value: Value) -> bool {
        self.is_invariant(self.module, value)
    }

    pub fn is_in_every_iteration(&self, block: Block) -> bool {
        self.always_passes(self.dominators, block)
    }

    pub fn constant_trip_count(&self) -> Option<(u128, ExitTest)> {
        Evolutions::new(self.module, self.this).constant_trip_count(self.dominators)
    }

    pub fn is_header_phi(&self, inst: Inst) -> bool {
        self.module[inst].is_phi() && self.module.block_of(inst) == self.header
    }

    /// The value that a phi of the header has in the next iteration.
    pub fn next(&self, phi: Inst) -> Value {
        self.next_of(self.module, phi)
    }

    pub fn start(&self, phi: Inst) -> Value {
        self.start_of(self.module, phi)
    }

    pub fn is_only_reached_from_loop(&self, block: Block) -> bool {
        self.cfg.predecessors(block).iter().all(|&from| self.contains(from))
    }

    /// The uses of the loop's values after it has run to completion. Uses after an early exit are left out, since
    /// only the scalar loop takes those exits.
    pub fn uses_after_loop(&self) -> Vec<Use> {
        let module = self.module;
        let mut uses: Vec<Use> = self.insts.iter().flat_map(|&inst| module.uses(inst)).collect();
        uses.retain(|place| {
            let (user, block) = (&module[place.user], module.block_of(place.user));
            if self.contains(block) {
                return false;
            }
            if user.is_phi() {
                let from = user.blocks[place.slot()];
                return from == self.latch || !self.contains(from);
            }
            !self.exits.iter().any(|&(from, to)| from != self.latch && to == block)
        });
        uses
    }
}
