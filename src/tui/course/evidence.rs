//! Keeps in sight what a page or a question names, and checks that it is.

use ratatui::buffer::Cell;

use super::Study;
use crate::course::{Lesson, names_in};
use crate::ir::Spot;
use crate::source::series;
use crate::tui::panes::Main;
use crate::tui::stepper::Stepper;
use crate::tui::{App, Look, picture};

/// The smallest screen that lessons are written for.
const SIZE: (u16, u16) = (80, 24);

/// The values and blocks of the function on view.
pub fn spots_on_view(stepper: &Stepper) -> Vec<Spot> {
    let view = stepper.view();
    let Some(func) = view.func.filter(|&it| view.module.is_defined(it)) else { return Vec::new() };
    let mut all: Vec<Spot> = view.module.params(func).iter().map(|&it| Spot::Param(it)).collect();
    all.extend(view.module.blocks(func).map(Spot::Block));
    all.extend(view.module.insts_of(func).map(Spot::Inst));
    all
}

/// The name of an intrinsic, such as `llvm.memcpy`, stands for its calls.
pub fn spots_named(stepper: &Stepper, names: &[&str]) -> Vec<Spot> {
    let (all, module) = (spots_on_view(stepper), &stepper.cursor.state().module);
    let mut named = Vec::new();
    for name in names {
        let calls_it = |spot: Spot| {
            let Spot::Inst(inst) = spot else { return false };
            let callee = module.direct_callee(inst).filter(|_| name.starts_with("llvm."));
            callee.is_some_and(|it| module[it].name.as_text().starts_with(name))
        };
        named.extend(all.iter().filter(|&&it| name_of(stepper, it) == *name || calls_it(it)));
    }
    named
}

pub fn name_of(stepper: &Stepper, spot: Spot) -> String {
    let words = stepper.cursor.narrator();
    match spot {
        Spot::Block(block) => words.block(block),
        Spot::Inst(inst) => words.mention(inst),
        _ => spot.value().map_or(String::new(), |value| words.name(value)),
    }
}

/// A line for each page on which something that is named cannot be seen.
pub fn unseen(lesson: &Lesson) -> Vec<String> {
    let mut problems = Vec::new();
    for (number, page) in lesson.pages.iter().enumerate() {
        // A page that does not open has a problem of its own.
        let Ok(mut study) = Study::preview(lesson, number) else { continue };
        let screen = picture::capture(&mut study, "", SIZE, Look::default());
        let mut hidden = hidden(study.app(), &screen.content);
        let (stepper, names) = (&study.app().stepper, page.names());
        if stepper.main != Main::Source {
            let view = stepper.view();
            let is_elsewhere = |name: &str| {
                let mut insts =
                    view.module.definitions().flat_map(|func| view.module.insts_of(func));
                spots_named(stepper, &[name]).is_empty()
                    && insts.any(|it| view.words.name(it) == name)
            };
            let panes = text_of_panes(stepper, &screen.content);
            let elsewhere = names
                .iter()
                .filter(|name| is_elsewhere(name) && !names_in(&panes).any(|it| it == **name));
            hidden.extend(elsewhere.map(|name| name.to_string()));
        }
        if !hidden.is_empty() {
            problems.push(page.locate(&format!(
                "{} cannot be seen at 80x24; shorten the text, or change `at`, `select` or `keys`",
                series(hidden, "and")
            )));
        }
    }
    problems
}

/// The names of the evidence that is not in the panes, as they have just been drawn.
pub fn hidden(app: &App, screen: &[Cell]) -> Vec<String> {
    let stepper = &app.stepper;
    let (panes, drawn, text) =
        (stepper.panes(), stepper.drawn.borrow(), text_of_panes(stepper, screen));
    let has_row = |spot: Spot| {
        let mut rows = drawn[0].rows.iter().filter_map(|&row| panes[0].row(row));
        rows.any(|row| row.spot == Some(spot))
    };
    let mut hidden = Vec::new();
    for &spot in &stepper.browsing.evidence {
        let name = name_of(stepper, spot);
        // What has a line of its own must show that. Otherwise its name will do, in any pane.
        let is_seen = match panes[0].find(|row| row.spot == Some(spot)) {
            Some(_) if !panes[0].is_drawing => has_row(spot),
            _ => names_in(&text).any(|it| it == name),
        };
        if !is_seen && stepper.main != Main::Source && !hidden.contains(&name) {
            hidden.push(name);
        }
    }
    hidden
}

fn text_of_panes(stepper: &Stepper, screen: &[Cell]) -> String {
    let mut text = String::new();
    for row in stepper.drawn.borrow().iter().flat_map(|it| it.area.rows()) {
        let start = usize::from(row.y * SIZE.0 + row.x);
        text.extend(screen[start..start + usize::from(row.width)].iter().map(Cell::symbol));
        text.push(' ');
    }
    text
}
