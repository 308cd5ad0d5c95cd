//! How fast our code runs.

use crate::measure::{Bench, PHISTEP, in_project, report};

pub fn against_gcc(bench: &Bench) {
    let entries = std::fs::read_dir(in_project("benches/programs")).unwrap();
    let mut programs: Vec<_> =
        entries.map(|it| it.unwrap().path()).filter(|it| it.extension().unwrap() == "c").collect();
    programs.sort();
    let mut logarithms = [0.0; 2];
    for program in &programs {
        let path = program.to_str().unwrap();
        bench.output(&[PHISTEP, "build", path, "-o", "ours"]);
        bench.output(&["gcc", "-O2", path, "-o", "fast", "-lm"]);
        bench.output(&["gcc", "-O0", path, "-o", "plain", "-lm"]);
        assert_eq!(bench.output(&["./ours"]), bench.output(&["./plain"]), "{path}");
        let [ours, fast, plain] =
            bench.costs([&["./ours"], &["./fast"], &["./plain"]]).map(|cost| cost.seconds);
        let (name, verdict) =
            (program.file_stem().unwrap().display(), if ours <= plain { "" } else { "  SLOWER" });
        println!(
            "  {name:10} {ours:.3} s   -O2 {fast:.3} s {:5.2}x   -O0 {plain:.3} s {:5.2}x{verdict}",
            ours / fast,
            ours / plain
        );
        logarithms = [logarithms[0] + ours.ln(), logarithms[1] + fast.ln()];
    }
    let [ours, fast] = logarithms.map(|sum| (sum / programs.len() as f64).exp());
    report("geometric mean, against gcc -O2", ours, fast, "s", 1.3);
}

pub fn specialization(bench: &Bench) {
    for name in ["sort", "bytecode"] {
        let path = &in_project(&format!("benches/programs/{name}.rung"));
        bench.output(&[PHISTEP, "build", path, "-o", "with"]);
        bench.output(&[PHISTEP, "build", path, "-o", "without", "--no-specialize"]);
        assert_eq!(bench.output(&["./with"]), bench.output(&["./without"]));
        let emit = [
            &[PHISTEP, "emit", "asm", path][..],
            &[PHISTEP, "emit", "asm", path, "--no-specialize"],
        ];
        let instructions = |words| {
            let text = bench.output(words);
            let own = text.split("# The Rung runtime").next().unwrap().lines();
            own.filter(|line| line.strip_prefix('\t').is_some_and(|it| !it.starts_with(['.', '#'])))
                .count() as f64
        };
        let rows = [
            ("run time, s", bench.costs([&["./with"], &["./without"]]).map(|it| it.seconds)),
            ("machine instructions", emit.map(instructions)),
            ("compile time, ms", bench.costs(emit).map(|it| it.seconds * 1000.0)),
        ];
        for (what, [with, without]) in rows {
            println!(
                "  {name:9} {what:22} {with:8.3} against {without:8.3} with --no-specialize {:5.2}x",
                with / without
            );
        }
    }
}
