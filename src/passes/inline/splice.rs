//! Copies a callee's body to where a call stands.
//!
//! The arguments take the place of the parameters, and each return becomes a jump to what followed
//! the call. Blocks that the arguments rule out are not copied at all.

use rustc_hash::FxHashMap;

use crate::analysis::inline_cost::Estimate;
use crate::events::Log;
use crate::ir::{
    Block, Constant, Func, Inst, Instruction, Int, Module, Names, Op, Place, Type, Value,
};
use crate::passes::builder::Builder;

/// Returns the copied calls that were indirect, and are not any more.
pub fn body_into(
    module: &mut Module,
    log: &mut Log,
    names: &mut Names,
    call: Inst,
    callee: Func,
    plan: &Estimate,
) -> Vec<Inst> {
    let (home, span, entry) = (module.block_of(call), module[call].span, module.entry(callee));
    let top = Place::Start(module.entry(module.function_of(home)));
    let builder = Builder { module, log, names, place: Place::Before(call), span };
    let mut copier = Copier {
        builder,
        top,
        values: FxHashMap::default(),
        blocks: FxHashMap::from_iter([(entry, home)]),
    };
    copier.pass_arguments(call, callee);
    let is_one_block =
        copier.builder.module[copier.builder.module.terminator(entry)].op == Op::Return;
    let rest = (!is_one_block).then(|| copier.make_blocks(call, callee, plan));

    let (mut results, mut phis, mut now_direct) = (Vec::new(), Vec::new(), Vec::new());
    for &block in &plan.blocks {
        let here = copier.blocks[&block];
        copier.builder.place = if is_one_block { Place::Before(call) } else { Place::End(here) };
        for old in copier.builder.module.insts(block).collect::<Vec<_>>() {
            let data = copier.builder.module[old].clone();
            copier.builder.span = data.span;
            match data.op {
                Op::Return => {
                    results.extend(data.operands.first().map(|&value| (copier.value(value), here)));
                    rest.into_iter().for_each(|rest| copier.builder.jump(rest));
                }
                Op::Branch | Op::Switch(_) if let Some(target) = plan.decided.get(&block) => {
                    copier.builder.jump(copier.blocks[target])
                }
                Op::Phi => phis.push((
                    old,
                    copier.copy(old, Instruction::new(Op::Phi, data.ty, [], data.span)),
                )),
                _ => {
                    let was_indirect = data.callee().is_some_and(Value::is_local);
                    let new = copier.copy(old, data);
                    now_direct.extend(was_indirect.then_some(new));
                }
            }
        }
    }
    phis.into_iter().for_each(|(old, new)| copier.fill_phi(old, new, plan));
    copier.replace_call(call, rest, &results);
    now_direct
}

struct Copier<'a> {
    builder: Builder<'a>,
    /// Where the caller's locals are made.
    top: Place,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Copier<'_> {
    fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    fn pass_arguments(&mut self, call: Inst, callee: Func) {
        let builder = &mut self.builder;
        for (position, param) in builder.module.params(callee).to_vec().into_iter().enumerate() {
            let (mut argument, attributes) =
                (builder.module[call].operands[position], builder.module[param].attributes.clone());
            // The call would have copied this memory, so the caller does it now.
            if let Some(ty) = attributes.by_value {
                builder.place = self.top;
                let copy = builder.emit(
                    Op::Alloca { ty, alignment: attributes.alignment },
                    Type::Ptr,
                    [],
                    "argument",
                );
                let arguments = [
                    copy,
                    argument,
                    builder.int(Int::new(64, builder.module.types().size(ty))),
                    builder.int(Int::from_bool(false)),
                ];
                builder.place = Place::Before(call);
                builder.intrinsic("llvm.memcpy.p0.p0.i64", Type::Void, &arguments, "");
                argument = copy;
            }
            self.values.insert(param.into(), argument);
        }
    }

    /// Returns the block to which all that followed the call has moved.
    fn make_blocks(&mut self, call: Inst, callee: Func, plan: &Estimate) -> Block {
        let home = self.builder.module.block_of(call);
        let rest = self
            .builder
            .block_after(home, &format!("{}.return", self.builder.module[callee].name.as_text()));
        let Builder { module, log, names, .. } = &mut self.builder;
        while let Some(inst) = module.next_inst(call) {
            log.edit(module).relocate(inst, Place::End(rest));
        }
        crate::passes::edges::rename_source(module, log, home, rest);
        for old in
            module.blocks(callee).skip(1).filter(|it| plan.blocks.contains(it)).collect::<Vec<_>>()
        {
            let (func, name) = (module.function_of(home), names.like(module.block_name(old)));
            let new = log.edit(module).create_block(func, name);
            log.edit(module).place_block(new, Some(rest));
            self.blocks.insert(old, new);
        }
        rest
    }

    fn copy(&mut self, old: Inst, mut data: Instruction) -> Inst {
        data.operands.iter_mut().for_each(|operand| *operand = self.value(*operand));
        data.blocks.iter_mut().for_each(|block| *block = self.blocks[block]);
        let Builder { module, log, names, place, .. } = &mut self.builder;
        let place = if let Op::Alloca { .. } = data.op { self.top } else { *place };
        let data = data.named(names.like(&module[old].name));
        let new = log.edit(module).insert(data, place);
        self.values.insert(old.into(), new.into());
        new
    }

    /// Its entries may come from blocks that are copied after it.
    fn fill_phi(&mut self, old: Inst, new: Inst, plan: &Estimate) {
        let (block, mut entries) = (self.builder.module.block_of(old), Vec::new());
        for (value, from) in
            self.builder.module[old].incoming().filter(|it| plan.blocks.contains(&it.1))
        {
            let entry = (self.value(value), self.blocks[&from]);
            // Of a decided branch's edges, just one is left.
            if plan
                .decided
                .get(&from)
                .is_none_or(|&target| target == block && !entries.contains(&entry))
            {
                entries.push(entry);
            }
        }
        self.builder
            .log
            .edit(self.builder.module)
            .update(new, |data| (data.operands, data.blocks) = entries.into_iter().unzip());
    }

    fn replace_call(self, call: Inst, rest: Option<Block>, results: &[(Value, Block)]) {
        let Builder { module, log, names, .. } = self.builder;
        let Instruction { ty, span, ref name, .. } = module[call];
        let result = match (results, rest) {
            _ if ty == Type::Void => return log.edit(module).remove(call),
            (&[(only, _)], _) => only,
            ([_, ..], Some(rest)) => {
                let phi = Instruction::new(Op::Phi, ty, results.iter().map(|it| it.0), span)
                    .named(names.like(name));
                log.edit(module)
                    .insert(phi.with_blocks(results.iter().map(|it| it.1)), Place::Start(rest))
                    .into()
            }
            _ => module.literal(Constant::Poison(ty)),
        };
        log.edit(module).replace(call, result);
    }
}
