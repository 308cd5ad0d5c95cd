//! Writes the bits of a register or of memory as a value of some type.

use phistep_analysis::slots;
use phistep_interp::stepping::Process;
use phistep_ir::evaluate::vectors;
use phistep_ir::printer::commas;
use phistep_ir::{Aggregate, Inst, Int, Module, Op, Type, Types, Value};

/// An array or a struct is cut short after this many numbers.
const MAX_NUMBERS: usize = 24;

/// The contents of a variable in which nothing has been stored.
pub const NOT_SET: &str = "(not set)";

/// Whether a variable's address goes nowhere. Only then can we be sure that it has not been set.
pub fn is_accessed_directly(module: &Module, alloca: Inst) -> bool {
    module.users(alloca).all(|user| {
        let is_stored = module[user].operands[0] == Value::Inst(alloca)
            && matches!(module[user].op, Op::Store(_));
        module.marks_lifetime(user)
            || (slots::accessed_by(module, user) == Some(alloca) && !is_stored)
    })
}

/// An integer is written as signed.
pub fn scalar(ty: Type, word: u64) -> String {
    match ty {
        Type::BOOL => (word & 1 == 1).to_string(),
        Type::Int(width) => Int::wrapping(width.min(64), word).signed().to_string(),
        Type::Float => format!("{:?}", f32::from_bits(word as u32)),
        Type::Double => format!("{:?}", f64::from_bits(word)),
        _ if word == 0 => "null".into(),
        _ => format!("{word:#x}"),
    }
}

/// Such as `<1, 2, 3, 4>`. `write` writes one lane.
pub fn vector(ty: Type, words: &[u64], write: &dyn Fn(Type, u64) -> String) -> String {
    let lanes = vectors::lanes(ty, words).into_iter();
    format!("<{}>", commas(lanes.map(|lane| write(ty.lane(), lane.bits().unwrap_or(0) as u64))))
}

/// What is in memory at an address. `write` writes one scalar.
pub fn contents(
    types: &Types,
    process: &Process,
    ty: Type,
    address: u64,
    write: &dyn Fn(Type, u64) -> String,
) -> String {
    let mut writer =
        Writer { types, process, write, text: String::new(), numbers_left: MAX_NUMBERS };
    writer.add(ty, address);
    writer.text
}

struct Writer<'a> {
    types: &'a Types,
    process: &'a Process,
    write: &'a dyn Fn(Type, u64) -> String,
    text: String,
    numbers_left: usize,
}

impl Writer<'_> {
    fn add(&mut self, ty: Type, address: u64) {
        if !self.types.has_members(ty) {
            let is_word = !ty.is_aggregate() && (1..=64).contains(&ty.bits());
            let word = is_word.then(|| self.process.load(address, ty.bits())).flatten();
            self.text += &word.map_or("…".into(), |word| (self.write)(ty, word));
            self.numbers_left = self.numbers_left.saturating_sub(1);
            return;
        }
        let is_array = matches!(self.types.aggregate(ty), Some(Aggregate::Array { .. }));
        self.text += if is_array { "[" } else { "{" };
        for (index, (offset, member)) in
            (0..).map_while(|index| self.types.member(ty, index)).enumerate()
        {
            self.text += if index > 0 { ", " } else { "" };
            if self.numbers_left == 0 || index == MAX_NUMBERS {
                self.text += "…";
                break;
            }
            self.add(member, address + offset);
        }
        self.text += if is_array { "]" } else { "}" };
    }
}
