//! Classifies the loop-carried values, which are the phis of the header. Lanes run at the same time, so no lane can
//! wait for the result of the previous iteration. Each phi must therefore be of a kind whose loop-carried dependence
//! can be removed.
//!
//! A *search* has the form `if (a[i] == x) at = i`. If `i` rises, the last match is also the greatest. So each lane
//! keeps its own last match, and the maximum of the lanes is the result. A lane without a match holds a *sentinel*,
//! the least number of the type. That is sound only if `i` is never equal to the sentinel. If `i` falls, the result
//! is the minimum, and the sentinel is the greatest number.

use indexmap::IndexSet;
use phistep_analysis::evolution::Recurrence;
use phistep_ir::{
    BinaryOp, CastOp, Combination, Comparison, Flag, FloatOp, Hint, Inst, Int, Intrinsic, Op,
    Signedness, Type, Value,
};
use phistep_steps::Log;

use super::narrowing::{cast_of, extreme};
use super::trip_count;
use super::trip_count::{Bound, Limit};
use super::{Body, Event, Reason, Refusal};

#[derive(Clone, Copy, PartialEq)]
pub enum PhiKind {
    /// An induction variable: each lane can compute its own value.
    Induction,
    /// Each lane accumulates a partial result, and the lanes are combined after the loop.
    Reduction(Combination),
    /// The same for a sum or product of floats, whose operations the program allows to be regrouped.
    FloatReduction(FloatOp),
    /// Find-last if the value `found` rises, and find-first if it falls.
    Search { found: Value, is_rising: bool },
    /// The phi keeps its initial value, or is set to this loop-invariant value.
    Flag(Value),
    /// The phi is the value that another instruction had in the previous iteration, which is in the neighbouring
    /// lane (a first-order recurrence).
    Previous,
    /// The phi is the value that a [loop-invariant](super::invariant) load gave in the previous iteration.
    Invariant,
}

impl PhiKind {
    /// Whether the phi's lanes must be combined after the loop.
    pub fn is_combined(self) -> bool {
        !matches!(self, PhiKind::Induction | PhiKind::Previous | PhiKind::Invariant)
    }
}

/// Why the value that a search finds can never equal its sentinel.
#[derive(Clone, Copy)]
pub enum Proof {
    /// The induction variable cannot wrap around, and starts at this constant, which is not the sentinel.
    Constant(Int),
    /// The induction variable cannot wrap around, and starts at this sum. The sum cannot wrap around either, and it
    /// adds a constant that leads away from the sentinel.
    Sum(Inst),
    /// There is no proof, so a [`Limit`] tests it at run time.
    Tested,
}

pub fn classify(
    body: &Body<'_>,
    limits: &mut Vec<Limit>,
    log: &mut Log,
) -> Result<Vec<(Inst, PhiKind)>, Refusal> {
    let mut phis = Vec::new();
    for phi in body.module.phis(body.header) {
        let kind = kind_of(body, phi).map_err(|reason| match reason {
            // This is a reduction whose running value is kept in memory.
            Reason::IntermediateUse { user } if is_store_to_one_place(body, user) => {
                Reason::SameAddress.blame(user)
            }
            _ => reason.blame(phi),
        })?;
        log.note(|| Event::PhiClassified { phi, kind });
        if let PhiKind::Search { found, is_rising } = kind {
            let sentinel = sentinel(body.module[phi].ty.bits(), is_rising);
            let proof = prove(body, found, sentinel, is_rising).unwrap_or(Proof::Tested);
            log.note(|| Event::SentinelChosen { phi, found, sentinel, proof });
            if let Proof::Tested = proof {
                let linear = body.linear(found).expect("it rises or falls");
                let test = if is_rising { Comparison::Sgt } else { Comparison::Slt };
                let bound = Bound::Number(sentinel);
                limits.push(Limit { value: found, step: linear.step, test, bound });
                trip_count::forbid_wrapping(body, &linear, limits, log);
            }
        }
        // A phi is loop-invariant only if its initial value equals the value that it has in later iterations.
        if kind == PhiKind::Invariant {
            let (value, bound) = (phi.into(), Bound::Value(body.next(phi)));
            limits.push(Limit { value, step: 0, test: Comparison::Eq, bound });
        }
        phis.push((phi, kind));
    }
    Ok(phis)
}

fn is_store_to_one_place(body: &Body<'_>, inst: Inst) -> bool {
    matches!(body.module[inst].op, Op::Store(_))
        && body.is_loop_invariant(body.module[inst].operands[1])
}

pub fn sentinel(width: u8, is_rising: bool) -> Int {
    if is_rising { Int::signed_min(width) } else { Int::signed_max(width) }
}

fn kind_of(body: &Body<'_>, phi: Inst) -> Result<PhiKind, Reason> {
    let module = body.module;
    if body.is_loop_invariant(phi.into()) {
        return Ok(PhiKind::Invariant);
    }
    let is_induction = |it: Recurrence| {
        it.constant_step().is_some() || (it.is_linear() && module[phi].ty != Type::Ptr)
    };
    if matches!(module[phi].ty, Type::Int(..=64) | Type::Ptr)
        && body.evolutions().of(phi.into()).is_some_and(is_induction)
    {
        return Ok(PhiKind::Induction);
    }
    let mut chain = dependents(body, phi);
    let next = body.next(phi);
    if !chain.contains(&phi) {
        // A store or a branch cannot use the phi if it comes before the instruction that computes the phi's lanes.
        let made = body.insts.iter().position(|&it| next == it.into()).unwrap_or(0);
        let is_early = |it: &&Inst| chain.contains(*it) && module.has_effect(**it);
        return match body.insts[..made].iter().find(is_early) {
            Some(&user) => Err(Reason::IntermediateUse { user }),
            None => Ok(PhiKind::Previous),
        };
    }
    chain.shift_remove(&phi);
    if chain.iter().any(|&it| matches!(module[it].op, Op::FloatCompare(_))) {
        return Err(Reason::FloatOrder);
    }
    // The lanes hold only partial results. The true value is known only after the loop, so nothing may use it
    // earlier.
    for &inst in [phi].iter().chain(&chain) {
        let is_outside =
            |&user: &Inst| !body.contains(module.block_of(user)) && next != inst.into();
        if let Some(user) = module.users(inst).find(is_outside) {
            return Err(Reason::IntermediateUse { user });
        }
        if inst != phi && (module.has_effect(inst) || body.is_header_phi(inst)) {
            return Err(Reason::IntermediateUse { user: inst });
        }
    }
    let chain = Chain { body, phi, insts: chain };
    if let Some(chosen) = chain.only_choice() {
        return match body.linear(chosen).map(|it| it.step) {
            _ if module[phi].ty.int_width().is_none() => Err(Reason::UnorderedSearch),
            _ if body.is_defined_outside(chosen) => Ok(PhiKind::Flag(chosen)),
            Some(step) if step != 0 => Ok(PhiKind::Search { found: chosen, is_rising: step > 0 }),
            _ => Err(Reason::UnorderedSearch),
        };
    }
    if let Some(op) = chain.float_operation() {
        return Ok(PhiKind::FloatReduction(op));
    }
    chain.combination().map(PhiKind::Reduction)
}

/// Every instruction in the loop that depends on a phi, in the same iteration or a later one.
fn dependents(body: &Body<'_>, phi: Inst) -> IndexSet<Inst> {
    let (mut found, mut pending) = (IndexSet::new(), vec![phi]);
    while let Some(inst) = pending.pop() {
        for user in body.module.users(inst) {
            if body.contains(body.module.block_of(user)) && found.insert(user) {
                pending.push(user);
            }
        }
    }
    found.sort_by_key(|inst| body.insts.iter().position(|it| it == inst));
    found
}

/// The instructions on the cycle from a phi back to itself.
struct Chain<'a> {
    body: &'a Body<'a>,
    phi: Inst,
    insts: IndexSet<Inst>,
}

impl Chain<'_> {
    fn has(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|it| it == self.phi || self.insts.contains(&it))
    }

    /// The values that `inst` chooses among, if it is a phi, or a select whose condition is not in the chain.
    fn arms(&self, inst: Inst) -> Option<&[Value]> {
        let data = &self.body.module[inst];
        match data.op {
            Op::Phi => Some(&data.operands),
            Op::Select if !self.has(data.operands[0]) => Some(&data.operands[1..]),
            _ => None,
        }
    }

    /// If the chain only chooses between the phi and one other value, returns that value.
    fn only_choice(&self) -> Option<Value> {
        let mut others = Vec::new();
        for &inst in &self.insts {
            others.extend(self.arms(inst)?.iter().filter(|&&it| !self.has(it)));
        }
        others.first().copied().filter(|first| others.iter().all(|it| it == first))
    }

    /// The single operation with which the chain accumulates values. It must be associative and commutative.
    fn combination(&self) -> Result<Combination, Reason> {
        let (module, mut found) = (self.body.module, None);
        for &inst in &self.insts {
            let data = &module[inst];
            let is_once = data.operands.iter().filter(|&&it| self.has(it)).count() == 1;
            let how = match data.op {
                _ if self.arms(inst).is_some_and(|arms| arms.iter().all(|&it| self.has(it))) => {
                    continue;
                }
                _ if let Some(how) = self.extreme(inst) => how,
                Op::Compare(_) if module.users(inst).all(|it| self.extreme(it).is_some()) => {
                    continue;
                }
                // C promotes a `short` to an `int` for arithmetic, so these casts are ignored.
                Op::Cast(CastOp::Trunc, _) if data.ty == module[self.phi].ty => continue,
                Op::Cast(CastOp::SExt | CastOp::ZExt, _)
                    if module.type_of(data.operands[0]) == module[self.phi].ty =>
                {
                    continue;
                }
                Op::Binary(op, _) if op.is_commutative() && is_once => Combination::Binary(op),
                Op::Binary(BinaryOp::Sub, _) if !self.has(data.operands[1]) => {
                    Combination::Binary(BinaryOp::Add)
                }
                Op::FloatBinary(FloatOp::Add | FloatOp::Sub | FloatOp::Mul) => {
                    return Err(Reason::FloatOrder);
                }
                Op::Cast(CastOp::FpExt, _) => return Err(Reason::FloatOrder),
                _ if data.ty.is_float() && module.intrinsic_called(inst).is_some() => {
                    return Err(Reason::FloatOrder);
                }
                _ => return Err(Reason::Recurrence),
            };
            if *found.get_or_insert(how) != how {
                return Err(Reason::Recurrence);
            }
        }
        found.ok_or(Reason::Recurrence)
    }

    /// The operation, if the chain only adds or only multiplies floats, and may be regrouped.
    fn float_operation(&self) -> Option<FloatOp> {
        let (module, mut found) = (self.body.module, None);
        for &inst in &self.insts {
            if self.arms(inst).is_some_and(|arms| arms.iter().all(|&it| self.has(it))) {
                continue;
            }
            let data = &module[inst];
            let own: Vec<usize> =
                (0..data.operands.len()).filter(|&it| self.has(data.operands[it])).collect();
            let op = match (&data.op, &own[..]) {
                (&Op::FloatBinary(op @ (FloatOp::Add | FloatOp::Mul)), [_]) => op,
                (Op::FloatBinary(FloatOp::Sub), [0]) => FloatOp::Add,
                (_, [2]) if module.intrinsic_called(inst) == Some(Intrinsic::MultiplyAdd) => {
                    FloatOp::Add
                }
                _ => return None,
            };
            if !data.hints.contains(Hint::Reassociate) || *found.get_or_insert(op) != op {
                return None;
            }
        }
        found.filter(|_| matches!(module[self.phi].ty, Type::Float | Type::Double))
    }

    /// Recognizes a minimum or maximum of the chain's value and another value, and returns it as an operation on the
    /// phi's own type.
    fn extreme(&self, inst: Inst) -> Option<Combination> {
        let module = self.body.module;
        let (how, operands) = extreme(module, inst)?;
        if self.has(operands[0]) == self.has(operands[1]) {
            return None;
        }
        if module[inst].ty == module[self.phi].ty {
            return Some(how);
        }
        let extension = |value: Value| {
            let (op, narrow) = cast_of(module, value)?;
            (module.type_of(narrow) == module[self.phi].ty).then_some(op)
        };
        match (extension(operands[0])?, extension(operands[1])?, how) {
            (CastOp::SExt, CastOp::SExt, _) => Some(how),
            (CastOp::ZExt, CastOp::ZExt, Combination::Min(_)) => {
                Some(Combination::Min(Signedness::Unsigned))
            }
            (CastOp::ZExt, CastOp::ZExt, _) => Some(Combination::Max(Signedness::Unsigned)),
            _ => None,
        }
    }
}

/// An induction variable that moves away from the sentinel, and cannot wrap around, could equal the sentinel only in
/// the first iteration.
fn prove(body: &Body<'_>, found: Value, sentinel: Int, is_rising: bool) -> Option<Proof> {
    let module = body.module;
    let cannot_wrap = |inst: Inst| module[inst].op.flags().contains(Flag::NoSignedWrap);
    let mut phi = found.as_inst()?;
    // An induction variable that has been widened is used through a truncation.
    if matches!(module[phi].op, Op::Cast(CastOp::Trunc, _)) && cannot_wrap(phi) {
        phi = module[phi].operands[0].as_inst()?;
    }
    let wide = body.evolutions().of_extended(phi.into(), Signedness::Signed, Int::MAX_WIDTH)?;
    if !body.is_header_phi(phi) || (wide.constant_step()?.signed() > 0) != is_rising {
        return None;
    }
    if let Some(start) = module.int_of(body.start(phi)) {
        let is_clear = if is_rising {
            start.signed() > sentinel.signed()
        } else {
            start.signed() < sentinel.signed()
        };
        return is_clear.then_some(Proof::Constant(start));
    }
    let mut start = body.start(phi).as_inst()?;
    if matches!(module[start].op, Op::Cast(CastOp::SExt, _)) {
        start = module[start].operands[0].as_inst()?;
    }
    let Op::Binary(BinaryOp::Add, _) = module[start].op else { return None };
    let added =
        module.int_of(module[start].operands[1]).filter(|it| it.width() == sentinel.width())?;
    let leads_away = if is_rising { added.signed() > 0 } else { added.signed() < 0 };
    (leads_away && cannot_wrap(start)).then_some(Proof::Sum(start))
}
