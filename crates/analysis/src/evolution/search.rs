//! One query of scalar evolution: the rules that give each kind of instruction its recurrence.

use phistep_ir::Signedness::{Signed, Unsigned};
use phistep_ir::{BinaryOp, CastOp, Flag, Flags, Inst, Int, Module, Op, Signedness, Type, Value};

use super::{Assumption, Evolutions, Polynomial, Recurrence};
use crate::alias::base_of;

/// How many instructions one query may visit.
const MAX_VISITS: u32 = 96;

/// The width at which a value is wanted. A wider value is truncated, and a narrower one is extended by `reading`.
#[derive(Clone, Copy)]
pub struct View {
    pub width: u8,
    pub reading: Signedness,
}

impl View {
    /// The value at its own width, if it is an integer or an address.
    pub fn whole(module: &Module, value: Value) -> Option<View> {
        let width = match module.type_of(value) {
            Type::Ptr if module.types().layout.is_64_bit_little_endian() => 64,
            ty => ty.int_width()?,
        };
        Some(View { width, reading: Signed })
    }

    fn read_as(self, reading: Signedness) -> View {
        View { reading, ..self }
    }

    fn constant(self, number: i64) -> Polynomial {
        Polynomial::constant(Int::wrapping(self.width, number))
    }
}

pub struct Search<'a> {
    evolutions: Evolutions<'a>,
    mode: Mode,
    /// The phis that are being solved. Each stands for its own, unknown value.
    unknowns: Vec<Value>,
    assumptions: Vec<Assumption>,
    visits: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Exact,
    /// A narrow value may be assumed not to wrap around.
    Assuming,
    /// The definitions of loop-invariant values are followed too. No flag is relied on.
    Unfolding,
}

impl<'a> Search<'a> {
    pub fn new(evolutions: Evolutions<'a>) -> Search<'a> {
        let (unknowns, assumptions) = Default::default();
        Search { evolutions, mode: Mode::Exact, unknowns, assumptions, visits: 0 }
    }

    pub fn assuming(evolutions: Evolutions<'a>) -> Search<'a> {
        Search { mode: Mode::Assuming, ..Search::new(evolutions) }
    }

    pub fn unfolding(evolutions: Evolutions<'a>) -> Search<'a> {
        Search { mode: Mode::Unfolding, ..Search::new(evolutions) }
    }

    pub fn into_assumptions(self) -> Vec<Assumption> {
        self.assumptions
    }

    pub fn follow(&mut self, value: Value, view: View) -> Option<Recurrence> {
        let module = self.evolutions.module;
        if let Some(int) = module.int_of(value) {
            let int = Int::wrapping(view.width, int.read(view.reading));
            return Some(Recurrence::invariant(Polynomial::constant(int)));
        }
        let whole = View::whole(module, value)?;
        let is_extended = whole.width < view.width;
        let is_fixed = self.evolutions.is_invariant(value) || self.unknowns.contains(&value);
        let is_followed = if self.mode == Mode::Unfolding { !is_extended } else { !is_fixed };
        if let Some(inst) = value.as_inst().filter(|_| is_followed && self.visits < MAX_VISITS) {
            self.visits += 1;
            let assumed = self.assumptions.len();
            match self.of_instruction(inst, view, is_extended) {
                Some(recurrence) => return Some(recurrence),
                None => self.assumptions.truncate(assumed),
            }
        }
        if is_extended {
            let narrow = self.follow(value, whole)?;
            return self.extend(value, narrow, view);
        }
        let formula = match module.constant_of(value).and_then(|it| it.relocation()) {
            Some((symbol, offset)) if self.mode == Mode::Unfolding => {
                Polynomial::value(symbol.into(), view.width).plus(&view.constant(offset))
            }
            _ => Polynomial::value(value, view.width),
        };
        is_fixed.then(|| Recurrence::invariant(formula))
    }

    /// If the result is extended, the operands can be extended instead, but only if the instruction cannot wrap
    /// around.
    fn of_instruction(&mut self, inst: Inst, view: View, is_extended: bool) -> Option<Recurrence> {
        let (Evolutions { module, this, .. }, mode) = (self.evolutions, self.mode);
        let (data, block) = (&module[inst], module.block_of(inst));
        let no_wrap =
            if view.reading == Signed { Flag::NoSignedWrap } else { Flag::NoUnsignedWrap };
        let is_exact = |flags: Flags| !is_extended || flags.contains(no_wrap);
        match (&data.op, &data.operands[..]) {
            (&Op::Binary(op, flags), &[left, right]) if is_exact(flags) => {
                self.of_binary(op, left, right, view)
            }
            (&Op::Cast(CastOp::Trunc, flags), &[wide]) if is_exact(flags) => {
                self.follow(wide, view)
            }
            (Op::Cast(CastOp::SExt, _), &[narrow]) if !is_extended || view.reading == Signed => {
                self.follow(narrow, view.read_as(Signed))
            }
            (Op::Cast(CastOp::ZExt, flags), &[narrow]) => {
                // Both extensions of a non-negative number are the same, and C's arithmetic is `nsw`.
                let is_signed = flags.contains(Flag::NonNegative) && mode != Mode::Unfolding;
                let signed = is_signed.then(|| self.follow(narrow, view.read_as(Signed)));
                signed.flatten().or_else(|| self.follow(narrow, view.read_as(Unsigned)))
            }
            (Op::Cast(CastOp::PtrToInt, _), &[address]) if !is_extended => {
                self.follow(address, view.read_as(Unsigned))
            }
            (Op::ElementPointer(_, flags), _) => {
                let sum = module.address_sum(inst.into())?;
                // An address that stays inside its object does not wrap around the end of memory.
                let is_inside = flags.contains(Flag::InBounds) && sum.terms.is_empty();
                if is_extended && !(is_inside && view.reading == Unsigned) {
                    return None;
                }
                let mut address = self.follow(data.operands[0], view)?;
                address.start = address.start.plus(&view.constant(sum.offset));
                for (index, scale) in sum.terms {
                    let index = self.follow(index, view.read_as(Signed))?;
                    address = address.plus(&index.times(&view.constant(scale))?);
                }
                Some(address)
            }
            _ if mode == Mode::Unfolding => None,
            (Op::Phi, _) if block == this.header => self.solve(inst, view),
            // Two pointers with the same address may still point into different objects.
            _ if data.ty == Type::Ptr => None,
            (Op::Phi, arms) if this.loops.innermost(block) == Some(this.id) => {
                self.of_choice(arms, view)
            }
            (Op::Select, [_, arms @ ..]) => self.of_choice(arms, view),
            _ => None,
        }
    }

    fn of_binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        view: View,
    ) -> Option<Recurrence> {
        match op {
            BinaryOp::Add => Some(self.follow(left, view)?.plus(&self.follow(right, view)?)),
            BinaryOp::Sub => {
                let negated = self.follow(right, view)?.times(&view.constant(-1))?;
                Some(self.follow(left, view)?.plus(&negated))
            }
            BinaryOp::Mul => match (self.follow(left, view)?, self.follow(right, view)?) {
                (left, right) if right.is_invariant() => left.times(&right.start),
                (left, right) if left.is_invariant() => right.times(&left.start),
                _ => None,
            },
            BinaryOp::Shl => {
                let count = self.evolutions.module.int_of(right)?;
                let count = Some(count.as_count()).filter(|&it| it < count.width().into())?;
                let power = Polynomial::constant(Int::new(view.width, 1 << count));
                self.follow(left, view)?.times(&power)
            }
            _ => None,
        }
    }

    /// A choice has a recurrence if all its arms have the same one, as when both arms of an `if` add 1.
    fn of_choice(&mut self, arms: &[Value], view: View) -> Option<Recurrence> {
        let (&first, others) = arms.split_first()?;
        let recurrence = self.follow(first, view)?;
        for &other in others {
            if other != first && self.follow(other, view)? != recurrence {
                return None;
            }
        }
        Some(recurrence)
    }

    fn solve(&mut self, phi: Inst, view: View) -> Option<Recurrence> {
        let Evolutions { module, this, .. } = self.evolutions;
        let first = this.start_of(module, phi);
        let start = self.follow(first, view)?.start;
        let on_back_edges = module[phi].incoming().filter(|it| it.1 != this.preheader);
        let nexts: Vec<Value> = on_back_edges.map(|it| it.0).collect();

        self.unknowns.push(phi.into());
        let (own, next) = (self.follow(phi.into(), view), self.of_choice(&nexts, view));
        self.unknowns.pop();
        let (own, next) = (own?, next?);
        if !next.growth.is_zero() || self.unknowns.iter().any(|&it| next.mentions(it)) {
            return None;
        }

        let is_pointer = module[phi].ty == Type::Ptr;
        if next.mentions(phi.into()) {
            let step = next.start.minus(&own.start);
            let solution = Recurrence { start, step, growth: next.step };
            let keeps_base =
                !is_pointer || nexts.iter().all(|&it| base_of(module, it) == phi.into());
            return (keeps_base && !solution.mentions(phi.into())).then_some(solution);
        }
        // The phi holds another value from the previous iteration. It must start one step behind that value.
        let gap = self.evolutions.unfolded(&next.start.minus(&next.step).minus(&start));
        let base = |next: Value| base_of(module, self.evolutions.base(next));
        let keeps_base = !is_pointer || nexts.iter().all(|&it| base(it) == base_of(module, first));
        (gap.is_zero() && keeps_base).then_some(Recurrence { start, ..next })
    }

    /// Extends a value that may wrap around.
    fn extend(&mut self, value: Value, narrow: Recurrence, view: View) -> Option<Recurrence> {
        let step = narrow.constant_step()?;
        let mut wide = Recurrence::invariant(narrow.start.extended(view.reading, view.width));
        if !step.is_zero() {
            if self.mode != Mode::Assuming || !self.unknowns.is_empty() {
                return None;
            }
            self.assumptions.push(Assumption {
                narrow: value.as_inst()?,
                reading: view.reading,
                step,
            });
            wide.step = Polynomial::constant(Int::wrapping(view.width, step.signed()));
        }
        Some(wide)
    }
}
