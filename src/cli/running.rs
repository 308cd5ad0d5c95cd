//! The flags with which `step`, `trace` and `export` take the steps of the running program.

use phistep_app::{Running, Session};
use phistep_driver::{Language, Stage};
use phistep_ir::{Diagnostic, printable};
use phistep_running::{Ending, Execution, Request};
use phistep_steps::Scope;

use super::input::Program;
use super::{Failure, Outcome, meter, output};

// A doc comment would become the command's help.
#[derive(Clone, clap::Args)]
pub struct RunFlags {
    /// The steps of the running program, in place of the compiler's
    #[arg(long, group = "subject", conflicts_with_all = ["pass", "llvm"])]
    pub run: bool,
    /// The stage to run: lowered, ssa, predicates, sccp, opt or asm [default: ssa]
    #[arg(long, value_enum, requires = "run", hide_possible_values = true)]
    stage: Option<Stage>,
    /// What the program reads, or for Bril the arguments of main [default: what its comments state]
    #[arg(long, value_name = "TEXT", requires = "subject", allow_hyphen_values = true)]
    input: Option<String>,
}

impl RunFlags {
    /// Runs the program, without recording its compilation.
    pub fn execute(&self, program: &Program) -> Outcome<Execution> {
        let (stage, lowered, input) = (self.stage()?, &program.lower()?, self.input_for(program));
        let Program { source, settings, .. } = program;
        let request = Request { lowered, source, settings, stage, input: input.as_deref() };
        let execution =
            request.compile().and_then(|runnable| Execution::new(runnable, &show_progress));
        execution.map_err(|mistake| cannot_run(program, mistake))
    }

    /// Makes a session show the running program, at the step `at`, or else at the first one in `scope`. Returns the
    /// steps that are in the scope.
    pub fn open(
        &self,
        session: &mut Session,
        program: &Program,
        at: Option<usize>,
        scope: Option<&Scope>,
    ) -> Outcome<Vec<usize>> {
        session.input = self.input_for(program);
        session
            .run(self.stage()?, &show_progress)
            .map_err(|mistake| cannot_run(program, mistake))?;
        let running = session.running.as_mut().expect("it has just been started");
        let (steps, count) = (steps_in(&running.execution, scope)?, running.execution.step_count());
        running.seek(at.map_or(Ok(steps[0]), |step| super::input::index_among(count, step))?);
        Ok(steps)
    }

    fn stage(&self) -> Outcome<Stage> {
        match self.stage.unwrap_or(Running::DEFAULT_STAGE) {
            Stage::Ast => Err(Failure::Usage(
                "a syntax tree cannot run; give a stage from lowered to asm".into(),
            )),
            stage => Ok(stage),
        }
    }

    pub fn input_for(&self, program: &Program) -> Option<String> {
        let has_arguments =
            program.language == Language::Bril && !program.compiler.arguments.is_empty();
        self.input.clone().or_else(|| has_arguments.then(|| program.arguments_for_main().join(" ")))
    }
}

/// The steps in the function that `--function` names and in its clones, or else all of them. There is at least one.
pub fn steps_in(execution: &Execution, scope: Option<&Scope>) -> Outcome<Vec<usize>> {
    let Some(Scope::Function(name)) = scope else {
        return Ok((0..execution.step_count()).collect());
    };
    let module = execution.runnable.module();
    let named =
        module.functions_called(name, module.definitions().flat_map(|func| module.lineage(func)));
    let steps = execution.steps_in(|func| module.lineage(func).any(|it| named.contains(&it)));
    if steps.is_empty() {
        return Err(Failure::Usage(printable(&format!(
            "at this stage, the run has no step in a function named {name}"
        ))));
    }
    Ok(steps)
}

pub fn warn_if_cut_short(execution: &Execution) {
    if let Ending::CutShort = execution.ending {
        let limit = execution.step_count();
        output::complain(&format!(
            "note: the steps end early: the run reached its limit of {limit} steps"
        ));
    }
}

fn cannot_run(program: &Program, mistake: Diagnostic) -> Failure {
    program.report([Diagnostic::new(
        mistake.span,
        format!("the program cannot run: {}", mistake.message),
    )])
}

fn show_progress(steps: usize) {
    meter::show(format_args!("running, after {steps} steps"));
}
