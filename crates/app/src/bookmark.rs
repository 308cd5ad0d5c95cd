//! A place in a recording, named in a way that can be stored in a link and found again in a new recording.

use phistep_ir::{Func, Module, Spot};
use phistep_steps::pane::Room;
use phistep_steps::settings::name_of;
use serde::{Deserialize, Serialize};

use crate::stepper::Stepper;
use crate::{Action, App, Main, Session};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Bookmark {
    /// Counted from 1.
    pub step: Option<usize>,
    /// The step's pass. If a later release numbers the steps differently, the bookmark leads to the start of the pass.
    pub pass: Option<String>,
    pub view: Main,
    /// The function that the user has chosen to list, if it is not the step's own.
    pub function: Option<String>,
    /// A function's name, and the position of the selected item among that function's items.
    pub selected: Option<(String, usize)>,
    /// The selected line of the source.
    pub line: Option<usize>,
}

/// A step of the running program.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct RunBookmark {
    pub stage: String,
    /// Counted from 1.
    pub step: usize,
    pub view: Main,
    /// The input, if it is not the one that the program states.
    pub input: Option<String>,
}

impl Session {
    pub fn run_bookmark(&self) -> Option<RunBookmark> {
        let running = self.running.as_ref()?;
        let (stage, step) = (name_of(&running.stage()), running.execution.index() + 1);
        Some(RunBookmark { stage, step, view: running.main, input: self.input.clone() })
    }

    pub fn go_to_run_bookmark(&mut self, RunBookmark { stage, step, view, input }: RunBookmark) {
        self.act(Action::Run { stage, input }, Room::SMALL);
        if let Some(running) = &mut self.running {
            running.show(view);
            running.seek(step.saturating_sub(1));
        }
    }
}

impl Stepper {
    pub fn bookmark(&self) -> Bookmark {
        let (state, module) = (self.cursor.state(), &self.cursor.state().module);
        let name = |func: Func| module[func].name.as_text().to_string();
        let selected = self.selection.spot.and_then(|spot| {
            let func = spot.function(module)?;
            Some((name(func), items(module, func).iter().position(|&it| it == spot)?))
        });
        Bookmark {
            step: Some(self.cursor.index() + 1),
            pass: Some(state.run.to_string()),
            view: self.main,
            function: self.browsing.func.filter(|&func| Some(func) != state.func).map(name),
            selected,
            line: self.selection.line,
        }
    }

    /// Any part of the bookmark that this recording lacks is ignored.
    pub fn go_to_bookmark(&mut self, bookmark: &Bookmark) {
        let recording = self.cursor.recording().clone();
        let run = recording.runs.iter().find(|(run, _)| Some(run.to_string()) == bookmark.pass);
        let within = run.map_or(0..recording.events().len(), |(_, events)| events.clone());
        let wanted = bookmark.step.map(|step| step.saturating_sub(1));
        self.seek(wanted.filter(|index| within.contains(index)).unwrap_or(within.start));
        self.main = bookmark.view;

        let module = &self.cursor.state().module;
        let named = |name: &str| module.definitions().find(|&it| module[it].name.as_text() == name);
        let spot = bookmark
            .selected
            .as_ref()
            .and_then(|(name, position)| items(module, named(name)?).get(*position).copied());
        self.browsing.func = bookmark.function.as_deref().and_then(named);
        let lines = 1..=recording.source.line_count();
        self.select_spot(spot, bookmark.line.filter(|line| lines.contains(line)));
        self.browsing.row = spot.and_then(|spot| self.panes(Room::EVERY_ROW)[0].find(spot));
    }
}

/// A function, its parameters, its blocks and its instructions.
pub(crate) fn items(module: &Module, func: Func) -> Vec<Spot> {
    let mut all = vec![Spot::Func(func)];
    if module.is_defined(func) {
        all.extend(module.params(func).iter().map(|&it| Spot::Param(it)));
        all.extend(module.blocks(func).map(Spot::Block));
        all.extend(module.insts_of(func).map(Spot::Inst));
    }
    all
}
