//! What opens on top of the panes, and takes the keys until it is closed.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::widgets::{Clear, Widget};

use super::breakpoint::Breakpoint;
use super::glossary::GLOSSARY;
use super::keys::{self, Action, BINDINGS, Direction, Key};
use super::order::{self, Next};
use super::panes::{Pane, Row};
use super::stepper::{Browsing, Stepper};
use super::{Menu, Screen, debugger, report, search, theme, what_if};
use crate::ir::Func;
use crate::options::KNOBS;
use crate::pipeline;
use crate::settings::{Pass, Run, Settings};
use crate::source::wrapping;
use crate::trace::why::{self, Answer};

/// The numbers say how far it is scrolled, or which of its items is chosen.
pub enum Overlay {
    Help(usize),
    /// Typed on the bottom line.
    Prompt(Prompt, String),
    Menu(Menu, Choices),
    /// If it was asked from the report, that comes back afterwards, with this remark chosen.
    Answer {
        answer: Answer,
        chosen: usize,
        remark: Option<usize>,
    },
    Report(usize),
    Tune(usize),
    Order(usize),
    /// What is wrong with the file as it was last saved.
    Mistake(String, usize),
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Prompt {
    #[strum(serialize = "Go to step")]
    Step,
    #[strum(serialize = "Find in the steps (Enter alone finds it again)")]
    Search,
}

pub enum Choices {
    Functions(Vec<Func>),
    Kinds(Vec<(Run, &'static str)>),
    /// The first event of each.
    Runs(Vec<usize>),
    /// One is to be added to the order, at this position.
    Passes(Vec<Pass>, usize),
}

fn help_rows() -> Vec<Row> {
    let row = |left: &str, right: &str| Row::new(format!("{left:20}{right}"));
    let keys = BINDINGS.iter().map(|binding| {
        let spelt =
            |(keys, _): &(&[Key], _)| keys.iter().map(Key::to_string).collect::<Vec<_>>().join(" ");
        row(&binding.actions.iter().map(spelt).collect::<Vec<_>>().join(", "), binding.help)
    });
    let heading = [
        row("mouse", "a click selects, and the wheel scrolls"),
        Row::new(""),
        Row::new("Reading the screen").styled(theme::STRONG),
    ];
    keys.chain(heading).chain(GLOSSARY.iter().map(|(term, meaning)| row(term, meaning))).collect()
}

impl Overlay {
    pub fn answer(answer: Answer) -> Overlay {
        Overlay::Answer { answer, chosen: 0, remark: None }
    }

    /// During an analysis, only its own settings make a difference.
    pub fn tuning(stepper: &Stepper) -> Overlay {
        let is_analysing = stepper.cursor.recording().settings.analysis.is_some();
        Overlay::Tune(if is_analysing { row_of("analysis") } else { 0 })
    }

    /// Each pass, with what it came to.
    pub fn outline(stepper: &Stepper) -> Overlay {
        let (runs, mut scout) = (&stepper.cursor.recording().runs, stepper.cursor.clone());
        let items = runs
            .iter()
            .map(|(run, events)| (run.to_string(), scout.at(events.end - 1).sentence()))
            .collect();
        let current = runs.iter().position(|(run, _)| *run == stepper.cursor.state().run);
        let menu = Menu::new("Passes", items).starting_at(current.unwrap_or(0));
        Overlay::Menu(menu, Choices::Runs(runs.iter().map(|(_, events)| events.start).collect()))
    }

    pub fn functions(stepper: &Stepper) -> Overlay {
        let words = stepper.cursor.narrator();
        let is_library = |func: Func| !stepper.cursor.recording().is_own(words.module, func);
        let mut functions: Vec<Func> = words.module.definitions().collect();
        functions.sort_by_key(|&func| is_library(func));
        let items = functions
            .iter()
            .map(|&func| (words.name(func), if is_library(func) { "library" } else { "" }.into()))
            .collect();
        Overlay::Menu(Menu::new("Functions", items), Choices::Functions(functions))
    }

    pub fn kinds_of_step(stepper: &Stepper) -> Overlay {
        let (kinds, mut scout) = (debugger::kinds_of_step(stepper), stepper.cursor.clone());
        let mut items = Vec::new();
        for &(run, kind, first) in &kinds {
            let is_set = stepper.breakpoints.contains(&Breakpoint::Kind(run, kind));
            // An example says more than the name does.
            let example =
                if stepper.is_shown(first) { scout.at(first).sentence() } else { String::new() };
            items.push((format!("{run} {kind}"), if is_set { "● set".into() } else { example }));
        }
        let own = kinds.iter().filter(|it| it.0 == stepper.cursor.state().run).count();
        let menu =
            Menu::new("Break on, in this pass or any that you type", items).showing_at_first(own);
        Overlay::Menu(
            menu,
            Choices::Kinds(kinds.into_iter().map(|(run, kind, _)| (run, kind)).collect()),
        )
    }

    fn passes(position: usize) -> Overlay {
        let passes = pipeline::orderable();
        let items = passes.iter().map(|pass| (pass.to_string(), String::new())).collect();
        Overlay::Menu(Menu::new("Add a pass", items), Choices::Passes(passes, position))
    }

    /// Returns what is open after the key, if anything is.
    pub fn press(self, stepper: &mut Stepper, key: Key) -> Option<Overlay> {
        match self {
            Overlay::Help(top) => moved(top, help_rows().len(), key).map(Overlay::Help),
            Overlay::Mistake(report, top) => {
                moved(top, report.lines().count(), key).map(|top| Overlay::Mistake(report, top))
            }
            Overlay::Prompt(prompt, typed) => type_in(stepper, prompt, typed, key),
            Overlay::Report(chosen) => in_report(stepper, chosen, key),
            Overlay::Answer { answer, chosen, .. } if key == Key::Enter => {
                debugger::follow(stepper, answer.links.get(chosen)?);
                None
            }
            Overlay::Answer { answer, chosen, remark } => {
                match moved(chosen, answer.links.len(), key) {
                    Some(chosen) => Some(Overlay::Answer { answer, chosen, remark }),
                    None => remark.map(Overlay::Report),
                }
            }
            Overlay::Tune(knob) => tune(stepper, knob, key),
            Overlay::Order(chosen) => match order::press(stepper, chosen, key) {
                Next::Stay(chosen) => Some(Overlay::Order(chosen)),
                Next::AddAt(position) => Some(Overlay::passes(position)),
                Next::Back => Some(Overlay::Tune(row_of("opt-level"))),
            },
            Overlay::Menu(mut menu, choices) => {
                menu.press(key);
                if menu.is_done() {
                    choose(stepper, menu.chosen(), choices)
                } else {
                    Some(Overlay::Menu(menu, choices))
                }
            }
        }
    }
}

/// Where a key leads in a list of `count` rows. `None` if it is no key for moving.
fn moved(position: usize, count: usize, key: Key) -> Option<usize> {
    let Some(Action::Select(rows)) = keys::action_for(key) else { return None };
    Some(position.saturating_add_signed(rows).min(count.saturating_sub(1)))
}

fn in_report(stepper: &mut Stepper, chosen: usize, key: Key) -> Option<Overlay> {
    let recording = stepper.cursor.recording().clone();
    match (recording.remarks().get(chosen), key) {
        (Some(remark), Key::Enter) => {
            stepper.seek(remark.index);
            stepper.browsing.remark = Some(remark.clone());
            None
        }
        (Some(remark), Key::Char('w')) => Some(Overlay::Answer {
            answer: why::about_remark(&recording, remark),
            chosen: 0,
            remark: Some(chosen),
        }),
        _ => {
            let Some(Action::Select(rows)) = keys::action_for(key) else { return None };
            Some(Overlay::Report(report::moved(recording.remarks(), chosen, rows)))
        }
    }
}

fn tune(stepper: &mut Stepper, knob: usize, key: Key) -> Option<Overlay> {
    match (key, keys::action_for(key)) {
        (Key::Char('o'), _) => Some(Overlay::Order(0)),
        (Key::Char('O'), _) => Some(Overlay::Tune(row_of("opt-level"))),
        (Key::Enter, _) | (_, Some(Action::Step(_))) if KNOBS[knob].is_order() => {
            Some(Overlay::Order(0))
        }
        (_, Some(Action::Step(direction))) => {
            what_if::turn_knob(stepper, &KNOBS[knob], direction == Direction::Forward);
            Some(Overlay::Tune(knob))
        }
        _ => moved(knob, KNOBS.len(), key).map(Overlay::Tune),
    }
}

fn row_of(name: &str) -> usize {
    KNOBS.iter().position(|knob| knob.name == name).unwrap_or(0)
}

/// A menu has closed, with an item chosen or with none.
fn choose(stepper: &mut Stepper, chosen: Option<usize>, choices: Choices) -> Option<Overlay> {
    match choices {
        Choices::Functions(functions) => {
            stepper.browsing = Browsing { func: Some(functions[chosen?]), ..Browsing::default() };
            None
        }
        Choices::Runs(starts) => {
            stepper.seek(starts[chosen?]);
            None
        }
        Choices::Kinds(kinds) => {
            let (run, kind) = kinds[chosen?];
            debugger::toggle_breakpoint(stepper, Some(Breakpoint::Kind(run, kind)));
            None
        }
        Choices::Passes(passes, position) => match chosen {
            Some(chosen) => {
                order::add(stepper, position, passes[chosen]);
                Some(Overlay::Order(position))
            }
            None => Some(Overlay::Order(position.saturating_sub(1))),
        },
    }
}

fn type_in(stepper: &mut Stepper, prompt: Prompt, mut typed: String, key: Key) -> Option<Overlay> {
    let count = stepper.cursor.recording().events().len();
    match (prompt, key) {
        (_, Key::Escape) | (Prompt::Step, Key::Char('q')) => return None,
        (Prompt::Search, Key::Char(character))
        | (Prompt::Step, Key::Char(character @ '0'..='9')) => typed.push(character),
        (_, Key::Backspace) => _ = typed.pop()?,
        (Prompt::Search, Key::Enter) => search::search(stepper, std::mem::take(&mut typed)),
        (Prompt::Step, Key::Enter) => match typed.parse::<usize>() {
            Ok(step) if (1..=count).contains(&step) => stepper.seek(step - 1),
            _ => stepper.notify(format!("The steps run from 1 to {count}.")),
        },
        _ => {}
    }
    (key != Key::Enter).then_some(Overlay::Prompt(prompt, typed))
}

/// `body` is where the panes are.
pub fn draw(overlay: &Overlay, stepper: &Stepper, body: Rect, frame: &mut Frame<'_>) {
    let settings = &stepper.cursor.recording().settings;
    // At the side, so that the listing can be watched as it changes.
    let side = Rect { x: body.right() - body.width.min(48), width: body.width.min(48), ..body };
    let centred = |within: Rect, width, rows: usize| {
        within.centered(Constraint::Max(width), Constraint::Max(rows.min(100) as u16 + 2))
    };
    let (pane, area, chosen) = match overlay {
        Overlay::Prompt(..) => return,
        Overlay::Menu(menu, choices) => {
            let width =
                if matches!(choices, Choices::Runs(_) | Choices::Kinds(_)) { 130 } else { 60 };
            let area = if width > 60 {
                centred(frame.area(), width, menu.len() + 2)
            } else {
                centred(body, width, menu.len().max(1))
            };
            return menu.draw_in(area, frame);
        }
        Overlay::Report(chosen) => {
            let area = frame.area();
            (
                report::pane(stepper, *chosen, usize::from(area.width.min(120)).saturating_sub(5)),
                area,
                None,
            )
        }
        Overlay::Help(top) => {
            let pane =
                Pane::new("Help: ↑↓ scroll, Esc closes", help_rows()).scrolled_to(Some(*top));
            (pane, centred(frame.area(), 80, help_rows().len()), None)
        }
        Overlay::Mistake(report, top) => {
            let pane = Pane::new(
                "This is still the last good run: e edits, Esc closes",
                report.lines().map(Row::new),
            );
            (pane.scrolled_to(Some(*top)), centred(body, 110, report.lines().count()), None)
        }
        Overlay::Answer { answer, chosen, remark } => {
            if let Some(remark) = remark {
                draw(&Overlay::Report(*remark), stepper, body, frame);
            }
            let pane =
                answer_pane(answer, *chosen, usize::from(body.width.min(110)).saturating_sub(6));
            let has_room = pane.rows.len() + 2 <= body.height.into();
            let area = centred(if has_room { body } else { frame.area() }, 110, pane.rows.len());
            (pane, area, None)
        }
        Overlay::Tune(knob) => (knobs_pane(settings), side, Some(*knob)),
        Overlay::Order(chosen) => (order::pane(stepper), side, Some(*chosen)),
    };
    Clear.render(area, frame.buffer_mut());
    pane.draw(area, frame.buffer_mut(), true, chosen);
}

fn answer_pane(answer: &Answer, chosen: usize, width: usize) -> Pane {
    let links = answer.links.iter().enumerate().flat_map(|(position, link)| {
        let text = if link.place().is_empty() {
            link.text.clone()
        } else {
            format!("{} ({})", link.text, link.place())
        };
        let style = if position == chosen { theme::STRONG } else { theme::PLAIN };
        let lines = textwrap::wrap(&text, textwrap::Options::new(width).subsequent_indent("  "));
        Vec::from_iter(lines.into_iter().enumerate().map(|(line, text)| {
            Row::new(text).styled(style).current(position == chosen && line == 0)
        }))
    });
    let root = answer.root.map(|root| Row::new(format!("The root is {root}.")).styled(theme::FACT));
    // A title that says more than the frame has room for is said again inside.
    let is_long = answer.cause.is_some() || answer.title.chars().count() > width;
    let said =
        is_long.then(|| answer.headline()).into_iter().chain(answer.remedies.iter().cloned());
    let said = said.flat_map(|text| {
        Vec::from_iter(
            textwrap::wrap(&text, wrapping(width))
                .into_iter()
                .map(|it| Row::new(it).styled(theme::FACT)),
        )
    });
    let title = if is_long { "Why" } else { &answer.title };
    Pane::new(title, said.chain(links).chain(root))
        .scrolled_to((chosen == 0).then_some(0))
        .with_footer("↑↓ choose, Enter goes there, Esc closes")
}

fn knobs_pane(settings: &Settings) -> Pane {
    let rows = KNOBS.iter().map(|knob| {
        let is_changed = knob.show(settings) != knob.show(&Settings::classroom());
        Row::new(&knob.name)
            .noted(knob.show(settings), theme::FACT)
            .marked(Some((if is_changed { '~' } else { ' ' }, theme::CURRENT)))
    });
    Pane::new("What if", rows).with_footer("←→ change, O level, o order, Esc")
}
