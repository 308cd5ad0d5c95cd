//! `--run` on the command line. `crates/running` tests the steps themselves.

use phistep_app::glossary;
use serde_json::Value;

use crate::support::{Program, check_all, files, phistep};

const STAGES: [&str; 6] = ["lowered", "ssa", "predicates", "sccp", "opt", "asm"];

/// Compares what the steps print, and the last step's exit status, with what `run` gives.
fn check_output(program: &Program) {
    for stage in STAGES {
        let ran = program.interpret(stage, &[]);
        let words = [
            "trace",
            &program.path,
            "--run",
            "--stage",
            stage,
            "--input",
            &program.input,
            "--format",
            "json",
        ];
        let trace = phistep(&words, "").ok();
        let objects =
            Vec::from_iter(trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        let (header, steps) = objects.split_first().unwrap();
        assert!(header["steps"] == steps.len() && header["stage"] == stage, "{header}");
        assert_eq!(
            String::from_iter(steps.iter().map(|step| step["output"].as_str().unwrap())),
            ran.stdout,
            "{stage}"
        );
        let last = &steps[steps.len() - 1];
        let status = format!("exit status is {}.", ran.status.unwrap());
        assert!(
            last["kind"] == "ended" && last["text"].as_str().unwrap().contains(&status),
            "{last}"
        );
    }
}

#[test]
fn the_steps_print_what_run_prints() {
    let samples =
        ["recursion", "sort", "structs", "traps"].map(|name| format!("samples/{name}.rung"));
    check_all(samples.iter().map(|path| Program::from_file(path)), check_output);
}

#[test]
#[ignore = "needs clang"]
fn so_do_those_of_c_that_the_library_calls_back() {
    let text = r#"
#include <stdio.h>
#include <stdlib.h>
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void goodbye(void) { puts("goodbye"); }
__attribute__((constructor)) static void prepare(void) { atexit(goodbye); }
int main(void) {
    int *numbers = malloc(3 * sizeof(int));
    for (int i = 0; i < 3; i++) scanf("%d", &numbers[i]);
    qsort(numbers, 3, sizeof(int), compare);
    printf("%d %.1f\n", numbers[0], numbers[2] / 2.0);
    if (numbers[0] < 0) exit(3);
    free(numbers);
}"#;
    for input in ["7 2 5", "7 -2 5"] {
        check_output(&Program::from_text("callbacks", "c", text, input));
    }
}

#[test]
fn the_flags_choose_the_input_and_the_steps() {
    let trace = |flags: &[&str]| {
        phistep(&[&["trace", "samples/recursion.rung", "--run"], flags].concat(), "")
    };
    assert!(trace(&[]).ok().contains(r#"It prints "125""#));
    assert!(trace(&["--input", "-2"]).ok().contains(r#"It prints "-8""#));
    let in_power = trace(&["--function", "power"]).ok();
    assert!(
        in_power.contains("@power returns 125.") && !in_power.contains("It prints"),
        "{in_power}"
    );
    for wrong in
        [&["--stage", "ast"][..], &["--pass", "sccp"], &["--function", "nobody"], &["--highlights"]]
    {
        assert_eq!(trace(wrong).status, Some(2), "{wrong:?}");
    }
    assert_eq!(phistep(&["trace", "samples/recursion.rung", "--input", "1"], "").status, Some(2));
}

#[test]
fn a_run_is_exported_as_a_picture_or_a_page() {
    let program = Program::from_file("samples/recursion.rung");
    let (still, page) = (program.scratch("run.svg"), program.scratch("run.html"));
    program.ask(&["export", "--run", "--stage", "asm", "--at", "3", "-o", &still]);
    assert!(std::fs::read_to_string(&still).unwrap().contains("Registers"));
    program.ask(&["export", "--run", "-o", &page]);
    for flags in [&["--keys", "x"][..], &["--run", "--keys", "]"], &["--run", "--at", "9999"]] {
        let ran = phistep(&[&["export", &program.path, "-o", &page], flags].concat(), "");
        assert_eq!(ran.status, Some(2), "{flags:?}");
    }
}

/// Every instruction in some assembly must have an entry in the glossary.
pub fn assert_each_instruction_is_explained(assembly: &str) {
    for line in assembly.lines().filter_map(|line| line.strip_prefix('\t')) {
        assert!(
            line.starts_with(['.', '#']) || glossary::instruction(line).is_some(),
            "the glossary lacks `{line}`"
        );
    }
}

#[test]
fn the_glossary_explains_each_instruction_that_is_written() {
    let paths =
        [files("samples", ".rung"), files("tests/cases", ".rung"), files("tests/ir", ".ll")]
            .concat();
    check_all(paths.iter().map(|path| Program::from_file(path)), |program| {
        for flags in [&["-O0"][..], &["-O2"], &["-O2", "--target-cpu", "x86-64-v3"]] {
            assert_each_instruction_is_explained(
                &phistep(&[&["emit", "asm", &program.path], flags].concat(), "").stdout,
            );
        }
    });
}
