//! The verdicts of `phistep check`, as text.

use std::fmt::Write;

use phistep_course::judge::sets::Comparison;
use phistep_course::judge::{Run, Verdict};
use phistep_ir::{count, printable, series};
use phistep_steps::words::list;

use super::Judged;

use crate::cli::shell;

/// How many missed optimizations are listed. The rest are only counted, but JSON has them all.
const MAX_MISSED: usize = 8;
const MAX_SEEDED: usize = 6;

pub fn of_file(Judged { file, result, command, judgement }: &Judged) -> String {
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
    if let Some(finding) = &judgement.first_wrong_value {
        finding.text.iter().for_each(|line| _ = writeln!(text, "  {line}"));
        finding
            .slice_as_text()
            .filter(|_| !finding.aligned)
            .for_each(|line| _ = writeln!(text, "    {line}"));
    }
    if let Some(command) = command {
        _ = writeln!(text, "  To see it: {}", printable(command));
    }
    let is_seeded = |run: &&Run| judgement.seeded_inputs.contains(&run.input);
    let (seeded, stated): (Vec<&Run>, Vec<&Run>) =
        judgement.runs.iter().filter(|it| it.same).partition(is_seeded);
    for run in stated {
        let on = if run.input.is_empty() {
            String::new()
        } else {
            format!(" on `{}`", printable(&run.input))
        };
        let difference = change(run.before, run.after.unwrap_or(0));
        _ = writeln!(text, "  Instructions executed{on}: {difference}.");
    }
    if judgement.verdict == Verdict::Right && !judgement.seeded_inputs.is_empty() {
        text += &of_seeded(&judgement.seeded_inputs, &seeded);
    }
    if let Some(first) = judgement.missed.first() {
        let missed = count(judgement.missed.len(), "missed optimization");
        _ = writeln!(text, "  phistep finds {missed} in the result:");
        for missed in judgement.missed.iter().take(MAX_MISSED) {
            _ = writeln!(text, "    line {} in @{}: {}", missed.line, missed.function, missed.code);
            _ = writeln!(text, "      {} ({} --at {})", missed.text, missed.flags, missed.step);
        }
        if judgement.missed.len() > MAX_MISSED {
            let rest = judgement.missed.len() - MAX_MISSED;
            _ = writeln!(text, "    ... and {rest} more, which --format json lists");
        }
        if let Some(result) = result {
            let file = printable(&shell::quoted(result));
            let (flags, step) = (&first.flags, first.step);
            _ = writeln!(text, "  To see the first: phistep {file} {flags} --at {step}");
        }
    }
    text
}

/// Describes the runs on seeded inputs. `runs` is empty unless the program has no input of its own.
fn of_seeded(inputs: &[String], runs: &[&Run]) -> String {
    let mut named: Vec<String> =
        inputs.iter().take(MAX_SEEDED).map(|it| format!("`{it}`")).collect();
    if inputs.len() > MAX_SEEDED {
        named.push(format!("{} more, which --format json lists", inputs.len() - MAX_SEEDED));
    }
    let inputs = format!("{}: {}", count(inputs.len(), "seeded input"), series(named, "and"));
    if runs.is_empty() {
        return format!("  It was also run on {inputs}.\n");
    }
    format!(
        "  The program has no input of its own, so it was run on {inputs}.\n  Instructions executed on those: {}.\n",
        total_change(runs.iter().copied())
    )
}

fn total_change<'a>(runs: impl Iterator<Item = &'a Run>) -> String {
    let (mut before, mut after) = (0, 0);
    for run in runs {
        before += run.before;
        after += run.after.unwrap_or(0);
    }
    change(before, after)
}

/// Describes a change, such as "120 before, 90 after (25.0% fewer)".
fn change(before: u64, after: u64) -> String {
    let percent = 100.0 * before.abs_diff(after) as f64 / before.max(1) as f64;
    let side = if after < before { "fewer" } else { "more" };
    let share = if before == after { "as many".into() } else { format!("{percent:.1}% {side}") };
    format!("{before} before, {after} after ({share})")
}

pub fn summary(all: &[Judged], allows_not_run: bool) -> String {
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
        let present = kinds.into_iter().filter(|it| it.0 > 0);
        let parts = present.map(|(number, word)| format!("{number} {word}"));
        _ = writeln!(text, "\n{} files: {}.", all.len(), series(parts, "and"));
        let judged_right = all.iter().filter(|it| it.judgement.verdict == Verdict::Right);
        let runs = judged_right.flat_map(|it| &it.judgement.runs);
        if right > 0 {
            let total = total_change(runs);
            _ = writeln!(text, "Instructions executed by those that are right: {total}.");
        }
    }
    if !allows_not_run && all.iter().any(|it| it.judgement.verdict == Verdict::NotRun) {
        text += "What was not run does not pass. --allow-not-run lets it.\n";
    }
    let wants_files = |it: &Judged| {
        let is_about_lines = matches!(it.judgement.verdict, Verdict::Malformed | Verdict::NotSsa);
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
        None if first.missing.is_empty() => {
            (file.into(), format!("is left out, as is every other set `{}`", first.set))
        }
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
