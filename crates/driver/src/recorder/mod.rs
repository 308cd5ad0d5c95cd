//! Compiles a program while keeping every event.

mod subscripts;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use phistep_ir::{Module, Source};
use phistep_passes::sccp;
use phistep_steps::settings::{Notation, Settings};
use phistep_steps::{Item, Log, Recording, Run};

use crate::Compilation;

/// How to record, where that is not all of a compilation in silence.
#[derive(Default)]
pub struct Options<'a> {
    /// The run to stop after.
    pub last: Option<Run>,
    /// The items that the solver is to take off its worklists first.
    pub picks: &'a [Item],
    /// It is told of each run as it begins, and of how many events there are so far.
    pub progress: Option<&'a dyn Fn(Run, usize)>,
}

pub fn record(
    lowered: Module,
    source: Source,
    settings: Settings,
    options: Options<'_>,
) -> Rc<Recording> {
    let mut start = lowered.clone();
    let mut compilation = Compilation::new(lowered, &source, &settings, Log::recording());
    compilation.context.picks = options.picks.into();
    let mut cut_short = None;
    while let Some(run) = compilation.next_run() {
        if let Some(progress) = options.progress {
            progress(run, compilation.context.log.events());
        }
        cut_short = compilation.advance().err();
        let is_last = Some(run) == options.last && compilation.context.log.events() > 0;
        // An analysis that was asked for is the first run, and all that is wanted.
        if cut_short.is_some() || is_last || settings.analysis.is_some() {
            break;
        }
    }
    start.share_pools_with(&compilation.context.module);
    let log = std::mem::take(&mut compilation.context.log);
    drop(compilation);
    let mut recording = Recording::new(source, settings, start, log);
    recording.cut_short = cut_short;
    if recording.settings.notation == Notation::Textbook {
        recording.subscripts = Some(subscripts::find(&recording));
    }
    Rc::new(recording)
}

/// The same program, compiled with other settings.
pub fn again(recording: &Recording, settings: Settings) -> Rc<Recording> {
    again_with(recording, settings, Options::default())
}

/// The same, but only as far as one run.
pub fn again_through(
    recording: &Recording,
    settings: Settings,
    last: impl Into<Run>,
) -> Rc<Recording> {
    again_with(recording, settings, Options { last: Some(last.into()), ..Options::default() })
}

/// The same solving, but these items are the first to be taken off the worklists.
pub fn solved_in_order(recording: &Recording, picks: &[Item]) -> Rc<Recording> {
    let options = Options { last: Some((&sccp::PASS).into()), picks, progress: None };
    again_with(recording, recording.settings.clone(), options)
}

pub fn again_with(
    recording: &Recording,
    settings: Settings,
    options: Options<'_>,
) -> Rc<Recording> {
    record(recording.lowered.clone(), recording.source.clone(), settings, options)
}
