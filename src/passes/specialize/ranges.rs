//! Specialization for ranges: clones a function for callers whose arguments are in a range that
//! decides some of its branches.
//!
//! Each call's ranges are pushed once through the callee, from the top down. Calls that decide the
//! same branches in the same way share a clone. There is one round, over the functions that were
//! there before it, so this ends.
//!
//! Cooper, Hall and Kennedy, "Procedure Cloning", 1992, merge clones by what they decide, too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cloning;
use crate::analysis::cold::{self, Coldness};
use crate::analysis::{Analyses, Cell, Cfg, Lattice, Range, cost};
use crate::events::Log;
use crate::ir::{Block, CastOp, Func, FunctionFlag, Inst, Int, Module, Names, Op, Param, Value};
use crate::passes::Context;
use crate::passes::sccp::{Solution, Solver};
use crate::settings::Settings;

pub type Ranges = Vec<(Param, Range)>;

/// The branches that lose an edge, each with the targets that it keeps.
type Decisions = Vec<(Inst, Vec<Block>)>;

struct Group {
    ranges: Ranges,
    decisions: Decisions,
    calls: Vec<Inst>,
}

pub fn run(context: &mut Context<'_>) {
    let Context { module, solution, settings, log, analyses, .. } = context;
    let cold = cold::deduce(module, analyses)
        .into_iter()
        .filter(|it| it.2.is_none())
        .map(|it| it.0)
        .collect();
    let mut survey =
        Survey { module, analyses, solution, settings, cold, coldness: FxHashMap::default() };
    let planned: Vec<(Func, Vec<Group>)> =
        module.definitions().map(|func| (func, survey.groups(func, log))).collect();
    let (mut symbols, mut clones) = (Names::in_module(module), Vec::new());
    for (original, groups) in planned {
        for Group { ranges, calls, .. } in groups {
            let name =
                symbols.fresh(&format!("{}.specialized.range", module[original].name.as_text()));
            let clone = cloning::copy_function(module, &solution.predicates, log, original, name);
            for &call in &calls {
                cloning::set_callee(module, log, call, clone);
            }
            log.note(|| Event::Cloned { clone, ranges: ranges.clone(), calls: calls.len() });
            let fixed: Vec<(Cell, Lattice)> =
                ranges.iter().map(|&(param, range)| (Cell::of(param), range.into())).collect();
            Solver::new(module, solution, settings, log).adopt_clone(clone, original, &fixed);
            clones.push(clone);
        }
    }
    if !clones.is_empty() {
        Solver::new(module, solution, settings, log).solve_functions(&clones);
    }
}

struct Survey<'a> {
    module: &'a Module,
    analyses: &'a Analyses,
    solution: &'a Solution,
    settings: &'a Settings,
    /// The functions that are cold without being marked so.
    cold: FxHashSet<Func>,
    coldness: FxHashMap<Func, Coldness>,
}

impl Survey<'_> {
    fn groups(&mut self, func: Func, log: &mut Log) -> Vec<Group> {
        let (module, cfg, mut groups) =
            (self.module, self.analyses.cfg(self.module, func), Vec::new());
        let mut calls: Vec<Inst> = module
            .calls_of(func)
            .filter(|&it| self.solution.is_executable(module.block_of(it)))
            .collect();
        calls.reverse();
        for call in calls {
            let narrower = module.params(func).iter().zip(module[call].arguments()).filter_map(
                |(&param, &argument)| {
                    let (passed, taken) = (self.solved(argument)?, self.solved(param.into())?);
                    (passed.size() > 1 && passed.size() < taken.size() && module.is_used(param))
                        .then_some((param, passed))
                },
            );
            let ranges: Ranges = narrower.collect();
            if !ranges.is_empty() {
                log.note(|| Event::Candidate { call, ranges: ranges.clone() });
                if let Err(reason) = self
                    .check(call, func)
                    .and_then(|()| self.join(&mut groups, call, ranges, &cfg, log))
                {
                    log.note(|| Event::Refused { call, reason });
                }
            }
        }
        groups
    }

    fn check(&mut self, call: Inst, func: Func) -> Result<(), Refusal> {
        let (module, function, caller) =
            (self.module, &self.module[func], self.module.function_around(call));
        let (size, least) =
            (cost::function_size(module, func), self.settings.specialization.min_function_size);
        let is_single =
            module.insts_of(func).any(|inst| module.call_has(inst, FunctionFlag::NoDuplicate));
        let forbidding = FunctionFlag::OptSize | FunctionFlag::MinSize | FunctionFlag::NoDuplicate;
        let coldness = self.coldness.entry(caller).or_insert_with(|| {
            Coldness::new(module, &self.analyses.cfg(module, caller), &self.cold)
        });
        Err(match () {
            _ if is_single
                || !function.linkage.is_exact()
                || !function.flags.is_disjoint(forbidding) =>
            {
                Refusal::Unsuitable
            }
            _ if function.flags.contains(FunctionFlag::Cold) || self.cold.contains(&func) => {
                Refusal::ColdCallee
            }
            _ if coldness.is_cold(module.block_of(call))
                && !coldness.is_cold(module.entry(caller)) =>
            {
                Refusal::ColdCall
            }
            _ if size < least => Refusal::TooSmall { size, least },
            _ => return Ok(()),
        })
    }

    /// Puts a call in a group that decides the same, or starts one for it.
    fn join(
        &self,
        groups: &mut Vec<Group>,
        call: Inst,
        mut ranges: Ranges,
        cfg: &Cfg,
        log: &mut Log,
    ) -> Result<(), Refusal> {
        let decisions = Some(self.decisions(cfg, &ranges))
            .filter(|it| !it.is_empty())
            .ok_or(Refusal::DecidesNothing)?;
        decisions.iter().for_each(|(branch, left)| {
            log.note(|| Event::Decides { branch: *branch, left: left.clone() })
        });
        // A range that plays no part would only keep calls apart.
        for position in (0..ranges.len()).rev() {
            let without = [&ranges[..position], &ranges[position + 1..]].concat();
            if self.decisions(cfg, &without) == decisions {
                ranges = without;
            }
        }
        for group in groups.iter_mut().filter(|group| group.decisions == decisions) {
            let common = group.ranges.iter().filter_map(|&(param, range)| {
                Some((param, range.union(ranges.iter().find(|it| it.0 == param)?.1)))
            });
            let both: Ranges = common.collect();
            if self.decisions(cfg, &both) == decisions {
                group.ranges = both;
                group.calls.push(call);
                return Ok(());
            }
        }
        let budget = self.settings.specialization.max_clones;
        if groups.len() >= budget as usize {
            return Err(Refusal::OverBudget(budget));
        }
        groups.push(Group { ranges, decisions, calls: vec![call] });
        Ok(())
    }

    fn solved(&self, value: Value) -> Option<Range> {
        Some(
            self.solution
                .cells
                .state(self.module, value)
                .as_range(self.module.type_of(value).int_width()?),
        )
    }

    /// A phi keeps the state that the solver gave it, so one pass is enough.
    fn decisions(&self, cfg: &Cfg, ranges: &Ranges) -> Decisions {
        let module = self.module;
        let mut narrowed: FxHashMap<Value, Range> =
            ranges.iter().map(|&(param, range)| (param.into(), range)).collect();
        let (mut reached, mut decisions) = (FxHashSet::from_iter([cfg.preorder[0]]), Vec::new());
        for &block in &cfg.reverse_postorder {
            if !reached.contains(&block) {
                continue;
            }
            for inst in module.insts(block).filter(|&inst| !module[inst].is_phi()) {
                if module[inst].operands.iter().any(|it| narrowed.contains_key(it)) {
                    narrowed.extend(self.narrow(inst, &narrowed).map(|range| (inst.into(), range)));
                }
            }
            let (branch, data) = (module.terminator(block), &module[module.terminator(block)]);
            let feasible: Vec<Block> = data
                .blocks
                .iter()
                .copied()
                .filter(|&to| self.solution.is_feasible(block, to))
                .collect();
            let mut left = feasible.clone();
            if let Some(&range) =
                data.operands.first().and_then(|it| narrowed.get(it)).filter(|_| feasible.len() > 1)
            {
                let cases = || data.cases().filter(|case| range.contains(case.0));
                let takes_default = range.size() > cases().count() as i128;
                left.retain(|&to| match range.as_single() {
                    Some(value) => to == data.successor_for(value),
                    None => {
                        data.op == Op::Branch
                            || cases().any(|case| case.1 == to)
                            || (takes_default && to == data.blocks[0])
                    }
                });
            }
            reached.extend(&left);
            decisions.extend((left.len() < feasible.len()).then_some((branch, left)));
        }
        decisions
    }

    fn narrow(&self, inst: Inst, narrowed: &FxHashMap<Value, Range>) -> Option<Range> {
        let data = &self.module[inst];
        let operand = |slot: usize| {
            narrowed
                .get(&data.operands[slot])
                .copied()
                .or(self.solved(data.operands[slot]))
                .filter(|it| !it.is_empty())
        };
        let range = match data.op {
            Op::Binary(op, flags) => operand(0)?.binary(op, flags, operand(1)?),
            Op::Compare(test) => {
                Range::single(Int::from_bool(operand(0)?.compare(test, operand(1)?)?))
            }
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt), flags) => {
                operand(0)?.cast(op, flags, data.ty.bits())
            }
            _ if self.module.is_copy(inst) => operand(0)?,
            _ => return None,
        };
        Some(range.intersection(self.solved(inst.into())?)).filter(|range| !range.is_empty())
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// The call knows more about these parameters than the callee does.
    Candidate {
        call: Inst,
        ranges: Ranges,
    },
    /// With those ranges, the branch can go only to these blocks.
    Decides {
        branch: Inst,
        left: Vec<Block>,
    },
    Refused {
        call: Inst,
        reason: Refusal,
    },
    Cloned {
        clone: Func,
        ranges: Ranges,
        calls: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    DecidesNothing,
    ColdCallee,
    ColdCall,
    /// It is to be kept small or single, or the linker may replace it.
    Unsuitable,
    TooSmall {
        size: u32,
        least: u32,
    },
    OverBudget(u32),
}
