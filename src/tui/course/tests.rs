use super::*;
use crate::cli::System;
use crate::course::{Folder, Lesson, Progress, Task};
use crate::testing;
use crate::tui::{App, Key, Look, Screen, picture};

fn shown(screen: &mut dyn Screen, keys: &str, size: (u16, u16)) -> String {
    let buffer = picture::capture(screen, keys, size, Look::default());
    let row = |cells: &[ratatui::buffer::Cell]| {
        cells.iter().map(|it| it.symbol()).collect::<String>() + "\n"
    };
    buffer.content.chunks(usize::from(size.0).max(1)).map(row).collect()
}

fn lessons() -> impl Iterator<Item = Lesson> {
    Lesson::all_in(&Folder::of_lessons(&System)).unwrap().into_iter().map(Result::unwrap)
}

#[test]
fn every_lesson_is_played_to_the_end_and_each_page_fits_80_by_24() {
    let squeezed = |text: &str| text.replace([' ', '\n'], "");
    for lesson in lessons() {
        let folder = tempfile::tempdir().unwrap();
        let [mut progress, mut outside] =
            [(); 2].map(|()| Progress::in_folder(&System, Some(folder.path().into())));
        let mut study = Study::new(&lesson, &mut progress).unwrap();
        for page in &lesson.pages {
            let screen = shown(&mut study, "", (80, 24));
            assert!(
                page.text.iter().all(|it| squeezed(&screen).contains(&squeezed(&it.text))),
                "{screen}"
            );
            assert!(!screen.contains("done  ") && !screen.contains("Done:"), "{screen}");
            let mut dialogue = page.dialogue(&page.record().unwrap()).unwrap();
            while let Some(open) = dialogue.as_mut().filter(|it| it.prompt().is_some()) {
                let answer = open.right_answer();
                open.hear(&answer);
                shown(&mut study, &format!("{answer}\n"), (80, 24));
            }
            match &page.task {
                Some(Task::Construct(task)) if let Some(solution) = &task.solution => {
                    let copy = outside.working_copy(&lesson, page).unwrap();
                    std::fs::write(copy, lesson.folder.read(solution).unwrap().text()).unwrap();
                    assert!(study.refresh());
                }
                // Settings are tuned by keys in the test that has a real terminal.
                Some(Task::Construct(_)) => outside.note(&lesson, page, true).unwrap(),
                _ => {}
            }
            study.press(Key::Enter);
        }
        assert!(study.was_read_to_the_end());
        assert_eq!(
            Progress::in_folder(&System, Some(folder.path().into())).describe(&lesson),
            "done",
            "{}",
            lesson.id
        );
    }
}

fn hammer(screen: &mut dyn Screen, random: &mut fastrand::Rng, presses: usize) {
    let typed = "\n\n\n??11rmHvtswG]lljj:\x1b\t名".chars().map(Key::typed);
    let keys: Vec<Key> =
        typed.chain([Key::PageDown, Key::PageUp, Key::Left, Key::Right, Key::Backspace]).collect();
    for _ in 0..testing::quick_or_thorough(presses / 4, presses) {
        screen.press(*random.choice(&keys).unwrap());
        shown(screen, "", (random.u16(30..150), random.u16(8..40)));
    }
}

#[test]
fn no_keys_at_any_size_crash_a_lesson_or_a_quiz() {
    let mut random = fastrand::Rng::with_seed(11);
    for lesson in lessons() {
        let folder = tempfile::tempdir().unwrap();
        let mut progress = Progress::in_folder(&System, Some(folder.path().into()));
        hammer(&mut Study::new(&lesson, &mut progress).unwrap(), &mut random, 250);
    }
    for recording in testing::files("samples").into_iter().map(testing::record) {
        hammer(&mut Quiz::new(App::new(&recording, 0)), &mut random, 100);
    }
}
