//! The classical dataflow analyses, which keep a fact for every variable at every block.
//!
//! | file | holds |
//! |---|---|
//! | `solver`, `worklist` | the one algorithm, and the orders in which it can visit |
//! | `problems`, `constants` | each analysis: a direction, a meet and a transfer function |
//! | `graph`, `set` | what those work on |
//! | `flow`, `actions` | a function as a textbook has it: blocks of statements on variables |

mod actions;
mod constants;
mod flow;
mod graph;
pub mod problems;
mod set;
mod solver;
mod worklist;

pub use self::actions::{Action, Actions, Operand};
pub use self::constants::{Constants, Flat, Propagation};
pub use self::flow::Flow;
pub use self::graph::{Direction, Graph, Node};
pub use self::problems::{GenKill, Meet, SetProblem};
pub use self::set::{Member, Set};
pub use self::solver::{Facts, Problem, Visit, solve};
pub use self::worklist::{Order, Turn, Worklist};

/// The most that a function's blocks times the members of its sets may be. Dense analyses are quadratic by nature.
pub const MAX_TABLE: usize = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Analysis {
    /// The variables that may be read before they are set again
    Liveness,
    /// The assignments whose values may still be there
    Reaching,
    /// The expressions that every path has computed
    Available,
    /// The expressions that every path will compute
    Busy,
    /// The variables that hold one constant, without SSA
    Constants,
    /// The blocks that every path goes through, and their frontiers
    Dominators,
}
