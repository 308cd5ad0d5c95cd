//! Prints the IR in LLVM's notation.

mod declaration;
mod dot;
mod hints;
mod instruction;
mod operand;
mod textbook;

use crate::Inst;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fmt::{self, Display, Write};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub use self::dot::{Notes, dot};
pub use self::textbook::{SUBSCRIPTS, Subscripts, formula, subscripted};
use crate::ids::{Table, ValueTable};
use crate::names::Escaped;
use crate::{Block, Func, Module, Name, Type, Value};

/// The whole module, as text that LLVM and our reader accept. `comment` may add a comment to each instruction.
pub fn print(module: &Module, comment: impl Fn(&Printer<'_>, Inst) -> Option<String>) -> String {
    let mut printer = Printer::renumbering(module);
    // A global may hold the address of a block, so all are numbered before anything is printed.
    for func in module.functions() {
        printer.enter(func);
    }
    let mut body = String::new();
    _ = printer.symbols(&mut body, &comment);

    let mut text = String::new();
    for (key, stated) in
        [("datalayout", &module.target.data_layout), ("triple", &module.target.triple)]
    {
        if let Some(stated) = stated {
            _ = writeln!(text, "target {key} = \"{}\"", Escaped(stated.as_bytes()));
        }
    }
    for line in &module.extras.assembly {
        _ = writeln!(text, "module asm \"{}\"", Escaped(line));
    }
    let mut sections = vec![text, printer.type_definitions()];
    sections.retain(|section| !section.is_empty());
    if sections.is_empty() || !body.is_empty() {
        sections.push(String::new());
    }
    body.insert_str(0, &sections.join("\n"));
    body
}

/// How much of LLVM's notation to write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// The complete notation.
    Exact,
    /// Types, but no attributes or alignments.
    Typed,
    /// Only operations and operands, for narrow panes and for sentences.
    Brief,
}

/// Something that LLVM numbers if it has no name.
enum Numbered {
    Value(Value),
    Block(Block),
}

pub struct Printer<'a> {
    pub module: &'a Module,
    detail: Detail,
    /// Overrides for the numbers that unnamed values and blocks carry.
    value_numbers: ValueTable<Name>,
    block_numbers: Table<Block, Name>,
    /// If this is set, the printer uses the textbook's notation.
    subscripts: Option<&'a Subscripts>,
    /// Names to show for some instructions, instead of their own.
    names: Option<&'a FxHashMap<Inst, Name>>,
    /// The named types that have been printed, and so need a definition.
    mentioned: RefCell<IndexSet<Type, FxBuildHasher>>,
    /// The metadata nodes that hints have referred to, which need a definition too.
    nodes: RefCell<IndexSet<hints::Node, FxBuildHasher>>,
}

impl<'a> Printer<'a> {
    /// A printer that keeps each unnamed value's own number, however the code around it changes.
    pub fn new(module: &'a Module, detail: Detail) -> Printer<'a> {
        Printer {
            module,
            detail,
            value_numbers: ValueTable::default(),
            block_numbers: Table::default(),
            subscripts: None,
            names: None,
            mentioned: RefCell::default(),
            nodes: RefCell::default(),
        }
    }

    pub fn with_subscripts(self, subscripts: Option<&'a Subscripts>) -> Printer<'a> {
        Printer { subscripts, ..self }
    }

    pub fn with_names(self, names: &'a FxHashMap<Inst, Name>) -> Printer<'a> {
        Printer { names: Some(names), ..self }
    }

    /// A printer that numbers unnamed things consecutively, as LLVM's does. Call
    /// [`enter`](Self::enter) before printing any part of a function.
    pub fn renumbering(module: &'a Module) -> Printer<'a> {
        let mut printer = Printer::new(module, Detail::Exact);
        let symbols = module.globals().map(Value::from).chain(module.functions().map(Value::from));
        printer.number(symbols.map(Numbered::Value));
        printer
    }

    pub fn enter(&mut self, func: Func) {
        let module = self.module;
        let params = module.params(func).iter().map(|&param| Numbered::Value(param.into()));
        let body = module.blocks(func).flat_map(|block| {
            let insts = module.insts(block).map(|inst| Numbered::Value(inst.into()));
            std::iter::once(Numbered::Block(block)).chain(insts)
        });
        self.number(params.chain(body));
    }

    fn number(&mut self, things: impl Iterator<Item = Numbered>) {
        let module = self.module;
        let unnamed = things.filter(|thing| matches!(own_name(module, thing), Name::Number(_)));
        for (thing, number) in unnamed.zip((0..).map(Name::Number)) {
            match thing {
                Numbered::Value(value) => self.value_numbers[value] = number,
                Numbered::Block(block) => self.block_numbers[block] = number,
            }
        }
    }

    fn name(&self, thing: Numbered) -> &Name {
        if let Numbered::Value(Value::Inst(inst)) = thing
            && let Some(name) = self.names.and_then(|names| names.get(&inst))
        {
            return name;
        }
        let number = match thing {
            Numbered::Value(value) => &self.value_numbers[value],
            Numbered::Block(block) => &self.block_numbers[block],
        };
        if let Name::None = number { own_name(self.module, &thing) } else { number }
    }

    /// A block's name, without the `%`.
    pub fn label(&self, block: Block) -> &Name {
        self.name(Numbered::Block(block))
    }

    /// A definition may mention further types, so the list grows during the iteration.
    fn type_definitions(&self) -> String {
        let types =
            (0..).map_while(|position| self.mentioned.borrow().get_index(position).copied());
        types.map(|ty| format!("{} = type {}\n", self.ty(ty), self.members(ty))).collect()
    }

    /// The globals, the functions, and what is kept as text, with empty lines between them.
    fn symbols(
        &self,
        out: &mut String,
        comment: &impl Fn(&Printer<'_>, Inst) -> Option<String>,
    ) -> fmt::Result {
        let module = self.module;
        for global in module.globals() {
            writeln!(out, "{}", self.global(global))?;
        }
        let mut after_declaration = false;
        for func in module.functions() {
            let is_declaration = !module.has_body(func);
            if !(out.is_empty() || after_declaration && is_declaration) {
                out.push('\n');
            }
            after_declaration = is_declaration;
            if is_declaration {
                writeln!(out, "{}", self.declaration(func))?;
            } else {
                self.definition(out, func, comment)?;
            }
        }
        if !(out.is_empty() || module.extras.lines.is_empty() && self.nodes.borrow().is_empty()) {
            out.push('\n');
        }
        for line in &module.extras.lines {
            writeln!(out, "{}", self.text(line, None))?;
        }
        self.node_definitions(out)
    }

    fn definition(
        &self,
        out: &mut String,
        func: Func,
        comment: &impl Fn(&Printer<'_>, Inst) -> Option<String>,
    ) -> fmt::Result {
        writeln!(out, "{} {{", self.declaration(func))?;
        for (position, block) in self.module.blocks(func).enumerate() {
            let gap = if position > 0 { "\n" } else { "" };
            writeln!(out, "{gap}{}:", self.label(block))?;
            for inst in self.module.insts(block) {
                write!(out, "  {}", self.instruction(inst))?;
                if let Some(text) = comment(self, inst) {
                    write!(out, " ; {text}")?;
                }
                out.push('\n');
            }
        }
        out.write_str("}\n")
    }

    fn alignment(&self, out: &mut fmt::Formatter<'_>, alignment: Option<u64>) -> fmt::Result {
        match alignment {
            Some(bytes) if self.detail == Detail::Exact => write!(out, ", align {bytes}"),
            _ => Ok(()),
        }
    }
}

fn own_name<'a>(module: &'a Module, thing: &Numbered) -> &'a Name {
    match *thing {
        Numbered::Value(value) => module.name_of(value),
        Numbered::Block(block) => module.block_name(block),
    }
}

/// The items with commas between them.
pub fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = String::new();
    for (position, item) in items.into_iter().enumerate() {
        _ = write!(text, "{}{item}", if position > 0 { ", " } else { "" });
    }
    text
}

/// Like `commas`, but without allocating a string.
fn listed(items: impl Iterator<Item = impl Display> + Clone) -> impl Display {
    fmt::from_fn(move |out| {
        for (position, item) in items.clone().enumerate() {
            out.write_str(if position > 0 { ", " } else { "" })?;
            item.fmt(out)?;
        }
        Ok(())
    })
}
