//! The front end of each language.

use phistep_analysis::{unset, verify};
use phistep_frontend::{bril, imported, rung};
use phistep_ir::{Diagnostic, Hints, Language, Module, Source, reader};
use phistep_steps::settings::Level;
use phistep_steps::{Log, Settings};

/// Runs the language's front end, which produces the stage `lowered`.
pub fn front_end(
    source: &Source,
    language: Language,
    settings: &Settings,
    compiler: imported::Compiler<'_>,
) -> Result<Module, Vec<Diagnostic>> {
    let written_in = |mut module: Module| {
        module.language = Some(language);
        module
    };
    let hints = if settings.level == Level::O2 { Hints::Keep } else { Hints::Drop };
    let read = match language {
        Language::Rung => return rung::compile(source, &mut Log::default()),
        Language::Bril => bril::compile(source, bril::Rigour::Plain),
        Language::Ll => reader::read_translated(source, &settings.target, hints, None),
        Language::C | Language::Cpp | Language::Rust => {
            imported::compile(source, &settings.target, hints, compiler)
        }
    };
    read.and_then(|module| verify(&module).map(|()| written_in(module)))
        .map_err(|mistake| vec![mistake])
}

/// Prepares a lowered program for execution. In Bril it is an error to read a variable that has no value, so a
/// program that may do so is lowered again with run-time checks.
pub fn for_running(lowered: Module, source: &Source, language: Language) -> Module {
    let may_fail = |func| unset::may_read_unset_variable(&lowered, func, source);
    if language == Language::Bril && lowered.definitions().any(may_fail) {
        return bril::compile(source, bril::Rigour::Guarded).expect("it has been lowered once");
    }
    lowered
}
