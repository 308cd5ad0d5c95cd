//! Inputs of shapes that make compilers quadratic, at one size and at ten times that.

use crate::measure::{Bench, PHISTEP, report};

#[path = "../tests/suite/shapes.rs"]
mod shapes;

pub fn run(bench: &Bench) {
    for (name, size, make) in shapes::SHAPES {
        for (file, size) in [("small.rung", size / 10), ("large.rung", size)] {
            std::fs::write(bench.folder.join(file), make(size)).unwrap();
        }
        for level in ["-O1", "-O2"] {
            let [large, small] = bench.costs([
                &[PHISTEP, "emit", "asm", level, "large.rung", "-o", "out.s"],
                &[PHISTEP, "emit", "asm", level, "small.rung", "-o", "out.s"],
            ]);
            report(&format!("{name}, {size}, {level}"), large.seconds, small.seconds, "s", 15.0);
            report("  its memory", large.megabytes, small.megabytes, "MB", 15.0);
        }
    }
}

/// Each analysis near its limit, with ten times the blocks, and with ten times the variables.
pub fn of_dataflow(bench: &Bench) {
    let all = ["liveness", "available", "busy", "constants", "reaching", "dominators", "motion"];
    for analysis in all {
        // Their sets grow with the blocks, so their tables are quadratic.
        let blocks = if matches!(analysis, "reaching" | "dominators") { 3_000 } else { 100_000 };
        let shapes = [
            ("blocks", [(blocks, 10), (blocks / 10, 10)]),
            ("variables", [(30, 20_000), (30, 2_000)]),
        ];
        for (growing, sizes) in shapes {
            for (file, (blocks, variables)) in ["large.bril", "small.bril"].into_iter().zip(sizes) {
                std::fs::write(bench.folder.join(file), loops(blocks, variables)).unwrap();
            }
            let command = |file| match analysis {
                "motion" => vec![PHISTEP, "emit", "ssa", "-O0", "--lazy-code-motion", file],
                _ => vec![PHISTEP, "facts", "--analysis", analysis, file],
            };
            let [large, small] = bench.costs([&command("large.bril"), &command("small.bril")]);
            report(&format!("{analysis}, {growing}"), large.seconds, small.seconds, "s", 15.0);
        }
    }
}

/// A row of loops of two blocks each. Every variable is set before them, and read after them.
fn loops(blocks: usize, variables: usize) -> String {
    let mut text = String::from("@main(a: int, c: bool) {\nv0: int = const 1;\n");
    for number in 1..variables {
        text += &format!("v{number} = add v{} v0;\n", number - 1);
    }
    for number in 0..blocks / 2 {
        let read = number % variables;
        text += &format!(
            ".top{number}: x = mul a v{read};\n.end{number}: br c .top{number} .top{};\n",
            number + 1
        );
    }
    text += &format!(".top{}:\n", blocks / 2);
    for number in 0..variables {
        text += &format!("print v{number};\n");
    }
    text + "}\n"
}
