//! What holds after an event: the IR, and the working data of the pass that was running.
//!
//! All of it is copied from the events. Nothing here works out a fact of its own.

mod backend;
mod flowing;
mod focus;
mod promotion;
mod renaming;
mod solving;
mod specializing;

use std::borrow::Cow;
use std::rc::Rc;

pub use self::backend::{Backend, Home};
pub use self::flowing::{Flowing, Side};
pub use self::specializing::{Saving, Verdict};
use self::{
    promotion::Promotion, renaming::Renaming, solving::Solving, specializing::Specializing,
};
use crate::events::{Event, dataflow};
use crate::ir::{Edit, Func, Module, Spot};
use crate::settings::{Pass, Run};

#[derive(Clone, Debug)]
pub struct State {
    /// What the last event removed is still here, so that it can be shown going.
    pub module: Module,
    removals: Vec<Edit>,
    pub run: Run,
    pub focus: Option<Spot>,
    /// The function of the latest event that had one.
    pub func: Option<Func>,
    // Checkpoints share those that are not changing.
    pub flowing: Option<Rc<Flowing>>,
    pub promotion: Rc<Promotion>,
    pub renaming: Rc<Renaming>,
    pub solving: Rc<Solving>,
    pub specializing: Rc<Specializing>,
    pub backend: Rc<Backend>,
}

impl State {
    pub fn new(module: Module) -> State {
        let func = module.definitions().next();
        State {
            module,
            removals: Vec::new(),
            run: Pass::MEM2REG.into(),
            focus: None,
            func,
            flowing: None,
            promotion: Rc::default(),
            renaming: Rc::default(),
            solving: Rc::default(),
            specializing: Rc::default(),
            backend: Rc::default(),
        }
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
        match event {
            Event::Began(run) => {
                self.run = *run;
                self.flowing = None;
                match run.pass {
                    Pass::MEM2REG => self.promotion = Rc::default(),
                    Pass::PREDICATES => self.renaming = Rc::default(),
                    Pass::SCCP => self.solving = Rc::default(),
                    _ => {}
                }
            }
            Event::Dataflow(event) => match (&**event, &mut self.flowing) {
                (dataflow::Event::Posed(posed), _) => {
                    self.flowing = Some(Flowing::new(posed).into())
                }
                (_, Some(flowing)) => Rc::make_mut(flowing).apply(event),
                (_, None) => unreachable!("a problem is posed before it is solved"),
            },
            Event::Ssa(event) => Rc::make_mut(&mut self.promotion).apply(event),
            Event::Predicates(event) => Rc::make_mut(&mut self.renaming).apply(event),
            Event::Solver(event) => Rc::make_mut(&mut self.solving).apply(&self.module, event),
            Event::Specialize(event) => Rc::make_mut(&mut self.specializing).apply(event),
            Event::Backend(event) => Rc::make_mut(&mut self.backend).apply(event),
            // The other passes have no working data to show but the IR.
            Event::Ended(_) | Event::Other(_) => {}
        }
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
}
