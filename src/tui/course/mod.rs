//! The stepper with a teacher beside it: a lesson's text, or a quiz.

mod asking;
mod evidence;
mod panel;
mod quiz;
mod study;
#[cfg(test)]
mod tests;

pub use self::evidence::unseen;
pub use self::quiz::Quiz;
pub use self::study::Study;
