//! A program behaves the same at every stage, and each stage depends only on the printed IR of the one before.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::{
    ALL_ON_IR, IR_STAGES, Program, assert_same_text, check_all, phistep, quick_or_thorough,
    rung_programs,
};

#[test]
fn every_stage_and_the_executable_behave_alike() {
    let ran_to_the_end = check_all(rung_programs(quick_or_thorough(20, 200)), |program| {
        let reference = program.interpret("lowered", &[]);
        assert!(
            reference.stderr.is_empty() || reference.stderr.starts_with("trap: "),
            "{}",
            reference.stderr
        );
        program.expected.iter().for_each(|expected| assert_eq!(&reference, expected));
        for stage in &IR_STAGES[1..] {
            assert_eq!(program.interpret(stage, &[]), reference, "at {stage}");
        }
        assert_eq!(program.run_machine_code(&[]), reference, "natively");
        reference.stderr.is_empty()
    });
    let finished = ran_to_the_end.iter().filter(|&&finished| finished).count();
    assert!(finished * 2 > ran_to_the_end.len(), "most programs trap early, and so test little");
}

/// Every combination of one choice from each row.
fn combinations(rows: &[&[&'static str]]) -> Vec<Vec<&'static str>> {
    rows.iter().fold(vec![Vec::new()], |all, row| {
        all.iter()
            .flat_map(|so_far| {
                row.iter()
                    .map(|choice| so_far.iter().copied().chain(choice.split_whitespace()).collect())
            })
            .collect()
    })
}

#[test]
fn no_combination_of_settings_changes_what_a_program_does() {
    let all = combinations(&[
        &["", "--lattice constants"],
        &["", "--worklist values", "--worklist textbook"],
        &["", "--widen 0", "--widen 40"],
        &["", "--pessimistic"],
        &["", "--no-predicates"],
        &["", "--no-interprocedural"],
        &["", "--no-specialize", "--force-specialization --funcspec-on-address"],
    ]);
    let others = combinations(&[&[
        "--preset textbook",
        "--preset llvm --skip simplify-cfg,dead-code",
        "--preset sharp",
        "--preset sharp --worklist textbook --specialize-ranges",
        "--widen-to-bounds --widen 0",
        "--known-bits --implied-comparisons --no-predicates",
        "--skip sccp",
        "--skip mem2reg",
        "--specialize-ranges",
        "--specialize-ranges --skip inline,sccp#2",
        "--inline-threshold 2000 --skip simplify-cfg#2",
        "--funcspec-for-literal-constant=false",
    ]]);
    // Each program takes the next few combinations, so that all of them are covered.
    let turn = AtomicUsize::new(0);
    check_all(rung_programs(quick_or_thorough(3, 100)), |program| {
        let reference = program.interpret("lowered", &[]);
        let own = (0..12).map(|_| &all[turn.fetch_add(7, Ordering::Relaxed) % all.len()]);
        for settings in own.chain(&others) {
            assert_eq!(program.interpret("opt", settings), reference, "with {settings:?}");
        }
        assert!(program.run_machine_code(&others[1]) == reference, "natively, untidied");
    });
    assert!(turn.into_inner() / 7 >= all.len() && !all.len().is_multiple_of(7));
}

#[test]
fn with_constants_alone_every_worklist_reaches_the_same_facts() {
    check_all(rung_programs(quick_or_thorough(15, 150)), |program| {
        let facts = |worklist| {
            program.ask(&[
                "facts",
                "--lattice",
                "constants",
                "--no-predicates",
                "--worklist",
                worklist,
            ])
        };
        assert_same_text(&facts("instructions"), &facts("values"), "instructions, then values");
        assert_same_text(&facts("instructions"), &facts("textbook"), "instructions, then textbook");
    });
}

/// Strips the comments that quote the source, since printed IR does not keep the source.
fn without_comments(assembly: &str) -> String {
    assembly.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#')).collect()
}

pub fn check_reading_back(program: &Program) {
    let from_text = |text: &str, arguments: &[&str]| {
        phistep(&[arguments, &["-", "--language", "ll"]].concat(), text).ok()
    };
    // The preset overrides any settings that a sample states, which its IR would not have.
    let emit = |stage| without_comments(&program.ask(&["emit", stage, "--preset=classroom"]));
    let stages: BTreeMap<&str, String> =
        IR_STAGES.into_iter().chain(["asm"]).map(|stage| (stage, emit(stage))).collect();
    // A stage that is read back skips the passes that produced it, since they have already run.
    let resumptions: [(&str, &[&str], &[&str]); 4] = [
        ("lowered", &[], &["lowered", "ssa", "asm"]),
        ("ssa", &[], &["ssa", "predicates", "sccp", "asm"]),
        ("sccp", &["--skip", "mem2reg,sccp"], &["lowered", "opt", "asm"]),
        ("opt", &["--skip", &ALL_ON_IR], &["lowered", "asm"]),
    ];
    for (stage, skipped, later) in resumptions {
        let printed = &stages[stage];
        for &next in later {
            let resumed =
                without_comments(&from_text(printed, &[&["emit", next], skipped].concat()));
            let expected = if next == "lowered" { printed } else { &stages[next] };
            assert_same_text(expected, &resumed, &format!("{next}, from {stage} read back"));
        }
    }
    from_text(&stages["predicates"], &["emit", "lowered"]);
}

#[test]
fn a_stage_that_is_read_back_gives_the_same_later_stages() {
    check_all(rung_programs(quick_or_thorough(5, 100)), check_reading_back);
}
