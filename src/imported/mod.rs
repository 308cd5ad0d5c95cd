//! C, C++ and Rust, by way of clang and rustc. We take their unoptimized IR, and tie each instruction
//! to its line of the source.

mod lines;
mod rust;

use self::lines::Lines;
use crate::ir::{Module, TargetOptions, reader};
use crate::source::{Diagnostic, Source};

/// What another compiler has made of a program.
pub struct Translation {
    pub ir: String,
    pub is_rust: bool,
    /// Gives the text of a file that the IR names, such as a header, if it can be had.
    pub read: fn(&str) -> Option<String>,
}

/// Runs clang or rustc on a program.
pub type Compiler<'a> = &'a dyn Fn(&Source) -> Result<Translation, Diagnostic>;

/// `source` learns which other files the code comes from.
pub fn compile(
    source: &Source,
    target: &TargetOptions,
    compiler: Compiler<'_>,
) -> Result<Module, Diagnostic> {
    let mut translation = compiler(source)?;
    if translation.is_rust {
        rust::make_private(&mut translation);
    }
    let ir = Source::new("the compiler's output", translation.ir);
    let lines = Lines::new(&ir, source, translation.read);
    let mut module = reader::read_translated(&ir, target, &|span| lines.origin(span))?;
    if translation.is_rust {
        rust::give_variables_types(&mut module);
        module.reset_use_lists();
    }
    Ok(module)
}
