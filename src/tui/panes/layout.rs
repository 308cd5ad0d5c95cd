//! Places the boxes of a graph in layers, and draws the edges between them.
//!
//! Each box goes in the first layer below its predecessors that has room, as near to them as it can. An edge
//! that skips a layer passes through it in a column of its own. Between two layers, the edges from one box
//! share a horizontal *track*. A back edge goes up a lane on the right, in double lines.
//!
//! Sugiyama, Tagawa and Toda, "Methods for Visual Understanding of Hierarchical System Structures", 1981.

use std::ops::Range;

use super::canvas::{Canvas, Pen};

/// The boxes are numbered so that only a back edge leads to a lower number, or to the same.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// It is dotted if not.
    pub is_reached: bool,
}

pub struct Drawing {
    /// The edges, with room left for the boxes.
    pub cells: Vec<Vec<char>>,
    /// For each box, its first row and its columns.
    pub boxes: Vec<(usize, Range<usize>)>,
    /// Where edges leave and enter the boxes: the row and column of a border's cell, and its symbol.
    pub ports: Vec<(usize, usize, char)>,
}

/// A box, or an edge on its way through a layer.
#[derive(Clone, Copy, PartialEq)]
enum Item {
    Box(usize),
    Passing(usize),
}

struct Placed {
    item: Item,
    left: isize,
    width: isize,
}

/// One edge's way across the gap above a layer.
#[derive(Clone, Copy)]
struct Wire {
    edge: Edge,
    start: isize,
    end: isize,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Down,
    /// Both ends are at the top of the gap.
    IntoLane,
    /// Both are at the bottom.
    OutOfLane,
}

const GAP: isize = 2;

/// `widths` are those of the boxes, which all have the one `height`. `None` if it cannot be done in `room` columns.
pub fn draw(widths: &[usize], height: usize, edges: &[Edge], room: usize) -> Option<Drawing> {
    let widest = widths.iter().copied().max()?;
    // Lanes and passing edges need columns too, so narrower layers may fit where wide ones do not.
    let mut limits = (widest..=room).rev().step_by(4).chain([widest]);
    limits.find_map(|limit| {
        let ranks = ranks(widths, edges, limit);
        let layers = place(widths, edges, &ranks, limit as isize);
        route(&layers, edges, &ranks, height).filter(|it| it.cells[0].len() <= room)
    })
}

impl Edge {
    fn goes_back(&self) -> bool {
        self.to <= self.from
    }
}

/// The layer of each box.
fn ranks(widths: &[usize], edges: &[Edge], limit: usize) -> Vec<usize> {
    let (mut ranks, mut used) = (Vec::<usize>::new(), vec![0; widths.len() + 1]);
    for (node, &width) in widths.iter().enumerate() {
        let entering = edges.iter().filter(|it| it.to == node && !it.goes_back());
        let mut rank = entering.map(|it| ranks[it.from] + 1).max().unwrap_or(0);
        while used[rank] > 0 && used[rank] + width > limit {
            rank += 1;
        }
        used[rank] += width + GAP as usize;
        ranks.push(rank);
    }
    ranks
}

impl Placed {
    fn middle(&self) -> isize {
        self.left + self.width / 2
    }
}

/// Where an edge leaves a layer, if it does.
fn exit(layer: &[Placed], number: usize, edge: Edge) -> Option<isize> {
    let is_it = |it: &&Placed| it.item == Item::Box(edge.from) || it.item == Item::Passing(number);
    layer.iter().find(is_it).map(Placed::middle)
}

fn place(widths: &[usize], edges: &[Edge], ranks: &[usize], room: isize) -> Vec<Vec<Placed>> {
    let mut layers: Vec<Vec<Placed>> = Vec::new();
    for rank in 0..=ranks.iter().copied().max().unwrap_or(0) {
        let above = layers.last().map_or(&[][..], |it| it);
        // Each item, with the columns that its edges come from.
        let mut wishes: Vec<(Item, Vec<isize>)> = Vec::new();
        for (number, &edge) in edges.iter().enumerate().filter(|it| !it.1.goes_back()) {
            let Some(column) = exit(above, number, edge) else { continue };
            match if ranks[edge.to] == rank { Item::Box(edge.to) } else { Item::Passing(number) } {
                item if let Some(wish) = wishes.iter_mut().find(|it| it.0 == item) => {
                    wish.1.push(column)
                }
                item => wishes.push((item, vec![column])),
            }
        }
        for node in (0..widths.len()).filter(|&node| ranks[node] == rank) {
            if wishes.iter().all(|it| it.0 != Item::Box(node)) {
                wishes.push((Item::Box(node), vec![0]));
            }
        }
        let mut layer = Vec::new();
        for (item, columns) in wishes {
            let width = if let Item::Box(node) = item { widths[node] as isize } else { 1 };
            layer.push(Placed { item, left: mean(&columns) - width / 2, width });
        }
        layer.sort_by_key(Placed::middle);
        spread(&mut layer);
        keep_within(&mut layer, room);
        layers.push(layer);
    }
    layers
}

fn mean(numbers: &[isize]) -> isize {
    numbers.iter().sum::<isize>().div_euclid(numbers.len() as isize)
}

/// Items that overlap move apart, as a group that stays centred on where they wanted to be.
fn spread(layer: &mut [Placed]) {
    // With the widths before it taken off, an item must be no further left than the one before.
    let (mut groups, mut before) = (Vec::<Vec<isize>>::new(), 0);
    for placed in layer.iter() {
        let mut group = vec![placed.left - before];
        while let Some(earlier) = groups.pop_if(|earlier| mean(earlier) > mean(&group)) {
            group.extend(earlier);
        }
        groups.push(group);
        before += placed.width + GAP;
    }
    let shifts = groups.iter().flat_map(|group| std::iter::repeat_n(mean(group), group.len()));
    before = 0;
    for (placed, shift) in layer.iter_mut().zip(shifts) {
        placed.left = shift + before;
        before += placed.width + GAP;
    }
}

/// Otherwise a run of branches would drift to one side, and take more columns than any layer needs.
fn keep_within(layer: &mut [Placed], room: isize) {
    let mut end = room - room / 2;
    for placed in layer.iter_mut().rev() {
        placed.left = placed.left.min(end - placed.width);
        end = placed.left - GAP;
    }
    let mut start = -room / 2;
    for placed in layer {
        placed.left = placed.left.max(start);
        start = placed.left + placed.width + GAP;
    }
}

/// The column of each back edge's lane. Short loops get the inner ones.
fn lanes(layers: &[Vec<Placed>], edges: &[Edge], ranks: &[usize]) -> Vec<(Edge, isize)> {
    let mut back: Vec<Edge> = edges.iter().copied().filter(Edge::goes_back).collect();
    back.sort_by_key(|edge| ranks[edge.from].abs_diff(ranks[edge.to]));
    let mut lanes: Vec<(Edge, isize)> = Vec::new();
    for edge in back {
        let (top, bottom) = (ranks[edge.to], ranks[edge.from]);
        let beside = layers[top.saturating_sub(1)..(bottom + 2).min(layers.len())].iter().flatten();
        let meeting =
            lanes.iter().filter(|it| ranks[it.0.to] <= bottom + 1 && top <= ranks[it.0.from] + 1);
        let taken = beside.map(|it| it.left + it.width - 1).chain(meeting.map(|it| it.1));
        lanes.push((edge, taken.max().unwrap_or(0) + GAP));
    }
    lanes
}

/// Those in the gap above a layer. The last gap is below all layers.
fn wires(
    layers: &[Vec<Placed>],
    rank: usize,
    edges: &[Edge],
    lanes: &[(Edge, isize)],
) -> Option<Vec<Wire>> {
    let above = rank.checked_sub(1).map_or(&[][..], |it| &layers[it]);
    let mut wires = Vec::new();
    for &(edge, lane) in lanes {
        if let Some(source) = above.iter().find(|it| it.item == Item::Box(edge.from)) {
            wires.push(Wire { edge, start: source.middle(), end: lane, shape: Shape::IntoLane });
        }
    }
    for placed in layers.get(rank).into_iter().flatten() {
        let mut entering = Vec::new();
        for (number, &edge) in edges.iter().enumerate().filter(|it| !it.1.goes_back()) {
            if [Item::Box(edge.to), Item::Passing(number)].contains(&placed.item) {
                entering.push(Wire {
                    edge,
                    start: exit(above, number, edge)?,
                    end: 0,
                    shape: Shape::Down,
                });
            }
        }
        for &(edge, lane) in lanes.iter().filter(|it| placed.item == Item::Box(it.0.to)) {
            entering.push(Wire { edge, start: lane, end: 0, shape: Shape::OutOfLane });
        }
        // Each edge has a port of its own, so that no two can be taken for one.
        entering.sort_by_key(|wire| wire.start);
        let margin = placed.width.min(2) / 2;
        let (mut first, mut last) = (placed.left + margin, placed.left + placed.width - 1 - margin);
        last -= entering.len() as isize - 1;
        let (span, count) = (first..last + entering.len() as isize, entering.len() as isize);
        for (mut wire, position) in entering.into_iter().zip(0..) {
            // It goes straight in if it can, and otherwise near the middle.
            let central = placed.middle() + 2 * position - (count - 1);
            let wanted = if span.contains(&wire.start) { wire.start } else { central };
            wire.end = Some(wanted.min(last).max(first)).filter(|_| first <= last)?;
            (first, last) = (wire.end + 1, last + 1);
            wires.push(wire);
        }
    }
    Some(wires)
}

/// The track of each wire, from the top. `None` if two wires would each have to be above the other.
fn tracks(wires: &[Wire]) -> Option<Vec<usize>> {
    let at_top = |wire: &Wire, column| wire.shape != Shape::OutOfLane && wire.start == column;
    let mut tracks: Vec<Option<usize>> = vec![None; wires.len()];
    while tracks.contains(&None) {
        // A wire that comes down a column must leave it before another goes on down it.
        let above = |start: isize| {
            let ends = move |other: &Wire| {
                wires
                    .iter()
                    .any(|it| it.start == start && other.start != start && at_top(other, it.end))
            };
            (0..wires.len()).filter(move |&other| ends(&wires[other]))
        };
        let is_ready = |&it: &usize| {
            tracks[it].is_none() && above(wires[it].start).all(|other| tracks[other].is_some())
        };
        let start = wires[(0..wires.len()).find(is_ready)?].start;
        let clashing = |track: &usize| {
            let (low, high) = extent(wires, start);
            wires.iter().zip(&tracks).any(|(other, &theirs)| {
                let (other_low, other_high) = extent(wires, other.start);
                theirs == Some(*track) && other_low <= high && low <= other_high
            })
        };
        let least = above(start).filter_map(|other| tracks[other]).max().map_or(0, |it| it + 1);
        let track = (least..).find(|track| !clashing(track));
        for (position, _) in wires.iter().enumerate().filter(|it| it.1.start == start) {
            tracks[position] = track;
        }
    }
    tracks.into_iter().collect()
}

/// The first and last column of the track that the wires from one start share.
fn extent(wires: &[Wire], start: isize) -> (isize, isize) {
    let ends = wires.iter().filter(|it| it.start == start).map(|it| it.end);
    ends.fold((start, start), |(low, high), end| (low.min(end), high.max(end)))
}

fn route(
    layers: &[Vec<Placed>],
    edges: &[Edge],
    ranks: &[usize],
    height: usize,
) -> Option<Drawing> {
    let lanes = lanes(layers, edges, ranks);
    let left = layers.iter().flatten().map(|it| it.left).min()?;
    let ends = layers.iter().flatten().map(|it| it.left + it.width);
    let width = (ends.chain(lanes.iter().map(|it| it.1 + 1)).max()? - left) as usize;
    let column = |x: isize| (x - left) as usize;
    let mut canvas = Canvas::new(width);
    let (mut boxes, mut ports) = (vec![(0, 0..0); ranks.len()], Vec::new());
    let mut lane_tops = Vec::new();
    for rank in 0..=layers.len() {
        let wires = wires(layers, rank, edges, &lanes)?;
        let (tracks, top) = (tracks(&wires)?, canvas.height());
        let bottom = top + tracks.iter().map(|it| it + 1).max().unwrap_or(0);
        canvas.grow_to(bottom + if rank < layers.len() { height } else { 0 });
        for (wire, track) in wires.iter().zip(tracks) {
            let (start, end, row) = (column(wire.start), column(wire.end), top + track);
            let pen = Pen {
                is_reached: wire.edge.is_reached,
                is_double: wire.edge.goes_back(),
                owner: (rank, start),
            };
            canvas.across(pen, row, start, end);
            if wire.shape == Shape::OutOfLane {
                lane_tops.push((start, row, pen));
            } else {
                canvas.down(pen, start, top - 1..row);
            }
            if wire.shape == Shape::IntoLane {
                let &(_, from, opening) = lane_tops.iter().rfind(|it| it.0 == end)?;
                canvas.down(opening, end, from..from + 1);
                canvas.down(pen, end, from + 1..row);
            } else {
                canvas.down(
                    pen,
                    end,
                    row..bottom + if ranks[wire.edge.to] == rank { 0 } else { height - 1 },
                );
            }
            if wire.shape != Shape::OutOfLane && ranks[wire.edge.from] + 1 == rank {
                ports.push((top - 1, start, '┬'));
            }
            if wire.shape != Shape::IntoLane && ranks[wire.edge.to] == rank {
                ports.push((bottom, end, if wire.edge.is_reached { '▼' } else { '▽' }));
            }
        }
        for placed in layers.get(rank).into_iter().flatten() {
            if let Item::Box(node) = placed.item {
                boxes[node] = (bottom, column(placed.left)..column(placed.left + placed.width));
            }
        }
    }
    Some(Drawing { cells: canvas.symbols(), boxes, ports })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Follows the lines from a box as a reader would, to the boxes that they enter.
    fn followed(drawing: &Drawing, from: usize, height: usize) -> BTreeSet<usize> {
        let (top, columns) = &drawing.boxes[from];
        let is_exit =
            |port: &&(usize, usize, char)| port.0 == top + height - 1 && columns.contains(&port.1);
        let exits = drawing.ports.iter().filter(is_exit);
        let mut walkers: Vec<_> = exits.map(|it| (it.0 as isize, it.1 as isize, (1, 0))).collect();
        let (mut seen, mut found) = (BTreeSet::new(), BTreeSet::new());
        while let Some((row, column, heading)) = walkers.pop() {
            let (row, column) = (row + heading.0, column + heading.1);
            let is_here = |(top, columns): &(usize, Range<usize>)| {
                (*top..top + height).contains(&(row as usize))
                    && columns.contains(&(column as usize))
            };
            if let Some(entered) = drawing.boxes.iter().position(is_here) {
                assert!(drawing.ports.contains(&(row as usize, column as usize, '▼')));
                found.insert(entered);
                continue;
            }
            let symbol = drawing.cells[row as usize][column as usize];
            assert_ne!(symbol, ' ', "a line ends in the air");
            let ways = [
                ((-1, 0), "│┘┤└├┴┼║╝╣╚╠╩╬"),
                ((1, 0), "│┐┤┌├┬┼║╗╣╔╠╦╬"),
                ((0, -1), "─┘┐┤┴┬┼═╝╗╣╩╦╬"),
                ((0, 1), "─└┌├┴┬┼═╚╔╠╩╦╬"),
            ];
            let passes_under = heading.0 == 0 && "│║".contains(symbol);
            for (way, symbols) in ways {
                let is_open = if passes_under { way == heading } else { symbols.contains(symbol) };
                if is_open && way != (-heading.0, -heading.1) && seen.insert((row, column, way)) {
                    walkers.push((row, column, way));
                }
            }
        }
        found
    }

    #[test]
    fn the_lines_lead_where_the_edges_do_and_nowhere_else() {
        let (mut random, mut drawn) = (fastrand::Rng::with_seed(5), 0);
        for _ in 0..500 {
            let widths: Vec<usize> =
                (0..random.usize(1..10)).map(|_| random.usize(10..16)).collect();
            let mut pairs: BTreeSet<_> =
                (1..widths.len()).map(|to| (random.usize(..to), to)).collect();
            for _ in 0..widths.len() / 2 {
                pairs.insert((random.usize(..widths.len()), random.usize(1..widths.len())));
            }
            let edges: Vec<Edge> =
                pairs.iter().map(|&(from, to)| Edge { from, to, is_reached: true }).collect();
            let Some(drawing) = draw(&widths, 3, &edges, random.usize(40..80)) else { continue };
            let picture: Vec<String> = drawing.cells.iter().map(String::from_iter).collect();
            for from in 0..widths.len() {
                let wanted = pairs.iter().filter(|it| it.0 == from).map(|it| it.1).collect();
                assert_eq!(
                    followed(&drawing, from, 3),
                    wanted,
                    "{from} of {pairs:?}\n{}",
                    picture.join("\n")
                );
            }
            drawn += 1;
        }
        assert!(drawn > 480, "{drawn}");
    }

    #[test]
    fn the_arms_of_a_diamond_are_side_by_side_where_they_fit() {
        let edges =
            [(0, 1), (0, 2), (1, 3), (2, 3)].map(|(from, to)| Edge { from, to, is_reached: true });
        let boxes = |room| draw(&[11; 4], 3, &edges, room).unwrap().boxes;
        let [top, left, right, bottom] = &boxes(40)[..] else { panic!() };
        assert!(
            left.0 == right.0
                && left.1.end < right.1.start
                && top.1.start.abs_diff(bottom.1.start) <= 1
        );
        assert!(left.1.start < top.1.start && top.1.end < right.1.end);
        assert_ne!(boxes(20)[1].0, boxes(20)[2].0);
    }
}
