//! The framework that every pass uses: the [`Log`] that it reports to, and the code that turns reports into steps.
//!
//! A [`Pass`] edits the module and notes events. A [`Recording`] keeps them, and a [`Cursor`] replays them to give
//! the [`State`] after any one. An event describes itself with the help of [`words`], and a pass shows its working
//! data as [`pane`]s. This crate knows no particular pass.

mod context;
mod cursor;
mod event;
mod functions;
pub mod load_names;
mod log;
pub mod pane;
mod pass;
mod recording;
pub mod settings;
mod state;
mod story;
mod type_map;
pub mod words;

pub use self::context::{Context, Item};
pub use self::cursor::Cursor;
pub use self::event::{Boundary, Event, Fate, Kind, Narrated, Weight};
pub use self::functions::Scope;
pub use self::log::{Log, Record};
pub use self::pass::{Algorithm, CodeForm, Pass, Run, SolverRole};
pub use self::recording::Recording;
pub use self::settings::Settings;
pub use self::state::State;
pub use self::story::{Story, Tally, Turn};
pub use self::type_map::TypeMap;
pub use self::words::Words;
