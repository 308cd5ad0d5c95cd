//! Every screen of phistep, without the drawing: the stepper and its dialogs, the menu, lessons and the quiz.
//!
//! Each screen is an [`App`], which takes [`Action`]s and returns a [`View`] of plain data. No compiler fact is
//! computed here: everything shown was recorded. Start reading at `view.rs` and `session.rs`.

mod app;
mod asking;
mod bookmark;
mod breakpoint;
mod buttons;
mod consulting;
pub mod course;
mod debugger;
mod definitions;
mod dialogs;
pub mod glossary;
mod keys;
mod menu;
mod order;
mod origin;
mod overlays;
mod overview;
mod panes;
mod report;
mod running;
mod search;
mod session;
mod stepper;
mod stills;
pub mod view;
mod what_if;

pub use self::app::{Action, App};
pub use self::bookmark::{Bookmark, RunBookmark};
pub use self::buttons::{Button, buttons};
pub use self::consulting::{Consultant, PendingAnswer};
pub use self::keys::{Command, Direction, Key};
pub use self::menu::{Menu, MenuItem};
pub use self::origin::Origin;
pub use self::panes::Main;
pub use self::running::Running;
pub use self::session::Session;
pub use self::stepper::Stepper;
pub use self::view::View;
