//! The flags for the settings, which every command shares.

use clap::Parser;
use clap::builder::BoolishValueParser;
use phistep_analysis::cpu::Cpu;
use phistep_analysis::dataflow::{Analysis, Order};
use phistep_ir::Source;
use phistep_passes::specialize;
use phistep_steps::Run;
use phistep_steps::settings::{
    Allocator, LatticeKind, Level, Notation, Settings, SsaForm, WorklistDesign,
};

use super::names::{PassList, RunParser, help_on_passes, pass_list};

const SETTINGS: &str = "Settings";
const TEXTBOOK: &str = "Dataflow and the textbook's SSA";
const SPECIALIZATION: &str = "Specialization";

/// `-h` shows only the settings that most people need.
fn keep_short_help_short(flag: clap::Arg) -> clap::Arg {
    let is_setting = flag
        .get_help_heading()
        .is_some_and(|it| [SETTINGS, TEXTBOOK, SPECIALIZATION].contains(&it));
    let is_common = ["preset", "opt_level", "skip", "analysis"].contains(&flag.get_id().as_str());
    if is_setting && !is_common { flag.hide_short_help(true) } else { flag }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// LLVM 22's settings, but functions of any size are specialized
    Classroom,
    /// LLVM 22's settings exactly
    Llvm,
    /// Wegman and Zadeck's: constants only, two worklists, one function at a time, no predicates
    Textbook,
    /// More precise than LLVM's solver: widening to bounds, known bits and implied comparisons
    Sharp,
}

#[derive(clap::Args, Default)]
#[command(
    next_help_heading = SETTINGS,
    mut_args = keep_short_help_short,
    after_help = "--help lists all of the settings, and the names of the passes.",
    after_long_help = help_on_passes()
)]
pub struct SettingsFlags {
    /// The settings to start from [default: classroom]
    #[arg(long, value_enum)]
    preset: Option<Preset>,
    /// How much to optimize [default: 1; in report and why, 2 for C, C++ and Rust]
    #[arg(short = 'O', long, value_enum, value_name = "LEVEL")]
    pub opt_level: Option<Level>,
    /// Run these passes as the stage opt, in this order; sccp brings its predicates and rewrite
    #[arg(long, value_name = "PASS,...", value_parser = pass_list)]
    passes: Option<PassList>,
    /// The lattice values that the solver can use
    #[arg(long, value_enum)]
    lattice: Option<LatticeKind>,
    /// How often a range may be extended before it is widened [default: LLVM's limits]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000))]
    widen: Option<u32>,
    /// Widen a range to a number that the program compares it with, and not to overdefined
    #[arg(long)]
    widen_to_bounds: bool,
    /// Keep each integer's known bits beside its range
    #[arg(long)]
    known_bits: bool,
    /// Decide a comparison by those that dominate it
    #[arg(long)]
    implied_comparisons: bool,
    /// The design of the solver's worklists
    #[arg(long, value_enum)]
    worklist: Option<WorklistDesign>,
    /// Treat every edge as feasible, and every phi in a loop header as overdefined
    #[arg(long)]
    pessimistic: bool,
    /// Analyse each function separately
    #[arg(long)]
    no_interprocedural: bool,
    /// Do not run PredicateInfo, so that branches give no facts
    #[arg(long)]
    no_predicates: bool,
    /// Do not specialize functions
    #[arg(long)]
    no_specialize: bool,
    /// Clone for an argument's range too, where that decides branches
    #[arg(long)]
    specialize_ranges: bool,
    /// Inline a call that costs less than this [default: 225]
    #[arg(long, value_name = "N")]
    inline_threshold: Option<u32>,
    /// The processor that the code is for [default: x86-64]
    #[arg(long, value_enum, value_name = "CPU")]
    target_cpu: Option<Cpu>,
    /// Give every loop that can be vectorized this many lanes, ignoring the cost model
    #[arg(long, value_name = "LANES", value_parser = vector_width)]
    vector_width: Option<u8>,
    /// The register allocator [default: linear-scan]
    #[arg(long, value_enum)]
    allocator: Option<Allocator>,
    /// With -O0: allocate registers for the variables themselves, as a textbook does
    #[arg(long)]
    as_written: bool,
    /// Allocate no more than this many registers of each kind, from 3 [default: all]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(i64::from(*Settings::REGISTERS.start())..))]
    registers: Option<u8>,
    /// Put line tables in the assembly, for a debugger
    #[arg(short = 'g', long)]
    line_tables: bool,
    /// With -g, have the debugger stop at every change of line
    #[arg(long, requires = "line_tables")]
    no_key_instructions: bool,
    /// Leave out optional passes
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', value_parser = RunParser::Skippable, hide_possible_values = true)]
    skip: Vec<Run>,
    /// Verify the IR after each pass, to find a bug in the compiler
    #[arg(long)]
    verify_each: bool,
    /// LLVM's `-passes`, which `llvm::respelt` turns into this.
    #[arg(long, hide = true)]
    llvm_passes: Option<String>,
    #[arg(long, hide = true)]
    mtriple: Option<String>,
    #[arg(long, hide = true)]
    data_layout: Option<String>,
    #[command(flatten)]
    textbook: TextbookFlags,
    #[command(flatten)]
    specialization: SpecializationFlags,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = TEXTBOOK)]
struct TextbookFlags {
    /// Do a classical dataflow analysis, instead of the passes
    #[arg(long, value_enum, value_name = "NAME")]
    analysis: Option<Analysis>,
    /// The order in which dataflow visits the blocks [default: reverse-postorder]
    #[arg(long, value_enum)]
    order: Option<Order>,
    /// With --analysis: the sets before and after each statement, too
    #[arg(long)]
    per_statement: bool,
    /// Run partial redundancy elimination (PRE) before mem2reg
    #[arg(long)]
    lazy_code_motion: bool,
    /// Which phis are placed [default: pruned]
    #[arg(long, value_enum, value_name = "FORM")]
    ssa: Option<SsaForm>,
    /// How the steps write values and lattice values [default: llvm]
    #[arg(long, value_enum)]
    notation: Option<Notation>,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = SPECIALIZATION)]
struct SpecializationFlags {
    /// The smallest function to consider [default: 1; LLVM's: 500]
    #[arg(long, value_name = "N")]
    funcspec_min_function_size: Option<u32>,
    /// Size to save, in percent of the function's [default: 20]
    #[arg(long, value_name = "N")]
    funcspec_min_codesize_savings: Option<u32>,
    /// Cycles to save, in percent of the function's size [default: 20]
    #[arg(long, value_name = "N")]
    funcspec_min_latency_savings: Option<u32>,
    /// The inlining bonus that accepts a candidate by itself, in percent of the size [default: 300]
    #[arg(long, value_name = "N")]
    funcspec_min_inlining_bonus: Option<u32>,
    /// The size of all clones, in multiples of the function's [default: 3]
    #[arg(long, value_name = "N")]
    funcspec_max_codesize_growth: Option<u32>,
    /// Clones in each round, for each function with a candidate [default: 3]
    #[arg(long, value_name = "N")]
    funcspec_max_clones: Option<u32>,
    /// The number of rounds [default: 10]
    #[arg(long, value_name = "N")]
    funcspec_max_iters: Option<u32>,
    /// A block with more incoming edges is never counted as dead [default: 2]
    #[arg(long, value_name = "N")]
    funcspec_max_block_predecessors: Option<u32>,
    /// A phi with more operands is never counted as folded [default: 8]
    #[arg(long, value_name = "N")]
    funcspec_max_incoming_phi_values: Option<u32>,
    /// Steps of the search through phis that use one another [default: 100]
    #[arg(long, value_name = "N")]
    funcspec_max_discovery_iterations: Option<u32>,
    /// Clone for numbers, and not only for pointers [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    funcspec_for_literal_constant: Option<bool>,
    /// Clone for the address of a variable [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    funcspec_on_address: Option<bool>,
    /// Skip the tests of size and profit; the budget still holds
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    force_specialization: Option<bool>,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct OnlyFlags {
    #[command(flatten)]
    flags: SettingsFlags,
}

pub(super) fn help_for(flag: &str) -> String {
    let command = <OnlyFlags as clap::CommandFactory>::command();
    let argument = command.get_arguments().find(|it| it.get_long() == Some(flag));
    argument.and_then(|it| it.get_help()).map_or(String::new(), |help| help.to_string())
}

/// Returns `settings`, modified by flags that are written as on the command line.
pub fn with_flags(settings: &Settings, flags: &str) -> Result<Settings, String> {
    with_words(settings, shlex::split(flags).ok_or("a quote is left open")?)
}

pub(super) fn with_words(settings: &Settings, words: Vec<String>) -> Result<Settings, String> {
    let parsed = OnlyFlags::try_parse_from(super::respelt(words.into_iter().map(Into::into)))
        .map_err(|error| {
            let text = error.to_string();
            text.lines().next().unwrap_or_default().trim_start_matches("error: ").to_string()
        })?;
    parsed.flags.applied_to(settings.clone())
}

/// Returns `settings`, modified by the program's own comments of the form `// settings: FLAGS`.
pub fn as_stated_in(
    settings: &Settings,
    source: &Source,
    comment: &str,
) -> Result<Settings, String> {
    let comments = source.text().lines().zip(1..).filter_map(|(line, number)| {
        Some((line.trim_start().strip_prefix(comment)?.split_once(':')?, number))
    });
    let mut stated = comments.filter(|((key, _), _)| key.trim().eq_ignore_ascii_case("settings"));
    stated.try_fold(settings.clone(), |settings, ((_, flags), line)| {
        with_flags(&settings, flags)
            .map_err(|why| format!("{}:{line}: in the settings: {why}", source.name()))
    })
}

/// The settings of Wegman and Zadeck's algorithm.
pub fn textbook() -> Settings {
    Settings {
        lattice: LatticeKind::Constants,
        worklist: WorklistDesign::Textbook,
        one_function_at_a_time: true,
        no_predicates: true,
        skipped: [Run::from(&specialize::PASS)].into(),
        ..Settings::classroom()
    }
}

impl SettingsFlags {
    pub fn applied_to(&self, base: Settings) -> Result<Settings, String> {
        fn set<T>(setting: &mut T, flag: Option<T>) {
            if let Some(value) = flag {
                *setting = value;
            }
        }
        let mut settings = match self.preset {
            None => base,
            Some(Preset::Classroom) => Settings::classroom(),
            Some(Preset::Llvm) => Settings::llvm(),
            Some(Preset::Textbook) => textbook(),
            Some(Preset::Sharp) => Settings::sharp(),
        };
        if let Some(list) = &self.llvm_passes {
            super::llvm::follow_llvm_passes(&mut settings, list);
        }
        set(&mut settings.target.forced.triple, self.mtriple.clone().map(Some));
        set(&mut settings.target.forced.data_layout, self.data_layout.clone().map(Some));
        set(&mut settings.analysis, self.textbook.analysis.map(Some));
        set(&mut settings.order, self.textbook.order);
        settings.per_statement |= self.textbook.per_statement;
        settings.lazy_code_motion |= self.textbook.lazy_code_motion;
        set(&mut settings.ssa, self.textbook.ssa);
        set(&mut settings.notation, self.textbook.notation);
        set(&mut settings.worklist, self.worklist);
        settings.pessimistic |= self.pessimistic;
        settings.one_function_at_a_time |= self.no_interprocedural;
        set(&mut settings.lattice, self.lattice);
        set(&mut settings.widen, self.widen.map(Some));
        settings.sharpness.widen_to_bounds |= self.widen_to_bounds;
        settings.sharpness.known_bits |= self.known_bits;
        settings.sharpness.implied_comparisons |= self.implied_comparisons;
        settings.skipped.extend(&self.skip);
        settings.no_predicates |= self.no_predicates;
        set(&mut settings.level, self.opt_level);
        set(&mut settings.passes, self.passes.clone().map(|list| Some(list.0)));
        settings.verify_each |= self.verify_each;
        settings.specialize_ranges |= self.specialize_ranges;
        set(&mut settings.cpu, self.target_cpu);
        set(&mut settings.vector_width, self.vector_width.map(Some));
        settings.as_written |= self.as_written;
        set(&mut settings.allocator, self.allocator);
        set(&mut settings.registers, self.registers.map(|it| it.min(*Settings::REGISTERS.end())));
        settings.line_tables |= self.line_tables;
        settings.stops_at_every_line |= self.no_key_instructions;
        set(&mut settings.inline_threshold, self.inline_threshold);
        if self.no_specialize {
            settings.skipped.insert(Run::from(&specialize::PASS));
        }

        let (options, flags) = (&mut settings.specialization, &self.specialization);
        set(&mut options.min_function_size, flags.funcspec_min_function_size);
        set(&mut options.min_codesize_savings, flags.funcspec_min_codesize_savings);
        set(&mut options.min_latency_savings, flags.funcspec_min_latency_savings);
        set(&mut options.min_inlining_bonus, flags.funcspec_min_inlining_bonus);
        set(&mut options.max_codesize_growth, flags.funcspec_max_codesize_growth);
        set(&mut options.max_clones, flags.funcspec_max_clones);
        set(&mut options.max_iters, flags.funcspec_max_iters);
        set(&mut options.max_block_predecessors, flags.funcspec_max_block_predecessors);
        set(&mut options.max_incoming_phi_values, flags.funcspec_max_incoming_phi_values);
        set(&mut options.max_discovery_iterations, flags.funcspec_max_discovery_iterations);
        set(&mut options.for_literal_constant, flags.funcspec_for_literal_constant);
        set(&mut options.on_address, flags.funcspec_on_address);
        set(&mut options.force, flags.force_specialization);
        self.check_skipped(&settings)?;
        Ok(settings)
    }

    /// Rejects a `--skip` of a run that does not exist. Any run in the table may be named, even if it would not run.
    fn check_skipped(&self, settings: &Settings) -> Result<(), String> {
        let known = [crate::every_run(), crate::plan(settings)].concat();
        for &run in &self.skip {
            if !known.iter().any(|planned| planned.run == run) {
                return Err(format!(
                    "--skip names {run}, but {} does not run that often",
                    run.pass.name
                ));
            }
        }
        Ok(())
    }
}

fn vector_width(text: &str) -> Result<u8, &'static str> {
    let width = text.parse().ok().filter(|it| Settings::VECTOR_WIDTHS.contains(it));
    width.ok_or("it must be a power of two, from 2 to 128")
}
