//! The blocks of machine code. Each runs from one label to the next.

use std::ops::Range;

use phistep_ir::Table;

use crate::machine::{Code, Label, Operation};

/// How many times a loop is expected to run.
const TRIPS: u64 = 8;

#[derive(Default)]
pub struct Layout {
    pub order: Vec<Label>,
    /// In points.
    pub spans: Table<Label, Range<usize>>,
    pub predecessors: Table<Label, Vec<Label>>,
    /// For each position, its block, and how often that is expected to run.
    blocks: Vec<(Label, u64)>,
}

impl Layout {
    pub fn new(code: &Code) -> Layout {
        let mut layout = Layout::default();
        for (position, inst) in code.insts.iter().enumerate() {
            if let Operation::Label(label) = inst.op {
                layout.order.push(label);
                layout.spans[label].start = 2 * position;
            }
            let label = *layout.order.last().expect("the code starts with a label");
            layout.spans[label].end = 2 * position + 2;
            layout.blocks.push((label, TRIPS.pow(code.loops_around(label).len() as u32)));
            for target in inst.targets() {
                layout.predecessors[target].push(label);
            }
        }
        layout
    }

    pub fn block_at(&self, point: usize) -> Label {
        self.blocks[point / 2].0
    }

    pub fn frequency(&self, point: usize) -> u64 {
        self.blocks[point / 2].1
    }

    pub fn edges(&self) -> impl Iterator<Item = (Label, Label)> {
        self.order.iter().flat_map(|&to| self.predecessors[to].iter().map(move |&from| (from, to)))
    }
}
