//! Reads constants.

use super::tokens::{Kind, Token};
use super::{Read, Reader};
use crate::ir::printer::{Detail, Printer};
use crate::ir::{
    Address, Aggregate, BinaryOp, CastOp, Constant, Contents, Exact, Flag, Flags, Float, Int, Type,
    evaluate,
};
use crate::source::{Diagnostic, Span};

impl Reader<'_> {
    pub(super) fn typed_constant(&mut self) -> Read<Constant> {
        let ty = self.memory_type()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Read<Constant> {
        let start = self.tokens.span();
        let constant = self.nested(|reader| reader.unchecked_constant(ty))?;
        self.check_type(self.tokens.since(start), self.module.type_of_constant(constant), ty)?;
        Ok(constant)
    }

    pub(super) fn check_type(&self, span: Span, found: Type, wanted: Type) -> Read<()> {
        if found == wanted {
            return Ok(());
        }
        let printer = Printer::new(&self.module, Detail::Exact);
        let (found, wanted) = (printer.ty(found), printer.ty(wanted));
        Err(Diagnostic::new(span, format!("this has the type {found}, but is used as {wanted}")))
    }

    fn unchecked_constant(&mut self, ty: Type) -> Read<Constant> {
        let not_a_value = self.tokens.position();
        let token = self.tokens.advance();
        match (token.kind, token.text) {
            (Kind::Integer, _) if let Some(width) = ty.int_width() => integer(token, width),
            (Kind::Float, _) if ty.is_float() => float(token, ty),
            (Kind::Float, _) if ty.is_aggregate() => {
                Err(self.unsupported(token.span, "`long double` arithmetic"))
            }
            (Kind::Global, _) => self.symbol(token).map(Constant::address_of),
            (Kind::Bytes, _) => {
                let bytes = token.bytes();
                let ty = Aggregate::Array { element: Type::I8, length: bytes.len() as u64 };
                let ty = self.module.aggregate(ty);
                Ok(self.module.composite(ty, Contents::Bytes(bytes)))
            }
            (_, "true" | "false") => Ok(Constant::bool(token.text == "true")),
            (_, "null") => Ok(Constant::NULL),
            (_, "undef") => Ok(Constant::Undef(ty)),
            (_, "poison") => Ok(Constant::Poison(ty)),
            (_, "zeroinitializer") => Ok(self.module.zero(ty)),
            (_, "[" | "{" | "<") if ty.is_aggregate() => self.members(token, ty),
            (_, "getelementptr") => self.constant_element_pointer(token),
            (_, "trunc") if let Some(relative) = self.relative_entry() => Ok(relative),
            (_, "add" | "sub") => self.constant_sum(token),
            (_, word) if let Ok(op) = word.parse::<CastOp>() => self.constant_cast(token, op),
            (_, word) if word.parse::<BinaryOp>().is_ok() || ["icmp", "select"].contains(&word) => {
                Err(self.unsupported(token.span, &format!("`{word}` as a constant expression")))
            }
            (_, "asm") => Err(self.unsupported(token.span, "inline assembly")),
            (_, "blockaddress") => Err(self.unsupported(token.span, "the addresses of labels")),
            _ => {
                self.tokens.seek(not_a_value);
                let ty = Printer::new(&self.module, Detail::Exact).ty(ty).to_string();
                Err(self.tokens.expected(&format!("a value of type {ty}")))
            }
        }
    }

    fn members(&mut self, opening: Token<'_>, ty: Type) -> Read<Constant> {
        let packed = opening.text == "<";
        if packed {
            self.tokens.expect("{")?;
        }
        let members =
            self.list(if opening.text == "[" { "]" } else { "}" }, Self::typed_constant)?;
        if packed {
            self.tokens.expect(">")?;
        }
        let types = self.module.types();
        let wanted = (0..).map_while(|index| types.member(ty, index)).map(|(_, member)| member);
        if !wanted.eq(members.iter().map(|&member| self.module.type_of_constant(member))) {
            let span = self.tokens.since(opening.span);
            return Err(Diagnostic::new(span, "these members do not match their type"));
        }
        Ok(self.module.composite(ty, Contents::Members(members)))
    }

    fn constant_element_pointer(&mut self, keyword: Token<'_>) -> Read<Constant> {
        let in_bounds = self.flags().contains(Flag::InBounds);
        if self.tokens.eat("inrange") {
            self.tokens.skip_parentheses()?;
        }
        self.tokens.expect("(")?;
        let source = self.memory_type()?;
        self.tokens.expect(",")?;
        let operands = self.list(")", Self::typed_constant)?;
        if let [Constant::Address(base), indices @ ..] = operands.as_slice()
            && let Some(offset) = evaluate::constant_offset(&self.module, source, indices)
        {
            let address = base.plus(offset);
            // LLVM looks through one `getelementptr` here, but not through two.
            let unproven =
                address.symbol.is_some() && address.offset != 0 && (!in_bounds || base.offset != 0);
            return Ok(Constant::Address(Address { unproven, ..address }));
        }
        Err(self.unsupported(self.tokens.since(keyword.span), "this constant address"))
    }

    /// Two constants in parentheses.
    fn pair(&mut self) -> Read<Vec<Constant>> {
        self.flags();
        self.tokens.expect("(")?;
        self.list(")", Self::typed_constant)
    }

    /// An address, as an integer, with a number added or taken away.
    fn constant_sum(&mut self, keyword: Token<'_>) -> Read<Constant> {
        let op = if keyword.text == "add" { BinaryOp::Add } else { BinaryOp::Sub };
        let sum = if let [left, right] = self.pair()?[..] {
            evaluate::address_arithmetic(op, left, right)
        } else {
            None
        };
        sum.ok_or_else(|| {
            self.unsupported(
                self.tokens.since(keyword.span),
                "this arithmetic on addresses in a constant",
            )
        })
    }

    /// `(i64 sub (i64 ptrtoint ..., i64 ptrtoint ...) to i32)`, if that is what follows.
    fn relative_entry(&mut self) -> Option<Constant> {
        let start = self.tokens.position();
        let eat_all =
            |reader: &mut Self, words: [&str; 3]| words.iter().all(|word| reader.tokens.eat(word));
        if eat_all(self, ["(", "i64", "sub"])
            && let Ok([target, table]) = self.pair().as_deref()
            && let (Some((target, offset)), Some((table, 0))) =
                (target.relocation(), table.relocation())
            && let (Ok(offset), true) = (offset.try_into(), eat_all(self, ["to", "i32", ")"]))
        {
            return Some(Constant::Relative { target, offset, table });
        }
        self.tokens.seek(start);
        None
    }

    fn constant_cast(&mut self, keyword: Token<'_>, op: CastOp) -> Read<Constant> {
        self.tokens.expect("(")?;
        let value = self.typed_constant()?;
        self.tokens.expect("to")?;
        let to = self.ty()?;
        self.tokens.expect(")")?;
        let result = evaluate::cast(op, value, to).filter(|_| !to.is_aggregate());
        result
            .ok_or_else(|| self.unsupported(self.tokens.since(keyword.span), "this constant cast"))
    }

    /// Flags that only permit more, such as `fast` and `samesign`, are dropped.
    pub(super) fn flags(&mut self) -> Flags {
        let dropped =
            ["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "samesign"];
        let mut flags = Flags::new();
        // No flag starts like a type.
        while !self.at_type() {
            match self.tokens.eat_keyword() {
                Some(flag) => _ = flags.insert(flag),
                None if dropped.iter().any(|word| self.tokens.eat(word)) => {}
                None => break,
            }
        }
        flags
    }

    pub(super) fn integer(&mut self, ty: Type) -> Read<Int> {
        let span = self.tokens.span();
        let int = self.constant(ty)?.as_int();
        int.ok_or_else(|| Diagnostic::new(span, "expected an integer"))
    }
}

fn integer(token: Token<'_>, width: u8) -> Read<Constant> {
    let number: Exact =
        token.text.parse().map_err(|_| Diagnostic::new(token.span, "too large a number"))?;
    Ok(Constant::Int(Int::wrapping(width, number)))
}

fn float(token: Token<'_>, ty: Type) -> Read<Constant> {
    let number = match token.text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => token.text.parse().ok(),
    };
    let number = number.ok_or_else(|| Diagnostic::new(token.span, "not a `float` or `double`"))?;
    Ok(Constant::Float(Float::new(ty, number)))
}
