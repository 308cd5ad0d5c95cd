//! Names an event by what it is, so that a lesson survives a change in the numbering.
//!
//! `[first|second|third|fourth|fifth|last] PASS [KIND [SUBJECT]] [in @FUNCTION]`

use std::rc::Rc;

use super::{Checked, Question};
use crate::analysis::Lattice;
use crate::events::solver::Step;
use crate::events::{Event, specialize, ssa};
use crate::ir::{Spot, Value};
use crate::passes::inline;
use crate::pipeline;
use crate::settings::Run;
use crate::trace::{Cursor, Recording};

const ORDINALS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];

#[derive(Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Pointer {
    text: String,
    /// `None` for the last.
    occurrence: Option<usize>,
    run: Run,
    kind: Option<String>,
    subject: Option<String>,
    function: Option<String>,
}

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Checked<Pointer> {
        let (rest, function) = split_function(&text);
        let mut words = rest.split_whitespace().peekable();
        let ordinal = words.next_if(|word| *word == "last" || ORDINALS.contains(word));
        let occurrence = ORDINALS.iter().position(|&it| it == ordinal.unwrap_or("first"));
        let pass = words.next().unwrap_or_default();
        let run = pipeline::run_named(pass)
            .ok_or_else(|| format!("in \"{text}\": `{pass}` is not the name of a pass"))?;
        let (kind, subject) = (words.next().map(String::from), words.next().map(String::from));
        if let Some(extra) = words.next() {
            return Err(format!("in \"{text}\": `{extra}` is one word too many"));
        }
        Ok(Pointer { occurrence, run, kind, subject, function, text })
    }
}

/// Takes a final "in @name" off a text.
pub fn split_function(text: &str) -> (&str, Option<String>) {
    text.rsplit_once(" in ").map_or((text, None), |(rest, name)| (rest, Some(name.trim().into())))
}

/// A parameter or an instruction, as the IR is at the cursor.
pub fn value_named(cursor: &Cursor, name: &str, function: Option<&str>) -> Checked<Value> {
    let (module, words) = (&cursor.state().module, cursor.narrator());
    let functions =
        module.definitions().filter(|&func| function.is_none_or(|name| words.name(func) == name));
    let mut values = functions.flat_map(|func| {
        let params = module.params(func).iter().map(|&param| Value::from(param));
        params.chain(module.insts_of(func).map(Value::from))
    });
    values.find(|&value| words.name(value) == name).ok_or(format!("there is no value named {name}"))
}

impl Pointer {
    pub fn find(&self, recording: &Rc<Recording>) -> Checked<usize> {
        let all = self.all(recording);
        let found = self.occurrence.map_or(all.last(), |position| all.get(position));
        found
            .copied()
            .ok_or_else(|| format!("no step of {} is \"{}\"", recording.source.name(), self.text))
    }

    pub fn question(&self, recording: &Rc<Recording>) -> Checked<Question> {
        Question::about(Cursor::new(recording).at(self.find(recording)?))
            .ok_or_else(|| format!("there is nothing to predict about \"{}\"", self.text))
    }

    /// Every event that fits, whatever the ordinal says.
    pub fn all(&self, recording: &Rc<Recording>) -> Vec<usize> {
        let mut cursor = Cursor::new(recording);
        let events = recording.events_of(self.run).unwrap_or_default();
        let of_kind = events.filter(|&index| {
            self.kind.as_ref().is_none_or(|kind| is_of_kind(&recording.events()[index], kind))
        });
        of_kind.filter(|&index| self.is_about(cursor.at(index))).collect()
    }

    fn is_about(&self, cursor: &Cursor) -> bool {
        let (state, words) = (cursor.state(), cursor.narrator());
        let focus = match cursor.event() {
            // A call changes the callee's parameter, and is itself only the occasion.
            Event::Solver(event) if let Step::Changed(change) = &event.step => {
                Spot::of(change.cell.owner)
            }
            _ => state.focus,
        };
        let function = focus.and_then(|spot| spot.function(&state.module));
        let name = focus.map(|spot| match spot {
            Spot::Block(block) => words.block(block),
            _ => spot.value().map_or(String::new(), |value| words.name(value)),
        });
        let other_name = match *cursor.event() {
            Event::Ssa(
                ssa::Event::PhiPruned { variable, .. }
                | ssa::Event::PhiPlaced { variable, .. }
                | ssa::Event::StoreRemoved { variable, .. }
                | ssa::Event::LoadReplaced { variable, .. },
            ) => Some(words.variable(variable)),
            Event::Solver(ref event) if let Step::Edge { to, .. } = event.step => {
                Some(words.block(to))
            }
            ref event if let Some(inline::Event { call, .. }) = event.downcast() => {
                state.module[*call].callee().map(|it| words.name(it))
            }
            Event::Specialize(specialize::Event::Candidate { func, .. }) => Some(words.name(func)),
            _ => None,
        };
        (self.subject.is_none() || [name, other_name].contains(&self.subject))
            && (self.function.is_none() || self.function == function.map(|func| words.name(func)))
    }
}

/// A kind of `trace --format json`, or one of two sorts of `changed`.
fn is_of_kind(event: &Event, kind: &str) -> bool {
    let change = match event {
        Event::Solver(event) if let Step::Changed(change) = &event.step => Some(change),
        _ => None,
    };
    match kind {
        "widens" => change.is_some_and(|it| it.widened.is_some()),
        "grows" => change.is_some_and(|it| {
            matches!((it.old, it.new), (Lattice::Range { .. }, Lattice::Range { .. }))
        }),
        _ => event.kind() == kind,
    }
}
