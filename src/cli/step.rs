//! `phistep step`

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::ExitCode;

use phistep_app::course::Quiz;
use phistep_app::{Origin, Session, Stepper};
use phistep_course::Sample;
use phistep_passes::sccp::history::History;
use phistep_steps::settings::Level;
use phistep_steps::{Cursor, Settings};

use super::compilers::Compiler;
use super::consultant::consultant;
use super::input::{Options, Program, Selection};
use super::{Failure, Outcome, System, filter, input, meter, output, welcome};
use crate::terminal::{self, Look};

#[derive(clap::Args)]
pub struct Step {
    /// A .rung, .c, .cpp, .rs, .ll, .bril or .json file, or - for standard input [default: the welcome screen]
    file: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Start at this step
    #[arg(long, value_name = "N", conflicts_with = "pass")]
    at: Option<usize>,
    /// Stop before each step that can be predicted, and ask
    #[arg(long, conflicts_with_all = ["llvm", "run", "filter", "after"])]
    quiz: bool,
    /// Answer w about phistep's own optimizer alone, without asking clang or rustc
    #[arg(long, conflicts_with = "llvm", hide_short_help = true)]
    no_llvm: bool,
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
    #[command(flatten)]
    options: Options,
}

impl Step {
    pub(super) fn run(mut self) -> Outcome {
        self.options.means_release_build = self.selection.llvm;
        let look = Look { ascii: self.ascii, colourless: !output::wants_colour() };
        let program = match &self.file {
            // `phistep samples` lists the samples that are not in Rung with their extensions.
            Some(file)
                if !file.exists()
                    && Sample::all(&crate::SAMPLES).iter().any(|it| it.path == file) =>
            {
                self.options.read(&file.with_extension(""))?
            }
            Some(file) => self.options.read(file)?,
            None => {
                require_terminal()?;
                let Some(sample) = welcome::run(look)? else { return Ok(ExitCode::SUCCESS) };
                self.options.of_sample(&sample)?
            }
        };
        let as_read = program.settings.clone();
        let scope = self.selection.scope_to_show(program.language);
        let recording = self.selection.record(&program, self.selection.pass)?;
        let selected = self.selection.events(&recording, scope.as_ref())?;
        let start = match self.at.filter(|_| !self.selection.running.run) {
            Some(step) => input::index_of_step(&recording, step)?,
            None => selected.first().copied().unwrap_or(0),
        };
        require_terminal()?;
        Cursor::new(&recording).make_checkpoints(&|step| {
            meter::show(format_args!("indexing step {step} of {}", recording.events().len()))
        });
        // Build the history now, so that the user does not have to wait for it later.
        History::of(&recording);
        let asks_for_a_step = self.quiz
            || self.selection.llvm
            || self.selection.users_pass.are_given()
            || self.at.is_some()
            || self.selection.pass.is_some()
            || self.selection.scope().is_some();
        let mut session = if asks_for_a_step {
            Session::new(&recording, start)
        } else {
            Session::with_overview(&recording)
        };
        session.stepper.keep_to(scope.clone());
        if self.selection.running.run {
            self.selection.running.open(&mut session, &program, self.at, scope.as_ref())?;
        }
        if self.selection.llvm {
            let own = program.record_module(recording.lowered.clone(), None)?;
            session.other_compiler.insert(Stepper::new(&own, 0)).keep_to(scope);
        }
        meter::rest();
        let level = if self.no_llvm {
            Level::O0
        } else {
            self.options.flags.opt_level.unwrap_or(Level::O2)
        };
        session.consultant = Some(consultant(program.compiler.clone(), program.language, level));
        // LLVM's steps would be out of date after an edit.
        let file = self.file.filter(|file| file.is_file() && !self.selection.llvm);
        if self.selection.users_pass.are_given() {
            filter::leave_signals_to_the_stepper();
        }
        session.origin =
            file.map(|file| origin(file, self.options, self.selection, as_read, &program.compiler));

        let result = if self.quiz {
            let mut quiz = Quiz::new(session);
            terminal::run(&mut quiz, look).map(|()| quiz.summary())
        } else {
            terminal::run(&mut session, look).map(|()| String::new())
        };
        program.compiler.remove_files();
        output::print(&result?)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn origin(
    file: PathBuf,
    options: Options,
    selection: Selection,
    as_read: Settings,
    compiler: &Compiler,
) -> Origin {
    let (last_run, result) = (compiler.last_run.clone(), selection.users_pass.after.clone());
    let (path, as_read) = (file.clone(), RefCell::new(as_read));
    let compile = move |settings: &Settings| {
        let mut program = Program { in_stepper: true, ..options.read(&file)? };
        // Settings changed in the stepper are kept, unless the file's own settings have been edited.
        if as_read.replace(program.settings.clone()) == program.settings {
            program.settings = settings.clone();
        }
        program.compiler.quiet = true;
        program.compiler.last_run = last_run.clone();
        selection.record(&program, None)
    };
    let recompile = move |settings: &Settings| compile(settings).map_err(Failure::into_text);
    Origin::new(&System, path, Box::new(recompile)).watching(result)
}

fn require_terminal() -> Outcome<()> {
    output::require_terminal(
        "the stepper needs a terminal; `phistep trace FILE` prints the same steps as text",
    )
}
