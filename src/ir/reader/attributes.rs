//! Reads attributes and metadata, keeping the few that matter and passing over the rest.

use enumset::EnumSet;

use super::tokens::Kind;
use super::{Read, Reader};
use crate::ir::{Attributes, Constant, FunctionFlag, Int, Type, ValueFlag};
use crate::source::Diagnostic;

/// Attributes of values that change neither the lattice nor a call. They must be listed, because
/// an argument such as `null` or `undef` is a word too.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "alignstack", "allocalign", "allocptr", "dereferenceable_or_null", "dead_on_unwind",
    "elementtype", "immarg", "initializes", "noext", "nofpclass", "nofree", "readnone",
    "writable", "writeonly",
];

/// Attributes and calling conventions that would have calls pass values in other places.
#[rustfmt::skip]
const FOREIGN: &[&str] = &[
    "byref", "inalloca", "inreg", "nest", "preallocated", "swiftself", "swifterror",
    "swiftasync", "win64cc", "x86_regcallcc", "x86_vectorcallcc", "x86_intrcc",
    "preserve_mostcc", "preserve_allcc", "naked",
];

/// What the attributes of a function or a call say.
#[derive(Default)]
pub struct FunctionAttributes {
    pub flags: EnumSet<FunctionFlag>,
    pub unnamed_address: bool,
    unoptimized: bool,
}

impl Reader<'_> {
    /// The attributes before a result type, among which stand such words as `dso_local`.
    pub(super) fn result_attributes(&mut self) -> Read<Attributes> {
        let mut attributes = Attributes::default();
        while self.tokens.kind() == Kind::Word && !self.at_type() {
            if !self.value_attribute(&mut attributes)? {
                self.tokens.advance();
            }
        }
        Ok(attributes)
    }

    /// The attributes after the type of a parameter or an argument.
    pub(super) fn value_attributes(&mut self) -> Read<Attributes> {
        let mut attributes = Attributes::default();
        while self.value_attribute(&mut attributes)? {}
        Ok(attributes)
    }

    fn value_attribute(&mut self, attributes: &mut Attributes) -> Read<bool> {
        if self.tokens.kind() != Kind::Word {
            return Ok(false);
        }
        self.refuse_foreign_attribute()?;
        if let Some(flag) = self.tokens.eat_keyword::<ValueFlag>() {
            attributes.flags.insert(flag);
        } else if self.tokens.eat("captures") {
            attributes.flags.extend(self.says_none()?.then_some(ValueFlag::NoCapture));
        } else if self.tokens.eat("align") {
            attributes.alignment = Some(self.alignment()?);
        } else if self.tokens.eat("dereferenceable") {
            attributes.dereferenceable = Some(self.enclosed(|it| it.tokens.parse("a size"))?);
        } else if self.tokens.eat("byval") {
            attributes.by_value = Some(self.enclosed(Self::memory_type)?);
        } else if self.tokens.eat("sret") {
            attributes.struct_return = Some(self.enclosed(Self::memory_type)?);
        } else if self.tokens.eat("range") {
            attributes.range = self.enclosed(Self::range_bounds)?;
        } else if IGNORED.contains(&self.tokens.text()) {
            self.tokens.advance();
            self.tokens.skip_parentheses()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Passes over a list in parentheses, and says whether it was just `(none)`.
    fn says_none(&mut self) -> Read<bool> {
        let start = self.tokens.position();
        let is_none = self
            .elsewhere(start, |it| Ok(["(", "none", ")"].iter().all(|word| it.tokens.eat(word))))?;
        self.tokens.skip_parentheses().map(|()| is_none)
    }

    fn refuse_foreign_attribute(&self) -> Read<()> {
        let word = self.tokens.peek();
        if word.kind == Kind::Word && FOREIGN.contains(&word.text) {
            return Err(self.unsupported(word.span, &format!("calls with `{}`", word.text)));
        }
        Ok(())
    }

    fn enclosed<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.tokens.expect("(")?;
        let inside = read(self)?;
        self.tokens.expect(")")?;
        Ok(inside)
    }

    fn range_bounds(&mut self) -> Read<Option<(Int, Int)>> {
        let ty = self.ty()?;
        let start = self.integer(ty)?;
        self.tokens.expect(",")?;
        let end = self.integer(ty)?;
        Ok((start != end).then_some((start, end)))
    }

    pub(super) fn alignment(&mut self) -> Read<u64> {
        let span = self.tokens.span();
        let bytes: u64 = self.tokens.parse("an alignment")?;
        if !bytes.is_power_of_two() || bytes > 1 << 16 {
            return Err(Diagnostic::new(span, "an alignment is a power of two, up to 65536"));
        }
        Ok(bytes)
    }

    /// The attributes after a parameter or argument list, up to a token for which `done` holds.
    pub(super) fn function_attributes(
        &mut self,
        done: fn(&Self) -> bool,
    ) -> Read<FunctionAttributes> {
        let mut found = FunctionAttributes::default();
        self.gather_function_attributes(&mut found, done)?;
        // clang -O0 writes both to switch LLVM's passes off, which no one stepping them wants.
        if found.unoptimized {
            found.flags.remove(FunctionFlag::NoInline);
        }
        Ok(found)
    }

    fn gather_function_attributes(
        &mut self,
        found: &mut FunctionAttributes,
        done: fn(&Self) -> bool,
    ) -> Read<()> {
        while self.tokens.kind() != Kind::End && !done(self) {
            self.refuse_foreign_attribute()?;
            let token = self.tokens.advance();
            match token.text {
                "unnamed_addr" => found.unnamed_address = true,
                "memory" => found.flags.extend(self.says_none()?.then_some(FunctionFlag::NoMemory)),
                "optnone" => found.unoptimized = true,
                "personality" => return Err(self.unsupported(token.span, "exceptions")),
                word if let Ok(flag) = word.parse::<FunctionFlag>() => _ = found.flags.insert(flag),
                // A group may be missing: Compiler Explorer's filters drop them.
                group if let Some(&start) = self.outline.attribute_groups.get(group) => {
                    self.nested(|reader| {
                        reader.elsewhere(start, |reader| {
                            reader.tokens.expect("{")?;
                            reader.gather_function_attributes(found, |it| it.tokens.text() == "}")
                        })
                    })?;
                }
                _ => self.tokens.skip_parentheses()?,
            }
        }
        Ok(())
    }

    /// Reads `, !name !node` for as long as that comes, and returns what it promises about a
    /// result of type `ty`.
    pub(super) fn attachments(&mut self, ty: Type) -> Read<Attributes> {
        let mut promise = Attributes::default();
        while self.tokens.text() == "," && self.tokens.after_next().kind == Kind::Metadata {
            self.tokens.advance();
            let key = self.tokens.advance().text;
            let inline = self.tokens.position();
            let node = self.tokens.take(Kind::Metadata, "a metadata node")?.text;
            let start = if matches!(self.tokens.text(), "{" | "(") {
                self.tokens.skip_balanced()?;
                Some(inline)
            } else {
                self.outline.metadata.get(node).copied()
            };
            match (key, start) {
                ("!nonnull", _) if ty == Type::Ptr => _ = promise.flags.insert(ValueFlag::NonNull),
                ("!range", Some(start)) => {
                    promise.range = self.elsewhere(start, |reader| reader.range_node(ty))?;
                }
                _ => {}
            }
        }
        Ok(promise)
    }

    /// A node lists intervals in rising order; we keep one that covers them all.
    fn range_node(&mut self, ty: Type) -> Read<Option<(Int, Int)>> {
        self.tokens.expect("!")?;
        self.tokens.expect("{")?;
        let bounds = self.list("}", Self::typed_constant)?;
        Ok(match bounds[..] {
            [Constant::Int(start), .., Constant::Int(end)] if start != end => {
                let fits = [start, end].iter().all(|bound| Type::Int(bound.width()) == ty);
                fits.then_some((start, end))
            }
            _ => None,
        })
    }
}
