//! The passes. Each reads like its textbook algorithm and reports to a [`Log`](crate::events::Log);
//! none knows of the terminal or the file system.

pub mod algebra;
pub mod block_layout;
mod builder;
pub mod chosen_loads;
pub mod cold;
pub mod constant_tests;
mod context;
mod copier;
pub mod copy_forwarding;
pub mod dataflow;
pub mod dead_code;
pub mod dead_stores;
pub mod duplicate;
pub mod edges;
pub mod inline;
pub mod jump_threading;
pub mod lazy_code_motion;
pub mod loops;
pub mod mem2reg;
pub mod obstacle;
pub mod predicates;
pub mod redundant_loads;
pub mod relative_tables;
pub mod rewrite;
pub mod sccp;
pub mod simplify_cfg;
pub mod sinking;
pub mod specialize;
pub mod split_aggregates;
pub mod switches;
pub mod tail_recursion;
pub mod value_numbering;

pub use self::context::Context;
