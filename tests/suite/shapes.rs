//! Rung programs of shapes that make a careless compiler quadratic, or overflow its stack.

type Shape = fn(usize) -> String;

/// Each with the size that is measured.
pub const SHAPES: [(&str, usize, Shape); 6] = [
    ("a chain of ifs on one variable", 20_000, chain_of_ifs),
    ("the cases of one match", 20_000, cases),
    ("variables with a diamond each", 5_000, diamonds),
    ("values live across calls", 5_000, live_across_calls),
    ("a chain of calls", 10_000, chain_of_calls),
    ("statements fed by a constant", 50_000, fed_by_a_constant),
];

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn chain_of_ifs(size: usize) -> String {
    let tests = lines(size, |it| format!("if x == {} {{ print({it}); return; }}", 3 * it));
    format!("fn main() {{\nlet x = read();\n{tests}print(x);\n}}\n")
}

fn cases(size: usize) -> String {
    let arms = lines(size, |it| format!("{} => x * {it} + 1,", 3 * it));
    format!("fn main() {{\nlet x = read();\nprint(match x {{\n{arms}_ => x,\n}});\n}}\n")
}

fn diamonds(size: usize) -> String {
    let made = lines(size, |it| format!("let mut v{it} = {it};"));
    let changed = lines(size, |it| {
        format!("if x & {} == 1 {{ v{it} += x; }} else {{ print(v{it}); }}", it | 1)
    });
    format!(
        "fn main() {{\nlet x = read();\n{made}{changed}{}}}\n",
        lines(size, |it| format!("print(v{it});"))
    )
}

fn live_across_calls(size: usize) -> String {
    let made = lines(size, |it| format!("let v{it} = read();"));
    format!("fn main() {{\n{made}{}}}\n", lines(size, |it| format!("print(v{it});")))
}

fn chain_of_calls(size: usize) -> String {
    let links =
        lines(size, |it| format!("fn f{it}(x: int) -> int {{ f{}(x ^ {it}) + 1 }}", it + 1));
    format!("{links}fn f{size}(x: int) -> int {{ x }}\nfn main() {{ print(f0(read())); }}\n")
}

fn fed_by_a_constant(size: usize) -> String {
    let steps = lines(size, |it| format!("v = v * 3 + {it};"));
    format!(
        "fn work(mut v: int) -> int {{\n{steps}v\n}}\nfn main() {{ print(work(1), work(2), work(read())); }}\n"
    )
}
