//! Measures phistep against comparable tools, on the same input and in the same run.
//!
//! `cargo bench` runs every part, and `cargo bench -- NAME` runs the named ones. docs/performance.md says what each
//! part needs. These are benchmarks, not tests: a missed target is printed, but does not cause a failure.

mod asking;
mod code;
mod compiling;
mod growth;
mod interpreting;
mod measure;
mod stepping;

type Part = fn(&measure::Bench);

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let parts: [(&str, Part); 11] = [
        ("compiling", compiling::run),
        ("code", code::against_gcc),
        ("vectors", code::vectors),
        ("specialization", code::specialization),
        ("interpreting", interpreting::run),
        ("stepping", stepping::run),
        ("running", stepping::of_a_run),
        ("growth", growth::run),
        ("answers", growth::of_copies_and_answers),
        ("asking", asking::run),
        ("dataflow", growth::of_dataflow),
    ];
    let bench = measure::Bench::new();
    for (name, run) in
        parts.into_iter().filter(|it| wanted.is_empty() || wanted.iter().any(|name| name == it.0))
    {
        println!("\n{name}");
        run(&bench);
    }
}
