//! Value numbering: an instruction that does what an earlier one did gets that one's result.
//!
//! In SSA form a name is its value's number, so two instructions are the same if they have the same
//! operation and operands. The earlier must dominate the later, so blocks are taken down the
//! dominator tree. What is in memory can change, so a load is matched only within its block. Each
//! instruction is looked at once.
//!
//! Briggs, Cooper and Simpson, "Value Numbering", 1997.

mod sentences;

use phistep_analysis::alias::{self, Alias};
use phistep_ir::evaluate::AddressSum;
use phistep_ir::{Access, BinaryOp, CastOp, Flags, FloatOp, Inst, Module, Op, Type, Value};
use phistep_steps::settings::Level;
use phistep_steps::{Context, Log, Pass};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

/// How many addresses' contents are kept in mind.
const REMEMBERED: usize = 16;

pub static PASS: Pass = Pass::new("value-numbering", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    let compared = alias::compared_globals(&context.module);
    for func in context.definitions() {
        let Context { module, log, analyses, settings, .. } = context;
        let key = if settings.level == Level::O2 { loose_key } else { key };
        let dominators = analyses.dominators(module, func);
        let mut computed: FxHashMap<Key, Inst> = FxHashMap::default();
        for &block in &dominators.preorder {
            let mut memory = Memory::default();
            for inst in module.insts(block).collect::<Vec<_>>() {
                let known = match key(module, inst) {
                    // Once the walk has left the earlier one's subtree, it never comes back.
                    Some(key) => match computed.get(&key) {
                        Some(&earlier) if dominators.dominates(module.block_of(earlier), block) => {
                            keep_shared_promises(module, log, earlier, inst);
                            Some(earlier.into())
                        }
                        _ => {
                            computed.insert(key, inst);
                            None
                        }
                    },
                    None => memory.pass(module, inst, &compared),
                };
                if let Some(value) = known {
                    log.edit(module).replace(inst, value);
                    log.note(|| Event::Redundant { inst, value });
                }
            }
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Key(Operation, Type, SmallVec<[Value; 3]>);

/// Comparisons are left out: x86 does one as part of its branch, for less than keeping it costs.
#[derive(PartialEq, Eq, Hash)]
enum Operation {
    Binary(BinaryOp, Flags),
    Float(FloatOp),
    Cast(CastOp, Flags),
    ElementPointer(Type, Flags),
    /// A base, and an index that is scaled, if there is one.
    Address {
        offset: i64,
        scale: i64,
    },
    Select,
}

fn key(module: &Module, inst: Inst) -> Option<Key> {
    let data = &module[inst];
    let operation = match data.op {
        Op::Binary(op, flags) => Operation::Binary(op, flags),
        Op::FloatBinary(op) => Operation::Float(op),
        Op::Cast(op, flags) => Operation::Cast(op, flags),
        Op::ElementPointer(source, flags) => Operation::ElementPointer(source, flags),
        Op::Select => Operation::Select,
        _ => return None,
    };
    let mut operands = SmallVec::from_slice(&data.operands);
    if matches!(operation, Operation::Binary(op, _) if op.is_commutative()) {
        operands.sort_unstable();
    }
    Some(Key(operation, data.ty, operands))
}

/// At `-O2` the flags need not agree, nor the types by which an address is spelt.
fn loose_key(module: &Module, inst: Inst) -> Option<Key> {
    let Key(operation, ty, operands) = key(module, inst)?;
    let operation = match (operation, module.address_sum(inst.into())) {
        (_, Some(AddressSum { offset, terms })) if terms.len() <= 1 => {
            let (index, scale) = terms.first().copied().unwrap_or((operands[0], 0));
            return Some(Key(
                Operation::Address { offset, scale },
                ty,
                smallvec![operands[0], index],
            ));
        }
        (Operation::Binary(op, _), _) => Operation::Binary(op, Flags::new()),
        (Operation::Cast(op, _), _) => Operation::Cast(op, Flags::new()),
        (other, _) => other,
    };
    Some(Key(operation, ty, operands))
}

/// The earlier instruction now stands for both, so it may promise only what both did.
fn keep_shared_promises(module: &mut Module, log: &mut Log, earlier: Inst, later: Inst) {
    let is_alike = module[earlier].operands.len() == module[later].operands.len();
    let shared = if is_alike { module[later].op.flags() } else { Flags::new() };
    if !module[earlier].op.flags().is_subset(shared) {
        log.edit(module).update(earlier, |data| data.op.keep_flags(shared));
    }
}

/// Addresses, with what they are known to hold.
#[derive(Default)]
struct Memory(Vec<(Value, Value)>);

impl Memory {
    /// Takes note of what an instruction does. For a load, returns its result if that is known.
    fn pass(&mut self, module: &Module, inst: Inst, compared: &FxHashSet<Value>) -> Option<Value> {
        let data = &module[inst];
        let learnt = match (&data.op, &data.operands[..]) {
            (Op::Load(access), &[address]) if access.is_simple() => {
                if let Some(&(_, held)) = self.0.iter().find(|&&(other, held)| {
                    alias::between(module, address, other) == Alias::Same
                        && module.type_of(held) == data.ty
                        && !promises_more(module, held, other, access)
                }) {
                    return Some(held);
                }
                (address, inst.into())
            }
            (Op::Store(access), &[value, address]) if access.is_simple() => {
                let is_trusted = |pointer| !compared.contains(&alias::base_of(module, pointer));
                self.0.retain(|&(other, _)| {
                    alias::between(module, address, other) == Alias::Apart
                        && is_trusted(address)
                        && is_trusted(other)
                });
                (address, value)
            }
            _ => {
                self.0.retain(|_| !module.has_effect(inst));
                return None;
            }
        };
        self.0.drain(..self.0.len().saturating_sub(REMEMBERED - 1));
        self.0.push(learnt);
        None
    }
}

fn promises_more(module: &Module, earlier: Value, address: Value, later: &Access) -> bool {
    match module.definition(earlier) {
        Some(data)
            if let Op::Load(access) = &data.op
                && data.operands[0] == address =>
        {
            !access.can_stand_in_for(later)
        }
        _ => false,
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// Its result is there already, as `value`.
    Redundant { inst: Inst, value: Value },
}
