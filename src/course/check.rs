//! Plays a lesson against the compiler, for `learn --check`.

use super::{Checked, Dialogue, Feedback, Lesson, Page, Task};
use crate::trace::Cursor;

/// What is wrong with a lesson, a line for each problem.
pub fn problems(lesson: &Lesson) -> Vec<String> {
    let mut all = Vec::new();
    for page in &lesson.pages {
        let mut found = Vec::new();
        let stopped = check_page(lesson, page, &mut found).err();
        all.extend(found.into_iter().chain(stopped).map(|why| page.locate(&why)));
    }
    all
}

fn check_page(lesson: &Lesson, page: &Page, problems: &mut Vec<String>) -> Checked<()> {
    let recording = page.record()?;
    page.selection(Cursor::new(&recording).at(page.event(&recording)?.unwrap_or(0)))?;
    for claim in &page.claims {
        match claim.test(&recording, &page.input) {
            Ok((true, _)) => {}
            Ok((false, found)) => {
                problems.push(format!("\"{}\" is false: the compiler says {found}", claim.text))
            }
            Err(why) => problems.push(why),
        }
    }
    for figure in page.text.iter().flat_map(|paragraph| paragraph.figures()) {
        if page.claims.iter().all(|claim| claim.wanted() != figure) {
            problems.push(format!(
                "the bold figure {figure} is not backed by one of this page's claims"
            ));
        }
    }
    match (page.dialogue(&recording)?, &page.task) {
        (Some(dialogue), _) => play(dialogue),
        (_, Some(Task::Construct(task))) => {
            let solution =
                task.solution.as_ref().map(|file| lesson.folder.read(file)).transpose()?;
            task.check(lesson.folder.host, &recording, solution)
        }
        _ => Ok(()),
    }
}

fn play(mut dialogue: Dialogue) -> Checked<()> {
    dialogue.prompt().ok_or("the task is done before anything is typed")?;
    while let Some(prompt) = dialogue.prompt() {
        let answer = dialogue.right_answer();
        if !matches!(dialogue.hear(&answer), Feedback::Right(_) | Feedback::Picked) {
            return Err(format!("the compiler's own answer, {answer}, is refused for: {prompt}"));
        }
    }
    Ok(())
}
