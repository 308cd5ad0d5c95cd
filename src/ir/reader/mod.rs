//! Reads LLVM IR text.
//!
//! Anything at the top level may be named before it is written, so there are three rounds: find
//! where each entity starts, read the headings of globals and functions, and then read the
//! initializers and bodies. The reader checks only what it needs to build a module; the verifier
//! does the rest.

mod attributes;
mod body;
mod constants;
mod headings;
mod instructions;
mod tokens;
mod types;

use rustc_hash::FxHashMap;

use self::tokens::{Kind, Position, Tokens};
use super::{Module, Name, Symbol, Type};
use crate::source::{Diagnostic, Source, Span};

type Read<T> = Result<T, Diagnostic>;

pub fn read(source: &Source) -> Read<Module> {
    let mut reader = Reader {
        tokens: Tokens::new(source.text())?,
        module: Module::default(),
        outline: Outline::default(),
        named_types: FxHashMap::default(),
        symbols: FxHashMap::default(),
        within: None,
        depth: 0,
    };
    reader.find_entities()?;
    let mut remainders = Vec::new();
    for start in std::mem::take(&mut reader.outline.symbols) {
        reader.tokens.seek(start);
        remainders.extend(reader.heading()?.map(|symbol| (symbol, reader.tokens.position())));
    }
    for (symbol, start) in remainders {
        reader.tokens.seek(start);
        reader.within = Some(reader.module.name_of(symbol.into()).clone());
        match symbol {
            Symbol::Global(global) => reader.initializer(global)?,
            Symbol::Func(func) => body::read(&mut reader, func)?,
        }
    }
    reader.module.reset_use_lists();
    Ok(reader.module)
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    module: Module,
    outline: Outline<'a>,
    /// `None` while a type is being read, to catch one that contains itself.
    named_types: FxHashMap<Name, Option<Type>>,
    symbols: FxHashMap<Name, Symbol>,
    /// The function or global being read, for messages.
    within: Option<Name>,
    depth: usize,
}

/// Where the top-level entities start.
#[derive(Default)]
struct Outline<'a> {
    symbols: Vec<Position>,
    types: FxHashMap<Name, Position>,
    attribute_groups: FxHashMap<&'a str, Position>,
    metadata: FxHashMap<&'a str, Position>,
}

impl Reader<'_> {
    /// Types and constants nest no deeper, which keeps recursion over them safe.
    const MAX_DEPTH: usize = 256;

    fn find_entities(&mut self) -> Read<()> {
        while self.tokens.kind() != Kind::End {
            if !self.at_entity() {
                return Err(self.tokens.expected("`define`, `declare`, a global or a type"));
            }
            let start = self.tokens.position();
            let first = self.tokens.advance();
            match (first.kind, first.text) {
                (Kind::Global, _) | (_, "define" | "declare") => self.outline.symbols.push(start),
                (Kind::Local, _) => {
                    self.tokens.expect("=")?;
                    self.tokens.expect("type")?;
                    self.outline.types.insert(first.name(), self.tokens.position());
                }
                (Kind::Metadata, _) => {
                    self.tokens.expect("=")?;
                    self.outline.metadata.insert(first.text, self.tokens.position());
                }
                (_, "attributes") => {
                    let group = self.tokens.take(Kind::Group, "a group such as `#0`")?;
                    self.tokens.expect("=")?;
                    self.outline.attribute_groups.insert(group.text, self.tokens.position());
                }
                (_, "target") => self.target()?,
                (_, "module") => return Err(self.unsupported(first.span, "inline assembly")),
                _ => {}
            }
            while self.tokens.kind() != Kind::End && !self.at_entity() {
                self.tokens.skip_balanced()?;
            }
        }
        Ok(())
    }

    fn at_entity(&self) -> bool {
        match self.tokens.kind() {
            Kind::Local | Kind::Global | Kind::Metadata | Kind::Comdat => {
                self.tokens.after_next().text == "="
            }
            _ => ["define", "declare", "attributes", "target", "source_filename", "module"]
                .contains(&self.tokens.text()),
        }
    }

    fn target(&mut self) -> Read<()> {
        let is_triple = self.tokens.eat("triple");
        if !is_triple {
            self.tokens.expect("datalayout")?;
        }
        self.tokens.expect("=")?;
        let text = self.tokens.take(Kind::String, "a string")?.bytes();
        let target = &mut self.module.target;
        let slot = if is_triple { &mut target.triple } else { &mut target.data_layout };
        *slot = Some(String::from_utf8_lossy(&text).into_owned());
        Ok(())
    }

    /// The error for LLVM IR that is valid, but beyond our subset.
    fn unsupported(&self, span: Span, construct: &str) -> Diagnostic {
        let place = self.within.as_ref().map_or(String::new(), |name| format!(" (in @{name})"));
        Diagnostic::new(span, format!("phistep does not support {construct}{place}"))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == Self::MAX_DEPTH {
            let construct = format!("nesting more than {} deep", Self::MAX_DEPTH);
            return Err(self.unsupported(self.tokens.span(), &construct));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads something that is written elsewhere, and comes back.
    fn elsewhere<T>(
        &mut self,
        start: Position,
        read: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        let here = self.tokens.position();
        self.tokens.seek(start);
        let result = read(self);
        self.tokens.seek(here);
        result
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() && !self.tokens.eat(",") {
                return Err(self.tokens.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
