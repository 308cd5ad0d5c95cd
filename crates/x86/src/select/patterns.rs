//! Finds the small trees of instructions that one x86 instruction can implement.
//!
//! Each block is scanned backwards, so that an instruction is visited before its operands. If the instruction is the
//! root of a pattern, the operands inside the pattern are *covered*, and get no code of their own. Only an
//! instruction with a single use, in the same block, can be covered, so nothing is computed twice.
//!
//! This is *maximal munch*: Cattell, "Automatic Derivation of Code Generators from Machine
//! Descriptions", 1980.

use phistep_analysis::cpu::Cpu;
use phistep_ir::BinaryOp::{Add, And, LShr, Mul, Or, Shl, Sub, Xor};
use phistep_ir::{
    BinaryOp, Block, CastOp, Comparison, FloatOp, Func, Inst, Module, Op, Type, Use, Value,
    VectorOp,
};
use rustc_hash::FxHashMap;

use super::Pattern;

/// The greatest distance, in instructions, between the load and the store of a read-modify-write pattern.
const MAX_DISTANCE: usize = 32;

/// A comparison that is repeated keeps both its operands in registers until its last use.
const MAX_FUSED_USES: usize = 4;

/// What is needed to select a pattern's root.
#[derive(Clone, Copy)]
pub enum Tree {
    /// `value << count | value >> (width - count)`
    Rotation { value: Value, count: i64 },
    /// `base + index * scale`
    ScaledSum { base: Value, index: Value, scale: u8 },
    /// `(left & right) == 0`, or `!=`
    BitTest { left: Value, right: Value },
    /// One of the root's operands is a load.
    WithLoad,
    /// `*address = *address op value`
    Update { op: BinaryOp, value: Value },
}

impl Tree {
    pub fn pattern(self) -> Pattern {
        match self {
            Tree::Rotation { .. } => Pattern::Rotation,
            Tree::ScaledSum { .. } => Pattern::ScaledSum,
            Tree::BitTest { .. } => Pattern::BitTest,
            Tree::WithLoad => Pattern::MemoryOperand,
            Tree::Update { .. } => Pattern::Update,
        }
    }
}

#[derive(Default)]
pub struct Patterns {
    pub roots: FxHashMap<Inst, Tree>,
    /// Maps each covered instruction to its root.
    pub covered: FxHashMap<Inst, Inst>,
}

pub fn find(module: &Module, func: Func, cpu: Cpu) -> Patterns {
    let mut finder = Finder { module, cpu, found: Patterns::default() };
    module.blocks(func).for_each(|block| finder.search(block));
    finder.found
}

/// Whether every user of a comparison does the comparison itself, so that its result needs no register.
pub fn is_fused(module: &Module, compare: Inst) -> bool {
    module.is_used(compare) && module.uses(compare).all(|place| is_fused_at(module, compare, place))
}

/// Whether a use of a comparison is the condition of a branch or select in the same block. Repeating the comparison
/// there takes as many instructions as testing its saved result, and need not wait for that result.
pub fn is_fused_at(module: &Module, compare: Inst, place: Use) -> bool {
    let ty = || module.type_of(module[compare].operands[0]);
    let fits = match module[compare].op {
        Op::Compare(_) => module.types().bits(ty()) <= 64,
        Op::FloatCompare(test) => test.is_order() && ty().is_float(),
        _ => false,
    };
    fits && module.uses(compare).nth(MAX_FUSED_USES).is_none()
        && matches!(module[place.user].op, Op::Branch | Op::Select)
        && place.slot() == 0
        && module.block_of(place.user) == module.block_of(compare)
}

struct Finder<'a> {
    module: &'a Module,
    cpu: Cpu,
    found: Patterns,
}

impl Finder<'_> {
    fn search(&mut self, block: Block) {
        let module = self.module;
        let insts: Vec<Inst> = module.insts(block).collect();
        // The loads that can be delayed until their users, since no side effect comes between.
        let mut wanted: FxHashMap<Inst, Inst> = FxHashMap::default();
        for &inst in insts.iter().rev() {
            if module.has_effect(inst) && !wanted.is_empty() {
                wanted = FxHashMap::default();
            }
            if let Some(user) = wanted.remove(&inst) {
                self.cover(user, Tree::WithLoad, &[inst]);
            } else if !self.found.covered.contains_key(&inst) {
                // A fused comparison is emitted at its user.
                let root = match module[inst].op {
                    Op::Branch | Op::Select => {
                        self.inner(inst, 0).filter(|&it| is_fused(module, it))
                    }
                    Op::Compare(_) | Op::FloatCompare(_) => {
                        (!module.uses(inst).any(|place| is_fused_at(module, inst, place)))
                            .then_some(inst)
                    }
                    _ => Some(inst),
                };
                if let Some(root) = root.filter(|&root| self.match_arithmetic(root).is_none())
                    && let Some(load) = self.load_for(root)
                {
                    wanted.insert(load, root);
                }
            }
        }
    }

    fn match_arithmetic(&mut self, root: Inst) -> Option<()> {
        let data = &self.module[root];
        let is_native = matches!(data.ty, Type::I32 | Type::I64);
        match data.op {
            Op::Binary(Or | Xor | Add, _) if is_native && self.rotation(root).is_some() => Some(()),
            Op::Binary(Add, _) if is_native => {
                self.scaled_sum(root, 1).or_else(|| self.scaled_sum(root, 0))
            }
            Op::Compare(Comparison::Eq | Comparison::Ne) => self.bit_test(root),
            Op::Store(_) => self.update(root),
            _ => None,
        }
    }

    fn rotation(&mut self, root: Inst) -> Option<()> {
        let sides = [self.inner(root, 0)?, self.inner(root, 1)?];
        let (value, count) = sides.iter().find_map(|&it| self.with_constant(it, Shl))?;
        let (other, rest) = sides.iter().find_map(|&it| self.with_constant(it, LShr))?;
        let width = i64::from(self.module[root].ty.bits());
        let fits = value == other && (1..width).contains(&count) && rest == width - count;
        fits.then(|| self.cover(root, Tree::Rotation { value, count }, &sides))
    }

    fn scaled_sum(&mut self, root: Inst, slot: usize) -> Option<()> {
        let (product, base) = (self.inner(root, slot)?, self.module[root].operands[1 - slot]);
        let (index, scale) =
            match (self.with_constant(product, Shl), self.with_constant(product, Mul)) {
                (Some((index, count @ 1..=3)), _) => (index, 1 << count),
                (_, Some((index, scale @ (2 | 4 | 8)))) => (index, scale as u8),
                _ => return None,
            };
        base.is_local()
            .then(|| self.cover(root, Tree::ScaledSum { base, index, scale }, &[product]))
    }

    fn bit_test(&mut self, root: Inst) -> Option<()> {
        let zero = self.module.int_of(self.module[root].operands[1])?;
        let and =
            self.inner(root, 0).filter(|&it| matches!(self.module[it].op, Op::Binary(And, _)))?;
        let (left, right) = (self.module[and].operands[0], self.module[and].operands[1]);
        let fits = zero.unsigned() == 0 && zero.width() <= 64;
        fits.then(|| self.cover(root, Tree::BitTest { left, right }, &[and]))
    }

    fn update(&mut self, store: Inst) -> Option<()> {
        let (module, operation) = (self.module, self.inner(store, 0)?);
        let Op::Binary(op @ (Add | Sub | And | Or | Xor), _) = module[operation].op else {
            return None;
        };
        let is_plain = |inst: Inst| matches!(&module[inst].op, Op::Load(access) | Op::Store(access) if access.is_simple());
        let slot = (0..1 + usize::from(op != Sub)).find(|&slot| {
            self.inner(operation, slot).is_some_and(|load| {
                is_plain(load) && module[load].operands[0] == module[store].operands[1]
            })
        })?;
        let (load, value) = (self.inner(operation, slot)?, module[operation].operands[1 - slot]);
        let after = std::iter::successors(Some(load), |&inst| module.next_inst(inst));
        let fits = after.take(MAX_DISTANCE).find(|&inst| module.has_effect(inst)) == Some(store)
            && is_plain(store)
            && matches!(module[load].ty, Type::Int(8 | 16 | 32 | 64));
        fits.then(|| self.cover(store, Tree::Update { op, value }, &[operation, load]))
    }

    /// Whether a constant factor fits in an `imul` with a memory operand, and no shift or `lea` would do better.
    fn is_awkward_factor(&self, factor: Value) -> bool {
        self.module.int_of(factor).is_some_and(|it| {
            i32::try_from(it.signed()).is_ok()
                && it.unsigned() > 9
                && !it.unsigned().is_power_of_two()
        })
    }

    /// An operand that the root could read from memory by itself.
    fn load_for(&self, root: Inst) -> Option<Inst> {
        let data = &self.module[root];
        let ty = self.module.type_of(*data.operands.first()?);
        let is_native = matches!(ty, Type::I32 | Type::I64 | Type::Ptr);
        let slots: &[usize] = match data.op {
            Op::Binary(Add | And | Or | Xor | Mul, _)
                if is_native && data.operands.iter().all(|it| it.is_local()) =>
            {
                &[1, 0]
            }
            Op::Binary(Mul, _) if is_native && self.is_awkward_factor(data.operands[1]) => &[0],
            Op::Binary(Sub, _) if is_native => &[1],
            Op::Compare(_) if is_native || ty == Type::I8 => &[1, 0],
            Op::FloatBinary(op)
                if op != FloatOp::Rem && matches!(ty, Type::Float | Type::Double) =>
            {
                &[1]
            }
            Op::Cast(CastOp::SExt, _)
                if matches!((ty, data.ty), (Type::Int(8 | 16 | 32), Type::I32 | Type::I64)) =>
            {
                &[0]
            }
            // Only with AVX: SSE instructions require a memory operand to be aligned.
            Op::Vector(VectorOp::Each(ref op))
                if self.cpu == Cpu::Avx2 && super::vectors::fills_registers(ty) =>
            {
                match **op {
                    Op::Binary(..) | Op::Compare(_) | Op::FloatBinary(_) => &[1, 0],
                    Op::Cast(CastOp::ZExt | CastOp::SExt, _) => &[0],
                    _ => &[],
                }
            }
            _ => &[],
        };
        let is_load =
            |it: &Inst| matches!(&self.module[*it].op, Op::Load(access) if access.is_simple());
        slots.iter().filter_map(|&slot| self.inner(root, slot)).find(is_load)
    }

    /// An operand that may be covered.
    fn inner(&self, user: Inst, slot: usize) -> Option<Inst> {
        let (module, inst) = (self.module, self.module[user].operands[slot].as_inst()?);
        (!module.has_several_uses(inst) && module.block_of(inst) == module.block_of(user))
            .then_some(inst)
    }

    fn with_constant(&self, inst: Inst, op: BinaryOp) -> Option<(Value, i64)> {
        let data = Some(&self.module[inst])
            .filter(|it| matches!(it.op, Op::Binary(own, _) if own == op))?;
        Some((data.operands[0], self.module.int_of(data.operands[1])?.signed() as i64))
    }

    fn cover(&mut self, root: Inst, tree: Tree, inside: &[Inst]) {
        self.found.roots.insert(root, tree);
        self.found.covered.extend(inside.iter().map(|&inst| (inst, root)));
    }
}
