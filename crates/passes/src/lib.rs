//! The passes on the IR. Each pass is a folder. Its `mod.rs` declares the pass and holds the algorithm. The other
//! files hold its sentences and, if it has them, its events, its replayed state and its panes.

pub mod algebra;
pub mod block_layout;
pub mod chosen_loads;
pub mod cold;
pub mod constant_globals;
pub mod constant_tests;
pub mod copy_forwarding;
pub mod dataflow;
pub mod dead_code;
pub mod dead_stores;
pub mod if_conversion;
pub mod inline;
pub mod jump_threading;
pub mod lazy_code_motion;
pub mod loops;
pub mod mem2reg;
pub mod null_checks;
pub mod outside;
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

// Tools that several passes share.
pub mod aliasing;
mod builder;
mod copier;
mod duplicate;
pub mod edges;
mod obstacle;
