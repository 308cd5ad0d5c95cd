//! Changing the edges of the control-flow graph, and keeping the phis in step.

use indexmap::IndexSet;
use phistep_ir::{Block, Constant, Inst, Instruction, Module, Place, Value};
use phistep_steps::{Log, Narrated};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::builder::Builder;

/// A phi with more entries loses them all at once, since one at a time would be quadratic.
const WIDE_PHI: usize = 64;

/// Ends a block in a new way, which has no edge that the old one lacked unless its target has no
/// phis. `event` is given the old terminator and the new.
pub fn replace_terminator<E: Narrated>(
    module: &mut Module,
    log: &mut Log,
    block: Block,
    data: Instruction,
    event: fn(Inst, Inst) -> E,
) {
    let old = module.terminator(block);
    let thinned = drop_phi_entries(module, log, block, &data.blocks);
    let new = log.edit(module).substitute(old, data);
    log.note(|| event(old, new));
    thinned.into_iter().for_each(|phi| _ = fold_phi(module, log, phi));
}

/// Ends a block with a jump to one of its successors. No phi is folded.
pub fn decide(module: &mut Module, log: &mut Log, block: Block, target: Block) {
    drop_phi_entries(module, log, block, &[target]);
    let old = module.terminator(block);
    let jump = Instruction::jump(target, module[old].span);
    log.edit(module).substitute(old, jump);
}

/// Takes the phi entries away that come from blocks which can never run. `dispose` then deals
/// with each block, and reports it.
///
/// As in LLVM, a phi is folded at the moment that it loses an entry, or not at all.
pub fn cut_off(
    module: &mut Module,
    log: &mut Log,
    blocks: &[Block],
    dispose: impl Fn(&mut Module, &mut Log, Block),
) {
    let going: FxHashSet<Block> = blocks.iter().copied().collect();
    let targets: IndexSet<Block, FxBuildHasher> =
        blocks.iter().flat_map(|&block| module.successors(block)).copied().collect();
    let is_wide =
        |target: &Block| module.phis(*target).any(|phi| module[phi].blocks.len() > WIDE_PHI);
    let (wide, narrow): (Vec<Block>, Vec<Block>) =
        targets.into_iter().filter(|it| !going.contains(it)).partition(is_wide);
    let wide: Vec<Inst> = wide.into_iter().flat_map(|target| module.phis(target)).collect();
    wide.iter()
        .for_each(|&phi| log.edit(module).retain_incoming(phi, |from| !going.contains(&from)));
    let narrow: FxHashSet<Block> = narrow.into_iter().collect();
    for &block in blocks {
        let targets = module.successors(block).iter().filter(|it| narrow.contains(it));
        let thinned: Vec<Inst> = targets.flat_map(|&target| module.phis(target)).collect();
        thinned.iter().for_each(|&phi| log.edit(module).retain_incoming(phi, |from| from != block));
        dispose(module, log, block);
        thinned.into_iter().for_each(|phi| _ = fold_phi(module, log, phi));
    }
    wide.into_iter().for_each(|phi| _ = fold_phi(module, log, phi));
}

/// Takes away a block's terminator, and its entries in phis, for the caller to end it anew.
pub fn open_up(module: &mut Module, log: &mut Log, block: Block) {
    drop_phi_entries(module, log, block, &[]);
    let terminator = module.terminator(block);
    log.edit(module).remove(terminator);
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

/// Leads the edges from `sources` to `target` through a new block, which stands just before that.
pub fn gather(builder: &mut Builder<'_>, sources: &[Block], target: Block, name: &str) -> Block {
    let Builder { module, log, names, .. } = builder;
    let (func, gathered) = (module.function_of(target), FxHashSet::from_iter(sources));
    let block = log.edit(module).create_block(func, names.fresh(name));
    log.edit(module).place_block(block, Some(target));
    for phi in module.phis(target).collect::<Vec<_>>() {
        let mut data = module[phi].clone();
        (data.operands, data.blocks) =
            module[phi].incoming().filter(|it| gathered.contains(&it.1)).unzip();
        let mut value = data.operands[0];
        if data.operands.iter().any(|&other| other != value) {
            data.name = names.like(&data.name);
            value = log.edit(module).insert(data, Place::End(block)).into();
        }
        log.edit(module).retain_incoming(phi, |from| !gathered.contains(&from));
        log.edit(module).add_incoming(phi, value, block);
    }
    let jump = Instruction::jump(target, module[module.terminator(sources[0])].span);
    log.edit(module).insert(jump, Place::End(block));
    for &source in sources {
        let terminator = module.terminator(source);
        log.edit(module).retarget(terminator, target, block);
    }
    block
}

/// The terminator of `old` has moved to `new`, which the phis after it must hear.
pub fn rename_source(module: &mut Module, log: &mut Log, old: Block, new: Block) {
    let targets: IndexSet<Block, FxBuildHasher> = module.successors(new).iter().copied().collect();
    for phi in targets.into_iter().flat_map(|target| module.phis(target)).collect::<Vec<_>>() {
        log.edit(module).retarget(phi, old, new);
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// All of the phi's entries are `value`.
    PhiFolded { phi: Inst, value: Value },
}
