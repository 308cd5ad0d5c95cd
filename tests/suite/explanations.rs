//! `why`, `compare`, `--dot` and pictures.

use crate::snapshots::snapshot;
use crate::support::{Program, check_all, phistep, quick_or_thorough, rung_programs};

#[test]
fn answers_and_comparisons() {
    let commands = [
        "why samples/specialize.rung sum_by total",
        "why samples/specialize.rung sum_by op",
        "why samples/constants.rung main if.else",
        "why samples/ledger.rung once",
        "why samples/recursion.rung power --funcspec-max-codesize-growth 1",
        "compare tests/ir/two-worklists.ll --with=--worklist=values",
        "compare samples/optimism.rung --with=--pessimistic",
        "compare samples/ledger.rung --with=--preset=llvm",
        "compare samples/constants.rung --with=--widen=3",
        "emit opt samples/switch.rung --dot",
        "trace tests/ir/two-worklists.ll --pass sccp --preset textbook",
    ];
    let outputs = commands.map(|command| {
        format!(
            "$ phistep {command}\n{}\n",
            phistep(&command.split(' ').collect::<Vec<_>>(), "").ok()
        )
    });
    snapshot("traces", "explanations", &outputs.concat());
}

#[test]
fn a_name_that_is_not_there_gets_a_suggestion() {
    for (names, hint) in
        [(["sum_bye", "n"], "did you mean sum_by?"), (["sum_by", "totl"], "did you mean total?")]
    {
        let ran = phistep(&["why", "samples/specialize.rung", names[0], names[1]], "");
        assert!(ran.status == Some(1) && ran.stderr.contains(hint), "{}", ran.stderr);
    }
}

#[test]
fn every_suggested_flag_changes_the_verdict() {
    let counts = check_all(
        rung_programs(quick_or_thorough(6, 25)).filter(|program| program.expected.is_none()),
        |program| {
            let why =
                |flags: &[&str]| phistep(&[&["why", &program.path, "f0"], flags].concat(), "").ok();
            let answer = why(&[]);
            let lines: Vec<&str> = answer.lines().collect();
            let suggestions = lines.windows(2).filter_map(|pair| {
                Some((pair[0], pair[1].trim().strip_prefix("With ")?.split_once(" it is")?.0))
            });
            let checked = suggestions.map(|(refusal, flags)| {
                let changed = why(&flags.split(' ').collect::<Vec<_>>());
                if let Some((call, _)) = refusal.split_once(" not inlined") {
                    assert!(changed.contains(&format!("{call} inlined")), "{refusal}: {flags}");
                    return;
                }
                // If the refusal names no candidate, any new clone counts as a changed verdict.
                let ending = refusal.find("@f0 with").map_or(".".into(), |start| {
                    format!(": {}.", refusal[start..].split_once(". ").unwrap().0)
                });
                let clones = |answer: &str| {
                    let is_clone =
                        |line: &&str| line.contains("Cloned as") && line.ends_with(&ending);
                    answer.lines().filter(is_clone).count()
                };
                assert!(clones(&changed) > clones(&answer), "{refusal}: {flags}");
            });
            checked.count()
        },
    );
    assert!(counts.iter().sum::<usize>() > quick_or_thorough(2, 10));
}

#[test]
fn a_programs_text_stays_text_in_a_picture() {
    let program =
        Program::from_text("markup", "rung", "fn main() { print(\"</text><script>&\"); }", "");
    program.ask(&["export", "--keys", "vvvv", "-o", &program.scratch("still.svg")]);
    let picture = std::fs::read_to_string(program.scratch("still.svg")).unwrap();
    assert!(picture.contains("&lt;/text&gt;&lt;script&gt;&amp;") && !picture.contains("<script"));
}

#[test]
fn a_subtraction_that_became_a_sum_is_quoted_as_it_was_written() {
    let report = phistep(&["report", "samples/evolution.rung", "-O2"], "").ok();
    assert!(report.contains("`i - 1` is {0,+,1}"), "{report}");
}
