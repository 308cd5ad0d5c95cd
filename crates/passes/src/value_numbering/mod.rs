//! Value numbering, a form of common subexpression elimination (CSE): an instruction that computes the same value
//! as an earlier one is replaced with that one's result.
//!
//! A table maps each operation on numbered operands to the value that it gave. The first value that has a number
//! stands for that number. The earlier instruction must dominate the later one, so blocks are visited in preorder of
//! the dominator tree. Each instruction is visited once. Loads from memory are left to `redundant-loads`.
//!
//! In SSA form this is *global* value numbering (GVN), and nothing more is needed. Where `mem2reg` does not run, it
//! is the textbook's *local* value numbering: within each block it also follows what each variable holds, and so it
//! propagates copies and folds constants.
//!
//! Briggs, Cooper and Simpson, "Value Numbering", 1997.

mod sentences;
mod table;
mod variables;

use phistep_analysis::{Dominators, slots};
use phistep_ir::evaluate::{self, AddressSum};
use phistep_ir::{
    BinaryOp, Block, CastOp, Comparison, Constant, Flags, FloatOp, Func, Inst, Module, Names, Op,
    Place, Type, Value,
};
use phistep_steps::settings::Level;
use phistep_steps::{Context, Log, Pass};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

pub use self::sentences::as_written;
pub use self::table::Numbers;
use self::variables::Variables;
use crate::builder::Builder;
use crate::mem2reg;

pub static PASS: Pass = Pass {
    panes: table::panes,
    clear_data: |data| *data.get_mut() = Numbers::default(),
    ..Pass::new("value-numbering", run, &sentences::STORY)
};

fn run(context: &mut Context<'_>) {
    let keeps_variables =
        context.settings.level == Level::O0 || context.settings.skips((&mem2reg::PASS).into());
    for func in context.definitions() {
        let Context { module, log, analyses, .. } = context;
        let dominators = &*analyses.dominators(module, func);
        let slots = if keeps_variables { slots::sort(module, func).0 } else { Vec::new() };
        let (computed, variables, loaded, names) = Default::default();
        let slots = FxHashSet::from_iter(slots);
        let mut numbering =
            Numbering { module, log, func, dominators, computed, slots, variables, loaded, names };
        for &block in &dominators.preorder {
            numbering.visit(block);
        }
    }
}

struct Numbering<'a> {
    module: &'a mut Module,
    log: &'a mut Log,
    func: Func,
    dominators: &'a Dominators,
    computed: FxHashMap<Key, Inst>,
    /// The slots of the variables, and what they hold. There are none in SSA form.
    slots: FxHashSet<Inst>,
    variables: Variables,
    /// The value that each load of a variable is known to give.
    loaded: FxHashMap<Value, Value>,
    names: Option<Names>,
}

impl Numbering<'_> {
    fn visit(&mut self, block: Block) {
        if !self.slots.is_empty() {
            self.variables = Variables::default();
            self.log.note(|| Event::Block(block));
        }
        for inst in Vec::from_iter(self.module.insts(block)) {
            let data = &self.module[inst];
            let mut operands = data.operands.iter().filter_map(|it| it.as_inst());
            match (operands.find(|it| self.slots.contains(it)), &data.op) {
                (None, _) => self.look_up(inst),
                (Some(slot), Op::Load(_)) => self.read(inst, slot),
                (Some(slot), Op::Store(_)) => {
                    let value = self.canonical(data.operands[0]);
                    self.variables.assign(slot, value);
                    self.log.note(|| Event::Assigned { store: inst, slot, value });
                }
                // The only other use of such a slot is to mark its lifetime.
                (Some(slot), _) if self.variables.value_of(slot).is_some() => {
                    self.variables.forget(slot);
                    self.log.note(|| Event::Expired { marker: inst, slot });
                }
                (Some(_), _) => {}
            }
        }
    }

    fn canonical(&self, value: Value) -> Value {
        self.loaded.get(&value).copied().unwrap_or(value)
    }

    fn look_up(&mut self, inst: Inst) {
        let operands =
            Operands::from_iter(self.module[inst].operands.iter().map(|&it| self.canonical(it)));
        let is_local = !self.slots.is_empty();
        let Some(key) = key(self.module, inst, operands.clone(), is_local) else { return };
        if is_local && let Some(constant) = self.folded(inst, &operands) {
            self.replace(inst, constant);
            return self.log.note(|| Event::Folded { inst, operands, constant });
        }
        match self.computed.get(&key).copied() {
            Some(earlier)
                if self
                    .dominators
                    .dominates(self.module.block_of(earlier), self.module.block_of(inst)) =>
            {
                keep_shared_flags(self.module, self.log, earlier, inst);
                let holder = self.variables.holding(earlier.into()).next();
                let new = holder
                    .map_or(earlier.into(), |slot| self.load_before(inst, slot, earlier.into()));
                self.replace(inst, new);
                self.log.note(|| Event::Redundant { inst, earlier, operands });
            }
            // An earlier instruction can be forgotten: once the walk has left its subtree, the walk never returns
            // there.
            elsewhere => {
                self.computed.insert(key, inst);
                self.log.note(|| Event::Numbered { inst, operands, elsewhere });
            }
        }
    }

    fn folded(&mut self, inst: Inst, operands: &[Value]) -> Option<Value> {
        let defined =
            |&operand: &Value| self.module.constant_of(operand).filter(|it| !it.is_undefined());
        let constants: Vec<Constant> = operands.iter().map(defined).collect::<Option<_>>()?;
        let result =
            evaluate::fold(self.module, inst, &constants).filter(|it| !it.is_undefined())?;
        Some(self.module.literal(result))
    }

    /// A read of a copy becomes a read of the canonical variable. That is copy propagation.
    fn read(&mut self, load: Inst, slot: Inst) {
        let Some(value) = self.variables.value_of(slot) else {
            self.variables.assign(slot, load.into());
            return self.log.note(|| Event::Read { load, slot });
        };
        self.loaded.insert(load.into(), value);
        let canonical = self.variables.holding(value).next().unwrap_or(slot);
        if canonical != slot {
            self.log.edit(self.module).update(load, |data| data.operands[0] = canonical.into());
            self.log.note(|| Event::Forwarded { load, copy: slot, value });
        }
    }

    fn load_before(&mut self, inst: Inst, slot: Inst, value: Value) -> Value {
        let (ty, span, name) =
            (self.module[inst].ty, self.module[inst].span, slots::variable_name(self.module, slot));
        let names = self.names.get_or_insert_with(|| Names::in_function(self.module, self.func));
        let mut builder =
            Builder { module: self.module, log: self.log, names, place: Place::Before(inst), span };
        let load = builder.load(ty, slot.into(), &name).into();
        self.loaded.insert(load, value);
        load
    }

    /// Also removes the loads of variables that only this instruction needed.
    fn replace(&mut self, inst: Inst, new: Value) {
        let operands = self.module[inst].operands.clone();
        self.log.edit(self.module).replace(inst, new);
        for load in
            operands.iter().filter(|it| self.loaded.contains_key(it)).filter_map(|it| it.as_inst())
        {
            if self.module.contains_inst(load) && !self.module.is_used(load) {
                self.log.edit(self.module).remove(load);
            }
        }
    }
}

/// An instruction's operands, each replaced with the value that stands for its number.
type Operands = SmallVec<[Value; 3]>;

/// The key ignores flags such as `nsw`, and the element types with which an address is written.
#[derive(PartialEq, Eq, Hash)]
struct Key(Operation, Type, Operands);

#[derive(PartialEq, Eq, Hash)]
enum Operation {
    Binary(BinaryOp),
    Float(FloatOp),
    Compare(Comparison),
    Cast(CastOp),
    ElementPointer(Type, Flags),
    /// A base, a constant offset and, optionally, a scaled index.
    Address {
        offset: i64,
        scale: i64,
    },
    Select,
    /// Two phis can be equivalent only if they are in the same block. Their operands are sorted by predecessor.
    Phi(Block),
}

fn key(module: &Module, inst: Inst, mut operands: Operands, is_local: bool) -> Option<Key> {
    let data = &module[inst];
    let operation = match data.op {
        Op::Binary(op, _) => Operation::Binary(op),
        Op::FloatBinary(op) => Operation::Float(op),
        // In SSA form, repeating a comparison next to its branch is cheaper than keeping its result.
        Op::Compare(test) if is_local => Operation::Compare(test),
        Op::Cast(op, _) => Operation::Cast(op),
        Op::ElementPointer(source, flags) => match module.address_sum(inst.into()) {
            Some(AddressSum { offset, terms }) if terms.len() <= 1 && !is_local => {
                let (index, scale) = terms.first().copied().unwrap_or((operands[0], 0));
                operands = smallvec![operands[0], index];
                Operation::Address { offset, scale }
            }
            _ => Operation::ElementPointer(source, flags),
        },
        Op::Select => Operation::Select,
        Op::Phi => {
            let mut entries = Vec::from_iter(data.incoming());
            entries.sort_by_key(|&(_, from)| from);
            operands = entries.into_iter().map(|(value, _)| value).collect();
            Operation::Phi(module.block_of(inst))
        }
        _ => return None,
    };
    if matches!(operation, Operation::Binary(op) if op.is_commutative())
        || matches!(operation, Operation::Compare(Comparison::Eq | Comparison::Ne))
    {
        operands.sort_unstable();
    }
    Some(Key(operation, data.ty, operands))
}

/// The earlier instruction now replaces both, so it keeps only the flags that both have.
fn keep_shared_flags(module: &mut Module, log: &mut Log, earlier: Inst, later: Inst) {
    let is_alike = module[earlier].operands.len() == module[later].operands.len();
    let shared = if is_alike { module[later].op.flags() } else { Flags::new() };
    let hints = module[earlier].hints & module[later].hints;
    if !module[earlier].op.flags().is_subset(shared) || hints != module[earlier].hints {
        log.edit(module).update(earlier, |data| {
            data.op.keep_flags(shared);
            data.hints = hints;
        });
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// The expression gets a new number. `elsewhere` has the same expression, but does not dominate this one.
    Numbered {
        inst: Inst,
        operands: Operands,
        elsewhere: Option<Inst>,
    },
    Redundant {
        inst: Inst,
        earlier: Inst,
        operands: Operands,
    },
    /// This event and those below it occur only in local value numbering.
    Folded {
        inst: Inst,
        operands: Operands,
        constant: Value,
    },
    /// A block begins, and nothing is known about the variables.
    Block(Block),
    /// A variable is read before this block has assigned to it.
    Read {
        load: Inst,
        slot: Inst,
    },
    Assigned {
        store: Inst,
        slot: Inst,
        value: Value,
    },
    /// A load of `copy` now loads the canonical variable.
    Forwarded {
        load: Inst,
        copy: Inst,
        value: Value,
    },
    /// The variable's lifetime ends, or begins again.
    Expired {
        marker: Inst,
        slot: Inst,
    },
}
