//! The stepper on a running program, and what each key does to it. `view` builds what is shown.

mod view;

use std::rc::Rc;

use phistep_driver::Stage;
use phistep_ir::Diagnostic;
use phistep_running::{Breakpoint, Comparison, Execution, Goal, Request, STAGES};
use phistep_steps::pane::Room;
use phistep_steps::{Recording, SolverRole};

use crate::debugger::toggle;
use crate::{Command, Direction, Main, Stepper};

pub struct Running {
    pub execution: Execution,
    /// The compilation whose program and settings these are.
    pub(crate) recording: Rc<Recording>,
    /// The counts, or why the other stage cannot run.
    comparison: Result<Comparison, Diagnostic>,
    pub main: Main,
    breakpoints: Vec<Breakpoint>,
    /// The focused pane, its chosen row, and its first visible row if the mouse has scrolled it.
    pane: usize,
    row: Option<usize>,
    top: Option<usize>,
    /// The selected line of the source, and what a breakpoint on the selection would stop at.
    line: Option<usize>,
    selected: Option<Breakpoint>,
}

/// What is left for the session to do after a command.
pub enum Reply {
    Nothing,
    Notice(&'static str),
    RunStage(Stage),
    /// The command is the same as in the compiler's steps.
    Shared,
}

impl Running {
    /// The program as it was written, but with phis and with the solver's facts.
    pub const DEFAULT_STAGE: Stage = Stage::Ssa;

    pub fn new(
        recording: &Rc<Recording>,
        stage: Stage,
        input: Option<&str>,
        progress: &dyn Fn(usize),
    ) -> Result<Running, Diagnostic> {
        let Recording { lowered, source, settings, .. } = &**recording;
        let request = Request { lowered, source, settings, stage, input };
        let execution = Execution::new(request.compile()?, progress)?;
        Ok(Running {
            comparison: Comparison::new(&execution, request, progress),
            execution,
            recording: recording.clone(),
            main: Main::Code,
            breakpoints: Vec::new(),
            pane: 0,
            row: None,
            top: None,
            line: None,
            selected: None,
        })
    }

    /// The stage that the stepper's pass produces. For the solver, it is the one that the solver works on.
    pub(crate) fn stage_at(stepper: &Stepper) -> Stage {
        let run = stepper.cursor.state().run;
        let plan = phistep_driver::plan(&stepper.cursor.recording().settings);
        match plan.iter().find(|planned| planned.run == run).map(|planned| planned.row.stage) {
            Some(Stage::Sccp) if run.pass.solver_role == SolverRole::Solves => Stage::Predicates,
            Some(stage) if !stepper.is_bare() => stage,
            _ => Running::DEFAULT_STAGE,
        }
    }

    pub fn stage(&self) -> Stage {
        self.execution.runnable.stage
    }

    /// Takes over the view and the breakpoints of an earlier run. One on an instruction lasts only while the code
    /// is the same.
    pub(crate) fn inherit(&mut self, earlier: Running) {
        let is_same_code =
            Rc::ptr_eq(&self.recording, &earlier.recording) && self.stage() == earlier.stage();
        self.show(earlier.main);
        self.breakpoints = earlier.breakpoints;
        self.breakpoints.retain(|it| is_same_code || matches!(it, Breakpoint::Line(_)));
    }

    pub fn seek(&mut self, index: usize) {
        self.execution.seek(index);
        self.drop_selection();
    }

    fn drop_selection(&mut self) {
        (self.row, self.top, self.line, self.selected) = (None, None, None, None);
    }

    pub fn views(&self) -> Vec<Main> {
        let mut views =
            vec![Main::Code, Main::Graph, Main::Source, Main::LineCounts, Main::InstructionCounts];
        views.retain(|&view| view != Main::Graph || self.stage() != Stage::Asm);
        views
    }

    pub fn show(&mut self, view: Main) {
        self.main = if self.views().contains(&view) { view } else { Main::Code };
        (self.pane, self.row, self.top) = (0, None, None);
    }

    pub(crate) fn obey(&mut self, command: Command, room: Room) -> Reply {
        match command {
            Command::Step(direction) => return self.step(direction),
            Command::Change(direction) => self.go_to_or_to_end(&Goal::Line, direction),
            Command::Highlight(direction) => self.go_to_or_to_end(&Goal::CallOrReturn, direction),
            Command::End(direction) => self.go_to_end(direction),
            Command::Pass(direction) => return self.next_stage(direction),
            Command::Select(rows) => self.move_selection(rows, room),
            Command::NextPane => {
                self.pane = (self.pane + 1) % self.panes(room).len();
                (self.row, self.top) = (None, None);
            }
            Command::View => {
                let views = self.views();
                let position = views.iter().position(|&view| view == self.main).unwrap_or(0);
                self.show(views[(position + 1) % views.len()]);
            }
            Command::Break => return self.toggle_breakpoint(),
            Command::Continue(direction) => return self.continue_to_breakpoint(direction),
            Command::Close => {
                self.drop_selection();
                self.pane = 0;
            }
            Command::Run
            | Command::Input
            | Command::GoTo
            | Command::Search
            | Command::Play
            | Command::Speed(_)
            | Command::Tune
            | Command::Edit
            | Command::Reload
            | Command::Glossary
            | Command::Help
            | Command::Quit => {
                return Reply::Shared;
            }
            _ => return Reply::Notice("That is for the compiler's steps. x goes back to them."),
        }
        Reply::Nothing
    }

    fn step(&mut self, direction: Direction) -> Reply {
        let here = self.execution.index();
        match direction {
            Direction::Forward if here + 1 < self.execution.step_count() => self.seek(here + 1),
            Direction::Forward => {
                return Reply::Notice(
                    "This is the last step. g goes to the first, and ] to the next stage.",
                );
            }
            Direction::Backward if here > 0 => self.seek(here - 1),
            Direction::Backward => return Reply::Notice("This is the first step."),
        }
        Reply::Nothing
    }

    /// Returns whether there was such a step.
    fn go_to(&mut self, goal: &Goal<'_>, direction: Direction) -> bool {
        let found = self.execution.find(goal, direction == Direction::Forward);
        found.inspect(|&index| self.seek(index)).is_some()
    }

    fn go_to_or_to_end(&mut self, goal: &Goal<'_>, direction: Direction) {
        if !self.go_to(goal, direction) {
            self.go_to_end(direction);
        }
    }

    fn go_to_end(&mut self, direction: Direction) {
        self.seek(if direction == Direction::Forward { usize::MAX } else { 0 });
    }

    fn next_stage(&self, direction: Direction) -> Reply {
        let stage = match direction {
            Direction::Forward => STAGES.into_iter().find(|&stage| stage > self.stage()),
            Direction::Backward => STAGES.into_iter().rfind(|&stage| stage < self.stage()),
        };
        stage.map_or(Reply::Notice("There is no stage in that direction."), Reply::RunStage)
    }

    /// Goes to the next step on "line N", or else to the next instruction with these words. It wraps around at the
    /// end. Returns whether there is one.
    pub(crate) fn search(&mut self, wanted: &str) -> bool {
        let line = wanted.strip_prefix("line").and_then(|rest| rest.trim().parse().ok());
        let on_line = Vec::from_iter(line.map(Breakpoint::Line));
        let goal = if line.is_some() { Goal::Breakpoint(&on_line) } else { Goal::Text(wanted) };
        let found = self.execution.find(&goal, true).or_else(|| self.execution.find_first(&goal));
        found.inspect(|&index| self.seek(index)).is_some()
    }

    fn toggle_breakpoint(&mut self) -> Reply {
        let current = match (self.main, self.current_line()) {
            (Main::Source | Main::LineCounts, Some(line)) => Breakpoint::Line(line),
            _ => Breakpoint::At(self.execution.site()),
        };
        Reply::Notice(match toggle(&mut self.breakpoints, self.selected.unwrap_or(current)) {
            true => "Breakpoint set. c continues to it, and C goes back to it.",
            false => "Breakpoint removed.",
        })
    }

    fn current_line(&self) -> Option<usize> {
        self.recording.source.line_of(self.execution.origin(self.execution.site())?)
    }

    fn continue_to_breakpoint(&mut self, direction: Direction) -> Reply {
        let breakpoints = self.breakpoints.clone();
        if breakpoints.is_empty() {
            Reply::Notice("There is no breakpoint. b sets one on the selected instruction or line.")
        } else if self.go_to(&Goal::Breakpoint(&breakpoints), direction) {
            Reply::Nothing
        } else {
            Reply::Notice("No breakpoint is hit in that direction.")
        }
    }

    fn move_selection(&mut self, rows: isize, room: Room) {
        let anchor = || self.panes(room).get(self.pane)?.anchor;
        let row = self.row.or_else(anchor).map_or(0, |row| row.saturating_add_signed(rows));
        self.top = None;
        self.select_row(row, room);
    }

    /// A click selects a row, and the wheel scrolls the pane under the pointer.
    pub(crate) fn point(&mut self, pane: usize, top: usize, row: Option<usize>, room: Room) {
        self.row = self.row.filter(|_| pane == self.pane);
        (self.pane, self.top) = (pane, Some(top));
        if let Some(row) = row {
            self.select_row(row, room);
        }
    }

    pub(crate) fn select_line(&mut self, line: usize) {
        if (1..=self.recording.source.line_count()).contains(&line) {
            (self.line, self.selected) = (Some(line), Some(Breakpoint::Line(line)));
        }
    }

    fn select_row(&mut self, position: usize, room: Room) {
        let Some(pane) = self.panes(room).into_iter().nth(self.pane) else { return };
        let position = position.min(pane.length().saturating_sub(1));
        let row = pane.row(position);
        (self.row, self.line) = (Some(position), row.and_then(|row| row.line));
        self.selected = match (self.pane, self.main) {
            (0, Main::Code) => self.execution.site_of_row(position).map(Breakpoint::At),
            (0, Main::Graph) => {
                row.and_then(|row| self.execution.site_of(row.spot?)).map(Breakpoint::At)
            }
            _ => self.line.map(Breakpoint::Line),
        };
    }
}
