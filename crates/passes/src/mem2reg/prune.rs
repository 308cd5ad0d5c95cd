//! Finds which of a variable's possible phis would be read. Placing only those gives *pruned* SSA.
//!
//! The textbook way is liveness: walk back from each read, block by block. With many variables that
//! live long, that is quadratic. So here a read goes straight to the nearest store or phi above it in
//! the dominator tree. A phi that is found is needed, and reads the variable in turn, at the end of
//! each of its predecessors. Each phi is found once, so this ends.

use phistep_analysis::{Cfg, Dominators, Frontiers};
use phistep_ir::Block;
use rustc_hash::FxHashSet;

use super::Variable;

/// The blocks in which a phi for the variable would be read.
pub fn needed_phis(
    variable: &Variable,
    cfg: &Cfg,
    dominators: &Dominators,
    frontiers: &Frontiers,
) -> FxHashSet<Block> {
    let mut needed = FxHashSet::default();
    if variable.read_first_in.is_empty() {
        return needed;
    }
    let possible = frontiers.iterated(&variable.defined_in);
    if possible.is_empty() {
        return needed;
    }
    let storing: FxHashSet<Block> = variable.defined_in.iter().copied().collect();
    let nearest_definer = dominators.nearest_of(storing.union(&possible).copied());
    // The block whose phi the variable holds at the end of `block`, unless it holds a store's value.
    let phi_at_end = |block| nearest_definer(block).filter(|definer| !storing.contains(definer));

    let mut worklist = Vec::new();
    for &reader in &variable.read_first_in {
        if possible.contains(&reader) {
            worklist.push(reader);
        } else if let Some(parent) = dominators.parent(reader) {
            worklist.extend(phi_at_end(parent));
        }
    }
    while let Some(block) = worklist.pop() {
        if needed.insert(block) {
            for &predecessor in cfg.predecessors(block) {
                worklist.extend(phi_at_end(predecessor));
            }
        }
    }
    needed
}
