//! Writes code whose variables are still in memory as statements: `k = k + 1`, instead of a load, an addition and a
//! store.

use phistep_analysis::dataflow::{Flow, Statement};
use phistep_analysis::slots;
use phistep_ir::printer::{commas, formula};
use phistep_ir::runtime::Routine;
use phistep_ir::{Block, Constant, Contents, Global, Inst, Module, Op, Value};
use rustc_hash::FxHashMap;

use super::Words;

const MAX_STRING: usize = 16;

impl Words<'_> {
    pub fn statement(&self, flow: &Flow, statement: &Statement) -> String {
        let mut writer =
            Writer { words: self, flow, terms: FxHashMap::default(), printed: Vec::new() };
        let main = statement.main();
        for &inst in &statement.insts[..statement.insts.len() - 1] {
            let term = writer.term(inst);
            if Routine::called_by(self.module, inst).is_some_and(Routine::prints_value) {
                writer.printed.push(term);
            } else {
                writer.terms.insert(inst, term);
            }
        }
        let text = writer.term(main).text;
        match flow.variable_of(main) {
            Some(variable) => format!("{} = {text}", flow.name_of(variable)),
            None if self.module.is_used(main) => format!("{} = {text}", self.name(main)),
            None => text,
        }
    }

    /// The statement that an instruction is part of, in quotes.
    pub fn statement_with(&self, flow: &Flow, inst: Inst) -> String {
        let node = flow.node_of(self.module.block_of(inst));
        let statements = node.map_or(Vec::new(), |node| flow.statements(self.module, node));
        let found = statements.into_iter().find(|it| it.insts.contains(&inst));
        found.map_or_else(|| self.quote(inst), |it| format!("`{}`", self.statement(flow, &it)))
    }
}

#[derive(Clone)]
struct Term {
    text: String,
    /// Whether the term needs brackets inside another formula.
    is_formula: bool,
}

struct Writer<'a> {
    words: &'a Words<'a>,
    flow: &'a Flow,
    /// The terms that are written inside their users.
    terms: FxHashMap<Inst, Term>,
    /// The items of a `print`.
    printed: Vec<Term>,
}

impl Writer<'_> {
    fn term(&mut self, inst: Inst) -> Term {
        let (module, routine) = (self.words.module, Routine::called_by(self.words.module, inst));
        let positions = 0..module[inst].operands.len();
        let mut parts: Vec<Term> =
            positions.map(|it| self.operand(self.flow.operand(module, inst, it))).collect();
        if routine == Some(Routine::EndLine) {
            parts = std::mem::take(&mut self.printed);
        }
        let bracketed = |position: usize| match &parts[position] {
            Term { text, is_formula: true, .. } => format!("({text})"),
            Term { text, .. } => text.clone(),
        };
        if let Some(text) = formula(module, inst, bracketed) {
            return Term { text, is_formula: true };
        }
        let is_formula = matches!(module[inst].op, Op::Cast(..)) && parts[0].is_formula;
        let parts: Vec<String> = parts.into_iter().map(|it| it.text).collect();
        let text = match routine {
            Some(Routine::EndLine) => format!("print {}", commas(&parts)).trim_end().into(),
            Some(routine) if routine.prints_value() => parts[0].clone(),
            // The argument is the line, for an error message.
            Some(routine) => format!("{routine}()"),
            None => self.text(inst, &parts),
        };
        Term { text, is_formula }
    }

    fn text(&self, inst: Inst, parts: &[String]) -> String {
        let (module, data) = (self.words.module, &self.words.module[inst]);
        let line = self.words.source.place_of(data.span);
        let target = |&block: &Block| self.words.label(block);
        match (&data.op, parts) {
            (Op::Load(_), [address]) => place(address),
            (Op::Store(_), [value, address]) => format!("{} = {value}", place(address)),
            (Op::Cast(..) | Op::Freeze, [value]) => value.clone(),
            (Op::ElementPointer(..), [base, .., index]) => {
                format!("&{}[{index}]", base.trim_start_matches('&'))
            }
            (Op::Call(_) | Op::Invoke(_), [arguments @ .., callee]) => {
                format!("{callee}({})", commas(arguments))
            }
            (Op::Phi, _) => {
                let pairs = data.blocks.iter().zip(parts);
                let entries = pairs.map(|(from, it)| format!("{}: {it}", target(from)));
                format!("phi({})", commas(entries))
            }
            (Op::Jump, _) => format!("goto {}", target(&data.blocks[0])),
            (Op::Branch, [condition]) => {
                let if_true = target(&data.blocks[0]);
                format!("if {condition} goto {if_true} else {}", target(&data.blocks[1]))
            }
            (Op::Switch(_), [subject]) => {
                format!("switch {subject} goto {}", commas(data.blocks.iter().map(target)))
            }
            // In Rung and Bril, `main` returns an exit status that the programmer did not write.
            (Op::Return, [status])
                if status == "0"
                    && module.main() == Some(self.flow.func)
                    && !line.is_some_and(|it| it.text().contains('0')) =>
            {
                "return".into()
            }
            (Op::Return, _) => format!("return {}", commas(parts)).trim_end().into(),
            _ => {
                let whole = self.words.instruction(inst);
                let operation =
                    whole.split_once(" = ").map_or(&*whole, |it| it.1).split(' ').next();
                format!("{}({})", operation.unwrap_or_default(), commas(parts))
            }
        }
    }

    fn operand(&self, value: Value) -> Term {
        if let Some(term) = value.as_inst().and_then(|inst| self.terms.get(&inst)) {
            return term.clone();
        }
        let (words, module) = (self.words, self.words.module);
        let text = match value {
            _ if let Some(variable) = self.flow.variable_of(value) => {
                self.flow.name_of(variable).into()
            }
            _ if let Some(variable) = self.flow.variables.get(&value) => {
                format!("&{variable}")
            }
            Value::Inst(slot) if matches!(module[slot].op, Op::Alloca { .. }) => {
                format!("&{}", slots::variable_name(module, slot))
            }
            Value::Func(func) => words.spell_function(func),
            Value::Global(global) if let Some(text) = string_in(module, global) => text,
            Value::Global(_) => words.name(value).replacen('@', "&", 1),
            _ => words.name(value),
        };
        Term { text, is_formula: false }
    }
}

/// The quoted text of a global that is a string literal.
fn string_in(module: &Module, global: Global) -> Option<String> {
    let Some(Constant::Composite(id)) = module[global].initializer else { return None };
    let Contents::Bytes(bytes) = &module[id].contents else { return None };
    let text = String::from_utf8_lossy(bytes.strip_suffix(&[0])?);
    let shown: String = text.chars().take(MAX_STRING).collect();
    let rest = if shown.len() < text.len() { "…" } else { "" };
    module[global].name.as_text().starts_with(".str").then(|| format!("{:?}", shown + rest))
}

/// Writes the memory that an address points to: `x` for `&x`, and `*p` for `p`.
fn place(address: &str) -> String {
    address.strip_prefix('&').map_or_else(|| format!("*{address}"), String::from)
}
