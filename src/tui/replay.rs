//! The stepper's own screens, as one web page that needs no network.
//!
//! Screens repeat themselves, so each distinct style, run of text and row is stored once.

use std::hash::Hash;

use indexmap::IndexSet;
use ratatui::buffer::Cell;
use ratatui::style::Modifier;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::picture::{self, Background};
use super::{App, Look};

const TEMPLATE: &str = include_str!("replay.html");

/// The page opens where `app` stands. `progress` is told how many screens there are so far.
pub fn page(
    app: &mut App,
    events: &[usize],
    size: (u16, u16),
    background: Background,
    progress: &dyn Fn(usize),
) -> String {
    let (recording, start) = (app.stepper.cursor.recording().clone(), app.stepper.cursor.index());
    let (mut styles, mut runs, mut rows) = (IndexSet::new(), IndexSet::new(), IndexSet::new());
    let mut steps = Vec::new();
    app.overlay = None;
    for &index in events {
        progress(steps.len() + 1);
        app.stepper.seek(index);
        let screen = picture::capture(app, "", size, Look::default());
        // The last row lists keys that only the real stepper has.
        let lines =
            screen.content.chunks(size.0.into()).take(usize::from(size.1) - 1).map(|cells| {
                let row = cells
                    .chunk_by(|one, other| {
                        one.style() == other.style() && !is_border(one) && !is_border(other)
                            || one == other
                    })
                    .map(|run| {
                        number(
                            &mut runs,
                            (number(&mut styles, css(&run[0], background)), text(run, cells)),
                        )
                    });
                number(&mut rows, row.collect::<Vec<_>>())
            });
        let lines: Vec<usize> = lines.collect();
        steps.push(json!([index + 1, u8::from(recording.is_notable(index)), lines]));
    }
    let passes = recording.runs.iter().map(|(pass, events)| (pass.to_string(), events.start + 1));
    let [paper, ink, ..] = background.palette();
    let data = json!({
        "title": std::path::Path::new(recording.source.name()).file_name().map(|it| it.to_string_lossy()),
        "paper": paper,
        "ink": ink,
        "size": size,
        "start": start + 1,
        "passes": passes.collect::<Vec<_>>(),
        "styles": styles,
        "runs": runs,
        "rows": rows,
        "steps": steps,
    });
    // With no `<` in the data, nothing in a program can end the script that holds it.
    TEMPLATE.replacen("DATA", &data.to_string().replace('<', "\\u003c"), 1)
}

fn number<T: Hash + Eq>(table: &mut IndexSet<T>, item: T) -> usize {
    table.insert_full(item).0
}

/// Cutting runs at the panes' edges lets one pane's rows be shared while another's change.
fn is_border(cell: &Cell) -> bool {
    matches!(cell.symbol(), "│" | "┃")
}

/// A wide character covers the cell after it, which may be the first of another run.
fn text(run: &[Cell], row: &[Cell]) -> String {
    let is_covered = |cell: &&Cell| {
        row.element_offset(cell).is_some_and(|at| at > 0 && row[at - 1].symbol().width() > 1)
    };
    run.iter().filter(|cell| !is_covered(cell)).map(Cell::symbol).collect()
}

fn css(cell: &Cell, background: Background) -> String {
    let (ink, [paper, ..]) = (background.ink(cell.fg), background.palette());
    let looks = [
        (Modifier::BOLD, "font-weight:bold;"),
        (Modifier::DIM, "opacity:.62;"),
        (Modifier::UNDERLINED, "text-decoration:underline;"),
        (Modifier::CROSSED_OUT, "text-decoration:line-through;"),
    ];
    let looks: String =
        looks.iter().filter(|it| cell.modifier.contains(it.0)).map(|it| it.1).collect();
    if cell.modifier.contains(Modifier::REVERSED) {
        format!("{looks}color:{paper};background:{ink}")
    } else {
        format!("{looks}color:{ink}")
    }
}
