//! Groups a block's instructions into the statements that its author wrote: `k = k + 1` is a load, an addition and a
//! store. A value is part of its user's statement if it is used once, and no store in between could change it. Any
//! other value is a statement of its own.

use phistep_ir::runtime::Routine;
use phistep_ir::{Inst, Module, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flow, Member, Node};

/// A term of more instructions than this is a statement of its own, so that each statement stays readable.
const MAX_TERM: usize = 16;

#[derive(Clone, Debug)]
pub struct Statement {
    /// Each instruction comes after its operands, so the last is the statement itself. A load of a variable may be
    /// part of several statements.
    pub insts: Vec<Inst>,
}

impl Statement {
    pub fn main(&self) -> Inst {
        self.insts[self.insts.len() - 1]
    }
}

impl Flow {
    pub fn statements(&self, module: &Module, node: Node) -> Vec<Statement> {
        let visible = Vec::from_iter(self.insts(module, node).filter(|&it| !self.is_hidden(it)));
        let nestable = self.nestable(module, &visible);
        let mut terms: FxHashMap<Inst, Vec<Inst>> = FxHashMap::default();
        // The items of a `print` that has not ended its line yet.
        let (mut printed, mut statements) = (Vec::new(), Vec::new());
        for inst in visible {
            let (routine, mut insts) = (Routine::called_by(module, inst), Vec::new());
            if routine == Some(Routine::EndLine) {
                insts.append(&mut printed);
            }
            for position in 0..module[inst].operands.len() {
                let operand = self.operand(module, inst, position).as_inst();
                insts.extend(operand.and_then(|it| terms.get(&it)).into_iter().flatten());
            }
            insts.push(inst);
            if routine.is_some_and(Routine::prints_value) {
                printed.append(&mut insts);
            } else if self.variable_of(inst).is_none()
                && nestable.contains(&inst)
                && insts.len() <= MAX_TERM
            {
                terms.insert(inst, insts);
            } else {
                statements.push(Statement { insts });
            }
        }
        statements
    }

    /// The instructions that would give the same result inside their users.
    fn nestable(&self, module: &Module, insts: &[Inst]) -> FxHashSet<Inst> {
        let (mut stores, mut stores_to) = (0, FxHashMap::<Member, usize>::default());
        // For each value: the number of relevant stores before its definition, and the number of its uses before the
        // next such store.
        let mut fresh: FxHashMap<Inst, (usize, usize)> = FxHashMap::default();
        let stores_for = |inst, stores, stores_to: &FxHashMap<Member, usize>| {
            let variable = self.variable_accessed(module, inst);
            variable.map_or(stores, |it| stores_to.get(&it).copied().unwrap_or(0))
        };
        for &inst in insts {
            for operand in module[inst].operands.iter().filter_map(|it| it.as_inst()) {
                if let Some((then, uses)) = fresh.get_mut(&operand) {
                    *uses += usize::from(*then == stores_for(operand, stores, &stores_to));
                }
            }
            if let Op::Store(_) = module[inst].op {
                stores += 1;
                if let Some(variable) = self.variable_accessed(module, inst) {
                    *stores_to.entry(variable).or_default() += 1;
                }
            } else if !module[inst].is_phi() {
                fresh.insert(inst, (stores_for(inst, stores, &stores_to), 0));
            }
        }
        fresh.retain(|&inst, &mut (_, uses)| {
            let all = module.users(inst).filter(|&it| !self.is_hidden(it)).count();
            let is_variable = self.variable_accessed(module, inst).is_some();
            uses == all && if is_variable { module.is_used(inst) } else { all == 1 }
        });
        fresh.into_keys().collect()
    }
}
