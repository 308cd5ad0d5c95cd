//! The few functions that compiled Rung calls, for printing, reading and trapping.
//!
//! A program only declares them, so that the stepper shows the student's code alone. They are
//! written in `runtime.ll`, which the back end compiles like anything else. The interpreter has its
//! own versions.

use strum::{Display, EnumString};

use crate::ir::{Func, Module, Name, Signature, Type, reader};
use crate::source::Source;

const TEXT: &str = include_str!("runtime.ll");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Routine {
    PrintInt,
    PrintBool,
    PrintStr,
    EndLine,
    /// This and the traps take the source line.
    Read,
    TrapDivide,
    TrapOverflow,
    TrapBounds,
    TrapAssert,
}

/// The exit status after a trap.
pub const TRAP_STATUS: u8 = 101;

impl Routine {
    /// The dot keeps it apart from every name that Rung or C can spell.
    pub fn symbol(self) -> String {
        format!("rung.{self}")
    }

    pub fn declared_by(module: &Module, func: Func) -> Option<Routine> {
        let Name::Text(name) = &module[func].name else { return None };
        let routine: Routine = name.strip_prefix("rung.")?.parse().ok()?;
        (!module.is_defined(func) && module[func].signature == routine.signature())
            .then_some(routine)
    }

    pub fn signature(self) -> Signature {
        let params = match self {
            Routine::EndLine => vec![],
            Routine::PrintBool => vec![Type::BOOL],
            Routine::PrintStr => vec![Type::Ptr],
            _ => vec![Type::I64],
        };
        let result = if self == Routine::Read { Type::I64 } else { Type::Void };
        Signature { result, params, variadic: false }
    }

    /// What the message says, if this is a trap.
    pub fn trap_reason(self) -> Option<&'static str> {
        match self {
            Routine::TrapDivide => Some("division by zero"),
            Routine::TrapOverflow => Some("division overflow"),
            Routine::TrapBounds => Some("index out of bounds"),
            Routine::TrapAssert => Some("assertion failed"),
            _ => None,
        }
    }
}

/// Whether the runtime, the code generator or the C start-up code relies on a symbol.
pub fn needs_symbol(name: &str) -> bool {
    let called = ["printf", "dprintf", "getchar", "fflush", "exit", "memcpy", "memmove", "memset"];
    let start_up =
        ["_start", "_init", "_fini", "_end", "_edata", "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_"];
    let reserved_by_c = ["__", "_IO_", "_ITM_"].iter().any(|prefix| name.starts_with(prefix));
    called.contains(&name) || start_up.contains(&name) || reserved_by_c
}

pub fn is_used_by(module: &Module) -> bool {
    module.functions().any(|func| Routine::declared_by(module, func).is_some())
}

pub fn module() -> Module {
    reader::read(&Source::new("runtime.ll", TEXT)).expect("the runtime is valid IR")
}

/// A printed module with the runtime's definitions in place of its declarations.
pub fn link(printed: &str) -> String {
    let is_declaration = |line: &str| line.starts_with("declare") && line.contains(" @rung.");
    let kept: String = printed.split_inclusive('\n').filter(|line| !is_declaration(line)).collect();
    if kept.len() == printed.len() { kept } else { format!("{}\n\n{TEXT}", kept.trim_end()) }
}
