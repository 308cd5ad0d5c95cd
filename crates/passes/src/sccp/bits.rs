//! `--known-bits`: beside its range, each integer has the bits that are the same on every run.
//!
//! A range cannot say "even", and bits cannot say "less than 10", so each sharpens the other. Bits are
//! solved as states are: the first visit believes all that it finds, and a later one can only forget
//! some. There are 128 at most, so that ends with no widening.
//!
//! Two kinds of fact that help each other are a *reduced product*: Cousot and Cousot, "Systematic
//! Design of Program Analysis Frameworks", 1979.

use phistep_analysis::{KnownBits, Lattice, Range};
use phistep_ir::{Comparison, Constant, Inst, Op, Value};

use super::{Solver, Step};

impl Solver<'_> {
    /// Applies an instruction's rule for bits, and has its users visited if some are forgotten.
    pub(super) fn update_bits(&mut self, inst: Inst) {
        let Some(width) = self.module[inst].ty.int_width() else { return };
        let Some(found) = self.compute_bits(inst) else { return };
        let old = self.solution.bits[inst];
        let new = old.map_or(found, |old| old.common(found));
        if Some(new) == old {
            return;
        }
        self.solution.bits[inst] = Some(new);
        // At first, only bits that the range will not show anyway are worth a step.
        if old.is_some() || KnownBits::in_range(new.range(width)) != new {
            self.solution.queue_users(self.module, inst.into(), self.state(inst.into()));
            self.note(|| Step::BitsKnown(Box::new(new)));
        }
    }

    /// `None` while it has to wait for an operand.
    fn compute_bits(&self, inst: Inst) -> Option<KnownBits> {
        if !self.module[inst].is_phi() {
            return KnownBits::computed(self.module, inst, |operand| self.bits_of(operand));
        }
        let block = self.module.block_of(inst);
        let entries = self.module[inst]
            .incoming()
            .filter(|&(_, from)| self.solution.is_feasible(from, block));
        entries.filter_map(|(value, _)| self.bits_of(value)).reduce(KnownBits::common)
    }

    /// What its own rule has found, and what its range shows.
    fn bits_of(&self, value: Value) -> Option<KnownBits> {
        let (state, width) = (self.state(value), self.module.type_of(value).bits());
        (state != Lattice::Unknown).then(|| self.bits_within(value, state.as_range(width)))
    }

    fn bits_within(&self, value: Value, range: Range) -> KnownBits {
        let shown = KnownBits::in_range(range);
        match value.as_inst().and_then(|inst| self.solution.bits[inst]) {
            Some(found) => found.with(shown),
            None => shown,
        }
    }

    /// A better state than the `plain` one that ranges gave an instruction, if bits give one.
    pub(super) fn sharpened_by_bits(&self, inst: Inst, plain: Lattice) -> Option<Lattice> {
        let data = &self.module[inst];
        let width = self.module.type_of(*data.operands.first()?).int_width()?;
        let (&[left, right], true) = (&data.operands[..], plain.varies()) else { return None };
        match data.op {
            Op::Compare(test) if test.is_equality() => {
                let differ = self.bits_of(left)?.contradicts(self.bits_of(right)?);
                differ.then(|| Constant::bool(test == Comparison::Ne).into())
            }
            Op::Binary(op, _) => {
                // A range that holds both -1 and 0 shows no bit, but each of its halves shows some.
                let mut allowed = Range::empty(width);
                for one in self.state(left).as_range(width).halves() {
                    for other in self.state(right).as_range(width).halves() {
                        let left_bits = self.bits_within(left, one);
                        let bits = left_bits.apply(op, width, self.bits_within(right, other));
                        allowed = allowed.union(bits.range(width));
                    }
                }
                let before = plain.as_range(width);
                let after = before.intersection(allowed);
                (!after.is_empty() && after.size() < before.size()).then(|| after.into())
            }
            _ => None,
        }
    }
}
