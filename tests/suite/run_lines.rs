//! Settings as LLVM's `opt` spells them.

use crate::llvm::{clones, opt};
use crate::support::{Program, phistep};

const TEST: &str = r#"; RUN: opt -passes="ipsccp<func-spec>" -force-specialization \
; RUN:   -funcspec-max-clones=1 -funcspec-max-iters 1 -S < %s | FileCheck %s --check-prefix=ONE
; RUN: opt -passes='ipsccp<no-func-spec>' -force-specialization -S %s | FileCheck %s
; RUN: opt < %s -passes=sccp -S | FileCheck %s
; RUN: opt -S --passes='function(mem2reg),ipsccp,instcombine' -mtriple s390x-linux -bogus %s -o -
; RUN: llc %s
@word = constant i32 1
define internal i32 @scale(i32 %x, i32 %by) {
  %r = mul i32 %x, %by
  ret i32 %r
}
define internal i8 @low() {
  %byte = load i8, ptr @word
  ret i8 %byte
}
define i32 @main(i32 %x) {
  %slot = alloca i32
  store i32 4, ptr %slot
  %kept = load i32, ptr %slot
  %a = call i32 @scale(i32 %x, i32 2)
  %b = call i32 @scale(i32 %a, i32 3)
  %c = call i8 @low()
  ret i32 %b
}
"#;

fn count_clones(ir: &str) -> usize {
    ir.lines().filter(|line| line.starts_with("define ") && line.contains(".specialized.")).count()
}

#[test]
fn each_run_line_gives_its_own_settings() {
    let test = Program::from_text("test", "ll", TEST, "");
    assert_eq!(count_clones(&test.ask(&["emit", "opt", "--run-line"])), 1);
    assert_eq!(
        count_clones(&test.ask(&["emit", "opt", "--run-line", "1", "-funcspec-max-clones=3"])),
        2
    );
    assert_eq!(count_clones(&test.ask(&["emit", "opt", "--run-line", "2"])), 0);
    let facts = |number| phistep(&["facts", &test.path, "--run-line", number], "");
    assert!(
        facts("2").ok().contains("%c\tconst 1") && facts("2").ok().contains("%kept\toverdefined")
    );
    assert!(facts("3").ok().contains("%c\toverdefined"));
    assert!(facts("4").stderr.contains("nothing like LLVM's `-bogus` and `instcombine`"));
    assert!(facts("4").ok().contains("%c\tconst 0") && !facts("4").ok().contains("%kept"));
    assert!(facts("5").stderr.contains("program.ll:6: this RUN: line does not call opt"));
    assert!(facts("6").stderr.contains("no RUN: line 6"));
}

#[test]
fn flags_can_be_pasted_from_one() {
    let test = Program::from_text("test", "ll", TEST, "");
    let pasted = [
        "-S",
        "-passes=ipsccp",
        "-force-specialization",
        "-funcspec-min-function-size=3",
        "--funcspec-on-address=1",
    ];
    assert_eq!(count_clones(&test.ask(&[&["emit", "opt"], &pasted[..]].concat())), 2);
    assert_eq!(
        count_clones(&test.ask(&["emit", "sccp", "--preset", "llvm", "-force-specialization=0"])),
        0
    );
    assert!(
        test.ask(&["compare", "--preset", "llvm", "--with", "-force-specialization"])
            .contains("cloned only with")
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_first_line_gives_the_clone_that_opt_gives() {
    let theirs = opt(
        &[
            "-passes=ipsccp<func-spec>",
            "-force-specialization",
            "-funcspec-max-clones=1",
            "-funcspec-max-iters=1",
        ],
        TEST,
    );
    assert_eq!(
        clones(&Program::from_text("test", "ll", TEST, "").ask(&["emit", "opt", "--run-line"])),
        clones(&theirs)
    );
}

#[test]
fn gvn_reuses_loads_as_well_as_other_results() {
    let ir = "; RUN: opt -passes=gvn -S %s
define i32 @f(ptr %p) {
  %first = load i32, ptr %p
  %second = load i32, ptr %p
  %sum = add i32 %first, %second
  ret i32 %sum
}
";
    let result = Program::from_text("test", "ll", ir, "").ask(&["emit", "opt", "--run-line"]);
    assert!(result.contains("add i32 %first, %first"), "{result}");
}
