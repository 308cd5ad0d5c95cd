//! The steps of a running program, forward and backward, in the IR of any stage or in assembly.
//!
//! A [`Runnable`] is a program compiled to one stage, with its input. An [`Execution`] runs it once to learn which
//! steps it takes, and can then go to any of them. `ir/` and `assembly/` have the sentences and the panes for a
//! step, and [`Counts`] says how often each instruction ran. Start reading at `execution.rs`.

mod assembly;
mod counts;
mod execution;
mod facts;
mod ir;
mod listing;
mod navigation;
mod numbers;
mod places;
mod runnable;
mod screen;
#[cfg(test)]
mod tests;

pub use phistep_interp::stepping::Site;

pub use self::counts::{Comparison, Counts};
pub use self::execution::{Ending, Execution};
pub use self::navigation::{Breakpoint, Goal};
pub use self::numbers::scalar;
pub use self::runnable::{Request, Runnable, STAGES};
pub use self::screen::{Kind, Outlook};
