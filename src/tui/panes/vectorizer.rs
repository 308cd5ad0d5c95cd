//! The panes of the vectorizer: the checklist, the ledger of widths, and the values in the lanes.

use ratatui::style::Style;
use strum::IntoEnumIterator;

use super::{Pane, Row, View, cut, listing};
use crate::ir::{Constant, Int, Spot};
use crate::narration::loops::vectorize::phi_kind;
use crate::passes::loops::vectorize::{Check, Combined, Event, Lanes, PhiKind, Trips};
use crate::source::count;
use crate::tui::theme;

/// The columns for a value's name, in front of its lanes.
const LABEL: usize = 11;

pub fn panes(view: &View<'_>) -> Vec<Pane> {
    // The events about the loop in hand, up to now.
    let mut events: Vec<&Event> = Vec::new();
    for event in view.cursor.recording().events()[..=view.cursor.index()]
        .iter()
        .rev()
        .map_while(|it| it.downcast())
    {
        events.insert(0, event);
        if matches!(event, Event::LoopConsidered { .. }) {
            break;
        }
    }
    match events.last() {
        Some(Event::LanesLaidOut(it)) => vec![lanes(view, it)],
        _ => vec![listing::pane(view), checklist(view, &events), ledger(&events)],
    }
}

fn checklist(view: &View<'_>, events: &[&Event]) -> Pane {
    let (mut rows, mut is_reached) = (Vec::new(), true);
    let passed = events.iter().filter(|it| matches!(it, Event::CheckPassed { .. })).count();
    let in_hand = match events.last() {
        Some(Event::CheckPassed { check, .. }) => Some(*check),
        _ => Check::iter().nth(passed),
    };
    for check in Check::iter().filter(|_| !events.is_empty()) {
        let verdict = events.iter().find_map(|event| match **event {
            Event::CheckPassed { check: it, .. } if it == check => Some(true),
            Event::Vectorized { .. } => Some(true),
            Event::NotVectorized { refusal, .. } if refusal.reason.check() == check => Some(false),
            _ => None,
        });
        let (note, style) = match verdict {
            Some(true) => ("pass", theme::GOOD),
            Some(false) => ("FAIL", theme::BAD),
            None => ("", theme::FAINT),
        };
        let row = Row::new(name_of(check)).noted(note, style).current(in_hand == Some(check));
        rows.push(if is_reached { row } else { row.styled(theme::FAINT) });
        is_reached = verdict == Some(true);
        for event in events {
            let (inst, note, style) = match **event {
                Event::PhiClassified { phi, kind } if check == Check::Phis => {
                    (phi, phi_kind(kind), theme::FACT)
                }
                Event::NotVectorized { refusal, .. } if verdict == Some(false) => {
                    (refusal.blamed, "to blame", theme::BAD)
                }
                _ => continue,
            };
            rows.push(
                Row::new(format!("  {}", view.words.mention(inst)))
                    .noted(note, style)
                    .about(Spot::Inst(inst)),
            );
        }
    }
    // The instruction to blame is in the row below the line that fails.
    let anchor = rows.iter().rposition(|it| it.is_current || it.spot.is_some());
    Pane::new("Checklist", rows).anchored(anchor).or_else("no loop is being checked")
}

fn name_of(check: Check) -> &'static str {
    match check {
        Check::Shape => "a simple inner loop",
        Check::Effects => "no calls",
        Check::Trips => "trips can be counted",
        Check::Phis => "no phi must wait",
        Check::Addresses => "elements in a row",
        Check::Dependences => "no store in the way",
        Check::Operations => "all fits in lanes",
        Check::Cost => "it pays",
    }
}

fn ledger(events: &[&Event]) -> Pane {
    let chosen = events
        .iter()
        .find_map(|it| if let Event::Vectorized { price, .. } = it { Some(price) } else { None });
    let (mut title, mut rows) = ("Ledger".to_string(), Vec::new());
    for event in events {
        let Event::WidthPriced { price, trips, .. } = event else { continue };
        title = format!(
            "Ledger: {}{} trips",
            if let Trips::Counted(_) = trips { "" } else { "say " },
            trips.count()
        );
        let style = if chosen == Some(price) { theme::GOOD } else { theme::FACT };
        let row = Row::new(format!(
            "{}: {}×{}",
            count(price.width as usize, "lane"),
            price.rounds,
            price.round
        ));
        rows.push(row.noted(price.total.to_string(), style).current(chosen == Some(price)));
    }
    let anchor = rows.iter().position(|it| it.is_current).or(rows.len().checked_sub(1));
    Pane::new(title, rows).anchored(anchor).or_else("nothing is being priced")
}

/// A row of the table of lanes: the values for each trip of the vector loop.
struct Line {
    label: String,
    rounds: Vec<Vec<String>>,
    style: Style,
}

fn lanes(view: &View<'_>, lanes: &Lanes) -> Pane {
    let watch = view.cursor.recording().watch_lanes(view.module, lanes);
    let line = |label: String, rounds: &[Vec<Constant>]| {
        let rounds = rounds.iter().map(|all| all.iter().map(|&it| cell(view, it)).collect());
        Line { label, rounds: rounds.collect(), style: theme::PLAIN }
    };
    let (mut during, mut after, mut times) = (Vec::new(), Vec::new(), 0);
    for &(vector, origin) in &lanes.vectors {
        let Some(seen) = watch.seen.get(&vector) else { continue };
        during.push(line(view.words.name(origin), &seen.first));
        times = seen.times;
    }
    let Some(kept) = during.first().map(|it| it.rounds.len()) else {
        let nothing = [
            "A run of main did not get to this loop.",
            "It must be called, and not only inlined,",
            "with enough trips to fill a vector.",
            "A `// stdin:` comment gives main its input.",
        ];
        return Pane::new("Lanes", nothing.map(|it| Row::new(it).styled(theme::FAINT)));
    };
    let mut trips = Vec::from_iter((0..kept * lanes.width).map(|it| it.to_string()));
    trips.chunks_mut(lanes.width).filter(|_| lanes.is_falling).for_each(<[_]>::reverse);
    let rounds = trips.chunks(lanes.width).map(Vec::from).collect();
    during.insert(0, Line { label: "trip".into(), rounds, style: theme::STRONG });
    for &Combined { phi, kind, lanes, reduced, result } in &lanes.combined {
        for (label, inst) in [
            (view.words.name(phi), lanes),
            (combined_by(kind).into(), reduced),
            ("result".into(), result),
        ] {
            after.extend(
                watch.seen.get(&inst).map(|it| line(label, std::slice::from_ref(&it.last))),
            );
        }
    }

    let mut rows = table(&during, view.width());
    if !after.is_empty() {
        rows.push(
            Row::new(format!(
                "after {} trips; any more are left to the old loop",
                times * lanes.width
            ))
            .styled(theme::STRONG),
        );
        rows.extend(table(&after, view.width()));
    }
    Pane::new("Lanes, as the interpreter runs them", rows)
}

/// Puts as many rounds side by side as fit. If not even one does, its lanes go on in further rows.
fn table(lines: &[Line], width: usize) -> Vec<Row> {
    let cells = lines.iter().flat_map(|it| &it.rounds).flatten();
    let columns = 1 + cells.map(|it| it.chars().count()).max().unwrap_or(0);
    let (room, all, mut rows) = (width.saturating_sub(LABEL), &lines[0].rounds, Vec::new());
    let (abreast, in_row) =
        ((room / (columns * all[0].len() + 2)).max(1), 1 << (room / columns).max(1).ilog2());
    for first in (0..all.len()).step_by(abreast) {
        for line in lines {
            let pad = |part: &[String]| {
                String::from_iter(part.iter().map(|it| format!("{it:>columns$}")))
            };
            let rounds = line.rounds.iter().skip(first).take(abreast);
            let mut parts: Vec<String> = rounds.flat_map(|it| it.chunks(in_row).map(pad)).collect();
            if abreast > 1 {
                parts = vec![parts.join(" │")];
            }
            let mut label = cut(&line.label, LABEL);
            for part in parts {
                rows.push(
                    Row::new(format!("{:LABEL$}{part}", std::mem::take(&mut label)))
                        .styled(line.style),
                );
            }
        }
    }
    rows
}

fn combined_by(kind: PhiKind) -> &'static str {
    match kind {
        PhiKind::Search { is_rising: true, .. } => "greatest",
        PhiKind::Search { .. } => "least",
        PhiKind::Flag(_) => "any set",
        _ => phi_kind(kind),
    }
}

/// The ends of a type would take ten columns or twenty.
fn cell(view: &View<'_>, value: Constant) -> String {
    match value {
        Constant::Int(int) if int.width() == 1 => if int.is_zero() { "·" } else { "yes" }.into(),
        Constant::Int(int) if int.width() >= 32 && int == Int::signed_min(int.width()) => {
            "MIN".into()
        }
        Constant::Int(int) if int.width() >= 32 && int == Int::signed_max(int.width()) => {
            "MAX".into()
        }
        _ => view.words.printer.constant(value),
    }
}
