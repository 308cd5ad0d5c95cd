//! C, C++ and Rust with their standard libraries, as source and as the IR that their compilers write.

use crate::llvm::{compare_facts, opt};
use crate::support::{IR_STAGES, Program, Ran, check_all, files, phistep, tool};

const INVENTORY: &str = "tests/languages/inventory.cpp";
const WORDS: &str = "tests/languages/words.rs";

/// Compiles the program to IR in `file` with clang or rustc, and returns the behaviour of that compiler's
/// executable.
fn compile(program: &Program, level: &str, file: &str) -> Ran {
    let executable = program.scratch("theirs");
    if program.path.ends_with(".rs") {
        let emit = format!("--emit=llvm-ir={file},link={executable}");
        let flags = ["--edition=2021", "-Ccodegen-units=1", &format!("-Copt-level={level}"), &emit];
        tool(
            "rustc",
            &[&flags[..], &["--out-dir", &program.scratch(""), &program.path]].concat(),
            "",
        )
        .ok();
    } else {
        tool(
            "clang-22",
            &["-w", "-g", &format!("-O{level}"), "-S", "-emit-llvm", &program.path, "-o", file],
            "",
        )
        .ok();
        tool("clang++-22", &[file, "-o", &executable], "").ok();
    }
    tool(&executable, &[], &program.input)
}

fn run_by_llc(program: &Program, ir: &str) -> Ran {
    let (object, executable) = (program.scratch("stage.o"), program.scratch("stage"));
    // The library's headers rely on this pass, which clang runs at every level.
    let ir = opt(&["-passes=always-inline"], ir);
    tool("llc-22", &["-O0", "-relocation-model=pic", "-filetype=obj", "-o", &object], &ir).ok();
    let mut arguments = vec![object, "-o".into(), executable.clone()];
    if program.path.ends_with(".rs") {
        let folder = tool("rustc", &["--print", "target-libdir"], "").ok().trim().to_string();
        let libraries =
            std::fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path().display().to_string());
        arguments
            .extend(libraries.filter(|path| path.contains("/libstd-") && path.ends_with(".so")));
        arguments.push(format!("-Wl,-rpath,{folder}"));
    }
    tool("c++", &arguments.iter().map(String::as_str).collect::<Vec<_>>(), "").ok();
    tool(&executable, &[], &program.input)
}

#[test]
#[ignore = "needs LLVM 22, clang and rustc"]
fn each_stage_is_valid_and_means_the_same() {
    let paths =
        [files("tests/c", ".c"), files("tests/languages", ".cpp"), files("tests/languages", ".rs")]
            .concat();
    let counts = check_all(paths.iter().map(|path| Program::from_file(path)), |program| {
        let (mut facts, mut differing) = (0, 0);
        for level in ["0", "2"] {
            let file = program.scratch("theirs.ll");
            let expected = compile(program, level, &file);
            assert!(expected.status.is_some() && !expected.stdout.is_empty());
            // At level 0, phistep is also given the source file itself.
            for input in [&file, &program.path].into_iter().take(if level == "0" { 2 } else { 1 }) {
                for stage in IR_STAGES {
                    let ir = phistep(&["emit", stage, input], "").ok();
                    opt(&["-passes=verify", "-disable-output"], &ir);
                    assert_eq!(run_by_llc(program, &ir), expected, "-O{level} {input}, at {stage}");
                }
            }
            let as_written = std::fs::read_to_string(&file).unwrap();
            let ssa = phistep(&["emit", "ssa", &file], "").ok();
            for (ir, skipped) in [(as_written, "mem2reg"), (ssa, "cold")] {
                let counted =
                    compare_facts(&ir, &phistep(&["facts", "--skip", skipped, &file], ""));
                (facts, differing) = (facts + counted.0, differing + counted.1);
            }
        }
        (facts, differing)
    });
    let (facts, differing) = counts.iter().fold((0, 0), |sums, it| (sums.0 + it.0, sums.1 + it.1));
    println!(
        "C, C++ and Rust: of {facts} facts in {} programs, {differing} say less than LLVM's",
        counts.len()
    );
}

#[test]
#[ignore = "needs clang and rustc"]
fn rusts_variables_and_main_and_a_lambda_can_be_asked_about() {
    let rust = "fn twice(n: u8) -> u8 { let mut m = n; m ^= 1; m }\nfn main() { twice(4); }";
    let ask = |language, text, names: [&str; 2]| {
        phistep(&["why", "-", "--language", language, names[0], names[1]], text).ok()
    };
    assert!(ask("rust", rust, ["twice", "m"]).contains(" is 5"));
    let trace = phistep(&["trace", "-", "--language", "rust", "--function", "main"], rust).ok();
    assert!(trace.contains("twice"), "{trace}");
    let cpp = "#include <iostream>\nint main() { auto f = [](int y) { return y; }; return f(3); }";
    assert!(ask("cpp", cpp, ["operator()", "y"]).contains(" 3"));
    assert_eq!(phistep(&["run", "-", "--language", "cpp"], cpp).status, Some(3));
}

#[test]
#[ignore = "needs clang"]
fn cpp_that_does_not_throw_is_built() {
    let program = Program::from_file(INVENTORY);
    let expected = compile(&program, "0", &program.scratch("theirs.ll"));
    for settings in [&["-O0"][..], &["-g"], &["--force-specialization"]] {
        assert_eq!(program.run_machine_code(settings), expected, "{settings:?}");
    }
}

#[test]
#[ignore = "needs clang and rustc"]
fn names_are_shown_and_taken_as_the_source_spells_them() {
    let why = |file, words: &[&str]| phistep(&[&["why", file], words].concat(), "");
    assert!(why(INVENTORY, &["shop::discount(int, int)", "members"]).ok().contains("`members`"));
    assert!(why(INVENTORY, &["Cheese::price"]).ok().contains("@shop::Cheese::price"));
    assert!(
        why(INVENTORY, &["discount"])
            .stderr
            .contains("'shop::discount(int)' and 'shop::discount(int, int)'")
    );
    assert!(why(INVENTORY, &["positon"]).stderr.contains("did you mean position?"));
    let steps =
        phistep(&["trace", INVENTORY, "--function", "larger", "--pass", "mem2reg"], "").ok();
    assert!(
        steps.contains("@larger<int>")
            && steps.contains("@larger<double>")
            && !steps.contains("_Z"),
        "{steps}"
    );

    assert!(why(WORDS, &["größe"]).ok().contains("@words::größe"));
    assert!(why(WORDS, &["groß"]).stderr.contains("did you mean größe?"));
    let steps = phistep(&["trace", WORDS, "--function", "größe", "--format", "json"], "").ok();
    assert!(steps.contains("\"line\":32") && steps.contains("%index <u %words.1"), "{steps}");

    let program = Program::from_text(
        "script",
        "c",
        "int main(int n) { int größe = n * 2; return größe > 3; }",
        "",
    );
    assert!(why(&program.path, &["main", "größe"]).ok().starts_with("`größe` (%mul) is "));
    assert!(!program.ask(&["trace"]).contains("\\C3"));
}

#[test]
#[ignore = "needs clang"]
fn the_steps_call_the_loads_of_cs_variables_by_their_names() {
    let text = "int less(int i, int n) { return i < n; }\n";
    let program = Program::from_text("less", "c", text, "");
    let steps = program.ask(&["trace", "--pass", "mem2reg"]);
    assert!(steps.contains("that %n.load would load") && !steps.contains("%1"), "{steps}");
    let lowered = program.ask(&["emit", "lowered"]);
    assert!(lowered.contains("icmp slt i32 %0, %1"), "{lowered}");
    let as_ir = Program::from_text("less", "ll", &lowered, "");
    assert!(as_ir.ask(&["trace", "--pass", "mem2reg"]).contains("that %1 would load"));
}

#[test]
#[ignore = "needs clang"]
fn the_first_screen_is_the_users_own_and_a_header_has_its_lines() {
    let screen = |program: &Program, more: &[&str]| {
        let picture = program.scratch("screen.svg");
        program.ask(&[&["export", "-o", &picture], more].concat());
        let text = std::fs::read_to_string(picture).unwrap();
        text.split(['<', '>']).step_by(2).collect::<String>().replace(['\n', ' ', '\u{a0}'], "")
    };
    let first = screen(&Program::from_file("tests/real/iostream.cpp"), &[]);
    assert!(first.contains("onlyyourcode") && first.contains("@sq("), "{first}");

    let program = Program::from_text(
        "with a header",
        "c",
        "#include \"twice.h\"\nint main(int n) { return twice(n); }\n",
        "",
    );
    std::fs::write(
        program.scratch("twice.h"),
        "\n\nstatic int twice(int x) {\n  return x + x;\n}\n",
    )
    .unwrap();
    assert!(
        phistep(&["why", &program.path, "twice", "%add"], "").ok().contains("line 4 of twice.h")
    );
    let shown = screen(&program, &["--function", "twice", "--pass", "sccp"]);
    assert!(shown.contains("twice.h:3│staticinttwice"), "{shown}");
    let assembly = program.ask(&["emit", "asm", "-g"]);
    assert!(
        assembly.contains("# line 4 of twice.h: return x + x;") && assembly.contains(".loc 2 4 "),
        "{assembly}"
    );
}

#[test]
#[ignore = "needs clang"]
fn the_interpreter_has_the_library_in_each_of_its_forms() {
    let program = Program::from_file("tests/c/beginner.c");
    let fortified = ["--", "-O2", "-D_FORTIFY_SOURCE=2"];
    assert!(
        phistep(&[&["emit", "lowered", &program.path], &fortified[..]].concat(), "")
            .ok()
            .contains("_chk(")
    );
    assert_eq!(program.interpret("opt", &fortified), program.interpret("opt", &[]));

    let text = "extern \"C\" int printf(const char *, ...);\nstruct Loud { int n; ~Loud() { printf(\"%d \", n); } } outer{1};\n\
        int main() { static Loud inner{2}; Loud *some = new Loud[2]{{3}, {4}}; delete[] some; delete new Loud{5}; }\n";
    assert_eq!(Program::from_text("new", "cpp", text, "").interpret("opt", &[]).ok(), "4 3 5 2 1 ");

    let text =
        "int printf(const char *, ...);\nint main(void) { printf(\"%ld %lld\", -1L, -1LL); }\n";
    let ran = Program::from_text("long", "c", text, "")
        .interpret("opt", &["--", "--target=x86_64-pc-windows-msvc"]);
    assert_eq!(ran.ok(), "-1 -1");
}

#[test]
#[ignore = "needs clang"]
fn a_compilers_messages_are_only_text() {
    let program =
        Program::from_text("escape", "\u{1b}[31m.c", "int main(void) { return missing; }", "");
    let ran = phistep(&["emit", "ssa", &program.path], "");
    assert!(
        ran.stderr.contains("undeclared identifier") && !ran.stderr.contains('\u{1b}'),
        "{ran:?}"
    );
}
