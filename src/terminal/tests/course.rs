//! Lessons and the quiz.

use phistep_app::course::{Quiz, Study};
use phistep_app::{Key, Session};
use phistep_course::{Emphasis, Folder, Lesson, Progress, Task};
use phistep_testing as testing;

use super::*;
use crate::cli::System;
use crate::terminal::evidence::{self, unseen};

fn shown(screen: &mut dyn App, keys: &str, size: (u16, u16)) -> String {
    after(screen, keys, size, Look::default())
}

fn lessons() -> impl Iterator<Item = Lesson> {
    Lesson::all_in(&Folder::of_lessons(&System, &crate::LESSONS))
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
}

#[test]
fn every_lesson_is_played_to_the_end_and_each_page_fits_80_by_24() {
    let squeezed = |text: &str| text.replace([' ', '\n'], "");
    for lesson in lessons() {
        let folder = tempfile::tempdir().unwrap();
        let [mut progress, mut outside] =
            [(); 2].map(|()| Progress::in_folder(&System, Some(folder.path().into())));
        let mut study = Study::new(&lesson, &mut progress).unwrap();
        let mut met = Vec::new();
        for page in &lesson.pages {
            let mut screen = shown(&mut study, "", (80, 24));
            if !met.contains(&page.program.name()) && !page.program.name().ends_with(".ll") {
                assert!(screen.contains(&format!("┌ {} ─", page.program.name())), "{screen}");
                met.push(page.program.name());
            }
            if screen.contains("Read it, and then press Enter") {
                screen = shown(&mut study, "\n", (80, 24));
            }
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
            hit(&mut study, Key::Enter);
            assert_eq!(study.was_read_to_the_end(), page.title == "Recap");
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

fn page<'a>(lesson: &'a Lesson, title: &str) -> Study<'a> {
    Study::preview(lesson, lesson.pages.iter().position(|it| it.title == title).unwrap()).unwrap()
}

#[test]
fn what_a_page_names_is_in_sight() {
    assert_eq!(lessons().flat_map(|lesson| unseen(&lesson)).collect::<Vec<_>>(), [""; 0]);

    let folder = tempfile::tempdir().unwrap();
    let lets: String = (0..30).map(|it| format!("let a{it} = read();\n")).collect();
    std::fs::write(
        folder.path().join("a.rung"),
        format!("fn main() {{\n{lets}}}\npub fn f() {{ let b = read(); }}"),
    )
    .unwrap();
    let problems = |names: &str| {
        let text = format!(
            "# T\n<!-- phistep\nprogram = 'a.rung'\nat = 'sccp changed %a0'\n-->\n\nSee {names}."
        );
        std::fs::write(folder.path().join("README.md"), text).unwrap();
        unseen(
            &Lesson::all_in(&Folder::on_disk(&System, folder.path().into()))
                .unwrap()
                .remove(0)
                .unwrap(),
        )
    };
    assert_eq!(problems("`%a1`, `%a15` and `%a29`"), [""; 0]);
    assert!(problems("`%b`")[0].contains("README.md:1: %b cannot be seen at 80x24"));
    let all: String = (0..30).map(|it| format!("`%a{it}` ")).collect();
    assert!(problems(&all)[0].contains("%a29 cannot be seen"));
}

#[test]
fn a_quiz_shows_the_evidence_for_each_question() {
    let mut asked = 0;
    for sample in ["phis", "optimism", "predicates", "widening", "swap", "bounds", "ledger"] {
        let recording = testing::record(testing::file(&format!("samples/{sample}.rung")));
        let mut quiz = Quiz::new(Session::new(&recording, 0));
        while shown(&mut quiz, "\n", (80, 24)).contains("? show me") {
            let hidden = evidence::hidden(&quiz, quiz.evidence());
            assert_eq!(hidden, [""; 0], "{}", shown(&mut quiz, "", (80, 24)));
            hit(&mut quiz, Key::Char('?'));
            asked += 1;
        }
    }
    assert!(asked > 200, "{asked}");
}

#[test]
fn a_question_shows_its_own_ledger_and_a_copy_its_predicate() {
    let all: Vec<Lesson> = lessons().collect();
    let screen = shown(&mut page(&all[17], "The call that matters"), "", (80, 24));
    assert!(
        screen.contains("its body") && !screen.contains("FAIL") && !screen.contains("pass"),
        "{screen}"
    );
    assert!(screen.contains("┌ @main") && screen.contains("│ @step  "), "{screen}");
    let screen = shown(&mut page(&all[7], "What the solver makes of it"), "", (80, 24));
    assert!(screen.contains("(< 10)") && screen.contains("(>= 0)"), "{screen}");
    let screen = shown(&mut page(&all[11], "Time"), "", (80, 24));
    assert!(screen.contains("no short cut"), "{screen}");
    let wide = shown(&mut page(&all[1], "Renaming"), "", (160, 48));
    assert!(wide.contains("┌ sum.rung") && wide.contains("┌ @main"), "{wide}");
}

#[test]
fn a_student_can_look_around_and_feedback_leaves_the_text() {
    let all: Vec<Lesson> = lessons().collect();
    let mut study = page(&all[3], "Merging");
    let mut after = |keys| shown(&mut study, keys, (80, 24));
    assert!(after("v").contains("back edge") && after("]").contains("> _"));
    let corrected = after("5\n");
    assert!(
        corrected.contains("Not right. ") && corrected.contains("A phi merges the states"),
        "{corrected}"
    );
    assert!(!after("\x1b").contains("Not right. "));
    assert!(after("4..\x1b?").contains("Help"));
    assert!(after("\x1bhh").contains("back to the question"));
    assert!(after("\n=8\n").contains("Right."));
}

#[test]
fn a_lesson_says_what_is_still_open_and_a_quiz_what_was_wrong() {
    let all: Vec<Lesson> = lessons().collect();
    let recap = shown(&mut page(&all[0], "Recap"), "", (80, 24));
    assert!(recap.contains("Still open: 4 tasks, on pages 4, 6, 7 and 8."), "{recap}");
    let theirs = Lesson::all_in(&Folder::on_disk(&System, "tests/released/course".into()));
    let theirs = theirs.unwrap().remove(0).unwrap();
    let mut study = Study::preview(&theirs, theirs.pages.len() - 1).unwrap();
    assert!(shown(&mut study, "\n", (80, 24)).contains("Enter leaves anyway") && !study.is_done());
    hit(&mut study, Key::Enter);
    assert!(study.is_done());

    let recording = testing::record(testing::file("samples/phis.rung"));
    let mut quiz = Quiz::new(Session::new(&recording, 0));
    shown(&mut quiz, "\nentry\n?", (80, 24));
    assert!(
        quiz.summary().starts_with("0 of 1 right") && quiz.summary().contains("You said entry.")
    );
    let review = shown(&mut quiz, "G\n", (80, 24));
    assert!(review.contains("Your mistakes") && review.contains("You said entry."), "{review}");
}

/// The header is left out: it names the passes to come.
#[test]
fn a_word_is_explained_by_the_time_that_it_is_on_the_screen() {
    let mut unexplained = vec![
        "phi",
        "visit",
        "worklist",
        "growth counter",
        "ssa",
        "dominat",
        "frontier",
        "lattice",
        "predicate",
        "widen",
        "clone",
        "spill",
        "overdefined",
        "executable",
        "feasible",
        "candidate",
        "ledger",
    ];
    let glossary = format!("{:?}", phistep_app::glossary::GLOSSARY).to_lowercase();
    assert!(
        unexplained
            .iter()
            .all(|word| glossary.contains(&format!("(\"{}", word.replace("dominat", "dominan"))))
    );
    let mut early = Vec::new();
    for lesson in lessons() {
        for (number, page) in lesson.pages.iter().enumerate() {
            for paragraph in &page.text {
                let terms = paragraph.emphases.iter().filter(|it| it.1 == Emphasis::Term);
                let terms: String =
                    terms.map(|it| paragraph.text[it.0.clone()].to_lowercase() + " ").collect();
                unexplained.retain(|word| !terms.contains(word));
            }
            let screen =
                shown(&mut Study::preview(&lesson, number).unwrap(), "", (80, 24)).to_lowercase();
            let (_, body) = screen.split_once('\n').unwrap();
            let body = body.replace(&lesson.title.to_lowercase(), "").replace("phistep", "");
            let used = unexplained.iter().filter(|word| body.contains(&format!(" {word}")));
            early.extend(used.map(|word| format!("{word} on {}: {}", lesson.id, page.title)));
        }
    }
    assert_eq!((early, unexplained), (vec![], vec![]));
}

fn hammer(screen: &mut dyn App, random: &mut fastrand::Rng, presses: usize) {
    let typed = "\n\n\n??11rmHvtswG]lljj:\x1b\t名".chars().map(Key::typed);
    let keys: Vec<Key> =
        typed.chain([Key::PageDown, Key::PageUp, Key::Left, Key::Right, Key::Backspace]).collect();
    for _ in 0..testing::quick_or_thorough(presses / 4, presses) {
        let size = (random.u16(30..150), random.u16(8..40));
        send(screen, Input::Key(*random.choice(&keys).unwrap()), size);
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
        hammer(&mut Quiz::new(Session::new(&recording, 0)), &mut random, 100);
    }
}
