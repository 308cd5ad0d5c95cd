//! Writes one function as assembler text, once every temporary has a register or a stack slot.

mod control;
mod frame;
mod operands;
mod operations;
mod order;
mod vectors;

use std::fmt::Write;

use indexmap::IndexSet;
use phistep_ir::source::{Line, Source, printable};
use phistep_ir::{Func, Module, Op, Symbol, Table};
use phistep_steps::Log;

pub use self::frame::Frame;
use crate::Symbols;
use crate::allocate::{Allocation, Assembly, Event};
use crate::machine::{Code, Label, MachineInst, Operation, Register};

/// Appends one instruction.
macro_rules! asm {
    ($writer:expr, $($text:tt)*) => {{
        let line = format!($($text)*);
        $writer.line(&line)
    }};
}
use asm;

/// Appends one scalar SSE instruction.
macro_rules! sse {
    ($writer:expr, $($text:tt)*) => {{
        let line = format!($($text)*);
        $writer.sse_line(&line)
    }};
}
use sse;

/// One function's assembly.
pub struct Written {
    pub text: String,
    /// The offset in the text at which each machine operation begins, with its position in the code.
    pub starts: Vec<(usize, usize)>,
    pub frame: Frame,
}

/// `number` distinguishes this function's labels from those of other functions.
pub fn function(
    symbols: &Symbols<'_>,
    func: Func,
    number: usize,
    code: &Code,
    allocation: &Allocation,
    source: Option<&Source>,
    log: &mut Log,
) -> Written {
    let frame = Frame::new(code, allocation);
    let (text, shortcuts, dispatchers, pool, vector_pool) = Default::default();
    let mut writer = Writer {
        symbols,
        number,
        code,
        allocation,
        frame,
        log,
        text,
        shortcuts,
        dispatchers,
        pool,
        vector_pool,
        position: 0,
        next: None,
    };
    writer.find_shortcuts();
    writer.find_dispatchers();
    let name = symbols.name(Symbol::Func(func));
    asm!(writer, ".balign {}", symbols.module[func].alignment.unwrap_or(1).max(16));
    let visibility = symbols.visibility(Symbol::Func(func));
    _ = write!(writer.text, "{visibility}\t.type {name}, @function\n{name}:\n");
    if let Some(line) = source
        .and_then(|it| it.place_of(symbols.module[func].span))
        .filter(|_| code.stops.is_some())
    {
        asm!(writer, ".loc {} {} 0 is_stmt 1", line.file_number, line.number);
    }
    asm!(writer, ".cfi_startproc");
    if has_landing_pads(symbols.module, func) {
        // 0x1b means that the address is encoded as a 32-bit relative offset.
        asm!(writer, ".cfi_personality 0x1b, .Lno_handler");
    }
    writer.prologue();
    // A stopping point moves to the next instruction that is actually emitted, if that is on the same source line.
    let mut stop = None;
    let mut last_line = None;
    let mut starts = Vec::new();
    let blocks = writer.blocks_in_order();
    let numbered = blocks.iter().enumerate();
    let positions =
        numbered.flat_map(|(at, block)| block.positions.clone().map(move |it| (at, it)));
    for (at, position) in positions.skip(1) {
        let (inst, start) = (&code.insts[position], writer.text.len());
        // The processor fetches code in aligned chunks, so it pays to align a loop, which is fetched many times.
        if blocks[at].starts_loop && position == blocks[at].positions.start {
            asm!(writer, ".p2align 4");
        }
        (writer.position, writer.next) = (position, blocks.get(at + 1).map(|block| block.label));
        starts.push((start, position));
        writer.step(inst);
        let Some(line) = writer.source_line(inst, source) else { continue };
        if code.stops.as_ref().is_some_and(|stops| stops.binary_search(&position).is_ok()) {
            stop = Some(line);
        }
        if writer.text.len() == start {
            continue;
        }
        let (is_stop, previous) = (stop.take() == Some(line), last_line.replace(line));
        let mut heading = String::new();
        if previous != Some(line) {
            _ = writeln!(heading, "\t# {line}: {}", excerpt(line.text()));
        }
        if code.stops.is_some() && (is_stop || previous != Some(line)) {
            let first = if previous.is_none() { "prologue_end " } else { "" };
            let (file, number) = (line.file_number, line.number);
            let is_statement = u8::from(is_stop || previous.is_none());
            _ = writeln!(heading, "\t.loc {file} {number} 0 {first}is_stmt {is_statement}");
        }
        writer.text.insert_str(start, &heading);
    }
    asm!(writer, ".cfi_endproc");
    asm!(writer, ".size {name}, .-{name}");
    writer.write_pool();
    writer.write_vector_pool();
    for block in
        symbols.module.addressed_blocks().filter(|&it| symbols.module.function_of(it) == func)
    {
        // Nothing jumps to a block that has no code, so any address will do for it.
        let entrance = code.addressed.iter().find(|&&(other, _)| other == block);
        let target = entrance.map_or(name.into(), |&(_, label)| writer.label(label));
        asm!(writer, ".set {}, {target}", symbols.block(block));
    }
    let Writer { text, frame, .. } = writer;
    log.note(|| Event::Written {
        func,
        frame_bytes: frame.bytes,
        saved: frame.saved[..].into(),
        text: Assembly::new(&text, &starts),
    });
    Written { text, starts, frame }
}

pub fn has_landing_pads(module: &Module, func: Func) -> bool {
    module.blocks(func).any(|block| matches!(module[module.terminator(block)].op, Op::Invoke(_)))
}

fn excerpt(line: &str) -> String {
    printable(&line.trim().chars().take(120).collect::<String>())
}

/// Where a temporary is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(Register),
    /// This many bytes from the frame pointer.
    Frame(i64),
    /// Like `Frame`, but with room for a whole vector register.
    VectorSlot(i64),
}

struct Writer<'a> {
    symbols: &'a Symbols<'a>,
    number: usize,
    code: &'a Code,
    allocation: &'a Allocation,
    frame: Frame,
    log: &'a mut Log,
    text: String,
    /// Where to jump instead, for a block whose copies all turned out to be redundant.
    shortcuts: Table<Label, Option<Label>>,
    /// The register, for a block that is nothing but a computed `goto` through it.
    dispatchers: Table<Label, Option<Register>>,
    /// The constants that are read from memory.
    pool: IndexSet<i64>,
    vector_pool: IndexSet<[u64; 4]>,
    /// The position of the instruction being written.
    position: usize,
    /// The block that will be written after the current one.
    next: Option<Label>,
}

impl Writer<'_> {
    fn line(&mut self, instruction: &str) {
        _ = writeln!(self.text, "\t{instruction}");
    }

    fn write_pool(&mut self) {
        if !self.pool.is_empty() {
            _ = writeln!(self.text, "\t.pushsection .rodata\n\t.balign 8\n{}:", self.pool_label());
            for bits in std::mem::take(&mut self.pool) {
                asm!(self, ".quad {bits:#x}");
            }
            asm!(self, ".popsection");
        }
    }

    fn source_line<'s>(&self, inst: &MachineInst, source: Option<&'s Source>) -> Option<Line<'s>> {
        let origin = inst.origin.filter(|_| !matches!(inst.op, Operation::Label(_)))?;
        source?.place_of(self.symbols.module[origin].span)
    }
}
