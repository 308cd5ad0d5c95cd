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
    let mut writer = Writer {
        symbols,
        number,
        code,
        allocation,
        frame,
        log,
        text,
        shortcuts,
        position: 0,
        depth: 0,
    };
    writer.find_shortcuts();
    let name = symbols.name(Symbol::Func(func));
    _ = write!(
        writer.text,
        "{}\t.type {name}, @function\n{name}:\n",
        symbols.visibility(Symbol::Func(func))
    );
    if let Some(line) =
        source.and_then(|it| it.line_of(symbols.module[func].span)).filter(|_| code.stops.is_some())
    {
        asm!(writer, ".loc 1 {line} 0 is_stmt 1");
    }
    writer.prologue();
    // A stop waits for the first instruction that is really written, if that is on its line.
    let mut stop = None;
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
        let (Some(source), Some(line)) = (source, writer.source_line(inst, source)) else {
            continue;
        };
        if code.stops.as_ref().is_some_and(|stops| stops.binary_search(&position).is_ok()) {
            stop = Some(line);
        }
        if writer.text.len() == start {
            continue;
        }
        let (is_stop, previous) = (stop.take() == Some(line), last_line.replace(line));
        let mut heading = String::new();
        if previous != Some(line) {
            _ = writeln!(heading, "\t# line {line}: {}", excerpt(source.line(line)));
        }
        if code.stops.is_some() && (is_stop || previous != Some(line)) {
            let first = if previous.is_none() { "prologue_end " } else { "" };
            _ = writeln!(
                heading,
                "\t.loc 1 {line} 0 {first}is_stmt {}",
                u8::from(is_stop || previous.is_none())
            );
        }
        writer.text.insert_str(start, &heading);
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
    /// How many loops are around it.
    depth: u32,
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
