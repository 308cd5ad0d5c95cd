//! Reads the values and the memory of a paused program, and writes them for a person.

use phistep_analysis::Lattice;
use phistep_interp::stepping::{Process, Region, Variable};
use phistep_ir::printer::{Detail, Printer, commas};
use phistep_ir::{Block, Constant, Global, Inst, Int, Module, Name, Symbol, Type, Value};
use phistep_steps::words::lattice_text;

use crate::Execution;
use crate::numbers::{contents, scalar, vector};

/// A pointer is named after a variable only if that is among this many of the newest.
const MAX_SEARCHED: usize = 2000;

pub struct Reader<'a> {
    pub execution: &'a Execution,
    pub process: &'a Process,
    pub module: &'a Module,
    pub printer: Printer<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(execution: &'a Execution) -> Reader<'a> {
        let (runnable, process) = (&execution.runnable, &execution.process);
        Reader {
            execution,
            process,
            module: runnable.module(),
            printer: runnable.printer(Detail::Brief),
        }
    }

    pub fn name(&self, value: impl Into<Value>) -> String {
        self.printer.value(value).to_string()
    }

    pub fn label(&self, block: Block) -> String {
        match self.printer.label(block) {
            number @ Name::Number(_) => format!("%{number}"),
            name => name.to_string(),
        }
    }

    /// The words of a value in the current call.
    pub fn words(&self, value: impl Into<Value>) -> &'a [u64] {
        self.process.words_of(self.execution.depth(), value.into()).unwrap_or_default()
    }

    pub fn value(&self, value: impl Into<Value>) -> String {
        self.value_at(self.execution.depth(), value.into())
    }

    pub fn value_at(&self, depth: usize, value: Value) -> String {
        let (ty, words) =
            (self.module.type_of(value), self.process.words_of(depth, value).unwrap_or_default());
        match (ty, words) {
            (_, []) => "?".into(),
            (Type::Vector(_), _) => vector(ty, words, &|ty, word| self.scalar(ty, word)),
            (Type::Int(65..), &[low, high]) => self
                .printer
                .constant(Constant::from_bits(ty, u128::from(high) << 64 | u128::from(low))),
            (Type::Aggregate(_), _) => {
                let parts = self.module.types().scalars(ty).into_iter().zip(words).take(8);
                let more = if words.len() > 8 { ", …" } else { "" };
                format!("{{{}{more}}}", commas(parts.map(|((_, ty), &word)| self.scalar(ty, word))))
            }
            _ => self.scalar(ty, words[0]),
        }
    }

    fn scalar(&self, ty: Type, word: u64) -> String {
        match ty {
            Type::Ptr if word != 0 => format!("→{}", self.place(word)),
            _ => scalar(ty, word),
        }
    }

    /// What is in memory at an address.
    pub fn contents(&self, ty: Type, address: u64) -> String {
        contents(self.module.types(), self.process, ty, address, &|ty, word| self.scalar(ty, word))
    }

    /// Names an address by the object that it is in, such as `%items+16`.
    pub fn place(&self, address: u64) -> String {
        let Some(object) = self.process.object_at(address).filter(|_| address >> 32 != 0) else {
            return format!("{address:#x}");
        };
        let (name, start) = match object.region {
            Region::Function(func) => (self.name(func), object.address),
            Region::Heap => (heap_name(object.address), object.address),
            Region::Gone => return "freed memory".into(),
            Region::Other if let Some(variable) = self.variable_at(object.address) => {
                (self.variable_name(variable), object.address)
            }
            Region::Other if let Some((global, start)) = self.global_at(address) => {
                (self.name(global), start)
            }
            Region::Other => return format!("{address:#x}"),
        };
        match address.wrapping_sub(start) as i64 {
            0 => name,
            offset => format!("{name}{offset:+}"),
        }
    }

    fn variable_at(&self, address: u64) -> Option<&Variable> {
        self.process.variables().iter().rev().take(MAX_SEARCHED).find(|it| it.address == address)
    }

    /// A caller's variable is named with its function.
    fn variable_name(&self, variable: &Variable) -> String {
        match self.process.call(variable.depth).filter(|_| variable.depth != self.execution.depth())
        {
            Some(call) => format!("{}'s {}", self.name(call.func), self.name(variable.alloca)),
            None => self.name(variable.alloca),
        }
    }

    pub fn address_of(&self, global: Global) -> u64 {
        self.process.bits_of(self.module, Constant::address_of(Symbol::Global(global)))
    }

    /// The global variable that an address belongs to, and where that starts. Those of a section share an object.
    fn global_at(&self, address: u64) -> Option<(Global, u64)> {
        let all = self.module.globals().map(|global| (global, self.address_of(global)));
        let in_object = all.filter(|&(_, start)| start >> 32 == address >> 32);
        in_object.min_by_key(|&(_, start)| address.wrapping_sub(start))
    }

    /// The solver's fact about a value, with its text.
    pub fn fact(&self, value: impl Into<Value>) -> Option<(Lattice, String)> {
        let runnable = &self.execution.runnable;
        let facts = runnable.facts.as_ref()?;
        let fact = facts.about(value.into())?;
        let printer = Printer::new(facts.module(), Detail::Brief);
        Some((fact, lattice_text(&printer, runnable.notation, fact)))
    }

    /// Whether a value of the current call lies in the solver's fact, if that can be told.
    pub fn is_in_fact(&self, value: Value) -> Option<bool> {
        let facts = self.execution.runnable.facts.as_ref()?;
        if value.as_inst().is_some_and(|copy| self.edge_not_taken(copy).is_some()) {
            return None;
        }
        facts.allows(facts.about(value)?, self.process, self.words(value))
    }

    /// If a copy is for an edge that its branch does not take with the present condition, the target of that edge.
    /// The copy's fact holds only there.
    pub fn edge_not_taken(&self, copy: Inst) -> Option<Block> {
        let (branch, target) = self.execution.runnable.facts.as_ref()?.edge_of(copy)?;
        let data = &self.module[branch];
        let bits = self
            .words(data.operands[0])
            .iter()
            .rfold(0, |bits, &word| bits << 64 | u128::from(word));
        let condition = Int::new(self.module.type_of(data.operands[0]).int_width()?, bits);
        (data.successor_for(condition) != target).then_some(target)
    }

    pub fn is_dead(&self, block: Block) -> bool {
        self.execution.runnable.facts.as_ref().is_some_and(|facts| facts.is_dead(block))
    }
}

pub fn heap_name(address: u64) -> String {
    format!("heap#{}", address >> 32)
}
