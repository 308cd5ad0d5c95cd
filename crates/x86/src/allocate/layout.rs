//! The basic blocks of the machine code. Each runs from one label to the next.

use std::ops::Range;

use phistep_ir::Table;

use super::Point;
use crate::machine::{Code, Label, Operation};

/// The assumed trip count of every loop.
const ITERATIONS: u64 = 8;

#[derive(Default)]
pub struct Layout {
    pub order: Vec<Label>,
    pub spans: Table<Label, Range<Point>>,
    pub predecessors: Table<Label, Vec<Label>>,
    /// For each position, its block.
    blocks: Vec<Label>,
    /// How often each block is expected to run.
    frequencies: Table<Label, u64>,
}

impl Layout {
    pub fn new(code: &Code) -> Layout {
        let mut layout = Layout::default();
        for (position, inst) in code.insts.iter().enumerate() {
            if let Operation::Label(label) = inst.op {
                layout.order.push(label);
                layout.frequencies[label] = match &code.frequencies {
                    Some(estimates) => estimates[label],
                    None => ITERATIONS.pow(code.loops_around(label).len() as u32),
                };
                layout.spans[label].start = Point::before(position);
            }
            let label = *layout.order.last().expect("the code starts with a label");
            layout.spans[label].end = Point::before(position + 1);
            layout.blocks.push(label);
            for target in inst.targets() {
                layout.predecessors[target].push(label);
            }
        }
        layout
    }

    pub fn block_at(&self, point: Point) -> Label {
        self.blocks[point.position()]
    }

    pub fn frequency(&self, point: Point) -> u64 {
        self.frequencies[self.block_at(point)]
    }

    pub fn edges(&self) -> impl Iterator<Item = (Label, Label)> {
        self.order.iter().flat_map(|&to| self.predecessors[to].iter().map(move |&from| (from, to)))
    }
}
