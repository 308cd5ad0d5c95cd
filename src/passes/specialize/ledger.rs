//! The tests that decide whether a clone is worth its size.

use super::savings::{self, Savings};
use super::{Candidate, Specializer};
use crate::analysis::{Frequencies, cost, inline_cost};
use crate::events::specialize::{CandidateId, Event, Inlining, LatencyTerm, Row, Signature, Test};
use crate::ir::{Constant, Func, FunctionFlag, Inst, Module, Op, Param, Type};

/// The inliner's usual 225, and 100 for making an indirect call direct.
const INLINE_THRESHOLD: i64 = 325;

impl Specializer<'_> {
    pub(super) fn judge(
        &mut self,
        id: CandidateId,
        func: Func,
        signature: &Signature,
    ) -> Option<Candidate> {
        let savings = savings::estimate(
            self.module,
            self.solution,
            &self.settings.specialization,
            self.log,
            signature,
        );
        let bonus =
            signature.iter().map(|&(param, constant)| self.inlining_bonus(param, constant)).sum();
        // In 32 bits, as in LLVM, where an estimate that exceeds the size wraps round.
        let size = self.sizes[&func].wrapping_sub(savings.size);
        match self.score(func, &savings, bonus, size) {
            Ok(score) => {
                self.log.note(|| Event::Accepted { id, score });
                Some(Candidate {
                    id,
                    func,
                    signature: signature.clone(),
                    calls: Vec::new(),
                    score,
                    size,
                })
            }
            Err(row) => {
                self.log.note(|| Event::Rejected { id, row });
                None
            }
        }
    }

    /// The candidate's score, or the test that it fails.
    fn score(
        &mut self,
        func: Func,
        savings: &Savings,
        bonus: u64,
        clone_size: u32,
    ) -> Result<u64, Row> {
        let options = &self.settings.specialization;
        if options.force || self.test(func, Test::Bonus, bonus, options.min_inlining_bonus).is_ok()
        {
            return Ok(bonus);
        }
        self.test(func, Test::CodeSize, savings.size.into(), options.min_codesize_savings)?;
        let latency = self.latency_savings(func, savings);
        self.test(func, Test::Latency, latency, options.min_latency_savings)?;
        let total =
            self.growth.get(&func).map_or(clone_size, |earlier| earlier.wrapping_add(clone_size));
        self.test(func, Test::Growth, total.into(), options.max_codesize_growth)?;
        Ok(bonus.saturating_add(latency.max(savings.size.into())))
    }

    fn test(&mut self, func: Func, test: Test, value: u64, setting: u32) -> Result<(), Row> {
        let size = u64::from(self.sizes[&func]);
        let threshold = match test {
            // LLVM divides the total by the size and rounds down, so just under one more size fits.
            Test::Growth => (u64::from(setting) + 1) * size - 1,
            _ => u64::from(setting) * size / 100,
        };
        let passed = match test {
            Test::Bonus => value > threshold,
            Test::Growth => value <= threshold,
            _ => value >= threshold,
        };
        let row = Row { test, value, threshold, setting, passed };
        self.log.note(|| Event::Test(row));
        if passed { Ok(()) } else { Err(row) }
    }

    /// The cycles that the folded instructions would have taken in one call.
    fn latency_savings(&mut self, func: Func, savings: &Savings) -> u64 {
        let module = &*self.module;
        let frequencies =
            self.frequencies.entry(func).or_insert_with(|| Frequencies::new(module, func));
        let terms = savings.folded.iter().map(|&inst| LatencyTerm {
            inst,
            cycles: cost::of(module, inst).latency,
            frequency: frequencies.whole(module.block_of(inst)),
        });
        self.log.note(|| Event::Latency(terms.clone().collect()));
        terms.fold(0, |sum, term| {
            sum.saturating_add(term.frequency.saturating_mul(term.cycles.into()))
        })
    }

    /// If the constant is a function, calls through the parameter become direct and can be inlined.
    fn inlining_bonus(&mut self, param: Param, constant: Constant) -> u64 {
        let module = &*self.module;
        let Some(target) = constant.as_function().filter(|_| module[param].ty == Type::Ptr) else {
            return 0;
        };
        let calls = module.users(param).filter(|&user| {
            module[user].callee() == Some(param.into())
                && module[user]
                    .call()
                    .is_some_and(|call| call.signature == module[target].signature)
        });
        let bonuses = calls.map(|call| {
            let inlining = price(module, call, target);
            self.log.note(|| Event::Bonus { call, target, inlining });
            inlining.bonus()
        });
        bonuses.sum()
    }
}

/// What the inliner would say if `call` were a direct call of `callee`.
fn price(module: &Module, call: Inst, callee: Func) -> Inlining {
    let forbidden = module[callee].flags.contains(FunctionFlag::NoInline)
        || module.call_has(call, FunctionFlag::NoInline);
    if forbidden || !module.is_defined(callee) || module[callee].linkage.is_interposable() {
        return Inlining::Never;
    }
    let estimate = inline_cost::estimate(module, call, callee, &cost::only_assumed(module, callee));
    let is_obstacle = |inst| {
        module.direct_callee(inst) == Some(callee)
            || module.call_has(inst, FunctionFlag::ReturnsTwice)
    };
    if estimate.blocks.iter().flat_map(|&block| module.insts(block)).any(is_obstacle) {
        return Inlining::Never;
    }
    let threshold = match module[module.terminator(module.block_of(call))].op {
        Op::Unreachable => 0,
        _ if estimate.is_straight => INLINE_THRESHOLD + INLINE_THRESHOLD / 2,
        _ => INLINE_THRESHOLD,
    };
    Inlining::Priced { cost: estimate.body - estimate.saved, threshold }
}
