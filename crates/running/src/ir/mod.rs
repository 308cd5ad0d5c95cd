//! The sentences and the panes for a step of the IR.

mod activation;
mod panes;
mod sentences;
mod values;
mod waiting;

pub use self::panes::{add_values, graph, panes};
pub use self::sentences::tell;
#[cfg(test)]
pub use self::values::Reader;
