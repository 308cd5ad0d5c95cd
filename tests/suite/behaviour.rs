//! A program does the same at every stage, and a stage depends only on the text before it.

use crate::support::{IR_STAGES, Program, assert_same_text, check_all, phistep, rung_programs};

pub const CAN_BUILD: bool = cfg!(all(target_arch = "x86_64", target_os = "linux"));

#[test]
fn every_stage_and_the_executable_behave_alike() {
    let ran_to_the_end = check_all(rung_programs(200), |program| {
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
        if CAN_BUILD {
            assert_eq!(program.run_natively(&[]), reference, "natively");
        }
        reference.stderr.is_empty()
    });
    let finished = ran_to_the_end.iter().filter(|&&finished| finished).count();
    assert!(finished * 2 > ran_to_the_end.len(), "most programs trap early, and so test little");
}

#[test]
fn no_setting_changes_what_a_program_does() {
    let variations: [&[&str]; 7] = [
        &["--force-specialization", "--funcspec-on-address"],
        &["--lattice", "constants", "--no-predicates"],
        &["--widen", "0", "--skip", "mem2reg"],
        &["--widen", "40", "--funcspec-max-clones", "1"],
        &["--preset", "llvm", "--skip", "simplify-cfg,dead-code"],
        &["--skip", "sccp"],
        &["--funcspec-for-literal-constant=false", "--funcspec-min-latency-savings", "0"],
    ];
    check_all(rung_programs(60), |program| {
        let reference = program.interpret("lowered", &[]);
        for settings in variations {
            assert_eq!(program.interpret("opt", settings), reference, "with {settings:?}");
        }
        if CAN_BUILD {
            assert_eq!(program.run_natively(variations[4]), reference, "natively, untidied");
        }
    });
}

/// Source comments are the one thing that printing loses.
fn without_comments(assembly: &str) -> String {
    assembly.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#')).collect()
}

pub fn check_reading_back(program: &Program) {
    let from_text = |text: &str, arguments: &[&str]| {
        phistep(&[arguments, &["-", "--language", "ll"]].concat(), text).ok()
    };
    let emit = |stage| without_comments(&program.ask(&["emit", stage]));
    // A stage is read back with the passes that made it left out, since those have had their turn.
    let resumptions: [(&str, &[&str], &[&str]); 4] = [
        ("lowered", &[], &["lowered", "ssa", "asm"]),
        ("ssa", &[], &["ssa", "predicates", "sccp", "asm"]),
        ("sccp", &["--skip", "mem2reg,sccp"], &["lowered", "opt", "asm"]),
        ("opt", &["--skip", "mem2reg,sccp,simplify-cfg,dead-code"], &["lowered", "asm"]),
    ];
    for (stage, skipped, later) in resumptions {
        let printed = emit(stage);
        for &next in later {
            let resumed =
                without_comments(&from_text(&printed, &[&["emit", next], skipped].concat()));
            let expected = if next == "lowered" { printed.clone() } else { emit(next) };
            assert_same_text(&expected, &resumed, &format!("{next}, from {stage} read back"));
        }
    }
    from_text(&emit("predicates"), &["emit", "lowered"]);
}

#[test]
fn a_stage_that_is_read_back_gives_the_same_later_stages() {
    check_all(rung_programs(100), check_reading_back);
}
