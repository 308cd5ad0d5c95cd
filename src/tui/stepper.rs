//! Where the stepper stands in a recording, and what is being looked at there.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ratatui::layout::{Position, Rect};

use super::breakpoint::Breakpoint;
use super::keys::Direction;
use super::panes::{self, Drawn, Main, Pane, Selection, View};
use crate::events::Event;
use crate::events::solver::{Item, Step};
use crate::ir::{Func, Spot};
use crate::settings::Pass;
use crate::trace::report::Remark;
use crate::trace::{Cursor, Recording, Scope};

pub struct Stepper {
    pub cursor: Cursor,
    /// The same program under another worklist, shown alongside.
    pub twin: Option<Cursor>,
    pub selection: Selection,
    pub browsing: Browsing,
    pub main: Main,
    /// The functions that stepping keeps to, and their events.
    pub only: Option<(Scope, Vec<usize>)>,
    /// The last event that may be seen while a question is open.
    pub wall: Option<usize>,
    /// The first event shows the program alone, with no empty panes of a pass to come.
    pub starts_bare: bool,
    pub breakpoints: Vec<Breakpoint>,
    pub watches: Vec<Spot>,
    pub searched: String,
    pub playing: bool,
    /// Where each pane was last drawn, so that keys and the mouse act on what is seen.
    pub drawn: RefCell<Vec<Drawn>>,
    /// The same for each pass in the header, with its first event.
    pub drawn_passes: RefCell<Vec<(Rect, usize)>>,
    drawings: Rc<panes::Drawings>,
    pub medium: panes::Medium,
    pub is_wide: Cell<bool>,
    /// The columns and rows inside the main pane, when it was last drawn.
    pub room: Cell<(usize, usize)>,
    /// The event that an open question is about, and the items that its numbers stand for.
    pub asked: Option<usize>,
    pub numbered: Vec<Item>,
}

/// Looking around, which is forgotten at the next step.
#[derive(Default)]
pub struct Browsing {
    pub func: Option<Func>,
    /// 0 is the main pane.
    pub pane: usize,
    /// The row chosen in that pane, and its first row in sight if the mouse has fixed that.
    pub row: Option<usize>,
    pub top: Option<usize>,
    /// A reply to the last key.
    pub notice: Option<String>,
    /// What this step meant for the source, if it was reached as a highlight or from the report.
    pub remark: Option<Remark>,
    /// What a page or a question names. It stays in sight until the student looks elsewhere.
    pub evidence: Vec<Spot>,
}

/// Moving through the events.
impl Stepper {
    pub fn new(recording: &Rc<Recording>, start: usize) -> Stepper {
        let mut cursor = Cursor::new(recording);
        cursor.seek(start);
        Stepper {
            cursor,
            twin: None,
            selection: Selection::default(),
            browsing: Browsing::default(),
            main: Main::default(),
            only: None,
            wall: None,
            starts_bare: false,
            breakpoints: Vec::new(),
            watches: Vec::new(),
            searched: String::new(),
            playing: false,
            drawn: RefCell::default(),
            drawn_passes: RefCell::default(),
            drawings: Rc::default(),
            medium: panes::Medium::Terminal,
            is_wide: Cell::new(false),
            room: Cell::new((0, 0)),
            asked: None,
            numbered: Vec::new(),
        }
    }

    /// From now on, steps only through some functions' events, or again through all.
    pub fn keep_to(&mut self, scope: Option<Scope>) {
        self.only = scope.map(|scope| {
            let events = self.cursor.recording().events_about(&scope);
            (scope, events)
        });
    }

    /// From all to the user's own, if there is other code; then to the function on view; then to all.
    pub fn keep_to_next_scope(&mut self) {
        let (recording, module) = (self.cursor.recording(), &self.cursor.state().module);
        let has_library = recording.source.included().iter().any(|it| it.is_library)
            && module.definitions().any(|func| !recording.is_own(module, func));
        self.keep_to(match self.only {
            Some((Scope::Function(_), _)) => None,
            None if has_library => Some(Scope::Own),
            _ => self.view().func.map(|func| Scope::Function(module.plain_name(func))),
        });
    }

    pub fn is_shown(&self, index: usize) -> bool {
        self.wall.is_none_or(|wall| index <= wall)
            && self.only.as_ref().is_none_or(|(_, events)| events.binary_search(&index).is_ok())
    }

    pub fn notify(&mut self, text: impl Into<String>) {
        self.browsing.notice = Some(text.into());
    }

    pub fn seek(&mut self, index: usize) {
        self.cursor.seek(index.min(self.wall.unwrap_or(index)));
        self.keep_twin_in_step();
        self.browsing = Browsing::default();
        // Going back can lead to a time before the selected thing was made.
        self.selection.spot =
            self.selection.spot.filter(|spot| spot.exists(&self.cursor.state().module));
    }

    /// The events that stepping in a direction would go through.
    pub fn ahead(&self, direction: Direction) -> impl DoubleEndedIterator<Item = usize> {
        let (here, count) = (self.cursor.index(), self.cursor.recording().events().len());
        let (later, earlier) =
            if direction == Direction::Forward { (here + 1..count, 0..0) } else { (0..0, 0..here) };
        later.chain(earlier.rev()).filter(|&index| self.is_shown(index))
    }

    /// Goes to the nearest event in a direction that `wanted` accepts, or else as far as it can.
    /// Says whether it moved.
    pub fn seek_next(
        &mut self,
        direction: Direction,
        wanted: impl Fn(&Self, usize) -> bool,
    ) -> bool {
        let found = self.ahead(direction).find(|&index| wanted(self, index));
        self.go_to(found, direction)
    }

    pub fn go_to(&mut self, found: Option<usize>, direction: Direction) -> bool {
        let target = found.or_else(|| self.ahead(direction).next_back());
        match (target, direction) {
            (Some(index), _) => self.seek(index),
            (None, Direction::Forward) if self.wall.is_some() => {
                self.notify("The next step would give the answer away.")
            }
            (None, Direction::Forward) => {
                self.notify("This is the last step. g goes to the first, and q quits.")
            }
            (None, Direction::Backward) => self.notify("This is the first step."),
        }
        target.is_some()
    }

    pub fn seek_highlight(&mut self, direction: Direction) {
        let recording = self.cursor.recording().clone();
        let highlights = recording.highlights();
        self.seek_next(direction, |_, index| highlights.binary_search(&index).is_ok());
        let here = self.cursor.index();
        self.browsing.remark = recording.remarks().iter().find(|it| it.index == here).cloned();
    }

    pub fn seek_pass(&mut self, direction: Direction) {
        let (runs, here) = (&self.cursor.recording().runs, self.cursor.index());
        let mut starts =
            runs.iter().filter_map(|(_, events)| events.clone().find(|&it| self.is_shown(it)));
        let start = match direction {
            Direction::Forward => starts.find(|&it| it > here),
            Direction::Backward => starts.rfind(|&it| it < here),
        };
        self.go_to(start, direction);
    }

    /// The twin has always made as many visits as this run, and ends when this one does.
    fn keep_twin_in_step(&mut self) {
        let (here, Some(twin)) = (self.cursor.index(), &mut self.twin) else { return };
        let (Some(ours), Some(theirs)) =
            (self.cursor.recording().events_of(Pass::SCCP), twin.recording().events_of(Pass::SCCP))
        else {
            return;
        };
        let visits = self.cursor.state().solving.visits;
        let opens_visit = |&index: &usize| twin.recording().events()[index].opens_visit();
        let target = match visits.checked_sub(1) {
            _ if here + 1 >= ours.end => theirs.end - 1,
            None => theirs.start + here.saturating_sub(ours.start),
            Some(earlier) => {
                theirs.clone().filter(opens_visit).nth(earlier).unwrap_or(theirs.end - 1)
            }
        };
        twin.seek(target);
    }
}

/// Looking at the panes.
impl Stepper {
    pub fn is_bare(&self) -> bool {
        self.starts_bare && self.cursor.index() == 0
    }

    pub fn view(&self) -> View<'_> {
        let func = self.browsing.func.or_else(|| self.own_function()).or(self.cursor.state().func);
        let stops = self
            .breakpoints
            .iter()
            .filter_map(|it| if let Breakpoint::At(spot) = it { Some(*spot) } else { None });
        let asked = self.asked.filter(|_| self.wall == Some(self.cursor.index()));
        View {
            func,
            selection: self.selection,
            main: self.main,
            breakpoints: stops.collect(),
            stopping_lines: self
                .breakpoints
                .iter()
                .filter_map(|it| if let Breakpoint::Line(line) = it { Some(*line) } else { None })
                .collect(),
            watches: &self.watches,
            looking_at: self
                .browsing
                .top
                .or(self.browsing.row)
                .map(|row| (self.browsing.pane, row)),
            room: self.room.get(),
            evidence: &self.browsing.evidence,
            asked: asked.map(|index| &self.cursor.recording().events()[index]),
            numbered: &self.numbered,
            medium: self.medium,
            drawings: self.drawings.clone(),
            ..View::new(&self.cursor)
        }
    }

    /// A step about no function lists the last one that had a step. If that is the library's, and only the
    /// user's own are wanted, this is the one to list instead.
    fn own_function(&self) -> Option<Func> {
        let (recording, state) = (self.cursor.recording(), self.cursor.state());
        let is_own = |func: &Func| recording.is_own(&state.module, *func);
        let Some((Scope::Own, events)) = &self.only else { return None };
        if state.func.is_none_or(|func| is_own(&func)) || !self.is_shown(self.cursor.index()) {
            return None;
        }
        let earlier = &events[..events.partition_point(|&index| index < self.cursor.index())];
        let latest = earlier.iter().rev().find_map(|&index| recording.foci()[index].1);
        latest
            .filter(|&func| state.module.is_defined(func))
            .or_else(|| state.module.definitions().find(is_own))
    }

    /// The second run, while there is one to step alongside.
    pub fn twin_view(&self) -> Option<View<'_>> {
        self.twin.as_ref().filter(|_| self.cursor.state().run == Pass::SCCP.into()).map(View::new)
    }

    /// The main pane first, and the source last if it has a pane of its own.
    pub fn panes(&self) -> Vec<Pane> {
        let (view, focused) = (self.view(), self.browsing.pane);
        let all = match self.twin_view() {
            Some(twin) => {
                [panes::abreast(&view), panes::abreast(&twin)].into_iter().flatten().collect()
            }
            None => panes::all(&view, self.is_wide.get())
                .into_iter()
                .take(if self.is_bare() { 1 } else { usize::MAX })
                .chain(self.has_source_pane().then(|| panes::source(&view)))
                .collect::<Vec<_>>(),
        };
        let is_looking_around = self.browsing.row.is_some() || view.main != Main::Code;
        let own = if self.twin_view().is_some() { 2 } else { all.len() };
        let finish = |(index, pane): (usize, Pane)| {
            let pane = if index < own {
                panes::with_selection(&view, pane, is_looking_around && index != focused)
            } else {
                pane
            };
            let pane = if index == 0 { pane.pin(view.evidence) } else { pane };
            pane.scrolled_to(self.browsing.top.filter(|_| index == focused))
        };
        let finished = all.into_iter().enumerate().map(finish);
        // The twin's rows name things of another run, which cannot be selected in this one.
        finished
            .enumerate()
            .map(|(index, pane)| if index < own { pane } else { pane.inert() })
            .collect()
    }

    pub fn has_source_pane(&self) -> bool {
        self.is_wide.get() && self.main != Main::Source
    }

    pub fn focus_next_pane(&mut self) {
        let pane = (self.browsing.pane + 1) % self.panes().len();
        self.browsing = Browsing { func: self.browsing.func, pane, ..Browsing::default() };
    }

    pub fn show_next_view(&mut self) {
        self.main = self.main.next(self.cursor.state().run.pass);
        self.browsing = Browsing { func: self.browsing.func, ..Browsing::default() };
    }

    /// The selection or, failing that, what the step is about.
    pub fn subject(&self) -> Option<Spot> {
        let changed = match self.cursor.event() {
            Event::Solver(event) if let Step::Changed(change) = &event.step => {
                Spot::of(change.cell.owner)
            }
            _ => None,
        };
        self.selection.spot.or(changed).or(self.cursor.state().focus)
    }

    /// If what is selected is a line of the source, and no more.
    pub fn selected_line(&self) -> Option<usize> {
        self.selection.line.filter(|_| self.selection.spot.is_none())
    }

    /// Whether a question is open, which what comes later would answer. If so, the student is told.
    pub fn refuses_to_look_ahead(&mut self) -> bool {
        if self.wall.is_some() {
            self.notify("That would give the answer away.");
        }
        self.wall.is_some()
    }

    pub fn select_spot(&mut self, spot: Option<Spot>, line: Option<usize>) {
        self.selection = Selection { spot, line: line.or_else(|| self.view().line_of(spot?)) };
    }

    /// Selects a line of the listing, and brings it into sight.
    pub fn show_spot(&mut self, spot: Spot) {
        self.browsing.func = spot.function(&self.cursor.state().module);
        self.select_spot(Some(spot), None);
        self.browsing.row = self.panes()[0].find(|row| row.spot == Some(spot));
    }

    pub fn move_selection(&mut self, rows: isize) {
        let anchor = self.panes().get(self.browsing.pane).and_then(|pane| pane.anchor);
        self.browsing.top = None;
        self.browsing.evidence.clear();
        self.select_row(
            self.browsing.row.or(anchor).map_or(0, |row| row.saturating_add_signed(rows)),
        );
    }

    fn select_row(&mut self, row: usize) {
        let Some(pane) = self.panes().into_iter().nth(self.browsing.pane) else { return };
        let row = row.min(pane.length().saturating_sub(1));
        self.browsing.row = Some(row);
        // The rows of some panes, such as a value's history, stand for nothing that can be selected.
        if let Some(row) = pane.row(row).filter(|row| row.spot.is_some() || row.line.is_some()) {
            self.select_spot(row.spot, row.line);
            if let Some(func) = row
                .line
                .filter(|_| row.spot.is_none())
                .and_then(|line| self.view().function_at(line))
            {
                self.browsing.func = Some(func);
            }
        }
    }

    /// A click selects a row, and the wheel scrolls the pane under the pointer.
    pub fn point(&mut self, at: Position, scrolled: Option<isize>) {
        let pass = self.drawn_passes.borrow().iter().find(|(area, _)| area.contains(at)).copied();
        if let (Some((_, start)), None) = (pass, scrolled) {
            return self.seek(start);
        }
        let drawn = self
            .drawn
            .borrow()
            .iter()
            .cloned()
            .enumerate()
            .find(|(_, drawn)| drawn.area.contains(at));
        let Some((pane, drawn)) = drawn else { return };
        self.browsing.evidence.clear();
        self.browsing.row = self.browsing.row.filter(|_| pane == self.browsing.pane);
        (self.browsing.pane, self.browsing.top) =
            (pane, Some(drawn.top.saturating_add_signed(scrolled.unwrap_or(0))));
        if let (None, Some(&row)) = (
            scrolled,
            at.y.checked_sub(drawn.area.y + 1).and_then(|line| drawn.rows.get(usize::from(line))),
        ) {
            self.select_row(row);
        }
    }
}
