//! Reads types.

use super::tokens::{Kind, Token};
use super::{Read, Reader};
use crate::ir::{Aggregate, Name, Type, Types};
use crate::source::{Diagnostic, Span};

/// Types of LLVM's that the subset lacks, with what to call them.
const FOREIGN_TYPES: [(&str, &str); 7] = [
    ("half", "16-bit floating point"),
    ("bfloat", "16-bit floating point"),
    ("ppc_fp128", "`long double` arithmetic"),
    ("x86_amx", "vectors"),
    ("x86_mmx", "vectors"),
    ("token", "exceptions and coroutines"),
    ("metadata", "metadata as a value"),
];
/// The interpreter and the back end take a struct or array value apart into its scalars.
const MAX_VALUE_BYTES: u64 = 4096;

impl Reader<'_> {
    pub(super) fn at_type(&self) -> bool {
        let text = self.tokens.text();
        self.tokens.kind() == Kind::Local
            || ["void", "ptr", "float", "double", "x86_fp80", "fp128", "[", "{", "<"]
                .contains(&text)
            || integer_width(text).is_some()
            || FOREIGN_TYPES.iter().any(|&(word, _)| word == text)
    }

    /// The type of a value, or `void`.
    pub(super) fn result_type(&mut self) -> Read<Type> {
        let (start, ty) = (self.tokens.span(), self.any_type()?);
        let types = self.module.types();
        let construct = if types.size(ty) > MAX_VALUE_BYTES {
            "struct and array values over 4096 bytes"
        } else if has_long_double(types, ty) {
            "`long double` arithmetic"
        } else {
            return Ok(ty);
        };
        Err(self.unsupported(self.tokens.since(start), construct))
    }

    fn any_type(&mut self) -> Read<Type> {
        if !self.at_type() {
            return Err(self.tokens.expected("a type"));
        }
        let first = self.tokens.advance();
        if self.tokens.text() == "*" {
            return Err(self.typed_pointer(first.span));
        }
        let ty = self.nested(|reader| reader.type_from(first))?;
        match self.tokens.text() {
            "*" => Err(self.typed_pointer(first.span)),
            "addrspace" => Err(self.unsupported(self.tokens.span(), "address spaces")),
            _ => Ok(ty),
        }
    }

    fn typed_pointer(&self, start: Span) -> Diagnostic {
        self.unsupported(start.to(self.tokens.span()), "typed pointers")
            .help("write `ptr`, as LLVM does since version 15")
    }

    /// The type of a value.
    pub(super) fn ty(&mut self) -> Read<Type> {
        not_void(self.tokens.span(), self.result_type()?)
    }

    /// The type of something in memory, which may be large or hold a `long double`.
    pub(super) fn memory_type(&mut self) -> Read<Type> {
        not_void(self.tokens.span(), self.any_type()?)
    }

    fn type_from(&mut self, first: Token<'_>) -> Read<Type> {
        match first.text {
            "void" => Ok(Type::Void),
            "ptr" => Ok(Type::Ptr),
            "float" => Ok(Type::Float),
            "double" => Ok(Type::Double),
            "x86_fp80" => Ok(self.module.aggregate(Aggregate::LongDouble("x86_fp80"))),
            "fp128" => Ok(self.module.aggregate(Aggregate::LongDouble("fp128"))),
            "[" | "{" | "<" => self.aggregate(first, None),
            _ if first.kind == Kind::Local => self.named_type(first),
            word => match (integer_width(word), FOREIGN_TYPES.iter().find(|known| known.0 == word))
            {
                (Some(width @ 1..=128), _) => Ok(Type::Int(width as u8)),
                (_, Some((_, construct))) => Err(self.unsupported(first.span, construct)),
                _ => Err(self.unsupported(first.span, "integers outside 1 to 128 bits")),
            },
        }
    }

    fn aggregate(&mut self, opening: Token<'_>, name: Option<&Name>) -> Read<Type> {
        let aggregate = if opening.text == "[" {
            let length = self.tokens.parse("the array's length")?;
            self.tokens.expect("x")?;
            let element = self.memory_type()?;
            self.tokens.expect("]")?;
            Aggregate::Array { element, length }
        } else {
            let packed = opening.text == "<";
            if packed && !self.tokens.eat("{") {
                return Err(self.unsupported(opening.span, "vectors"));
            }
            let fields = self.list("}", Self::memory_type)?;
            if packed {
                self.tokens.expect(">")?;
            }
            let name = name.map(|name| match name {
                Name::Text(text) => text.clone(),
                number => format!("type.{number}").into(),
            });
            Aggregate::Struct { name, fields, packed }
        };
        let ty = self.module.aggregate(aggregate);
        if self.module.types().size(ty) > Types::MAX_SIZE {
            return Err(self.unsupported(self.tokens.since(opening.span), "objects over 1 GiB"));
        }
        Ok(ty)
    }

    /// A named type is read when it is first used, so one that we cannot represent harms no program
    /// that merely includes it.
    fn named_type(&mut self, token: Token<'_>) -> Read<Type> {
        let name = token.name();
        let fail = |what| Diagnostic::new(token.span, format!("the type %{name} {what}"));
        if let Some(&known) = self.named_types.get(&name) {
            return known.ok_or_else(|| fail("contains itself"));
        }
        let &start = self.outline.types.get(&name).ok_or_else(|| fail("is never defined"))?;
        self.named_types.insert(name.clone(), None);
        let result = self.elsewhere(start, |reader| match reader.tokens.text() {
            "{" | "<" => {
                let opening = reader.tokens.advance();
                reader.aggregate(opening, Some(&name))
            }
            "opaque" => {
                let empty = Aggregate::Struct { name: None, fields: Vec::new(), packed: false };
                Ok(reader.module.aggregate(empty))
            }
            _ => reader.memory_type(),
        });
        self.named_types.remove(&name);
        let ty = result?;
        self.named_types.insert(name, Some(ty));
        Ok(ty)
    }
}

fn not_void(span: Span, ty: Type) -> Read<Type> {
    if ty == Type::Void {
        Err(Diagnostic::new(span, "only a result can have the type `void`"))
    } else {
        Ok(ty)
    }
}

fn has_long_double(types: &Types, ty: Type) -> bool {
    match types.aggregate(ty) {
        Some(Aggregate::LongDouble(_)) => true,
        Some(Aggregate::Array { element, .. }) => has_long_double(types, *element),
        Some(Aggregate::Struct { fields, .. }) => {
            fields.iter().any(|&field| has_long_double(types, field))
        }
        None => false,
    }
}

fn integer_width(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}
