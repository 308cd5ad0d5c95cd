//! Bril does what its manual says: as text and as JSON, interpreted and built.

use crate::bril_generator;
use crate::snapshots::snapshot;
use crate::support::{
    Program, Ran, check_all, files, in_project, phistep, quick_or_thorough, seeds, tool,
};

fn arguments_of(program: &Program) -> Vec<String> {
    let text = std::fs::read_to_string(in_project("").join(&program.path)).unwrap();
    let stated = text.lines().find_map(|line| line.split_once("ARGS:")).unwrap_or_default().1;
    stated.split_whitespace().map(String::from).collect()
}

/// Drops the warnings, such as that about a variable which is never assigned.
fn quietly(ran: Ran) -> Ran {
    Ran {
        stderr: ran
            .stderr
            .split_inclusive('\n')
            .filter(|it| !it.starts_with("warning: "))
            .collect(),
        ..ran
    }
}

#[test]
fn a_program_does_the_same_as_text_as_json_and_built() {
    let written = [files("samples", ".bril"), files("tests/bril", ".bril")].concat();
    let generated = seeds(quick_or_thorough(3, 30)).map(|seed| {
        Program::from_text(&format!("seed {seed}"), "bril", &bril_generator::program(seed), "")
    });
    check_all(written.iter().map(|path| Program::from_file(path)).chain(generated), |program| {
        let lowered = quietly(program.interpret("lowered", &[]));
        assert_eq!(&lowered, program.expected.as_ref().unwrap_or(&lowered));
        assert_eq!(quietly(program.interpret("opt", &[])), lowered);
        let arguments = arguments_of(program);
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        for level in ["-O0", "-O1"] {
            let simulated = program.interpret("asm", &[&[level, "--"], &arguments[..]].concat());
            assert_eq!(quietly(simulated), lowered, "simulated, at {level}");
            if cfg!(runs_our_code) {
                let executable = program.scratch("native");
                program.ask(&["build", level, "-o", &executable]);
                assert_eq!(tool(&executable, &arguments, ""), lowered);
            }
        }
        let json = Program::from_text("json", "json", &program.ask(&["emit", "ast"]), "");
        let ran = json.interpret("opt", &[&["--"], &arguments[..]].concat());
        assert_eq!((ran.stdout, ran.status), (lowered.stdout, lowered.status));
        assert_eq!(json.ask(&["emit", "ast"]), program.ask(&["emit", "ast"]));
    });
}

fn run(text: &str, arguments: &[&str]) -> Ran {
    phistep(&[&["run", "-", "--language", "bril", "--"], arguments].concat(), text)
}

#[test]
fn json_may_have_fields_of_its_own_and_leave_out_empty_lists() {
    let text = r#"{"note": [1, {}], "functions": [{"name": "main", "pos": {"row": 1, "col": 1}, "instrs": [
        {"label": "a b", "live": ["x"]},
        {"op": "const", "dest": "0", "type": "float", "value": 2, "src": "f"},
        {"op": "print", "args": ["0"], "labels": [], "funcs": []}, {"op": "print"}]}]}"#;
    assert_eq!(run(text, &[]).ok(), "2.00000000000000000\n\n");
}

#[test]
fn a_file_as_people_save_it_is_the_same_program() {
    let clean = "# ARGS: -4\n@main(n: int) {\n  print n;\n}\n";
    let json = phistep(&["emit", "ast", "-", "--language", "bril"], clean).ok();
    for (text, arguments) in [(clean, &[][..]), (&json, &["-4"])] {
        for saved in [
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.trim_end().replace("  ", "\t"),
        ] {
            assert_eq!(run(&saved, arguments).ok(), "-4\n");
        }
    }
}

#[test]
#[cfg_attr(not(runs_our_code), ignore = "needs x86-64 Linux")]
fn arguments_are_checked_by_the_interpreter_and_by_the_executable() {
    let program =
        Program::from_text("", "bril", "@main(n: int, b: bool, x: float) { print n b x; }", "");
    let executable = program.scratch("native");
    program.ask(&["build", "-o", &executable]);
    let right = ["-9223372036854775808", "false", "1e2"];
    assert_eq!(
        tool(&executable, &right, "").ok(),
        "-9223372036854775808 false 100.00000000000000000\n"
    );
    let wrong: [(&[&str], &str); 4] = [
        (&["1", "true"], "takes 3 arguments, but has 2"),
        (&["1x", "true", "1"], "`1x` is not a valid value for `n: int`"),
        (&["1", "yes", "1"], "`yes` is not a valid value for `b: bool`"),
        (&["1", "true", ""], "`` is not a valid value for `x: float`"),
    ];
    for (arguments, message) in wrong {
        let ran = program.interpret("opt", &[&["--"], arguments].concat());
        assert!(ran.status == Some(1) && ran.stderr.contains(message), "{ran:?}");
        let ran = tool(&executable, arguments, "");
        assert!(ran.status == Some(101) && ran.stderr.contains("for main"), "{ran:?}");
    }
}

#[test]
fn each_mistake_is_named_with_its_place() {
    let in_main = |body: &str| format!("@main {{\n  one: int = const 1;\n  {body}\n}}");
    let in_json = |instruction: &str| {
        format!("{{\"functions\": [{{\"name\": \"main\", \"instrs\": [\n\n  {instruction}\n]}}]}}")
    };
    let mut said = String::new();
    for text in [
        in_main("x: int = ad one one;"),
        in_main("x: itn = id one;"),
        in_main("x: int = add one;"),
        in_main("x: bool = add one one;"),
        in_main("one: bool = const true;"),
        in_main("br one .a .a; .a:"),
        in_main("jmp .nowhere;"),
        in_main(".a: .a:"),
        in_main("call @nobody;"),
        in_main("call @main one;"),
        in_main("ret one;"),
        in_main("x: int = const 9223372036854775808;"),
        in_main("x: int = load one;"),
        in_main("print one"),
        in_main("print “one”;"),
        in_main("speculate;"),
        in_main("x: any = id one;"),
        in_main(&format!("x: {}int{} = alloc one;", "ptr<".repeat(101), ">".repeat(101))),
        "from \"lib.bril\" import @f;".into(),
        "struct point = { x: int; }".into(),
        "@f {}\n@f {}".into(),
        in_json(r#"{"op": "const", "dest": "x", "type": "int"}"#),
        in_json(r#"{"op": "print", "args": "x"}"#),
        in_json(r#"{"dest": "x"}"#),
        in_json(r#"{"op": "nop"},"#),
        "{\"instrs\": []}".into(),
    ] {
        let ran = run(&text, &[]);
        assert!(ran.status == Some(1) && ran.stdout.is_empty(), "{text}");
        let lines: Vec<&str> = ran.stderr.lines().take(2).map(str::trim).collect();
        said += &format!("{}\n", lines.join(" "));
    }
    snapshot("", "bril-mistakes", &said);
}
