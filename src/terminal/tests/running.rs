//! The stepper on a running program.

use phistep_app::{Action, Session};
use phistep_ir::Source;
use phistep_steps::pane::Room;
use phistep_testing as testing;
use ratatui::layout::Position;

use super::stepper::press;
use super::*;

const FACTORIAL: &str = "lessons/35-stack-frames/fact.rung";

/// A session at the first step of `lower`, with an input.
fn session(path: &str, flags: &str) -> Session {
    let mut session = Session::new(&testing::record_with(testing::file(path), flags), 0);
    session.input = (path == FACTORIAL).then(|| "3".into());
    session
}

#[test]
fn screens() {
    let shots = [
        ("run-memory", "samples/sort.rung", "", "x/store %item\n"),
        ("run-facts", "lessons/18-facts-and-runs/dice.rung", "", "x]i2\n/phi\n"),
        ("run-graph", "samples/swap.rung", "", "x]/phi\n/\nv"),
        ("run-frames", FACTORIAL, "", "Gx/call fact\n/\n/\n/subq\n"),
        ("run-locals", FACTORIAL, "-O0", "Gx/call fact\n/\n/cmpq\n"),
        ("run-spills", "samples/spills.rung", "", "Gx/call rung.print_int\n"),
        ("run-line-counts", "samples/swap.rung", "", "xvvv"),
        ("run-instruction-counts", FACTORIAL, "", "x]/ret\nvvvv"),
    ];
    for (name, path, flags, keys) in shots {
        let mut app = session(path, flags);
        let small = press(&mut app, keys);
        let plain = after(&mut app, "", SMALL, Look { ascii: true, colourless: true });
        assert!(
            plain.is_ascii() && plain.matches('?').count() == small.matches('?').count(),
            "{plain}"
        );
        let text = [small, after(&mut app, "", (160, 48), Look::default())].join("\n");
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots/screens");
        insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

#[test]
fn x_runs_the_stage_of_the_pass_and_comes_back_to_the_same_step() {
    let mut app = session("samples/inlining.rung", "");
    for (pass, stage) in [
        ("lower", "lowered"),
        ("mem2reg", "ssa"),
        ("sccp", "predicates"),
        ("rewrite", "sccp"),
        ("inline", "opt"),
        ("codegen", "asm"),
    ] {
        let before = press(&mut app, &format!("/{pass}\n"));
        assert!(press(&mut app, "xll").contains(&format!("[{stage}]")), "{pass}");
        assert_eq!(press(&mut app, "x"), before);
    }
    press(&mut app, "x");
    send(&mut app, Input::Click(Position::new(3, 0)), SMALL);
    assert!(press(&mut app, "").contains("[lowered]"));
}

#[test]
fn a_breakpoint_on_a_line_is_hit_in_both_directions_and_at_the_next_stage() {
    let mut app = session(FACTORIAL, "");
    // Line 5 has the recursive call.
    press(&mut app, "xvvkkkbvvv");
    assert!(press(&mut app, "c").contains("@fact(3)") && !press(&mut app, "").contains("@fact(2)"));
    let second = press(&mut app, "c");
    assert!(second.contains("@fact(2)") && second.contains(" 5 │ n * fact(n - 1)"), "{second}");
    assert!(press(&mut app, "c").contains("No breakpoint is hit"));
    assert_eq!(press(&mut app, "GC"), second);
    assert!(press(&mut app, "]]]]]c").contains(" 5 │ n * fact(n - 1)"));
}

#[test]
fn another_input_or_other_settings_start_the_run_again() {
    let mut app = session(FACTORIAL, "");
    assert!(press(&mut app, "GxG").contains("│  6 "));
    assert!(press(&mut app, "i5\nG").contains("│  120 "));
    let steps = app.step_count();
    assert!(press(&mut app, "tOh\x1bG").contains("│  120 ") && app.step_count() > steps);
    assert!(press(&mut app, "ifive\nG").contains("bad input to read"));
}

#[test]
fn a_program_that_cannot_run_says_why_and_the_steps_stay() {
    let mut app = Session::new(&testing::record(Source::new("a.rung", "pub fn f() {}")), 0);
    let shown = press(&mut app, "x");
    assert!(
        shown.contains("It cannot run: the program has no `main`") && shown.contains("[lower]"),
        "{shown}"
    );

    let mut app = session("samples/dataflow.bril", "");
    assert!(press(&mut app, "xi\n").contains("It cannot run") && app.input.is_none());
}

#[test]
fn the_glossary_starts_with_the_instruction_that_has_run() {
    let shown = press(&mut session(FACTORIAL, ""), "Gx/imul\nd");
    assert!(shown.contains("▶imul, mul: Multiplies."), "{shown}");
}

#[test]
fn what_a_program_prints_cannot_reach_the_terminal_as_a_command() {
    let source = Source::new("a.rung", "fn main() { print(\"\x1b[31m\u{9b}\"); }");
    let mut app = Session::new(&testing::record(source), 0);
    for keys in ["x", "l", "l", "G", "]]]]]G"] {
        assert!(!press(&mut app, keys).contains(|it: char| it.is_control() && it != '\n'));
    }
}

#[test]
fn no_keys_at_any_size_crash_a_run_and_each_sentence_is_whole() {
    let mut random = fastrand::Rng::with_seed(11);
    let keys: Vec<char> = "vvbcCw..,,llllllhhnnN]][gG\t\tjjk\x1b".chars().collect();
    let squeezed = |text: &str| text.replace([' ', '\n'], "");
    for recording in testing::programs(1).map(testing::record) {
        let mut app = Session::new(&recording, 0);
        press(&mut app, "x");
        // A long run is compiled and run again at each change of stage.
        if app.running.is_none() || app.step_count() > 100_000 {
            continue;
        }
        for _ in 0..testing::quick_or_thorough(25, 200) {
            let size = (random.u16(40..200), random.u16(12..50));
            match random.u8(..10) {
                0 => send(
                    &mut app,
                    Input::Click(Position::new(random.u16(..100), random.u16(..30))),
                    size,
                ),
                _ => app.act(
                    Action::Press(Key::typed(*random.choice(&keys).unwrap())),
                    Room::new(size.0.into(), size.1.into()),
                ),
            }
            after(&mut app, "", size, Look::default());
            let shown = press(&mut app, "");
            let view = app.view(Room::SMALL);
            let sentence = view.step.iter().flat_map(|step| &step.sentence[0].text);
            let sentence = String::from_iter(sentence.map(|span| &*span.text));
            assert!(
                !view.dialogs.is_empty() || squeezed(&shown).contains(&squeezed(&sentence)),
                "{shown}"
            );
        }
    }
}

#[test]
fn no_view_or_question_fails_while_the_ir_is_incomplete() {
    for source in
        ["samples/bounds.rung", "samples/switch.rung", "samples/structs.rung"].map(testing::file)
    {
        let recording = testing::record(source);
        for index in recording.runs[0].1.clone().step_by(testing::quick_or_thorough(3, 1)) {
            let mut app = Session::new(&recording, index);
            for keys in
                ["v", "j", "v", "v", "v", "v", "w", "\x1b", "jju", "\x1b", "\tjw", "\x1bf\n"]
            {
                press(&mut app, keys);
            }
        }
    }
}
