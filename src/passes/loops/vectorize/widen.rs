//! Writes the instructions on vectors: the recipe at one width, and what combines the lanes afterwards.

use std::mem::{replace, take};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::phis::sentinel;
use super::recipe::{Action, Step, StepId};
use super::scalars::Scalars;
use super::{Combined, PhiKind, Plan};
use crate::ir::{
    Access, BinaryOp, Block, CastOp, Combination, Comparison, Constant, Flags, Inst, Instruction,
    Int, Name, Op, Place, Signedness, Type, Value, VectorOp,
};
use crate::source::Span;

/// x86 has no lanes of one bit, so outside the body a mask is kept in these.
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
    /// The address of each access that has had its turn.
    addresses: Vec<Value>,
    /// Each new phi, and what it is to take from the back edge.
    counters: Vec<(Inst, Value)>,
    carried: Vec<(Inst, StepId)>,
}

impl<'a, 'b> Widener<'a, 'b> {
    pub fn new(
        scalars: Scalars<'a, 'b>,
        plan: &'a Plan,
        width: usize,
        [start, body, finish]: [Block; 3],
    ) -> Self {
        let (values, addresses, counters, carried) = Default::default();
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
            counters,
            carried,
        }
    }

    /// Returns the vectors that stand for instructions of the old loop.
    pub fn write_loop(&mut self, trips: Value, span: Span) -> Vec<(Inst, Inst)> {
        let steps = &self.plan.recipe.steps;
        let (zero, sign) =
            (self.scalars.number(Type::I64, 0), if self.is_falling { -1 } else { 1 });
        self.scalars.builder.place = Place::End(self.start);
        let stop = self.scalars.with_number(BinaryOp::Mul, trips, sign, "stop");
        self.scalars.builder.place = Place::End(self.body);
        let index = self.phi(zero, "index");
        let mut shown = IndexMap::new();
        for id in steps.ids() {
            let (step, builder) = (&steps[id], &mut *self.scalars.builder);
            builder.span = builder.module[step.origin].span;
            let value = self.write(step, index.into());
            self.values.insert(id, value);
            if self.scalars.builder.module[step.origin].ty != Type::Void
                && !matches!(step.action, Action::Fixed(_))
            {
                shown.extend(value.as_inst().map(|vector| (step.origin, vector)));
            }
        }
        self.scalars.builder.span = span;
        for (phi, step) in take(&mut self.counters) {
            let next = self.each(
                Op::Binary(BinaryOp::Add, Flags::new()),
                self.lane_of(step),
                &[phi.into(), step],
                "next",
            );
            self.scalars.builder.edit().add_incoming(phi, next, self.body);
        }
        for (phi, step) in take(&mut self.carried) {
            let mut next = self.values[&step];
            if self.lane_of(next) == Type::BOOL {
                next = self.each(Op::Cast(CastOp::SExt, Flags::new()), MASK_LANE, &[next], "mask");
            }
            self.scalars.builder.edit().add_incoming(phi, next, self.body);
        }
        let next = self.scalars.with_number(
            BinaryOp::Add,
            index.into(),
            sign * self.width as i64,
            "index.next",
        );
        let has_more = self.scalars.compare(Comparison::Ne, next, stop, "more");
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
            Action::Fixed(value) => self.before_loop(|this| {
                let value = this.scalars.first(value);
                let value = this.scalars.resize(value, step.lane);
                let lanes = this.repeat(value);
                this.as_lanes_of(lanes, step.lane)
            }),
            Action::Counter(known) => self.counter(step, known, name),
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

    fn counter(&mut self, step: &Step, known: Option<i64>, name: &str) -> Value {
        let (lane, phi) = (step.lane, step.origin);
        let (first, stride) = self.before_loop(|this| {
            let step = match known {
                Some(step) => this.scalars.number(lane, step),
                None => {
                    let counter = this.scalars.this.counter(this.scalars.builder.module, phi);
                    this.scalars.resize(counter.expect("it is a counter").step, lane)
                }
            };
            let start = this.start_of(phi);
            let start = this.scalars.resize(start, lane);
            let stride = this.scalars.with_number(BinaryOp::Mul, step, this.width as i64, "stride");
            let trips = (0..this.width).map(|lane| this.trip_in(lane) as i64);
            let numbers = trips.map(|trip| {
                Constant::Int(Int::wrapping(lane.bits(), trip.wrapping_mul(known.unwrap_or(1))))
            });
            let mut offsets = this.constant(numbers.collect());
            if known.is_none() {
                let steps = this.repeat(step);
                offsets = this.each(
                    Op::Binary(BinaryOp::Mul, Flags::new()),
                    lane,
                    &[offsets, steps],
                    "offsets",
                );
            }
            if !this.scalars.builder.module.int_of(start).is_some_and(Int::is_zero) {
                let starts = this.repeat(start);
                offsets = this.each(
                    Op::Binary(BinaryOp::Add, Flags::new()),
                    lane,
                    &[starts, offsets],
                    "first",
                );
            }
            (offsets, this.repeat(stride))
        });
        let phi = self.phi(first, name);
        self.counters.push((phi, stride));
        phi.into()
    }

    /// What a phi's lanes start with: something that will make no difference when they are combined.
    fn first_lanes(&mut self, phi: Inst) -> Value {
        let (start, ty) = (self.start_of(phi), self.scalars.builder.module[phi].ty);
        let first = match self.kind_of(phi) {
            PhiKind::Reduction(how) => self.scalars.builder.int(neutral(how, ty.bits())),
            PhiKind::Search { is_rising, .. } => {
                self.scalars.builder.int(sentinel(ty.bits(), is_rising))
            }
            // Anything but the value that it may be set to.
            PhiKind::Flag(set) => self.scalars.with_number(BinaryOp::Xor, set, -1, "unset"),
            _ => start,
        };
        self.repeat(first)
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
        inputs.insert(usize::from(is_store), address);
        match (is_store, inputs.len()) {
            (false, 1) => self.scalars.builder.emit(Op::Load(access), ty, inputs, name),
            (true, 2) => self.scalars.builder.emit(Op::Store(access), Type::Void, inputs, name),
            _ => {
                let callee = format!(
                    "llvm.masked.{}.{}.p0",
                    if is_store { "store" } else { "load" },
                    suffix(ty)
                );
                // IR from before LLVM 22 may have declared it with an alignment.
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
        let builder = &mut *self.scalars.builder;
        let element = builder.emit(
            Op::ElementPointer(access.ty, Flags::new()),
            Type::Ptr,
            [base, index],
            "address",
        );
        builder.address(element, step.min(0) * (width - 1))
    }

    /// What each value that is still wanted is after so many trips.
    pub fn finish(&mut self, trips: Value) -> (FxHashMap<Value, Value>, Vec<Combined>) {
        let (recipe, mut finals, mut combined) =
            (&self.plan.recipe, FxHashMap::default(), Vec::new());
        self.scalars.builder.place = Place::End(self.finish);
        let last = self.scalars.with_number(BinaryOp::Add, trips, -1, "last.trip");
        for (&value, &step) in &recipe.linear_results {
            finals.insert(value, self.scalars.on_trip(value, step, last));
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
                let (lanes, lane) = (self.values[step], self.trip_in(self.width - 1));
                let (ty, lane) = (self.lane_of(lanes), self.scalars.number(Type::I64, lane as i64));
                self.scalars.builder.emit(Op::Vector(VectorOp::Extract), ty, [lanes, lane], "last")
            });
        }
        (finals, combined)
    }

    /// Makes one number of the lanes, and then takes the phi's start into account.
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

/// Small pieces.
impl Widener<'_, '_> {
    fn before_loop<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (builder, span) = (&mut *self.scalars.builder, Span::NONE);
        let inside =
            (replace(&mut builder.place, Place::End(self.start)), replace(&mut builder.span, span));
        let result = write(self);
        (self.scalars.builder.place, self.scalars.builder.span) = inside;
        result
    }

    /// Which of a vector's trips is in a lane, and the other way round.
    fn trip_in(&self, lane: usize) -> usize {
        if self.is_falling { self.width - 1 - lane } else { lane }
    }

    fn kind_of(&self, phi: Inst) -> PhiKind {
        self.plan.phis.iter().find(|it| it.0 == phi).expect("each phi has a kind").1
    }

    fn start_of(&self, phi: Inst) -> Value {
        self.scalars.builder.module[phi]
            .incoming_from(self.scalars.this.preheader)
            .expect("it leads to the header")
    }

    fn next_of(&self, phi: Inst) -> Value {
        self.scalars.builder.module[phi]
            .incoming_from(self.scalars.this.latches[0])
            .expect("it leads to the header")
    }

    fn lane_of(&self, vector: Value) -> Type {
        self.scalars.builder.module.type_of(vector).lane()
    }

    fn phi(&mut self, first: Value, name: &str) -> Inst {
        let builder = &mut *self.scalars.builder;
        let data = Instruction::new(Op::Phi, builder.module.type_of(first), [first], builder.span);
        let data = data.with_blocks([self.start]).named(builder.names.fresh(name));
        builder.edit().insert(data, Place::Start(self.body))
    }

    fn each(&mut self, op: Op, lane: Type, operands: &[Value], name: &str) -> Value {
        self.scalars.builder.emit(
            op.in_each_lane(),
            lane.times(self.width),
            operands.iter().copied(),
            name,
        )
    }

    fn constant(&mut self, lanes: Vec<Constant>) -> Value {
        let constant = self.scalars.builder.module.vector(lanes);
        self.scalars.builder.module.literal(constant)
    }

    /// A scalar in every lane.
    fn repeat(&mut self, mut scalar: Value) -> Value {
        let builder = &mut *self.scalars.builder;
        if builder.module.type_of(scalar) == Type::BOOL {
            scalar = builder.resize(scalar, MASK_LANE.bits(), (CastOp::SExt, Flags::new()), "mask");
        }
        if let Some(constant @ (Constant::Int(_) | Constant::Float(_))) =
            builder.module.constant_of(scalar)
        {
            return self.constant(vec![constant; self.width]);
        }
        let ty = builder.module.type_of(scalar).times(self.width);
        let (nothing, lane) =
            (builder.module.literal(Constant::Poison(ty)), builder.int(Int::new(64, 0)));
        let one = builder.emit(Op::Vector(VectorOp::Insert), ty, [nothing, scalar, lane], "one");
        self.shuffle([one, nothing], vec![0; self.width], "all")
    }

    /// Turns what is kept in [`MASK_LANE`]s back into a mask.
    fn as_lanes_of(&mut self, vector: Value, lane: Type) -> Value {
        if lane != Type::BOOL {
            return vector;
        }
        let zeros = self.constant(vec![Constant::Int(Int::new(MASK_LANE.bits(), 0)); self.width]);
        self.each(Op::Compare(Comparison::Slt), lane, &[vector, zeros], "mask")
    }

    fn shuffle(
        &mut self,
        vectors: [Value; 2],
        sources: impl IntoIterator<Item = usize>,
        name: &str,
    ) -> Value {
        let op = Op::Vector(VectorOp::Shuffle(sources.into_iter().map(Some).collect()));
        self.scalars.builder.emit(
            op,
            self.scalars.builder.module.type_of(vectors[0]),
            vectors,
            name,
        )
    }

    fn reduce(&mut self, how: Combination, lanes: Value) -> Value {
        let ty = self.scalars.builder.module.type_of(lanes);
        self.call(&format!("vector.reduce.{}", how.name()), ty, ty.lane(), &[lanes], "reduced")
    }

    fn call(
        &mut self,
        callee: &str,
        on: Type,
        result: Type,
        arguments: &[Value],
        name: &str,
    ) -> Value {
        self.scalars.builder.intrinsic(
            &format!("llvm.{callee}.{}", suffix(on)),
            result,
            arguments,
            name,
        )
    }
}

/// The number that leaves any other as it is.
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

/// How the name of an intrinsic spells a type: `v8i32`.
fn suffix(ty: Type) -> String {
    match ty {
        Type::Vector(vector) => format!("v{}{}", vector.lanes(), suffix(vector.element())),
        Type::Ptr => "p0".into(),
        _ => format!("{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.bits()),
    }
}
