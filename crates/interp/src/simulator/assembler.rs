//! Does the work of the assembler, the linker and the loader, in two passes.
//!
//! The first pass finds the size of each section, and the place of each label in its section. Then every symbol gets
//! an address, so that the second pass can write the data and read the instructions.
//!
//! All the constants form one object in memory, and all the variables another. Instructions are not encoded as bytes.
//! Their addresses follow those of the constants, so that a table of 32-bit offsets can reach them.

use indexmap::IndexMap;
use phistep_ir::Type;

use super::expressions::{Symbols, bytes_of, split_operands, symbols_in};
use super::instruction::{Instruction, Operation};
use super::support::Import;
use crate::library::STREAMS;
use crate::memory::{Kind, Memory};
use crate::{Step, Stop};

/// The position of the instruction that a function returns to, if the library called it.
pub const RETURN_TO_LIBRARY: usize = 0;
/// The distance between the addresses of two instructions. Every function is aligned at least that well.
const SPACING: u64 = 16;
/// The code starts on a multiple of this, after a gap that catches an access just past the constants.
const CODE_ALIGNMENT: u64 = 1 << 20;

pub struct Program {
    pub code: Vec<Instruction>,
    /// Where each instruction came from.
    pub origins: Vec<Origin>,
    code_start: u64,
    pub main: u64,
    pub constructors: Vec<u64>,
    pub destructors: Vec<u64>,
}

#[derive(Clone, Default)]
pub struct Origin {
    /// Empty for an instruction that is not in the text.
    pub text: String,
    pub source_line: Option<usize>,
    /// Where the instruction's line starts in the text.
    pub offset: Option<usize>,
    /// The symbol that this instruction stands for, if neither the program nor the library defines that.
    missing: Option<String>,
}

impl Program {
    pub fn address_of(&self, position: usize) -> u64 {
        self.code_start + SPACING * position as u64
    }

    #[inline(always)]
    pub fn position_of(&self, address: u64) -> Option<usize> {
        let offset = address.wrapping_sub(self.code_start);
        let is_valid = offset.is_multiple_of(SPACING) && offset / SPACING < self.code.len() as u64;
        is_valid.then_some((offset / SPACING) as usize)
    }

    pub fn missing_at(&self, address: u64) -> Option<&str> {
        self.origins[self.position_of(address / SPACING * SPACING)?].missing.as_deref()
    }

    fn add(&mut self, operation: Operation, missing: Option<String>) -> u64 {
        self.code.push(Instruction::without_operands(operation));
        self.origins.push(Origin { missing, ..Origin::default() });
        self.address_of(self.code.len() - 1)
    }
}

pub fn assemble(text: &str, memory: &mut Memory) -> Step<Program> {
    let mut outline = Outline::default();
    // The first instruction is not in the text. It becomes `ReturnToLibrary`.
    outline.code.push(PADDING);
    for line in text.split_terminator('\n') {
        outline.read_line(line).ok_or_else(|| unsupported(line))?;
        outline.offset += line.len() + 1;
    }
    // The last function must not run on into the library.
    outline.code.push(PADDING);

    // Address 0 belongs to no object.
    memory.add(Kind::Gone);
    let (constants, constant_bytes) = outline.place_sections(Contents::Constants, memory)?;
    outline.place_sections(Contents::Variables, memory)?;
    let mut program = Program {
        code: vec![Instruction::without_operands(Operation::ReturnToLibrary); outline.code.len()],
        origins: vec![Origin::default(); outline.code.len()],
        code_start: (constants + constant_bytes).next_multiple_of(CODE_ALIGNMENT) + CODE_ALIGNMENT,
        main: 0,
        constructors: Vec::new(),
        destructors: Vec::new(),
    };
    let symbols = outline.link(&mut program, memory)?;

    for section in outline.sections.values() {
        section.write(&symbols, memory)?;
    }
    memory.protect(constants);
    for (position, &Line { text, source_line, offset }) in outline.code.iter().enumerate().skip(1) {
        program.code[position] =
            Instruction::read(text, &symbols).ok_or_else(|| unsupported(text))?;
        program.origins[position] =
            Origin { text: text.into(), source_line, offset, missing: None };
    }
    program.main = symbols.evaluate("main").unwrap_or(0);
    program.constructors = outline.functions_in(".init_array", memory)?;
    program.destructors = outline.functions_in(".fini_array", memory)?;
    Ok(program)
}

fn unsupported(line: &str) -> Stop {
    let line = line.trim();
    Stop::Unsupported(if line.starts_with('v') {
        format!("the simulator has no AVX instructions, such as `{line}`; leave out --target-cpu")
    } else {
        format!("the simulator does not support `{line}`")
    })
}

/// What the first pass finds.
#[derive(Default)]
struct Outline<'a> {
    /// The instructions of all the sections of code.
    code: Vec<Line<'a>>,
    sections: IndexMap<&'a str, Section<'a>>,
    code_labels: Vec<(&'a str, usize)>,
    /// The symbols that `.set` defines, with their expressions.
    aliases: Vec<(&'a str, &'a str)>,
    /// A weak symbol that nothing defines has the address 0.
    weak: Vec<&'a str>,
    /// The position in `sections` of the current section, and of those that `.popsection` will return to.
    current: Vec<usize>,
    source_line: Option<usize>,
    /// Where the line that is being read starts in the text.
    offset: usize,
}

/// An instruction, before it is read.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    source_line: Option<usize>,
    offset: Option<usize>,
}

const PADDING: Line<'static> = Line { text: "ud2", source_line: None, offset: None };

#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Code,
    Constants,
    Variables,
}

struct Section<'a> {
    contents: Contents,
    address: u64,
    size: u64,
    alignment: u64,
    /// The labels and the data, by their offsets.
    labels: Vec<(u64, &'a str)>,
    data: Vec<(u64, Datum<'a>)>,
}

enum Datum<'a> {
    Bytes(Vec<u8>),
    Number { bits: u8, expression: &'a str },
}

/// The first pass.
impl<'a> Outline<'a> {
    fn read_line(&mut self, line: &'a str) -> Option<()> {
        let text = line.trim();
        if let Some(comment) = text.strip_prefix("# line ") {
            self.source_line = comment.split_once(':').and_then(|(number, _)| number.parse().ok());
        } else if text.is_empty() || text.starts_with('#') {
            // Other comments say nothing that is needed here.
        } else if let Some(label) = text.strip_suffix(':') {
            let section = &mut self.sections[*self.current.last()?];
            match section.contents {
                Contents::Code => self.code_labels.push((label, self.code.len())),
                _ => section.labels.push((section.size, label)),
            }
        } else if text.starts_with('.') {
            let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
            self.read_directive(name, rest)?;
        } else {
            self.code.push(Line { text, source_line: self.source_line, offset: Some(self.offset) });
        }
        Some(())
    }

    fn read_directive(&mut self, name: &'a str, rest: &'a str) -> Option<()> {
        match name {
            ".text" | ".data" | ".bss" => self.current = vec![self.section(name)?],
            ".section" => self.current = vec![self.section(rest)?],
            ".pushsection" => {
                let section = self.section(rest)?;
                self.current.push(section);
            }
            ".popsection" => _ = self.current.pop(),
            ".set" => {
                let [alias, expression] = split_operands(rest)[..] else { return None };
                self.aliases.push((alias, expression));
            }
            ".weak" => self.weak.push(rest),
            ".cfi_startproc" => self.source_line = None,
            ".type" if rest.ends_with("@gnu_indirect_function") => return None,
            // These are for the linker, the debugger and the speed of a real processor.
            ".globl" | ".hidden" | ".protected" | ".type" | ".size" | ".file" | ".loc"
            | ".p2align" => {}
            _ if name.starts_with(".cfi_") => {}
            _ => self.read_data(name, rest)?,
        }
        Some(())
    }

    /// Finds or makes the section that a directive names.
    fn section(&mut self, operands: &'a str) -> Option<usize> {
        let operands = split_operands(operands);
        let (name, permissions) = (operands.first()?.trim_matches('"'), operands.get(1));
        let may = |letter| permissions.is_some_and(|it| it.contains(letter));
        let contents = match name {
            _ if name == ".text" || may('x') => Contents::Code,
            ".data.rel.ro" => Contents::Constants,
            _ if name == ".data" || name == ".bss" || may('w') => Contents::Variables,
            _ => Contents::Constants,
        };
        let entry = self.sections.entry(name);
        let (position, labels, data) = (entry.index(), Vec::new(), Vec::new());
        entry.or_insert(Section { contents, address: 0, size: 0, alignment: 1, labels, data });
        Some(position)
    }

    fn read_data(&mut self, directive: &str, rest: &'a str) -> Option<()> {
        let section = &mut self.sections[*self.current.last()?];
        match directive {
            ".balign" if section.contents == Contents::Code => {
                let instructions =
                    rest.parse::<u64>().ok()?.clamp(SPACING, CODE_ALIGNMENT) / SPACING;
                let length = self.code.len().next_multiple_of(instructions as usize);
                self.code.resize(length, PADDING);
            }
            _ if section.contents == Contents::Code => return None,
            ".balign" => {
                let alignment = rest.parse().ok()?;
                section.size = section.size.checked_next_multiple_of(alignment)?;
                section.alignment = section.alignment.max(alignment);
            }
            ".zero" => section.size = section.size.checked_add(rest.parse().ok()?)?,
            ".ascii" => {
                let (offset, bytes) = (section.size, bytes_of(rest)?);
                section.size += bytes.len() as u64;
                section.data.push((offset, Datum::Bytes(bytes)));
            }
            _ => {
                let names = [".byte", ".short", ".long", ".quad"];
                let bits = 8 << names.iter().position(|&name| name == directive)?;
                for expression in split_operands(rest) {
                    section.data.push((section.size, Datum::Number { bits, expression }));
                    section.size += u64::from(bits / 8);
                }
            }
        }
        Some(())
    }
}

/// Giving everything an address.
impl<'a> Outline<'a> {
    /// Puts the sections with these contents in one new object, and returns its address and its size.
    fn place_sections(&mut self, contents: Contents, memory: &mut Memory) -> Step<(u64, u64)> {
        let mut sections =
            Vec::from_iter(self.sections.values_mut().filter(|it| it.contents == contents));
        let mut size = 0_u64;
        for section in &mut sections {
            section.address = size.next_multiple_of(section.alignment);
            size = section.address + section.size;
        }
        let start = memory.allocate(size)?;
        for section in sections {
            section.address += start;
        }
        Ok((start, size))
    }

    fn link(&self, program: &mut Program, memory: &mut Memory) -> Step<Symbols<'a>> {
        let mut symbols = Symbols::default();
        let mut mentions = Vec::from_iter(self.aliases.iter().map(|&(_, expression)| expression));
        for &(label, position) in &self.code_labels {
            symbols.0.insert(label, program.address_of(position));
        }
        for section in self.sections.values() {
            symbols
                .0
                .extend(section.labels.iter().map(|&(at, label)| (label, section.address + at)));
            for (_, datum) in &section.data {
                if let Datum::Number { expression, .. } = datum {
                    mentions.push(expression);
                }
            }
        }
        for Line { text, .. } in &self.code {
            mentions.extend(text.split_once(' ').map(|(_, operands)| operands));
        }
        // An alias counts as defined, although its value must wait for the imports.
        symbols.0.extend(self.aliases.iter().map(|&(alias, _)| (alias, 0)));
        for name in mentions.into_iter().flat_map(symbols_in) {
            if !symbols.0.contains_key(name) {
                symbols.0.insert(name, self.import(name.trim_matches('"'), program, memory)?);
            }
        }
        // An alias may be defined by another, so this repeats until none changes. Without a cycle, each round
        // completes at least one.
        for _ in 0..self.aliases.len() {
            let mut has_changed = false;
            for &(alias, expression) in &self.aliases {
                let address =
                    symbols.evaluate(expression).ok_or_else(|| unsupported(expression))?;
                has_changed |= symbols.0.insert(alias, address) != Some(address);
            }
            if !has_changed {
                break;
            }
        }
        Ok(symbols)
    }

    /// The address of a symbol that the text does not define.
    fn import(&self, name: &str, program: &mut Program, memory: &mut Memory) -> Step<u64> {
        let section = |prefix| self.sections.get(name.strip_prefix(prefix)?);
        Ok(match Import::named(name) {
            _ if let Some(section) = section("__start_") => section.address,
            _ if let Some(section) = section("__stop_") => section.address + section.size,
            _ if let Some(&(.., stream)) = STREAMS.iter().find(|stream| stream.0 == name) => {
                let address = memory.allocate(8)?;
                memory.store(address, Type::Ptr, stream)?;
                address
            }
            Import::Missing if self.weak.contains(&name) => 0,
            Import::Missing => program.add(Operation::Library(Import::Missing), Some(name.into())),
            import => program.add(Operation::Library(import), None),
        })
    }

    /// The functions that are listed in a section. Its parts with a priority in their name come first, in order.
    fn functions_in(&self, list: &str, memory: &Memory) -> Step<Vec<u64>> {
        let mut parts =
            Vec::from_iter(self.sections.iter().filter(|(name, _)| name.starts_with(list)));
        parts.sort_by_key(|&(&name, _)| (name == list, name));
        let mut functions = Vec::new();
        for (_, section) in parts {
            for address in (section.address..section.address + section.size).step_by(8) {
                functions.push(memory.load(address, Type::Ptr)?);
            }
        }
        Ok(functions)
    }
}

impl Section<'_> {
    fn write(&self, symbols: &Symbols<'_>, memory: &mut Memory) -> Step<()> {
        for (offset, datum) in &self.data {
            let address = self.address + offset;
            match *datum {
                Datum::Bytes(ref bytes) => {
                    memory.write(address, bytes.len() as u64)?.copy_from_slice(bytes)
                }
                Datum::Number { bits, expression } => {
                    // Variables are too far from constants for a 32-bit offset between them.
                    let fits =
                        |&number: &u64| bits == 64 || matches!(number as i64 >> bits, -1 | 0);
                    let number = symbols.evaluate(expression).filter(fits);
                    memory.store(
                        address,
                        Type::Int(bits),
                        number.ok_or_else(|| unsupported(expression))?,
                    )?;
                }
            }
        }
        Ok(())
    }
}
