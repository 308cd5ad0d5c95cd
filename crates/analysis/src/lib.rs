//! Analyses: facts that can be computed about the IR without changing it.

pub mod algebra;
pub mod alias;
mod cache;
mod call_graph;
mod cells;
mod cfg;
pub mod checks;
pub mod cold;
pub mod cost;
pub mod cpu;
pub mod dataflow;
mod definitions;
mod dominators;
pub mod escape;
pub mod evolution;
mod frequency;
pub mod guards;
pub mod inline_cost;
mod known_bits;
mod lattice;
mod loops;
pub mod objects;
mod prepared;
mod range;
pub mod references;
pub mod relations;
pub mod slots;
pub mod supposing;
pub mod tail;
#[cfg(test)]
mod testing;
pub mod unset;
mod verifier;

pub use cache::Analyses;
pub use call_graph::CallGraph;
pub use cells::{Cell, Cells};
pub use cfg::Cfg;
pub use definitions::{Definition, Definitions};
pub use dominators::{Dominators, Frontiers};
pub use frequency::Frequencies;
pub use known_bits::KnownBits;
pub use lattice::Lattice;
pub use loops::{Loop, LoopId, Loops};
pub use prepared::Prepared;
pub use range::Range;
pub use verifier::verify;
