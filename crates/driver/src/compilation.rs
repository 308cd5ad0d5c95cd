//! Takes a program through the passes, as the plan says.
//!
//! A stage must depend only on the printed IR of the stage before it. LLVM's results depend on the order of use
//! lists, so at each stage that can be read back, the lists are put in the order that reading the IR would give.

use phistep_analysis::verify;
use phistep_ir::{Diagnostic, Module, Source, Span, printer};
use phistep_passes::predicates::Predicates;
use phistep_steps::{Algorithm, Boundary, Context, Log, Pass, Run, Settings};
use phistep_x86::BackEnd;

use crate::plan::{Planned, plan};
use crate::table::{Stage, When};

/// A compilation in progress.
pub struct Compilation<'a> {
    pub context: Context<'a>,
    pub(crate) plan: Vec<Planned>,
    /// How many rows of the plan have been run or skipped.
    done: usize,
    /// The passes that have edited the module.
    changed_by: Vec<&'static Pass>,
    /// Whether the use lists are in the order that reading the printed IR would give.
    is_as_read: bool,
}

impl<'a> Compilation<'a> {
    pub fn new(module: Module, source: &'a Source, settings: &'a Settings, log: Log) -> Self {
        let mut context = Context::new(module, source, settings, log);
        context.results.set(BackEnd::new(&context));
        Compilation {
            context,
            plan: plan(settings),
            done: 0,
            changed_by: Vec::new(),
            is_as_read: true,
        }
    }

    /// Runs the plan to the end of `stage`, and calls `progress` before each run.
    pub fn advance_to(&mut self, stage: Stage, progress: &dyn Fn(Run)) -> Result<(), Diagnostic> {
        while let Some(next) = self.plan.get(self.done).filter(|next| next.row.stage <= stage) {
            progress(next.run);
            self.advance()?;
        }
        Ok(())
    }

    /// The next run in the plan, although it may still be skipped.
    pub fn next_run(&self) -> Option<Run> {
        self.plan.get(self.done).map(|next| next.run)
    }

    /// Runs or skips the next row of the plan.
    pub fn advance(&mut self) -> Result<(), Diagnostic> {
        let Some(&next) = self.plan.get(self.done) else { return Ok(()) };
        if let Some(previous) = self.plan[..self.done].last()
            && previous.row.stage != next.row.stage
            && previous.row.stage != Stage::Predicates
        {
            self.end_stage();
        }
        let is_due = match next.row.when {
            When::Always | When::Asked(_) => true,
            When::InFrontEnd => false,
            When::If(holds) => holds(self),
        };
        if is_due && !next.is_skipped(self.context.settings) {
            self.run(next)?;
        }
        self.done += 1;
        Ok(())
    }

    fn run(&mut self, planned: Planned) -> Result<(), Diagnostic> {
        let run = planned.run;
        let version = self.context.module.version();
        self.context.log.note(|| Boundary::Began(run, planned.turn(self.context.settings)));
        match run.pass.algorithm {
            Algorithm::Infallible(algorithm) => algorithm(&mut self.context),
            Algorithm::Fallible(algorithm) => algorithm(&mut self.context)?,
        }
        // The last pass has no summary, so that the final step is the one that shows the assembly.
        if self.done + 1 < self.plan.len() {
            self.context.log.note(|| Boundary::Ended);
        }
        if self.context.log.is_full() {
            let limit = Log::MAX_EVENTS;
            let message =
                format!("the recording reached its limit of {limit} steps in the pass {run}");
            return Err(Diagnostic::new(Span::NONE, message));
        }
        if self.context.module.version() != version {
            self.changed_by.push(run.pass);
            self.is_as_read = false;
            self.verify_after(run)?;
        }
        Ok(())
    }

    fn verify_after(&self, run: Run) -> Result<(), Diagnostic> {
        if self.context.settings.verify_each
            && let Err(fault) = verify(&self.context.module)
        {
            let message = format!("the pass {run} left the IR malformed: {}", fault.message);
            return Err(Diagnostic::new(fault.span, message).help("this is a fault of phistep's"));
        }
        Ok(())
    }

    pub(crate) fn was_changed_by(&self, pass: &Pass) -> bool {
        self.changed_by.contains(&pass)
    }

    /// Puts the use lists in the order that reading the printed IR would give.
    pub fn end_stage(&mut self) {
        if !self.is_as_read {
            self.context.module.reset_use_lists();
            self.is_as_read = true;
        }
    }

    /// The assembly, which is empty until the stage `asm` has been reached.
    pub fn assembly(&self) -> &str {
        &self.context.results.get::<BackEnd>().assembly
    }

    /// Prints the current IR. Each of PredicateInfo's copies is followed by its predicate.
    pub fn print(&self) -> String {
        let (module, predicates) = (&self.context.module, self.context.results.get::<Predicates>());
        printer::print(module, |printer, inst| predicates.describe(module, printer, inst))
    }
}
