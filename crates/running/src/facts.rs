//! What the solver proves about the stage that is running, to be shown beside the values of the run.

use phistep_analysis::Lattice;
use phistep_driver::{Compilation, Stage};
use phistep_interp::stepping::Process;
use phistep_ir::printer::Printer;
use phistep_ir::{Block, Inst, Int, Module, Type, Value};
use phistep_passes::sccp::Solution;
use phistep_passes::{predicates, sccp};
use phistep_steps::{Algorithm, Pass};

pub struct Facts {
    solution: Solution,
    /// The module that was solved, which has the predicates' copies.
    module: Module,
}

impl Facts {
    /// Runs the solver on the stage that a compilation has reached. For the stages `ssa` and `predicates`, that is
    /// the very run that comes next in the pipeline.
    pub fn solve(mut compilation: Compilation<'_>, stage: Stage) -> Option<Facts> {
        let settings = compilation.context.settings;
        let is_in_ssa_form = Stage::Lowered < stage && stage < Stage::Asm;
        if !is_in_ssa_form || !phistep_driver::runs(settings, &sccp::PASS) {
            return None;
        }
        let mut passes: Vec<&Pass> = vec![&sccp::PASS];
        if stage != Stage::Predicates {
            compilation.end_stage();
            if phistep_driver::runs(settings, &predicates::PASS) {
                passes.insert(0, &predicates::PASS);
            }
        }
        let mut context = compilation.context;
        for pass in passes {
            match pass.algorithm {
                Algorithm::Infallible(run) => run(&mut context),
                Algorithm::Fallible(run) => run(&mut context).ok()?,
            }
        }
        let solution = std::mem::take(context.results.get_mut::<Solution>());
        Some(Facts { solution, module: context.module })
    }

    pub fn is_dead(&self, block: Block) -> bool {
        !self.solution.is_executable(block)
    }

    /// `None` if the solver has no single lattice value for it, as for a struct.
    pub fn about(&self, value: Value) -> Option<Lattice> {
        let (module, ty) = (&self.module, self.module.type_of(value));
        let has_one = value.is_local() && ty != Type::Void && !module.types().has_members(ty);
        has_one.then(|| self.solution.cells.lattice_value(module, value))
    }

    /// The solver may have made constants that the running module lacks, so its facts need its own module.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The predicate of a copy, such as "< 10".
    pub fn predicate(&self, printer: &Printer<'_>, copy: Inst) -> Option<String> {
        Some(self.solution.predicates.constraint(&self.module, copy)?.show(printer))
    }

    /// The branch and the successor that a copy is for. The copy stands before the branch, so it runs on every edge.
    pub fn edge_of(&self, copy: Inst) -> Option<(Inst, Block)> {
        let predicate = self.solution.predicates.behind(copy)?;
        Some((predicate.source, predicate.target?))
    }

    /// Whether a fact allows a value that a run has computed. `None` if the two cannot be compared.
    pub fn allows(&self, fact: Lattice, process: &Process, words: &[u64]) -> Option<bool> {
        match (fact, words) {
            (Lattice::Overdefined, _) => Some(true),
            (Lattice::Unknown, _) => Some(false),
            // `undef` may be any value.
            (Lattice::Undef | Lattice::Range { maybe_undef: true, .. }, _) => None,
            (Lattice::Range { range, .. }, &[word]) => {
                Some(range.contains(Int::new(range.width(), word.into())))
            }
            (Lattice::Const(constant) | Lattice::Not(constant), &[word])
                if constant.bits().is_some() || constant.relocation().is_some() =>
            {
                let is_equal = process.bits_of(&self.module, constant) == word;
                Some(is_equal == matches!(fact, Lattice::Const(_)))
            }
            _ => None,
        }
    }
}
