//! LLVM IR and C as input.

use crate::behaviour::check_reading_back;
use crate::ir_generator::{self, Purpose};
use crate::llvm::{compare_facts, llvm_facts, opt};
use crate::support::{
    Program, Ran, assert_same_text, check_all, files, in_project, phistep, quick_or_thorough,
    seeds, tool,
};

pub fn random_ir(count: u64, purpose: Purpose) -> impl Iterator<Item = Program> + Send {
    seeds(count).map(move |seed| {
        Program::from_text(
            &format!("IR seed {seed}"),
            "ll",
            &ir_generator::module(seed, purpose),
            "",
        )
    })
}

pub fn written(folders: &[&str], extension: &str) -> impl Iterator<Item = Program> + Send + use<> {
    let paths: Vec<String> = folders.iter().flat_map(|folder| files(folder, extension)).collect();
    paths.into_iter().map(|path| Program::from_file(&path))
}

/// Checks that the interpreter, before and after the passes, and the executable all behave as `expected`.
fn check_behaviour(program: &Program, expected: &Ran, interpreted: bool) {
    for stage in ["lowered", "opt"].into_iter().filter(|_| interpreted) {
        assert_eq!(&program.interpret(stage, &[]).without_warning(), expected, "at {stage}");
    }
    for settings in [&[][..], &["--skip", "sccp"], &["--force-specialization"]] {
        assert_eq!(&program.run_machine_code(settings), expected, "natively, with {settings:?}");
    }
}

#[test]
fn ir_behaves_alike_interpreted_and_native() {
    check_all(
        written(&["samples", "tests/cases"], ".ll")
            .chain(random_ir(quick_or_thorough(15, 100), Purpose::Running)),
        |program| {
            let expected =
                program.expected.clone().unwrap_or_else(|| program.interpret("lowered", &[]));
            assert_eq!(expected.stderr, "");
            check_behaviour(program, &expected, true);
        },
    );
}

#[test]
fn ir_with_undefined_parts_compiles_and_reads_back() {
    check_all(
        written(&["samples", "tests/cases", "tests/ir"], ".ll")
            .chain(random_ir(quick_or_thorough(10, 40), Purpose::Solving)),
        check_reading_back,
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn random_ir_runs_as_it_does_in_lli() {
    check_all(random_ir(100, Purpose::Running), |program| {
        assert_eq!(tool("lli-22", &["-O0", &program.path], ""), program.interpret("lowered", &[]));
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_facts_of_random_ir_are_llvms() {
    let counts = check_all(
        random_ir(500, Purpose::Solving).chain(written(&["samples", "tests/cases"], ".ll")),
        |program| {
            let by_llvm = opt(&["-passes=mem2reg", &program.path], "");
            let lines = [by_llvm, program.ask(&["emit", "ssa"])].map(|ir| {
                let ours = phistep(&["facts", "-", "--language", "ll"], &ir).ok();
                assert_same_text(&llvm_facts(&ir), &ours, "LLVM's facts, then ours");
                ours.lines().count()
            });
            opt(&["-passes=verify", "-disable-output"], &program.ask(&["emit", "opt"]));
            lines[0] + lines[1]
        },
    );
    println!(
        "IR facts: all {} lines agree, in {} programs",
        counts.iter().sum::<usize>(),
        counts.len()
    );
}

/// What gcc's build of a C program does.
pub fn by_gcc(program: &Program) -> Ran {
    let executable = program.scratch("gcc");
    tool("gcc", &["-w", &program.path, "-o", &executable, "-lm"], "").ok();
    tool(&executable, &[], &program.input)
}

pub fn is_interpretable(program: &Program) -> bool {
    !std::fs::read_to_string(in_project(&program.path)).unwrap().contains("// native only")
}

#[test]
#[ignore = "needs LLVM 22 and clang"]
fn c_does_what_gccs_build_does() {
    check_all(written(&["samples", "tests/c"], ".c"), |program| {
        check_behaviour(program, &by_gcc(program), is_interpretable(program));
        let ssa = program.ask(&["emit", "ssa"]);
        compare_facts(&ssa, &phistep(&["facts", &program.path], ""));
        opt(&["-passes=verify", "-disable-output"], &program.ask(&["emit", "opt"]));
        assert!(program.ask(&["trace"]).lines().all(|line| line.ends_with('.')));
    });
}

/// Drops what Compiler Explorer's filters drop.
fn filtered(ir: &str) -> String {
    let is_dropped = |line: &str| {
        ["attributes ", "!", ";", "target ", "source_filename"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    ir.split_inclusive('\n').filter(|line| !is_dropped(line)).collect()
}

#[test]
#[ignore = "needs clang 15 and 22"]
fn ir_is_read_as_each_clang_writes_it() {
    let styles: [&[&str]; 4] =
        [&["-O0"], &["-O0", "-g", "-fno-discard-value-names"], &["-O1", "-g"], &["-O2"]];
    check_all(written(&["samples", "tests/c"], ".c"), |program| {
        let expected = by_gcc(program);
        for (clang, style) in ["clang-15", "clang-22"]
            .into_iter()
            .flat_map(|clang| styles.map(|style| (clang, style)))
        {
            let ir = tool(
                clang,
                &[&["-w", "-S", "-emit-llvm", "-o", "-", &program.path], style].concat(),
                "",
            )
            .ok();
            for text in [filtered(&ir), ir] {
                let read = Program::from_text("read", "ll", &text, &program.input);
                assert_eq!(read.run_machine_code(&[]), expected, "{clang} {style:?}");
            }
        }
    });
}

#[test]
#[ignore = "needs clang"]
fn optnone_does_not_stop_the_passes() {
    let ir = tool("clang-22", &["-O0", "-S", "-emit-llvm", "-o", "-", "samples/filter.c"], "").ok();
    assert!(ir.contains("noinline nounwind optnone"));
    assert!(
        phistep(&["emit", "sccp", "-", "--language", "ll"], &ir)
            .ok()
            .contains("@count_if.specialized.2")
    );
}

#[test]
#[ignore = "needs clang"]
fn our_code_and_gccs_call_each_other() {
    let program = Program::from_text("abi", "c", "", "");
    let build = |ours: &[&str]| {
        let parts = ["caller", "callee"].map(|part| {
            let (source, assembly) =
                (format!("tests/abi/{part}.c"), program.scratch(&format!("{part}.s")));
            match ours.contains(&part) {
                true => phistep(&["emit", "asm", &source, "-o", &assembly], "").ok(),
                false => tool("gcc", &["-O2", "-S", &source, "-o", &assembly], "").ok(),
            };
            assembly
        });
        tool("gcc", &[&parts[0], &parts[1], "-o", &program.scratch("abi")], "").ok();
        tool(&program.scratch("abi"), &[], "").ok()
    };
    let expected = build(&[]);
    assert!(expected.lines().count() > 10);
    for ours in [&["caller"][..], &["callee"], &["caller", "callee"]] {
        assert_same_text(&expected, &build(ours), &format!("gcc's, then with our {ours:?}"));
    }
}

#[test]
#[ignore = "needs clang"]
fn other_targets_step_and_run_and_their_assembly_is_for_reading() {
    let text = "int printf(const char *, ...);\nstruct pair { double x, y; };\n\
        static struct pair flip(struct pair p) { return (struct pair){ p.y, p.x }; }\n\
        static long sum(int n, ...) { __builtin_va_list list; __builtin_va_start(list, n); long total = 0;\n\
        while (n--) total += __builtin_va_arg(list, int); __builtin_va_end(list); return total; }\n\
        int main(void) { printf(\"%g %ld\\n\", flip((struct pair){ 1, 2 }).x, sum(3, 4, 5, -6)); }\n";
    let program = Program::from_text("portable", "c", text, "");
    for target in
        ["--target=arm64-apple-macosx", "--target=aarch64-linux-gnu", "--target=riscv64-linux-gnu"]
    {
        let with =
            |command: &[&str]| phistep(&[command, &[&program.path, "--", target]].concat(), "");
        assert_eq!(with(&["run"]).ok(), "2 3\n", "{target}");
        // Apple's IR keeps `va_arg` as an instruction, which the back end refuses.
        let sum = if target.contains("apple") { "-D__builtin_va_arg(list,type)=0" } else { "-w" };
        let with = |command: &[&str]| {
            phistep(&[command, &[&program.path, "--", target, sum]].concat(), "")
        };
        let assembly = with(&["emit", "asm"]);
        assert!(
            assembly.status == Some(0) && assembly.stdout.contains("call printf@PLT"),
            "{assembly:?}"
        );
        assert_eq!(assembly.stderr.matches("for reading only").count(), 1);
        assert!(with(&["trace"]).stdout.contains("Compilation is complete."));
        let refused = with(&["run", "--stage", "asm"]);
        assert!(
            refused.status == Some(1) && refused.stderr.contains("for reading only"),
            "{refused:?}"
        );
    }
    assert!(
        phistep(&["run", &program.path, "--", "--target=i386-linux-gnu"], "")
            .stderr
            .contains("64-bit, little-endian")
    );
}

#[test]
#[ignore = "needs clang"]
fn what_c_cannot_do_here_is_named_with_its_function_and_line() {
    let cases = [
        ("long double x = n; return x * 2;", "`long double` arithmetic (in @main)"),
        (
            "typedef __int128 two __attribute__((vector_size(32))); two w = { n }; return w[n];",
            "vectors of this kind (in @main)",
        ),
        (
            "_BitInt(200) w = n; return w * w >> 170;",
            "arithmetic on integers of more than 128 bits (in @main)",
        ),
        ("__asm__(\"nop\");", "inline assembly (in @main)"),
        ("int a[2] = { 0 }; return a[n + 1];", "4 bytes at offset 8 of an object of 8"),
        ("int *p = 0; return *(p + n - 1);", "null pointer"),
        ("int *p = malloc(4); free(p); return *p;", "no longer exists"),
        ("char *p = \"text\"; p[n] = 0;", "writes to a constant"),
        ("return 1 / (n - 1);", "divides by zero"),
        ("return system(\"\");", "cannot call @system; on x86-64 Linux, `phistep build` can"),
        ("return undeclared;", "use of undeclared identifier"),
    ];
    for (body, message) in cases {
        let program = Program::from_text(
            "refused",
            "c",
            &format!("#include <stdlib.h>\nint main(int n, char **v) {{ {body}\n}}\n"),
            "",
        );
        let ran = program.interpret("lowered", &[]);
        assert!(
            ran.status == Some(1)
                && ran.stderr.contains(message)
                && ran.stderr.contains("program.c:2:"),
            "{body}: {}",
            ran.stderr
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn steps_of_c_have_their_lines_and_clang_has_its_arguments() {
    let text = "\u{feff}#include <stdio.h>\r\nint main(void) {\r\n  int x = N;\r\n  return x * 6;\r\n}\r\n";
    let json =
        phistep(&["trace", "-", "--language", "c", "--format", "json", "--", "-DN=7"], text).ok();
    assert!(
        json.lines().any(|line| line.contains("\"line\":4") && line.contains("%mul is 42")),
        "no step folds line 4"
    );
}
