//! Reads LLVM IR text.
//!
//! Anything at the top level may be used before it is defined, so there are three rounds: find where each entity
//! starts, read the declarations of globals and functions, and then read the initializers and bodies. The reader
//! checks only what it needs to build a module; the verifier does the rest.
//!
//! Every valid module is read. [`keywords`] says what becomes of each attribute, and what is not
//! modelled is kept as text, by [`verbatim`].

mod attributes;
mod body;
mod calls;
mod constants;
mod declarations;
mod hints;
mod instructions;
pub mod keywords;
mod metadata;
mod numbers;
mod rare;
mod tokens;
mod types;
mod verbatim;

use std::mem::take;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::attributes::FunctionAttributes;
pub use self::tokens::unescape;
use self::tokens::{Kind, Position, Token, Tokens};
use crate::ids::Id;
use crate::source::{Diagnostic, Source, Span};
use crate::{
    Block, Extras, Func, FunctionFlag, Global, Hints, Module, Name, Support, Symbol, TagTypeId,
    TargetOptions, Text, Type, TypeTag,
};

type Read<T> = Result<T, Diagnostic>;

pub fn read(source: &Source) -> Read<Module> {
    read_translated(source, &TargetOptions::default(), Hints::Keep, None)
}

/// Reads IR that may have been translated from another file. If so, `origin` maps a span in the IR to a span in that
/// file.
pub fn read_translated(
    source: &Source,
    target: &TargetOptions,
    hints: Hints,
    origin: Option<&dyn Fn(Span) -> Span>,
) -> Read<Module> {
    let is_translated = origin.is_some();
    let origin = origin.unwrap_or(&|span| span);
    let tokens = Tokens::new(source.text()).map_err(|mistake| mistake.moved_to(origin))?;
    let mut reader = Reader {
        tokens,
        origin,
        module: Module::default(),
        extras: Extras::default(),
        outline: Outline::default(),
        named_types: FxHashMap::default(),
        groups: FxHashMap::default(),
        symbols: FxHashMap::default(),
        blocks: FxHashMap::default(),
        block_mentions: Vec::new(),
        kept_nodes: IndexSet::default(),
        hints,
        tags: FxHashMap::default(),
        tag_types: FxHashMap::default(),
        interposes: false,
        unoptimized: FxHashSet::default(),
        support: Support::Full,
        depth: 0,
    };
    // An estimate: an instruction takes one line, and seldom fewer than 32 bytes.
    reader.module.insts.reserve(source.line_count().min(source.text().len() / 32));
    if let Err(mistake) = reader.read_module(target) {
        // An error in a type has no place in the original file, but the last token that was read may have one.
        let near = origin(reader.tokens.last_span());
        return Err(mistake
            .moved_to(&|span| Some(origin(span)).filter(|&it| it != Span::NONE).unwrap_or(near)));
    }
    // We do not pass `-O0` to clang, so in translated IR an `optnone` comes from the programmer.
    if !is_translated {
        allow_inlining_after_level_0(&mut reader.module, &reader.unoptimized);
    }
    reader.module.extras = Rc::new(reader.extras);
    reader.module.reset_use_lists();
    Ok(reader.module)
}

/// `clang -O0` marks every function as `noinline`, and the program's own functions also as `optnone`, only to switch
/// LLVM's passes off. If just some functions are marked, the programmer asked for it, and the marks stay.
fn allow_inlining_after_level_0(module: &mut Module, unoptimized: &FxHashSet<Name>) {
    let has_say_on_inlining = |func: Func| {
        !module[func].flags.is_disjoint(FunctionFlag::NoInline | FunctionFlag::AlwaysInline)
    };
    if module.definitions().all(has_say_on_inlining) {
        for func in Vec::from_iter(module.functions()) {
            if unoptimized.contains(&module[func].name) {
                module.functions[func].flags.remove(FunctionFlag::NoInline);
            }
        }
    }
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    origin: &'a dyn Fn(Span) -> Span,
    module: Module,
    extras: Extras,
    outline: Outline<'a>,
    /// `None` while a type is being read, to catch one that contains itself.
    named_types: FxHashMap<Name, Option<Type>>,
    /// The attribute groups that have been read, each with its level of support.
    groups: FxHashMap<Position, (FunctionAttributes, Support)>,
    symbols: FxHashMap<Name, Symbol>,
    /// The functions that are `optnone`.
    unoptimized: FxHashSet<Name>,
    /// A block is created when it is first mentioned, which a `blockaddress` can do from anywhere.
    blocks: FxHashMap<(Func, Name), Block>,
    block_mentions: Vec<(Block, Span)>,
    /// The metadata that kept text mentions.
    kept_nodes: IndexSet<&'a str, FxBuildHasher>,
    hints: Hints,
    /// The nodes of `!tbaa` that have been read. `None` stands for one that is in a form we do not use.
    tags: FxHashMap<Position, Option<TypeTag>>,
    tag_types: FxHashMap<Position, Option<TagTypeId>>,
    /// Whether the module lets a shared library's definitions override its own.
    interposes: bool,
    /// The level of support for the declaration or the instruction that is being read.
    support: Support,
    depth: usize,
}

/// Where the top-level entities start.
#[derive(Default)]
struct Outline<'a> {
    symbols: Vec<Position>,
    functions: usize,
    types: FxHashMap<Name, Position>,
    attribute_groups: FxHashMap<&'a str, Position>,
    metadata: FxHashMap<&'a str, Position>,
    named_metadata: Vec<(Token<'a>, Position)>,
    data_layout: Option<Span>,
}

impl Reader<'_> {
    /// The limit on the nesting of types and constants, so that recursion over them cannot overflow the stack.
    const MAX_DEPTH: usize = 256;

    fn read_module(&mut self, options: &TargetOptions) -> Read<()> {
        while self.tokens.kind() != Kind::End {
            self.outline_entity()?;
            self.skip_to_entity()?;
        }
        let (target, forced) = (&mut self.module.target, options.forced.clone());
        target.triple = forced.triple.or(target.triple.take());
        target.data_layout = forced.data_layout.or(target.data_layout.take());
        let layout = target.layout(options.unstated).map_err(|part| {
            let span = self.outline.data_layout.unwrap_or(Span::NONE);
            Diagnostic::new(span, format!("`{part}` is not valid in a data layout"))
        })?;
        self.module.set_layout(layout);
        for (name, start) in take(&mut self.outline.named_metadata) {
            self.tokens.seek(start);
            self.named_metadata(name)?;
        }

        let mut remainders = Vec::new();
        for start in take(&mut self.outline.symbols) {
            self.tokens.seek(start);
            remainders.extend(self.declaration()?.map(|symbol| (symbol, self.tokens.position())));
        }
        for (symbol, start) in remainders {
            self.tokens.seek(start);
            match symbol {
                Symbol::Global(global) => self.initializer(global)?,
                Symbol::Func(func) => {
                    body::read(self, func)?;
                    if self.tokens.eat("}") {
                        self.expect_entity_or_end()?;
                    }
                }
            }
        }
        self.define_kept_nodes()?;
        self.check_aliases()?;
        self.check_block_mentions()
    }

    /// Notes where the entity at the cursor is, or reads it if it depends on nothing else.
    fn outline_entity(&mut self) -> Read<()> {
        self.expect_entity_or_end()?;
        let start = self.tokens.position();
        let first = self.tokens.advance();
        match (first.kind, first.text) {
            (Kind::Global, _) => self.outline_symbol(first, start, false)?,
            (_, "define" | "declare") => {
                while !matches!(self.tokens.kind(), Kind::Global | Kind::End) {
                    self.tokens.advance();
                }
                let name = self.tokens.take(Kind::Global, "the function's name")?;
                if !body::only_annotates(name.text) {
                    self.outline_symbol(name, start, true)?;
                }
            }
            (Kind::Local, _) => {
                self.tokens.expect("=")?;
                self.tokens.expect("type")?;
                self.outline.types.insert(first.name(), self.tokens.position());
            }
            (Kind::Metadata, name) => {
                self.tokens.expect("=")?;
                if name[1..].starts_with(|first: char| first.is_ascii_digit()) {
                    self.outline.metadata.insert(name, self.tokens.position());
                } else {
                    self.outline.named_metadata.push((first, self.tokens.position()));
                }
            }
            (Kind::Comdat, name) if name.starts_with('$') => {
                self.tokens.expect("=")?;
                self.tokens.expect("comdat")?;
                let kind = self.tokens.take(Kind::Word, "a selection kind such as `any`")?.text;
                self.extras.lines.push(Text::plain(format!("${} = comdat {kind}", first.name())));
            }
            (_, "attributes") => {
                let group = self.tokens.take(Kind::Group, "a group such as `#0`")?;
                self.tokens.expect("=")?;
                self.outline.attribute_groups.insert(group.text, self.tokens.position());
            }
            (_, "target") => self.target()?,
            (_, "module") => {
                self.tokens.expect("asm")?;
                self.extras.assembly.push(self.tokens.take(Kind::String, "a string")?.bytes());
            }
            // Skip the file's name, use-list orders and the summary for link-time optimization.
            _ => {}
        }
        Ok(())
    }

    /// Symbols get their ids in text order, before they are read, so that a declaration can refer to a later symbol.
    fn outline_symbol(&mut self, name: Token<'_>, start: Position, is_function: bool) -> Read<()> {
        let Outline { symbols, functions, .. } = &mut self.outline;
        let symbol = if is_function {
            Symbol::Func(Func::new(*functions))
        } else {
            Symbol::Global(Global::new(symbols.len() - *functions))
        };
        symbols.push(start);
        *functions += usize::from(is_function);
        match self.symbols.insert(name.name(), symbol) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::new(name.span, format!("{} is declared twice", name.text))),
        }
    }

    fn skip_to_entity(&mut self) -> Read<()> {
        while self.tokens.kind() != Kind::End && !self.at_entity() {
            let lacks = match (self.tokens.kind(), self.tokens.after_next().text) {
                (Kind::Global, "(") => Some("`define` or `declare` before it"),
                (Kind::Global, "global" | "constant" | "internal" | "private") => {
                    Some("`=` after it")
                }
                _ => None,
            };
            if let Some(lacks) = lacks {
                let message = format!("{} needs {lacks}", self.tokens.text());
                return Err(Diagnostic::new(self.tokens.span(), message));
            }
            self.tokens.skip_balanced()?;
        }
        Ok(())
    }

    /// The outline skips what lies between entities, so a misspelt one would otherwise go unseen.
    fn expect_entity_or_end(&self) -> Read<()> {
        if self.tokens.kind() == Kind::End || self.at_entity() {
            return Ok(());
        }
        Err(self.tokens.expected("`define`, `declare`, a global or a type"))
    }

    fn at_entity(&self) -> bool {
        match (self.tokens.kind(), self.tokens.text()) {
            (Kind::Local | Kind::Global | Kind::Metadata | Kind::Comdat, _) => {
                self.tokens.after_next().text == "="
            }
            (_, "target") => self.tokens.after_next().text != "(",
            (_, word) => begins_entity(word),
        }
    }

    fn target(&mut self) -> Read<()> {
        let is_triple = self.tokens.eat("triple");
        if !is_triple {
            self.tokens.expect("datalayout")?;
        }
        self.tokens.expect("=")?;
        let (span, text) = (self.tokens.span(), self.string()?.to_string());
        if is_triple {
            self.module.target.triple = Some(text);
        } else {
            (self.module.target.data_layout, self.outline.data_layout) = (Some(text), Some(span));
        }
        Ok(())
    }

    fn block_named(&mut self, func: Func, name: Name, span: Span) -> Block {
        *self.blocks.entry((func, name)).or_insert_with_key(|(_, name)| {
            let block = self.module.edit().create_block(func, name.clone());
            self.block_mentions.push((block, span));
            block
        })
    }

    fn check_block_mentions(&self) -> Read<()> {
        for &(block, span) in &self.block_mentions {
            if !self.module.contains_block(block) {
                let name = self.module.block_name(block);
                return Err(Diagnostic::new(span, format!("there is no block %{name}")));
            }
        }
        Ok(())
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == Self::MAX_DEPTH {
            let message =
                format!("phistep does not support nesting more than {} deep", Self::MAX_DEPTH);
            return Err(Diagnostic::new(self.tokens.span(), message));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads something at another position, and then restores the cursor.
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

fn begins_entity(word: &str) -> bool {
    ["define", "declare", "attributes", "source_filename", "module", "target"].contains(&word)
        || word.starts_with("uselistorder")
}
