//! Builds what the stepper shows. Nothing here modifies the stepper.

use phistep_ir::{Func, Spot, count};
use phistep_passes::sccp::{self, Solving};
use phistep_steps::pane::{Looking, Pane, Room, Row, Scene, listing, source};
use phistep_steps::settings::name_of;
use phistep_steps::words::capitalized;
use phistep_steps::{Run, Scope};

use super::Stepper;
use crate::breakpoint::Breakpoint;
use crate::view::{Arrangement, PassLink, Step};
use crate::{Main, glossary, panes};

const ROWS_FOR_HISTORY: usize = 36;
const MAX_NAME: usize = 14;

impl Stepper {
    pub fn view(&self, room: Room) -> Step {
        let (scene, twin) = (self.scene(room), self.twin_scene(room));
        let link = |(run, events): &(Run, std::ops::Range<usize>)| PassLink {
            name: run.to_string(),
            first_step: events.start + 1,
            is_current: *run == scene.state.run,
        };
        let only = match self.scope() {
            Some(Scope::Function(name)) => {
                format!("only @{}  ", phistep_ir::source::cut(name, MAX_NAME))
            }
            Some(Scope::Own) => "only your code  ".into(),
            None => String::new(),
        };
        let sentence = match (&twin, &self.browsing.remark) {
            (Some(twin), _) => format!("← {}\n→ {}", sentence(&scene), sentence(twin)),
            (_, Some(remark)) => {
                let line = capitalized(&scene.recording.source.own_line_name(remark.line));
                format!("{line}: {}\n{}", remark.text, sentence(&scene))
            }
            _ => sentence(&scene),
        };
        let runs = scene.recording.runs.iter();
        let listed =
            runs.filter(|(run, _)| *run == scene.state.run || !scene.recording.is_idle(*run));
        Step {
            number: self.cursor.index() + 1,
            count: scene.recording.events().len(),
            is_playing: false,
            is_run: false,
            main: self.main,
            views: Main::all(scene.state.run.pass),
            origin: source::range(&scene.recording.source, scene.state.origin),
            selected_line: self.selection.line,
            passes: listed.map(link).collect(),
            position: format!(
                "{only}step {}/{}",
                self.cursor.index() + 1,
                scene.recording.events().len()
            ),
            panes: self.panes(room),
            arrangement: self.arrangement(room),
            focused: self.browsing.pane,
            history: (room.rows >= ROWS_FOR_HISTORY && self.cursor.index() > 0)
                .then(|| panes::history(&scene)),
            source_line: source::line(&scene.recording.source, source::origin(&scene)),
            sentence: sentence
                .lines()
                .map(|it| glossary::with_links(Row::new(it).wrapped(0)))
                .collect(),
        }
    }

    pub fn scene(&self, room: Room) -> Scene<'_> {
        let spot = |it: &Breakpoint| if let Breakpoint::At(spot) = *it { Some(spot) } else { None };
        let line =
            |it: &Breakpoint| if let Breakpoint::Line(line) = *it { Some(line) } else { None };
        let asked =
            self.question.event.filter(|_| self.question.last_allowed == Some(self.cursor.index()));
        let row = self.browsing.top.or(self.browsing.row);
        Scene {
            func: self.browsing.func.or_else(|| self.own_function()).or(self.cursor.state().func),
            selection: self.selection,
            breakpoints: self.debugger.breakpoints.iter().filter_map(spot).collect(),
            lines_with_breakpoints: self.debugger.breakpoints.iter().filter_map(line).collect(),
            looking: row.map(|row| Looking { pane: self.browsing.pane, row }),
            asked: asked.map(|index| &self.cursor.recording().events()[index]),
            numbered: &self.question.numbered,
            ..Scene::new(&self.cursor, room)
        }
    }

    /// A step that concerns no function normally lists the last function that had a step. If that is a library
    /// function, and the scope is the user's own code, this returns the function to list instead.
    fn own_function(&self) -> Option<Func> {
        let (recording, state) = (self.cursor.recording(), self.cursor.state());
        let is_own = |func: &Func| recording.is_own(&state.module, *func);
        let Some((Scope::Own, events)) = &self.only else { return None };
        if state.func.is_none_or(|func| is_own(&func)) || !self.is_shown(self.cursor.index()) {
            return None;
        }
        let earlier = &events[..events.partition_point(|&index| index < self.cursor.index())];
        let latest = earlier.iter().rev().find_map(|&index| recording.foci()[index].1);
        latest
            .filter(|&func| state.module.is_defined(func))
            .or_else(|| state.module.definitions().find(is_own))
    }

    /// The twin's scene, while the twin is in the same pass as the main cursor.
    fn twin_scene(&self, room: Room) -> Option<Scene<'_>> {
        let twin = self.twin.as_ref().filter(|twin| twin.state().run == self.cursor.state().run);
        twin.map(|twin| Scene::new(twin, room))
    }

    pub fn arrangement(&self, room: Room) -> Arrangement {
        if self.twin_scene(room).is_some() {
            Arrangement::TwoRuns
        } else if room.is_wide() && self.main != Main::Source {
            Arrangement::WithSource
        } else {
            Arrangement::Beside
        }
    }

    pub fn panes(&self, room: Room) -> Vec<Pane> {
        let (scene, twin) = (self.scene(room), self.twin_scene(room));
        let mut panes =
            if twin.is_some() { side_by_side_panes(&scene).into() } else { self.own_panes(&scene) };
        if let Some(line) = self.selection.line {
            let is_looking_around = self.browsing.row.is_some() || self.main != Main::Code;
            for (index, pane) in panes.iter_mut().enumerate() {
                let is_elsewhere = is_looking_around && index != self.browsing.pane;
                relate(&scene, pane, line, is_elsewhere || self.browsing.is_in_editor);
            }
        }
        pin(&mut panes[0], &self.browsing.evidence);
        for mut pane in twin.iter().flat_map(side_by_side_panes) {
            // The twin's rows refer to another recording's IR, so they cannot be selected.
            pane.rows.iter_mut().for_each(|row| row.spot = None);
            panes.push(pane);
        }
        if let Some(focused) = panes.get_mut(self.browsing.pane) {
            (focused.chosen, focused.top) = (self.browsing.row, self.browsing.top);
        }
        panes
    }

    fn own_panes(&self, scene: &Scene<'_>) -> Vec<Pane> {
        let mut panes = (scene.state.run.pass.panes)(scene);
        match (self.main, scene.func) {
            (Main::Ir, _) => panes[0] = listing::pane(scene),
            (Main::Graph, Some(func)) => panes[0] = panes::control_flow(scene, func),
            (Main::Dominators, Some(func)) => panes[0] = panes::dominators(scene, func),
            (Main::Calls, _) => panes[0] = panes::calls(scene),
            (Main::Source, _) => panes[0] = source::pane(scene, 0),
            _ => {}
        }
        let beside = panes.split_off(1);
        panes.extend(beside.into_iter().filter(|pane| pane.length() > 0));
        if !self.debugger.watches.is_empty() {
            panes.push(panes::watches(scene, &self.debugger.watches));
        }
        if self.is_bare() {
            panes.truncate(1);
        }
        if self.arrangement(scene.room) == Arrangement::WithSource {
            panes.push(source::pane(scene, panes.len()));
        }
        panes
    }
}

/// The step's sentence. If the compilation stopped early, the last step says why.
fn sentence(scene: &Scene<'_>) -> String {
    let is_last = scene.cursor.index() + 1 == scene.recording.events().len();
    match &scene.recording.cut_short {
        Some(reason) if is_last => format!("The steps end here: {}.", reason.message),
        _ => scene.cursor.sentence(),
    }
}

/// The panes for one of two runs that are stepped side by side.
fn side_by_side_panes(scene: &Scene<'_>) -> [Pane; 2] {
    let visits = count(scene.state.get::<Solving>().visits, "visit");
    let title = format!("{}: {visits}", name_of(&scene.recording.settings.worklist));
    [Pane { title, ..listing::pane(scene) }, sccp::panes::worklist(scene)]
}

/// Marks the rows that come from a line of the source. The pane scrolls to the first of them if it `follows` the
/// selection, or if it has no anchor of its own.
fn relate(scene: &Scene<'_>, pane: &mut Pane, line: usize, follows: bool) {
    for row in &mut pane.rows {
        let inst = row.spot.filter(|spot| matches!(spot, Spot::Inst(_)));
        row.is_related = row.line.or_else(|| scene.line_of(inst?)) == Some(line);
    }
    if let Some(first) = pane.rows.iter().position(|row| row.is_related)
        && (follows || pane.anchor.is_none())
    {
        pane.anchor = Some(pane.omitted.0 + first);
    }
}

/// Keeps the rows for `spots` visible. Earlier spots have priority.
fn pin(pane: &mut Pane, spots: &[Spot]) {
    pane.pinned = spots.iter().filter_map(|&spot| pane.find(spot)).collect();
    // A label is of little use without the line under it.
    for position in pane.pinned.clone() {
        let [own, next] = [position, position + 1].map(|it| pane.row(it).and_then(|row| row.spot));
        if let (Some(Spot::Block(_)), Some(Spot::Inst(_))) = (own, next) {
            pane.pinned.push(position + 1);
        }
    }
}
