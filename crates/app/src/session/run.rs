//! Starts the running program from the compiler's steps, and starts it again when something changes.

use std::rc::Rc;

use phistep_driver::Stage;
use phistep_ir::Diagnostic;
use phistep_steps::pane::Room;

use super::Session;
use crate::Command;
use crate::running::{Reply, Running};

impl Session {
    /// Steps the running program from its start. If it cannot run, the session stays as it is.
    pub fn run(&mut self, stage: Stage, progress: &dyn Fn(usize)) -> Result<(), Diagnostic> {
        let mut running =
            Running::new(self.stepper.cursor.recording(), stage, self.input.as_deref(), progress)?;
        if let Some(earlier) = self.running.take() {
            running.inherit(earlier);
        }
        (self.running, self.pending) = (Some(running), None);
        Ok(())
    }

    /// Without a stage, this takes the one that is running, or else that of the stepper's pass.
    pub(super) fn run_or_say_why_not(&mut self, stage: Option<Stage>) -> bool {
        let current = || {
            self.running.as_ref().map_or_else(|| Running::stage_at(&self.stepper), Running::stage)
        };
        let result = self.run(stage.unwrap_or_else(current), &|_| {});
        result
            .inspect_err(|mistake| {
                self.stepper.notify(format!("It cannot run: {}.", mistake.message))
            })
            .is_ok()
    }

    /// Runs with another input, if one is given. An input that the program cannot start with is not kept.
    pub(super) fn run_on(&mut self, stage: Option<Stage>, input: Option<String>) {
        (self.overlay, self.stepper.browsing.notice) = (None, None);
        if self.stepper.refuses_to_look_ahead() {
            return;
        }
        let earlier = self.input.clone();
        self.input = input.or(earlier.clone());
        if !self.run_or_say_why_not(stage) {
            self.input = earlier;
        }
    }

    /// Returns whether the running program has dealt with a command.
    pub(super) fn obey_in_run(&mut self, command: Command, room: Room) -> bool {
        let Some(running) = &mut self.running else { return false };
        match running.obey(command, room) {
            Reply::Nothing => {}
            Reply::Notice(text) => self.stepper.notify(text),
            Reply::RunStage(stage) => _ = self.run_or_say_why_not(Some(stage)),
            Reply::Shared => return false,
        }
        true
    }

    /// After an edit or a change of the settings, the run starts again. If it cannot, the compiler's steps are shown.
    pub(super) fn keep_run_up_to_date(&mut self) {
        let is_stale =
            |running: &Running| !Rc::ptr_eq(&running.recording, self.stepper.cursor.recording());
        if self.running.as_ref().is_some_and(is_stale) && !self.run_or_say_why_not(None) {
            self.running = None;
        }
    }
}
