//! Keeps the address of a global array in a register, for a small loop that indexes it.
//!
//! In position-independent code, x86 can reach a global in one instruction only if there is no index. So
//! the back end makes the address anew for each access, unless it is given a copy of it, as a `bitcast`.
//! Each instruction of an inner loop is looked at once.
//!
//! LLVM's constant hoisting does the same for large integers.

use indexmap::IndexMap;

use super::with_loops;
use crate::analysis::induction::Prepared;
use crate::ir::{Block, CastOp, Flags, Inst, Op, Type, Use, Value};
use crate::passes::Context;
use crate::passes::builder::Builder;

/// A longer loop has better uses for its registers, and so has one with a call.
const MAX_LENGTH: usize = 64;
const MAX_ADDRESSES: usize = 4;

pub fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        with_loops(context, func, |nest, loops| {
            for this in loops.iter().filter(|it| it.height == 0) {
                hold_addresses(&mut nest.builder, this);
            }
        });
    }
}

fn hold_addresses(builder: &mut Builder<'_>, this: &Prepared<'_>) {
    let module = &*builder.module;
    let insts: Vec<Inst> = this.blocks.iter().flat_map(|&block| module.insts(block)).collect();
    if insts.len() > MAX_LENGTH || insts.iter().any(|&inst| module.is_real_call(inst)) {
        return;
    }
    let mut elements: IndexMap<Value, Vec<Inst>> = IndexMap::new();
    for inst in insts {
        if module.address_sum(inst.into()).is_some_and(|sum| !sum.terms.is_empty())
            && !module[inst].operands[0].is_local()
        {
            elements.entry(module[inst].operands[0]).or_default().push(inst);
        }
    }
    for (address, users) in elements.into_iter().take(MAX_ADDRESSES) {
        builder.go_to_end(this.preheader);
        let copy =
            builder.emit(Op::Cast(CastOp::Bitcast, Flags::new()), Type::Ptr, [address], "base");
        for user in users {
            builder.edit().set_operand(Use::new(user, 0), copy);
        }
        builder.log.note(|| Event::AddressHeld { address, copy, header: this.header });
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    AddressHeld { address: Value, copy: Value, header: Block },
}
