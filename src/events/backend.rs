//! The events of instruction selection and register allocation.

use std::ops::Range;
use std::rc::Rc;

use super::Weight;
use crate::ir::{Block, Func, Inst};
use crate::machine::{Addition, Register, Temp};

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// A function's code begins, by taking its parameters from where the caller left them.
    Function {
        func: Func,
        added: Box<Addition>,
    },
    Selected {
        inst: Inst,
        how: Selection,
        added: Box<Addition>,
    },
    /// The phis of `to` became one parallel copy on this edge.
    PhiCopies {
        from: Block,
        to: Block,
        own_block: bool,
        added: Box<Addition>,
    },

    /// In the order in which the allocator will take them.
    Intervals {
        func: Func,
        intervals: Rc<[Interval]>,
    },
    Assigned {
        temp: Temp,
        register: Register,
        reason: Choice,
    },
    /// `temp` loses its register to `rival`, and lives on the stack instead.
    Evicted {
        temp: Temp,
        register: Register,
        rival: Temp,
    },
    /// Every register that would do holds something dearer.
    Spilled {
        temp: Temp,
    },
    /// The parallel copy at `position` became these moves.
    Moves {
        position: usize,
        moves: Box<[String]>,
        broke_cycle: bool,
    },
    Written {
        func: Func,
        frame_bytes: u64,
        saved: Box<[Register]>,
        text: Rc<str>,
    },
    Assembly(Rc<str>),
}

impl Event {
    pub fn weight(&self) -> Weight {
        match self {
            Event::Selected { added, .. } if added.insts.is_empty() => Weight::Detail,
            Event::Intervals { .. } => Weight::Detail,
            _ => Weight::Change,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    Plain,
    /// A comparison that its one user, a branch or select, makes itself.
    Fused,
    /// An address that each load or store computes itself.
    AddressingMode,
    FrameSlot,
    /// It means something to the optimizer only.
    NoCode,
    JumpTable,
    /// A division by a constant, done by multiplying and shifting.
    NoDivision,
}

/// When a temporary holds a value that is still needed.
///
/// Instruction `n` reads its inputs at point `2n`, and writes its results at point `2n + 1`.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    pub temp: Temp,
    /// In rising order, with gaps between them.
    pub ranges: Vec<Range<usize>>,
    /// What keeping it on the stack would cost: its uses, those in loops counted many times.
    pub weight: u64,
}

impl Interval {
    pub fn covers(&self, point: usize) -> bool {
        let after = self.ranges.partition_point(|range| range.end <= point);
        self.ranges.get(after).is_some_and(|range| range.start <= point)
    }
}

/// Why a temporary got the register that it did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// It is copied to or from this one, which has the register.
    Partner(Temp),
    /// The calling convention wants it there.
    Convention,
    /// It lives across a call, which would overwrite the others.
    SurvivesCalls,
    FirstFree,
    Eviction,
}
