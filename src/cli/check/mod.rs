//! `phistep check`

mod text;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use phistep_analysis::dataflow::Analysis;
use phistep_course::judge::{self, Demands, Judgement, Verdict, Version};
use phistep_driver::Language;
use phistep_ir::{Source, printable};
use phistep_steps::settings::{Settings, name_of};
use serde::Serialize;
use serde_json::json;

use super::input::{Options, Program};
use super::outside::{self, Filtered, version};
use super::{Failure, Outcome, input, meter, output, shell};

/// The version of the JSON format. Adding a field does not change it.
const VERSION: u32 = 1;
const MAX_SETS_MEBIBYTES: u64 = 128;

#[derive(clap::Args)]
#[command(override_usage = "phistep check BEFORE AFTER [OPTIONS]\n       \
                            phistep check FILE... --filter COMMAND [OPTIONS]\n       \
                            phistep check FILE --analysis NAME --sets THEIRS [OPTIONS]")]
pub struct Check {
    /// The program before the pass and after it; or with --filter, the programs to give it
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The pass, as a shell command. It reads and prints Bril as JSON, and anything else as LLVM IR
    #[arg(long, value_name = "COMMAND")]
    filter: Option<String>,
    /// What the program reads, or the arguments of Bril's main; may be repeated [default: the file's stdin: or ARGS: comment, or seeded inputs]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    input: Vec<String>,
    /// The result must be in SSA form
    #[arg(long)]
    ssa: bool,
    /// Let a result pass if it is well formed, but its behaviour cannot be judged
    #[arg(long)]
    allow_not_run: bool,
    /// Do not let such a result pass, which is the default
    #[arg(long, conflicts_with = "allow_not_run")]
    strict: bool,
    /// Save each result of the filter in this folder, to read or to step through
    #[arg(long, value_name = "FOLDER", requires = "filter")]
    keep: Option<PathBuf>,
    /// How long the filter may take for one file
    #[arg(long, value_name = "SECONDS", default_value_t = outside::DEFAULT_TIMEOUT, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Give up on a program that runs more instructions of the IR than this before the pass
    #[arg(long, value_name = "N", default_value_t = 2_000_000_000)]
    max_steps: u64,
    /// The analysis that the sets are of
    #[arg(long, value_enum, value_name = "NAME", requires = "sets")]
    analysis: Option<Analysis>,
    /// The sets are those of each statement
    #[arg(long, requires = "sets")]
    per_statement: bool,
    /// A file of sets, in the format of `phistep facts --analysis`
    #[arg(long, value_name = "THEIRS", requires = "analysis", conflicts_with_all = ["filter", "input", "ssa"])]
    sets: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The language, if the files' names do not say
    #[arg(long, value_enum)]
    language: Option<Language>,
    /// Arguments for clang or rustc, or for Bril's main
    #[arg(last = true, value_name = "COMPILER ARGUMENTS")]
    passed_on: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Serialize)]
struct Judged {
    file: String,
    /// The file that holds the result, if there is one.
    result: Option<String>,
    /// The command that opens the stepper at the first wrong value.
    command: Option<String>,
    #[serde(flatten)]
    judgement: Judgement,
}

impl Check {
    pub(super) fn run(self) -> Outcome {
        let options = Options::plain(self.language, self.passed_on.clone());
        let mut all = Vec::new();
        match (&self.files[..], &self.filter, self.analysis.zip(self.sets.as_ref())) {
            ([file], _, Some((analysis, sets))) => {
                return self.compare_sets(options.read(file)?, analysis, sets);
            }
            ([before, after], None, None) => {
                let before = options.read_among_others(before)?;
                let after = options.read_among_others(after)?;
                let file = before.source.name().into();
                let result = Some(after.source.name().into());
                let judgement = self.judge(&before, &version(&before)?, after);
                let command = self.command(
                    &self.files[0],
                    ["--after", &self.files[1].to_string_lossy()],
                    &judgement,
                );
                all.push(Judged { file, result, command, judgement });
                self.show(&all[0])?;
            }
            (files, Some(filter), _) => {
                for file in files {
                    all.push(self.filter_file(&options, file, filter, &all)?);
                    self.show(&all[all.len() - 1])?;
                }
            }
            _ => {
                let usage = "give two files; or some files and --filter; or one file, --analysis and --sets";
                return Err(Failure::Usage(usage.into()));
            }
        }
        let passes = all.iter().all(|it| match it.judgement.verdict {
            Verdict::Right => true,
            Verdict::NotRun => self.allow_not_run,
            _ => false,
        });
        let summary = match self.format {
            Format::Text => text::summary(&all, self.allow_not_run),
            Format::Json => {
                format!("{:#}\n", json!({ "version": VERSION, "passed": passes, "files": all }))
            }
        };
        self.print_last(summary, passes)
    }

    /// The exit status must give the verdict even if the reader has closed the pipe.
    fn print_last(&self, text: String, passes: bool) -> Outcome {
        match output::print(&text) {
            Ok(()) | Err(Failure::ClosedPipe) => {
                Ok(if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
            }
            Err(failure) => Err(failure),
        }
    }

    fn show(&self, judged: &Judged) -> Outcome<()> {
        if self.format == Format::Text {
            self.print_last(text::of_file(judged), true)?;
        }
        Ok(())
    }

    /// Whatever goes wrong with one file, the others are still judged.
    fn filter_file(
        &self,
        options: &Options,
        file: &Path,
        command: &str,
        earlier: &[Judged],
    ) -> Outcome<Judged> {
        let name = printable(&file.to_string_lossy());
        let failed = |verdict, problem| Judged {
            file: name.clone(),
            result: None,
            command: None,
            judgement: Judgement::failed(verdict, problem),
        };
        let read = options.read_among_others(file).and_then(|it| Ok((version(&it)?, it)));
        let (before, program) = match read {
            Ok(read) => read,
            Err(failure) => {
                let reason = failure.into_text().trim_start_matches("error: ").into();
                return Ok(failed(Verdict::BadInput, reason));
            }
        };
        meter::show(format_args!("running the filter on {name}"));
        let Filtered { result, language, messages } =
            outside::run_filter(command, &before, self.timeout)?;
        if !messages.is_empty() {
            output::complain(&format!("On {name}, the filter says:\n{messages}"));
        }
        let text = match result {
            Ok(text) => text,
            Err(problem) => return Ok(failed(Verdict::FilterFailed, problem)),
        };
        let extension = if language == Language::Bril { "json" } else { "ll" };
        let mut result = None;
        if let Some(folder) = &self.keep {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let names = (1..).map(|it| {
                if it == 1 { format!("{stem}.after") } else { format!("{stem}.after{it}") }
            });
            let mut paths = names.map(|it| folder.join(format!("{it}.{extension}")));
            let path = paths
                .find(|path| earlier.iter().all(|it| it.result.as_deref() != path.to_str()))
                .unwrap_or_default();
            std::fs::create_dir_all(folder).map_err(|error| {
                Failure::because(format!("cannot make {}: {error}", folder.display()))
            })?;
            output::write(Some(&path), &self.files, &text)?;
            result = Some(path.display().to_string());
        }
        let source = Source::new(result.clone().unwrap_or(format!("result.{extension}")), text);
        let after = Program::plain(source, language);
        let judgement = self.judge(&program, &before, after);
        let command = self.command(file, ["--filter", command], &judgement);
        Ok(Judged { file: name.clone(), result, command, judgement })
    }

    /// `pass` is the flag that gives the pass, with its value.
    fn command(&self, file: &Path, pass: [&str; 2], judgement: &Judgement) -> Option<String> {
        let run = judgement
            .runs
            .iter()
            .find(|run| !run.same)
            .filter(|_| self.files.iter().all(|it| it != Path::new("-")))?;
        let mut words = vec![
            "phistep".into(),
            file.to_string_lossy().into(),
            pass[0].into(),
            pass[1].to_string(),
        ];
        if let Some(language) = self.language {
            words.extend(["--language".into(), name_of(&language)]);
        }
        if self.timeout != outside::DEFAULT_TIMEOUT && self.filter.is_some() {
            words.extend(["--timeout".into(), self.timeout.to_string()]);
        }
        if !run.input.is_empty() {
            words.extend(["--input".into(), run.input.clone()]);
        }
        if let Some(change) = judgement.first_wrong_value.as_ref().and_then(|it| it.change.as_ref())
        {
            words.extend(["--at".into(), change.step.to_string()]);
        }
        words.extend((!self.passed_on.is_empty()).then(|| "--".into()));
        words.extend(self.passed_on.iter().map(|it| it.to_string_lossy().into()));
        Some(Vec::from_iter(words.iter().map(|word| shell::quoted(word))).join(" "))
    }

    fn judge(&self, program: &Program, before: &Version, after: Program) -> Judgement {
        meter::show(format_args!("judging the result for {}", before.source.short_name()));
        let compiler = |source: &Source| after.compiler.run(source, after.language);
        let settings = Settings::classroom();
        let read = phistep_driver::front_end(&after.source, after.language, &settings, &compiler);
        let module = match read {
            Ok(module) => module,
            Err(faults) => {
                let reason = judge::located(&after.source, &faults[0]);
                return Judgement::failed(Verdict::Malformed, reason);
            }
        };
        let mut inputs = self.input.clone();
        if inputs.is_empty() && before.language == Language::Bril && !self.passed_on.is_empty() {
            inputs.push(program.arguments_for_main().join(" "));
        }
        let demands = Demands { inputs: &inputs, wants_ssa: self.ssa, max_steps: self.max_steps };
        let version = Version { source: after.source, language: after.language, module };
        judge::judge(before, &version, &demands)
    }

    fn compare_sets(&self, mut program: Program, analysis: Analysis, sets: &Path) -> Outcome {
        (program.settings.analysis, program.settings.per_statement) =
            (Some(analysis), self.per_statement);
        let (name, bytes) = input::read_bytes(sets, MAX_SETS_MEBIBYTES)?;
        let theirs = Source::new(name, encoding_rs::UTF_8.decode(&bytes).0);
        let recording = program.record()?;
        let comparison =
            judge::sets::compare(&recording, analysis, &theirs).map_err(Failure::because)?;
        let passes = comparison.wrong == 0;
        let text = match self.format {
            Format::Text => text::of_sets(theirs.name(), &comparison),
            Format::Json => {
                let (file, analysis) = (recording.source.name(), name_of(&analysis));
                let mut object = json!({ "version": VERSION, "passed": passes, "file": file, "analysis": analysis });
                object["comparison"] = json!(comparison);
                format!("{object:#}\n")
            }
        };
        self.print_last(text, passes)
    }
}
