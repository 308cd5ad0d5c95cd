//! Finds when each temporary holds a value that is still needed.
//!
//! From each use it walks backward, through the predecessors, until it meets a definition. A block
//! is entered once for each temporary, so this ends.
//!
//! With thousands of temporaries that each live through thousands of blocks, that is quadratic. So the
//! long walks of a function share a budget. Once it is spent, such a temporary is taken to live
//! from its first mention to its last.

use std::ops::Range;

use phistep_ir::Table;

use super::{Interval, Layout, Point};
use crate::machine::{Code, Label, Temp};

/// In blocks: what any walk may enter, and what the longer ones may between them.
const SHORT_WALK: usize = 200;
const BUDGET: usize = 1_000_000;

/// In rising order.
#[derive(Clone, Default)]
struct Mentions {
    writes: Vec<Point>,
    reads: Vec<Point>,
}

/// In the order of their starts.
pub fn intervals(code: &Code, layout: &Layout) -> Vec<Interval> {
    let mut mentions: Table<Temp, Mentions> = Table::default();
    for (position, inst) in code.insts.iter().enumerate() {
        inst.reads().for_each(|temp| mentions[temp].reads.push(Point::before(position)));
        inst.results.iter().for_each(|&temp| mentions[temp].writes.push(Point::after(position)));
    }
    let jumps = layout.edges().map(|(from, to)| layout.spans[to].start..layout.spans[from].end);
    let cycles = joined(jumps.filter(|it| !it.is_empty()).collect());

    let mut walker = Walker { layout, entered_for: Table::default(), budget: BUDGET };
    let mut intervals = Vec::new();
    for temp in code.temps.ids() {
        let points = mentions[temp].writes.iter().chain(&mentions[temp].reads);
        let (Some(&first), Some(&last)) = (points.clone().min(), points.clone().max()) else {
            continue;
        };
        let ranges = walker.walk(temp, &mentions[temp]);
        intervals.push(Interval {
            temp,
            ranges: ranges.unwrap_or_else(|| Vec::from([hull(first..last.next(), &cycles)])),
            uses: points.map(|&point| layout.frequency(point)).sum(),
        });
    }
    intervals.sort_by_key(|interval| interval.ranges[0].start);
    intervals
}

struct Walker<'a> {
    layout: &'a Layout,
    entered_for: Table<Label, Option<Temp>>,
    budget: usize,
}

impl Walker<'_> {
    /// `None` if it is given up.
    fn walk(
        &mut self,
        temp: Temp,
        Mentions { writes, reads }: &Mentions,
    ) -> Option<Vec<Range<Point>>> {
        let layout = self.layout;
        // A result that nothing reads still needs somewhere to go.
        let mut ranges: Vec<Range<Point>> = writes.iter().map(|&at| at..at.next()).collect();
        let mut ends: Vec<Point> = reads.iter().map(|at| at.next()).collect();
        let mut entered = 0;
        while let Some(end) = ends.pop() {
            let label = layout.block_at(end.previous());
            let start = layout.spans[label].start;
            let earlier = &writes[..writes.partition_point(|&at| at < end)];
            if let Some(&at) = earlier.last().filter(|&&at| at >= start) {
                ranges.push(at..end);
                continue;
            }
            ranges.push(start..end);
            if self.entered_for[label].replace(temp) != Some(temp) {
                entered += 1;
                if entered > SHORT_WALK {
                    self.budget = self.budget.checked_sub(1)?;
                }
                ends.extend(layout.predecessors[label].iter().map(|&from| layout.spans[from].end));
            }
        }
        Some(joined(ranges))
    }
}

/// A path that leaves a stretch of code can come back only by a backward jump. So a stretch that
/// takes in each such jump that it touches holds every path between its points.
fn hull(stretch: Range<Point>, cycles: &[Range<Point>]) -> Range<Point> {
    let around = |point: Point| {
        cycles.get(cycles.partition_point(|it| it.end <= point)).filter(|it| it.start <= point)
    };
    around(stretch.start).map_or(stretch.start, |it| it.start)
        ..around(stretch.end.previous()).map_or(stretch.end, |it| it.end)
}

/// Sorted, with those that touch made one.
pub fn joined(mut ranges: Vec<Range<Point>>) -> Vec<Range<Point>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });
    ranges.shrink_to_fit();
    ranges
}
