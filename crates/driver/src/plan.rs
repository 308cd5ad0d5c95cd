//! The plan: the rows of the pass table that the settings select, and the name of each run.

use phistep_passes::{predicates, rewrite, sccp};
use phistep_steps::settings::{Level, Settings};
use phistep_steps::{Pass, Run, SolverRole, Turn};

use crate::table::{ROWS, Row, Stage, When, row};

/// A row of the table, with the name of its run in this plan.
#[derive(Clone, Copy)]
pub struct Planned {
    pub run: Run,
    pub row: Row,
}

/// The rows of the optimization level, with those of `--passes` in place of the stage `opt`. A skipped run stays in
/// the plan, so that skipping it does not renumber the others.
pub fn plan(settings: &Settings) -> Vec<Planned> {
    let is_wanted = |row: &Row| match row.when {
        When::Asked(is_asked) => is_asked(settings),
        When::Always | When::InFrontEnd | When::If(_) => row.level <= settings.level,
    };
    let mut rows: Vec<Row> = ROWS.iter().copied().filter(is_wanted).collect();
    if let Some(passes) = &settings.passes {
        let start = rows.partition_point(|row| row.stage < Stage::Opt);
        let end = rows.partition_point(|row| row.stage <= Stage::Opt);
        rows.splice(start..end, rows_for(passes));
    }
    named(rows)
}

fn named(rows: Vec<Row>) -> Vec<Planned> {
    let mut plan: Vec<Planned> = Vec::new();
    for row in rows {
        let pass = row.pass;
        let previous = plan.iter().rfind(|planned| planned.run.pass == pass);
        let number = previous.map_or(1, |planned| planned.run.number + 1);
        plan.push(Planned { run: Run { pass, number }, row });
    }
    plan
}

fn rows_for(passes: &[&'static Pass]) -> Vec<Row> {
    let always = |pass| row(Stage::Opt, Level::O0, When::Always, pass);
    let mut rows = Vec::new();
    for &pass in passes {
        if pass.solver_role == SolverRole::Solves {
            rows.extend([always(&predicates::PASS), always(pass), always(&rewrite::PASS)]);
        } else {
            rows.push(always(pass));
        }
    }
    rows
}

impl Planned {
    /// Why this run is in the plan.
    pub fn turn(&self, settings: &Settings) -> Turn {
        let is_listed = settings.passes.is_some() && self.row.stage == Stage::Opt;
        if is_listed || self.row.level == Level::O2 {
            Turn::Chosen
        } else if self.run.number > 1 {
            Turn::AfterInlining
        } else {
            Turn::Usual
        }
    }

    /// Whether the settings skip this run, either by name or by skipping the run of the solver that it belongs to.
    pub fn is_skipped(&self, settings: &Settings) -> bool {
        let solver = Run { pass: &sccp::PASS, number: self.run.number };
        settings.skips(self.run) || (self.row.pass.goes_with_solver() && settings.skips(solver))
    }

    /// Whether this is a pass of the stage `opt` that `--passes` can name.
    fn can_be_ordered(&self) -> bool {
        self.row.stage == Stage::Opt && !self.row.pass.goes_with_solver()
    }
}

/// Whether a pass's first run is in the plan, and not skipped.
pub fn runs(settings: &Settings, pass: &'static Pass) -> bool {
    plan(settings).iter().any(|it| it.run == pass.into() && !it.is_skipped(settings))
}

/// Every row of the table.
pub fn every_run() -> Vec<Planned> {
    named(ROWS.into())
}

/// Parses a name such as `cold` or `sccp#2`. Any run that some `--passes` list could create is accepted.
pub fn run_named(name: &str) -> Option<Run> {
    let (pass, number) = name.split_once('#').unwrap_or((name, "1"));
    let pass = ROWS.iter().map(|row| row.pass).find(|known| known.name == pass)?;
    let run = Run { pass, number: number.parse().ok()? };
    let may_repeat = every_run().iter().any(|it| it.run.pass == pass && it.row.stage == Stage::Opt);
    let exists = run.number == 1 || (run.number > 1 && may_repeat);
    (exists && run.to_string() == name).then_some(run)
}

/// The runs of the stage `opt` that `--passes` would have to list to compile a program in the same way. A
/// conditional row is included only if it `has_run` for that program.
pub fn order(settings: &Settings, has_run: impl Fn(Run) -> bool) -> Vec<Planned> {
    let mut order = plan(settings);
    order.retain(|it| {
        it.can_be_ordered() && (matches!(it.row.when, When::Always) || has_run(it.run))
    });
    order
}

/// The passes that `--passes` can name, each once.
pub fn orderable() -> Vec<&'static Pass> {
    let mut passes = Vec::new();
    for planned in every_run() {
        if planned.can_be_ordered() && !passes.contains(&planned.run.pass) {
            passes.push(planned.run.pass);
        }
    }
    passes
}
