//! Register allocation by graph colouring.
//!
//! Two temporaries *interfere* if they are live at the same time, and then they need different registers, or
//! *colours*. A node whose degree is below K, its number of available colours, can be coloured whatever colours its
//! neighbours get. *Simplify* pushes such a node on a stack, which lowers the degrees of its neighbours. When every
//! node has significant degree (K or more), the one with the lowest spill cost for its degree is pushed as a
//! *potential spill*. This is optimistic colouring: some of its neighbours may share a colour. *Select* then pops
//! the nodes and colours them, and spills any node that has no colour left. Each node is pushed once and popped
//! once, so the algorithm terminates. A spilled value passes through the scratch registers, so there is no need to
//! rebuild the graph and start again.
//!
//! Chaitin, "Register Allocation and Spilling via Graph Coloring", 1982; Briggs, Cooper and Torczon,
//! "Improvements to Graph Coloring Register Allocation", 1994.

use std::collections::{BTreeMap, BTreeSet};

use phistep_ir::Table;
use phistep_steps::Log;
use smallvec::SmallVec;

use super::demands::{Affinity, Hint};
use super::{Allocation, Choice, Degree, Demands, Event, Interval, Obstacle, Point, Shortage};
use crate::machine::{Code, Register, Temp};

pub const MAX_EDGES: usize = 2_000_000;

/// `None` if the graph is too large.
pub fn run(
    code: &Code,
    demands: &Demands<'_>,
    intervals: &[Interval],
    log: &mut Log,
) -> Option<Allocation> {
    let edges = interferences(code, intervals, log)?;
    let mut graph = Graph::new(intervals, &edges, demands);
    log.note(|| Event::Graph { edges: edges.len() });
    for &copy in &demands.copies {
        graph.coalesce(copy, log);
    }
    let stack = graph.simplify(log);
    Some(graph.select(stack, demands, log))
}

/// Finds the interference edges by sweeping through the code, keeping the ranges that are live at each point.
fn interferences(
    code: &Code,
    intervals: &[Interval],
    log: &mut Log,
) -> Option<BTreeSet<(Temp, Temp)>> {
    let mut ranges = Vec::new();
    for interval in intervals {
        ranges.extend(interval.ranges.iter().map(|range| (range.start, range.end, interval.temp)));
    }
    ranges.sort_unstable();
    let (mut edges, mut open) = (BTreeSet::new(), Vec::<(Point, Temp)>::new());
    for (start, end, temp) in ranges {
        open.retain(|&(end, _)| end > start);
        let rivals = || {
            open.iter()
                .map(|&(_, other)| other)
                .filter(|&it| code.temps[it].class == code.temps[temp].class)
        };
        let new = Vec::from_iter(
            rivals().filter(|&other| edges.insert((temp.min(other), temp.max(other)))),
        );
        if !new.is_empty() {
            log.note(|| Event::Interferes {
                temp,
                point: start,
                known: rivals().count() - new.len(),
                new: new.into(),
            });
        }
        if edges.len() > MAX_EDGES {
            return None;
        }
        open.push((end, temp));
    }
    Some(edges)
}

#[derive(Clone, Default)]
struct Node {
    /// The node's own temporary, and those that were coalesced into it.
    members: Vec<Temp>,
    neighbours: BTreeSet<Temp>,
    /// The available colours. There are fewer if the node is live across a call, or another instruction that
    /// clobbers registers.
    colours: SmallVec<[Register; 16]>,
    uses: u64,
}

struct Graph {
    nodes: BTreeMap<Temp, Node>,
    merged_into: Table<Temp, Option<Temp>>,
}

impl Graph {
    fn new(intervals: &[Interval], edges: &BTreeSet<(Temp, Temp)>, demands: &Demands<'_>) -> Graph {
        let mut graph = Graph { nodes: BTreeMap::new(), merged_into: Table::default() };
        for interval in intervals {
            let (members, colours) = (vec![interval.temp], demands.usable(interval));
            let node = Node { members, neighbours: BTreeSet::new(), colours, uses: interval.uses };
            graph.nodes.insert(interval.temp, node);
        }
        for &(one, other) in edges {
            graph.node(one).neighbours.insert(other);
            graph.node(other).neighbours.insert(one);
        }
        graph
    }

    fn node(&mut self, temp: Temp) -> &mut Node {
        self.nodes.get_mut(&temp).expect("it has not been merged away")
    }

    fn leader(&self, temp: Temp) -> Temp {
        self.merged_into[temp].unwrap_or(temp)
    }

    /// Conservative coalescing, by Briggs's test: the merged node must have fewer than K neighbours of significant
    /// degree. It can then be simplified once the other neighbours have been, so coalescing causes no spill.
    fn coalesce(&mut self, copy: Affinity, log: &mut Log) {
        let (mut into, mut temp) = (self.leader(copy.to), self.leader(copy.from));
        if into == temp {
            return;
        } else if self.nodes[&temp].members.len() > self.nodes[&into].members.len() {
            (into, temp) = (temp, into);
        }
        let (one, other) = (&self.nodes[&into], &self.nodes[&temp]);
        if one.neighbours.contains(&temp) {
            return log.note(|| Event::NotCoalesced {
                temp,
                other: into,
                why: Obstacle::Interfere,
            });
        }
        let mut colours = one.colours.clone();
        colours.retain(|colour| other.colours.contains(colour));
        let is_significant = |neighbour: &&Temp| {
            let node = &self.nodes[neighbour];
            let is_shared = node.neighbours.contains(&into) && node.neighbours.contains(&temp);
            node.neighbours.len() - usize::from(is_shared) >= node.colours.len()
        };
        let neighbours = one.neighbours.union(&other.neighbours).filter(is_significant).count();
        let significant = Degree { neighbours, colours: colours.len() };
        if !significant.is_low() {
            return log.note(|| Event::NotCoalesced {
                temp,
                other: into,
                why: Obstacle::Risky(significant),
            });
        }

        let merged = self.nodes.remove(&temp).expect("it was looked at above");
        for &neighbour in &merged.neighbours {
            self.node(neighbour).neighbours.remove(&temp);
            self.node(neighbour).neighbours.insert(into);
        }
        merged.members.iter().for_each(|&member| self.merged_into[member] = Some(into));
        let node = self.node(into);
        node.members.extend(merged.members);
        node.neighbours.extend(merged.neighbours);
        (node.colours, node.uses) = (colours, node.uses + merged.uses);
        log.note(|| Event::Coalesced { temp, into, significant });
    }

    /// Removes the nodes from the graph one by one, and pushes them on a stack.
    fn simplify(&self, log: &mut Log) -> Vec<Temp> {
        let mut degrees: Table<Temp, Degree> = Table::default();
        let (mut low_degree, mut high_degree) = (BTreeSet::new(), BTreeSet::new());
        for (&temp, node) in &self.nodes {
            degrees[temp] =
                Degree { neighbours: node.neighbours.len(), colours: node.colours.len() };
            if degrees[temp].is_low() { &mut low_degree } else { &mut high_degree }.insert(temp);
        }
        let mut stack = Vec::new();
        while let Some(temp) =
            low_degree.pop_first().or_else(|| self.cheapest(&high_degree, &degrees))
        {
            let degree = degrees[temp];
            if high_degree.remove(&temp) {
                log.note(|| Event::PotentialSpill { temp, degree, uses: self.nodes[&temp].uses });
            } else {
                log.note(|| Event::Simplified { temp, degree });
            }
            stack.push(temp);
            for &neighbour in &self.nodes[&temp].neighbours {
                degrees[neighbour].neighbours -= 1;
                if degrees[neighbour].is_low() && high_degree.remove(&neighbour) {
                    low_degree.insert(neighbour);
                }
            }
        }
        stack
    }

    /// The node with the lowest ratio of spill cost to degree.
    fn cheapest(
        &self,
        high_degree: &BTreeSet<Temp>,
        degrees: &Table<Temp, Degree>,
    ) -> Option<Temp> {
        let cost =
            |temp: &Temp| 1000 * self.nodes[temp].uses / degrees[*temp].neighbours.max(1) as u64;
        high_degree.iter().copied().min_by_key(cost)
    }

    /// Takes the nodes off the stack, and gives each a colour that no neighbour has.
    fn select(&self, mut stack: Vec<Temp>, demands: &Demands<'_>, log: &mut Log) -> Allocation {
        let (mut allocation, mut colours) =
            (Allocation::default(), Table::<Temp, Option<Register>>::default());
        while let Some(temp) = stack.pop() {
            let node = &self.nodes[&temp];
            let taken: enumset::EnumSet<Register> =
                node.neighbours.iter().filter_map(|&it| colours[it]).collect();
            let hinted = demands.hints(&node.members).into_iter().filter_map(|hint| match hint {
                Hint::Partner(partner) => {
                    Some((colours[self.leader(partner)]?, Choice::Partner(partner)))
                }
                Hint::Fixed(register) => Some((register, Choice::Convention)),
            });
            let choice = hinted
                .chain(node.colours.iter().map(|&colour| (colour, Choice::FirstColour)))
                .find(|&(colour, _)| node.colours.contains(&colour) && !taken.contains(colour));
            log.note(|| match choice {
                Some((register, reason)) => Event::Assigned { temp, register, reason },
                None => Event::Spilled { temp, shortage: Shortage::NoColour },
            });
            colours[temp] = choice.map(|(colour, _)| colour);
            allocation.settle(&node.members, colours[temp]);
        }
        allocation
    }
}
