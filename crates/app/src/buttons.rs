//! The commands as labelled buttons, for a renderer that has a pointer or a touch screen.

use serde::Serialize;

use crate::keys::Direction::{Backward, Forward};
use crate::keys::{BINDINGS, Command, Key};

#[derive(Serialize)]
pub struct Button {
    pub command: Command,
    pub keys: &'static [Key],
    /// The heading that the button is listed under, and its label. A command that a pointer has no use for has neither.
    pub listed: Option<(&'static str, &'static str)>,
}

/// A button for each command, in the order of the help.
pub fn buttons() -> Vec<Button> {
    let commands = BINDINGS.iter().flat_map(|binding| binding.commands);
    commands.map(|&(keys, command)| Button { command, keys, listed: listed(command) }).collect()
}

fn listed(command: Command) -> Option<(&'static str, &'static str)> {
    let [moving, asking, stopping, changing] = ["Move", "Look and ask", "Breakpoints", "What if"];
    Some(match command {
        Command::Step(Forward) => (moving, "Next step"),
        Command::Step(Backward) => (moving, "Previous step"),
        Command::Change(Forward) => (moving, "Next change"),
        Command::Change(Backward) => (moving, "Previous change"),
        Command::Highlight(Forward) => (moving, "Next highlight"),
        Command::Highlight(Backward) => (moving, "Previous highlight"),
        Command::Pass(Forward) => (moving, "Next pass"),
        Command::Pass(Backward) => (moving, "Previous pass"),
        Command::End(Forward) => (moving, "Last step"),
        Command::End(Backward) => (moving, "First step"),
        Command::GoTo => (moving, "Go to a step"),
        Command::Play => (moving, "Play or pause"),
        Command::Speed(Forward) => (moving, "Play faster"),
        Command::Speed(Backward) => (moving, "Play slower"),
        Command::Run => (moving, "Step the running program, or go back"),
        Command::Input => (moving, "Step it on another input"),
        Command::Report => (asking, "What became of each line"),
        Command::Outline => (asking, "Outline of the passes"),
        Command::ChooseFunction => (asking, "Another function"),
        Command::KeepToFunction => (asking, "Only this function, or all"),
        Command::View => (asking, "Next view"),
        Command::Why => (asking, "Why?"),
        Command::Uses => (asking, "Definition, uses and history"),
        Command::Search => (asking, "Find a step"),
        Command::Glossary => (asking, "Glossary"),
        Command::Close => (asking, "Drop the selection"),
        Command::Help => (asking, "Keys and symbols"),
        Command::Break => (stopping, "Break on the selection"),
        Command::BreakOnKind => (stopping, "Break on a kind of step"),
        Command::Continue(Forward) => (stopping, "Continue to a breakpoint"),
        Command::Continue(Backward) => (stopping, "Go back to a breakpoint"),
        Command::Watch => (stopping, "Watch the selection"),
        Command::Tune => (changing, "Settings"),
        Command::Twin => (changing, "Another worklist, side by side"),
        Command::Edit => (changing, "Edit the program"),
        Command::Select(_)
        | Command::NextPane
        | Command::OtherCompiler
        | Command::Reload
        | Command::Quit => {
            return None;
        }
    })
}
