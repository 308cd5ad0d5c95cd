//! Rung, the source language: text is parsed to a tree, checked into a typed tree, and lowered to
//! IR in which every variable lives in memory.

mod ast;
mod checker;
pub mod lower;
mod outline;
mod parser;
mod typed;

use phistep_ir::{Diagnostic, Module, Source};
use phistep_steps::Log;

/// The steps of lowering are reported to `log`.
pub fn compile(source: &Source, log: &mut Log) -> Result<Module, Vec<Diagnostic>> {
    let declarations = parser::parse(source.text()).map_err(|mistake| vec![mistake])?;
    Ok(lower::lower(&checker::check(&declarations)?, source, log))
}

/// Warnings about code that compiles, but is almost certainly not what was meant.
pub fn warnings(source: &Source) -> Vec<Diagnostic> {
    parser::habits::formats_in(source.text())
}

/// The syntax tree, as indented text.
pub fn syntax_tree(source: &Source) -> Result<String, Diagnostic> {
    Ok(outline::print(&parser::parse(source.text())?, source))
}
