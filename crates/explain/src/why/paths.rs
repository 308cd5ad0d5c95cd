//! Why a member is in a dataflow set, or is not: the shortest path that decides it.
//!
//! If the meet is union, one path is enough to put a member in the set. If it is intersection, one path is enough to
//! keep the member out. Either path is found by a breadth-first search against the direction of flow.

use std::collections::VecDeque;
use std::rc::Rc;

use phistep_analysis::dataflow::{Action, Direction, Facts, Flat, Meet, Member, Node, Operand};
use phistep_ir::ids::Id;
use phistep_ir::source::{series, suggestion};
use phistep_ir::{Block, Inst, Spot};
use phistep_passes::dataflow::members::{member_name, node_name, variable_value};
use phistep_passes::dataflow::{Event, Fact, Flowing, Side, Topic};
use phistep_steps::{Cursor, Recording, Words};
use rustc_hash::FxHashMap;

use super::{Answer, Link};
use crate::sets::{self, Entry};

/// The most members that are explained at once, and the most blocks of a path that are named.
const MAX_MEMBERS: usize = 12;
const MAX_BLOCKS: usize = 8;

/// Explains a block's sets, as they are at the cursor. The members that this step changed come first.
pub fn about_flow(cursor: &Cursor, block: Block) -> Option<Answer> {
    let paths = Paths::at(cursor)?;
    let (flowing, node) = (paths.flowing, paths.flowing.posed.flow.node_of(block)?);
    let name = node_name(&paths.words, &flowing.posed, node);
    let mut answer = Answer::titled(format!("{} at {name}", flowing.posed.topic.title()));
    if !flowing.is_visited(node) {
        answer.cause =
            Some("it has not been visited yet, so it still has the initial value".into());
        return Some(answer);
    }
    let is_visit =
        cursor.event().downcast().and_then(Event::visit).is_some_and(|it| it.node == node);
    let (old, new) = (&flowing.replaced.after, flowing.facts_of(node).after);
    let has_changed = |member: Member| match (old, &new) {
        (Fact::Set(old), Fact::Set(new)) => old.contains(member) != new.contains(member),
        (Fact::Constants(old), Fact::Constants(new)) => {
            old.0[member.index()] != new.0[member.index()]
        }
        _ => false,
    };
    let mut members: Vec<Member> = flowing.posed.all_members().collect();
    members.sort_by_key(|&member| !(is_visit && has_changed(member)));
    let links = members.into_iter().filter_map(|it| paths.explain_best_side(node, it));
    answer.links = links.take(MAX_MEMBERS).collect();
    if answer.links.is_empty() {
        answer.cause = Some("its sets are empty".into());
    }
    Some(answer)
}

/// Why one of the final sets has a member, or lacks it. `None` if nothing has that name.
pub fn about_member(cursor: &Cursor, entry: &Entry, side: Side, name: &str) -> Option<String> {
    let paths = Paths::at(cursor)?;
    let member = paths.member_named(name)?;
    Some(
        match entry.statement {
            Some(position) => paths.explain_at_statement(entry.node, position, side, member),
            None => paths.explain(entry.node, side, member),
        }
        .text,
    )
}

/// Explains the set on the far side of the statement that an instruction is part of, if that has been crossed.
pub fn about_statement(cursor: &Cursor, inst: Inst) -> Option<Answer> {
    let paths = Paths::at(cursor)?;
    let (posed, words) = (&paths.flowing.posed, &paths.words);
    let node = posed.flow.node_of(words.module.block_of(inst))?;
    let crossing = paths.flowing.crossings_in(node).find(|it| it.inst == inst)?;
    let statement = words.statement_with(&posed.flow, inst);
    let mut answer = Answer::titled(format!("{} at {statement}", posed.topic.title()));
    let far = Side::along(posed.direction)[1];
    let Facts { before, after } = &crossing.facts;
    let members = posed.all_members().filter(|&it| has_member(before, it) || has_member(after, it));
    let links = members.map(|it| paths.explain_at_statement(node, crossing.position, far, it));
    answer.links = links.take(MAX_MEMBERS).collect();
    answer.cause = answer.links.is_empty().then(|| "its sets are empty".into());
    Some(answer)
}

/// For the command line: explains the blocks on a line or in a function, or just the block or member called `name`.
pub fn about_sets(
    recording: &Rc<Recording>,
    line: Option<usize>,
    function: Option<&str>,
    name: Option<&str>,
) -> Result<Vec<Answer>, String> {
    let module = &recording.lowered;
    let functions = function.map(|it| recording.functions_called(module, it, module.definitions()));
    if let Some(function) = function.filter(|_| functions.iter().all(Vec::is_empty)) {
        return Err(format!(
            "no function named {function} is defined{}",
            recording.suggest_function(function)
        ));
    }
    let mut blocks: Vec<(usize, Node)> = Vec::new();
    sets::for_each_set(recording, |Entry { index, node, .. }| blocks.push((index, node)));
    blocks.dedup();
    let (mut cursor, mut answers, mut known) = (Cursor::new(recording), Vec::new(), Vec::new());
    for (index, node) in blocks {
        let Some(paths) = Paths::at(cursor.at(index)) else { continue };
        let (posed, words) = (&paths.flowing.posed, &paths.words);
        let mut lines =
            posed.flow.insts(module, node).map(|it| recording.source.line_of(module[it].span));
        let is_wanted = match &functions {
            Some(functions) => functions.contains(&posed.flow.func),
            None => lines.any(|it| it == line),
        };
        let label = node_name(words, posed, node);
        match name {
            _ if !is_wanted => {}
            Some(name) if let Some(member) = paths.member_named(name) => {
                answers.push(Answer::titled(paths.explain(node, Side::In, member).text));
            }
            Some(name) if name.trim_start_matches(['%', '.']) != label.trim_start_matches('%') => {
                known.push(label)
            }
            _ => answers.extend(about_flow(paths.cursor, posed.flow.block(node))),
        }
    }
    match name {
        _ if !answers.is_empty() => Ok(answers),
        Some(name) => Err(format!(
            "`{name}` is neither a block nor a member of the sets{}",
            suggestion(name, known.iter().map(String::as_str))
        )),
        None => Err("there is no reachable block there".into()),
    }
}

struct Paths<'a> {
    cursor: &'a Cursor,
    flowing: &'a Flowing,
    words: Words<'a>,
}

/// A path, in search order. It ends in the block that decides the question, or else at the boundary.
struct Path {
    nodes: Vec<Node>,
    ends_at_boundary: bool,
    /// The phi that reads the member, on an edge out of the last block.
    phi: Option<Inst>,
}

impl<'a> Paths<'a> {
    fn at(cursor: &'a Cursor) -> Option<Paths<'a>> {
        Some(Paths { cursor, flowing: Flowing::of(cursor.state())?, words: cursor.words() })
    }

    /// Spaces are ignored. In constant propagation, a member is identified by its variable alone.
    fn member_named(&self, name: &str) -> Option<Member> {
        let posed = &self.flowing.posed;
        let name = if posed.topic == Topic::Constants { name.split('=').next()? } else { name };
        let bare = |text: &str| text.replace(' ', "").trim_start_matches('%').to_string();
        posed.all_members().find(|&it| bare(&member_name(&self.words, posed, it)) == bare(name))
    }

    fn is_union(&self) -> bool {
        self.flowing.posed.meet == Some(Meet::Union)
    }

    fn has(&self, node: Node, side: Side, member: Member) -> bool {
        has_member(&self.flowing.fact(node, side), member)
    }

    /// The nearest statement against the flow that generates or kills the member decides. If the block has none,
    /// the member is as it was where the facts entered the block.
    fn explain_at_statement(
        &self,
        node: Node,
        position: usize,
        side: Side,
        member: Member,
    ) -> Link {
        let (posed, words) = (&self.flowing.posed, &self.words);
        let [near, far] = Side::along(posed.direction);
        if posed.topic == Topic::Dominators {
            return self.explain(node, Side::Out, member);
        }
        let mut passed = Vec::from_iter(self.flowing.crossings_in(node));
        if posed.direction == Direction::Forward {
            passed.reverse();
        }
        let own = passed.iter().position(|it| it.position == position).unwrap_or(0);
        let fact = self.flowing.on_side(passed[own].facts.clone(), side);
        let place = format!(
            "{} {}",
            if side == Side::In { "before" } else { "after" },
            words.statement_with(&posed.flow, passed[own].inst)
        );
        let [quality, generates, kills] = wording(posed.topic);
        let claim = match &fact {
            Fact::Constants(values) => format!(
                "`{}` {place}",
                variable_value(words, posed, member, values.0[member.index()])
            ),
            Fact::Set(set) => format!(
                "`{}` is {}{quality} {place}",
                member_name(words, posed, member),
                if set.contains(member) { "" } else { "not " }
            ),
        };
        for crossing in &passed[own + usize::from(side != far)..] {
            let assigns = || {
                posed.actions.blocks[node].iter().any(|&(inst, action)| {
                    inst == crossing.inst && matches!(action, Action::Write(it, _) if it == member)
                })
            };
            let effect = match &crossing.gen_kill {
                Some(sets) if sets.generate.contains(member) => generates,
                Some(sets) if sets.kill.contains(member) => kills,
                None if assigns() => "assigns to it",
                _ => continue,
            };
            let cause = words.statement_with(&posed.flow, crossing.inst);
            let cause = if crossing.position == position { "that statement".into() } else { cause };
            return Link::at(
                self.cursor,
                Some(Spot::Inst(crossing.inst)),
                format!("{claim}: {cause} {effect}."),
            );
        }
        let link = self.explain(node, near, member);
        Link {
            text: format!(
                "{claim}, since the statements in between leave it alone, and {}",
                link.text
            ),
            ..link
        }
    }

    /// Explains whichever of the `in` and `out` sets a single path decides, if there is one.
    fn explain_best_side(&self, node: Node, member: Member) -> Option<Link> {
        let [at_start, at_end] = [Side::In, Side::Out].map(|side| self.has(node, side, member));
        let side = match (self.flowing.posed.topic, self.flowing.posed.meet) {
            (Topic::Dominators, _) => Side::Out,
            (_, Some(Meet::Intersection)) if at_start && !at_end => Side::Out,
            (_, Some(Meet::Intersection)) => Side::In,
            _ if at_start => Side::In,
            _ if at_end => Side::Out,
            _ => return None,
        };
        Some(self.explain(node, side, member))
    }

    fn explain(&self, node: Node, side: Side, member: Member) -> Link {
        let (posed, words) = (&self.flowing.posed, &self.words);
        let (name, block) = (member_name(words, posed, member), node_name(words, posed, node));
        let place = format!("where {block} {}", if side == Side::In { "begins" } else { "ends" });
        if posed.topic == Topic::Constants {
            return self.explain_constant(node, side, member, &place);
        }
        let [quality, generates, kills] = wording(posed.topic);
        let has = self.has(node, side, member);
        let claim = match (posed.topic, has) {
            (Topic::Dominators, true) => format!("{name} dominates {block}"),
            (Topic::Dominators, false) => format!("{name} does not dominate {block}"),
            (_, true) => format!("`{name}` is {quality} {place}"),
            (_, false) => format!("`{name}` is not {quality} {place}"),
        };
        let (decides, undoes) =
            if self.is_union() { (generates, kills) } else { (kills, generates) };
        let path = self.search(node, side, member).filter(|_| has == self.is_union());
        let last = path.as_ref().and_then(|it| it.nodes.last().copied()).unwrap_or(node);
        let mut spot = Spot::Block(posed.flow.block(last));
        let reason = match path {
            None if !self.flowing.waiting.is_empty() => {
                "no visit has found a path that contradicts this yet".into()
            }
            None if posed.topic == Topic::Dominators => "no path avoids it".into(),
            None if has => {
                format!("on every path, something {generates}, and nothing in between {kills}")
            }
            None => format!(
                "on every path, either nothing {generates}, or something in between {kills}"
            ),
            Some(path) if posed.topic == Topic::Dominators => {
                format!("the path {} avoids it", self.spell(&path))
            }
            Some(path) if path.ends_at_boundary => {
                let origin = if has { "it is a parameter's value, and " } else { "" };
                format!("{origin}nothing on the path {} {undoes}", self.spell(&path))
            }
            Some(path) => {
                let inst = path.phi.or_else(|| self.decider(last, member));
                spot = inst.map_or(spot, Spot::Inst);
                let cause = inst.map_or(node_name(words, posed, last), |it| {
                    words.statement_with(&posed.flow, it)
                });
                let preposition = match path.phi {
                    _ if path.nodes.len() > 1 => "on the path",
                    Some(_) => "on the edge from",
                    None => "in",
                };
                format!(
                    "{preposition} {}, {cause} {decides}, and nothing in between {undoes}",
                    self.spell(&path)
                )
            }
        };
        Link::at(self.cursor, Some(spot), format!("{claim}: {reason}."))
    }

    fn search(&self, start: Node, side: Side, member: Member) -> Option<Path> {
        let (posed, graph) = (&self.flowing.posed, &self.flowing.posed.flow.graph);
        let boundary_decides = posed.boundary.as_set()?.contains(member) == self.is_union();
        // The queue holds each block to examine, with the block from which the search reached it.
        let (mut queue, mut came_from) = (VecDeque::new(), FxHashMap::default());
        let is_near_side = side == Side::along(posed.direction)[0];
        if !is_near_side {
            queue.push_back((start, None));
        } else if let phi @ Some(_) = self.phi_reading(start, member) {
            return Some(Path { nodes: vec![start], ends_at_boundary: false, phi });
        } else if graph.is_boundary(start, posed.direction) && boundary_decides {
            return Some(Path { nodes: vec![start], ends_at_boundary: true, phi: None });
        } else {
            queue.extend(graph.sources(start, posed.direction).iter().map(|&it| (it, None)));
        }
        while let Some((node, previous)) = queue.pop_front() {
            if came_from.contains_key(&node) {
                continue;
            }
            came_from.insert(node, previous);
            let leaves_with = self.leaves_with(node, member);
            let phi = self.phi_reading(node, member).filter(|_| leaves_with.is_none());
            let ends_at_boundary = match leaves_with {
                None if phi.is_some() => false,
                Some(has) if has == self.is_union() => false,
                Some(_) => continue,
                None if graph.is_boundary(node, posed.direction) && boundary_decides => true,
                None => {
                    queue.extend(
                        graph.sources(node, posed.direction).iter().map(|&it| (it, Some(node))),
                    );
                    continue;
                }
            };
            let mut nodes: Vec<Node> =
                std::iter::successors(Some(node), |it| came_from[it]).collect();
            nodes.extend(is_near_side.then_some(start));
            nodes.reverse();
            return Some(Path { nodes, ends_at_boundary, phi });
        }
        None
    }

    /// A phi that keeps a variable live where a block ends.
    fn phi_reading(&self, node: Node, member: Member) -> Option<Inst> {
        let posed = &self.flowing.posed;
        let mut reads = posed.actions.read_by_phis[node].iter();
        reads.find(|read| posed.topic == Topic::Liveness && read.1 == member).map(|read| read.0)
    }

    /// Whether the member is in the result of a block's transfer function, or `None` if the block just passes it
    /// through.
    fn leaves_with(&self, node: Node, member: Member) -> Option<bool> {
        match &self.flowing.gen_kill[node] {
            Some(sets) if sets.generate.contains(member) => Some(true),
            Some(sets) => sets.kill.contains(member).then_some(false),
            None => (Member::from(node) == member).then_some(true),
        }
    }

    /// The instruction of a block that generates the member or, for an intersection, kills it.
    fn decider(&self, node: Node, member: Member) -> Option<Inst> {
        let posed = &self.flowing.posed;
        let decides = |&(_, action): &(Inst, Action)| match (posed.topic, action) {
            (Topic::Liveness, Action::Read(it))
            | (Topic::Reaching, Action::Write(_, it))
            | (Topic::Used, Action::Evaluate(it)) => it == member,
            (Topic::Available | Topic::Busy | Topic::Anticipated, Action::Write(variable, _)) => {
                posed.actions.expressions[member].operands.contains(&Operand::Variable(variable))
            }
            _ => false,
        };
        posed.actions.against(node, posed.direction).into_iter().find(decides).map(|it| it.0)
    }

    /// Lists the blocks of a path in execution order.
    fn spell(&self, path: &Path) -> String {
        let posed = &self.flowing.posed;
        let mut names: Vec<String> =
            path.nodes.iter().map(|&it| node_name(&self.words, posed, it)).collect();
        if posed.direction == Direction::Forward {
            names.reverse();
        }
        if names.len() > MAX_BLOCKS {
            names.splice(MAX_BLOCKS / 2..names.len() - MAX_BLOCKS / 2 + 1, ["…".into()]);
        }
        names.join(" → ")
    }

    fn explain_constant(&self, node: Node, side: Side, variable: Member, place: &str) -> Link {
        let (posed, words) = (&self.flowing.posed, &self.words);
        let describe = |fact: &Fact| match fact {
            Fact::Constants(values) => {
                format!("`{}`", variable_value(words, posed, variable, values.0[variable.index()]))
            }
            Fact::Set(_) => String::new(),
        };
        let sets_it =
            |it: &(Inst, Action)| matches!(it.1, Action::Write(written, _) if written == variable);
        let store =
            posed.actions.against(node, posed.direction).into_iter().find(sets_it).map(|it| it.0);
        let mut incoming = Vec::new();
        if node == posed.flow.graph.entry() {
            incoming.push(format!("the function begins with {}", describe(&posed.boundary)));
        }
        for &from in posed.flow.graph.predecessors[node].iter().take(MAX_BLOCKS) {
            let there = describe(&self.flowing.fact(from, Side::Out));
            incoming.push(format!("{} ends with {there}", node_name(words, posed, from)));
        }
        let (reason, spot) = match store.filter(|_| side == Side::Out) {
            Some(store) => (
                format!("{} assigns to it", words.statement_with(&posed.flow, store)),
                Spot::Inst(store),
            ),
            None => (series(incoming, "and"), Spot::Block(posed.flow.block(node))),
        };
        let text = format!("{} {place}: {reason}.", describe(&self.flowing.fact(node, side)));
        Link::at(self.cursor, Some(spot), text)
    }
}

fn has_member(fact: &Fact, member: Member) -> bool {
    match fact {
        Fact::Set(set) => set.contains(member),
        Fact::Constants(values) => values.0[member.index()] != Flat::Unknown,
    }
}

/// The phrases for what a member of the set is, what generates one, and what kills one.
fn wording(topic: Topic) -> [&'static str; 3] {
    match topic {
        Topic::Liveness => ["live", "reads it", "assigns to it"],
        Topic::Reaching => ["a reaching definition", "makes it", "assigns to its variable"],
        Topic::Available => ["available", "computes it", "assigns to an operand"],
        Topic::Busy => ["very busy", "computes it", "assigns to an operand"],
        Topic::Anticipated => {
            ["anticipated", "computes it", "assigns to an operand or may stop the program"]
        }
        Topic::Later => ["postponable", "has its earliest place", "needs it or makes it unsafe"],
        Topic::Used => ["used later", "takes it from its temporary", "assigns to that temporary"],
        Topic::Constants | Topic::Dominators => [""; 3],
    }
}
