//! The table of passes. The commands, the flags, the stepper and the tests all use this one table.

use phistep_frontend::rung::lower;
use phistep_passes::*;
use phistep_steps::Pass;
use phistep_steps::settings::{Level, Settings};
use phistep_x86::{allocate, lines, select};

use crate::Compilation;

/// The passes in the order in which they run. A pass may have several rows.
#[rustfmt::skip]
pub static ROWS: &[Row] = {
    use {Level::*, Stage::*, When::*};
    &[
        row(Lowered,    O0, InFrontEnd, &lower::PASS),
        row(Lowered,    O0, Asked(|it| it.analysis.is_some()), &dataflow::PASS),
        row(Ssa,        O0, Asked(|it| it.lazy_code_motion), &lazy_code_motion::PASS),
        row(Ssa,        O1, Always, &mem2reg::PASS),
        row(Predicates, O1, Always, &predicates::PASS),
        row(Sccp,       O1, Always, &sccp::PASS),
        row(Sccp,       O1, Always, &specialize::PASS),
        row(Sccp,       O1, If(|it| it.context.settings.specialize_ranges), &specialize::ranges::PASS),
        row(Sccp,       O1, Always, &rewrite::PASS),
        row(Opt,        O1, Always, &simplify_cfg::PASS),
        row(Opt,        O1, Always, &cold::PASS),
        row(Opt,        O2, Always, &algebra::PASS),
        row(Opt,        O2, Always, &jump_threading::PASS),
        row(Opt,        O2, Always, &tail_recursion::PASS),
        row(Opt,        O1, Always, &inline::PASS),
        row(Opt,        O2, Always, &split_aggregates::PASS),
        row(Opt,        O1, If(has_new_code), &mem2reg::PASS),
        row(Opt,        O2, Always, &constant_globals::PASS),
        row(Opt,        O1, If(has_new_code), &predicates::PASS),
        row(Opt,        O1, If(has_new_code), &sccp::PASS),
        row(Opt,        O1, If(has_new_code), &rewrite::PASS),
        row(Opt,        O1, If(has_new_code), &simplify_cfg::PASS),
        row(Opt,        O2, Always, &algebra::PASS),
        row(Opt,        O2, Always, &jump_threading::PASS),
        row(Opt,        O1, Always, &copy_forwarding::PASS),
        row(Opt,        O1, Always, &dead_stores::PASS),
        row(Opt,        O1, Always, &switches::to_select::PASS),
        row(Opt,        O1, Always, &switches::to_table::PASS),
        row(Opt,        O1, Always, &relative_tables::PASS),
        row(Opt,        O1, Always, &value_numbering::PASS),
        row(Opt,        O1, Always, &redundant_loads::PASS),
        row(Opt,        O1, Always, &dead_code::PASS),
        row(Opt,        O2, Always, &chosen_loads::PASS),
        row(Opt,        O2, If(|it| it.was_changed_by(&chosen_loads::PASS)), &mem2reg::PASS),
        row(Opt,        O2, Always, &null_checks::PASS),
        row(Opt,        O2, Always, &loops::checks::PASS),
        row(Opt,        O2, Always, &loops::deletion::PASS),
        row(Opt,        O2, Always, &loops::rotation::PASS),
        row(Opt,        O2, Always, &loops::unrolling::PASS),
        row(Opt,        O2, Always, &algebra::PASS),
        row(Opt,        O2, If(|it| it.was_changed_by(&loops::unrolling::PASS)), &split_aggregates::PASS),
        row(Opt,        O2, Always, &value_numbering::PASS),
        row(Opt,        O2, Always, &loops::invariants::PASS),
        row(Opt,        O2, Always, &mem2reg::PASS),
        row(Opt,        O2, Always, &redundant_loads::PASS),
        row(Opt,        O2, Always, &loops::unswitching::PASS),
        row(Opt,        O2, If(|it| it.was_changed_by(&loops::unswitching::PASS)), &loops::invariants::PASS),
        row(Opt,        O2, If(|it| it.was_changed_by(&loops::unswitching::PASS)), &mem2reg::PASS),
        row(Opt,        O2, Always, &predicates::PASS),
        row(Opt,        O2, Always, &sccp::PASS),
        row(Opt,        O2, Always, &rewrite::PASS),
        row(Opt,        O2, Always, &simplify_cfg::PASS),
        row(Opt,        O2, Always, &jump_threading::PASS),
        row(Opt,        O2, Always, &if_conversion::PASS),
        row(Opt,        O2, Always, &loops::deletion::PASS),
        row(Opt,        O2, Always, &loops::induction::PASS),
        row(Opt,        O2, Always, &algebra::PASS),
        row(Opt,        O2, Always, &value_numbering::PASS),
        row(Opt,        O2, Always, &redundant_loads::PASS),
        row(Opt,        O2, Always, &dead_code::PASS),
        row(Opt,        O2, Always, &loops::vectorize::PASS),
        row(Opt,        O2, If(|it| it.was_changed_by(&loops::vectorize::PASS)), &algebra::PASS),
        row(Opt,        O2, If(|it| it.was_changed_by(&loops::vectorize::PASS)), &value_numbering::PASS),
        row(Opt,        O2, If(|it| it.was_changed_by(&loops::vectorize::PASS)), &dead_code::PASS),
        row(Opt,        O2, Always, &loops::base_addresses::PASS),
        row(Opt,        O2, Always, &sinking::PASS),
        row(Opt,        O2, Always, &simplify_cfg::PASS),
        row(Opt,        O1, Always, &block_layout::PASS),
        row(Asm,        O0, If(has_constant_tests), &constant_tests::PASS),
        row(Asm,        O0, Always, &select::PASS),
        row(Asm,        O0, If(|it| it.context.settings.line_tables), &lines::PASS),
        row(Asm,        O0, Always, &allocate::PASS),
    ]
};

/// Repeating the early passes is worthwhile only if there is code that their first runs did not see. Clones for
/// ranges count as such code, since they were solved without predicates.
fn has_new_code(compilation: &Compilation<'_>) -> bool {
    compilation.was_changed_by(&inline::PASS)
        || compilation.was_changed_by(&split_aggregates::PASS)
        || compilation.was_changed_by(&constant_globals::PASS)
        || compilation.context.settings.specialize_ranges
}

fn has_constant_tests(compilation: &Compilation<'_>) -> bool {
    constant_tests::has_work(&compilation.context.module)
}

#[derive(Clone, Copy)]
pub struct Row {
    pub stage: Stage,
    /// The lowest optimization level that includes the row.
    pub level: Level,
    pub when: When,
    pub pass: &'static Pass,
}

#[derive(Clone, Copy)]
pub enum When {
    Always,
    /// The front end has run the pass already. The row gives it its name and its place.
    InFrontEnd,
    /// The row is in the plan only if a flag asks for it.
    Asked(fn(&Settings) -> bool),
    /// The row runs only if this condition holds when its turn comes.
    If(fn(&Compilation<'_>) -> bool),
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, clap::ValueEnum)]
pub enum Stage {
    /// Rung's syntax tree, or Bril's JSON
    Ast,
    /// The IR as lowered or read, with variables in memory
    Lowered,
    /// After mem2reg
    Ssa,
    /// With the predicate copies; a view, not an input
    Predicates,
    /// After sccp, specialize and rewrite
    Sccp,
    /// After all the passes on the IR
    Opt,
    /// x86-64 assembly
    Asm,
}

pub const fn row(stage: Stage, level: Level, when: When, pass: &'static Pass) -> Row {
    Row { stage, level, when, pass }
}
