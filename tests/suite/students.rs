//! Passes with the bugs that students make, and what `check` and the stepper say about them.
//!
//! Each pass is written once, with a switch for its bug. The wrong changes are those that only the buggy version makes.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Program, phistep};

/// Takes the lines of one function, and whether to have the bug.
type Pass = fn(&[String], bool) -> Vec<String>;

const SERIES: &str = "# ARGS: 6 4
@square(x: int): int {
  y: int = mul x x;
  print y;
  ret y;
}
@main(n: int, k: int) {
  unused: int = add n n;
  one: int = const 1;
  two: int = const 2;
  three: int = add one two;
  i: int = const 0;
  sum: int = const 0;
  last: int = const 0;
  t: int = add n k;
  u: int = add n k;
  gap: int = sub n k;
  back: int = sub k n;
  t: int = mul t two;
  v: int = add k n;
.loop:
  more: bool = lt i n;
  br more .body .done;
.body:
  limit: int = mul k three;
  next: int = add i one;
  sum: int = add sum last;
  last: int = mul next limit;
  i: int = id next;
  jmp .loop;
.done:
  shown: int = call @square gap;
  print sum u v;
  print t back;
}";

const DIGITS: &str = "// stdin: -37 5
static CALLS: int = 0;
fn count() { CALLS += 1; }
fn main() {
    let n = read();
    let k = read();
    let mut total = k * 8;
    total = total + 0;
    CALLS = 0;
    count();
    let mut steps = 1;
    steps = 0;
    for i in 0..k {
        if i >= 2 { total += n / 4; }
        steps += 1;
    }
    let mut sign = 1;
    if n > 0 { sign = 2; }
    print(total, steps, CALLS, sign);
}";

/// The name that a line assigns to, its operation, and the words after that.
fn parts(line: &str) -> (Option<&str>, &str, Vec<&str>) {
    let (dest, rest) = match line.trim().split_once(" = ") {
        Some((start, rest)) => (start.split(':').next(), rest),
        None => (None, line.trim()),
    };
    let mut words = rest.split([' ', ',', ';', '(', ')']).filter(|it| !it.is_empty());
    (dest, words.next().unwrap_or_default(), words.collect())
}

fn is_label(line: &str) -> bool {
    line.split(';').next().unwrap().trim().ends_with(':')
}

/// A line of Bril with another right-hand side.
fn assigning(line: &str, value: &str) -> String {
    format!("{} = {value};", line.split_once(" = ").unwrap().0)
}

/// The bug: it looks for uses only further down, and so forgets the back edge.
fn dead_code(lines: &[String], has_bug: bool) -> Vec<String> {
    let is_needed = |&(position, line): &(usize, &String)| {
        let (Some(dest), op, _) = parts(line) else { return true };
        let others = &lines[if has_bug { position + 1 } else { 0 }..];
        op == "call" || others.iter().any(|it| parts(it).2.contains(&dest))
    };
    lines.iter().enumerate().filter(is_needed).map(|it| it.1.clone()).collect()
}

/// The bug: it keeps an entry whose variable has been assigned again.
fn value_numbering(lines: &[String], has_bug: bool) -> Vec<String> {
    numbered(lines, &["add", "mul"], has_bug)
}

fn numbered(lines: &[String], commutative: &[&str], keeps_stale_entries: bool) -> Vec<String> {
    let (mut table, mut result) = (BTreeMap::<(&str, Vec<&str>), &str>::new(), Vec::new());
    for line in lines {
        let (dest, op, mut args) = parts(line);
        if is_label(line) {
            table.clear();
        }
        if commutative.contains(&op) {
            args.sort();
        }
        let earlier = table.get(&(op, args.clone())).copied();
        result.push(earlier.map_or(line.clone(), |it| assigning(line, &format!("id {it}"))));
        let Some(dest) = dest else { continue };
        table.retain(|key, holder| {
            !key.1.contains(&dest) && (keeps_stale_entries || *holder != dest)
        });
        if ["add", "sub", "mul"].contains(&op) && earlier.is_none() && !args.contains(&dest) {
            table.insert((op, args), dest);
        }
    }
    result
}

/// The bug: it keeps its constants at a label.
fn constant_folding(lines: &[String], has_bug: bool) -> Vec<String> {
    let (mut known, mut result) = (BTreeMap::<&str, i64>::new(), Vec::new());
    for line in lines {
        let (dest, op, args) = parts(line);
        if is_label(line) && !has_bug {
            known.clear();
        }
        let value = match (op, &Vec::from_iter(args.iter().map(|it| known.get(it)))[..]) {
            ("const", _) => args[0].parse().ok(),
            ("add", [Some(left), Some(right)]) => Some(*left + *right),
            _ => None,
        };
        result.push(value.map_or(line.clone(), |it| assigning(line, &format!("const {it}"))));
        match (dest, value) {
            (Some(dest), Some(value)) => _ = known.insert(dest, value),
            (Some(dest), None) => _ = known.remove(dest),
            _ => {}
        }
    }
    result
}

/// In IR. The bug: it takes a signed division for a shift too.
fn strength_reduction(lines: &[String], has_bug: bool) -> Vec<String> {
    let reduced = |line: &String| {
        let (dest, op, words) = parts(line);
        let power = words.last()?.parse::<u64>().ok().filter(|it| it.is_power_of_two())?;
        let shift =
            if op == "mul" { "shl" } else { (op == "sdiv" && has_bug).then_some("ashr")? };
        Some(format!("  {} = {shift} i64 {}, {}", dest?, words[words.len() - 2], power.ilog2()))
    };
    lines.iter().map(|line| reduced(line).unwrap_or(line.clone())).collect()
}

/// In IR: a load after a store gets the stored value. The bug: it keeps the constants at a label.
fn store_forwarding(lines: &[String], has_bug: bool) -> Vec<String> {
    let (mut stored, mut replaced, mut result) =
        (BTreeMap::new(), BTreeMap::<&str, String>::new(), Vec::new());
    for line in lines {
        let (dest, op, words) = parts(line);
        let now = |word: &str| replaced.get(word).cloned().unwrap_or(word.into());
        match op {
            "store" if words[3].ends_with(".addr") && words[3] != "%i.addr" => {
                _ = stored.insert(words[3], now(words[1]))
            }
            "load" if let Some(value) = stored.get(words[2]) => {
                replaced.insert(dest.unwrap(), String::clone(value));
                continue;
            }
            _ if is_label(line) => stored.retain(|_, value| has_bug && !value.starts_with('%')),
            _ => {}
        }
        let pieces = line.split_inclusive([' ', ',', ')']);
        let renamed = |piece: &str| {
            let word = piece.trim_end_matches([' ', ',', ')']);
            now(word) + &piece[word.len()..]
        };
        result.push(pieces.map(renamed).collect());
    }
    result
}

/// The bug: it takes subtraction for commutative.
fn commutativity(lines: &[String], has_bug: bool) -> Vec<String> {
    numbered(lines, if has_bug { &["add", "mul", "sub"] } else { &["add", "mul"] }, false)
}

/// The bug: it removes a call whose result is unused.
fn unused_results(lines: &[String], has_bug: bool) -> Vec<String> {
    let is_used = |dest: &str| lines.iter().any(|it| parts(it).2.contains(&dest));
    let is_needed =
        |line: &&String| parts(line).0.is_none_or(is_used) || (parts(line).1 == "call" && !has_bug);
    lines.iter().filter(is_needed).cloned().collect()
}

/// Hoists from `.body` to before `.loop`. The bug: one invariant operand is enough for it.
fn code_motion(lines: &[String], has_bug: bool) -> Vec<String> {
    let Some(header) = lines.iter().position(|it| it == ".loop:") else { return lines.into() };
    let is_invariant = |name: &&str| lines[header..].iter().all(|it| parts(it).0 != Some(name));
    let is_hoisted = |line: &String| {
        let (_, op, args) = parts(line);
        (op == "mul" && args.iter().all(is_invariant))
            || (has_bug && op == "add" && args.iter().any(is_invariant))
    };
    let (hoisted, rest): (Vec<_>, Vec<_>) = lines[header..].iter().cloned().partition(is_hoisted);
    [&lines[..header], &hoisted, &rest].concat()
}

/// In IR: writes each comparison the other way round. The bug: it turns `a >= b` into `b < a`.
fn mirrored_comparisons(lines: &[String], has_bug: bool) -> Vec<String> {
    let mirrored = |line: &String| {
        let (Some(dest), "icmp", words) = parts(line) else { return None };
        let test = match words[0] {
            "slt" => "sgt",
            "sge" => {
                if has_bug {
                    "slt"
                } else {
                    "sle"
                }
            }
            _ => return None,
        };
        Some(format!("  {dest} = icmp {test} i64 {}, {}", words[3], words[2]))
    };
    lines.iter().map(|line| mirrored(line).unwrap_or(line.clone())).collect()
}

/// In IR: removes a store that is overwritten before it is loaded. The bug: it looks past the end of the block.
fn dead_stores(lines: &[String], has_bug: bool) -> Vec<String> {
    let is_dead = |position: usize| {
        let (_, "store", words) = parts(&lines[position]) else { return false };
        let mut later = lines[position + 1..]
            .iter()
            .take_while(|it| has_bug || !is_label(it))
            .map(|it| parts(it));
        let next = later.find(|(_, op, others)| *op == "call" || others.contains(&words[3]));
        next.is_some_and(|(_, op, _)| op == "store")
    };
    (0..lines.len())
        .filter(|&position| !is_dead(position))
        .map(|position| lines[position].clone())
        .collect()
}

/// Applies a pass to each function of a text, in which a function's body is between lines that have its braces.
fn apply(pass: Pass, text: &str, has_bug: bool) -> String {
    let (mut result, mut body) = (Vec::new(), None::<Vec<String>>);
    for line in text.lines() {
        match &mut body {
            Some(lines) if line == "}" => {
                result.extend(pass(lines, has_bug));
                result.push(line.into());
                body = None;
            }
            Some(lines) => lines.push(line.into()),
            None => {
                body = line.ends_with('{').then(Vec::new);
                result.push(line.into());
            }
        }
    }
    result.join("\n") + "\n"
}

struct Case {
    given: Program,
    /// The paths of the results without the bug and with it.
    results: [String; 2],
}

impl Case {
    fn new(pass: Pass, text: &str) -> Case {
        let is_bril = text.contains("@main");
        let given = Program::from_text("given", if is_bril { "bril" } else { "rung" }, text, "");
        let text = if is_bril { text.into() } else { given.ask(&["emit", "lowered"]) };
        let results = [false, true].map(|has_bug| {
            let path = given.scratch(&format!("{has_bug}.{}", if is_bril { "bril" } else { "ll" }));
            std::fs::write(&path, apply(pass, &text, has_bug)).unwrap();
            path
        });
        Case { given, results }
    }

    fn check(&self, has_bug: bool) -> Value {
        let ran = phistep(
            &["check", &self.given.path, &self.results[usize::from(has_bug)], "--format", "json"],
            "",
        );
        serde_json::from_str::<Value>(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr))["files"][0].clone()
    }

    /// Whether the line that is blamed is one on which the two results differ.
    fn is_blamed_rightly(&self) -> bool {
        let (right, wrong) = (self.check(false), self.check(true));
        assert!(right["verdict"] == "right" && right["first_wrong_value"].is_null(), "{right}");
        assert!(wrong["verdict"] == "differs", "{wrong}");
        let words = |line: &str| line.split(", align").next().unwrap().trim().to_string();
        let [right, buggy] = self
            .results
            .each_ref()
            .map(|path| Vec::from_iter(std::fs::read_to_string(path).unwrap().lines().map(words)));
        let blamed = wrong["first_wrong_value"]["change"]["line"].as_str().unwrap_or_default();
        println!("{}", wrong["first_wrong_value"]["text"]);
        // A line that has been moved is in both, but in another block.
        let block_in = |lines: &[String]| {
            let position = lines.iter().position(|line| line == blamed)?;
            Some(lines[..position].iter().rfind(|line| is_label(line)).cloned())
        };
        block_in(&right) != block_in(&buggy)
    }
}

#[test]
fn the_change_that_is_blamed_is_the_wrong_one() {
    let passes: [(&str, Pass, &str); _] = [
        ("dead code", dead_code, SERIES),
        ("value numbering", value_numbering, SERIES),
        ("constant folding", constant_folding, SERIES),
        ("strength reduction", strength_reduction, DIGITS),
        ("store forwarding", store_forwarding, DIGITS),
        ("commutativity", commutativity, SERIES),
        ("unused results", unused_results, SERIES),
        ("code motion", code_motion, SERIES),
        ("mirrored comparisons", mirrored_comparisons, DIGITS),
        ("dead stores", dead_stores, DIGITS),
    ];
    let missed = Vec::from_iter(
        passes.into_iter().filter(|it| !Case::new(it.1, it.2).is_blamed_rightly()).map(|it| it.0),
    );
    assert_eq!(missed, [""; 0]);
}

#[test]
fn the_command_that_check_gives_leads_to_the_change() {
    let case = Case::new(value_numbering, SERIES);
    let verdict = case.check(true);
    let finding = &verdict["first_wrong_value"];
    assert_eq!(
        [&finding["instruction"], &finding["before"], &finding["after"]],
        ["v: int = id t;", "10", "20"]
    );
    let step = finding["change"]["step"].as_u64().unwrap();
    assert!(
        verdict["command"].as_str().unwrap().ends_with(&format!(" --input '6 4' --at {step}"))
            || cfg!(windows),
        "{verdict}"
    );
    let trace = case.given.ask(&["trace", "--after", &case.results[1], "--input", "6 4"]);
    let lines = Vec::from_iter(trace.lines());
    assert!(lines[0].contains(&format!("comes from step {step}.")), "{trace}");
    assert!(
        lines[step as usize - 1].contains("with `v: int = id t;`. The first wrong value is at"),
        "{trace}"
    );
    case.given.ask(&[
        "export",
        "--after",
        &case.results[1],
        "-o",
        &case.given.scratch("page.html"),
    ]);
}

/// Only junk shows that this store is missing, since new memory may well hold zeros.
#[test]
fn a_lost_store_of_zero_is_found() {
    let without_zeros: Pass = |lines, has_bug| {
        lines.iter().filter(|it| !has_bug || !it.contains("store i64 0")).cloned().collect()
    };
    assert!(
        Case::new(without_zeros, "fn main() { let mut sum = 0; sum += 5; print(sum); }")
            .is_blamed_rightly()
    );
}

#[test]
fn an_endless_loop_is_blamed_and_a_late_difference_is_called_that() {
    let counting = "@main(n: int) {\n  one: int = const 1;\n  i: int = const 0;\n.loop:\n  i: int = add i one;\n  more: bool = lt i n;\n  br more .loop .end;\n.end:\n  print i;\n}";
    let given = Program::from_text("given", "bril", counting, "");
    for (old, new, input, said) in [
        (
            "add i one",
            "mul i one",
            "5",
            "replaces `i: int = add i one;` with `i: int = mul i one;`",
        ),
        ("print i", "print one", "200000", "which are all that are followed"),
    ] {
        std::fs::write(given.scratch("after.bril"), counting.replace(old, new)).unwrap();
        let text =
            phistep(&["check", &given.path, &given.scratch("after.bril"), "--input", input], "")
                .stdout;
        assert!(text.contains(said), "{text}");
    }
}

#[test]
fn numbers_metadata_and_layout_are_no_changes() {
    let before = "define i32 @main() {\n %1 = add i32 1, 2\n %2 = alloca i32\n store i32 0, ptr %2\n %3 = load i32, ptr %2\n ret i32 %3\n}";
    let after = "; a comment\ndefine i32 @main() #0 {\n\n  %1 = alloca   i32, align 4\n store i32 0, ptr %1\n %2 = load i32, ptr %1, !noundef !0\n  ret i32 %2\n}\nattributes #0 = { nounwind }\n!0 = !{}";
    let given = Program::from_text("given", "ll", before, "");
    std::fs::write(given.scratch("after.ll"), after).unwrap();
    let trace = given.ask(&["trace", "--after", &given.scratch("after.ll")]);
    assert_eq!(
        Vec::from_iter(trace.lines().skip(1)),
        ["2 your-pass: The pass removes `%1 = add i32 1, 2`."],
        "{trace}"
    );
}

#[test]
fn runs_that_cannot_be_aligned_give_a_slice() {
    let given = Program::from_text(
        "given",
        "bril",
        "@main {\n a: int = const 2;\n b: int = add a a;\n c: int = add b b;\n d: int = add c c;\n print d;\n}",
        "",
    );
    let after = "@main {\n call @other;\n}\n@other {\n x: int = const 3;\n idle: int = const 1;\n y: int = mul x x;\n print y;\n}";
    std::fs::write(given.scratch("after.bril"), after).unwrap();
    let text = phistep(&["check", &given.path, &given.scratch("after.bril")], "").stdout;
    assert!(
        text.contains("cannot be aligned")
            && text.contains(
                "    x: int = const 3;  gives 3\n    y: int = mul x x;  gives 9\n    print y;\n"
            ),
        "{text}"
    );
}

#[test]
#[cfg(unix)]
fn a_filter_is_stepped_in_its_own_language_with_its_messages() {
    let given = Program::from_text("given", "bril", SERIES, "");
    let picture = given.scratch("step.svg");
    let filter = "echo one remark >&2; sed 's/\"sub\"/\"add\"/'";
    given.ask(&["export", "--filter", filter, "--keys", ".", "-o", &picture]);
    let shown = std::fs::read_to_string(picture).unwrap();
    assert!(shown.contains("one remark") && shown.contains("gap: int = add n k;"), "{shown}");
    let failed = phistep(&["trace", &given.path, "--filter", "echo oops >&2; exit 3"], "");
    assert!(failed.status == Some(1) && failed.stderr.contains("oops"), "{}", failed.stderr);
}
