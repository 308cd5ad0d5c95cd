//! The textbook's forms of value numbering and of register allocation, which work on a program's own variables.

use crate::bril_generator;
use crate::support::{Program, check_all, phistep, quick_or_thorough, rung_programs, seeds};

fn programs() -> impl Iterator<Item = Program> + Send {
    let graphs = seeds(quick_or_thorough(30, 100)).map(|seed| {
        Program::from_text(&format!("seed {seed}"), "bril", &bril_generator::program(seed), "")
    });
    graphs.chain(rung_programs(quick_or_thorough(5, 25)))
}

#[test]
fn local_value_numbering_keeps_the_behaviour() {
    const FLAGS: [&str; 3] = ["-O0", "--passes", "value-numbering"];
    let counts = check_all(programs(), |program| {
        assert_eq!(program.interpret("opt", &FLAGS), program.interpret("lowered", &[]));
        let steps = program.ask(&[&["trace", "--pass", "value-numbering"], &FLAGS[..]].concat());
        assert!(!steps.contains("#?"));
        ["is replaced with", "copy propagation", "is folded", "commutativity"]
            .map(|words| steps.matches(words).count())
    });
    assert!((0..4).all(|kind| counts.iter().any(|it| it[kind] > 0)), "{counts:?}");
}

#[test]
fn a_figure_shows_copies_commutativity_and_constants() {
    let steps = phistep(&["trace", "numbering", "--pass", "value-numbering"], "").ok();
    for sentence in [
        "`copy` now holds #1. So it is a copy of `a`",
        "`b + a` is #2 + #1, which by commutativity is #1 + #2. The table has that as #3, so it is replaced with that number's canonical name, `sum`.",
        "`two * four` is #5 * #6, and those are constants. So it is folded to 8, which is #7.",
        "`a + b` is #1 + #2. The table has that as #3, so it is replaced with that number's canonical name, `again`.",
    ] {
        assert!(steps.contains(sentence), "{sentence}\n{steps}");
    }
}

#[test]
fn variables_in_registers_keep_the_behaviour() {
    check_all(programs(), |program| {
        let right = program.interpret("lowered", &[]);
        for allocator in ["colouring", "linear-scan"] {
            let flags = ["-O0", "--as-written", "--allocator", allocator, "--registers", "4"];
            assert_eq!(program.interpret("asm", &flags), right, "{allocator}");
        }
    });
}

/// The edges were worked out on paper, from the live sets of the sample.
#[test]
fn a_figure_gets_the_textbooks_graph_under_its_own_names() {
    let graphs = phistep(&["emit", "asm", "figure", "--dot"], "").ok();
    let graph = graphs.split("}\n").next().unwrap();
    let label = |node: &str| {
        graph
            .split(&format!("{node} [label=\""))
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap()
            .split_once("\\n")
            .unwrap()
    };
    let mut edges = Vec::new();
    for (one, other) in graph.lines().filter_map(|line| line.trim().split_once(" -- ")) {
        let (mut names, registers) =
            ([label(one).0, label(other).0], [label(one).1, label(other).1]);
        assert_ne!(registers[0], registers[1], "{graph}");
        names.sort();
        edges.push(names.join("/"));
    }
    edges.sort();
    assert_eq!(edges, ["a/b", "a/c", "a/f", "b/c", "b/d e", "c/d e"]);
    assert_eq!(
        phistep(&["trace", "figure", "--function", "mix"], "")
            .ok()
            .matches("becomes live here")
            .count(),
        5
    );
}
