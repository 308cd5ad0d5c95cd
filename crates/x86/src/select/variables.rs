//! Keeps each variable in one temporary, for `--as-written`.
//!
//! A textbook allocates registers for a program's own variables, without SSA form. Here a variable that is still in
//! a stack slot becomes a temporary that may be assigned many times. A load reads that temporary, and an instruction
//! whose result is stored at once writes to it, so that `a = b + c` is one operation on `a`, `b` and `c`.

use phistep_analysis::slots;
use phistep_ir::{Inst, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::{Selection, Selector};
use crate::machine::{Class, Operand, Operation, Temp, TempInfo};

impl Selector<'_> {
    pub(super) fn give_variables_temporaries(&mut self) {
        for slot in slots::sort(self.module, self.func).0 {
            if let Some(ty @ (Type::Int(..=64) | Type::Ptr | Type::Float | Type::Double)) =
                slots::scalar_in(self.module, slot)
            {
                let info =
                    TempInfo { class: Class::of(ty), bytes: 8, value: None, variable: Some(slot) };
                self.variables.insert(slot, self.code.temps.push(info));
            }
        }
    }

    /// Selects the slot of a variable, or a load or a store of one. Returns `None` for any other instruction.
    pub(super) fn select_variable(&mut self, inst: Inst) -> Option<Selection> {
        let slot = slots::accessed_by(self.module, inst).unwrap_or(inst);
        let variable = *self.variables.get(&slot)?;
        let (to, from) = match self.module[inst].op {
            Op::Load(_) if self.is_used_before_assignment(inst, slot) => {
                self.temps.insert(inst.into(), [variable].into());
                return Some(Selection::Variable);
            }
            Op::Load(_) => (self.temps_of(inst.into())[0], Operand::Temp(variable)),
            Op::Store(_) => {
                // The remembered quotient may be one of the variable's old value.
                self.quotient = None;
                (variable, self.operand(self.module[inst].operands[0]))
            }
            _ => return Some(Selection::Variable),
        };
        if from == Operand::Temp(to) {
            return Some(Selection::Variable);
        }
        self.emit(Operation::Copy, [to], [from]);
        Some(Selection::Plain)
    }

    /// Whether a load, and all that is computed from it, is used up before the variable is assigned or the block
    /// ends. What is computed from it counts too, since a comparison or an address is selected where it is used.
    fn is_used_before_assignment(&self, load: Inst, slot: Inst) -> bool {
        let module = self.module;
        let (mut derived, mut uses_left) =
            (FxHashSet::from_iter([Value::from(load)]), module.users(load).count());
        let mut inst = load;
        while uses_left > 0 {
            let is_assignment = matches!(module[inst].op, Op::Store(_))
                && slots::accessed_by(module, inst) == Some(slot);
            let Some(next) = module.next_inst(inst).filter(|_| !is_assignment) else {
                return false;
            };
            inst = next;
            let uses = module[inst].operands.iter().filter(|it| derived.contains(it)).count();
            if uses > 0 {
                derived.insert(inst.into());
                uses_left = uses_left - uses + module.users(inst).count();
            }
        }
        true
    }

    /// If an instruction's result is only stored in a variable, and at once, it is computed in that variable.
    pub(super) fn assign_directly(&mut self, inst: Inst) {
        if let Some(store) = self.module.next_inst(inst) {
            self.compute_in_variable(inst.into(), store);
        }
    }

    /// The same for each parameter that is stored when the function begins.
    pub(super) fn receive_in_variables(&mut self) {
        let module = self.module;
        for inst in module.insts(module.entry(self.func)) {
            match (&module[inst].op, module[inst].operands.first()) {
                (Op::Store(_), Some(&param @ Value::Param(_))) => {
                    self.compute_in_variable(param, inst)
                }
                (Op::Alloca { .. }, _) => {}
                _ => break,
            }
        }
    }

    fn compute_in_variable(&mut self, value: Value, store: Inst) {
        let (module, data) = (self.module, &self.module[store]);
        let stores_it = matches!(data.op, Op::Store(_)) && data.operands[0] == value;
        let variable = slots::accessed_by(module, store).and_then(|slot| self.variables.get(&slot));
        let (Some(&variable), Some(&[temp])) = (variable, self.temps.get(&value).map(|it| &it[..]))
        else {
            return;
        };
        if stores_it && module.users(value).count() == 1 && self.rename_result(temp, variable) {
            self.temps.insert(value, [variable].into());
        }
    }

    /// Renames a temporary that the code since the last event only writes, unless that code needs the variable later.
    fn rename_result(&mut self, temp: Temp, variable: Temp) -> bool {
        let is_variable = self.code.temps[temp].variable.is_some();
        let new = self.code.insts_since(self.reported);
        let mentions = |temp, position: usize| {
            new[position].results.contains(&temp) || new[position].reads().any(|it| it == temp)
        };
        let positions = Vec::from_iter((0..new.len()).filter(|&position| mentions(temp, position)));
        let &[writer] = &positions[..] else { return false };
        let is_needed = new[writer].results.contains(&variable)
            || (writer + 1..new.len()).any(|later| mentions(variable, later));
        let Some(result) = new[writer].results.iter_mut().find(|it| **it == temp) else {
            return false;
        };
        if !is_needed && !is_variable {
            *result = variable;
        }
        *result == variable
    }
}
