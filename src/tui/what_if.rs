//! Compiling again: with other settings, with a second worklist alongside, or from an edited file.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use clap::ValueEnum;

use super::app::App;
use super::overlays::Overlay;
use crate::options::KNOBS;
use crate::settings::{Pass, Settings, WorklistDesign};
use crate::trace::{Cursor, Recording, Summary};

/// Gives a new recording of the file, or the report of what is wrong with it.
type Compile = Box<dyn Fn(&Settings) -> Result<Rc<Recording>, String>>;

/// The file that the program came from.
pub struct Origin {
    pub(super) path: PathBuf,
    compile: Compile,
    stamp: Option<(SystemTime, u64)>,
}

impl Origin {
    pub fn new(path: PathBuf, compile: Compile) -> Origin {
        let mut origin = Origin { path, compile, stamp: None };
        origin.was_saved();
        origin
    }

    /// Some editors remove the file for a moment as they save it, which does not count.
    fn was_saved(&mut self) -> bool {
        let stamp = self.path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())));
        stamp.is_some() && std::mem::replace(&mut self.stamp, stamp) != stamp
    }
}

impl App {
    /// Moves to the matching place in another run, and returns what is different about it.
    fn switch_to(&mut self, recording: &Rc<Recording>) -> String {
        let change = Summary::of(recording).change_from(&Summary::of(self.cursor.recording()));
        let mut cursor = Cursor::new(recording);
        cursor.seek_like(&self.cursor);
        let old = std::mem::replace(&mut self.cursor, cursor);
        // Ids mean nothing in another run, so what is marked is found again by its name.
        let carry = |spot| recording.counterpart(old.recording(), spot);
        self.watches = self.watches.iter().filter_map(|&spot| carry(spot)).collect();
        self.breakpoints =
            self.breakpoints.iter().filter_map(|breakpoint| breakpoint.carried(carry)).collect();
        let spot = self
            .selection
            .spot
            .and_then(carry)
            .filter(|spot| spot.exists(&self.cursor.state().module));
        self.select_spot(spot, None);
        let only = self.only.take().map(|(name, _)| name);
        self.keep_to(only.as_deref());
        let twin = self.twin.take().map(|twin| twin.recording().settings.worklist);
        self.set_twin(twin);
        change
    }

    pub(super) fn turn_knob(&mut self, knob: usize, up: bool) {
        let mut settings = self.cursor.recording().settings.clone();
        KNOBS[knob].turn(&mut settings, up);
        let change = self.switch_to(&self.cursor.recording().again(settings));
        self.notify(format!("Now: {change}."));
    }

    /// Puts the next of the other worklists beside this run's, or after the last, none.
    pub(super) fn next_twin(&mut self) {
        let (recording, shown) = (
            self.cursor.recording(),
            self.twin.as_ref().map(|it| it.recording().settings.worklist),
        );
        let Some(solving) = recording.events_of(Pass::SCCP) else {
            return self.notify("The pass sccp does not run.");
        };
        let next = WorklistDesign::value_variants()
            .iter()
            .copied()
            .find(|&design| design != recording.settings.worklist && Some(design) > shown);
        if !solving.contains(&self.cursor.index()) {
            self.cursor.seek(solving.start);
        }
        self.set_twin(next);
    }

    fn set_twin(&mut self, design: Option<WorklistDesign>) {
        let recording = self.cursor.recording();
        let again = |worklist| {
            recording.again_through(Settings { worklist, ..recording.settings.clone() }, Pass::SCCP)
        };
        self.twin = design.map(|design| Cursor::new(&again(design)));
        self.seek(self.cursor.index());
    }

    /// The twin has always made as many visits as this run, and ends when this one does.
    pub(super) fn keep_twin_in_step(&mut self) {
        let (here, Some(twin)) = (self.cursor.index(), &mut self.twin) else { return };
        let (Some(ours), Some(theirs)) =
            (self.cursor.recording().events_of(Pass::SCCP), twin.recording().events_of(Pass::SCCP))
        else {
            return;
        };
        let visits = self.cursor.state().solving.visits;
        let opens_visit = |&index: &usize| twin.recording().events()[index].opens_visit();
        let target = match visits.checked_sub(1) {
            _ if here + 1 >= ours.end => theirs.end - 1,
            None => theirs.start + here.saturating_sub(ours.start),
            Some(earlier) => {
                theirs.clone().filter(opens_visit).nth(earlier).unwrap_or(theirs.end - 1)
            }
        };
        twin.seek(target);
    }

    /// Says whether the file had been saved since the last look.
    pub(super) fn reload_if_saved(&mut self) -> bool {
        let was_saved = self.origin.as_mut().is_some_and(Origin::was_saved);
        if was_saved {
            self.reload();
        }
        was_saved
    }

    pub(super) fn reload(&mut self) {
        match self.origin.as_ref().map(|origin| (origin.compile)(&self.cursor.recording().settings))
        {
            Some(Ok(recording)) => {
                let change = self.switch_to(&recording);
                self.overlay = None;
                self.notify(format!("Reloaded: {change}."));
            }
            Some(Err(report)) => self.overlay = Some(Overlay::Mistake(report, 0)),
            None => {}
        }
    }
}
