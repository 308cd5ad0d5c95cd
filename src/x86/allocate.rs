//! Register allocation by linear scan.
//!
//! The temporaries are taken in the order in which they come alive. Each gets a register that is
//! free whenever it is live, gaps in other intervals included. If there is none, the cheaper side
//! is *spilled* to the stack: the newcomer, or whoever is in its way. Each temporary is taken once
//! and spilled once at most, so this ends.
//!
//! Poletto and Sarkar, "Linear Scan Register Allocation", 1999, with the lifetime holes of Traub,
//! Holloway and Smith, "Quality and Speed in Linear-scan Register Allocation", 1998.

use std::collections::BTreeMap;

use enumset::EnumSet;
use smallvec::SmallVec;

use super::liveness;
use crate::events::Log;
use crate::events::backend::{Choice, Event, Interval};
use crate::ir::{Func, Table};
use crate::machine::{Code, MachineInst, Operand, Operation, Register, Temp};

/// Each temporary's register, or `None` if it lives on the stack.
pub struct Allocation {
    pub registers: Table<Temp, Option<Register>>,
    pub spilled: Vec<Temp>,
}

pub fn run(func: Func, code: &Code, log: &mut Log) -> Allocation {
    let intervals = liveness::intervals(code);
    log.note(|| Event::Intervals { func, intervals: intervals.as_slice().into() });
    let mut scan = Scan::new(code, log);
    intervals.iter().for_each(|interval| scan.place(interval));
    scan.allocation
}

/// A register that would save a move.
#[derive(Clone, Copy)]
enum Hint {
    Partner(Temp),
    Convention(Register),
}

struct Scan<'a> {
    code: &'a Code,
    log: &'a mut Log,
    allocation: Allocation,
    hints: Table<Temp, SmallVec<[Hint; 2]>>,
    /// For each register, the points at which an instruction overwrites it, in rising order.
    overwritten: Vec<Vec<usize>>,
    /// For each register, the ranges that occupy it: by start, their end and their owner.
    occupied: Vec<BTreeMap<usize, (usize, &'a Interval)>>,
}

impl<'a> Scan<'a> {
    fn new(code: &'a Code, log: &'a mut Log) -> Self {
        let count = EnumSet::<Register>::all().len();
        let mut overwritten = vec![Vec::new(); count];
        let mut hints: Table<Temp, SmallVec<[Hint; 2]>> = Table::default();
        for (position, inst) in code.insts.iter().enumerate() {
            clobbers(inst)
                .iter()
                .for_each(|register| overwritten[register as usize].push(2 * position));
            for (temp, hint) in wishes(inst) {
                hints[temp].push(hint);
            }
        }
        let allocation = Allocation { registers: Table::default(), spilled: Vec::new() };
        Scan { code, log, allocation, hints, overwritten, occupied: vec![BTreeMap::new(); count] }
    }

    fn place(&mut self, interval: &'a Interval) {
        let temp = interval.temp;
        let all = self.code.temps[temp].class.allocatable();
        let usable: Vec<Register> =
            all.iter().copied().filter(|&it| !self.is_overwritten(it, interval)).collect();
        let hinted = self.hints[temp].iter().filter_map(|&hint| match hint {
            Hint::Partner(partner) => {
                Some((self.allocation.registers[partner]?, Choice::Partner(partner)))
            }
            Hint::Convention(register) => Some((register, Choice::Convention)),
        });
        let crosses_calls =
            usable.iter().all(|&register| Register::CALLEE_SAVED.contains(register));
        let plain = if crosses_calls { Choice::SurvivesCalls } else { Choice::FirstFree };
        let choices = hinted
            .filter(|(it, _)| usable.contains(it))
            .chain(usable.iter().map(|&it| (it, plain)));
        let free = choices
            .into_iter()
            .find(|&(register, _)| self.in_the_way(register, interval).next().is_none());
        match free.or_else(|| {
            self.evict_for(interval, &usable).map(|register| (register, Choice::Eviction))
        }) {
            Some((register, reason)) => {
                let ranges =
                    interval.ranges.iter().map(|range| (range.start, (range.end, interval)));
                self.occupied[register as usize].extend(ranges);
                self.allocation.registers[temp] = Some(register);
                self.log.note(|| Event::Assigned { temp, register, reason });
            }
            None => {
                self.allocation.spilled.push(temp);
                self.log.note(|| Event::Spilled { temp });
            }
        }
    }

    /// Whether some instruction destroys the register while the interval is live on both sides.
    fn is_overwritten(&self, register: Register, interval: &Interval) -> bool {
        let points = &self.overwritten[register as usize];
        interval.ranges.iter().any(|range| {
            points
                .get(points.partition_point(|&point| point < range.start))
                .is_some_and(|point| point + 1 < range.end)
        })
    }

    fn in_the_way(
        &self,
        register: Register,
        interval: &Interval,
    ) -> impl Iterator<Item = &'a Interval> {
        let occupied = &self.occupied[register as usize];
        interval.ranges.iter().flat_map(move |range| {
            let earlier = occupied.range(..range.end).rev().map(|(_, &entry)| entry);
            earlier.take_while(|&(end, _)| end > range.start).map(|(_, owner)| owner)
        })
    }

    /// Clears the register whose holders are cheapest to spill, if they are cheaper than `interval`.
    fn evict_for(&mut self, interval: &Interval, usable: &[Register]) -> Option<Register> {
        let holders = |register| {
            let mut holders: Vec<&Interval> = self.in_the_way(register, interval).collect();
            holders.sort_by_key(|holder| holder.temp);
            holders.dedup_by_key(|holder| holder.temp);
            (holders.iter().map(|holder| holder.weight).sum::<u64>(), register, holders)
        };
        let cheapest = usable.iter().copied().map(holders).min_by_key(|&(weight, ..)| weight);
        let (_, register, holders) = cheapest.filter(|&(weight, ..)| weight < interval.weight)?;
        for holder in holders {
            holder
                .ranges
                .iter()
                .for_each(|range| _ = self.occupied[register as usize].remove(&range.start));
            self.allocation.registers[holder.temp] = None;
            self.allocation.spilled.push(holder.temp);
            self.log.note(|| Event::Evicted { temp: holder.temp, register, rival: interval.temp });
        }
        Some(register)
    }
}

/// The registers that an instruction overwrites besides its results.
fn clobbers(inst: &MachineInst) -> EnumSet<Register> {
    match &inst.op {
        Operation::Call(call) if call.returns_twice => EnumSet::all(),
        Operation::Call(_) => !Register::CALLEE_SAVED,
        Operation::CompareExchange(_) => Register::Rcx.into(),
        Operation::MultiplyHigh { .. } => Register::Rdx.into(),
        Operation::Arithmetic(op, _) if op.is_division() => Register::Rdx.into(),
        Operation::Arithmetic(op, _)
            if op.is_shift() && !matches!(inst.inputs[1], Operand::Immediate(_)) =>
        {
            Register::Rcx.into()
        }
        _ => EnumSet::new(),
    }
}

/// Where an instruction would like its temporaries to be.
fn wishes(inst: &MachineInst) -> Vec<(Temp, Hint)> {
    let inputs = inst
        .inputs
        .iter()
        .map(|input| if let Operand::Temp(temp) = input { Some(*temp) } else { None });
    let results = inst.results.iter().copied().map(Some);
    let (arguments, returned): (&[Register], &[Register]) = match &inst.op {
        Operation::Receive(registers) => (&[], registers),
        Operation::Return(registers) => (registers, &[]),
        Operation::Call(call) | Operation::TailCall(call) => (&call.arguments, &call.results),
        // An x86 operation overwrites its first input, so that is as good as a copy.
        Operation::Copy
        | Operation::Arithmetic(..)
        | Operation::FloatArithmetic(..)
        | Operation::Extend { .. } => {
            let pairs = results.zip(inputs).filter_map(|(result, input)| result.zip(input));
            return pairs
                .flat_map(|(one, other)| [(one, Hint::Partner(other)), (other, Hint::Partner(one))])
                .collect();
        }
        _ => return Vec::new(),
    };
    let fixed = inputs.zip(arguments).chain(results.zip(returned));
    fixed.filter_map(|(temp, &register)| Some((temp?, Hint::Convention(register)))).collect()
}
