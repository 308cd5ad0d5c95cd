//! The front ends. Each turns the text of a program into IR that keeps its variables in memory.

pub mod bril;
pub mod imported;
pub mod rung;
