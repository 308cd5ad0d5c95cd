//! The one table of keys, from which come the dispatch, the help and the hint line.

use std::fmt;

use ratatui::layout::Position;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Char(char),
    Left,
    Right,
    Up,
    Down,
    PageUp,
    PageDown,
    Home,
    End,
    Tab,
    Enter,
    Backspace,
    Escape,
    Interrupt,
    Click(Position),
    /// By this many rows.
    Wheel(Position, isize),
}

impl Key {
    /// The key that gives a character, control characters included.
    pub fn typed(character: char) -> Key {
        match character {
            '\t' => Key::Tab,
            '\n' => Key::Enter,
            '\x1b' => Key::Escape,
            other => Key::Char(other),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Char(' ') => out.write_str("Space"),
            Key::Char('.') => out.write_str("dot"),
            Key::Char(',') => out.write_str("comma"),
            Key::Char(character) => character.fmt(out),
            Key::Left => out.write_str("←"),
            Key::Right => out.write_str("→"),
            Key::Up => out.write_str("↑"),
            Key::Down => out.write_str("↓"),
            Key::PageUp => out.write_str("PgUp"),
            Key::PageDown => out.write_str("PgDn"),
            Key::Escape => out.write_str("Esc"),
            Key::Interrupt => out.write_str("Ctrl-C"),
            named => write!(out, "{named:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Step(Direction),
    Change(Direction),
    Highlight(Direction),
    Pass(Direction),
    Outline,
    Report,
    End(Direction),
    GoTo,
    Play,
    Speed(Direction),
    /// By this many lines.
    Select(isize),
    NextPane,
    ChooseFunction,
    KeepToFunction,
    View,
    Search,
    Why,
    Uses,
    Break,
    BreakOnKind,
    Watch,
    Continue(Direction),
    Tune,
    Twin,
    Edit,
    Help,
    Close,
    Quit,
}

/// A line of the help: one action, or one and its opposite.
pub struct Binding {
    pub actions: &'static [(&'static [Key], Action)],
    pub help: &'static str,
    /// The keys and the words for the hint line.
    pub hint: Option<(&'static str, &'static str)>,
}

use Direction::{Backward, Forward};
use Key::*;

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = &[
    Binding {
        actions: &[(&[Right, Char('l'), Char(' ')], Action::Step(Forward)), (&[Left, Char('h')], Action::Step(Backward))],
        help: "one event forward, back",
        hint: Some(("←→", "step")),
    },
    Binding {
        actions: &[(&[Char('n')], Action::Change(Forward)), (&[Char('N')], Action::Change(Backward))],
        help: "next, previous change or verdict",
        hint: Some(("n", "change")),
    },
    Binding {
        actions: &[(&[Char('.')], Action::Highlight(Forward)), (&[Char(',')], Action::Highlight(Backward))],
        help: "next, previous highlight: a step that decided something",
        hint: None,
    },
    Binding { actions: &[(&[Char('r'), Char('R')], Action::Report)], help: "the report: what became of each line", hint: None },
    Binding { actions: &[(&[Char('o')], Action::Outline)], help: "outline of the passes, to jump to one", hint: None },
    Binding {
        actions: &[(&[Char(']')], Action::Pass(Forward)), (&[Char('[')], Action::Pass(Backward))],
        help: "next, previous pass",
        hint: Some(("]", "pass")),
    },
    Binding {
        actions: &[(&[Char('g'), Home], Action::End(Backward)), (&[Char('G'), End], Action::End(Forward))],
        help: "first, last event",
        hint: None,
    },
    Binding { actions: &[(&[Char(':')], Action::GoTo)], help: "go to a step by its number", hint: None },
    Binding { actions: &[(&[Char('p')], Action::Play)], help: "play, or pause", hint: None },
    Binding {
        actions: &[(&[Char('+'), Char('=')], Action::Speed(Forward)), (&[Char('-')], Action::Speed(Backward))],
        help: "play faster, slower",
        hint: None,
    },
    Binding {
        actions: &[(&[Down, Char('j')], Action::Select(1)), (&[Up, Char('k')], Action::Select(-1))],
        help: "select a line, to see its source and history",
        hint: Some(("↑↓", "select")),
    },
    Binding {
        actions: &[(&[PageDown], Action::Select(12)), (&[PageUp], Action::Select(-12))],
        help: "the same, a page at a time",
        hint: None,
    },
    Binding { actions: &[(&[Tab], Action::NextPane)], help: "next pane, to see more of it and scroll it", hint: None },
    Binding { actions: &[(&[Char('f')], Action::ChooseFunction)], help: "look at another function", hint: None },
    Binding {
        actions: &[(&[Char('F')], Action::KeepToFunction)],
        help: "step only through this function, or all again",
        hint: None,
    },
    Binding { actions: &[(&[Char('v')], Action::View)], help: "view: code, graph, dominators, calls, source", hint: Some(("v", "view")) },
    Binding { actions: &[(&[Char('w')], Action::Why)], help: "why? of a value, a block, a call or a source line", hint: Some(("w", "why")) },
    Binding { actions: &[(&[Char('u')], Action::Uses)], help: "a value's definition, uses and history", hint: None },
    Binding { actions: &[(&[Char('/')], Action::Search)], help: "find a pass, line 7, a name, or a step's words", hint: None },
    Binding {
        actions: &[(&[Char('b')], Action::Break), (&[Char('B')], Action::BreakOnKind)],
        help: "breakpoint on the selection, on a kind of step",
        hint: None,
    },
    Binding {
        actions: &[(&[Char('c')], Action::Continue(Forward)), (&[Char('C')], Action::Continue(Backward))],
        help: "continue to a breakpoint: forward, back",
        hint: None,
    },
    Binding { actions: &[(&[Char('W')], Action::Watch)], help: "watch the selection", hint: None },
    Binding { actions: &[(&[Char('t')], Action::Tune)], help: "tune the settings, and compile again", hint: Some(("t", "tune")) },
    Binding { actions: &[(&[Char('s')], Action::Twin)], help: "step another worklist side by side", hint: None },
    Binding { actions: &[(&[Char('e')], Action::Edit)], help: "edit the source; saving it reloads", hint: None },
    Binding { actions: &[(&[Escape], Action::Close)], help: "close, or drop the selection", hint: None },
    Binding { actions: &[(&[Char('?')], Action::Help)], help: "this help", hint: Some(("?", "help")) },
    Binding { actions: &[(&[Char('q'), Interrupt], Action::Quit)], help: "quit", hint: Some(("q", "quit")) },
];

pub fn action_for(key: Key) -> Option<Action> {
    let mut actions = BINDINGS.iter().flat_map(|binding| binding.actions);
    actions.find(|(keys, _)| keys.contains(&key)).map(|&(_, action)| action)
}

/// The hint line. At either end, and at a highlight, people want results more than the next detail.
pub fn hints(wants_results: bool) -> Vec<(&'static str, &'static str)> {
    if !wants_results {
        return BINDINGS.iter().filter_map(|binding| binding.hint).collect();
    }
    vec![
        ("r", "what became of each line"),
        (".", "highlights"),
        ("←→", "step"),
        ("w", "why"),
        ("?", "help"),
        ("q", "quit"),
    ]
}
