//! The steps, the report and the assembly as one web page that needs no network.
//!
//! The page gets the stepper's own panes, whole, and lays them out itself. They repeat themselves from step
//! to step, so each distinct style, row, stretch of rows and pane is stored once, and named by its number.

use std::fmt;
use std::rc::Rc;

use indexmap::IndexSet;
use ratatui::style::{Color, Modifier, Style};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::App;
use super::glossary::GLOSSARY;
use super::panes::{self, Main, Medium, Pane, Row, View};
use super::picture::Background;
use crate::source::printable;
use crate::trace::report::tally;
use crate::trace::{Cursor, Recording, why};

const TEMPLATE: &str = include_str!("replay.html");
const ROWS_IN_A_STRETCH: usize = 12;
const GRAPH_ROOM: (usize, usize) = (84, usize::MAX);
/// Each answer may take several compilations.
pub const MAX_ANSWERS: usize = 300;

struct Tables {
    background: Background,
    styles: IndexSet<String>,
    /// These are kept as JSON.
    rows: IndexSet<String>,
    stretches: IndexSet<String>,
    panes: IndexSet<String>,
    /// The number of each row that has been met, which saves turning it into JSON again.
    row_numbers: FxHashMap<Row, usize>,
}

/// What keys have left in the stepper that a page cannot show. It is taken away.
pub fn drop_what_cannot_be_shown(app: &mut App) -> Vec<&'static str> {
    let left = [
        (app.overlay.take().is_some(), "an answer, a menu or a prompt"),
        (std::mem::take(&mut app.stepper.playing), "playing"),
        (app.stepper.twin.take().is_some(), "a second run"),
    ];
    left.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}

/// The page opens where `app` stands. `progress` is told what is being done.
pub fn page(
    app: &mut App,
    events: &[usize],
    background: Background,
    progress: &dyn Fn(fmt::Arguments<'_>),
) -> String {
    let stepper = &mut app.stepper;
    let (recording, start) = (stepper.cursor.recording().clone(), stepper.cursor.index());
    let ([styles, rows, stretches, panes], row_numbers) = Default::default();
    let mut tables = Tables { background, styles, rows, stretches, panes, row_numbers };
    let opens_on_graph = stepper.main == Main::Graph;
    if opens_on_graph {
        stepper.main = Main::Code;
    }
    stepper.is_wide.set(false);
    stepper.medium = Medium::Page;
    let (mut steps, mut drawn) = (Vec::new(), None);
    for &index in events {
        progress(format_args!("drawing step {} of {}", steps.len() + 1, events.len()));
        stepper.seek(index);
        let view = stepper.view();
        let line = view.state.focus.and_then(|spot| view.line_of(spot));
        let panes: Vec<usize> = stepper.panes().iter().map(|pane| tables.pane(pane)).collect();
        let graph = view.func.map(|func| {
            let mut draw =
                |room| tables.pane(&panes::control_flow(&View { room, ..stepper.view() }, func));
            // With no room, the graph is a list of its edges, which a screen reader can say.
            let listed = draw((0, 0));
            // Laying out is slow, and most steps change neither that list nor which edges are reached.
            let version = (listed, view.state.run, view.state.solving.feasible.len());
            if drawn.is_none_or(|(known, _)| known != version) {
                drawn = Some((version, draw(GRAPH_ROOM)));
            }
            (drawn.map(|it| it.1), listed)
        });
        let is_notable = u8::from(recording.is_notable(index));
        steps.push(json!([index + 1, is_notable, view.sentence(), line, panes, graph]));
    }

    let passes = recording.runs.iter().map(|(pass, events)| (pass.to_string(), events.start + 1));
    let (source, [paper, ink, bad, _, fact, current]) = (&recording.source, background.palette());
    let data = json!({
        "title": printable(source.short_name()),
        "colours": { "paper": paper, "ink": ink, "bad": bad, "fact": fact, "current": current },
        "start": start + 1,
        "total": recording.events().len(),
        "opensOnGraph": opens_on_graph,
        "passes": passes.collect::<Vec<_>>(),
        "source": (1..=source.line_count()).map(|line| printable(source.line(line))).collect::<Vec<_>>(),
        "tally": tally(recording.remarks()),
        "remarks": remarks(&recording, events, progress),
        "assembly": Cursor::new(&recording).at(usize::MAX).state().backend.text.as_deref(),
        "glossary": GLOSSARY,
        "styles": tables.styles,
        "steps": steps,
    });
    let list = |table: IndexSet<String>| format!("[{}]", Vec::from_iter(table).join(","));
    let data =
        format!("[{data},{},{},{}]", list(tables.rows), list(tables.stretches), list(tables.panes));
    // With no `<` in the data, nothing in a program can end the script that holds it.
    TEMPLATE.replacen("DATA", &data.replace('<', "\\u003c"), 1)
}

/// The positions of the remarks whose steps are on a page. The most telling come first.
pub fn remarks_among(recording: &Rc<Recording>, events: &[usize]) -> Vec<usize> {
    let all = recording.remarks();
    let mut positions: Vec<usize> =
        (0..all.len()).filter(|&it| events.binary_search(&all[it].index).is_ok()).collect();
    positions.sort_by_key(|&it| all[it].fate);
    positions
}

fn remarks(
    recording: &Rc<Recording>,
    events: &[usize],
    progress: &dyn Fn(fmt::Arguments<'_>),
) -> Vec<Value> {
    let (highlights, mut answered) = (recording.highlights(), remarks_among(recording, events));
    answered.truncate(MAX_ANSWERS);
    let mut all = Vec::new();
    for (position, remark) in recording.remarks().iter().enumerate() {
        let why = answered.contains(&position).then(|| {
            progress(format_args!("asking why about line {}", remark.line));
            let answer = why::about_remark(recording, remark);
            let links =
                answer.links.iter().map(|it| (it.index.map(|index| index + 1), &it.line, &it.text));
            let root = answer.root.map(|root| format!("The root is {root}."));
            json!({ "remedies": answer.remedies, "links": links.collect::<Vec<_>>(), "root": root })
        });
        all.push(json!({
            "line": remark.line,
            "step": remark.index + 1,
            "text": remark.text,
            "isMissed": remark.is_missed,
            "isHighlight": highlights.binary_search(&remark.index).is_ok(),
            "why": why,
        }));
    }
    all
}

impl Tables {
    fn pane(&mut self, pane: &Pane) -> usize {
        let left_out = |rows| (rows > 0).then(|| Row::new(format!("({rows} more lines)")));
        let (above, below) = (left_out(pane.omitted.0), left_out(pane.omitted.1));
        let rows: Vec<usize> =
            above.iter().chain(&pane.rows).chain(&below).map(|row| self.row(row)).collect();
        let stretches: Vec<usize> = rows
            .chunks(ROWS_IN_A_STRETCH)
            .map(|it| self.stretches.insert_full(json!(it).to_string()).0)
            .collect();
        let pane = json!([printable(&pane.title), u8::from(pane.is_drawing), stretches]);
        self.panes.insert_full(pane.to_string()).0
    }

    fn row(&mut self, row: &Row) -> usize {
        if let Some(&number) = self.row_numbers.get(row) {
            return number;
        }
        let parts = row.whole().map(|runs| {
            let filled = runs.into_iter().filter(|(text, _)| !text.is_empty());
            Vec::from_iter(filled.map(|(text, style)| {
                (self.styles.insert_full(css(style, self.background)).0, text)
            }))
        });
        let (number, _) =
            self.rows.insert_full(json!([u8::from(row.is_current), parts]).to_string());
        self.row_numbers.insert(row.clone(), number);
        number
    }
}

fn css(style: Style, background: Background) -> String {
    let (ink, [paper, ..]) =
        (background.ink(style.fg.unwrap_or(Color::Reset)), background.palette());
    let looks = [
        (Modifier::BOLD, "font-weight:bold;"),
        (Modifier::DIM, "opacity:.72;"),
        (Modifier::UNDERLINED, "text-decoration:underline;"),
        (Modifier::CROSSED_OUT, "text-decoration:line-through;"),
    ];
    let looks: String =
        looks.iter().filter(|it| style.add_modifier.contains(it.0)).map(|it| it.1).collect();
    if style.add_modifier.contains(Modifier::REVERSED) {
        format!("{looks}color:{paper};background:{ink}")
    } else {
        format!("{looks}color:{ink}")
    }
}
