//! The back end: position-independent x86-64 for the System V ABI, as GNU assembler text.
//!
//! [`select`] turns the IR into machine code on temporaries; [`allocate`] gives each a register or a
//! place on the stack; and [`emit`] writes the text. None of them edits the IR.

pub mod allocate;
mod data;
mod emit;
pub mod lines;
pub mod machine;
pub mod map;
pub mod moves;
mod sections;
pub mod select;
mod support;
mod symbols;

use phistep_analysis::Analyses;
use phistep_ir::{Diagnostic, Func, Module, Source, runtime};
use phistep_steps::{Context, Log, Settings};

use self::allocate::Event;
use self::lines::Atoms;
use self::machine::Code;
use self::map::FunctionMap;
use self::symbols::Symbols;
use crate::allocate::Assembly;

/// The results that the back end's passes hand to each other.
#[derive(Clone, Default)]
pub struct BackEnd {
    atoms: Option<Atoms>,
    code: Vec<(Func, Code)>,
    pub assembly: String,
    /// Set this before the back end runs, to get a map of each of the program's own functions.
    pub maps: Option<Vec<FunctionMap>>,
}

impl BackEnd {
    /// Call this before any pass has run, since line tables need to see the unoptimized program.
    pub fn new(context: &Context<'_>) -> BackEnd {
        let wants_atoms = context.settings.line_tables && !context.settings.stops_at_every_line;
        let atoms = wants_atoms.then(|| Atoms::of(&context.module));
        BackEnd { atoms, code: Vec::new(), assembly: String::new(), maps: None }
    }
}

/// Allocates registers and writes the whole file, with the runtime if the module calls it.
fn assemble(
    module: &Module,
    functions: &[(Func, Code)],
    source: &Source,
    settings: &Settings,
    log: &mut Log,
    maps: Option<&mut Vec<FunctionMap>>,
) -> Result<String, Diagnostic> {
    let runtime = runtime::module_for(module);
    // A Rung program's symbols are hidden. Otherwise a Rung function called `malloc` would replace the C library's.
    let symbols = Symbols::new(module, "", runtime.is_some());
    let mut text = write_module(&symbols, functions, Some(source), settings, log, maps)?;
    if let Some(runtime) = runtime {
        let quiet = &mut Log::default();
        text += "\n# The Rung runtime\n";
        let symbols = Symbols::new(&runtime, "r", false);
        let routines = select::module(&runtime, &Analyses::default(), settings, quiet)?;
        text += &write_module(&symbols, &routines, None, settings, quiet, None)?;
    }
    text += "\n\t.section .note.GNU-stack,\"\",@progbits\n";
    log.note(|| Event::Assembly(Assembly::new(&text, &[])));
    Ok(text)
}

fn write_module(
    symbols: &Symbols<'_>,
    functions: &[(Func, Code)],
    source: Option<&Source>,
    settings: &Settings,
    log: &mut Log,
    mut maps: Option<&mut Vec<FunctionMap>>,
) -> Result<String, Diagnostic> {
    let mut text = String::new();
    if let Some(source) = source.filter(|_| functions.iter().any(|(_, code)| code.stops.is_some()))
    {
        for (file, number) in source.files().zip(1..) {
            text += &format!("\t.file {number} \"{}\"\n", data::escaped(file.name().as_bytes()));
        }
    }
    let mut current = String::new();
    for (number, (func, code)) in functions.iter().enumerate() {
        let allocation = allocate::function(symbols.module, *func, code, settings, log)?;
        let section = sections::of_function(&symbols.module[*func], source.is_none());
        if section != current {
            text += &format!("\t{section}\n");
            current = section;
        }
        text += "\n";
        let written = emit::function(symbols, *func, number, code, &allocation, source, log);
        if let Some(maps) = &mut maps {
            maps.push(FunctionMap::new(*func, code, allocation, &written, text.len()));
        }
        text += &written.text;
    }
    if functions.iter().any(|(func, _)| emit::has_landing_pads(symbols.module, *func)) {
        text += support::NO_HANDLER;
    }
    Ok(text + &data::globals(symbols))
}
