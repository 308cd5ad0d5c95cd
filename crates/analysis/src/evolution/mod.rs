//! Scalar evolution: how an integer or an address changes from one iteration of a loop to the next.
//!
//! The answer is an *add-recurrence*. `{start,+,step}` is the value that begins at `start`, and to which each
//! iteration adds `step`. An induction variable is a phi of that form. The step may itself grow by a fixed amount:
//! the sum of `{0,+,1}` is `{0,+,0,+,1}`. Recurrences can be added to each other and multiplied by loop-invariant
//! values, so `&a[2 * i + 1]` has one too. From the recurrence of an exit test follows the [`TripCount`].
//!
//! The analysis follows definitions backward, on demand. To solve a phi, it treats the phi as an unknown, and finds
//! the value on the back edge in terms of it. If that is the phi plus something else, the rest is the step. Each
//! query visits a limited number of instructions, so it terminates.
//!
//! A recurrence is exact even if the arithmetic wraps around. Flags such as `nsw` matter only where a value is
//! extended. A value that breaks such a flag is poison, and its recurrence says nothing about it.
//!
//! Bachmann, Wang and Zima, "Chains of Recurrences", 1994. Pop, Cohen and Silber, "Induction Variable Analysis with
//! Delayed Abstractions", 2005.

mod polynomial;
mod search;
mod trip_count;

use phistep_ir::{Inst, Int, Module, Op, Signedness, Type, Value};
use rustc_hash::FxHashSet;

pub use self::polynomial::{Factor, Polynomial};
use self::search::{Search, View};
pub use self::trip_count::{ExitTest, TripCount};
use crate::Prepared;

/// Answers questions about one loop.
#[derive(Clone, Copy)]
pub struct Evolutions<'a> {
    module: &'a Module,
    this: &'a Prepared<'a>,
    /// Instructions inside the loop that the caller knows to be loop-invariant.
    invariant: Option<&'a FxHashSet<Inst>>,
}

/// `{start,+,step,+,growth}`. In iteration `k`, counted from 0, the value is
/// `start + step * k + growth * k * (k - 1) / 2`.
#[derive(Clone, Debug, PartialEq)]
pub struct Recurrence {
    pub start: Polynomial,
    pub step: Polynomial,
    pub growth: Polynomial,
}

/// A narrow value that is extended. A recurrence that is built on it holds only until it wraps around.
#[derive(Clone, Copy, PartialEq)]
pub struct Assumption {
    pub narrow: Inst,
    pub reading: Signedness,
    pub step: Int,
}

impl<'a> Evolutions<'a> {
    pub fn new(module: &'a Module, this: &'a Prepared<'a>) -> Evolutions<'a> {
        Evolutions { module, this, invariant: None }
    }

    pub fn with_invariants(self, invariant: &'a FxHashSet<Inst>) -> Evolutions<'a> {
        Evolutions { invariant: Some(invariant), ..self }
    }

    /// The recurrence of a value, if it has one that holds in every iteration.
    pub fn of(&self, value: Value) -> Option<Recurrence> {
        Search::new(*self).follow(value, View::whole(self.module, value)?)
    }

    /// Like [`of`](Self::of), for a caller that can check the assumptions at run time.
    pub fn assuming(&self, value: Value) -> Option<(Recurrence, Vec<Assumption>)> {
        let mut search = Search::assuming(*self);
        let recurrence = search.follow(value, View::whole(self.module, value)?)?;
        Some((recurrence, search.into_assumptions()))
    }

    /// The recurrence that a value would have if it were extended to `width` bits. It has one only if the narrow
    /// value cannot wrap around.
    pub fn of_extended(&self, value: Value, reading: Signedness, width: u8) -> Option<Recurrence> {
        Search::new(*self).follow(value, View { width, reading })
    }

    /// Whether a value has a constant step, and would be poison after wrapping around.
    pub fn cannot_wrap(&self, value: Value, reading: Signedness) -> bool {
        let step = self.of(value).and_then(|it| it.constant_step()).filter(|it| it.width() <= 64);
        let wide_step = || self.of_extended(value, reading, Int::MAX_WIDTH)?.constant_step();
        step.is_some_and(|step| wide_step().is_some_and(|it| it.signed() == step.signed()))
    }

    /// The phis of the header that change by the same step in every iteration.
    pub fn induction_variables(&self) -> Vec<(Inst, Recurrence)> {
        let phis = self.module.phis(self.this.header);
        let solved = phis.filter_map(|phi| Some((phi, self.of(phi.into())?)));
        solved.filter(|(_, recurrence)| recurrence.is_linear()).collect()
    }

    /// Replaces the values in a formula with their definitions, as far as possible. A recurrence names the values
    /// that the loop uses, which hides that `&a[i]` and `&a[i + 1]` from before the loop are neighbours.
    pub fn unfolded(&self, formula: &Polynomial) -> Polynomial {
        let mut definition = |value, width| {
            let view = View { width, reading: Signedness::Signed };
            let found = Search::unfolding(*self).follow(value, view);
            found.map_or_else(|| Polynomial::value(value, width), |it| it.start)
        };
        formula.substitute(&mut definition).unwrap_or_else(|| formula.clone())
    }

    /// The loop-invariant pointer that an address with a recurrence is an offset from.
    pub fn base(&self, mut address: Value) -> Value {
        while let Some(inst) = address.as_inst().filter(|_| !self.is_invariant(address)) {
            address = match self.module[inst].op {
                Op::Phi => self.this.start_of(self.module, inst),
                _ => self.module[inst].operands[0],
            };
        }
        address
    }

    pub fn base_if_address(&self, inst: Inst) -> Option<Value> {
        (self.module[inst].ty == Type::Ptr).then(|| self.base(inst.into()))
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.this.is_invariant(self.module, value)
            || value.as_inst().zip(self.invariant).is_some_and(|(inst, set)| set.contains(&inst))
    }
}

impl Recurrence {
    fn invariant(start: Polynomial) -> Recurrence {
        let zero = Polynomial::zero(start.width());
        Recurrence { start, step: zero.clone(), growth: zero }
    }

    pub fn is_invariant(&self) -> bool {
        self.step.is_zero() && self.growth.is_zero()
    }

    /// Whether the value changes, and by the same step in every iteration.
    pub fn is_linear(&self) -> bool {
        !self.step.is_zero() && self.growth.is_zero()
    }

    pub fn constant_step(&self) -> Option<Int> {
        self.step.as_constant().filter(|_| self.growth.is_zero())
    }

    fn mentions(&self, value: Value) -> bool {
        [&self.start, &self.step, &self.growth].iter().any(|it| it.mentions(value))
    }

    fn plus(self, other: &Recurrence) -> Recurrence {
        Recurrence {
            start: self.start.plus(&other.start),
            step: self.step.plus(&other.step),
            growth: self.growth.plus(&other.growth),
        }
    }

    fn times(&self, factor: &Polynomial) -> Option<Recurrence> {
        Some(Recurrence {
            start: self.start.times(factor)?,
            step: self.step.times(factor)?,
            growth: self.growth.times(factor)?,
        })
    }
}
