//! The verdicts of `phistep check`, for people.

use std::fmt::Write;

use super::Judged;
use crate::course::judge::Verdict;
use crate::course::judge::sets::Comparison;
use crate::source::{count, printable, series};
use crate::words::list;

/// The rest are only counted. JSON has them all.
const MAX_MISSED: usize = 8;

pub fn of_file(Judged { file, result, judgement }: &Judged) -> String {
    let form = if judgement.ssa == Some(true) { "well formed, in SSA form" } else { "well formed" };
    let mut text = match judgement.verdict {
        Verdict::Right => format!("{file}: right. The result is {form}, and behaves the same.\n"),
        Verdict::NotRun => {
            format!("{file}: not run. The result is {form}, but its behaviour is not judged:\n")
        }
        Verdict::Malformed => format!("{file}: wrong. The result is not well formed:\n"),
        Verdict::NotSsa => format!("{file}: wrong. The result is not in SSA form:\n"),
        Verdict::Differs => format!("{file}: wrong. The result behaves differently:\n"),
        Verdict::FilterFailed => format!("{file}: wrong. There is no result:\n"),
        Verdict::BadInput => format!("{file}: not judged. It cannot be given to the filter:\n"),
    };
    for line in judgement.problem.iter().flat_map(|it| it.lines()) {
        _ = writeln!(text, "  {}", printable(line));
    }
    for run in judgement.runs.iter().filter(|it| it.same) {
        let on = if run.input.is_empty() {
            String::new()
        } else {
            format!(" on `{}`", printable(&run.input))
        };
        _ = writeln!(
            text,
            "  Instructions executed{on}: {}.",
            change(run.before, run.after.unwrap_or(0))
        );
    }
    if let Some(first) = judgement.missed.first() {
        _ = writeln!(
            text,
            "  phistep still finds {} in the result:",
            count(judgement.missed.len(), "chance")
        );
        for missed in judgement.missed.iter().take(MAX_MISSED) {
            _ = writeln!(text, "    line {} in @{}: {}", missed.line, missed.function, missed.code);
            _ = writeln!(text, "      {} ({} --at {})", missed.text, missed.flags, missed.step);
        }
        if judgement.missed.len() > MAX_MISSED {
            _ = writeln!(
                text,
                "    ... and {} more, which --format json lists",
                judgement.missed.len() - MAX_MISSED
            );
        }
        if let Some(result) = result {
            _ = writeln!(
                text,
                "  To see the first: phistep {} {} --at {}",
                shell_word(result),
                first.flags,
                first.step
            );
        }
    }
    text
}

fn shell_word(name: &str) -> String {
    let is_plain = name.chars().all(|it| it.is_alphanumeric() || "._/-+".contains(it));
    printable(&if is_plain { name.into() } else { format!("'{}'", name.replace('\'', r"'\''")) })
}

/// "120 before, 90 after (25% fewer)"
fn change(before: u64, after: u64) -> String {
    let percent = 100.0 * before.abs_diff(after) as f64 / before.max(1) as f64;
    let side = if after < before { "fewer" } else { "more" };
    let share = if before == after { "as many".into() } else { format!("{percent:.1}% {side}") };
    format!("{before} before, {after} after ({share})")
}

pub fn summary(all: &[Judged]) -> String {
    let mut text = String::new();
    if all.len() > 1 {
        let number = |verdict| all.iter().filter(|it| it.judgement.verdict == verdict).count();
        let (right, not_run, bad) =
            (number(Verdict::Right), number(Verdict::NotRun), number(Verdict::BadInput));
        let kinds = [
            (right, "right"),
            (all.len() - right - not_run - bad, "wrong"),
            (not_run, "not run"),
            (bad, "not judged"),
        ];
        let parts = kinds
            .into_iter()
            .filter(|it| it.0 > 0)
            .map(|(number, word)| format!("{number} {word}"));
        _ = writeln!(text, "\n{} files: {}.", all.len(), series(parts, "and"));
        let runs = all
            .iter()
            .filter(|it| it.judgement.verdict == Verdict::Right)
            .flat_map(|it| &it.judgement.runs);
        let (before, after) =
            runs.fold((0, 0), |sum, run| (sum.0 + run.before, sum.1 + run.after.unwrap_or(0)));
        if right > 0 {
            _ = writeln!(
                text,
                "Instructions executed by those that are right: {}.",
                change(before, after)
            );
        }
    }
    let wants_files = |it: &Judged| {
        let is_about_lines =
            matches!(it.judgement.verdict, Verdict::Malformed | Verdict::NotSsa | Verdict::Differs);
        it.result.is_none() && (is_about_lines || !it.judgement.missed.is_empty())
    };
    if all.iter().any(wants_files) {
        text += "--keep FOLDER saves the results, to read or to step through.\n";
    }
    text
}

pub fn of_sets(file: &str, comparison: &Comparison) -> String {
    let Some(first) = &comparison.first else {
        return format!("{file}: right, in {}.\n", count(comparison.sets, "set"));
    };
    let quoted = |members: &[String]| list(members.iter().map(|it| format!("`{it}`")));
    let faults = [
        (!first.missing.is_empty()).then(|| format!("lacks {}", quoted(&first.missing))),
        (!first.extra.is_empty()).then(|| format!("should not have {}", quoted(&first.extra))),
    ];
    let (place, faults) = match first.line {
        Some(line) => (format!("{file}:{line}"), series(faults.into_iter().flatten(), "and")),
        None => (file.into(), format!("is left out, and should have {}", quoted(&first.missing))),
    };
    let mut text = format!(
        "{place}: wrong. The set `{}` of {} in {} {faults}.\n",
        first.set, first.block, first.function
    );
    if let Some(reason) = &first.reason {
        _ = writeln!(text, "  {reason}");
    }
    if comparison.wrong > 1 {
        _ = writeln!(text, "That is the first of {} wrong sets.", comparison.wrong);
    }
    text
}
