//! Builds the view of the overlay that is open on top of the panes.

use phistep_driver::options::KNOBS;
use phistep_explain::why::Answer;
use phistep_steps::Settings;
use phistep_steps::pane::{Mark, Pane, Role, Room, Row, Shape, Span};

use crate::keys::{self, BINDINGS, Command, Key};
use crate::overlays::{Asked, Choices, Overlay};
use crate::stepper::Stepper;
use crate::view::{Dialog, Offer, Placement, offer};
use crate::{glossary, order, report};

/// Longer lines are hard to read.
const PROSE_COLUMNS: usize = 110;

pub const GO_THERE: Offer = offer(&[Key::Enter], "go to the step");
const OF_SETTINGS: &[Offer] =
    &[offer(&[Key::Char('O')], "level"), offer(&[Key::Char('o')], "order"), keys::CLOSE];

pub fn of(overlay: &Overlay, stepper: &Stepper, room: Room) -> Vec<Dialog> {
    let centre = |columns, rows| Placement::Centre { columns, rows };
    let dialog = match *overlay {
        Overlay::Prompt(..) => return Vec::new(),
        // These menus' items have sentences, and the chosen one may take two more lines.
        Overlay::Menu(ref menu, Choices::Runs(_) | Choices::Kinds(_)) => {
            menu.dialog(centre(130, menu.shown_at_first + 2))
        }
        Overlay::Menu(ref menu, _) => menu.dialog(centre(60, menu.shown_at_first)),
        Overlay::Glossary(ref definitions) => definitions.dialog(centre(PROSE_COLUMNS, room.rows)),
        Overlay::Report(chosen) => report::dialog(stepper, chosen),
        Overlay::Help { top, is_in_run } => {
            let pane = Pane {
                top: Some(top),
                shape: Shape::Columns,
                ..Pane::new("Help", help_rows(is_in_run))
            };
            Dialog { offers: &[keys::SCROLL, keys::CLOSE], ..Dialog::new(pane, centre(80, 0)) }
        }
        Overlay::Mistake(ref report, top) => {
            let title = "There is an error, so this is the last good run";
            let pane = Pane { top: Some(top), ..Pane::new(title, report.lines().map(Row::new)) };
            Dialog {
                offers: &[keys::EDIT, keys::CLOSE],
                ..Dialog::new(pane, centre(PROSE_COLUMNS, 0))
            }
        }
        Overlay::Answer { ref answer, chosen, asked } => {
            let (mut dialogs, placement) = match asked {
                Asked::ByKey => (Vec::new(), centre(PROSE_COLUMNS, 0)),
                Asked::ByClick => (Vec::new(), Placement::Side),
                Asked::InReport(remark) => {
                    (vec![report::dialog(stepper, remark)], centre(PROSE_COLUMNS, 0))
                }
            };
            dialogs.push(answer_dialog(answer, chosen, placement, room));
            return dialogs;
        }
        Overlay::Tune(knob) => Dialog {
            item_offers: &const { [offer(&[Key::Left, Key::Right], "change")] },
            offers: OF_SETTINGS,
            help: Some(KNOBS[knob].help()),
            ..Dialog::new(knobs_pane(&stepper.cursor.recording().settings, knob), Placement::Side)
        },
        Overlay::Order(chosen) => order::dialog(stepper, chosen),
    };
    vec![dialog]
}

pub fn help_rows(is_in_run: bool) -> Vec<Row> {
    let row = |term: &str, meaning: &str| Row {
        cells: vec![vec![Span::plain(meaning)]],
        ..Row::new(term)
    };
    let spelt = |key: &Key| match key {
        Key::Char('.') => "dot".into(),
        Key::Char(',') => "comma".into(),
        key => key.to_string(),
    };
    let mut rows = Vec::new();
    for binding in BINDINGS {
        let Some(help) = (if is_in_run { keys::help_in_run(binding) } else { Some(binding.help) })
        else {
            continue;
        };
        // A run has no kinds of step to stop at.
        let commands =
            binding.commands.iter().filter(|it| !(is_in_run && it.1 == Command::BreakOnKind));
        let keys = commands.map(|(keys, _)| Vec::from_iter(keys.iter().map(spelt)).join(" "));
        rows.push(row(&Vec::from_iter(keys).join(", "), help));
    }
    rows.push(row("mouse", "a click selects, and the wheel scrolls"));
    rows.extend([Row::new(""), Row::new("Reading the screen").with_role(Role::Heading)]);
    rows.extend(glossary::SYMBOLS.iter().map(|entry| row(entry.names[0], entry.meaning)));
    rows
}

pub fn answer_dialog(answer: &Answer, chosen: usize, placement: Placement, room: Room) -> Dialog {
    let fact = |text: String| glossary::with_links(Row::new(text).wrapped(0).with_role(Role::Fact));
    // A title that is too long for the frame is shown inside it.
    let is_long = answer.cause.is_some()
        || answer.title.chars().count() + 6 > room.columns.min(PROSE_COLUMNS);
    let mut rows = Vec::from_iter(is_long.then(|| fact(answer.headline())));
    rows.extend(answer.remedies.iter().cloned().map(fact));
    rows.extend(answer.lead().map(|it| Row::new(it).wrapped(0).with_role(Role::Aside)));
    for (position, link) in answer.links.iter().enumerate() {
        let place = link.place();
        let text =
            if place.is_empty() { link.text.clone() } else { format!("{} ({place})", link.text) };
        let role = if position == chosen { Role::Heading } else { Role::Plain };
        let row = Row::new(text).wrapped(2).with_role(role).current(position == chosen);
        rows.push(Row { step: link.index.map(|index| index + 1), ..row.for_item(position) });
    }
    rows.extend(answer.root.map(|root| fact(root.sentence())));
    let pane = Pane::new(if is_long { "Why" } else { &answer.title }, rows);
    let pane = Pane { top: (chosen == 0).then_some(0), ..pane };
    let item_offers: &[_] = if answer.links.is_empty() { &[] } else { &[keys::CHOOSE, GO_THERE] };
    Dialog { item_offers, ..Dialog::new(pane, placement) }
}

fn knobs_pane(settings: &Settings, chosen: usize) -> Pane {
    let rows = KNOBS.iter().enumerate().map(|(position, knob)| {
        let is_changed = knob.show(settings) != knob.show(&Settings::classroom());
        Row::new(&knob.name)
            .for_item(position)
            .noted(knob.show(settings), Role::Fact)
            .marked(is_changed.then_some(Mark::Changed))
    });
    Pane { chosen: Some(chosen), ..Pane::new("What if", rows).with_marks() }
}
