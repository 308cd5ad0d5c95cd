//! `phistep report`

use std::fmt::Write;
use std::process::ExitCode;

use serde_json::json;

use super::input::Input;
use super::{Outcome, meter, output};
use crate::source::printable;
use crate::trace::report;

/// Of the JSON format. Adding a field or a kind does not change it.
const VERSION: u32 = 1;
const WIDTH: usize = 100;

/// Print the source, with what became of each line
#[derive(clap::Args)]
pub struct Report {
    #[arg(long, value_enum, default_value = "text")]
    format: super::trace::Format,
    #[command(flatten)]
    input: Input,
}

impl Report {
    pub(super) fn run(self) -> Outcome {
        let recording = self.input.read()?.record()?;
        meter::show("asking for a second opinion");
        let (source, remarks) = (&recording.source, recording.remarks());
        let mut text = String::new();
        if self.format == super::trace::Format::Json {
            let module = &recording.inquiry().own.last;
            _ = writeln!(
                text,
                "{}",
                json!({ "version": VERSION, "file": source.name(), "remarks": remarks.len() })
            );
            for it in remarks {
                let function = it.function.map(|func| module[func].name.as_text());
                let (pass, kind) = (it.run.to_string(), it.fate.to_string());
                let object = json!({ "line": it.line, "function": function, "pass": pass, "kind": kind, "step": it.index + 1, "missed": it.is_missed, "text": it.text });
                _ = writeln!(text, "{object}");
            }
        } else {
            let (digits, mut rest) =
                (source.line_count().to_string().len(), remarks.iter().peekable());
            for line in 1..=source.line_count() {
                _ = writeln!(
                    text,
                    "{}",
                    format!("{line:digits$} | {}", printable(source.line(line))).trim_end()
                );
                while let Some(remark) = rest.next_if(|it| it.line <= line) {
                    let indents = [if remark.is_missed { "!" } else { ">" }, " "]
                        .map(|mark| format!("{:digits$} {mark}   ", ""));
                    let options = textwrap::Options::new(WIDTH)
                        .initial_indent(&indents[0])
                        .subsequent_indent(&indents[1]);
                    let options = options
                        .word_splitter(textwrap::WordSplitter::NoHyphenation)
                        .word_separator(textwrap::WordSeparator::AsciiSpace);
                    _ = writeln!(text, "{}", textwrap::fill(&remark.text, options));
                }
            }
            _ = writeln!(
                text,
                "\n{}.\n`phistep why FILE --line N` tells more.",
                report::tally(remarks)
            );
        }
        output::print(&text)?;
        Ok(ExitCode::SUCCESS)
    }
}
