//! Writes one function as assembler text, once every temporary has its place.

mod control;
mod frame;
mod operands;
mod operations;

use std::fmt::Write;

use self::frame::Frame;
use super::Symbols;
use super::allocate::Allocation;
use crate::events::Log;
use crate::events::backend::Event;
use crate::ir::{Func, Symbol, Table};
use crate::machine::{Code, Label, MachineInst, Operation, Register};
use crate::source::{Source, printable};

/// Appends one instruction.
macro_rules! asm {
    ($writer:expr, $($text:tt)*) => {{
        let line = format!($($text)*);
        $writer.line(&line)
    }};
}
use asm;

/// `number` keeps this function's labels apart from the others'.
pub fn function(
    symbols: &Symbols<'_>,
    func: Func,
    number: usize,
    code: &Code,
    allocation: &Allocation,
    source: Option<&Source>,
    log: &mut Log,
) -> String {
    let frame = Frame::new(code, allocation);
    let (text, shortcuts) = Default::default();
    let mut writer =
        Writer { symbols, number, code, allocation, frame, log, text, shortcuts, position: 0 };
    writer.find_shortcuts();
    let name = symbols.name(Symbol::Func(func));
    _ = write!(
        writer.text,
        "{}\t.type {name}, @function\n{name}:\n",
        symbols.visibility(Symbol::Func(func))
    );
    writer.prologue();
    let (mut last_line, mut skipping) = (None, false);
    for (position, inst) in code.insts.iter().enumerate().skip(1) {
        if let Operation::Label(label) = inst.op {
            skipping = writer.shortcuts[label].is_some();
        }
        let start = writer.text.len();
        writer.position = position;
        if !skipping {
            writer.instruction(inst);
        }
        let line = writer.source_line(inst, source).filter(|_| writer.text.len() > start);
        if let (Some(source), Some(number)) = (source, line.filter(|_| line != last_line)) {
            writer.text.insert_str(
                start,
                &format!("\t# line {number}: {}\n", excerpt(source.line(number))),
            );
            last_line = line;
        }
    }
    asm!(writer, ".size {name}, .-{name}");
    let Writer { text, frame, .. } = writer;
    log.note(|| Event::Written {
        func,
        frame_bytes: frame.bytes,
        saved: frame.saved.into(),
        text: text.as_str().into(),
    });
    text
}

fn excerpt(line: &str) -> String {
    printable(&line.trim().chars().take(120).collect::<String>())
}

/// Where a temporary is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Location {
    Register(Register),
    /// This many bytes from the frame pointer.
    Frame(i64),
}

struct Writer<'a> {
    symbols: &'a Symbols<'a>,
    number: usize,
    code: &'a Code,
    allocation: &'a Allocation,
    frame: Frame,
    log: &'a mut Log,
    text: String,
    /// Where to jump instead, for an edge whose copies all turned out to be needless.
    shortcuts: Table<Label, Option<Label>>,
    /// Of the instruction being written.
    position: usize,
}

impl Writer<'_> {
    fn line(&mut self, instruction: &str) {
        _ = writeln!(self.text, "\t{instruction}");
    }

    fn source_line(&self, inst: &MachineInst, source: Option<&Source>) -> Option<usize> {
        let origin = inst.origin.filter(|_| !matches!(inst.op, Operation::Label(_)))?;
        source?.line_of(self.symbols.module[origin].span)
    }
}
