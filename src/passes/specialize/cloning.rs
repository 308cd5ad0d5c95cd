//! Copies a function.

use rustc_hash::FxHashMap;

use crate::events::Log;
use crate::ir::{Block, Func, Function, Inst, Linkage, Module, Name, Place, Use, Value};
use crate::passes::predicates::Predicates;

/// The clone keeps every parameter, and loses the predicate copies. LLVM does not make those
/// again, so a clone can know less than its original did.
pub fn clone_function(
    module: &mut Module,
    predicates: &Predicates,
    log: &mut Log,
    original: Func,
    name: Name,
) -> Func {
    let heading = Function { name, linkage: Linkage::Internal, ..module[original].clone() };
    let params = module.params(original).iter().map(|&param| module[param].clone()).collect();
    let clone = log.edit(module).add_function(heading, params);
    let pairs = module.params(original).iter().zip(module.params(clone));
    let mut values: FxHashMap<Value, Value> =
        pairs.map(|(&old, &new)| (old.into(), new.into())).collect();

    let old_blocks: Vec<Block> = module.blocks(original).collect();
    let mut blocks = FxHashMap::default();
    for &old in &old_blocks {
        let name = module.block_name(old).clone();
        let new = log.edit(module).create_block(clone, name);
        log.edit(module).append_block(new);
        blocks.insert(old, new);
    }
    // The steps below are LLVM's, in its order, because they decide the order of the use lists.
    let mut made: Vec<(Inst, bool)> = Vec::new();
    for old in old_blocks
        .into_iter()
        .flat_map(|block| predicates.in_llvm_order(module, block))
        .collect::<Vec<_>>()
    {
        let data =
            module[old].clone().with_blocks(module[old].blocks.iter().map(|block| blocks[block]));
        let place = Place::End(blocks[&module.block_of(old)]);
        let new = log.edit(module).insert(data, place);
        values.insert(old.into(), new.into());
        made.push((new, module.is_copy(old)));
    }
    for &(inst, _) in &made {
        for slot in 0..module[inst].operands.len() {
            if let Some(&new) = values.get(&module[inst].operands[slot]) {
                log.edit(module).set_operand(Use::new(inst, slot), new);
            }
        }
    }
    for (copy, _) in made.into_iter().filter(|&(_, is_copy)| is_copy) {
        let operand = module[copy].operands[0];
        log.edit(module).replace(copy, operand);
    }
    clone
}
