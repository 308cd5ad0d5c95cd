//! The levels, and `--passes`.

use crate::limits::confined;
use crate::support::{
    ALL_ON_IR, Program, assert_same_text, check_all, phistep, quick_or_thorough, rung_programs,
};

fn runs(program: &Program, flags: &[&str]) -> String {
    let trace = program.ask(&[&["trace"], flags].concat());
    let mut names: Vec<&str> = trace.lines().filter_map(|it| it.split([' ', ':']).nth(1)).collect();
    names.dedup();
    names.join(" ")
}

#[test]
fn no_order_of_the_passes_changes_what_a_program_does() {
    let passes: Vec<&str> = ALL_ON_IR.split(',').collect();
    assert!(passes.len() >= 13, "{passes:?}");
    check_all(rung_programs(quick_or_thorough(10, 200)), |program| {
        let reference = program.interpret("lowered", &[]);
        let seed =
            program.name.bytes().fold(0, |sum: u64, it| sum.wrapping_mul(31) ^ u64::from(it));
        let mut random = fastrand::Rng::with_seed(seed);
        for level in ["-O0", "-O1"] {
            let list = (0..random.usize(..16)).map(|_| *random.choice(&passes).unwrap());
            let flags = [level, "--passes", &list.collect::<Vec<_>>().join(",")];
            assert_eq!(program.interpret("opt", &flags), reference, "with {flags:?}");
            if level == "-O0" {
                assert_eq!(program.run_machine_code(&flags), reference, "natively, with {flags:?}");
            }
        }
    });
}

#[test]
fn level_0_leaves_the_ir_alone_and_level_1_is_the_default() {
    let program = Program::from_file("samples/inlining.rung");
    assert_eq!(runs(&program, &["-O0"]), "lower codegen registers");
    assert_eq!(runs(&program, &["-O0", "-g"]), "lower codegen line-tables registers");
    assert_eq!(program.ask(&["emit", "opt", "-O0"]), program.ask(&["emit", "lowered"]));
    assert_eq!(program.ask(&["trace", "-O1"]), program.ask(&["trace"]));
}

#[test]
fn the_passes_run_as_listed() {
    let program = Program::from_file("samples/inlining.rung");
    let start = "lower mem2reg predicates sccp specialize rewrite";
    assert_eq!(runs(&program, &["--passes="]), format!("{start} codegen registers"));
    assert_eq!(
        runs(&program, &["--passes", "cold, sccp,cold,cold", "--skip", "cold#2"]),
        format!("{start} cold predicates#2 sccp#2 rewrite#2 cold#3 codegen registers")
    );
    assert_eq!(runs(&program, &["--passes", "sccp,sccp", "--pass", "sccp#3"]), "sccp#3");

    let usual = "simplify-cfg,cold,inline,mem2reg,sccp,simplify-cfg,copy-forwarding,dead-stores,\
                 switch-to-select,switch-to-table,relative-tables,value-numbering,redundant-loads,\
                 dead-code,block-layout";
    let listed = program.ask(&["emit", "asm", "--passes", usual]);
    assert_same_text(&program.ask(&["emit", "asm"]), &listed, "the default, then its list");
    // The order matters: `dead-code` finds nothing to remove until the solver has seen the inlined code.
    let size = |list| program.ask(&["emit", "opt", "--passes", list]).lines().count();
    assert!(size("inline,sccp,dead-code") < size("sccp,dead-code,inline"));
}

#[test]
fn every_command_and_a_file_itself_take_them() {
    let text = "fn main() { let x = 6; print(x * 7); }";
    let program = Program::from_text("plain", "rung", text, "");
    let own = ["-O0", "--passes", "mem2reg,sccp"];
    assert_eq!(program.ask(&[&["facts"], &own[..]].concat()), program.ask(&["facts"]));
    let why = phistep(&[&["why", &program.path, "main", "mul"], &own[..]].concat(), "").ok();
    assert!(why.starts_with("%mul is 42"), "{why}");
    let after_lowering = program.ask(&["trace", "--pass", "lower"]).lines().count() + 1;
    let compared = program.ask(&["compare", "--with", "-O0"]);
    assert!(compared.contains(&format!("They first differ at step {after_lowering}.")));
    program.ask(&["export", "-O0", "-o", &program.scratch("page.html")]);

    let stated = Program::from_text(
        "stated",
        "rung",
        &format!("// settings: -O0 --passes cold\n{text}"),
        "",
    );
    assert_eq!(runs(&stated, &[]), "lower cold codegen registers");
    assert_eq!(runs(&stated, &["--passes", "mem2reg"]), "lower mem2reg codegen registers");
}

#[test]
fn a_wrong_list_says_what_is_wrong() {
    let too_many = vec!["cold"; 201].join(",");
    for (flags, reason) in [
        (&["--passes", "inlin"][..], "did you mean inline?"),
        (&["--passes", "licm"], "the passes are simplify-cfg, cold,"),
        (&["--passes", "sccp#2"], "write sccp without a number"),
        (&["--passes", "rewrite"], "rewrite comes with each sccp"),
        (&["--passes", "specialize"], "not a pass of the stage opt"),
        (&["--passes", &too_many], "the limit is 200"),
        (&["--skip", "cold#2"], "cold does not run that often"),
        (&["--skip", "rewrite#2"], "invalid value"),
        (&["-O3"], "possible values: 0, 1, 2"),
        (&["-O0"], "no facts without the pass sccp"),
    ] {
        let ran = phistep(&[&["facts", "samples/sieve.rung"], flags].concat(), "");
        let said = ran.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(ran.status == Some(2) && said.contains(reason), "{flags:?}: {said}");
    }
}

/// With no `simplify-cfg` before it, a pass sees unreachable code, where an instruction may use its own result.
#[test]
fn each_pass_copes_with_unreachable_code() {
    let text = "
        @table = internal constant [2 x ptr] [ptr @table, ptr @table]
        declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
        define internal i32 @same(i32 %x) { ret i32 %x }
        define i32 @main() {
        entry:
          %slot = alloca i32
          %array = alloca [2 x i32]
          store i32 7, ptr %slot
          store i32 1, ptr %array
          br label %end
        dead:
          %p = getelementptr i8, ptr %q, i64 1
          %q = getelementptr i8, ptr %p, i64 1
          %r = getelementptr i8, ptr %q, i64 1
          %x = and i32 %x, 3
          %called = call i32 @same(i32 %called)
          %loaded = load i32, ptr %slot
          store i32 %loaded, ptr %slot
          %far = load i32, ptr %r
          %entry.p = getelementptr [2 x ptr], ptr @table, i32 0, i32 %x
          %string = load ptr, ptr %entry.p
          call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %array, i64 8, i1 false)
          switch i32 %x, label %dead [ i32 0, label %end i32 1, label %one i32 2, label %two ]
        one: br label %end
        two: br label %end
        end:
          %status = phi i32 [ 0, %entry ], [ 1, %dead ], [ 2, %one ], [ 5, %two ]
          ret i32 %status
        }";
    let program = Program::from_text("unreachable", "ll", text, "");
    for pass in ALL_ON_IR.split(',') {
        let ran = confined(&["run", "-O0", "--verify-each", "--passes", pass], &program);
        assert_eq!(ran.status, Some(0), "{pass}: {}", ran.stderr);
    }
}

#[test]
fn why_says_what_an_order_has_hidden_from_the_solver() {
    let text = "fn twice(k: int) -> int { k * 2 }
        fn main() { let unused = read() + 1; let mut t = 0; for i in 0..9 { t += twice(i); } print(t); }";
    let program = Program::from_text("hidden", "rung", text, "");
    for (passes, function, name, words) in [
        ("sccp", "main", "t", "It is still in memory"),
        ("sccp,mem2reg", "main", "t", "It is still in memory"),
        ("mem2reg,dead-code,sccp", "main", "unused", "A pass removed it before the solver began"),
        ("inline,mem2reg,sccp", "twice", "k", "twice was inlined or removed before"),
    ] {
        let ran = phistep(&["why", &program.path, function, name, "-O0", "--passes", passes], "");
        assert!(format!("{}{}", ran.stdout, ran.stderr).contains(words), "{passes}: {ran:?}");
    }
}
