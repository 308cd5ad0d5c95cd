//! Dependence analysis for the loads and stores. One vector covers the elements of several iterations, so those
//! elements must be consecutive, or a small *stride* apart.
//!
//! The vector loop performs each access for all lanes before it performs the next access for any. That is wrong only
//! if there is a backward loop-carried dependence: an access touches memory that an access *further down* the body
//! touched in an *earlier* iteration. The number of iterations between the two is the *distance* of the dependence,
//! and no vector may have more lanes than that. If the access further down is a load, it may go first instead.

use phistep_analysis::alias::{Aliases, Answer, Doubt, Proof};
use phistep_ir::{Block, Inst, Op, Type, Value};
use phistep_steps::Log;

use super::linear::Linear;
use super::trip_count;
use super::trip_count::Limit;
use super::{Body, Event, Reason, Refusal};

/// The limit on run-time alias tests. Each costs a few instructions before the loop.
const MAX_TESTS: usize = 16;
const MAX_STRIDE: usize = 4;

pub struct Access {
    pub inst: Inst,
    pub address: Value,
    pub linear: Linear,
    pub ty: Type,
    /// How many elements the address moves in each iteration, up or down.
    pub stride: usize,
    pub is_store: bool,
}

pub struct Accesses {
    /// In the order in which the vector loop performs them, and then the loop-invariant loads.
    pub all: Vec<Access>,
    /// The pairs that need a run-time alias test, as indices into `all`.
    pub tests: Vec<(usize, usize)>,
    /// The least distance of any dependence that limits the width.
    pub max_width: u64,
}

#[derive(Clone, Copy)]
pub enum Dependence {
    /// The accesses do not alias.
    None(Proof),
    /// Each access falls in the gaps between the elements of the other, as `a[2 * i]` and `a[2 * i + 1]` do.
    Interleaved,
    /// The first access reaches each element no later than the second does. The vector loop keeps that order.
    Forward(u64),
    /// The second access reaches each element this many iterations before the first does.
    Backward(u64),
    Unknown(Doubt),
}

impl Accesses {
    pub fn new(
        body: &Body<'_>,
        limits: &mut Vec<Limit>,
        log: &mut Log,
    ) -> Result<Accesses, Refusal> {
        let (module, mut all) = (body.module, Vec::new());
        for &inst in &body.insts {
            let data = &module[inst];
            let (address, ty, is_store) = match data.op {
                Op::Load(_) => (data.operands[0], data.ty, false),
                Op::Store(_) => (data.operands[1], module.type_of(data.operands[0]), true),
                _ => continue,
            };
            let linear = body.linear(address).ok_or(Reason::Scattered.blame(inst))?;
            let (step, bytes) = (linear.step, module.types().size(ty) as i64);
            let stride = step.unsigned_abs().checked_div(bytes as u64).unwrap_or(0) as usize;
            let is_allowed = match stride {
                0 | 1 => true,
                _ if !body.is_in_every_iteration(module.block_of(inst)) => false,
                _ if is_store => stride <= MAX_STRIDE,
                // Each round of shuffles keeps every other element.
                _ => stride <= MAX_STRIDE && stride.is_power_of_two() && step > 0,
            };
            if step == 0 && !body.is_loop_invariant(inst.into()) {
                return Err(Reason::SameAddress.blame(inst));
            } else if !is_allowed || step.unsigned_abs() != stride as u64 * bytes as u64 {
                return Err(Reason::Strided { step, bytes }.blame(inst));
            }
            trip_count::forbid_wrapping(body, &linear, limits, log);
            all.push(Access { inst, address, linear, ty, stride, is_store });
        }
        all.sort_by_key(|it| it.linear.step == 0);
        Ok(Accesses { all, tests: Vec::new(), max_width: u64::MAX })
    }

    pub fn find_dependences(
        &mut self,
        body: &Body<'_>,
        aliases: &mut Aliases,
        log: &mut Log,
    ) -> Result<(), Refusal> {
        self.move_loads_first(body, aliases, log);
        for (later, second) in self.all.iter().enumerate() {
            for (earlier, first) in self.all[..later].iter().enumerate() {
                if !first.is_store && !second.is_store {
                    continue;
                }
                let dependence = between(body, aliases, first, second);
                log.note(|| Event::AccessesCompared {
                    first: first.inst,
                    second: second.inst,
                    dependence,
                });
                match dependence {
                    Dependence::None(_) | Dependence::Interleaved | Dependence::Forward(_) => {}
                    Dependence::Backward(..=1) => {
                        return Err(Reason::Dependence { later: second.inst }.blame(first.inst));
                    }
                    Dependence::Backward(distance) => self.max_width = self.max_width.min(distance),
                    Dependence::Unknown(_) => {
                        let is_known = |&(one, other): &(usize, usize)| {
                            self.all[one].is_at(first) && self.all[other].is_at(second)
                        };
                        if !self.tests.iter().any(is_known) {
                            self.tests.push((earlier, later));
                        }
                    }
                }
                if self.tests.len() > MAX_TESTS {
                    return Err(Reason::TooManyTests { limit: MAX_TESTS }.blame(second.inst));
                }
            }
        }
        Ok(())
    }

    /// In `a[i] = x; y = a[i + 1]`, the load reads an element before the next iteration overwrites it. That
    /// anti-dependence is kept if the load goes before the stores, provided that it needs none of their values.
    fn move_loads_first(&mut self, body: &Body<'_>, aliases: &mut Aliases, log: &mut Log) {
        for position in 0..self.moving().count() {
            let load = &self.all[position];
            if load.is_store || !body.is_in_every_iteration(body.module.block_of(load.inst)) {
                continue;
            }
            let (mut overwriter, mut can_move) = (None, true);
            for store in self.all[..position].iter().filter(|it| it.is_store) {
                match between(body, aliases, store, load) {
                    Dependence::None(_) | Dependence::Interleaved => {}
                    Dependence::Backward(1..) => overwriter = Some(store.inst),
                    _ => can_move = false,
                }
            }
            if let Some(store) = overwriter.filter(|_| can_move) {
                log.note(|| Event::LoadMovedFirst { load: load.inst, store });
                self.all[..=position].rotate_right(1);
            }
        }
    }

    /// A strided load also reads the gap after its last element. That is safe only if another iteration follows.
    pub fn need_scalar_iteration(&self) -> bool {
        self.all.iter().any(|it| it.stride > 1 && !it.is_store)
    }

    pub fn moving(&self) -> impl Iterator<Item = &Access> {
        self.all.iter().filter(|it| it.linear.step != 0)
    }

    /// Whether most addresses decrease. The lanes are then kept in memory order, which saves reversing them.
    pub fn are_falling(&self) -> bool {
        self.all.iter().map(|it| it.linear.step.signum()).sum::<i64>() < 0
    }

    /// Whether the same element is accessed on every path through the body. If so, the access needs no mask.
    pub fn is_covered(&self, body: &Body<'_>, access: &Access) -> bool {
        let mut covered: Vec<Block> = Vec::new();
        for &block in body.blocks.iter().rev() {
            let is_here = self.all.iter().any(|other| {
                body.module.block_of(other.inst) == block
                    && other.is_at(access)
                    && (other.is_store || !access.is_store)
            });
            let mut onward = body.module.successors(block).iter().filter(|&&it| body.contains(it));
            if is_here || (block != body.latch && onward.all(|it| covered.contains(it))) {
                covered.push(block);
            }
        }
        covered.contains(&body.header)
    }
}

impl Access {
    fn is_at(&self, other: &Access) -> bool {
        self.linear.distance_from(&other.linear) == Some(0) && self.stride == other.stride
    }
}

fn between(body: &Body<'_>, aliases: &mut Aliases, first: &Access, second: &Access) -> Dependence {
    let step = first.linear.step;
    if let Some(bytes) = second.linear.distance_from(&first.linear) {
        let [size, other_size] = [first, second].map(|it| step.abs() / it.stride as i64);
        if (size..=step.abs() - other_size).contains(&bytes.rem_euclid(step.abs())) {
            return Dependence::Interleaved;
        }
        let iterations = bytes.unsigned_abs() / step.unsigned_abs();
        let is_ahead = bytes.signum() == step.signum();
        return if is_ahead {
            Dependence::Backward(iterations)
        } else {
            Dependence::Forward(iterations)
        };
    }
    let [one, other] = [first, second].map(|it| body.evolutions().base(it.address));
    // The vector loop moves `first` ahead of `second` of earlier iterations. Types show that to be safe only for a
    // load, since a store may give the memory a new type. A loop-invariant load is moved ahead of everything.
    let [tag, other_tag] = [first, second].map(|it| body.module[it.inst].type_tag());
    let tags = tag.zip(other_tag).filter(|_| !first.is_store || second.linear.step == 0);
    match aliases.between_pointers(body.module, one, other, tags) {
        Answer::No(proof) => Dependence::None(proof),
        Answer::May(doubt) => Dependence::Unknown(doubt),
    }
}
