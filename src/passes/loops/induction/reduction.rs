//! Strength reduction: a value that is *linear* in a counter, such as `&b[k * n + j]`, gets a counter of
//! its own, so that each trip adds where it multiplied.
//!
//! The new counter starts at what the expression gives for the old one's start. Its step comes from the old
//! step by the rules for a derivative. That is exact even if the arithmetic wraps round.
//!
//! Allen, Cocke and Kennedy, "Reduction of Operator Strength", 1981.

use super::{Event, MAX_DEPTH, Refusal};
use crate::analysis::induction::Prepared;
use crate::ir::{BinaryOp, Block, Flags, Inst, Instruction, Int, Module, Op, Place, Type, Value};
use crate::passes::builder::Builder;
use crate::passes::loops::Nest;

/// Each holds a register throughout the loop.
const MAX_NEW_COUNTERS: usize = 6;

pub fn reduce_all(nest: &mut Nest<'_>, this: &Prepared<'_>) {
    let (builder, &[latch]) = (&mut nest.builder, &this.latches[..]) else { return };
    let insts: Vec<Inst> =
        this.blocks.iter().flat_map(|&block| builder.module.insts(block)).collect();
    let mut made = 0;
    // From the end, so that an address takes in the product that it is made of.
    for inst in insts.into_iter().rev() {
        let module = &*builder.module;
        if !module.is_used(inst) && module.is_harmless(inst) {
            builder.edit().remove(inst);
        } else if is_worth_it(module, this, inst) {
            let event = if !this.always_passes(&nest.dominators, module.block_of(inst)) {
                Event::NotReduced { inst, reason: Refusal::NotEveryTrip }
            } else if made == MAX_NEW_COUNTERS {
                Event::NotReduced { inst, reason: Refusal::EnoughCounters(made) }
            } else {
                made += 1;
                reduce(builder, this, latch, inst)
            };
            builder.log.note(|| event);
        }
    }
}

/// x86 adds a counter times 1, 2, 4 or 8 to an address for nothing.
fn is_worth_it(module: &Module, this: &Prepared<'_>, inst: Inst) -> bool {
    let is_linear = |value: Value| is_linear(module, this, value, MAX_DEPTH);
    let Some(sum) = module.address_sum(inst.into()) else {
        return matches!(module[inst].op, Op::Binary(BinaryOp::Mul, _)) && is_linear(inst.into());
    };
    let &[(index, scale)] = &sum.terms[..] else { return false };
    let is_free = matches!(scale, 1 | 2 | 4 | 8)
        && module
            .phis(this.header)
            .any(|phi| index == phi.into() || module[phi].operands.contains(&index));
    this.is_invariant(module, module[inst].operands[0])
        && module.type_of(index) == Type::I64
        && is_linear(index)
        && !is_free
}

/// Whether it is a counter times something invariant, plus something invariant.
fn is_linear(module: &Module, this: &Prepared<'_>, value: Value, depth: u32) -> bool {
    let Some(inst) = value.as_inst().filter(|_| !this.is_invariant(module, value)) else {
        return false;
    };
    let (&Op::Binary(op, _), &[left, right], 1..) =
        (&module[inst].op, &module[inst].operands[..], depth)
    else {
        return this.counter(module, inst).is_some();
    };
    let (varies, stays) =
        (|it| is_linear(module, this, it, depth - 1), |it| this.is_invariant(module, it));
    match op {
        BinaryOp::Add | BinaryOp::Sub => {
            (stays(left) || varies(left))
                && (stays(right) || varies(right))
                && !(stays(left) && stays(right))
        }
        BinaryOp::Mul => (stays(right) && varies(left)) || (stays(left) && varies(right)),
        BinaryOp::Shl => module.int_of(right).is_some() && varies(left),
        _ => false,
    }
}

fn reduce(builder: &mut Builder<'_>, this: &Prepared<'_>, latch: Block, inst: Inst) -> Event {
    let (old, sum) = (builder.module[inst].clone(), builder.module.address_sum(inst.into()));
    builder.go_to_end(this.preheader);
    builder.span = old.span;
    let start = first_value(builder, this, inst.into());
    let (op, step) = match sum {
        Some(sum) => {
            let (index, scale) = sum.terms[0];
            let step = step_of(builder, this, index);
            let scale = builder.int(Int::wrapping(64, scale));
            let step = builder.arithmetic(BinaryOp::Mul, step, scale, "step");
            (Op::ElementPointer(Type::I8, Flags::new()), step)
        }
        None => (Op::Binary(BinaryOp::Add, Flags::new()), step_of(builder, this, inst.into())),
    };
    let phi = Instruction::new(Op::Phi, old.ty, [start], old.span).with_blocks([this.preheader]);
    let phi = builder.edit().insert(phi.named(old.name), Place::Start(this.header));
    builder.place = Place::Before(builder.module.terminator(latch));
    let next = builder.emit(op, old.ty, [phi.into(), step], "next");
    for _ in builder.module.successors(latch).to_vec().into_iter().filter(|&it| it == this.header) {
        builder.edit().add_incoming(phi, next, latch);
    }
    builder.edit().note_descent(phi, inst);
    builder.edit().replace(inst, phi.into());
    Event::Reduced { inst, phi, step }
}

/// The first trip may end before it gets to the expression, so the copy makes no promises.
fn first_value(builder: &mut Builder<'_>, this: &Prepared<'_>, value: Value) -> Value {
    let Some(inst) = value.as_inst().filter(|_| !this.is_invariant(builder.module, value)) else {
        return value;
    };
    if let Some(counter) = this.counter(builder.module, inst) {
        return counter.start;
    }
    let mut data = builder.module[inst].clone();
    if let Op::Binary(_, flags) | Op::ElementPointer(_, flags) = &mut data.op {
        flags.clear();
    }
    let operands: Vec<Value> =
        data.operands.iter().map(|&it| first_value(builder, this, it)).collect();
    builder.emit(data.op, data.ty, operands, "first")
}

fn step_of(builder: &mut Builder<'_>, this: &Prepared<'_>, value: Value) -> Value {
    let module = &*builder.module;
    let Some(inst) = value.as_inst().filter(|_| !this.is_invariant(module, value)) else {
        return builder.int(Int::new(module.type_of(value).bits(), 0));
    };
    if let Some(counter) = this.counter(module, inst) {
        return counter.step;
    }
    let (&Op::Binary(op, _), &[left, right]) = (&module[inst].op, &module[inst].operands[..])
    else {
        unreachable!("it is linear")
    };
    let [left, right] = [left, right].map(|operand| {
        let is_factor = !matches!(op, BinaryOp::Add | BinaryOp::Sub)
            && this.is_invariant(builder.module, operand);
        if is_factor { operand } else { step_of(builder, this, operand) }
    });
    builder.arithmetic(op, left, right, "step")
}
