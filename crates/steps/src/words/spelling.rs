//! Writes values in the source's terms: `vm.sp + 1` instead of `%add.4`.

use std::rc::Rc;

use phistep_analysis::checks;
use phistep_analysis::guards::original;
use phistep_ir::{
    Aggregate, BinaryOp, Constant, Func, Inst, Instruction, Int, Intrinsic, Module, Name, Op,
    Source, Type, Use, Value, printable,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Excerpts, Words, accessed};

/// Operations deeper than this in an expression are written as "…".
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// The source is itself IR, so the IR's names are used.
    Ir,
    /// In Rung, an instruction's span covers its whole expression.
    Rung,
    /// In Rust, a value is already named after its variable, without the help of `mem2reg`.
    Rust,
    C,
    /// In Bril, a variable's name may contain dots.
    Bril,
}

pub struct Spelling {
    dialect: Dialect,
    /// The identifiers in the user's own files.
    identifiers: FxHashSet<String>,
    /// The variable that each value was first assigned to.
    variables: FxHashMap<Inst, String>,
    /// The text of an instruction in C, C++ or Rust, and the operation that it was written for.
    excerpts: FxHashMap<Inst, Rc<(String, Op)>>,
    /// The operands that read a variable, until `mem2reg` replaced them with the constant that it held.
    constant_operands: FxHashMap<Use, (Value, String)>,
}

impl Spelling {
    pub fn new(source: &Source, lowered: &Module, dialect: Dialect) -> Spelling {
        let headers = source.included().iter().filter(|it| !it.is_library).map(|it| &it.source);
        let mut identifiers = FxHashSet::default();
        for file in headers.chain([source]).filter(|_| dialect != Dialect::Ir) {
            let signs = if dialect == Dialect::Bril { "_.%" } else { "_" };
            let words = file.text().split(|it: char| !it.is_alphanumeric() && !signs.contains(it));
            identifiers.extend(words.map(String::from));
        }
        let insts = lowered.definitions().flat_map(|func| lowered.insts_of(func));
        let quoted = |inst| {
            Some((
                inst,
                Rc::new((excerpt(source, lowered, inst, dialect)?, lowered[inst].op.clone())),
            ))
        };
        Spelling {
            dialect,
            identifiers,
            excerpts: insts.filter_map(quoted).collect(),
            variables: FxHashMap::default(),
            constant_operands: FxHashMap::default(),
        }
    }

    /// Records that `mem2reg` has found `value` to be a value of the variable whose slot has this name.
    pub fn learn(&mut self, value: Inst, slot: &Name) {
        if let Some(name) = self.as_written(slot) {
            self.variables.entry(value).or_insert(name);
        }
    }

    /// Records that `operand` read the variable whose slot has this name, and is now `constant`.
    pub fn learn_operand(&mut self, operand: Use, constant: Value, slot: &Name) {
        if let Some(name) = self.as_written(slot) {
            self.constant_operands.insert(operand, (constant, name));
        }
    }

    pub fn inherit(&mut self, new: Inst, old: Inst) {
        if let Some(name) = self.variables.get(&old).cloned() {
            self.variables.insert(new, name);
        }
        if let Some(excerpt) = self.excerpts.get(&old).cloned() {
            self.excerpts.insert(new, excerpt);
        }
    }

    /// An instruction's own text, unless a pass has since made it compute something else.
    pub fn excerpt(&self, module: &Module, inst: Inst) -> Option<&str> {
        let (text, written) = &**self.excerpts.get(&inst)?;
        let is_same = match (written, &module[inst].op) {
            (Op::Binary(old, _), Op::Binary(new, _)) => symbol_of(*old) == symbol_of(*new),
            (Op::Compare(old), Op::Compare(new)) => {
                old.symbol().trim_end_matches('u') == new.symbol().trim_end_matches('u')
            }
            (old, new) => std::mem::discriminant(old) == std::mem::discriminant(new),
        };
        is_same.then_some(text)
    }

    /// The source identifier that an IR name comes from. Front ends and passes add suffixes such as `.addr` and `5`.
    pub fn as_written(&self, name: &Name) -> Option<String> {
        let Name::Text(text) = name else { return None };
        if self.dialect == Dialect::Bril {
            let mut stems = std::iter::successors(Some(&**text), |it| Some(it.rsplit_once('.')?.0));
            return stems.find(|it| self.identifiers.contains(*it)).map(String::from);
        }
        let mut stem = text.split('.').next()?;
        while !self.identifiers.contains(stem) {
            stem = stem.strip_suffix(|it: char| it.is_ascii_digit())?;
        }
        (!stem.is_empty() && stem != "_").then(|| stem.into())
    }
}

impl Words<'_> {
    /// The variable that holds a value, or else the expression that computes it; without quotes.
    pub fn spell(&self, value: Value) -> String {
        printable(&self.term(value, MAX_DEPTH, false))
    }

    /// The expression, even if a variable holds it.
    pub fn spell_out(&self, inst: Inst) -> String {
        // A check that Rung adds has the span of the expression that it checks, so that text does not describe it.
        let written = self
            .text_of(inst)
            .filter(|_| matches!(self.module[inst].op, Op::Binary(..) | Op::Call(_)));
        let spelt = written.or_else(|| self.expression(inst, MAX_DEPTH, false));
        spelt.map_or_else(|| self.spell(inst.into()), |it| printable(&it))
    }

    /// Writes the memory that a load or a store accesses: `total`, `vm.sp` or `xs[i]`.
    pub fn spell_access(&self, inst: Inst) -> String {
        let data = &self.module[inst];
        let address = data.operands[usize::from(matches!(data.op, Op::Store(_)))];
        let written = self.spelling.and_then(|it| it.excerpt(self.module, inst));
        written.map_or_else(|| printable(&self.place(address, MAX_DEPTH)), String::from)
    }

    /// Writes a branch's condition. For a constant it quotes the source, because Rung's front end has replaced the
    /// name of a `const` with its value.
    pub fn spell_condition(&self, branch: Inst) -> String {
        let condition = self.module[branch].operands[0];
        let written = self.text_of(branch).filter(|_| !condition.is_local());
        written.unwrap_or_else(|| self.spell(condition))
    }

    pub fn spell_function(&self, func: Func) -> String {
        let original = self.module.original_of(func);
        printable(without_prefix(&self.module.plain_name(original)))
    }

    pub fn variable_holding(&self, value: Value) -> Option<String> {
        let spelling = self.spelling.filter(|it| it.dialect != Dialect::Ir)?;
        match original(self.module, value) {
            Value::Param(param) => {
                let name = &self.module[param].name;
                let stem = spelling.as_written(name).unwrap_or_else(|| name.as_text());
                // A slice is passed as its address and its length.
                let is_length = name.as_text().ends_with(".len")
                    || (spelling.dialect == Dialect::Rust && name.as_text().ends_with(".1"));
                Some(if is_length { format!("{stem}.len()") } else { stem })
            }
            Value::Inst(inst) => {
                let data = &self.module[inst];
                let is_named =
                    spelling.dialect == Dialect::Rust || matches!(data.op, Op::Alloca { .. });
                let own = spelling.as_written(&data.name).filter(|_| is_named);
                spelling.variables.get(&inst).cloned().or(own)
            }
            _ => None,
        }
    }

    fn term(&self, value: Value, depth: u32, is_nested: bool) -> String {
        let value = original(self.module, value);
        match value {
            _ if self.spelling.is_none_or(|it| it.dialect == Dialect::Ir) => {
                self.printer.value(value).to_string()
            }
            Value::Func(func) => self.spell_function(func),
            Value::Global(global) => {
                let name = self.printer.value(global).to_string();
                // C's static local `count` in `f` is called `f.count`.
                let mut parts = name.trim_start_matches('@').rsplit('.');
                parts.find(|it| it.parse::<u32>().is_err()).unwrap_or(&name).into()
            }
            _ if let Some(variable) = self.variable_holding(value) => variable,
            Value::Inst(inst) if depth > 0 => self
                .expression(inst, depth, is_nested)
                .or_else(|| self.text_of(inst))
                .unwrap_or("…".into()),
            Value::Inst(_) | Value::Param(_) => "…".into(),
            Value::Literal(_) => self.printer.value(value).to_string(),
        }
    }

    fn expression(&self, inst: Inst, depth: u32, is_nested: bool) -> Option<String> {
        let spelling = self.spelling.filter(|it| it.dialect != Dialect::Ir)?;
        let data = &self.module[inst];
        if let Some(text) = spelling.excerpt(self.module, inst) {
            let needs_brackets =
                matches!(data.op, Op::Binary(..) | Op::Compare(_) | Op::FloatBinary(_))
                    && depth < MAX_DEPTH;
            return Some(if needs_brackets { format!("({text})") } else { text.into() });
        }
        let operand = |operands: &[Value], slot: usize, is_nested| {
            let value = operands[slot];
            if let Some((constant, variable)) =
                spelling.constant_operands.get(&Use::new(inst, slot))
                && *constant == value
            {
                return variable.clone();
            }
            match self.module.constant_of(value) {
                Some(constant @ Constant::Int(_)) => self.operand_of(inst, constant),
                _ => self.term(value, depth - 1, is_nested),
            }
        };
        let infix = |symbol: &str, operands: &[Value]| {
            let [left, right] = [0, 1].map(|slot| operand(operands, slot, true));
            // `algebra` turns the source's `i - 1` into `i + -1`.
            let (symbol, right) = match right.strip_prefix('-') {
                Some(size) if symbol == "+" && size.parse::<u64>().is_ok() => ("-", size),
                _ => (symbol, right.as_str()),
            };
            if is_nested {
                format!("({left} {symbol} {right})")
            } else {
                format!("{left} {symbol} {right}")
            }
        };
        Some(match data.op {
            Op::Binary(BinaryOp::Sub, _)
                if self.module.int_of(data.operands[0]).is_some_and(Int::is_zero) =>
            {
                format!("-{}", self.term(data.operands[1], depth - 1, true))
            }
            // In C these bind no more tightly than a comparison.
            Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, _) | Op::Compare(_)
                if depth < MAX_DEPTH && !is_nested =>
            {
                self.expression(inst, depth, true)?
            }
            Op::Binary(op, _) => infix(symbol_of(op), &data.operands),
            Op::Compare(test) => {
                let [left, right] = [0, 1].map(|slot| operand(&data.operands, slot, false));
                let text = format!("{left} {} {right}", test.symbol().trim_end_matches('u'));
                if is_nested { format!("({text})") } else { text }
            }
            Op::Cast(..) | Op::Freeze => self.term(data.operands[0], depth, is_nested),
            Op::Load(_) => self.place(data.operands[0], depth),
            Op::ElementPointer(..) => format!("&{}", self.place(inst.into(), depth)),
            Op::ExtractValue(_) => {
                match self.module.intrinsic_called(data.operands[0].as_inst()?)? {
                    Intrinsic::Checked(op, _) => {
                        infix(symbol_of(op), self.module.definition(data.operands[0])?.arguments())
                    }
                    _ => return None,
                }
            }
            Op::Call(_) | Op::Invoke(_) => {
                let callee = self.term(data.callee()?, depth - 1, true);
                let has_arguments = !data.arguments().is_empty() && callee != "read";
                format!("{callee}({})", if has_arguments { "…" } else { "" })
            }
            _ => return None,
        })
    }

    fn place(&self, address: Value, depth: u32) -> String {
        let address = original(self.module, address);
        let data = self.module.definition(address);
        let Some((data, spelling)) =
            data.zip(self.spelling).filter(|it| it.1.dialect != Dialect::Ir)
        else {
            let star = if matches!(address, Value::Global(_)) { "" } else { "*" };
            return format!("{star}{}", self.term(address, depth, true));
        };
        let Op::ElementPointer(whole, _) = data.op else {
            let star = if matches!(data.op, Op::Alloca { .. }) { "" } else { "*" };
            return format!("{star}{}", self.term(address, depth.saturating_sub(1), true));
        };
        if depth == 0 {
            return "…".into();
        }
        let base = self.place(data.operands[0], depth - 1);
        let pointer = base.strip_prefix('*');
        let is_field = data.operands.len() == 3
            && self
                .module
                .types()
                .aggregate(whole)
                .is_some_and(|it| !matches!(it, Aggregate::Array { .. }));
        // A pass has split the constant off `a[i + 1]`, and added it as an offset in bytes.
        if let (2, None, Some((array, _))) = (
            data.operands.len(),
            pointer,
            base.strip_suffix(']').and_then(|it| it.rsplit_once('[')),
        ) && whole == Type::I8
        {
            return format!("{array}[…]");
        }
        if !is_field {
            let index = self.term(data.operands[data.operands.len() - 1], depth - 1, false);
            return format!("{}[{index}]", pointer.unwrap_or(&base));
        }
        match (spelling.as_written(&data.name), pointer) {
            (Some(field), Some("this")) => field,
            (Some(field), Some(pointer)) if spelling.dialect == Dialect::C => {
                format!("{pointer}->{field}")
            }
            (Some(field), _) => format!("{}.{field}", pointer.unwrap_or(&base)),
            (None, _) => base,
        }
    }

    /// The instruction's text in the source, if that is a whole expression and is short.
    fn text_of(&self, inst: Inst) -> Option<String> {
        self.spelling.filter(|it| it.dialect == Dialect::Rung)?;
        let text = self.source.text().get(self.module[inst].span.bytes())?;
        (text.len() <= 30 && !text.contains('\n')).then(|| printable(text))
    }
}

/// The text of an instruction of unoptimized C, C++ or Rust that is in the user's own files.
fn excerpt(source: &Source, module: &Module, inst: Inst, dialect: Dialect) -> Option<String> {
    let data = &module[inst];
    if !matches!(dialect, Dialect::C | Dialect::Rust) || source.is_in_library(data.span) {
        return None;
    }
    let operation = |symbol: &str| {
        Excerpts::at(source, data.span)?
            .operation(&[symbol])
            .filter(|it| !it.contains(&format!("{symbol}= ")))
    };
    match data.op {
        Op::Binary(op, _) => operation(symbol_of(op)),
        Op::FloatBinary(op) => operation(["+", "-", "*", "/", "%"][op as usize]),
        // A check has the place of the expression that it checks.
        Op::Compare(_)
            if module.users(inst).any(|it| checks::at(module, it).is_some())
                && dialect == Dialect::Rust =>
        {
            None
        }
        Op::Compare(test) => operation(test.symbol().trim_end_matches('u')),
        // rustc gives one place to all the loads that an expression needs, such as that of a slice's length.
        Op::Load(_) | Op::Store(_) if dialect == Dialect::C && !is_variable(module, data) => {
            accessed(source, module, inst, false)
        }
        Op::Call(_) | Op::Invoke(_) if module.is_real_call(inst) => {
            let name = module.plain_name(data.named_callee()?);
            let excerpts = Excerpts::at(source, data.span)
                .filter(|it| dialect == Dialect::C && name.ends_with(it.word()))?;
            excerpts.operand(0).filter(|it| it.ends_with(')'))
        }
        _ => None,
    }
}

/// Whether a load or a store is of a whole local variable, which is known by its name.
fn is_variable(module: &Module, access: &Instruction) -> bool {
    let address = access.operands.last().and_then(|&it| module.definition(it));
    address.is_some_and(|it| matches!(it.op, Op::Alloca { .. }))
}

/// A function's name as the user calls it. Our runtimes and the GNU C library's headers give some another name.
pub fn without_prefix(name: &str) -> &str {
    let mut prefixes = ["rung.", "bril.", "__isoc99_", "__isoc23_"].iter();
    prefixes.find_map(|it| name.strip_prefix(it)).or(name.strip_suffix(".item")).unwrap_or(name)
}

fn symbol_of(op: BinaryOp) -> &'static str {
    op.symbol().trim_end_matches('u')
}
