//! The problems whose facts are sets. A block adds some members, its *gen*, and takes others away,
//! its *kill*: after = gen ∪ (before − kill).
//!
//! Aho, Lam, Sethi and Ullman, "Compilers: Principles, Techniques, and Tools", 2nd edition, chapter 9.

use phistep_ir::ids::Arena;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Direction::{Backward, Forward};
use super::{Action, Actions, Direction, Facts, Graph, Member, Node, Problem, Set};

/// A variable is *live* where some path goes on to read it before it sets it.
pub fn liveness(actions: &Actions) -> SetProblem {
    let read = |action| if let Action::Read(variable) = action { Some(variable) } else { None };
    let problem = SetProblem::new(Backward, Meet::Union, actions.variables.len());
    let mut problem = problem.over(actions, read, |variable| vec![variable]);
    for (node, reads) in actions.read_by_phis.iter().filter(|(_, reads)| !reads.is_empty()) {
        let variables = Set::of(problem.size, reads.iter().map(|&(_, variable)| variable));
        problem.read_by_phis.insert(node, variables);
    }
    problem
}

/// A definition *reaches* as far as some path from it does not set its variable again.
pub fn reaching(actions: &Actions) -> SetProblem {
    let made =
        |action| if let Action::Write(_, definition) = action { Some(definition) } else { None };
    let problem = SetProblem::new(Forward, Meet::Union, actions.definitions.len());
    let mut problem = problem.over(actions, made, |it| actions.variables[it].definitions.clone());
    problem.boundary = Set::of(problem.size, actions.parameters.iter().copied());
    // A definition kills only the others.
    for node in problem.blocks.ids() {
        problem.blocks[node].kill =
            problem.blocks[node].kill.without(&problem.blocks[node].generate);
    }
    problem
}

/// An expression is *available* where every path has computed it since its operands were last set.
pub fn available(actions: &Actions) -> SetProblem {
    of_expressions(actions, Forward)
}

/// An expression is *very busy* where every path goes on to compute it before it sets an operand.
pub fn busy(actions: &Actions) -> SetProblem {
    of_expressions(actions, Backward)
}

fn of_expressions(actions: &Actions, direction: Direction) -> SetProblem {
    let computed = |action| if let Action::Evaluate(it) = action { Some(it) } else { None };
    let problem = SetProblem::new(direction, Meet::Intersection, actions.expressions.len());
    problem.over(actions, computed, |variable| actions.variables[variable].expressions.clone())
}

/// A block *dominates* another if every path from the entry to the end of the other goes through it.
pub fn dominators(graph: &Graph) -> SetProblem {
    let mut problem = SetProblem::new(Forward, Meet::Intersection, graph.len());
    for node in graph.nodes() {
        let generate = Set::of(graph.len(), [node.into()]);
        problem.blocks.push(GenKill { generate, kill: problem.boundary.clone() });
    }
    problem
}

/// A block is in the *frontier* of each that dominates one of its predecessors, but does not strictly
/// dominate the block itself.
pub fn frontiers(graph: &Graph, dominators: &Arena<Node, Facts<Set>>) -> Arena<Node, Vec<Node>> {
    let mut frontiers = graph.table(Vec::new());
    for join in graph.nodes() {
        let mut above = Set::empty(graph.len());
        for &predecessor in &graph.predecessors[join] {
            above = above.union(&dominators[predecessor].after);
        }
        for member in above.without(&dominators[join].before).members() {
            frontiers[member.into()].push(join);
        }
    }
    frontiers
}

pub struct SetProblem {
    pub direction: Direction,
    pub meet: Meet,
    /// How many members there can be.
    pub size: usize,
    pub boundary: Set,
    pub blocks: Arena<Node, GenKill>,
    read_by_phis: FxHashMap<Node, Set>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meet {
    /// It is enough that something holds on some path.
    Union,
    /// It must hold on every path.
    Intersection,
}

#[derive(Clone, Debug)]
pub struct GenKill {
    /// Rust keeps the word `gen` for itself.
    pub generate: Set,
    pub kill: Set,
}

impl Problem for SetProblem {
    type Fact = Set;

    fn direction(&self) -> Direction {
        self.direction
    }

    fn boundary(&self) -> Set {
        self.boundary.clone()
    }

    fn start(&self) -> Set {
        match self.meet {
            Meet::Union => Set::empty(self.size),
            Meet::Intersection => Set::full(self.size),
        }
    }

    fn meet(&self, fact: &mut Set, other: &Set) {
        *fact = match self.meet {
            Meet::Union => fact.union(other),
            Meet::Intersection => fact.intersection(other),
        }
    }

    fn add_from_phis(&self, node: Node, fact: &mut Set) {
        if let Some(variables) = self.read_by_phis.get(&node) {
            *fact = fact.union(variables);
        }
    }

    fn transfer(&self, node: Node, before: &Set) -> Set {
        self.blocks[node].generate.union(&before.without(&self.blocks[node].kill))
    }
}

impl SetProblem {
    /// It has no blocks yet, and nothing holds at the boundary.
    pub fn new(direction: Direction, meet: Meet, size: usize) -> SetProblem {
        SetProblem {
            direction,
            meet,
            size,
            boundary: Set::empty(size),
            blocks: Arena::default(),
            read_by_phis: FxHashMap::default(),
        }
    }

    /// Works out each block's gen and kill from what an action generates, and from what is killed when a
    /// variable is set.
    fn over(
        mut self,
        actions: &Actions,
        generated_by: impl Fn(Action) -> Option<Member>,
        killed_with: impl Fn(Member) -> Vec<Member>,
    ) -> SetProblem {
        for node in actions.blocks.ids() {
            let (mut generate, mut kill) = (Set::empty(self.size), Set::empty(self.size));
            let mut written = FxHashSet::default();
            // Against the flow, so that each action finds in `kill` what will not get to the far side.
            for (_, action) in actions.against(node, self.direction) {
                if let Some(member) = generated_by(action).filter(|&it| !kill.contains(it)) {
                    generate.insert(member);
                }
                if let Action::Write(variable, _) = action
                    && written.insert(variable)
                {
                    for member in killed_with(variable) {
                        kill.insert(member);
                    }
                }
            }
            self.blocks.push(GenKill { generate, kill });
        }
        self
    }
}
