//! Values that are *linear*: scalar evolution gives them a constant step, as it does `i` and `&a[i + 1]`.

use phistep_analysis::evolution::{Assumption, Evolutions, Polynomial};
use phistep_ir::Value;

use super::Body;

pub struct Linear {
    start: Polynomial,
    pub step: i64,
    /// The narrow values that must not wrap around.
    pub assumptions: Vec<Assumption>,
}

impl Linear {
    /// `self - other`, if that is the same known constant in every iteration.
    pub fn distance_from(&self, other: &Linear) -> Option<i64> {
        if self.step != other.step {
            return None;
        }
        Some(self.start.clone().minus(&other.start).as_constant()?.signed() as i64)
    }
}

impl Body<'_> {
    pub fn evolutions(&self) -> Evolutions<'_> {
        Evolutions::new(self.module, self.this).with_invariants(&self.invariant)
    }

    pub fn linear(&self, value: Value) -> Option<Linear> {
        let (recurrence, assumptions) = self.evolutions().assuming(value)?;
        let step = recurrence.constant_step().filter(|it| it.width() <= 64)?.signed() as i64;
        Some(Linear { start: self.evolutions().unfolded(&recurrence.start), step, assumptions })
    }

    /// The step of a value that is linear without any assumption.
    pub fn plain_step(&self, value: Value) -> Option<i64> {
        self.linear(value).filter(|it| it.assumptions.is_empty()).map(|it| it.step)
    }
}
