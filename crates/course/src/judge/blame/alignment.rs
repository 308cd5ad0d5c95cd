//! Matches the executions of the two runs with each other.
//!
//! Two lines are a pair if the pass left the line alone, or rewrote it but kept its destination or its operation.
//! Both runs are read in step, passing over the lines that have no pair. Where they come to
//! different lines, control has *parted*, and the shortest stretches that bring them together again are a *gap*.
//! Each execution is looked at once, and at most once more to close a gap.

use std::ops::Range;

use phistep_passes::outside::{Line, opcode};
use rustc_hash::FxHashMap;

use super::trace::{Ending, Trace};
use crate::judge::changes::{Changes, Place, Side};

pub struct Alignment {
    /// For each execution of each run, its partner in the other.
    pub partners: [Vec<Option<usize>>; 2],
    pub gaps: Vec<Gap>,
}

pub struct Gap {
    /// The last two executions that matched.
    pub last: Option<[usize; 2]>,
    /// In each run, the executions from there to the next two that match.
    pub stretches: [Range<usize>; 2],
}

/// What two executions must share to match: the line before the pass, and whether they give a result.
type Key = (Place, bool);

impl Alignment {
    pub fn new(changes: &Changes, traces: &[Trace; 2]) -> Alignment {
        let keys = traces.each_ref().map(|trace| keys_of(changes, trace));
        let partners = traces.each_ref().map(|trace| vec![None; trace.executions.len()]);
        let mut alignment = Alignment { partners, gaps: Vec::new() };
        let (mut next, mut last) = ([0, 0], None::<[usize; 2]>);
        while next[0] < keys[0].len() || next[1] < keys[1].len() {
            let rest = [0, 1].map(|side| &keys[side][next[side]..]);
            let is_failure = rest[1].len() == 1 && traces[1].ending == Ending::Failed;
            let skips = match (rest[0].first(), rest[1].first()) {
                // A line that fails gives no result.
                (Some(old), Some(new)) if old.1 == new.1 || (is_failure && old.1.0 == new.1.0) => {
                    Some([0, 0])
                }
                _ => shortest_skips(rest),
            };
            let pair = skips.map(|skips| [0, 1].map(|side| rest[side][skips[side]].0));
            if skips != Some([0, 0]) {
                let start = |side: usize| last.map_or(0, |last| last[side] + 1);
                let end =
                    |side: usize| pair.map_or(traces[side].executions.len(), |pair| pair[side]);
                alignment
                    .gaps
                    .push(Gap { last, stretches: [0, 1].map(|side| start(side)..end(side)) });
            }
            let Some((skips, [old, new])) = skips.zip(pair) else { break };
            (alignment.partners[0][old], alignment.partners[1][new]) = (Some(new), Some(old));
            (next, last) = ([0, 1].map(|side| next[side] + skips[side] + 1), pair);
        }
        alignment
    }

    /// An execution and its partner, with the one before the pass first.
    pub fn pair(&self, side: Side, number: usize) -> Option<[usize; 2]> {
        let other = self.partners[side as usize][number]?;
        Some(if side == Side::Before { [number, other] } else { [other, number] })
    }

    pub fn gap_around(&self, side: Side, number: usize) -> Option<&Gap> {
        let position = self.gaps.partition_point(|gap| gap.stretches[side as usize].end <= number);
        self.gaps.get(position).filter(|gap| gap.stretches[side as usize].contains(&number))
    }
}

/// The executions that can have a partner, each with its number.
fn keys_of(changes: &Changes, trace: &Trace) -> Vec<(usize, Key)> {
    let mut keys = Vec::new();
    for (number, execution) in trace.executions.iter().enumerate() {
        // In Bril, the jump by which a block falls through counts as part of its last line.
        let is_idle = execution.reads.is_empty()
            && execution.result.is_none()
            && !is_control(changes.line(execution.place));
        let is_last = number + 1 == trace.executions.len();
        if let Some(&line) = changes.pairs.get(&execution.place).filter(|_| !is_idle || is_last) {
            keys.push((number, (line, execution.result.is_some())));
        }
    }
    keys
}

/// How many executions to pass over in each run, so that the next two match.
fn shortest_skips(rest: [&[(usize, Key)]; 2]) -> Option<[usize; 2]> {
    let mut first_seen: [FxHashMap<Key, usize>; 2] = Default::default();
    for distance in 0..rest[0].len().max(rest[1].len()) {
        for side in [0, 1] {
            let Some(&(_, key)) = rest[side].get(distance) else { continue };
            if let Some(&other) = first_seen[1 - side].get(&key) {
                return Some(if side == 0 { [distance, other] } else { [other, distance] });
            }
            first_seen[side].entry(key).or_insert(distance);
        }
    }
    None
}

/// Whether a line decides where control goes, or may do.
pub fn is_control(line: &Line) -> bool {
    matches!(
        opcode(line),
        Some("br" | "jmp" | "switch" | "indirectbr" | "ret" | "call" | "invoke" | "print")
    )
}
