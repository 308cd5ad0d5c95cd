//! What holds after an event: the IR, and the working data of the pass that was running.
//!
//! All of it is copied from the events. Nothing here works out a fact of its own.

mod backend;
mod promotion;
mod renaming;
mod solving;
mod specializing;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

pub use self::backend::{Backend, Home};
pub use self::specializing::{Saving, Verdict};
use self::{
    promotion::Promotion, renaming::Renaming, solving::Solving, specializing::Specializing,
};
use super::Spot;
use crate::events::Event;
use crate::ir::{Edit, Func, Module};
use crate::settings::Pass;

#[derive(Clone, Debug)]
pub struct State {
    /// What the last event removed is still here, so that it can be shown going.
    pub module: Module,
    removals: Vec<Edit>,
    pub pass: Pass,
    pub focus: Option<Spot>,
    /// The function of the latest event that had one.
    pub func: Option<Func>,
    /// How many events of each kind this pass has had.
    tally: BTreeMap<&'static str, usize>,
    // Checkpoints share those that are not changing.
    pub promotion: Rc<Promotion>,
    pub renaming: Rc<Renaming>,
    pub solving: Rc<Solving>,
    pub specializing: Rc<Specializing>,
    pub backend: Rc<Backend>,
}

impl State {
    pub(super) fn new(module: Module) -> State {
        let (removals, focus, tally, promotion, renaming, solving, specializing, backend) =
            Default::default();
        let func = module.definitions().next();
        let pass = Pass::Mem2Reg;
        State {
            module,
            removals,
            pass,
            focus,
            func,
            tally,
            promotion,
            renaming,
            solving,
            specializing,
            backend,
        }
    }

    pub(super) fn apply(&mut self, event: &Event, edits: &[Edit]) {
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
        match event {
            Event::Began(pass) => {
                (self.pass, self.tally) = (*pass, BTreeMap::new());
                match pass.algorithm() {
                    Pass::Mem2Reg => self.promotion = Rc::default(),
                    Pass::Predicates => self.renaming = Rc::default(),
                    Pass::Sccp => self.solving = Rc::default(),
                    _ => {}
                }
            }
            Event::Ssa(event) => Rc::make_mut(&mut self.promotion).apply(event),
            Event::Predicates(event) => Rc::make_mut(&mut self.renaming).apply(event),
            Event::Solver(event) => Rc::make_mut(&mut self.solving).apply(&self.module, event),
            Event::Specialize(event) => Rc::make_mut(&mut self.specializing).apply(event),
            Event::Backend(event) => Rc::make_mut(&mut self.backend).apply(event),
            // The other passes have no working data to show but the IR.
            _ => {}
        }
        *self.tally.entry(event.kind()).or_default() += 1;
        self.focus = self.focus_of(event);
        let mut known =
            self.focus.and_then(|spot| spot.function(&self.module)).into_iter().chain(self.func);
        self.func = known
            .find(|&func| self.module.is_defined(func))
            .or_else(|| self.module.definitions().next());
    }

    /// The module without what the last event removed.
    pub fn settled(&self) -> Cow<'_, Module> {
        let mut module = Cow::Borrowed(&self.module);
        self.removals.iter().for_each(|removal| module.to_mut().apply(removal.clone()));
        module
    }

    /// How many events of these kinds the pass has had so far.
    pub fn count(&self, kinds: &[&str]) -> usize {
        kinds.iter().filter_map(|kind| self.tally.get(kind)).sum()
    }
}
