//! Where the temporaries of the current function have been placed so far.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use phistep_ir::Table;

use super::{Assembly, Event, Interval, Point};
use crate::machine::{Register, Temp};

#[derive(Clone, Debug, Default)]
pub struct Allocating {
    pub intervals: Rc<[Interval]>,
    homes: Table<Temp, Option<Home>>,
    /// The pieces of spilled temporaries that have a register, by temporary and start.
    pub pieces: BTreeMap<(Temp, Point), (Rc<Interval>, Register)>,
    /// The piece that the latest event is about.
    piece: Option<Rc<Interval>>,
    /// The edges of the interference graph so far, from a temporary to some others. Only graph colouring has them.
    pub edges: Option<Vec<Edges>>,
    /// The registers that have been given out, in the order of their first use.
    pub colours: Vec<Register>,
    merged_into: Table<Temp, Option<Temp>>,
    pub stack: Vec<Temp>,
    /// The temporary that the latest event is about. `point` is how far the scan has got.
    pub temp: Option<Temp>,
    pub point: Point,
    /// The assembly of the latest function, or of the whole program, once it is written.
    pub assembly: Option<Assembly>,
}

type Edges = (Temp, Rc<[Temp]>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Register(Register),
    Stack,
}

impl Allocating {
    pub fn interval(&self, temp: Temp) -> Option<&Interval> {
        self.intervals.iter().find(|interval| interval.temp == temp)
    }

    /// The interval or piece that the latest event is about.
    pub fn current(&self) -> Option<&Interval> {
        self.piece.as_deref().or_else(|| self.interval(self.temp?))
    }

    pub fn live_at(&self, point: Point) -> impl Iterator<Item = Temp> {
        self.intervals.iter().filter(move |it| it.covers(point)).map(|it| it.temp)
    }

    /// The graph node that a temporary belongs to, after coalescing.
    pub fn node_of(&self, mut temp: Temp) -> Temp {
        while let Some(other) = self.merged_into[temp] {
            temp = other;
        }
        temp
    }

    pub fn home(&self, temp: Temp) -> Option<Home> {
        self.homes[self.node_of(temp)]
    }

    /// The neighbours of each node of the graph, those on the stack included.
    pub fn graph(&self) -> BTreeMap<Temp, BTreeSet<Temp>> {
        let nodes = self.intervals.iter().map(|it| (self.node_of(it.temp), BTreeSet::new()));
        let mut graph: BTreeMap<Temp, BTreeSet<Temp>> = nodes.collect();
        for (one, others) in self.edges.iter().flatten() {
            for &other in others.iter() {
                let (one, other) = (self.node_of(*one), self.node_of(other));
                graph.entry(one).or_default().insert(other);
                graph.entry(other).or_default().insert(one);
            }
        }
        graph
    }

    pub(super) fn apply(&mut self, event: &Event) {
        self.piece = None;
        match event {
            Event::Intervals { intervals, .. } => {
                *self = Allocating { intervals: intervals.clone(), ..Allocating::default() }
            }
            Event::Assigned { temp, register, .. } => {
                if !self.colours.contains(register) {
                    self.colours.push(*register);
                }
                self.settle(*temp, Home::Register(*register), *temp)
            }
            Event::Evicted { temp, rival, .. } => self.settle(*temp, Home::Stack, *rival),
            Event::Spilled { temp, .. } => self.settle(*temp, Home::Stack, *temp),
            Event::Split { temp, .. } | Event::NotCoalesced { temp, .. } => {
                self.look_at(*temp, *temp)
            }
            Event::PieceAssigned { piece, register, .. } => {
                self.look_at_piece(piece);
                self.pieces.insert((piece.temp, self.point), (piece.clone(), *register));
            }
            Event::PieceSpilled { piece, .. } => {
                self.look_at_piece(piece);
                self.pieces.remove(&(piece.temp, self.point));
            }
            Event::Interferes { temp, point, new, .. } => {
                self.edges.get_or_insert_default().push((*temp, new.clone()));
                (self.temp, self.point) = (Some(*temp), *point);
            }
            Event::Graph { .. } => {
                self.edges.get_or_insert_default();
                (self.temp, self.point) = (None, Point::default());
            }
            Event::Coalesced { temp, into, .. } => {
                self.merged_into[*temp] = Some(*into);
                self.look_at(*into, *into);
            }
            Event::Simplified { temp, .. } | Event::PotentialSpill { temp, .. } => {
                self.stack.push(*temp);
                self.look_at(*temp, *temp);
            }
            Event::Moves { position, .. } => {
                (self.temp, self.point) = (None, Point::after(*position))
            }
            Event::Written { text, .. } | Event::Assembly(text) => {
                (self.temp, self.assembly) = (None, Some(text.clone()))
            }
        }
    }

    /// Records `temp`'s register or spill, and moves the scan to the start of `current`.
    fn settle(&mut self, temp: Temp, home: Home, current: Temp) {
        self.homes[temp] = Some(home);
        self.stack.pop();
        self.look_at(temp, current);
    }

    fn look_at_piece(&mut self, piece: &Rc<Interval>) {
        (self.temp, self.point) = (Some(piece.temp), piece.ranges[0].start);
        self.piece = Some(piece.clone());
    }

    fn look_at(&mut self, temp: Temp, current: Temp) {
        self.temp = Some(temp);
        self.point =
            self.interval(current).map_or(Point::default(), |interval| interval.ranges[0].start);
    }
}
