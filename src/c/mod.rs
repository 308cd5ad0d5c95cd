//! C, by way of clang. We take its unoptimized IR, and tie each instruction to its line of C.

mod clang;
mod lines;

use std::ffi::OsString;
use std::path::Path;

use self::lines::Lines;
use crate::ir::{Module, reader};
use crate::source::{Diagnostic, Source};

/// How to run clang.
#[derive(Clone, Default)]
pub struct Invocation {
    /// Where the source is. Without a file, clang is given the text.
    pub file: Option<Box<Path>>,
    pub arguments: Vec<OsString>,
    /// Its messages go into our diagnostic instead of to standard error.
    pub quiet: bool,
}

pub fn compile(source: &Source, invocation: &Invocation) -> Result<Module, Diagnostic> {
    let ir = Source::new("clang's output", &clang::run(source, invocation)?);
    let lines = Lines::new(&ir, source);
    reader::read_translated(&ir, &|span| lines.origin(span))
}
