//! Builds what is shown for a step of a running program. Nothing here modifies it.

use phistep_running::{Breakpoint, Outlook, STAGES};
use phistep_steps::pane::source::{self, Shown};
use phistep_steps::pane::{Looking, Pane, Room, Row};
use phistep_steps::settings::name_of;

use super::Running;
use crate::view::{Arrangement, PassLink, Step};
use crate::{Main, glossary};

impl Running {
    pub fn view(&self, room: Room) -> Step {
        let (execution, source) = (&self.execution, &self.recording.source);
        let (number, count) = (execution.index() + 1, execution.step_count());
        let link = |stage| PassLink {
            name: name_of(&stage),
            first_step: 1,
            is_current: stage == self.stage(),
        };
        let sentence = match (self.main, &self.comparison) {
            (Main::LineCounts | Main::InstructionCounts, Ok(comparison)) => {
                comparison.sentence(execution)
            }
            _ => execution.sentence(),
        };
        let origin = execution.origin(execution.site());
        let selected = self.line.map(|line| source::whole_line(source, line));
        Step {
            number,
            count,
            is_playing: false,
            is_run: true,
            main: self.main,
            views: self.views(),
            passes: STAGES.map(link).into(),
            position: format!("run {number}/{count}"),
            panes: self.panes(room),
            arrangement: self.arrangement(room),
            focused: self.pane,
            history: None,
            source_line: source::line(source, selected.or(origin)),
            origin: source::range(source, origin),
            selected_line: self.line,
            sentence: vec![glossary::with_links(Row::new(sentence).wrapped(0))],
        }
    }

    pub(crate) fn arrangement(&self, room: Room) -> Arrangement {
        let has_source = matches!(self.main, Main::Source | Main::LineCounts);
        if room.is_wide() && !has_source { Arrangement::WithSource } else { Arrangement::Beside }
    }

    pub(super) fn panes(&self, room: Room) -> Vec<Pane> {
        let execution = &self.execution;
        let outlook = Outlook { room, looking: self.looking(), breakpoints: &self.breakpoints };
        let with_side_panes = |main: Pane| [vec![main], execution.side_panes(room)].concat();
        let mut panes = match (self.main, &self.comparison) {
            (Main::LineCounts, Ok(comparison)) => vec![comparison.by_line(execution, outlook)],
            (Main::InstructionCounts, Ok(comparison)) => {
                comparison.by_instruction(execution, outlook)
            }
            (Main::LineCounts | Main::InstructionCounts, Err(mistake)) => {
                vec![
                    Pane::new("Counts", [])
                        .or_else(&format!("the other stage cannot run: {}", mistake.message)),
                ]
            }
            (Main::Source, _) => with_side_panes(self.source(0, room)),
            (Main::Graph, _) if let Some(graph) = execution.graph() => with_side_panes(graph),
            _ => with_side_panes(execution.code(outlook)),
        };
        if self.arrangement(room) == Arrangement::WithSource {
            panes.push(self.source(panes.len(), room));
        }
        for row in panes.iter_mut().flat_map(|pane| &mut pane.rows) {
            row.is_related = self.line.is_some() && row.line == self.line;
        }
        if let Some(focused) = panes.get_mut(self.pane) {
            (focused.chosen, focused.top) = (self.row, self.top);
        }
        panes
    }

    fn looking(&self) -> Option<Looking> {
        self.top.or(self.row).map(|row| Looking { pane: self.pane, row })
    }

    /// `number` is the pane's position among the panes.
    pub(crate) fn source(&self, number: usize, room: Room) -> Pane {
        let line =
            |it: &Breakpoint| if let Breakpoint::Line(line) = *it { Some(line) } else { None };
        let execution = &self.execution;
        let shown = Shown {
            program: &self.recording.source,
            current: execution.origin(execution.site()),
            near: Some(execution.runnable.module()[execution.function()].span),
            lines_with_breakpoints: &Vec::from_iter(self.breakpoints.iter().filter_map(line)),
            scrolled_to: Looking::row_in(self.looking(), number),
        };
        shown.pane(room)
    }
}
