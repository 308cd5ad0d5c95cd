//! Estimates what a clone would save, without making it.
//!
//! It follows each constant from its parameter through the users, depth first, folding what it
//! can. A decided branch kills the blocks that only it leads to. An instruction folds once at most,
//! so this ends. It is a cheap imitation of SCCP, and sees less: never a range, nor a dead loop.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::{Cfg, Lattice, cost};
use crate::events::Log;
use crate::events::specialize::{Event, Signature};
use crate::ir::{Block, Constant, Inst, Module, Op, Value, evaluate};
use crate::passes::sccp::Solution;
use crate::settings::Specialization;

#[derive(Default)]
pub struct Savings {
    /// The size of all that folds or dies.
    pub size: u32,
    /// Branches included.
    pub folded: Vec<Inst>,
}

pub fn estimate(
    module: &Module,
    solution: &Solution,
    options: &Specialization,
    log: &mut Log,
    signature: &Signature,
) -> Savings {
    let cfg = Cfg::new(module, module.place_of(signature[0].0).0);
    let (savings, known, dead, seen_phis, deferred_phis) = Default::default();
    let mut estimator = Estimator {
        module,
        solution,
        options,
        log,
        cfg,
        savings,
        known,
        dead,
        seen_phis,
        deferred_phis,
    };
    for &(param, constant) in signature {
        estimator.known.insert(param.into(), constant);
        estimator.follow(estimator.users_of(param.into()));
    }
    while let Some(phi) = estimator.deferred_phis.pop() {
        estimator.follow(vec![(phi, None)]);
    }
    estimator.savings
}

struct Estimator<'a> {
    module: &'a Module,
    solution: &'a Solution,
    options: &'a Specialization,
    log: &'a mut Log,
    cfg: Cfg,
    savings: Savings,
    /// What would be constant in the clone. A decided branch is here with its condition.
    known: FxHashMap<Value, Constant>,
    dead: FxHashSet<Block>,
    seen_phis: FxHashSet<Inst>,
    deferred_phis: Vec<Inst>,
}

/// An instruction to try, and the operand that has just become known.
type Attempt = (Inst, Option<Value>);

impl Estimator<'_> {
    fn is_live(&self, block: Block) -> bool {
        self.solution.is_executable(block) && !self.dead.contains(&block)
    }

    fn look_up(&self, value: Value) -> Option<Constant> {
        let solved = || self.solution.cells.state(self.module, value).as_constant();
        self.module.constant_of(value).or_else(solved).or_else(|| self.known.get(&value).copied())
    }

    /// As a stack, with the front of the use list on top.
    fn users_of(&self, value: Value) -> Vec<Attempt> {
        let mut users: Vec<Attempt> =
            self.module.users(value).map(|user| (user, Some(value))).collect();
        users.reverse();
        users
    }

    fn follow(&mut self, mut attempts: Vec<Attempt>) {
        while let Some((inst, because)) = attempts.pop() {
            if self.known.contains_key(&inst.into()) || !self.is_live(self.module.block_of(inst)) {
                continue;
            }
            let (size, deferred) = (cost::of(self.module, inst).size, self.deferred_phis.len());
            let constant = match (&self.module[inst].op, because) {
                (Op::Branch | Op::Switch(_), Some(condition)) => {
                    Some(self.decide(inst, self.known[&condition], size))
                }
                _ => self.fold(inst, because).inspect(|&constant| {
                    self.log.note(|| Event::Folds {
                        inst,
                        because,
                        constant: constant.into(),
                        size,
                    });
                }),
            };
            match constant {
                Some(constant) => {
                    self.known.insert(inst.into(), constant);
                    self.savings.folded.push(inst);
                    self.savings.size += size;
                    attempts.extend(self.users_of(inst.into()));
                }
                None if self.deferred_phis.len() > deferred => {
                    self.log.note(|| Event::PhiDeferred { phi: inst })
                }
                None => self.log.note(|| Event::DoesNotFold { inst, because }),
            }
        }
    }

    fn fold(&mut self, inst: Inst, because: Option<Value>) -> Option<Constant> {
        let (module, data) = (self.module, &self.module[inst]);
        if data.is_phi() {
            return self.fold_phi(inst);
        }
        let operands: SmallVec<[Option<Constant>; 4]> = (data.operands.iter())
            .map(|&operand| {
                if Some(operand) == because {
                    Some(self.known[&operand])
                } else {
                    self.look_up(operand)
                }
            })
            .collect();
        match (&data.op, &operands[..]) {
            (Op::Select, &[Some(Constant::Int(condition)), ..]) => {
                let chosen = 1 + usize::from(condition.is_zero());
                operands[chosen].filter(|_| {
                    [0, chosen].iter().any(|&slot| Some(data.operands[slot]) == because)
                })
            }
            (Op::Binary(op, _), &[left, right]) if left.is_none() || right.is_none() => {
                evaluate::absorb(
                    *op,
                    left.and_then(Constant::as_int),
                    right.and_then(Constant::as_int),
                )
            }
            (Op::Compare(test), &[left, right]) if left.is_none() || right.is_none() => {
                let state = |slot: usize| {
                    operands[slot].map_or(
                        self.solution.cells.state(module, data.operands[slot]),
                        Lattice::from,
                    )
                };
                state(0).compare(module, *test, state(1)).map(Constant::bool)
            }
            _ => {
                evaluate::fold(module, inst, &operands.iter().copied().collect::<Option<Vec<_>>>()?)
            }
        }
    }

    /// Counts the blocks that would die with the branch. Returns its condition.
    fn decide(&mut self, branch: Inst, condition: Constant, size: u32) -> Constant {
        let (module, data) = (self.module, &self.module[branch]);
        let taken = condition.as_int().map(|value| data.successor_for(value));
        self.log.note(|| Event::BranchDecided { branch, taken, size });
        let untaken: Vec<Block> = match data.op {
            Op::Branch => vec![data.blocks[usize::from(condition == Constant::bool(true))]],
            // LLVM never counts the default as dying.
            _ => data
                .cases()
                .map(|(_, target)| target)
                .filter(|&it| taken.is_some_and(|taken| taken != it))
                .collect(),
        };
        let mut dying: Vec<Block> =
            untaken.into_iter().filter(|&it| self.dies_with(module.block_of(branch), it)).collect();
        while let Some(block) = dying.pop() {
            if self.dead.insert(block) {
                let unpaid =
                    module.insts(block).filter(|&inst| !self.known.contains_key(&inst.into()));
                let sizes: Box<[(Inst, u32)]> =
                    unpaid.map(|inst| (inst, cost::of(module, inst).size)).collect();
                self.savings.size += sizes.iter().map(|&(_, size)| size).sum::<u32>();
                self.log.note(|| Event::BlockDies { block, sizes });
                dying.extend(
                    module.successors(block).iter().filter(|&&next| self.dies_with(block, next)),
                );
            }
        }
        condition
    }

    /// Whether nothing live would lead to `block` without the edge from `source`.
    fn dies_with(&self, source: Block, block: Block) -> bool {
        let edges = self.cfg.predecessors(block);
        self.is_live(block)
            && edges.len() <= self.options.max_block_predecessors as usize
            && edges.iter().all(|&from| from == source || from == block || !self.is_live(from))
    }

    /// A phi's entries that can still matter. `None` if it has too many to look at.
    fn live_entries(&self, phi: Inst) -> Option<Vec<Value>> {
        let data = &self.module[phi];
        // LLVM forgets to pass over a literal that comes from a dead block.
        let matters = |&(value, from): &(Value, Block)| {
            value.as_inst().is_none_or(|it| it != phi && self.is_live(from))
        };
        let entries = data.incoming().filter(matters).map(|(value, _)| value);
        (data.operands.len() <= self.options.max_incoming_phi_values as usize)
            .then(|| entries.collect())
    }

    fn is_phi(&self, value: Value) -> bool {
        self.module.definition(value).is_some_and(|data| data.is_phi())
    }

    fn fold_phi(&mut self, phi: Inst) -> Option<Constant> {
        let entries = self.live_entries(phi)?;
        let first_visit = self.seen_phis.insert(phi);
        let (mut common, mut has_open_phi) = (None, false);
        for value in entries {
            match self.look_up(value) {
                Some(constant) if *common.get_or_insert(constant) == constant => {}
                None if first_visit => {
                    // The entry may yet become known.
                    self.deferred_phis.push(phi);
                    return None;
                }
                None if self.is_phi(value) => has_open_phi = true,
                _ => return None,
            }
        }
        common.filter(|&constant| !has_open_phi || self.web_supplies_only(phi, constant))
    }

    /// Whether the phis that feed each other from `root` on let in nothing but `constant`.
    fn web_supplies_only(&self, root: Inst, constant: Constant) -> bool {
        let (mut pending, mut seen) = (vec![root], FxHashSet::default());
        for _ in 0..self.options.max_discovery_iterations {
            let Some(phi) = pending.pop() else { break };
            let Some(entries) = self.live_entries(phi) else { return false };
            let is_new = seen.insert(phi);
            for value in entries.into_iter().filter(|_| is_new) {
                match self.look_up(value) {
                    Some(found) if found == constant => {}
                    None if self.is_phi(value) => pending.extend(value.as_inst()),
                    _ => return false,
                }
            }
        }
        pending.is_empty()
    }
}
