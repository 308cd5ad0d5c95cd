//! Compiles a program while keeping every event.

mod subscripts;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use phistep_frontend::rung::{self, lower};
use phistep_ir::{Language, Module, Source};
use phistep_passes::{dataflow, sccp};
use phistep_steps::settings::{Notation, Settings};
use phistep_steps::{Item, Log, Recording, Run};

use crate::Compilation;

/// Options for recording. By default all the passes after `lower` are recorded, with no progress reports.
#[derive(Default)]
pub struct Options<'a> {
    /// Whether to record the pass `lower` too. The module must then be just as the front end produced it.
    pub with_lowering: bool,
    /// The run to stop after.
    pub last: Option<Run>,
    /// The items that the solver must take from its worklists first.
    pub picks: &'a [Item],
    /// A callback that is given each run as it begins, and the number of events so far.
    pub progress: Option<&'a dyn Fn(Run, usize)>,
}

impl Options<'_> {
    /// All the steps that a user sees.
    pub fn whole() -> Self {
        Options { with_lowering: true, ..Options::default() }
    }
}

pub fn record(
    mut lowered: Module,
    source: Source,
    settings: Settings,
    options: Options<'_>,
) -> Rc<Recording> {
    let (mut start, mut log) = (lowered.clone(), Log::recording());
    // A dataflow analysis is recorded by itself.
    if options.with_lowering && settings.analysis.is_none() {
        match lowered.language {
            Some(Language::Rung) => {
                start = lower::empty_module();
                let again = rung::compile(&source, &mut log).expect("it has been lowered once");
                assert_eq!(again.version(), lowered.version(), "the module has been edited since");
                lowered = again;
            }
            Some(Language::Ll) | None => {}
            Some(_) => lower::note_translation(&mut log),
        }
    }
    let mut compilation = Compilation::new(lowered.clone(), &source, &settings, log);
    compilation.context.picks = options.picks.into();
    let mut cut_short = None;
    while let Some(run) = compilation.next_run() {
        if let Some(progress) = options.progress {
            progress(run, compilation.context.log.events());
        }
        cut_short = compilation.advance().err();
        let is_last = Some(run) == options.last && compilation.context.log.events() > 0;
        // If a dataflow analysis was requested, nothing after it is wanted.
        if cut_short.is_some() || is_last || run.pass == &dataflow::PASS {
            break;
        }
    }
    start.share_pools_with(&compilation.context.module);
    lowered.share_pools_with(&compilation.context.module);
    let log = std::mem::take(&mut compilation.context.log);
    drop(compilation);
    let mut recording = Recording::starting_from(start, source, settings, lowered, log);
    recording.cut_short = cut_short;
    if recording.settings.notation == Notation::Textbook {
        recording.subscripts = Some(subscripts::find(&recording));
    }
    Rc::new(recording)
}

/// Records the same program with other settings.
pub fn again(recording: &Recording, settings: Settings) -> Rc<Recording> {
    again_with(recording, settings, like(recording))
}

/// The options with which a new recording numbers its steps as an old one does.
fn like(recording: &Recording) -> Options<'static> {
    let with_lowering =
        recording.settings.analysis.is_some() || first_after_lowering(recording) > 0;
    Options { with_lowering, ..Options::default() }
}

/// The first event at which the whole program is in IR, and the passes on it begin.
pub fn first_after_lowering(recording: &Recording) -> usize {
    let end = recording.events_of(&lower::PASS).map_or(0, |events| events.end);
    end.min(recording.events().len() - 1)
}

/// Like [`again`], but stops after the run `last`.
pub fn again_through(
    recording: &Recording,
    settings: Settings,
    last: impl Into<Run>,
) -> Rc<Recording> {
    again_with(recording, settings, Options { last: Some(last.into()), ..like(recording) })
}

/// Records again as far as the solver, which takes `picks` from its worklists first.
pub fn solved_in_order(recording: &Recording, picks: &[Item]) -> Rc<Recording> {
    let options = Options { last: Some((&sccp::PASS).into()), picks, ..like(recording) };
    again_with(recording, recording.settings.clone(), options)
}

pub fn again_with(
    recording: &Recording,
    settings: Settings,
    options: Options<'_>,
) -> Rc<Recording> {
    record(recording.lowered.clone(), recording.source.clone(), settings, options)
}
