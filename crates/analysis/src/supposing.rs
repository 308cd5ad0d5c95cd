//! What a stretch of code would compute if some of its values were certain constants. Jump threading and
//! unrolling ask this before they copy anything, to learn what a copy would cost.

use phistep_ir::{Constant, Inst, Module, Op, Value, evaluate};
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

    /// Goes past an instruction, and says whether a copy of it would leave any code.
    pub fn pass(&mut self, module: &Module, inst: Inst) -> bool {
        let data = &module[inst];
        if data.is_phi() || data.op == Op::Jump || self.0.contains_key(&inst.into()) {
            return false;
        }
        let operands: Option<Vec<Constant>> =
            data.operands.iter().map(|&operand| self.constant(module, operand)).collect();
        if let Some(operands) = operands {
            if data.is_plain_branch() {
                return false;
            }
            if let Some(result) = evaluate::fold(module, inst, &operands) {
                self.suppose(inst, result);
                return false;
            }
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
