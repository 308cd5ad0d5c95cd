//! `phistep grade`
//!
//! Each task of each student is marked in a process of its own, so that nothing a submission does
//! to the compiler can stop the rest of the class.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use serde::Serialize;
use wait_timeout::ChildExt;

use super::homework::Class;
use super::{Failure, Outcome, System, meter, output};
use crate::course::Folder;
use crate::source::printable;

/// Of the JSON format.
const VERSION: u32 = 1;
/// Hundreds of times what an honest answer takes.
const PATIENCE: Duration = Duration::from_secs(10);

/// Mark a folder of submissions, with a reason for each mark lost
#[derive(clap::Args)]
pub struct Grade {
    /// A folder with one for each student, named by id; or one student's own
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
        let whole = Folder::on_disk(&System, self.submissions.clone());
        if let Some(task) = self.only_task {
            let variant = self.class.variant(&whole.name())?;
            let exercise =
                variant.exercises.get(task).ok_or(Failure::because("there is no such task"))?;
            let faults = variant.faults(exercise, &self.submissions).map_err(Failure::because)?;
            output::print(&faults.iter().map(|fault| printable(fault) + "\n").collect::<String>())?;
            return Ok(ExitCode::SUCCESS);
        }
        let (folders, mut reports) = (self.folders(whole)?, Vec::new());
        for (folder, number) in folders.iter().zip(1..) {
            meter::show(format_args!("marking {number} of {}", folders.len()));
            reports.push(self.mark(folder)?);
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

    /// A student on the roll who handed in nothing is there too.
    fn folders(&self, whole: Folder) -> Outcome<Vec<Folder>> {
        let mut folders = whole.folders().map_err(Failure::because)?;
        let variant = self.class.variant(&whole.name())?;
        if variant.is_in(whole.path()) && !folders.iter().any(|folder| variant.is_in(folder.path()))
        {
            return Ok(vec![whole]);
        }
        let roll = self.class.roll()?;
        let is_on_roll = |name: String| {
            roll.is_empty() || roll.iter().any(|id| id.to_lowercase() == name.to_lowercase())
        };
        // Unpacking an archive can leave a folder of the system's, or a folder inside its twin.
        folders.retain(|folder| folder.name() != "__MACOSX");
        for stray in folders.extract_if(.., |folder| !is_on_roll(folder.name())) {
            output::complain(&printable(&format!(
                "warning: {} is not on the roll, and is not marked",
                stray.path().display()
            )));
        }
        for folder in &mut folders {
            let inner = folder.path().join(folder.name());
            if !variant.is_in(folder.path()) && inner.symlink_metadata().is_ok_and(|it| it.is_dir())
            {
                *folder = Folder::on_disk(&System, inner);
            }
        }
        for id in roll {
            if folders.iter().all(|folder| folder.name().to_lowercase() != id.to_lowercase()) {
                folders.push(Folder::on_disk(&System, whole.path().join(id)));
            }
        }
        if folders.is_empty() {
            return Err(Failure::because(format!(
                "{} has no student's folder in it",
                whole.path().display()
            )));
        }
        folders.sort_by_key(Folder::name);
        Ok(folders)
    }

    fn mark(&self, folder: &Folder) -> Outcome<Report> {
        let mut tasks = Vec::new();
        for (position, exercise) in
            self.class.variant(&folder.name())?.exercises.into_iter().enumerate()
        {
            let (reasons, out_of) = (self.faults(folder.path(), position)?, exercise.marks.into());
            tasks.push(Mark {
                name: exercise.name,
                marks: if reasons.is_empty() { out_of } else { 0 },
                out_of,
                reasons,
            });
        }
        let (marks, out_of) =
            (tasks.iter().map(|it| it.marks).sum(), tasks.iter().map(|it| it.out_of).sum());
        Ok(Report { student: folder.name(), marks, out_of, tasks })
    }

    fn faults(&self, submission: &Path, task: usize) -> Outcome<Vec<String>> {
        let (mut said, mut command) =
            (tempfile::tempfile()?, Command::new(std::env::current_exe()?));
        command.args([
            "grade",
            &format!("--only-task={task}"),
            &format!("--seed={}", self.class.seed),
        ]);
        if let Some(folder) = &self.class.assignment {
            command.arg("--assignment").arg(std::path::absolute(folder)?);
        }
        command
            .arg("--")
            .arg(submission)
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
    for Report { student, marks, out_of, tasks } in reports {
        let reasons = tasks
            .iter()
            .flat_map(|task| task.reasons.iter().map(|why| format!("{}: {why}", task.name)));
        let numbers = [marks, out_of]
            .into_iter()
            .chain(tasks.iter().map(|task| &task.marks))
            .map(u32::to_string);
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
