//! The tests that drive the real binary. Those in `llvm` need LLVM 22, and are ignored by default.

mod behaviour;
mod commands;
mod course;
mod csmith;
mod division;
mod explanations;
mod generator;
mod ir_generator;
mod limits;
mod llvm;
mod pages;
mod passes;
mod real_programs;
mod released;
mod shapes;
mod snapshots;
mod support;
mod terminal;
