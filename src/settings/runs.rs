//! The names of passes and of their runs, which the header, `--pass`, `--skip` and JSON all use.

use std::fmt;

/// A pass, by its name. `pipeline/table.rs` declares them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pass(pub &'static str);

/// The passes that other code has to tell from the rest, mostly to show their working data.
impl Pass {
    pub const DATAFLOW: Pass = Pass("dataflow");
    pub const LAZY_CODE_MOTION: Pass = Pass("lazy-code-motion");
    pub const MEM2REG: Pass = Pass("mem2reg");
    pub const PREDICATES: Pass = Pass("predicates");
    pub const SCCP: Pass = Pass("sccp");
    pub const SPECIALIZE: Pass = Pass("specialize");
    pub const SPECIALIZE_RANGES: Pass = Pass("specialize-ranges");
    pub const REWRITE: Pass = Pass("rewrite");
    pub const INLINE: Pass = Pass("inline");
    pub const SPLIT_AGGREGATES: Pass = Pass("split-aggregates");
    pub const CHOSEN_LOADS: Pass = Pass("chosen-loads");
    pub const UNROLLING: Pass = Pass("loop-unrolling");
    pub const VECTORIZE: Pass = Pass("vectorize");
    pub const CODEGEN: Pass = Pass("codegen");
    pub const REGISTERS: Pass = Pass("registers");

    /// Whether it works on statements and variables, and not yet on SSA values.
    pub fn is_classical(self) -> bool {
        matches!(self, Pass::DATAFLOW | Pass::LAZY_CODE_MOTION)
    }

    /// Whether the solver's states are about the code as it stands during this pass.
    pub fn has_states(self) -> bool {
        matches!(self, Pass::SCCP | Pass::SPECIALIZE | Pass::SPECIALIZE_RANGES | Pass::REWRITE)
    }
}

/// One run of a pass: `sccp` for the first, and then `sccp#2`, `sccp#3`, ...
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub pass: Pass,
    /// From 1.
    pub number: u32,
}

/// A pass by itself stands for its first run.
impl From<Pass> for Run {
    fn from(pass: Pass) -> Run {
        Run { pass, number: 1 }
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            1 => write!(out, "{}", self.pass),
            number => write!(out, "{}#{number}", self.pass),
        }
    }
}
