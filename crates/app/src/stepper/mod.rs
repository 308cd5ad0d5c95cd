//! The stepper's position in a recording, and what the user is looking at there.
//!
//! `navigation` moves through the steps, `selection` moves within one, and `view` builds what is shown.

mod navigation;
mod selection;
mod view;

use std::rc::Rc;

use phistep_driver::recorder;
use phistep_explain::report::Remark;
use phistep_ir::{Func, Spot};
use phistep_steps::pane::Selection;
use phistep_steps::{Cursor, Item, Recording, Scope};

use crate::Main;
use crate::debugger::Debugger;

pub struct Stepper {
    pub cursor: Cursor,
    /// The same program solved with another worklist design, which is shown side by side.
    pub(crate) twin: Option<Cursor>,
    /// The functions that stepping is restricted to, and their events.
    only: Option<(Scope, Vec<usize>)>,
    pub(crate) question: OpenQuestion,
    pub(crate) debugger: Debugger,
    pub selection: Selection,
    pub(crate) browsing: Browsing,
    pub main: Main,
    /// An event at which only the program is shown, without the panes of the pass that begins there.
    pub(crate) bare_event: Option<usize>,
}

/// The question that a lesson or the quiz is asking. Every field is empty if there is none.
#[derive(Default)]
pub struct OpenQuestion {
    /// The last event that the student may see. A later one would reveal the answer.
    pub last_allowed: Option<usize>,
    /// The event that the question is about, and the worklist items that its numbered choices stand for.
    pub event: Option<usize>,
    pub numbered: Vec<Item>,
}

/// What the user is looking at within one step. It is reset at the next step.
#[derive(Default)]
pub struct Browsing {
    pub func: Option<Func>,
    /// The focused pane. 0 is the main pane.
    pub pane: usize,
    /// The chosen row of that pane, and its first visible row if the mouse has scrolled it.
    pub row: Option<usize>,
    pub top: Option<usize>,
    /// Whether the selection was made in an editor, and not in a pane.
    pub is_in_editor: bool,
    /// A message in reply to the last key.
    pub notice: Option<String>,
    /// The report's remark for this step, if the step was reached as a highlight or from the report.
    pub remark: Option<Remark>,
    /// The IR that a lesson's page or a question mentions. It stays visible until the student looks elsewhere.
    pub evidence: Vec<Spot>,
}

impl Stepper {
    pub fn new(recording: &Rc<Recording>, start: usize) -> Stepper {
        let mut cursor = Cursor::new(recording);
        cursor.seek(start);
        Stepper {
            cursor,
            twin: None,
            only: None,
            question: OpenQuestion::default(),
            debugger: Debugger::default(),
            selection: Selection::default(),
            browsing: Browsing::default(),
            main: Main::default(),
            bare_event: None,
        }
    }

    pub fn notify(&mut self, text: impl Into<String>) {
        self.browsing.notice = Some(text.into());
    }

    pub fn take_notice(&mut self) -> Option<String> {
        self.browsing.notice.take()
    }

    pub fn is_bare(&self) -> bool {
        self.bare_event == Some(self.cursor.index())
    }

    pub fn is_lowering(&self) -> bool {
        self.cursor.index() < recorder::first_after_lowering(self.cursor.recording())
    }

    /// Returns whether a question is open, which later steps would answer. If so, tells the student.
    pub fn refuses_to_look_ahead(&mut self) -> bool {
        if self.question.last_allowed.is_some() {
            self.notify("That would give the answer away.");
        }
        self.question.last_allowed.is_some()
    }
}
