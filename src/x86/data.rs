//! Writes the global variables.

use std::fmt::Write;

use super::Symbols;
use crate::analysis::references;
use crate::ir::{Constant, Contents, Global, Linkage, Symbol, evaluate};

pub fn globals(symbols: &Symbols<'_>) -> String {
    let module = symbols.module;
    let mut text = String::new();
    for symbol in references::symbols(module) {
        match symbol {
            Symbol::Global(global)
                if let Some(value) =
                    module[global].initializer.filter(|_| module.provides(symbol)) =>
            {
                variable(symbols, global, value, &mut text)
            }
            _ if module.linkage_of(symbol) == Linkage::ExternWeak => {
                text += &symbols.visibility(symbol)
            }
            _ => {}
        }
    }
    text
}

fn variable(symbols: &Symbols<'_>, global: Global, value: Constant, text: &mut String) {
    let (module, symbol) = (symbols.module, Symbol::Global(global));
    let (variable, name) = (&module[global], symbols.name(symbol));
    let size = module.types().size(variable.ty);
    let (contents, is_zero) = contents(symbols, value, size);
    let mut holds_addresses = false;
    evaluate::for_each_scalar(module, value, 0, &mut |_, scalar| {
        holds_addresses |= scalar.relocation().is_some()
    });
    let section = match (variable.constant, holds_addresses) {
        // The loader must write the addresses in before it makes this read-only.
        (true, true) => ".section .data.rel.ro,\"aw\"",
        (true, false) => ".section .rodata",
        (false, _) if is_zero => ".bss",
        (false, _) => ".data",
    };
    _ = write!(text, "\n\t{section}\n{}", symbols.visibility(symbol));
    let alignment = variable.alignment.unwrap_or(module.types().alignment(variable.ty));
    if alignment > 1 {
        _ = writeln!(text, "\t.balign {alignment}");
    }
    if !variable.linkage.is_local() {
        _ = write!(text, "\t.type {name}, @object\n\t.size {name}, {size}\n");
    }
    _ = write!(text, "{name}:\n{contents}");
}

/// The directives for a constant, and whether all its bytes are zero.
fn contents(symbols: &Symbols<'_>, value: Constant, size: u64) -> (String, bool) {
    let module = symbols.module;
    if let Constant::Composite(id) = value
        && let Contents::Bytes(bytes) = &module[id].contents
    {
        return (format!("\t.ascii \"{}\"\n", escaped(bytes)), false);
    }
    let (mut text, mut written) = (String::new(), 0);
    evaluate::for_each_scalar(module, value, 0, &mut |offset, scalar| {
        let operand = match scalar.relocation() {
            Some((symbol, 0)) => symbols.name(symbol).to_string(),
            Some((symbol, offset)) => format!("{}{offset:+}", symbols.name(symbol)),
            None if let Constant::Relative { target, offset, table } = scalar => {
                format!("{}{offset:+}-{}", symbols.name(target), symbols.name(table))
            }
            None if let Some(bits @ 1..) = scalar.bits() => (bits as i64).to_string(),
            None => return,
        };
        if offset > written {
            _ = writeln!(text, "\t.zero {}", offset - written);
        }
        let bytes = module.types().size(module.type_of_constant(scalar));
        _ = writeln!(
            text,
            "\t.{} {operand}",
            ["byte", "short", "long", "quad"][bytes.ilog2() as usize]
        );
        written = offset + bytes;
    });
    if size > written {
        _ = writeln!(text, "\t.zero {}", size - written);
    }
    (text, written == 0)
}

/// Bytes as they stand between the assembler's quotes.
pub fn escaped(bytes: &[u8]) -> String {
    let spelt = |&byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    bytes.iter().map(spelt).collect()
}
