//! What can be worked out about the IR without changing it.

mod cells;
mod cfg;
pub mod cost;
mod dominators;
mod frequency;
mod lattice;
mod loops;
mod range;
pub mod references;
mod verifier;

pub use cells::{Cell, Cells};
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use frequency::Frequencies;
pub use lattice::{Lattice, Merged};
pub use loops::Loops;
pub use range::Range;
pub use verifier::verify;
