//! The stepper with a teacher beside it: a lesson's text, or a quiz.

mod asking;
mod panel;
mod quiz;
mod study;
#[cfg(test)]
mod tests;

pub use self::quiz::Quiz;
pub use self::study::Study;
