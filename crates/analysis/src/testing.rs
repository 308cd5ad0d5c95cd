//! Input for the unit tests.

use phistep_ir::{Module, Source, reader};

/// A function `@f` whose blocks branch to each other at random.
pub fn random_graph(seed: u64) -> Module {
    let mut random = fastrand::Rng::with_seed(seed);
    let size = random.usize(2..12);
    let mut text = String::from("define void @f(i1 %c) {\n");
    for block in 0..size {
        let (one, other) = (random.usize(1..size), random.usize(1..size));
        text += &format!("b{block}: br i1 %c, label %b{one}, label %b{other}\n");
    }
    reader::read(&Source::new("graph", &(text + "}"))).unwrap()
}
