//! The panes of the dataflow solver: the table of IN and OUT, and the worklist.

use phistep_analysis::dataflow::{Meet, Node, Order};
use phistep_ir::{Spot, count};
use phistep_steps::Item;
use phistep_steps::pane::{Pane, Role, Row, Scene, Shape, Span, Width};

use super::listing::flowing_in;
use super::members::{member_names, node_name};
use super::sentences::difference;
use super::{Event, Fact, Flowing, Side, Topic, listing};

/// At most this many members of a set, or blocks of a worklist, are shown.
const MAX_SHOWN: usize = 24;

pub fn all(scene: &Scene<'_>) -> Vec<Pane> {
    let Some(func) = scene.func else { return vec![phistep_steps::pane::listing::pane(scene)] };
    let mut panes = vec![listing::pane(scene, func)];
    match flowing_in(scene) {
        Some(flowing) if is_about_statements(scene, flowing) => {
            return vec![by_statement(scene, flowing)];
        }
        Some(flowing) => panes.extend([table(scene, flowing), worklist(scene, flowing)]),
        None => {}
    }
    panes
}

/// A question is asked before its event, and needs the same table.
fn is_about_statements(scene: &Scene<'_>, flowing: &Flowing) -> bool {
    !flowing.crossings.is_empty()
        || matches!(scene.asked.and_then(|it| it.downcast()), Some(Event::Statement(_)))
}

/// The statements, with the set at each point between them that the walk has reached.
fn by_statement(scene: &Scene<'_>, flowing: &Flowing) -> Pane {
    let (posed, words, mut rows) = (&flowing.posed, &scene.words, Vec::new());
    let [near, far] = Side::along(posed.direction);
    let latest = match scene.event.downcast() {
        Some(Event::Statement(it)) => Some((it.node, it.position + usize::from(far == Side::Out))),
        _ => None,
    };
    for node in listing::near(scene, &posed.flow) {
        let statements = posed.flow.statements(scene.module, node);
        // Point 0 is before the first statement.
        let set_at = |point: usize| {
            let crossed = if far == Side::Out {
                point.checked_sub(1)
            } else {
                Some(point).filter(|&it| it < statements.len())
            };
            let fact = match crossed {
                Some(position) => flowing.crossings.get(&(node, position))?.facts.after.clone(),
                None if posed.topic == Topic::Dominators => flowing.fact(node, far),
                None => flowing.fact(node, near),
            };
            let members =
                braced(member_names(words, posed, &fact).into_iter().map(Span::plain).collect());
            let text = String::from_iter(members.iter().map(|span| span.text.as_str()));
            let role = if latest == Some((node, point)) { Role::Added } else { Role::Fact };
            Some(Row::new(format!("       {text}")).with_role(role).wrapped(8))
        };
        let label =
            Row::new(format!("{}:", node_name(words, posed, node))).with_role(Role::Heading);
        rows.push(label.about(Spot::Block(posed.flow.block(node))));
        rows.extend(set_at(0));
        for (statement, number) in statements.iter().zip(1..) {
            rows.push(listing::statement_row(
                scene,
                &posed.flow,
                statement,
                &format!("{number:2}  "),
            ));
            rows.extend(set_at(number));
        }
    }
    let title = format!(
        "{} in {}, between the statements",
        posed.topic.title(),
        words.name(posed.flow.func)
    );
    Pane::new(title, rows).with_footer(rule(flowing))
}

fn rule(flowing: &Flowing) -> String {
    let [near, far] = Side::along(flowing.posed.direction);
    match flowing.posed.topic {
        Topic::Constants => "⊥ overdefined; not listed: ⊤".into(),
        Topic::Dominators => "OUT = {itself} ∪ IN".into(),
        _ => format!("{far} = gen ∪ ({near} − kill)"),
    }
}

fn table(scene: &Scene<'_>, flowing: &Flowing) -> Pane {
    let (posed, needed) = (&flowing.posed, in_equations(scene, flowing));
    let (mut rows, mut pinned) = (Vec::new(), Vec::new());
    for node in listing::near(scene, &posed.flow) {
        let spot = Spot::Block(posed.flow.block(node));
        pinned.extend(needed.contains(&node).then_some(rows.len()));
        let name = Row::new(node_name(&scene.words, posed, node));
        let row = name.with_cells(cells(scene, flowing, node));
        rows.push(row.current(scene.current() == Some(spot)).about(spot));
    }
    let far = Side::along(posed.direction)[1];
    let (columns, pinned_column) = match posed.topic {
        Topic::Dominators => (["OUT", "frontier"], 0),
        _ => (["IN", "OUT"], usize::from(far == Side::Out)),
    };
    let shape = Shape::Table { columns: columns.map(String::from).into(), pinned_column };
    Pane {
        shape,
        pinned,
        footer: rule(flowing),
        width: Width::Half,
        ..Pane::new(posed.topic.title(), rows)
    }
}

/// The blocks whose sets must be on screen for a visit: the visited block, and the neighbours whose facts it
/// combines.
fn in_equations(scene: &Scene<'_>, flowing: &Flowing) -> Vec<Node> {
    let visit = scene.asked.unwrap_or(scene.event).downcast().and_then(Event::visit);
    let Some(visit) = visit.filter(|_| scene.asked.is_some() || scene.looking.is_none()) else {
        return Vec::new();
    };
    let sources = flowing.posed.flow.graph.sources(visit.node, flowing.posed.direction);
    sources.iter().take(MAX_SHOWN).copied().chain([visit.node]).collect()
}

fn cells(scene: &Scene<'_>, flowing: &Flowing, node: Node) -> Vec<Vec<Span>> {
    if flowing.posed.topic != Topic::Dominators {
        return [Side::In, Side::Out].map(|side| cell(scene, flowing, node, side)).into();
    }
    let name = |&node: &Node| Span::plain(node_name(&scene.words, &flowing.posed, node));
    let frontier = flowing.frontiers[node].as_ref();
    let frontier = frontier.map(|nodes| braced(nodes.iter().map(name).collect()));
    vec![cell(scene, flowing, node, Side::Out), frontier.unwrap_or_default()]
}

/// What this step has added is marked with `+`, and what it has removed with `-`.
fn cell(scene: &Scene<'_>, flowing: &Flowing, node: Node, side: Side) -> Vec<Span> {
    let (posed, fact) = (&flowing.posed, flowing.fact(node, side));
    let is_everything =
        |fact: &Fact| posed.meet == Some(Meet::Intersection) && *fact == posed.start;
    if !flowing.is_visited(node) {
        return vec![Span::new(if is_everything(&fact) { "all" } else { "{}" }, Role::Aside)];
    }
    let is_visit = scene.event.downcast().and_then(Event::visit).is_some_and(|it| it.node == node);
    let old = if is_visit { flowing.on_side(flowing.replaced.clone(), side) } else { fact.clone() };
    let (gained, mut lost) = difference(&scene.words, flowing, &old, &fact);
    let mut members = Vec::new();
    for member in member_names(&scene.words, posed, &fact) {
        members.push(match gained.contains(&member) {
            true => Span::new(format!("+{member}"), Role::Added),
            false if is_everything(&old) && old != fact => Span::new(member, Role::Current),
            false => Span::plain(member),
        });
        if members.len() > 4 * MAX_SHOWN {
            break;
        }
    }
    // Listing everything that the first visit removes from the initial full set would only be clutter.
    lost.retain(|_| posed.meet.is_some() && !is_everything(&old));
    members.extend(lost.into_iter().map(|member| Span::new(format!("-{member}"), Role::Bad)));
    if members.len() > MAX_SHOWN {
        members.sort_by_key(|it| it.role == Role::Plain);
    }
    braced(members)
}

fn braced(mut members: Vec<Span>) -> Vec<Span> {
    if members.len() > MAX_SHOWN {
        members.splice(MAX_SHOWN.., [Span::new("…", Role::Aside)]);
    }
    let mut pieces = vec![Span::plain("{")];
    for (position, member) in members.into_iter().enumerate() {
        pieces.extend((position > 0).then(|| Span::plain(", ")));
        pieces.push(member);
    }
    pieces.push(Span::plain("}"));
    pieces
}

/// A `│` stands between two rounds.
fn worklist(scene: &Scene<'_>, flowing: &Flowing) -> Pane {
    let visit = scene.event.downcast().and_then(Event::visit);
    let (mut pieces, mut round) = (Vec::new(), flowing.turn.round);
    for (&turn, &node) in flowing.waiting.iter().take(MAX_SHOWN) {
        if std::mem::replace(&mut round, turn.round) != turn.round {
            pieces.push(Span::new("│ ", Role::Aside));
        }
        let item = Item::Block(flowing.posed.flow.block(node));
        let number = scene.numbered.iter().position(|&it| it == item);
        let number = number.map_or(String::new(), |position| format!("({})", position + 1));
        let name = node_name(&scene.words, &flowing.posed, node);
        pieces.push(match visit.is_some_and(|it| it.queued.contains(&(turn, node))) {
            true => Span::new(format!("{number}+{name}"), Role::Added),
            false => Span::plain(format!("{number}{name}")),
        });
        pieces.push(Span::plain(" "));
    }
    pieces.extend((flowing.waiting.len() > MAX_SHOWN).then(|| Span::new("…", Role::Aside)));
    let row = (!pieces.is_empty()).then(|| Row::of_spans(pieces));
    let visits = count(flowing.visits, "visit");
    let footer = match scene.words.settings.order {
        Order::Fifo => visits.to_string(),
        _ => format!("round {}, {visits}", flowing.turn.round + 1),
    };
    Pane::new("Worklist (next first)", row)
        .or_else("no block is waiting for a visit")
        .with_footer(footer)
}
