//! All that a pass is given.

use phistep_analysis::Analyses;
use phistep_ir::{Block, Func, Inst, Module, Source, Value};

use crate::settings::Settings;
use crate::{Log, TypeMap};

pub struct Context<'a> {
    pub module: Module,
    pub source: &'a Source,
    pub settings: &'a Settings,
    /// A pass edits the module through this, and reports to it.
    pub log: Log,
    pub analyses: Analyses,
    /// What a pass leaves for a later one, such as the solver's solution.
    pub results: TypeMap,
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
            results: TypeMap::default(),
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

/// Something on a solver's worklist. Which kinds there are depends on the worklist's design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// One of its operands has changed.
    Instruction(Inst),
    /// The value's users have yet to hear of it. `overdefined` ones have a list of their own.
    Changed { value: Value, overdefined: bool },
    /// It has become executable, and waits for its first walk.
    Block(Block),
    /// A further edge into a block that was executable already.
    Edge { from: Block, to: Block },
}

impl Item {
    /// It is about where control goes, and not about a value.
    pub fn is_for_control(self) -> bool {
        matches!(self, Item::Block(_) | Item::Edge { .. })
    }
}
