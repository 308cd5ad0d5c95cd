//! What a run came to, in a form in which two runs can be compared.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Cursor, Recording};
use crate::events::solver::Step;
use crate::events::{Event, dataflow, specialize};
use crate::passes::loops::vectorize;
use crate::passes::specialize::ranges;
use crate::settings::{Pass, Run};
use crate::source::series;
use crate::{narration, pipeline};

#[derive(Default)]
pub struct Summary {
    /// In the pass `sccp`, before any clone; or of blocks, in the pass `dataflow`.
    pub visits: usize,
    /// Those that changed nothing, although they were not part of a block's first walk.
    pub redundant_visits: usize,
    pub constants: usize,
    pub ranges: usize,
    pub dead_blocks: usize,
    /// By function and name. Predicate copies are left out.
    pub facts: BTreeMap<(String, String), String>,
    pub clones: Vec<String>,
    vectorized: usize,
}

impl Summary {
    pub fn of(recording: &Rc<Recording>) -> Summary {
        let (mut summary, mut cursor) = (Summary::default(), Cursor::new(recording));
        if let Some(events) = recording.events_of(Pass::SCCP) {
            cursor.seek(events.end - 1);
            summary.visits = cursor.state().solving.visits;
            summary.redundant_visits =
                recording.events()[events].iter().filter(|event| is_redundant(event)).count();
            summary.gather_facts(&cursor);
        }
        for index in recording.events_of(Pass::DATAFLOW).unwrap_or_default() {
            if let Some(visit) =
                recording.events()[index].downcast().and_then(dataflow::Event::visit)
            {
                summary.visits += 1;
                summary.redundant_visits += usize::from(!visit.has_changed);
            }
        }
        recording.for_each_set(|it| {
            summary
                .facts
                .insert((it.function, format!("{} {}", it.block, it.field)), it.members.join(", "));
        });
        for (index, event) in recording.events().iter().enumerate() {
            summary.vectorized +=
                usize::from(matches!(event.downcast(), Some(vectorize::Event::Vectorized { .. })));
            if let Event::Specialize(specialize::Event::Cloned { id, .. }) = *event {
                cursor.seek(index);
                summary.clones.push(cursor.narrator().candidate(id));
            } else if let Some(ranges::Event::Cloned { ranges, .. }) = event.downcast() {
                summary
                    .clones
                    .push(narration::ranges::candidate(&cursor.at(index).narrator(), ranges));
            }
        }
        summary
    }

    fn gather_facts(&mut self, cursor: &Cursor) {
        let (found, words) = (cursor.state().found(), cursor.narrator());
        (self.constants, self.ranges) = (found.constants, found.ranges);
        self.dead_blocks = found.dead_blocks.len();
        for block in found.dead_blocks {
            let func = words.module.function_of(block);
            self.facts.insert((words.name(func), words.block(block)), "dead".into());
        }
        for (func, value) in found.values {
            self.facts.insert(
                (words.name(func), words.name(value)),
                words.lattice(words.state_of(value)),
            );
        }
    }

    pub fn counts(&self) -> [(&'static str, usize); 6] {
        [
            ("constant", self.constants),
            ("range", self.ranges),
            ("dead block", self.dead_blocks),
            ("clone", self.clones.len()),
            ("visit", self.visits),
            ("redundant visit", self.redundant_visits),
        ]
    }

    /// "2 more constants and 1 clone fewer"
    pub fn change_from(&self, earlier: &Summary) -> String {
        let counts = |it: &Summary| {
            it.counts().into_iter().take(5).chain([("vectorized loop", it.vectorized)])
        };
        let changes = counts(self).zip(counts(earlier)).filter(|(now, then)| now != then);
        let text = series(
            changes.map(|((noun, now), (_, then))| {
                let (gap, plural) =
                    (now.abs_diff(then), if now.abs_diff(then) == 1 { "" } else { "s" });
                if now > then {
                    format!("{gap} more {noun}{plural}")
                } else {
                    format!("{gap} {noun}{plural} fewer")
                }
            }),
            "and",
        );
        match text.is_empty() {
            true if self.facts == earlier.facts && self.clones == earlier.clones => {
                "the same facts and clones".into()
            }
            true => "as many facts and clones, but not the same ones".into(),
            false => text,
        }
    }
}

fn is_redundant(event: &Event) -> bool {
    matches!(event, Event::Solver(it) if matches!(it.step, Step::Unchanged(_)) && it.visit.is_some_and(|visit| visit.is_repeat()))
}

impl Cursor {
    /// What the event is and what it is about, by names, which mean the same in another run.
    fn landmark(&self) -> (Run, &'static str, String) {
        let state = self.state();
        (
            state.run,
            self.event().kind(),
            state.focus.map_or(String::new(), |spot| spot.path(&state.module)),
        )
    }

    /// Goes to the event of this run that best matches where `other` is in its own.
    pub fn seek_like(&mut self, other: &Cursor) {
        let (wanted, mut scout) = (other.landmark(), Cursor::new(other.recording()));
        let earlier =
            other.recording().events_of(wanted.0).map_or(0, |events| events.start)..other.index();
        let repeats = earlier.filter(|&index| scout.at(index).landmark() == wanted).count();
        let recording = self.recording().clone();
        // If that run is not here, the first that is, of those which were to follow it.
        let plan = pipeline::plan(&other.recording().settings);
        let mut onward = plan.iter().map(|planned| planned.run).skip_while(|&run| run != wanted.0);
        let events = onward.find_map(|run| recording.events_of(run));
        let events = events.unwrap_or(recording.events().len()..0);
        let (mut same, mut related) = (Vec::new(), None);
        for index in events.clone() {
            let found = self.at(index).landmark();
            related = related.or((found.2 == wanted.2).then_some(index));
            same.extend((found == wanted).then_some(index));
        }
        self.seek(same.get(repeats).or(same.last()).copied().or(related).unwrap_or(events.start));
    }

    /// Moves two cursors to the first events at which their runs do different things. `false` if
    /// there are none.
    pub fn seek_parting(&mut self, other: &mut Cursor) -> bool {
        let outcome = |cursor: &Cursor| match cursor.event() {
            Event::Solver(event) if let Step::Changed(change) = &event.step => {
                cursor.narrator().lattice(change.new)
            }
            Event::Specialize(
                specialize::Event::Test(row) | specialize::Event::Measured { row, .. },
            ) => row.passed.to_string(),
            _ => String::new(),
        };
        let shared = self.recording().events().len().min(other.recording().events().len());
        (0..shared).any(|index| {
            self.at(index).landmark() != other.at(index).landmark()
                || outcome(self) != outcome(other)
        })
    }
}
