//! Constant hoisting for addresses: keeps the address of a global array in a register, for a small loop that indexes
//! it.
//!
//! In position-independent code, x86 can access a global in one instruction only if there is no index. The back end
//! therefore recomputes the address for each access, unless it is given a copy of the address, written as a
//! `bitcast`. A constant vector is hoisted in the same way, since it would otherwise be loaded from memory at each
//! use. Each instruction of an innermost loop is visited once.
//!
//! LLVM's constant hoisting does the same for large integers.

mod sentences;

use indexmap::IndexMap;
use phistep_analysis::Prepared;
use phistep_ir::{Block, CastOp, Flags, Inst, Intrinsic, Module, Op, Type, Use, Value, VectorOp};
use phistep_steps::{Context, Pass};

use super::with_loops;
use crate::builder::Builder;

/// A longer loop has better uses for its registers, and so has one with a call.
const MAX_LENGTH: usize = 64;
/// At most this many addresses, and this many vectors, are hoisted from a loop.
const MAX_HELD: usize = 4;

pub static PASS: Pass = Pass::new("base-addresses", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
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
    let [mut elements, mut vectors]: [IndexMap<Value, Vec<Use>>; 2] = Default::default();
    for inst in insts {
        if module.address_sum(inst.into()).is_some_and(|sum| !sum.terms.is_empty())
            && !module[inst].operands[0].is_local()
        {
            elements.entry(module[inst].operands[0]).or_default().push(Use::new(inst, 0));
        }
        for (slot, &operand) in module[inst].operands.iter().enumerate() {
            if is_constant_vector(module, Use::new(inst, slot)) {
                vectors.entry(operand).or_default().push(Use::new(inst, slot));
            }
        }
    }
    for (held, uses) in [elements, vectors].into_iter().flat_map(|it| it.into_iter().take(MAX_HELD))
    {
        builder.go_to_end(this.preheader);
        let (header, ty) = (this.header, builder.module.type_of(held));
        let copy = match ty {
            Type::Ptr => builder.emit(Op::Cast(CastOp::Bitcast, Flags::new()), ty, [held], "base"),
            _ => builder.emit(Op::Vector(VectorOp::Bitcast), ty, [held], "constant"),
        };
        for place in uses {
            builder.edit().set_operand(place, copy);
        }
        builder.log.note(|| match ty {
            Type::Ptr => Event::AddressHeld { address: held, copy, header },
            _ => Event::VectorHeld { copy, header },
        });
    }
}

/// Whether the operand is a vector of one repeated constant, which its user needs in vector form. A shift does not,
/// since its count is an immediate operand.
fn is_constant_vector(module: &Module, place: Use) -> bool {
    let (user, value) = (&module[place.user], module[place.user].operands[place.slot()]);
    let needs_it = match &user.op {
        Op::Vector(VectorOp::Each(op)) => match **op {
            Op::Binary(op, _) => !op.is_shift() && !op.is_division(),
            Op::Compare(test) => test.is_signed() || test.is_equality(),
            _ => true,
        },
        _ => module.intrinsic_called(place.user) == Some(Intrinsic::EachLane),
    };
    let is_number =
        || module.repeated_constant(value).and_then(|it| it.bits()).is_some_and(|bits| bits != 0);
    needs_it && module.type_of(value).lane() != Type::BOOL && is_number()
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    AddressHeld { address: Value, copy: Value, header: Block },
    VectorHeld { copy: Value, header: Block },
}
