//! Which value each variable holds, within one block. Only code that is not in SSA form needs this.

use std::collections::VecDeque;

use phistep_ir::{Inst, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub struct Variables {
    /// For each variable's slot, its value.
    values: FxHashMap<Inst, Value>,
    /// For each value, the variables that hold it, in the order in which they got it.
    holders: FxHashMap<Value, VecDeque<Inst>>,
}

impl Variables {
    pub fn assign(&mut self, slot: Inst, value: Value) {
        if self.value_of(slot) != Some(value) {
            self.forget(slot);
            self.values.insert(slot, value);
            self.holders.entry(value).or_default().push_back(slot);
        }
    }

    pub fn forget(&mut self, slot: Inst) {
        if let Some(old) = self.values.remove(&slot) {
            self.holders.entry(old).or_default().retain(|&holder| holder != slot);
        }
    }

    pub fn value_of(&self, slot: Inst) -> Option<Value> {
        self.values.get(&slot).copied()
    }

    /// The first of these is the value's *canonical variable*.
    pub fn holding(&self, value: Value) -> impl Iterator<Item = Inst> {
        self.holders.get(&value).into_iter().flatten().copied()
    }
}
