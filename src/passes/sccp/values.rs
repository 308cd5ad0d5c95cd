//! The rule for each instruction that computes a value from its operands, or from memory.

use smallvec::SmallVec;

use super::{Limit, Solver, Visited};
use crate::analysis::{Cell, Lattice, Range};
use crate::events::predicates::{Bound, Constraint};
use crate::events::solver::{Cause, Opaque, Stillness};
use crate::ir::{
    Access, Attributes, BinaryOp, CastOp, Comparison, Constant, Flag, Flags, Inst, Intrinsic, Op,
    Type, Value, evaluate,
};

type Computed = Result<Lattice, Stillness>;

impl Solver<'_> {
    pub(super) fn visit_value(&mut self, inst: Inst) -> Visited {
        let data = &self.module[inst];
        let result = match &data.op {
            Op::InsertValue(path) => return self.visit_insert(inst, path),
            _ if self.module.types().fields(data.ty).is_some() => {
                return self.give_up(inst, Opaque::Unmodelled);
            }
            Op::ExtractValue(path) => return self.visit_extract(inst, path),
            Op::Load(access) => return self.visit_load(inst, access),
            Op::NextArgument => return self.give_up(inst, Opaque::Unmodelled),
            Op::Select => return self.visit_select(inst),
            Op::Cast(..) if self.known.predicates.behind(inst).is_some() => {
                return self.visit_copy(inst);
            }
            Op::Alloca { .. } => {
                self.merge(
                    Cell::of(inst),
                    Lattice::NOT_NULL,
                    None,
                    Cause::Opaque(Opaque::StackAddress),
                );
                return Ok(());
            }
            Op::Binary(op, flags) => self.binary(inst, *op, *flags)?,
            Op::Compare(_) | Op::FloatCompare(_) => self.compare(inst)?,
            Op::Cast(op, flags) => self.cast(inst, *op, *flags)?,
            Op::ElementPointer(_, flags) => self.element_pointer(inst, *flags)?,
            _ => {
                data.operands.iter().try_for_each(|&operand| self.wait_for(operand).map(drop))?;
                self.folded(inst).unwrap_or(Lattice::Overdefined)
            }
        };
        self.merge(Cell::of(inst), result, None, Cause::Computed);
        Ok(())
    }

    pub(super) fn give_up(&mut self, inst: Inst, why: Opaque) -> Visited {
        self.settle_for(inst, &Attributes::default(), why)
    }

    /// Takes what attributes promise about a result that cannot be followed.
    pub(super) fn settle_for(&mut self, inst: Inst, promise: &Attributes, why: Opaque) -> Visited {
        let ty = self.module[inst].ty;
        for field in Cell::fields(self.module, ty) {
            self.merge(
                Cell::of(inst).at(field),
                Lattice::promised(promise, ty),
                None,
                Cause::Opaque(why),
            );
        }
        Ok(())
    }

    /// The result, if every operand is one constant and the evaluator can work it out.
    pub(super) fn folded(&self, inst: Inst) -> Option<Lattice> {
        let operands =
            self.module[inst].operands.iter().map(|&operand| self.state(operand).as_constant());
        let operands: SmallVec<[Constant; 4]> = operands.collect::<Option<_>>()?;
        evaluate::fold(self.module, inst, &operands).map(Lattice::from)
    }

    /// There is no algebra here: `x - x` is not known to be 0.
    fn binary(&self, inst: Inst, op: BinaryOp, flags: Flags) -> Computed {
        let data = &self.module[inst];
        let (left, right) = (self.wait_for(data.operands[0])?, self.wait_for(data.operands[1])?);
        if (left, right) == (Lattice::Overdefined, Lattice::Overdefined) {
            return Ok(Lattice::Overdefined);
        }
        if let (Lattice::Const(_), _) | (_, Lattice::Const(_)) = (left, right)
            && let Some(folded) = self.folded(inst)
        {
            return Ok(folded);
        }
        let width = data.ty.bits();
        Ok(left.as_range(width).binary(op, flags, right.as_range(width)).into())
    }

    fn compare(&self, inst: Inst) -> Computed {
        let data = &self.module[inst];
        let (left, right) = match (self.wait_for(data.operands[0]), self.wait_for(data.operands[1]))
        {
            (Ok(left), Ok(right)) => (left, right),
            _ if self.state(inst.into()).as_constant().is_some() => {
                return Ok(Lattice::Overdefined);
            }
            (Err(waiting), _) | (_, Err(waiting)) => return Err(waiting),
        };
        let decided = match data.op {
            Op::Compare(test) => {
                left.compare(self.module, test, right).map(|it| Constant::bool(it).into())
            }
            _ => self.folded(inst),
        };
        Ok(decided.unwrap_or(Lattice::Overdefined))
    }

    fn cast(&self, inst: Inst, op: CastOp, flags: Flags) -> Computed {
        let data = &self.module[inst];
        let state = self.wait_for(data.operands[0])?;
        Ok(self.folded(inst).unwrap_or_else(|| {
            match (self.module.type_of(data.operands[0]), data.ty) {
                (Type::Int(from), Type::Int(to)) if from != to => {
                    state.as_range(from).cast(op, flags, to).into()
                }
                _ => Lattice::Overdefined,
            }
        }))
    }

    fn element_pointer(&self, inst: Inst, flags: Flags) -> Computed {
        let operands = &self.module[inst].operands;
        if self.wait_for(operands[0])? == Lattice::NOT_NULL {
            let cannot_wrap = !flags.is_disjoint(Flag::InBounds | Flag::NoUnsignedWrap);
            return Ok(if cannot_wrap { Lattice::NOT_NULL } else { Lattice::Overdefined });
        }
        for &operand in operands {
            if self.wait_for(operand)?.varies() {
                return Ok(Lattice::Overdefined);
            }
        }
        Ok(self.folded(inst).unwrap_or(Lattice::Overdefined))
    }

    fn visit_select(&mut self, inst: Inst) -> Visited {
        let operands = &self.module[inst].operands;
        let arms = match self.wait_for(operands[0])?.as_constant().and_then(Constant::as_int) {
            Some(truth) if truth.is_zero() => &operands[2..],
            Some(_) => &operands[1..2],
            None => &operands[1..],
        };
        let mut gathered = self.state(inst.into());
        arms.iter().for_each(|&arm| _ = gathered.merge(self.state(arm), None));
        self.merge(Cell::of(inst), gathered, None, Cause::Computed);
        Ok(())
    }

    /// A copy is its operand, narrowed by what its predicate says.
    fn visit_copy(&mut self, copy: Inst) -> Visited {
        let operand = self.state(self.module[copy].operands[0]);
        let constraint = self.known.predicates.constraint(self.module, copy);
        let result =
            constraint.map_or(Ok(operand), |constraint| self.narrow(copy, operand, constraint))?;
        self.merge(Cell::of(copy), result, None, Cause::Copied(constraint));
        Ok(())
    }

    fn narrow(
        &mut self,
        copy: Inst,
        operand: Lattice,
        Constraint { test, other }: Constraint,
    ) -> Computed {
        let (bound, source) = match other {
            Bound::Int(int) => (Constant::Int(int).into(), None),
            Bound::Value(value) => (self.state(value), Some(value)),
        };
        let result = match (test, bound) {
            (_, Lattice::Unknown) => {
                Err(Stillness::Waiting(Cell::of(source.unwrap_or(copy.into()))))
            }
            _ if operand.range().or(bound.range()).is_some() => {
                let full = Range::full(self.module[copy].ty.bits());
                let before = operand.range().unwrap_or(full);
                let allowed = bound.range().map_or(full, |range| Range::satisfying(test, range));
                let after = allowed.intersection(before);
                // "Anything but 5" is usually worth more than a smaller range that forgets it.
                let forgets = before.complement().size() == 1 && !before.includes(after);
                Ok(if forgets { before } else { after }.into())
            }
            (Comparison::Eq, Lattice::Const(_) | Lattice::Not(_)) => Ok(bound),
            (Comparison::Ne, Lattice::Const(constant)) => Ok(Lattice::Not(constant)),
            _ => return Ok(operand),
        };
        source.into_iter().for_each(|value| self.add_extra_user(value, copy));
        result
    }

    fn visit_load(&mut self, load: Inst, access: &Access) -> Visited {
        if access.volatile {
            return self.give_up(load, Opaque::Memory);
        }
        let address = self.wait_for(self.module[load].operands[0])?;
        if address == Lattice::Const(Constant::NULL) {
            return Ok(());
        }
        if let Value::Global(global) = self.module[load].operands[0]
            && self.known.tracks_global(global)
        {
            let held = Cell::held_by(global);
            self.merge(
                Cell::of(load),
                self.known.cells.get(held),
                Limit::ACROSS_FUNCTIONS,
                Cause::Taken(held),
            );
        } else if let Some(loaded) = self.folded(load) {
            self.merge(Cell::of(load), loaded, None, Cause::Computed);
        } else {
            return self.settle_for(load, &access.promise, Opaque::Memory);
        }
        Ok(())
    }

    pub(super) fn visit_store(&mut self, store: Inst) -> Visited {
        if let [value, Value::Global(global)] = self.module[store].operands[..]
            && self.known.tracks_global(global)
        {
            self.merge(Cell::held_by(global), self.state(value), None, Cause::Given(value));
        }
        Ok(())
    }

    /// Structs are followed field by field, one level deep.
    fn visit_extract(&mut self, inst: Inst, path: &[u32]) -> Visited {
        let whole = self.module[inst].operands[0];
        let (&[field], Some(_)) = (path, self.module.types().fields(self.module.type_of(whole)))
        else {
            return self.give_up(inst, Opaque::Unmodelled);
        };
        if let Value::Inst(call) = whole
            && let Some(Intrinsic::Checked(op, reading)) = self.module.intrinsic_called(call)
        {
            return self.visit_checked(inst, call, field, op, reading);
        }
        let state = self.known.cells.field_state(self.module, whole, Some(field));
        self.merge(Cell::of(inst), state, None, Cause::Computed);
        Ok(())
    }

    fn visit_insert(&mut self, inst: Inst, path: &[u32]) -> Visited {
        let (module, data) = (self.module, &self.module[inst]);
        let (&[target], Some(_)) = (path, module.types().fields(data.ty)) else {
            return self.give_up(inst, Opaque::Unmodelled);
        };
        let (whole, member) = (data.operands[0], data.operands[1]);
        for field in Cell::fields(module, data.ty) {
            let state = match field {
                _ if field != Some(target) => self.known.cells.field_state(module, whole, field),
                _ if module.type_of(member).is_aggregate() => Lattice::Overdefined,
                _ => self.state(member),
            };
            self.merge(Cell::of(inst).at(field), state, None, Cause::Computed);
        }
        Ok(())
    }
}
