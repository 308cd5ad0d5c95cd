//! Moves the selection among the panes of one step.

use phistep_ir::{Func, Spot};
use phistep_passes::sccp::history::change_in;
use phistep_steps::pane::{Room, Scene, Selection};

use super::{Browsing, Stepper};
use crate::Main;

impl Stepper {
    pub fn focus_next_pane(&mut self, room: Room) {
        let pane = (self.browsing.pane + 1) % self.panes(room).len();
        self.browsing = Browsing { func: self.browsing.func, pane, ..Browsing::default() };
    }

    pub fn show_view(&mut self, view: Main) {
        self.main = view;
        self.browsing = Browsing { func: self.browsing.func, ..Browsing::default() };
    }

    /// Lists a function. If it has not been lowered yet, this goes to the step at which it is.
    pub fn show_function(&mut self, func: Func) {
        if self.is_lowering() {
            let foci = self.cursor.recording().foci();
            let first = foci.iter().position(|&(_, about)| about == Some(func));
            self.seek(first.unwrap_or(0).max(self.cursor.index()));
        }
        // An open question may have kept the stepper from going that far.
        if self.cursor.state().module.definitions().any(|other| other == func) {
            self.browsing = Browsing { func: Some(func), ..Browsing::default() };
        }
    }

    /// The selection or, failing that, what the step is about.
    pub fn subject(&self) -> Option<Spot> {
        self.selection.spot.or(self.subject_of_step())
    }

    pub fn subject_of_step(&self) -> Option<Spot> {
        let changed = change_in(self.cursor.event()).and_then(|change| Spot::of(change.cell.owner));
        changed.or(self.cursor.state().focus)
    }

    /// The selected source line, if no part of the IR is selected.
    pub fn selected_line(&self) -> Option<usize> {
        self.selection.line.filter(|_| self.selection.spot.is_none())
    }

    pub fn select_spot(&mut self, spot: Option<Spot>, line: Option<usize>) {
        let line = line.or_else(|| self.scene(Room::SMALL).line_of(spot?));
        self.selection = Selection { spot, line };
    }

    /// Selects a line of the listing, and scrolls to it.
    pub fn show_spot(&mut self, spot: Spot) {
        self.browsing.func = spot.function(&self.cursor.state().module);
        self.select_spot(Some(spot), None);
        self.browsing.row = self.panes(Room::EVERY_ROW)[0].find(spot);
    }

    pub fn move_selection(&mut self, rows: isize, room: Room) {
        let anchor = || self.panes(room).get(self.browsing.pane)?.anchor;
        let row =
            self.browsing.row.or_else(anchor).map_or(0, |row| row.saturating_add_signed(rows));
        self.browsing.top = None;
        self.browsing.evidence.clear();
        self.select_row(row, room);
    }

    /// A click selects a row, and the wheel scrolls the pane under the pointer.
    pub fn point(&mut self, pane: usize, top: usize, row: Option<usize>, room: Room) {
        self.browsing.evidence.clear();
        self.browsing.row = self.browsing.row.filter(|_| pane == self.browsing.pane);
        (self.browsing.pane, self.browsing.top) = (pane, Some(top));
        if let Some(row) = row {
            self.select_row(row, room);
        }
    }

    /// Selects a line of the source in an editor outside the panes, so every pane scrolls to its code.
    pub fn point_at_line(&mut self, line: usize, room: Room) {
        if (1..=self.cursor.recording().source.line_count()).contains(&line) {
            self.browsing = Browsing { is_in_editor: true, ..Browsing::default() };
            self.select_line(line, room);
        }
    }

    fn select_line(&mut self, line: usize, room: Room) {
        self.select_spot(None, Some(line));
        self.browsing.func = function_at(&self.scene(room), line).or(self.browsing.func);
    }

    fn select_row(&mut self, position: usize, room: Room) {
        let Some(pane) = self.panes(room).into_iter().nth(self.browsing.pane) else { return };
        let position = position.min(pane.length().saturating_sub(1));
        (self.browsing.row, self.browsing.is_in_editor) = (Some(position), false);
        match pane.row(position).map(|row| (row.spot, row.line)) {
            Some((Some(spot), line)) => self.select_spot(Some(spot), line),
            Some((None, Some(line))) => self.select_line(line, room),
            // The rows of some panes, such as a value's history, cannot be selected.
            _ => {}
        }
    }
}

/// A function that has code for a line of the source, preferably the one that is shown.
fn function_at(scene: &Scene<'_>, line: usize) -> Option<Func> {
    let has_line = |&func: &Func| {
        scene.module.insts_of(func).any(|inst| scene.line_of(Spot::Inst(inst)) == Some(line))
    };
    // Clones share their source lines. The listing of the whole assembly scrolls to the first clone, so the IR
    // listing does too.
    let on_view =
        scene.func.filter(|_| scene.state.focus.is_some() || scene.func != scene.state.func);
    on_view.into_iter().chain(scene.module.definitions()).find(has_line)
}
