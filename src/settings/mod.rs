//! The knobs. One struct serves every command.

mod flags;
mod knobs;

use enumset::{EnumSet, EnumSetType};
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
    Rewrite,
    SimplifyCfg,
    DeadCode,
    Codegen,
    Registers,
}

impl Pass {
    /// Whether `--skip` may leave it out.
    pub fn is_optional(self) -> bool {
        !matches!(self, Pass::Rewrite | Pass::Codegen | Pass::Registers)
    }
}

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
            skipped: Pass::Predicates | Pass::Specialize,
            ..Settings::classroom()
        }
    }

    pub fn runs(&self, pass: Pass) -> bool {
        let needs_solver = matches!(pass, Pass::Predicates | Pass::Specialize | Pass::Rewrite);
        let starved = needs_solver && self.skipped.contains(Pass::Sccp);
        !self.skipped.contains(pass) && !starved
    }
}
