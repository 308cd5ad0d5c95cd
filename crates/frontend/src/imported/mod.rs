//! C, C++ and Rust, compiled by clang and rustc. We take their unoptimized IR, and map each instruction to its line
//! of the source.

mod debug_info;
mod lines;
mod locations;
mod rust;
mod types;

use phistep_ir::{Diagnostic, Hints, Module, Source, TargetOptions, reader};

use self::debug_info::DebugInfo;
use self::lines::Lines;
pub use self::locations::Locations;

/// `-O0` would mark every function as not to be optimized. `-O1` with the passes switched off gives the same plain
/// code without that mark. `-g` gives the line numbers, and says which variables are unsigned.
pub const CLANG_FLAGS: &str =
    "-S -emit-llvm -O1 -Xclang -disable-llvm-passes -g -fno-discard-value-names -o - -x";
/// Without `-Werror`, clang 15 would guess the type of a function that our headers lack.
pub const PORTABLE_CLANG_FLAGS: &str =
    "--target=x86_64-linux-gnu -fPIE -nostdlibinc -Werror=implicit-function-declaration";
/// Versions of clang differ in their default.
pub const CPP_STANDARD: &str = "-std=gnu++17";

/// The output of another compiler for a program.
#[derive(Clone)]
pub struct Translation {
    pub ir: String,
    pub is_rust: bool,
    /// Gives the text of a file that the IR names, such as a header, if it can be read.
    pub read: fn(&str) -> Option<String>,
}

/// Runs clang or rustc on a program.
pub type Compiler<'a> = &'a dyn Fn(&Source) -> Result<Translation, Diagnostic>;

/// Also records in `source` which other files the code comes from.
pub fn compile(
    source: &Source,
    target: &TargetOptions,
    hints: Hints,
    compiler: Compiler<'_>,
) -> Result<Module, Diagnostic> {
    let translation = compiler(source)?;
    let info = DebugInfo::of(&translation.ir);
    let lines = Lines::new(&translation.ir, &info, source, translation.read);
    let text = match translation.is_rust {
        true => rust::make_private(&translation.ir, &lines.origins, source),
        false => translation.ir.clone(),
    };
    let ir = Source::new("the compiler's output", text);
    let mut module =
        reader::read_translated(&ir, target, hints, Some(&|span| lines.origin(&ir, span)))?;
    if translation.is_rust {
        rust::give_variables_types(&mut module);
        module.reset_use_lists();
    } else {
        module.declared_types = types::declared(&translation.ir, &info, &module).into();
    }
    Ok(module)
}
