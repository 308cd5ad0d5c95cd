//! The tests that drive the real binary. Those in `llvm` need LLVM 22, and are ignored by default.

mod behaviour;
mod commands;
mod generator;
mod llvm;
mod snapshots;
mod support;
mod terminal;
