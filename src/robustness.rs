//! Puts any text through the whole compiler, for the fuzzers and for the mutation tests.

use crate::analysis::verify;
use crate::course::behaviour;
use crate::ir::{printer, reader};
use crate::pipeline::{self, Language};
use crate::settings::Settings;
use crate::source::Source;
use crate::trace::{Cursor, Recording};

/// Returns whether the text was a program. It panics only on a fault of ours.
pub fn exercise(text: &str, is_rung: bool) -> bool {
    let (source, language) =
        (Source::new("input", text), if is_rung { Language::Rung } else { Language::Ll });
    let lowered = match pipeline::front_end(&source, language, &|_| unreachable!("it is not C")) {
        Ok(module) => module,
        Err(mistakes) => {
            assert!(
                mistakes.iter().all(|mistake| mistake.render(&source, false).starts_with("error"))
            );
            return false;
        }
    };
    assert_eq!(verify(&lowered), Ok(()));
    let settings = Settings { specialize_ranges: true, line_tables: true, ..Settings::classroom() };
    let recording = Recording::new(lowered, source, settings);
    let mut cursor = Cursor::new(&recording);
    for index in (0..recording.events().len()).step_by(recording.events().len() / 300 + 1) {
        assert!(!cursor.at(index).sentence().is_empty());
    }
    let optimized = recording.optimized();
    let printed = Source::new("printed", printer::print(&optimized, |_, _| None));
    assert_eq!(reader::read(&printed).and_then(|module| verify(&module)), Ok(()));

    let [before, after] = [recording.lowered(), &optimized]
        .map(|module| behaviour(module, &recording.source, "3 -7 12", 20_000));
    // IR may do what has no meaning, and so may Rung with a false `assume`.
    if let (Ok(before), Ok(after), true) = (before, after, is_rung && !text.contains("assume")) {
        assert_eq!(after.difference_from(&before), None);
    }
    true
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
        let (mut random, mut accepted, mut tried) = (fastrand::Rng::with_seed(9), [0; 2], 0);
        for recording in testing::programs(0).map(testing::record) {
            let (source, ir) =
                (&recording.source, printer::print(&recording.optimized(), |_, _| None));
            for (text, is_rung) in [(source.text(), source.name().ends_with(".rung")), (&ir, false)]
            {
                for text in std::iter::repeat_with(|| mutated(text, &mut random)).take(40) {
                    let outcome = std::panic::catch_unwind(|| exercise(&text, is_rung));
                    accepted[usize::from(is_rung)] +=
                        usize::from(outcome.unwrap_or_else(|_| panic!("{text}")));
                    tried += 1;
                }
            }
        }
        assert!(
            accepted.iter().all(|&count| count > 100 && count < tried / 2),
            "{accepted:?} of {tried}"
        );
    }
}
