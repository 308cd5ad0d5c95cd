//! The panes of an outside pass: the function's text, part of the way from the old to the new, and the remarks.

use phistep_steps::pane::{Mark, Pane, Row, Scene, Width};

use super::{Event, Line, Step};

pub fn panes(scene: &Scene<'_>) -> Vec<Pane> {
    let Some(event) = scene.event.downcast::<Event>() else { return vec![Pane::default()] };
    let (change, difference) = (&event.change, &event.change.part.difference);
    let mut lines: Vec<(&Line, Option<Mark>)> = Vec::new();
    let mut add = |part, mark| lines.extend(<[Line]>::iter(part).map(|line| (line, mark)));
    let mut title = event.name(&scene.words);
    if let Step::Hunk(position) = event.step {
        let hunk = &difference.hunks[position];
        add(&difference.new[..hunk.added.start], None);
        add(&difference.old[hunk.removed.clone()], Some(Mark::Removed));
        add(&difference.new[hunk.added.clone()], Some(Mark::Added));
        add(&difference.old[hunk.removed.end..], None);
        title += &format!(": change {} of {}", position + 1, difference.hunks.len());
    } else if let Step::Verdict = event.step {
        add(&difference.old, None);
        title += ", before the pass";
    } else {
        add(&difference.new, None);
    }
    let anchor = lines.iter().position(|(_, mark)| mark.is_some());
    let window = scene.window(0, anchor, lines.len());
    let row = |&(line, mark): &(&Line, Option<Mark>)| {
        Row::new(&line.text).marked(mark).on_line(line.origin.and_then(|it| scene.line_of(it)))
    };
    let text = Pane::new(title, lines[window.clone()].iter().map(row));
    let mut panes = vec![text.part(window, lines.len()).anchored(anchor).with_marks()];
    let mut add_pane = |title: &str, texts: &[String]| {
        let rows = texts.iter().map(|it| Row::new(it).wrapped(2));
        panes.push(Pane::new(title, rows).with_width(Width::Medium));
    };
    match &change.verdict {
        None => add_pane("Its remarks, from all of its runs", &change.remarks),
        Some(verdict) => {
            if !verdict.explanation.is_empty() && matches!(event.step, Step::Verdict) {
                add_pane("The first wrong value", &verdict.explanation);
            }
            if !verdict.messages.is_empty() {
                add_pane("The pass's standard error", &verdict.messages);
            }
        }
    }
    panes
}
