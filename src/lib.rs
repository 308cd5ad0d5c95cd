//! phistep is an optimizing compiler that can be stopped at every decision and run backward.
//!
//! The product is the `phistep` command, and [`main`] is all that this library exports. To read the
//! source, start with `pipeline/table.rs`; docs/architecture.md has the map.

// Each module uses only those above it.
mod source;

mod host;
mod ir;

mod runtime;

mod bril;
mod imported;
mod rung;

mod analysis;

mod machine;
mod settings;

mod words;

mod events;

mod passes;

mod interp;
mod x86;

mod state;

mod narration;

mod pipeline;

mod options;

mod trace;

mod course;

mod tui;

mod cli;

#[cfg(any(test, fuzzing))]
mod robustness;
#[cfg(test)]
mod testing;

pub use cli::main;
#[cfg(fuzzing)]
pub use robustness::exercise;
