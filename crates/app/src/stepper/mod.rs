//! Where the stepper stands in a recording, and what is being looked at there.
//!
//! `navigation` moves through the steps, `selection` moves within one, and `view` builds what is shown.

mod navigation;
mod selection;
mod view;

use std::rc::Rc;

use phistep_explain::report::Remark;
use phistep_ir::{Func, Spot};
use phistep_steps::pane::Selection;
use phistep_steps::{Cursor, Item, Recording, Scope};

use crate::Main;
use crate::debugger::Debugger;

pub struct Stepper {
    pub cursor: Cursor,
    /// The same program under another worklist, shown alongside.
    pub(crate) twin: Option<Cursor>,
    /// The functions that stepping keeps to, and their events.
    only: Option<(Scope, Vec<usize>)>,
    pub(crate) question: OpenQuestion,
    pub(crate) debugger: Debugger,
    pub selection: Selection,
    pub(crate) browsing: Browsing,
    pub main: Main,
    /// The first event shows the program alone, with no empty panes of a pass to come.
    pub(crate) starts_bare: bool,
}

/// What a lesson or the quiz is asking. All of it is empty if nothing is.
#[derive(Default)]
pub struct OpenQuestion {
    /// The last event that may be seen.
    pub wall: Option<usize>,
    /// The event that the question is about, and the items that its numbers stand for.
    pub event: Option<usize>,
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
            starts_bare: false,
        }
    }

    pub fn notify(&mut self, text: impl Into<String>) {
        self.browsing.notice = Some(text.into());
    }

    pub fn take_notice(&mut self) -> Option<String> {
        self.browsing.notice.take()
    }

    pub fn is_bare(&self) -> bool {
        self.starts_bare && self.cursor.index() == 0
    }

    /// Whether a question is open, which what comes later would answer. If so, the student is told.
    pub fn refuses_to_look_ahead(&mut self) -> bool {
        if self.question.wall.is_some() {
            self.notify("That would give the answer away.");
        }
        self.question.wall.is_some()
    }
}
