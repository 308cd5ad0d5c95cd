//! Puts any text through the whole compiler, for the fuzzers and for the mutation tests.

mod promises;

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::analysis::verify;
use crate::course::behaviour;
use crate::ir::{Module, printer, reader};
use crate::pipeline::{self, Language};
use crate::settings::{Level, Pass, Settings};
use crate::source::Source;
use crate::trace::{Cursor, Recording, why};

const INPUT: &str = "3 -7 12";
/// A program that runs longer is not compared.
const MAX_STEPS: u64 = 20_000;

/// How far a text got.
#[derive(Clone, Copy, PartialEq)]
pub enum Reached {
    Refused,
    Compiled,
    /// It ran to its end, and the optimized program did the same.
    Compared,
}

/// It panics only on a fault of ours.
pub fn exercise(text: &str, is_rung: bool) -> Reached {
    let source = Source::new("input", text);
    let language = if is_rung { Language::Rung } else { Language::Ll };
    let lowered = match pipeline::front_end(&source, language, &Settings::classroom(), &|_| {
        unreachable!("it is not C")
    }) {
        Ok(module) => module,
        Err(mistakes) => {
            assert!(mistakes.iter().all(|it| it.render(&source, false).starts_with("error")));
            return Reached::Refused;
        }
    };
    // Rung defines all that it does, but for a false `assume`. IR can break many promises.
    let is_defined = is_rung && !text.contains("assume");
    let defined = if is_defined { None } else { promises::withdrawn(lowered.clone()) };
    let mut reached = Reached::Compiled;
    for settings in settings_for(text) {
        let optimized = compile(lowered.clone(), &source, settings.clone());
        if is_defined {
            reached = compare(&lowered, &optimized, &source);
        } else if let Some(defined) = &defined {
            reached = compare(defined, &compile(defined.clone(), &source, settings), &source);
        }
    }
    reached
}

/// Every pass in its usual place; and then some of them alone, in an order that the text chooses, and
/// with the sharp solver.
fn settings_for(text: &str) -> [Settings; 2] {
    let usual = Settings {
        specialize_ranges: true,
        line_tables: true,
        verify_each: true,
        ..Settings::classroom()
    };
    let all = pipeline::orderable();
    let digits = FxBuildHasher.hash_one(text).to_le_bytes();
    let passes = digits.map(|digit| all[usize::from(digit) % all.len()]);
    [
        usual.clone(),
        Settings {
            level: Level::O0,
            passes: Some(passes.into()),
            sharpness: Settings::sharp().sharpness,
            ..usual
        },
    ]
}

/// Records every pass, tells some of the steps, and reads the result back. Returns that result.
fn compile(lowered: Module, source: &Source, settings: Settings) -> Module {
    assert_eq!(verify(&lowered), Ok(()));
    let recording = Recording::new(lowered, source.clone(), settings);
    // The back end may refuse what it cannot compile, but nothing before it may fail.
    let got_to_back_end = recording.events_of(Pass::CODEGEN).is_some();
    assert!(got_to_back_end || recording.is_too_long(), "{:?}", recording.cut_short);
    let mut cursor = Cursor::new(&recording);
    for index in (0..recording.events().len()).step_by(recording.events().len() / 300 + 1) {
        assert!(!cursor.at(index).sentence().is_empty());
    }
    // Asking takes several more compilations, so only one text in eight is asked about.
    if FxBuildHasher.hash_one(source.text()).is_multiple_of(8) {
        for remark in recording.remarks().iter().take(2) {
            assert!(!why::about_line(&recording, remark.line)[0].headline().is_empty());
        }
    }
    let optimized = recording.optimized();
    let printed = Source::new("printed", printer::print(&optimized, |_, _| None));
    assert_eq!(reader::read(&printed).and_then(|module| verify(&module)), Ok(()));
    optimized
}

/// If the program runs to its end, the optimized one must too, and must do the same.
fn compare(lowered: &Module, optimized: &Module, source: &Source) -> Reached {
    let Ok(before) = behaviour(lowered, source, INPUT, MAX_STEPS) else { return Reached::Compiled };
    // A select runs both of its arms, so the optimized program may take a few more steps.
    match behaviour(optimized, source, INPUT, 10 * MAX_STEPS) {
        Ok(after) => assert_eq!(after.difference_from(&before), None),
        Err(why) => panic!("only the optimized program fails: {why}"),
    }
    Reached::Compared
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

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

    #[test]
    fn no_mutation_of_a_program_or_of_its_ir_breaks_the_compiler() {
        let mut random = fastrand::Rng::with_seed(9);
        let (mut of_rung, mut of_ir) = (Vec::new(), Vec::new());
        for recording in testing::programs(0).map(testing::record) {
            let source = &recording.source;
            let [lowered, optimized] = [recording.lowered(), &recording.optimized()]
                .map(|module| printer::print(module, |_, _| None));
            let is_rung = source.name().ends_with(".rung");
            for (text, is_rung) in
                [(source.text(), is_rung), (&lowered, false), (&optimized, false)]
            {
                for _ in 0..testing::quick_or_thorough(20, 400) {
                    let text = mutated(text, &mut random);
                    let reached = std::panic::catch_unwind(|| exercise(&text, is_rung));
                    let all = if is_rung { &mut of_rung } else { &mut of_ir };
                    all.push(reached.unwrap_or_else(|_| panic!("{text}")));
                }
            }
        }
        for all in [of_rung, of_ir] {
            let count = |wanted| all.iter().filter(|&&reached| reached == wanted).count();
            let (refused, compared) = (count(Reached::Refused), count(Reached::Compared));
            println!("of {} mutations, {refused} are refused and {compared} compared", all.len());
            assert!(compared > 100 && refused > all.len() / 2);
        }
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
