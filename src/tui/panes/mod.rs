//! The panes. Each is a function from a [`View`] to a list of rows; [`Pane`] draws them all alike.

mod assembly;
mod context;
mod dataflow;
mod graph;
mod layout;
mod ledger;
mod listing;
mod machine;
mod pane;
mod predicates;
mod solver;
mod ssa;
mod statements;
mod vectorizer;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::context::{history, source, source_line};
pub use self::graph::control_flow;
pub use self::layout::Cache as Drawings;
pub use self::pane::{Drawn, Pane, Row, cut};
use super::theme;
use crate::analysis::dataflow::Flow;
use crate::events::solver::Item;
use crate::events::{Event, TreeNode};
use crate::ir::{Block, Func, Module, Spot};
use crate::narration::Narrator;
use crate::settings::{Pass, name_of};
use crate::source::{count, wrapping};
use crate::state::{Flowing, State};
use crate::trace::Cursor;

/// More rows than any terminal has.
const REACH: usize = 250;
/// A page holds these for every step.
const REACH_ON_PAGE: usize = 100;
/// Deeper than this, a tree shows only the last of its lines.
const MAX_TREE_DEPTH: usize = 6;
/// What a pane at the side has at 80 columns.
const NARROW: usize = 26;

/// All that a pane may look at.
pub struct View<'a> {
    pub cursor: &'a Cursor,
    pub state: &'a State,
    pub module: &'a Module,
    pub event: &'a Event,
    pub words: Narrator<'a>,
    /// The function to list.
    pub func: Option<Func>,
    pub selection: Selection,
    pub main: Main,
    pub breakpoints: Vec<Spot>,
    pub stopping_lines: Vec<usize>,
    pub watches: &'a [Spot],
    /// A pane, and the row in it that has been scrolled to.
    pub looking_at: Option<(usize, usize)>,
    /// The columns and rows inside the main pane.
    pub room: (usize, usize),
    /// What a page or a question names, and so must be in sight.
    pub evidence: &'a [Spot],
    /// The event that an open question is about.
    pub asked: Option<&'a Event>,
    /// What the student may pick, by the numbers that it has.
    pub numbered: &'a [Item],
    pub drawings: Rc<Drawings>,
    pub medium: Medium,
}

/// Where the panes will be shown. A page holds them for every step, so it gets no more than it needs.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Medium {
    #[default]
    Terminal,
    Page,
}

/// It stays while stepping. The line ties the source, the IR and the assembly together.
#[derive(Clone, Copy, Default)]
pub struct Selection {
    pub spot: Option<Spot>,
    pub line: Option<usize>,
}

/// What the main pane shows.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Main {
    /// The IR; or statements in a classical pass, and the machine's code in the last.
    #[default]
    Code,
    Ir,
    Graph,
    Dominators,
    Calls,
    Source,
}

impl Main {
    pub fn next(self, pass: Pass) -> Main {
        match self {
            Main::Code if pass == Pass::REGISTERS || pass.is_classical() => Main::Ir,
            Main::Code | Main::Ir => Main::Graph,
            Main::Graph => Main::Dominators,
            Main::Dominators => Main::Calls,
            Main::Calls => Main::Source,
            Main::Source => Main::Code,
        }
    }
}

impl<'a> View<'a> {
    pub fn new(cursor: &'a Cursor) -> View<'a> {
        let (state, event, words) = (cursor.state(), cursor.event(), cursor.narrator());
        let (selection, main, breakpoints, watches) = Default::default();
        View {
            cursor,
            state,
            module: &state.module,
            event,
            words,
            func: state.func,
            selection,
            main,
            breakpoints,
            stopping_lines: Vec::new(),
            watches,
            looking_at: None,
            room: (0, 0),
            evidence: &[],
            asked: None,
            numbered: &[],
            drawings: Rc::default(),
            medium: Medium::Terminal,
        }
    }

    pub fn line_of(&self, spot: Spot) -> Option<usize> {
        self.cursor.recording().source.line_of(spot.span(self.module))
    }

    /// A function that has code for a line of the source, the one on view if that has.
    pub fn function_at(&self, line: usize) -> Option<Func> {
        let has_line = |&func: &Func| {
            self.module.insts_of(func).any(|inst| self.line_of(Spot::Inst(inst)) == Some(line))
        };
        // Clones share their lines. The whole assembly goes to the first of them, so the IR does too.
        let on_view =
            self.func.filter(|_| self.state.focus.is_some() || self.func != self.state.func);
        on_view.into_iter().chain(self.module.definitions()).find(has_line)
    }

    /// The rows of a pane that are worth making: all of a short one, and of a long one those near to
    /// what is in sight.
    fn window(&self, pane: usize, anchor: Option<usize>, total: usize) -> Range<usize> {
        let centre = self
            .looking_at
            .filter(|it| it.0 == pane)
            .map(|it| it.1)
            .or(anchor)
            .unwrap_or(0)
            .min(total);
        let reach = if self.medium == Medium::Page { REACH_ON_PAGE } else { REACH };
        if total <= 4 * reach {
            0..total
        } else {
            centre.saturating_sub(reach)..total.min(centre + reach)
        }
    }

    /// While a question is open, that is what matters, and not the step before it.
    fn current(&self) -> Option<Spot> {
        self.asked.and(self.selection.spot).or(self.state.focus)
    }

    /// The columns inside the main pane, or what a small screen has if that is not known yet.
    fn width(&self) -> usize {
        if self.room.0 == 0 { 38 } else { self.room.0 }
    }

    /// The dataflow solver's data, while that is about the code as it stands.
    pub fn flowing(&self) -> Option<&'a Flowing> {
        let is_solving =
            matches!(self.event, Event::Dataflow(_)) || self.state.run.pass == Pass::DATAFLOW;
        self.state.flowing.as_deref().filter(|_| is_solving)
    }

    fn flow(&self, func: Func) -> Rc<Flow> {
        let posed = self.flowing().map(|it| &it.posed.flow).filter(|flow| flow.func == func);
        posed.map_or_else(
            || {
                Rc::new(if self.state.run.pass == Pass::DATAFLOW {
                    Flow::with_values(self.module, func)
                } else {
                    Flow::new(self.module, func)
                })
            },
            Rc::clone,
        )
    }

    fn shows_states(&self) -> bool {
        self.state.run.pass.has_states()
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
        self.state.run.pass == Pass::SCCP || matches!(self.event, Event::Solver(_))
    }

    /// A dominator tree, with `note` beside each block.
    fn tree(
        &self,
        title: &str,
        nodes: &[TreeNode],
        current: Option<Block>,
        note: impl Fn(&TreeNode) -> String,
    ) -> Pane {
        let mut parents = FxHashSet::default();
        let last_children: FxHashSet<Block> = nodes
            .iter()
            .rev()
            .filter(|node| parents.insert(node.parent))
            .map(|node| node.block)
            .collect();
        // For each block, the lines that pass on the left of its children.
        let mut passing: FxHashMap<Block, String> = FxHashMap::default();
        let mut rows = Vec::new();
        for node in nodes {
            let (lines, (own, onward)) = match node.parent {
                None => (String::new(), ("", "")),
                Some(parent) if last_children.contains(&node.block) => {
                    (passing[&parent].clone(), ("└ ", "  "))
                }
                Some(parent) => (passing[&parent].clone(), ("├ ", "│ ")),
            };
            let mut below = format!("{lines}{onward}");
            if below.chars().count() > 2 * MAX_TREE_DEPTH {
                below = ['…', ' '].into_iter().chain(below.chars().skip(4)).collect();
            }
            let (text, note) =
                (format!("{lines}{own}{}", self.words.block(node.block)), note(node));
            let is_apart =
                note.starts_with('→') && text.chars().count() + note.chars().count() >= NARROW;
            let row =
                Row::new(text).current(Some(node.block) == current).about(Spot::Block(node.block));
            if is_apart {
                rows.push(row);
                let indent = format!(
                    "{below}{}",
                    if parents.contains(&Some(node.block)) { "│" } else { " " }
                );
                let options = wrapping(NARROW).initial_indent(&indent).subsequent_indent(&indent);
                let parts = textwrap::wrap(&note, options.break_words(false));
                rows.extend(parts.into_iter().map(|part| Row::new(part).styled(theme::FACT)));
            } else {
                rows.push(row.noted(note, theme::FACT));
            }
            passing.insert(node.block, below);
        }
        Pane::new(title, rows)
    }
}

/// The main pane, and then those beside it. `roomy` adds the IR beside the assembly.
pub fn all(view: &View<'_>, roomy: bool) -> Vec<Pane> {
    let mut panes = match view.state.run.pass {
        Pass::REGISTERS if view.state.backend.text.is_some() => {
            [assembly::pane(view)].into_iter().chain(roomy.then(|| listing::pane(view))).collect()
        }
        Pass::REGISTERS => machine::allocation(view),
        Pass::CODEGEN => vec![listing::pane(view), machine::selected(view)],
        Pass::VECTORIZE => vectorizer::panes(view),
        pass if pass.is_classical()
            && let Some(func) = view.func =>
        {
            let beside = view.flowing().map_or(Vec::new(), |it| dataflow::panes(view, it));
            [statements::pane(view, func)].into_iter().chain(beside).collect()
        }
        pass => {
            let beside = match pass {
                Pass::MEM2REG => ssa::panes(view),
                Pass::PREDICATES => predicates::panes(view),
                _ if view.is_solving() => solver::panes(view),
                Pass::SPECIALIZE => ledger::panes(view),
                Pass::INLINE => vec![ledger::of_inlining(view)],
                _ => Vec::new(),
            };
            [listing::pane(view)].into_iter().chain(beside).collect()
        }
    };
    match (view.main, view.func) {
        (Main::Ir, _) => panes[0] = listing::pane(view),
        (Main::Graph, Some(func)) => panes[0] = graph::control_flow(view, func),
        (Main::Dominators, Some(func)) => panes[0] = graph::dominators(view, func),
        (Main::Calls, _) => panes[0] = graph::calls(view),
        (Main::Source, _) => panes[0] = context::source(view),
        _ => {}
    }
    panes.extend((!view.watches.is_empty()).then(|| solver::watches(view)));
    panes
}

/// One of two runs that are stepped side by side.
pub fn abreast(view: &View<'_>) -> [Pane; 2] {
    let (design, visits) =
        (name_of(&view.cursor.recording().settings.worklist), view.state.solving.visits);
    [
        listing::pane(view).titled(format!("{design}: {}", count(visits, "visit"))),
        solver::worklist(view),
    ]
}

/// Marks what comes from the selected line of the source.
pub fn with_selection(view: &View<'_>, pane: Pane, follows: bool) -> Pane {
    let Some(line) = view.selection.line else { return pane };
    let line_of = |row: &Row| {
        row.line.or_else(|| view.line_of(row.spot.filter(|spot| matches!(spot, Spot::Inst(_)))?))
    };
    pane.relate(follows, |row| line_of(row) == Some(line))
}
