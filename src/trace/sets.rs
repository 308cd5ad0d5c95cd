//! What a classical analysis came to: its sets, as `facts` prints them, and the work that it took.

use std::rc::Rc;

use super::{Cursor, Recording};
use crate::analysis::dataflow::Node;
use crate::events::dataflow::{Event, Fact, Topic};
use crate::ir::{Block, Inst, Name, Type, Value};
use crate::settings::Pass;
use crate::source::printable;
use crate::state::Side;

/// One set of one block.
pub struct Entry {
    /// With `@` and `%`.
    pub function: String,
    pub block: String,
    pub field: Field,
    /// In the order of the screen.
    pub members: Vec<String>,
    pub node: Node,
    /// The last event of its function's analysis.
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Field {
    In,
    Out,
    Gen,
    Kill,
    Dominators,
    Frontier,
}

/// The same measures for a dense solver and for a sparse one.
#[derive(Default)]
pub struct Effort {
    /// Loads and stores of variables do not count, since SSA form has none.
    pub evaluated: usize,
    /// The states or the bits that it keeps, and how often it has worked one out.
    pub cells: usize,
    pub updates: usize,
}

impl Recording {
    /// Goes through the sets of the pass `dataflow`, function by function and block by block.
    pub fn for_each_set(self: &Rc<Self>, mut take: impl FnMut(Entry)) {
        let mut cursor = Cursor::new(self);
        for index in self.events_of(Pass::DATAFLOW).unwrap_or_default() {
            let next = self.events().get(index + 1).and_then(|it| it.downcast::<Event>());
            if next.is_none_or(|it| matches!(it, Event::Posed(_)))
                && self.events()[index].downcast::<Event>().is_some()
            {
                cursor.at(index).sets(&mut take);
            }
        }
    }

    /// Of the pass `dataflow` if it ran, and otherwise of `sccp`.
    pub fn effort(self: &Rc<Self>) -> Effort {
        let (mut effort, mut cursor) = (Effort::default(), Cursor::new(self));
        if let Some(events) = self.events_of(Pass::SCCP) {
            let state = cursor.at(events.end - 1).state();
            for func in state.module.definitions() {
                let values =
                    state.module.insts_of(func).filter(|&it| state.module[it].ty != Type::Void);
                effort.cells += state.module.params(func).len() + values.count();
            }
            (effort.evaluated, effort.updates) = (state.solving.visits, state.solving.visits);
        }
        let (module, mut latest) = (self.lowered(), None);
        for index in self.events_of(Pass::DATAFLOW).unwrap_or_default() {
            match self.events()[index].downcast() {
                Some(Event::Posed(posed)) => {
                    effort.cells += 2 * posed.flow.graph.len() * posed.size();
                    latest = Some(posed);
                }
                Some(event) if let (Some(visit), Some(posed)) = (event.visit(), latest) => {
                    let is_evaluated = |&inst: &Inst| {
                        let is_slot = posed.flow.variables.contains_key(&Value::from(inst))
                            && posed.flow.variable_of(inst).is_none();
                        !is_slot && posed.flow.variable_accessed(module, inst).is_none()
                    };
                    effort.evaluated +=
                        posed.flow.insts(module, visit.node).filter(is_evaluated).count();
                    effort.updates += 2 * posed.size();
                }
                _ => {}
            }
        }
        effort
    }
}

impl Cursor {
    fn sets(&self, take: &mut impl FnMut(Entry)) {
        let (Some(flowing), words) = (&self.state().flowing, self.narrator()) else { return };
        let (posed, module) = (&flowing.posed, words.module);
        let function = format!("@{}", self.recording().written_name(posed.flow.func));
        let label = |block: Block| match module.block_name(block) {
            Name::Text(text) => format!("%{}", printable(text)),
            number => format!("%{number}"),
        };
        let labels = |nodes: &mut dyn Iterator<Item = Node>| {
            nodes.map(|it| label(posed.flow.block(it))).collect()
        };
        for node in posed.flow.graph.nodes() {
            let mut give = |field, members| {
                let (function, block) = (function.clone(), label(posed.flow.block(node)));
                take(Entry { function, block, field, members, node, index: self.index() })
            };
            let [start, end] = [Side::In, Side::Out].map(|side| flowing.fact(node, side));
            if let (Topic::Dominators, Fact::Set(set)) = (posed.topic, &end) {
                give(Field::Dominators, labels(&mut set.members().map(Node::from)));
                give(
                    Field::Frontier,
                    labels(&mut flowing.frontiers[node].iter().flatten().copied()),
                );
                continue;
            }
            give(Field::In, words.findings(posed, &start));
            give(Field::Out, words.findings(posed, &end));
            if let Some(sets) = &flowing.gen_kill[node] {
                give(Field::Gen, words.findings(posed, &Fact::Set(sets.generate.clone())));
                give(Field::Kill, words.findings(posed, &Fact::Set(sets.kill.clone())));
            }
        }
    }
}
