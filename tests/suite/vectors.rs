//! Vectorized loops give what the scalar ones do, and so do the vectors in clang's own IR.

use std::collections::BTreeMap;

use crate::back_end::allocator_for;
use crate::loop_generator;
use crate::support::{Program, Ran, check_all, phistep, seeds, tool};

const AVX2: &str = "--target-cpu=x86-64-v3";

/// Parts of the sentences that show which ways through the pass a program took.
#[rustfmt::skip]
const WAYS: [&str; 17] = [
    "is a sum", "is a product", "is a minimum", "is a maximum", "is a bitwise", "is a find-last", "is a find-first",
    "is a flag", "is a previous value", "cannot wrap round", "without overflow", "so it is tested", "might wrap round",
    "will be compared", "no more lanes", "it is still first", "The addresses fall",
];

fn has_avx2() -> bool {
    std::fs::read_to_string("/proc/cpuinfo").is_ok_and(|it| it.contains(" avx2"))
}

fn programs(count: u64) -> impl Iterator<Item = Program> + Send {
    let text = |seed| loop_generator::program(seed, 16);
    seeds(count).map(move |seed| Program::from_text(&format!("loops {seed}"), "c", &text(seed), ""))
}

fn by_gcc(program: &Program) -> Ran {
    let built = program.scratch("gcc");
    tool("gcc", &["-w", &program.path, "-o", &built], "").ok();
    let expected = tool(&built, &[], "g");
    assert_eq!(expected.status, Some(0));
    expected
}

fn assert_builds_alike(ir: &Program, flags: &[&str], expected: &Ran) {
    let built = ir.scratch("ours");
    ir.ask(&[&["build", "-o", &built], flags].concat());
    if has_avx2() || !flags.contains(&AVX2) {
        assert_eq!(&tool(&built, &[], "g"), expected, "with {flags:?}");
    }
}

/// The ways that the vectorized loops among some steps took.
fn ways_in(steps: &str) -> Vec<&'static str> {
    let loops =
        steps.split("do several trips at once?").filter(|it| it.contains("The new loop at"));
    loops
        .flat_map(|steps| WAYS.into_iter().filter(|way| steps.contains(way)).chain(["vectorized"]))
        .collect()
}

#[test]
#[ignore = "needs clang and LLVM"]
fn random_loops_give_the_scalar_result() {
    let ways = check_all(programs(10), |program| {
        let (seed, expected) = (program.name[6..].parse::<usize>().unwrap(), by_gcc(program));
        let ir = phistep(&["emit", "lowered", &program.path, "--", "-w"], "").ok();
        let ir = Program::from_text(&program.name, "ll", &ir, "");
        let width = format!("--vector-width={}", [4, 8, 2, 16, 4, 32][seed % 6]);
        let [allocator, few] = allocator_for(seed);
        assert_builds_alike(&ir, &["-O2"], &expected);
        assert_builds_alike(&ir, &["-O2", AVX2], &expected);
        assert_builds_alike(&ir, &["-O2", &width], &expected);
        assert_builds_alike(&ir, &["-O2", &width, AVX2, allocator, few], &expected);

        let vectorized =
            Program::from_text(&program.name, "ll", &ir.ask(&["emit", "opt", "-O2", &width]), "");
        assert_eq!(vectorized.interpret("lowered", &[]), expected, "interpreted, with {width}");
        assert_eq!(
            tool("lli-22", &["-O0", &vectorized.path], "g"),
            expected,
            "under lli, with {width}"
        );
        ways_in(&ir.ask(&["trace", "-O2", &width, "--pass", "vectorize"]))
    });
    let count = |way| (way, ways.iter().flatten().filter(|&&it| it == way).count());
    let counts = BTreeMap::from(WAYS.map(count));
    println!("{} random loops were vectorized, in these ways: {counts:?}", count("vectorized").1);
    assert!(counts.values().all(|&it| it > 0), "{counts:?}");
}

#[test]
#[ignore = "needs clang"]
fn what_clang_has_vectorized_runs_and_builds() {
    check_all(programs(4), |program| {
        let (seed, expected) = (program.name[6..].parse::<usize>().unwrap(), by_gcc(program));
        let target = ["-march=x86-64", "-march=x86-64-v3"][seed % 2];
        let flags = [
            "-O2",
            target,
            "-w",
            "-fno-strict-aliasing",
            "-S",
            "-emit-llvm",
            "-o",
            "-",
            &program.path,
        ];
        let text = tool("clang-22", &flags, "").ok();
        assert!(text.contains("llvm.vector.reduce"));
        let ir = Program::from_text(&program.name, "ll", &text, "");
        assert_eq!(ir.interpret("lowered", &[]), expected);
        assert_builds_alike(&ir, &["-O1"], &expected);
        assert_builds_alike(&ir, &["-O2", AVX2], &expected);
    });
}
