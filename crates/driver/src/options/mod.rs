//! The settings as people give them: as flags, and as knobs to turn in the stepper.

mod flags;
mod knobs;
mod llvm;
mod names;

pub use self::flags::{SettingsFlags, as_stated_in, textbook, with_flags};
pub use self::knobs::{KNOBS, Knob, differences_from, knobs_turned_from};
pub use self::llvm::{from_run_line, respelt};
pub use self::names::{MAX_PASSES, RunParser};
