//! The results of a classical dataflow analysis: its sets, as `facts` prints them, and the work that it took.

use std::rc::Rc;

use phistep_analysis::dataflow::{Facts, GenKill, Node};
use phistep_ir::{Block, Inst, Name, Type, Value, printable};
use phistep_passes::dataflow::members::findings;
use phistep_passes::dataflow::{Event, Fact, Flowing, Side, Topic};
use phistep_passes::sccp::Solving;
use phistep_passes::{dataflow, sccp};
use phistep_steps::{Cursor, Recording};

/// One set of one block, or of one statement.
pub struct Entry {
    /// The names include their `@` or `%`. For a statement, `block` is `%block:N`, counted from 1.
    pub function: String,
    pub block: String,
    pub field: Field,
    /// In the order in which the stepper shows them.
    pub members: Vec<String>,
    pub node: Node,
    /// The position of the statement in its block, counted from 0.
    pub statement: Option<usize>,
    /// The index of the last event in the analysis of this function.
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
    /// How many instructions were evaluated. Loads and stores of variables do not count, since SSA form has none.
    pub evaluated: usize,
    /// How many lattice values or bits the solver stores. `updates` is how often it computed one.
    pub cells: usize,
    pub updates: usize,
}

/// Visits the sets of the pass `dataflow`, function by function and block by block.
pub fn for_each_set(recording: &Rc<Recording>, mut take: impl FnMut(Entry)) {
    let mut cursor = Cursor::new(recording);
    for index in recording.events_of(&dataflow::PASS).unwrap_or_default() {
        let next = recording.events().get(index + 1).and_then(|it| it.downcast::<Event>());
        if next.is_none_or(|it| matches!(it, Event::Posed(_)))
            && recording.events()[index].downcast::<Event>().is_some()
        {
            sets_at(cursor.at(index), &mut take);
        }
    }
}

/// The effort of the pass `dataflow` if it ran, and otherwise that of `sccp`.
pub fn effort(recording: &Rc<Recording>) -> Effort {
    let (mut effort, mut cursor) = (Effort::default(), Cursor::new(recording));
    if let Some(events) = recording.events_of(&sccp::PASS) {
        let state = cursor.at(events.end - 1).state();
        for func in state.module.definitions() {
            let values =
                state.module.insts_of(func).filter(|&it| state.module[it].ty != Type::Void);
            effort.cells += state.module.params(func).len() + values.count();
        }
        (effort.evaluated, effort.updates) =
            (state.get::<Solving>().visits, state.get::<Solving>().visits);
    }
    let (module, mut latest) = (&recording.lowered, None);
    for index in recording.events_of(&dataflow::PASS).unwrap_or_default() {
        match recording.events()[index].downcast() {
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

fn sets_at(cursor: &Cursor, take: &mut impl FnMut(Entry)) {
    let (Some(flowing), words) = (Flowing::of(cursor.state()), cursor.words()) else { return };
    let (posed, module) = (&flowing.posed, words.module);
    let function = format!("@{}", cursor.recording().written_name(posed.flow.func));
    let label = |block: Block| match module.block_name(block) {
        Name::Text(text) => format!("%{}", printable(text)),
        number => format!("%{number}"),
    };
    let labels = |nodes: &mut dyn Iterator<Item = Node>| {
        nodes.map(|it| label(posed.flow.block(it))).collect()
    };
    let mut give_all = |node,
                        statement: Option<usize>,
                        facts: Facts<Fact>,
                        gen_kill: Option<&GenKill>| {
        let mut give = |field, members| {
            let number = statement.map_or(String::new(), |position| format!(":{}", position + 1));
            let (function, block) = (function.clone(), label(posed.flow.block(node)) + &number);
            take(Entry { function, block, field, members, node, statement, index: cursor.index() })
        };
        let [start, end] = [Side::In, Side::Out].map(|side| flowing.on_side(facts.clone(), side));
        if let (Topic::Dominators, Fact::Set(set)) = (posed.topic, &end) {
            give(Field::Dominators, labels(&mut set.members().map(Node::from)));
            give(Field::Frontier, labels(&mut flowing.frontiers[node].iter().flatten().copied()));
            return;
        }
        give(Field::In, findings(&words, posed, &start));
        give(Field::Out, findings(&words, posed, &end));
        if let Some(sets) = gen_kill {
            give(Field::Gen, findings(&words, posed, &Fact::Set(sets.generate.clone())));
            give(Field::Kill, findings(&words, posed, &Fact::Set(sets.kill.clone())));
        }
    };
    for node in posed.flow.graph.nodes() {
        if !words.settings.per_statement {
            give_all(node, None, flowing.facts_of(node), flowing.gen_kill[node].as_ref());
        }
        for crossing in flowing.crossings_in(node) {
            give_all(
                node,
                Some(crossing.position),
                crossing.facts.clone(),
                crossing.gen_kill.as_ref(),
            );
        }
    }
}
