//! The stepper as a whole, and what each key does to it.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use ratatui::Frame;

use super::keys::{self, Action, Direction, Key};
use super::overlays::{Overlay, Prompt};
use super::panes::Selection;
use super::stepper::{Browsing, Stepper};
use super::{Origin, Screen, asking, debugger, report, screen, what_if};
use crate::trace::Recording;

/// Milliseconds between events, slowest first.
const SPEEDS: [u64; 7] = [6000, 3000, 1500, 700, 300, 100, 20];

pub struct App {
    pub stepper: Stepper,
    pub(super) overlay: Option<Overlay>,
    pub origin: Option<Origin>,
    speed: usize,
    wants_editor: bool,
    done: bool,
}

impl App {
    pub fn new(recording: &Rc<Recording>, start: usize) -> App {
        let stepper = Stepper::new(recording, start);
        App { stepper, overlay: None, origin: None, speed: 2, wants_editor: false, done: false }
    }

    fn act(&mut self, action: Action) {
        let stepper = &mut self.stepper;
        let was_playing = stepper.playing;
        stepper.playing &= matches!(action, Action::Speed(_));
        match action {
            Action::Step(direction) => _ = stepper.seek_next(direction, |_, _| true),
            Action::Change(direction) => {
                stepper.seek_next(direction, |it, index| it.cursor.recording().is_notable(index));
            }
            Action::Highlight(_) | Action::Report | Action::Outline if stepper.wall.is_some() => {
                stepper.refuses_to_look_ahead();
            }
            Action::Highlight(direction) => stepper.seek_highlight(direction),
            Action::Report => self.overlay = Some(Overlay::Report(report::start(stepper))),
            Action::Outline => self.overlay = Some(Overlay::outline(stepper)),
            Action::Pass(direction) => stepper.seek_pass(direction),
            Action::End(direction) => _ = stepper.go_to(None, direction),
            Action::GoTo => self.overlay = Some(Overlay::Prompt(Prompt::Step, String::new())),
            Action::Search => self.overlay = Some(Overlay::Prompt(Prompt::Search, String::new())),
            Action::Play => stepper.playing = !was_playing,
            Action::Speed(direction) => self.change_speed(direction),
            Action::Select(rows) => stepper.move_selection(rows),
            Action::NextPane => stepper.focus_next_pane(),
            Action::View => stepper.show_next_view(),
            Action::ChooseFunction => self.overlay = Some(Overlay::functions(stepper)),
            Action::KeepToFunction => stepper.keep_to_next_scope(),
            Action::Why => self.overlay = asking::why(stepper).map(Overlay::answer),
            Action::Uses => self.overlay = debugger::uses(stepper).map(Overlay::answer),
            Action::Break => debugger::toggle_breakpoint(stepper, None),
            Action::BreakOnKind => self.overlay = Some(Overlay::kinds_of_step(stepper)),
            Action::Watch => debugger::toggle_watch(stepper),
            Action::Continue(direction) => debugger::continue_to_breakpoint(stepper, direction),
            Action::Tune => self.overlay = Some(Overlay::tuning(stepper)),
            Action::Twin => what_if::next_twin(stepper),
            Action::Edit if self.origin.is_none() => {
                stepper.notify("This program is not a file, so it cannot be edited.")
            }
            Action::Edit => self.wants_editor = true,
            Action::Help => self.overlay = Some(Overlay::Help(0)),
            Action::Close => {
                stepper.selection = Selection::default();
                stepper.browsing = Browsing::default();
            }
            Action::Quit => self.done = true,
        }
    }

    fn change_speed(&mut self, direction: Direction) {
        let change = if direction == Direction::Forward { 1 } else { -1 };
        self.speed = self.speed.saturating_add_signed(change).min(SPEEDS.len() - 1);
        let seconds = SPEEDS[self.speed] as f64 / 1000.0;
        self.stepper.notify(format!("Play takes a step every {seconds} s."));
    }

    /// Compiles the file again. If it has a mistake, the last good run stays.
    pub(super) fn reload(&mut self) {
        let Some(origin) = &self.origin else { return };
        match (origin.compile)(&self.stepper.cursor.recording().settings) {
            Ok(recording) => {
                let change = what_if::switch_to(&mut self.stepper, &recording);
                self.overlay = None;
                self.stepper.notify(format!("Reloaded: {change}."));
            }
            Err(report) => self.overlay = Some(Overlay::Mistake(report, 0)),
        }
    }
}

impl Screen for App {
    fn draw(&self, frame: &mut Frame<'_>) {
        screen::draw(&self.stepper, self.overlay.as_ref(), frame);
    }

    fn press(&mut self, key: Key) {
        self.stepper.browsing.notice = None;
        let action = keys::action_for(key);
        let overlay = self.overlay.take().filter(|_| key != Key::Interrupt);
        match (overlay, key) {
            (Some(Overlay::Mistake(..)), _) if action == Some(Action::Edit) => {
                self.act(Action::Edit)
            }
            (Some(overlay), Key::Wheel(_, rows)) => {
                let key = if rows > 0 { Key::Down } else { Key::Up };
                self.overlay = overlay.press(&mut self.stepper, key);
            }
            (Some(overlay), _) => self.overlay = overlay.press(&mut self.stepper, key),
            (None, Key::Click(at)) => self.stepper.point(at, None),
            (None, Key::Wheel(at, rows)) => self.stepper.point(at, Some(rows)),
            (None, _) => {
                if let Some(action) = action {
                    self.act(action);
                }
            }
        }
    }

    fn is_done(&self) -> bool {
        self.done
    }

    fn delay(&self) -> Option<Duration> {
        self.stepper.playing.then(|| Duration::from_millis(SPEEDS[self.speed]))
    }

    fn tick(&mut self) {
        self.stepper.playing = self.stepper.seek_next(Direction::Forward, |_, _| true);
    }

    fn refresh(&mut self) -> bool {
        let source = &self.stepper.cursor.recording().source;
        let was_saved = self.origin.as_mut().is_some_and(|origin| origin.was_saved(source));
        if was_saved {
            self.reload();
        }
        was_saved
    }

    fn file_to_edit(&mut self) -> Option<PathBuf> {
        if !std::mem::take(&mut self.wants_editor) {
            return None;
        }
        Some(self.origin.as_ref()?.path.clone())
    }

    fn complain(&mut self, text: String) {
        self.stepper.notify(text);
    }
}
