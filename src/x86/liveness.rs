//! Finds when each temporary holds a value that is still needed.
//!
//! From each use it walks backward, through the predecessors, until it meets a definition. A block
//! is entered once for each temporary, so this ends.
//!
//! With thousands of temporaries that each live through thousands of blocks, that is quadratic. So a
//! long walk is given up, and the temporary is taken to live from its first mention to its last.

use std::ops::Range;

use crate::events::backend::Interval;
use crate::ir::Table;
use crate::machine::{Code, Label, Operation, Temp};

/// How many times a loop is expected to run, for weighing uses.
const TRIPS: u64 = 8;

/// In blocks.
const LONGEST_WALK: usize = 200;

#[derive(Clone, Default)]
struct Occurrences {
    /// Positions of instructions, in rising order.
    writes: Vec<usize>,
    reads: Vec<(usize, Label)>,
    weight: u64,
}

/// In the order of their starts.
pub fn intervals(code: &Code) -> Vec<Interval> {
    let mut occurrences: Table<Temp, Occurrences> = Table::default();
    let mut spans: Table<Label, Range<usize>> = Table::default();
    let mut predecessors: Table<Label, Vec<Label>> = Table::default();
    let mut current = None;
    for (position, inst) in code.insts.iter().enumerate() {
        if let Operation::Label(label) = inst.op {
            (current, spans[label].start) = (Some(label), position);
        }
        let Some(label) = current else { continue };
        spans[label].end = position + 1;
        inst.targets().into_iter().for_each(|target| predecessors[target].push(label));
        inst.reads().for_each(|temp| occurrences[temp].reads.push((position, label)));
        inst.results.iter().for_each(|&temp| occurrences[temp].writes.push(position));
        for temp in inst.reads().chain(inst.results.iter().copied()) {
            occurrences[temp].weight += TRIPS.pow(code.labels[label].depth.min(8));
        }
    }

    let backward =
        code.labels.ids().flat_map(|to| predecessors[to].iter().map(move |&from| (from, to)));
    let cycles = joined(
        backward
            .map(|(from, to)| 2 * spans[to].start..2 * spans[from].end)
            .filter(|it| it.start + 1 < it.end)
            .collect(),
    );
    let mut entered_for: Table<Label, Option<Temp>> = Table::default();
    let interval = |temp: Temp| {
        let Occurrences { writes, reads, weight } = &occurrences[temp];
        // A result that nothing reads still needs somewhere to go.
        let mut ranges: Vec<Range<usize>> =
            writes.iter().map(|at| 2 * at + 1..2 * at + 2).collect();
        let mut pending: Vec<(usize, Label)> =
            reads.iter().map(|&(at, label)| (2 * at + 1, label)).collect();
        let mut blocks_left = LONGEST_WALK;
        while let Some((end, label)) = pending.pop() {
            if blocks_left == 0 {
                let mentions = writes.iter().chain(reads.iter().map(|(at, _)| at));
                ranges = Vec::from([hull(
                    2 * mentions.clone().min()?..2 * mentions.max()? + 2,
                    &cycles,
                )]);
                break;
            }
            let earlier = &writes[..writes.partition_point(|at| 2 * at + 1 < end)];
            if let Some(at) = earlier.last().filter(|&&at| at >= spans[label].start) {
                ranges.push(2 * at + 1..end);
                continue;
            }
            ranges.push(2 * spans[label].start..end);
            if entered_for[label].replace(temp) != Some(temp) {
                blocks_left -= 1;
                pending.extend(predecessors[label].iter().map(|&from| (2 * spans[from].end, from)));
            }
        }
        (!ranges.is_empty()).then(|| Interval { temp, ranges: joined(ranges), weight: *weight })
    };
    let mut intervals: Vec<Interval> = code.temps.ids().filter_map(interval).collect();
    intervals.sort_by_key(|interval| interval.ranges[0].start);
    intervals
}

/// A path that leaves a stretch of code can come back only by a backward jump. So a stretch that
/// takes in each such jump that it touches holds every path between its points.
fn hull(stretch: Range<usize>, cycles: &[Range<usize>]) -> Range<usize> {
    let around = |point: usize| {
        cycles.get(cycles.partition_point(|it| it.end <= point)).filter(|it| it.start <= point)
    };
    around(stretch.start).map_or(stretch.start, |it| it.start)
        ..around(stretch.end - 1).map_or(stretch.end, |it| it.end)
}

/// Sorted, with those that touch made one.
fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });
    ranges.shrink_to_fit();
    ranges
}
