//! The panes of the dataflow solver: the table of IN and OUT, and the worklist.

use ratatui::style::Style;

use super::{Pane, Row, View, statements};
use crate::analysis::dataflow::{Meet, Node, Order};
use crate::events::dataflow::{Event, Fact, Topic};
use crate::events::solver::Item;
use crate::ir::Spot;
use crate::source::count;
use crate::state::{Flowing, Side};
use crate::tui::theme;

/// A set shows no more members than this, and a worklist no more blocks.
const MAX_SHOWN: usize = 24;
const MAX_NAME: usize = 14;
const MAX_PINNED: usize = 5;

/// A piece of text, which is not broken across lines.
type Piece = (String, Style);

pub fn panes(view: &View<'_>, flowing: &Flowing) -> Vec<Pane> {
    vec![table(view, flowing), worklist(view, flowing)]
}

/// With a line for each block while that fits, and otherwise with one for each set.
fn table(view: &View<'_>, flowing: &Flowing) -> Pane {
    let (posed, width) = (&flowing.posed, view.width().saturating_sub(2));
    let nodes = statements::near(view, &posed.flow);
    let names =
        Vec::from_iter(nodes.iter().map(|&it| super::cut(&view.words.node(posed, it), MAX_NAME)));
    let cells = Vec::from_iter(nodes.iter().map(|&node| cells(view, flowing, node)));
    let (headings, sides): (_, &[Side]) = match posed.topic {
        Topic::Dominators => (["OUT", "frontier"], &[Side::Out]),
        _ => (["IN", "OUT"], &[Side::In, Side::Out]),
    };
    let name_width = names.iter().map(|it| it.chars().count()).max().unwrap_or(0) + 1;
    let [first, second] = [0, 1].map(|column| {
        cells.iter().map(|it| length(&it[column]) + 1).fold(headings[column].len() + 1, usize::max)
    });
    let is_abreast = name_width + first + second <= width + 1;
    let first = first
        .max(width.saturating_sub(name_width) / 2)
        .min(width.saturating_sub(name_width + second));

    let (mut rows, mut pinned) = (Vec::new(), Vec::new());
    if is_abreast {
        let heading = format!("{:name_width$}{:first$} {}", "", headings[0], headings[1]);
        rows.push(Row::new(heading).styled(theme::FAINT));
    }
    let (current, in_equations) = (view.current(), in_equations(view, flowing));
    for ((&node, name), [left, right]) in nodes.iter().zip(names).zip(cells) {
        let (spot, start) = (Spot::Block(posed.flow.block(node)), rows.len());
        let mut add = |sides: &[Side], lines: Vec<Row>| {
            for row in lines {
                pinned.extend(
                    sides
                        .iter()
                        .any(|&it| in_equations.contains(&(node, it)))
                        .then_some(rows.len()),
                );
                rows.push(row.current(rows.len() == start && current == Some(spot)).about(spot));
            }
        };
        let lead = format!("{name:name_width$}");
        if is_abreast {
            let gap = (" ".repeat((first + 1).saturating_sub(length(&left))), theme::PLAIN);
            add(sides, wrapped(&lead, [left, vec![gap], right].concat(), usize::MAX));
        } else {
            add(&sides[..1], wrapped(&format!("{lead}{:3} ", headings[0]), left, width));
            if !right.is_empty() {
                add(&sides[1..], wrapped(&format!("{lead}{:3} ", headings[1]), right, width));
            }
        }
    }
    // With long sets, keeping them all in sight would leave no room for the block itself.
    if pinned.len() > MAX_PINNED {
        pinned.clear();
    }
    let [near, far] = Side::along(posed.direction);
    let equation = match posed.topic {
        Topic::Constants => " ⊥ overdefined; not listed: ⊤ ".into(),
        Topic::Dominators => " OUT = {itself} ∪ IN ".into(),
        _ => format!(" {far} = gen ∪ ({near} − kill) "),
    };
    Pane::new(posed.topic.title(), rows).with_footer(equation).unwrapped().pin_rows(pinned)
}

/// The sets that must be in sight for a visit: the one that it works out, and those that it starts from.
fn in_equations(view: &View<'_>, flowing: &Flowing) -> Vec<(Node, Side)> {
    let visit = view.asked.unwrap_or(view.event).downcast().and_then(Event::visit);
    let Some(visit) = visit.filter(|_| view.asked.is_some() || view.looking_at.is_none()) else {
        return Vec::new();
    };
    let (posed, far) = (&flowing.posed, Side::along(flowing.posed.direction)[1]);
    let sources = posed.flow.graph.sources(visit.node, posed.direction).iter().take(MAX_SHOWN);
    sources.chain([&visit.node]).map(|&node| (node, far)).collect()
}

fn cells(view: &View<'_>, flowing: &Flowing, node: Node) -> [Vec<Piece>; 2] {
    if flowing.posed.topic != Topic::Dominators {
        return [Side::In, Side::Out].map(|side| cell(view, flowing, node, side));
    }
    let frontier = flowing.frontiers[node].as_ref().map(|nodes| {
        braced(
            nodes.iter().map(|&it| (view.words.node(&flowing.posed, it), theme::PLAIN)).collect(),
        )
    });
    [cell(view, flowing, node, Side::Out), frontier.unwrap_or_default()]
}

/// What this step has added is marked with `+`, and what it has taken away with `-`.
fn cell(view: &View<'_>, flowing: &Flowing, node: Node, side: Side) -> Vec<Piece> {
    let (posed, fact) = (&flowing.posed, flowing.fact(node, side));
    let is_everything =
        |fact: &Fact| posed.meet == Some(Meet::Intersection) && *fact == posed.start;
    if !flowing.is_visited(node) {
        return vec![(if is_everything(&fact) { "all" } else { "{}" }.into(), theme::FAINT)];
    }
    let is_visit = view.event.downcast().and_then(Event::visit).is_some_and(|it| it.node == node);
    let old = if is_visit { flowing.on_side(flowing.replaced.clone(), side) } else { fact.clone() };
    let (gained, mut lost) = view.words.difference(flowing, &old, &fact);
    let mut members = Vec::new();
    for member in view.words.members(posed, &fact) {
        members.push(match gained.contains(&member) {
            true => (format!("+{member}"), theme::GOOD),
            false if is_everything(&old) && old != fact => (member, theme::CURRENT),
            false => (member, theme::PLAIN),
        });
        if members.len() > 4 * MAX_SHOWN {
            break;
        }
    }
    // All that the first visit takes from "all" would only be clutter.
    lost.retain(|_| posed.meet.is_some() && !is_everything(&old));
    members.extend(lost.into_iter().map(|member| (format!("-{member}"), theme::BAD)));
    if members.len() > MAX_SHOWN {
        members.sort_by_key(|it| it.1 == theme::PLAIN);
    }
    braced(members)
}

fn braced(mut members: Vec<Piece>) -> Vec<Piece> {
    if members.len() > MAX_SHOWN {
        members.splice(MAX_SHOWN.., [("…".into(), theme::FAINT)]);
    }
    let mut pieces = vec![("{".into(), theme::PLAIN)];
    for (position, member) in members.into_iter().enumerate() {
        pieces.extend((position > 0).then(|| (", ".into(), theme::PLAIN)));
        pieces.push(member);
    }
    pieces.push(("}".into(), theme::PLAIN));
    pieces
}

fn length(pieces: &[Piece]) -> usize {
    pieces.iter().map(|it| it.0.chars().count()).sum()
}

/// The first row begins with `lead`, and the others are indented as far.
fn wrapped(lead: &str, pieces: Vec<Piece>, width: usize) -> Vec<Row> {
    let mut lines = vec![(lead.to_string(), Vec::new())];
    for (text, style) in pieces {
        let mut start = lines[lines.len() - 1].0.chars().count();
        let indent = lead.chars().count() + 1;
        let is_word = !text.trim_matches([',', ' ', '}']).is_empty();
        if is_word && start > indent && start + text.chars().count() + 1 > width {
            lines.push((" ".repeat(indent), Vec::new()));
            start = indent;
        }
        let (line, accents) = lines.last_mut().expect("there is a first");
        accents.push((start..start + text.chars().count(), style));
        *line += &text;
    }
    let row = |(line, accents): (String, _)| {
        let mut row = Row::new(line.trim_end());
        row.accents = accents;
        row
    };
    lines.into_iter().map(row).collect()
}

/// A `│` stands between two rounds.
fn worklist(view: &View<'_>, flowing: &Flowing) -> Pane {
    let visit = view.event.downcast().and_then(Event::visit);
    let (mut pieces, mut round) = (Vec::new(), flowing.turn.round);
    for (&turn, &node) in flowing.waiting.iter().take(MAX_SHOWN) {
        if std::mem::replace(&mut round, turn.round) != turn.round {
            pieces.push(("│ ".into(), theme::FAINT));
        }
        let item = Item::Block(flowing.posed.flow.block(node));
        let number = view.numbered.iter().position(|&it| it == item);
        let number = number.map_or(String::new(), |position| format!("({})", position + 1));
        let name = view.words.node(&flowing.posed, node);
        pieces.push(match visit.is_some_and(|it| it.queued.contains(&(turn, node))) {
            true => (format!("{number}+{name}"), theme::GOOD),
            false => (format!("{number}{name}"), theme::PLAIN),
        });
        pieces.push((" ".into(), theme::PLAIN));
    }
    pieces.extend((flowing.waiting.len() > MAX_SHOWN).then(|| ("…".into(), theme::FAINT)));
    let rows = if pieces.is_empty() {
        Vec::new()
    } else {
        wrapped("", pieces, view.width().saturating_sub(2))
    };
    let visits = count(flowing.visits, "visit");
    let footer = match view.words.settings.order {
        Order::Fifo => format!(" {visits} "),
        _ => format!(" round {}, {visits} ", flowing.turn.round + 1),
    };
    Pane::new("Worklist (next first)", rows).or_else("empty").with_footer(footer).unwrapped()
}
