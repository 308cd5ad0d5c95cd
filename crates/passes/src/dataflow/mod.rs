//! Runs the dataflow solver on a function, and reports each of its steps.
//!
//! The pass `dataflow` runs the solver for `--analysis`. It does not change the code.

mod events;
pub mod listing;
pub mod members;
pub(crate) mod panes;
pub mod sentences;
mod state;
mod statements;

use std::collections::VecDeque;
use std::rc::Rc;

use phistep_analysis::dataflow::{
    self, Actions, Analysis, Facts, Flow, MAX_TABLE, Meet, Node, Problem, Propagation, Set,
    SetProblem, Visit, Worklist, problems,
};
use phistep_ir::ids::Arena;
use phistep_ir::{Diagnostic, printable};
use phistep_steps::{CodeForm, Context, Item, Log, Pass};

pub use self::events::*;
pub use self::state::{Flowing, Side};

/// The limit on the total size of the facts that one run of a pass computes.
const MAX_MEGABYTES: usize = 400;
/// The bytes that each visit is charged, in addition to its facts.
const VISIT_BYTES: usize = 200;

pub static PASS: Pass = Pass {
    panes: panes::all,
    code_form: CodeForm::Statements(listing::flow),
    ..Pass::fallible("dataflow", run, &sentences::STORY)
};

fn run(context: &mut Context<'_>) -> Result<(), Diagnostic> {
    // The analysis changes nothing, so it is only worth running if its steps are recorded.
    let Some(analysis) = context.settings.analysis.filter(|_| context.log.is_recording()) else {
        return Ok(());
    };
    let mut spent = 0;
    for func in context.definitions() {
        if !context.source.is_in_library(context.module[func].span) {
            let flow = Flow::with_values(&context.module, func);
            Study::new(context, flow, &mut spent).analyse(analysis)?;
        }
    }
    Ok(())
}

/// The dataflow analyses of one function.
pub struct Study<'a, 'c> {
    pub context: &'a mut Context<'c>,
    pub flow: Rc<Flow>,
    pub actions: Rc<Actions>,
    /// How many bytes of facts have been computed so far.
    spent: &'a mut usize,
}

pub type Sets = Arena<Node, Facts<Set>>;

impl<'a, 'c> Study<'a, 'c> {
    pub fn new(context: &'a mut Context<'c>, flow: Flow, spent: &'a mut usize) -> Self {
        let flow = Rc::new(flow);
        let actions = Rc::new(Actions::new(&context.module, &flow, context.source));
        Study { context, flow, actions, spent }
    }

    fn analyse(&mut self, analysis: Analysis) -> Result<(), Diagnostic> {
        let (flow, actions) = (self.flow.clone(), self.actions.clone());
        match analysis {
            Analysis::Liveness | Analysis::Constants => {
                self.admit(flow.variables.len(), "variables")
            }
            Analysis::Reaching => self.admit(actions.definitions.len(), "definitions"),
            Analysis::Available | Analysis::Busy => {
                self.admit(actions.expressions.len(), "expressions")
            }
            Analysis::Dominators => self.admit(flow.graph.len(), "possible dominators"),
        }?;
        let (topic, pose): (Topic, fn(&Actions) -> SetProblem) = match analysis {
            Analysis::Liveness => (Topic::Liveness, problems::liveness),
            Analysis::Reaching => (Topic::Reaching, problems::reaching),
            Analysis::Available => (Topic::Available, problems::available),
            Analysis::Busy => (Topic::Busy, problems::busy),
            Analysis::Constants => return self.propagate_constants(),
            Analysis::Dominators => return self.find_dominators(),
        };
        let sets = self.solve(topic, &pose(&actions))?;
        if self.context.settings.per_statement {
            self.cross_statements(&sets, pose)?;
        }
        Ok(())
    }

    fn find_dominators(&mut self) -> Result<(), Diagnostic> {
        let sets = self.solve(Topic::Dominators, &problems::dominators(&self.flow.graph))?;
        for (node, frontier) in problems::frontiers(&self.flow.graph, &sets).iter() {
            self.context.log.note(|| Event::Frontier(node, frontier.clone()));
        }
        if self.context.settings.per_statement {
            self.cross_with_dominators(&sets)?;
        }
        Ok(())
    }

    /// Returns an error if the function's table of facts would be too large.
    pub fn admit(&self, members: usize, noun: &str) -> Result<(), Diagnostic> {
        self.admit_table((self.flow.graph.len(), "blocks"), (members, noun))
    }

    fn admit_table(
        &self,
        (rows, of_rows): (usize, &str),
        (members, noun): (usize, &str),
    ) -> Result<(), Diagnostic> {
        if rows.saturating_mul(members) <= MAX_TABLE {
            return Ok(());
        }
        Err(self.refusal(&format!(
            "has {rows} {of_rows} and {members} {noun}, and a dataflow table holds at most {MAX_TABLE} entries"
        )))
    }

    fn refusal(&self, why: &str) -> Diagnostic {
        let (module, func) = (&self.context.module, self.flow.func);
        let message = format!("`{}` {why}", printable(&module.plain_name(func)));
        Diagnostic::new(module[func].span, message)
    }

    pub fn solve(&mut self, topic: Topic, problem: &SetProblem) -> Result<Sets, Diagnostic> {
        let (worklist, posed) = self.pose(topic, problem, Some(problem.meet), Fact::Set);
        self.context.log.note(|| Event::Posed(posed));
        // For dominators, a block's gen set is the block itself and its kill set is empty, so they are not reported.
        for (node, block) in problem.blocks.iter().filter(|_| topic != Topic::Dominators) {
            self.context.log.note(|| Event::GenKill(node, block.clone()));
        }
        let log = &mut self.context.log;
        let solved = watched(&self.flow, problem, worklist, Fact::Set, log, self.spent);
        solved.map_err(|why| self.refusal(&why))
    }

    fn propagate_constants(&mut self) -> Result<(), Diagnostic> {
        let problem = Propagation { module: &self.context.module, flow: &self.flow };
        let (worklist, posed) = self.pose(Topic::Constants, &problem, None, Fact::Constants);
        let log = &mut self.context.log;
        log.note(|| Event::Posed(posed));
        let solved = watched(&self.flow, &problem, worklist, Fact::Constants, log, self.spent);
        let facts = solved.map_err(|why| self.refusal(&why))?;
        if self.context.settings.per_statement {
            self.cross_with_constants(&facts)?;
        }
        Ok(())
    }

    fn pose<P: Problem>(
        &self,
        topic: Topic,
        problem: &P,
        meet: Option<Meet>,
        shown: fn(P::Fact) -> Fact,
    ) -> (Worklist, Rc<Posed>) {
        let mut picks = VecDeque::new();
        for &item in &self.context.picks {
            if let Item::Block(block) = item {
                picks.extend(self.flow.node_of(block));
            }
        }
        let direction = problem.direction();
        let worklist =
            Worklist::new(&self.flow.graph, direction, self.context.settings.order, picks);
        let posed = Posed {
            topic,
            flow: self.flow.clone(),
            actions: self.actions.clone(),
            direction,
            meet,
            boundary: shown(problem.boundary()),
            start: shown(problem.start()),
            waiting: worklist.waiting().clone(),
        };
        (worklist, Rc::new(posed))
    }
}

fn watched<P: Problem>(
    flow: &Flow,
    problem: &P,
    worklist: Worklist,
    shown: fn(P::Fact) -> Fact,
    log: &mut Log,
    spent: &mut usize,
) -> Result<Arena<Node, Facts<P::Fact>>, String> {
    let solution = dataflow::solve(&flow.graph, problem, worklist, |visit| {
        let Visit { node, turn, facts: Facts { before, after }, has_changed, queued } = visit;
        let facts = Facts { before: shown(before), after: shown(after) };
        // The work of a meet is proportional to the number of facts that it combines.
        let sources = flow.graph.sources(node, problem.direction()).len();
        *spent += VISIT_BYTES + (sources + 1).max(2) * facts.after.bytes() + 8 * sources;
        if *spent > MAX_MEGABYTES << 20 {
            return Err(format!(
                "takes the dataflow solver past its limit of {MAX_MEGABYTES} MiB of facts"
            ));
        }
        let visit = Visit { node, turn, facts, has_changed, queued };
        log.note(|| if has_changed { Event::Changed(visit) } else { Event::Unchanged(visit) });
        Ok(())
    })?;
    log.note(|| Event::Settled);
    Ok(solution)
}
