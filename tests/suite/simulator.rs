//! `run --stage asm` gives the output and the exit status that the real processor gives.

use crate::ir_generator::Purpose;
use crate::real_programs::{is_interpretable, random_ir, written};
use crate::support::{Program, check_all, phistep, quick_or_thorough, rung_programs, tool};
use crate::{csmith, vectors};

/// Tries each level with each allocator. A quick run tries one of those six, which the program's name chooses.
fn compare_with_the_processor(program: &Program) {
    let turn: usize = program.name.bytes().map(usize::from).sum();
    for turn in turn..turn + quick_or_thorough(1, 6) {
        let level = ["-O0", "-O1", "-O2"][turn % 3];
        let allocator = ["--allocator=linear-scan", "--allocator=colouring"][turn % 2];
        let simulated = program.interpret("asm", &[level, allocator]).without_warning();
        assert_eq!(simulated, program.run_machine_code(&[level, allocator]), "{level} {allocator}");
    }
}

/// Lowers C once, so that clang need not run for each level.
fn lowered(program: &Program, flags: &[&str], input: &str) -> Program {
    let ir = phistep(&[&["emit", "lowered", &program.path, "--"], flags].concat(), "").ok();
    Program::from_text(&program.name, "ll", &ir, input)
}

#[test]
#[cfg_attr(not(runs_our_code), ignore = "needs x86-64 Linux")]
fn rung() {
    check_all(rung_programs(4), compare_with_the_processor);
}

#[test]
#[cfg_attr(not(runs_our_code), ignore = "needs x86-64 Linux")]
fn ir() {
    let programs =
        written(&["samples", "tests/cases"], ".ll").chain(random_ir(8, Purpose::Running));
    check_all(programs, compare_with_the_processor);
}

#[test]
#[ignore = "needs clang"]
fn written_c() {
    check_all(written(&["samples", "tests/c"], ".c").filter(is_interpretable), |program| {
        compare_with_the_processor(&lowered(program, &[], &program.input))
    });
}

#[test]
#[ignore = "needs clang"]
fn random_loops() {
    check_all(vectors::programs(2), |program| {
        compare_with_the_processor(&lowered(program, &["-w"], ""))
    });
}

#[test]
#[ignore = "needs clang and csmith"]
fn random_c() {
    let compared = check_all(csmith::programs(4), |program| {
        csmith::generate(program);
        let (ir, executable) = (lowered(program, &csmith::FLAGS, ""), program.scratch("native"));
        ir.ask(&["build", "-o", &executable]);
        // Some of csmith's programs never finish.
        let finishes = tool("timeout", &["0.2", &executable], "").status == Some(0);
        finishes.then(|| compare_with_the_processor(&ir))
    });
    let count = compared.iter().flatten().count();
    println!("simulator: all {count} programs from csmith agree, of {}", compared.len());
    assert!(count * 2 >= compared.len());
}

#[test]
fn bril_gets_its_arguments() {
    let text = "@main(n: int, x: float) {\n  y: float = fmul x x;\n  print n y;\n}";
    let program = Program::from_text("arguments", "bril", text, "");
    let ran = phistep(&["run", "--stage", "asm", &program.path, "--", "-7", "1.5"], "");
    assert_eq!(ran.ok(), "-7 2.25000000000000000\n");
}

#[test]
#[ignore = "needs clang"]
fn a_wild_access_names_its_instruction_and_its_line() {
    let text = "#include <stdlib.h>\n#include <string.h>\nint main(int count, char **words) {
        volatile int *cells = malloc(8);
        cells[count + 1] = 5;
    }";
    let ran = Program::from_text("wild", "c", text, "").interpret("asm", &[]);
    assert_eq!(ran.status, Some(1));
    for words in ["at `movl $5, ", "4 bytes at offset 8 of an object of 8", "program.c:5:"] {
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
    }

    // In a library function, the instruction is the call.
    let text = text.replace("cells[count + 1] = 5", "return strlen(words[count])");
    let ran = Program::from_text("wild", "c", &text, "").interpret("asm", &[]);
    for words in ["at `call strlen@PLT`", "through a null pointer", "program.c:5:"] {
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
    }
}
