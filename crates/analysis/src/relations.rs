//! Proves the outcome of a comparison from the branch conditions that dominate it.
//!
//! A range describes one value, so it cannot express "`i` is less than `n`". Here each such *fact* is an inequality
//! `a <= b + c`, stored as an edge of weight `c` from `a` to `b`. A comparison is proved by a path from one of its
//! operands to the other. The facts come from the branches that dominate the comparison, from ranges, and from how
//! the values are computed. The number of facts is bounded, and the shortest-path search makes at most one round for
//! each node, so the proof terminates.
//!
//! Bodík, Gupta and Sarkar, "ABCD: Eliminating Array Bounds Checks on Demand", 2000. LLVM does something similar in
//! a pass of its own, ConstraintElimination.

use phistep_ir::Signedness::{Signed, Unsigned};
use phistep_ir::{
    BinaryOp, CastOp, Comparison, Exact, Flag, Flags, Inst, Module, Op, Signedness, Value,
};

use crate::guards::Guard;
use crate::{Analyses, Range, guards};

/// The depth to which the definitions of operands are followed.
const MAX_DEPTH: u32 = 4;
/// The depth to which two computations are compared for equality.
const MAX_MATCH_DEPTH: u32 = 8;

pub struct Proof {
    pub outcome: bool,
    /// The comparisons that the outcome follows from.
    pub tests: Vec<Inst>,
    /// The values whose ranges the proof may depend on.
    pub consulted: Vec<Value>,
}

pub fn prove(
    module: &Module,
    analyses: &Analyses,
    compare: Inst,
    range_of: &dyn Fn(Value) -> Range,
) -> Option<Proof> {
    let (test, left, right) = guards::integer_comparison(module, compare)?;
    let mut graph = Graph {
        module,
        analyses,
        range_of,
        values: Vec::new(),
        entered: Vec::new(),
        consulted: Vec::new(),
        edges: Vec::new(),
        unequal: Vec::new(),
    };
    let (left, right) = (graph.enter(left, MAX_DEPTH), graph.enter(right, MAX_DEPTH));
    for guard in guards::of(module, analyses, module.block_of(compare)) {
        graph.add_guard(guard);
    }
    let (outcome, mut tests) = match graph.holds(test, left, right) {
        Some(tests) => (true, tests),
        None => (false, graph.holds(test.negated(), left, right)?),
    };
    tests.sort_by_key(|&test| (module[test].span.start(), test));
    tests.dedup();
    Some(Proof { outcome, tests, consulted: graph.consulted })
}

/// A mathematical integer. Each value gives two of them: its signed and its unsigned interpretation.
#[derive(Clone, Copy)]
enum Number {
    Zero,
    /// A value, identified by its position in `values`.
    Of(usize, Signedness),
}

impl Number {
    fn index(self) -> usize {
        match self {
            Number::Zero => 0,
            Number::Of(value, reading) => 1 + 2 * value + usize::from(reading == Unsigned),
        }
    }
}

/// `from <= to + slack`
struct Edge {
    from: Number,
    to: Number,
    slack: Exact,
    test: Option<Inst>,
}

struct Graph<'a> {
    module: &'a Module,
    analyses: &'a Analyses,
    range_of: &'a dyn Fn(Value) -> Range,
    /// One representative of each set of values that are known to be equal.
    values: Vec<Value>,
    entered: Vec<Value>,
    consulted: Vec<Value>,
    edges: Vec<Edge>,
    /// "Not equal" cannot be expressed as an edge, so such facts are only looked up.
    unequal: Vec<([usize; 2], Inst)>,
}

/// Collecting the facts.
impl Graph<'_> {
    fn add_guard(&mut self, Guard { compare, holds }: Guard) {
        use Comparison::*;
        let Some((test, left, right)) = guards::integer_comparison(self.module, compare) else {
            return;
        };
        let (left, right) = (self.enter(left, MAX_DEPTH), self.enter(right, MAX_DEPTH));
        let test = if holds { test } else { test.negated() };
        let reading = reading_of(test);
        let mut add = |from, to, reading, slack: i32| {
            let (from, to) = (Number::Of(from, reading), Number::Of(to, reading));
            self.edges.push(Edge { from, to, slack: slack.into(), test: Some(compare) });
        };
        match test {
            Slt | Ult => add(left, right, reading, -1),
            Sle | Ule => add(left, right, reading, 0),
            Sgt | Ugt => add(right, left, reading, -1),
            Sge | Uge => add(right, left, reading, 0),
            Eq => {
                for reading in [Signed, Unsigned] {
                    add(left, right, reading, 0);
                    add(right, left, reading, 0);
                }
            }
            Ne => self.unequal.push(([left, right], compare)),
        }
    }

    /// Adds what is known of a value, and returns its position.
    fn enter(&mut self, value: Value, depth: u32) -> usize {
        let original = guards::original(self.module, value);
        let known = self.values.iter().position(|&it| self.are_same(it, original, MAX_MATCH_DEPTH));
        let position = known.unwrap_or(self.values.len());
        if known.is_none() {
            self.values.push(original);
        }
        // Each copy of a value has a range of its own, and all of those hold here.
        if !self.entered.contains(&value) {
            self.entered.push(value);
            self.consulted.push(value);
            self.add_range(position, (self.range_of)(value));
            if depth > 0 {
                self.add_definition(position, original, depth - 1);
            }
        }
        position
    }

    fn add_range(&mut self, value: usize, range: Range) {
        for reading in [Signed, Unsigned] {
            let (least, greatest) = range.extremes(reading);
            self.at_most(Number::Of(value, reading), Number::Zero, greatest);
            self.at_most(Number::Zero, Number::Of(value, reading), -least);
        }
        // The signed and unsigned interpretations differ only for a negative number, and then the unsigned one is
        // greater.
        self.at_most(Number::Of(value, Signed), Number::Of(value, Unsigned), Exact::ZERO);
        if range.is_non_negative() {
            self.at_most(Number::Of(value, Unsigned), Number::Of(value, Signed), Exact::ZERO);
        }
    }

    fn add_definition(&mut self, result: usize, value: Value, depth: u32) {
        let Some(data) = self.module.definition(value) else { return };
        match (&data.op, &data.operands[..]) {
            (Op::Cast(op @ (CastOp::SExt | CastOp::ZExt), _), &[narrow]) => {
                let reading = if *op == CastOp::SExt { Signed } else { Unsigned };
                let narrow = Number::Of(self.enter(narrow, depth), reading);
                self.at_most(Number::Of(result, Signed), narrow, Exact::ZERO);
                self.at_most(narrow, Number::Of(result, Signed), Exact::ZERO);
            }
            (Op::Binary(BinaryOp::Add | BinaryOp::Sub, _), &[left, _]) => {
                for reading in [Signed, Unsigned] {
                    if let Some((least, greatest)) = self.step_of(value, reading) {
                        let left = Number::Of(self.enter(left, depth), reading);
                        self.at_most(Number::Of(result, reading), left, greatest);
                        self.at_most(left, Number::Of(result, reading), -least);
                    }
                }
            }
            (Op::Binary(op, _), &[left, right]) => {
                let is_natural = |it: Value| (self.range_of)(it).is_non_negative();
                let (bound, reading, slack) = match op {
                    BinaryOp::URem => (right, Unsigned, -1),
                    BinaryOp::SRem if is_natural(right) => (right, Signed, -1),
                    BinaryOp::UDiv | BinaryOp::LShr | BinaryOp::And => (left, Unsigned, 0),
                    _ => return,
                };
                let bound = Number::Of(self.enter(bound, depth), reading);
                self.at_most(Number::Of(result, reading), bound, slack.into());
            }
            (Op::Phi, &[one, other]) => {
                self.add_induction_variable(result, value, (one, other), depth);
                self.add_induction_variable(result, value, (other, one), depth);
            }
            _ => {}
        }
    }

    /// An induction variable that only increases is never below its start value, and one that only decreases is
    /// never above it.
    fn add_induction_variable(
        &mut self,
        result: usize,
        phi: Value,
        (start, next): (Value, Value),
        depth: u32,
    ) {
        let (module, next) = (self.module, guards::original(self.module, next));
        let (Value::Inst(inst), Some(stepping)) = (phi, module.definition(next)) else { return };
        let steps_it =
            stepping.operands.first().is_some_and(|&it| guards::original(module, it) == phi);
        if !steps_it
            || !guards::is_defined_before(module, self.analyses, start, module.block_of(inst))
        {
            return;
        }
        for reading in [Signed, Unsigned] {
            let Some((least, greatest)) = self.step_of(next, reading) else { continue };
            let start = Number::Of(self.enter(start, depth), reading);
            if least >= 0 {
                self.at_most(start, Number::Of(result, reading), Exact::ZERO);
            } else if greatest <= 0 {
                self.at_most(Number::Of(result, reading), start, Exact::ZERO);
            }
        }
    }

    /// The least and the greatest amount by which an `add` or `sub` changes its first operand, if it cannot wrap
    /// around.
    fn step_of(&mut self, value: Value, reading: Signedness) -> Option<(Exact, Exact)> {
        let data = self.module.definition(value)?;
        let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), flags) = data.op else { return None };
        let [left, right] = [0, 1].map(|slot| data.operands[slot]);
        let [left_range, right_range] = [left, right].map(self.range_of);
        if !flags.is_superset(no_wrap(reading))
            && !left_range.never_overflows(op, reading, right_range)
        {
            return None;
        }
        self.consulted.extend([left, right]);
        let (least, greatest) = right_range.extremes(reading);
        Some(if op == BinaryOp::Add { (least, greatest) } else { (-greatest, -least) })
    }

    fn at_most(&mut self, from: Number, to: Number, slack: Exact) {
        self.edges.push(Edge { from, to, slack, test: None });
    }

    /// Whether two values are identical, or are computed in the same way from the same operands. The caller has
    /// already looked through copies.
    fn are_same(&self, one: Value, other: Value, depth: u32) -> bool {
        if one == other {
            return !self.module.constant_of(one).is_some_and(|it| it.is_undefined());
        }
        let (Some(one), Some(other)) = (self.module.definition(one), self.module.definition(other))
        else {
            return false;
        };
        let can_repeat = match one.op {
            // A copy is left here only if a chain of copies was too long to follow.
            Op::Cast(CastOp::Bitcast, _) if self.module.type_of(one.operands[0]) == one.ty => false,
            Op::Binary(..) | Op::Cast(..) | Op::ElementPointer(..) | Op::ExtractValue(_) => true,
            _ => false,
        };
        let original = |&value: &Value| guards::original(self.module, value);
        let mut pairs = one.operands.iter().map(original).zip(other.operands.iter().map(original));
        depth > 0
            && can_repeat
            && (&one.op, one.ty, one.operands.len()) == (&other.op, other.ty, other.operands.len())
            && pairs.all(|(one, other)| self.are_same(one, other, depth - 1))
    }
}

/// Searching the facts. Each method returns the comparisons that its proof depends on.
impl Graph<'_> {
    fn holds(&self, test: Comparison, left: usize, right: usize) -> Option<Vec<Inst>> {
        use Comparison::*;
        let reading = reading_of(test);
        match test {
            Slt | Ult => self.path(Number::Of(left, reading), Number::Of(right, reading), -1),
            Sle | Ule => self.path(Number::Of(left, reading), Number::Of(right, reading), 0),
            Sgt | Ugt | Sge | Uge => self.holds(test.mirrored(), right, left),
            Eq => [Sle, Ule].into_iter().find_map(|test| {
                Some([self.holds(test, left, right)?, self.holds(test, right, left)?].concat())
            }),
            Ne => match self
                .unequal
                .iter()
                .find(|it| it.0 == [left, right] || it.0 == [right, left])
            {
                Some(&(_, test)) => Some(vec![test]),
                None => [Slt, Sgt, Ult, Ugt].into_iter().find_map(|it| self.holds(it, left, right)),
            },
        }
    }

    /// Proves `from <= to + slack` with the Bellman-Ford shortest-path algorithm.
    fn path(&self, from: Number, to: Number, slack: i32) -> Option<Vec<Inst>> {
        // Each comparison on a path, with the position in this list of the one before it.
        let mut trail: Vec<(Inst, Option<usize>)> = Vec::new();
        let mut best: Vec<Option<(Exact, Option<usize>)>> = vec![None; 1 + 2 * self.values.len()];
        best[from.index()] = Some((Exact::ZERO, None));
        // An edge is worth relaxing again only if the distance to its source has decreased since it was last tried.
        let (mut time, mut changed_at) = (0, vec![0; best.len()]);
        for _ in 0..best.len() {
            let mut has_changed = false;
            for edge in &self.edges {
                time += 1;
                if changed_at[edge.from.index()] + self.edges.len() < time {
                    continue;
                }
                let Some((so_far, mut last_test)) = best[edge.from.index()] else { continue };
                let length = so_far + edge.slack;
                if best[edge.to.index()].is_none_or(|known| length < known.0) {
                    if let Some(test) = edge.test {
                        trail.push((test, last_test));
                        last_test = Some(trail.len() - 1);
                    }
                    best[edge.to.index()] = Some((length, last_test));
                    (changed_at[edge.to.index()], has_changed) = (time, true);
                }
            }
            if let Some((length, last_test)) = best[to.index()]
                && length <= Exact::from(slack)
            {
                let positions = std::iter::successors(last_test, |&position| trail[position].1);
                return Some(positions.map(|position| trail[position].0).collect());
            }
            if !has_changed {
                break;
            }
        }
        None
    }
}

fn reading_of(test: Comparison) -> Signedness {
    if test.is_signed() { Signed } else { Unsigned }
}

fn no_wrap(reading: Signedness) -> Flags {
    if reading == Signed { Flag::NoSignedWrap.into() } else { Flag::NoUnsignedWrap.into() }
}
