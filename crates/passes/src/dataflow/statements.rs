//! The sets between statements, for `--per-statement`.
//!
//! The solver keeps facts only at the ends of blocks. Once it has reached the fixed point, one walk through each
//! block gives the rest: it starts from the fact that flows in, and applies each statement's transfer function.

use std::rc::Rc;

use phistep_analysis::dataflow::{
    Actions, Constants, Direction, Facts, GenKill, Node, Problem, Propagation, SetProblem,
    Statement,
};
use phistep_ir::Diagnostic;
use phistep_ir::ids::{Arena, Id};

use super::{Crossing, Event, Fact, Sets, Study};

impl Study<'_, '_> {
    /// `pose` makes the problem that was solved. Here each statement takes the place of a block in it.
    pub(super) fn cross_statements(
        &mut self,
        sets: &Sets,
        pose: fn(&Actions) -> SetProblem,
    ) -> Result<(), Diagnostic> {
        let blocks =
            self.statements(self.actions.definitions.len().max(self.actions.expressions.len()))?;
        let problem = pose(&self.actions.by_statement(&blocks));
        let mut first = 0;
        for (node, statements) in blocks.iter() {
            let mut order = Vec::from_iter(0..statements.len());
            if problem.direction == Direction::Backward {
                order.reverse();
            }
            let mut before = sets[node].before.clone();
            for position in order {
                let own = Node::new(first + position);
                let after = problem.transfer(own, &before);
                let facts = Facts { before: Fact::Set(before), after: Fact::Set(after.clone()) };
                self.note(node, statements, position, Some(problem.blocks[own].clone()), facts);
                before = after;
            }
            first += statements.len();
        }
        Ok(())
    }

    pub(super) fn cross_with_constants(
        &mut self,
        facts: &Arena<Node, Facts<Constants>>,
    ) -> Result<(), Diagnostic> {
        for (node, statements) in self.statements(self.flow.variables.len())?.iter() {
            let problem = Propagation { module: &self.context.module, flow: &self.flow };
            let mut points = vec![facts[node].before.clone()];
            problem.walk(node, &facts[node].before, |inst, fact| {
                if statements.get(points.len() - 1).is_some_and(|next| next.main() == inst) {
                    points.push(fact.clone());
                }
            });
            for (position, pair) in points.windows(2).enumerate() {
                let [before, after] = [0, 1].map(|it| Fact::Constants(pair[it].clone()));
                self.note(node, statements, position, None, Facts { before, after });
            }
        }
        Ok(())
    }

    /// A statement is dominated by the same blocks as its own block.
    pub(super) fn cross_with_dominators(&mut self, sets: &Sets) -> Result<(), Diagnostic> {
        for (node, statements) in self.statements(self.flow.graph.len())?.iter() {
            for position in 0..statements.len() {
                let [before, after] = [(); 2].map(|()| Fact::Set(sets[node].after.clone()));
                self.note(node, statements, position, None, Facts { before, after });
            }
        }
        Ok(())
    }

    fn statements(&self, members: usize) -> Result<Arena<Node, Vec<Statement>>, Diagnostic> {
        let nodes = self.flow.graph.nodes();
        let blocks: Arena<Node, _> =
            nodes.map(|node| self.flow.statements(&self.context.module, node)).collect();
        let count = blocks.iter().map(|(_, statements)| statements.len()).sum();
        self.admit_table(
            (count, "statements"),
            (members.max(self.flow.variables.len()), "entries for each"),
        )?;
        Ok(blocks)
    }

    fn note(
        &mut self,
        node: Node,
        statements: &[Statement],
        position: usize,
        gen_kill: Option<GenKill>,
        facts: Facts<Fact>,
    ) {
        let inst = statements[position].main();
        let crossing = Crossing { node, position, inst, gen_kill, facts };
        self.context.log.note(|| Event::Statement(Rc::new(crossing)));
    }
}
