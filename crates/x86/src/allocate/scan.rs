//! Register allocation by linear scan, with splitting.
//!
//! The live intervals are processed in the order of their starts. Each gets a register that is free wherever it is
//! live, which may be in the holes of other intervals. If there is none, either the new interval or those that
//! conflict with it are *spilled* to the stack, normally whichever have the lower spill weight. A spilled interval
//! is [split](super::split), and its pieces join the queue. Each interval is processed at most twice and split at
//! most once, and a piece always has a narrower scope than the interval it came from, so the algorithm terminates.
//!
//! Poletto and Sarkar, "Linear Scan Register Allocation", 1999, with the lifetime holes and second
//! chances of Traub, Holloway and Smith, "Quality and Speed in Linear-scan Register Allocation", 1998.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use enumset::EnumSet;
use phistep_ir::Table;
use phistep_ir::ids::{Arena, define_ids};
use phistep_steps::Log;
use smallvec::SmallVec;

use super::bundles::Bundle;
use super::demands::Hint;
use super::split::{Piece, Splitter};
use super::{
    Allocation, Choice, Demands, Event, Interval, Layout, Point, Scope, Shortage, Transfer, bundles,
};
use crate::machine::{Code, Register, Temp};

pub fn run(
    code: &Code,
    layout: &Layout,
    demands: &Demands<'_>,
    intervals: Vec<Interval>,
    log: &mut Log,
) -> Allocation {
    let bundles = &bundles::join(intervals, &demands.copies);
    let mut scan = Scan {
        code,
        layout,
        demands,
        bundles,
        log,
        splitter: OnceCell::new(),
        hints: bundles.iter().map(|bundle| demands.hints(&bundle.members)).collect(),
        candidates: Arena::default(),
        queue: BinaryHeap::new(),
        latest: Table::default(),
        occupied: vec![BTreeMap::new(); EnumSet::<Register>::all().len()],
    };
    for bundle in 0..bundles.len() {
        scan.enqueue(bundle, None);
    }
    while let Some(Reverse((.., candidate))) = scan.queue.pop() {
        scan.place(candidate);
    }
    scan.allocation()
}

define_ids!(CandidateId);

/// A candidate for a register: a whole bundle, or a piece of one.
#[derive(Clone)]
struct Candidate {
    bundle: usize,
    piece: Option<Box<Piece>>,
    weight: u64,
    register: Option<Register>,
    is_retried: bool,
}

struct Scan<'a> {
    code: &'a Code,
    layout: &'a Layout,
    demands: &'a Demands<'a>,
    bundles: &'a [Bundle],
    log: &'a mut Log,
    /// Created lazily, since most functions spill nothing.
    splitter: OnceCell<Splitter<'a>>,
    /// The register hints for each bundle.
    hints: Vec<SmallVec<[Hint; 4]>>,
    candidates: Arena<CandidateId, Candidate>,
    /// The candidates, ordered by their starts. Pieces that can only take a leftover register come last.
    queue: BinaryHeap<Reverse<(bool, Point, CandidateId)>>,
    /// The register of each temporary that has one for its whole live range.
    latest: Table<Temp, Option<Register>>,
    /// For each register, the ranges that occupy it, as a map from start to end and owner.
    occupied: Vec<BTreeMap<Point, (Point, CandidateId)>>,
}

impl Scan<'_> {
    fn interval(&self, id: CandidateId) -> &Interval {
        let candidate = &self.candidates[id];
        candidate
            .piece
            .as_ref()
            .map_or(&self.bundles[candidate.bundle].interval, |piece| &piece.interval)
    }

    fn cannot_evict(&self, id: CandidateId) -> bool {
        self.candidates[id].piece.as_ref().is_some_and(|piece| piece.scope == Scope::Stretch)
    }

    fn enqueue(&mut self, bundle: usize, piece: Option<Box<Piece>>) {
        let id = self.candidates.push(Candidate {
            bundle,
            piece,
            weight: 0,
            register: None,
            is_retried: false,
        });
        self.candidates[id].weight = self.interval(id).weight();
        self.push_on_queue(id);
    }

    fn push_on_queue(&mut self, id: CandidateId) {
        self.queue.push(Reverse((self.cannot_evict(id), self.interval(id).ranges[0].start, id)));
    }

    fn place(&mut self, id: CandidateId) {
        let usable = self.demands.usable(self.interval(id));
        if let Some((register, reason)) = self.free_register(id, &usable) {
            self.assign(id, register, reason);
        } else if let Some(register) =
            self.unused_in_loop(id, &usable).or_else(|| self.cheapest_to_evict(id, &usable))
        {
            for holder in BTreeSet::from_iter(self.conflicts(register, id)) {
                self.evict(holder, register, id);
                self.give_second_chance(holder);
            }
            self.assign(id, register, Choice::Eviction);
        } else {
            let shortage = Shortage::LowestWeight(self.candidates[id].weight);
            let temp = self.interval(id).temp;
            self.note(id, Event::Spilled { temp, shortage });
            self.split(id);
        }
    }

    fn free_register(&self, id: CandidateId, usable: &[Register]) -> Option<(Register, Choice)> {
        let hinted = self.hints[self.candidates[id].bundle].iter().filter_map(|&hint| match hint {
            Hint::Partner(partner) => Some((self.latest[partner]?, Choice::Partner(partner))),
            Hint::Fixed(register) => Some((register, Choice::Convention)),
        });
        let crosses_calls = usable.iter().all(|&it| Register::CALLEE_SAVED.contains(it));
        let plain = if crosses_calls { Choice::SurvivesCalls } else { Choice::FirstFree };
        hinted
            .filter(|(register, _)| usable.contains(register))
            .chain(usable.iter().map(|&register| (register, plain)))
            .find(|&(register, _)| self.conflicts(register, id).next().is_none())
    }

    fn conflicts(&self, register: Register, id: CandidateId) -> impl Iterator<Item = CandidateId> {
        let occupied = &self.occupied[register as usize];
        self.interval(id).ranges.iter().flat_map(move |range| {
            let earlier = occupied.range(..range.end).rev().map(|(_, &entry)| entry);
            earlier.take_while(|&(end, _)| end > range.start).map(|(_, owner)| owner)
        })
    }

    /// The register whose holders have the lowest maximum spill weight, if that is below the newcomer's.
    fn cheapest_to_evict(&self, id: CandidateId, usable: &[Register]) -> Option<Register> {
        let mut best = None;
        let mut limit = if self.cannot_evict(id) { 0 } else { self.candidates[id].weight };
        for &register in usable {
            let holders = || self.conflicts(register, id);
            if holders().all(|it| self.candidates[it].weight < limit && !self.should_yield(id, it))
            {
                (best, limit) =
                    (Some(register), holders().map(|it| self.candidates[it].weight).max()?);
            }
        }
        best
    }

    /// For a piece in a loop, a register whose holders are live but unused in that loop, and would lose less by
    /// being split than the piece gains.
    fn unused_in_loop(&self, id: CandidateId, usable: &[Register]) -> Option<Register> {
        let is_unused =
            |register: &Register| self.conflicts(*register, id).all(|it| self.should_yield(it, id));
        let max_weight = |register: &Register| {
            self.conflicts(*register, id).map(|it| self.candidates[it].weight).max()
        };
        usable.iter().copied().filter(is_unused).min_by_key(max_weight)
    }

    fn should_yield(&self, id: CandidateId, to: CandidateId) -> bool {
        let (Some(piece), Some(splitter)) = (&self.candidates[to].piece, self.splitter.get())
        else {
            return false;
        };
        splitter.should_yield(self.interval(id).temp, self.candidates[id].piece.as_deref(), piece)
    }

    fn assign(&mut self, id: CandidateId, register: Register, reason: Choice) {
        for range in self.interval(id).ranges.clone() {
            self.occupied[register as usize].insert(range.start, (range.end, id));
        }
        self.set_register(id, Some(register));
        let temp = self.interval(id).temp;
        self.note(id, Event::Assigned { temp, register, reason });
    }

    fn evict(&mut self, id: CandidateId, register: Register, newcomer: CandidateId) {
        for range in self.interval(id).ranges.clone() {
            self.occupied[register as usize].remove(&range.start);
        }
        self.set_register(id, None);
        let [temp, rival] = [id, newcomer].map(|it| self.interval(it).temp);
        let weights = [id, newcomer].map(|it| self.candidates[it].weight);
        self.note(id, Event::Evicted { temp, register, rival, weights });
    }

    fn set_register(&mut self, id: CandidateId, register: Option<Register>) {
        self.candidates[id].register = register;
        if self.candidates[id].piece.is_none() {
            for &member in &self.bundles[self.candidates[id].bundle].members {
                self.latest[member] = register;
            }
        }
    }

    /// Logs the outcome for a piece. For a bundle, logs `of_first` and then an event for each other member.
    fn note(&mut self, id: CandidateId, of_first: Event) {
        let candidate = &self.candidates[id];
        if let Some(piece) = &candidate.piece {
            self.log.note(|| {
                let (scope, piece) = (piece.scope, piece.interval.clone().into());
                match candidate.register {
                    Some(register) => Event::PieceAssigned { piece, scope, register },
                    None => Event::PieceSpilled { piece, scope },
                }
            });
        } else {
            self.log.note(|| of_first);
            let members = &self.bundles[candidate.bundle].members;
            for &temp in &members[1..] {
                self.log.note(|| match candidate.register {
                    Some(register) => {
                        Event::Assigned { temp, register, reason: Choice::Partner(members[0]) }
                    }
                    None => Event::Spilled { temp, shortage: Shortage::Joined(members[0]) },
                });
            }
        }
    }

    /// An evicted piece in a loop may still find a register whose holders are unused there, so it is queued once
    /// more before it is split.
    fn give_second_chance(&mut self, id: CandidateId) {
        let candidate = &mut self.candidates[id];
        let is_in_loop =
            candidate.piece.as_ref().is_some_and(|it| matches!(it.scope, Scope::Loop { .. }));
        if is_in_loop && !std::mem::replace(&mut candidate.is_retried, true) {
            self.push_on_queue(id);
        } else {
            self.split(id);
        }
    }

    fn split(&mut self, id: CandidateId) {
        let splitter =
            self.splitter.get_or_init(|| Splitter::new(self.code, self.layout, self.bundles));
        let bundle = self.candidates[id].bundle;
        let whole = &self.bundles[bundle].interval;
        let pieces = splitter.pieces(whole, self.candidates[id].piece.as_deref());
        if !pieces.is_empty() {
            self.log.note(|| Event::Split { temp: whole.temp, pieces: pieces.len() });
        }
        for piece in pieces {
            self.enqueue(bundle, Some(piece.into()));
        }
    }

    fn allocation(&self) -> Allocation {
        let mut allocation = Allocation::default();
        for (_, candidate) in self.candidates.iter() {
            let members = &self.bundles[candidate.bundle].members;
            match (&candidate.piece, candidate.register) {
                (None, register) => allocation.settle(members, register),
                (Some(piece), Some(register)) => {
                    let transfer = Transfer { slot: members[0], register };
                    allocation.used |= register;
                    allocation
                        .pieces
                        .push((Interval { temp: members[0], ..piece.interval.clone() }, register));
                    for &point in &piece.mentions {
                        allocation.stand_ins.insert((members[0], point), register);
                    }
                    for &point in &piece.reloads {
                        allocation.reloads.entry(point.position()).or_default().push(transfer);
                    }
                    for &point in &piece.stores {
                        allocation.stores.entry(point.position()).or_default().push(transfer);
                    }
                }
                (Some(_), None) => {}
            }
        }
        allocation
    }
}
