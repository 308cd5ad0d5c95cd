//! The assembly of one function, or in the end of the whole program.

use std::rc::Rc;

use phistep_steps::pane::{Pane, Role, Row, Scene};

#[derive(Clone, Debug, PartialEq)]
pub struct Assembly {
    pub text: Rc<str>,
    /// Counted once, since a whole program has too many to count at each key.
    pub lines: usize,
}

impl Assembly {
    pub fn new(text: &str) -> Assembly {
        Assembly { text: text.into(), lines: text.lines().count() }
    }
}

pub fn pane(scene: &Scene<'_>, assembly: &Assembly) -> Pane {
    let (text, total) = (&assembly.text, assembly.lines);
    let mut source_line = None;
    // A function that is chosen by name is scrolled to.
    let chosen =
        scene.func.filter(|_| scene.func != scene.state.func && scene.selection.line.is_none());
    let label = chosen.map(|func| format!("{}:", scene.module[func].name));
    let anchor = label.as_ref().and_then(|label| text.lines().position(|line| line == label));
    let window = scene.window(0, anchor, total);
    let rows = text.lines().take(window.end).skip(window.start).map(|line| {
        let role = match line.trim_start().chars().next() {
            Some('#') => Role::Fact,
            _ if line.ends_with(':') => Role::Heading,
            Some('.') => Role::Aside,
            _ => Role::Plain,
        };
        // A comment says which line of the source the instructions after it come from.
        if let Some((number, _)) =
            line.strip_prefix("\t# line ").and_then(|rest| rest.split_once(':'))
        {
            source_line = number.parse().ok();
        } else if line.starts_with("\t.size") {
            source_line = None;
        }
        Row::new(line)
            .with_role(role)
            .on_line(source_line.filter(|_| line.starts_with('\t')))
            .current(label.as_deref() == Some(line))
    });
    let title = match scene.state.focus.and(scene.state.func) {
        Some(func) => format!("Assembly of {}", scene.words.name(func)),
        None => "Assembly".into(),
    };
    Pane::new(title, rows).part(window, total)
}
