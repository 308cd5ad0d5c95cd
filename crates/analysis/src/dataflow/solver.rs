//! Solves any dataflow problem: visits blocks, and applies each one's equations, until all of them hold.
//!
//! Every fact starts as the most hopeful one. A visit can only move it one way, and it can move only
//! so far, so this ends. The order of the visits changes how many there are, but never the result.
//!
//! Kildall, "A Unified Approach to Global Program Optimization", 1973.

use phistep_ir::ids::Arena;

use super::{Direction, Graph, Node, Turn, Worklist};

pub fn solve<P: Problem, Stop>(
    graph: &Graph,
    problem: &P,
    mut worklist: Worklist,
    mut watch: impl FnMut(Visit<P::Fact>) -> Result<(), Stop>,
) -> Result<Arena<Node, Facts<P::Fact>>, Stop> {
    let (direction, start, boundary) = (problem.direction(), problem.start(), problem.boundary());
    let mut all = graph.table(Facts { before: start.clone(), after: start.clone() });
    while let Some((turn, node)) = worklist.take() {
        let mut before =
            if graph.is_boundary(node, direction) { &boundary } else { &start }.clone();
        for &source in graph.sources(node, direction) {
            problem.meet(&mut before, &all[source].after);
        }
        problem.add_from_phis(node, &mut before);
        let after = problem.transfer(node, &before);
        let has_changed = after != all[node].after;
        let targets = graph.targets(node, direction);
        let queued = if has_changed { worklist.add(targets) } else { Vec::new() };
        all[node] = Facts { before, after };
        watch(Visit { node, turn, facts: all[node].clone(), has_changed, queued })?;
    }
    Ok(all)
}

pub trait Problem {
    type Fact: Clone + PartialEq;

    fn direction(&self) -> Direction;

    /// What holds where the function begins or, going backward, where it ends.
    fn boundary(&self) -> Self::Fact;

    /// What is assumed of a block until it is visited. To meet with it changes nothing.
    fn start(&self) -> Self::Fact;

    /// Makes `fact` what holds where its path and the other's come together.
    fn meet(&self, fact: &mut Self::Fact, other: &Self::Fact);

    /// In SSA form, what a phi takes from a block is live where that block ends. Only liveness has such facts.
    fn add_from_phis(&self, _node: Node, _fact: &mut Self::Fact) {}

    /// What holds on the far side of a block.
    fn transfer(&self, node: Node, before: &Self::Fact) -> Self::Fact;
}

/// On the two sides of a block. Going forward, `before` is IN and `after` is OUT; going backward, it
/// is the other way round.
#[derive(Clone, Debug, PartialEq)]
pub struct Facts<Fact> {
    pub before: Fact,
    pub after: Fact,
}

#[derive(Clone, Debug)]
pub struct Visit<Fact> {
    pub node: Node,
    pub turn: Turn,
    pub facts: Facts<Fact>,
    /// Whether `after` has, which is all that other blocks look at.
    pub has_changed: bool,
    /// What that has added to the worklist.
    pub queued: Vec<(Turn, Node)>,
}
