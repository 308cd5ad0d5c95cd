//! Vectorized loops compute the same as scalar ones, and the vectors in clang's own IR work too.

use std::collections::{BTreeMap, BTreeSet};

use crate::back_end::allocator_for;
use crate::loop_generator;
use crate::running::assert_each_instruction_is_explained;
use crate::support::{Program, Ran, check_all, files, in_project, phistep, seeds, tool};

pub const AVX2: &str = "--target-cpu=x86-64-v3";

/// Parts of sentences that show which of the vectorizer's features a program exercised.
#[rustfmt::skip]
const FEATURES: [&str; 17] = [
    "is a sum", "is a product", "is a minimum", "is a maximum", "is a bitwise", "is a find-last", "is a find-first",
    "is a flag", "is a first-order recurrence", "cannot wrap around", "without overflow", "so a run-time check is added", "might wrap around",
    "will compare their addresses", "no more lanes", "a forward dependence", "The addresses decrease",
];

pub fn programs(count: u64) -> impl Iterator<Item = Program> + Send {
    let text = |seed| loop_generator::program(seed, 16);
    seeds(count).map(move |seed| Program::from_text(&format!("loops {seed}"), "c", &text(seed), ""))
}

fn without_type_tags(program: &Program) -> Program {
    let arguments = ["emit", "lowered", "-O2", &program.path, "--", "-w", "-fno-strict-aliasing"];
    Program::from_text(&program.name, "ll", &phistep(&arguments, "").ok(), "")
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
    assert_each_instruction_is_explained(&ir.ask(&[&["emit", "asm"], flags].concat()));
    if cfg!(runs_avx2) || !flags.contains(&AVX2) {
        assert_eq!(&tool(&built, &[], "g"), expected, "with {flags:?}");
    }
}

/// The features that the vectorized loops in a trace used.
fn features_in(steps: &str) -> Vec<&'static str> {
    let loops = steps
        .split("can run several iterations at once.")
        .filter(|it| it.contains("The vector loop at"));
    loops
        .flat_map(|steps| {
            FEATURES.into_iter().filter(|feature| steps.contains(feature)).chain(["vectorized"])
        })
        .collect()
}

#[test]
#[ignore = "needs clang and LLVM"]
fn random_loops_give_the_scalar_result() {
    let features = check_all(programs(10), |program| {
        let (seed, expected) = (program.name[6..].parse::<usize>().unwrap(), by_gcc(program));
        // Arrays of different types overlap.
        let ir = without_type_tags(program);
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
        features_in(&ir.ask(&["trace", "-O2", &width, "--pass", "vectorize"]))
    });
    let count = |feature| (feature, features.iter().flatten().filter(|&&it| it == feature).count());
    let counts = BTreeMap::from(FEATURES.map(count));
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
        assert!(text.contains("= load <"));
        let ir = Program::from_text(&program.name, "ll", &text, "");
        assert_eq!(ir.interpret("lowered", &[]), expected);
        assert_builds_alike(&ir, &["-O1"], &expected);
        assert_builds_alike(&ir, &["-O2", AVX2], &expected);
    });
}

/// The body of a function in C, and what the report must say of its loop.
#[rustfmt::skip]
const VERDICTS: [(&str, &str); 48] = [
    ("FOR a[i] += b[i];", "16 iterations at a time, if a run-time check finds"),
    ("FOR table[i] = other[i] + x;", "16 iterations at a time."),
    ("FOR a[i] = a[i + 1] + x;", "16 iterations at a time."),
    ("FOR a[i + 5] = a[i] + x;", "4 iterations at a time."),
    ("FOR a[i] = b[n - i];", "iterations at a time, if a run-time check finds"),
    ("FOR bytes[i] = (bytes[i] + 9) / 2;", "32 iterations at a time."),
    ("FOR if (a[i] > x) a[i] = 1; else a[i] = x * a[i];", "iterations at a time."),
    ("for (int i = n - 1; i >= 0; i--) if (a[i] == x) r = i;", "iterations at a time."),
    ("for (int i = x; i <= n; i++) if (a[i] == 7) r = i;", "iterations at a time."),
    ("for (unsigned i = x; i != n; i++) r += a[i];", "iterations at a time."),
    ("for (int i = 0; i < *b; i++) a[i] = b[1];", "iterations at a time, if a run-time check finds"),
    ("for (int i = 0; i + 1 < n; i++) r += a[i] ^ a[i + 1];", "iterations at a time."),
    ("FOR a[i] /= 255;", "iterations at a time."),
    ("unsigned char most = 0; FOR if (bytes[i] > most) most = bytes[i]; r = most;", "iterations at a time."),
    ("FOR for (int j = 0; j < x; j++) a[j] += i;", "it contains another loop"),
    ("FOR { TEN(TEN(r = r * r + a[i];)) }", "and the limit is 200"),
    ("FOR switch (a[i]) { case 1: b[i] = 1; break; case 4: a[i] = x; break; case 9: r++; }", "it has a switch"),
    ("FOR { if (a[i]) goto two; one: b[i]++; two: if (--a[i] > x) goto one; }", "goes back to the header from the middle"),
    ("FOR a[i] = outside(i);", "it calls `outside`"),
    ("FOR r += ((volatile int *)a)[i];", "is volatile or atomic"),
    ("FOR ((four *)a)[i] += 1;", "it already works on vectors"),
    ("for (int i = 0; a[i]; i++) r++;", "its trip count cannot be computed"),
    ("FOR { if (a[i] == x) break; b[i] = 0; }", "can exit it early"),
    ("float sum = 0; FOR sum += floats[i]; r = sum;", "`sum` is a floating-point reduction"),
    ("FOR r += a[i], b[i] = r * 2;", "`r` is used on line"),
    ("FOR a[i + 1] = a[i] * 3;", "is read back by the next iteration"),
    ("FOR r = r * 31 + a[i];", "`r` has a loop-carried dependence"),
    ("FOR if (a[i] > x) r = a[i] + 1;", "neither increase nor decrease"),
    ("FOR *b += a[i];", "has a loop-invariant address"),
    ("FOR if (a[i]) a[i] = *b;", "has a loop-invariant address"),
    ("FOR { int own[4]; own[x] = a[i]; r += own[1]; }", "is in memory"),
    ("FOR floats[i] = __builtin_sqrtf(floats[i]);", "must set errno"),
    ("float most = 0; FOR if (floats[i] > most) most = floats[i]; r = most;", "floating-point reduction"),
    ("FOR r += a[2 * i];", "iterations at a time."),
    ("FOR r += a[3 * i];", "has a stride of 12 bytes"),
    ("FOR if (b[i]) r += a[2 * i];", "has a stride of 8 bytes"),
    ("FOR floats[i] = i * 0.5f;", "iterations at a time."),
    ("FOR floats[i] = a[i];", "iterations at a time."),
    ("FOR table[i] = x, other[i] = table[i + 1];", "iterations at a time."),
    ("FOR a[i * x] += 1;", "iterations at a time."),
    ("FOR r += a[b[i]];", "has no constant stride"),
    ("FOR table[i] = x, table[i + 1] = a[i];", "depends on the store"),
    ("FOR a[i] = b[i], a[i + x] = b[i + x], a[i + n] = b[i + n], a[i - x] = 1;", "too many to check"),
    ("FOR ((__int128 *)a)[i] += x;", "has a type that a lane cannot hold"),
    ("FOR a[i] = __builtin_popcount(a[i]);", "has no vector form"),
    ("for (unsigned i = 0; i <= x; i++) r += 2;", "it only counts"),
    ("FOR if (a[i]) r += x / a[i];", "could trap in a lane"),
    ("FOR a[i] = x / a[i];", "requires a saving of 20%"),
];

#[test]
#[ignore = "needs clang"]
fn each_precondition_has_a_loop_that_is_refused_for_it() {
    let prelude = "#define FOR for (int i = 0; i < n; i++)
        #define TEN(x) x x x x x x x x x x
        typedef int four __attribute__((vector_size(16))); int outside(int), table[9999], other[9999];
        int f(int *a, int *b, float *floats, unsigned char *bytes, int n, int x) { int r = 0;";
    let cases = VERDICTS.into_iter().map(|(body, words)| {
        Program::from_text(body, "c", &format!("{prelude}\n{body}\nreturn r; }}"), words)
    });
    check_all(cases, |case| {
        let answer = case.ask(&["why", "-O2", "--line", "5"]);
        assert!(
            Vec::from_iter(answer.split_whitespace()).join(" ").contains(&case.input),
            "{answer}"
        );
    });
}

#[test]
#[ignore = "needs clang"]
fn of_the_benchmarks_llvm_refuses_those_that_are_named_so_and_we_refuse_none() {
    for path in files("benches/loops", ".c") {
        let text = std::fs::read_to_string(in_project(&path)).unwrap();
        let line = 1 + text.lines().position(|it| it.starts_with("    for")).unwrap();
        let flags = ["-O2", "-march=x86-64-v3", "-Rpass=loop-vectorize", "-S", "-o", "-", &path];
        let is_vectorized = tool("clang-22", &flags, "").stderr.contains(&format!(".c:{line}:"));
        assert_eq!(is_vectorized, !path.contains("refused"), "{path}");
        let answer = phistep(&["why", "-O2", AVX2, &path, "--line", &line.to_string()], "").ok();
        assert!(answer.contains("Loop vectorized"), "{path}: {answer}");
    }
}

#[test]
fn a_bounds_check_fails_on_the_same_iteration_as_before() {
    let text = "fn main() {
        let mut a: [int; 40] = [0; 40];
        let mut b: [int; 30] = [0; 30];
        let low = read();
        let high = read();
        for i in low..high {
            a[i + 2] = i * i;
            if i > 4 { b[i - 5] = a[i + 2] + 1; }
        }
        let mut at = -1;
        for k in 1..=high / 2 { b[k] += k; }
        let mut i = high;
        while i >= low {
            if a[i] > 50 { at = i; }
            if b[high - i] == 37 { a[i] = 0; }
            i -= 1;
        }
        let mut sum = 0;
        for j in 0..30 { sum += a[j + 10] ^ b[j]; }
        print(at, sum);
    }";
    let mut program = Program::from_text("checks", "rung", text, "");
    let flags = ["-O2", "--vector-width=4"];
    assert_eq!(
        program.ask(&[&["trace"], &flags[..]].concat()).matches("The vector loop at").count(),
        4
    );
    let mut endings = BTreeSet::new();
    for (low, high) in [-3, -2, 0, 6, 13]
        .into_iter()
        .flat_map(|low| [0, 9, 29, 30, 35, 36, 44].map(|high| (low, high)))
    {
        program.input = format!("{low} {high}");
        let expected = program.interpret("lowered", &[]);
        assert_eq!(program.interpret("opt", &flags), expected, "{low} {high}");
        endings.insert(expected.stderr);
    }
    assert!(endings.len() >= 5, "{endings:?}");
}

#[test]
#[ignore = "needs clang"]
fn loops_as_cpp_is_written_are_vectorized() {
    let text = "#include <algorithm>\n#include <cstdio>\n#include <vector>\nusing Row = std::vector<int>;
        [[gnu::noinline]] void add(Row &a, Row &b) { for (size_t i = 0; i < a.size(); i++) a[i] += b[i]; }
        [[gnu::noinline]] void clamp(Row &a) { for (int &it : a) it = std::clamp(it * 3, -50, 255); }
        [[gnu::noinline]] int most(Row &a) { int m = -99; for (int it : a) m = std::max(m, it ^ 77); return m; }
        int main() {
            for (int n = 0; n < 70; n++) {
                Row a(n), b(n);
                for (int i = 0; i < n; i++) a[i] = i * i % 91 - 40, b[i] = n - i;
                add(a, b), add(b, b), clamp(a);
                printf(\"%d %d\\n\", most(a), most(b));
            }
        }";
    let program = Program::from_text("vectors", "cpp", text, "");
    let report = program.ask(&["report", "-O2", "--format", "json"]);
    let steps = without_type_tags(&program).ask(&["trace", "-O2", "--pass", "vectorize"]);
    assert!(steps.contains("is loop-invariant"));
    for line in 5..=7 {
        let is_it =
            |it: &str| it.contains(&format!("\"line\":{line},")) && it.contains("Loop vectorized");
        assert!(report.lines().any(is_it), "line {line}: {report}");
    }
    tool("g++", &[&program.path, "-o", &program.scratch("gcc")], "").ok();
    assert_eq!(program.run_machine_code(&["-O2"]), tool(&program.scratch("gcc"), &[], ""));
}

/// Random loops too seldom hit the exact boundary of a run-time check.
#[test]
#[ignore = "needs clang"]
fn the_run_time_checks_are_right_at_every_distance_and_at_the_sentinel() {
    let text = "#include <limits.h>\n#include <stdio.h>
        #define APART __attribute__((noinline))
        APART void up(int *a, int *b) { for (int i = 0; i < 64; i++) a[i] = b[i] + i + 1; }
        APART void down(int *a, int *b) { for (int i = 63; i >= 0; i--) a[i] = b[i] + i + 1; }
        APART void across(int *a, int *b) { for (int i = 0; i < 64; i++) a[i] = b[63 - i] + i + 1; }
        APART void widen(int *a, int *b) { for (int i = 0; i < 64; i++) a[i] = ((char *)b)[i] + 1; }
        APART int last(int *a, int low) { int at = 5; for (int i = low; i < low + 64; i++) if (a[i - low]) at = i; return at; }
        APART int first(int *a, int high) { int at = 5; for (int i = high; i > high - 64; i--) if (a[high - i]) at = i; return at; }
        void (*loops[])(int *, int *) = { up, down, across, widen };
        int main(void) {
            for (int distance = -66; distance <= 66; distance++) for (int which = 0; which < 4; which++) {
                int all[200], only_first[64] = { 1 };
                unsigned sum = 0;
                for (int i = 0; i < 200; i++) all[i] = i % 2 ? -1 : 0;
                loops[which](all + 66 + distance, all + 66);
                for (int i = 0; i < 200; i++) sum = sum * 31 + all[i];
                printf(\"%u %d %d\\n\", sum, last(only_first, INT_MIN + which), first(only_first, INT_MAX - which));
            }
        }";
    let program = Program::from_text("edges", "c", text, "");
    let (expected, steps) =
        (by_gcc(&program), program.ask(&["trace", "-O2", "--pass", "vectorize"]));
    assert_eq!(
        ["if the arrays overlap", "so a run-time check is added"]
            .map(|it| steps.matches(it).count()),
        [4, 2]
    );
    for flags in [&["-O2"][..], &["-O2", AVX2], &["-O2", "--vector-width=4"]] {
        assert_builds_alike(&program, flags, &expected);
    }
}

/// The generator's loops never store to a bound or a pointer that the vectorizer assumes to be loop-invariant.
#[test]
#[ignore = "needs clang"]
fn a_loop_that_changes_its_own_bound_or_pointer_does_so_as_before() {
    let text = "#include <stdio.h>
        long all[200], *other = all + 100;
        __attribute__((noinline)) void fill(long *to, long *bound) { for (long i = 0; i < *bound; i++) to[i] = 30 + i / 2; }
        __attribute__((noinline)) void add(long *to, long *by) { for (long i = 0; i < 64; i++) to[i] += *by; }
        __attribute__((noinline)) void aim(long ***row) { for (long i = 0; i < 64; i++) (*row)[i] = other; }
        int main(void) {
            for (int at = 0; at < 80; at++) {
                for (int i = 0; i < 200; i++) all[i] = 70;
                fill(all + 4, all + at), add(all + 4, all + at);
                long *slots[99] = { 0 }, sum = 0;
                slots[at] = (long *)(slots + 4);
                aim((long ***)(slots + at));
                for (int i = 0; i < 200; i++) sum = sum * 3 % 1000003 + (all[i] == (long)other ? 5 : all[i]) + (slots[i % 99] == other);
                printf(\"%ld\\n\", sum);
            }
        }";
    let source = Program::from_text("unsteady", "c", text, "");
    let program = without_type_tags(&source);
    let steps = program.ask(&["trace", "-O2", "--vector-width=4", "--pass", "vectorize"]);
    assert_eq!(steps.matches("if the arrays overlap").count(), 3, "{steps}");
    assert_builds_alike(&program, &["-O2", "--vector-width=4"], &by_gcc(&source));
}

#[test]
#[ignore = "needs clang"]
fn vectors_are_passed_as_gcc_does_and_divided_exactly() {
    let types = "typedef int v __attribute__((vector_size(BYTES))); typedef unsigned u __attribute__((vector_size(BYTES)));\n";
    let (mut ours, mut theirs) = (String::new(), String::new());
    for divisor in [2, 3, 7, 10, 64, 255, 641, 65_537, (1 << 30) + 1, i32::MAX] {
        ours += &format!(
            "u by{divisor}(v a, u b) {{ return (u)(a / {divisor}) + (u)(a % {divisor}) * 7 + b / {divisor} * 5 + b % {divisor}; }}\n"
        );
        theirs += &format!("{{ u by{divisor}(v, u); sum = sum * 3 + by{divisor}(a, (u)a); }}\n");
    }
    let theirs = format!(
        "int printf(const char *, ...); int main(void) {{ u sum = {{ 0 }};
        for (unsigned i = 0; i < 99999; i++) {{ v a = {{ i, -i, 0x80000000 - i, i * 2654435761 }}; a[BYTES / 4 - 1] ^= i; {theirs} }}
        for (int i = 0; i < BYTES / 4; i++) printf(\"%u \", sum[i]); }}"
    );
    let [ours, theirs] =
        [ours, theirs].map(|text| Program::from_text("half", "c", &format!("{types}{text}"), ""));
    let (object, built) = (ours.scratch("theirs.o"), ours.scratch("built"));
    for (cpu, bytes) in [("x86-64", "-DBYTES=16"), ("x86-64-v3", "-DBYTES=32")]
        .into_iter()
        .take(1 + usize::from(cfg!(runs_avx2)))
    {
        let march = format!("-march={cpu}");
        tool("gcc", &[&march, bytes, "-c", &theirs.path, "-o", &object], "").ok();
        tool("gcc", &[&march, bytes, &ours.path, &object, "-o", &built], "").ok();
        let expected = tool(&built, &[], "");
        phistep(
            &["build", "--target-cpu", cpu, &ours.path, &object, "-o", &built, "--", bytes],
            "",
        )
        .ok();
        assert_eq!(tool(&built, &[], ""), expected, "{cpu}");
    }
}

#[test]
fn the_greatest_of_some_floats_passes_over_a_nan() {
    let text = "declare float @llvm.vector.reduce.fmax.v4f32(<4 x float>)
        @all = global <4 x float> <float 1.0, float 0x7FF8000000000000, float 7.0, float -9.0>
        define i32 @main() {
          %all = load <4 x float>, ptr @all
          %most = call float @llvm.vector.reduce.fmax.v4f32(<4 x float> %all)
          %status = fptosi float %most to i32
          ret i32 %status
        }";
    let program = Program::from_text("greatest", "ll", text, "");
    assert_eq!(program.interpret("opt", &[]).status, Some(7));
    assert!(program.run_machine_code(&[]).status == Some(7));
}

/// The arrays end at an unmapped page, so a load of the gap after the last element would crash.
#[test]
#[ignore = "needs clang"]
fn strided_and_reordered_accesses_give_the_scalar_result() {
    let text = "#include <stdio.h>\n#include <sys/mman.h>
        #define LOOP(name, body) __attribute__((noinline)) void name(T *a, T *b, int n) { for (int i = 0; i < n; i++) { body; } }
        LOOP(second, a[i] = b[2 * i] + 1)
        LOOP(fourth, a[i] = b[4 * i] + 1)
        LOOP(spread, a[3 * i] = b[i] + 1)
        LOOP(swap, T first = a[2 * i]; a[2 * i] = a[2 * i + 1]; a[2 * i + 1] = first)
        LOOP(back, a[2 * (n - 1 - i)] = b[i] + 1)
        LOOP(ahead, a[i] = 7; a[i + 99] = a[i + 1])
        struct { void (*run)(T *, T *, int); int stride; } loops[] = {{second, 2}, {fourth, 4}, {spread, 1}, {swap, 1}, {back, 1}, {ahead, 1}};
        int main(void) {
            T *all = mmap(0, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *end = all + 8192 / sizeof(T);
            mprotect(end, 4096, PROT_NONE);
            for (int which = 0; which < 6; which++) for (int n = 1; n < 70; n++) for (int far = -9; far < 300; far += far < 9 ? 1 : 97) {
                unsigned sum = 0;
                for (int i = 1; i <= 900; i++) end[-i] = i % 101;
                T *b = end - 1 - (n - 1) * loops[which].stride;
                loops[which].run(which < 2 && far < 0 && n > 20 ? b - far : b - far - (which < 2 ? 9 : 220), b, n);
                for (int i = 1; i <= 900; i++) sum = sum * 31 + (int)end[-i];
                printf(\"%u\\n\", sum);
            }
        }";
    let types = ["unsigned char", "short", "float", "long"].into_iter();
    let programs =
        types.map(|ty| Program::from_text(ty, "c", &format!("#define T {ty}\n{text}"), ""));
    check_all(programs, |program| {
        let steps = program.ask(&["trace", "-O2", "--vector-width=16", "--pass", "vectorize"]);
        assert!(steps.contains("are interleaved") && steps.contains("anti-dependence"), "{steps}");
        assert!(!steps.contains("has a stride of"), "{steps}");
        let expected = by_gcc(program);
        for width in ["--vector-width=4", "--vector-width=16", "--vector-width=32"] {
            assert_builds_alike(program, &["-O2", width], &expected);
            assert_builds_alike(program, &["-O2", width, AVX2], &expected);
        }
    });
}

/// The numbers are small integers and powers of two, so no order of the operations rounds.
#[test]
#[ignore = "needs clang"]
fn sums_and_products_of_floats_are_vectorized_only_if_clang_allows_it() {
    let text = "#include <stdio.h>
        #define LOOP(name, body) __attribute__((noinline)) double name(float *a, double *b, int n) { float f = 3; double d = 5; for (int i = 0; i < n; i++) body; return f + d; }
        LOOP(sum, f += a[i])
        LOOP(dot, d -= a[i] * b[i])
        LOOP(some, if (b[i] > 2) d += b[i])
        LOOP(product, f *= a[i])
        int main(void) {
            float a[99]; double b[99];
            for (int i = 0; i < 99; i++) a[i] = i % 3 ? i % 3 == 1 ? 2 : -0.5 : 1, b[i] = i % 7;
            for (int n = 0; n < 99; n++) printf(\"%f %f %f %f\\n\", sum(a, b, n), dot(a, b, n), some(a, b, n), product(a, b, n));
        }";
    let program = Program::from_text("floats", "c", text, "");
    for (flag, reductions) in [("-ffast-math", 4), ("-fno-fast-math", 0)] {
        let ir = phistep(&["emit", "lowered", "-O2", &program.path, "--", flag], "").ok();
        let ir = Program::from_text(flag, "ll", &ir, "");
        let steps = ir.ask(&["trace", "-O2", "--pass", "vectorize"]);
        assert_eq!(steps.matches("are marked `reassoc`").count(), reductions, "{steps}");
        assert_builds_alike(&ir, &["-O2"], &by_gcc(&program));
        assert_builds_alike(&ir, &["-O2", AVX2], &by_gcc(&program));
    }
}
