//! Function specialization: makes a copy of a function for callers that pass the same constants.
//!
//! SCCP keeps one state for each parameter, so two callers with different constants cost each
//! other everything. A *clone* for each wins that back, at the price of more code. A round
//!
//! 1. lists the *candidates*, one for each set of constants that some call passes;
//! 2. estimates what each would save, and tests that against the function's size;
//! 3. clones the best, as far as the budget goes, redirects their calls and solves again.
//!
//! A clone can offer new constants, so rounds repeat. There is a limit on them, so this ends.
//!
//! Cooper, Hall and Kennedy, "Procedure Cloning", 1992, with LLVM 22's cost model.

mod candidates;
mod cloning;
mod ledger;
pub mod ranges;
mod savings;
mod stack_values;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::sccp::{Solution, Solver};
use crate::analysis::{Frequencies, Lattice};
use crate::events::Log;
use crate::events::specialize::{CandidateId, Event, Signature};
use crate::ir::{Func, Inst, Module, Names, Use};
use crate::settings::Settings;

pub fn run(module: &mut Module, solution: &mut Solution, settings: &Settings, log: &mut Log) {
    let symbols = Names::in_module(module);
    let (sizes, frequencies, growth, clones, candidates_seen, promoted) = Default::default();
    let mut specializer = Specializer {
        module,
        solution,
        settings,
        log,
        symbols,
        sizes,
        frequencies,
        growth,
        clones,
        candidates_seen,
        promoted,
    };
    let limit = settings.specialization.max_iters;
    let last = (1..=limit).find(|&round| !specializer.round(round));
    log.note(|| Event::Stopped { rounds: last.unwrap_or(limit), out_of_rounds: last.is_none() });
}

struct Specializer<'a> {
    module: &'a mut Module,
    solution: &'a mut Solution,
    settings: &'a Settings,
    log: &'a mut Log,
    symbols: Names,
    // An original's size and frequencies never change, so each is worked out once.
    sizes: FxHashMap<Func, u32>,
    frequencies: FxHashMap<Func, Frequencies>,
    /// The estimated size of each function's clones so far.
    growth: FxHashMap<Func, u32>,
    clones: FxHashSet<Func>,
    candidates_seen: usize,
    /// How many constants on the stack have become globals.
    promoted: usize,
}

/// A clone that would be worth making.
struct Candidate {
    id: CandidateId,
    func: Func,
    signature: Signature,
    /// The calls from outside the function that pass exactly these constants.
    calls: Vec<Inst>,
    score: u64,
    /// What would be left of the function's size.
    size: u32,
}

impl Specializer<'_> {
    /// Says whether it found any candidate worth making.
    fn round(&mut self, number: u32) -> bool {
        self.log.note(|| Event::Round(number));
        let functions: Vec<Func> = self.module.definitions().collect();
        let accepted: Vec<Candidate> =
            functions.into_iter().flat_map(|func| self.candidates(func)).collect();
        if accepted.is_empty() {
            return false;
        }
        let winners = self.within_budget(accepted);
        let clones: Vec<Func> = winners.iter().map(|winner| self.make_clone(winner)).collect();
        self.solver().solve_clones(&clones);

        let originals: IndexSet<Func, FxBuildHasher> =
            winners.iter().map(|winner| winner.func).collect();
        for &func in &originals {
            let made: Vec<_> = winners
                .iter()
                .zip(clones.iter().copied())
                .filter(|(it, _)| it.func == func)
                .collect();
            self.redirect_remaining_calls(func, &made);
        }
        self.solver().use_constant_results(&clones);
        originals.into_iter().for_each(|func| self.promote_stack_values(func));
        true
    }

    fn solver(&mut self) -> Solver<'_> {
        self.solution.solver(self.module, self.settings, self.log)
    }

    /// Each function with a candidate adds to one budget, which the best scores then share.
    fn within_budget(&mut self, accepted: Vec<Candidate>) -> Vec<Candidate> {
        let functions = accepted.chunk_by(|one, other| one.func == other.func).count();
        let budget = functions * self.settings.specialization.max_clones as usize;
        // On a tie, the candidate that was found later wins.
        let ranks: Vec<Reverse<(u64, CandidateId)>> =
            accepted.iter().map(|it| Reverse((it.score, it.id))).collect();
        let mut ranking = ranks.clone();
        ranking.sort();
        self.log.note(|| Event::Ranked {
            ranking: ranking.iter().map(|&Reverse((score, id))| (id, score)).collect(),
            budget,
        });
        if accepted.len() <= budget {
            return accepted;
        }
        let lowest_kept = ranking[..budget].last().map(|&Reverse((score, _))| score);
        for &Reverse((score, id)) in &ranking[budget..] {
            self.log.note(|| Event::OverBudget { id, score, lowest_kept });
        }
        // LLVM keeps the best in a heap and clones them in its order, which numbers the clones and
        // so breaks the ties of later rounds.
        let mut best = BinaryHeap::from(ranks[..budget].to_vec());
        for &rank in &ranks[budget..] {
            best.push(rank);
            best.pop();
        }
        let mut by_id: FxHashMap<CandidateId, Candidate> =
            accepted.into_iter().map(|it| (it.id, it)).collect();
        best.into_vec().into_iter().filter_map(|Reverse((_, id))| by_id.remove(&id)).collect()
    }

    fn make_clone(&mut self, candidate: &Candidate) -> Func {
        let original = candidate.func;
        let growth = self.growth.entry(original).or_default();
        *growth = growth.wrapping_add(candidate.size);
        let name = format!(
            "{}.specialized.{}",
            self.module[original].name.as_text(),
            self.clones.len() + 1
        );
        let name = self.symbols.fresh(&name);
        let clone = cloning::clone_function(
            self.module,
            &self.solution.predicates,
            self.log,
            original,
            name,
        );
        self.clones.insert(clone);
        self.log.note(|| Event::Cloned { id: candidate.id, original, clone });
        candidate.calls.iter().for_each(|&call| self.redirect(call, clone));
        self.solver().adopt_clone(clone, original, |module, param, field| {
            let fixed = candidate.signature.iter().find(|it| it.0 == param);
            fixed.map(|&(_, constant)| Lattice::of_field(module, constant, field))
        });
        clone
    }

    fn redirect(&mut self, call: Inst, clone: Func) {
        let callee = Use::new(call, self.module[call].arguments().len());
        self.log.edit(self.module).set_operand(callee, clone.into());
        self.log.note(|| Event::Redirected { call, clone });
    }

    /// Recursive calls, calls in clones and calls with further constants may fit a clone too.
    fn redirect_remaining_calls(&mut self, func: Func, made: &[(&Candidate, Func)]) {
        let mut still_needed = false;
        for call in self.live_calls(func) {
            let fits = |candidate: &Candidate| {
                candidate
                    .signature
                    .iter()
                    .all(|&(param, constant)| self.usable_argument(call, param) == Ok(constant))
            };
            match made
                .iter()
                .filter(|(candidate, _)| fits(candidate))
                .min_by_key(|(it, _)| (Reverse(it.score), it.id))
            {
                Some(&(_, clone)) => self.redirect(call, clone),
                None => still_needed |= self.module.function_around(call) != func,
            }
        }
        if !still_needed && self.solution.tracking(func).arguments {
            self.solver().retire(func);
        }
    }

    fn live_calls(&self, func: Func) -> Vec<Inst> {
        self.module
            .calls_of(func)
            .filter(|&call| self.solution.is_executable(self.module.block_of(call)))
            .collect()
    }

    fn calls_itself(&self, func: Func) -> bool {
        self.module.calls_of(func).any(|call| self.module.function_around(call) == func)
    }
}
