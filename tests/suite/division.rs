//! Division by a constant is compiled to a multiplication. Its results are checked against Rust's own division.

use std::fmt::Write;

use crate::support::{Program, quick_or_thorough};

/// Small numbers, numbers near powers of two, and random numbers, each also negated.
fn awkward(width: u32, random: &mut fastrand::Rng) -> Vec<u64> {
    let powers = [2, 3, width / 2, width - 2, width - 1].map(|bits| 1_u64 << bits);
    let near = powers.into_iter().flat_map(|power| [power - 1, power, power + 1]);
    let others: Vec<u64> = (0..4).map(|_| random.u64(..) >> random.u32(..48)).collect();
    let all = [0, 1, 2, 6, 10, 19, 641, 1_000_003].into_iter().chain(near).chain(others);
    all.flat_map(|it| [it, it.wrapping_neg()])
        .map(|it| it << (64 - width) >> (64 - width))
        .collect()
}

/// The right result, or `None` if the division is undefined.
fn expected(operation: &str, width: u32, dividend: u64, divisor: u64) -> Option<u64> {
    let spare = 64 - width;
    // With the operands shifted to the top of the word, the quotient overflows exactly when it would at `width`.
    let [top, bottom] = [dividend, divisor].map(|it| (it << spare) as i64);
    top.checked_div(bottom >> spare)?;
    let bits = match operation {
        "udiv" => dividend / divisor,
        "urem" => dividend % divisor,
        "sdiv" => (top / bottom) as u64,
        _ => ((top % bottom) >> spare) as u64,
    };
    Some(bits << spare >> spare)
}

#[test]
fn every_width_and_sign_gives_the_exact_quotient_and_remainder() {
    let mut random = fastrand::Rng::with_seed(3);
    let widths = quick_or_thorough(vec![13, 32, 64], vec![8, 13, 16, 32, 33, 64]);
    for width in widths {
        let numbers = awkward(width, &mut random);
        let (mut functions, mut calls, mut wanted) = (String::new(), String::new(), Vec::new());
        for operation in ["udiv", "urem", "sdiv", "srem"] {
            for (index, &divisor) in numbers.iter().enumerate() {
                let widen = if width == 64 { "bitcast" } else { "zext" };
                _ = writeln!(
                    functions,
                    "define void @{operation}{index}(i{width} %x) noinline {{
                       %result = {operation} i{width} %x, {}
                       %wide = {widen} i{width} %result to i64
                       call i32 (ptr, ...) @printf(ptr @format, i64 %wide)
                       ret void
                     }}",
                    divisor as i64
                );
                // A slightly wrong multiplier first gives wrong results next to the largest multiples of the
                // divisor.
                let largest = [u64::MAX >> (64 - width), u64::MAX >> (65 - width)]
                    .map(|it| it - it % divisor.max(1));
                let beside = largest.into_iter().flat_map(|it| [it, it.saturating_sub(1)]);
                for dividend in numbers.iter().copied().chain(beside) {
                    if let Some(result) = expected(operation, width, dividend, divisor) {
                        let argument = dividend as i64;
                        _ = writeln!(calls, "call void @{operation}{index}(i{width} {argument})");
                        wanted.push((result, operation, dividend, divisor));
                    }
                }
            }
        }
        let text = format!(
            "@format = constant [5 x i8] c\"%lu\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n\
             {functions}define i32 @main() {{\n{calls}ret i32 0\n}}\n"
        );
        let program = Program::from_text("division", "ll", &text, "");
        let printed = program.run_machine_code(&[]).ok();
        assert_eq!(printed.lines().count(), wanted.len());
        for (line, case) in printed.lines().zip(wanted) {
            assert_eq!(line, case.0.to_string(), "i{width}: {case:?}");
        }
    }
}

#[test]
fn only_a_variable_divisor_needs_the_dividing_instruction() {
    let divides = |divisor: &str| {
        let text = format!("fn main() {{ print(read() / {divisor}, read() % {divisor}); }}");
        let assembly = Program::from_text("division", "rung", &text, "").ask(&["emit", "asm"]);
        assembly.split("# The Rung runtime").next().unwrap().contains("\tidiv")
    };
    assert_eq!(["7", "8", "-10", "read()"].map(divides), [false, false, false, true]);
}
