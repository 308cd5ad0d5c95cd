//! The classical dataflow analyses, which keep a fact for every variable at every block.
//!
//! | file | holds |
//! |---|---|
//! | `solver`, `worklist` | the iterative algorithm, and the orders in which it can visit blocks |
//! | `problems`, `constants` | each analysis: a direction, a meet and a transfer function |
//! | `graph`, `set` | the graphs and bit sets that the analyses work on |
//! | `flow`, `statements`, `actions` | a function as a textbook presents it: blocks of statements on variables |

mod actions;
mod constants;
mod flow;
mod graph;
pub mod problems;
mod set;
mod solver;
mod statements;
mod worklist;

pub use self::actions::{Action, Actions, Operand};
pub use self::constants::{Constants, Flat, Propagation};
pub use self::flow::Flow;
pub use self::graph::{Direction, Graph, Node};
pub use self::problems::{GenKill, Meet, SetProblem};
pub use self::set::{Member, Set};
pub use self::solver::{Facts, Problem, Visit, solve};
pub use self::statements::Statement;
pub use self::worklist::{Order, Turn, Worklist};

/// The limit on a function's number of blocks times the size of its sets. Dense analyses are quadratic by nature.
pub const MAX_TABLE: usize = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Analysis {
    /// The variables that may be read before they are assigned again
    Liveness,
    /// The definitions that reach a block without being overwritten
    Reaching,
    /// The expressions that every path has computed
    Available,
    /// The expressions that every path will compute
    Busy,
    /// The variables that hold a constant, found without SSA
    Constants,
    /// The blocks that every path goes through, and their dominance frontiers
    Dominators,
}
