//! Asking why, stopping at things, and searching.

use super::Menu;
use super::app::App;
use super::keys::Direction;
use super::overlays::{Choices, Overlay};
use crate::analysis::Cell;
use crate::events::Event;
use crate::events::solver::Step;
use crate::ir::{Func, Spot, Type};
use crate::settings::{Pass, Run};
use crate::trace::{Recording, why};

#[derive(Clone, Copy, PartialEq)]
pub enum Breakpoint {
    At(Spot),
    Kind(Run, &'static str),
}

impl Breakpoint {
    /// The same breakpoint in another run.
    pub fn carried(self, carry: impl Fn(Spot) -> Option<Spot>) -> Option<Breakpoint> {
        if let Breakpoint::At(spot) = self { carry(spot).map(Breakpoint::At) } else { Some(self) }
    }

    fn is_hit(self, recording: &Recording, index: usize) -> bool {
        let (event, foci) = (&recording.events()[index], recording.foci());
        let step = if let Event::Solver(event) = event { Some(&event.step) } else { None };
        match (self, step) {
            (Breakpoint::Kind(pass, kind), _) => {
                event.kind() == kind
                    && recording.events_of(pass).is_some_and(|it| it.contains(&index))
            }
            // A function stops the run each time that the steps turn to it.
            (Breakpoint::At(Spot::Func(func)), _) => {
                foci[index].1 == Some(func) && (index == 0 || foci[index - 1].1 != Some(func))
            }
            (Breakpoint::At(Spot::Block(block)), Some(Step::Edge { to, .. })) => *to == block,
            (Breakpoint::At(spot), Some(Step::Changed(change)))
                if spot.value() == Some(change.cell.owner) =>
            {
                true
            }
            (Breakpoint::At(spot), _) => foci[index].0 == Some(spot),
        }
    }
}

/// Says whether it is there now.
fn toggle<T: PartialEq>(list: &mut Vec<T>, item: T) -> bool {
    let position = list.iter().position(|other| *other == item);
    match position {
        Some(position) => _ = list.remove(position),
        None => list.push(item),
    }
    position.is_none()
}

impl App {
    /// The selection or, failing that, what the step is about.
    fn subject(&mut self) -> Option<Spot> {
        let changed = match self.cursor.event() {
            Event::Solver(event) if let Step::Changed(change) = &event.step => {
                Spot::of(change.cell.owner)
            }
            _ => None,
        };
        let subject = self.selection.spot.or(changed).or(self.cursor.state().focus);
        if subject.is_none() {
            self.notify("Select a line first, with ↑ and ↓.");
        }
        subject
    }

    pub(super) fn ask_why(&mut self) {
        let (recording, state) = (self.cursor.recording().clone(), self.cursor.state());
        if recording.events_of(Pass::SCCP).is_none_or(|events| self.cursor.index() < events.start) {
            return self.notify(
                "There is nothing to explain before the pass sccp. ] goes to the next pass.",
            );
        }
        if !state.run.pass.has_states()
            && recording.latest_start_of(Pass::INLINE, self.cursor.index()).is_some()
        {
            return self
                .notify("The solver's states are about the code of an earlier pass. [ goes back.");
        }
        let is_late = state.run.pass != Pass::SCCP;
        let Some(subject) = self.subject() else { return };
        let (cursor, module) = (&self.cursor, &self.cursor.state().module);
        let about_clones = |func: Func, call| {
            let original = module.lineage(func).last().unwrap_or(func);
            why::about_clones(&recording, &module[original].name.as_text(), call)
        };
        let about_value = |value| {
            why::about_cell(
                cursor,
                Cell::of(value)
                    .split(module, module.type_of(value))
                    .next()
                    .unwrap_or(Cell::of(value)),
            )
        };
        let answer = match subject {
            Spot::Func(func) if is_late || module[func].signature.result == Type::Void => {
                about_clones(func, None)
            }
            Spot::Inst(call)
                if is_late
                    && let Some(callee) =
                        module.direct_callee(call).filter(|&it| module.is_defined(it)) =>
            {
                about_clones(callee, Some(call))
            }
            Spot::Block(block) => why::about_block(cursor, block),
            Spot::Inst(inst) if module[inst].ty == Type::Void => {
                match module[inst].operands.iter().find(|it| it.is_local()) {
                    Some(&operand) => about_value(operand),
                    None => why::about_block(cursor, module.block_of(inst)),
                }
            }
            Spot::Inst(inst) => about_value(inst.into()),
            Spot::Param(param) => about_value(param.into()),
            Spot::Func(func) => why::about_cell(cursor, Cell::returned_by(func)),
            Spot::Global(global) => why::about_cell(cursor, Cell::held_by(global)),
        };
        self.overlay = Some(Overlay::Answer(
            why::Answer { title: format!("Why {}", answer.title), ..answer },
            0,
        ));
    }

    pub(super) fn show_uses(&mut self) {
        match self.subject().and_then(Spot::value) {
            Some(value) => {
                self.overlay = Some(Overlay::Answer(why::history_and_uses(&self.cursor, value), 0))
            }
            None => self.notify("Select a value first, with ↑ and ↓."),
        }
    }

    /// Goes to a link's event, or shows its line.
    pub(super) fn follow(&mut self, link: &why::Link) {
        link.index.into_iter().for_each(|index| self.seek(index));
        if let Some(spot) = link
            .spot
            .filter(|spot| link.index.is_none() && spot.exists(&self.cursor.state().module))
        {
            self.browsing.func = spot.function(&self.cursor.state().module);
            self.select_spot(Some(spot), None);
        }
    }

    pub(super) fn toggle_breakpoint(&mut self, breakpoint: Option<Breakpoint>) {
        if let Some(breakpoint) = breakpoint.or_else(|| self.subject().map(Breakpoint::At)) {
            let is_set = toggle(&mut self.breakpoints, breakpoint);
            self.notify(if is_set {
                "Breakpoint set. c continues to it, and C goes back to it."
            } else {
                "Breakpoint removed."
            });
        }
    }

    pub(super) fn choose_kind(&mut self) {
        let (recording, mut kinds) = (self.cursor.recording(), Vec::new());
        for (pass, events) in &recording.runs {
            for kind in recording.events()[events.clone()].iter().map(|event| (*pass, event.kind()))
            {
                kinds.extend((!kinds.contains(&kind)).then_some(kind));
            }
        }
        let mark = |(pass, kind)| {
            if self.breakpoints.contains(&Breakpoint::Kind(pass, kind)) { "● set" } else { "" }
        };
        let items = kinds
            .iter()
            .map(|&(pass, kind)| (format!("{pass} {kind}"), mark((pass, kind)).to_string()))
            .collect();
        self.overlay = Some(Overlay::Menu(Menu::new("Break on", items), Choices::Kinds(kinds)));
    }

    pub(super) fn toggle_watch(&mut self) {
        if let Some(spot) = self.subject() {
            toggle(&mut self.watches, spot);
        }
    }

    pub(super) fn continue_to_breakpoint(&mut self, direction: Direction) {
        let recording = self.cursor.recording().clone();
        let hit = self
            .ahead(direction)
            .find(|&index| self.breakpoints.iter().any(|it| it.is_hit(&recording, index)));
        match hit {
            Some(index) => self.seek(index),
            None if self.breakpoints.is_empty() => self.notify(
                "There is no breakpoint. b sets one on the selection, and B on a kind of step.",
            ),
            None => self.notify("No breakpoint is hit that way."),
        }
    }

    /// Finds the next step whose sentence has the text, going round at the end.
    pub(super) fn search(&mut self, text: String) {
        if !text.is_empty() {
            self.searched = text.to_lowercase();
        }
        let (here, mut scout) = (self.cursor.index(), self.cursor.clone());
        let mut order =
            self.ahead(Direction::Forward).chain((0..=here).filter(|&index| self.is_shown(index)));
        let found =
            order.find(|&index| scout.at(index).sentence().to_lowercase().contains(&self.searched));
        drop(order);
        match found {
            Some(index) => self.seek(index),
            None => self.notify(format!("No step says \"{}\".", self.searched)),
        }
    }
}
