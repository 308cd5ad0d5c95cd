//! A row of a pane. Each piece of its text has a role, and each renderer chooses a colour for each role.

use phistep_analysis::Lattice;
use phistep_ir::Spot;
use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    #[serde(skip_serializing_if = "is_default")]
    pub mark: Option<Mark>,
    /// A row that is too long is broken between two spans, or else truncated.
    pub text: Vec<Span>,
    /// The text with more detail, for a pane that is wide enough.
    #[serde(skip_serializing_if = "is_default")]
    pub detailed: Option<String>,
    /// If the text is prose, it is wrapped, and the lines after the first are indented this far.
    #[serde(skip_serializing_if = "is_default")]
    pub hanging_indent: Option<usize>,
    /// The row's cells, if it is in a table.
    #[serde(skip_serializing_if = "is_default")]
    pub cells: Vec<Vec<Span>>,
    /// A note on the right. It is the last part of the row to be truncated.
    #[serde(skip_serializing_if = "is_default")]
    pub note: Span,
    /// The role of the whole text. A span's own role is applied on top of it.
    #[serde(skip_serializing_if = "is_default")]
    pub role: Role,
    #[serde(skip_serializing_if = "is_default")]
    pub is_current: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub is_selected: bool,
    /// Whether the row comes from the selected line of the source.
    #[serde(skip_serializing_if = "is_default")]
    pub is_related: bool,
    /// The step that the row links to, counted from 1.
    #[serde(skip_serializing_if = "is_default")]
    pub step: Option<usize>,
    /// In a dialog, the number of the item that the row stands for.
    #[serde(skip_serializing_if = "is_default")]
    pub item: Option<usize>,
    /// What is selected with the row: a part of the IR, or a line of the source.
    #[serde(skip)]
    pub spot: Option<Spot>,
    #[serde(skip)]
    pub line: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Span {
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub role: Role,
}

/// Most fields of most rows are empty, and JSON leaves those out.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    #[default]
    Plain,
    Heading,
    /// Less important text, or code that has not been reached.
    Aside,
    /// What this step is about.
    Current,
    /// The part of a source line that this step comes from.
    Origin,
    Added,
    Removed,
    /// A result of an analysis.
    Fact,
    /// `Good` is a precise fact, a test that passed, or a right answer. `Bad` is the opposite.
    Good,
    Bad,
    /// A missed optimization.
    Missed,
    /// In prose: a piece of code, and a term that is being defined.
    Code,
    Term,
    /// In prose: a term that has an entry in the glossary.
    GlossaryLink,
}

/// The symbol in front of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    Added,
    Changed,
    Removed,
    Breakpoint,
    /// The instruction is on a worklist.
    Queued,
    /// The three parts of a bar that runs beside several rows.
    BarStart,
    Bar,
    BarEnd,
}

impl Role {
    pub fn of_lattice_value(value: Lattice) -> Role {
        match value {
            Lattice::Overdefined => Role::Bad,
            _ if value.is_pending() => Role::Aside,
            _ if value.varies() => Role::Fact,
            _ => Role::Good,
        }
    }
}

impl Span {
    pub fn new(text: impl Into<String>, role: Role) -> Span {
        Span { text: text.into(), role }
    }

    pub fn plain(text: impl Into<String>) -> Span {
        Span::new(text, Role::Plain)
    }
}

impl Row {
    pub fn new(text: impl Into<String>) -> Row {
        Row::of_spans(vec![Span::plain(text)])
    }

    pub fn of_spans(text: Vec<Span>) -> Row {
        Row { text, ..Row::default() }
    }

    pub fn wrapped(self, hanging_indent: usize) -> Row {
        Row { hanging_indent: Some(hanging_indent), ..self }
    }

    pub fn with_role(self, role: Role) -> Row {
        Row { role, ..self }
    }

    pub fn noted(self, note: impl Into<String>, role: Role) -> Row {
        Row { note: Span::new(note, role), ..self }
    }

    pub fn with_cells(self, cells: impl IntoIterator<Item = Vec<Span>>) -> Row {
        Row { cells: cells.into_iter().collect(), ..self }
    }

    pub fn with_note(self, note: Span) -> Row {
        Row { note, ..self }
    }

    pub fn marked(self, mark: Option<Mark>) -> Row {
        Row { mark, ..self }
    }

    pub fn current(self, is_current: bool) -> Row {
        Row { is_current, ..self }
    }

    pub fn selected(self, is_selected: bool) -> Row {
        Row { is_selected, ..self }
    }

    pub fn on_line(self, line: Option<usize>) -> Row {
        Row { line, ..self }
    }

    pub fn for_item(self, item: usize) -> Row {
        Row { item: Some(item), ..self }
    }

    pub fn about(self, spot: Spot) -> Row {
        Row { spot: Some(spot), ..self }
    }
}
