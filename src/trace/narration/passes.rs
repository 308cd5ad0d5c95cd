//! What each pass is for, and what came of it.

use super::Narrator;
use crate::analysis::Lattice;
use crate::settings::{Pass, Settings};
use crate::source::count;

pub fn introduction(pass: Pass, settings: &Settings) -> &'static str {
    match pass {
        Pass::Sccp if settings.pessimistic => {
            "This run looks for constants as a pessimist: it takes every edge for feasible, and gives up on every \
             value that goes round a loop. Compare what it finds with what SCCP's optimism does."
        }
        Pass::Mem2Reg => {
            "This is the program as the compiler first has it: each variable is a slot in memory (alloca) that is \
             loaded and stored. mem2reg turns that into SSA form, where each name gets a value exactly once."
        }
        Pass::Predicates => {
            "A branch teaches something: inside `if x < 10`, x is below 10. The solver will keep one fact for each \
             name, so this pass gives x a new name, a copy, wherever such a fact (a predicate) holds."
        }
        Pass::Sccp => {
            "SCCP looks for constants and for code that cannot run. It starts as an optimist: no block runs, and \
             every value is unknown (nothing has reached it yet). Evidence moves a value to a constant, a range, or \
             overdefined (it could be anything)."
        }
        Pass::Specialize => {
            "A parameter has one state for all its callers, so two different constants spoil each other. \
             Specialization makes a copy of the function (a clone) for particular constants, if what that saves is \
             worth the extra code."
        }
        Pass::Rewrite => {
            "The solver has only kept notes. Now that they are final, the rewrite changes the code: constants \
             replace values, ranges make instructions cheaper, and what was never reached is deleted."
        }
        Pass::SimplifyCfg => {
            "Deleting branches leaves blocks that only jump to each other. This pass joins them up."
        }
        Pass::DeadCode => {
            "What the program prints, stores, calls or returns is needed, and so is whatever that uses. This pass \
             removes the rest."
        }
        Pass::Codegen => {
            "Each instruction now becomes x86-64 operations. For the moment they may use as many registers as they \
             like; these stand-ins are called temporaries."
        }
        Pass::Registers => {
            "The machine has 12 general registers to give out. Two temporaries can share one if they are never live \
             (holding a value that is still needed) at once. What does not fit is spilled to the stack."
        }
    }
}

impl Narrator<'_> {
    pub(super) fn summary(&self, pass: Pass) -> String {
        let tally = |kinds: &[&str], noun| count(self.state.count(kinds), noun);
        match pass {
            Pass::Mem2Reg => format!(
                "The program is in SSA form: {} and {} are gone, and it has {}.",
                tally(&["load-replaced"], "load"),
                tally(&["store-removed"], "store"),
                tally(&["phi-placed"], "phi"),
            ),
            Pass::Predicates => format!(
                "The pass found {} and made {}. A copy computes nothing: it is only a name to hang a fact on.",
                tally(&["found"], "predicate"),
                tally(&["copy-made"], "copy"),
            ),
            Pass::Sccp => self.solver_summary(),
            Pass::Specialize => format!(
                "Specialization weighed {} and made {}.",
                tally(&["candidate"], "candidate"),
                tally(&["cloned"], "clone")
            ),
            Pass::Rewrite => format!(
                "The rewrite put constants in place of {}, improved {} and deleted {}.",
                tally(&["constant"], "value"),
                tally(
                    &[
                        "unsigned",
                        "flags-added",
                        "mask-removed",
                        "test-simplified",
                        "compared-by-subtracting"
                    ],
                    "instruction"
                ),
                tally(&["dead-block"], "dead block"),
            ),
            Pass::SimplifyCfg => {
                format!(
                    "The clean-up removed {}.",
                    tally(&["unreachable-block", "blocks-merged", "block-bypassed"], "block")
                )
            }
            Pass::DeadCode => format!(
                "The sweep removed {} and {}. This is the optimized program.",
                tally(&["unused-instruction"], "instruction"),
                tally(&["unused-symbol"], "unused name"),
            ),
            Pass::Codegen | Pass::Registers => {
                format!("There is now machine code for {}.", tally(&["function"], "function"))
            }
        }
    }

    fn solver_summary(&self) -> String {
        let (module, solving) = (self.module, &self.state.solving);
        let blocks = || module.definitions().flat_map(|func| module.blocks(func));
        let states = || {
            blocks().flat_map(|block| module.insts(block)).map(|inst| self.state_of(inst.into()))
        };
        let constants = states().filter(|state| state.as_constant().is_some()).count();
        let ranges = states()
            .filter(|&state| matches!(state, Lattice::Range { .. }) && state.varies())
            .count();
        format!(
            "After {} the states are final, and true of every run: {} and {}, and {} that can never run. The code has not changed yet.",
            count(solving.visits, "visit"),
            count(constants, "constant"),
            count(ranges, "range"),
            count(blocks().filter(|&block| !solving.executable[block]).count(), "block"),
        )
    }
}
