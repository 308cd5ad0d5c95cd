//! What the IR holds without modelling it.
//!
//! Such a construct is *opaque*. It is kept as its original [`Text`], and printed back unchanged. The passes make
//! the most conservative assumptions about it. If it is still there after optimization, `run` and `build` fail with
//! a message that names it.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::printer::{Detail, Printer};
use crate::source::{Diagnostic, Span};
use crate::source_names::SourceNames;
use crate::{BinaryOp, Constant, Func, Inst, Module, Op, Signature, Symbol, Type};

/// The name that messages use for a construct that phistep does not support, such as "inline assembly".
pub type Construct = Rc<str>;

/// Text in LLVM's notation, with placeholders for everything that a pass may replace or the printer may renumber.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Plain(String),
    /// An operand or a block is identified by its position in the instruction.
    Operand(usize),
    Block(usize),
    Type(Type),
    Symbol(Symbol),
    Constant(Constant),
}

impl Text {
    pub fn plain(text: impl Into<String>) -> Text {
        Text(vec![Piece::Plain(text.into())])
    }

    pub fn push_str(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Plain(last)) => last.push_str(text),
            _ => self.0.push(Piece::Plain(text.into())),
        }
    }

    pub fn contains(&self, part: &str) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Plain(text) if text.contains(part)))
    }

    /// The value of an attribute of the form `"key"="value"`.
    pub fn value_of(&self, key: &str) -> Option<&str> {
        let Piece::Plain(text) = self.0.first()? else { return None };
        let (own_key, value) = text.split_once('=')?;
        (own_key.trim_matches([' ', '"']) == key).then(|| value.trim_matches([' ', '"']))
    }

    pub fn starts_with(&self, start: &str) -> bool {
        matches!(self.0.first(), Some(Piece::Plain(text)) if text.starts_with(start))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpaqueInstruction {
    /// The instruction's text, starting at the opcode.
    pub text: Text,
    pub construct: Construct,
    pub behaviour: Behaviour,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Behaviour {
    /// The instruction only computes its result, and can be removed if the result is unused.
    Computes,
    /// The instruction may read and write any memory whose address has escaped.
    Anything,
    /// An `asm` that contains no instructions. The passes must assume that it may do anything, although it does
    /// nothing. If it has a result, the result is the operand at this position.
    Barrier { result: Option<usize> },
    /// The instruction is a terminator. It may do anything, and then go to any of its successors.
    EndsBlock,
}

/// A value of an opaque type can be loaded, stored, selected and passed, but not computed with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OpaqueType {
    /// An integer of more than 128 bits. clang uses one to hold a long run of bit-fields.
    Integer(u32),
    /// A floating-point type, with its name in LLVM, such as `x86_fp80`, and its size in bits.
    Float(&'static str, u8),
    /// A vector type that is not [modelled](super::Vector). The length of a scalable vector is a multiple of
    /// `length` that depends on the processor.
    Vector { element: Type, length: u32, scalable: bool },
    /// A pointer into another address space.
    Pointer(u64),
    /// A function type, which only an alias can have.
    Function(Signature),
    /// A type that has no size, such as `token`.
    Other(Text),
}

impl OpaqueType {
    pub fn construct(&self) -> &'static str {
        match self {
            OpaqueType::Integer(_) => "integers of more than 128 bits",
            OpaqueType::Float(_, 16) => "16-bit floating point",
            OpaqueType::Float(..) => "`long double` arithmetic",
            OpaqueType::Vector { .. } => "vectors of this kind",
            OpaqueType::Pointer(_) => "address spaces",
            OpaqueType::Function(_) | OpaqueType::Other(_) => "tokens and other special types",
        }
    }
}

/// How much phistep can do with a function, a global or a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Support {
    #[default]
    Full,
    /// The passes and the interpreter can handle the construct, but the back end cannot generate code for it.
    NoAssembly(Construct),
    /// Nothing may be assumed about the construct, and no pass changes it.
    NotUnderstood(Construct),
}

impl Support {
    /// Keeps the lower of the two levels of support, or the existing one if they are equal.
    pub fn lower_to(&mut self, other: Support) {
        match (&*self, &other) {
            (Support::Full, _) | (Support::NoAssembly(_), Support::NotUnderstood(_)) => {
                *self = other
            }
            _ => {}
        }
    }

    pub fn not_understood(&self) -> Option<&Construct> {
        if let Support::NotUnderstood(construct) = self { Some(construct) } else { None }
    }

    /// The construct that prevents code generation, if there is one.
    pub fn lacking(&self) -> Option<&Construct> {
        match self {
            Support::Full => None,
            Support::NoAssembly(construct) | Support::NotUnderstood(construct) => Some(construct),
        }
    }
}

/// The keywords and attributes of a declaration or a call that have no field of their own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kept {
    /// Before the type: a calling convention, or an address space.
    pub leading: Vec<Text>,
    pub attributes: Vec<Text>,
    /// At the end: a personality, metadata and the like.
    pub trailing: Vec<Text>,
    pub support: Support,
}

/// An opaque instruction, a symbol that is not understood, or a module-level construct that is not understood.
pub struct OpaqueThing {
    pub construct: Construct,
    pub within: Option<Symbol>,
    pub span: Span,
}

/// What appears at the top level, besides types, functions and globals.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// Each line of `module asm`.
    pub assembly: Vec<Vec<u8>>,
    /// The definitions of comdats, and of the metadata that is kept.
    pub lines: Vec<Text>,
    /// The symbols that are mentioned in kept text or in a function that is not understood. The passes must assume
    /// that anything may use them.
    pub pinned: Vec<Symbol>,
    /// The named metadata that is not understood.
    pub not_understood: Vec<Construct>,
    pub tag_types: crate::TagTypes,
    /// The kept metadata has lower numbers than this.
    pub(super) first_free_node: u64,
    pub(super) source_names: OnceCell<SourceNames>,
}

impl Module {
    /// The error for something that `run` or `build` cannot do. `within` is the symbol that contains it.
    pub fn refuse(&self, construct: &str, within: Symbol, span: Span) -> Diagnostic {
        let name = Printer::new(self, Detail::Brief).value(within).to_string();
        Diagnostic::new(span, format!("phistep does not support {construct} (in {name})")).help(
            "the program can still be stepped, asked about, and printed up to the stage `opt`",
        )
    }

    /// Everything opaque in the module, in text order.
    pub fn opaque_things(&self) -> Vec<OpaqueThing> {
        let mut things = Vec::new();
        for construct in &self.extras.not_understood {
            things.push(OpaqueThing {
                construct: construct.clone(),
                within: None,
                span: Span::NONE,
            });
        }
        if self.has_assembly() {
            things.push(OpaqueThing {
                construct: "inline assembly".into(),
                within: None,
                span: Span::NONE,
            });
        }
        for symbol in self.globals().map(Symbol::Global).chain(self.functions().map(Symbol::Func)) {
            let (support, span) = self.support_of(symbol);
            if let Some(construct) = support.not_understood() {
                things.push(OpaqueThing {
                    construct: construct.clone(),
                    within: Some(symbol),
                    span,
                });
            } else if let Symbol::Func(func) = symbol {
                things.extend(self.opaque_instructions(func));
            }
        }
        things
    }

    fn opaque_instructions(&self, func: Func) -> impl Iterator<Item = OpaqueThing> {
        self.insts_of(func).filter_map(move |inst| {
            let construct = match &self[inst].op {
                Op::Opaque(opaque) if !matches!(opaque.behaviour, Behaviour::Barrier { .. }) => {
                    opaque.construct.clone()
                }
                Op::Wide(_) => OpaqueType::Integer(0).construct().into(),
                _ => return None,
            };
            Some(OpaqueThing { construct, within: Some(Symbol::Func(func)), span: self[inst].span })
        })
    }

    /// Whether `module asm` does more than declare a symbol global, which is all that `<iostream>` uses it for.
    pub fn has_assembly(&self) -> bool {
        self.extras.assembly.iter().any(|line| requested_symbol(line).is_none())
    }

    /// The construct that prevents an instruction from being run or built, if there is one.
    pub fn lacking_in(&self, inst: Inst) -> Option<Construct> {
        let data = &self[inst];
        match &data.op {
            Op::Opaque(opaque) if !matches!(opaque.behaviour, Behaviour::Barrier { .. }) => {
                return Some(opaque.construct.clone());
            }
            Op::Alloca { ty, .. } if !self.types().is_sized(*ty) => {
                return Some("scalable vectors".into());
            }
            Op::Wide(op) => {
                // Only these operations are supported, which is enough for bit-fields.
                let only_moves_bits = match **op {
                    Op::Binary(op, _) if op.is_shift() => !data.operands[1].is_local(),
                    Op::Binary(op, _) => matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor),
                    _ => matches!(**op, Op::Cast(..)),
                };
                if !only_moves_bits {
                    return Some("arithmetic on integers of more than 128 bits".into());
                }
            }
            _ => {}
        }
        for &operand in &data.operands {
            let in_constant = self.constant_of(operand).and_then(|it| self.lacking_in_constant(it));
            if let Some(construct) = self.types().lacking_in(self.type_of(operand)).or(in_constant)
            {
                return Some(construct);
            }
        }
        self.types().lacking_in(data.ty)
    }
}

/// The name, if a line of assembly is `.globl name` and no more.
pub fn requested_symbol(line: &[u8]) -> Option<&str> {
    let name = str::from_utf8(line).ok()?.trim().strip_prefix(".globl ")?;
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_').then_some(name)
}
