//! How often each piece of machine code is expected to run. The register allocator spills where that is least.

use phistep_analysis::{Analyses, Frequencies, unlikely};
use phistep_ir::{Func, Module, Table};

use crate::machine::{Code, Label, Operation};

/// The frequency of the function's entry. It leaves room for the blocks that run less often.
const ENTRY: f64 = 64.0;
/// Sums of frequencies must not overflow.
const GREATEST: f64 = 1e9;
/// How much less often a block is taken to run if the program calls it unlikely.
const UNLIKELY: f64 = 16.0;

pub fn of_labels(
    module: &Module,
    analyses: &Analyses,
    func: Func,
    code: &Code,
) -> Table<Label, u64> {
    let (estimates, unlikely) =
        (Frequencies::new(module, analyses, func), unlikely::blocks(module, analyses, func));
    let (mut frequencies, mut current) = (Table::default(), ENTRY);
    for inst in &code.insts {
        let Operation::Label(label) = inst.op else { continue };
        let info = code.labels[label];
        let mut frequency = ENTRY * estimates.of(info.block);
        if unlikely.contains_key(&info.block) {
            frequency /= UNLIKELY;
        }
        if info.starts_block {
            current = frequency;
        }
        // The code for an edge runs no more often than either of its ends.
        frequencies[label] = (frequency.min(current).min(GREATEST) as u64).max(1);
    }
    frequencies
}
