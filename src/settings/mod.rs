//! The knobs. One struct serves every command.

mod flags;
mod knobs;

use enumset::{EnumSet, EnumSetType, enum_set};
use strum::{Display, EnumString};

pub use self::flags::{SettingsFlags, pass_parser};
pub use self::knobs::{KNOBS, name_of};

/// The passes, by the names that the header, `--pass`, `--skip` and JSON all use.
#[derive(Debug, Display, EnumString, EnumSetType, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Pass {
    #[strum(serialize = "mem2reg")]
    Mem2Reg,
    Predicates,
    Sccp,
    Specialize,
    SpecializeRanges,
    Rewrite,
    SimplifyCfg,
    Cold,
    Inline,
    #[strum(serialize = "mem2reg#2")]
    Mem2RegAgain,
    #[strum(serialize = "predicates#2")]
    PredicatesAgain,
    #[strum(serialize = "sccp#2")]
    SccpAgain,
    #[strum(serialize = "rewrite#2")]
    RewriteAgain,
    #[strum(serialize = "simplify-cfg#2")]
    SimplifyCfgAgain,
    CopyForwarding,
    DeadStores,
    SwitchToSelect,
    SwitchToTable,
    RelativeTables,
    ValueNumbering,
    DeadCode,
    BlockLayout,
    Codegen,
    LineTables,
    Registers,
}

impl Pass {
    /// Whether `--skip` may leave it out.
    pub fn is_optional(self) -> bool {
        !matches!(self.algorithm(), Pass::Rewrite | Pass::Codegen | Pass::Registers)
    }

    /// The same for the first run of a pass and the second.
    pub fn algorithm(self) -> Pass {
        match self {
            Pass::Mem2RegAgain => Pass::Mem2Reg,
            Pass::PredicatesAgain => Pass::Predicates,
            Pass::SccpAgain => Pass::Sccp,
            Pass::RewriteAgain => Pass::Rewrite,
            Pass::SimplifyCfgAgain => Pass::SimplifyCfg,
            first => first,
        }
    }
}

/// Both runs.
const PREDICATES: EnumSet<Pass> = enum_set!(Pass::Predicates | Pass::PredicatesAgain);

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub lattice: LatticeKind,
    /// How often a range may grow in a cycle. `None` for LLVM's limits.
    pub widen: Option<u32>,
    pub worklist: WorklistDesign,
    /// Every edge is feasible from the start, and a phi with a back edge is overdefined.
    pub pessimistic: bool,
    /// No argument, result or global is followed from one function to another.
    pub one_function_at_a_time: bool,
    pub specialization: Specialization,
    pub specialize_ranges: bool,
    pub inline_threshold: u32,
    /// Whether the assembly says which line each instruction comes from, and where a debugger is to stop.
    pub line_tables: bool,
    pub stops_at_every_line: bool,
    pub skipped: EnumSet<Pass>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum LatticeKind {
    /// Ranges of integers, as in LLVM
    Ranges,
    /// A value is one constant or overdefined, as in the textbooks
    Constants,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, clap::ValueEnum)]
pub enum WorklistDesign {
    /// A stack of instructions to visit again, as in LLVM 21 and later
    #[default]
    Instructions,
    /// Stacks of values that have changed, as in LLVM 20 and before
    Values,
    /// First-in first-out queues of edges and of values, as in Wegman and Zadeck's paper
    Textbook,
}

/// LLVM's `-funcspec-*` options. Savings and bonus are in percent of the function's size.
#[derive(Clone, Debug, PartialEq)]
pub struct Specialization {
    pub min_function_size: u32,
    pub min_codesize_savings: u32,
    pub min_latency_savings: u32,
    pub min_inlining_bonus: u32,
    pub max_codesize_growth: u32,
    pub max_clones: u32,
    pub max_iters: u32,
    pub max_block_predecessors: u32,
    pub max_incoming_phi_values: u32,
    pub max_discovery_iterations: u32,
    pub for_literal_constant: bool,
    pub on_address: bool,
    pub force: bool,
}

impl Specialization {
    pub const LLVM: Specialization = Specialization {
        min_function_size: 500,
        min_codesize_savings: 20,
        min_latency_savings: 20,
        min_inlining_bonus: 300,
        max_codesize_growth: 3,
        max_clones: 3,
        max_iters: 10,
        max_block_predecessors: 2,
        max_incoming_phi_values: 8,
        max_discovery_iterations: 100,
        for_literal_constant: true,
        on_address: false,
        force: false,
    };
}

impl Settings {
    pub fn llvm() -> Settings {
        let specialization = Specialization::LLVM;
        Settings {
            lattice: LatticeKind::Ranges,
            widen: None,
            worklist: WorklistDesign::Instructions,
            pessimistic: false,
            one_function_at_a_time: false,
            specialization,
            specialize_ranges: false,
            inline_threshold: 225,
            line_tables: false,
            stops_at_every_line: false,
            skipped: EnumSet::new(),
        }
    }

    /// LLVM's, without the size floor that no classroom program reaches.
    pub fn classroom() -> Settings {
        let specialization = Specialization { min_function_size: 1, ..Specialization::LLVM };
        Settings { specialization, ..Settings::llvm() }
    }

    /// Wegman and Zadeck's algorithm.
    pub fn textbook() -> Settings {
        Settings {
            lattice: LatticeKind::Constants,
            worklist: WorklistDesign::Textbook,
            one_function_at_a_time: true,
            skipped: PREDICATES | Pass::Specialize,
            ..Settings::classroom()
        }
    }

    pub fn runs(&self, pass: Pass) -> bool {
        let is_wanted = match pass {
            Pass::Predicates | Pass::Specialize | Pass::Rewrite => self.runs(Pass::Sccp),
            Pass::SpecializeRanges => self.specialize_ranges && self.runs(Pass::Sccp),
            Pass::PredicatesAgain | Pass::RewriteAgain => self.runs(Pass::SccpAgain),
            Pass::LineTables => self.line_tables,
            _ => true,
        };
        is_wanted && !self.skipped.contains(pass)
    }
}
