//! The stepper's state, and what each key does to it.

use std::time::Duration;

use ratatui::Frame;

use super::keys::{self, Action, Direction, Key};
use super::menu::Menu;
use super::panes::{self, View};
use super::{Screen, overlays, screen};
use crate::ir::Func;
use crate::trace::{Cursor, Recording, Spot};

/// Milliseconds between events, slowest first.
const SPEEDS: [u64; 7] = [6000, 3000, 1500, 700, 300, 100, 20];

pub struct App<'a> {
    pub(super) cursor: Cursor<'a>,
    /// It stays while stepping, so that one value can be watched.
    pub(super) selected: Option<Spot>,
    /// The rest is about looking around, and is forgotten at the next step.
    pub(super) browsing: Browsing,
    pub(super) overlay: Option<Overlay>,
    /// The function that stepping keeps to, and its events.
    pub(super) only: Option<(String, Vec<usize>)>,
    pub(super) playing: bool,
    speed: usize,
    done: bool,
}

#[derive(Default)]
pub(super) struct Browsing {
    pub func: Option<Func>,
    /// 0 is the main pane.
    pub pane: usize,
    /// The row chosen in that pane.
    pub row: Option<usize>,
    /// A reply to the last key.
    pub notice: Option<String>,
}

pub(super) enum Overlay {
    /// Scrolled by this many lines.
    Help(usize),
    GoTo(String),
    Functions(Menu, Vec<Func>),
}

impl<'a> App<'a> {
    pub fn new(recording: &'a Recording, start: usize) -> App<'a> {
        let mut cursor = Cursor::new(recording);
        cursor.seek(start);
        App {
            cursor,
            selected: None,
            browsing: Browsing::default(),
            overlay: None,
            only: None,
            playing: false,
            speed: 2,
            done: false,
        }
    }

    /// From now on, steps only through one function's events, or again through all.
    pub fn keep_to(&mut self, function: Option<&str>) {
        self.only = function.map(|name| (name.into(), self.cursor.recording().events_about(name)));
    }

    fn is_shown(&self, index: usize) -> bool {
        self.only.as_ref().is_none_or(|(_, events)| events.binary_search(&index).is_ok())
    }

    pub(super) fn view(&self) -> View<'_> {
        let func = self.browsing.func.or(self.cursor.state().func);
        View::new(&self.cursor, func, self.selected)
    }

    fn last(&self) -> usize {
        self.cursor.recording().events().len() - 1
    }

    fn seek(&mut self, index: usize) {
        self.cursor.seek(index);
        self.browsing = Browsing::default();
        // Going back can lead to a time before the selected thing was made.
        self.selected = self.selected.filter(|spot| spot.exists(&self.cursor.state().module));
    }

    /// Goes to the nearest event in a direction that `wanted` accepts, or else as far as it can.
    /// Says whether it moved.
    fn seek_next(&mut self, direction: Direction, wanted: impl Fn(&Self, usize) -> bool) -> bool {
        let here = self.cursor.index();
        let (ahead, notice): (Box<dyn Iterator<Item = usize>>, _) = match direction {
            Direction::Forward => (
                Box::new(here + 1..=self.last()),
                "This is the last step. g goes to the first, and q quits.",
            ),
            Direction::Backward => (Box::new((0..here).rev()), "This is the first step."),
        };
        let mut target = None;
        for index in ahead.filter(|&index| self.is_shown(index)) {
            target = Some(index);
            if wanted(self, index) {
                break;
            }
        }
        self.seek(target.unwrap_or(here));
        self.browsing.notice = target.is_none().then(|| notice.into());
        target.is_some()
    }

    /// Whether an event is the first of its pass that is shown.
    fn opens_pass(&self, index: usize) -> bool {
        let mut passes = self.cursor.recording().passes.iter();
        passes.any(|(_, events)| {
            events.contains(&index) && !(events.start..index).rev().any(|it| self.is_shown(it))
        })
    }

    fn act(&mut self, action: Action) {
        let recording = self.cursor.recording();
        let was_playing = self.playing;
        self.playing &= matches!(action, Action::Speed(_));
        match action {
            Action::Step(direction) => _ = self.seek_next(direction, |_, _| true),
            Action::Change(direction) => {
                _ = self.seek_next(direction, |_, index| recording.is_notable(index))
            }
            Action::Pass(direction) => _ = self.seek_next(direction, Self::opens_pass),
            Action::End(direction) => _ = self.seek_next(direction, |_, _| false),
            Action::KeepToFunction => {
                let func = self.view().func.filter(|_| self.only.is_none());
                self.keep_to(
                    func.map(|func| self.cursor.state().module[func].name.as_text()).as_deref(),
                );
            }
            Action::GoTo => self.overlay = Some(Overlay::GoTo(String::new())),
            Action::Play => self.playing = !was_playing && self.cursor.index() < self.last(),
            Action::Speed(direction) => {
                let change = if direction == Direction::Forward { 1 } else { -1 };
                self.speed = self.speed.saturating_add_signed(change).min(SPEEDS.len() - 1);
                self.browsing.notice = Some(format!(
                    "Play takes a step every {} s.",
                    SPEEDS[self.speed] as f64 / 1000.0
                ));
            }
            Action::Select(rows) => self.select(rows),
            Action::NextPane => {
                self.browsing.pane = (self.browsing.pane + 1) % panes::all(&self.view()).len();
                self.browsing.row = None;
            }
            Action::ChooseFunction => {
                let (module, narrator) = (&self.cursor.state().module, self.cursor.narrator());
                let functions: Vec<Func> = module.definitions().collect();
                let items =
                    functions.iter().map(|&func| (narrator.name(func), String::new())).collect();
                self.overlay = Some(Overlay::Functions(Menu::new("Functions", items), functions));
            }
            Action::Help => self.overlay = Some(Overlay::Help(0)),
            Action::Close => (self.selected, self.browsing) = Default::default(),
            Action::Quit => self.done = true,
        }
    }

    fn select(&mut self, rows: isize) {
        let pane = panes::all(&self.view()).swap_remove(self.browsing.pane);
        let from = self.browsing.row.or(pane.anchor);
        let row = from
            .map_or(0, |row| row.saturating_add_signed(rows))
            .min(pane.rows.len().saturating_sub(1));
        self.browsing.row = Some(row);
        self.selected = pane
            .rows
            .get(row)
            .and_then(|row| row.spot)
            .or(self.selected.filter(|_| self.browsing.pane > 0));
    }

    /// Returns the overlay if it stays open.
    fn press_in(&mut self, overlay: Overlay, key: Key) -> Option<Overlay> {
        match (overlay, key) {
            (Overlay::Help(scroll), _) => match keys::action_for(key) {
                Some(Action::Select(rows)) => Some(Overlay::Help(
                    scroll.saturating_add_signed(rows).min(overlays::help_rows().len()),
                )),
                _ => None,
            },
            (Overlay::GoTo(typed), Key::Char(digit @ '0'..='9')) if typed.len() < 10 => {
                Some(Overlay::GoTo(format!("{typed}{digit}")))
            }
            (Overlay::GoTo(mut typed), Key::Backspace) => typed.pop().map(|_| Overlay::GoTo(typed)),
            (Overlay::GoTo(typed), Key::Enter) => {
                match typed.parse::<usize>().ok()? {
                    step if (1..=self.last() + 1).contains(&step) => self.seek(step - 1),
                    step => {
                        self.browsing.notice = Some(format!(
                            "There is no step {step}: they run from 1 to {}.",
                            self.last() + 1
                        ))
                    }
                }
                None
            }
            (Overlay::GoTo(_), Key::Escape | Key::Char('q')) => None,
            (overlay @ Overlay::GoTo(_), _) => Some(overlay),
            (Overlay::Functions(mut menu, functions), _) => {
                menu.press(key);
                if let Some(chosen) = menu.chosen() {
                    self.browsing =
                        Browsing { func: Some(functions[chosen]), ..Browsing::default() };
                }
                (!menu.is_done()).then_some(Overlay::Functions(menu, functions))
            }
        }
    }
}

impl Screen for App<'_> {
    fn draw(&self, frame: &mut Frame<'_>) {
        screen::draw(self, frame);
    }

    fn press(&mut self, key: Key) {
        self.browsing.notice = None;
        match self.overlay.take().filter(|_| key != Key::Interrupt) {
            Some(overlay) => self.overlay = self.press_in(overlay, key),
            None => keys::action_for(key).into_iter().for_each(|action| self.act(action)),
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
}
