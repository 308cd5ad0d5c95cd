//! Emits the scalar code that runs once: it computes how many iterations the vector loop may run, and tests whether
//! the arrays overlap.

use phistep_analysis::Prepared;
use phistep_analysis::evolution::{Evolutions, Polynomial};
use phistep_ir::{BinaryOp, Comparison, Flags, Inst, Int, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Access;
use super::trip_count::{Bound, Limit};
use crate::builder::Builder;

pub struct Scalars<'a, 'b> {
    pub builder: &'a mut Builder<'b>,
    pub this: &'a Prepared<'a>,
    /// The loop-invariant instructions that are still inside the loop.
    invariant: &'a FxHashSet<Inst>,
    firsts: FxHashMap<Value, Value>,
}

impl<'a, 'b> Scalars<'a, 'b> {
    pub fn new(
        builder: &'a mut Builder<'b>,
        this: &'a Prepared<'a>,
        invariant: &'a FxHashSet<Inst>,
    ) -> Self {
        Scalars { builder, this, invariant, firsts: FxHashMap::default() }
    }

    pub fn number(&mut self, ty: Type, number: i64) -> Value {
        self.builder.int(Int::wrapping(ty.bits(), number))
    }

    pub fn with_number(&mut self, op: BinaryOp, left: Value, right: i64, name: &str) -> Value {
        let right = self.number(self.builder.module.type_of(left), right);
        self.builder.arithmetic(op, left, right, name)
    }

    /// The value that a linear or loop-invariant expression has in the first iteration.
    pub fn first(&mut self, value: Value) -> Value {
        let module = &*self.builder.module;
        let Some(inst) = value.as_inst().filter(|_| !self.this.is_invariant(module, value)) else {
            return value;
        };
        if let Some(&first) = self.firsts.get(&value) {
            return first;
        }
        let first = if module[inst].is_phi() && module.block_of(inst) == self.this.header {
            self.this.start_of(module, inst)
        } else if self.invariant.contains(&inst) {
            let mut data = module[inst].clone();
            data.op.keep_flags(Flags::new());
            let operands: Vec<Value> = data.operands.iter().map(|&it| self.first(it)).collect();
            self.builder.emit(data.op, data.ty, operands, "first")
        } else {
            let (recurrence, _) = self.evolutions().assuming(value).expect("it is linear");
            let base = self.evolutions().base_if_address(inst).map(|it| self.first(it));
            let start = self.before_loop(&recurrence.start);
            match base {
                Some(base) => self.builder.expand_address(&start, base, "first"),
                None => self.builder.expand(&start, "first"),
            }
        };
        self.firsts.insert(value, first);
        first
    }

    pub fn step_of(&mut self, phi: Inst) -> Value {
        let recurrence = self.evolutions().of(phi.into()).expect("it is an induction variable");
        let step = self.before_loop(&recurrence.step);
        self.builder.expand(&step, "step")
    }

    fn evolutions(&self) -> Evolutions<'_> {
        Evolutions::new(self.builder.module, self.this).with_invariants(self.invariant)
    }

    /// Rewrites a formula in terms of values that are available before the loop.
    fn before_loop(&mut self, formula: &Polynomial) -> Polynomial {
        let mut first = |value, width| Polynomial::value(self.first(value), width);
        formula.substitute(&mut first).expect("renaming does not lengthen a formula")
    }

    /// The value that a linear expression has in the given iteration, counted from 0.
    pub fn in_iteration(&mut self, value: Value, step: i64, iteration: Value) -> Value {
        let (first, ty) = (self.first(value), self.builder.module.type_of(value));
        if step == 0 {
            return first;
        }
        let iteration = self.builder.resize_unsigned(iteration, ty.bits());
        let moved = self.with_number(BinaryOp::Mul, iteration, step, "moved");
        self.builder.advance(first, moved, "last")
    }

    /// Converts a value to an integer that is safe to branch on. A value that only some paths of the scalar loop use
    /// could be poison, so it is frozen.
    fn tested(&mut self, value: Value) -> Value {
        let mut value = self.builder.as_integer(value);
        if self.this.blocks.len() > 1 && self.builder.module.int_of(value).is_none() {
            let frozen_type = self.builder.module.type_of(value);
            value = self.builder.emit(Op::Freeze, frozen_type, [value], "frozen");
        }
        value
    }

    pub fn bound(&mut self, limit: Limit) -> Value {
        match limit.bound {
            Bound::Value(value) => self.first(value),
            Bound::Number(int) => self.builder.int(int),
        }
    }

    /// How many iterations satisfy all the limits, as an `i64`. If the count overflows it is too low, which is safe.
    pub fn safe_iterations(&mut self, limits: &[Limit]) -> Value {
        let passes = self.passes(limits[0]);
        let mut iterations = self.with_number(BinaryOp::Add, passes, 1, "trip.count");
        for &limit in &limits[1..] {
            let passes = self.passes(limit);
            let is_fewer = self.builder.test(Comparison::Ult, passes, iterations, "fewer");
            iterations = self.builder.choose(is_fewer, passes, iterations, "trip.count");
        }
        iterations
    }

    /// How many consecutive iterations, starting with the first, are sure to pass a limit's test.
    fn passes(&mut self, limit: Limit) -> Value {
        let (first, bound) = (self.first(limit.value), self.bound(limit));
        let (first, bound) = (self.tested(first), self.tested(bound));
        if limit.step != 0 {
            return self.builder.count_passes(limit.test, [first, bound], limit.step.into(), 64);
        }
        let holds = self.builder.test(limit.test, first, bound, "passes");
        let (none, all) = (self.number(Type::I64, 0), self.number(Type::I64, -1));
        self.builder.choose(holds, all, none, "count")
    }

    /// Emits the run-time alias test: whether it is safe to perform `first` for all lanes before `second`.
    pub fn alias_test(
        &mut self,
        [first, second]: [&Access; 2],
        width: i64,
        iterations: Value,
    ) -> Value {
        let step = first.linear.step;
        if step == second.linear.step {
            // The distance between the accesses is constant, so the only danger is a backward dependence whose
            // distance is less than the width.
            let [one, other] =
                [first, second].map(|it| self.first(it.address)).map(|it| self.tested(it));
            let (behind, ahead) = if step > 0 { (one, other) } else { (other, one) };
            let distance = self.builder.arithmetic(BinaryOp::Sub, ahead, behind, "distance");
            let distance = self.with_number(BinaryOp::Add, distance, -1, "distance");
            let least = self.number(Type::I64, width * step.abs() - 1);
            return self.builder.test(Comparison::Uge, distance, least, "no.overlap");
        }
        let extents = [first, second].map(|it| self.extent(it, iterations));
        let [one, other] = [(0, 1), (1, 0)].map(|(own, other)| {
            let ((start, length), (other_start, _)) = (extents[own], extents[other]);
            let distance = self.builder.arithmetic(BinaryOp::Sub, other_start, start, "distance");
            self.builder.test(Comparison::Uge, distance, length, "no.overlap")
        });
        self.builder.arithmetic(BinaryOp::And, one, other, "no.overlap")
    }

    /// The memory that an access covers in this many iterations: its lowest address, and its length in bytes.
    fn extent(&mut self, access: &Access, iterations: Value) -> (Value, Value) {
        let (first, step) = (self.first(access.address), access.linear.step);
        if step == 0 {
            let size = self.builder.module.types().size(access.ty);
            return (self.tested(first), self.number(Type::I64, size as i64));
        }
        let first = self.tested(first);
        let length = self.with_number(BinaryOp::Mul, iterations, step.abs(), "length");
        if step > 0 {
            return (first, length);
        }
        let end = self.with_number(BinaryOp::Add, first, -step, "end");
        (self.builder.arithmetic(BinaryOp::Sub, end, length, "start"), length)
    }
}
