//! `phistep grade`
//!
//! Each task of each student is marked in a process of its own, so that nothing a submission does
//! to the compiler can stop the rest of the class.

use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use serde::Serialize;
use wait_timeout::ChildExt;

use super::homework::Class;
use super::{Failure, Outcome, meter, output};
use crate::course::homework::{Student, Submission, sort_out};
use crate::source::printable;

/// Of the JSON format.
const VERSION: u32 = 1;
/// Hundreds of times what an honest answer takes.
const PATIENCE: Duration = Duration::from_secs(10);

/// Mark a folder of submissions, with a reason for each mark lost
#[derive(clap::Args)]
pub struct Grade {
    /// A folder with a folder or a zip for each student; or one student's own
    #[arg(value_name = "DIR")]
    submissions: PathBuf,
    /// [default: json if OUT ends in .json, and otherwise csv]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    class: Class,
    /// Marks only this task of one submission. It is how the command calls itself.
    #[arg(long, hide = true)]
    only_task: Option<usize>,
    /// Whose that submission is, and its folder if it is in a zip.
    #[arg(long, hide = true, default_value = "")]
    student: String,
    #[arg(long, hide = true)]
    inside: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Csv,
    Json,
}

#[derive(Serialize)]
struct Report {
    student: String,
    marks: u32,
    out_of: u32,
    tasks: Vec<Mark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Mark {
    name: String,
    marks: u32,
    out_of: u32,
    reasons: Vec<String>,
}

impl Grade {
    pub(super) fn run(self) -> Outcome {
        if let Some(task) = self.only_task {
            return self.mark_one_task(task);
        }
        let (variant, roll) = (self.class.variant("")?, self.class.roll()?);
        let (students, strays) =
            sort_out(&self.submissions, &variant, &roll).map_err(Failure::because)?;
        strays.iter().for_each(|warning| output::warn(warning));
        if students.is_empty() {
            let folder = self.submissions.display();
            return Err(Failure::because(format!("{folder} has no student's folder or zip in it")));
        }
        let (total, mut reports) = (students.len(), Vec::new());
        for student in students {
            meter::show(format_args!("marking {} of {total}", reports.len() + 1));
            reports.push(self.mark(student)?);
        }
        let is_json =
            |path: &PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        let text = match self.format.unwrap_or(if self.output.iter().any(is_json) {
            Format::Json
        } else {
            Format::Csv
        }) {
            Format::Csv => spreadsheet(&reports).map_err(Failure::because)?,
            Format::Json => {
                format!("{:#}\n", serde_json::json!({ "version": VERSION, "students": reports }))
            }
        };
        output::write(
            self.output.as_deref(),
            self.class.students.as_deref().unwrap_or("".as_ref()),
            &text,
        )?;
        Ok(ExitCode::SUCCESS)
    }

    fn mark(&self, student: Student) -> Outcome<Report> {
        let (exercises, mut tasks) = (self.class.variant(&student.id)?.exercises, Vec::new());
        for (position, exercise) in exercises.into_iter().enumerate() {
            let (reasons, out_of) = (self.faults(&student, position)?, exercise.marks.into());
            let marks = if reasons.is_empty() { out_of } else { 0 };
            tasks.push(Mark { name: exercise.name, marks, out_of, reasons });
        }
        let (marks, out_of) =
            (tasks.iter().map(|it| it.marks).sum(), tasks.iter().map(|it| it.out_of).sum());
        let Student { id, mut warnings, doubt, .. } = student;
        warnings.extend(doubt.filter(|_| marks < out_of));
        warnings.iter().for_each(|warning| output::warn(&format!("{id}: {warning}")));
        Ok(Report { student: id, marks, out_of, tasks, warnings })
    }

    fn mark_one_task(self, task: usize) -> Outcome {
        let variant = self.class.variant(&self.student)?;
        let exercise =
            variant.exercises.get(task).ok_or(Failure::because("there is no such task"))?;
        let submission = Submission { path: self.submissions, inside: self.inside };
        let faults = variant.faults(exercise, &submission).map_err(Failure::because)?;
        output::print(&faults.iter().map(|fault| printable(fault) + "\n").collect::<String>())?;
        Ok(ExitCode::SUCCESS)
    }

    fn faults(&self, student: &Student, task: usize) -> Outcome<Vec<String>> {
        let (mut said, mut command) =
            (tempfile::tempfile()?, Command::new(std::env::current_exe()?));
        command.args([
            "grade",
            &format!("--only-task={task}"),
            &format!("--seed={}", self.class.seed),
            &format!("--student={}", student.id),
        ]);
        command.args(student.submission.inside.iter().map(|it| format!("--inside={it}")));
        if let Some(folder) = &self.class.assignment {
            command.arg("--assignment").arg(std::path::absolute(folder)?);
        }
        command
            .arg("--")
            .arg(&student.submission.path)
            .stdin(Stdio::null())
            .stdout(said.try_clone()?)
            .stderr(said.try_clone()?);
        let mut child = command.spawn()?;
        let Some(status) = child.wait_timeout(PATIENCE)? else {
            child.kill().and_then(|()| child.wait())?;
            return Ok(vec![format!(
                "it takes more than {} seconds to compile and run",
                PATIENCE.as_secs()
            )]);
        };
        let mut text = String::new();
        said.rewind().and_then(|()| said.read_to_string(&mut text))?;
        match status.code() {
            Some(0) => Ok(text.lines().map(String::from).collect()),
            Some(1) => Err(Failure::Report(text.trim_end().into())),
            _ => Ok(vec![format!("the compiler could not cope with it ({status})")]),
        }
    }
}

fn spreadsheet(reports: &[Report]) -> Result<String, Box<dyn std::error::Error>> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    let names =
        reports.iter().take(1).flat_map(|report| &report.tasks).map(|task| as_text(&task.name));
    sheet.write_record(
        ["student", "marks", "out_of"]
            .map(String::from)
            .into_iter()
            .chain(names)
            .chain(["reasons".into()]),
    )?;
    for Report { student, marks, out_of, tasks, warnings } in reports {
        let reasons = tasks
            .iter()
            .flat_map(|task| task.reasons.iter().map(|why| format!("{}: {why}", task.name)));
        let numbers = [marks, out_of]
            .into_iter()
            .chain(tasks.iter().map(|task| &task.marks))
            .map(u32::to_string);
        let reasons = warnings.iter().map(|it| format!("warning: {it}")).chain(reasons);
        let reasons = as_text(&reasons.collect::<Vec<_>>().join(" | "));
        sheet.write_record([as_text(student)].into_iter().chain(numbers).chain([reasons]))?;
    }
    Ok(String::from_utf8(sheet.into_inner()?)?)
}

/// A spreadsheet would run a cell that starts like a formula. Some split cells at `;`, too.
fn as_text(cell: &str) -> String {
    let guard = |part: &str| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        if is_formula { format!("'{part}") } else { part.into() }
    };
    printable(cell).split(';').map(guard).collect::<Vec<_>>().join(";")
}
