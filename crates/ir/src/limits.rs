//! The limits that depend on the host. The command runs on a large stack of its own, but a browser chooses the size of
//! the stack, and has less memory. docs/commands.md and docs/browser.md list them.

pub struct Limits {
    /// The nesting of blocks inside a Rung function's body.
    pub block_depth: usize,
    /// The operators in one Rung expression.
    pub operators: usize,
    /// The height of Rung's syntax tree, which covers all other nesting. It allows for either of the limits above.
    pub tree_height: usize,
    /// The recursion of Rung's checker. It protects lowering too, which recurses as deeply as checking does.
    pub checker_depth: usize,
    /// The events in a recording. Three million take about a gigabyte.
    pub events: usize,
    /// The steps of a running program. Each takes twelve bytes.
    pub steps_of_run: usize,
}

pub const LIMITS: Limits = if cfg!(target_family = "wasm") {
    Limits {
        block_depth: 100,
        operators: 250,
        tree_height: 600,
        checker_depth: 700,
        events: 500_000,
        steps_of_run: 2_000_000,
    }
} else {
    Limits {
        block_depth: 2000,
        operators: 5000,
        tree_height: 10_100,
        checker_depth: 12_000,
        events: 3_000_000,
        steps_of_run: 10_000_000,
    }
};
