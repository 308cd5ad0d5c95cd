//! A function's blocks and variables as its author sees them.
//!
//! Lowering adds things that nobody wrote: a slot for each variable, a store for each parameter, and
//! checks, which cut a block in two. Here those are *hidden*, and the pieces of a block are one node
//! again. A block that nothing leads to is left out.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Graph, Member, Node};
use crate::analysis::{Cfg, slots};
use crate::ir::ids::{Arena, Id};
use crate::ir::{BinaryOp, Block, Func, Inst, Module, Op, Value};
use crate::runtime::Routine;
use crate::source::Span;

#[derive(Debug)]
pub struct Flow {
    pub func: Func,
    pub graph: Graph,
    /// The blocks of the IR that each node is made of. The first gives it its name.
    pub pieces: Arena<Node, Vec<Block>>,
    nodes: FxHashMap<Block, Node>,
    /// Each one's slot and name, in the order of the names.
    pub variables: IndexMap<Inst, String, FxBuildHasher>,
    /// The stores that give the parameters their values. They count as made before the first block.
    pub parameters: FxHashSet<Inst>,
    hidden: FxHashSet<Inst>,
}

impl Flow {
    pub fn new(module: &Module, func: Func) -> Flow {
        let pieces = pieces_of(module, func);
        let mut nodes = FxHashMap::default();
        for (node, blocks) in pieces.iter() {
            nodes.extend(blocks.iter().map(|&block| (block, node)));
        }
        let successors = pieces.iter().map(|(_, blocks)| {
            let mut seen = FxHashSet::default();
            let targets = module.successors(blocks[blocks.len() - 1]).iter();
            targets.map(|target| nodes[target]).filter(|&target| seen.insert(target)).collect()
        });
        let graph = Graph::new(successors.collect());
        let (variables, (parameters, hidden)) = (variables_of(module, func), Default::default());
        let mut flow = Flow { func, graph, pieces, nodes, variables, parameters, hidden };
        flow.find_parameters(module);
        flow.hide(module);
        flow
    }

    pub fn block(&self, node: Node) -> Block {
        self.pieces[node][0]
    }

    pub fn node_of(&self, block: Block) -> Option<Node> {
        self.nodes.get(&block).copied()
    }

    /// The hidden ones too, but not the stores of the parameters.
    pub fn insts(&self, module: &Module, node: Node) -> impl Iterator<Item = Inst> {
        let all = self.pieces[node].iter().flat_map(|&block| module.insts(block));
        all.filter(|inst| !self.parameters.contains(inst))
    }

    pub fn is_hidden(&self, inst: Inst) -> bool {
        self.hidden.contains(&inst)
    }

    /// The variable that an instruction loads or stores, if it does.
    pub fn variable_accessed(&self, module: &Module, inst: Inst) -> Option<Member> {
        self.variables.get_index_of(&slots::accessed_by(module, inst)?).map(Member::new)
    }

    pub fn name_of(&self, variable: Member) -> &str {
        &self.variables[variable.index()]
    }

    /// An instruction's operand as it was written, where lowering has put another in its place.
    pub fn operand(&self, module: &Module, inst: Inst, position: usize) -> Value {
        match module[inst].operands[position] {
            Value::Inst(select) if self.is_hidden(select) && is_safe_divisor(module, select) => {
                module[select].operands[2]
            }
            operand => operand,
        }
    }

    fn find_parameters(&mut self, module: &Module) {
        let mut accessed = FxHashSet::default();
        for inst in module.insts(module.entry(self.func)) {
            let Some(variable) = self.variable_accessed(module, inst) else { continue };
            let is_first = accessed.insert(variable);
            // Bril's parameters have no place of their own in the source, and C's may have no name.
            let is_in_heading = module[inst].span == module[self.func].span;
            let name = self.name_of(variable);
            let stores_parameter = match module[inst].operands[0] {
                Value::Param(param) => {
                    is_in_heading || name.starts_with('%') || module[param].name.as_text() == name
                }
                Value::Inst(call) => {
                    Routine::called_by(module, call).is_some_and(Routine::gives_argument)
                }
                _ => false,
            };
            if is_first && stores_parameter {
                self.parameters.insert(inst);
            }
        }
    }

    fn hide(&mut self, module: &Module) {
        for node in self.graph.nodes() {
            let last = module.terminator(self.pieces[node][self.pieces[node].len() - 1]);
            let insts: Vec<Inst> = self.insts(module, node).collect();
            for &inst in insts.iter().rev() {
                let is_check = module[inst].is_terminator() && inst != last;
                let mut users = module.users(inst).map(|user| self.is_hidden(user));
                let serves_check = module.is_used(inst)
                    && module.is_harmless(inst)
                    && if is_safe_divisor(module, inst) {
                        users.any(|it| it)
                    } else {
                        users.all(|it| it)
                    };
                if is_check || serves_check || is_housekeeping(module, inst) {
                    self.hidden.insert(inst);
                }
            }
        }
    }
}

fn variables_of(module: &Module, func: Func) -> IndexMap<Inst, String, FxBuildHasher> {
    let (mut variables, mut taken) = (IndexMap::default(), FxHashSet::default());
    for slot in slots::sort(module, func).0 {
        let mut name = slots::variable_name(module, slot);
        // IR may have both `%x` and `%x.addr`.
        while !taken.insert(name.clone()) {
            name.push('\'');
        }
        variables.insert(slot, name);
    }
    variables.sort_by(|_, one: &String, _, other| one.cmp(other));
    variables
}

fn pieces_of(module: &Module, func: Func) -> Arena<Node, Vec<Block>> {
    let cfg = Cfg::new(module, func);
    let mut left_out = FxHashSet::default();
    for block in module.blocks(func) {
        if passed_check(module, &cfg, block).is_some() {
            left_out.extend(module.successors(block).iter().copied());
        }
    }
    if is_added_entry(module, func) {
        left_out.insert(module.entry(func));
    }
    let firsts = module.blocks(func).filter(|it| cfg.is_reachable(*it) && !left_out.contains(it));
    let following =
        |first| std::iter::successors(Some(first), |&it| passed_check(module, &cfg, it));
    firsts.map(|first| following(first).collect()).collect()
}

/// If a block ends in a check that lowering has added: the block in which its code goes on.
fn passed_check(module: &Module, cfg: &Cfg, block: Block) -> Option<Block> {
    use Routine::*;
    let &[trap, passed] = module.successors(block) else { return None };
    let routine = Routine::called_by(module, module.insts(trap).next()?)?;
    let is_check = matches!(routine, TrapDivide | TrapOverflow | TrapBounds | TrapCharacter)
        && module.successors(trap).is_empty()
        && [trap, passed].iter().all(|&it| cfg.predecessors(it).len() == 1);
    is_check.then_some(passed)
}

/// Nothing may jump to the IR's first block. So where Bril's is a jump's target, it gets one in front.
fn is_added_entry(module: &Module, func: Func) -> bool {
    let entry = module.entry(func);
    let jump = &module[module.terminator(entry)];
    let is_prologue = |inst: Inst| match module[inst].op {
        Op::Store(_) | Op::Jump => module[inst].span == module[func].span,
        _ => is_housekeeping(module, inst),
    };
    jump.op == Op::Jump
        && Some(jump.blocks[0]) == module.next_block(entry)
        && jump.span != Span::NONE
        && module.insts(entry).all(is_prologue)
        && module.insts(entry).all(|it| module[it].operands.first().is_none_or(|it| it.is_local()))
}

fn is_housekeeping(module: &Module, inst: Inst) -> bool {
    let routine = Routine::called_by(module, inst);
    matches!(module[inst].op, Op::Alloca { .. })
        || module.marks_lifetime(inst)
        || routine.is_some_and(|it| it.gives_argument() || it == Routine::CountArguments)
}

/// Bril's `div` divides by 1 where dividing by -1 would overflow.
fn is_safe_divisor(module: &Module, inst: Inst) -> bool {
    let data = &module[inst];
    let is_conjunction = |it: Inst| matches!(module[it].op, Op::Binary(BinaryOp::And, _));
    data.op == Op::Select
        && data.operands[0].as_inst().is_some_and(is_conjunction)
        && module.int_of(data.operands[1]).is_some_and(|it| it.unsigned() == 1)
}
