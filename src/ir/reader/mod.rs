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

const UNSUPPORTED: &str = "phistep does not support";

type Read<T> = Result<T, Diagnostic>;

pub fn read(source: &Source) -> Read<Module> {
    read_translated(source, &|span| span)
}

/// Reads IR that was made from another file. `origin` gives the place there for a place here.
pub fn read_translated(source: &Source, origin: &dyn Fn(Span) -> Span) -> Read<Module> {
    let tokens = Tokens::new(source.text()).map_err(|mistake| mistake.moved_to(origin))?;
    let (module, outline, named_types, symbols) = Default::default();
    let mut reader =
        Reader { tokens, origin, module, outline, named_types, symbols, within: None, depth: 0 };
    // A guess: an instruction takes a line, and seldom under 32 bytes.
    reader.module.insts.reserve(source.line_count().min(source.text().len() / 32));
    if let Err(mistake) = reader.read_module() {
        // A mistake in a type has no origin, but what was being read at the time may have one.
        let near = origin(reader.tokens.last_span());
        return Err(mistake
            .moved_to(&|span| Some(origin(span)).filter(|&it| it != Span::NONE).unwrap_or(near)));
    }
    reader.module.reset_use_lists();
    Ok(reader.module)
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    origin: &'a dyn Fn(Span) -> Span,
    module: Module,
    outline: Outline<'a>,
    /// `None` while a type is being read, to catch one that contains itself.
    named_types: FxHashMap<Name, Option<Type>>,
    /// A declaration beyond the subset is a mistake only where it is used.
    symbols: FxHashMap<Name, Read<Symbol>>,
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

    fn read_module(&mut self) -> Read<()> {
        self.find_entities()?;
        let mut remainders = Vec::new();
        for start in std::mem::take(&mut self.outline.symbols) {
            self.tokens.seek(start);
            remainders.extend(self.heading()?.map(|symbol| (symbol, self.tokens.position())));
        }
        for (symbol, start) in remainders {
            self.tokens.seek(start);
            self.within = Some(self.module.name_of(symbol.into()).clone());
            match symbol {
                Symbol::Global(global) => self.initializer(global)?,
                Symbol::Func(func) => body::read(self, func)?,
            }
        }
        Ok(())
    }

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
        let token = self.tokens.take(Kind::String, "a string")?;
        let text = String::from_utf8_lossy(&token.bytes()).into_owned();
        if is_triple {
            self.module.target.triple = Some(text);
        } else if text
            .split('-')
            .any(|part| part == "E" || part.starts_with("p:") && !part.starts_with("p:64"))
        {
            return Err(
                self.unsupported(token.span, "targets that are not 64-bit and little-endian")
            );
        } else {
            self.module.target.data_layout = Some(text);
        }
        Ok(())
    }

    /// The error for LLVM IR that is valid, but beyond our subset.
    fn unsupported(&self, span: Span, construct: &str) -> Diagnostic {
        Diagnostic::new(span, format!("{UNSUPPORTED} {construct}{}", self.place()))
    }

    fn place(&self) -> String {
        self.within.as_ref().map_or(String::new(), |name| format!(" (in @{name})"))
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
