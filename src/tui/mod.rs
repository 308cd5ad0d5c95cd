//! The stepper: a terminal UI over a recording.
//!
//! It is plain state that keys change, and drawing only reads it. No compiler fact is worked out
//! here: everything shown was recorded. To read it, start with `app.rs`.

// Each module uses only those above it.
mod glossary;
mod keys;
mod theme;

mod interactive;
mod panes;

mod breakpoint;
mod menu;
mod origin;

mod stepper;

mod asking;
mod debugger;
mod report;
mod search;
mod what_if;

mod order;

mod overlays;

mod screen;

mod app;

pub mod picture;

pub mod course;
pub mod replay;
mod terminal;

#[cfg(test)]
mod tests;

pub use self::app::App;
use self::interactive::Screen;
use self::keys::Key;
pub use self::menu::Menu;
pub use self::origin::Origin;
pub use self::terminal::run;
pub use self::theme::Look;
