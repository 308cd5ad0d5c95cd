//! The stepper's state, and what each key does to it.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use ratatui::Frame;
use ratatui::layout::Position;

use super::debugger::Breakpoint;
use super::keys::{self, Action, Direction, Key};
use super::overlays::{Choices, Overlay, Prompt};
use super::panes::{Drawn, Main, View};
use super::{Menu, Origin, Screen, screen};
use crate::ir::{Func, Spot};
use crate::trace::{Cursor, Recording};

/// Milliseconds between events, slowest first.
const SPEEDS: [u64; 7] = [6000, 3000, 1500, 700, 300, 100, 20];

pub struct App {
    pub(super) cursor: Cursor,
    /// The same program under another worklist, shown alongside.
    pub(super) twin: Option<Cursor>,
    pub origin: Option<Origin>,
    pub(super) selection: Selection,
    pub(super) browsing: Browsing,
    pub(super) main: Main,
    pub(super) overlay: Option<Overlay>,
    /// The function that stepping keeps to, and its events.
    pub(super) only: Option<(String, Vec<usize>)>,
    /// The last event that may be seen while a question is open.
    pub(super) wall: Option<usize>,
    /// The first event shows the program alone, with no empty panes of a pass to come.
    pub(super) starts_bare: bool,
    pub(super) breakpoints: Vec<Breakpoint>,
    pub(super) watches: Vec<Spot>,
    pub(super) searched: String,
    /// Where each pane was last drawn, so that keys and the mouse act on what is seen.
    pub(super) drawn: RefCell<Vec<Drawn>>,
    pub(super) is_wide: Cell<bool>,
    pub(super) playing: bool,
    speed: usize,
    wants_editor: bool,
    done: bool,
}

/// It stays while stepping. The line ties the source, the IR and the assembly together.
#[derive(Clone, Copy, Default)]
pub struct Selection {
    pub spot: Option<Spot>,
    pub line: Option<usize>,
}

/// Looking around, which is forgotten at the next step.
#[derive(Default)]
pub(super) struct Browsing {
    pub func: Option<Func>,
    /// 0 is the main pane.
    pub pane: usize,
    /// The row chosen in that pane, and its first row in sight if the mouse has fixed that.
    pub row: Option<usize>,
    pub top: Option<usize>,
    /// A reply to the last key.
    pub notice: Option<String>,
}

impl App {
    pub fn new(recording: &Rc<Recording>, start: usize) -> App {
        let mut cursor = Cursor::new(recording);
        cursor.seek(start);
        App {
            cursor,
            twin: None,
            origin: Default::default(),
            selection: Selection::default(),
            browsing: Browsing::default(),
            main: Default::default(),
            overlay: None,
            only: None,
            wall: None,
            starts_bare: false,
            breakpoints: Default::default(),
            watches: Default::default(),
            searched: String::new(),
            drawn: RefCell::default(),
            is_wide: Cell::new(false),
            playing: false,
            speed: 2,
            wants_editor: false,
            done: false,
        }
    }

    /// From now on, steps only through one function's events, or again through all.
    pub fn keep_to(&mut self, function: Option<&str>) {
        self.only = function.map(|name| (name.into(), self.cursor.recording().events_about(name)));
    }

    pub(super) fn is_shown(&self, index: usize) -> bool {
        self.wall.is_none_or(|wall| index <= wall)
            && self.only.as_ref().is_none_or(|(_, events)| events.binary_search(&index).is_ok())
    }

    pub(super) fn is_bare(&self) -> bool {
        self.starts_bare && self.cursor.index() == 0
    }

    pub(super) fn view(&self) -> View<'_> {
        let func = self.browsing.func.or(self.cursor.state().func);
        let stops = self
            .breakpoints
            .iter()
            .filter_map(|it| if let Breakpoint::At(spot) = it { Some(*spot) } else { None });
        View {
            func,
            selection: self.selection,
            main: self.main,
            breakpoints: stops.collect(),
            watches: &self.watches,
            looking_at: self
                .browsing
                .top
                .or(self.browsing.row)
                .map(|row| (self.browsing.pane, row)),
            ..View::new(&self.cursor)
        }
    }

    pub(super) fn notify(&mut self, text: impl Into<String>) {
        self.browsing.notice = Some(text.into());
    }

    pub(super) fn seek(&mut self, index: usize) {
        self.cursor.seek(index.min(self.wall.unwrap_or(index)));
        self.keep_twin_in_step();
        self.browsing = Browsing::default();
        // Going back can lead to a time before the selected thing was made.
        self.selection.spot =
            self.selection.spot.filter(|spot| spot.exists(&self.cursor.state().module));
    }

    /// The events that stepping in a direction would go through.
    pub(super) fn ahead(&self, direction: Direction) -> impl DoubleEndedIterator<Item = usize> {
        let (here, count) = (self.cursor.index(), self.cursor.recording().events().len());
        let (later, earlier) =
            if direction == Direction::Forward { (here + 1..count, 0..0) } else { (0..0, 0..here) };
        later.chain(earlier.rev()).filter(|&index| self.is_shown(index))
    }

    /// Goes to the nearest event in a direction that `wanted` accepts, or else as far as it can.
    /// Says whether it moved.
    fn seek_next(&mut self, direction: Direction, wanted: impl Fn(&Self, usize) -> bool) -> bool {
        let found = self.ahead(direction).find(|&index| wanted(self, index));
        self.go_to(found, direction)
    }

    fn go_to(&mut self, found: Option<usize>, direction: Direction) -> bool {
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

    fn act(&mut self, action: Action) {
        let was_playing = self.playing;
        self.playing &= matches!(action, Action::Speed(_));
        match action {
            Action::Step(direction) => _ = self.seek_next(direction, |_, _| true),
            Action::Change(direction) => {
                _ = self.seek_next(direction, |app, index| app.cursor.recording().is_notable(index))
            }
            Action::Pass(direction) => {
                let (passes, here) = (&self.cursor.recording().runs, self.cursor.index());
                let mut starts = passes
                    .iter()
                    .filter_map(|(_, events)| events.clone().find(|&it| self.is_shown(it)));
                let start = if direction == Direction::Forward {
                    starts.find(|&it| it > here)
                } else {
                    starts.rfind(|&it| it < here)
                };
                self.go_to(start, direction);
            }
            Action::End(direction) => _ = self.go_to(None, direction),
            Action::GoTo => self.overlay = Some(Overlay::Prompt(Prompt::Step, String::new())),
            Action::Search => self.overlay = Some(Overlay::Prompt(Prompt::Search, String::new())),
            Action::Play => self.playing = !was_playing,
            Action::Speed(direction) => {
                let change = if direction == Direction::Forward { 1 } else { -1 };
                self.speed = self.speed.saturating_add_signed(change).min(SPEEDS.len() - 1);
                self.notify(format!(
                    "Play takes a step every {} s.",
                    SPEEDS[self.speed] as f64 / 1000.0
                ));
            }
            Action::Select(rows) => self.move_selection(rows),
            Action::NextPane => {
                let pane = (self.browsing.pane + 1) % screen::panes(self).len();
                self.browsing = Browsing { func: self.browsing.func, pane, ..Browsing::default() };
            }
            Action::View => {
                self.main = self.main.next(self.cursor.state().run.pass);
                self.browsing = Browsing { func: self.browsing.func, ..Browsing::default() };
            }
            Action::ChooseFunction => {
                let (module, narrator) = (&self.cursor.state().module, self.cursor.narrator());
                let functions: Vec<Func> = module.definitions().collect();
                let items =
                    functions.iter().map(|&func| (narrator.name(func), String::new())).collect();
                self.overlay = Some(Overlay::Menu(
                    Menu::new("Functions", items),
                    Choices::Functions(functions),
                ));
            }
            Action::KeepToFunction => {
                let func = self.view().func.filter(|_| self.only.is_none());
                self.keep_to(
                    func.map(|func| self.cursor.state().module[func].name.as_text()).as_deref(),
                );
            }
            Action::Why => self.ask_why(),
            Action::Uses => self.show_uses(),
            Action::Break => self.toggle_breakpoint(None),
            Action::BreakOnKind => self.choose_kind(),
            Action::Watch => self.toggle_watch(),
            Action::Continue(direction) => self.continue_to_breakpoint(direction),
            Action::Tune => self.overlay = Some(Overlay::Tune(0)),
            Action::Twin => self.next_twin(),
            Action::Edit if self.origin.is_none() => {
                self.notify("This program is not a file, so it cannot be edited.")
            }
            Action::Edit => self.wants_editor = true,
            Action::Help => self.overlay = Some(Overlay::Help(0)),
            Action::Close => (self.selection, self.browsing) = Default::default(),
            Action::Quit => self.done = true,
        }
    }

    pub(super) fn select_spot(&mut self, spot: Option<Spot>, line: Option<usize>) {
        self.selection = Selection { spot, line: line.or_else(|| self.view().line_of(spot?)) };
    }

    /// Selects a line of the listing, and brings it into sight.
    pub(super) fn show_spot(&mut self, spot: Spot) {
        self.browsing.func = spot.function(&self.cursor.state().module);
        self.select_spot(Some(spot), None);
        self.browsing.row = screen::panes(self)[0].find(|row| row.spot == Some(spot));
    }

    fn move_selection(&mut self, rows: isize) {
        let anchor = screen::panes(self).get(self.browsing.pane).and_then(|pane| pane.anchor);
        self.browsing.top = None;
        self.select_row(
            self.browsing.row.or(anchor).map_or(0, |row| row.saturating_add_signed(rows)),
        );
    }

    fn select_row(&mut self, row: usize) {
        let Some(pane) = screen::panes(self).into_iter().nth(self.browsing.pane) else { return };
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
    fn point(&mut self, at: Position, scrolled: Option<isize>) {
        let drawn = self
            .drawn
            .borrow()
            .iter()
            .cloned()
            .enumerate()
            .find(|(_, drawn)| drawn.area.contains(at));
        let Some((pane, drawn)) = drawn else { return };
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

impl Screen for App {
    fn draw(&self, frame: &mut Frame<'_>) {
        screen::draw(self, frame);
    }

    fn press(&mut self, key: Key) {
        self.browsing.notice = None;
        match (self.overlay.take().filter(|_| key != Key::Interrupt), key) {
            (Some(overlay), Key::Wheel(_, rows)) => {
                self.press_in(overlay, if rows > 0 { Key::Down } else { Key::Up })
            }
            (Some(overlay), _) => self.press_in(overlay, key),
            (None, Key::Click(at)) => self.point(at, None),
            (None, Key::Wheel(at, rows)) => self.point(at, Some(rows)),
            (None, _) => keys::action_for(key).into_iter().for_each(|action| self.act(action)),
        }
    }

    fn is_done(&self) -> bool {
        self.done
    }

    fn delay(&self) -> Option<Duration> {
        self.playing.then(|| Duration::from_millis(SPEEDS[self.speed]))
    }

    fn tick(&mut self) {
        self.playing = self.seek_next(Direction::Forward, |_, _| true);
    }

    fn refresh(&mut self) -> bool {
        self.reload_if_saved()
    }

    fn file_to_edit(&mut self) -> Option<PathBuf> {
        self.origin
            .as_ref()
            .filter(|_| std::mem::take(&mut self.wants_editor))
            .map(|origin| origin.path.clone())
    }

    fn complain(&mut self, text: String) {
        self.notify(text);
    }
}
