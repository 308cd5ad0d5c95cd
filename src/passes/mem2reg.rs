//! Builds SSA form: turns variables in memory into values, each of which is defined once.
//!
//! 1. Where two definitions of a variable can meet, a *phi* picks the one that arrived. Those
//!    places are the dominance frontiers of the stores, and of the phis in turn. A phi is left out
//!    (*pruned*) if nothing would read it. A block gets one phi a variable at most, so this ends.
//! 2. A walk down the dominator tree keeps a stack for each variable. A store or phi pushes its
//!    value, a load is replaced by the top, and leaving a block pops what it pushed.
//!
//! Cytron, Ferrante, Rosen, Wegman and Zadeck, "Efficiently Computing Static Single Assignment Form
//! and the Control Dependence Graph", 1991.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Cfg, Dominators};
use crate::events::ssa::Event;
use crate::events::{self, Log};
use crate::ir::{
    Block, Constant, Func, Inst, Instruction, Intrinsic, Module, Name, Names, Op, Place, Type, Use,
    Value,
};

pub fn run(module: &mut Module, log: &mut Log) {
    for func in module.definitions().collect::<Vec<_>>() {
        let slots =
            module.insts(module.entry(func)).filter(|&inst| scalar_slot(module, inst).is_some());
        let (order, escaping): (Vec<Inst>, Vec<Inst>) =
            slots.partition(|&slot| address_user(module, slot).is_none());
        let cfg = Cfg::new(module, func);
        let dominators = Dominators::new(&cfg);
        log.note(|| Event::Function {
            func,
            variables: order.as_slice().into(),
            tree: events::tree(&dominators),
        });
        for (slot, user) in
            escaping.into_iter().filter_map(|slot| Some((slot, address_user(module, slot)?)))
        {
            log.note(|| Event::StaysInMemory { slot, user });
        }
        if order.is_empty() {
            continue;
        }
        let variables = order.iter().map(|&slot| (slot, Variable::default())).collect();
        let mut promotion =
            Promotion { module, log, func, cfg, dominators, variables, phis: FxHashMap::default() };
        promotion.place_phis(&order);
        promotion.rename();
        promotion.remove_slots(&order);
    }
}

/// The type in the slot, if this is an `alloca` of one scalar.
fn scalar_slot(module: &Module, inst: Inst) -> Option<Type> {
    match module[inst].op {
        Op::Alloca { ty, .. } if module[inst].operands.is_empty() && !ty.is_aggregate() => Some(ty),
        _ => None,
    }
}

/// An instruction that does more with the slot than load or store the whole of it.
fn address_user(module: &Module, slot: Inst) -> Option<Inst> {
    let is_plain = |place: &Use| {
        module.plain_access(*place) == scalar_slot(module, slot)
            || module.intrinsic_called(place.user) == Some(Intrinsic::Lifetime)
    };
    module.uses(slot).filter(|place| !is_plain(place)).last().map(|place| place.user)
}

#[derive(Default)]
struct Variable {
    /// The blocks that store to it.
    defined_in: Vec<Block>,
    /// The blocks that load it before they store to it.
    read_first_in: Vec<Block>,
    /// The values that it has had on the way down to the current block.
    stack: Vec<Value>,
}

struct Promotion<'a> {
    module: &'a mut Module,
    log: &'a mut Log,
    func: Func,
    cfg: Cfg,
    dominators: Dominators,
    /// By their slots.
    variables: FxHashMap<Inst, Variable>,
    /// Each block's new phis, after their variables.
    phis: FxHashMap<Block, Vec<(Inst, Inst)>>,
}

impl Promotion<'_> {
    fn place_phis(&mut self, order: &[Inst]) {
        self.find_accesses();
        let frontiers = self.dominators.frontiers(&self.cfg);
        for (&block, frontier) in
            self.dominators.preorder.iter().filter_map(|it| frontiers.get_key_value(it))
        {
            self.log.note(|| Event::Frontier { block, frontier: frontier.as_slice().into() });
        }
        let mut names = Names::in_function(self.module, self.func);
        for &variable in order {
            let mut definers = VecDeque::from(self.variables[&variable].defined_in.clone());
            let mut needed = None;
            let mut considered = FxHashSet::default();
            while let Some(because) = definers.pop_front() {
                for &block in frontiers
                    .get(&because)
                    .into_iter()
                    .flatten()
                    .filter(|it| considered.insert(**it))
                {
                    if needed
                        .get_or_insert_with(|| self.needed_phis(variable, &frontiers))
                        .contains(&block)
                    {
                        let phi = self.insert_phi(variable, block, &mut names);
                        self.log.note(|| Event::PhiPlaced { variable, phi, because });
                        definers.push_back(block);
                    } else {
                        self.log.note(|| Event::PhiPruned { variable, block, because });
                    }
                }
            }
        }
    }

    /// The variable that a load or store is for.
    fn accessed(&self, inst: Inst) -> Option<Inst> {
        let data = &self.module[inst];
        let address =
            data.operands.last().filter(|_| matches!(data.op, Op::Load(_) | Op::Store(_)))?;
        address.as_inst().filter(|slot| self.variables.contains_key(slot))
    }

    fn find_accesses(&mut self) {
        for &block in &self.dominators.preorder {
            for inst in self.module.insts(block) {
                let Some(variable) =
                    self.accessed(inst).and_then(|slot| self.variables.get_mut(&slot))
                else {
                    continue;
                };
                if variable.defined_in.last() != Some(&block) {
                    let is_store = matches!(self.module[inst].op, Op::Store(_));
                    if is_store { &mut variable.defined_in } else { &mut variable.read_first_in }
                        .push(block);
                }
            }
        }
    }

    /// The blocks in which a phi for the variable would be read.
    ///
    /// Walking back from each read would find them too, but with many variables that live long, that
    /// is quadratic. So each read goes straight to the nearest store or phi above it in the tree. A phi
    /// that is found is needed, and reads in turn at the ends of its predecessors.
    fn needed_phis(
        &self,
        slot: Inst,
        frontiers: &FxHashMap<Block, Vec<Block>>,
    ) -> FxHashSet<Block> {
        let (variable, mut needed) = (&self.variables[&slot], FxHashSet::default());
        if variable.read_first_in.is_empty() {
            return needed;
        }
        let (mut possible, mut pending) = (FxHashSet::default(), variable.defined_in.clone());
        while let Some(block) = pending.pop() {
            pending.extend(
                frontiers.get(&block).into_iter().flatten().filter(|&&it| possible.insert(it)),
            );
        }
        let storing: FxHashSet<Block> = variable.defined_in.iter().copied().collect();
        let nearest = self.dominators.nearest_of(storing.union(&possible).copied());
        // The phi whose value is there at the end of a block, unless a store's is.
        let phi_after = |block| nearest(block).filter(|it| !storing.contains(it));
        let phi_before = |&block: &Block| {
            if possible.contains(&block) {
                Some(block)
            } else {
                phi_after(self.dominators.parent(block)?)
            }
        };
        pending.extend(variable.read_first_in.iter().filter_map(phi_before));
        while let Some(block) = pending.pop() {
            if needed.insert(block) {
                pending.extend(
                    self.cfg.predecessors(block).iter().filter_map(|&from| phi_after(from)),
                );
            }
        }
        needed
    }

    /// Its entries are `undef` until the renaming fills them in.
    fn insert_phi(&mut self, variable: Inst, block: Block, names: &mut Names) -> Inst {
        let undefined = self.undefined(variable);
        let (slot, edges) = (&self.module[variable], self.cfg.predecessors(block));
        let name = match &slot.name {
            Name::Text(name) => {
                names.fresh(name.split_once(".addr").map_or(name, |(stem, _)| stem))
            }
            _ => names.unnamed(),
        };
        let ty = self.module.type_of(undefined);
        let data = Instruction::new(Op::Phi, ty, edges.iter().map(|_| undefined), slot.span);
        let phis = self.phis.entry(block).or_default();
        let place = phis.last().map_or(Place::Start(block), |&(_, last)| Place::After(last));
        let phi = self
            .log
            .edit(self.module)
            .insert(data.with_blocks(edges.iter().copied()).named(name), place);
        phis.push((variable, phi));
        phi
    }

    fn undefined(&mut self, variable: Inst) -> Value {
        let ty = scalar_slot(self.module, variable).expect("only such slots are variables");
        self.module.literal(Constant::Undef(ty))
    }

    fn stack(&mut self, variable: Inst) -> &mut Vec<Value> {
        &mut self.variables.entry(variable).or_default().stack
    }

    fn current_value(&mut self, variable: Inst) -> Value {
        self.stack(variable).last().copied().unwrap_or_else(|| self.undefined(variable))
    }

    fn rename(&mut self) {
        enum Move {
            Enter(Block),
            Leave(Block, Vec<Inst>),
        }
        let mut walk = vec![Move::Enter(self.module.entry(self.func))];
        while let Some(next) = walk.pop() {
            match next {
                Move::Enter(block) => {
                    let pushed = self.rename_block(block);
                    self.fill_phis_after(block);
                    walk.extend(
                        (!pushed.is_empty() && self.dominators.parent(block).is_some())
                            .then_some(Move::Leave(block, pushed)),
                    );
                    walk.extend(
                        self.dominators
                            .children(block)
                            .iter()
                            .rev()
                            .map(|&child| Move::Enter(child)),
                    );
                }
                Move::Leave(block, popped) => {
                    popped.iter().for_each(|&variable| _ = self.stack(variable).pop());
                    self.log.note(|| Event::BlockLeft { block, popped: popped.into() });
                }
            }
        }
    }

    /// Returns the variables whose stacks it pushed on.
    fn rename_block(&mut self, block: Block) -> Vec<Inst> {
        let phis = self.phis.get(&block).cloned().unwrap_or_default();
        let mut pushed: Vec<Inst> = phis.iter().map(|&(variable, _)| variable).collect();
        phis.iter().for_each(|&(variable, phi)| self.stack(variable).push(phi.into()));
        self.log.note(|| Event::BlockEntered { block, phis: phis.into() });
        for inst in self.module.insts(block).collect::<Vec<_>>() {
            let Some(variable) = self.accessed(inst) else { continue };
            if let Op::Store(_) = self.module[inst].op {
                let value = self.module[inst].operands[0];
                self.stack(variable).push(value);
                pushed.push(variable);
                self.log.edit(self.module).remove(inst);
                self.log.note(|| Event::StoreRemoved { variable, store: inst, value });
            } else {
                let value = self.current_value(variable);
                self.log.edit(self.module).replace(inst, value);
                self.log.note(|| Event::LoadReplaced { variable, load: inst, value });
            }
        }
        pushed
    }

    fn fill_phis_after(&mut self, from: Block) {
        let mut seen = FxHashSet::default();
        let successors = self.module.successors(from).iter().filter(|&&block| seen.insert(block));
        let phis: Vec<(Inst, Inst)> =
            successors.filter_map(|it| self.phis.get(it)).flatten().copied().collect();
        for (variable, phi) in phis {
            let value = self.current_value(variable);
            for slot in self.cfg.edges(from, self.module.block_of(phi)) {
                self.log.edit(self.module).set_operand(Use::new(phi, slot), value);
            }
            self.log.note(|| Event::PhiFilled { variable, phi, from, value });
        }
    }

    fn remove_slots(&mut self, order: &[Inst]) {
        for &variable in order {
            // Whatever still uses the slot only marks its lifetime, or can never run.
            let undefined = self.undefined(variable);
            for user in self.module.users(variable).collect::<Vec<_>>() {
                self.log.edit(self.module).replace(user, undefined);
            }
            self.log.edit(self.module).remove(variable);
        }
        self.log.note(|| Event::SlotsRemoved { func: self.func, variables: order.into() });
    }
}
