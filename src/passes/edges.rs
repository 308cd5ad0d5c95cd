//! Taking edges and blocks out of the control-flow graph, and keeping the phis in step.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::events::Log;
use crate::events::rewrite::Event;
use crate::ir::{Block, Constant, Inst, Instruction, Module, Value};

/// Ends a block in a new way, which has no edge that the old one lacked unless its target has no
/// phis. `event` is given the old terminator and the new.
pub fn replace_terminator(
    module: &mut Module,
    log: &mut Log,
    block: Block,
    data: Instruction,
    event: fn(Inst, Inst) -> Event,
) {
    let old = module.terminator(block);
    let thinned = drop_phi_entries(module, log, block, &data.blocks);
    let new = log.edit(module).substitute(old, data);
    log.note(|| event(old, new));
    thinned.into_iter().for_each(|phi| _ = fold_phi(module, log, phi));
}

/// Removes blocks that nothing outside their number leads to.
pub fn remove_blocks(
    module: &mut Module,
    log: &mut Log,
    blocks: &[Block],
    event: fn(Block) -> Event,
) {
    let mut thinned = Vec::new();
    for &block in blocks {
        thinned.extend(drop_phi_entries(module, log, block, &[]));
        log.edit(module).remove_block(block);
        log.note(|| event(block));
    }
    thinned.into_iter().for_each(|phi| _ = fold_phi(module, log, phi));
}

/// Leaves the phis after `from` only with entries for the `kept` edges. Returns those that lost any.
fn drop_phi_entries(module: &mut Module, log: &mut Log, from: Block, kept: &[Block]) -> Vec<Inst> {
    let mut lost: FxHashMap<Block, isize> = FxHashMap::default();
    module.successors(from).iter().for_each(|&target| *lost.entry(target).or_default() += 1);
    kept.iter().for_each(|&target| *lost.entry(target).or_default() -= 1);
    let targets: IndexSet<Block, FxBuildHasher> =
        module.successors(from).iter().copied().filter(|it| lost[it] > 0).collect();
    let phis: Vec<Inst> = targets.iter().flat_map(|&target| module.phis(target)).collect();
    for &phi in &phis {
        let mut to_drop = lost[&module.block_of(phi)];
        log.edit(module).retain_incoming(phi, |block| {
            to_drop -= isize::from(block == from);
            block != from || to_drop < 0
        });
    }
    phis
}

/// Replaces a phi that has only one value to choose from. Says whether it did.
pub fn fold_phi(module: &mut Module, log: &mut Log, phi: Inst) -> bool {
    let mut values =
        module[phi].operands.iter().copied().filter(|&value| value != Value::from(phi));
    let first = values.next();
    if !module.contains_inst(phi) || values.any(|value| Some(value) != first) {
        return false;
    }
    let value = first.unwrap_or_else(|| module.literal(Constant::Poison(module[phi].ty)));
    log.edit(module).replace(phi, value);
    log.note(|| Event::PhiFolded { phi, value });
    true
}
