//! The interface that every screen offers to a renderer, or to a test.

use std::path::PathBuf;
use std::time::Duration;

use phistep_steps::pane::Room;

use crate::{Command, Key, Main, View};

pub trait App {
    /// Handles an action. `room` is the size of the view in which the user acted.
    fn act(&mut self, action: Action, room: Room);

    fn view(&self, room: Room) -> View;

    fn is_done(&self) -> bool;

    /// How long until the screen wants an [`Action::Tick`], if it wants one.
    fn delay(&self) -> Option<Duration> {
        None
    }

    /// Reloads any files that have been saved, and returns whether that changed anything.
    fn refresh(&mut self) -> bool {
        false
    }

    /// The file that the user has just asked to edit, if any.
    fn take_file_to_edit(&mut self) -> Option<PathBuf> {
        None
    }
}

/// A key press, or the renderer's translation of a click, a tap or a turn of the mouse wheel.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Press(Key),
    /// A button's command. Unlike a key, it means the same whatever is open.
    Do(Command),
    Show(Main),
    /// Replace the text that is being typed: an answer, a prompt's text, or a dialog's filter.
    Type(String),
    /// Move to an item of the open dialog.
    Choose(usize),
    /// Ask why about the selection, or about the value with this name if there is one, and show its history.
    Ask(Option<String>),
    SelectLine(usize),
    /// Scroll a pane to the line `top`, and select `row` if there is one.
    Point {
        pane: usize,
        top: usize,
        row: Option<usize>,
    },
    /// Go to a step, counted from 1.
    GoTo(usize),
    /// Step the running program, at the stage with this name. Without an input, it keeps the one that it has.
    Run {
        stage: String,
        input: Option<String>,
    },
    /// Scroll a lesson's text to this line.
    ScrollText(usize),
    /// Show the glossary's entry for a term that was clicked.
    Define(String),
    Tick,
    /// Tell the user about an error that occurred outside the screen's own code.
    Notify(String),
}
