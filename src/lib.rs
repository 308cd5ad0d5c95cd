//! phistep is an optimizing compiler that can be stopped at every decision and run backward.
//!
//! The product is the `phistep` command. This package holds all the code that touches the operating system: the
//! command line, the terminal and the exported page. The compiler is in `crates/`; docs/architecture.md has the map.

mod cli;
mod page;
#[cfg(any(test, fuzzing))]
mod robustness;
mod terminal;

pub use cli::{System, main};
use include_dir::{Dir, include_dir};
#[cfg(fuzzing)]
pub use robustness::exercise;

/// The built-in lessons and homework.
pub static LESSONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/lessons");
static SAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/samples");
