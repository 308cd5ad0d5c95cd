//! Pins each sample's stages, some traces, and the diagnostics. `cargo insta review` shows changes.
//!
//! A snapshot only says that nothing changed. That the stages are right is for `behaviour` and
//! `llvm` to show.

use crate::support::{IR_STAGES, Program, files, in_project, phistep};

pub fn snapshot(folder: &str, name: &str, text: &str) {
    let settings = in_project("snapshots").join(folder);
    insta::with_settings!({ snapshot_path => settings, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn the_stages_of_each_sample() {
    // What comes of C depends on the clang that is installed.
    for path in [files("samples", ".rung"), files("samples", ".ll")].concat() {
        let program = Program::from_file(&path);
        let stages = ["ast"]
            .into_iter()
            .filter(|_| path.ends_with(".rung"))
            .chain(IR_STAGES)
            .chain(["asm"])
            .map(|stage| {
                let text = program.ask(&["emit", stage]);
                // The runtime and the target are the same every time.
                let text = text.split("\n# The Rung runtime").next().unwrap_or_default();
                let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("target "));
                format!(
                    "======== {stage}\n{}\n",
                    lines.collect::<String>().trim_start_matches('\n')
                )
            });
        snapshot(
            "stages",
            path.trim_start_matches("samples/").trim_end_matches(".rung"),
            &stages.collect::<String>(),
        );
    }
}

#[test]
fn traces() {
    let traces = [
        ("constants", None),
        ("specialize", None),
        ("chains", Some("predicates")),
        ("ledger", Some("specialize")),
        ("spills", Some("registers")),
    ];
    for (sample, pass) in traces {
        let only = pass.map(|pass| ["--pass", pass]);
        let arguments: Vec<&str> =
            ["trace"].into_iter().chain(only.into_iter().flatten()).collect();
        snapshot(
            "traces",
            sample,
            &Program::from_file(&format!("samples/{sample}.rung")).ask(&arguments),
        );
    }
}

/// Each program in a file of mistakes must be refused, with its place.
pub fn diagnostics(path: &str, language: &str) -> String {
    let text = format!("\n{}", std::fs::read_to_string(in_project(path)).unwrap());
    let reports = text.split("\n=== ").skip(1).map(|case| {
        let (title, program) = case.split_once('\n').unwrap();
        let ran = phistep(&["emit", "asm", "-", "--language", language], program);
        assert_eq!((ran.status, ran.stdout.as_str()), (Some(1), ""), "{title}: {}", ran.stderr);
        assert!(ran.stderr.contains("--> <stdin>:"), "{title}: {}", ran.stderr);
        format!("=== {title}\n{}\n", ran.stderr)
    });
    reports.collect()
}

#[test]
fn rung_diagnostics() {
    snapshot("diagnostics", "rung", &diagnostics("tests/mistakes.txt", "rung"));
}

#[test]
fn ir_diagnostics() {
    snapshot("diagnostics", "ir", &diagnostics("tests/ir/mistakes.txt", "ll"));
}
