//! The textbook's names for SSA values: `x₁`, `x₂`, ..., in the order in which they stand in the function.

use rustc_hash::FxHashMap;

use super::Recording;
use crate::analysis::slots;
use crate::events::{Event, predicates, ssa};
use crate::ir::printer::{Subscripts, subscripted};
use crate::ir::{Edit, Inst, Value};
use crate::runtime::Routine;
use crate::settings::{Notation, Pass};
use crate::state::State;

impl Recording {
    /// `None` in LLVM's notation.
    pub fn subscripts(&self) -> Option<&Subscripts> {
        let is_wanted = self.settings.notation == Notation::Textbook;
        is_wanted.then(|| self.subscripts.get_or_init(|| self.find_subscripts()))
    }

    fn find_subscripts(&self) -> Subscripts {
        let (mut names, mut state) = (Subscripts::default(), State::new(self.start.clone()));
        // The variable that each value was first given to, and how many copies each name has had.
        let mut variables: FxHashMap<Inst, Inst> = FxHashMap::default();
        let mut copies: FxHashMap<Value, usize> = FxHashMap::default();
        for (index, event) in self.events().iter().enumerate() {
            state.apply(event, self.edits(index));
            match *event {
                Event::Ssa(
                    ssa::Event::StoreRemoved { variable, value: Value::Inst(value), .. }
                    | ssa::Event::PhiPlaced { variable, phi: value, .. },
                ) => _ = variables.entry(value).or_insert(variable),
                Event::Ssa(ssa::Event::SlotsRemoved { func, .. }) if state.run.number == 1 => {
                    let mut counts: FxHashMap<Inst, usize> = FxHashMap::default();
                    for inst in state.module.insts_of(func) {
                        let Some(&slot) = variables.get(&inst) else { continue };
                        // Bril's `main` reads its parameters from the command line.
                        let is_parameter = Routine::called_by(&state.module, inst)
                            .is_some_and(Routine::gives_argument);
                        let count = counts.entry(slot).or_default();
                        *count += usize::from(!is_parameter);
                        names.insert(
                            inst,
                            subscripted(&slots::variable_name(&state.module, slot), *count),
                        );
                    }
                }
                Event::Predicates(predicates::Event::CopyMade { copy, .. })
                    if let Some(subject) = state.renaming.subject =>
                {
                    let name = match subject {
                        Value::Param(param) => {
                            Some(subscripted(&state.module[param].name.as_text(), 0))
                        }
                        _ => subject.as_inst().and_then(|it| names.get(&it).cloned()),
                    };
                    let count = copies.entry(subject).or_default();
                    *count += 1;
                    names.extend(name.map(|name| (copy, format!("{name}.{count}"))));
                }
                _ => {}
            }
            // A clone keeps its original's names. Inlined code would clash with its caller's.
            for edit in self.edits(index).iter().filter(|_| state.run.pass != Pass::INLINE) {
                if let Edit::Descends(new, old) = *edit
                    && let Some(name) = names.get(&old)
                {
                    names.insert(new, name.clone());
                }
            }
        }
        names
    }
}
