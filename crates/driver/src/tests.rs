use phistep_frontend::rung;
use phistep_ir::Func;
use phistep_passes::cold;
use phistep_steps::settings::{Level, Settings};
use phistep_steps::{Algorithm, Context, Log, Pass, Run};
use phistep_testing as testing;

use super::table::{ROWS, When, row};
use super::*;

fn names(flags: &str) -> String {
    let settings = options::with_flags(&Settings::classroom(), flags).unwrap();
    let runs = plan(&settings).into_iter().filter(|it| !it.is_skipped(&settings));
    runs.map(|it| it.run.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_rows_are_in_the_order_of_their_stages_and_a_name_means_one_pass() {
    assert!(ROWS.is_sorted_by_key(|row| row.stage));
    assert!(ROWS.iter().all(|row| run_named(row.pass.name).unwrap().pass == row.pass));
}

#[test]
fn runs_are_numbered_as_they_come() {
    let back_end = "constant-tests codegen line-tables registers";
    assert_eq!(names("-O0"), format!("lower {back_end}"));
    assert_eq!(
        names("-O0 --passes cold,sccp,cold,cold"),
        format!("lower cold predicates sccp rewrite cold#2 cold#3 {back_end}")
    );
    assert_eq!(
        names("--passes sccp,sccp,sccp --skip sccp,sccp#3,predicates#4"),
        format!("lower mem2reg predicates#2 sccp#2 rewrite#2 sccp#4 rewrite#4 {back_end}")
    );
    assert!(!names("--no-predicates --passes sccp,sccp").contains("predicates"));
}

#[test]
fn a_run_has_one_spelling() {
    for planned in every_run() {
        assert_eq!(run_named(&planned.run.to_string()), Some(planned.run));
    }
    assert_eq!(run_named("cold#7"), Some(Run { pass: &cold::PASS, number: 7 }));
    for name in ["", "#2", "sccp#", "sccp#0", "sccp#1", "sccp#02", "sccp#+2", "codegen#2", "Sccp"] {
        assert_eq!(run_named(name), None, "{name}");
    }
}

#[test]
fn a_pass_that_breaks_the_ir_is_named() {
    fn remove_a_used_value(context: &mut Context<'_>) {
        let main: Func = context.module.main().unwrap();
        let used = context.module.insts_of(main).find(|&it| context.module.is_used(it)).unwrap();
        context.log.edit(&mut context.module).remove(used);
    }
    static BROKEN: Pass = Pass {
        algorithm: Algorithm::Infallible(remove_a_used_value),
        name: "broken",
        ..cold::PASS
    };

    let source = testing::file("samples/sieve.rung");
    let settings = Settings { verify_each: true, ..Settings::classroom() };
    let module = rung::compile(&source, &mut Log::default()).unwrap();
    let mut compilation = Compilation::new(module, &source, &settings, Log::default());
    compilation.plan[0].row = row(Stage::Ssa, Level::O1, When::Always, &BROKEN);
    compilation.plan[0].run = Run::from(&BROKEN);
    let fault = compilation.advance_to(Stage::Ssa, &|_| {}).unwrap_err();
    assert!(fault.message.starts_with("the pass broken left the IR malformed: "));
}

/// A link stores each setting as its knob shows it.
#[test]
fn every_knob_has_help_and_can_be_set_to_each_value_that_it_shows() {
    for knob in crate::options::KNOBS.iter() {
        assert_ne!(knob.help(), "", "{}", knob.name);
        for up in [true, false] {
            let mut turned = phistep_steps::Settings::classroom();
            for _ in 0..25 {
                knob.turn(&mut turned, up);
                let mut set = phistep_steps::Settings::classroom();
                assert!(knob.set(&mut set, &knob.show(&turned)) && set == turned, "{}", knob.name);
                assert!(!knob.set(&mut set, "no such value") && set == turned, "{}", knob.name);
            }
        }
        if knob.is_order() {
            for list in ["sccp,inline,sccp", ""] {
                let mut set = phistep_steps::Settings::classroom();
                assert!(knob.set(&mut set, list) && knob.show(&set) == list, "{list}");
            }
        }
    }
}
