//! The cost model: what the loop would cost at each width, in x86 instructions.
//!
//! A vector may fill several registers. That spreads the loop overhead over more iterations, but needs more
//! registers, and leaves a larger remainder for the scalar loop.

use phistep_analysis::cpu::{Cpu, DIVISION, RightOperand};
use phistep_ir::{BinaryOp, CastOp, FloatOp, Inst, Op, Table, Type};
use phistep_steps::{Log, Settings};

use super::memory::Access;
use super::recipe::{Action, Recipe, Step, StepId};
use super::{Body, Event, PhiKind, Plan, Reason, Refusal};

/// The trip count that is assumed if the real one is unknown.
const ASSUMED_TRIP_COUNT: u64 = 1000;
/// The most registers that one vector may fill.
const MAX_PARTS: u64 = 4;
const REGISTERS: u64 = 14;
/// The cost of the increment and the exit test, in each iteration of the vector loop.
const OVERHEAD: u64 = 3;
/// The cost of scalarizing one lane: extracting it, operating on it and inserting the result.
const BY_LANE: u64 = 8;
/// The cost of storing one lane on its own, and of a shuffle that keeps every other lane of two registers.
const LANE_STORE: u64 = 3;
const EVEN_LANES: u64 = 2;
const MASKED_LOAD: u64 = 2;
const MASKED_STORE: u64 = 8;
/// One-time costs: setting up the vector loop, and each run-time test of whether it may run.
const SETTING_UP: u64 = 8;
const TEST: u64 = 5;
/// A branch that depends on the data is sometimes mispredicted.
const BRANCH: u64 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum TripEstimate {
    Counted(u64),
    AtMost(u64),
    Assumed,
}

#[derive(Clone, Copy, PartialEq)]
pub struct LoopCost {
    pub width: u64,
    /// The number of iterations at this width, and the cost of each.
    pub iterations: u64,
    pub per_iteration: u64,
    /// The one-time cost: the tests before the loop, and combining the lanes after it.
    pub once: u64,
    /// The number of iterations that are left for the scalar loop.
    pub remainder: u64,
    pub total: u64,
    pub is_forced: bool,
}

pub fn choose(
    body: &Body<'_>,
    plan: &Plan,
    trip_count: TripEstimate,
    settings: &Settings,
    log: &mut Log,
) -> Result<LoopCost, Refusal> {
    let header = body.header;
    let count = trip_count.count();
    let per_iteration = scalar_cost(body);
    let total = count * per_iteration;
    let scalar = LoopCost {
        width: 1,
        iterations: count,
        per_iteration,
        once: 0,
        remainder: 0,
        total,
        is_forced: false,
    };
    log.note(|| Event::WidthEstimated { header, loop_cost: scalar, trip_count });

    let model = CostModel::new(plan, settings.cpu);
    let mut best: Option<LoopCost> = None;
    for width in widths_to_try(&model, plan, count, settings) {
        let iterations = count.saturating_sub(plan.accesses.need_scalar_iteration().into()) / width;
        let per_iteration = model.per_iteration(width);
        let once = model.once(plan, width);
        let remainder = count - iterations * width;
        let total = iterations * per_iteration + once + remainder * scalar.per_iteration;
        let is_forced = settings.vector_width.is_some();
        let loop_cost =
            LoopCost { width, iterations, per_iteration, once, remainder, total, is_forced };
        log.note(|| Event::WidthEstimated { header, loop_cost, trip_count });
        if best.is_none_or(|best| total < best.total) {
            best = Some(loop_cost);
        }
    }
    match best {
        None => Err(Reason::TooFewIterations { iterations: count }.blame(body.end())),
        Some(best) if best.is_forced || best.is_profitable_against(scalar) => Ok(best),
        Some(best) => Err(Reason::TooCostly { best, scalar }
            .blame(model.most_expensive(best.width).unwrap_or(body.end()))),
    }
}

/// The width that the settings ask for, as far as the dependences allow it, or otherwise every useful width.
fn widths_to_try(
    model: &CostModel<'_>,
    plan: &Plan,
    iterations: u64,
    settings: &Settings,
) -> Vec<u64> {
    let mut widths = Vec::from(Settings::VECTOR_WIDTHS.map(u64::from));
    widths.retain(|&width| width <= plan.accesses.max_width);
    if let Some(wanted) = settings.vector_width {
        return Vec::from_iter(widths.into_iter().rfind(|&width| width <= wanted.into()));
    }
    widths.retain(|&width| width <= iterations && model.parts(model.widest(), width) <= MAX_PARTS);
    widths
}

impl TripEstimate {
    pub fn of(body: &Body<'_>) -> TripEstimate {
        match body.constant_trip_count() {
            // Above 2^32, the exact count makes no difference to which width is best.
            Some((iterations, test)) if test.branch == body.end() => {
                TripEstimate::Counted(iterations.min(1 << 32) as u64)
            }
            // A run-time check fails in that iteration, unless the loop has ended earlier.
            Some((iterations, _)) if iterations <= u128::from(ASSUMED_TRIP_COUNT) => {
                TripEstimate::AtMost(iterations as u64 - 1)
            }
            _ => TripEstimate::Assumed,
        }
    }

    pub fn count(self) -> u64 {
        match self {
            TripEstimate::Counted(count) | TripEstimate::AtMost(count) => count,
            TripEstimate::Assumed => ASSUMED_TRIP_COUNT,
        }
    }

    /// The number of iterations that a vector loop leaves for the scalar loop.
    pub fn left_by(self, loop_cost: LoopCost) -> TripEstimate {
        if let TripEstimate::Counted(_) = self {
            return TripEstimate::Counted(loop_cost.remainder);
        }
        // Every remainder below the width is equally likely. The guess is odd, so that no narrower width divides it.
        let a_little_over_half = loop_cost.width * 5 / 8;
        TripEstimate::Counted(if a_little_over_half.is_multiple_of(2) {
            a_little_over_half + 1
        } else {
            a_little_over_half
        })
    }
}

impl LoopCost {
    /// The costs are rough estimates and vectorizing adds code, so it must save at least a fifth.
    fn is_profitable_against(self, scalar: LoopCost) -> bool {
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

struct CostModel<'a> {
    recipe: &'a Recipe,
    accesses: &'a [Access],
    cpu: Cpu,
    /// The number of bits in a lane of each step. A mask is as wide as the values that were compared.
    bits: Table<StepId, u64>,
}

impl<'a> CostModel<'a> {
    fn new(plan: &'a Plan, cpu: Cpu) -> CostModel<'a> {
        let recipe = &plan.recipe;
        let mut bits = Table::default();
        for id in recipe.steps.ids() {
            let step = &recipe.steps[id];
            bits[id] = match step.inputs.first() {
                _ if step.lane != Type::BOOL => step.lane.bits().into(),
                Some(&first) => bits[first],
                None => 32,
            };
        }
        CostModel { recipe, accesses: &plan.accesses.all, cpu, bits }
    }

    fn widest(&self) -> u64 {
        let counts = |&id: &StepId| !matches!(self.recipe.steps[id].action, Action::Number(_));
        self.recipe.steps.ids().filter(counts).map(|id| self.bits[id]).max().unwrap_or(8)
    }

    /// How many registers a vector fills.
    fn parts(&self, bits: u64, width: u64) -> u64 {
        (bits * width).div_ceil(8 * self.cpu.vector_bytes() as u64)
    }

    fn per_iteration(&self, width: u64) -> u64 {
        let work: u64 = self.recipe.steps.ids().map(|id| self.step(id, width)).sum();
        // Each vector that does not fit in the registers is spilled and reloaded.
        OVERHEAD + work + 2 * self.most_live(width).saturating_sub(REGISTERS)
    }

    fn once(&self, plan: &Plan, width: u64) -> u64 {
        let tests = (plan.limits.len() + plan.accesses.tests.len()) as u64;
        let reductions = plan.phis.iter().filter(|(_, kind)| kind.is_combined()).count() as u64;
        // Each halving of the lanes takes a shuffle and an operation.
        let combining_lanes = 4 + 2 * u64::from(width.ilog2());
        let is_by_lane = |(_, kind): &&(Inst, PhiKind)| matches!(kind, PhiKind::FloatReduction(_));
        let by_lane = plan.phis.iter().filter(is_by_lane).count() as u64;
        SETTING_UP + tests * TEST + reductions * combining_lanes + by_lane * width * LANE_STORE
    }

    fn most_expensive(&self, width: u64) -> Option<Inst> {
        let most_expensive = self.recipe.steps.ids().max_by_key(|&id| self.step(id, width));
        most_expensive.map(|id| self.recipe.steps[id].origin)
    }

    fn most_live(&self, width: u64) -> u64 {
        let steps = &self.recipe.steps;
        let mut live = Vec::from_iter(self.recipe.results.values().copied());
        let (mut throughout, mut most) = (0, 0);
        for id in steps.ids().rev() {
            match steps[id].action {
                Action::Invariant(_) => throughout += 1,
                Action::Induction(_) => throughout += self.parts(self.bits[id], width),
                _ => {}
            }
            // A loop-carried vector is live from the start of the body.
            live.retain(|&it| it != id || matches!(steps[id].action, Action::Carried));
            for &input in &steps[id].inputs {
                use Action::{Induction, Invariant, Number};
                let is_counted_separately =
                    matches!(steps[input].action, Invariant(_) | Number(_) | Induction(_));
                if !is_counted_separately && !live.contains(&input) {
                    live.push(input);
                }
            }
            most = most.max(live.iter().map(|&it| self.parts(self.bits[it], width)).sum());
        }
        throughout + most
    }

    fn step(&self, id: StepId, width: u64) -> u64 {
        let (step, bits) = (&self.recipe.steps[id], self.bits[id]);
        if matches!(step.action, Action::Invariant(_) | Action::Number(_) | Action::Carried) {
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
        // AVX2 extends a lane to any size in one step. Otherwise, each instruction or two only doubles or halves a
        // lane.
        let resizing = match (widest / narrowest).ilog2() {
            0 => 0,
            _ if bits == widest && self.cpu == Cpu::Avx2 => parts + parts / 2,
            1 => 2 * parts,
            _ => 3 * parts,
        };
        if matches!(step.action, Action::Store(place) if self.accesses[place].stride > 1) {
            return width * LANE_STORE;
        }
        match self.in_one_register(step, bits as u8, width) {
            Some(cost) if narrowest * width >= 32 => parts * cost + resizing,
            _ if matches!(step.action, Action::Each(Op::Binary(op, _)) if op.is_division()) => {
                width * (BY_LANE + DIVISION)
            }
            _ => width * BY_LANE,
        }
    }

    /// The cost of a step on one register. Returns `None` if the step must be scalarized, one lane at a time.
    fn in_one_register(&self, step: &Step, bits: u8, width: u64) -> Option<u64> {
        let cpu = self.cpu;
        let input = |slot: usize| &self.recipe.steps[step.inputs[slot]];
        let has_masked_access = cpu.has_masked_access(bits, width as usize);
        let fills_register = u64::from(bits) * width >= 128;
        match step.action {
            Action::Load(place) if let stride @ 2.. = self.accesses[place].stride as u64 => {
                // Narrow lanes must be masked before they are packed.
                let shuffle = if bits < 32 { 2 * EVEN_LANES } else { EVEN_LANES };
                fills_register.then_some(stride + (stride - 1) * shuffle)
            }
            Action::Load(_) if step.inputs.is_empty() => Some(1),
            Action::Store(_) if step.inputs.len() == 1 => Some(1),
            Action::Load(_) => has_masked_access.then_some(MASKED_LOAD),
            Action::Store(_) => has_masked_access.then_some(MASKED_STORE),
            Action::Shift | Action::Reverse if !fills_register || step.lane == Type::BOOL => None,
            Action::Shift | Action::Reverse => Some(if bits < 32 { 5 } else { 3 }),
            // Only bitwise operations are possible on masks.
            Action::Each(Op::Binary(op, _)) if step.lane == Type::BOOL => {
                matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor).then_some(1)
            }
            Action::Each(Op::Binary(op, _)) => {
                let right = match input(1).action {
                    Action::Number(int) => RightOperand::Constant(int),
                    Action::Invariant(_) => RightOperand::Uniform,
                    _ => RightOperand::Varying,
                };
                cpu.binary_cost(op, bits, right)
            }
            Action::Each(Op::Compare(_)) if input(0).lane == Type::BOOL => None,
            Action::Each(Op::Compare(test)) => Some(cpu.compare_cost(test, bits)),
            Action::Each(Op::Select) => Some(cpu.select_cost()),
            Action::Each(Op::Cast(op, _)) => Cpu::cast_cost(op, input(0).lane, step.lane),
            Action::Each(Op::FloatBinary(op)) => Cpu::float_cost(op),
            Action::Call("sqrt") => Some(DIVISION),
            Action::Call("fmuladd") => Some(2),
            Action::Call(_) if !step.lane.is_float() => Some(cpu.extreme_cost(bits)),
            _ => Some(1),
        }
    }
}
