//! In the corner cases of C and of the calling convention, `build` either makes a correct program or refuses.

use std::fs;

use crate::course::run_in;
use crate::support::{Program, phistep, tool};

const LEVELS: [&str; 3] = ["-O0", "-O1", "-O2"];

fn c(text: &str) -> Program {
    Program::from_text("", "c", &format!("int printf(const char *, ...);\n{text}"), "")
}

/// What the executable prints. The other half of the file, under `#ifdef OTHER`, is compiled by gcc.
fn linked_output(program: &Program, our_flags: &[&str], their_flags: &[&str]) -> String {
    let (object, executable) = (program.scratch("other.o"), program.scratch("linked"));
    tool("gcc", &[&["-DOTHER", "-c", &program.path, "-o", &object], their_flags].concat(), "").ok();
    phistep(
        &[&["build", &program.path, "-o", &executable], our_flags, &["--", &object]].concat(),
        "",
    )
    .ok();
    tool(&executable, &[], "").ok()
}

#[test]
#[ignore = "needs clang, on x86-64 Linux"]
fn each_level_prints_what_the_source_says() {
    let cases = [
        // The arm that `__builtin_constant_p` rules out must be removed before linking.
        (
            "int missing(void); volatile int n = 3;\n\
             int main(void) { int k = n; printf(\"%d\", __builtin_constant_p(k) ? missing() : k); }",
            "3",
        ),
        (
            "int main(void) { int n = 6; asm(\"\" : \"+r\"(n)); asm volatile(\"\" ::: \"memory\"); printf(\"%d\", n); }",
            "6",
        ),
        // A pointer to the end of one array may equal the start of the next, but still does not point into it.
        (
            "long p[2] = {1, 1}, q[2] = {1, 1}; volatile int apart;\n\
             #define LAST(own, other) __attribute__((noinline)) long last_##own(long *end) { \
             own[1] = 0; if (end == other) end[-1] = 9; else { end[-1] = 9; apart = 1; } return own[1]; }\n\
             LAST(p, q) LAST(q, p)\n\
             int main(void) { printf(\"%ld\", last_p(p + 2) + last_q(q + 2)); }",
            "18",
        ),
        (
            "int backtrace(void **, int);\n#define KEPT __attribute__((noinline))\n\
             KEPT int frames(void) { void *all[32]; return backtrace(all, 32); }\n\
             KEPT __attribute__((not_tail_called)) int marked(void) { void *all[32]; return backtrace(all, 32); }\n\
             KEPT int one(void) { return marked(); }\n\
             KEPT __attribute__((disable_tail_calls)) int two(void) { return frames(); }\n\
             int main(void) { int base = frames(); printf(\"%d %d\", one() - base, two() - base); }",
            "1 1",
        ),
    ];
    for (text, expected) in cases {
        for level in LEVELS {
            assert_eq!(c(text).run_machine_code(&[level]).ok(), expected, "{level}: {text}");
        }
    }
}

#[test]
#[ignore = "needs clang, on x86-64 Linux"]
fn what_cannot_be_built_rightly_is_refused_with_its_line() {
    let cases = [
        (
            "cpp",
            "int risky();\nint main() { try { return risky(); } catch (...) { return 1; } }",
            "",
            "`catch`",
        ),
        (
            "c",
            "typedef float V __attribute__((ext_vector_type(3))); V far(V);\nfloat f(V *v) { return far(*v)[0]; }",
            "",
            "vector of this shape",
        ),
        (
            "c",
            "typedef double V __attribute__((vector_size(32))); V far(V);\ndouble f(V *v) { return far(*v)[0]; }",
            "-mavx2",
            "x86-64-v3",
        ),
        ("c", "double f(double x) {\nreturn x + 0.1; }", "-frounding-math", "-frounding-math"),
    ];
    for (extension, text, flag, cause) in cases {
        let program = Program::from_text("", extension, text, "");
        let ran = phistep(&["emit", "asm", &program.path, "--", "-w", flag], "");
        let place = format!("program.{extension}:2:");
        assert!(
            ran.status == Some(1) && ran.stderr.contains(cause) && ran.stderr.contains(&place),
            "{ran:?}"
        );
    }
}

#[test]
#[ignore = "needs clang and gcc"]
#[cfg(runs_avx2)]
fn a_wide_vector_on_the_stack_is_aligned() {
    let program = c("typedef int V __attribute__((vector_size(32)));\n\
        #ifdef OTHER\n\
        long offset(V a, V b, V c, V d, V e, V f, V g, V h, V i) { return ((long)__builtin_dwarf_cfa() & 31) + i[0]; }\n\
        #else\n\
        long offset(V, V, V, V, V, V, V, V, V);\n\
        __attribute__((noinline)) long call(void) { V v = {0}; return offset(v, v, v, v, v, v, v, v, v); }\n\
        __attribute__((noinline)) long below(int n) { volatile char pad[n]; pad[0] = 0; return call() + pad[0]; }\n\
        volatile int n = 16;\nint main(void) { printf(\"%ld %ld\", below(n), below(2 * n)); }\n#endif");
    assert_eq!(
        linked_output(&program, &["-O2", "--target-cpu", "x86-64-v3"], &["-O1", "-mavx2"]),
        "0 0"
    );
}

/// The processor's trap flag stops the program after each instruction.
#[test]
#[ignore = "needs clang and gcc, on x86-64 Linux"]
fn the_stack_can_be_unwound_at_every_instruction() {
    let program = c("int leaf(int);\n#ifndef OTHER\n\
        int ours(int x) { if (x > 5) return leaf(x) + x; int y = leaf(x); return leaf(y) + x + y; }\n\
        #else\n#include <signal.h>\n#include <unwind.h>\n\
        int ours(int), main(void), is_found, stops, failures;\nint leaf(int x) { return x; }\n\
        _Unwind_Reason_Code frame(struct _Unwind_Context *it, void *data) { \
        is_found |= _Unwind_GetRegionStart(it) == (long)main; return _URC_NO_REASON; }\n\
        void stopped(int signal) { is_found = 0; _Unwind_Backtrace(frame, 0); stops++; failures += !is_found; }\n\
        #define TOGGLE asm volatile(\"pushf; xorq $0x100, (%rsp); popf\")\n\
        int main(void) { signal(SIGTRAP, stopped); TOGGLE; ours(1); ours(9); TOGGLE; \
        printf(\"%d %d\", stops > 30, failures); }\n#endif");
    for level in LEVELS {
        assert_eq!(linked_output(&program, &[level], &[]), "1 0", "{level}");
    }
}

#[test]
#[ignore = "needs clang"]
fn noinline_holds_beside_optnone() {
    let program = c(
        "__attribute__((noinline, optnone)) static int apart(int x) { return x + 1; }\nint f(int x) { return apart(x); }",
    );
    assert!(program.ask(&["emit", "opt"]).contains("call i32 @apart("));
}

#[test]
#[ignore = "needs clang"]
fn names_flags_and_encodings_do_not_change_what_is_compiled() {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path();
    let files: [(&str, &[u8]); 4] = [
        ("@a.c", b"#include \"a.h\"\nint main(void) { return STATUS; }"),
        ("a.c", b"-MF written"),
        ("a.h", b"#define STATUS 7\n"),
        ("latin.c", b"/* na\xefve */ int main(void) { return (unsigned char)\"\xe9\"[0]; }"),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(top.join(name), bytes).unwrap());
    assert_eq!(run_in(top, "run @a.c").status, Some(7));
    assert_eq!(run_in(top, "run @a.c -- -c -o a.o").status, Some(7));
    assert_eq!(run_in(top, "run latin.c").status, Some(0xe9));
    assert!(run_in(top, "emit opt @a.c -o a.h").stderr.contains("will not be overwritten"));
    assert_eq!(fs::read(top.join("a.h")).unwrap(), files[2].1);
    assert_eq!(top.read_dir().unwrap().count(), files.len());

    run_in(top, "emit ssa lanes.c").ok();
    assert!(run_in(top, "emit ssa lanes -- -Dmain=renamed").ok().contains("@renamed("));
}

#[test]
fn a_bril_variable_with_no_value_stops_the_run() {
    let program = Program::from_text(
        "",
        "bril",
        "@main(go: bool) { br go .set .use; .set: v: int = const 8; .use: print v; }",
        "",
    );
    for stage in ["lowered", "opt"] {
        let run = |argument| phistep(&["run", "--stage", stage, &program.path, "--", argument], "");
        assert_eq!(run("true").ok(), "8\n");
        let ran = run("false");
        assert!(
            ran.status == Some(1) && ran.stdout.is_empty() && ran.stderr.contains("`v`"),
            "{ran:?}"
        );
    }
}
