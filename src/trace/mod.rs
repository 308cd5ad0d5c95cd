//! A recorded compilation, and the means to travel through it.
//!
//! Time travel is replay. What holds after an event is a [`State`], made by folding the events and
//! their edits over the module that the front end gave. A [`Cursor`] goes back by starting again
//! from a copy that it kept on the way.

mod cursor;
mod descent;
mod inquiry;
mod observations;
mod outcome;
pub mod report;
mod sets;
mod subscripts;
mod summary;
#[cfg(test)]
mod tests;
pub mod why;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub use self::cursor::Cursor;
use self::inquiry::Inquiry;
use self::report::Remark;
pub use self::sets::{Entry, Field};
pub use self::summary::Summary;
use crate::analysis::Cell;
use crate::events::solver::{Item, Step};
use crate::events::{Event, Log, Record, Weight};
use crate::interp::{self, Watch};
use crate::ir::printer::Subscripts;
use crate::ir::{Block, Edit, Func, Inst, Module, Spot};
use crate::passes::loops::vectorize::Lanes;
use crate::pipeline::Compilation;
use crate::runtime;
use crate::settings::{Pass, Run, Settings};
use crate::source::{Diagnostic, Source, Span, closest, printable};
use crate::state::State;

/// Which functions' steps are wanted.
#[derive(Clone, PartialEq)]
pub enum Scope {
    /// By any name that the source or the IR has for it.
    Function(String),
    /// All that the user wrote.
    Own,
}

pub struct Recording {
    pub source: Source,
    pub settings: Settings,
    start: Module,
    record: Record,
    /// Each run of a pass, with its events.
    pub runs: Vec<(Run, Range<usize>)>,
    /// The events that changed each cell.
    changes: OnceCell<FxHashMap<Cell, Vec<usize>>>,
    /// How much was waiting on the solver's worklists after each event.
    backlog: OnceCell<Vec<u32>>,
    /// The states after events 0, `spacing`, 2 × `spacing`, ..., as far as any cursor has been.
    checkpoints: RefCell<Vec<State>>,
    foci: OnceCell<Vec<(Option<Spot>, Option<Func>)>>,
    inquiry: OnceCell<Inquiry>,
    remarks: OnceCell<Vec<Remark>>,
    subscripts: OnceCell<Subscripts>,
    /// What the interpreter saw in each vector loop that has been on the screen.
    watched: RefCell<FxHashMap<Block, Rc<Watch>>>,
    /// Why there is no assembly, if there is none.
    pub cut_short: Option<Diagnostic>,
    pub warnings: Vec<String>,
}

impl Recording {
    /// Each holds what has changed since the one before, so a long recording spreads them out.
    const MAX_CHECKPOINTS: usize = 160;

    pub fn new(start: Module, source: Source, settings: Settings) -> Rc<Recording> {
        Recording::watched(start, source, settings, &|_, _| {})
    }

    /// `progress` is told of each run as it begins, and of how many events there are so far.
    pub fn watched(
        start: Module,
        source: Source,
        settings: Settings,
        progress: &dyn Fn(Run, usize),
    ) -> Rc<Recording> {
        Recording::make(start, source, settings, None, &[], progress)
    }

    /// It stops after the run `last`, if there is one, or after an analysis that was asked for.
    fn make(
        module: Module,
        source: Source,
        settings: Settings,
        last: Option<Run>,
        picks: &[Item],
        progress: &dyn Fn(Run, usize),
    ) -> Rc<Recording> {
        let mut start = module.clone();
        let mut compilation = Compilation::new(module, &source, &settings, Log::recording());
        compilation.context.picks = picks.into();
        let mut cut_short = None;
        while let Some(run) = compilation.next_run() {
            progress(run, compilation.context.log.events());
            cut_short = compilation.advance().err();
            let has_events = compilation.context.log.events() > 0;
            if cut_short.is_some()
                || run.pass == Pass::DATAFLOW
                || (Some(run) == last && has_events)
            {
                break;
            }
        }
        start.share_pools_with(&compilation.context.module);
        let warnings = std::mem::take(&mut compilation.context.log.warnings);
        let record = std::mem::take(&mut compilation.context.log).into_record();
        drop(compilation);
        let mut runs: Vec<(Run, Range<usize>)> = Vec::new();
        for (index, event) in record.events.iter().enumerate() {
            if let Event::Began(run) = event {
                runs.push((*run, index..index));
            }
            if let Some((_, events)) = runs.last_mut() {
                events.end = index + 1;
            }
        }
        let mut first = State::new(start.clone());
        record.events.iter().take(1).for_each(|event| first.apply(event, record.edits(0)));
        let (checkpoints, foci) = (RefCell::new(vec![first]), OnceCell::new());
        Rc::new(Recording {
            source,
            settings,
            start,
            record,
            runs,
            changes: OnceCell::new(),
            backlog: OnceCell::new(),
            checkpoints,
            foci,
            inquiry: OnceCell::new(),
            remarks: OnceCell::new(),
            subscripts: OnceCell::new(),
            watched: RefCell::default(),
            cut_short,
            warnings,
        })
    }

    /// The same program, compiled with other settings.
    pub fn again(&self, settings: Settings) -> Rc<Recording> {
        Recording::new(self.start.clone(), self.source.clone(), settings)
    }

    /// The same, but only as far as the first run of a pass.
    pub fn again_through(&self, settings: Settings, last: Pass) -> Rc<Recording> {
        Recording::through(self.start.clone(), self.source.clone(), settings, last)
    }

    pub fn through(start: Module, source: Source, settings: Settings, last: Pass) -> Rc<Recording> {
        Recording::make(start, source, settings, Some(last.into()), &[], &|_, _| {})
    }

    fn again_up_to(&self, settings: Settings, last: Option<Run>) -> Rc<Recording> {
        Recording::make(self.start.clone(), self.source.clone(), settings, last, &[], &|_, _| {})
    }

    /// The same solving, but these items are the first to be taken off the worklists.
    pub fn solved_in_order(&self, picks: &[Item]) -> Rc<Recording> {
        let (start, source) = (self.start.clone(), self.source.clone());
        Recording::make(
            start,
            source,
            self.settings.clone(),
            Some(Pass::SCCP.into()),
            picks,
            &|_, _| {},
        )
    }

    /// The module as the front end gave it.
    pub fn lowered(&self) -> &Module {
        &self.start
    }

    /// The module as the back end gets it.
    pub fn optimized(self: &Rc<Self>) -> Module {
        Cursor::new(self).at(usize::MAX).state().settled().into_owned()
    }

    /// The values in a vector loop's lanes, the first time that `module` gets to it.
    pub fn watch_lanes(&self, module: &Module, lanes: &Lanes) -> Rc<Watch> {
        let run = || {
            let mut insts = IndexSet::<Inst>::from_iter(lanes.vectors.iter().map(|it| it.0));
            insts.extend(lanes.combined.iter().flat_map(|it| [it.lanes, it.reduced, it.result]));
            interp::watch(module, &self.source, insts.into_iter().chain([lanes.end]).collect())
                .into()
        };
        self.watched.borrow_mut().entry(lanes.body).or_insert_with(run).clone()
    }

    /// Does now what the first far seek, and the first look at a history, would have to wait for.
    pub fn prepare(self: &Rc<Self>, progress: &dyn Fn(usize)) {
        let mut cursor = Cursor::new(self);
        (0..self.events().len())
            .step_by(self.spacing())
            .for_each(|index| progress(cursor.at(index).index()));
        self.changes();
    }

    fn changes(&self) -> &FxHashMap<Cell, Vec<usize>> {
        self.changes.get_or_init(|| {
            let mut changes = FxHashMap::<Cell, Vec<usize>>::default();
            for (index, event) in self.events().iter().enumerate() {
                let Event::Solver(event) = event else { continue };
                match &event.step {
                    Step::Changed(change) => changes.entry(change.cell).or_default().push(index),
                    Step::Reset { cells, .. } => {
                        cells.iter().for_each(|&it| changes.entry(it).or_default().push(index))
                    }
                    _ => {}
                }
            }
            changes
        })
    }

    /// Why a dataflow analysis has refused the program, if it has.
    pub fn refusal(&self) -> Option<&Diagnostic> {
        self.cut_short
            .as_ref()
            .filter(|_| self.runs.last().is_some_and(|it| it.0.pass.is_classical()))
    }

    /// Whether it stopped at the limit on events.
    pub fn is_too_long(&self) -> bool {
        self.events().len() == Log::MAX_EVENTS
    }

    fn spacing(&self) -> usize {
        (self.events().len() / Self::MAX_CHECKPOINTS).max(64)
    }

    fn backlog(&self) -> &[u32] {
        self.backlog.get_or_init(|| {
            let (mut waiting, mut backlog) = (0, Vec::new());
            for event in self.events() {
                if let Event::Solver(event) = event {
                    waiting += event.queued.len() as u32;
                    waiting -= u32::from(event.taken().is_some());
                }
                backlog.push(waiting);
            }
            backlog
        })
    }

    /// A bar for each of up to `width` stretches of a pass, as high as the worklists got in it; and
    /// the greatest height.
    pub fn backlog_plot(&self, run: Run, width: usize) -> (String, u32) {
        let lengths = &self.backlog()[self.events_of(run).unwrap_or_default()];
        let (longest, width) =
            (lengths.iter().copied().max().unwrap_or(0), width.min(lengths.len()));
        let bars = (0..width).map(|bar| {
            let stretch = &lengths[bar * lengths.len() / width..(bar + 1) * lengths.len() / width];
            let height =
                stretch.iter().max().map_or(0, |length| (length * 7).div_ceil(longest.max(1)));
            ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][height as usize]
        });
        (bars.collect(), longest)
    }

    /// For each event, what it is about, and the function that holds that.
    pub fn foci(&self) -> &[(Option<Spot>, Option<Func>)] {
        self.foci.get_or_init(|| {
            let mut state = State::new(self.start.clone());
            let focus = |(index, event)| {
                state.apply(event, self.edits(index));
                (state.focus, state.focus.and_then(|spot| spot.function(&state.module)))
            };
            self.events().iter().enumerate().map(focus).collect()
        })
    }

    /// The module after the last event, which still has the data of all that was ever in it.
    fn last_module(self: &Rc<Self>) -> Module {
        Cursor::new(self).at(usize::MAX).state().module.clone()
    }

    /// The thing in this run that has the name which `spot` has in another.
    pub fn counterpart(self: &Rc<Self>, other: &Rc<Recording>, spot: Spot) -> Option<Spot> {
        let (wanted, module) = (spot.path(&other.last_module()), self.last_module());
        let changed = self.changes().keys().filter_map(|cell| Spot::of(cell.owner));
        self.foci()
            .iter()
            .filter_map(|focus| focus.0)
            .chain(changed)
            .find(|spot| spot.path(&module) == wanted)
    }

    /// There is always at least one.
    pub fn events(&self) -> &[Event] {
        &self.record.events
    }

    pub fn edits(&self, index: usize) -> &[Edit] {
        self.record.edits(index)
    }

    pub fn events_of(&self, run: impl Into<Run>) -> Option<Range<usize>> {
        let run = run.into();
        self.runs.iter().find(|(other, _)| *other == run).map(|(_, events)| events.clone())
    }

    /// Where the latest run of a pass began, of those that began by the event `index`.
    pub fn latest_start_of(&self, pass: Pass, index: usize) -> Option<usize> {
        let latest =
            self.runs.iter().rfind(|(run, events)| run.pass == pass && events.start <= index);
        latest.map(|(_, events)| events.start)
    }

    /// The runs that got to their end. All did, unless the recording was cut short.
    pub fn whole_runs(&self) -> impl DoubleEndedIterator<Item = Run> {
        let unfinished = usize::from(self.cut_short.is_some());
        self.runs[..self.runs.len() - unfinished].iter().map(|&(run, _)| run)
    }

    /// The events that are about some functions, or about their clones.
    pub fn events_about(self: &Rc<Self>, scope: &Scope) -> Vec<usize> {
        let module = self.last_module();
        let named = match scope {
            Scope::Function(name) => {
                let with_steps: BTreeSet<Func> = self.foci().iter().filter_map(|it| it.1).collect();
                self.functions_called(&module, name, with_steps)
            }
            Scope::Own => Vec::new(),
        };
        let is_about = |func: Option<Func>| match (scope, func) {
            (Scope::Function(_), Some(func)) => module.lineage(func).any(|it| named.contains(&it)),
            (Scope::Own, Some(func)) => self.is_own(&module, func),
            // The first and last steps of a pass are about no function.
            (_, None) => *scope == Scope::Own,
        };
        (0..self.events().len()).filter(|&index| is_about(self.foci()[index].1)).collect()
    }

    /// Without the ending that lowering gives a function whose name is needed for something else.
    pub fn written_name(&self, func: Func) -> String {
        let name = self.start[func].name.as_text();
        let is_taken = |stem: &str| {
            self.start.function_named(stem).is_some_and(|it| self.start[it].span != Span::NONE)
        };
        let stem =
            name.strip_suffix(".item").filter(|&it| it == "main" || runtime::bril_needs_symbol(it));
        printable(stem.filter(|it| !is_taken(it)).unwrap_or(&name))
    }

    /// Whether the user wrote a function, and not a library or the compiler.
    pub fn is_own(&self, module: &Module, func: Func) -> bool {
        !self.source.is_in_library(module[func].span)
    }

    /// A name may fit one of the user's own and several of the library's. Then it means the user's.
    pub fn functions_called(
        &self,
        module: &Module,
        typed: &str,
        among: impl IntoIterator<Item = Func>,
    ) -> Vec<Func> {
        let (own, others): (Vec<Func>, Vec<Func>) =
            among.into_iter().partition(|&func| self.is_own(module, func));
        let found = module.functions_called(typed, own.into_iter());
        if found.is_empty() { module.functions_called(typed, others.into_iter()) } else { found }
    }

    /// What to say if no function has a name: the one that may have been meant, the user's own first.
    pub fn suggest_function(&self, typed: &str) -> String {
        let (own, others): (Vec<Func>, Vec<Func>) =
            self.start.definitions().partition(|&func| self.is_own(&self.start, func));
        for functions in [own, others] {
            let names: Vec<String> =
                functions.iter().map(|&func| self.start.plain_name(func)).collect();
            let paths = names.iter().map(|name| without_parameters(name));
            let spellings = paths.flat_map(|path| [path, path.rsplit("::").next().unwrap_or(path)]);
            if let Some(meant) = closest(typed, spellings) {
                return format!("; did you mean {meant}?");
            }
        }
        String::new()
    }

    /// The events up to and including `last` that changed a cell, since the solver last began.
    pub fn changes_of(&self, cell: Cell, last: usize) -> &[usize] {
        let all = self.changes().get(&cell).map_or(&[][..], Vec::as_slice);
        let start = self.latest_start_of(Pass::SCCP, last);
        &all[all.partition_point(|&index| Some(index) < start)
            ..all.partition_point(|&index| index <= last)]
    }

    /// Whether an event changed a fact or the code, or gave a verdict.
    pub fn is_notable(&self, index: usize) -> bool {
        self.events()[index].weight() == Weight::Change || !self.edits(index).is_empty()
    }
}

/// The brackets of `operator()` are part of its name.
fn without_parameters(name: &str) -> &str {
    let start = name.find("operator()").map_or(0, |at| at + "operator()".len());
    name[start..].find('(').map_or(name, |end| &name[..start + end])
}
