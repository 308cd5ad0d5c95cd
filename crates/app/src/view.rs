//! What is on the screen, as plain data. A renderer decides where each part goes, and what it looks like.

pub use phistep_steps::pane::source::SourceRange;
use phistep_steps::pane::{Pane, Room, Row, Span};
use serde::Serialize;

use crate::{Key, Main, keys};

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct View {
    /// `None` if the screen shows only a dialog.
    pub step: Option<Step>,
    pub lesson: Option<LessonText>,
    /// The last dialog is on top, and receives the keys.
    pub dialogs: Vec<Dialog>,
    pub prompt: Option<Prompt>,
    /// The reply to the last action.
    pub message: Option<String>,
    pub offers: Vec<Offer>,
}

/// A request for a line of text.
#[derive(Debug, PartialEq, Serialize)]
pub struct Prompt {
    pub label: String,
    pub typed: String,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// Counted from 1, up to `count`.
    pub number: usize,
    pub count: usize,
    pub is_playing: bool,
    /// Whether these are the steps of the running program. If so, `passes` has the stages that can run.
    pub is_run: bool,
    /// What the main pane shows, and what else it can show.
    pub main: Main,
    pub views: Vec<Main>,
    /// The current pass, and every other pass that did something.
    pub passes: Vec<PassLink>,
    /// Such as "step 41/212".
    pub position: String,
    /// The main pane comes first.
    pub panes: Vec<Pane>,
    pub arrangement: Arrangement,
    /// The pane that the keys act on.
    pub focused: usize,
    /// The sentences of the steps before this one.
    pub history: Option<Pane>,
    /// The line of the source that the step or the selection comes from.
    pub source_line: Vec<Span>,
    /// For a renderer that shows the source in an editor: what the step comes from, and the selected line.
    pub origin: Option<SourceRange>,
    pub selected_line: Option<usize>,
    /// What happened at this step, and why, as one or two paragraphs.
    pub sentence: Vec<Row>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PassLink {
    pub name: String,
    /// Counted from 1.
    pub first_step: usize,
    pub is_current: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Arrangement {
    /// The other panes go beside the main one.
    Beside,
    /// Like `Beside`, but the last pane is the source, which is placed on the other side.
    WithSource,
    /// Two runs side by side, each with two panes.
    TwoRuns,
}

/// The text of a lesson's page, or of the quiz.
#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LessonText {
    pub title: String,
    pub position: String,
    /// The text scrolls, and `top` is its first visible line.
    pub text: Vec<Row>,
    pub top: usize,
    /// While some of the text is hidden, the renderer uses these keys to scroll it.
    pub paging_keys: &'static [Key],
    /// The task, which stays visible under the text.
    pub task: Vec<Row>,
    /// The answer that has been typed so far, if the task is waiting for one.
    pub answer: Option<String>,
    pub sentence: SentenceNeed,
    /// The program, if there may be room for it under the text.
    pub source: Option<Pane>,
}

impl LessonText {
    pub const COLUMNS_BESIDE: usize = 46;

    /// Whether the text goes beside the stepper, and not under it.
    pub fn is_beside(room: Room) -> bool {
        room.columns >= Room::SMALL.columns + LessonText::COLUMNS_BESIDE
    }
}

/// How much the step's own sentence matters, beside a lesson's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum SentenceNeed {
    Hidden,
    IfThereIsRoom,
    #[default]
    Shown,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    pub pane: Pane,
    pub placement: Placement,
    /// The keys that act on the chosen item, and the other keys.
    pub item_offers: &'static [Offer],
    pub offers: &'static [Offer],
    /// What has been typed so far, if typing searches the items.
    pub filter: Option<String>,
    /// A description of the chosen item.
    pub help: Option<String>,
}

impl Dialog {
    pub fn new(pane: Pane, placement: Placement) -> Dialog {
        Dialog {
            pane,
            placement,
            item_offers: &[],
            offers: &[keys::CLOSE],
            filter: None,
            help: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Placement {
    Everywhere,
    /// At the side, so that the listing can be watched as it changes.
    Side,
    /// In the centre, no wider than `columns`, and with room for at least `rows`.
    Centre {
        columns: usize,
        rows: usize,
    },
}

/// A hint for a key that can be pressed now, or for a pair of opposite keys.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Offer {
    pub keys: &'static [Key],
    pub label: &'static str,
}

pub const fn offer(keys: &'static [Key], label: &'static str) -> Offer {
    Offer { keys, label }
}
