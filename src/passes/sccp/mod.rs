//! Sparse conditional constant propagation, across functions.
//!
//! The solver starts as an optimist: no block runs and no value is known. Then it believes only
//! what it is forced to. Walking a block computes a state for each instruction. A branch makes
//! *feasible* only the edges that its condition allows, and a phi listens only to feasible edges.
//! When a state changes, the instructions that use it are visited again. It changes no code; the
//! [rewrite](super::rewrite) does that afterwards.
//!
//! It ends because a block is walked once, an edge becomes feasible once, and a state only moves
//! down the [lattice](crate::analysis::Lattice), where widening keeps the way short.
//!
//! Wegman and Zadeck, "Constant Propagation with Conditional Branches", 1991.

mod calls;
mod clones;
mod control;
pub mod facts;
mod intrinsics;
mod setup;
mod values;
mod worklist;

use rustc_hash::{FxHashMap, FxHashSet};

use self::worklist::{Work, Worklist};
use super::predicates::Predicates;
use crate::analysis::{Cell, Cells, Lattice, Merged};
use crate::events::Log;
use crate::events::solver::{Cause, Change, Event, Item, Occasion, Step, Stillness, Visit};
use crate::ir::{Block, Func, Global, Inst, Module, Op, Table, Value};
use crate::settings::{LatticeKind, Settings, WorklistDesign};

pub fn run(
    module: &Module,
    predicates: Predicates,
    settings: &Settings,
    picks: &[Item],
    log: &mut Log,
) -> Solution {
    let mut solution = Solution {
        predicates,
        worklist: Worklist::new(settings.worklist, picks),
        ..Solution::default()
    };
    let mut solver = solution.solver(module, settings, log);
    solver.set_up();
    solver.solve_and_resolve(solver.instructions_of(module.definitions()));
    solution
}

/// All that the solver knows and has left to do. It outlives one run, because specialization adds
/// functions and solves on.
#[derive(Default)]
pub struct Solution {
    pub cells: Cells,
    pub predicates: Predicates,
    executable: Table<Block, bool>,
    feasible: FxHashSet<(Block, Block)>,
    tracked: Table<Func, Tracking>,
    tracked_globals: Table<Global, bool>,
    /// Instructions that depend on a value without having it as an operand.
    extra_users: FxHashMap<Value, Vec<Inst>>,
    /// Where a pessimist expects loops: the targets of back edges.
    loop_headers: FxHashSet<Block>,
    worklist: Worklist,
}

/// What the solver follows across the calls of a function.
#[derive(Clone, Copy, Default)]
pub struct Tracking {
    pub arguments: bool,
    pub result: bool,
    /// Specialization has redirected every call.
    pub retired: bool,
}

impl Solution {
    pub fn solver<'a>(
        &'a mut self,
        module: &'a Module,
        settings: &'a Settings,
        log: &'a mut Log,
    ) -> Solver<'a> {
        Solver { module, settings, log, known: self, visit: None }
    }

    /// All that depends on a value directly.
    fn users(&self, module: &Module, value: Value) -> impl Iterator<Item = Inst> {
        module.users(value).chain(self.extra_users.get(&value).into_iter().flatten().copied())
    }

    pub fn is_executable(&self, block: Block) -> bool {
        self.executable[block]
    }

    pub fn is_feasible(&self, from: Block, to: Block) -> bool {
        self.feasible.contains(&(from, to))
    }

    pub fn tracking(&self, func: Func) -> Tracking {
        self.tracked[func]
    }

    pub fn tracks_global(&self, global: Global) -> bool {
        self.tracked_globals[global]
            && self.cells.get(Cell::held_by(global)) != Lattice::Overdefined
    }
}

pub struct Solver<'a> {
    module: &'a Module,
    settings: &'a Settings,
    log: &'a mut Log,
    known: &'a mut Solution,
    visit: Option<Visit>,
}

/// A visit that could do nothing says why.
type Visited = Result<(), Stillness>;

impl Solver<'_> {
    pub fn solve(&mut self) {
        while let Some(work) = self.pending() {
            self.visit(work);
        }
        self.known.worklist.rewind();
    }

    /// What the worklist's design would do next.
    pub fn pending(&self) -> Option<Work> {
        self.known.worklist.next()
    }

    /// Does one piece of work, and takes it off the worklist.
    pub fn visit(&mut self, work: Work) {
        let (module, known) = (self.module, &mut *self.known);
        known.worklist.take(work);
        match work {
            Work::Visit(inst, occasion) => self.visit_instruction(inst, occasion),
            Work::Take(Item::Instruction(inst)) => self.visit_instruction(inst, Occasion::Queued),
            Work::Take(Item::Block(block)) => {
                known.worklist.plan(known.predicates.in_llvm_order(module, block), Occasion::Walk);
                self.note(|| Step::Walk(block));
            }
            Work::Take(item @ Item::Edge { to, .. }) => {
                self.plan(item, module.phis(to).collect(), Occasion::NewEdge)
            }
            Work::Take(item @ Item::Changed { value, overdefined }) => {
                // If it has become overdefined since, its users hear of that from the other list.
                let is_stale = self.settings.worklist == WorklistDesign::Values
                    && !overdefined
                    && value.is_local()
                    && self.state(value) == Lattice::Overdefined;
                let users = self.known.users(module, value).filter(|_| !is_stale).collect();
                self.plan(item, users, Occasion::UserOf(value));
            }
        }
    }

    /// LLVM 20 visits a user as soon as its block is executable. The textbook leaves it to the walk.
    fn plan(&mut self, item: Item, mut insts: Vec<Inst>, occasion: Occasion) {
        insts.retain(|&inst| match self.settings.worklist {
            WorklistDesign::Values => self.known.executable[self.module.block_of(inst)],
            _ => self.known.worklist.has_walked(inst),
        });
        let visits = insts.len();
        self.known.worklist.plan(insts, occasion);
        self.note(|| Step::Taken { item, visits });
    }

    fn visit_instruction(&mut self, inst: Inst, occasion: Occasion) {
        self.visit = Some(Visit { inst, occasion, opening: true });
        let data = &self.module[inst];
        let visited = match data.op {
            Op::Jump | Op::Branch | Op::Switch(_) => self.visit_branch(inst),
            Op::Call(_) => self.visit_call(inst),
            Op::Return => self.visit_return(inst),
            Op::Store(_) => self.visit_store(inst),
            Op::Unreachable => Ok(()),
            _ if self.state(inst.into()) == Lattice::Overdefined => {
                Err(Stillness::AlreadyOverdefined)
            }
            Op::Phi => self.visit_phi(inst),
            _ => self.visit_value(inst),
        };
        if self.visit.is_some_and(|visit| visit.opening) {
            let why = visited.err().unwrap_or(Stillness::NothingNew);
            self.note(|| Step::Unchanged(why));
        }
        self.visit = None;
        if occasion == Occasion::Walk {
            self.known.worklist.set_walked(inst, true);
        }
    }

    fn state(&self, operand: Value) -> Lattice {
        self.known.cells.state(self.module, operand)
    }

    /// The operand's state, once something definite has reached it.
    fn wait_for(&self, operand: Value) -> Result<Lattice, Stillness> {
        Some(self.state(operand))
            .filter(|state| !state.is_pending())
            .ok_or(Stillness::Waiting(Cell::of(operand)))
    }

    /// The one door through which a state moves down.
    fn merge(&mut self, cell: Cell, incoming: Lattice, limit: Option<Limit>, cause: Cause) {
        let limit = limit
            .map(|llvm| self.settings.widen.map_or(llvm, |growths| Limit { growths, spent: 0 }));
        let old = self.known.cells.get(cell);
        let mut new = old;
        let merged = new.merge(incoming, limit.map(|limit| limit.growths));
        if let (Lattice::Range { growths, .. }, Some(limit)) = (&mut new, limit) {
            *growths = limit.spent.max(*growths);
        }
        if self.settings.lattice == LatticeKind::Constants && new.varies() {
            new = Lattice::Overdefined;
        }
        self.known.cells.set(cell, new);
        if merged != Merged::Unchanged {
            self.notify(cell.owner, new == Lattice::Overdefined);
            let widened = if let Merged::Widened(range) = merged { Some(range) } else { None };
            let limit = limit.map(|limit| limit.growths);
            self.note(|| {
                Step::Changed(Change { cell, old, new, incoming, cause, limit, widened }.into())
            });
        }
    }

    fn notify(&mut self, changed: Value, overdefined: bool) {
        let extra = self.known.extra_users.get(&changed).into_iter().flatten().copied();
        self.known.worklist.value_changed(
            changed,
            overdefined,
            self.module.users(changed).chain(extra),
        );
    }

    fn add_extra_user(&mut self, value: Value, user: Inst) {
        if value.is_local() {
            let users = self.known.extra_users.entry(value).or_default();
            if !users.contains(&user) {
                users.push(user);
            }
        }
    }

    /// Says whether this is news.
    fn mark_executable(&mut self, block: Block) -> bool {
        let is_new = !std::mem::replace(&mut self.known.executable[block], true);
        if is_new {
            self.known.worklist.block_reached(block);
        }
        is_new
    }

    /// Reports a step, with all that it queued.
    fn note(&mut self, step: impl FnOnce() -> Step) {
        let (visit, added) = (self.visit, &mut self.known.worklist.added);
        self.log.note(|| Event { visit, step: step(), queued: added.as_slice().into() });
        added.clear();
        self.visit = visit.map(|visit| Visit { opening: false, ..visit });
    }

    fn instructions_of(&self, functions: impl Iterator<Item = Func>) -> Vec<Inst> {
        let blocks = functions.flat_map(|func| self.module.blocks(func));
        blocks.flat_map(|block| self.known.predicates.in_llvm_order(self.module, block)).collect()
    }

    /// Solves, gives up on those of `watched` that nothing has reached, and solves again.
    ///
    /// An operation on `undef` waits for ever, and so would any branch that depends on it.
    fn solve_and_resolve(&mut self, mut watched: Vec<Inst>) {
        loop {
            self.solve();
            self.note(|| Step::Settled);
            let mut resolved = false;
            // One look is enough for an instruction, once its block has been reached.
            watched.retain(|&inst| {
                let is_reached = self.known.executable[self.module.block_of(inst)];
                resolved |= is_reached && self.resolve(inst);
                !is_reached
            });
            if !resolved {
                return;
            }
        }
    }

    /// Says whether there was anything to give up on.
    fn resolve(&mut self, inst: Inst) -> bool {
        let (whole, mut resolved) = (Cell::of(inst), false);

        for cell in Cell::fields(self.module, self.module[inst].ty).map(|field| whole.at(field)) {
            if self.known.cells.get(cell) == Lattice::Unknown && !self.may_stay_unknown(inst) {
                self.merge(cell, Lattice::Overdefined, None, Cause::Unresolved);
                resolved = true;
            }
        }
        resolved
    }

    /// A load of nothing, or a call that never returns, really has no value.
    fn may_stay_unknown(&self, inst: Inst) -> bool {
        let data = &self.module[inst];
        match data.op {
            Op::Load(_) => !data.ty.is_aggregate(),
            Op::ExtractValue(_) | Op::InsertValue(_) => {
                self.module.types().fields(data.ty).is_some()
            }
            _ => {
                self.module.direct_callee(inst).is_some_and(|func| self.known.tracked[func].result)
            }
        }
    }
}

/// How often a range may grow before it is widened.
#[derive(Clone, Copy)]
struct Limit {
    growths: u32,
    /// The counter is raised to at least this after the merge.
    spent: u32,
}

impl Limit {
    /// For what crosses a call or goes through a global.
    const ACROSS_FUNCTIONS: Option<Limit> = Some(Limit { growths: 10, spent: 0 });

    /// One growth for each feasible edge, and one more.
    fn of_phi(edges: u32) -> Option<Limit> {
        Some(Limit { growths: edges + 1, spent: edges })
    }
}
