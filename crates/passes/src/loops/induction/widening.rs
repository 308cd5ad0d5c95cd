//! Induction-variable widening: an induction variable that is extended in every iteration, as C's `int` is when it
//! indexes an array, is replaced by one of 64 bits.
//!
//! The values stay the same only if the narrow variable cannot wrap around, which `nsw` or `nuw` guarantees. The
//! extension is then pushed through each operation with the same flag, down to its operands. It stops at the
//! induction variable, or at a loop-invariant value, which is extended before the loop.

use phistep_analysis::Prepared;
use phistep_analysis::evolution::{Evolutions, Recurrence};
use phistep_ir::{
    BinaryOp, CastOp, Flag, Flags, Inst, Instruction, Int, Module, Op, Place, Signedness, Type,
    Value,
};

use super::Event;
use crate::builder::Builder;

/// How many operations an extension is pushed through.
const MAX_DEPTH: u32 = 6;

/// A kind of extension, and the no-wrap flag that lets it be pushed through arithmetic.
#[derive(Clone, Copy)]
struct ExtensionKind(CastOp, Flag);

const EXTENSION_KINDS: [ExtensionKind; 2] = [
    ExtensionKind(CastOp::SExt, Flag::NoSignedWrap),
    ExtensionKind(CastOp::ZExt, Flag::NoUnsignedWrap),
];

pub fn widen(builder: &mut Builder<'_>, this: &Prepared<'_>, phi: Inst) {
    let module = &*builder.module;
    let Some(next) = this.next_of(module, phi).as_inst() else { return };
    let is_only_next =
        module[phi].incoming().all(|it| it.1 == this.preheader || it.0 == next.into());
    if module[phi].ty.bits() >= 64 || module[next].is_phi() || !is_only_next {
        return;
    }
    let mut refused = None;
    for kind in EXTENSION_KINDS {
        let extensions = kind.extensions_of(module, this, phi);
        if extensions.is_empty() {
            continue;
        }
        let reading =
            if kind.0 == CastOp::SExt { Signedness::Signed } else { Signedness::Unsigned };
        if let Some(wide) = Evolutions::new(module, this).of_extended(phi.into(), reading, 64) {
            return Widener { builder, this, kind }.replace([phi, next], &wide, &extensions);
        }
        // On x86, zero extension is free, so only a sign extension is worth reporting.
        let costs = |&it: &Inst| matches!(module[it].op, Op::Cast(CastOp::SExt, _));
        refused = refused.or(extensions.into_iter().find(costs));
    }
    if let Some(extension) = refused {
        builder.log.note(|| Event::NotWidened { phi, extension });
    }
}

impl ExtensionKind {
    fn is_promised(self, data: &Instruction) -> bool {
        use BinaryOp::*;
        matches!(data.op, Op::Binary(Add | Sub | Mul | Shl, flags) if flags.contains(self.1))
    }

    fn is_used_by(self, data: &Instruction) -> bool {
        let Op::Cast(op, flags) = data.op else { return false };
        data.ty == Type::I64 && (op == self.0 || flags.contains(Flag::NonNegative))
    }

    /// The extensions in the loop that can be pushed down to the induction variable `phi`.
    fn extensions_of(self, module: &Module, this: &Prepared<'_>, phi: Inst) -> Vec<Inst> {
        let (mut found, mut pending) = (Vec::new(), vec![(phi, 0)]);
        while let Some((inst, depth)) = pending.pop() {
            for user in module.users(inst).filter(|&user| this.contains(module.block_of(user))) {
                let is_other_invariant = || {
                    let others = module[user].operands.iter().filter(|&&it| it != inst.into());
                    others.filter(|&&it| this.is_invariant(module, it)).count() == 1
                };
                if self.is_used_by(&module[user]) {
                    found.push(user);
                } else if self.is_promised(&module[user])
                    && depth < MAX_DEPTH
                    && is_other_invariant()
                {
                    pending.push((user, depth + 1));
                }
            }
        }
        found
    }
}

struct Widener<'a, 'b> {
    builder: &'a mut Builder<'b>,
    this: &'a Prepared<'a>,
    kind: ExtensionKind,
}

impl Widener<'_, '_> {
    fn replace(&mut self, [old, old_next]: [Inst; 2], wide: &Recurrence, extensions: &[Inst]) {
        self.builder.go_to_end(self.this.preheader);
        let [start, step] = [&wide.start, &wide.step].map(|it| self.builder.expand(it, "wide"));
        let mut data = self.builder.module[old].clone();
        (data.ty, data.name) = (Type::I64, self.builder.names.like(&data.name));
        data.operands.fill(start);
        let phi = self.builder.edit().insert(data, Place::Before(old));
        // Counting down without a sign is an addition that wraps around.
        let is_rising = wide.step.terms().all(|(_, coefficient)| coefficient.signed() > 0);
        let flags = if self.kind.0 == CastOp::SExt || is_rising {
            self.kind.1.into()
        } else {
            Flags::new()
        };
        let next = self.copy_of(old_next, Op::Binary(BinaryOp::Add, flags), [phi.into(), step]);
        let preheader = self.this.preheader;
        self.builder.edit().update(phi, |data| {
            data.operands =
                data.blocks.iter().map(|&it| if it == preheader { start } else { next }).collect();
        });

        let pairs = [(old_next, next), (old, phi.into())];
        for &extension in extensions {
            let wide = self.widened(self.builder.module[extension].operands[0], &pairs);
            self.builder.edit().replace(extension, wide);
        }
        for (narrow, wide) in pairs {
            self.widen_tests(narrow, wide);
            self.truncate_for_other_uses(narrow, wide);
        }
        let extensions = extensions.len();
        self.builder.log.note(|| Event::Widened { old, new: phi, extensions });
    }

    fn widened(&mut self, value: Value, pairs: &[(Inst, Value)]) -> Value {
        match value {
            _ if let Some(pair) = pairs.iter().find(|pair| value == pair.0.into()) => pair.1,
            Value::Inst(inst) if !self.this.is_invariant(self.builder.module, value) => {
                let operands = [0, 1]
                    .map(|slot| self.widened(self.builder.module[inst].operands[slot], pairs));
                let mut op = self.builder.module[inst].op.clone();
                op.keep_flags(self.kind.1.into());
                self.copy_of(inst, op, operands)
            }
            _ => self.before_loop(value),
        }
    }

    /// Inserts the 64-bit counterpart of `inst` next to it.
    fn copy_of(&mut self, inst: Inst, op: Op, operands: [Value; 2]) -> Value {
        let mut data = self.builder.module[inst].clone();
        (data.op, data.ty, data.operands) = (op, Type::I64, operands.into());
        data.name = self.builder.names.like(&data.name);
        let new = self.builder.edit().insert(data, Place::Before(inst));
        self.builder.edit().note_descent(new, inst);
        new.into()
    }

    fn before_loop(&mut self, value: Value) -> Value {
        if let Some(int) = self.builder.module.int_of(value) {
            let bits =
                if self.kind.0 == CastOp::SExt { int.signed() as u128 } else { int.unsigned() };
            return self.builder.int(Int::new(64, bits));
        }
        self.builder.go_to_end(self.this.preheader);
        self.builder.resize(value, 64, (self.kind.0, Flags::new()), "wide")
    }

    /// Widens the comparisons with loop-invariant values. Sign extension preserves both signed and unsigned order,
    /// but zero extension preserves only unsigned order.
    fn widen_tests(&mut self, narrow: Inst, wide: Value) {
        for place in self.builder.module.uses(narrow).collect::<Vec<_>>() {
            let module = &*self.builder.module;
            let Op::Compare(test) = module[place.user].op else { continue };
            let other = module[place.user].operands[1 - place.slot()];
            let is_inside = self.this.contains(module.block_of(place.user));
            if is_inside
                && self.this.is_invariant(module, other)
                && (self.kind.0 == CastOp::SExt || !test.is_signed())
            {
                let mut operands = [self.before_loop(other); 2];
                operands[place.slot()] = wide;
                self.builder.edit().update(place.user, |data| data.operands = operands.into());
            }
        }
    }

    /// Replaces the remaining uses of the narrow value with a truncation of the wide one.
    fn truncate_for_other_uses(&mut self, narrow: Inst, wide: Value) {
        let module = &*self.builder.module;
        let data = &module[narrow];
        let place =
            Place::Before(if data.is_phi() { module.after_phis(self.this.header) } else { narrow });
        let truncate = Op::Cast(CastOp::Trunc, self.kind.1.into());
        let low = Instruction::new(truncate, data.ty, [wide], data.span);
        let low = low.named(data.name.clone());
        let low = self.builder.edit().insert(low, place);
        self.builder.edit().replace(narrow, low.into());
    }
}
