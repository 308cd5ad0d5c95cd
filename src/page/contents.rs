//! Records what an exported page shows. `contents.d.ts` declares the same data for its script.

use std::fmt;

use indexmap::IndexMap;
use phistep_app::view::SourceRange;
use phistep_app::{Action, App, Button, Main, Running, Session, glossary};
use phistep_explain::report::{self, tally};
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::{Module, Source, Spot, Type};
use phistep_running::Site;
use phistep_steps::pane::{Role, Room, Selection};
use phistep_steps::settings::name_of;
use phistep_steps::{Cursor, SolverRole};
use phistep_x86::allocate::Allocating;
use serde::Serialize;

use super::tables::Tables;

/// Every step's view is stored, so the views are built for a small screen, which has the least detail.
const ROOM: Room = Room::new(72, 24);
/// The rows that the main panes of all steps may have, roughly. With many steps, each gets only the rows around it.
const ROW_BUDGET: usize = 800_000;
const MIN_REACH: usize = 10;
/// The most remarks that get an explanation, and the most values.
const MAX_ANSWERS: usize = 300;
/// An explanation may compile the program again. So the steps of a page times its explanations are at most this.
const ANSWER_BUDGET: usize = 1_500_000;

type Progress<'a> = &'a dyn Fn(fmt::Arguments<'_>);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    title: String,
    /// Whether the steps are those of the running program.
    is_run: bool,
    /// The step to open at, and the number of steps in the whole recording.
    start: usize,
    total: usize,
    /// What the stored main panes show, and the view to open on.
    views: (Main, Main),
    /// The part of the IR, and the line, that are selected at first.
    selection: (Option<usize>, Option<usize>),
    buttons: Vec<Button>,
    /// Each pass with its first step, and whether it did nothing.
    passes: Vec<(String, usize, bool)>,
    source: Vec<String>,
    steps: Vec<Step>,
    /// The listing of each function at the start of each pass: the step, the function and the pane.
    listings: Vec<(usize, usize, usize)>,
    /// The name of each function, and the pane that says why about each value, by their numbers in the tables.
    functions: Vec<(usize, String)>,
    answers: Vec<(usize, usize)>,
    /// The source line of each part of the IR.
    lines: Vec<Option<usize>>,
    tally: String,
    remarks: Vec<Remark>,
    assembly: Option<String>,
    /// Each term with its definition, and each word in a sentence that links to one of those.
    glossary: Vec<(String, String)>,
    terms: IndexMap<String, usize>,
    tables: Tables,
}

/// The step's number; whether it is notable; its sentence and origin; its panes and graph; its subject and function.
#[derive(Serialize)]
struct Step(
    usize,
    bool,
    Vec<usize>,
    Option<SourceRange>,
    Vec<usize>,
    Option<usize>,
    Option<usize>,
    Option<usize>,
);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Remark {
    line: usize,
    step: usize,
    text: String,
    is_missed: bool,
    is_highlight: bool,
    answer: Option<usize>,
}

impl Contents {
    /// Records a page that has the steps `events`, and opens at the current step of `session`.
    pub fn new(session: &mut Session, events: &[usize], progress: Progress<'_>) -> Contents {
        let recording = session.stepper.cursor.recording().clone();
        let source = &recording.source;
        let entries = glossary::ENTRIES.iter().chain(glossary::INSTRUCTIONS.iter());
        let definitions = entries.map(|it| (it.title(), it.definition()));
        let symbols = glossary::SYMBOLS.iter().map(|it| (it.names[0].into(), it.meaning.into()));
        let mut last = Cursor::new(&recording);
        let assembly = &last.at(usize::MAX).state().get::<Allocating>().assembly;
        let opens_on =
            session.running.as_ref().map_or(session.stepper.main, |running| running.main);
        // The page has the graph and the source in any case.
        let stored =
            if matches!(opens_on, Main::Graph | Main::Source) { Main::Code } else { opens_on };
        let mut contents = Contents {
            title: source.short_name().into(),
            is_run: session.running.is_some(),
            start: session.index() + 1,
            total: session.step_count(),
            views: (stored, opens_on),
            buttons: phistep_app::buttons(),
            source: (1..=source.line_count()).map(|line| source.line(line).into()).collect(),
            assembly: assembly.as_ref().map(|it| it.text.to_string()),
            glossary: definitions.chain(symbols).collect(),
            ..Contents::default()
        };
        match &mut session.running {
            Some(running) => contents.add_run(running, events, progress),
            None => contents.add_compilation(session, events, progress),
        }
        contents.find_terms();
        contents
    }

    fn add_compilation(&mut self, session: &mut Session, events: &[usize], progress: Progress<'_>) {
        let recording = session.stepper.cursor.recording().clone();
        session.stepper.main = self.views.0;
        for (run, events) in &recording.runs {
            self.passes.push((run.to_string(), events.start + 1, recording.is_idle(*run)));
        }
        self.tally = tally(report::remarks(&recording));
        let Selection { spot, line } = session.stepper.selection;
        self.selection = (spot.map(|spot| self.tables.add_spot(spot)), line);
        self.add_steps(session, events, progress);
        self.add_remarks(session, events, progress);
        self.add_answers(session, progress);
        let module = recording.last_module();
        self.name_spots(&module, &recording.source);
    }

    fn add_run(&mut self, running: &mut Running, steps: &[usize], progress: Progress<'_>) {
        running.show(self.views.0);
        self.passes.push((format!("run: {}", name_of(&running.stage())), 1, false));
        let room = room_for(steps.len());
        for &index in steps {
            progress(format_args!("drawing step {} of {}", self.steps.len() + 1, steps.len()));
            running.seek(index);
            let (view, execution, tables) =
                (running.view(room), &running.execution, &mut self.tables);
            let subject = match execution.site() {
                Site::Executed(inst) | Site::Resumed(inst) => Some(Spot::Inst(inst)),
                _ => None,
            };
            self.steps.push(Step(
                index + 1,
                true,
                tables.add_rows(view.sentence),
                view.origin,
                view.panes.into_iter().map(|pane| tables.add_pane(pane)).collect(),
                execution.graph().map(|pane| tables.add_pane(pane)),
                subject.map(|spot| tables.add_spot(spot)),
                None,
            ));
        }
        self.name_spots(running.execution.runnable.module(), running.execution.runnable.source());
    }

    /// How many remarks have an explanation, if some of those on the page's steps have none.
    pub fn explains_only(&self) -> Option<usize> {
        let is_on_page =
            |remark: &&Remark| self.steps.binary_search_by_key(&remark.step, |step| step.0).is_ok();
        let explained = self.remarks.iter().filter(|remark| remark.answer.is_some()).count();
        (explained < self.remarks.iter().filter(is_on_page).count()).then_some(explained)
    }

    fn max_answers(&self) -> usize {
        MAX_ANSWERS.min(ANSWER_BUDGET / self.steps.len())
    }

    fn add_steps(&mut self, session: &mut Session, events: &[usize], progress: Progress<'_>) {
        let (room, mut pass) = (room_for(events.len()), None);
        for &index in events {
            progress(format_args!("drawing step {} of {}", self.steps.len() + 1, events.len()));
            session.act(Action::GoTo(index + 1), room);
            let (stepper, tables) = (&session.stepper, &mut self.tables);
            let (view, state, recording) =
                (stepper.view(room), stepper.cursor.state(), stepper.cursor.recording());
            if pass.replace(state.run) != Some(state.run) && !recording.is_idle(state.run) {
                for func in
                    state.module.definitions().filter(|&it| recording.is_own(&state.module, it))
                {
                    let pane = tables.add_pane(session.listing_of(func, ROOM));
                    self.listings.push((index + 1, tables.add_spot(Spot::Func(func)), pane));
                }
            }
            self.steps.push(Step(
                index + 1,
                recording.is_notable(index),
                tables.add_rows(view.sentence),
                view.origin,
                view.panes.into_iter().map(|pane| tables.add_pane(pane)).collect(),
                session.graph(room).map(|pane| tables.add_pane(pane)),
                stepper.subject_of_step().map(|spot| tables.add_spot(spot)),
                stepper.scene(room).func.map(|func| tables.add_spot(Spot::Func(func))),
            ));
        }
    }

    fn add_remarks(&mut self, session: &Session, events: &[usize], progress: Progress<'_>) {
        let recording = session.stepper.cursor.recording();
        let (all, highlights) = (report::remarks(recording), report::highlights(recording));
        // A page has the text of the main file only.
        let all = &all[..all.partition_point(|it| it.line <= recording.source.line_count())];
        for remark in all {
            self.remarks.push(Remark {
                line: remark.line,
                step: remark.index + 1,
                text: remark.text.clone(),
                is_missed: remark.is_missed,
                is_highlight: highlights.binary_search(&remark.index).is_ok(),
                answer: None,
            });
        }
        let mut on_page = Vec::from_iter(
            (0..all.len()).filter(|&it| events.binary_search(&all[it].index).is_ok()),
        );
        on_page.sort_by_key(|&position| all[position].fate);
        for position in on_page.into_iter().take(self.max_answers()) {
            progress(format_args!("asking why about line {}", all[position].line));
            self.remarks[position].answer =
                Some(self.tables.add_pane(session.answer_about_remark(&all[position])));
        }
    }

    /// Asks about the values and blocks that the page shows, as they are when the solver has finished.
    fn add_answers(&mut self, session: &mut Session, progress: Progress<'_>) {
        let recording = session.stepper.cursor.recording().clone();
        let solving =
            recording.runs.iter().find(|(run, _)| run.pass.solver_role == SolverRole::Solves);
        let Some((_, events)) = solving else { return };
        session.act(Action::GoTo(events.end), ROOM);
        let module = session.stepper.cursor.state().module.clone();
        let is_asked = |spot: &Spot| match *spot {
            Spot::Inst(inst) => spot.exists(&module) && module[inst].ty != Type::Void,
            Spot::Param(_) | Spot::Block(_) => spot.exists(&module),
            Spot::Func(_) | Spot::Global(_) => false,
        };
        for spot in Vec::from_iter(self.tables.spots().filter(is_asked).take(self.max_answers())) {
            progress(format_args!("asking why about value {}", self.answers.len() + 1));
            if let Some(pane) = session.answer_about(spot) {
                self.answers.push((self.tables.add_spot(spot), self.tables.add_pane(pane)));
            }
        }
    }

    fn find_terms(&mut self) {
        for span in self.tables.rows().flat_map(|row| &row.text) {
            if span.role == Role::GlossaryLink && !self.terms.contains_key(&span.text) {
                let entry = glossary::entry_for(&span.text);
                let number = glossary::ENTRIES.iter().position(|it| Some(it) == entry);
                self.terms.extend(number.map(|number| (span.text.clone(), number)));
            }
        }
    }

    fn name_spots(&mut self, module: &Module, source: &Source) {
        let printer = Printer::new(module, Detail::Brief);
        for (number, spot) in self.tables.spots().enumerate() {
            let is_inst = matches!(spot, Spot::Inst(_));
            self.lines.push(source.line_of(spot.span(module)).filter(|_| is_inst));
            if let Spot::Func(func) = spot {
                self.functions.push((number, printer.value(func).to_string()));
            }
        }
    }
}

fn room_for(steps: usize) -> Room {
    Room { reach: (ROW_BUDGET / (2 * steps)).clamp(MIN_REACH, ROOM.reach), ..ROOM }
}
