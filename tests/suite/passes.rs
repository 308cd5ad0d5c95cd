//! The passes after SCCP: where each fires, where it must not, and that nothing else changes.

use std::collections::BTreeMap;

use phistep_testing::pass_cases::{self, TRIPLE};

use crate::llvm::opt;
use crate::support::{Program, check_all, phistep, quick_or_thorough, rung_programs, seeds, tool};

fn as_program(case: pass_cases::Case) -> Program {
    Program::from_text(&case.title, "ll", &case.ir, &case.ir)
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_does_the_same_on_those_cases() {
    let compared = check_all(pass_cases::all().into_iter().map(as_program), |program| {
        opt(&["-passes=verify"], &program.ask(&["emit", "opt"]));
        let case = pass_cases::Case { title: program.name.clone(), ir: program.input.clone() };
        let check = |arguments: &str| {
            case.check_result(&opt(&Vec::from_iter(arguments.split(' ')), &case.ir))
        };
        case.stated("llvm").map(check).count()
    });
    println!(
        "LLVM agrees on the {} of {} cases that name a command",
        compared.iter().sum::<usize>(),
        compared.len()
    );
}

/// A module in which `top` calls `mid`, which calls a `leaf` with the given number of multiplications.
fn cliff(multiplications: usize, linkage: &str) -> Program {
    let body: String =
        (0..multiplications).map(|it| format!("  %v{} = mul i64 %v{it}, %v0\n", it + 1)).collect();
    let text = format!(
        "{TRIPLE}define {linkage} i64 @leaf(i64 %v0) {{\n{body}  ret i64 %v{multiplications}\n}}\n\
         define i64 @mid(i64 %x) {{\n  %y = mul i64 %x, %x\n  %r = call i64 @leaf(i64 %y)\n  ret i64 %r\n}}\n\
         define i64 @top(i64 %x) {{\n  %r = call i64 @mid(i64 %x)\n  ret i64 %r\n}}\n"
    );
    Program::from_text("cliff", "ll", &text, &text)
}

#[test]
fn a_smaller_leaf_pushes_its_caller_over_the_threshold() {
    let steps = |program: Program| program.ask(&["trace", "--pass", "inline"]);
    let (large, small) = (steps(cliff(75, "")), steps(cliff(74, "")));
    assert!(
        large.contains("@leaf on line 82 has cost 340, which")
            && large.contains("a copy of the body of @mid"),
        "{large}"
    );
    assert!(
        small.contains("has cost 335, which is below")
            && small.contains("@mid on line 85 has cost 340, which"),
        "{small}"
    );
    assert!(steps(cliff(127, "internal")).contains("lowers the cost by 15000"));
    assert!(
        steps(cliff(128, "internal"))
            .contains("last-call bonus applies only up to 128 instructions")
    );
    assert!(steps(cliff(2000, "")).contains("too many to estimate a cost for"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_inliners_costs_and_thresholds_are_llvms() {
    let is_about_inlining = |case: &pass_cases::Case| {
        case.stated("llvm").any(|it| it.contains("inline")) && case.stated("flags").count() == 0
    };
    let programs = pass_cases::all().into_iter().filter(is_about_inlining).map(as_program);
    let compared = check_all(programs.chain([74, 75].map(|size| cliff(size, ""))), |case| {
        let arguments = [
            "-disable-output",
            "-passes=require<profile-summary>,cgscc(inline)",
            "-pass-remarks=inline",
            "-pass-remarks-missed=inline",
        ];
        let remarks = tool("opt-22", &arguments, &case.input).stderr;
        let steps = case.ask(&["trace", "--pass", "inline", "--skip", "sccp"]);
        let costs: Vec<&str> =
            steps.lines().filter_map(|line| Some(line.split_once("has cost ")?.1)).collect();
        for words in &costs {
            let threshold = words.split_once("threshold of ").unwrap().1;
            let pair = format!(
                "cost={}, threshold={})",
                words.split(',').next().unwrap(),
                threshold.split(',').next().unwrap()
            );
            assert!(remarks.contains(&pair), "{pair} in {remarks}");
        }
        costs.len()
    });
    assert!(compared.iter().sum::<usize>() >= 8);
}

/// A function that switches on a byte, and a `main` that prints what it gives for every byte.
fn random_switch(seed: u64) -> Program {
    let mut random = fastrand::Rng::with_seed(seed);
    let (ty, mask) = (
        random.choice(["i1", "i8", "i16", "i32", "i64"]).unwrap(),
        random.choice([-1, -1, 3, 7, 15, 14, 63]).unwrap(),
    );
    let (start, spread, mut results) = (
        random.choice([0, 0, 1, 4, -3, 120, -128]).unwrap(),
        random.choice([1, 1, 2, 3, 5]).unwrap(),
        random.choice([1, 1, 2, 50, 0]).unwrap(),
    );
    let mut values: Vec<i8> = (0..random.choice([2, 2, 3, 4, 4, 6, 8, 11]).unwrap())
        .filter(|_| random.u8(..5) > 0)
        .map(|it| (start + it * spread) as i8)
        .collect();
    // Random cases are seldom exactly the numbers that have some bits in common, so that set is built on purpose.
    if (1..16).contains(&mask) && random.u8(..4) == 0 {
        let common = random.i8(1..) & mask;
        (values, results) = ((0..=mask).filter(|it| it & common == common).collect(), 1);
    }
    random.shuffle(&mut values);
    let constant = |number: i64| if ty == "i1" { number & 1 } else { number % 128 };
    let (mut cases, mut arms, mut entries) = (String::new(), String::new(), String::new());
    for (arm, value) in values.iter().enumerate() {
        let result =
            if results == 0 { i64::from(*value) * 3 } else { random.i64(..).rem_euclid(results) };
        cases += &format!(" i8 {value}, label %arm{arm}");
        arms += &format!("arm{arm}: br label %out\n");
        entries += &format!(", [ {}, %arm{arm} ]", constant(result));
    }
    let default =
        if random.bool() { constant(random.i64(0..3)).to_string() } else { "%other".into() };
    let widen = if ty == "i64" { "bitcast" } else { "zext" };
    let text = format!(
        "declare void @rung.print_int(i64)\ndeclare void @rung.end_line()\n\
         define i64 @f(i8 %x, {ty} %other) noinline {{\n  %y = and i8 %x, {mask}\n  switch i8 %y, label %default [{cases} ]\n{arms}\
         default: br label %out\nout: %r = phi {ty} [ {default}, %default ]{entries}\n  %wide = {widen} {ty} %r to i64\n  ret i64 %wide\n}}\n\
         define i32 @main() {{\nentry: br label %loop\nloop: %x = phi i8 [ 0, %entry ], [ %next, %loop ]\n  %r = call i64 @f(i8 %x, {ty} 1)\n\
         call void @rung.print_int(i64 %r)\n  %next = add i8 %x, 1\n  %more = icmp ne i8 %next, 0\n  br i1 %more, label %loop, label %end\n\
         end: call void @rung.end_line()\n  ret i32 0\n}}\n"
    );
    Program::from_text(&format!("switch {seed}"), "ll", &text, "")
}

#[test]
fn a_replaced_switch_gives_the_same_for_every_value() {
    let steps = check_all(seeds(quick_or_thorough(120, 300)).map(random_switch), |program| {
        let (reference, flags) = (program.interpret("lowered", &[]), ["--skip", "sccp"]);
        assert_eq!(reference.stdout.split(' ').count(), 256, "{}", reference.stderr);
        assert_eq!(program.interpret("opt", &flags), reference);
        assert!(!program.name.ends_with('0') || program.run_machine_code(&flags) == reference);
        program.ask(&["trace", "--skip", "sccp", "--function", "f"])
    });
    let forms = [
        "one comparison",
        "all the bits of",
        "use only the bits",
        "pair of comparisons",
        "linear function",
        "the bitmap",
        "the array",
        "a single value",
        "A bit mask sends",
    ];
    forms.iter().for_each(|form| assert!(steps.iter().any(|it| it.contains(form)), "never {form}"));
}

#[test]
#[ignore = "long"]
fn the_random_programs_reach_every_pass() {
    let random = rung_programs(100).filter(|program| program.expected.is_none());
    let kinds = check_all(random, |program| {
        let steps = program.ask(&["trace", "--format", "json", "--specialize-ranges", "-g"]);
        let kind = |line: &str| {
            line.split('"')
                .nth(5)
                .zip(line.split('"').nth(9))
                .map(|(pass, kind)| format!("{pass} {kind}"))
        };
        steps.lines().skip(1).filter_map(kind).collect::<std::collections::BTreeSet<_>>()
    });
    let mut programs: BTreeMap<String, usize> = BTreeMap::new();
    kinds.into_iter().flatten().for_each(|kind| *programs.entry(kind).or_default() += 1);
    let wanted = [
        "specialize-ranges cloned",
        "cold cold",
        "inline inlined",
        "rewrite#2 constant",
        "copy-forwarding forwarded",
        "dead-stores store-removed",
        "switch-to-select selected",
        "switch-to-select flattened",
        "switch-to-table tabulated",
        "relative-tables made-relative",
        "value-numbering redundant",
        "redundant-loads reused",
        "block-layout moved-last",
        "block-layout rotated",
        "line-tables no-stop",
    ];
    let counts = wanted.map(|kind| (kind, programs.get(kind).copied().unwrap_or(0)));
    println!("programs that reach each pass: {counts:?}");
    assert!(counts.iter().all(|it| it.1 >= 5), "{counts:?}");
}

#[test]
fn cold_functions_and_relative_tables_have_their_sections() {
    let assembly = Program::from_file("samples/cold.rung").ask(&["emit", "asm"]);
    let section_of = |assembly: &str, label: &str| {
        let before = assembly.split(label).next().unwrap();
        before
            .lines()
            .rfind(|line| line.starts_with("\t.section") || *line == "\t.text")
            .unwrap()
            .to_string()
    };
    assert!(section_of(&assembly, "\nreport:").contains(".text.unlikely"));
    assert_eq!(section_of(&assembly, "\nmain:"), "\t.text");
    assert_eq!(
        section_of(&Program::from_file("samples/lookup.rung").ask(&["emit", "asm"]), ".rel:"),
        "\t.section .rodata"
    );
}

#[test]
fn compare_measures_what_a_pass_was_worth() {
    let report =
        phistep(&["compare", "samples/specialize.rung", "--with", "--skip inline"], "10").ok();
    let row = |name: &str| -> Vec<String> {
        report
            .lines()
            .find_map(|line| line.strip_prefix(name))
            .unwrap()
            .split_whitespace()
            .map(String::from)
            .collect()
    };
    for (count, flags) in row("instructions executed").iter().zip([&[][..], &["--skip", "inline"]])
    {
        let ran = phistep(&[&["run", "--count", "samples/specialize.rung"], flags].concat(), "10");
        assert_eq!(ran.stderr, format!("{count} instructions executed\n"));
    }
    for sizes in [row("code size"), row("machine instructions")] {
        assert!(sizes[0].parse::<u32>().unwrap() < sizes[1].parse().unwrap(), "{report}");
    }
}

/// The lines at which gdb stops, stepping from the start of `main` to its end.
fn lines_stepped(program: &Program, flags: &[&str]) -> Vec<u32> {
    let (executable, input, script) =
        (program.scratch("debuggable"), program.scratch("input"), program.scratch("script"));
    program.ask(&[&["build", "-g", "-o", &executable], flags].concat());
    std::fs::write(&input, &program.input).unwrap();
    std::fs::write(
        &script,
        format!(
            "break main\nrun < {input} > /dev/null\nwhile $_caller_is(\"main\", 0)\nnext\nend\n"
        ),
    )
    .unwrap();
    let said = tool(
        "gdb",
        &["-batch", "-nx", "-iex", "set debuginfod enabled off", "-x", &script, &executable],
        "",
    );
    let lines: Vec<u32> =
        said.stdout.lines().filter_map(|line| line.split_once('\t')?.0.parse().ok()).collect();
    assert!(lines.len() > 5, "{said:?}");
    lines
}

#[test]
#[ignore = "needs gdb"]
fn gdb_jumps_back_less_with_key_instructions() {
    let program = Program::from_file("samples/lines.rung");
    let (new, old) =
        (lines_stepped(&program, &[]), lines_stepped(&program, &["--no-key-instructions"]));
    let backward = |lines: &[u32]| lines.windows(2).filter(|pair| pair[1] < pair[0]).count();
    println!(
        "backward jumps in gdb: {} with key instructions, {} without\n{new:?}\n{old:?}",
        backward(&new),
        backward(&old)
    );
    // The loop has three iterations, and its back edge is the only reason to step backwards.
    assert!(backward(&new) == 3 && backward(&old) > 3);
    assert!([6, 7, 9, 10, 16, 19].iter().all(|line| new.contains(line)));
}
