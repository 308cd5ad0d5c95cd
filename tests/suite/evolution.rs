//! Scalar evolution's closed forms are what the interpreter computes by running the loop, for every start and bound
//! of a few bits. Most of the arithmetic wraps around.

use fastrand::Rng;

use crate::support::{Program, check_all, quick_or_thorough, seeds};

const PASSES: &str = "--passes=loop-checks,loop-deletion,induction-variables";
const LOOPS: usize = 12;

/// `for (i = start; i test bound; i += step)`, on integers of `width` bits.
struct Counter {
    width: u32,
    step: i64,
    test: &'static str,
    flag: &'static str,
    /// The test comes after the step, as in a `do` loop.
    tests_next: bool,
}

#[derive(PartialEq)]
enum Ending {
    Ends,
    BreaksFlag,
    RunsForever,
}

impl Counter {
    fn random(random: &mut Rng) -> Counter {
        let tests = ["ne", "ne", "slt", "ult", "sle", "ule", "sgt", "ugt", "sge", "uge"];
        Counter {
            width: random.u32(2..=4),
            step: random.choice([1, 1, 1, -1, -1, 2, -2, 3]).unwrap(),
            test: random.choice(tests).unwrap(),
            flag: random.choice(["", "nsw", "nuw"]).unwrap(),
            tests_next: random.bool(),
        }
    }

    fn read(&self, number: i64, is_signed: bool) -> i64 {
        let unused = 64 - self.width;
        if is_signed { number << unused >> unused } else { number & ((1 << self.width) - 1) }
    }

    fn holds(&self, left: i64, right: i64) -> bool {
        let [left, right] = [left, right].map(|it| self.read(it, self.test.starts_with('s')));
        match &self.test[1..] {
            "lt" => left < right,
            "le" => left <= right,
            "gt" => left > right,
            "ge" => left >= right,
            _ => left != right,
        }
    }

    fn ending(&self, mut value: i64, bound: i64) -> Ending {
        for _ in 0..=1 << self.width {
            if !self.tests_next && !self.holds(value, bound) {
                return Ending::Ends;
            }
            let is_signed = self.flag == "nsw";
            value = self.read(value, is_signed) + self.read(self.step, is_signed);
            if !self.flag.is_empty() && value != self.read(value, is_signed) {
                return Ending::BreaksFlag;
            }
            if self.tests_next && !self.holds(value, bound) {
                return Ending::Ends;
            }
        }
        Ending::RunsForever
    }
}

/// A function that returns what its loop has summed.
fn function(name: &str, counter: &Counter, bound: &str, random: &mut Rng) -> String {
    let Counter { width, step, test, flag, tests_next } = *counter;
    let (ty, own) = (format!("i{width}"), random.u32(2..=7));
    let sum = format!("i{own}");
    let resize = match own.cmp(&width) {
        std::cmp::Ordering::Less => "trunc",
        std::cmp::Ordering::Equal => "bitcast",
        std::cmp::Ordering::Greater => random.choice(["sext", "zext"]).unwrap(),
    };
    let mut pick = |choices: &[&str]| random.choice(choices).unwrap().to_string();
    let resized = match resize {
        "bitcast" => format!("add {ty} %i, 0"),
        _ => format!("{resize} {ty} %i to {sum}"),
    };
    let (op, left, right) =
        (pick(&["add", "sub", "mul"]), pick(&["%j", "%j", "%x"]), pick(&["%x", "1", "-1"]));
    // Half of the loops have a check, whose outcome is added to the sum.
    let (check, limit) =
        (pick(&["ult", "uge", "slt"]), pick(&[bound, "%start", "%span", "%span", "-1"]));
    let (added, condition) = (pick(&["%term", "%term", "%x"]), pick(&["%check", "true"]));
    let (accumulate, returned) =
        (pick(&["add", "add", "sub"]), if tests_next { "%sum.next" } else { "%sum" });
    let (low, high) = if step > 0 { ("%start", bound) } else { (bound, "%start") };
    let spare = pick(&["0", "0", "1", "-1"]);
    let index = pick(&[
        &format!("sub {ty} %i, {low}"),
        &format!("sub {ty} {high}, %i"),
        &format!("add {ty} %i, 1"),
    ]);
    let leave = |value: &str, onward: &str| {
        format!(
            "%more = icmp {test} {ty} {value}, {bound}\n br i1 %more, label %{onward}, label %exit"
        )
    };
    let (top, bottom) = match tests_next {
        true => ("br label %body".into(), leave("%next", "loop")),
        false => (leave("%i", "body"), "br label %loop".into()),
    };
    let step = counter.read(step, true);
    format!(
        "define i64 @{name}({ty} %start, {ty} %bound, i64 %wide) {{
        entry:
          %gap = sub {ty} {high}, {low}
          %span = add {ty} %gap, {spare}
          %x = trunc i64 %wide to {sum}
          br label %loop
        loop:
          %i = phi {ty} [ %start, %entry ], [ %next, %latch ]
          %sum = phi {sum} [ %x, %entry ], [ %sum.next, %latch ]
          {top}
        body:
          %j = {resized}
          %term = {op} {sum} {left}, {right}
          %index = {index}
          %check = icmp {check} {ty} %index, {limit}
          br i1 {condition}, label %latch, label %failed
        failed:
          br label %latch
        latch:
          %added = phi {sum} [ {added}, %body ], [ {}, %failed ]
          %sum.next = {accumulate} {sum} %sum, %added
          %next = add {flag} {ty} %i, {step}
          {bottom}
        exit:
          %low = zext {sum} {returned} to i64
          %last = zext {ty} %i to i64
          %high = shl i64 %last, 8
          %result = or i64 %low, %high
          ret i64 %result
        }}\n",
        if condition == "true" { &added } else { "0" }
    )
}

/// The module, and the functions that run forever for some arguments.
fn module(seed: u64) -> (String, Vec<String>) {
    let random = &mut Rng::with_seed(seed);
    let (mut text, mut calls, mut endless) = (String::new(), String::new(), Vec::new());
    for number in 0..LOOPS {
        let (name, counter) = (format!("f{number}"), Counter::random(random));
        let (width, size) = (counter.width, 1 << counter.width);
        let fixed = Some(counter.read(random.i64(..), true)).filter(|_| random.u8(..3) == 0);
        let bound = fixed.map_or("%bound".into(), |it| it.to_string());
        text += &function(&name, &counter, &bound, random);
        for start in 0..size {
            for bound in fixed.map_or(0..size, |it| it..it + 1) {
                let ending = counter.ending(start, bound);
                endless.extend((ending == Ending::RunsForever).then(|| name.clone()));
                if ending == Ending::Ends {
                    let (result, x) = (format!("%r{}", calls.len()), random.u8(..));
                    let [start, bound] = [start, bound].map(|it| counter.read(it, true));
                    calls += &format!(
                        "{result} = call i64 @{name}(i{width} {start}, i{width} {bound}, i64 {x})
                        call i32 (ptr, ...) @printf(ptr @format, i64 {result})\n"
                    );
                }
            }
        }
    }
    text += "@format = constant [5 x i8] c\"%ld\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n";
    (format!("{text}define i32 @main() {{\nentry:\n{calls}ret i32 0\n}}\n"), endless)
}

#[test]
fn closed_forms_are_what_the_loops_compute() {
    let programs = seeds(quick_or_thorough(30, 60)).map(|seed| {
        Program::from_text(&format!("counters {seed}"), "ll", &module(seed).0, &seed.to_string())
    });
    let kinds = [
        "is sure to end it",
        "so the trip count gives its exit value",
        "quadratic",
        "the check is removed",
    ];
    let counts = check_all(programs, |program| {
        let expected = program.interpret("lowered", &[]);
        assert_eq!(expected.status, Some(0), "{}", expected.stderr);
        assert_eq!(program.interpret("opt", &[PASSES]), expected);

        let optimized = program.ask(&["emit", "opt", PASSES]);
        for name in module(program.input.parse().unwrap()).1 {
            let function = optimized.split("define ").find(|it| it.contains(&format!("@{name}(")));
            assert!(function.unwrap().contains("loop:"), "@{name} may run forever");
        }
        let steps = program.ask(&["trace", PASSES]);
        let is_quadratic =
            |line: &&str| line.contains("exit value.") && line.matches(",+,").count() == 2;
        let quadratic = steps.lines().filter(is_quadratic).count();
        kinds.map(|kind| if kind == "quadratic" { quadratic } else { steps.matches(kind).count() })
    });
    let totals =
        [0, 1, 2, 3].map(|kind| (kinds[kind], counts.iter().map(|it| it[kind]).sum::<usize>()));
    println!("closed forms, in {} loops: {totals:?}", counts.len() * LOOPS);
    assert!(totals.iter().all(|&(_, total)| total > 0), "{totals:?}");
}
