//! A position in a recording, with the state there.

use std::rc::Rc;

use super::Recording;
use crate::events::Event;
use crate::events::solver::Item;
use crate::narration::{Narrator, Tally};
use crate::pipeline;
use crate::settings::WorklistDesign;
use crate::state::State;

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
        let (recording, mut checkpoints) =
            (&*self.recording, self.recording.checkpoints.borrow_mut());
        let (target, spacing) = (target.min(recording.events().len() - 1), recording.spacing());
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

    /// What is on the solver's lists: the worklist and then the blocks, each with its next item first.
    pub fn waiting(&self) -> Vec<Item> {
        if let Some(flowing) = &self.state.flowing {
            let nodes = flowing.waiting.values();
            return nodes.map(|&node| Item::Block(flowing.posed.flow.block(node))).collect();
        }
        let mut items = self.state().solving.pending.clone();
        if self.recording().settings.worklist != WorklistDesign::Textbook {
            items.reverse();
            items.sort_by_key(|item| !matches!(item, Item::Changed { overdefined: true, .. }));
        }
        items.sort_by_key(|item| item.is_for_control());
        items
    }

    pub fn narrator(&self) -> Narrator<'_> {
        Narrator::new(&self.recording.source, &self.recording.settings, &self.state)
            .with_subscripts(self.recording.subscripts())
    }

    /// For an answer, which is read away from the listing: its numbers have the source's signedness.
    pub fn narrator_for_answers(&self) -> Narrator<'_> {
        self.narrator().with_source_types(&self.recording.inquiry().types)
    }

    /// What the event says, in a sentence or two.
    pub fn sentence(&self) -> String {
        let (recording, narrator) = (&*self.recording, self.narrator());
        match *self.event() {
            Event::Began(run) => {
                let turn = pipeline::turn_of(&recording.settings, run);
                (pipeline::info(run.pass).story.introduction)(turn, &recording.settings).into()
            }
            Event::Ended(run) => {
                let events = &recording.events()[recording.events_of(run).unwrap_or_default()];
                (pipeline::info(run.pass).story.summary)(&narrator, Tally(events))
            }
            Event::Dataflow(ref event) => narrator.dataflow(event),
            Event::Ssa(ref event) => narrator.ssa(event),
            Event::Predicates(ref event) => narrator.predicates(event),
            Event::Solver(ref event) => narrator.in_notation(narrator.solver(event)),
            Event::Specialize(ref event) => narrator.specialize(event),
            Event::Backend(ref event) => narrator.backend(event),
            Event::Other(ref event) => event.tell(&narrator),
        }
    }

    /// The sentences of the last few events before this one, each as it read at the time.
    pub fn earlier_sentences(&self, count: usize) -> Vec<(usize, String)> {
        let mut earlier = self.clone();
        (self.index.saturating_sub(count)..self.index)
            .map(|index| (index, earlier.at(index).sentence()))
            .collect()
    }
}
