//! The panes. Each is a function from a [`View`] to a list of rows; [`Pane`] draws them all alike.

mod assembly;
mod context;
mod ledger;
mod listing;
mod machine;
mod pane;
mod predicates;
mod solver;
mod ssa;

use rustc_hash::FxHashMap;

pub use self::context::{history, source, source_line};
pub use self::pane::{Pane, Row, cut};
use super::theme;
use crate::events::{Event, TreeNode};
use crate::ir::{Block, Func, Module};
use crate::settings::Pass;
use crate::trace::{Cursor, Narrator, Spot, State};

/// All that a pane may look at.
pub struct View<'a> {
    pub cursor: &'a Cursor<'a>,
    pub state: &'a State,
    pub module: &'a Module,
    pub event: &'a Event,
    pub words: Narrator<'a>,
    /// The function to list.
    pub func: Option<Func>,
    pub selected: Option<Spot>,
}

impl<'a> View<'a> {
    pub fn new(cursor: &'a Cursor<'a>, func: Option<Func>, selected: Option<Spot>) -> View<'a> {
        let state = cursor.state();
        View {
            cursor,
            state,
            module: &state.module,
            event: cursor.event(),
            words: cursor.narrator(),
            func,
            selected,
        }
    }

    /// The event in words. The last one also says why there is no assembly, if there is none.
    pub fn sentence(&self) -> String {
        let recording = self.cursor.recording();
        match recording
            .cut_short
            .as_ref()
            .filter(|_| self.cursor.index() + 1 == recording.events().len())
        {
            Some(reason) => format!("The steps end here: {}.", reason.message),
            None => self.cursor.sentence(),
        }
    }

    /// Whether the solver's states are what matters now.
    pub fn is_solving(&self) -> bool {
        self.state.pass == Pass::Sccp || matches!(self.event, Event::Solver(_))
    }

    /// A dominator tree, with `note` beside each block.
    fn tree(
        &self,
        title: &str,
        nodes: &[TreeNode],
        current: Option<Block>,
        note: impl Fn(&TreeNode) -> String,
    ) -> Pane {
        let mut depths: FxHashMap<Block, usize> = FxHashMap::default();
        let rows = nodes.iter().map(|node| {
            let depth = node.parent.map_or(0, |parent| depths[&parent] + 1);
            depths.insert(node.block, depth);
            let row =
                Row::new(format!("{}{}", " ".repeat(depth.min(12)), self.words.block(node.block)));
            row.noted(note(node), theme::FACT)
                .current(Some(node.block) == current)
                .about(Spot::Block(node.block))
        });
        Pane::new(title, rows)
    }
}

/// The main pane, and then those beside it.
pub fn all(view: &View<'_>) -> Vec<Pane> {
    let beside = match view.state.pass {
        Pass::Registers if view.state.backend.text.is_some() => return vec![assembly::pane(view)],
        Pass::Registers => return machine::allocation(view),
        Pass::Codegen => vec![machine::selected(view)],
        Pass::Mem2Reg => ssa::panes(view),
        Pass::Predicates => predicates::panes(view),
        _ if view.is_solving() => solver::panes(view),
        Pass::Specialize => ledger::panes(view),
        _ => Vec::new(),
    };
    [listing::pane(view)].into_iter().chain(beside).collect()
}
