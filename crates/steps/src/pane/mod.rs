//! Panes, as plain data. A pass builds them from a [`Scene`], and a renderer lays them out.
//!
//! Every pane is a list of [`Row`]s, which can be selected. Its [`Shape`] says how the rows are arranged.

pub mod listing;
mod row;
mod scene;
pub mod source;
mod tree;

use std::ops::Range;

use phistep_ir::Spot;
use serde::Serialize;

pub use self::row::{Mark, Role, Row, Span};
pub use self::scene::{Facts, Looking, Room, Scene, Selection};
pub use self::tree::{TreeNode, dominator_tree, tree};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pane {
    pub title: String,
    pub shape: Shape,
    pub rows: Vec<Row>,
    /// How many rows have been omitted above and below `rows`. A row's position includes the omitted rows above it.
    pub omitted: (usize, usize),
    /// The row to keep visible.
    pub anchor: Option<usize>,
    /// Other rows that must be visible, even if the rows between them have to be hidden.
    pub pinned: Vec<usize>,
    /// Whether the rows may have marks, in which case every row leaves room for one.
    pub has_marks: bool,
    pub footer: String,
    pub plot: Option<Plot>,
    pub width: Width,
    /// The row that the keys act on.
    pub chosen: Option<usize>,
    /// The first visible line, if the user has scrolled. It counts the renderer's lines, and not rows.
    pub top: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Shape {
    #[default]
    Listing,
    /// A tree. The rows are in preorder, and `parents` gives the position of each row's parent.
    Tree { parents: Vec<Option<usize>> },
    /// A list of names, each with a description in its one cell.
    Columns,
    /// A table. A row's text is its label, and the row has a cell for each column. In a pinned row, the cell in
    /// `pinned_column` is the important one.
    Table { columns: Vec<String>, pinned_column: usize },
    /// A table of numbers, whose columns come in groups. A row without cells is a heading, which starts a new table.
    Grid { corner: String, columns: Vec<String>, group: usize },
    /// A graph. The rows are the nodes, ordered so that only a back edge leads to the same or an earlier row.
    Graph { edges: Vec<Edge> },
    /// A small undirected graph. The rows list it, one for each vertex, for a screen that cannot draw it.
    Interference { vertices: Vec<Vertex>, edges: Vec<(usize, usize)> },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Vertex {
    pub name: String,
    /// Its register, once it has one, and a number for the colour of that.
    pub place: String,
    pub colour: Option<usize>,
    /// Whether it has been taken out of the graph for now.
    pub is_removed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub is_reached: bool,
}

impl Edge {
    pub fn goes_back(&self) -> bool {
        self.to <= self.from
    }
}

/// A bar chart of a quantity over the course of a pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Plot {
    pub label: &'static str,
    pub bars: Vec<u32>,
    /// How many of the bars belong to steps that have already been taken.
    pub passed: usize,
}

/// The preferred width of a side pane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Width {
    #[default]
    Narrow,
    Medium,
    Half,
}

impl Pane {
    pub fn new(title: impl Into<String>, rows: impl IntoIterator<Item = Row>) -> Pane {
        let rows: Vec<Row> = rows.into_iter().collect();
        let anchor = rows.iter().position(|row| row.is_current);
        Pane { title: title.into(), anchor, rows, ..Pane::default() }
    }

    /// Declares that the pane's rows are only the `window` of a list of `total` rows.
    pub fn part(self, window: Range<usize>, total: usize) -> Pane {
        let anchor = self.anchor.map(|row| row + window.start);
        Pane { omitted: (window.start, total - window.end), anchor, ..self }
    }

    pub fn anchored(self, anchor: Option<usize>) -> Pane {
        Pane { anchor: anchor.or(self.anchor), ..self }
    }

    pub fn with_shape(self, shape: Shape) -> Pane {
        Pane { shape, ..self }
    }

    pub fn with_marks(self) -> Pane {
        Pane { has_marks: true, ..self }
    }

    pub fn with_footer(self, footer: impl Into<String>) -> Pane {
        Pane { footer: footer.into(), ..self }
    }

    pub fn with_width(self, width: Width) -> Pane {
        Pane { width, ..self }
    }

    /// Shows `text` if there are no rows. Without it, an empty side pane is hidden.
    pub fn or_else(mut self, text: &str) -> Pane {
        if self.rows.is_empty() {
            self.rows.push(Row::new(format!("({text})")).wrapped(1).with_role(Role::Aside));
            self.shape = Shape::Listing;
        }
        self
    }

    pub fn length(&self) -> usize {
        self.omitted.0 + self.rows.len() + self.omitted.1
    }

    pub fn row(&self, position: usize) -> Option<&Row> {
        self.rows.get(position.checked_sub(self.omitted.0)?)
    }

    /// The position of the row that is about a spot.
    pub fn find(&self, spot: Spot) -> Option<usize> {
        self.rows.iter().position(|row| row.spot == Some(spot)).map(|row| row + self.omitted.0)
    }
}
