//! The passes. Each reads like its textbook algorithm and reports to a [`Log`](crate::events::Log);
//! none knows of the terminal or the file system.

pub mod dead_code;
mod edges;
pub mod mem2reg;
pub mod predicates;
pub mod rewrite;
pub mod sccp;
pub mod simplify_cfg;
pub mod specialize;
