//! Collects the events of the passes, with the edits that belong to each.

use phistep_ir::{Edit, Editor, Module};

use crate::{Event, Narrated};

/// The log to which every pass reports. When nothing is being recorded, a report costs one branch.
#[derive(Default)]
pub struct Log {
    record: Option<Record>,
    /// Warnings for the user. They are kept even when the events are not.
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct Record {
    pub events: Vec<Event>,
    edits: Vec<Edit>,
    /// For each event, how many edits had been made when it was noted.
    edit_counts: Vec<u32>,
}

impl Log {
    pub const MAX_EVENTS: usize = phistep_ir::LIMITS.events;

    pub fn recording() -> Log {
        Log { record: Some(Record::default()), warnings: Vec::new() }
    }

    /// Reports an event. The edits made since the last one belong to it, so edit first.
    pub fn note<E: Narrated>(&mut self, event: impl FnOnce() -> E) {
        if let Some(record) = self.open_record() {
            record.events.push(Event::new(event()));
            record.edit_counts.push(record.edits.len() as u32);
        }
    }

    pub fn edit<'a>(&'a mut self, module: &'a mut Module) -> Editor<'a> {
        Editor::new(module, self.open_record().map(|record| &mut record.edits))
    }

    fn open_record(&mut self) -> Option<&mut Record> {
        self.record.as_mut().filter(|record| record.events.len() < Log::MAX_EVENTS)
    }

    pub fn is_recording(&self) -> bool {
        self.record.is_some()
    }

    pub fn is_full(&self) -> bool {
        self.events() == Log::MAX_EVENTS
    }

    pub fn events(&self) -> usize {
        self.record.as_ref().map_or(0, |record| record.events.len())
    }

    pub fn into_record(self) -> Record {
        self.record.unwrap_or_default()
    }
}

impl Record {
    /// The changes to the IR that belong to an event.
    pub fn edits(&self, index: usize) -> &[Edit] {
        let start = index.checked_sub(1).map_or(0, |previous| self.edit_counts[previous]);
        &self.edits[start as usize..self.edit_counts[index] as usize]
    }
}
