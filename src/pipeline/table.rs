//! The one table of passes. The commands, the flags, the stepper and the tests all go by it.

use super::{Compilation, Stage};
use crate::narration::{self as says, Story};
use crate::passes::{self, Context};
use crate::settings::{Level, Pass, Settings};
use crate::source::Diagnostic;
use crate::x86::{self, BackEnd};

/// The passes in the order in which they run. A pass may have several rows.
#[rustfmt::skip]
pub static ROWS: &[Row] = {
    use {Level::*, Stage::*, When::*};
    &[
        row(Lowered,    O0, Asked(|it| it.analysis.is_some()), &limited(Pass::DATAFLOW, passes::dataflow::run, &says::dataflow::STORY)),
        row(Ssa,        O0, Asked(|it| it.lazy_code_motion), &limited(Pass::LAZY_CODE_MOTION, passes::lazy_code_motion::run, &says::lazy_code_motion::STORY)),
        row(Ssa,        O1, Always, &MEM2REG),
        row(Predicates, O1, Always, &PREDICATES),
        row(Sccp,       O1, Always, &SCCP),
        row(Sccp,       O1, Always, &SPECIALIZE),
        row(Sccp,       O1, If(|it| it.context.settings.specialize_ranges), &SPECIALIZE_RANGES),
        row(Sccp,       O1, Always, &REWRITE),
        row(Opt,        O1, Always, &SIMPLIFY_CFG),
        row(Opt,        O1, Always, &pass("cold", passes::cold::run, &says::cold::STORY)),
        row(Opt,        O2, Always, &ALGEBRA),
        row(Opt,        O2, Always, &JUMP_THREADING),
        row(Opt,        O2, Always, &pass("tail-recursion", passes::tail_recursion::run, &says::tail_recursion::STORY)),
        row(Opt,        O1, Always, &INLINE),
        row(Opt,        O2, Always, &SPLIT_AGGREGATES),
        row(Opt,        O1, If(has_new_code), &MEM2REG),
        row(Opt,        O1, If(has_new_code), &PREDICATES),
        row(Opt,        O1, If(has_new_code), &SCCP),
        row(Opt,        O1, If(has_new_code), &REWRITE),
        row(Opt,        O1, If(has_new_code), &SIMPLIFY_CFG),
        row(Opt,        O2, Always, &ALGEBRA),
        row(Opt,        O2, Always, &JUMP_THREADING),
        row(Opt,        O1, Always, &pass("copy-forwarding", passes::copy_forwarding::run, &says::copy_forwarding::STORY)),
        row(Opt,        O1, Always, &pass("dead-stores", passes::dead_stores::run, &says::dead_stores::STORY)),
        row(Opt,        O1, Always, &pass("switch-to-select", passes::switches::to_select::run, &says::switches::TO_SELECT)),
        row(Opt,        O1, Always, &pass("switch-to-table", passes::switches::to_table::run, &says::switches::TO_TABLE)),
        row(Opt,        O1, Always, &pass("relative-tables", passes::relative_tables::run, &says::relative_tables::STORY)),
        row(Opt,        O1, Always, &VALUE_NUMBERING),
        row(Opt,        O1, Always, &DEAD_CODE),
        row(Opt,        O2, Always, &pass(Pass::CHOSEN_LOADS.0, passes::chosen_loads::run, &says::chosen_loads::STORY)),
        row(Opt,        O2, If(|it| it.was_changed_by(Pass::CHOSEN_LOADS)), &MEM2REG),
        row(Opt,        O2, Always, &REDUNDANT_LOADS),
        row(Opt,        O2, Always, &pass("loop-rotation", passes::loops::rotation::run, &says::loops::rotation::STORY)),
        row(Opt,        O2, Always, &pass(Pass::UNROLLING.0, passes::loops::unrolling::run, &says::loops::unrolling::STORY)),
        row(Opt,        O2, Always, &ALGEBRA),
        row(Opt,        O2, If(|it| it.was_changed_by(Pass::UNROLLING)), &SPLIT_AGGREGATES),
        row(Opt,        O2, Always, &VALUE_NUMBERING),
        row(Opt,        O2, Always, &pass("loop-invariants", passes::loops::invariants::run, &says::loops::invariants::STORY)),
        row(Opt,        O2, Always, &MEM2REG),
        row(Opt,        O2, Always, &REDUNDANT_LOADS),
        row(Opt,        O2, Always, &PREDICATES),
        row(Opt,        O2, Always, &SCCP),
        row(Opt,        O2, Always, &REWRITE),
        row(Opt,        O2, Always, &SIMPLIFY_CFG),
        row(Opt,        O2, Always, &JUMP_THREADING),
        row(Opt,        O2, Always, &pass("if-conversion", passes::switches::if_conversion::run, &says::switches::IF_CONVERSION)),
        row(Opt,        O2, Always, &pass("induction-variables", passes::loops::induction::run, &says::loops::induction::STORY)),
        row(Opt,        O2, Always, &ALGEBRA),
        row(Opt,        O2, Always, &VALUE_NUMBERING),
        row(Opt,        O2, Always, &REDUNDANT_LOADS),
        row(Opt,        O2, Always, &DEAD_CODE),
        row(Opt,        O2, Always, &pass(Pass::VECTORIZE.0, passes::loops::vectorize::run, &says::loops::vectorize::STORY)),
        row(Opt,        O2, If(|it| it.was_changed_by(Pass::VECTORIZE)), &ALGEBRA),
        row(Opt,        O2, If(|it| it.was_changed_by(Pass::VECTORIZE)), &VALUE_NUMBERING),
        row(Opt,        O2, If(|it| it.was_changed_by(Pass::VECTORIZE)), &DEAD_CODE),
        row(Opt,        O2, Always, &pass("base-addresses", passes::loops::base_addresses::run, &says::loops::base_addresses::STORY)),
        row(Opt,        O2, Always, &pass("sinking", passes::sinking::run, &says::sinking::STORY)),
        row(Opt,        O2, Always, &SIMPLIFY_CFG),
        row(Opt,        O1, Always, &pass("block-layout", passes::block_layout::run, &says::block_layout::STORY)),
        row(Asm,        O0, If(has_constant_tests), &pass("constant-tests", passes::constant_tests::run, &says::constant_tests::STORY).essential()),
        row(Asm,        O0, Always, &back_end(Pass::CODEGEN.0, x86::codegen, &says::backend::CODEGEN).essential()),
        row(Asm,        O0, If(|it| it.context.settings.line_tables), &back_end("line-tables", x86::line_tables, &says::line_tables::STORY)),
        row(Asm,        O0, Always, &back_end(Pass::REGISTERS.0, x86::registers, &says::backend::REGISTERS).essential()),
    ]
};

static MEM2REG: PassInfo = pass(Pass::MEM2REG.0, passes::mem2reg::run, &says::ssa::STORY);
pub static PREDICATES: PassInfo =
    pass(Pass::PREDICATES.0, passes::predicates::run, &says::predicates::STORY).with_solver();
static SCCP: PassInfo = pass(Pass::SCCP.0, passes::sccp::run, &says::solver::STORY);
static SPECIALIZE: PassInfo =
    pass(Pass::SPECIALIZE.0, passes::specialize::run, &says::specialize::STORY).with_solver();
static SPECIALIZE_RANGES: PassInfo =
    pass(Pass::SPECIALIZE_RANGES.0, passes::specialize::ranges::run, &says::ranges::STORY)
        .with_solver();
pub static REWRITE: PassInfo =
    pass(Pass::REWRITE.0, passes::rewrite::run, &says::rewrite::STORY).with_solver().essential();
static SIMPLIFY_CFG: PassInfo =
    pass("simplify-cfg", passes::simplify_cfg::run, &says::simplify_cfg::STORY);
static INLINE: PassInfo = pass(Pass::INLINE.0, passes::inline::run, &says::inline::STORY);
static VALUE_NUMBERING: PassInfo =
    pass("value-numbering", passes::value_numbering::run, &says::value_numbering::STORY);
static DEAD_CODE: PassInfo = pass("dead-code", passes::dead_code::run, &says::dead_code::STORY);
static ALGEBRA: PassInfo = pass("algebra", passes::algebra::run, &says::algebra::STORY);
static JUMP_THREADING: PassInfo =
    pass("jump-threading", passes::jump_threading::run, &says::jump_threading::STORY);
static SPLIT_AGGREGATES: PassInfo =
    pass(Pass::SPLIT_AGGREGATES.0, passes::split_aggregates::run, &says::split_aggregates::STORY);
static REDUNDANT_LOADS: PassInfo =
    pass("redundant-loads", passes::redundant_loads::run, &says::redundant_loads::STORY);

/// The second runs are worth their steps only if there is code that the first did not see. Clones
/// for ranges count, since they were solved without predicates.
fn has_new_code(compilation: &Compilation<'_>) -> bool {
    compilation.was_changed_by(Pass::INLINE)
        || compilation.was_changed_by(Pass::SPLIT_AGGREGATES)
        || compilation.context.settings.specialize_ranges
}

fn has_constant_tests(compilation: &Compilation<'_>) -> bool {
    passes::constant_tests::has_work(&compilation.context.module)
}

#[derive(Clone, Copy)]
pub struct Row {
    pub stage: Stage,
    /// The least level that has it.
    pub level: Level,
    pub when: When,
    pub pass: &'static PassInfo,
}

#[derive(Clone, Copy)]
pub enum When {
    Always,
    /// The row is in the plan only if a flag asks for it.
    Asked(fn(&Settings) -> bool),
    /// This is asked when the row's turn comes.
    If(fn(&Compilation<'_>) -> bool),
}

pub struct PassInfo {
    pub name: Pass,
    pub algorithm: Algorithm,
    pub story: &'static Story,
    /// `--skip` cannot leave it out.
    pub is_essential: bool,
    /// It prepares or uses a run of `sccp`, and comes and goes with that.
    pub goes_with_solver: bool,
}

#[derive(Clone, Copy)]
pub enum Algorithm {
    OnIr(fn(&mut Context<'_>)),
    Limited(LimitedAlgorithm),
    BackEnd(BackEndAlgorithm),
}

/// It refuses a program that is too large for it.
type LimitedAlgorithm = fn(&mut Context<'_>) -> Result<(), Diagnostic>;

/// Only the back end can meet something that it cannot compile.
type BackEndAlgorithm = fn(&mut Context<'_>, &mut BackEnd) -> Result<(), Diagnostic>;

pub const fn row(stage: Stage, level: Level, when: When, pass: &'static PassInfo) -> Row {
    Row { stage, level, when, pass }
}

pub const fn pass(
    name: &'static str,
    run: fn(&mut Context<'_>),
    story: &'static Story,
) -> PassInfo {
    PassInfo::new(name, Algorithm::OnIr(run), story)
}

/// It has a flag of its own, so `--skip` is not for it.
const fn limited(name: Pass, run: LimitedAlgorithm, story: &'static Story) -> PassInfo {
    PassInfo::new(name.0, Algorithm::Limited(run), story).essential()
}

const fn back_end(name: &'static str, run: BackEndAlgorithm, story: &'static Story) -> PassInfo {
    PassInfo::new(name, Algorithm::BackEnd(run), story)
}

impl PassInfo {
    const fn new(name: &'static str, algorithm: Algorithm, story: &'static Story) -> PassInfo {
        PassInfo {
            name: Pass(name),
            algorithm,
            story,
            is_essential: false,
            goes_with_solver: false,
        }
    }

    const fn essential(self) -> PassInfo {
        PassInfo { is_essential: true, ..self }
    }

    const fn with_solver(self) -> PassInfo {
        PassInfo { goes_with_solver: true, ..self }
    }
}
