//! The table of keys, which drives both the dispatch and the help, and the key hints shown under the panes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::view::{Offer, offer};

/// In JSON, a key has the name that a browser gives it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Key {
    #[serde(rename = "ArrowLeft")]
    Left,
    #[serde(rename = "ArrowRight")]
    Right,
    #[serde(rename = "ArrowUp")]
    Up,
    #[serde(rename = "ArrowDown")]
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
    #[serde(untagged)]
    Char(char),
}

impl Key {
    /// The key that produces a character, which may be a control character.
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
            Key::Char(character) => character.fmt(out),
            Key::Left => out.write_str("←"),
            Key::Right => out.write_str("→"),
            Key::Up => out.write_str("↑"),
            Key::Down => out.write_str("↓"),
            Key::PageUp => out.write_str("PgUp"),
            Key::PageDown => out.write_str("PgDn"),
            Key::Backspace => out.write_str("Bksp"),
            Key::Escape => out.write_str("Esc"),
            Key::Interrupt => out.write_str("Ctrl-C"),
            named => write!(out, "{named:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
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
    /// Move the selection by this many lines.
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
    /// Go from LLVM's steps to our own, or back.
    OtherCompiler,
    /// Go from the compiler's steps to those of the running program, or back.
    Run,
    /// Give the running program another input.
    Input,
    Edit,
    /// Read the file again, and run the user's own pass again if that is being stepped.
    Reload,
    Glossary,
    Help,
    Close,
    Quit,
}

/// A line of the help: one command, or one and its opposite.
pub struct Binding {
    pub commands: &'static [(&'static [Key], Command)],
    pub help: &'static str,
}

use Direction::{Backward, Forward};
use Key::*;

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = &[
    Binding {
        commands: &[(&[Right, Char('l'), Char(' ')], Command::Step(Forward)), (&[Left, Char('h')], Command::Step(Backward))],
        help: "one step forward, back",
    },
    Binding {
        commands: &[(&[Char('n')], Command::Change(Forward)), (&[Char('N')], Command::Change(Backward))],
        help: "next, previous step that changes or decides something",
    },
    Binding {
        commands: &[(&[Char('.')], Command::Highlight(Forward)), (&[Char(',')], Command::Highlight(Backward))],
        help: "next, previous highlight: a step that decided something",
    },
    Binding { commands: &[(&[Char('r'), Char('R')], Command::Report)], help: "the report: what became of each line" },
    Binding { commands: &[(&[Char('o')], Command::Outline)], help: "outline of the passes, to jump to one" },
    Binding {
        commands: &[(&[Char(']')], Command::Pass(Forward)), (&[Char('[')], Command::Pass(Backward))],
        help: "next, previous pass that did something",
    },
    Binding { commands: &[(&[Char('x')], Command::Run)], help: "execute: step the running program, at this stage" },
    Binding { commands: &[(&[Char('i')], Command::Input)], help: "the same, with an input that you type" },
    Binding {
        commands: &[(&[Char('g'), Home], Command::End(Backward)), (&[Char('G'), End], Command::End(Forward))],
        help: "first, last step",
    },
    Binding { commands: &[(&[Char(':')], Command::GoTo)], help: "go to a step by its number" },
    Binding { commands: &[(&[Char('p')], Command::Play)], help: "play, or pause" },
    Binding {
        commands: &[(&[Char('+'), Char('=')], Command::Speed(Forward)), (&[Char('-')], Command::Speed(Backward))],
        help: "play faster, slower",
    },
    Binding {
        commands: &[(&[Down, Char('j')], Command::Select(1)), (&[Up, Char('k')], Command::Select(-1))],
        help: "select a line, to see its source and history",
    },
    Binding {
        commands: &[(&[PageDown], Command::Select(12)), (&[PageUp], Command::Select(-12))],
        help: "the same, a page at a time",
    },
    Binding { commands: &[(&[Tab], Command::NextPane)], help: "next pane, to see more of it and scroll it" },
    Binding { commands: &[(&[Char('f')], Command::ChooseFunction)], help: "look at another function" },
    Binding {
        commands: &[(&[Char('F')], Command::KeepToFunction)],
        help: "step only through this function, or all again",
    },
    Binding { commands: &[(&[Char('v')], Command::View)], help: "view: code, graph, dominators, calls, source" },
    Binding { commands: &[(&[Char('w')], Command::Why)], help: "why? of a value, a block, a call or a source line" },
    Binding { commands: &[(&[Char('u')], Command::Uses)], help: "a value's definition, uses and history" },
    Binding { commands: &[(&[Char('/')], Command::Search)], help: "find a pass, line 7, a name, or a step's words" },
    Binding {
        commands: &[(&[Char('b')], Command::Break), (&[Char('B')], Command::BreakOnKind)],
        help: "breakpoint on the selection, on a kind of step",
    },
    Binding {
        commands: &[(&[Char('c')], Command::Continue(Forward)), (&[Char('C')], Command::Continue(Backward))],
        help: "continue to a breakpoint: forward, back",
    },
    Binding { commands: &[(&[Char('W')], Command::Watch)], help: "watch the selection" },
    Binding { commands: &[(&[Char('t')], Command::Tune)], help: "tune the settings, and compile again" },
    Binding { commands: &[(&[Char('s')], Command::Twin)], help: "step another worklist side by side" },
    Binding { commands: &[(&[Char('L')], Command::OtherCompiler)], help: "with --llvm: from LLVM's pass to ours, and back" },
    Binding { commands: &[(&[Char('e')], Command::Edit)], help: "edit the source; saving it reloads" },
    Binding { commands: &[(&[Char('!')], Command::Reload)], help: "reload; with --filter, run your pass again" },
    Binding { commands: &[(&[Char('d')], Command::Glossary)], help: "define the terms on the screen: the glossary" },
    Binding { commands: &[(&[Escape], Command::Close)], help: "close, or drop the selection" },
    Binding { commands: &[(&[Char('?')], Command::Help)], help: "this help" },
    Binding { commands: &[(&[Char('q'), Interrupt], Command::Quit)], help: "quit" },
];

/// What a line of the help says while the program is running. `None` if its keys then do nothing.
pub fn help_in_run(binding: &Binding) -> Option<&'static str> {
    Some(match binding.commands[0].1 {
        Command::Change(_) => "next, previous line of the source, stepping over calls",
        Command::Highlight(_) => "next, previous call or return",
        Command::Pass(_) => "run the next, previous stage",
        Command::Run => "back to the compiler's steps",
        Command::Input => "run again, with an input that you type",
        Command::Select(1) => "select a line, to see its source",
        Command::View => "view: code, graph, source, or how often each part ran",
        Command::Search => "find line 7, or an instruction by its text",
        Command::Break => "breakpoint on the selected instruction or source line",
        Command::Report
        | Command::Outline
        | Command::ChooseFunction
        | Command::KeepToFunction
        | Command::Why
        | Command::Uses
        | Command::Watch
        | Command::Twin
        | Command::OtherCompiler => return None,
        _ => binding.help,
    })
}

pub fn command_for(key: Key) -> Option<Command> {
    let mut commands = BINDINGS.iter().flat_map(|binding| binding.commands);
    commands.find(|(keys, _)| keys.contains(&key)).map(|&(_, command)| command)
}

/// The first key that gives a command.
pub fn key_for(wanted: Command) -> Option<Key> {
    let mut commands = BINDINGS.iter().flat_map(|binding| binding.commands);
    commands.find(|&&(_, command)| command == wanted).map(|(keys, _)| keys[0])
}

pub const STEP: Offer = offer(&[Left, Right], "step");
pub const HELP: Offer = offer(&[Char('?')], "help");
pub const QUIT: Offer = offer(&[Char('q')], "quit");
pub const VIEW: Offer = offer(&[Char('v')], "view");
pub const TUNE: Offer = offer(&[Char('t')], "tune");
pub const DEFINE: Offer = offer(&[Char('d')], "define");
pub const CLOSE: Offer = offer(&[Escape], "close");
pub const SCROLL: Offer = offer(&[Up, Down], "scroll");
pub const CHOOSE: Offer = offer(&[Up, Down], "choose");
pub const EDIT: Offer = offer(&[Char('e')], "edit");
pub const WHY: Offer = offer(&[Char('w')], "why");

pub const RUN: Offer = offer(&[Char('x')], "run");

pub const OFFERS_OF_RUN: &[Offer] = &[
    STEP,
    offer(&[Char('n')], "line"),
    offer(&[Char('.')], "call"),
    offer(&[Char('['), Char(']')], "stage"),
    VIEW,
    offer(&[Char('i')], "input"),
    offer(&[Char('x')], "back"),
    HELP,
    QUIT,
];

pub const OFFERS: &[Offer] = &[
    STEP,
    offer(&[Char('n')], "change"),
    offer(&[Char(']')], "pass"),
    VIEW,
    WHY,
    RUN,
    DEFINE,
    HELP,
    QUIT,
];

pub const OFFERS_OF_USERS_PASS: &[Offer] = &[
    STEP,
    offer(&[Char('.')], "the wrong change"),
    offer(&[Char('!')], "run the pass again"),
    HELP,
    QUIT,
];

pub const OFFERS_OF_OUTSIDE_PASS: &[Offer] = &[
    STEP,
    offer(&[Char(']')], "pass"),
    offer(&[Char('o')], "outline"),
    offer(&[Char('L')], "phistep's own pass"),
    VIEW,
    HELP,
    QUIT,
];

/// The key hints for the first step, the last step and highlights, where users want results more than detail.
pub const OFFERS_OF_RESULTS: &[Offer] = &[
    offer(&[Char('r')], "what became of each line"),
    offer(&[Char('.')], "highlights"),
    STEP,
    WHY,
    HELP,
    QUIT,
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_is_bound_twice() {
        for &(keys, command) in BINDINGS.iter().flat_map(|binding| binding.commands) {
            assert!(keys.iter().all(|&key| command_for(key) == Some(command)), "{}", keys[0]);
        }
    }
}
