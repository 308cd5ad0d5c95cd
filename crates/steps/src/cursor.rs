//! A position in a recording, with the state there.
//!
//! Time travel is replay. What holds after an event is made by applying the events and their edits to the
//! module that the front end gave. A cursor goes back by starting again from a *checkpoint*: a copy of the
//! state that some cursor kept on its way.

use std::rc::Rc;

use crate::words::Words;
use crate::{Event, Recording, State};

/// Each holds what has changed since the one before, so a long recording spreads them out.
const MAX_CHECKPOINTS: usize = 160;

#[derive(Clone)]
pub struct Cursor {
    recording: Rc<Recording>,
    index: usize,
    state: State,
}

impl Cursor {
    /// At the first event.
    pub fn new(recording: &Rc<Recording>) -> Cursor {
        Cursor {
            recording: recording.clone(),
            index: 0,
            state: recording.checkpoints.borrow()[0].clone(),
        }
    }

    /// Goes to an event, or to the last if there are fewer.
    pub fn seek(&mut self, target: usize) {
        let recording = &*self.recording;
        let mut checkpoints = self.recording.checkpoints.borrow_mut();
        let (target, spacing) = (target.min(recording.events().len() - 1), self.spacing());
        let nearest = (target / spacing).min(checkpoints.len() - 1);
        if target < self.index || nearest * spacing > self.index + 1 {
            (self.state, self.index) = (checkpoints[nearest].clone(), nearest * spacing);
        }
        while self.index < target {
            self.index += 1;
            self.state.apply(&recording.events()[self.index], recording.edits(self.index));
            if self.index == checkpoints.len() * spacing {
                checkpoints.push(self.state.clone());
                // A copy of a copy shares its memory, so the next checkpoint holds only what changes.
                self.state = checkpoints[checkpoints.len() - 1].clone();
            }
        }
    }

    /// Seeks, for a look at what is there.
    pub fn at(&mut self, index: usize) -> &Cursor {
        self.seek(index);
        self
    }

    pub fn recording(&self) -> &Rc<Recording> {
        &self.recording
    }

    /// Counted from 0. People see it counted from 1.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn event(&self) -> &Event {
        &self.recording.events()[self.index]
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn words(&self) -> Words<'_> {
        let words = Words::new(&self.recording, &self.state);
        Words {
            printer: words.printer.with_subscripts(self.recording.subscripts.as_ref()),
            ..words
        }
    }

    /// What the event says, in a sentence or two.
    pub fn sentence(&self) -> String {
        self.event().tell(&self.words())
    }

    /// Makes all the checkpoints now, which the first far seek would have to wait for.
    pub fn make_checkpoints(mut self, progress: &dyn Fn(usize)) {
        for index in (0..self.recording.events().len()).step_by(self.spacing()) {
            progress(self.at(index).index());
        }
    }

    /// How many events lie between two checkpoints.
    fn spacing(&self) -> usize {
        (self.recording.events().len() / MAX_CHECKPOINTS).max(64)
    }

    /// The sentences of the last few events before this one, each as it read at the time.
    pub fn earlier_sentences(&self, count: usize) -> Vec<(usize, String)> {
        let mut earlier = self.clone();
        (self.index.saturating_sub(count)..self.index)
            .map(|index| (index, earlier.at(index).sentence()))
            .collect()
    }
}
