//! The body of the vector loop as a list of steps, which is the same for every width.
//!
//! Branches become [`masks`]. Each value is added once for each lane type in which it is needed, so building the
//! recipe terminates.

mod masks;

use indexmap::IndexMap;
use phistep_ir::ids::{Arena, define_ids};
use phistep_ir::{
    BinaryOp, Block, CastOp, Comparison, Flag, Flags, Inst, Int, Intrinsic, Op, Type, Value,
};
use rustc_hash::FxHashMap;

use super::memory::Accesses;
use super::narrowing::{cast_of, extreme, lane_for, lane_for_shift, lane_with, promises};
use super::{Body, PhiKind, Reason, Refusal};

define_ids!(StepId);

#[derive(Default)]
pub struct Recipe {
    pub steps: Arena<StepId, Step>,
    /// The values that the next iteration or the code after the loop needs as vectors.
    pub results: IndexMap<Value, StepId>,
    /// The linear values that the next iteration or the code after the loop needs, each with its step.
    pub linear_results: IndexMap<Value, i64>,
}

#[derive(Clone)]
pub struct Step {
    pub action: Action,
    /// The type of a lane of the result, or of what is stored.
    pub lane: Type,
    pub inputs: Vec<StepId>,
    pub origin: Inst,
}

#[derive(Clone)]
pub enum Action {
    /// This action and the next give the same value in all lanes.
    Invariant(Value),
    Number(Int),
    /// The induction variable `origin`, with its step if that is a constant.
    Induction(Option<i64>),
    /// The lanes that the previous iteration of the vector loop left for the phi `origin`.
    Carried,
    /// Shifts the second input by one lane, so that each lane gets the previous iteration's value. The first input
    /// fills the gap.
    Shift,
    Reverse,
    Each(Op),
    /// An intrinsic, such as `smax`.
    Call(&'static str),
    /// The access with this index in the list. The inputs are the value to store, if any, and a mask if one is
    /// needed.
    Load(usize),
    Store(usize),
}

impl Recipe {
    pub fn new(
        body: &Body<'_>,
        phis: &[(Inst, PhiKind)],
        accesses: &Accesses,
    ) -> Result<Recipe, Refusal> {
        let (recipe, made, masks) = Default::default();
        let mut writer = Writer { body, phis, accesses, recipe, made, masks };
        for place in 0..accesses.moving().count() {
            writer.access(place)?;
        }
        let after =
            body.uses_after_loop().into_iter().map(|it| body.module[it.user].operands[it.slot()]);
        for value in phis.iter().map(|&(phi, _)| body.next(phi)).chain(after) {
            let step = body.plain_step(value);
            if let Some(step) = step {
                writer.recipe.linear_results.insert(value, step);
            }
            let is_carried = phis.iter().any(|&(phi, kind)| {
                !matches!(kind, PhiKind::Induction | PhiKind::Invariant) && body.next(phi) == value
            });
            if is_carried || step.is_none() {
                let lanes = writer.whole(value, value.as_inst().unwrap_or(body.end()))?;
                writer.recipe.results.insert(value, lanes);
            }
        }
        if writer.recipe.steps.ids().next().is_none() {
            return Err(Reason::OnlyCounts.blame(body.end()));
        }
        Ok(writer.recipe)
    }
}

struct Writer<'a> {
    body: &'a Body<'a>,
    phis: &'a [(Inst, PhiKind)],
    accesses: &'a Accesses,
    recipe: Recipe,
    made: FxHashMap<(Value, Type), StepId>,
    masks: FxHashMap<Block, Option<StepId>>,
}

impl Writer<'_> {
    fn add(&mut self, action: Action, lane: Type, inputs: &[StepId], origin: Inst) -> StepId {
        self.recipe.steps.push(Step { action, lane, inputs: inputs.into(), origin })
    }

    fn binary(&mut self, op: BinaryOp, inputs: [StepId; 2], origin: Inst) -> StepId {
        let lane = self.recipe.steps[inputs[0]].lane;
        self.add(Action::Each(Op::Binary(op, Flags::new())), lane, &inputs, origin)
    }

    fn select(&mut self, inputs: [StepId; 3], origin: Inst) -> StepId {
        self.add(Action::Each(Op::Select), self.recipe.steps[inputs[1]].lane, &inputs, origin)
    }

    fn number(&mut self, lane: Type, bits: u128, origin: Inst) -> StepId {
        self.add(Action::Number(Int::new(lane.bits(), bits)), lane, &[], origin)
    }

    fn resize(&mut self, step: StepId, lane: Type, widen: CastOp, origin: Inst) -> StepId {
        let op = match self.recipe.steps[step].lane.bits().cmp(&lane.bits()) {
            std::cmp::Ordering::Equal => return step,
            std::cmp::Ordering::Less => widen,
            std::cmp::Ordering::Greater => CastOp::Trunc,
        };
        self.add(Action::Each(Op::Cast(op, Flags::new())), lane, &[step], origin)
    }

    /// Like `resize`, for lanes that hold the exact value of `origin`, so that a truncation can have no-wrap flags.
    fn fit(&mut self, step: StepId, lane: Type, origin: Inst) -> StepId {
        if self.recipe.steps[step].lane.bits() <= lane.bits() {
            return self.resize(step, lane, CastOp::SExt, origin);
        }
        let flags = promises(self.body.module, origin.into(), lane);
        self.add(Action::Each(Op::Cast(CastOp::Trunc, flags)), lane, &[step], origin)
    }

    /// Adds a load or store. These keep their order, and every other step is added when an access or a result needs
    /// it.
    fn access(&mut self, place: usize) -> Result<(), Refusal> {
        let (module, access) = (self.body.module, &self.accesses.all[place]);
        let (inst, ty) = (access.inst, access.ty);
        if !has_lanes(ty) || ty == Type::BOOL {
            return Err(Reason::NoLanesForType.blame(inst));
        }
        let is_covered = self.accesses.is_covered(self.body, access);
        let is_backward = (access.linear.step < 0) != self.accesses.are_falling();
        let turn = |this: &mut Self, step: StepId| {
            let lane = this.recipe.steps[step].lane;
            if is_backward { this.add(Action::Reverse, lane, &[step], inst) } else { step }
        };
        let mask =
            if is_covered && !access.is_store { None } else { self.mask(module.block_of(inst))? };
        let mut mask = mask.map(|it| turn(self, it));
        if !access.is_store {
            let loaded = self.add(Action::Load(place), ty, mask.as_slice(), inst);
            let lanes = turn(self, loaded);
            self.made.insert((inst.into(), ty), lanes);
            return Ok(());
        }
        let value = self.whole(module[inst].operands[0], inst)?;
        let mut value = turn(self, value);
        // Each element is written on every path, so writing its old value back is harmless and avoids a masked
        // store.
        if let Some(mask) = mask.take_if(|_| is_covered) {
            let old = self.add(Action::Load(place), ty, &[], inst);
            value = self.select([mask, value, old], inst);
        }
        let inputs: Vec<StepId> = [value].into_iter().chain(mask).collect();
        self.add(Action::Store(place), ty, &inputs, inst);
        Ok(())
    }

    fn whole(&mut self, value: Value, user: Inst) -> Result<StepId, Refusal> {
        self.lanes(value, self.body.module.type_of(value), user)
    }

    /// The step that computes a value's lanes. For an integer, only as many low bits as fit in `lane` are computed.
    fn lanes(&mut self, value: Value, lane: Type, user: Inst) -> Result<StepId, Refusal> {
        if let Some(&step) = self.made.get(&(value, lane)) {
            return Ok(step);
        }
        let step = match value.as_inst().filter(|_| !self.body.is_loop_invariant(value)) {
            _ if !has_lanes(self.body.module.type_of(value)) => {
                return Err(Reason::NoLanesForType.blame(user));
            }
            Some(inst) => self.compute(inst, lane)?,
            None => match self.body.module.int_of(value) {
                Some(int) => self.number(lane, int.unsigned(), user),
                None => self.add(Action::Invariant(value), lane, &[], user),
            },
        };
        self.made.insert((value, lane), step);
        Ok(step)
    }

    /// The steps for several operands of an instruction, all with the same lane type.
    fn all<const N: usize>(
        &mut self,
        values: [Value; N],
        lane: Type,
        user: Inst,
    ) -> Result<[StepId; N], Refusal> {
        let steps: Result<Vec<StepId>, Refusal> =
            values.iter().map(|&it| self.lanes(it, lane, user)).collect();
        Ok(steps?.try_into().expect("there is one for each"))
    }

    /// Adds the steps for an instruction. The cases here can use lanes narrower than the instruction's type, and
    /// `compute_whole` handles the rest.
    fn compute(&mut self, inst: Inst, lane: Type) -> Result<StepId, Refusal> {
        use BinaryOp::*;
        let (module, data) = (self.body.module, &self.body.module[inst]);
        let literal = data.operands.get(1).and_then(|&it| module.int_of(it));
        let count = literal.map(|it| it.as_count().min(64) as u32);
        let bits = u32::from(lane.bits());
        Ok(match (&data.op, &data.operands[..]) {
            _ if let Some((how, operands)) = extreme(module, inst) => {
                let own = lane_for(module, &operands);
                let inputs = self.all(operands, own, inst)?;
                let result = self.add(Action::Call(how.name()), own, &inputs, inst);
                self.fit(result, lane, inst)
            }
            // Arithmetic on narrow numbers is done before they are extended.
            (Op::Binary(Add | Sub | Mul, _), _)
                if lane_for(module, &[inst.into()]).bits() < lane.bits() =>
            {
                let result = self.lanes(inst.into(), lane_for(module, &[inst.into()]), inst)?;
                self.fit(result, lane, inst)
            }
            // A mask is -1 in the lanes where it is true, so adding a Boolean is the same as subtracting the mask.
            (Op::Binary(Add, _), &[count, one])
                if let Some((CastOp::ZExt, condition)) = cast_of(module, one)
                    && module.type_of(condition) == Type::BOOL =>
            {
                let (count, mask) = (self.lanes(count, lane, inst)?, self.whole(condition, inst)?);
                let mask = self.resize(mask, lane, CastOp::SExt, inst);
                self.binary(Sub, [count, mask], inst)
            }
            (&Op::Compare(test), &[left, right]) => {
                let inputs = self.all([left, right], lane_for(module, &[left, right]), inst)?;
                self.add(Action::Each(Op::Compare(test)), lane, &inputs, inst)
            }
            // The low bits of these operations depend only on the low bits of their operands.
            (&Op::Binary(op, _), &[left, right])
                if op.is_commutative()
                    || op == Sub
                    || (op == Shl && count.is_some_and(|it| it < bits)) =>
            {
                let inputs = self.all([left, right], lane, inst)?;
                self.binary(op, inputs, inst)
            }
            (&Op::Binary(op @ (LShr | AShr), _), &[left, right])
                if let Some(own) =
                    count.and_then(|count| lane_for_shift(module, op, left, count))
                    && own.bits() <= lane_with(bits + count.unwrap_or(0)).bits() =>
            {
                let inputs = self.all([left, right], own, inst)?;
                let result = self.binary(op, inputs, inst);
                self.fit(result, lane, inst)
            }
            (&Op::Binary(op @ (LShr | AShr), _), &[left, right])
                if let Some(count) = count
                    && bits + count <= data.ty.bits().into()
                    && lane != Type::BOOL =>
            {
                let inputs = self.all([left, right], lane_with(bits + count), inst)?;
                let result = self.binary(op, inputs, inst);
                self.resize(result, lane, CastOp::SExt, inst)
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                let (mask, [one, other]) =
                    (self.whole(condition, inst)?, self.all([if_true, if_false], lane, inst)?);
                self.select([mask, one, other], inst)
            }
            (Op::Cast(CastOp::Trunc, _), &[value]) if lane == Type::BOOL => {
                let value = self.whole(value, inst)?;
                let [zero, one] =
                    [0, 1].map(|bits| self.number(self.recipe.steps[value].lane, bits, inst));
                let lowest = self.binary(And, [value, one], inst);
                self.add(Action::Each(Op::Compare(Comparison::Ne)), lane, &[lowest, zero], inst)
            }
            (&Op::Cast(op @ (CastOp::Trunc | CastOp::SExt | CastOp::ZExt), _), &[value]) => {
                let own = module.type_of(value);
                let value =
                    self.lanes(value, if own.bits() < lane.bits() { own } else { lane }, inst)?;
                self.resize(value, lane, op, inst)
            }
            (Op::Phi, _) if !self.body.is_header_phi(inst) => self.blend(inst, lane)?,
            (Op::Phi, _)
                if self.phis.contains(&(inst, PhiKind::Induction))
                    && matches!(lane, Type::Int(8..)) =>
            {
                self.add(Action::Induction(self.body.plain_step(inst.into())), lane, &[], inst)
            }
            _ if lane != data.ty => {
                let whole = self.whole(inst.into(), inst)?;
                self.resize(whole, lane, CastOp::SExt, inst)
            }
            _ => self.compute_whole(inst)?,
        })
    }

    fn compute_whole(&mut self, inst: Inst) -> Result<StepId, Refusal> {
        let (body, module, data) = (self.body, self.body.module, &self.body.module[inst]);
        let (action, operands) = match &data.op {
            Op::Phi if self.phis.contains(&(inst, PhiKind::Previous)) => {
                let inputs = [
                    self.add(Action::Carried, data.ty, &[], inst),
                    self.whole(body.next(inst), inst)?,
                ];
                return Ok(self.add(Action::Shift, data.ty, &inputs, inst));
            }
            Op::Phi if !self.phis.contains(&(inst, PhiKind::Induction)) => {
                (Action::Carried, &[][..])
            }
            Op::Binary(..)
                if !module.is_safe_to_speculate(inst)
                    && !body.is_in_every_iteration(module.block_of(inst)) =>
            {
                return Err(Reason::MayTrap.blame(inst));
            }
            // x86 converts only signed lanes, and for a non-negative number the two conversions agree.
            Op::Cast(CastOp::UiToFp, flags) if flags.contains(Flag::NonNegative) => {
                (Action::Each(Op::Cast(CastOp::SiToFp, Flags::new())), &data.operands[..])
            }
            Op::Binary(..)
            | Op::Cast(..)
            | Op::FloatBinary(_)
            | Op::FloatCompare(_)
            | Op::FloatNegate => {
                // A lane may compute a value that no scalar iteration did, so flags such as `nsw` are dropped.
                let mut op = data.op.clone();
                op.keep_flags(Flags::new());
                (Action::Each(op), &data.operands[..])
            }
            _ => match module.intrinsic_called(inst) {
                Some(Intrinsic::Abs) => (Action::Call("abs"), &data.operands[..1]),
                Some(Intrinsic::MultiplyAdd) => (Action::Call("fmuladd"), data.arguments()),
                Some(Intrinsic::Math(it)) if matches!(it.names[0], "sqrt" | "fabs") => {
                    (Action::Call(it.names[0]), data.arguments())
                }
                _ => return Err(Reason::NoVectorForm.blame(inst)),
            },
        };
        let inputs: Result<Vec<StepId>, Refusal> =
            operands.iter().map(|&it| self.whole(it, inst)).collect();
        Ok(self.add(action, data.ty, &inputs?, inst))
    }
}

fn has_lanes(ty: Type) -> bool {
    matches!(ty, Type::Int(1 | 8 | 16 | 32 | 64) | Type::Ptr | Type::Float | Type::Double)
}
