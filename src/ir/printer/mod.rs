//! Prints the IR in LLVM's notation.

mod dot;
mod instruction;
mod operand;

use std::cell::RefCell;
use std::fmt::{self, Display, Write};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::dot::dot;
use super::{Attributes, Block, Func, Global, Inst, Linkage, Module, Name, Type, Value};

/// The whole module, as text that LLVM and our reader accept. `comment` may add one to each
/// instruction.
pub fn print(module: &Module, comment: impl Fn(&Printer<'_>, Inst) -> Option<String>) -> String {
    let mut printer = Printer::renumbering(module);
    let target = [("datalayout", &module.target.data_layout), ("triple", &module.target.triple)];
    let target = target.iter().filter_map(|(key, text)| {
        let text = super::names::Escaped(text.as_ref()?.as_bytes());
        Some(format!("target {key} = \"{text}\"\n"))
    });
    let globals = module.globals().map(|global| format!("{}\n", printer.global(global)));
    let mut sections: Vec<String> = vec![target.collect(), globals.collect()];
    let mut after_declaration = false;
    for func in module.functions() {
        printer.enter(func);
        let text = printer.function(func, &comment).to_string();
        match sections.last_mut() {
            Some(section) if after_declaration && !module.is_defined(func) => *section += &text,
            _ => sections.push(text),
        }
        after_declaration = !module.is_defined(func);
    }
    sections.insert(1, printer.type_definitions());
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// How much of LLVM's notation to write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// All of it.
    Exact,
    /// Types, but no attributes or alignments.
    Typed,
    /// Only operations and operands, for narrow panes and for sentences.
    Brief,
}

/// Something that LLVM numbers if it has no name.
#[derive(PartialEq, Eq, Hash)]
enum Numbered {
    Value(Value),
    Block(Block),
}

pub struct Printer<'a> {
    module: &'a Module,
    detail: Detail,
    /// Overrides for the numbers that unnamed things carry.
    numbers: FxHashMap<Numbered, Name>,
    /// The named types that have been printed, and so need a definition.
    mentioned: RefCell<IndexSet<Type, FxBuildHasher>>,
}

impl<'a> Printer<'a> {
    /// A printer under which an unnamed value keeps its number whatever happens around it.
    pub fn new(module: &'a Module, detail: Detail) -> Printer<'a> {
        Printer { module, detail, numbers: FxHashMap::default(), mentioned: RefCell::default() }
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
        self.numbers.extend(unnamed.zip((0..).map(Name::Number)));
    }

    fn name(&self, thing: Numbered) -> &Name {
        match own_name(self.module, &thing) {
            own @ Name::Number(_) => self.numbers.get(&thing).unwrap_or(own),
            own => own,
        }
    }

    /// A block's name, without the `%`.
    pub fn label(&self, block: Block) -> &Name {
        self.name(Numbered::Block(block))
    }

    /// One definition may mention further types, so the list grows as it is gone through.
    fn type_definitions(&self) -> String {
        let types =
            (0..).map_while(|position| self.mentioned.borrow().get_index(position).copied());
        types.map(|ty| format!("{} = type {}\n", self.ty(ty), self.members(ty))).collect()
    }

    fn function(
        &self,
        func: Func,
        comment: &impl Fn(&Printer<'_>, Inst) -> Option<String>,
    ) -> impl Display {
        fmt::from_fn(move |out| {
            if !self.module.is_defined(func) {
                return writeln!(out, "{}", self.heading(func));
            }
            writeln!(out, "{} {{", self.heading(func))?;
            for (position, block) in self.module.blocks(func).enumerate() {
                let gap = if position > 0 { "\n" } else { "" };
                writeln!(out, "{gap}{}:", self.label(block))?;
                for inst in self.module.insts(block) {
                    write!(out, "  {}", self.instruction(inst))?;
                    comment(self, inst).iter().try_for_each(|text| write!(out, " ; {text}"))?;
                    out.write_char('\n')?;
                }
            }
            out.write_str("}\n")
        })
    }

    /// The `define` or `declare` line, without its brace.
    pub fn heading(&self, func: Func) -> impl Display {
        fmt::from_fn(move |out| {
            let function = &self.module[func];
            let defined = self.module.is_defined(func);
            out.write_str(if defined { "define " } else { "declare " })?;
            if function.linkage != Linkage::External && self.detail != Detail::Brief {
                write!(out, "{} ", function.linkage)?;
            }
            let result = self.type_prefix(function.signature.result);
            write!(out, "{}{result}{}(", self.attributes(&function.result), self.value(func))?;
            let params = self.module.params(func).iter().map(|&param| {
                let data = &self.module[param];
                let described =
                    format!("{}{}", self.type_prefix(data.ty), self.attributes(&data.attributes));
                if defined {
                    format!("{described}{}", self.value(param))
                } else {
                    described.trim_end().to_string()
                }
            });
            let rest = function.signature.variadic.then(|| "...".to_string());
            write!(out, "{})", commas(params.chain(rest)))?;
            if function.unnamed_address && self.detail == Detail::Exact {
                out.write_str(" unnamed_addr")?;
            }
            function.flags.iter().try_for_each(|flag| write!(out, " {flag}"))
        })
    }

    pub fn global(&self, global: Global) -> impl Display {
        fmt::from_fn(move |out| {
            let variable = &self.module[global];
            write!(out, "{} = ", self.value(global))?;
            let says_linkage =
                variable.linkage != Linkage::External || variable.initializer.is_none();
            if says_linkage && self.detail != Detail::Brief {
                write!(out, "{} ", variable.linkage)?;
            }
            if variable.unnamed_address && self.detail == Detail::Exact {
                out.write_str("unnamed_addr ")?;
            }
            let kind = if variable.constant { "constant" } else { "global" };
            write!(out, "{kind} {}", self.ty(variable.ty))?;
            if let Some(initializer) = variable.initializer {
                write!(out, " {}", self.constant(initializer))?;
            }
            self.alignment(out, variable.alignment)
        })
    }

    /// Each attribute, followed by a space.
    fn attributes(&self, attributes: &Attributes) -> impl Display {
        fmt::from_fn(move |out| {
            if self.detail != Detail::Exact {
                return Ok(());
            }
            attributes.flags.iter().try_for_each(|flag| write!(out, "{flag} "))?;
            for (word, ty) in [("byval", attributes.by_value), ("sret", attributes.struct_return)] {
                ty.iter().try_for_each(|&ty| write!(out, "{word}({}) ", self.ty(ty)))?;
            }
            attributes.alignment.iter().try_for_each(|bytes| write!(out, "align {bytes} "))?;
            if let Some(bytes) = attributes.dereferenceable {
                write!(out, "dereferenceable({bytes}) ")?;
            }
            attributes.range.iter().try_for_each(|(start, end)| {
                let ty = self.ty(Type::Int(start.width()));
                write!(out, "range({ty} {}, {}) ", start.signed(), end.signed())
            })
        })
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
