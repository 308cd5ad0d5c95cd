//! Puts any text through the whole compiler, for the fuzzers and for the mutation tests.

mod promises;

use std::hash::BuildHasher;
use std::path::Path;

use clap::ValueEnum;
use phistep_analysis::dataflow::Analysis;
use phistep_analysis::verify;
use phistep_course::behaviour;
use phistep_driver::Language;
use phistep_driver::recorder::{self, Options};
use phistep_explain::{report, why};
use phistep_frontend::bril::{self, Rigour};
use phistep_ir::{Module, Source, Spot, printer, reader};
use phistep_steps::settings::{Level, Settings};
use phistep_steps::{Cursor, Recording};
use phistep_testing as testing;
use phistep_x86::select;
use rustc_hash::FxBuildHasher;

const INPUT: &str = "3 -7 12";
/// A program that runs for more instructions than this is not compared.
const MAX_STEPS: u64 = 20_000;

/// How far a text got through the compiler.
#[derive(Clone, Copy, PartialEq)]
pub enum Reached {
    Refused,
    Compiled,
    /// The program ran to its end, and the optimized program behaved the same.
    Compared,
}

/// Compiles any text, and panics only if that reveals a bug in phistep. The extension gives the language.
pub fn exercise(text: &str, extension: &str) -> Reached {
    let source = Source::new(format!("input.{extension}"), text);
    let language = Language::of(Path::new(source.name())).expect("it is one of ours");
    let lowered =
        match phistep_driver::front_end(&source, language, &Settings::classroom(), &|_| {
            unreachable!("it is not C")
        }) {
            Ok(module) => module,
            Err(mistakes) => {
                assert!(mistakes.iter().all(|it| it.render(&source, false).starts_with("error")));
                return Reached::Refused;
            }
        };
    analyse(&lowered, &source);
    // Rung has no undefined behaviour, except for a false `assume`. IR can break many promises such as `nsw`, and
    // Bril can read a variable that has no value.
    let is_defined = match language {
        Language::Rung => !text.contains("assume"),
        Language::Bril => is_sound_bril(&source),
        _ => false,
    };
    let is_checked = is_defined || language == Language::Bril;
    let defined =
        if is_checked { None } else { promises::without_undefined_behaviour(lowered.clone()) };
    let mut reached = Reached::Compiled;
    for settings in settings_for(text) {
        let optimized = compile(lowered.clone(), &source, settings.clone(), Options::whole());
        if is_defined {
            reached = compare(&lowered, &optimized, &source);
        } else if let Some(defined) = &defined {
            let optimized = compile(defined.clone(), &source, settings, Options::default());
            reached = compare(defined, &optimized, &source);
        }
    }
    reached
}

/// Checks that the program's JSON form compiles too. Returns whether the program runs without reading a variable
/// that has no value.
fn is_sound_bril(source: &Source) -> bool {
    let json = Source::new("input.json", bril::as_json(source).unwrap());
    assert_eq!(bril::compile(&json, Rigour::Plain).err(), None);
    let watchful = bril::compile(source, Rigour::Watchful).unwrap();
    assert_eq!(verify(&watchful), Ok(()));
    behaviour(&watchful, source, input_for(source), 5 * MAX_STEPS).is_ok()
}

/// The program's input. A Bril program gives its own, in a comment.
fn input_for(source: &Source) -> &'static str {
    if source.name().ends_with(".bril") { "" } else { INPUT }
}

/// Runs a classical dataflow analysis on one text in four. The text's hash chooses which.
fn analyse(lowered: &Module, source: &Source) {
    let (all, number) =
        (Analysis::value_variants(), FxBuildHasher.hash_one(source.text()) as usize);
    let Some(&analysis) = all.get(number / 8 % (4 * all.len())) else { return };
    let settings = Settings { analysis: Some(analysis), ..Settings::classroom() };
    let recording = recorder::record(lowered.clone(), source.clone(), settings, Options::whole());
    let mut cursor = Cursor::new(&recording);
    for index in (0..recording.events().len()).step_by(recording.events().len() / 20 + 1) {
        assert!(!cursor.at(index).sentence().is_empty());
        if let Some(Spot::Block(block)) = cursor.state().focus {
            assert!(why::about_flow(&cursor, block).is_some());
        }
    }
}

/// Two settings to try. The first has the passes in their usual order. The second has eight passes chosen by the
/// text's hash, with the more precise solver, and sometimes lazy code motion.
fn settings_for(text: &str) -> [Settings; 2] {
    let usual = Settings {
        specialize_ranges: true,
        line_tables: true,
        verify_each: true,
        ..Settings::classroom()
    };
    let all = phistep_driver::orderable();
    let digits = FxBuildHasher.hash_one(text).to_le_bytes();
    let passes = digits.map(|digit| all[usize::from(digit) % all.len()]);
    [
        usual.clone(),
        Settings {
            level: Level::O0,
            lazy_code_motion: digits[0].is_multiple_of(4),
            passes: Some(passes.into()),
            sharpness: Settings::sharp().sharpness,
            ..usual
        },
    ]
}

/// Records every pass, builds some of the sentences, and checks that the optimized IR can be read back. Returns that
/// IR.
fn compile(lowered: Module, source: &Source, settings: Settings, options: Options<'_>) -> Module {
    assert_eq!(verify(&lowered), Ok(()));
    let recording = recorder::record(lowered, source.clone(), settings, options);
    // The back end may refuse what it cannot compile, but nothing before it may fail.
    let got_to_back_end = recording.events_of(&select::PASS).is_some();
    assert!(
        got_to_back_end || recording.is_too_long() || recording.refusal().is_some(),
        "{:?}",
        recording.cut_short
    );
    let mut cursor = Cursor::new(&recording);
    for index in (0..recording.events().len()).step_by(recording.events().len() / 300 + 1) {
        assert!(!cursor.at(index).sentence().is_empty());
    }
    // Asking "why?" takes several more compilations, so it is done for only one text in eight.
    if FxBuildHasher.hash_one(source.text()).is_multiple_of(8) {
        for remark in report::remarks(&recording).iter().take(2) {
            assert!(!why::about_line(&recording, remark.line, None)[0].headline().is_empty());
        }
    }
    let optimized = recording.optimized();
    let printed = Source::new("printed", printer::print(&optimized, |_, _| None));
    assert_eq!(reader::read(&printed).and_then(|module| verify(&module)), Ok(()));
    optimized
}

/// If the original program runs to its end, the optimized one must too, and must behave the same.
fn compare(lowered: &Module, optimized: &Module, source: &Source) -> Reached {
    let Ok(before) = behaviour(lowered, source, input_for(source), MAX_STEPS) else {
        return Reached::Compiled;
    };
    // If-conversion executes both arms of a branch, so the optimized program may take more steps.
    match behaviour(optimized, source, input_for(source), 10 * MAX_STEPS) {
        Ok(after) => assert_eq!(after.difference_from(&before), None),
        Err(why) => panic!("only the optimized program fails: {why}"),
    }
    Reached::Compared
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;

    /// Drops, doubles or swaps words and lines, or puts in a character that is likely to be awkward.
    fn mutated(text: &str, random: &mut fastrand::Rng) -> String {
        let breaks: &[char] = if random.bool() { &['\n'] } else { &[' ', '\n', '(', ',', '['] };
        let mut pieces: Vec<&str> = text.split_inclusive(breaks).collect();
        let awkward = [
            "0 ",
            "-1 ",
            "9223372036854775807 ",
            "undef ",
            "poison ",
            "\"",
            "é",
            "\0",
            "{",
            "}",
            "%",
            "i1 ",
            "\u{2028}",
        ];
        for _ in 0..random.usize(1..3) {
            let (here, there) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
            match random.u32(..5) {
                0 => pieces[here] = "",
                1 => pieces.insert(here, pieces[there]),
                2 => pieces.swap(here, there),
                3 => pieces[here] = pieces[there],
                _ => pieces[here] = random.choice(awkward).unwrap(),
            }
        }
        pieces.concat()
    }

    /// `forms` gives the texts to mutate for a program, each with its extension.
    fn check_mutations(seed: u64, forms: impl Fn(&Rc<Recording>) -> Vec<(String, &'static str)>) {
        let (mut random, mut all) = (fastrand::Rng::with_seed(seed), Vec::new());
        for (text, extension) in testing::programs(0).map(testing::record).flat_map(|it| forms(&it))
        {
            for _ in 0..testing::quick_or_thorough(20, 400) {
                let text = mutated(&text, &mut random);
                let reached = std::panic::catch_unwind(|| exercise(&text, extension));
                all.push(reached.unwrap_or_else(|_| panic!("{text}")));
            }
        }
        let count = |wanted| all.iter().filter(|&&reached| reached == wanted).count();
        let (refused, compared) = (count(Reached::Refused), count(Reached::Compared));
        println!("of {} mutations, {refused} are refused and {compared} compared", all.len());
        assert!(compared > all.len().min(2000) / 20 && refused > all.len() / 2);
    }

    fn as_ir(module: &Module) -> Vec<(String, &'static str)> {
        vec![(printer::print(module, |_, _| None), "ll")]
    }

    #[test]
    fn no_mutation_of_a_program_breaks_the_compiler() {
        check_mutations(9, |recording| {
            let (source, text) = (&recording.source, recording.source.text().to_string());
            match source.name().rsplit('.').next() {
                Some("rung") => vec![(text, "rung")],
                Some("bril") => vec![(text, "bril"), (bril::as_json(source).unwrap(), "bril")],
                _ => vec![(text, "ll")],
            }
        });
    }

    #[test]
    fn nor_does_one_of_its_ir_before_the_passes() {
        check_mutations(10, |recording| as_ir(&recording.lowered));
    }

    #[test]
    fn nor_does_one_of_its_ir_after_them() {
        check_mutations(11, |recording| as_ir(&recording.optimized()));
    }

    #[test]
    fn an_optimized_program_that_faults_loops_or_differs_is_caught() {
        let module = |body: &str| {
            let text = format!("define i32 @main() {{\nentry: {body}\n}}");
            reader::read(&Source::new("", text)).unwrap()
        };
        for wrong in ["unreachable", "br label %on\non: br label %on", "ret i32 1"] {
            let compared = std::panic::catch_unwind(|| {
                compare(&module("ret i32 0"), &module(wrong), &Source::new("", ""))
            });
            assert!(compared.is_err(), "{wrong}");
        }
    }
}
