//! The reads, writes and computations of each block, in order. The gen and kill sets are computed from these.

use indexmap::IndexSet;
use phistep_ir::ids::{Arena, Id};
use phistep_ir::printer::{Detail, Printer, formula};
use phistep_ir::runtime::Routine;
use phistep_ir::{Inst, Intrinsic, Module, Op, Source, Span, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Direction, Flow, Member, Node, Statement};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Read(Member),
    /// The variable that is written, and the definition that this write makes.
    Write(Member, Member),
    Evaluate(Member),
    /// A run-time check, or a call that may never return.
    MayStop,
}

#[derive(Debug, Default)]
pub struct Actions {
    pub blocks: Arena<Node, Vec<(Inst, Action)>>,
    pub variables: Arena<Member, Variable>,
    /// Definitions and expressions are both numbered in text order.
    pub definitions: Arena<Member, Definition>,
    pub expressions: Arena<Member, Expression>,
    /// The definitions that are made before the first block.
    pub parameters: Vec<Member>,
    /// For each block, the phis in its successors that read a variable on the edge from it, each with that variable.
    pub read_by_phis: Arena<Node, Vec<(Inst, Member)>>,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub definitions: Vec<Member>,
    /// The expressions that have this variable as an operand.
    pub expressions: Vec<Member>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// `x@12` for the definition of `x` on line 12, and `x@12.2` for a second one on that line.
    pub name: String,
}

/// One operation on variables and constants, such as `a + 1`.
#[derive(Clone, Debug)]
pub struct Expression {
    pub name: String,
    pub operands: Vec<Operand>,
    /// The instructions that compute it.
    pub instances: Vec<Inst>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Variable(Member),
    Constant(Value),
}

impl Actions {
    pub fn new(module: &Module, flow: &Flow, source: &Source) -> Actions {
        let variables = flow.variables.iter().map(|_| Variable::default()).collect();
        let read_by_phis = flow.graph.table(Vec::new());
        let actions = Actions { variables, read_by_phis, ..Actions::default() };
        let (on_line, known, loaded, latest) = Default::default();
        let mut reader = Reader { module, flow, source, actions, on_line, known, loaded, latest };
        for variable in module.params(flow.func).iter().filter_map(|&it| flow.variable_of(it)) {
            let definition = reader.define(variable, module[flow.func].span);
            reader.actions.parameters.push(definition);
        }
        for store in module.insts(module.entry(flow.func)).filter(|it| flow.parameters.contains(it))
        {
            if let Some(Action::Write(_, definition)) = reader.action_of(store) {
                reader.actions.parameters.push(definition);
            }
        }
        for node in flow.graph.nodes() {
            (reader.loaded, reader.latest) = Default::default();
            let mut found = Vec::new();
            for inst in flow.insts(module, node) {
                found.extend(reader.actions_of(inst).into_iter().map(|action| (inst, action)));
            }
            reader.actions.blocks.push(found);
        }
        reader.actions
    }

    /// The same actions, with each statement as a block of its own. They are numbered in the order of the text.
    pub fn by_statement(&self, statements: &Arena<Node, Vec<Statement>>) -> Actions {
        let mut blocks = Arena::default();
        for (node, own) in statements.iter() {
            let mut of_inst: FxHashMap<Inst, Vec<(Inst, Action)>> = FxHashMap::default();
            for &action in &self.blocks[node] {
                of_inst.entry(action.0).or_default().push(action);
            }
            for statement in own {
                let actions = statement.insts.iter().filter_map(|inst| of_inst.get(inst));
                blocks.push(actions.flatten().copied().collect());
            }
        }
        Actions {
            blocks,
            variables: self.variables.clone(),
            definitions: self.definitions.clone(),
            expressions: self.expressions.clone(),
            ..Actions::default()
        }
    }

    /// A block's actions in the order opposite to the flow of facts: last to first for a forward problem.
    pub fn against(&self, node: Node, direction: Direction) -> Vec<(Inst, Action)> {
        let mut actions = self.blocks[node].clone();
        if direction == Direction::Forward {
            actions.reverse();
        }
        actions
    }
}

struct Reader<'a> {
    module: &'a Module,
    flow: &'a Flow,
    source: &'a Source,
    actions: Actions,
    /// The number of definitions of each variable seen so far on each line.
    on_line: FxHashMap<(Member, usize), usize>,
    known: IndexSet<(String, Vec<Operand>), FxBuildHasher>,
    /// Within the current block, `loaded` has each load's variable and the store that the load read, and `latest`
    /// has each variable's most recent store.
    loaded: FxHashMap<Inst, (Member, Option<Inst>)>,
    latest: FxHashMap<Member, Inst>,
}

impl Reader<'_> {
    /// An instruction reads its operands, does its work, and then sets its own value.
    fn actions_of(&mut self, inst: Inst) -> SmallVec<[Action; 4]> {
        let (flow, data, mut actions) = (self.flow, &self.module[inst], SmallVec::new());
        if data.is_phi() {
            // A phi reads each operand on the edge from one predecessor.
            for (value, from) in data.incoming() {
                if let (Some(variable), Some(from)) = (flow.variable_of(value), flow.node_of(from))
                {
                    self.actions.read_by_phis[from].push((inst, variable));
                }
            }
        } else {
            actions.extend(
                data.operands.iter().filter_map(|&it| flow.variable_of(it)).map(Action::Read),
            );
            actions.extend(self.action_of(inst));
        }
        if let Some(variable) = flow.variable_of(inst) {
            actions.push(Action::Write(variable, self.define(variable, data.span)));
        }
        actions
    }

    fn action_of(&mut self, inst: Inst) -> Option<Action> {
        match (self.flow.variable_accessed(self.module, inst), &self.module[inst].op) {
            (Some(variable), Op::Store(_)) => {
                self.latest.insert(variable, inst);
                Some(Action::Write(variable, self.define(variable, self.module[inst].span)))
            }
            (Some(variable), _) => {
                self.loaded.insert(inst, (variable, self.latest.get(&variable).copied()));
                Some(Action::Read(variable))
            }
            (None, Op::Branch) if self.flow.is_hidden(inst) => Some(Action::MayStop),
            _ if self.flow.is_hidden(inst) => None,
            (None, Op::Call(_) | Op::Invoke(_) | Op::Opaque(_)) => {
                (!always_returns(self.module, inst)).then_some(Action::MayStop)
            }
            (None, _) => self.expression_of(inst).map(Action::Evaluate),
        }
    }

    fn define(&mut self, variable: Member, span: Span) -> Member {
        let line = self.source.place_of(span).map_or(0, |line| line.number);
        let number = self.on_line.entry((variable, line)).or_default();
        *number += 1;
        let ending = if *number > 1 { format!(".{number}") } else { String::new() };
        let name = format!("{}@{line}{ending}", self.flow.name_of(variable));
        let definition = self.actions.definitions.push(Definition { name });
        self.actions.variables[variable].definitions.push(definition);
        definition
    }

    fn expression_of(&mut self, inst: Inst) -> Option<Member> {
        let positions = 0..self.module[inst].operands.len();
        let operands = positions.map(|it| self.operand(self.flow.operand(self.module, inst, it)));
        let operands: Vec<Operand> = operands.collect::<Option<_>>()?;
        operands.iter().find(|it| matches!(it, Operand::Variable(_)))?;
        let name = formula(self.module, inst, |position| match operands[position] {
            Operand::Variable(variable) => self.flow.name_of(variable).into(),
            Operand::Constant(it) => Printer::new(self.module, Detail::Brief).value(it).to_string(),
        })?;
        let (index, is_new) = self.known.insert_full((name.clone(), operands.clone()));
        let expression = Member::new(index);
        if is_new {
            for &operand in &operands {
                if let Operand::Variable(variable) = operand {
                    self.actions.variables[variable].expressions.push(expression);
                }
            }
            self.actions.expressions.push(Expression { name, operands, instances: Vec::new() });
        }
        self.actions.expressions[expression].instances.push(inst);
        Some(expression)
    }

    /// A loaded value stands for its variable only until the variable is assigned again.
    fn operand(&self, value: Value) -> Option<Operand> {
        if !value.is_local() {
            return Some(Operand::Constant(value));
        }
        if let Some(variable) = self.flow.variable_of(value) {
            return Some(Operand::Variable(variable));
        }
        let &(variable, store) = self.loaded.get(&value.as_inst()?)?;
        (self.latest.get(&variable).copied() == store).then_some(Operand::Variable(variable))
    }
}

fn always_returns(module: &Module, call: Inst) -> bool {
    let prints = |routine: Routine| routine.prints_value() || routine == Routine::EndLine;
    module.intrinsic_called(call).is_some_and(|called| called != Intrinsic::Trap)
        || Routine::called_by(module, call).is_some_and(prints)
        || !module.has_effect(call)
}
