//! The input from which panes are built: one step of a recording, and what the user is doing there.

use std::ops::Range;

use phistep_ir::printer::Notes;
use phistep_ir::{Block, Func, Global, Inst, Module, Spot};

use super::Span;
use crate::words::Words;
use crate::{Cursor, Event, Item, Recording, State};

pub struct Scene<'a> {
    pub cursor: &'a Cursor,
    pub recording: &'a Recording,
    pub state: &'a State,
    pub module: &'a Module,
    pub event: &'a Event,
    pub words: Words<'a>,
    /// The function to list.
    pub func: Option<Func>,
    pub selection: Selection,
    pub breakpoints: Vec<Spot>,
    pub lines_with_breakpoints: Vec<usize>,
    pub looking: Option<Looking>,
    pub room: Room,
    /// The event that the current question is about. The panes must not reveal the answer.
    pub asked: Option<&'a Event>,
    /// The worklist items that the student may pick from, in the order in which they are numbered.
    pub numbered: &'a [Item],
}

/// How many columns and rows of text are worth building.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Room {
    pub columns: usize,
    pub rows: usize,
    /// How many rows to build on each side of the visible one, so that the user can scroll.
    pub reach: usize,
}

/// The user's selection, which persists from step to step. The line links the source, the IR and the assembly.
#[derive(Clone, Copy, Default)]
pub struct Selection {
    pub spot: Option<Spot>,
    pub line: Option<usize>,
}

/// The row that the user has scrolled to. The main pane is number 0.
#[derive(Clone, Copy)]
pub struct Looking {
    pub pane: usize,
    pub row: usize,
}

impl Looking {
    /// The row that the user has scrolled to, if it is in this pane.
    pub fn row_in(looking: Option<Looking>, pane: usize) -> Option<usize> {
        looking.filter(|it| it.pane == pane).map(|it| it.row)
    }
}

/// What a solver knows about the code. The listing and the graphs show it.
pub trait Facts: Sync {
    /// What is known of a value, a block or a branch.
    fn about(&self, scene: &Scene<'_>, spot: Spot) -> Span;
    fn is_executable(&self, scene: &Scene<'_>, block: Block) -> bool;
    fn is_feasible(&self, scene: &Scene<'_>, from: Block, to: Block) -> bool;
    fn is_queued(&self, scene: &Scene<'_>, inst: Inst) -> bool;
    /// Whether the solver has learnt anything about the contents of a global variable.
    fn follows(&self, scene: &Scene<'_>, global: Global) -> bool;
    /// The predicate of a copy, such as "(< 10)".
    fn predicate(&self, scene: &Scene<'_>, inst: Inst) -> Option<String>;
}

impl Room {
    /// The smallest screen that lessons are written for.
    pub const SMALL: Room = Room::new(80, 24);
    /// Room for all the rows, so that a search can find any of them.
    pub const EVERY_ROW: Room = Room::new(80, usize::MAX / 8);

    pub const fn new(columns: usize, rows: usize) -> Room {
        Room { columns, rows, reach: if rows > 100 { rows } else { 100 } }
    }

    /// The rows of a pane that are worth building: all of a short pane, or those near the `centre` of a long one.
    pub fn window(self, centre: Option<usize>, total: usize) -> Range<usize> {
        if total <= 4 * self.reach {
            return 0..total;
        }
        let centre = centre.unwrap_or(0).min(total);
        centre.saturating_sub(self.reach)..total.min(centre + self.reach)
    }

    /// Whether a third pane fits beside the others.
    pub fn is_wide(self) -> bool {
        self.columns >= 130
    }
}

impl<'a> Scene<'a> {
    pub fn new(cursor: &'a Cursor, room: Room) -> Scene<'a> {
        let state = cursor.state();
        Scene {
            cursor,
            recording: cursor.recording(),
            state,
            module: &state.module,
            event: cursor.event(),
            words: cursor.words(),
            func: state.func,
            selection: Selection::default(),
            breakpoints: Vec::new(),
            lines_with_breakpoints: Vec::new(),
            looking: None,
            room,
            asked: None,
            numbered: &[],
        }
    }

    pub fn line_of(&self, spot: Spot) -> Option<usize> {
        self.recording.source.line_of(spot.span(self.module))
    }

    /// The rows of the pane with this number that are worth building.
    pub fn window(&self, pane: usize, anchor: Option<usize>, total: usize) -> Range<usize> {
        self.room.window(Looking::row_in(self.looking, pane).or(anchor), total)
    }

    /// The part of the IR to highlight. While a question is open, that is its subject, and not the step's focus.
    pub fn current(&self) -> Option<Spot> {
        self.asked.and(self.selection.spot).or(self.state.focus)
    }

    /// The unbroken sequence of events of type `E` that ends at this step, latest first.
    pub fn recent<E: crate::Narrated>(&self) -> impl Iterator<Item = &'a E> {
        self.recording.events()[..=self.cursor.index()].iter().rev().map_while(Event::downcast)
    }

    pub fn facts(&self) -> Option<&'static dyn Facts> {
        self.state.run.pass.facts
    }

    /// The solver's fact about `spot`. The text is empty if no solver has facts about this code.
    pub fn fact(&self, spot: Spot) -> Span {
        self.facts().map_or_else(Span::default, |facts| facts.about(self, spot))
    }

    pub fn is_unreached(&self, spot: Spot) -> bool {
        spot.block(self.module).is_some_and(|block| !self.is_live(block))
    }
}

impl Notes for Scene<'_> {
    fn beside(&self, spot: Spot) -> String {
        match (self.facts(), spot) {
            (Some(facts), Spot::Inst(inst)) if let Some(test) = facts.predicate(self, inst) => {
                format!("{test} {}", self.fact(spot).text).trim_end().into()
            }
            _ => self.fact(spot).text,
        }
    }

    fn is_reached(&self, from: Block, to: Block) -> bool {
        self.facts().is_none_or(|facts| facts.is_feasible(self, from, to))
    }

    fn is_live(&self, block: Block) -> bool {
        self.facts().is_none_or(|facts| facts.is_executable(self, block))
    }
}
