//! What a stretch of code would compute if some of its values were certain constants. The passes that copy
//! code ask this first, to learn what a copy would cost. Those on switches ask what each case gives.

use phistep_ir::{Block, Constant, Inst, Module, Op, Value, evaluate};
use rustc_hash::FxHashMap;

use crate::algebra::{self, Term};

#[derive(Default)]
pub struct Supposition(FxHashMap<Value, Constant>);

impl Supposition {
    pub fn suppose(&mut self, value: impl Into<Value>, constant: Constant) {
        self.0.insert(value.into(), constant);
    }

    pub fn constant(&self, module: &Module, value: Value) -> Option<Constant> {
        self.0.get(&value).copied().or_else(|| module.constant_of(value))
    }

    /// The result of an instruction whose operands are all constants. From now on it is supposed.
    pub fn fold(&mut self, module: &Module, inst: Inst) -> Option<Constant> {
        let operands = module[inst].operands.iter().map(|&operand| self.constant(module, operand));
        let result = evaluate::fold(module, inst, &operands.collect::<Option<Vec<_>>>()?)?;
        self.suppose(inst, result);
        Some(result)
    }

    /// Where a branch or a switch goes, if its condition is a constant.
    pub fn successor(&self, module: &Module, terminator: Inst) -> Option<Block> {
        let data = &module[terminator];
        let condition = data.operands.first().filter(|_| data.is_plain_branch())?;
        Some(data.successor_for(self.constant(module, *condition)?.as_int()?))
    }

    /// Goes past an instruction, and says whether a copy of it would leave any code.
    pub fn pass(&mut self, module: &Module, inst: Inst) -> bool {
        let data = &module[inst];
        if data.is_phi() || data.op == Op::Jump || self.0.contains_key(&inst.into()) {
            return false;
        }
        if self.successor(module, inst).is_some() || self.fold(module, inst).is_some() {
            return false;
        }
        let is_known = |&index: &Value| self.constant(module, index).is_some();
        if let Op::ElementPointer(..) = data.op {
            return !data.operands[1..].iter().all(is_known);
        }
        match algebra::simplify(module, inst, &|value| self.constant(module, value)?.as_int()) {
            Some((_, Term::Int(int))) => self.suppose(inst, Constant::Int(int)),
            Some((_, Term::Value(_))) => {}
            _ => return true,
        }
        false
    }
}
