//! Small helpers for emitting the vector loop.

use std::mem::replace;

use phistep_ir::{
    CastOp, Combination, Comparison, Constant, Flags, Inst, Instruction, Int, Op, Place, Span,
    Type, Value, VectorOp,
};

use super::{MASK_LANE, Widener};
use crate::loops::vectorize::PhiKind;

impl Widener<'_, '_> {
    pub(super) fn before_loop<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (builder, span) = (&mut *self.scalars.builder, Span::NONE);
        let inside =
            (replace(&mut builder.place, Place::End(self.start)), replace(&mut builder.span, span));
        let result = write(self);
        (self.scalars.builder.place, self.scalars.builder.span) = inside;
        result
    }

    /// Maps a lane to the iteration that it holds. The mapping is its own inverse.
    pub(super) fn iteration_in(&self, lane: usize) -> usize {
        if self.is_falling { self.width - 1 - lane } else { lane }
    }

    pub(super) fn kind_of(&self, phi: Inst) -> PhiKind {
        let (_, kind) = self.plan.phis.iter().find(|&&(it, _)| it == phi).expect("it has a kind");
        *kind
    }

    pub(super) fn start_of(&self, phi: Inst) -> Value {
        self.scalars.this.start_of(self.scalars.builder.module, phi)
    }

    pub(super) fn next_of(&self, phi: Inst) -> Value {
        self.scalars.this.next_of(self.scalars.builder.module, phi)
    }

    pub(super) fn lane_of(&self, vector: Value) -> Type {
        self.scalars.builder.module.type_of(vector).lane()
    }

    pub(super) fn phi(&mut self, first: Value, name: &str) -> Inst {
        let builder = &mut *self.scalars.builder;
        let data = Instruction::new(Op::Phi, builder.module.type_of(first), [first], builder.span);
        let data = data.with_blocks([self.start]).named(builder.names.fresh(name));
        builder.edit().insert(data, Place::Start(self.body))
    }

    pub(super) fn each(&mut self, op: Op, lane: Type, operands: &[Value], name: &str) -> Value {
        let ty = lane.times(self.width);
        self.scalars.builder.emit(op.in_each_lane(), ty, operands.iter().copied(), name)
    }

    pub(super) fn constant(&mut self, lanes: Vec<Constant>) -> Value {
        let constant = self.scalars.builder.module.vector(lanes);
        self.scalars.builder.module.literal(constant)
    }

    /// Broadcasts (splats) a scalar to every lane.
    pub(super) fn repeat(&mut self, mut scalar: Value) -> Value {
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
        let nothing = builder.module.literal(Constant::Poison(ty));
        let lane = builder.int(Int::new(64, 0));
        let one = builder.emit(Op::Vector(VectorOp::Insert), ty, [nothing, scalar, lane], "one");
        self.shuffle([one, nothing], vec![0; self.width], "all")
    }

    /// Turns a vector of [`MASK_LANE`]s back into a mask, if `lane` is Boolean.
    pub(super) fn as_lanes_of(&mut self, vector: Value, lane: Type) -> Value {
        if lane != Type::BOOL {
            return vector;
        }
        let zeros = self.constant(vec![Constant::Int(Int::new(MASK_LANE.bits(), 0)); self.width]);
        self.each(Op::Compare(Comparison::Slt), lane, &[vector, zeros], "mask")
    }

    pub(super) fn shuffle(
        &mut self,
        vectors: [Value; 2],
        sources: impl IntoIterator<Item = usize>,
        name: &str,
    ) -> Value {
        let op = Op::Vector(VectorOp::Shuffle(sources.into_iter().map(Some).collect()));
        let ty = self.scalars.builder.module.type_of(vectors[0]);
        self.scalars.builder.emit(op, ty, vectors, name)
    }

    pub(super) fn extract(&mut self, vector: Value, lane: usize, name: &str) -> Value {
        let (ty, lane) = (self.lane_of(vector), self.scalars.number(Type::I64, lane as i64));
        self.scalars.builder.emit(Op::Vector(VectorOp::Extract), ty, [vector, lane], name)
    }

    pub(super) fn reduce(&mut self, how: Combination, lanes: Value) -> Value {
        let ty = self.scalars.builder.module.type_of(lanes);
        self.call(&format!("vector.reduce.{}", how.name()), ty, ty.lane(), &[lanes], "reduced")
    }

    pub(super) fn call(
        &mut self,
        callee: &str,
        on: Type,
        result: Type,
        arguments: &[Value],
        name: &str,
    ) -> Value {
        let full_name = format!("llvm.{callee}.{}", suffix(on));
        self.scalars.builder.intrinsic(&full_name, result, arguments, name)
    }
}

/// How the name of an intrinsic spells a type: `v8i32`.
pub(super) fn suffix(ty: Type) -> String {
    match ty {
        Type::Vector(vector) => format!("v{}{}", vector.lanes(), suffix(vector.element())),
        Type::Ptr => "p0".into(),
        _ => format!("{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.bits()),
    }
}
