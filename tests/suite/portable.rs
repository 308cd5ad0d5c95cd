//! `--portable`: C is compiled with our own headers, as it is on every machine but x86-64 Linux.

use crate::real_programs::{is_interpretable, written};
use crate::support::{Program, check_all, files, in_project, phistep};

const FALLBACK: &str = "needs more than --portable has";

#[test]
#[ignore = "needs clang"]
fn c_programs_give_the_same_results() {
    check_all(written(&["samples", "tests/c"], ".c").filter(is_interpretable), |program| {
        let expected = program.interpret("opt", &[]);
        for stage in ["opt", "asm"] {
            assert_eq!(program.interpret(stage, &["--portable"]), expected, "at {stage}");
        }
        assert_eq!(program.run_machine_code(&["--portable"]), expected.without_warning());
    });
}

#[test]
#[ignore = "needs clang"]
fn the_library_has_every_function_that_the_headers_declare() {
    let (mut includes, mut functions) = (String::new(), Vec::new());
    for path in files("include", ".h") {
        includes += &format!("#include <{}>\n", path.trim_start_matches("include/"));
        let text = std::fs::read_to_string(in_project(&path)).unwrap();
        for line in text.lines().filter(|line| line.ends_with(");") && !line.starts_with('#')) {
            let before = line.rsplit(")) ").next().unwrap().split_once('(').unwrap().0;
            functions.push(before.rsplit([' ', '*']).next().unwrap().to_string());
        }
    }
    assert!(functions.len() > 150, "{functions:?}");
    // A weak symbol that the library lacks is null.
    let mut text = includes + "#pragma clang diagnostic ignored \"-Weverything\"\n";
    for name in &functions {
        text += &format!("#pragma weak {name}\n");
    }
    text += "#pragma weak fopen\nvoid fopen(void);\nint main(void) {\n";
    for name in functions.iter().map(String::as_str).chain(["fopen"]) {
        text += &format!("if (!{name}) puts(\"{name}\");\n");
    }
    let program = Program::from_text("declared", "c", &(text + "}"), "");
    assert_eq!(program.interpret("asm", &["--portable"]).ok(), "fopen\n");
}

#[test]
#[ignore = "needs clang"]
fn a_program_that_needs_more_falls_back_and_a_mistake_is_reported_once() {
    for (extension, text) in [
        ("c", "#include <unistd.h>\nint main(void) { return STDERR_FILENO; }"),
        ("c", "#include <stdio.h>\nint main(int n, char **w) { return n > 5 ? remove(w[1]) : 2; }"),
        ("cpp", "#include <stdlib.h>\nint main() { return abs(-0.5) * 4; }"),
    ] {
        let ran = Program::from_text("more", extension, text, "").interpret("opt", &["--portable"]);
        assert!(ran.status == Some(2) && ran.stderr.contains(FALLBACK), "{text}: {ran:?}");
        assert!(!ran.stderr.contains("error"), "{ran:?}");
    }
    let wrong = Program::from_text("wrong", "c", "int main(void) { return missing; }", "");
    let ran = wrong.interpret("opt", &["--portable"]);
    assert!(
        ran.stderr.matches("undeclared identifier").count() == 1 && !ran.stderr.contains(FALLBACK),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs clang"]
fn the_steps_do_not_mention_where_the_headers_were() {
    let steps =
        || phistep(&["trace", "samples/filter.c", "--portable", "--format", "json"], "").ok();
    assert_eq!(steps(), steps());
}
