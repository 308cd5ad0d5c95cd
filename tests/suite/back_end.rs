//! Both allocators with any number of registers, and the patterns of instruction selection.

use crate::support::{Program, check_all, phistep, quick_or_thorough, rung_programs};

/// The flags for one turn. Successive turns cycle through the allocators, and through the numbers of registers.
pub fn allocator_for(turn: usize) -> [&'static str; 2] {
    let allocator = ["--allocator=linear-scan", "--allocator=colouring"][turn % 2];
    let registers =
        ["--registers=3", "--registers=14", "--registers=5", "--registers=4", "--registers=8"];
    [allocator, registers[turn % 5]]
}

#[test]
fn neither_allocator_changes_what_a_program_does() {
    check_all(rung_programs(quick_or_thorough(4, 20)), |program| {
        let reference = program.interpret("lowered", &[]);
        let turn: usize = program.name.bytes().map(usize::from).sum();
        for flags in [turn, turn + 1].map(allocator_for) {
            assert_eq!(program.run_machine_code(&flags), reference, "with {flags:?}");
        }
    });
}

fn steps(path: &str, flags: &[&str]) -> String {
    phistep(&[&["trace", path, "--pass", "registers"], flags].concat(), "").ok()
}

#[test]
fn no_more_registers_are_given_out_than_were_allowed() {
    for allocator in ["linear-scan", "colouring"] {
        for allowed in [3, 5, 12] {
            let flags = ["--allocator", allocator, "--registers", &allowed.to_string()];
            let said = steps("tests/cases/pressure.rung", &flags);
            let after = said.split(" gets ").skip(1);
            let given = after.filter_map(|rest| rest.split([' ', ',', '.']).next());
            assert_eq!(std::collections::BTreeSet::from_iter(given).len(), allowed, "{flags:?}");
        }
    }
    let refused = phistep(&["emit", "asm", "samples/swap.rung", "--registers", "2"], "");
    assert!(refused.status == Some(2) && refused.stderr.contains("3.."), "{refused:?}");
}

#[test]
fn a_spilled_value_still_gets_a_register_where_it_is_busy() {
    let said = steps("tests/cases/splitting.rung", &["--registers", "3"]);
    for scope in ["between two calls.", "in the loop at", "for these few instructions."] {
        assert!(said.lines().any(|it| it.contains(" gets ") && it.contains(scope)), "{scope}");
    }
    // More values are live across calls than there are callee-saved registers. The two that the first loop updates
    // must still be in registers there.
    let assembly =
        phistep(&["emit", "asm", "tests/cases/splitting.rung", "--registers", "6"], "").ok();
    let body = assembly.split_once("a = a * b + a").unwrap().1.split_once("for i in").unwrap().0;
    assert!(body.contains("imul") && !body.contains("(%rbp)"), "{body}");
}

#[test]
fn a_graph_that_is_too_large_to_colour_is_refused() {
    let text = (crate::shapes::SHAPES[3].2)(2100);
    let program = Program::from_text("crowd", "rung", &text, "");
    let refused = phistep(&["emit", "asm", &program.path, "--allocator", "colouring"], "");
    assert!(refused.stderr.contains("over 2000000 edges"), "{}", refused.stderr);
}

/// Each pattern is the body of a function of `%x`, `%y` and `%p` (which points at a copy of `%y`), with an
/// instruction that must be selected for it. `iN` stands for each of the two native widths, and `REST` for that
/// width minus 5.
#[rustfmt::skip]
const PATTERNS: [(&str, &str); 27] = [
    ("%a = shl iN %x, 5; %b = lshr iN %x, REST; %r = or iN %b, %a", "rol"),
    ("%a = shl iN %x, 5; %b = lshr iN %y, REST; %r = or iN %b, %a", "shr"),
    ("%a = shl iN %x, 6; %b = lshr iN %x, REST; %r = add iN %a, %b", "shr"),
    ("%r = call iN @llvm.fshl.iN(iN %x, iN %x, iN %y)", "rol"),
    ("%r = call iN @llvm.fshr.iN(iN %x, iN %x, iN 69)", "ror"),
    ("%r = call iN @llvm.bswap.iN(iN %x)", "bswap"),
    ("%r = call iN @llvm.bitreverse.iN(iN %x)", "bswap"),
    ("%r = call iN @llvm.cttz.iN(iN %x, i1 false)", "rep bsf"),
    ("%r = call iN @llvm.ctlz.iN(iN %x, i1 false)", "bsr"),
    ("%a = shl iN %y, 3; %r = add iN %a, %x", "lea"),
    ("%r = mul iN %x, 9", "lea"),
    ("%a = and iN %x, %y; %c = icmp ne iN %a, 0; %r = select i1 %c, iN %x, iN 7", "test"),
    ("%a = and iN %x, -2147483648; %c = icmp eq iN %a, 0; %r = zext i1 %c to iN", "test"),
    ("%a = load iN, ptr %p; %r = sub iN %x, %a", "sub_ (%"),
    ("%a = load iN, ptr %p; %r = mul iN %a, %x", "imul_ (%"),
    ("%a = load iN, ptr %p; store iN 1, ptr %p; %r = sub iN %x, %a", "sub_ %"),
    ("%a = load iN, ptr %p; %c = icmp slt iN %a, %x; %r = zext i1 %c to iN", "cmp_ (%"),
    ("%a = load iN, ptr %p; %c = icmp ugt iN %a, 5; %r = select i1 %c, iN %x, iN 7", "cmp_ $5, (%"),
    ("%a = load iN, ptr %p; %r = mul iN %a, 1001", "imul_ $1001, (%"),
    ("%a = load i8, ptr %p; %c = icmp slt i8 %a, -3; %r = zext i1 %c to iN", "cmpb $-3, (%"),
    ("%a = load iN, ptr %p; %b = sub iN %a, %x; store iN %b, ptr %p; %r = load iN, ptr %p", "sub_ %"),
    ("%a = load i8, ptr %p; %b = xor i8 -7, %a; store i8 %b, ptr %p; %r = load iN, ptr %p", "xorb $-7, (%"),
    ("%a = load iN, ptr %p; %b = sub iN %x, %a; store iN %b, ptr %p; %r = load iN, ptr %p", "sub_ (%"),
    ("%a = and iN %y, 31; %r = lshr iN %x, %a", "shr_ %cl"),
    ("%a = udiv iN %x, 1000; %b = urem iN %x, 1000; %r = xor iN %a, %b", "mul"),
    ("%a = load i8, ptr %p; %r = sext i8 %a to iN", "movsb_ (%"),
    ("%a = trunc iN %x to i16; store i16 %a, ptr %p; %b = load iN, ptr %p; %c = sext i16 %a to iN; %r = xor iN %c, %b", "movsw"),
];

#[test]
fn each_pattern_is_selected_and_computes_what_the_interpreter_does() {
    let values: [i64; 8] = [0, 1, -1, 6, 0x80, 0x8000_0000, 0x1234_5678_9abc_def0, i64::MIN];
    for (width, suffix) in [(32, "l"), (64, "q")] {
        let (mut functions, mut calls) = (String::new(), String::new());
        for (number, (body, _)) in PATTERNS.iter().enumerate() {
            let body = body.replace("; ", "\n");
            functions += &format!(
                "define iN @f{number}(iN %x, iN %y, ptr %p) noinline {{\n{body}\nret iN %r\n}}\n"
            );
            calls += &format!(
                "store iN %y, ptr %p\n%r{number} = call iN @f{number}(iN %x, iN %y, ptr %p)\n\
                 call i32 (ptr, ...) @printf(ptr @format, iN %r{number})\n"
            );
        }
        let mut tries = String::new();
        for (x, y) in values.iter().flat_map(|&x| values.map(|y| (x, y))) {
            let [x, y] = [x, y].map(|it| it << (64 - width) >> (64 - width));
            tries += &format!("call void @all(iN {x}, iN {y})\n");
        }
        let format = if width == 32 { "%8x\\0A\\00" } else { "%lx\\0A\\00" };
        let text = format!(
            "@format = constant [5 x i8] c\"{format}\"\ndeclare i32 @printf(ptr, ...)\n{functions}\
             define void @all(iN %x, iN %y) noinline {{\n%p = alloca iN\n{calls}ret void\n}}\n\
             define i32 @main() {{\n{tries}ret i32 0\n}}\n"
        );
        let text =
            text.replace("iN", &format!("i{width}")).replace("REST", &(width - 5).to_string());
        let program = Program::from_text("patterns", "ll", &text, "");
        let assembly = program.ask(&["emit", "asm", "-O0"]);
        for (number, (body, wanted)) in PATTERNS.iter().enumerate() {
            let code = assembly
                .split_once(&format!("\nf{number}:"))
                .unwrap()
                .1
                .split_once("\tret")
                .unwrap()
                .0;
            assert!(code.contains(&format!("\t{}", wanted.replace('_', suffix))), "{body}: {code}");
        }
        let reference = program.interpret("lowered", &[]);
        assert_eq!(
            reference.stdout.lines().count(),
            PATTERNS.len() * values.len().pow(2),
            "{reference:?}"
        );
        for flags in [&["-O0"][..], &["-O0", "--registers=3"]] {
            assert_eq!(program.run_machine_code(flags), reference, "{flags:?}");
        }
    }
}

/// Each ordering comparison of floats is used by a branch and by a select, on numbers, infinity and NaN.
#[test]
fn a_fused_comparison_of_floats_knows_about_nan() {
    let tests = ["ogt", "oge", "olt", "ole", "ugt", "uge", "ult", "ule"];
    let numbers = ["0.0", "-0.0", "1.5", "-2.0", "0x7FF0000000000000", "0x7FF8000000000000"];
    let (mut text, mut calls) = (String::from("declare i32 @putchar(i32)\n"), String::new());
    for (test, ty) in tests.iter().flat_map(|test| ["float", "double"].map(|ty| (test, ty))) {
        text += &format!(
            "define void @{test}.{ty}({ty} %x, {ty} %y) noinline {{
            %a = fcmp {test} {ty} %x, %y\n %letter = select i1 %a, i32 65, i32 66\n call i32 @putchar(i32 %letter)
            %b = fcmp {test} {ty} %y, 1.5\n br i1 %b, label %yes, label %no
            yes: call i32 @putchar(i32 67)\n br label %no
            no: ret void\n}}\n"
        );
        for (x, y) in numbers.iter().flat_map(|x| numbers.map(|y| (x, y))) {
            calls += &format!("call void @{test}.{ty}({ty} {x}, {ty} {y})\n");
        }
    }
    let text = format!("{text}define i32 @main() {{\n{calls}ret i32 0\n}}\n");
    let program = Program::from_text("floats", "ll", &text, "");
    assert_eq!(program.ask(&["emit", "asm", "-O0"]).matches("ucomis").count(), 4 * tests.len());
    assert!(program.run_machine_code(&["-O0"]) == program.interpret("lowered", &[]));
}

#[test]
fn a_square_root_is_inline_and_still_sets_errno() {
    let text = "declare double @sqrt(double)\ndeclare ptr @__errno_location()
        define i32 @root(double %x) noinline {
          %errno = call ptr @__errno_location()\n store i32 0, ptr %errno
          %root = call double @sqrt(double %x)\n %is = fcmp oeq double %root, 3.0\n %one = zext i1 %is to i32
          %code = load i32, ptr %errno\n %sum = add i32 %code, %one\n ret i32 %sum }
        define i32 @main() { %good = call i32 @root(double 9.0)\n %bad = call i32 @root(double -1.0)
          %status = add i32 %good, %bad\n ret i32 %status }";
    let program = Program::from_text("root", "ll", text, "");
    assert!(program.ask(&["emit", "asm"]).contains("sqrtsd"));
    // EDOM is 33.
    assert!(program.run_machine_code(&[]).status == Some(34));
}

#[test]
fn at_level_2_a_tail_call_takes_no_stack() {
    let text = "#[noinline] fn even(n: int) -> bool { if n == 0 { true } else { odd(n - 1) } }
        #[noinline] fn odd(n: int) -> bool { if n == 0 { false } else { even(n - 1) } }
        fn main() { print(even(read())); }";
    let program = Program::from_text("mutual", "rung", text, "100000001");
    assert!(program.ask(&["emit", "asm"]).contains("call odd"));
    assert!(program.run_machine_code(&["-O2"]).stdout == "false\n");
}
