//! The commands' own guarantees: exit statuses, formats, files, and unusual input.

use std::process::{Command, Stdio};

use crate::support::{PHISTEP, Program, execute, files, in_project, phistep};

const SAMPLE: &str = "samples/specialize.rung";

#[test]
fn an_empty_file_gets_a_warning() {
    for language in ["rung", "ll"] {
        let ran = phistep(&["facts", "-", "--language", language], " \n");
        assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), "warning: <stdin> is empty\n"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_names_the_file_that_was_asked_for() {
    for path in ["/proc/out.ll", "/dev/full"] {
        let said = phistep(&["emit", "ssa", SAMPLE, "-o", path], "").stderr;
        assert!(
            said.starts_with(&format!("error: cannot write {path}: ")) && !said.contains(".tmp"),
            "{said}"
        );
    }
}

#[test]
fn compare_waits_for_no_more_input_than_the_program_reads() {
    let program = Program::from_text("reads", "rung", "fn main() { print(read()); }", "");
    let mut command = Command::new(PHISTEP);
    let mut child = command
        .args(["compare", &program.path, "--with=-O0"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut open_pipe = child.stdin.take().unwrap();
    std::io::Write::write_all(&mut open_pipe, b"5\n").unwrap();
    let ended =
        wait_timeout::ChildExt::wait_timeout(&mut child, std::time::Duration::from_secs(30))
            .unwrap();
    drop(open_pipe);
    assert!(child.wait().unwrap().success() && ended.is_some());
}

#[test]
fn wrong_usage_exits_with_2_and_bad_input_with_1() {
    let cases: [(&[&str], i32, &str); 13] = [
        (&["emitt", "ssa", SAMPLE], 2, "emit"),
        (&["emit", "nonsense", SAMPLE], 2, "possible values"),
        (&["emit", "ssa", "-"], 2, "--language"),
        (&["emit", "ssa", SAMPLE, "--skip", "codegen"], 2, "possible values"),
        (&["run", SAMPLE, "--stage", "ast"], 2, "a syntax tree cannot run"),
        (&["trace", SAMPLE, "--pass", "specialize", "--no-specialize"], 2, "does not run"),
        (&[SAMPLE, "--at", "99999"], 2, "no step 99999"),
        (&["trace", SAMPLE, "--function", "sum_bi"], 2, "did you mean sum_by?"),
        (&["run", SAMPLE, "--", "-DX"], 2, "is not C"),
        (&[SAMPLE], 1, "phistep trace"),
        (&[], 1, "needs a terminal"),
        (&["run", "missing.rung"], 1, "cannot read missing.rung"),
        (&["run", "tests/ir/savings.ll"], 1, "no `main`"),
    ];
    for (arguments, status, message) in cases {
        let ran = phistep(arguments, "");
        assert_eq!((ran.status, ran.stdout.as_str()), (Some(status), ""), "{arguments:?}");
        assert!(ran.stderr.contains(message), "{arguments:?}: {}", ran.stderr);
    }
}

#[test]
fn json_lines_number_the_steps_as_the_text_does() {
    let program = Program::from_file(SAMPLE);
    let (text, json) = (
        program.ask(&["trace", "--pass", "sccp"]),
        program.ask(&["trace", "--pass", "sccp", "--format", "json"]),
    );
    let objects: Vec<serde_json::Value> =
        json.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(objects[0]["version"], 1);
    assert_eq!(objects[0]["steps"], program.ask(&["trace"]).lines().count());
    assert_eq!(objects.len(), text.lines().count() + 1);
    for (object, line) in objects[1..].iter().zip(text.lines()) {
        assert_eq!(
            format!(
                "{} {}: {}",
                object["step"],
                object["pass"].as_str().unwrap(),
                object["text"].as_str().unwrap()
            ),
            line
        );
        assert!(object["kind"].is_string());
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let clean = std::fs::read_to_string(in_project(SAMPLE)).unwrap();
    let expected = Program::from_file(SAMPLE).ask(&["emit", "asm"]);
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.trim_end().replace("\n    ", "\n\t"),
    ];
    for (text, extension) in variants.iter().zip(["RUNG", "rung", "größe two.rung"]) {
        assert_eq!(
            Program::from_text("variant", extension, text, "").ask(&["emit", "asm"]),
            expected
        );
    }
}

#[test]
fn text_that_is_not_utf8_is_refused_with_its_line() {
    let program = Program::from_text("latin-1", "rung", "", "");
    std::fs::write(&program.path, b"fn main() {}\n// caf\xe9\n").unwrap();
    assert!(
        phistep(&["run", &program.path], "").stderr.contains("program.rung:2: this is not UTF-8")
    );
}

#[test]
fn output_never_replaces_the_input_or_survives_a_failure_half_written() {
    let program = Program::from_text("good", "rung", "fn main() {}", "");
    assert_eq!(phistep(&["emit", "asm", &program.path, "-o", &program.path], "").status, Some(1));
    assert_eq!(std::fs::read_to_string(&program.path).unwrap(), "fn main() {}");

    let (bad, output) =
        (Program::from_text("bad", "rung", "fn main(", ""), program.scratch("out.s"));
    program.ask(&["emit", "asm", "-o", &output]);
    assert_eq!(phistep(&["emit", "asm", &bad.path, "-o", &output], "").status, Some(1));
    assert_eq!(std::fs::read_to_string(&output).unwrap(), program.ask(&["emit", "asm"]));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Command::new(PHISTEP)
        .arg("trace")
        .arg(in_project(SAMPLE))
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((ran.status.code(), ran.stderr.as_slice()), (Some(0), &b""[..]));
}

#[test]
fn build_says_so_when_there_is_no_cc() {
    let program = Program::from_file(SAMPLE);
    let mut command = Command::new(PHISTEP);
    let ran = execute(
        command
            .arg("build")
            .arg(in_project(SAMPLE))
            .args(["-o", &program.scratch("out")])
            .env("PATH", ""),
        "",
    );
    assert_eq!(ran.status, Some(1));
    assert!(ran.stderr.contains("`phistep run --stage asm` runs the assembly"), "{}", ran.stderr);
}

#[test]
fn optimizing_lowers_the_count_of_instructions() {
    let count = |stage| -> u64 {
        let ran = phistep(&["run", "samples/optimism.rung", "--count", "--stage", stage], "5");
        ran.stderr.strip_suffix(" instructions executed\n").unwrap().parse().unwrap()
    };
    assert!(count("lowered") > count("ssa") && count("ssa") > count("opt"));
}

#[test]
fn read_agrees_between_the_interpreter_and_the_executable() {
    let (good, bad) = ("", "trap: bad input to read at line 1\n");
    let cases = [
        ("", "0 0\n", good),
        (" \t\r\n12\r\n-3", "12 -3\n", good),
        ("+5 007 junk", "5 7\n", good),
        (
            "9223372036854775807 -9223372036854775808\n",
            "9223372036854775807 -9223372036854775808\n",
            good,
        ),
        ("9223372036854775808", "", bad),
        ("-9223372036854775809", "", bad),
        ("99999999999999999999", "", bad),
        ("1 2x", "", bad),
        ("1.5", "", bad),
        ("- 1", "", bad),
        ("1-2", "", bad),
    ];
    for (input, stdout, stderr) in cases {
        let program =
            Program::from_text("echo", "rung", "fn main() { print(read(), read()); }", input);
        let ran = program.interpret("opt", &[]);
        assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), (stdout, stderr), "{input:?}");
        assert!(program.run_machine_code(&[]) == ran, "{input:?}");
    }
}

#[test]
fn each_trap_names_its_reason_and_line() {
    let cases = [
        ("print(1 / n);", "division by zero"),
        ("print(1 % 0);", "division by zero"),
        ("print(-9223372036854775808 % (n - 1));", "division overflow"),
        ("print([1, 2][n - 1]);", "index out of bounds"),
        ("[1, 2][2];", "index out of bounds"),
        ("assert(n > 0);", "assertion failed"),
    ];
    for (statement, reason) in cases {
        let program = Program::from_text(
            "trap",
            "rung",
            &format!("fn main() {{\nlet n = read(); print(n);\n{statement}\n}}"),
            "0",
        );
        let ran = program.interpret("opt", &[]);
        assert_eq!((ran.stdout.as_str(), ran.status), ("0\n", Some(101)), "{statement}");
        assert_eq!(ran.stderr, format!("trap: {reason} at line 3\n"));
        assert!(program.run_machine_code(&[]) == ran, "{statement}");
    }
    let assumed = Program::from_text("assume", "rung", "fn main() { assume(read() > 0); }", "0")
        .interpret("opt", &[]);
    assert_eq!(
        (assumed.stderr.as_str(), assumed.status),
        ("trap: false assumption at line 1\n", Some(101))
    );
}

#[test]
fn a_character_pasted_from_a_slide_is_named() {
    for (extension, text, named) in [
        ("rung", "fn main() { print(“hi”); }", "a curly quote (U+201C)"),
        ("rung", "fn main() {\u{a0}}", "a no-break space (U+00A0)"),
        ("ll", "@s = constant [2 x i8] c“hi”", "a curly quote (U+201C)"),
        ("ll", "declare\u{a0}void @f()", "a no-break space (U+00A0)"),
    ] {
        let ran = Program::from_text("pasted", extension, text, "").interpret("opt", &[]);
        assert!(ran.status == Some(1) && ran.stderr.contains(named), "{}", ran.stderr);
    }
}

#[test]
fn short_help_fits_two_screens_and_long_help_lists_the_passes_once() {
    let top = phistep(&["-h"], "").ok();
    let listed =
        top.lines().skip_while(|it| *it != "Commands:").skip(1).take_while(|it| !it.is_empty());
    let commands = Vec::from_iter(
        listed
            .filter_map(|it| it.strip_prefix("  ")?.split(' ').next())
            .filter(|it| !["", "help"].contains(it)),
    );
    assert!(top.lines().count() <= 48 && commands.len() > 15, "{top}");
    for command in commands {
        let short = phistep(&[command, "-h"], "").ok();
        assert!(short.lines().count() <= 48, "{short}");
    }
    let long = phistep(&["trace", "--help"], "").ok();
    assert!(long.contains("--funcspec-max-clones") && long.matches("relative-tables").count() == 1);
}

#[test]
fn the_glossary_gives_a_term_with_llvms_name_for_it() {
    let entry = phistep(&["glossary", "sroa"], "").ok();
    assert!(
        entry.starts_with("scalar replacement of aggregates (SROA)\n")
            && entry.contains("In LLVM: sroa.")
    );
    assert!(phistep(&["glossary", "basic", "blocks"], "").ok().starts_with("basic block\n"));
    assert!(phistep(&["glossary", "latice"], "").stderr.contains("did you mean `lattice`?"));
}

#[test]
fn the_binary_holds_its_samples_its_completions_and_its_manual() {
    let listed = phistep(&["samples"], "").ok();
    assert_eq!(listed.lines().count(), files("samples", "").len());
    assert!(!listed.contains("Other samples"), "give each sample a topic:\n{listed}");
    let sample = std::fs::read_to_string(in_project(SAMPLE)).unwrap();
    assert_eq!(phistep(&["samples", "specialize"], "").ok(), sample);
    for shell in ["bash", "zsh", "fish"] {
        assert!(phistep(&["completions", shell], "").ok().contains("no-predicates"), "{shell}");
    }
    assert!(phistep(&["man"], "").ok().contains(".TH phistep 1"));
    assert!(phistep(&["man", "run"], "").ok().contains("max\\-steps"));
    for command in ["samples", "completions", "man"] {
        assert_eq!(phistep(&[command, "nonesuch"], "").status, Some(2));
    }
}

#[test]
fn each_sample_opens_with_a_line_that_fits_the_menu() {
    for path in files("samples", "") {
        let text = std::fs::read_to_string(in_project(&path)).unwrap();
        let first = text.lines().next().unwrap();
        assert!(
            ["// ", "; ", "# "].iter().any(|comment| first.starts_with(comment))
                && first.ends_with('.')
                && first.len() <= 80,
            "{path}: {first}"
        );
    }
}

#[test]
fn one_functions_steps_keep_their_numbers_and_include_its_clones() {
    let objects = |arguments: &[&str]| -> Vec<serde_json::Value> {
        let text =
            Program::from_file(SAMPLE).ask(&[&["trace", "--format", "json"], arguments].concat());
        text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let mut expected = objects(&[]);
    expected.retain(|object| {
        object["function"].as_str().is_some_and(|name| name.starts_with("sum_by"))
    });
    assert!(expected.iter().any(|object| object["function"] == "sum_by.specialized.2"));
    assert_eq!(objects(&["--function", "sum_by"]), expected);
}

#[test]
fn c_says_so_when_there_is_no_clang() {
    let mut command = Command::new(PHISTEP);
    let ran = execute(
        command.arg("run").arg(in_project("samples/filter.c")).env("PATH", "").env_remove("CLANG"),
        "",
    );
    assert_eq!(ran.status, Some(1));
    assert!(ran.stderr.contains("C needs clang"), "{}", ran.stderr);
}
