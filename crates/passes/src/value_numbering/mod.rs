//! Value numbering: an instruction that does what an earlier one did gets that one's result.
//!
//! In SSA form a name is its value's number, so two instructions are the same if they have the same
//! operation and operands. The earlier must dominate the later, so blocks are taken down the
//! dominator tree. Each instruction is looked at once. Loads are left to `redundant-loads`.
//!
//! Briggs, Cooper and Simpson, "Value Numbering", 1997.

mod sentences;

use phistep_ir::evaluate::AddressSum;
use phistep_ir::{BinaryOp, Block, CastOp, Flags, FloatOp, Inst, Module, Op, Type, Value};
use phistep_steps::{Context, Log, Pass};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub static PASS: Pass = Pass::new("value-numbering", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions() {
        let Context { module, log, analyses, .. } = context;
        let dominators = analyses.dominators(module, func);
        let mut computed: FxHashMap<Key, Inst> = FxHashMap::default();
        for &block in &dominators.preorder {
            for inst in module.insts(block).collect::<Vec<_>>() {
                let Some(key) = key(module, inst) else { continue };
                match computed.get(&key) {
                    Some(&earlier) if dominators.dominates(module.block_of(earlier), block) => {
                        keep_shared_promises(module, log, earlier, inst);
                        log.edit(module).replace(inst, earlier.into());
                        log.note(|| Event::Redundant { inst, earlier });
                    }
                    // Once the walk has left the earlier one's subtree, it never comes back.
                    _ => _ = computed.insert(key, inst),
                }
            }
        }
    }
}

/// Flags such as `nsw` are no part of it, and nor are the types by which an address is spelt.
#[derive(PartialEq, Eq, Hash)]
struct Key(Operation, Type, SmallVec<[Value; 3]>);

/// Comparisons are left out: x86 does one as part of its branch, for less than keeping it costs.
#[derive(PartialEq, Eq, Hash)]
enum Operation {
    Binary(BinaryOp),
    Float(FloatOp),
    Cast(CastOp),
    ElementPointer(Type, Flags),
    /// A base, and an index that is scaled, if there is one.
    Address {
        offset: i64,
        scale: i64,
    },
    Select,
    /// Two phis are the same only in one block. The operands are in the order of its predecessors' ids.
    Phi(Block),
}

fn key(module: &Module, inst: Inst) -> Option<Key> {
    let data = &module[inst];
    let mut operands = SmallVec::from_slice(&data.operands);
    let operation = match data.op {
        Op::Binary(op, _) => Operation::Binary(op),
        Op::FloatBinary(op) => Operation::Float(op),
        Op::Cast(op, _) => Operation::Cast(op),
        Op::ElementPointer(source, flags) => match module.address_sum(inst.into()) {
            Some(AddressSum { offset, terms }) if terms.len() <= 1 => {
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
    if matches!(operation, Operation::Binary(op) if op.is_commutative()) {
        operands.sort_unstable();
    }
    Some(Key(operation, data.ty, operands))
}

/// The earlier instruction now stands for both, so it may promise only what both did.
fn keep_shared_promises(module: &mut Module, log: &mut Log, earlier: Inst, later: Inst) {
    let is_alike = module[earlier].operands.len() == module[later].operands.len();
    let shared = if is_alike { module[later].op.flags() } else { Flags::new() };
    if !module[earlier].op.flags().is_subset(shared) {
        log.edit(module).update(earlier, |data| data.op.keep_flags(shared));
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    Redundant { inst: Inst, earlier: Inst },
}
