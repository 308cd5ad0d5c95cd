//! The ledger: what the loop would cost at each width, in x86 instructions.
//!
//! A vector may fill several registers. That shares the loop's own counting and testing among more trips,
//! but needs more registers, and leaves more trips over for the old loop.

use phistep_ir::{BinaryOp, CastOp, Comparison, FloatOp, Inst, Op, Table, Type};
use phistep_steps::Log;
use phistep_steps::settings::{Cpu, Settings};

use super::recipe::{Action, Recipe, Step, StepId};
use super::{Body, Event, Plan, Reason, Refusal};

/// What a loop is taken to make if its trips cannot be counted.
const GUESSED_TRIPS: u64 = 1000;
/// The most registers that one vector may fill.
const MAX_PARTS: u64 = 4;
const REGISTERS: u64 = 14;
/// Counting and testing, on each trip of the vector loop.
const OVERHEAD: u64 = 3;
/// To take a lane out, work on it and put it back.
const BY_LANE: u64 = 8;
const DIVISION: u64 = 6;
/// A branch that depends on the data is now and then guessed wrong.
const BRANCH: u64 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Trips {
    Counted(u64),
    AtMost(u64),
    Guessed,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Price {
    pub width: u64,
    /// How often the loop goes round at this width, and what that costs each time.
    pub rounds: u64,
    pub round: u64,
    /// The tests before the loop, and combining the lanes after it.
    pub once: u64,
    /// The trips that are left to the old loop.
    pub left_over: u64,
    pub total: u64,
    pub is_forced: bool,
}

pub fn choose(
    body: &Body<'_>,
    plan: &Plan,
    trips: Trips,
    settings: &Settings,
    log: &mut Log,
) -> Result<Price, Refusal> {
    let (header, count, round) = (body.header, trips.count(), scalar_cost(body));
    let scalar = Price {
        width: 1,
        rounds: count,
        round,
        once: 0,
        left_over: 0,
        total: count * round,
        is_forced: false,
    };
    log.note(|| Event::WidthPriced { header, price: scalar, trips });

    let (pricer, mut best) = (Pricer::new(&plan.recipe, settings.cpu), None::<Price>);
    let wanted =
        settings.vector_width.map(|it| u64::from(it).min(1 << plan.accesses.max_width.ilog2()));
    for width in Settings::VECTOR_WIDTHS.map(u64::from) {
        let fits = width <= plan.accesses.max_width.min(count)
            && pricer.parts(pricer.widest(), width) <= MAX_PARTS;
        if wanted.map_or(!fits, |it| it != width) {
            continue;
        }
        let (round, once) = (pricer.round(width), pricer.once(plan, width));
        let (rounds, left_over) = (count / width, count % width);
        let total = rounds * round + once + left_over * scalar.round;
        let price =
            Price { width, rounds, round, once, left_over, total, is_forced: wanted.is_some() };
        log.note(|| Event::WidthPriced { header, price, trips });
        best = best.filter(|it| it.total <= total).or(Some(price));
    }
    match best {
        None => Err(Reason::TooFewTrips { trips: count }.blame(body.end())),
        Some(best) if best.is_forced || best.pays_against(scalar) => Ok(best),
        Some(best) => Err(Reason::TooCostly { best, scalar }
            .blame(pricer.dearest(best.width).unwrap_or(body.end()))),
    }
}

impl Trips {
    pub fn of(body: &Body<'_>) -> Trips {
        match body.trip_count() {
            // Beyond 2^32, one more makes no difference to what pays.
            Some(it) if it.branch == body.end() => Trips::Counted(it.trips.min(1 << 32) as u64),
            // A check stops it, if nothing else does first.
            Some(it) if it.trips <= u128::from(GUESSED_TRIPS) => Trips::AtMost(it.trips as u64 - 1),
            _ => Trips::Guessed,
        }
    }

    pub fn count(self) -> u64 {
        match self {
            Trips::Counted(count) | Trips::AtMost(count) => count,
            Trips::Guessed => GUESSED_TRIPS,
        }
    }

    /// If that is not known, an odd number from the middle of those that it can be.
    pub fn left_by(self, price: Price) -> Trips {
        Trips::Counted(if let Trips::Counted(_) = self {
            price.left_over
        } else {
            (price.width / 2 + price.width / 8) | 1
        })
    }
}

impl Price {
    /// The prices are rough and the code grows, so it must save a fifth.
    fn pays_against(self, scalar: Price) -> bool {
        5 * self.total <= 4 * scalar.total
    }
}

fn scalar_cost(body: &Body<'_>) -> u64 {
    let (module, mut cost) = (body.module, 0);
    for &inst in &body.insts {
        cost += match module[inst].op {
            Op::Phi | Op::Jump | Op::ElementPointer(..) => 0,
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt, _) => 0,
            Op::Branch if module[inst].blocks.iter().all(|&it| body.contains(it)) => BRANCH,
            Op::Binary(op, _) if op.is_division() => DIVISION,
            Op::FloatBinary(FloatOp::Div) => DIVISION,
            Op::Call(_) => 2,
            _ => 1,
        };
    }
    cost
}

struct Pricer<'a> {
    recipe: &'a Recipe,
    cpu: Cpu,
    /// The bits that a lane of each step takes up. A mask is as wide as what was compared.
    bits: Table<StepId, u64>,
}

impl<'a> Pricer<'a> {
    fn new(recipe: &'a Recipe, cpu: Cpu) -> Pricer<'a> {
        let mut bits = Table::default();
        for id in recipe.steps.ids() {
            let step = &recipe.steps[id];
            bits[id] = match step.inputs.first() {
                _ if step.lane != Type::BOOL => step.lane.bits().into(),
                Some(&first) => bits[first],
                None => 32,
            };
        }
        Pricer { recipe, cpu, bits }
    }

    fn widest(&self) -> u64 {
        let counts = |&id: &StepId| !matches!(self.recipe.steps[id].action, Action::Number(_));
        self.recipe.steps.ids().filter(counts).map(|id| self.bits[id]).max().unwrap_or(8)
    }

    /// How many registers a vector fills.
    fn parts(&self, bits: u64, width: u64) -> u64 {
        (bits * width).div_ceil(8 * self.cpu.vector_bytes() as u64)
    }

    fn round(&self, width: u64) -> u64 {
        let work: u64 = self.recipe.steps.ids().map(|id| self.step(id, width)).sum();
        // What does not fit in the registers is stored and loaded again.
        OVERHEAD + work + 2 * self.most_live(width).saturating_sub(REGISTERS)
    }

    fn once(&self, plan: &Plan, width: u64) -> u64 {
        let combined = plan.phis.iter().filter(|it| it.1.is_combined()).count() as u64;
        let tests = 5 * (plan.limits.len() + plan.accesses.tests.len()) as u64;
        8 + tests + combined * (4 + 2 * u64::from(width.ilog2()))
    }

    fn dearest(&self, width: u64) -> Option<Inst> {
        let dearest = self.recipe.steps.ids().max_by_key(|&id| self.step(id, width));
        dearest.map(|id| self.recipe.steps[id].origin)
    }

    fn most_live(&self, width: u64) -> u64 {
        let (steps, mut live) =
            (&self.recipe.steps, Vec::from_iter(self.recipe.results.values().copied()));
        let (mut throughout, mut most) = (0, 0);
        for id in steps.ids().rev() {
            match steps[id].action {
                Action::Fixed(_) => throughout += 1,
                Action::Counter(_) => throughout += self.parts(self.bits[id], width),
                _ => {}
            }
            // A carried vector is there from the start.
            live.retain(|&it| it != id || matches!(steps[id].action, Action::Carried));
            for &input in &steps[id].inputs {
                let is_apart = matches!(
                    steps[input].action,
                    Action::Fixed(_) | Action::Number(_) | Action::Counter(_)
                );
                if !is_apart && !live.contains(&input) {
                    live.push(input);
                }
            }
            most = most.max(live.iter().map(|&it| self.parts(self.bits[it], width)).sum());
        }
        throughout + most
    }

    fn step(&self, id: StepId, width: u64) -> u64 {
        let (step, bits) = (&self.recipe.steps[id], self.bits[id]);
        if matches!(step.action, Action::Fixed(_) | Action::Number(_) | Action::Carried) {
            return 0;
        }
        let varying = || {
            step.inputs
                .iter()
                .filter(|&&it| !matches!(self.recipe.steps[it].action, Action::Number(_)))
        };
        let sizes = || varying().map(|&it| self.bits[it]).chain([bits]);
        let (narrowest, widest) = (sizes().min().unwrap_or(bits), sizes().max().unwrap_or(bits));
        let parts = self.parts(widest, width);
        // AVX2 widens in one go. Otherwise each instruction or two only doubles or halves a lane.
        let resizing = match (widest / narrowest).ilog2() {
            0 => 0,
            _ if bits == widest && self.cpu == Cpu::Avx2 => parts + parts / 2,
            1 => 2 * parts,
            _ => 3 * parts,
        };
        match self.in_one_register(step, bits, width) {
            Some(cost) if narrowest * width >= 32 => parts * cost + resizing,
            _ if matches!(step.action, Action::Each(Op::Binary(op, _)) if op.is_division()) => {
                width * (BY_LANE + DIVISION)
            }
            _ => width * BY_LANE,
        }
    }

    /// `None` if it must be done a lane at a time. This follows what `x86::select::vectors` does.
    fn in_one_register(&self, step: &Step, bits: u64, width: u64) -> Option<u64> {
        use BinaryOp::*;
        use CastOp::*;
        use Comparison::*;
        let (is_avx, fills_one) = (self.cpu == Cpu::Avx2, bits * width >= 128);
        let input = |slot: usize| &self.recipe.steps[step.inputs[slot]];
        let greater = if bits == 64 && !is_avx { 7 } else { 1 };
        let blend = if is_avx { 1 } else { 3 };
        Some(match step.action {
            Action::Load(_) if step.inputs.is_empty() => 1,
            Action::Store(_) if step.inputs.len() == 1 => 1,
            Action::Load(_) if is_avx && fills_one && bits >= 32 => 2,
            Action::Store(_) if is_avx && fills_one && bits >= 32 => 8,
            Action::Shift | Action::Reverse if fills_one && step.lane != Type::BOOL => {
                if bits < 32 { 5 } else { 3 }
            }
            Action::Load(_) | Action::Store(_) | Action::Shift | Action::Reverse => return None,
            Action::Each(Op::Binary(op, _))
                if step.lane == Type::BOOL && !matches!(op, And | Or | Xor) =>
            {
                return None;
            }
            Action::Each(Op::Binary(op, _)) if op.is_division() => match input(1).action {
                Action::Number(divisor) if bits == 32 && divisor.signed() > 1 => {
                    let quotient = if divisor.unsigned().is_power_of_two() { 5 } else { 14 };
                    quotient + if matches!(op, SRem | URem) { 2 * blend } else { 0 }
                }
                _ => return None,
            },
            Action::Each(Op::Binary(Mul, _)) => match bits {
                16 => 1,
                32 if is_avx => 1,
                _ => 8,
            },
            Action::Each(Op::Binary(op, _)) if op.is_shift() => {
                let exists = bits > 8 && (op, bits) != (AShr, 64);
                match input(1).action {
                    Action::Number(_) if !exists => 3,
                    Action::Number(_) | Action::Fixed(_) if exists => 1,
                    _ if exists && is_avx && bits >= 32 => 1,
                    _ => return None,
                }
            }
            Action::Each(Op::Compare(_)) if input(0).lane == Type::BOOL => return None,
            Action::Each(Op::Compare(test)) => match test {
                Eq => greater.min(3),
                Ne => greater.min(3) + 1,
                Slt | Sgt => greater,
                Sle | Sge => greater + 1,
                _ => greater + 2,
            },
            Action::Each(Op::Select) => blend,
            Action::Each(Op::Cast(op, _)) => match (op, input(0).lane, step.lane) {
                (SiToFp | UiToFp, Type::BOOL, _) | (FpToSi | FpToUi, _, Type::BOOL) => return None,
                (SiToFp, Type::Int(33..), _) | (UiToFp, Type::Int(17..), _) => return None,
                (FpToSi, _, Type::Int(33..)) | (FpToUi, _, Type::Int(17..)) => return None,
                (Trunc | SExt | ZExt, Type::Int(8..), _) | (Bitcast, ..) => 0,
                _ => 1,
            },
            Action::Each(Op::FloatBinary(FloatOp::Rem)) => return None,
            Action::Each(Op::FloatBinary(FloatOp::Div)) | Action::Call("sqrt") => DIVISION,
            Action::Call("fmuladd") => 2,
            Action::Call(_) if !step.lane.is_float() && (!is_avx || bits == 64) => greater + blend,
            _ => 1,
        })
    }
}
