//! What opens on top of the panes, and takes the keys until it is closed.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::widgets::{Clear, Widget};

use super::app::{App, Browsing};
use super::debugger::Breakpoint;
use super::keys::{self, Action, BINDINGS, Direction, Key};
use super::panes::{Pane, Row};
use super::{Menu, Screen, theme};
use crate::ir::Func;
use crate::options::KNOBS;
use crate::settings::{Run, Settings};
use crate::trace::why::Answer;

/// The numbers say how far it is scrolled, or which of its items is chosen.
pub enum Overlay {
    Help(usize),
    /// Typed on the bottom line.
    Prompt(Prompt, String),
    Menu(Menu, Choices),
    Answer(Answer, usize),
    Tune(usize),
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
}

const GLOSSARY: [(&str, &str); 15] = [
    ("▶", "what this step is about"),
    ("+  -  ~", "added, removed, changed by this step"),
    ("•  ●", "on the worklist; has a breakpoint"),
    ("%x, @f", "a value; a function or global variable"),
    ("block", "a run of instructions that ends in a jump (br)"),
    ("phi [1, a], [2, b]", "1 if we came from block a, 2 if from b"),
    ("icmp slt, uge", "compare: signed less than, unsigned at least"),
    ("gep", "getelementptr: the address of an element or field"),
    ("unknown", "no value has reached it yet (not: it varies)"),
    ("0..=9, not 0", "a range: both ends are included"),
    ("overdefined", "it may be anything"),
    ("growth counter", "counts growths; at least a phi's open edges"),
    ("executable", "the block may run (not: it will)"),
    ("undef, poison", "a value that does not matter"),
    ("<u, >=u", "a comparison of unsigned numbers"),
];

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

impl App {
    /// The overlay stays open only if it is put back.
    pub(super) fn press_in(&mut self, overlay: Overlay, key: Key) {
        let action = keys::action_for(key);
        let moved = |position: usize, count: usize| match action {
            Some(Action::Select(rows)) => {
                Some(position.saturating_add_signed(rows).min(count.saturating_sub(1)))
            }
            _ => None,
        };
        self.overlay = match overlay {
            Overlay::Help(top) => moved(top, help_rows().len()).map(Overlay::Help),
            Overlay::Mistake(_, _) if action == Some(Action::Edit) => return self.press(key),
            Overlay::Mistake(report, top) => {
                moved(top, report.lines().count()).map(|top| Overlay::Mistake(report, top))
            }
            Overlay::Prompt(prompt, typed) => self.type_in(prompt, typed, key),
            Overlay::Answer(answer, chosen) if key == Key::Enter => {
                return answer.links.get(chosen).into_iter().for_each(|link| self.follow(link));
            }
            Overlay::Answer(answer, chosen) => {
                moved(chosen, answer.links.len()).map(|chosen| Overlay::Answer(answer, chosen))
            }
            Overlay::Tune(knob) if let Some(Action::Step(direction)) = action => {
                self.turn_knob(knob, direction == Direction::Forward);
                Some(Overlay::Tune(knob))
            }
            Overlay::Tune(knob) => moved(knob, KNOBS.len()).map(Overlay::Tune),
            Overlay::Menu(mut menu, choices) => {
                menu.press(key);
                match (menu.chosen(), &choices) {
                    (Some(at), Choices::Functions(all)) => {
                        self.browsing = Browsing { func: Some(all[at]), ..Browsing::default() }
                    }
                    (Some(at), Choices::Kinds(all)) => {
                        self.toggle_breakpoint(Some(Breakpoint::Kind(all[at].0, all[at].1)))
                    }
                    (None, _) => {}
                }
                (!menu.is_done()).then_some(Overlay::Menu(menu, choices))
            }
        };
    }

    fn type_in(&mut self, prompt: Prompt, mut typed: String, key: Key) -> Option<Overlay> {
        let count = self.cursor.recording().events().len();
        match (prompt, key) {
            (_, Key::Escape) | (Prompt::Step, Key::Char('q')) => return None,
            (Prompt::Search, Key::Char(character))
            | (Prompt::Step, Key::Char(character @ '0'..='9')) => typed.push(character),
            (_, Key::Backspace) => _ = typed.pop()?,
            (Prompt::Search, Key::Enter) => self.search(std::mem::take(&mut typed)),
            (Prompt::Step, Key::Enter) => match typed.parse::<usize>() {
                Ok(step) if (1..=count).contains(&step) => self.seek(step - 1),
                _ => self.notify(format!("The steps run from 1 to {count}.")),
            },
            _ => {}
        }
        (key != Key::Enter).then_some(Overlay::Prompt(prompt, typed))
    }
}

/// `body` is where the panes are.
pub fn draw(app: &App, body: Rect, frame: &mut Frame<'_>) {
    let Some(overlay) = &app.overlay else { return };
    let centred = |within: Rect, width, rows: usize| {
        within.centered(Constraint::Max(width), Constraint::Max(rows.min(100) as u16 + 2))
    };
    let (pane, area, chosen) = match overlay {
        Overlay::Prompt(..) => return,
        Overlay::Menu(menu, _) => return menu.draw_in(centred(body, 60, menu.len().max(1)), frame),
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
        Overlay::Answer(answer, chosen) => {
            let pane =
                answer_pane(answer, *chosen, usize::from(body.width.min(110)).saturating_sub(6));
            let area = centred(body, 110, pane.rows.len());
            (pane, area, None)
        }
        Overlay::Tune(knob) => {
            // At the side, so that the listing can be watched as it changes.
            let width = body.width.min(48);
            (
                knobs_pane(&app.cursor.recording().settings),
                Rect { x: body.right() - width, width, ..body },
                Some(*knob),
            )
        }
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
    Pane::new(&answer.title, links.chain(root))
        .with_footer("↑↓ choose, Enter goes there, Esc closes")
}

fn knobs_pane(settings: &Settings) -> Pane {
    let rows = KNOBS.iter().map(|knob| {
        let is_changed = knob.show(settings) != knob.show(&Settings::classroom());
        Row::new(&knob.name)
            .noted(knob.show(settings), theme::FACT)
            .marked(Some((if is_changed { '~' } else { ' ' }, theme::CURRENT)))
    });
    Pane::new("What if", rows).with_footer("←→ change, Esc closes")
}
