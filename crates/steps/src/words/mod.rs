//! How a sentence names the parts of a program.

mod excerpts;
mod signedness;
mod spelling;
mod statements;

use phistep_analysis::{Cell, Cells, Lattice};
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::{Block, Inst, Intrinsic, Module, Name, Op, Source, Spot, Type, Value, series};

pub use self::excerpts::{Excerpts, accessed};
pub use self::signedness::SourceTypes;
pub use self::spelling::{Dialect, Spelling, without_prefix};
use crate::settings::{Notation, Settings};
use crate::{Recording, State};

/// Names the parts of the program as it stands at one step.
pub struct Words<'a> {
    pub recording: &'a Recording,
    pub state: &'a State,
    pub module: &'a Module,
    pub source: &'a Source,
    pub settings: &'a Settings,
    /// The solver's current lattice values, or those from its last run.
    pub cells: &'a Cells,
    pub printer: Printer<'a>,
    /// If this is set, things are named as in the source, instead of as in the IR.
    pub spelling: Option<&'a Spelling>,
    /// If this is set, numbers are signed or unsigned as in the source.
    pub types: Option<&'a SourceTypes>,
}

pub const UNNAMED: &str = "an unnamed value";
/// A list with more items than this is shortened.
const MAX_LISTED: usize = 4;
/// A quoted instruction that is longer than this is truncated.
const MAX_QUOTED: usize = 60;

impl<'a> Words<'a> {
    pub fn new(recording: &'a Recording, state: &'a State) -> Words<'a> {
        Words {
            recording,
            state,
            module: &state.module,
            source: &recording.source,
            settings: &recording.settings,
            cells: state.cells(),
            printer: Printer::new(&state.module, Detail::Brief),
            spelling: None,
            types: None,
        }
    }

    pub fn name(&self, value: impl Into<Value>) -> String {
        let value = value.into();
        if self.spelling.is_some() && !matches!(value, Value::Literal(_)) {
            return in_quotes(&self.spell(value));
        }
        self.printer.value(value).to_string()
    }

    pub fn block(&self, block: Block) -> String {
        block_in_sentence(self.label(block))
    }

    /// Names a block. A block that has only a number gets a `%`, so that it is not mistaken for an integer.
    pub fn label(&self, block: Block) -> String {
        let first_line = self.source.place_of(Spot::Block(block).span(self.module));
        match self.printer.label(block) {
            _ if self.spelling.is_some()
                && let Some(line) = first_line =>
            {
                format!("the code on {line}")
            }
            number @ Name::Number(_) => format!("%{number}"),
            name => name.to_string(),
        }
    }

    pub fn instruction(&self, inst: Inst) -> String {
        self.printer.instruction(inst).to_string()
    }

    pub fn quote(&self, inst: Inst) -> String {
        let data = &self.module[inst];
        match (self.spelling, &data.op) {
            (None, _) => {}
            (_, Op::Store(_)) if self.is_in_library(inst) => {
                return "a store in the library".into();
            }
            (_, Op::Load(_)) if self.is_in_library(inst) => return "a load in the library".into(),
            (_, Op::Store(_)) => {
                return format!("the store to {}", in_quotes(&self.spell_access(inst)));
            }
            _ if let Some(Intrinsic::MemoryCopy | Intrinsic::MemoryMove) =
                self.module.intrinsic_called(inst) =>
            {
                return "the copy of memory".into();
            }
            _ if self.module.intrinsic_called(inst) == Some(Intrinsic::MemorySet) => {
                return "the filling of memory".into();
            }
            _ if let Some(callee) = data.callee() => {
                return format!("the call of {}", self.name(callee));
            }
            _ if data.ty != Type::Void => return in_quotes(&self.spell_out(inst)),
            _ => return "the jump".into(),
        }
        quoted(&self.instruction(inst))
    }

    /// Whether an instruction comes from a header or a module of a library.
    pub fn is_in_library(&self, inst: Inst) -> bool {
        let span = self.module[inst].span;
        self.source.place_of(span).is_some() && self.source.is_in_library(span)
    }

    /// Names an instruction, or quotes it if it has no name.
    pub fn mention(&self, inst: Inst) -> String {
        if self.module[inst].name == Name::None { self.quote(inst) } else { self.name(inst) }
    }

    /// " on line 4", if the instruction has a line.
    pub fn on_line(&self, inst: Inst) -> String {
        self.source
            .place_of(self.module[inst].span)
            .map_or(String::new(), |line| format!(" on {line}"))
    }

    pub fn lattice(&self, value: Lattice) -> String {
        lattice_text(&self.printer, self.settings.notation, value)
    }

    /// Replaces "unknown" and "overdefined" in a sentence with ⊤ and ⊥, if the notation is the textbook's.
    pub fn in_notation(&self, sentence: String) -> String {
        let word = |word: &str| {
            let bare = word.trim_end_matches(['.', ',', ':', ';']);
            let end = [("unknown", Lattice::Unknown), ("overdefined", Lattice::Overdefined)];
            let found = end.into_iter().find(|it| it.0 == bare);
            found.map_or(word.into(), |it| self.lattice(it.1) + &word[bare.len()..])
        };
        match self.settings.notation {
            Notation::Llvm => sentence,
            Notation::Textbook => sentence.split(' ').map(word).collect::<Vec<_>>().join(" "),
        }
    }

    pub fn lattice_value(&self, value: Value) -> Lattice {
        self.cells.lattice_value(self.module, value)
    }

    /// "%x is 0..=9", for each operand that is not a constant.
    pub fn operand_values(&self, operands: &[Value]) -> String {
        let mut locals: Vec<Value> = operands.iter().copied().filter(|it| it.is_local()).collect();
        locals.dedup();
        list(locals.into_iter().map(|it| format!("{} is {}", self.name(it), self.known_of(it))))
    }

    pub fn cell(&self, cell: Cell) -> String {
        let owner = match cell.owner {
            Value::Func(func) => format!("the result of {}", self.name(func)),
            Value::Global(global) => format!("the variable {}", self.name(global)),
            value => self.name(value),
        };
        cell.field.map_or(owner.clone(), |field| format!("field {field} of {owner}"))
    }
}

pub fn lattice_text(printer: &Printer<'_>, notation: Notation, value: Lattice) -> String {
    match value {
        Lattice::Unknown if notation == Notation::Textbook => "⊤".into(),
        Lattice::Overdefined if notation == Notation::Textbook => "⊥".into(),
        Lattice::Unknown => "unknown".into(),
        Lattice::Undef => "undef".into(),
        Lattice::Const(constant) => printer.constant(constant),
        Lattice::Not(constant) => format!("not {}", printer.constant(constant)),
        Lattice::Range { range, maybe_undef, .. } => {
            format!("{range}{}", if maybe_undef { " or undef" } else { "" })
        }
        Lattice::Overdefined => "overdefined".into(),
    }
}

/// Names a block in a sentence. A label such as `next` or `done` is quoted, so that it is not read as English.
pub fn block_in_sentence(label: String) -> String {
    let is_word = label.chars().all(|it| it.is_ascii_lowercase()) && label != "entry";
    if is_word { in_quotes(&label) } else { label }
}

/// Quotes an instruction, or the start of a long one.
pub fn quoted(text: &str) -> String {
    if text.len() > MAX_QUOTED {
        format!("`{}...`", &text[..text.floor_char_boundary(MAX_QUOTED - 3)])
    } else {
        format!("`{text}`")
    }
}

/// "a, b and c", or "a, b, c and 5 more".
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    series(shortened(items), "and")
}

/// The first few items, and then "5 more" for the rest.
pub fn shortened(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > MAX_LISTED {
        let more = items.drain(MAX_LISTED - 1..).count();
        items.push(format!("{more} more"));
    }
    items
}

/// Quotes an expression in the source's terms, or says "an unnamed value" if none of it could be written.
pub fn in_quotes(spelt: &str) -> String {
    if spelt == "…" { UNNAMED.into() } else { format!("`{spelt}`") }
}

/// Chooses the singular or the plural wording.
pub fn agree<'w>(count: usize, one: &'w str, several: &'w str) -> &'w str {
    if count == 1 { one } else { several }
}

pub fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    let initial = characters.next().map(|first| first.to_ascii_uppercase());
    initial.into_iter().chain(characters).collect()
}
