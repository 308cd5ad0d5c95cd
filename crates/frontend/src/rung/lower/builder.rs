//! Builds one function, block by block.

use phistep_ir::ids::Arena;
use phistep_ir::{
    Block, CastOp, Constant, Flags, Func, Function, Inst, Instruction, Linkage, Name, Names, Op,
    Place, Signature, Span, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use super::control::Loop;
use super::events::{Construct, Event, Jump, Purpose, Step, Stored};
use crate::rung::typed::{self, Expr, Kind, Local, LocalId, Passing, Ty};

/// Control never reaches the end of the code just lowered, so the code after it is unreachable and is left out.
pub struct Diverged;

pub type Lowered<T> = Result<T, Diverged>;

pub struct Builder<'a, 'p> {
    pub(super) shared: &'a mut Lowering<'p>,
    pub(super) locals: &'a Arena<LocalId, Local>,
    pub(super) addresses: FxHashMap<LocalId, Value>,
    /// The length of each parameter that is a slice (an array of any length).
    pub(super) lengths: FxHashMap<LocalId, Value>,
    pub(super) loops: Vec<Loop>,
    func: Func,
    names: Names,
    current: Block,
    last_slot: Option<Inst>,
    /// The instruction that was emitted last.
    latest: Option<Inst>,
    targeted: FxHashSet<Block>,
}

impl<'a, 'p> Builder<'a, 'p> {
    fn new(shared: &'a mut Lowering<'p>, func: Func, locals: &'a Arena<LocalId, Local>) -> Self {
        let mut names = Names::in_function(&shared.module, func);
        let current = shared.edit().create_block(func, names.fresh("entry"));
        shared.edit().append_block(current);
        let (addresses, lengths, loops, targeted) = Default::default();
        Builder {
            shared,
            locals,
            addresses,
            lengths,
            loops,
            func,
            names,
            current,
            last_slot: None,
            latest: None,
            targeted,
        }
    }

    pub(super) fn define(shared: &'a mut Lowering<'p>, function: &'a typed::Function) {
        let func = shared.functions[&function.id];
        let params: Vec<Value> =
            shared.module.params(func).iter().map(|&param| param.into()).collect();
        let mut builder = Builder::new(shared, func, &function.locals);
        builder.note(Step::Function(func), builder.shared.module[func].span);
        let mut position = usize::from(function.ty.result.is_aggregate());
        for ((id, local), (passing, ty)) in function.locals.iter().zip(&function.ty.params) {
            let mut address = params[position];
            if *passing == Passing::ByValue && !ty.is_aggregate() {
                address = builder.slot(&local.name, ty, Purpose::Parameter, local.span);
                builder.store(params[position], address, Stored::Parameter, local.span);
            } else if let Ty::Slice(_) = ty {
                position += 1;
                builder.lengths.insert(id, params[position]);
            }
            builder.addresses.insert(id, address);
            position += 1;
        }
        let end = match &function.body.kind {
            Kind::Block { tail: Some(tail), .. } if tail.ty != Ty::Nothing => tail.span,
            _ => function.body.span.last_byte(),
        };
        builder.lower_return(Some(&function.body), end);
    }

    /// Defines C's `main` as a call of Rung's `main`.
    pub(super) fn wrap_main(shared: &'a mut Lowering<'p>, main: &'a typed::Function) {
        let (inner, span) = (shared.functions[&main.id], shared.program.names[main.id].1);
        let signature = Signature { result: Type::I32, params: Vec::new(), variadic: false };
        let declaration = Function::new(Name::text("main"), Linkage::External, signature, span);
        let func = shared.edit().add_function(declaration, Vec::new());
        let mut builder = Builder::new(shared, func, &main.locals);
        let status = builder.call_function(inner, [], "result", span);
        builder.note_latest(Step::Wrapper, span);
        builder.emit_return(Some(status).filter(|_| main.ty.result == Ty::Int), span);
    }

    /// Returns from the function.
    pub(super) fn lower_return(&mut self, value: Option<&Expr>, span: Span) -> Diverged {
        let result = match value {
            Some(value) if value.ty.is_aggregate() => {
                let destination = self.shared.module.params(self.func)[0];
                self.fill(value, destination.into()).map(|()| None)
            }
            Some(value) if value.ty == Ty::Nothing => self.run(value).map(|()| None),
            Some(value) => self.value(value, None).map(Some),
            None => Ok(None),
        };
        result.map_or(Diverged, |result| self.emit_return(result, span))
    }

    fn emit_return(&mut self, mut result: Option<Value>, span: Span) -> Diverged {
        if self.shared.module[self.func].signature.result == Type::I32 {
            result = Some(match result {
                Some(int) => {
                    let truncate = Op::Cast(CastOp::Trunc, Flags::new());
                    self.emit(truncate, Type::I32, [int], "status", span)
                }
                None => self.shared.module.literal(Constant::int(32, 0)),
            });
        }
        self.terminate(Op::Return, result, [], span);
        self.note_latest(Step::Return, span);
        Diverged
    }

    /// Reports a step. The instructions that have been emitted since the last one belong to it.
    pub(super) fn note(&mut self, step: Step, span: Span) {
        self.shared.log.note(|| Event { step, span });
    }

    /// Reports a step about the instruction that was emitted last.
    pub(super) fn note_latest(&mut self, step: impl FnOnce(Inst) -> Step, span: Span) {
        self.note(step(self.latest()), span);
    }

    pub(super) fn latest(&self) -> Inst {
        self.latest.expect("an instruction has been emitted")
    }

    pub(super) fn note_blocks(&mut self, construct: Construct, blocks: &[Block], span: Span) {
        self.shared.log.note(|| Event { step: Step::Blocks(construct, blocks.into()), span });
    }

    fn insert(&mut self, data: Instruction, place: Place) -> Inst {
        *self.latest.insert(self.shared.edit().insert(data, place))
    }

    pub(super) fn int(&mut self, number: i64) -> Value {
        self.shared.module.literal(Constant::int(64, number))
    }

    pub(super) fn emit(
        &mut self,
        op: Op,
        ty: Type,
        operands: impl IntoIterator<Item = Value>,
        name: &str,
        span: Span,
    ) -> Value {
        let name = if ty == Type::Void { Name::None } else { self.names.fresh(name) };
        let data = Instruction::new(op, ty, operands, span).named(name);
        self.insert(data, Place::End(self.current)).into()
    }

    /// Allocates a stack slot. All slots are allocated in the entry block, so that each is allocated only once.
    pub(super) fn slot(&mut self, name: &str, ty: &Ty, purpose: Purpose, span: Span) -> Value {
        let name =
            self.names.fresh(&if ty.is_aggregate() { name.into() } else { format!("{name}.addr") });
        let op = Op::Alloca { ty: self.shared.ty(ty), alignment: None };
        let place =
            self.last_slot.map_or(Place::Start(self.shared.module.entry(self.func)), Place::After);
        let data = Instruction::new(op, Type::Ptr, [], span).named(name);
        let slot = self.insert(data, place);
        self.last_slot = Some(slot);
        self.note(Step::Slot(slot, purpose), span);
        slot.into()
    }

    pub(super) fn block(&mut self, name: &str) -> Block {
        self.shared.edit().create_block(self.func, self.names.fresh(name))
    }

    /// Continues emitting code in `block`, unless it has no predecessors.
    pub(super) fn resume(&mut self, block: Block) -> Lowered<()> {
        if !self.targeted.contains(&block) {
            self.note(Step::Unreachable(block), Span::NONE);
            return Err(Diverged);
        }
        self.shared.edit().append_block(block);
        self.current = block;
        Ok(())
    }

    pub(super) fn terminate(
        &mut self,
        op: Op,
        operand: Option<Value>,
        targets: impl IntoIterator<Item = Block>,
        span: Span,
    ) -> Diverged {
        let data = Instruction::new(op, Type::Void, operand, span).with_blocks(targets);
        self.targeted.extend(&data.blocks);
        self.insert(data, Place::End(self.current));
        Diverged
    }

    pub(super) fn jump(&mut self, target: Block, why: Jump, span: Span) -> Diverged {
        self.terminate(Op::Jump, None, [target], span);
        self.note_latest(|jump| Step::Jump(jump, why), span);
        Diverged
    }

    pub(super) fn branch(
        &mut self,
        condition: Value,
        if_true: Block,
        if_false: Block,
        span: Span,
    ) -> Diverged {
        self.terminate(Op::Branch, Some(condition), [if_true, if_false], span)
    }
}
