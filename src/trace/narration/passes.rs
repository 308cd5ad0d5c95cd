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
        Pass::SpecializeRanges => {
            "A caller may know a range for an argument, and no constant. If that range would decide branches in the \
             callee, this pass makes a clone for it. LLVM has no such pass."
        }
        Pass::Cold => {
            "A function that reports an error is marked cold: it seldom runs. One that calls a cold function on every \
             path is cold too. This pass finds those, callees first."
        }
        Pass::Inline => {
            "Inlining puts a copy of a function's body in place of a call. That saves the call, and lets later passes \
             see both sides at once, but adds code. Callees are done first, and each call has a cost and a threshold."
        }
        Pass::Mem2RegAgain => {
            "A variable whose address was passed to a function may now be used only by loads and stores, so mem2reg \
             runs again."
        }
        Pass::PredicatesAgain => {
            "A caller's branches now stand above code that came from its callees, so the predicates are found again."
        }
        Pass::SccpAgain => {
            "SCCP starts again, from nothing. Each inlined body has states of its own now, so callers that disagreed no \
             longer spoil each other."
        }
        Pass::RewriteAgain => {
            "The second solving is final, and the rewrite changes the code by it."
        }
        Pass::SimplifyCfgAgain => {
            "Inlining and the second rewrite have left more blocks to join up."
        }
        Pass::CopyForwarding => {
            "Arrays and structs are copied when they are assigned or passed. If the original is never read again, the \
             copy is only a move, and both can be the same piece of memory."
        }
        Pass::DeadStores => {
            "A store is dead if nothing can read what it wrote. This pass looks at memory that dies when its function \
             returns: locals, and the copies that callers pass."
        }
        Pass::SwitchToSelect => {
            "A branch that only chooses between values can be a select, which computes its result without jumping. The \
             processor then has no jump to guess wrong."
        }
        Pass::SwitchToTable => {
            "A switch whose cases only give constants is a table. This pass looks the result up, or computes it, in \
             place of jumping to a case."
        }
        Pass::RelativeTables => {
            "A table of addresses takes 8 bytes an entry, and the loader must fill each one in. Distances from the \
             table's start take 4, and are the same wherever the program is loaded."
        }
        Pass::BlockLayout => {
            "The order of the blocks decides which jumps are needed. Cold blocks go last, out of the way, and a loop's \
             test goes after its body."
        }
        Pass::LineTables if settings.stops_at_every_line => {
            "The line table tells a debugger where to stop. In the old placement, that is wherever the line changes."
        }
        Pass::LineTables => {
            "The line table tells a debugger where to stop. Optimized code mixes its lines, so only key instructions get \
             a stop: those that assign, call, branch or return."
        }
        Pass::ValueNumbering => {
            "The same operation on the same operands gives the same result. This pass finds such repeats, and loads of \
             what is known already."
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
        let outcome = |did: &str, kinds: &[&str], noun, refusals: &[&str]| {
            format!(
                "The pass {did} {}, and left {} alone.",
                tally(kinds, noun),
                self.state.count(refusals)
            )
        };
        match pass {
            Pass::Mem2Reg | Pass::Mem2RegAgain => format!(
                "The program is in SSA form: {} and {} are gone, and it has {}.",
                tally(&["load-replaced"], "load"),
                tally(&["store-removed"], "store"),
                tally(&["phi-placed"], "phi"),
            ),
            Pass::Predicates | Pass::PredicatesAgain => format!(
                "The pass found {} and made {}. A copy computes nothing: it is only a name to hang a fact on.",
                tally(&["found"], "predicate"),
                tally(&["copy-made"], "copy"),
            ),
            Pass::Sccp | Pass::SccpAgain => self.solver_summary(),
            Pass::Specialize => format!(
                "Specialization weighed {} and made {}.",
                tally(&["candidate"], "candidate"),
                tally(&["cloned"], "clone")
            ),
            Pass::Rewrite | Pass::RewriteAgain => format!(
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
            Pass::SimplifyCfg | Pass::SimplifyCfgAgain => {
                format!(
                    "The clean-up removed {}.",
                    tally(&["unreachable-block", "blocks-merged", "block-bypassed"], "block")
                )
            }
            Pass::DeadCode => format!(
                "The sweep removed {} and {}.",
                tally(&["unused-instruction"], "instruction"),
                tally(&["unused-symbol"], "unused name"),
            ),
            Pass::SpecializeRanges => format!(
                "The pass made {}, and refused {}.",
                tally(&["cloned"], "clone"),
                tally(&["refused"], "call")
            ),
            Pass::Cold => outcome("marked as cold", &["cold"], "function", &["not-cold"]),
            Pass::Inline => outcome("inlined", &["inlined"], "call", &["rejected", "refused"]),
            Pass::CopyForwarding => outcome("removed", &["forwarded"], "copy", &["copy-kept"]),
            Pass::ValueNumbering => {
                format!("The pass removed {}.", tally(&["redundant"], "instruction"))
            }
            Pass::DeadStores => format!("The pass removed {}.", tally(&["store-removed"], "store")),
            Pass::SwitchToSelect => {
                outcome("replaced", &["selected", "flattened"], "branch", &["refused"])
            }
            Pass::SwitchToTable => outcome("replaced", &["tabulated"], "switch", &["refused"]),
            Pass::RelativeTables => outcome("shrank", &["made-relative"], "table", &["refused"]),
            Pass::BlockLayout => format!(
                "The pass moved {} and turned {}. This is the optimized program.",
                tally(&["moved-last"], "cold block"),
                tally(&["rotated"], "loop")
            ),
            Pass::LineTables => format!(
                "The line table has {}, and {} with none.",
                tally(&["stop"], "stop"),
                tally(&["no-stop"], "stretch")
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
