//! Inputs of shapes that make compilers quadratic, at one size and at ten times that.

use crate::measure::{Bench, PHISTEP, report};

#[path = "../tests/suite/shapes.rs"]
mod shapes;

pub fn run(bench: &Bench) {
    for (name, size, make) in shapes::SHAPES {
        for (file, size) in [("small.rung", size / 10), ("large.rung", size)] {
            std::fs::write(bench.folder.join(file), make(size)).unwrap();
        }
        let [large, small] = bench.costs([
            &[PHISTEP, "emit", "asm", "large.rung", "-o", "out.s"],
            &[PHISTEP, "emit", "asm", "small.rung", "-o", "out.s"],
        ]);
        report(&format!("{name}, {size}"), large.seconds, small.seconds, "s", 15.0);
        report("  its memory", large.megabytes, small.megabytes, "MB", 15.0);
    }
}
