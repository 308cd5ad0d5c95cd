//! What LLVM's inliner would make of a call: how much code inlining adds, and how much it allows.
//!
//! It walks the callee's blocks that stay reachable given the call's constant arguments, and
//! charges for each instruction that would not fold away. Each block is walked once.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::analysis::cost;
use crate::events::specialize::Inlining;
use crate::ir::{
    Block, Constant, Func, FunctionFlag, Inst, Instruction, Module, Op, Value, evaluate,
};

const INSTRUCTION: i64 = 5;
const CALL_PENALTY: i64 = 25;
/// The usual 225, and 100 for making an indirect call direct.
const THRESHOLD: i64 = 325;

pub fn price(module: &Module, call: Inst, callee: Func) -> Inlining {
    let function = &module[callee];
    let forbidden = function.flags.contains(FunctionFlag::NoInline)
        || module.call_has(call, FunctionFlag::NoInline);
    if forbidden || !module.is_defined(callee) || function.linkage.is_interposable() {
        return Inlining::Never;
    }
    let mut pricer = Pricer { module, known: FxHashMap::default(), returned: false };
    for (&param, &argument) in module.params(callee).iter().zip(module[call].arguments()) {
        pricer.known.extend(module.constant_of(argument).map(|constant| (param.into(), constant)));
    }
    let assumed = cost::only_assumed(module, callee);
    // The call itself goes away.
    let mut cost = -call_cost(&module[call]);
    let mut straight = true;
    let mut blocks: IndexSet<Block, FxBuildHasher> = [module.entry(callee)].into_iter().collect();
    let mut walked = 0;
    while let Some(&block) = blocks.get_index(walked) {
        walked += 1;
        for inst in module.insts(block).filter(|inst| !assumed.contains(inst)) {
            if module.direct_callee(inst) == Some(callee)
                || module.call_has(inst, FunctionFlag::ReturnsTwice)
            {
                return Inlining::Never;
            }
            cost += pricer.charge(inst);
        }
        match pricer.decided(module.terminator(block)) {
            Some(target) => _ = blocks.insert(target),
            None => {
                straight &= module.successors(block).len() <= 1;
                blocks.extend(module.successors(block));
            }
        }
    }
    let threshold = match module[module.terminator(module.block_of(call))].op {
        Op::Unreachable => 0,
        _ if straight => THRESHOLD + THRESHOLD / 2,
        _ => THRESHOLD,
    };
    Inlining::Priced { cost, threshold }
}

fn call_cost(call: &Instruction) -> i64 {
    INSTRUCTION * call.operands.len() as i64 + CALL_PENALTY
}

struct Pricer<'a> {
    module: &'a Module,
    known: FxHashMap<Value, Constant>,
    returned: bool,
}

impl Pricer<'_> {
    fn look_up(&self, value: Value) -> Option<Constant> {
        self.module.constant_of(value).or_else(|| self.known.get(&value).copied())
    }

    fn decided(&self, terminator: Inst) -> Option<Block> {
        let data = &self.module[terminator];
        let condition = data.operands.first().filter(|_| !data.blocks.is_empty())?;
        Some(data.successor_for(self.look_up(*condition)?.as_int()?))
    }

    fn folded(&self, inst: Inst) -> Option<Constant> {
        let data = &self.module[inst];
        let int = |slot: usize| self.look_up(data.operands[slot])?.as_int();
        match (
            data.operands.iter().map(|&operand| self.look_up(operand)).collect::<Option<Vec<_>>>(),
            &data.op,
        ) {
            (Some(operands), _) => evaluate::fold(self.module, inst, &operands),
            (None, Op::Binary(op, _)) => evaluate::absorb(*op, int(0), int(1)),
            _ => None,
        }
    }

    fn charge(&mut self, inst: Inst) -> i64 {
        let data = &self.module[inst];
        if let Some(constant) = self.folded(inst) {
            self.known.insert(inst.into(), constant);
            return 0;
        }
        match data.op {
            Op::Jump | Op::Unreachable => 0,
            Op::Branch | Op::Switch(_) if self.decided(inst).is_some() => 0,
            Op::Switch(_) => INSTRUCTION * switch_instructions(data),
            // The first return becomes falling out of the inlined body.
            Op::Return if !std::mem::replace(&mut self.returned, true) => 0,
            Op::Call(_) if self.module.intrinsic_called(inst).is_none() => call_cost(data),
            _ if self.is_needless(data) => 0,
            _ => INSTRUCTION * i64::from(cost::of(self.module, inst).size.min(1)),
        }
    }

    /// An operation that gives back one of its operands, such as `x + 0`.
    fn is_needless(&self, data: &Instruction) -> bool {
        let Op::Binary(op, _) = data.op else { return false };
        let is_neutral = |slot: usize| {
            self.look_up(data.operands[slot])
                .and_then(Constant::as_int)
                .is_some_and(|it| evaluate::is_neutral(op, it))
        };
        is_neutral(1) || (op.is_commutative() && is_neutral(0))
    }
}

/// Roughly how many instructions a switch becomes: bit tests, a jump table, or a tree of tests.
fn switch_instructions(switch: &Instruction) -> i64 {
    let values = || switch.cases().map(|(value, _)| i128::from(value.signed()));
    let cases = values().count() as i64;
    let span = values().max().zip(values().min()).map_or(0, |(high, low)| high - low + 1);
    let targets = switch.cases().map(|(_, target)| target).collect::<FxHashSet<_>>().len();
    let bit_tests = span <= 64 && matches!((targets, cases), (1, 3..) | (2, 5..) | (3, 6..));
    1 + match cases {
        _ if bit_tests => 2,
        ..=3 => 2 * cases,
        _ if span <= i128::from(cases) * 10 => span as i64 + 4,
        _ => 2 * (3 * cases / 2 - 1),
    }
}
