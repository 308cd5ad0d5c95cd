//! The events of register allocation.

use std::ops::Range;
use std::rc::Rc;

use phistep_ir::{Block, Func};

use super::{Assembly, Point};
use crate::machine::{Register, Temp};

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// The live intervals, in the order in which the allocator will process them.
    Intervals {
        func: Func,
        intervals: Rc<[Interval]>,
    },
    Assigned {
        temp: Temp,
        register: Register,
        reason: Choice,
    },
    /// `temp` loses its register to `rival`, and is spilled. `weights` holds their spill weights, in that order.
    Evicted {
        temp: Temp,
        register: Register,
        rival: Temp,
        weights: [u64; 2],
    },
    Spilled {
        temp: Temp,
        shortage: Shortage,
    },
    /// A spilled temporary's live range is split into pieces, each of which is allocated separately.
    Split {
        temp: Temp,
        pieces: usize,
    },
    PieceAssigned {
        piece: Rc<Interval>,
        scope: Scope,
        register: Register,
    },
    /// The piece got no register, or has lost the one that it had.
    PieceSpilled {
        piece: Rc<Interval>,
        scope: Scope,
    },

    /// `temp` becomes live at a point. It gets an edge to each temporary in `new`, which is live there too. It has
    /// edges to the `known` others already.
    Interferes {
        temp: Temp,
        point: Point,
        new: Rc<[Temp]>,
        known: usize,
    },
    /// The interference graph is complete.
    Graph {
        edges: usize,
    },
    /// The two sides of a copy become one node. `significant` counts its neighbours of significant degree.
    Coalesced {
        temp: Temp,
        into: Temp,
        significant: Degree,
    },
    NotCoalesced {
        temp: Temp,
        other: Temp,
        why: Obstacle,
    },
    /// A node with degree below K is removed from the graph and pushed on the stack.
    Simplified {
        temp: Temp,
        degree: Degree,
    },
    /// Every node has significant degree, so the one with the lowest spill cost is pushed optimistically.
    #[strum(serialize = "risked")]
    PotentialSpill {
        temp: Temp,
        degree: Degree,
        uses: u64,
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
        text: Assembly,
    },
    Assembly(Assembly),
}

/// A live interval: the points at which a temporary holds a value that is still needed.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    pub temp: Temp,
    /// In ascending order, with holes between them.
    pub ranges: Vec<Range<Point>>,
    /// The spill cost: the number of reads and writes, with those in loops counted many times.
    pub uses: u64,
}

impl Interval {
    /// The spill weight: the spill cost for each thousand points at which the temporary is live. A few points are
    /// added to the length, so that the very shortest intervals do not outweigh all others.
    pub fn weight(&self) -> u64 {
        let points: usize =
            self.ranges.iter().map(|range| range.start.distance_to(range.end)).sum();
        1000 * self.uses / (points as u64 + 20)
    }

    /// The parts of its ranges that lie in a span.
    pub fn within(&self, span: Range<Point>) -> impl Iterator<Item = Range<Point>> {
        let first = self.ranges.partition_point(|range| range.end <= span.start);
        let touching = self.ranges[first..].iter().take_while(move |range| range.start < span.end);
        touching.map(move |range| range.start.max(span.start)..range.end.min(span.end))
    }

    pub fn covers(&self, point: Point) -> bool {
        let after = self.ranges.partition_point(|range| range.end <= point);
        self.ranges.get(after).is_some_and(|range| range.start <= point)
    }
}

/// Why a temporary got the register that it did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// The temporary is copied to or from this other one, which has the register.
    Partner(Temp),
    /// The calling convention or an instruction requires the value in that register.
    Convention,
    /// The temporary is live across a call, so it needs a callee-saved register.
    SurvivesCalls,
    FirstFree,
    Eviction,
    /// None of the node's neighbours in the interference graph has the register.
    FirstColour,
}

/// Why a temporary got no register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortage {
    /// Every usable register holds something whose spill weight is at least this, the temporary's own.
    LowestWeight(u64),
    /// The temporary is coalesced with this other one, which has just been spilled.
    Joined(Temp),
    NoColour,
}

/// The region that a piece of a split live range covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    BetweenCalls,
    /// The outermost loops have depth 1.
    Loop {
        header: Block,
        depth: usize,
    },
    /// A few instructions of one block.
    Stretch,
}

/// A node's degree in the interference graph, and K, the number of colours available to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Degree {
    pub neighbours: usize,
    pub colours: usize,
}

impl Degree {
    /// Whether the degree is below K, so that a colour is left whatever colours the neighbours get.
    pub fn is_low(self) -> bool {
        self.neighbours < self.colours
    }
}

/// Why the two sides of a copy are not coalesced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Interfere,
    /// The merged node would have K or more neighbours of significant degree.
    Risky(Degree),
}
