//! The x86 instructions that each machine operation is written as.
//!
//! The choice can depend on the registers: a sum is `add` if the result shares a register with an operand, and
//! otherwise `lea`. So it is read from the assembly that the recording ends with, and not predicted.

use std::cell::OnceCell;
use std::ops::Range;

use phistep_ir::Func;
use phistep_steps::{Recording, State};
use rustc_hash::FxHashMap;

use super::Selected;
use crate::allocate::{self, Assembly};

/// Each function's assembly, and the rows of that for each position in its machine code.
#[derive(Default)]
struct Written(FxHashMap<Func, (Assembly, OnceCell<RowsByPosition>)>);

type RowsByPosition = FxHashMap<usize, Vec<usize>>;

/// The distinct mnemonics for some positions in the function that is being selected. The moves that only take values
/// to and from their registers are left out, unless there is nothing else.
pub fn at<'a>(recording: &'a Recording, state: &State, positions: Range<usize>) -> Vec<&'a str> {
    let written = recording.derived(|| Written::of(recording));
    let Some((assembly, rows)) = state.get::<Selected>().func.and_then(|func| written.0.get(&func))
    else {
        return Vec::new();
    };
    let rows = rows.get_or_init(|| rows_by_position(assembly));
    let mut mnemonics = Vec::new();
    for position in positions {
        let lines = rows
            .get(&position)
            .into_iter()
            .flatten()
            .map(|&row| assembly.text_of(&assembly.shown[row]));
        let mut own = Vec::from_iter(lines.filter_map(mnemonic));
        if !own.iter().all(|it| is_plain_move(it)) {
            own.retain(|it| !is_plain_move(it));
        }
        for mnemonic in own {
            if !mnemonics.contains(&mnemonic) {
                mnemonics.push(mnemonic);
            }
        }
    }
    mnemonics
}

impl Written {
    fn of(recording: &Recording) -> Written {
        let mut written = Written::default();
        for event in &recording.events()[recording.events_of(&allocate::PASS).unwrap_or_default()] {
            if let Some(allocate::Event::Written { func, text, .. }) = event.downcast() {
                written.0.insert(*func, (text.clone(), OnceCell::new()));
            }
        }
        written
    }
}

fn rows_by_position(assembly: &Assembly) -> RowsByPosition {
    let mut rows: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (row, line) in assembly.shown.iter().enumerate() {
        if let Some(position) = line.position {
            rows.entry(position).or_default().push(row);
        }
    }
    rows
}

/// The mnemonic of a line of assembly, without a prefix such as `lock`.
fn mnemonic(line: &str) -> Option<&str> {
    line.split_whitespace().find(|word| !matches!(*word, "lock" | "rep"))
}

fn is_plain_move(mnemonic: &str) -> bool {
    matches!(mnemonic.trim_start_matches('v'), "movq" | "movl" | "movabsq" | "movaps" | "movups")
}
