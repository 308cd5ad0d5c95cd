//! `-O2` preserves the behaviour of random programs, and those programs do exercise its passes.

use std::collections::{BTreeMap, BTreeSet};

use crate::back_end::allocator_for;
use crate::ir_generator::{self, Purpose};
use crate::support::{
    ALL_ON_IR, PHISTEP, Program, check_all, phistep, quick_or_thorough, rung_programs, seeds, tool,
};
use crate::vectors::AVX2;
use crate::{csmith, kernel_generator};

/// The steps in which a pass of `-O2` changes the code, by pass and kind.
#[rustfmt::skip]
const CHANGES: [&str; 27] = [
    "algebra simplified", "split-aggregates split", "redundant-loads reused", "redundant-loads joined",
    "jump-threading threaded", "if-conversion range-tested", "if-conversion flattened",
    "loop-rotation loop-rotated", "loop-unrolling unrolled", "loop-invariants hoisted",
    "loop-invariants promoted", "induction-variables widened", "induction-variables reduced",
    "induction-variables rebased", "tail-recursion recursion-removed", "base-addresses address-held",
    "sinking sunk", "vectorize vectorized", "constant-globals made-constant", "null-checks null-check-removed",
    "loop-checks check-removed", "loop-deletion exit-value-replaced", "loop-deletion loop-deleted",
    "loop-unswitching unswitched", "loop-unswitching versioned", "induction-variables variable-shared",
    "algebra branch-predicted",
];

type Reached = BTreeSet<&'static str>;

fn reached_by(program: &Program) -> Reached {
    let steps = tool(PHISTEP, &["trace", "-O2", "--format", "json", &program.path], "").stdout;
    let mut seen = BTreeSet::new();
    // A line starts {"step":1,"pass":"algebra#2","kind":"simplified".
    for fields in steps.lines().skip(1).map(|line| Vec::from_iter(line.split('"').take(10))) {
        seen.insert((fields[5].split('#').next().unwrap(), fields[9]));
    }
    CHANGES.into_iter().filter(|change| seen.contains(&change.split_once(' ').unwrap())).collect()
}

fn assert_all_reached(what: &str, reached: &[Reached], excused: &[&str]) {
    let count = |kind| (kind, reached.iter().filter(|kinds| kinds.contains(kind)).count());
    let is_excused = |change: &str| excused.iter().any(|kind| change.ends_with(kind));
    let counts = BTreeMap::from(CHANGES.map(count));
    println!(
        "-O2 keeps the output of {} {what}; so many have each change: {counts:?}",
        reached.len()
    );
    assert!(counts.iter().all(|(kind, &count)| count > 0 || is_excused(kind)), "{counts:?}");
}

fn turn_of(program: &Program) -> usize {
    program.name.bytes().fold(0, |sum: usize, it| sum.wrapping_mul(31) ^ usize::from(it))
        % 1_000_003
}

/// A random list of passes. It usually starts with inlining, which gives the later passes something to do.
fn random_order(turn: usize) -> String {
    let (passes, mut random) =
        (Vec::from_iter(ALL_ON_IR.split(',')), fastrand::Rng::with_seed(turn as u64));
    let list: Vec<&str> = (0..24).map(|_| *random.choice(&passes).unwrap()).collect();
    format!(
        "--passes={}{}",
        if turn.is_multiple_of(4) { "" } else { "inline,simplify-cfg," },
        list.join(",")
    )
}

#[test]
fn rung_programs_keep_their_output() {
    let reached = check_all(rung_programs(quick_or_thorough(30, 40)), |program| {
        let (reference, turn) = (program.interpret("lowered", &[]), turn_of(program));
        assert_eq!(
            program.interpret("opt", &["-O2", &random_order(turn)]),
            reference,
            "{}",
            random_order(turn)
        );
        for flags in [turn, turn + 1].map(allocator_for).iter() {
            assert_eq!(
                program.run_machine_code(&[&["-O2"], &flags[..]].concat()),
                reference,
                "with {flags:?}"
            );
        }
        reached_by(program)
    });
    // Rung's integers are already as wide as an address, and the generator masks each index. Rung has no null, and
    // no `__builtin_expect`.
    let excused =
        ["widened", "rebased", "variable-shared", "null-check-removed", "branch-predicted"];
    assert_all_reached("Rung programs", &reached, &excused);
}

/// `base-addresses` leaves such copies, and so may the author of a `.ll` file.
#[test]
fn each_pass_sees_a_store_through_a_copy_of_an_address() {
    let text = "@global = internal global [4 x i32] zeroinitializer
        define i32 @main(i32 %count) {
          %local = alloca [4 x i32]
          %zero = sub i32 %count, %count
          store i32 1, ptr CELLS
          %copy = bitcast ptr CELLS to ptr
          %at = getelementptr i32, ptr %copy, i32 %zero
          store i32 2, ptr %at
          %after = load i32, ptr CELLS
          ret i32 %after
        }";
    for cells in ["@global", "%local"] {
        let program = Program::from_text(cells, "ll", &text.replace("CELLS", cells), "");
        for pass in ALL_ON_IR.split(',') {
            let ran = program.interpret("opt", &["-O0", "--passes", pass]);
            assert_eq!(ran.status, Some(2), "{cells}, after {pass}: {ran:?}");
            assert_eq!(ran.stderr, "");
        }
    }
}

#[test]
fn irreducible_graphs_and_odd_widths_keep_their_output() {
    let text = |seed| ir_generator::module(seed, Purpose::Running);
    let programs = seeds(quick_or_thorough(20, 60))
        .map(|seed| Program::from_text(&format!("IR {seed}"), "ll", &text(seed), ""));
    check_all(programs, |program| {
        let reference = program.interpret("lowered", &[]);
        assert_eq!(program.interpret("opt", &["-O2", &random_order(turn_of(program))]), reference);
        assert!(program.run_machine_code(&["-O2"]) == reference);
    });
}

/// Builds a C program with each allocator, sometimes with a random order of passes, and compares it with gcc's
/// build. `None` if gcc's build is too slow.
fn check_against_gcc(program: &Program) -> Option<Reached> {
    let (theirs, ours, turn) = (program.scratch("gcc"), program.scratch("ours"), turn_of(program));
    tool("gcc", &[&csmith::FLAGS[..], &[&program.path, "-o", &theirs]].concat(), "").ok();
    let expected =
        Some(tool("timeout", &["0.5", &theirs], "")).filter(|it| it.status == Some(0))?;
    // Only at `-O2` does the IR keep its type tags and other hints.
    let ir = phistep(
        &[&["emit", "lowered", "-O2", &program.path, "--"], &csmith::FLAGS[..]].concat(),
        "",
    )
    .ok();
    let ir = Program::from_text(&program.name, "ll", &ir, "");
    let ([one, few], [other, _], order) =
        (allocator_for(turn), allocator_for(turn + 1), random_order(turn));
    let cpu = if cfg!(runs_avx2) { AVX2 } else { "--target-cpu=x86-64" };
    let third = if turn.is_multiple_of(3) { &order } else { "--vector-width=4" };
    for flags in [[one, few, "--target-cpu=x86-64"], [other, third, cpu]] {
        ir.ask(&[&["build", "-O2", "-o", &ours], &flags[..]].concat());
        assert_eq!(tool("timeout", &["20", &ours], ""), expected, "with {flags:?}");
    }
    Some(reached_by(&ir))
}

#[test]
#[ignore = "needs clang"]
fn random_loops_in_c_print_what_gccs_build_does() {
    let programs = seeds(20).map(|seed| {
        Program::from_text(&format!("kernels {seed}"), "c", &kernel_generator::program(seed), "")
    });
    let reached = check_all(programs, |program| check_against_gcc(program).expect("it ends soon"));
    assert_all_reached("programs of loops in C", &reached, &[]);
}

#[test]
#[ignore = "needs clang and csmith"]
fn csmith_programs_print_gccs_checksum() {
    let reached = check_all(csmith::programs(24), |program| {
        // Most programs are kept small, since small ones take a third of the time.
        let is_small = !program.input.parse::<u64>().unwrap().is_multiple_of(16);
        csmith::generate_with(program, if is_small { &["--max-funcs", "4"] } else { &[] });
        check_against_gcc(program)
    });
    // csmith writes no recursion and no hints, and hardly ever multiplies an induction variable or checks one.
    #[rustfmt::skip]
    let excused = ["recursion-removed", "rebased", "range-tested", "branch-predicted", "variable-shared", "versioned", "check-removed"];
    assert_all_reached("csmith programs", &Vec::from_iter(reached.into_iter().flatten()), &excused);
}
