//! Types, values and constants.

use std::fmt::{self, Display};

use super::{Detail, Numbered, Printer, commas};
use crate::ir::names::Escaped;
use crate::ir::{Address, Aggregate, Constant, Contents, Float, Name, Type, Value};

impl Printer<'_> {
    pub fn ty(&self, ty: Type) -> impl Display {
        fmt::from_fn(move |out| match (ty, self.module.types().aggregate(ty)) {
            (Type::Void, _) => out.write_str("void"),
            (Type::Int(width), _) => write!(out, "i{width}"),
            (Type::Ptr, _) => out.write_str("ptr"),
            (Type::Float, _) => out.write_str("float"),
            (Type::Double, _) => out.write_str("double"),
            (_, Some(Aggregate::Struct { name: Some(name), .. })) => {
                self.mentioned.borrow_mut().insert(ty);
                write!(out, "%{}", Name::Text(name.clone()))
            }
            _ => out.write_str(&self.members(ty)),
        })
    }

    /// An aggregate type written out, even if it has a name.
    pub(super) fn members(&self, ty: Type) -> String {
        match self.module.types().aggregate(ty) {
            Some(Aggregate::Array { element, length }) => {
                format!("[{length} x {}]", self.ty(*element))
            }
            Some(Aggregate::Struct { fields, packed, .. }) => {
                braces(commas(fields.iter().map(|&field| self.ty(field))), *packed)
            }
            Some(Aggregate::LongDouble(name)) => name.to_string(),
            None => self.ty(ty).to_string(),
        }
    }

    /// A type and a space, or nothing when brief.
    pub(super) fn type_prefix(&self, ty: Type) -> impl Display {
        fmt::from_fn(move |out| match self.detail {
            Detail::Brief => Ok(()),
            _ => write!(out, "{} ", self.ty(ty)),
        })
    }

    pub(super) fn typed(&self, value: Value) -> impl Display {
        let ty = self.type_prefix(self.module.type_of(value));
        fmt::from_fn(move |out| write!(out, "{ty}{}", self.value(value)))
    }

    pub fn value(&self, value: impl Into<Value>) -> impl Display {
        let value = value.into();
        fmt::from_fn(move |out| match (value, self.module.constant_of(value)) {
            (Value::Literal(_), Some(constant)) => out.write_str(&self.constant(constant)),
            (_, Some(_)) => write!(out, "@{}", self.name(Numbered::Value(value))),
            (_, None) => write!(out, "%{}", self.name(Numbered::Value(value))),
        })
    }

    pub fn constant(&self, constant: Constant) -> String {
        match constant {
            Constant::Int(int) => int.to_string(),
            Constant::Float(float) => self.float(float),
            Constant::Address(address) => self.address(address),
            Constant::AddressBits(address) if self.detail == Detail::Brief => self.address(address),
            Constant::AddressBits(address) => {
                format!("ptrtoint (ptr {} to i64)", self.address(address))
            }
            Constant::Relative { target, offset, table } => {
                let bits = |symbol, offset| {
                    self.constant(Constant::AddressBits(Address::new(Some(symbol), offset)))
                };
                format!(
                    "trunc (i64 sub (i64 {}, i64 {}) to i32)",
                    bits(target, offset.into()),
                    bits(table, 0)
                )
            }
            Constant::Undef(_) => "undef".into(),
            Constant::Poison(_) => "poison".into(),
            Constant::Composite(id) => match &self.module[id].contents {
                Contents::Zeros => "zeroinitializer".into(),
                Contents::Bytes(bytes) => format!("c\"{}\"", Escaped(bytes)),
                Contents::Members(members) => {
                    let members = commas(members.iter().map(|&member| {
                        let ty = self.type_prefix(self.module.type_of_constant(member));
                        format!("{ty}{}", self.constant(member))
                    }));
                    match self.module.types().aggregate(self.module[id].ty) {
                        Some(Aggregate::Struct { packed, .. }) => braces(members, *packed),
                        _ => format!("[{members}]"),
                    }
                }
            },
        }
    }

    fn address(&self, address: Address) -> String {
        let Address { symbol, offset, unproven } = address;
        let flags =
            if !unproven && self.module.is_in_bounds(address) { "inbounds nuw " } else { "" };
        match symbol.map(|symbol| self.value(symbol)) {
            None if offset == 0 => "null".into(),
            None => format!("inttoptr (i64 {offset} to ptr)"),
            Some(symbol) if offset == 0 => symbol.to_string(),
            Some(symbol) if self.detail != Detail::Exact => format!("{symbol}{offset:+}"),
            Some(symbol) => format!("getelementptr {flags}(i8, ptr {symbol}, i64 {offset})"),
        }
    }

    /// LLVM accepts a decimal only if it is exact; otherwise it wants the bits of the `double`.
    fn float(&self, float: Float) -> String {
        let number = float.number();
        let short = format!("{number:.6}");
        match float {
            _ if self.detail != Detail::Exact => format!("{number:?}"),
            _ if number.abs() < 1e9 && short.parse() == Ok(number) => short,
            _ => format!("0x{:016X}", number.to_bits()),
        }
    }
}

fn braces(members: String, packed: bool) -> String {
    let plain = if members.is_empty() { "{}".into() } else { format!("{{ {members} }}") };
    if packed { format!("<{plain}>") } else { plain }
}
