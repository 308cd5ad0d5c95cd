//! Real programs can be read, and their attributes are honoured. The first line of each file in `tests/real`
//! describes its correct behaviour.

use crate::llvm::{compare_facts, llvm_facts, normalized, opt};
use crate::real_programs::by_gcc;
use crate::support::{
    IR_STAGES, Program, Ran, assert_same_text, check_all, files, in_project, phistep, tool,
};

fn case(name: &str) -> Program {
    Program::from_file(&format!("tests/real/{name}"))
}

fn text_of(program: &Program) -> String {
    std::fs::read_to_string(in_project(&program.path)).unwrap()
}

fn ending(stdout: &str, status: i32) -> Ran {
    Ran { stdout: stdout.into(), stderr: String::new(), status: Some(status) }
}

#[test]
#[ignore = "needs LLVM 22 and clang"]
fn every_stage_of_every_case_is_valid() {
    let paths = [".c", ".cpp", ".ll"].map(|extension| files("tests/real", extension)).concat();
    check_all(paths.iter().map(|path| Program::from_file(path)), |program| {
        for stage in IR_STAGES {
            opt(&["-passes=verify", "-disable-output"], &program.ask(&["emit", stage]));
        }
        assert!(program.ask(&["trace"]).lines().all(|line| line.ends_with('.')));
    });
}

#[test]
#[ignore = "needs clang"]
fn each_program_does_what_its_first_line_says() {
    let cases = [
        ("member-pointer.cpp", "6 10 -5 25 "),
        ("musttail.c", "12500002500000\n"),
        ("section.c", "3\n"),
        ("weak-null.c", ""),
        ("address-to-int.c", ""),
        ("constructor-alias.cpp", "3\n"),
        ("float-pair.c", ""),
        ("modf.c", ""),
        ("wide-bitfields.c", ""),
    ];
    for (name, stdout) in cases {
        for level in ["-O0", "-O1"] {
            assert_eq!(case(name).interpret("opt", &[level]), ending(stdout, 0), "{name} {level}");
            assert_eq!(
                case(name).run_machine_code(&[level]),
                ending(stdout, 0),
                "{name} {level}, built"
            );
        }
    }
    assert_eq!(case("iostream.cpp").run_machine_code(&[]), ending("16\n", 0));
    assert_eq!(case("backtrace.c").run_machine_code(&[]), by_gcc(&case("backtrace.c")));
}

#[test]
fn so_does_each_module() {
    for (name, status) in [("range-on-load.ll", 1), ("personality-only.ll", 0)] {
        for stage in IR_STAGES {
            assert_eq!(case(name).interpret(stage, &[]), ending("", status), "{name} at {stage}");
        }
        assert!(case(name).run_machine_code(&[]) == ending("", status));
    }
    // The interpreter treats poison as an ordinary number, so the test must inspect the code itself.
    assert!(case("range-on-load.ll").ask(&["emit", "opt"]).contains("%plain = load i32, ptr"));
    assert!(case("big-endian.ll").ask(&["facts"]).contains("%v\tconst 0"));
    assert!(
        case("address-space.ll").ask(&["emit", "sccp"]).contains("%a = alloca i32, addrspace(1)")
    );
    assert!(
        case("externally-initialized.ll")
            .ask(&["emit", "opt"])
            .contains("@flag = internal externally_initialized")
    );

    let folded = case("folded-calls.ll").ask(&["emit", "sccp"]);
    assert!(!folded.contains("call i32 @zero") && folded.contains("call double @sqrt"), "{folded}");
    let sizes = |preset| case("default-layout.ll").ask(&["facts", "--preset", preset]);
    assert!(sizes("llvm").contains("%n\tconst 12") && sizes("llvm").contains("%v\tconst 2"));
    assert!(sizes("classroom").contains("%n\tconst 16"));
}

#[test]
#[ignore = "needs LLVM 22 and clang"]
fn the_facts_and_the_rewrite_are_llvms() {
    let names = [
        "byval-read-only.ll",
        "default-layout.ll",
        "externally-initialized.ll",
        "folds.ll",
        "null-is-valid.ll",
        "modelled.ll",
        "layouts.ll",
    ];
    for program in names.map(case) {
        let ours = phistep(&["facts", "--preset", "llvm", "--skip", "mem2reg", &program.path], "");
        assert_eq!(ours.stderr, "");
        assert_same_text(&llvm_facts(&text_of(&program)), &ours.ok(), &program.name);
    }
    let program = case("thread-local.c");
    compare_facts(&program.ask(&["emit", "ssa"]), &phistep(&["facts", &program.path], ""));
    assert!(program.ask(&["emit", "asm"]).contains("@GOTTPOFF"));

    let program = case("modelled.ll");
    let theirs = opt(&["-passes=ipsccp<no-func-spec>"], &text_of(&program));
    let ours = program.ask(&["emit", "sccp", "--no-specialize", "--skip", "mem2reg"]);
    let body = |ir: &str| {
        normalized(ir).lines().filter(|line| line.starts_with(' ')).collect::<Vec<_>>().join("\n")
    };
    assert_same_text(&body(&theirs), &body(&ours), "LLVM's rewrite, then ours");
}

#[test]
#[ignore = "needs clang"]
fn several_files_are_built_at_once_and_link_with_gccs() {
    let main = case("weak-main.c");
    assert_eq!(main.run_machine_code(&["tests/real/weak-lib.c"]).stdout, "42\n");
    assert_eq!(main.run_machine_code(&[]).stdout, "1\n");

    let (main, library) = (case("byval-main.c"), "tests/real/byval-lib.c");
    assert_eq!(main.run_machine_code(&[library]).stdout, "1 1\n");
    let (object, archive) = (main.scratch("box.o"), main.scratch("libbox.a"));
    tool("gcc", &["-w", "-c", library, "-o", &object], "").ok();
    tool("ar", &["rc", &archive, &object], "").ok();
    assert_eq!(main.run_machine_code(&[&object]).stdout, "1 1\n");
    let executable = main.scratch("linked");
    phistep(
        &["build", &main.path, "-o", &executable, "--", "-L", &main.scratch(""), "-l", "box"],
        "",
    )
    .ok();
    assert_eq!(tool(&executable, &[], "").stdout, "1 1\n");
}

#[test]
#[ignore = "needs clang"]
fn no_store_claims_more_alignment_than_it_has() {
    let optimized = case("packed-copy.c").ask(&["emit", "opt"]);
    // Either the copy stays and the stores write to the local, or the stores are marked as unaligned.
    assert!(optimized.contains("@llvm.memcpy") || !optimized.contains("align 8"), "{optimized}");
    let aligned = text_of(&case("packed-copy.c")).replace("__attribute__((packed)) ", "");
    assert!(
        !Program::from_text("aligned", "c", &aligned, "")
            .ask(&["emit", "opt"])
            .contains("@llvm.memcpy")
    );
}

#[test]
#[ignore = "needs clang"]
fn what_cannot_be_built_is_refused_only_if_it_survives() {
    let build =
        |program: &Program| phistep(&["build", &program.path, "-o", &program.scratch("built")], "");
    let refused = build(&case("convention-main.c"));
    assert!(
        refused.status == Some(1) && refused.stderr.contains("foreign calling conventions"),
        "{refused:?}"
    );

    let stepped = phistep(&["trace", "--function", "square", "tests/real/one-of-many.c"], "");
    assert!(
        stepped.stderr.starts_with("warning: 1 thing")
            && stepped.stderr.contains("inline assembly in @barrier on line 2")
    );
    assert!(stepped.ok().contains("%mul is overdefined"));

    let text = "static int never;\nint main(int n, char **v) { long double unused = n * 2.0L;\n\
        if (never) __asm__(\"hlt\");\n return 3; }\n";
    let program = Program::from_text("dead", "c", text, "");
    assert_eq!(program.run_machine_code(&[]).status, Some(3));
    assert!(
        phistep(&["emit", "asm", "-O0", &program.path], "")
            .stderr
            .contains("error: phistep does not support `long double`")
    );

    let throws = Program::from_text(
        "throws",
        "cpp",
        "int main(int n, char **) {\n  if (n) throw 1;\n}\n",
        "",
    );
    assert!(
        build(&throws).stderr.contains("throwing exceptions (in @main)")
            && build(&throws).stderr.contains("cpp:2:")
    );
    let text = "#include <vector>\nint main() { std::vector<int> one(1); return one.at(1); }\n";
    let ran = Program::from_text("uncaught", "cpp", text, "").run_machine_code(&[]);
    assert!(ran.status.is_none() && ran.stderr.contains("an exception was thrown"), "{ran:?}");
}

#[test]
fn a_function_that_is_not_understood_is_outside_code() {
    let text = "@count = internal global i32 1\n\
        define internal i32 @twice(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n\
        define internal i32 @odd() frobnicate {\n  %sum = add i32 2, 2\n  store i32 5, ptr @count\n  %z = call i32 @twice(i32 4)\n  ret i32 7\n}\n\
        define i32 @main() {\n  %a = call i32 @odd()\n  %b = call i32 @twice(i32 1)\n  %c = load i32, ptr @count\n  ret i32 %a\n}\n";
    let program = Program::from_text("odd", "ll", text, "");
    let facts = program.ask(&["facts"]);
    assert!(
        facts.lines().count() == 5 && facts.lines().all(|line| line.ends_with("overdefined")),
        "{facts}"
    );
    let optimized = program.ask(&["emit", "opt"]);
    assert!(
        optimized.contains(
            "%sum = add i32 2, 2\n  store i32 5, ptr @count\n  %z = call i32 @twice(i32 4)"
        ),
        "{optimized}"
    );
    assert!(
        program
            .interpret("opt", &[])
            .stderr
            .contains("error: phistep does not support `frobnicate` (in @odd)")
    );
}

#[test]
#[ignore = "needs clang"]
fn one_long_instruction_counts_as_much_work() {
    let program = case("endless-memset.c");
    assert!(
        program
            .interpret("opt", &["--max-steps", "1000000"])
            .stderr
            .contains("as much work as 1000000 instructions")
    );
    assert!(program.ask(&["compare", "--with=-O0"]).contains("(did not finish)"));
}
