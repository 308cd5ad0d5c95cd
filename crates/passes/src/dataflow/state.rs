//! The working data of the dataflow solver, for the current problem.

use std::collections::BTreeMap;
use std::rc::Rc;

use phistep_analysis::dataflow::{Direction, Facts, GenKill, Node, Turn};
use phistep_ir::Table;
use phistep_steps::State;

use super::{Crossing, Event, Fact, Posed};

#[derive(Clone, Debug)]
pub struct Flowing {
    pub posed: Rc<Posed>,
    pub gen_kill: Table<Node, Option<GenKill>>,
    /// `None` until a block is visited.
    facts: Table<Node, Option<Facts<Fact>>>,
    /// The facts that the latest visit replaced.
    pub replaced: Facts<Fact>,
    pub frontiers: Table<Node, Option<Vec<Node>>>,
    /// The statements that have been crossed, by block and position.
    pub crossings: BTreeMap<(Node, usize), Rc<Crossing>>,
    pub waiting: BTreeMap<Turn, Node>,
    pub visits: usize,
    /// The latest visit's turn on the worklist.
    pub turn: Turn,
}

/// The start of a block (IN), or its end (OUT).
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Side {
    In,
    Out,
}

impl Side {
    /// The side at which facts enter a block, and then the side at which they leave it.
    pub fn along(direction: Direction) -> [Side; 2] {
        match direction {
            Direction::Forward => [Side::In, Side::Out],
            Direction::Backward => [Side::Out, Side::In],
        }
    }
}

impl Flowing {
    /// The solver's data for the latest problem, while the pass that posed it is running.
    pub fn of(state: &State) -> Option<&Flowing> {
        state.get::<Option<Flowing>>().as_ref().filter(|_| state.run.pass.is_classical())
    }

    pub(super) fn new(posed: &Rc<Posed>) -> Flowing {
        Flowing {
            posed: posed.clone(),
            gen_kill: Table::default(),
            facts: Table::default(),
            replaced: Facts { before: posed.start.clone(), after: posed.start.clone() },
            frontiers: Table::default(),
            crossings: BTreeMap::new(),
            waiting: posed.waiting.clone(),
            visits: 0,
            turn: Turn::default(),
        }
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::GenKill(node, sets) => self.gen_kill[*node] = Some(sets.clone()),
            Event::Changed(visit) | Event::Unchanged(visit) => {
                self.replaced = self.facts_of(visit.node);
                self.facts[visit.node] = Some(visit.facts.clone());
                self.waiting.remove(&visit.turn);
                self.waiting.extend(visit.queued.iter().copied());
                self.visits += 1;
                self.turn = visit.turn;
            }
            Event::Frontier(node, frontier) => self.frontiers[*node] = Some(frontier.clone()),
            Event::Statement(it) => _ = self.crossings.insert((it.node, it.position), it.clone()),
            Event::Posed(_) | Event::Settled => {}
        }
    }

    pub fn is_visited(&self, node: Node) -> bool {
        self.facts[node].is_some()
    }

    pub fn facts_of(&self, node: Node) -> Facts<Fact> {
        let start = || Facts { before: self.posed.start.clone(), after: self.posed.start.clone() };
        self.facts[node].clone().unwrap_or_else(start)
    }

    pub fn fact(&self, node: Node, side: Side) -> Fact {
        self.on_side(self.facts_of(node), side)
    }

    /// The statements of a block that have been crossed, in the order of the text.
    pub fn crossings_in(&self, node: Node) -> impl DoubleEndedIterator<Item = &Crossing> {
        self.crossings.range((node, 0)..(node, usize::MAX)).map(|(_, crossing)| &**crossing)
    }

    pub fn on_side(&self, facts: Facts<Fact>, side: Side) -> Fact {
        if side == Side::along(self.posed.direction)[0] { facts.before } else { facts.after }
    }
}
