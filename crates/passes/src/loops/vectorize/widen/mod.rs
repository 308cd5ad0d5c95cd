//! Emits the vector instructions for the recipe, at one width.

mod phis;
mod pieces;
mod strides;

use std::mem::take;

use indexmap::IndexMap;
use phistep_ir::{
    Access, BinaryOp, Block, CastOp, Comparison, Constant, Flags, Inst, Int, Name, Op, Place, Span,
    Type, Value, VectorOp,
};
use rustc_hash::FxHashMap;

use self::pieces::suffix;
use super::Plan;
use super::recipe::{Action, Step, StepId};
use super::scalars::Scalars;

/// x86 has no one-bit lanes, so outside the body a mask is kept in lanes of this type.
const MASK_LANE: Type = Type::I32;

pub struct Widener<'a, 'b> {
    pub scalars: Scalars<'a, 'b>,
    plan: &'a Plan,
    width: usize,
    is_falling: bool,
    start: Block,
    body: Block,
    finish: Block,
    values: FxHashMap<StepId, Value>,
    /// The address of each access that has been emitted so far.
    addresses: Vec<Value>,
    /// Each new induction variable, with its increment. `carried` has the other phis, each with the step that
    /// computes its next value.
    induction_variables: Vec<(Inst, Value)>,
    carried: Vec<(Inst, StepId)>,
}

impl<'a, 'b> Widener<'a, 'b> {
    pub fn new(
        scalars: Scalars<'a, 'b>,
        plan: &'a Plan,
        width: usize,
        [start, body, finish]: [Block; 3],
    ) -> Self {
        let (values, addresses, induction_variables, carried) = Default::default();
        let is_falling = plan.accesses.are_falling();
        Widener {
            scalars,
            plan,
            width,
            is_falling,
            start,
            body,
            finish,
            values,
            addresses,
            induction_variables,
            carried,
        }
    }

    /// Returns the vectors that stand for instructions of the scalar loop.
    pub fn write_loop(&mut self, iterations: Value, span: Span) -> Vec<(Inst, Inst)> {
        let steps = &self.plan.recipe.steps;
        let zero = self.scalars.number(Type::I64, 0);
        let sign = if self.is_falling { -1 } else { 1 };
        self.scalars.builder.place = Place::End(self.start);
        let stop = self.scalars.with_number(BinaryOp::Mul, iterations, sign, "stop");
        self.scalars.builder.place = Place::End(self.body);
        let index = self.phi(zero, "index");
        let mut shown = IndexMap::new();
        for id in steps.ids() {
            let (step, builder) = (&steps[id], &mut *self.scalars.builder);
            builder.span = builder.module[step.origin].span;
            let value = self.write(step, index.into());
            self.values.insert(id, value);
            if self.scalars.builder.module[step.origin].ty != Type::Void
                && !matches!(step.action, Action::Invariant(_))
            {
                shown.extend(value.as_inst().map(|vector| (step.origin, vector)));
            }
        }
        self.scalars.builder.span = span;
        for (phi, step) in take(&mut self.induction_variables) {
            let add = Op::Binary(BinaryOp::Add, Flags::new());
            let next = self.each(add, self.lane_of(step), &[phi.into(), step], "next");
            self.scalars.builder.edit().add_incoming(phi, next, self.body);
        }
        for (phi, step) in take(&mut self.carried) {
            let mut next = self.values[&step];
            if self.lane_of(next) == Type::BOOL {
                next = self.each(Op::Cast(CastOp::SExt, Flags::new()), MASK_LANE, &[next], "mask");
            }
            self.scalars.builder.edit().add_incoming(phi, next, self.body);
        }
        let stride = sign * self.width as i64;
        let next = self.scalars.with_number(BinaryOp::Add, index.into(), stride, "index.next");
        let has_more = self.scalars.builder.test(Comparison::Ne, next, stop, "more");
        let builder = &mut *self.scalars.builder;
        builder.edit().add_incoming(index, next, self.body);
        builder.branch(has_more, [self.body, self.finish]);
        (builder.place, builder.span) = (Place::End(self.start), Span::NONE);
        builder.jump(self.body);
        shown.into_iter().map(|(origin, vector)| (vector, origin)).collect()
    }

    fn write(&mut self, step: &Step, index: Value) -> Value {
        let inputs: Vec<Value> = step.inputs.iter().map(|it| self.values[it]).collect();
        let name = match &self.scalars.builder.module[step.origin].name {
            Name::Text(text) => format!("v.{text}"),
            _ => "v".into(),
        };
        let (name, width, ty) = (name.as_str(), self.width, step.lane.times(self.width));
        match step.action {
            Action::Number(int) => self.constant(vec![Constant::Int(int); width]),
            Action::Invariant(value) => self.before_loop(|this| {
                let value = this.scalars.first(value);
                let value = this.scalars.builder.resize_unsigned(value, step.lane.bits());
                let lanes = this.repeat(value);
                this.as_lanes_of(lanes, step.lane)
            }),
            Action::Induction(known) => self.induction_variable(step, known, name),
            Action::Carried => {
                let first = self.before_loop(|this| this.first_lanes(step.origin));
                let (phi, next) = (self.phi(first, name), self.next_of(step.origin));
                self.carried.push((phi, self.plan.recipe.results[&next]));
                self.as_lanes_of(phi.into(), step.lane)
            }
            Action::Shift if self.is_falling => {
                self.shuffle([inputs[1], inputs[0]], 1..=width, name)
            }
            Action::Shift => self.shuffle([inputs[0], inputs[1]], width - 1..2 * width - 1, name),
            Action::Reverse => self.shuffle([inputs[0]; 2], (0..width).rev(), name),
            Action::Each(Op::Cast(CastOp::Bitcast, _)) => {
                self.scalars.builder.emit(Op::Vector(VectorOp::Bitcast), ty, inputs, name)
            }
            Action::Each(ref op) => self.each(op.clone(), step.lane, &inputs, name),
            Action::Call("abs") => {
                let is_least_poison = self.scalars.number(Type::BOOL, 0);
                self.call("abs", ty, ty, &[inputs[0], is_least_poison], name)
            }
            Action::Call(callee) => self.call(callee, ty, ty, &inputs, name),
            Action::Load(place) | Action::Store(place) => {
                self.access(step, place, inputs, index, name)
            }
        }
    }

    fn induction_variable(&mut self, step: &Step, known: Option<i64>, name: &str) -> Value {
        let (lane, phi) = (step.lane, step.origin);
        let (first, stride) = self.before_loop(|this| {
            let step = match known {
                Some(step) => this.scalars.number(lane, step),
                None => {
                    let step = this.scalars.step_of(phi);
                    this.scalars.builder.resize_unsigned(step, lane.bits())
                }
            };
            let start = this.start_of(phi);
            let start = this.scalars.builder.resize_unsigned(start, lane.bits());
            let stride = this.scalars.with_number(BinaryOp::Mul, step, this.width as i64, "stride");
            let iterations = (0..this.width).map(|lane| this.iteration_in(lane) as i64);
            let numbers = iterations.map(|iteration| {
                Constant::Int(Int::wrapping(
                    lane.bits(),
                    iteration.wrapping_mul(known.unwrap_or(1)),
                ))
            });
            let mut offsets = this.constant(numbers.collect());
            if known.is_none() {
                let steps = this.repeat(step);
                let multiply = Op::Binary(BinaryOp::Mul, Flags::new());
                offsets = this.each(multiply, lane, &[offsets, steps], "offsets");
            }
            if !this.scalars.builder.module.int_of(start).is_some_and(Int::is_zero) {
                let starts = this.repeat(start);
                let add = Op::Binary(BinaryOp::Add, Flags::new());
                offsets = this.each(add, lane, &[starts, offsets], "first");
            }
            (offsets, this.repeat(stride))
        });
        let phi = self.phi(first, name);
        self.induction_variables.push((phi, stride));
        phi.into()
    }

    fn access(
        &mut self,
        step: &Step,
        place: usize,
        mut inputs: Vec<Value>,
        index: Value,
        name: &str,
    ) -> Value {
        if self.addresses.len() == place {
            let address = self.address(place, index);
            self.addresses.push(address);
        }
        let (module, address, ty) =
            (&*self.scalars.builder.module, self.addresses[place], step.lane.times(self.width));
        let (Op::Load(old) | Op::Store(old)) = &module[step.origin].op else {
            unreachable!("it is an access")
        };
        let alignment = old.alignment.unwrap_or(u64::MAX).min(module.types().alignment(step.lane));
        let access = Box::new(Access { alignment: Some(alignment), ..Access::default() });
        let is_store = matches!(step.action, Action::Store(_));
        match (self.plan.accesses.all[place].stride, is_store) {
            (1, _) => {}
            (stride, true) => return self.strided_store(inputs[0], address, stride, &access),
            (stride, false) => return self.strided_load(ty, address, stride, &access, name),
        }
        inputs.insert(usize::from(is_store), address);
        match (is_store, inputs.len()) {
            (false, 1) => self.scalars.builder.emit(Op::Load(access), ty, inputs, name),
            (true, 2) => self.scalars.builder.emit(Op::Store(access), Type::Void, inputs, name),
            _ => {
                let verb = if is_store { "store" } else { "load" };
                let callee = format!("llvm.masked.{verb}.{}.p0", suffix(ty));
                // IR from before LLVM 22 may have declared this intrinsic with an alignment parameter.
                if module.function_named(&callee).is_some_and(|it| module.params(it).len() == 4) {
                    inputs
                        .insert(inputs.len() - 1, self.scalars.number(Type::I32, alignment as i64));
                }
                let builder = &mut *self.scalars.builder;
                if !is_store {
                    let zero = builder.module.zero(ty);
                    inputs.push(builder.module.literal(zero));
                }
                builder.intrinsic(&callee, if is_store { Type::Void } else { ty }, &inputs, name)
            }
        }
    }

    /// The lowest address of all the lanes.
    fn address(&mut self, place: usize, mut index: Value) -> Value {
        let (all, width) = (&self.plan.accesses.all, self.width as i64);
        let (access, step) = (&all[place], all[place].linear.step);
        for (other, &address) in all.iter().zip(&self.addresses) {
            if let Some(bytes) = access.linear.distance_from(&other.linear) {
                return self.scalars.builder.address(address, bytes);
            }
        }
        let base = self.before_loop(|this| this.scalars.first(access.address));
        if (step < 0) != self.is_falling {
            index = self.scalars.with_number(BinaryOp::Mul, index, -1, "backward");
        }
        index = self.scalars.with_number(BinaryOp::Mul, index, access.stride as i64, "strided");
        let builder = &mut *self.scalars.builder;
        let op = Op::ElementPointer(access.ty, Flags::new());
        let element = builder.emit(op, Type::Ptr, [base, index], "address");
        builder.address(element, step.min(0) * (width - 1))
    }
}
