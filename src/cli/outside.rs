//! Someone else's pass: runs it as a filter, or reads its result, for `check` and for the stepper.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use phistep_course::judge::{self, Version};
use phistep_driver::Language;
use phistep_frontend::bril;
use phistep_ir::{Source, printer};
use phistep_steps::Recording;

use super::input::{Options, Program};
use super::{Failure, Outcome, filter};

pub const DEFAULT_TIMEOUT: u32 = 10;

// A doc comment would become the command's help.
#[derive(Clone, clap::Args)]
pub struct PassFlags {
    /// The steps of your own pass: a shell command that reads and prints Bril as JSON, and anything else as LLVM IR
    #[arg(long, value_name = "COMMAND", group = "subject", conflicts_with_all = ["pass", "llvm"])]
    filter: Option<String>,
    /// The same, for a pass whose result is in this file
    #[arg(long, value_name = "FILE", group = "subject", conflicts_with_all = ["pass", "llvm"])]
    pub after: Option<PathBuf>,
    /// How long the filter may take
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT, requires = "filter", hide_short_help = true, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

/// What a filter printed.
pub struct Filtered {
    /// The result, or else what went wrong.
    pub result: Result<String, String>,
    pub language: Language,
    /// Its standard error.
    pub messages: String,
}

impl PassFlags {
    pub fn are_given(&self) -> bool {
        self.filter.is_some() || self.after.is_some()
    }

    /// `input` is what the two versions are run on.
    pub fn record(&self, program: &Program, input: Option<String>) -> Outcome<Rc<Recording>> {
        let before = version(program)?;
        let (after, messages) = match (&self.filter, &self.after) {
            (Some(command), _) => {
                let Filtered { result, language, messages } =
                    run_filter(command, &before, self.timeout)?;
                // The problem quotes the end of the messages, so the rest of them belongs before that.
                let text = result.map_err(|problem| {
                    let (cause, end) = problem.split_once('\n').unwrap_or((&problem, ""));
                    let parts = [cause, &messages, end].into_iter().filter(|it| !it.is_empty());
                    Failure::because(Vec::from_iter(parts).join("\n"))
                })?;
                let with_messages =
                    |text: String| Failure::Report(format!("{text}\n{messages}").trim_end().into());
                let result = Program::plain(Source::new("the filter's result", text), language);
                let after = version(&Program { in_stepper: true, ..result });
                (after.map_err(|failure| with_messages(failure.into_text()))?, messages)
            }
            (None, after) => {
                let (options, path) = (
                    Options::plain(None, program.compiler.arguments.clone()),
                    after.clone().unwrap_or_default(),
                );
                let result = options.read_among_others(&path)?;
                (version(&Program { in_stepper: program.in_stepper, ..result })?, String::new())
            }
        };
        Ok(judge::steps::record(
            before,
            &after,
            &Vec::from_iter(input),
            &messages,
            program.settings.clone(),
        ))
    }
}

pub fn version(program: &Program) -> Outcome<Version> {
    Ok(Version {
        module: program.lower()?,
        source: program.source.clone(),
        language: program.language,
    })
}

pub fn run_filter(command: &str, before: &Version, seconds: u32) -> Outcome<Filtered> {
    let (language, given) = match before.language {
        Language::Bril => (Language::Bril, bril::as_json(&before.source).unwrap_or_default()),
        _ => (Language::Ll, printer::print(&before.module, |_, _| None)),
    };
    let ran = filter::run(command, &given, Duration::from_secs(seconds.into()))?;
    let result =
        ran.result.map(|text| if language == Language::Bril { laid_out(text) } else { text });
    Ok(Filtered { result, language, messages: ran.messages })
}

/// Puts each instruction of some JSON on a line of its own, so that line numbers are useful. That form states every
/// type, so it is not used if it would hide a type that the filter omitted.
fn laid_out(text: String) -> String {
    let printed = Source::new("", &text);
    let is_complete = text.trim_start().starts_with('{') && bril::missing_type(&printed).is_none();
    if is_complete { bril::as_json(&printed).unwrap_or(text) } else { text }
}
