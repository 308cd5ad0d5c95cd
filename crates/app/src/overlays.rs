//! An overlay opens on top of the panes, and receives the keys until it is closed. `dialogs.rs` builds its view.

use crate::definitions::Definitions;
use phistep_driver::options::KNOBS;
use phistep_explain::report::remarks;
use phistep_explain::why::{self, Answer};
use phistep_ir::Func;
use phistep_ir::count;
use phistep_ir::printer::Detail;
use phistep_steps::{Pass, Run};

use crate::breakpoint::Breakpoint;
use crate::keys::{Command, Direction, Key};
use crate::order::Next;
use crate::stepper::Stepper;
use crate::{App, Menu, MenuItem, debugger, keys, order, report, what_if};

/// Each number is the overlay's scroll position, or the index of its chosen item.
pub enum Overlay {
    Help {
        top: usize,
        is_in_run: bool,
    },
    Glossary(Definitions),
    /// A prompt on the bottom line, with the text typed so far.
    Prompt(Prompt, String),
    Menu(Menu, Choices),
    /// An answer to "why?".
    Answer {
        answer: Answer,
        chosen: usize,
        asked: Asked,
    },
    Report(usize),
    Tune(usize),
    Order(usize),
    /// The error report for the file as it was last saved.
    Mistake(String, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Asked {
    ByKey,
    /// The answer goes at the side, so that another value can be clicked.
    ByClick,
    /// Closing the answer returns to the report, with this remark chosen.
    InReport(usize),
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Prompt {
    #[strum(serialize = "Go to step")]
    Step,
    #[strum(serialize = "Find in the steps (Enter alone finds it again)")]
    Search,
    #[strum(serialize = "The program's input")]
    Input,
}

pub enum Choices {
    Functions(Vec<Func>),
    Kinds(Vec<(Run, &'static str)>),
    /// The first event of each run.
    Runs(Vec<usize>),
    /// The passes to choose from, and the position at which the chosen one is added to the order.
    Passes(Vec<&'static Pass>, usize),
}

impl Overlay {
    pub fn answer(answer: Answer) -> Overlay {
        Overlay::Answer { answer, chosen: 0, asked: Asked::ByKey }
    }

    /// The settings dialog. During a dataflow analysis it opens at the analysis's settings, as no others matter.
    pub fn tuning(stepper: &Stepper) -> Overlay {
        let is_analysing = stepper.cursor.recording().settings.analysis.is_some();
        Overlay::Tune(if is_analysing { row_of("analysis") } else { 0 })
    }

    /// The menu of passes, each with its summary. A pass that did nothing is listed only when it is searched for.
    pub fn outline(stepper: &Stepper) -> Overlay {
        let (recording, current) = (stepper.cursor.recording(), stepper.cursor.state().run);
        let (listed, folded): (Vec<_>, Vec<_>) =
            recording.runs.iter().partition(|(run, _)| *run == current || !recording.is_idle(*run));
        let (mut items, mut starts, mut probe) = (Vec::new(), Vec::new(), stepper.cursor.clone());
        for (run, events) in listed.iter().chain(&folded) {
            items.push(MenuItem::new(run.to_string(), probe.at(events.end - 1).sentence()));
            starts.push(events.start);
        }
        let position = listed.iter().position(|(run, _)| *run == current).unwrap_or(0);
        let mut menu =
            Menu::new("Passes", items).starting_at(position).showing_at_first(listed.len());
        if !folded.is_empty() {
            let passes = count(folded.len(), "other pass");
            menu = menu.with_footer(format!("{passes} changed nothing; type a name to find one"));
        }
        Overlay::Menu(menu, Choices::Runs(starts))
    }

    pub fn functions(stepper: &Stepper) -> Overlay {
        let recording = stepper.cursor.recording();
        // A function that has not been lowered yet is listed too.
        let module =
            if stepper.is_lowering() { &recording.lowered } else { &stepper.cursor.state().module };
        let mut functions: Vec<Func> = module.definitions().collect();
        let is_library = |func: Func| !recording.is_own(module, func);
        let printer = recording.printer(module, Detail::Brief);
        functions.sort_by_key(|&func| is_library(func));
        let note = |func| if is_library(func) { "library" } else { "" };
        let items = functions
            .iter()
            .map(|&func| MenuItem::new(printer.value(func).to_string(), note(func)))
            .collect();
        Overlay::Menu(Menu::new("Functions", items), Choices::Functions(functions))
    }

    pub fn kinds_of_step(stepper: &Stepper) -> Overlay {
        let (kinds, mut probe) = (debugger::kinds_of_step(stepper), stepper.cursor.clone());
        let mut items = Vec::new();
        for &(run, kind, first) in &kinds {
            let is_set = stepper.debugger.breakpoints.contains(&Breakpoint::Kind(run, kind));
            // An example says more than the name does.
            let example =
                if stepper.is_shown(first) { probe.at(first).sentence() } else { String::new() };
            let description = if is_set { "● set".into() } else { example };
            items.push(MenuItem::new(format!("{run} {kind}"), description));
        }
        let own = kinds.iter().filter(|it| it.0 == stepper.cursor.state().run).count();
        let menu = Menu::new("Break on a kind of step", items).showing_at_first(own);
        let choices = Choices::Kinds(kinds.into_iter().map(|(run, kind, _)| (run, kind)).collect());
        Overlay::Menu(menu, choices)
    }

    fn passes(position: usize) -> Overlay {
        let passes = phistep_driver::orderable();
        let items = passes.iter().map(|pass| MenuItem::new(pass.name, "")).collect();
        Overlay::Menu(Menu::new("Add a pass", items), Choices::Passes(passes, position))
    }

    /// Whether a key closes the overlay and then acts on the stepper. An answer at the side must not be in the way.
    pub fn lets_through(&self, key: Key) -> bool {
        let is_own = matches!(key, Key::Enter | Key::Escape)
            || matches!(keys::command_for(key), Some(Command::Select(_)));
        matches!(self, Overlay::Answer { asked: Asked::ByClick, .. }) && !is_own
    }

    pub fn set_typed(&mut self, text: String) {
        match self {
            Overlay::Glossary(definitions) => definitions.search_for(text),
            Overlay::Prompt(_, typed) => *typed = text,
            Overlay::Menu(menu, _) => menu.search_for(&text),
            _ => {}
        }
    }

    pub fn move_to(&mut self, item: usize) {
        match self {
            Overlay::Menu(menu, _) => menu.move_to(item),
            Overlay::Tune(knob) => *knob = item.min(KNOBS.len() - 1),
            Overlay::Answer { chosen, .. } | Overlay::Report(chosen) | Overlay::Order(chosen) => {
                *chosen = item
            }
            _ => {}
        }
    }

    /// Handles a key, and returns the overlay that is open afterwards, if any.
    pub fn press(self, stepper: &mut Stepper, key: Key) -> Option<Overlay> {
        match self {
            Overlay::Help { top, is_in_run } => {
                let top = moved(top, crate::dialogs::help_rows(is_in_run).len(), key)?;
                Some(Overlay::Help { top, is_in_run })
            }
            Overlay::Glossary(definitions) => definitions.press(key).map(Overlay::Glossary),
            Overlay::Mistake(report, top) => {
                moved(top, report.lines().count(), key).map(|top| Overlay::Mistake(report, top))
            }
            Overlay::Prompt(prompt, typed) => type_in(prompt, typed, key),
            Overlay::Report(chosen) => in_report(stepper, chosen, key),
            Overlay::Answer { answer, chosen, .. } if key == Key::Enter => {
                debugger::follow(stepper, answer.links.get(chosen)?);
                None
            }
            Overlay::Answer { answer, chosen, asked } => {
                match (moved(chosen, answer.links.len(), key), asked) {
                    (Some(chosen), _) => Some(Overlay::Answer { answer, chosen, asked }),
                    (None, Asked::InReport(remark)) => Some(Overlay::Report(remark)),
                    (None, _) => None,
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

/// The position that a key moves to in a list of `count` rows. `None` if the key is not a movement key.
fn moved(position: usize, count: usize, key: Key) -> Option<usize> {
    let Some(Command::Select(rows)) = keys::command_for(key) else { return None };
    Some(position.saturating_add_signed(rows).min(count.saturating_sub(1)))
}

fn in_report(stepper: &mut Stepper, chosen: usize, key: Key) -> Option<Overlay> {
    let recording = stepper.cursor.recording().clone();
    match (remarks(&recording).get(chosen), key) {
        (Some(remark), Key::Enter) => {
            stepper.seek(remark.index);
            stepper.browsing.remark = Some(remark.clone());
            None
        }
        (Some(remark), Key::Char('w')) => Some(Overlay::Answer {
            answer: why::about_remark(&recording, remark),
            chosen: 0,
            asked: Asked::InReport(chosen),
        }),
        _ => {
            let Some(Command::Select(rows)) = keys::command_for(key) else { return None };
            Some(Overlay::Report(report::moved(remarks(&recording), chosen, rows)))
        }
    }
}

fn tune(stepper: &mut Stepper, knob: usize, key: Key) -> Option<Overlay> {
    match (key, keys::command_for(key)) {
        (Key::Char('o'), _) => Some(Overlay::Order(0)),
        (Key::Char('O'), _) => Some(Overlay::Tune(row_of("opt-level"))),
        (Key::Enter, _) | (_, Some(Command::Step(_))) if KNOBS[knob].is_order() => {
            Some(Overlay::Order(0))
        }
        (_, Some(Command::Step(direction))) => {
            what_if::turn_knob(stepper, &KNOBS[knob], direction == Direction::Forward);
            Some(Overlay::Tune(knob))
        }
        _ => moved(knob, KNOBS.len(), key).map(Overlay::Tune),
    }
}

fn row_of(name: &str) -> usize {
    KNOBS.iter().position(|knob| knob.name == name).unwrap_or(0)
}

/// Acts on a menu that has closed, with or without a chosen item.
fn choose(stepper: &mut Stepper, chosen: Option<usize>, choices: Choices) -> Option<Overlay> {
    match choices {
        Choices::Functions(functions) => {
            stepper.show_function(functions[chosen?]);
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

/// The session acts on Enter.
fn type_in(prompt: Prompt, mut typed: String, key: Key) -> Option<Overlay> {
    match (prompt, key) {
        (_, Key::Escape) | (Prompt::Step, Key::Char('q')) => return None,
        (Prompt::Search | Prompt::Input, Key::Char(character))
        | (Prompt::Step, Key::Char(character @ '0'..='9')) => typed.push(character),
        (Prompt::Input, Key::Backspace) => _ = typed.pop(),
        (_, Key::Backspace) => _ = typed.pop()?,
        _ => {}
    }
    Some(Overlay::Prompt(prompt, typed))
}
