//! What questions about a recording have in common, worked out when the first is asked.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;

use super::Recording;
use super::observations::Observations;
use super::outcome::Outcome;
use crate::analysis::Analyses;
use crate::analysis::checks::{self, Check};
use crate::events::{Event, ssa};
use crate::ir::{Edit, Inst, Module, Value};
use crate::narration::Narrator;
use crate::pipeline::{self, Language};
use crate::settings::{Pass, Settings};
use crate::state::State;
use crate::words::{Dialect, SourceTypes, Spelling};

pub struct Inquiry {
    pub own: Outcome,
    pub spelling: Spelling,
    pub types: SourceTypes,
    /// For each run of the solver.
    pub analyses: Vec<Analyses>,
    /// For each run of the solver: what its program did when it was run.
    pub observations: Vec<OnceCell<Observations>>,
    /// The passes that changed the code, and each run of the solver. This list is short enough to type.
    pub passes_that_mattered: Vec<Pass>,
    /// The other settings that have been tried.
    trials: RefCell<Vec<(Settings, Rc<Outcome>)>>,
}

impl Recording {
    pub fn inquiry(self: &Rc<Self>) -> &Inquiry {
        self.inquiry.get_or_init(|| {
            let own = Outcome::of(self);
            let analyses = own.solved.iter().map(|_| Analyses::default()).collect();
            let observations = own.solved.iter().map(|_| OnceCell::new()).collect();
            let (spelling, types) = self.source_terms(&own);
            Inquiry {
                passes_that_mattered: self.passes_that_mattered(),
                spelling,
                types,
                own,
                analyses,
                observations,
                trials: RefCell::default(),
            }
        })
    }

    /// Compiles with other settings, as far as the solver's last findings are put to use.
    pub fn trial(self: &Rc<Self>, settings: &Settings) -> Rc<Outcome> {
        let trials = &self.inquiry().trials;
        if let Some((_, known)) = trials.borrow().iter().find(|(tried, _)| tried == settings) {
            return known.clone();
        }
        let last = pipeline::plan(settings)
            .iter()
            .rfind(|it| it.run.pass == Pass::REWRITE)
            .map(|it| it.run);
        let outcome = Rc::new(Outcome::of(&self.again_up_to(settings.clone(), last)));
        trials.borrow_mut().push((settings.clone(), outcome.clone()));
        outcome
    }

    /// Sentences about some state of this recording, with the source's names.
    pub fn words<'a>(self: &'a Rc<Self>, state: &'a State) -> Narrator<'a> {
        let Inquiry { spelling, types, .. } = self.inquiry();
        Narrator::new(&self.source, &self.settings, state)
            .in_source_terms(spelling)
            .with_source_types(types)
    }

    /// A branch whose one way has come to stop the program only by being optimized is no check.
    pub fn check_at(self: &Rc<Self>, module: &Module, branch: Inst) -> Option<Check> {
        let (lowered, origin) = (self.lowered(), self.inquiry().own.descent.origin(branch));
        if lowered.contains_inst(origin) {
            checks::at(lowered, origin)?;
        }
        checks::at(module, branch)
    }

    /// The line of the file that an instruction belongs to. Inlined code from elsewhere goes by its call.
    pub fn line_behind(self: &Rc<Self>, inst: Inst) -> Option<usize> {
        let own = &self.inquiry().own;
        let mut places = std::iter::once(inst).chain(own.descent.calls(inst));
        places.find_map(|inst| self.source.line_of(own.last[inst].span))
    }

    /// The line of the file that an event is about.
    pub fn line_of_event(self: &Rc<Self>, index: usize) -> Option<usize> {
        self.source.line_of(self.foci()[index].0?.span(&self.inquiry().own.last))
    }

    fn passes_that_mattered(&self) -> Vec<Pass> {
        let mut passes = Vec::new();
        for turn in pipeline::order(&self.settings, |run| self.events_of(run).is_some()) {
            let (pass, mut events) = (turn.run.pass, self.events_of(turn.run).unwrap_or_default());
            let is_idle = events.is_empty() || pass.0 == "block-layout";
            if !is_idle && (pass == Pass::SCCP || events.any(|index| !self.edits(index).is_empty()))
            {
                passes.push(pass);
            }
        }
        passes
    }

    fn source_terms(&self, own: &Outcome) -> (Spelling, SourceTypes) {
        let dialect = match Language::of(Path::new(self.source.name())) {
            Some(Language::Ll) => Dialect::Ir,
            Some(Language::Rung) => Dialect::Rung,
            Some(Language::Rust) => Dialect::Rust,
            Some(Language::Bril) => Dialect::Bril,
            _ => Dialect::C,
        };
        let mut spelling = Spelling::new(&self.source, dialect);
        let mut types = SourceTypes::new(self.lowered(), dialect);
        for (index, event) in self.events().iter().enumerate() {
            let assignment = match *event {
                Event::Ssa(ssa::Event::StoreRemoved { variable, value, .. }) => {
                    Some((variable, value))
                }
                Event::Ssa(ssa::Event::PhiPlaced { variable, phi, .. }) => {
                    Some((variable, phi.into()))
                }
                _ => None,
            };
            if let Some((variable, value)) = assignment {
                types.learn(value, variable);
                if let Value::Inst(inst) = value {
                    spelling.learn(inst, &own.last[variable].name);
                }
            }
            for edit in self.edits(index) {
                if let Edit::Descends(new, old) = *edit {
                    spelling.inherit(new, old);
                    types.inherit(new, old);
                }
            }
        }
        (spelling, types)
    }
}
