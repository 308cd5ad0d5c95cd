//! All that a pass is given.

use super::predicates::Predicates;
use super::sccp::Solution;
use crate::analysis::Analyses;
use crate::events::Log;
use crate::events::solver::Item;
use crate::ir::{Func, Module};
use crate::settings::Settings;
use crate::source::Source;

pub struct Context<'a> {
    pub module: Module,
    pub source: &'a Source,
    pub settings: &'a Settings,
    /// A pass edits the module through this, and reports to it.
    pub log: Log,
    pub analyses: Analyses,
    /// What `predicates` leaves for `sccp`.
    pub predicates: Predicates,
    /// What `sccp` leaves for `specialize` and `rewrite`.
    pub solution: Solution,
    /// What the solver is to take off its worklists first, when a student chooses the order.
    pub picks: Vec<Item>,
}

impl<'a> Context<'a> {
    pub fn new(
        module: Module,
        source: &'a Source,
        settings: &'a Settings,
        log: Log,
    ) -> Context<'a> {
        Context {
            module,
            source,
            settings,
            log,
            analyses: Analyses::default(),
            predicates: Predicates::default(),
            solution: Solution::default(),
            picks: Vec::new(),
        }
    }

    /// The functions that have a body, as a list that can be gone through while they are edited.
    pub fn definitions(&self) -> Vec<Func> {
        self.module.definitions().collect()
    }

    /// Those in which code can be moved. After a `longjmp`, control comes back by an edge that the graph lacks.
    pub fn definitions_without_setjmp(&self) -> Vec<Func> {
        self.module.definitions().filter(|&func| !self.module.may_return_twice_in(func)).collect()
    }
}
