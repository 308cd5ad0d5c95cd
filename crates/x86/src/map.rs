//! Says where each value is, at each point of a function's assembly, and what each part of its stack frame is for.
//!
//! This is what debug information tells a debugger. It is read from the register allocator's own results.

use phistep_ir::Func;

use crate::allocate::layout::Layout;
use crate::allocate::{Allocation, Assembly, Interval, Place, Point, liveness};
use crate::emit::{Frame, Location, Written};
use crate::machine::{Code, Operation, Register, Slot, Temp};

#[derive(Clone)]
pub struct FunctionMap {
    pub func: Func,
    pub code: Code,
    pub assembly: Assembly,
    /// Where the function's text starts in that of the whole program.
    pub offset: usize,
    /// The parts of the frame below the saved frame pointer, from high addresses to low.
    pub areas: Vec<Area>,
    intervals: Vec<Interval>,
    allocation: Allocation,
    frame: Frame,
}

/// Something that can hold a temporary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holder {
    Register(Register),
    /// The spill slot at this offset from the frame pointer.
    Frame(i64),
}

#[derive(Clone, Copy)]
pub struct Area {
    /// From the frame pointer.
    pub offset: i64,
    pub bytes: u64,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Saved(Register),
    Spill,
    Variable(Slot),
}

impl FunctionMap {
    pub(crate) fn new(
        func: Func,
        code: &Code,
        allocation: Allocation,
        written: &Written,
        offset: usize,
    ) -> FunctionMap {
        let frame = written.frame.clone();
        let mut areas = Vec::new();
        for (&register, number) in frame.saved.iter().zip(1..) {
            areas.push(Area { offset: -8 * number, bytes: 8, purpose: Purpose::Saved(register) });
        }
        for &slot in &allocation.slots {
            let (offset, bytes) = match frame.spills[slot] {
                Some(Location::Frame(offset)) => (offset, 8),
                Some(Location::VectorSlot(offset)) => (offset, frame.register_bytes as u64),
                _ => continue,
            };
            areas.push(Area { offset, bytes, purpose: Purpose::Spill });
        }
        for (slot, info) in code.slots.iter() {
            let purpose = Purpose::Variable(slot);
            areas.push(Area { offset: frame.slots[slot], bytes: info.size, purpose });
        }
        areas.sort_by_key(|area| -area.offset);
        FunctionMap {
            func,
            code: code.clone(),
            assembly: Assembly::new(&written.text, &written.starts),
            offset,
            areas,
            intervals: liveness::intervals(code, &Layout::new(code)),
            allocation,
            frame,
        }
    }

    /// The live temporaries, just before the first instruction that is written for the operation at `position`. With
    /// no position, these are the arguments, as the caller has left them.
    pub fn holders_before(&self, position: Option<usize>) -> Vec<(Holder, Temp)> {
        let is_receive =
            |position: &usize| matches!(self.code.insts[*position].op, Operation::Receive(_));
        let Some(position) = position.filter(|position| !is_receive(position)) else {
            let receive = (0..self.code.insts.len()).find(is_receive);
            return receive.map_or(Vec::new(), |position| self.fixed_results(position));
        };
        let point = Point::before(position);
        let live = self.intervals.iter().filter(|interval| interval.covers(point));
        live.filter_map(|interval| Some((self.holder(interval.temp, point)?, interval.temp)))
            .collect()
    }

    /// The results of an operation that leaves them in fixed registers, as a call does.
    pub fn fixed_results(&self, position: usize) -> Vec<(Holder, Temp)> {
        let inst = &self.code.insts[position];
        let registers = inst.constraints().results.into_iter().map(Holder::Register);
        registers.zip(inst.results.iter().copied()).collect()
    }

    /// The results of an operation, in the places where it leaves them in the end.
    pub fn results(&self, position: usize) -> Vec<(Holder, Temp)> {
        let results = self.code.insts[position].results.iter();
        let place = |temp| self.allocation.place(temp, Point::after(position));
        results.filter_map(|&temp| Some((self.holder_of(place(temp))?, temp))).collect()
    }

    fn holder(&self, temp: Temp, point: Point) -> Option<Holder> {
        let home = self.allocation.homes[temp]?;
        let Place::Slot(slot) = home else { return self.holder_of(home) };
        // A piece has the value in its register, once that has been reloaded.
        let mut reloads = self.allocation.reloads_before(point.position()).iter();
        let mut pieces = self.allocation.pieces.iter();
        match pieces.find(|(piece, _)| piece.temp == slot && piece.covers(point)) {
            Some(&(_, register)) if reloads.all(|it| it.slot != slot) => {
                Some(Holder::Register(register))
            }
            _ => self.holder_of(home),
        }
    }

    fn holder_of(&self, place: Place) -> Option<Holder> {
        match place {
            Place::Register(register) => Some(Holder::Register(register)),
            Place::Slot(slot) => match self.frame.spills[slot]? {
                Location::Frame(offset) | Location::VectorSlot(offset) => {
                    Some(Holder::Frame(offset))
                }
                Location::Register(_) => None,
            },
        }
    }
}
