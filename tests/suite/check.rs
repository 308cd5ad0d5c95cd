//! `phistep check` accepts correct passes, and catches those with the bugs that students write.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::snapshots::snapshot;
use crate::support::{Program, Ran, files, phistep};

/// A pass over one function's instructions. The flag switches its bug on.
type Pass = fn(&mut Vec<Value>, bool);

fn arguments(instruction: &Value) -> Vec<String> {
    instruction["args"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| it.as_str().unwrap().into())
        .collect()
}

fn ends_block(instruction: &Value) -> bool {
    instruction["label"].is_string()
        || ["jmp", "br", "ret"].iter().any(|op| instruction["op"] == *op)
}

/// Dead code elimination. The bug: it also removes a call whose result is unused.
fn dead_code(code: &mut Vec<Value>, has_bug: bool) {
    let used: BTreeSet<String> = code.iter().flat_map(arguments).collect();
    code.retain(|it| {
        it["dest"].as_str().is_none_or(|dest| used.contains(dest))
            || (it["op"] == "call" && !has_bug)
    });
}

/// Removes an assignment that a later one overwrites. The bug: it looks past the end of the basic block.
fn overwritten(code: &mut Vec<Value>, has_bug: bool) {
    let mut overwritten = BTreeSet::new();
    for position in (0..code.len()).rev() {
        if ends_block(&code[position]) && !has_bug {
            overwritten.clear();
        }
        let instruction = code[position].clone();
        if instruction["op"] != "call"
            && instruction["dest"].as_str().is_some_and(|it| !overwritten.insert(it.to_string()))
        {
            code.remove(position);
            continue;
        }
        overwritten.retain(|it| !arguments(&instruction).contains(it));
    }
}

/// Local value numbering. The bug: it reuses a value from a variable that has since been reassigned.
fn value_numbering(code: &mut Vec<Value>, has_bug: bool) {
    let mut known: BTreeMap<(String, Vec<String>), String> = BTreeMap::new();
    for instruction in code {
        if ends_block(instruction) {
            known.clear();
        }
        let Some(dest) = instruction["dest"].as_str().map(String::from) else { continue };
        let key = (instruction["op"].to_string(), arguments(instruction));
        let is_pure = ["add", "sub", "mul"].iter().any(|op| instruction["op"] == *op);
        if let Some(holder) = known.get(&key) {
            (instruction["op"], instruction["args"]) = (json!("id"), json!([holder]));
        }
        known.retain(|key, holder| !key.1.contains(&dest) && (has_bug || *holder != dest));
        if is_pure && !key.1.contains(&dest) {
            known.insert(key, dest);
        }
    }
}

fn fold(code: &mut [Value], forgets_at_labels: bool, divide: fn(i64, i64) -> i64) {
    let mut known: BTreeMap<String, i64> = BTreeMap::new();
    for instruction in code {
        if instruction["label"].is_string() && forgets_at_labels {
            known.clear();
        }
        let Some(dest) = instruction["dest"].as_str().map(String::from) else { continue };
        let operands: Option<Vec<i64>> =
            arguments(instruction).iter().map(|it| known.get(it).copied()).collect();
        let value = match (instruction["op"].as_str().unwrap(), operands.as_deref()) {
            ("const", _) => instruction["value"].as_i64(),
            ("add", Some(&[left, right])) => Some(left + right),
            ("div", Some(&[left, right])) => Some(divide(left, right)),
            _ => None,
        };
        known.remove(&dest);
        if let Some(value) = value {
            *instruction = json!({ "op": "const", "dest": dest, "type": "int", "value": value });
            known.insert(dest, value);
        }
    }
}

/// Constant folding. The bug: division rounds down, as Python's does.
#[expect(clippy::ptr_arg, reason = "it is a `Pass`")]
fn folding(code: &mut Vec<Value>, has_bug: bool) {
    fold(code, true, if has_bug { i64::div_euclid } else { i64::wrapping_div });
}

/// Constant propagation. The bug: it keeps its constants past a label, although a back edge leads there.
#[expect(clippy::ptr_arg, reason = "it is a `Pass`")]
fn propagation(code: &mut Vec<Value>, has_bug: bool) {
    fold(code, !has_bug, i64::wrapping_div);
}

/// Loop-invariant code motion. The bug: it also hoists a division, although the loop may not run at all.
#[expect(clippy::ptr_arg, reason = "it is a `Pass`")]
fn hoisting(code: &mut Vec<Value>, has_bug: bool) {
    let Some(head) = code.iter().position(|it| it["label"] == "head") else { return };
    for position in head..code.len() {
        if code[position]["dest"] == "scaled" || (has_bug && code[position]["dest"] == "share") {
            code[head..=position].rotate_right(1);
        }
    }
}

const PROGRAM: &str = "# ARGS: 3
@main(n: int) {
  one: int = const 1;
  minus_seven: int = const -7;
  two: int = add one one;
  half: int = div minus_seven two;
  unused: int = call @noisy half;
  never: int = mul n n;
  x: int = add n one;
  print x;
  x: int = mul n two;
  y: int = add n one;
  z: int = mul n two;
  print x y z;
  i: int = const 0;
  last: int = const 5;
.head:
  more: bool = lt i n;
  br more .body .done;
.body:
  scaled: int = mul n half;
  share: int = div half n;
  last: int = add scaled share;
  i: int = add i one;
  jmp .head;
.done:
  print i last;
}
@noisy(v: int): int { print v; ret v; }";

fn check(arguments: &[&str]) -> Ran {
    phistep(&[&["check"], arguments].concat(), "")
}

fn as_json(arguments: &[&str]) -> Value {
    let ran = check(&[arguments, &["--format", "json"]].concat());
    let all: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    assert_eq!(ran.status, Some(if all["passed"] == true { 0 } else { 1 }));
    all
}

fn bril(text: &str) -> Program {
    Program::from_text("", "bril", text, "")
}

fn judged(before: &str, after: &str, flags: &[&str]) -> Value {
    let (before, after) = (bril(before), bril(after));
    as_json(&[&[&*before.path, &after.path], flags].concat())["files"][0].take()
}

#[test]
fn each_pass_is_right_until_it_gets_its_bug() {
    let passes: [(Pass, &str); 6] = [
        (
            dead_code,
            "on the input `3`, it prints \"4\" where it should print \"-3\", in line 1 of the output",
        ),
        (overwritten, "on the input `0`, it fails: `last` in `@main` is used, but has no value"),
        (
            value_numbering,
            "on the input `3`, it prints \"6 6 6\" where it should print \"6 4 6\", in line 3",
        ),
        (folding, "on the input `3`, it prints \"-4\" where it should print \"-3\""),
        (propagation, "on the input `3`, it fails: the program was stopped after"),
        (hoisting, "on the input `0`, it prints nothing where it should print \"0 5\", in line 4"),
    ];
    let given: Value = serde_json::from_str(&bril(PROGRAM).ask(&["emit", "ast"])).unwrap();
    for (pass, problem) in passes {
        let [right, wrong] = [false, true].map(|has_bug| {
            let mut result = given.clone();
            for function in result["functions"].as_array_mut().unwrap() {
                pass(function["instrs"].as_array_mut().unwrap(), has_bug);
            }
            judged(PROGRAM, &result.to_string(), &["--input", "3", "--input", "0"])
        });
        assert_eq!(right["verdict"], "right", "{right}");
        assert!(
            wrong["verdict"] == "differs"
                && wrong["problem"].as_str().unwrap().starts_with(problem),
            "{wrong}"
        );
    }
}

#[test]
fn bril_is_counted_in_its_own_instructions() {
    let result = judged(PROGRAM, &PROGRAM.replace("never: int = mul n n;", ""), &[]);
    // 14 before the loop and 2 in the call, 7 in each of 3 iterations, and 3 for the last test and the print.
    assert_eq!(result["runs"], json!([{ "input": "3", "same": true, "before": 40, "after": 39 }]));
}

#[test]
fn what_was_missed_is_shown_by_the_step_that_it_names() {
    let program = bril(PROGRAM);
    let all = as_json(&[&program.path, &program.path]);
    let missed = all["files"][0]["missed"].as_array().unwrap();
    let kind_on = |line: usize| {
        missed.iter().find(|it| it["line"] == line).map(|it| it["kind"].as_str().unwrap())
    };
    assert_eq!(
        [5, 6, 8, 12, 13].map(kind_on),
        ["folded", "folded", "dead", "redundant", "redundant"].map(Some)
    );
    // The call is not dead, and the check on the division is phistep's code, not the student's.
    assert!(kind_on(7) != Some("dead") && kind_on(22).is_none(), "{missed:?}");
    for found in missed {
        let flags: Vec<&str> = found["flags"].as_str().unwrap().split(' ').collect();
        let steps = program.ask(&[&["trace", "--format", "json"], &flags[..]].concat());
        let step: Value = serde_json::from_str(
            steps.lines().nth(found["step"].as_u64().unwrap() as usize).unwrap(),
        )
        .unwrap();
        assert!(step["line"] == found["line"] || step["kind"] == "settled", "{found} {step}");
    }
}

#[test]
fn a_result_must_be_well_formed_and_free_its_memory() {
    let before = "@main { n: int = const 1; p: ptr<int> = alloc n; .l: print n; free p; }";
    for (old, new, verdict, problem) in [
        (".l:", "jmp .gone;", "malformed", ".gone"),
        ("n: int = const 1;", "", "malformed", "`n` is never assigned"),
        ("p: ptr<int>", "p: int", "malformed", "alloc"),
        (".l:", ".l: m: int = phi n .nowhere;", "malformed", "no label `.nowhere`"),
        ("@main", "@other", "malformed", "`main` is gone"),
        ("free p;", "", "differs", "1 object that it has not freed"),
        ("free p;", "free p; free p;", "differs", "it fails"),
    ] {
        let result = judged(before, &before.replace(old, new), &[]);
        assert!(
            result["verdict"] == verdict && result["problem"].as_str().unwrap().contains(problem),
            "{result}"
        );
    }
}

#[test]
fn an_uninitialized_value_is_not_taken_for_zero_or_for_the_previous_value() {
    let verdict = |language: &str, before: &str, lost: &str, left: &str| {
        let [before, after] = [before, &before.replace(lost, left)]
            .map(|it| Program::from_text("", language, it, ""));
        as_json(&[&before.path, &after.path])["files"][0]["verdict"].take()
    };
    let heap = "@main { z = const 0; n = const 1; p: ptr<int> = alloc n; store p z; x = load p; print x; free p; }";
    assert_eq!(verdict("bril", heap, "store p z;", ""), "differs");
    let phi = "@main { .a: one = const 1; i = const 0; .b: k = phi one .a one .b; print k; c = lt i k; i = id one; br c .b .c; .c: }";
    assert_eq!(verdict("bril", phi, " one .b", ""), "differs");
    let ir = "define i32 @main() { %s = alloca i32\n store i32 0, ptr %s\n %x = load i32, ptr %s\n ret i32 %x }";
    assert_eq!(verdict("ll", ir, "store i32 0, ptr %s", ""), "differs");
    assert_eq!(verdict("ll", ir, "ret i32 %x", "ret i32 undef"), "differs");
    assert_eq!(
        verdict("ll", &ir.replace("store i32 0, ptr %s", ""), "ret i32 %x", "ret i32 7"),
        "not-run"
    );

    let complains = "@stderr = external global ptr\n declare i32 @fputc(i32, ptr)\n define i32 @main() { \
                     %e = load ptr, ptr @stderr\n call i32 @fputc(i32 33, ptr %e)\n ret i32 0 }";
    assert_eq!(verdict("ll", complains, "i32 33", "i32 34"), "differs");
    // The original program could be run, so the result must be runnable too.
    assert_eq!(verdict("ll", complains, "@fputc", "@some_other_function"), "differs");
}

#[test]
#[cfg_attr(not(unix), ignore = "its filter needs a POSIX shell")]
fn what_has_not_run_passes_only_if_that_is_allowed() {
    let arguments = ["samples/dataflow.bril", "--filter", "cat", "--input", "six four"];
    for (flags, status) in [(&[][..], 1), (&["--strict"], 1), (&["--allow-not-run"], 0)] {
        assert_eq!(check(&[&arguments[..], flags].concat()).status, Some(status), "{flags:?}");
    }
}

#[test]
fn a_program_with_no_input_of_its_own_is_given_some() {
    let squares = "fn main() { let mut s = 0; for i in 0..read() { s += i * i; } print(s); }";
    let scanning = "@f = constant [3 x i8] c\"%d\\00\"\ndeclare i32 @scanf(ptr, ...)\n\
                    define i32 @main() { %p = alloca i32\n call i32 (ptr, ...) @scanf(ptr @f, ptr %p)\n \
                    %n = load i32, ptr %p\n %r = mul i32 %n, 2\n ret i32 %r }";
    let cases = [
        ("rung", squares, "s += i * i;", ""),
        ("rung", "fn main() { print(read() < 4711); }", "<", "<="),
        ("rung", "fn main() { print(read() + 40 < read()); }", "<", "<="),
        ("rung", "fn main() { print(read() / 4); }", "/ 4", ">> 2"),
        ("rung", "fn main() { let n = read(); assert(n > 0); print(n); }", "assert(n > 0);", ""),
        ("bril", "@main(n: int) { k: int = const 70; b: bool = lt n k; print b; }", "lt", "le"),
        (
            "bril",
            "@main(x: float) { k: float = const 2.25; b: bool = flt x k; print b; }",
            "flt",
            "fle",
        ),
        (
            "bril",
            "@main(x: char) { k: char = const 'M'; b: bool = clt x k; print b; }",
            "clt",
            "cle",
        ),
        (
            "bril",
            "@main(a: bool, b: bool, c: bool, d: bool) { x: bool = or a b; y: bool = and c d; z: bool = or x y; print z; }",
            "and c d",
            "id c",
        ),
        ("ll", scanning, "mul", "shl"),
        ("bril", "@main(n: int, b: bool) { br b .y .n; .y: print n; .n: }", "print n;", ""),
    ];
    for (language, text, old, new) in cases {
        let [given, wrong] =
            [text, &text.replace(old, new)].map(|it| Program::from_text("", language, it, ""));
        let same = as_json(&[&given.path, &given.path])["files"][0].take();
        let first = same["seeded_inputs"][0].as_str().unwrap();
        assert!(
            same["verdict"] == "right" && check(&[&given.path, &given.path]).ok().contains(first)
        );
        assert_eq!(
            as_json(&[&given.path, &wrong.path])["files"][0]["verdict"],
            "differs",
            "{text}"
        );
    }
}

fn verdict_on_ir(text: &str, old: &str, new: &str, flags: &[&str]) -> Value {
    let [given, result] =
        [text, &text.replace(old, new)].map(|it| Program::from_text("", "ll", it, ""));
    as_json(&[&[&*given.path, &result.path], flags].concat())["files"][0]["verdict"].take()
}

#[test]
fn a_program_that_turns_every_input_away_is_not_judged() {
    let pair = "@f = constant [6 x i8] c\"%d;%d\\00\"\ndeclare i32 @scanf(ptr, ...)\n\
                define i32 @main() { %p = alloca i32\n %n = call i32 (ptr, ...) @scanf(ptr @f, ptr %p, ptr %p)\n\
                %ok = icmp eq i32 %n, 2\n br i1 %ok, label %work, label %usage\nwork: ret i32 0\nusage: ret i32 1 }";
    assert_eq!(verdict_on_ir(pair, "ret i32 0", "ret i32 9", &[]), "not-run");
    assert_eq!(verdict_on_ir(pair, "ret i32 0", "ret i32 9", &["--input", "1;2"]), "differs");
    let command = "define i32 @main(i32 %argc, ptr %argv) { %few = icmp slt i32 %argc, 2\n br i1 %few, label %usage, label %work\n\
                   work: %name = load ptr, ptr %argv\n ret i32 0\nusage: ret i32 1 }";
    assert_eq!(verdict_on_ir(command, "ret i32 0", "ret i32 9", &[]), "not-run");
}

#[test]
fn undefined_behaviour_counts_against_whichever_version_has_it() {
    let wraps = "define i32 @next(i32 %x) { %y = add i32 %x, 1\n ret i32 %y }\n\
                 define i32 @main() { %n = call i32 @next(i32 2147483647)\n %r = lshr i32 %n, 28\n ret i32 %r }";
    assert_eq!(verdict_on_ir(wraps, "add", "add nuw", &[]), "right");
    assert_eq!(verdict_on_ir(wraps, "add", "add nsw", &[]), "differs");
    assert_eq!(verdict_on_ir(wraps, "2147483647)", "2147483647, i32 0)", &[]), "malformed");
    assert_eq!(
        verdict_on_ir(wraps, "define i32 @main", "define internal i32 @main", &[]),
        "malformed"
    );
    assert_eq!(verdict_on_ir(wraps, "(i32 %x)", "(i32 %x) noreturn", &[]), "differs");
    assert_eq!(verdict_on_ir(wraps, "call i32", "call fastcc i32", &[]), "malformed");
    let overflows = wraps.replace("add", "add nsw");
    assert_eq!(verdict_on_ir(&overflows, "%r", "%s", &[]), "right");
    assert_eq!(verdict_on_ir(&overflows, "ret i32 %r", "ret i32 0", &[]), "not-run");
}

#[test]
fn a_variable_in_disguise_is_still_in_memory() {
    let flag = "define i32 @main() { %f = alloca i1\n store i1 true, ptr %f\n %b = load i1, ptr %f\n %r = zext i1 %b to i32\n ret i32 %r }";
    for (old, new) in [
        ("load", "load volatile"),
        ("alloca i1", "alloca i1, i32 2"),
        ("alloca i1", "alloca [1 x i1]"),
    ] {
        assert_eq!(verdict_on_ir(flag, old, new, &["--ssa"]), "not-ssa", "{new}");
    }
    assert_eq!(
        verdict_on_ir(&flag.replace("load", "load volatile"), "%r", "%s", &["--ssa"]),
        "right"
    );
    // The junk in uninitialized memory must not be accepted as `true`.
    assert_eq!(verdict_on_ir(flag, "store i1 true, ptr %f", "", &[]), "differs");
    let given = "@main { n: int = const 1; print n; }";
    let on_heap = given
        .replace("print n;", "p: ptr<int> = alloc n; store p n; m: int = load p; print m; free p;");
    assert_eq!(judged(given, &on_heap, &["--ssa"])["verdict"], "not-ssa");
}

#[test]
fn bril_is_held_to_the_rules_of_its_own_interpreter() {
    let given = "@main { n: int = const 1; r: int = call @f; print n; }\n@f: int { v: int = const 3; ret v; }";
    let changes = [
        ("r: int = call", "call"),
        ("r: int = call", "r = call"),
        ("print n;", "p: ptr<int> = alloc n; x: int = load p; free p; print n;"),
        ("print n;", "z: int = const 0; p: ptr<int> = alloc z; free p; print n;"),
    ];
    for (old, new) in changes {
        let verdict = judged(given, &given.replace(old, new), &[])["verdict"].take();
        assert!(verdict == "differs" || verdict == "malformed", "{new}: {verdict}");
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "its filter needs a POSIX shell")]
fn what_a_filter_says_is_shown() {
    let ran = check(&["samples/dataflow.bril", "--filter", "echo 3 blocks seen >&2; cat"]);
    assert!(ran.status == Some(0) && ran.stderr.contains("3 blocks seen"), "{ran:?}");
}

#[test]
#[cfg_attr(not(unix), ignore = "its filter needs a POSIX shell")]
fn ssa_form_is_checked_if_it_is_asked_for() {
    let problem = |text: &str| judged(text, text, &["--ssa", "--input", "true"])["problem"].take();
    let twice = "@main(c: bool) { c: bool = not c; }";
    let undominated = "@main(c: bool) { br c .a .b; .a: x: int = const 1; .b: print x; }";
    assert!(problem(twice).as_str().unwrap().starts_with("`c` is assigned more than once"));
    assert!(
        problem(undominated)
            .as_str()
            .unwrap()
            .starts_with("the assignment to `x` does not dominate")
    );
    let by_phi =
        undominated.replace("{ br", "{ .top: br").replace("print x;", "y: int = phi x .a x .top;");
    assert!(
        problem(&by_phi).as_str().unwrap().starts_with("the assignment to `x` does not dominate")
    );
    assert_eq!(problem(&by_phi.replace("x .top", "__undefined .top")), Value::Null);
    assert_eq!(judged(twice, twice, &["--input", "true"])["verdict"], "right");
    let file = |name| as_json(&[name, "--filter", "cat", "--ssa"])["files"][0].take();
    assert_eq!(file("tests/bril/ssa.bril")["ssa"], true);
    assert_eq!(file("samples/phis.rung")["verdict"], "not-ssa");
}

#[test]
#[cfg_attr(not(unix), ignore = "its filter needs a POSIX shell")]
fn a_filter_that_crashes_hangs_or_floods_loses_that_file_only() {
    let programs = ["crash", "hang", "flood", "mute", "babble", "fine"]
        .map(|name| bril(&format!("@main {{ .{name}: }}")));
    let filter = r#"given=$(cat); case $given in
        *crash*) echo 'KeyError: dest' >&2; kill -SEGV $$;; *hang*) sleep 100 & wait;; *flood*) yes;;
        *mute*) ;; *babble*) echo "debug: $given";; *) echo "$given";; esac"#;
    let paths = programs.iter().map(|it| it.path.as_str());
    let arguments =
        Vec::from_iter(paths.chain(["no-such.bril", "--filter", filter, "--timeout", "2"]));
    let all = as_json(&arguments);
    let expected = [
        ("filter-failed", "KeyError: dest"),
        ("filter-failed", "stopped after 2 s"),
        ("filter-failed", "more than 32 MiB"),
        ("filter-failed", "printed nothing"),
        ("malformed", "debug"),
        ("right", ""),
        ("bad-input", "cannot read no-such.bril"),
    ];
    assert_eq!(all["files"].as_array().unwrap().len(), expected.len());
    for (file, (verdict, problem)) in all["files"].as_array().unwrap().iter().zip(expected) {
        assert!(
            file["verdict"] == verdict && file["problem"].as_str().unwrap_or("").contains(problem),
            "{file}"
        );
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "its filter needs a POSIX shell")]
fn people_get_text_and_can_keep_the_results() {
    let folder = tempfile::tempdir().unwrap();
    let kept = folder.path().to_str().unwrap();
    let filter = r#"sed 's/"op":"lt"/"op":"le"/'"#;
    let ran = check(&[
        "samples/dataflow.bril",
        "tests/bril/ssa.bril",
        "samples/constants.rung",
        "--filter",
        filter,
        "--keep",
        kept,
    ]);
    assert_eq!(ran.status, Some(1));
    snapshot("", "check", &ran.stdout.replace(kept, "kept"));
    assert_eq!(
        phistep(&["run", &format!("{kept}/dataflow.after.json"), "--", "6", "4"], "").ok(),
        "30\n"
    );
}

#[test]
fn sets_are_compared_and_the_first_wrong_one_is_named() {
    let compare = |analysis: &str, change: &dyn Fn(String) -> String| {
        let ours = phistep(&["facts", "dataflow", "--analysis", analysis], "").ok();
        let ran =
            phistep(&["check", "dataflow", "--analysis", analysis, "--sets", "-"], &change(ours));
        (ran.status.unwrap(), ran.stdout + &ran.stderr)
    };
    for analysis in ["liveness", "reaching", "available", "busy", "constants", "dominators"] {
        let untidy = |sets: String| {
            let lines = sets.lines().rev().filter(|it| !it.contains("\tgen\t"));
            lines.map(|it| format!("{}\r\n", it.trim_end().replace(", ", ","))).collect::<String>()
        };
        assert_eq!(compare(analysis, &|it| it).0, 0);
        assert_eq!(compare(analysis, &|it| format!("\u{feff}{}", untidy(it))).0, 0);
    }
    let changed =
        |old: &'static str, new: &'static str| compare("liveness", &move |it| it.replace(old, new));
    assert_eq!(
        changed("%add\tin\ta, b,", "%add\tin\tlow, a,"),
        (1, "<stdin>:13: wrong. The set `in` of %add in @main lacks `b` and should not have `low`.\n  `b` is live where add begins: \
             on the path add → next → test, `more = i < b` reads it, and nothing in between assigns to it.\n".into())
    );
    assert!(changed("@main\t%done\tin\tsum\n", "").1.contains("%done in @main is left out"));
    assert_eq!(changed("%add\tkill\tsum", "%add\tkill\t").0, 0);
    assert_eq!(changed("%test\tkill\tmore", "%test\tkill\t").0, 1);
    assert_eq!(
        changed("%done\tout", "%dome\tout"),
        (1, "error: <stdin>:22: @main has no block %dome; did you mean `done`?\n".into())
    );
    let floats = bril("@main { a: float = const 1; b: float = const 1e-5; c = fgt a b; }");
    let sets = "main\tentry\tout\ta = 1, b = 1e-05, c = True";
    phistep(&["check", &floats.path, "--analysis", "constants", "--sets", "-"], sets).ok();
    assert!(changed("\t", " ").1.contains("<stdin>:1: a line needs"));

    let spellings: [fn(&str) -> String; 5] = [
        |set| format!("{{{set}}}"),
        |set| if set.is_empty() { "∅".into() } else { set.into() },
        |set| format!("\"{set}\""),
        |set| set.replace(',', ""),
        |set| format!("{set}\t"),
    ];
    for spell in spellings {
        let respelt = |line: &str| {
            let (start, set) = line.rsplit_once('\t').unwrap();
            format!("{start}\t{}\n", spell(set))
        };
        let (status, said) = compare("liveness", &|sets| sets.lines().map(respelt).collect());
        assert_eq!(status, 0, "{said}");
    }
    for analysis in ["available", "constants"] {
        assert_eq!(compare(analysis, &|sets| sets.replace(", ", " ")).0, 0, "{analysis}");
    }
    let only_gen =
        |sets: String| sets.split_inclusive('\n').filter(|it| it.contains("\tgen\t")).collect();
    assert_eq!(compare("liveness", &only_gen).0, 1);
}

#[test]
fn the_values_of_ir_are_live_as_variables_are() {
    let ir = "define i32 @f(i32 %x, i32 %y) {\nstart:\n %d = sub i32 %x, %y\n br label %end\nend:\n %q = add i32 %d, %y\n ret i32 %q\n}";
    let program = Program::from_text("", "ll", ir, "");
    let status = |sets| {
        phistep(&["check", &program.path, "--analysis", "liveness", "--sets", "-"], sets).status
    };
    assert_eq!(status("f\tstart\tin\tx, y\nf\tend\tin\td, y\n"), Some(0));
    assert_eq!(status("f\tstart\tin\t\nf\tend\tin\t\n"), Some(1));
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvms_passes_are_right_on_the_samples() {
    let samples = [".rung", ".ll", ".c"].map(|extension| files("samples", extension)).concat();
    let flags = ["--filter", "opt-22 -S -passes=mem2reg,sccp,simplifycfg,gvn", "--ssa"];
    let all = as_json(&Vec::from_iter(samples.iter().map(String::as_str).chain(flags)));
    for file in all["files"].as_array().unwrap() {
        let run = &file["runs"][0];
        assert!(
            file["verdict"] == "right" && run["after"].as_u64() <= run["before"].as_u64(),
            "{file}"
        );
    }
}
