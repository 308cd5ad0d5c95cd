//! C, by way of clang. We take its unoptimized IR, and tie each instruction to its line of C.

mod lines;

use self::lines::Lines;
use crate::ir::{Module, reader};
use crate::source::{Diagnostic, Source};

/// Runs clang on a program, and gives its IR.
pub type Clang<'a> = &'a dyn Fn(&Source) -> Result<String, Diagnostic>;

pub fn compile(source: &Source, clang: Clang<'_>) -> Result<Module, Diagnostic> {
    let ir = Source::new("clang's output", &clang(source)?);
    let lines = Lines::new(&ir, source);
    reader::read_translated(&ir, &|span| lines.origin(span))
}
