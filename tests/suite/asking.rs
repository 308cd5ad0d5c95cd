//! Questions about the source: the report, the highlights, and where precision was lost.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::snapshots::snapshot;
use crate::support::{Program, check_all, files, phistep, quick_or_thorough, rung_programs};

const MACHINE: &str = "tests/why/stack-machine.rung";

/// Each file of `tests/why` ends with lines `// why ARGUMENTS: words; words`, which ask about LLVM's solver as
/// phistep runs it.
fn check_answers(paths: Vec<String>) {
    check_all(paths.into_iter().map(|path| Program::from_file(&path)), |program| {
        let text = std::fs::read_to_string(&program.path).unwrap();
        let questions: Vec<&str> = text
            .lines()
            .filter_map(|it| it.strip_prefix("// why ").or(it.strip_prefix("; why ")))
            .collect();
        assert!(!questions.is_empty());
        for question in questions {
            let (arguments, wanted) = question.split_once(": ").unwrap();
            let mut command = vec!["why", &program.path, "-O1", "--no-llvm"];
            command.extend(arguments.split(' '));
            let answer = phistep(&command, "").ok();
            for words in wanted.split("; ") {
                assert!(answer.lines().next().unwrap().contains(words), "no {words:?} in {answer}");
            }
        }
    });
}

#[test]
fn the_first_line_names_the_cause() {
    check_answers([files("tests/why", ".rung"), files("tests/why", ".ll")].concat());
}

#[test]
#[ignore = "needs clang and rustc"]
fn the_first_line_names_the_cause_in_other_languages() {
    check_answers([".c", ".cpp", ".rs"].map(|extension| files("tests/why", extension)).concat());
}

/// The objects after the header.
fn objects(json: &str) -> Vec<Value> {
    json.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_check_is_said_to_stay_exactly_if_it_is_in_the_final_code() {
    let checks = [
        ("Bounds check", "bounds"),
        ("Check for a zero divisor", "divide"),
        ("Overflow check", "overflow"),
        ("Assertion", "assert"),
    ];
    let written = files("tests/why", ".rung").into_iter().map(|path| Program::from_file(&path));
    let counts = check_all(rung_programs(quick_or_thorough(10, 40)).chain(written), |program| {
        let mut count = 0;
        for flags in [&[][..], &["--preset", "sharp"], &["-O0"]] {
            let remarks = objects(&program.ask(&[&["report", "--format", "json"], flags].concat()));
            let code = program.ask(&[&["emit", "opt"], flags].concat());
            for (noun, routine) in checks {
                let call = format!("  call void @rung.trap_{routine}(i64 ");
                let in_code: BTreeSet<u64> = code
                    .lines()
                    .filter_map(|it| it.strip_prefix(&call)?.split(')').next()?.parse().ok())
                    .collect();
                let mut said = BTreeSet::new();
                for remark in &remarks {
                    let (text, line) =
                        (remark["text"].as_str().unwrap(), remark["line"].as_u64().unwrap());
                    if text.starts_with(noun) && remark["kind"] == "kept" {
                        said.insert(line);
                    } else if text.starts_with(noun) && remark["kind"] == "fails" {
                        said.extend(in_code.get(&line));
                    }
                }
                assert_eq!(said, in_code, "{noun}, with {flags:?}");
                count += said.len();
            }
        }
        count
    });
    assert!(counts.iter().sum::<usize>() > 100);
}

#[test]
fn each_remark_leads_to_a_step_of_its_pass_and_highlights_are_a_tenth_at_most() {
    check_all(rung_programs(quick_or_thorough(5, 15)), |program| {
        let steps = objects(&program.ask(&["trace", "--format", "json"]));
        let highlights = objects(&program.ask(&["trace", "--format", "json", "--highlights"]));
        let report = program.ask(&["report", "--format", "json"]);
        assert!(report.starts_with(r#"{"version":1,"#), "{report}");

        let remarks = objects(&report);
        for remark in &remarks {
            let step = &steps[remark["step"].as_u64().unwrap() as usize - 1];
            assert_eq!(remark["pass"], step["pass"], "{remark}");
        }
        assert!(highlights.len() * 10 <= steps.len());
        assert_eq!(highlights.is_empty(), remarks.is_empty());
        for highlight in &highlights {
            assert!(
                remarks.iter().any(|remark| remark["step"] == highlight["step"]),
                "{highlight}"
            );
        }
    });
}

#[test]
fn the_report_reads_as_it_did() {
    for path in [MACHINE, "samples/specialize.rung", "samples/ledger.rung"] {
        let name = path.rsplit('/').next().unwrap();
        snapshot("reports", name, &phistep(&["report", path], "").ok());
    }
}

#[test]
fn the_report_names_a_variable_that_holds_a_constant() {
    let text = "fn main() {\n let debug = 0;\n if debug != 0 { print(read()); }\n}";
    let report = Program::from_text("debug", "rung", text, "").ask(&["report"]);
    assert!(report.contains("Removed: `debug != 0` is false."), "{report}");
}

#[test]
#[ignore = "needs clang"]
fn the_report_speaks_only_of_written_tests_and_of_each_once() {
    let text = "int other(int *);
static inline __attribute__((always_inline)) int scan(int n, int mode) {
    for (int i = 0; i < n; i++) {
        int seen = i;
        if (mode == 1) return 7;
        if (other(&seen)) break;
        if (seen > 3) continue;
        other(&seen);
    }
    return n;
}
int first(int n) { return scan(n, 2); }
int second(int n) { return scan(n, 3); }
int third(int n) { return scan(n, 1); }";
    let program = Program::from_text("scopes", "c", text, "");
    assert!(program.ask(&["emit", "lowered"]).contains("switch i32 %cleanup.dest"));
    let remarks = objects(&program.ask(&["report", "--format", "json"]));
    let texts: Vec<&str> = remarks.iter().map(|it| it["text"].as_str().unwrap()).collect();
    for unwritten in ["Switch", "cases", "unnamed", "`…`"] {
        assert!(!texts.concat().contains(unwritten), "{texts:#?}");
    }
    let decided = "Test removed: the arguments decide `mode == 1`. \
                   (For `first` on line 12, `second` on line 13 and `third` on line 14.)";
    assert!(texts.contains(&decided), "{texts:#?}");
}

#[test]
fn a_suggested_flag_does_what_is_promised() {
    let has_check = |flags: &[&str]| {
        phistep(&[&["emit", "opt", MACHINE], flags].concat(), "")
            .ok()
            .contains("trap_bounds(i64 23)")
    };
    let answer = phistep(&["why", MACHINE, "--line", "23"], "").ok();
    assert!(answer.contains("With --widen-to-bounds the check is removed"), "{answer}");
    assert!(has_check(&[]) && !has_check(&["--widen-to-bounds"]));

    let least: u32 =
        answer.split("--widen=").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(!has_check(&["--widen", &least.to_string()]));
    assert!(has_check(&["--widen", &(least - 1).to_string()]));
}

#[test]
fn a_line_that_is_not_there_is_refused() {
    for line in ["0", "999"] {
        let ran = phistep(&["why", MACHINE, "--line", line], "");
        assert!(
            ran.status != Some(0) && ran.stdout.is_empty() && ran.stderr.contains(line),
            "{ran:?}"
        );
    }
}

#[test]
fn a_sample_opens_by_its_name() {
    let facts = |name| phistep(&["facts", name], "").ok();
    assert_eq!(facts("optimism"), facts("samples/optimism.rung"));
}

#[test]
fn a_format_in_a_print_gets_a_warning_and_still_runs() {
    let ran = Program::from_text("braces", "rung", "fn main() { print(\"{}\", 3); }", "")
        .interpret("opt", &[]);
    assert!(ran.stderr.starts_with("warning: ") && ran.stderr.contains("{}"), "{ran:?}");
    assert_eq!(ran.ok(), "{} 3\n");
}

#[test]
fn only_what_was_seen_to_vary_is_said_to() {
    let report = |test: &str| {
        let text = format!("fn main() {{\nlet a = read();\nlet b = read();\nassert({test});\n}}");
        Program::from_text("", "rung", &text, "").ask(&["why", "--line", "4"])
    };
    for always in ["(a * a - a) % 2 == 0", "(a ^ b) + 2 * (a & b) == a + b", "a * 2 == a + a"] {
        let said = report(always);
        assert!(said.contains("could not prove") && !said.contains("varies"), "{said}");
    }
    let said = report("a > 0");
    assert!(said.contains("really varies") && said.contains("each number read was 1"), "{said}");

    // The lesson on asking why says this of a program that reads 101 numbers.
    assert!(
        phistep(&["report", "lessons/27-asking-why/tally.rung"], "").ok().contains("really varies")
    );

    let counting = "fn main() {\nlet n = read();\nlet mut k = 0;\nwhile k < n { k += 1; }\nif k < 0 { print(k); }\n}";
    let said = Program::from_text("", "rung", counting, "").ask(&["why", "--line", "5"]);
    assert!(!said.contains("varies") && !said.contains("not the cause"), "{said}");
}

#[test]
#[ignore = "needs clang and rustc"]
fn numbers_are_signed_or_unsigned_as_in_the_source() {
    let c = "#include <stdint.h>\nvoid show(long);\n\
             static uint32_t twice(uint32_t wide) { return wide * 2; }\n\
             static int as_int(unsigned bits) { return bits; }\n\
             static void bytes(uint8_t high, int8_t low) { show(high); show(low); }\n\
             void run(void) { show(twice(2000000000)); show(as_int(4294967291u)); bytes(250, -7); }\n";
    let program = Program::from_text("", "c", c, "");
    let report = program.ask(&["report"]);
    for remark in [
        "4000000000: `wide * 2`",
        "4000000000: `twice(2000000000)`",
        "4294967291: `bits`",
        "-5: `as_int(4294967291u)`",
        "250: `high`",
        "-7: `low`",
    ] {
        assert!(report.contains(&format!("Folded to {remark}")), "no {remark} in {report}");
    }
    let answer = phistep(&["why", &program.path, "bytes", "high"], "").ok();
    assert!(answer.contains("250") && !answer.contains("-6"), "{answer}");

    let rust = "fn flip(x: u8) -> u8 { x ^ 1 }\npub fn run() -> u8 { flip(201) }\n";
    let report = Program::from_text("", "rs", rust, "").ask(&["report"]);
    assert!(report.contains("Folded to -56 (200 if unsigned)"), "{report}");
}

#[test]
#[ignore = "needs rustc"]
fn a_public_rust_function_is_not_taken_for_unused() {
    let text = "pub fn half(x: i32) -> i32 { x / 2 }\n#[inline]\npub fn next(x: u8) -> u8 { x ^ 1 }\nfn hidden() -> i32 { 4 }\n";
    let program = Program::from_text("", "rs", text, "");
    for flags in [&[][..], &["--", "-O"]] {
        let report = phistep(&[&["report", &program.path], flags].concat(), "").ok();
        let unused: Vec<&str> = report.lines().filter(|it| it.contains("no call of")).collect();
        assert!(matches!(unused[..], [only] if only.contains("hidden")), "{report}");
    }
}
