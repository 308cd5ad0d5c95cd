//! Lets a recursive function be specialized on a number that it is given by address.
//!
//! A slot on the stack is no constant, but if it only ever holds one, and the callee only reads it,
//! a constant global does as well.

use super::Specializer;
use crate::events::specialize::Event;
use crate::ir::{Constant, Func, GlobalVariable, Inst, Linkage, Op, Type, Use, ValueFlag};

impl Specializer<'_> {
    pub(super) fn promote_stack_values(&mut self, func: Func) {
        if !self.calls_itself(func) {
            return;
        }
        for call in self.live_calls(func) {
            for slot in 0..self.module.params(func).len() {
                let Some(constant) = self.stack_value(call, slot) else { continue };
                self.promoted += 1;
                let variable = GlobalVariable {
                    name: self.symbols.fresh(&format!("specialized.arg.{}", self.promoted)),
                    linkage: Linkage::Internal,
                    ty: self.module.type_of_constant(constant),
                    constant: true,
                    unnamed_address: false,
                    initializer: Some(constant),
                    alignment: None,
                    span: self.module[call].span,
                };
                let mut editor = self.log.edit(self.module);
                let global = editor.add_global(variable);
                editor.set_operand(Use::new(call, slot), global.into());
                self.log.note(|| Event::StackValuePromoted { call, global });
            }
        }
    }

    fn stack_value(&self, call: Inst, slot: usize) -> Option<Constant> {
        let module = &*self.module;
        let only_read = module.argument_attributes(call, slot).flags.contains(ValueFlag::ReadOnly);
        let address = module[call].operands[slot];
        let Op::Alloca { ty: ty @ Type::Int(_), .. } =
            module.definition(address).filter(|_| only_read)?.op
        else {
            return None;
        };
        let others: Vec<Use> =
            module.uses(address).filter(|&place| place != Use::new(call, slot)).collect();
        let &[store] = others.as_slice() else { return None };
        let stores_whole = store.slot() == 1 && module.plain_access(store) == Some(ty);
        stores_whole.then(|| self.usable_constant(module[store.user].operands[0]).ok())?
    }
}
