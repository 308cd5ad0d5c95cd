//! Dense constant propagation: each block has a lattice value for every variable, whether or not it uses the
//! variable.
//!
//! A lattice value moves from unknown to a constant to overdefined, so it changes at most twice. Unlike the problems
//! on sets, this problem is not *distributive*: taking the meet first and computing afterwards can lose a constant
//! that each path by itself would give. Unlike SCCP, it also assumes that every edge is executable.
//!
//! Kam and Ullman, "Monotone Data Flow Analysis Frameworks", 1977.

use std::rc::Rc;

use phistep_ir::ids::Id;
use phistep_ir::{Constant, Inst, Module, Op, Value, evaluate};
use rustc_hash::FxHashMap;

use super::{Direction, Flow, Member, Node, Problem};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flat {
    /// No value has been stored in the variable yet.
    Unknown,
    /// The bits of a number. An address, or an integer of more than 64 bits, counts as overdefined.
    Constant(u64),
    Overdefined,
}

/// A lattice value for each variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Constants(pub Rc<[Flat]>);

pub struct Propagation<'a> {
    pub module: &'a Module,
    pub flow: &'a Flow,
}

impl Problem for Propagation<'_> {
    type Fact = Constants;

    fn direction(&self) -> Direction {
        Direction::Forward
    }

    fn boundary(&self) -> Constants {
        let mut fact = self.start();
        for variable in self.flow.parameter_variables(self.module) {
            fact.set(variable, Flat::Overdefined);
        }
        fact
    }

    fn start(&self) -> Constants {
        Constants(vec![Flat::Unknown; self.flow.variables.len()].into())
    }

    fn meet(&self, fact: &mut Constants, other: &Constants) {
        fact.0 = fact.0.iter().zip(&*other.0).map(|(own, &other)| own.meet(other)).collect();
    }

    fn transfer(&self, node: Node, before: &Constants) -> Constants {
        self.walk(node, before, |_, _| {})
    }
}

impl Propagation<'_> {
    /// Applies a block's instructions to a fact. `look` is given the fact after each of them.
    pub fn walk(
        &self,
        node: Node,
        before: &Constants,
        mut look: impl FnMut(Inst, &Constants),
    ) -> Constants {
        let (mut fact, mut values) = (before.clone(), FxHashMap::default());
        for inst in self.flow.insts(self.module, node) {
            let data = &self.module[inst];
            match (self.flow.variable_accessed(self.module, inst), &data.op) {
                (Some(variable), Op::Store(_)) => {
                    fact.set(variable, self.lattice_value(data.operands[0], &values, before))
                }
                (Some(variable), _) => _ = values.insert(inst, fact.0[variable.index()]),
                (None, Op::Phi) if self.flow.variable_of(inst).is_some() => {
                    // A phi's operands come from the predecessors, not from this block.
                    let unassigned = FxHashMap::default();
                    let incoming =
                        data.operands.iter().map(|&it| self.lattice_value(it, &unassigned, before));
                    values.insert(inst, incoming.fold(Flat::Unknown, Flat::meet));
                }
                (None, _) => _ = values.insert(inst, self.evaluate(inst, &values, before)),
            }
            if let Some(variable) = self.flow.variable_of(inst) {
                fact.set(variable, values[&inst]);
            }
            look(inst, &fact);
        }
        fact
    }

    /// `values` holds what this block has computed so far. Only variables carry a fact between blocks.
    fn lattice_value(
        &self,
        value: Value,
        values: &FxHashMap<Inst, Flat>,
        before: &Constants,
    ) -> Flat {
        if let Some(&lattice_value) = value.as_inst().and_then(|inst| values.get(&inst)) {
            return lattice_value;
        }
        match self.flow.variable_of(value) {
            Some(variable) => before.0[variable.index()],
            None => Flat::of(self.module.constant_of(value)),
        }
    }

    fn evaluate(&self, inst: Inst, values: &FxHashMap<Inst, Flat>, before: &Constants) -> Flat {
        use Op::*;
        let data = &self.module[inst];
        let computes = matches!(data.op, Binary(..) | Compare(_) | Cast(..) | Select)
            || matches!(data.op, FloatBinary(_) | FloatCompare(_) | FloatNegate);
        if !computes {
            return Flat::Overdefined;
        }
        let mut operands = Vec::new();
        for &operand in &data.operands {
            match self.lattice_value(operand, values, before) {
                Flat::Overdefined => return Flat::Overdefined,
                Flat::Unknown => {}
                Flat::Constant(bits) => {
                    operands.push(Constant::from_bits(self.module.type_of(operand), bits.into()))
                }
            }
        }
        if operands.len() < data.operands.len() {
            return Flat::Unknown;
        }
        Flat::of(evaluate::fold(self.module, inst, &operands))
    }
}

impl Flat {
    fn meet(self, other: Flat) -> Flat {
        match (self, other) {
            (Flat::Unknown, lattice_value) | (lattice_value, Flat::Unknown) => lattice_value,
            _ if self == other => self,
            _ => Flat::Overdefined,
        }
    }

    fn of(constant: Option<Constant>) -> Flat {
        match constant {
            Some(Constant::Undef(_)) => Flat::Unknown,
            Some(Constant::Int(int)) if int.width() <= 64 => Flat::Constant(int.unsigned() as u64),
            Some(Constant::Float(float)) => Flat::Constant(float.bits()),
            _ => Flat::Overdefined,
        }
    }
}

impl Constants {
    fn set(&mut self, variable: Member, lattice_value: Flat) {
        Rc::make_mut(&mut self.0)[variable.index()] = lattice_value;
    }
}
