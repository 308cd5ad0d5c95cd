//! Input beyond a limit is refused, using little memory, and large input within the limits compiles.
//!
//! Each limit counts work or size, so its error message proves that it was reached. No test here depends on time.

use crate::shapes::SHAPES;
use crate::support::{PHISTEP, Program, Ran, tool};

/// Runs phistep with its address space limited to 2 GiB. Only Linux enforces such a limit.
pub fn confined(arguments: &[&str], program: &Program) -> Ran {
    if !cfg!(target_os = "linux") {
        return tool(PHISTEP, &[arguments, &[&program.path]].concat(), "0");
    }
    let script = r#"ulimit -v 2097152 && exec "$@""#;
    tool("sh", &[&["-c", script, "sh", PHISTEP], arguments, &[&program.path]].concat(), "0")
}

#[track_caller]
fn assert_refused(arguments: &[&str], extension: &str, text: &str, reason: &str) {
    let ran = confined(arguments, &Program::from_text("extreme", extension, text, ""));
    let said: String = ran.stderr.chars().take(400).collect();
    assert!(ran.status == Some(1) && said.contains(reason), "{reason}: {:?} {said}", ran.status);
}

#[test]
fn deep_nesting_is_refused() {
    let nested = |open: &str, close: &str| open.repeat(100_000) + "1" + &close.repeat(100_000);
    for (open, close) in [("(", ")"), ("{", "}"), ("[", "]"), ("!", ""), ("", "+1")] {
        let text = format!("fn main() {{ let x = {}; }}", nested(open, close));
        assert_refused(&["run"], "rung", &text, "deep");
    }
    let text = format!("@a = global {} zeroinitializer", nested("[1 x ", "]"));
    assert_refused(&["run"], "ll", &text, "nesting more than 256 deep");
    assert_refused(
        &["run"],
        "bril",
        &format!("@main {{ x: {} = undef; }}", nested("ptr<", ">").replace('1', "int")),
        "deep",
    );
    let ty = nested("{\"ptr\":", "}").replace('1', "\"int\"");
    assert_refused(
        &["run"],
        "json",
        &format!(r#"{{"functions":[{{"name":"f","type":{ty},"instrs":[]}}]}}"#),
        "recursion limit",
    );
}

#[test]
fn a_huge_file_is_refused() {
    assert_refused(&["run"], "rung", &" ".repeat((8 << 20) + 1), "larger than 8 MiB");
    assert_refused(&["run"], "ll", &" ".repeat((128 << 20) + 1), "larger than 128 MiB");
    assert_refused(&["run"], "bril", &" ".repeat((32 << 20) + 1), "larger than 32 MiB");
}

#[test]
fn a_dataflow_problem_that_is_too_large_is_refused() {
    let blocks = |count: usize, block: &dyn Fn(usize) -> String| {
        format!(
            "@main(c: bool) {{ {} .b{count}: print c; }}",
            (0..count).map(block).collect::<String>()
        )
    };
    let wide = blocks(4000, &|it| format!(".b{it}: v{it} = not c; w{it} = not v{it};\n"));
    for flags in [
        &["facts", "--analysis", "liveness"][..],
        &["trace", "--analysis", "dominators"],
        &["run", "--lazy-code-motion"],
    ] {
        assert_refused(flags, "bril", &wide, "has 4001 blocks and");
    }
    // In round-robin order, each round propagates liveness only one block further.
    let long = blocks(3000, &|it| format!(".b{it}: nop;\n"));
    let liveness = ["facts", "--analysis", "liveness", "--order"];
    assert_refused(&[&liveness[..], &["round-robin"]].concat(), "bril", &long, "limit of 400 MiB");
    confined(&[&liveness[..], &["fifo"]].concat(), &Program::from_text("long", "bril", &long, ""))
        .ok();
}

#[test]
fn a_huge_object_is_refused() {
    for (extension, text, reason) in [
        ("rung", "fn main() { let a = [1; 9999999999]; }", "a value holds at most"),
        ("rung", "const A: [[int; 10000]; 10000] = [[7; 10000]; 10000];", "not all zeros"),
        (
            "rung",
            "static A: [int; 3000000] = [1; 3000000]; const B: [int; 3000000] = [2; 3000000];",
            "not all zeros",
        ),
        ("ll", "@a = global [99999999999 x i64] zeroinitializer", "objects over 1 GiB"),
    ] {
        assert_refused(&["emit", "asm"], extension, text, reason);
    }
    let zeros =
        "static A: [int; 50000000] = [0; 50000000]; fn main() { A[read()] = 1; print(A[0]); }";
    assert_eq!(confined(&["run"], &Program::from_text("zeros", "rung", zeros, "")).ok(), "1\n");
    assert_refused(&["run"], "rung", &zeros.replace("50", "100"), "the interpreter's 512 MiB");
}

#[test]
fn the_interpreter_stops_at_the_end_of_its_stack_and_of_its_steps() {
    for text in [
        "fn down(n: int) -> int { down(n + 1) + 1 } fn main() { print(down(read())); }",
        "fn main() { let a = [1; 100000000]; print(a[read()]); }",
    ] {
        assert_refused(&["run"], "rung", text, "ran out of stack");
    }
    let endless = "fn main() { while true {} }";
    assert_refused(&["run", "--max-steps=1000000"], "rung", endless, "stopped after 1000000");
}

#[test]
fn a_run_too_long_to_record_says_how_to_narrow_it() {
    let loops = "let mut i = 0; while i < 1000000000 { print(i); i += 1; }\n".repeat(60);
    let text = format!("fn main() {{\n{loops}}}");
    assert_refused(&["trace", "--widen=100000"], "rung", &text, "Narrow it with --skip");
}

/// The benchmarks measure how the time grows. This only shows that the result is right.
#[test]
#[cfg_attr(not(runs_our_code), ignore = "needs x86-64 Linux")]
fn programs_of_awkward_shapes_compile_and_behave() {
    for (name, size, make) in SHAPES {
        // The nested loops would practically never end if each had more than one iteration.
        let input = if name.contains("inside") { "1 " } else { "9 " };
        let program = Program::from_text(name, "rung", &make(size / 5), &input.repeat(size));
        let expected = program.interpret("lowered", &[]).ok();
        assert!(!expected.is_empty() && program.run_machine_code(&[]).ok() == expected, "{name}");
        let smaller = Program::from_text(name, "rung", &make(size / 50), &program.input);
        assert!(
            smaller.run_machine_code(&["-O2"]) == smaller.interpret("lowered", &[]),
            "{name}, at -O2"
        );
    }
}

#[test]
fn the_limits_on_nesting_are_the_stated_ones() {
    let blocks = |depth| format!("fn main() {{ {}{} }}", "{".repeat(depth), "}".repeat(depth));
    assert_refused(&["run"], "rung", &blocks(2100), "deep");
    confined(&["run"], &Program::from_text("", "rung", &blocks(1990), "")).ok();
}

#[test]
fn the_heap_is_limited_however_it_is_asked_for() {
    let allocating = |size: u64| {
        format!(
            "declare ptr @malloc(i64)\ndefine i32 @main() {{\nentry: br label %again\n\
             again: %p = call ptr @malloc(i64 {size})\nstore volatile i8 1, ptr %p\nbr label %again\n}}"
        )
    };
    for size in [1, 1 << 30] {
        let ran = confined(&["run"], &Program::from_text("", "ll", &allocating(size), ""));
        assert!(ran.status == Some(1) && ran.stderr.contains("512 MiB"), "{ran:?}");
    }
}

#[test]
fn cloning_ends_whatever_the_settings() {
    let text = "fn up(n: int) -> int { if n > 1000000000 { 0 } else { 1 + up(n + 1) } }\nfn main() { print(up(0)); }";
    let flags = "emit sccp --force-specialization --funcspec-max-iters 1000000 --funcspec-max-clones 1000000";
    confined(&Vec::from_iter(flags.split(' ')), &Program::from_text("", "rung", text, "")).ok();
}

#[test]
fn a_register_check_that_stops_short_says_so() {
    let lines = |line: &dyn Fn(usize) -> String| String::from_iter((0..800).map(line));
    let text = format!(
        "fn main() {{ {} {} {} }}",
        lines(&|it| format!("let v{it} = read();\n")),
        lines(&|it| format!("if v0 == {it} {{ print({it}); }}\n")),
        lines(&|it| format!("print(v{it});\n"))
    );
    let ran =
        confined(&["emit", "asm", "--verify-each"], &Program::from_text("", "rung", &text, ""));
    assert!(ran.status == Some(0) && ran.stderr.contains("only partly checked"), "{}", ran.stderr);
}

#[test]
fn copies_past_the_budget_stay_and_the_program_is_still_right() {
    let step =
        "{ let extra = [n, 1, 2]; let kept = extra; total = sum(total, kept); }\n".repeat(400);
    let text = format!(
        "fn sum(p: [int; 3], q: [int; 3]) -> [int; 3] {{ [p[0] + q[0], p[1] + q[1], p[2] + q[2]] }}\n\
         fn main() {{ let n = read(); let mut total = [0; 3];\n{step}print(total[0], total[1], total[2]); }}"
    );
    let program = Program::from_text("", "rung", &text, "5");
    assert!(program.ask(&["trace", "--pass", "copy-forwarding"]).contains("spent its budget"));
    assert_eq!(program.interpret("opt", &[]).ok(), "2000 400 800\n");
}
