//! A recorded compilation: the module that it started from, and every event and edit since.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use phistep_ir::printer::{Detail, Printer, Subscripts};
use phistep_ir::{Diagnostic, Edit, Func, Module, Source, Spot};

use crate::cursor::Checkpoints;
use crate::settings::Settings;
use crate::{Cursor, Event, Log, Pass, Record, Run, State, Tally, TypeMap, Weight, load_names};

pub struct Recording {
    pub source: Source,
    pub settings: Settings,
    /// The module as the front end produced it.
    pub lowered: Module,
    /// The module before the first event. It is empty if lowering was recorded, and otherwise the same as `lowered`.
    start: Module,
    record: Record,
    /// Each run of a pass, with its events.
    pub runs: Vec<(Run, Range<usize>)>,
    /// The error that stopped the compilation before it produced assembly, if any.
    pub cut_short: Option<Diagnostic>,
    pub warnings: Vec<String>,
    /// The subscripted names of values in the textbook notation. `None` in LLVM's notation.
    pub subscripts: Option<Subscripts>,
    /// The states that cursors have saved while replaying.
    pub(crate) checkpoints: RefCell<Checkpoints>,
    derived: TypeMap,
}

/// For each event, the part of the IR that it is about, and the function that contains that part.
struct Foci(Vec<(Option<Spot>, Option<Func>)>);

impl Recording {
    pub fn new(source: Source, settings: Settings, lowered: Module, log: Log) -> Recording {
        Recording::starting_from(lowered.clone(), source, settings, lowered, log)
    }

    /// A recording whose first events lead from `start` to `lowered`.
    pub fn starting_from(
        start: Module,
        source: Source,
        settings: Settings,
        lowered: Module,
        mut log: Log,
    ) -> Recording {
        let warnings = std::mem::take(&mut log.warnings);
        let record = log.into_record();
        let mut runs: Vec<(Run, Range<usize>)> = Vec::new();
        for (index, event) in record.events.iter().enumerate() {
            if let Some(run) = event.begins() {
                runs.push((run, index..index));
            }
            if let Some((_, events)) = runs.last_mut() {
                events.end = index + 1;
            }
        }
        let mut first = State::new(start.clone(), runs[0].0);
        first.apply(&record.events[0], record.edits(0));
        Recording {
            source,
            settings,
            lowered,
            start,
            record,
            cut_short: None,
            warnings,
            subscripts: None,
            checkpoints: RefCell::new(Checkpoints::new(&runs, first)),
            runs,
            derived: TypeMap::default(),
        }
    }

    /// Caches a `T` that is derived from this recording, such as an index of its events. It is computed only once.
    pub fn derived<T: 'static>(&self, work_out: impl FnOnce() -> T) -> &T {
        self.derived.get::<OnceCell<T>>().get_or_init(work_out)
    }

    /// Replays all the events, and calls `look` with the index of each and the state after it.
    pub fn replay(&self, mut look: impl FnMut(usize, &State)) {
        let mut state = State::new(self.start.clone(), self.runs[0].0);
        for (index, event) in self.events().iter().enumerate() {
            state.apply(event, self.edits(index));
            look(index, &state);
        }
    }

    /// The events. There is always at least one.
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

    /// The first event of the latest run of `pass` that began at or before the event `index`.
    pub fn latest_start_of(&self, pass: &Pass, index: usize) -> Option<usize> {
        let latest =
            self.runs.iter().rfind(|(run, events)| run.pass == pass && events.start <= index);
        latest.map(|(_, events)| events.start)
    }

    /// The runs that finished: all of them, unless the recording was cut short.
    pub fn whole_runs(&self) -> impl DoubleEndedIterator<Item = Run> {
        let unfinished = usize::from(self.cut_short.is_some());
        self.runs[..self.runs.len() - unfinished].iter().map(|&(run, _)| run)
    }

    pub(crate) fn tally(&self, run: Run) -> Tally<'_> {
        Tally(&self.events()[self.events_of(run).unwrap_or_default()])
    }

    /// Whether an event changed a fact or the code, or reported a decision.
    pub fn is_notable(&self, index: usize) -> bool {
        self.events()[index].weight() == Weight::Change || !self.edits(index).is_empty()
    }

    /// Whether a run changed nothing, and has no result or decision worth showing.
    pub fn is_idle(&self, run: Run) -> bool {
        struct IdleRuns(Vec<Run>);
        let runs = self.runs.iter().map(|&(run, _)| run);
        self.derived(|| IdleRuns(runs.filter(|&run| self.did_nothing(run)).collect()))
            .0
            .contains(&run)
            || self.events_of(run).is_none()
    }

    fn did_nothing(&self, run: Run) -> bool {
        let matters = |index| {
            if run.pass.matters_without_edits {
                self.is_notable(index)
            } else {
                !self.edits(index).is_empty()
            }
        };
        !self.events_of(run).unwrap_or_default().any(matters)
    }

    /// Prints the IR as the steps show it, in this recording's notation.
    pub fn printer<'a>(&'a self, module: &'a Module, detail: Detail) -> Printer<'a> {
        let load_names = self.derived(|| load_names::find(&self.lowered, &self.source));
        Printer::new(module, detail)
            .with_subscripts(self.subscripts.as_ref())
            .with_names(load_names)
    }

    /// The error with which a dataflow analysis refused the program, if it did.
    pub fn refusal(&self) -> Option<&Diagnostic> {
        self.cut_short
            .as_ref()
            .filter(|_| self.runs.last().is_some_and(|it| it.0.pass.is_classical()))
    }

    /// Whether recording stopped at the limit on the number of events.
    pub fn is_too_long(&self) -> bool {
        self.events().len() == Log::MAX_EVENTS
    }

    /// For each event, the part of the IR that it is about, and the function that contains that part.
    pub fn foci(&self) -> &[(Option<Spot>, Option<Func>)] {
        let find = || {
            let mut foci = Vec::new();
            self.replay(|_, state| {
                foci.push((state.focus, state.focus.and_then(|spot| spot.function(&state.module))));
            });
            Foci(foci)
        };
        &self.derived(find).0
    }

    /// The module as the back end receives it.
    pub fn optimized(self: &Rc<Self>) -> Module {
        Cursor::new(self).at(usize::MAX).state().settled().into_owned()
    }

    /// The module after the last event. It still has the data of everything that was ever removed from it.
    pub fn last_module(self: &Rc<Self>) -> Module {
        Cursor::new(self).at(usize::MAX).state().module.clone()
    }
}
