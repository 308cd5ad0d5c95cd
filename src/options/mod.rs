//! The settings as people give them: as flags, and as knobs to turn in the stepper.

mod flags;
mod knobs;
mod llvm;
mod names;

pub use self::flags::SettingsFlags;
pub use self::knobs::{KNOBS, Knob};
pub use self::llvm::respelt;
pub use self::names::{MAX_PASSES, RunParser};
