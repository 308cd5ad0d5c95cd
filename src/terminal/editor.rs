//! Opens a file in the user's editor.

use std::env;
use std::path::Path;
use std::process::Command;

/// Waits until the editor ends. Returns a message for the user if it fails.
pub fn edit(file: &Path) -> Option<String> {
    let Some(editor) = chosen_editor() else {
        return Some("There is no editor. Set EDITOR, or save from another window.".into());
    };
    let file = std::path::absolute(file).unwrap_or(file.into());
    let status = command_for(&editor).and_then(|mut command| command.arg(file).status().ok());
    if status.is_some_and(|status| status.success()) {
        return None;
    }
    Some(format!("The editor `{editor}` failed. Set EDITOR, or save from another window."))
}

fn chosen_editor() -> Option<String> {
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| env::var(name).ok());
    let usual = ["editor", "nano", "vi", "notepad"].into_iter();
    let installed = usual.filter(|name| which::which(name).is_ok()).map(String::from);
    named.chain(installed).find(|name| !name.trim().is_empty())
}

/// The editor's name may include flags. The file is added as an argument, so no shell interprets its name.
fn command_for(editor: &str) -> Option<Command> {
    if cfg!(unix) {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("{editor} \"$1\""), "sh"]);
        return Some(command);
    }
    // The whole name may be a path with spaces. Otherwise it is split, with each backslash kept as part of a path.
    if let Ok(program) = which::which(editor) {
        return Some(Command::new(program));
    }
    let words = shlex::split(&editor.replace('\\', r"\\"))?;
    let (name, flags) = words.split_first()?;
    // `Command` alone would look for `code.exe`, and miss `code.cmd`.
    let mut command = Command::new(which::which(name).ok()?);
    command.args(flags);
    Some(command)
}
