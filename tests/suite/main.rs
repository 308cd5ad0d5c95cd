//! The tests that drive the real binary. Those that are long, or need LLVM 22, are ignored by default.

mod asking;
mod behaviour;
mod commands;
mod course;
mod csmith;
mod division;
mod explanations;
mod generator;
mod ir_generator;
mod languages;
mod layers;
mod limits;
mod llvm;
mod nothing_dropped;
mod orders;
mod pages;
mod passes;
mod real_programs;
mod released;
mod run_lines;
mod shapes;
mod sharp;
mod snapshots;
mod support;
mod terminal;
