//! Settings as LLVM's `opt` spells them: on the command line, and in the `RUN:` lines of its tests.

use std::ffi::OsString;

use phistep_ir::Source;
use phistep_passes::{mem2reg, redundant_loads, sccp, specialize, value_numbering};
use phistep_steps::{Run, Settings};

use super::flags::with_words;

/// The flags that mean the same to `opt` and to phistep. They may be written with one dash instead of two.
const SHARED: [&str; 6] = [
    "funcspec-",
    "force-specialization",
    "inline-threshold",
    "verify-each",
    "mtriple",
    "data-layout",
];

/// The flags that only control `opt`'s input, output or reports.
const ABOUT_OUTPUT: [&str; 10] = [
    "S",
    "o",
    "disable-output",
    "stats",
    "debug",
    "print",
    "verify",
    "pass-remarks",
    "time-passes",
    "opaque-pointers",
];

/// LLVM's passes, each with the phistep pass that is most like it.
const ALIKE: [(&str, &str); 13] = [
    ("mem2reg", "mem2reg"),
    ("sroa", "mem2reg"),
    ("sccp", "sccp"),
    ("ipsccp", "sccp"),
    ("simplifycfg", "simplify-cfg"),
    ("inline", "inline"),
    ("dce", "dead-code"),
    ("adce", "dead-code"),
    ("globaldce", "dead-code"),
    ("dse", "dead-stores"),
    ("memcpyopt", "copy-forwarding"),
    ("gvn", "value-numbering"),
    ("early-cse", "value-numbering"),
];

/// Translates the `opt`-style flags of a command line into phistep's.
pub fn respelt(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut respelt: Vec<OsString> = Vec::new();
    for argument in arguments {
        let is_passed_on = respelt.iter().any(|it| it == "--");
        // Supply the default number, or `--run-line FILE` would take the file to be the number.
        if respelt.last().is_some_and(|it| it == "--run-line")
            && !is_passed_on
            && argument.to_string_lossy().parse::<i64>().is_err()
        {
            respelt.push("1".into());
        }
        match argument.to_str().filter(|_| !is_passed_on) {
            Some("-S") => {}
            Some(word) if let Some(ours) = respell(word) => respelt.push(ours.into()),
            _ => respelt.push(argument),
        }
    }
    respelt
}

fn respell(word: &str) -> Option<String> {
    let flag = word.strip_prefix('-')?;
    match flag.split_once('=').unwrap_or((flag, "")) {
        ("passes" | "p", _) => {
            Some(format!("--llvm-passes{}", flag.trim_start_matches(char::is_alphabetic)))
        }
        ("-passes", list) if list.contains("ipsccp") => Some(format!("--llvm-passes={list}")),
        _ => SHARED.iter().any(|it| flag.starts_with(it)).then(|| format!("--{flag}")),
    }
}

/// LLVM's default settings, modified by the `opt` command in a test's `number`th `RUN:` line.
pub fn from_run_line(source: &Source, number: usize) -> Result<Settings, String> {
    let commands = run_lines(source);
    let Some((line, command)) = commands.get(number - 1) else {
        return Err(match commands.len() {
            0 => format!("{} has no RUN: line", source.name()),
            count => {
                format!("there is no RUN: line {number} in {}, which has {count}", source.name())
            }
        });
    };
    let place = format!("{}:{line}", source.name());
    let words =
        shlex::split(command).ok_or(format!("{place}: this RUN: line leaves a quote open"))?;
    let from_opt = words.into_iter().skip_while(|word| word.split('-').next() != Some("opt"));
    let mut words = from_opt.take_while(|word| word != "|").peekable();
    words.next().ok_or(format!("{place}: this RUN: line does not call opt"))?;

    let (mut flags, mut ignored) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let Some(flag) =
            word.strip_prefix("--").or(word.strip_prefix('-')).filter(|it| !it.is_empty())
        else {
            continue;
        };
        if let Some(ours) = respell(&format!("-{flag}")) {
            let takes_value = !flag.contains('=')
                && ![
                    "force-specialization",
                    "verify-each",
                    "funcspec-on-address",
                    "funcspec-for-literal-constant",
                ]
                .contains(&flag);
            flags.push(ours);
            flags.extend(words.next_if(|_| takes_value));
        } else if matches!(flag, "O1" | "O2" | "O3" | "Os" | "Oz") {
            flags.push(format!("--llvm-passes=default<{flag}>"));
        } else if !ABOUT_OUTPUT
            .iter()
            .any(|it| flag.split('=').next() == Some(it) || flag.starts_with(&format!("{it}-")))
        {
            ignored.push(word);
        }
    }
    with_words(&Settings { ignored, ..Settings::llvm() }, flags)
        .map_err(|why| format!("{place}: in the RUN: line: {why}"))
}

/// Sets up phistep's equivalents of a list such as `function(mem2reg),ipsccp<no-func-spec>`, and no other pass.
pub(super) fn follow_llvm_passes(settings: &mut Settings, list: &str) {
    let mut names: Vec<&str> = list.split([',', '(', ')']).map(str::trim).collect();
    names.retain(|name| {
        !["", "function", "module", "cgscc", "verify"].contains(name)
            && !name.starts_with("print")
            && !name.starts_with("verify<")
            && !name.starts_with("require<")
    });
    if names.iter().any(|name| name.starts_with("default<") || name.starts_with("lto<")) {
        settings.ignored.push(format!("{list} in full"));
        return;
    }

    let (mut passes, mut solver) = (Vec::new(), None);
    let mut promotes_first = false;
    for name in names {
        let bare = name.split('<').next().unwrap_or(name);
        let ours =
            ALIKE.iter().find(|pair| pair.0 == bare).and_then(|pair| crate::run_named(pair.1));
        match ours.map(|run| run.pass) {
            Some(pass) if pass == &sccp::PASS && solver.is_none() => solver = Some(name),
            Some(pass) if pass == &mem2reg::PASS && solver.is_none() => promotes_first = true,
            // LLVM's `gvn` and `early-cse` also remove redundant loads.
            Some(pass) if pass == &value_numbering::PASS => {
                passes.extend([pass, &redundant_loads::PASS])
            }
            Some(pass) => passes.push(pass),
            None => settings.ignored.push(name.into()),
        }
    }
    if !promotes_first {
        settings.skipped.insert(Run::from(&mem2reg::PASS));
    }
    match solver {
        None => _ = settings.skipped.insert(Run::from(&sccp::PASS)),
        Some("sccp" | "ipsccp<no-func-spec>") => {
            _ = settings.skipped.insert(Run::from(&specialize::PASS))
        }
        Some(_) => {}
    }
    settings.one_function_at_a_time |= solver == Some("sccp");
    settings.passes = Some(passes);
}

/// Each `RUN:` command, with its line number. A command that ends in a backslash continues in the next `RUN:`.
fn run_lines(source: &Source) -> Vec<(usize, String)> {
    let mut commands: Vec<(usize, String)> = Vec::new();
    for (line, number) in source.text().lines().zip(1..) {
        let Some((_, text)) = line.split_once("RUN:") else { continue };
        match commands.last_mut() {
            Some((_, command)) if command.ends_with('\\') => {
                command.pop();
                *command += text.trim_end();
            }
            _ => commands.push((number, text.trim_end().into())),
        }
    }
    commands
}
