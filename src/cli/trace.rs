//! `phistep trace`

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use phistep_explain::report;
use phistep_steps::Cursor;
use phistep_steps::settings::name_of;
use serde_json::json;

use super::input::{Input, Selection};
use super::running;
use super::{Outcome, meter, output};

/// The version of the JSON format. Adding a field or a kind does not change it.
const VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Trace {
    #[command(flatten)]
    selection: Selection,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Only the steps that decided something: those behind `phistep report`
    #[arg(long, conflicts_with_all = ["llvm", "run", "filter", "after"])]
    highlights: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    /// An object on each line, after one header line
    Json,
}

impl Trace {
    pub(super) fn run(mut self) -> Outcome {
        if self.selection.running.run {
            return self.trace_the_run();
        }
        // Whether a step is a highlight is known only at the end, so that needs the whole recording.
        let last = self.selection.pass.filter(|_| !self.highlights);
        self.input.options.means_release_build = self.selection.llvm;
        let recording = self.selection.record(&self.input.read()?, last)?;
        let mut events = self.selection.events(&recording, self.selection.scope().as_ref())?;
        if self.highlights {
            let highlights = report::highlights(&recording);
            events.retain(|index| highlights.binary_search(index).is_ok());
        }
        meter::rest();
        let mut out = BufWriter::new(io::stdout().lock());
        if self.format == Format::Json {
            let heading = json!({ "version": VERSION, "file": recording.source.name(), "steps": recording.events().len() });
            writeln!(out, "{heading}")?;
        }
        let mut cursor = Cursor::new(&recording);
        for index in events {
            cursor.seek(index);
            if self.format == Format::Text {
                writeln!(out, "{}", cursor.line_of_trace())?;
                continue;
            }
            let (step, state, text) = (index + 1, cursor.state(), cursor.sentence());
            let in_focus = state.focus.and_then(|spot| spot.function(&state.module));
            let function = in_focus.map(|func| state.module[func].name.as_text());
            let line = state.origin.and_then(|span| recording.source.line_of(span));
            let (pass, kind) = (state.run.to_string(), cursor.event().kind());
            let object = json!({ "step": step, "pass": pass, "kind": kind, "function": function, "line": line, "text": text });
            writeln!(out, "{object}")?;
        }
        out.flush()?;
        if let Some(reason) = &recording.cut_short {
            output::complain(&format!("note: the steps end early: {}", reason.message));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn trace_the_run(self) -> Outcome {
        let program = self.input.read()?;
        let mut execution = self.selection.running.execute(&program)?;
        let steps = running::steps_in(&execution, self.selection.scope().as_ref())?;
        meter::rest();
        let mut out = BufWriter::new(io::stdout().lock());
        if self.format == Format::Json {
            let (file, stage) = (program.source.name(), name_of(&execution.runnable.stage));
            writeln!(
                out,
                "{}",
                json!({ "version": VERSION, "file": file, "steps": execution.step_count(), "stage": stage })
            )?;
        }
        for index in steps {
            execution.seek(index);
            let (step, text) = (index + 1, execution.sentence());
            if self.format == Format::Text {
                writeln!(out, "{step} run: {text}")?;
                continue;
            }
            let function = execution.runnable.module()[execution.function()].name.as_text();
            let line =
                execution.origin(execution.site()).and_then(|span| program.source.line_of(span));
            let (kind, printed) = (execution.kind().to_string(), execution.printed_by_step());
            let output = String::from_utf8_lossy(printed[0]);
            let object = json!({ "step": step, "pass": "run", "kind": kind, "function": function, "line": line, "text": text, "output": output });
            writeln!(out, "{object}")?;
        }
        out.flush()?;
        running::warn_if_cut_short(&execution);
        Ok(ExitCode::SUCCESS)
    }
}
