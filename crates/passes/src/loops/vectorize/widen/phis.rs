//! The initial lanes of a phi, and how the lanes are combined into one scalar after the loop.

use phistep_ir::{
    BinaryOp, Combination, Comparison, Constant, Float, FloatOp, Inst, Int, Op, Place, Signedness,
    Type, Value,
};
use rustc_hash::FxHashMap;

use super::Widener;
use crate::loops::vectorize::phis::sentinel;
use crate::loops::vectorize::{Combined, PhiKind};

impl Widener<'_, '_> {
    /// The initial lanes of a phi. If the lanes will be combined, they start with a value that does not affect the
    /// result.
    pub(super) fn first_lanes(&mut self, phi: Inst) -> Value {
        let (start, ty) = (self.start_of(phi), self.scalars.builder.module[phi].ty);
        let first = match self.kind_of(phi) {
            PhiKind::Reduction(how) => self.scalars.builder.int(neutral(how, ty.bits())),
            PhiKind::FloatReduction(op) => {
                let neutral = Float::new(ty, if op == FloatOp::Mul { 1.0 } else { -0.0 });
                self.scalars.builder.module.literal(Constant::Float(neutral))
            }
            PhiKind::Search { is_rising, .. } => {
                self.scalars.builder.int(sentinel(ty.bits(), is_rising))
            }
            // Any value will do, except the one that the flag may be set to.
            PhiKind::Flag(set) => self.scalars.with_number(BinaryOp::Xor, set, -1, "unset"),
            _ => start,
        };
        self.repeat(first)
    }

    /// Computes the final scalar of each value that is still needed after this many iterations.
    pub fn finish(&mut self, iterations: Value) -> (FxHashMap<Value, Value>, Vec<Combined>) {
        let (recipe, mut finals, mut combined) =
            (&self.plan.recipe, FxHashMap::default(), Vec::new());
        self.scalars.builder.place = Place::End(self.finish);
        let last = self.scalars.with_number(BinaryOp::Add, iterations, -1, "last.iteration");
        for (&value, &step) in &recipe.linear_results {
            finals.insert(value, self.scalars.in_iteration(value, step, last));
        }
        for &(phi, kind) in &self.plan.phis {
            if kind.is_combined() {
                let next = self.next_of(phi);
                let lanes = self.values[&recipe.results[&next]];
                let [reduced, result] = self.combine(phi, kind, lanes);
                finals.insert(next, result);
                if let [Some(lanes), Some(reduced), Some(result)] =
                    [lanes, reduced, result].map(Value::as_inst)
                {
                    combined.push(Combined { phi, kind, lanes, reduced, result });
                }
            }
        }
        for (&value, step) in &recipe.results {
            finals.entry(value).or_insert_with(|| {
                self.extract(self.values[step], self.iteration_in(self.width - 1), "last")
            });
        }
        (finals, combined)
    }

    /// Reduces the lanes to one scalar, and then combines that with the phi's initial value.
    fn combine(&mut self, phi: Inst, kind: PhiKind, lanes: Value) -> [Value; 2] {
        let (start, lane) = (self.start_of(phi), self.lane_of(lanes));
        match kind {
            PhiKind::Reduction(how) => {
                let all = self.reduce(how, lanes);
                let Combination::Binary(op) = how else {
                    return [all, self.call(how.name(), lane, lane, &[start, all], "total")];
                };
                [all, self.scalars.builder.arithmetic(op, start, all, "total")]
            }
            PhiKind::FloatReduction(op) => {
                let mut all = self.extract(lanes, 0, "lane");
                for position in 1..self.width {
                    let next = self.extract(lanes, position, "lane");
                    all = self.scalars.builder.emit(
                        Op::FloatBinary(op),
                        lane,
                        [all, next],
                        "reduced",
                    );
                }
                [all, self.scalars.builder.emit(Op::FloatBinary(op), lane, [start, all], "total")]
            }
            PhiKind::Search { is_rising, .. } => {
                let how = if is_rising { Combination::Max } else { Combination::Min };
                let best = self.reduce(how(Signedness::Signed), lanes);
                let builder = &mut *self.scalars.builder;
                let has_none =
                    builder.compare(Comparison::Eq, best, sentinel(lane.bits(), is_rising), "none");
                [best, builder.select(has_none, start, best, "found")]
            }
            PhiKind::Flag(set) => {
                let all = self.repeat(set);
                let all = self.as_lanes_of(all, lane);
                let are_set =
                    self.each(Op::Compare(Comparison::Eq), Type::BOOL, &[lanes, all], "set");
                let is_any = self.reduce(Combination::Binary(BinaryOp::Or), are_set);
                [is_any, self.scalars.builder.select(is_any, set, start, "flag")]
            }
            _ => unreachable!("the last lane has its value"),
        }
    }
}

/// The identity element of an operation: the number that leaves any other unchanged.
fn neutral(how: Combination, width: u8) -> Int {
    match how {
        Combination::Binary(BinaryOp::Mul) => Int::new(width, 1),
        Combination::Binary(BinaryOp::And) | Combination::Min(Signedness::Unsigned) => {
            Int::wrapping(width, -1)
        }
        Combination::Min(Signedness::Signed) => Int::signed_max(width),
        Combination::Max(Signedness::Signed) => Int::signed_min(width),
        _ => Int::new(width, 0),
    }
}
