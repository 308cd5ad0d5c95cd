//! The constraints and hints that instructions give an allocator: which registers they clobber, and which would save
//! a move.

use std::cmp::Reverse;
use std::ops::Range;

use enumset::EnumSet;
use indexmap::IndexMap;
use phistep_ir::{BinaryOp, FloatOp, Table};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Interval, Layout, Point};
use crate::machine::{Class, Code, Form, MachineInst, Operand, Operation, Register, Temp};

#[derive(Clone, Copy)]
pub enum Hint {
    Partner(Temp),
    Fixed(Register),
}

/// The copies between two temporaries.
#[derive(Clone, Copy)]
pub struct Affinity {
    pub from: Temp,
    pub to: Temp,
    pub frequency: u64,
}

pub struct Demands<'a> {
    code: &'a Code,
    /// The allocatable registers of each class.
    allocatable: [Vec<Register>; 2],
    /// For each register, the points at which an instruction clobbers it, in ascending order.
    clobbered: Vec<Vec<Point>>,
    /// The hints for each temporary, each with how often it would save a move.
    hints: Table<Temp, SmallVec<[(u64, Hint); 2]>>,
    /// The copies that an allocator may remove by coalescing, the most frequent first.
    pub copies: Vec<Affinity>,
}

impl<'a> Demands<'a> {
    pub fn new(code: &'a Code, layout: &Layout, registers: u8) -> Demands<'a> {
        let mut demands = Demands {
            code,
            allocatable: [Class::General, Class::Float].map(|class| class.allocatable(registers)),
            clobbered: vec![Vec::new(); EnumSet::<Register>::all().len()],
            hints: Table::default(),
            copies: Vec::new(),
        };
        for (position, inst) in code.insts.iter().enumerate() {
            demands.add(inst, Point::before(position), layout.frequency(Point::before(position)));
        }
        demands.copies = totalled(&demands.copies);
        // When `setjmp` returns a second time, values that looked dead are read. So no two values may share a slot.
        if code.insts.iter().any(|it| matches!(&it.op, Operation::Call(call) if call.returns_twice))
        {
            demands.copies.clear();
        }
        demands
    }

    fn add(&mut self, inst: &MachineInst, point: Point, frequency: u64) {
        let constraints = inst.constraints();
        for register in constraints.clobbered() {
            self.clobbered[register as usize].push(point);
        }
        let preferred = inst.inputs.last().zip(constraints.preferred.as_ref());
        for (input, &register) in inst.inputs.iter().zip(&constraints.inputs).chain(preferred) {
            if let Operand::Temp(temp) = *input {
                self.hints[temp].push((frequency, Hint::Fixed(register)));
            }
        }
        for (&result, &register) in inst.results.iter().zip(&constraints.results) {
            self.hints[result].push((frequency, Hint::Fixed(register)));
        }

        let mut pair = |to: Temp, input: Operand| {
            let Operand::Temp(from) = input else { return };
            self.hints[to].push((frequency, Hint::Partner(from)));
            self.hints[from].push((frequency, Hint::Partner(to)));
            if inst.op == Operation::Copy
                && self.code.temps[from].class == self.code.temps[to].class
            {
                self.copies.push(Affinity { from, to, frequency });
            }
        };
        // An x86 operation overwrites its first input, so giving that input the result's register saves a move.
        let shareable = match inst.op {
            _ if !constraints.results.is_empty() => 0..0,
            Operation::Copy => {
                for (&to, &from) in inst.results.iter().zip(&inst.inputs) {
                    pair(to, from);
                }
                return;
            }
            Operation::Arithmetic(op, _) if op.is_commutative() => 0..2,
            Operation::FloatArithmetic(FloatOp::Add | FloatOp::Mul, _) => 0..2,
            Operation::Arithmetic(..)
            | Operation::FloatArithmetic(..)
            | Operation::FloatBits(_)
            | Operation::SquareRoot(_)
            | Operation::Extend { .. }
            | Operation::Rotate { .. }
            | Operation::Bits(..) => 0..1,
            Operation::Select(_) | Operation::WithCarry(BinaryOp::Add) => 2..4,
            Operation::WithCarry(_) => 2..3,
            Operation::Packed(ref packed) => match packed.form {
                Form::Commutative => 0..2,
                Form::Binary | Form::Shift | Form::Blend => 0..1,
                Form::Unary | Form::MaskedStore => 0..0,
            },
            _ => 0..0,
        };
        inst.inputs[shareable].iter().for_each(|&input| pair(inst.results[0], input));
    }

    /// The registers that no instruction clobbers while the interval is live, the caller-saved ones first.
    pub fn usable(&self, interval: &Interval) -> SmallVec<[Register; 16]> {
        let allocatable = &self.allocatable[self.code.temps[interval.temp].class as usize];
        let survives = |register: &Register| {
            let points = &self.clobbered[*register as usize];
            interval.ranges.iter().all(|range| crossed(points, range).is_empty())
        };
        allocatable.iter().copied().filter(survives).collect()
    }

    /// The most valuable few hints of a group of temporaries.
    pub fn hints(&self, members: &[Temp]) -> SmallVec<[Hint; 4]> {
        let mut hints: SmallVec<[(u64, Hint); 4]> =
            members.iter().flat_map(|&member| &self.hints[member]).copied().collect();
        hints.sort_by_key(|&(frequency, _)| Reverse(frequency));
        hints.into_iter().take(16).map(|(_, hint)| hint).collect()
    }
}

/// Sums the copies between each pair of temporaries, and sorts the most frequent first.
fn totalled(copies: &[Affinity]) -> Vec<Affinity> {
    let mut totals: IndexMap<(Temp, Temp), Affinity, FxBuildHasher> = IndexMap::default();
    for &copy in copies {
        let pair = (copy.from.min(copy.to), copy.from.max(copy.to));
        totals.entry(pair).and_modify(|it| it.frequency += copy.frequency).or_insert(copy);
    }
    let mut totals: Vec<Affinity> = totals.into_values().collect();
    totals.sort_by_key(|copy| Reverse(copy.frequency));
    totals
}

/// Given the first points of some instructions, returns those that `range` is live across.
pub fn crossed<'p>(points: &'p [Point], range: &Range<Point>) -> &'p [Point] {
    let later = &points[points.partition_point(|&point| point < range.start)..];
    &later[..later.partition_point(|point| point.next() < range.end)]
}
