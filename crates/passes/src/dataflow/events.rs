//! The events of the dataflow solver, whether it runs by itself or for lazy code motion.

use std::collections::BTreeMap;
use std::rc::Rc;

use phistep_analysis::dataflow::{
    Actions, Constants, Direction, Facts, Flow, GenKill, Meet, Member, Node, Set, Turn, Visit,
};
use phistep_ir::Inst;
use phistep_ir::ids::Id;

#[derive(Clone, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    Posed(Rc<Posed>),
    GenKill(Node, GenKill),
    Changed(Visit<Fact>),
    Unchanged(Visit<Fact>),
    Settled,
    Frontier(Node, Vec<Node>),
    Statement(Rc<Crossing>),
}

/// The facts on the two sides of one statement.
#[derive(Debug)]
pub struct Crossing {
    pub node: Node,
    /// The statement's position in its block, counted from 0, and its main instruction.
    pub position: usize,
    pub inst: Inst,
    pub gen_kill: Option<GenKill>,
    pub facts: Facts<Fact>,
}

/// A dataflow problem for one function, before the solver's first visit.
#[derive(Debug)]
pub struct Posed {
    pub topic: Topic,
    pub flow: Rc<Flow>,
    pub actions: Rc<Actions>,
    pub direction: Direction,
    /// `None` for constant propagation, which has its own meet operator.
    pub meet: Option<Meet>,
    pub boundary: Fact,
    pub start: Fact,
    pub waiting: BTreeMap<Turn, Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Topic {
    Liveness,
    Reaching,
    Available,
    Busy,
    Constants,
    Dominators,
    /// This topic and the next two are used only by lazy code motion.
    Anticipated,
    Later,
    Used,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Set(Set),
    Constants(Constants),
}

impl Event {
    pub fn visit(&self) -> Option<&Visit<Fact>> {
        if let Event::Changed(visit) | Event::Unchanged(visit) = self { Some(visit) } else { None }
    }
}

impl Posed {
    /// How many members a set can have, or how many variables have a lattice value.
    pub fn size(&self) -> usize {
        match self.topic {
            Topic::Liveness | Topic::Constants => self.actions.variables.len(),
            Topic::Reaching => self.actions.definitions.len(),
            Topic::Dominators => self.flow.graph.len(),
            Topic::Available | Topic::Busy | Topic::Anticipated | Topic::Later | Topic::Used => {
                self.actions.expressions.len()
            }
        }
    }

    pub fn all_members(&self) -> impl Iterator<Item = Member> + use<> {
        (0..self.size()).map(Member::new)
    }
}

impl Fact {
    pub fn as_set(&self) -> Option<&Set> {
        if let Fact::Set(set) = self { Some(set) } else { None }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Fact::Set(set) => set.bytes(),
            Fact::Constants(lattice_values) => size_of_val(&*lattice_values.0),
        }
    }
}
