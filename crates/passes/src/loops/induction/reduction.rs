//! Strength reduction: a product or an address that is linear in the iteration, such as `&b[k * n + j]`, becomes an
//! induction variable itself, so that each iteration adds instead of multiplying.
//!
//! Scalar evolution gives the value's `{start,+,step}`, and that is the new phi. The result is exact even if the
//! arithmetic wraps around.
//!
//! Allen, Cocke and Kennedy, "Reduction of Operator Strength", 1981.

use phistep_analysis::Prepared;
use phistep_analysis::evolution::{Evolutions, Polynomial, Recurrence};
use phistep_ir::{BinaryOp, Block, Flags, Inst, Instruction, Int, Module, Op, Place, Type};

use super::{Event, Refusal};
use crate::builder::Builder;
use crate::loops::Nest;

/// Each new induction variable occupies a register throughout the loop.
const MAX_NEW_VARIABLES: usize = 6;
/// An x86 addressing mode multiplies an index by one of these, and adds a constant, at no cost.
const SCALES: [u8; 4] = [1, 2, 4, 8];

pub fn reduce_all(nest: &mut Nest<'_>, this: &Prepared<'_>) {
    let (builder, &[latch]) = (&mut nest.builder, &this.latches[..]) else { return };
    let insts: Vec<Inst> =
        this.blocks.iter().flat_map(|&block| builder.module.insts(block)).collect();
    let mut indices = Evolutions::new(builder.module, this).induction_variables();
    indices.retain(|&(phi, _)| builder.module[phi].ty == Type::I64);
    let mut made: Vec<(Inst, Recurrence)> = Vec::new();
    // In reverse order, so that an address is reduced as a whole, together with the product inside it.
    for inst in insts.into_iter().rev() {
        let module = &*builder.module;
        if !module.is_used(inst) && module.is_cheap_to_speculate(inst) {
            builder.edit().remove(inst);
            continue;
        }
        let Some(recurrence) = candidate(module, this, inst) else { continue };
        let event = match choose_index(module, inst, &recurrence, &indices) {
            Some(index) if index.is_in_use => continue,
            Some(index) => rebase(builder, this, inst, index),
            None if let Some((phi, distance)) = neighbour(module, inst, &recurrence, &made) => {
                share(builder, inst, phi, distance)
            }
            None if !this.always_passes(&nest.dominators, module.block_of(inst)) => {
                Event::NotReduced { inst, reason: Refusal::NotEveryIteration }
            }
            None if made.len() == MAX_NEW_VARIABLES => {
                Event::NotReduced { inst, reason: Refusal::TooManyVariables(made.len()) }
            }
            None => {
                let phi = reduce(builder, this, latch, inst, &recurrence);
                made.push((phi, recurrence.clone()));
                Event::Reduced { inst, phi, recurrence }
            }
        };
        builder.log.note(|| event);
    }
}

/// The recurrence of a product, or of an address with a loop-invariant base, if it is linear.
fn candidate(module: &Module, this: &Prepared<'_>, inst: Inst) -> Option<Recurrence> {
    match module[inst].op {
        Op::Binary(BinaryOp::Mul, _) => {}
        Op::ElementPointer(..) if this.is_invariant(module, module[inst].operands[0]) => {}
        _ => return None,
    }
    Evolutions::new(module, this).of(inst.into()).filter(Recurrence::is_linear)
}

/// An address as `base + scale * phi`, where `phi` is an induction variable that the loop already has.
struct Index {
    phi: Inst,
    scale: u8,
    base: Polynomial,
    /// The address is written that way already, apart from a constant.
    is_in_use: bool,
}

fn choose_index(
    module: &Module,
    inst: Inst,
    address: &Recurrence,
    indices: &[(Inst, Recurrence)],
) -> Option<Index> {
    let terms = module.address_sum(inst.into())?.terms;
    let own_base = Polynomial::value(module[inst].operands[0], 64);
    let mut choices = Vec::new();
    for (phi, index) in indices {
        for scale in SCALES {
            let factor = Polynomial::constant(Int::new(64, scale.into()));
            if index.step.times(&factor)? == address.step {
                let base = address.start.clone().minus(&index.start.times(&factor)?);
                let is_in_use = matches!(terms[..], [(_, own)] if own == i64::from(scale))
                    && base.clone().minus(&own_base).as_constant().is_some();
                choices.push(Index { phi: *phi, scale, base, is_in_use });
            }
        }
    }
    choices.into_iter().min_by_key(|it| !it.is_in_use)
}

/// Makes `&a[row + j + 1]` into `&(&a[row])[j] + 1`. The constant stays apart, so that neighbours share a base.
fn rebase(builder: &mut Builder<'_>, this: &Prepared<'_>, inst: Inst, index: Index) -> Event {
    let (old, offset) = (builder.module[inst].clone(), index.base.constant_term());
    builder.go_to_end(this.preheader);
    builder.span = old.span;
    let base = index.base.minus(&Polynomial::constant(offset));
    let base = builder.expand_address(&base, old.operands[0], "first");
    let element = Op::ElementPointer(Type::Int(8 * index.scale), Flags::new());
    let data = Instruction::new(element, Type::Ptr, [base, index.phi.into()], old.span);
    let new = builder.edit().insert(data.named(old.name), Place::Before(inst));
    builder.edit().note_descent(new, inst);
    builder.go_before(inst);
    let address = builder.address(new.into(), offset.signed() as i64);
    builder.edit().replace(inst, address);
    Event::Rebased { inst, new }
}

/// A new induction variable that stays at a constant distance from an address, as `&a[3 * i]` does from
/// `&a[3 * i + 1]`.
fn neighbour(
    module: &Module,
    inst: Inst,
    own: &Recurrence,
    made: &[(Inst, Recurrence)],
) -> Option<(Inst, Int)> {
    made.iter().find_map(|(phi, other)| {
        let is_alike = module[*phi].ty == module[inst].ty && other.step == own.step;
        is_alike.then(|| own.start.clone().minus(&other.start).as_constant())?.map(|it| (*phi, it))
    })
}

fn share(builder: &mut Builder<'_>, inst: Inst, phi: Inst, distance: Int) -> Event {
    builder.go_before(inst);
    let amount = builder.int(distance);
    let value = builder.advance(phi.into(), amount, "near");
    builder.edit().replace(inst, value);
    Event::VariableShared { inst, phi, distance }
}

fn reduce(
    builder: &mut Builder<'_>,
    this: &Prepared<'_>,
    latch: Block,
    inst: Inst,
    recurrence: &Recurrence,
) -> Inst {
    let old = builder.module[inst].clone();
    builder.go_to_end(this.preheader);
    builder.span = old.span;
    let start = match old.ty {
        Type::Ptr => builder.expand_address(&recurrence.start, old.operands[0], "first"),
        _ => builder.expand(&recurrence.start, "first"),
    };
    let step = builder.expand(&recurrence.step, "step");
    let phi = Instruction::new(Op::Phi, old.ty, [start], old.span).with_blocks([this.preheader]);
    let phi = builder.edit().insert(phi.named(old.name), Place::Start(this.header));
    builder.place = Place::Before(builder.module.terminator(latch));
    let next = builder.advance(phi.into(), step, "next");
    for _ in builder.module.successors(latch).to_vec().into_iter().filter(|&it| it == this.header) {
        builder.edit().add_incoming(phi, next, latch);
    }
    builder.edit().note_descent(phi, inst);
    builder.edit().replace(inst, phi.into());
    phi
}
