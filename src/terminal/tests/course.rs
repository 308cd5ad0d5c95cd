//! Lessons and the quiz.

use phistep_app::course::{Quiz, Study};
use phistep_app::{Key, Session, glossary};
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
        let [progress, outside] =
            [(); 2].map(|()| Progress::in_folder(&System, Some(folder.path().into())));
        let mut study = Study::new(&lesson, &progress).unwrap();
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
                // A task that changes settings is played with keys in the test that has a real terminal.
                Some(Task::Construct(_)) => outside.note(&lesson, page, true).unwrap(),
                _ => {}
            }
            hit(&mut study, Key::Enter);
            assert_eq!(study.take_finished(), page.id == lesson.pages.last().unwrap().id);
        }
        assert_eq!(
            Progress::in_folder(&System, Some(folder.path().into())).describe(&lesson),
            "done",
            "{}",
            lesson.id
        );
    }
}

fn lesson(name: &str) -> Lesson {
    lessons().find(|it| it.folder.name()[3..] == *name).unwrap()
}

fn tour() -> Lesson {
    Lesson::load(Folder::of_tour(&System, &crate::LESSONS)).unwrap()
}

#[test]
fn the_tour_is_true_fits_80_by_24_and_shows_the_three_algorithms() {
    let tour = tour();
    assert_eq!([phistep_course::check::problems(&tour), unseen(&tour)].concat(), [""; 0]);
    let (mut study, mut screens) = (Study::preview(&tour, 0).unwrap(), Vec::new());
    while !study.is_done() {
        screens.push(shown(&mut study, "", (80, 24)));
        hit(&mut study, Key::Enter);
    }
    assert_eq!(screens.len(), 20);
    assert!(screens.iter().all(|it| !it.contains("↓ more")));
    let first_with = |pane| screens.iter().position(|it| it.contains(pane)).expect(pane);
    assert!(
        ["┌ Rename stack", "┌ Instruction worklist", "┌ Cost model"].map(first_with).is_sorted()
    );
}

/// The picture shows three pages of the tour in turn, for six seconds each.
#[test]
fn the_readmes_picture_is_of_the_tour_as_it_is() {
    let (tour, mut frames) = (tour(), String::new());
    let titles = ["The use is renamed", "The change propagates", "The cost model"];
    for (title, delay) in titles.into_iter().zip([0, 6, 12]) {
        let still = picture::capture(&mut page(&tour, title), "", SMALL, Look::default());
        let still = picture::svg(&still, picture::Background::Dark);
        frames += &format!(
            "<g style=\"animation: turn 18s step-end {}s infinite\">\n{still}</g>\n",
            delay - 18
        );
    }
    let opening = frames.lines().nth(1).unwrap();
    let style = "<style>@keyframes turn { 0% { opacity: 1 } 33.4%, 100% { opacity: 0 } }</style>";
    let (path, picture) =
        (testing::in_project("docs/screen.svg"), format!("{opening}\n{style}\n{frames}</svg>\n"));
    if std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        std::fs::write(&path, &picture).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == picture,
        "run this test with INSTA_UPDATE=always"
    );
}

#[test]
fn every_term_that_a_lesson_introduces_is_in_the_glossary() {
    let mut terms = Vec::new();
    for page in lessons().chain([tour()]).flat_map(|lesson| lesson.pages) {
        for paragraph in page.text {
            let italics = paragraph.emphases.iter().filter(|it| it.1 == Emphasis::Term);
            terms.extend(italics.map(|it| paragraph.text[it.0.clone()].to_string()));
        }
    }
    assert!(terms.len() > 100);
    terms.retain(|term| glossary::entry_for(term).is_none());
    assert_eq!(terms, [""; 0]);
}

#[test]
fn a_term_in_a_lesson_leads_to_its_entry_by_a_key_or_a_click() {
    let lesson = lesson("control-flow");
    let mut study = page(&lesson, "The dominator tree");
    let listed = shown(&mut study, "d", (80, 24));
    assert!(
        listed.contains("immediate dominator: The closest block") && listed.contains("getIDom"),
        "{listed}"
    );
    assert!(shown(&mut study, "licm", (80, 24)).contains("▶loop-invariant code motion (LICM)"));
    let text = shown(&mut study, "\x1b", (80, 24));
    let (y, line) = text.lines().enumerate().find(|(_, line)| line.contains("join point")).unwrap();
    let x = line[..line.find("join point").unwrap()].chars().count();
    send(&mut study, Input::Click((x as u16 + 2, y as u16).into()), (80, 24));
    assert!(shown(&mut study, "", (80, 24)).contains("▶join point: A block with more than one"));
}

fn page<'a>(lesson: &'a Lesson, title: &str) -> Study<'a> {
    Study::preview(lesson, lesson.pages.iter().position(|it| it.id == title).unwrap()).unwrap()
}

#[test]
fn what_a_page_mentions_is_visible() {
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
fn a_question_shows_its_own_cost_model_and_a_copy_its_predicate() {
    let screen = shown(&mut page(&lesson("inlining"), "The call that matters"), "", (80, 24));
    assert!(
        screen.contains("callee's body") && !screen.contains("FAIL") && !screen.contains("pass"),
        "{screen}"
    );
    assert!(screen.contains("┌ @main") && screen.contains("│ @step  "), "{screen}");
    let screen =
        shown(&mut page(&lesson("predicates"), "What the solver makes of it"), "", (80, 24));
    assert!(screen.contains("(< 10)") && screen.contains("(>= 0)"), "{screen}");
    let screen = shown(&mut page(&lesson("specialization"), "Time"), "", (80, 24));
    assert!(screen.contains("bonus 0 of 34") && screen.contains("optional"), "{screen}");
    let wide = shown(&mut page(&lesson("ssa"), "Renaming"), "", (160, 48));
    assert!(wide.contains("┌ sum.rung") && wide.contains("┌ @main"), "{wide}");
}

#[test]
fn a_student_can_look_around_and_feedback_leaves_the_text() {
    let lesson = lesson("lattice");
    let mut study = page(&lesson, "Merging");
    let mut after = |keys| shown(&mut study, keys, (80, 24));
    assert!(after("v").contains("back edge") && after("]").contains("> _"));
    let corrected = after("5\n");
    assert!(
        corrected.contains("Not right. ") && corrected.contains("A phi merges the values"),
        "{corrected}"
    );
    assert!(!after("\x1b").contains("Not right. "));
    assert!(after("4..\x1b?").contains("Help"));
    assert!(after("\x1bhh").contains("back to the question"));
    assert!(after("\n=8\n").contains("Right."));
}

#[test]
fn a_lesson_says_what_is_still_open_and_a_quiz_what_was_wrong() {
    let recap = shown(&mut page(&lesson("control-flow"), "Further reading"), "", (80, 24));
    assert!(recap.contains("Still open: 4 tasks, on pages 5, 7, 8 and 9."), "{recap}");
    let theirs = Lesson::all_in(&Folder::on_disk(&System, "tests/released/course".into()));
    let theirs = theirs.unwrap().remove(0).unwrap();
    let mut study = Study::preview(&theirs, theirs.pages.len() - 1).unwrap();
    assert!(shown(&mut study, "\n", (80, 24)).contains("Enter leaves anyway") && !study.is_done());
    hit(&mut study, Key::Enter);
    assert!(study.is_done());

    let recording = testing::record(testing::file("samples/phis.rung"));
    let mut quiz = Quiz::new(Session::new(&recording, recording.runs[1].1.start));
    shown(&mut quiz, "\nentry\n?", (80, 24));
    assert!(
        quiz.summary().starts_with("0 of 1 right") && quiz.summary().contains("You said entry.")
    );
    let review = shown(&mut quiz, "G\n", (80, 24));
    assert!(review.contains("Your mistakes") && review.contains("You said entry."), "{review}");
}

/// The header is not checked, because it names passes that have not been introduced yet.
#[test]
fn a_word_is_explained_by_the_time_that_it_is_on_the_screen() {
    let mut unexplained = vec![
        "phi",
        "visit",
        "worklist",
        "range extension",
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
        "cost model",
    ];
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
        let progress = Progress::in_folder(&System, Some(folder.path().into()));
        hammer(&mut Study::new(&lesson, &progress).unwrap(), &mut random, 250);
    }
    for recording in testing::files("samples").into_iter().map(testing::record) {
        hammer(&mut Quiz::new(Session::new(&recording, 0)), &mut random, 100);
    }
}
