//! The replayed state after an event: the IR, and the working data of the passes.
//!
//! The state is copied entirely from the events. Nothing here computes a fact of its own.

use std::borrow::Cow;

use phistep_analysis::Cells;
use phistep_ir::{Edit, Func, Module, Span, Spot};

use crate::{Event, Run, TypeMap};

#[derive(Clone)]
pub struct State {
    /// The IR. It still contains what the last event removed, so that the removal can be shown.
    pub module: Module,
    removals: Vec<Edit>,
    pub run: Run,
    pub focus: Option<Spot>,
    /// The piece of the source that the last event is about.
    pub origin: Option<Span>,
    /// The function of the latest event that had one.
    pub func: Option<Func>,
    /// Each pass's working data, such as a worklist. Checkpoints share the data that has not changed between them.
    pub data: TypeMap,
}

impl State {
    /// The state before the first event, which begins `run`.
    pub fn new(module: Module, run: Run) -> State {
        let func = module.definitions().next();
        let (removals, data) = Default::default();
        State { module, removals, run, focus: None, origin: None, func, data }
    }

    pub fn apply(&mut self, event: &Event, edits: &[Edit]) {
        for removal in self.removals.drain(..) {
            self.module.apply(removal);
        }
        for edit in edits.iter().cloned() {
            match edit {
                Edit::Remove(_) | Edit::RemoveBlock(_) | Edit::RemoveSymbol(_) => {
                    self.removals.push(edit)
                }
                _ => self.module.apply(edit),
            }
        }
        if let Some(run) = event.begins() {
            self.run = run;
            (run.pass.clear_data)(&mut self.data);
        }
        event.replay(self);
        self.focus = event.focus(self);
        self.origin = event.origin().or_else(|| Some(self.focus?.span(&self.module)));
        let is_defined = |&func: &Func| self.module.is_defined(func);
        let in_focus = self.focus.and_then(|spot| spot.function(&self.module));
        let latest = in_focus.filter(is_defined).or(self.func.filter(is_defined));
        self.func = latest.or_else(|| self.module.definitions().next());
    }

    pub fn get<T: Default + 'static>(&self) -> &T {
        self.data.get()
    }

    /// The solver's current lattice values, or those from its last run.
    pub fn cells(&self) -> &Cells {
        self.data.get()
    }

    /// The module without what the last event removed.
    pub fn settled(&self) -> Cow<'_, Module> {
        let mut module = Cow::Borrowed(&self.module);
        self.removals.iter().for_each(|removal| module.to_mut().apply(removal.clone()));
        module
    }
}
