//! How a program is to be compiled. One struct serves every command; the driver's `options/` has its flags.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use phistep_analysis::cpu::Cpu;
use phistep_analysis::dataflow::{Analysis, Order};
use phistep_ir::{TargetOptions, UnstatedLayout};

use crate::{Pass, Run, SolverRole};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub target: TargetOptions,
    /// The dataflow analysis to record. If there is one, the recording ends with it.
    pub analysis: Option<Analysis>,
    pub order: Order,
    /// Whether that analysis also gives the sets between statements.
    pub per_statement: bool,
    pub lazy_code_motion: bool,
    pub ssa: SsaForm,
    pub notation: Notation,
    pub lattice: LatticeKind,
    /// How many times a range may be extended in a cycle before it is widened. `None` means LLVM's limits.
    pub widen: Option<u32>,
    pub sharpness: Sharpness,
    pub worklist: WorklistDesign,
    /// Every edge is feasible from the start, and a phi with a back edge is overdefined.
    pub pessimistic: bool,
    /// Makes the solver intraprocedural: it does not track arguments, results or globals across functions.
    pub one_function_at_a_time: bool,
    pub specialization: Specialization,
    pub specialize_ranges: bool,
    pub inline_threshold: u32,
    /// Whether the assembly says which line each instruction comes from, and where a debugger is to stop.
    pub line_tables: bool,
    pub stops_at_every_line: bool,
    pub cpu: Cpu,
    /// Forces the number of lanes in every vectorized loop, whatever the cost model says.
    pub vector_width: Option<u8>,
    pub allocator: Allocator,
    /// Each variable that is still in memory becomes one temporary, and no instructions are combined.
    pub as_written: bool,
    /// The maximum number of registers of each class that the allocator may use.
    pub registers: u8,
    pub level: Level,
    /// The passes of the stage `opt`, which replace those of the optimization level.
    pub passes: Option<Vec<&'static Pass>>,
    pub skipped: BTreeSet<Run>,
    /// Every run of `predicates` is skipped, however many there are.
    pub no_predicates: bool,
    /// Verifies the IR after each pass, so that a fault is blamed on the pass that caused it.
    pub verify_each: bool,
    /// The LLVM passes and flags that the user asked for, but that phistep lacks.
    pub ignored: Vec<String>,
}

/// The extensions that make the solver more precise than LLVM's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sharpness {
    pub widen_to_bounds: bool,
    pub known_bits: bool,
    pub implied_comparisons: bool,
}

impl Sharpness {
    const ALL: Sharpness =
        Sharpness { widen_to_bounds: true, known_bits: true, implied_comparisons: true };
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, clap::ValueEnum)]
pub enum Level {
    /// No optional pass
    #[value(name = "0")]
    O0,
    /// SSA, SCCP, specialization, inlining and the clean-ups
    #[value(name = "1")]
    O1,
    /// Also the more precise solver, algebra, the passes on memory, branches and loops, and the vectorizer
    #[value(name = "2")]
    O2,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Allocator {
    /// Takes the live ranges in the order in which they start, and splits those that it spills
    LinearScan,
    /// Chaitin and Briggs's: colours the interference graph
    #[value(alias = "coloring")]
    Colouring,
}

/// Which phis `mem2reg` places.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum SsaForm {
    /// A phi wherever two definitions meet
    Minimal,
    /// The same, but only for variables that some block reads before it assigns to them
    SemiPruned,
    /// Only the phis that are live, as in LLVM
    Pruned,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Notation {
    /// As in LLVM's IR and source
    Llvm,
    /// ⊤, ⊥, φ and subscripts
    Textbook,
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

/// LLVM's `-funcspec-*` options. The savings and the bonus are percentages of the function's size.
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
    pub const VECTOR_WIDTHS: [u8; 7] = [2, 4, 8, 16, 32, 64, 128];
    /// The allowed numbers of registers: from the fewest that are usable, to the size of the largest class.
    pub const REGISTERS: RangeInclusive<u8> = 3..=14;

    pub fn llvm() -> Settings {
        let specialization = Specialization::LLVM;
        Settings {
            target: TargetOptions { unstated: UnstatedLayout::Llvm, ..TargetOptions::default() },
            analysis: None,
            order: Order::ReversePostorder,
            per_statement: false,
            lazy_code_motion: false,
            ssa: SsaForm::Pruned,
            notation: Notation::Llvm,
            lattice: LatticeKind::Ranges,
            widen: None,
            sharpness: Sharpness::default(),
            worklist: WorklistDesign::Instructions,
            pessimistic: false,
            one_function_at_a_time: false,
            specialization,
            specialize_ranges: false,
            inline_threshold: 225,
            line_tables: false,
            stops_at_every_line: false,
            cpu: Cpu::Baseline,
            vector_width: None,
            allocator: Allocator::LinearScan,
            as_written: false,
            registers: *Settings::REGISTERS.end(),
            level: Level::O1,
            passes: None,
            skipped: BTreeSet::new(),
            no_predicates: false,
            verify_each: false,
            ignored: Vec::new(),
        }
    }

    /// LLVM's settings, without the minimum function size for specialization, which no classroom program reaches.
    pub fn classroom() -> Settings {
        let specialization = Specialization { min_function_size: 1, ..Specialization::LLVM };
        Settings { specialization, target: TargetOptions::default(), ..Settings::llvm() }
    }

    pub fn sharp() -> Settings {
        Settings { sharpness: Sharpness::ALL, ..Settings::classroom() }
    }

    /// The solver's extensions: those that the flags ask for, or all of them at `-O2`.
    pub fn solver_sharpness(&self) -> Sharpness {
        if self.level == Level::O2 { Sharpness::ALL } else { self.sharpness }
    }

    pub fn skips(&self, run: Run) -> bool {
        let is_predicates = run.pass.solver_role == SolverRole::Prepares;
        self.skipped.contains(&run) || (self.no_predicates && is_predicates)
    }
}

/// The name of an option's value, as it is spelt on the command line.
pub fn name_of(choice: &impl clap::ValueEnum) -> String {
    choice.to_possible_value().map_or(String::new(), |value| value.get_name().into())
}
