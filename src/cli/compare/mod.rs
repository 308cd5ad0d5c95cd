//! `phistep compare`

mod visits;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;
use std::rc::Rc;

use phistep_analysis::cost;
use phistep_driver::{options, recorder};
use phistep_explain::Summary;
use phistep_interp::Console;
use phistep_ir::{Module, Source};
use phistep_passes::sccp;
use phistep_passes::sccp::history::backlog;
use phistep_steps::{Cursor, Recording, Run};
use phistep_x86::allocate;

use super::input::Input;
use super::{Failure, Outcome, meter, output};
use crate::terminal::bars;

/// How many differing facts are listed. The rest are only counted.
const MAX_FACTS: usize = 40;
const PLOT_WIDTH: usize = 24;
/// The interpreter takes about a second for this many instructions.
const MAX_STEPS: u64 = 100_000_000;

#[derive(clap::Args)]
pub struct Compare {
    /// What to change for the second run, such as '--worklist values' [default with --analysis: each order]
    #[arg(
        long,
        value_name = "SETTINGS",
        allow_hyphen_values = true,
        required_unless_present = "analysis"
    )]
    with: Option<String>,
    #[command(flatten)]
    input: Input,
}

impl Compare {
    pub(super) fn run(self) -> Outcome {
        let program = self.input.read()?;
        let Some(with) = &self.with else {
            output::print(&visits::of_each_order(program)?)?;
            return Ok(ExitCode::SUCCESS);
        };
        let changed = options::with_flags(&program.settings, with)
            .map_err(|why| Failure::Usage(format!("in --with: {why}")))?;
        let arguments = program.arguments_for_main();
        if program.settings.analysis.or(changed.analysis).is_some() {
            let columns =
                [("as given".into(), program.settings.clone()), (format!("with {with}"), changed)];
            output::print(&visits::table(&program, columns.into())?)?;
            return Ok(ExitCode::SUCCESS);
        }
        let first = program.record()?;
        meter::show("compiling again, with the change");
        let second = recorder::again(&first, changed);
        output::print(&report([&first, &second], with, &arguments))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn report(runs: [&Rc<Recording>; 2], changes: &str, arguments: &[String]) -> String {
    let [first, second] = runs.map(Summary::of);
    let mut text = String::new();
    let mut row = |name: &str, left: &str, right: &str| {
        _ = writeln!(text, "{}", format!("{name:27} {left:25} {right}").trim_end())
    };
    row("", "as given", &format!("with {changes}"));
    for ((noun, left), (_, right)) in first.counts().into_iter().zip(second.counts()) {
        row(&format!("{noun}s"), &left.to_string(), &right.to_string());
    }
    let modules = runs.map(Recording::optimized);
    let [left, right] = modules.each_ref().map(|module| cost::module_size(module).to_string());
    row("code size", &left, &right);
    let [left, right] = runs.map(|run| machine_instructions(run));
    row("machine instructions", &left, &right);
    let mut input = Vec::new();
    let [left, right] =
        [0, 1].map(|run| executed(&modules[run], &runs[run].source, arguments, &mut input));
    meter::show("comparing the two runs");
    row("instructions executed", &left, &right);
    let [left, right] = runs.map(|run| backlog(run, Run::from(&sccp::PASS), PLOT_WIDTH));
    row("worklist, over the run", &bars(&left), &bars(&right));
    let [left, right] =
        [left, right].map(|lengths| lengths.into_iter().fold(0, u32::max).to_string());
    row("worklist, at its longest", &left, &right);

    let names: BTreeSet<_> = first.facts.keys().chain(second.facts.keys()).collect();
    let differing: Vec<_> =
        names.into_iter().filter(|&name| first.facts.get(name) != second.facts.get(name)).collect();
    row("", "", "");
    row(&format!("facts that differ: {}", differing.len()), "", "");
    for name in differing.iter().take(MAX_FACTS) {
        let [left, right] =
            [&first, &second].map(|run| run.facts.get(*name).map_or("-", String::as_str));
        row(&format!("  {} {}", name.0, name.1), left, right);
    }
    if differing.len() > MAX_FACTS {
        row("  ...", "", "");
    }
    for (run, other, which) in [(&first, &second, "as given"), (&second, &first, "with the change")]
    {
        for clone in run.clones.iter().filter(|clone| !other.clones.contains(clone)) {
            _ = writeln!(text, "cloned only {which}: {clone}");
        }
    }

    let [mut left, mut right] = runs.map(Cursor::new);
    if phistep_explain::seek_first_difference(&mut left, &mut right) {
        _ = writeln!(text, "\nThey first differ at step {}.", left.index() + 1);
        let (before, after) = (left.sentence(), right.sentence());
        _ = writeln!(text, "  as given: {before}\n  with the change: {after}");
    } else {
        text += "\nThey take the same steps.\n";
    }
    text
}

/// Counts the machine instructions, without those of Rung's runtime.
fn machine_instructions(run: &Recording) -> String {
    let texts = run.events().iter().filter_map(|event| match event.downcast()? {
        allocate::Event::Written { text, .. } => Some(&text.text),
        _ => None,
    });
    let is_instruction =
        |line: &&str| line.strip_prefix('\t').is_some_and(|it| !it.starts_with(['.', '#']));
    let count = texts.flat_map(|text| text.lines()).filter(is_instruction).count();
    if run.cut_short.is_some() { "-".into() } else { count.to_string() }
}

/// The input that both runs share: the bytes read so far, and this run's position in them. Standard input is read
/// only when the program asks for more.
struct SharedInput<'a>(&'a mut Vec<u8>, usize);

impl Read for SharedInput<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // If standard input is a terminal, the program gets no input, so the user is never asked to type.
        if self.1 == self.0.len() && self.1 < MAX_STEPS as usize && !io::stdin().is_terminal() {
            meter::show("the program is waiting for standard input to go on or to end");
            let count = io::stdin().read(buffer)?;
            self.0.extend(&buffer[..count]);
        }
        (&self.0[self.1..]).read(buffer).inspect(|count| self.1 += count)
    }
}

fn executed(module: &Module, source: &Source, arguments: &[String], input: &mut Vec<u8>) -> String {
    let Some(main) = module.main() else { return "- (no main)".into() };
    let console = Console {
        arguments,
        junk: 0,
        poison: phistep_interp::Poison::Ignored,
        coverage: None,
        input: &mut io::BufReader::new(SharedInput(input, 0)),
        output: &mut io::sink(),
        errors: &mut io::sink(),
        progress: &|instructions| {
            meter::show(format_args!("running the program, after {instructions} instructions"))
        },
    };
    phistep_interp::run(module, main, source, console, MAX_STEPS)
        .map_or("- (did not finish)".into(), |outcome| outcome.instructions.to_string())
}
