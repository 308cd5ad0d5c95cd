//! Each pass fires where it should, and says why it does not elsewhere.

use phistep_ir::{Source, printer};
use phistep_steps::{Cursor, Pass};
use phistep_testing::pass_cases::{self, Case};

#[test]
fn each_case_gets_its_steps_and_its_result() {
    let cases = pass_cases::all();
    assert!(cases.len() > 100);
    let fails = |case: &&Case| std::panic::catch_unwind(|| check(case)).is_err();
    let failed = Vec::from_iter(cases.iter().filter(fails).map(|case| &case.title));
    assert!(failed.is_empty(), "{failed:#?}");
}

fn check(case: &Case) {
    let name = case.stated("pass").next().unwrap();
    let needed = match name {
        "specialize-ranges" => "sccp",
        "sccp#2" => "inline",
        _ => name,
    };
    let is_other = |pass: &&Pass| pass.name != needed;
    let skipped = Vec::from_iter(
        phistep_driver::orderable().into_iter().filter(is_other).map(|pass| pass.name),
    );
    let flags =
        format!("{} --skip={}", Vec::from_iter(case.stated("flags")).join(" "), skipped.join(","));
    let recording = phistep_testing::record_with(Source::new("case.ll", &case.ir), &flags);

    let mut cursor = Cursor::new(&recording);
    let events = recording.events_of(phistep_driver::run_named(name).unwrap()).unwrap();
    let steps: String = events.map(|index| cursor.at(index).sentence() + "\n").collect();
    for words in case.stated("says") {
        assert!(steps.contains(words), "{}: no {words} in\n{steps}", case.title);
    }
    case.check_result(&printer::print(&recording.optimized(), |_, _| None));
}
