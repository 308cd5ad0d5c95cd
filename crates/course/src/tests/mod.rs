mod progress;

use phistep::System;
use phistep_driver::options;
use phistep_explain::Summary;
use phistep_ir::Type;
use phistep_steps::Cursor;
use phistep_testing as testing;

use crate::homework::Variant;
use crate::question::spelling::{self, Spelt};
use crate::*;

fn built_in() -> Vec<Lesson> {
    Lesson::all_in(&Folder::of_lessons(&System, &phistep::LESSONS))
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

fn lesson(name: &str) -> Lesson {
    built_in().into_iter().find(|it| it.folder.name()[3..] == *name).unwrap()
}

#[test]
fn every_lesson_passes_its_check_and_ends_with_a_task_a_recap_and_further_reading() {
    let index = Folder::of_lessons(&System, &phistep::LESSONS).read("README.md").unwrap();
    for lesson in built_in() {
        assert_eq!([check::problems(&lesson), check::doubts(&lesson)].concat(), [""; 0]);
        let [.., task, recap, reading] = &lesson.pages[..] else { panic!() };
        let sources =
            Vec::from_iter(reading.text.iter().map(|it| it.text.split(':').next().unwrap()));
        assert_eq!(
            (&*reading.title, sources),
            ("Further reading", vec!["Paper", "Textbook", "In LLVM"])
        );
        assert!(task.task.is_some() && recap.title == "Recap", "{}", lesson.id);
        let mark = if lesson.is_optional { " (optional)" } else { "" };
        let link = format!("[{}]({}/README.md){mark}\n", lesson.title, lesson.folder.name());
        let unit = index.text().split("\n## ").find(|it| it.contains(&link)).expect(&link);
        assert_eq!(unit.lines().next(), Some(&*lesson.unit));
    }
}

/// The check compares only bold figures with the compiler's results, so a number in plain prose would go unchecked.
#[test]
fn every_number_in_a_lesson_is_a_figure_or_code() {
    for lesson in built_in() {
        let (_further_reading, pages) = lesson.pages.split_last().unwrap();
        for paragraph in pages.iter().flat_map(|page| &page.text) {
            for (offset, _) in paragraph.text.match_indices(|it: char| it.is_ascii_digit()) {
                let is_marked = paragraph.emphases.iter().any(|it| it.0.contains(&offset));
                let before =
                    paragraph.text[..offset].trim_end_matches(|it: char| it.is_ascii_digit());
                assert!(is_marked || before.ends_with("LLVM "), "{}", paragraph.text);
            }
        }
    }
}

fn problems_of(readme: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("README.md"), readme).unwrap();
    std::fs::write(folder.path().join("count.rung"), "fn main() { for i in 0..8 { print(i); } }")
        .unwrap();
    match Lesson::all_in(&Folder::on_disk(&System, folder.path().into())).unwrap().remove(0) {
        Ok(lesson) => [check::problems(&lesson), check::doubts(&lesson)].concat().join("\n"),
        Err(why) => why,
    }
}

#[test]
fn the_check_finds_each_kind_of_mistake() {
    let manual = testing::file("docs/teaching.md");
    let good = manual.text().split("````").nth(1).unwrap().trim_start_matches("markdown\n");
    assert_eq!(problems_of(good), "");
    assert_eq!(problems_of(&format!("\u{feff}{}", good.replace('\n', "\r\n"))), "");
    for (old, new) in [
        ("The range of", "**Figure 3**: the range of"),
        ("changed %i.0", "changed i"),
        ("<!-- ", "<!--"),
    ] {
        assert_eq!(problems_of(&good.replace(old, new)), "", "{new}");
    }
    for claim in ["count sccp chagned = 0", "left mul in @mian = 0", "left @rung.end_lien = 0"] {
        let found = problems_of(&good.replace("claims = [", &format!("claims = [\"{claim}\", ")));
        assert!(
            found.contains(&format!(":7: \"{claim}\" counts nothing; did you mean")),
            "{found}"
        );
    }
    let predict = "[predict]\nevent = \"last sccp changed %i.0\"\nhint";
    let faults = [
        ("widens %i", "widens %j", "README.md:6: no step of count.rung is \"sccp widens %j\""),
        ("sccp widens", "scpp widens", "README.md:6: in \"scpp widens %i\": `scpp` is not"),
        ("sccp widens", "scpp widens", "did you mean `sccp`?"),
        (
            "sccp widens",
            "sccp widnes",
            "README.md:6: no step of count.rung is \"sccp widnes %i\"; did you mean `widens`?",
        ),
        ("widens %i", "widens %i in @mian", "did you mean `@main`?"),
        ("sccp widens", "fifth sccp widens", "it has only 1 step like that"),
        ("answer last", "answr last", "did you mean `answer`?"),
        (
            "answer last sccp grows %i",
            "state %i in @mian",
            "README.md:7: there is no function named \"@mian\"; did",
        ),
        ("`0..=2`", "`0..=5`", "README.md:10: the bold figure"),
        (
            "<!-- phistep\n[",
            "<!-- Phistep\n[",
            "README.md:14: this comment is not read; did you mean",
        ),
        (
            "<!-- phistep\nv",
            "<!-- phistpe\nv",
            "README.md:3: this comment is not read; did you mean",
        ),
        ("<!-- phistep\n[", "    <!-- phistep\n[", "README.md:14: these directions are indented"),
        (
            "<!-- phistep\n[",
            "Now: <!-- phistep\n[",
            "README.md:14: directions must start on a line",
        ),
        (
            "<!-- phistep\n[predict]\nevent = \"last sccp",
            "<!--phistep\n[predict]\nevent = \"last scp",
            "README.md:16: ",
        ),
        ("= 0..=2\"", "= 0..=3\"", "is false: the compiler says 0..=2"),
        ("`0..=2`", "`0..=5`", "the bold figure 0..=5 is not backed"),
        ("version = 1", "version = 2", "version 2 of the format"),
        (predict, "[predict]\nfigure = \"left mull\"\nhint", "`mull` is no opcode"),
        ("at =", "att =", "README.md:6: unknown field `att`"),
        ("\"count.rung", "\"../count.rung", "plain name"),
        ("## Your turn", "## Widening", "a heading of its own"),
        ("last sccp changed %i.0", "sccp settled", "nothing to predict"),
        (predict, "[construct]\ngoals = { a = \"clones = 0\" }\nhint", "done before anything"),
        (predict, "[construct]\ngoals = { a = \"clones = 1\" }\nhint", "the solution fails: a: 0"),
    ];
    for (old, new, expected) in faults {
        let found = problems_of(&good.replace(old, new));
        assert!(found.contains(expected), "{new}: {found}");
    }
}

#[test]
fn equal_spellings_are_equal_and_others_are_not() {
    let groups: [(u8, &[&str]); 11] = [
        (
            64,
            &[
                "5", "0x5", "0b101", "const 5", "5..=5", "[5, 6)", "[5,5]", " 5. ", "5..6", "+5",
                "five", "x == 5", "“5”",
            ],
        ),
        (
            64,
            &[
                "0..=9",
                "0..10",
                "[0, 10)",
                "range [0,9]",
                "0 to 9",
                "0-9",
                "0 ..= 9",
                "`0..=9`",
                "0 <= x < 10",
                "10>%x.1>=0",
                "x >= 0 and x < 10",
                "x in 0..10",
            ],
        ),
        (
            64,
            &[
                "MIN..=7",
                "< 8",
                "<=7",
                "..=7",
                "..8",
                "≤ 7",
                "i < 8",
                "8 > i",
                "-inf..=7",
                "(-∞, 7]",
                "-9223372036854775808..=7",
            ],
        ),
        (64, &["1..=MAX", "> 0", "1..", "[1, inf)", "not min..=0"]),
        (64, &["not 0", "!= 0", "≠ 0", "x != 0", "[1, 0)"]),
        (64, &["overdefined", "Overdefined", "anything", "MIN..=MAX"]),
        (64, &["unknown", "nothing"]),
        (64, &["0..=1", "0 or 1", "1,0", "{0, 1}"]),
        (8, &["-1", "255", "−1", "0xff"]),
        (1, &["true", "1", "not false"]),
        (1, &["false", "0", "not true"]),
    ];
    let read = |width, text| spelling::lattice_value(text, Type::Int(width)).unwrap();
    for (width, spellings) in groups {
        for (other_width, others) in groups {
            for text in spellings {
                assert_eq!(
                    read(width, text) == read(other_width, others[0]),
                    spellings == others,
                    "{text}"
                );
            }
        }
    }
    for text in [
        "", "top", "9..=0", "fife", "[1,", "256", "1e99", "max+1", "..=", "min-1", "> max", "x",
        "x <", "x < y",
    ] {
        assert!(spelling::lattice_value(text, Type::Int(8)).is_err(), "{text}");
    }
    assert_eq!(
        spelling::lattice_value("!= null", Type::Ptr),
        Ok(Spelt::Address("not null".into()))
    );
}

#[test]
fn every_question_of_a_quiz_takes_the_right_answer_and_no_other() {
    let mut asked = 0;
    for recording in testing::files("samples")
        .into_iter()
        .map(testing::record)
        .chain(testing::classical())
        .chain(testing::crowded())
    {
        let mut cursor = Cursor::new(&recording);
        while let Some(question) = Question::next_in_quiz(&cursor) {
            let right = question.right_answer();
            assert!(
                matches!(question.judge(&right), Feedback::Right(_)),
                "{}: {right}",
                question.prompt
            );
            for other in
                ["unknown", "overdefined", "101", "101..=103", "yes", "no", "none", "%nobody"]
            {
                let is_accepted = matches!(question.judge(other), Feedback::Right(_));
                let is_right = other == right.replace('⊤', "unknown").replace('⊥', "overdefined");
                assert_eq!(is_accepted, is_right, "{}: {other} for {right}", question.prompt);
            }
            assert!(question.stands_at < question.through);
            cursor.seek(question.through);
            asked += 1;
        }
    }
    assert!(asked > 1000, "{asked}");
}

/// Plays the solver, and returns the resulting recording. `choose` is given the number of waiting items, and picks
/// one by its position in the panes.
fn solve(recording: &Rc<Recording>, mut choose: impl FnMut(usize) -> usize) -> Rc<Recording> {
    let mut dialogue = Dialogue::solving(recording, None).unwrap();
    while let Some(prompt) = dialogue.prompt() {
        if prompt.starts_with("Pick") {
            let (mut waiting, before) = (Vec::new(), dialogue.numbered.clone());
            for item in dialogue.waiting() {
                waiting.extend(Some(item).filter(|it| !waiting.contains(it)));
            }
            let number = |item| 1 + before.iter().position(|it| it == item).unwrap();
            let places =
                waiting.iter().map(|it| prompt.find(&format!("`({})`", number(it))).unwrap());
            assert!(places.is_sorted(), "{prompt}");
            let pick = number(&waiting[choose(waiting.len())]).to_string();
            assert_eq!(dialogue.hear(&pick), Feedback::Picked);
            assert!(dialogue.numbered.starts_with(&before), "an item has been renumbered");
        } else {
            let answer = dialogue.right_answer();
            assert!(matches!(dialogue.hear(&answer), Feedback::Right(_)));
        }
    }
    assert!(dialogue.waiting().is_empty());
    dialogue.cursor().recording().clone()
}

#[test]
fn with_constants_alone_every_order_reaches_the_same_facts() {
    let mut random = fastrand::Rng::with_seed(3);
    for sample in ["optimism", "calls", "phis", "widening"] {
        for worklist in ["instructions", "values", "textbook"] {
            let flags = format!("--lattice constants --no-predicates --worklist {worklist}");
            let settings = options::with_flags(&Settings::classroom(), &flags).unwrap();
            let recording =
                compile(&System, &testing::file(&format!("samples/{sample}.rung")), &settings)
                    .unwrap();
            let solved = solve(&recording, |items| random.usize(..items));
            assert_eq!(Summary::of(&solved).facts, Summary::of(&recording).facts);
        }
    }
}

#[test]
fn in_whatever_order_a_student_visits_the_blocks_the_sets_are_the_same() {
    let mut random = fastrand::Rng::with_seed(4);
    for analysis in ["liveness", "reaching", "available", "constants"] {
        for order in ["round-robin", "fifo", "reverse-postorder"] {
            let flags = format!("--analysis {analysis} --order {order}");
            let recording = testing::record_with(testing::file("samples/dataflow.bril"), &flags);
            let solved =
                (0..4).map(|_| Summary::of(&solve(&recording, |items| random.usize(..items))));
            let solved: Vec<Summary> = solved.collect();
            assert!(solved.iter().all(|it| it.facts == Summary::of(&recording).facts), "{flags}");
            assert!(solved.iter().any(|it| it.visits != Summary::of(&recording).visits), "{flags}");
        }
    }
}

#[test]
fn a_set_may_be_typed_in_many_ways() {
    let question = |flags: &str, figure: &str| {
        let recording = testing::record_with(testing::file("samples/dataflow.bril"), flags);
        figure::Figure::try_from(figure.to_string()).unwrap().question(&recording, "").unwrap()
    };
    let cases = [
        (
            "liveness",
            "in start",
            &["a, b", "{b,a}", "a b", "a and b."][..],
            &["a", "a, b, i", "none"][..],
        ),
        ("liveness", "out done", &["none", "{}", "∅"], &["sum", "all"]),
        ("reaching", "gen add", &["sum@16", "{ sum@16 }"], &["sum@7"]),
        ("available", "in add", &["i<b, i < a"], &["i < b"]),
        ("constants", "in test", &["one=1", "one = 1, i = ⊥"], &["one = 2", "one = 1, i = 0"]),
        (
            "dominators",
            "dominators done",
            &["start test done", "%done, .test, start"],
            &["start, test"],
        ),
    ];
    for (analysis, figure, right, wrong) in cases {
        let question = question(&format!("--analysis {analysis}"), figure);
        for typed in right {
            assert!(matches!(question.judge(typed), Feedback::Right(_)), "{typed}");
        }
        for typed in wrong {
            assert!(matches!(question.judge(typed), Feedback::Wrong { .. }), "{typed}");
        }
        assert!(matches!(question.judge("nonesuch"), Feedback::Unreadable(_)));
    }
}

#[test]
fn with_ranges_the_students_order_decides() {
    let recording = testing::record(testing::file("lessons/19-worklist-order/loop.ll"));
    let fact = |run: Rc<Recording>| Summary::of(&run).facts[&("@f".into(), "%i".into())].clone();
    assert_eq!(fact(solve(&recording, |items| items - 1)), "overdefined");
    assert_eq!(fact(solve(&recording, |_| 0)), "0..=7");
}

#[test]
fn a_wrong_step_is_explained_and_goes_nowhere() {
    let recording = testing::record(testing::file("samples/constants.rung"));
    let mut dialogue = Dialogue::solving(&recording, None).unwrap();
    let mut reason = |typed| match dialogue.hear(typed) {
        Feedback::Wrong { reason, .. } => reason,
        other => format!("{other:?}"),
    };
    let replies = [
        ("if.then", "is not waiting"),
        ("entry", "Picked"),
        ("unknown", "does not mean that the value varies"),
        ("overdefined", "gives up too soon"),
        ("41", "allows 41, and nothing seen"),
        ("41 or 43", "a single range, with no holes"),
        ("42..=43", "allows 43, and nothing seen"),
        ("bottom", "Books disagree"),
        ("42", "Right"),
        ("true", "Right"),
        ("42", "Right"),
        ("both", "if.else does not belong"),
        ("none", "A block is missing"),
        ("if.then", "Right"),
    ];
    for (typed, expected) in replies {
        let said = reason(typed);
        assert!(said.contains(expected), "{typed}: {said}");
    }
}

#[test]
fn answers_in_a_students_own_words_get_the_true_reason() {
    let replies = [
        ("control-flow", "Dominance", "If.End", "Right"),
        ("control-flow", "Dominance", "the if.end block", "Right"),
        ("control-flow", "Dominance", "only if.end", "Right"),
        ("control-flow", "Dominance", "if.edn", "did you mean `if.end`?"),
        ("control-flow", "Dominance", "the", "Name the blocks"),
        ("control-flow", "The frontier", "if.end", "every path to it goes through while.body"),
        ("control-flow", "The frontier", "while.end", "does not dominate any of its predecessors"),
        ("control-flow", "Round the loop", "itself", "Right"),
        ("ssa", "After the loop", "%sum.next", "does not dominate this one"),
        ("ssa", "The name a load gets", "0", "a definition nearer to this use is above it"),
        ("ssa", "Filling the phi", "sum next", "Right"),
        ("parallel-phis", "Breaking the cycle", "three", "Right"),
        ("lattice", "Merging", "4 or 8", "no holes"),
        ("lattice", "Merging", "5..=8", "leaves out values that the operands allow."),
        ("optimism", "The optimist", "one", "Right"),
        ("predicates", "Leaving the inner test", "%x.1", "so it is popped first"),
        ("predicates", "Leaving the inner test", "x", "here one does"),
        ("predicates", "Leaving both", "%x.0", "so it is popped first"),
        ("predicates", "Leaving both", "itself", "Right"),
        ("predicates", "What the solver makes of it", "0 <= x < 10", "Right"),
        ("widening", "What is left in the body", "i < 8", "Right"),
        ("widening", "What is left in the body", "-inf..7", "Right"),
        ("widening", "What is left in the body", "MIN..7", "excludes its upper end"),
        ("switches", "Holes", "none", "Right"),
        ("asking-why", "A better guess", "0..=3", "It jumps"),
    ];
    for (name, title, typed, expected) in replies {
        let lesson = lesson(name);
        let page = lesson.pages.iter().find(|it| it.id == title).unwrap();
        let said =
            format!("{:?}", page.dialogue(&page.record().unwrap()).unwrap().unwrap().hear(typed));
        assert!(said.contains(expected), "{title}: {typed}: {said}");
    }
}

#[test]
fn a_construction_cannot_be_won_by_changing_what_the_program_does() {
    let lesson = lesson("widening");
    let page = lesson.tasks().last().unwrap();
    let (Some(Task::Construct(task)), given) = (&page.task, page.record().unwrap()) else {
        panic!()
    };
    let cheats = [
        ("XS[i] *", "XS[0] *", "", "where it should print"),
        ("print(XS[i] * scale);", "assume(i == 0); print(XS[i] * scale);", "", "it prints nothing"),
        ("let scale = read();", "let scale = 3;", "", "where it should print"),
        ("let scale = read();", "let scale = read(); while true {}", "", "stopped after"),
        ("fn main", "fn main", "--widen 20", "--widen must stay as given"),
        ("fn main", "pub fn other", "", "no `main`"),
    ];
    for (old, new, flags, expected) in cheats {
        let source = Source::new("task.rung", given.source.text().replace(old, new));
        let attempt =
            compile(&System, &source, &options::with_flags(&given.settings, flags).unwrap())
                .unwrap();
        let findings = lesson.examiner(task, &given).judge(&attempt);
        assert!(findings.iter().any(|it| !it.holds && it.text.contains(expected)), "{new}");
    }
}

#[test]
fn the_task_on_the_lattice_is_not_done_by_typing_the_product() {
    let lesson = lesson("lattice");
    let page = lesson.tasks().last().unwrap();
    let (Some(Task::Construct(task)), given) = (&page.task, page.record().unwrap()) else {
        panic!()
    };
    let source = Source::new("task.rung", given.source.text().replace("width * height", "12"));
    let findings =
        lesson.examiner(task, &given).judge(&compile(&System, &source, &given.settings).unwrap());
    assert!(
        findings
            .iter()
            .any(|it| !it.holds && it.text.starts_with("multiplications in your source"))
    );
}

#[test]
fn a_construction_that_fills_memory_for_ever_is_stopped_soon() {
    let lesson = lesson("widening");
    let page = lesson.tasks().last().unwrap();
    let (Some(Task::Construct(task)), given) = (&page.task, page.record().unwrap()) else {
        panic!()
    };
    let source = Source::new("task.rung", testing::file("tests/real/large-fill.rung").text());
    let findings =
        lesson.examiner(task, &given).judge(&compile(&System, &source, &given.settings).unwrap());
    assert!(findings.iter().any(|it| !it.holds && it.text.contains("as much work as")));
}

#[test]
fn each_student_has_a_variant_of_their_own_which_never_changes() {
    let handout = |id: &str| {
        Variant::new(&Folder::of_homework(&System, &phistep::LESSONS), "", id)
            .unwrap()
            .handout()
            .unwrap()
    };
    let programs: std::collections::BTreeSet<String> =
        (0..40).map(|id| handout(&id.to_string())["division.rung"].clone()).collect();
    assert_eq!(programs.len(), 40);
    let text: String =
        handout("s100").iter().map(|(name, text)| format!("==> {name}\n{text}")).collect();
    let folder = testing::in_project("snapshots/homework");
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("s100", text);
    });
}

#[test]
fn the_dice_are_splitmix64_seeded_by_fnv_1a() {
    // The expected value was computed independently, from the definitions of the two algorithms.
    assert_eq!(dice::Dice::new(&["a", "b"]).below(u64::MAX), 15971403375001154985);
}
