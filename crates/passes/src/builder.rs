//! Emits new instructions in sequence, for the passes that expand one instruction into several.

use phistep_ir::{
    BinaryOp, Block, Call, CastOp, Comparison, Constant, Editor, Flags, Function, Inst,
    Instruction, Int, Linkage, Module, Name, Names, Op, Parameter, Place, Signature, Span, Type,
    Value, evaluate,
};
use phistep_steps::Log;

pub struct Builder<'a> {
    pub module: &'a mut Module,
    pub log: &'a mut Log,
    pub names: &'a mut Names,
    /// The insertion point: at the end of a block, or before an instruction.
    pub place: Place,
    pub span: Span,
}

impl Builder<'_> {
    /// Moves the insertion point before `inst`. New instructions get the source line of `inst`.
    pub fn go_before(&mut self, inst: Inst) {
        (self.place, self.span) = (Place::Before(inst), self.module[inst].span);
    }

    /// Moves the insertion point before a block's terminator.
    pub fn go_to_end(&mut self, block: Block) {
        self.go_before(self.module.terminator(block));
    }

    pub fn edit(&mut self) -> Editor<'_> {
        self.log.edit(self.module)
    }

    pub fn emit(
        &mut self,
        op: Op,
        ty: Type,
        operands: impl IntoIterator<Item = Value>,
        name: &str,
    ) -> Value {
        let name = if ty == Type::Void { Name::None } else { self.names.fresh(name) };
        let data = Instruction::new(op, ty, operands, self.span).named(name);
        self.log.edit(self.module).insert(data, self.place).into()
    }

    pub fn load(&mut self, ty: Type, address: Value, name: &str) -> Inst {
        let load = Instruction::new(Op::Load(Box::default()), ty, [address], self.span);
        self.log.edit(self.module).insert(load.named(self.names.fresh(name)), self.place)
    }

    pub fn store(&mut self, value: Value, address: Value) -> Inst {
        let store =
            Instruction::new(Op::Store(Box::default()), Type::Void, [value, address], self.span);
        self.log.edit(self.module).insert(store, self.place)
    }

    /// Emits `address + bytes`.
    pub fn offset(&mut self, address: Value, bytes: i64, name: Name) -> Inst {
        let op = Op::ElementPointer(Type::I8, Flags::new());
        let bytes = self.int(Int::wrapping(64, bytes));
        let data = Instruction::new(op, Type::Ptr, [address, bytes], self.span).named(name);
        self.log.edit(self.module).insert(data, self.place)
    }

    /// Like [`offset`](Self::offset), but emits nothing if `bytes` is 0.
    pub fn address(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let name = self.names.fresh("address");
        self.offset(pointer, bytes, name).into()
    }

    pub fn int(&mut self, int: Int) -> Value {
        self.module.literal(Constant::Int(int))
    }

    /// Emits an operation with a constant right operand, unless that operand has no effect, as in `x - 0`.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Int, name: &str) -> Value {
        if evaluate::is_neutral(op, right) {
            return left;
        }
        let right = self.int(right);
        self.combine(op, left, right, name)
    }

    /// Like [`binary`](Self::binary), for any operands. The operation is folded if constants decide its result.
    pub fn arithmetic(&mut self, op: BinaryOp, left: Value, right: Value, name: &str) -> Value {
        match (self.module.int_of(left), self.module.int_of(right)) {
            (Some(left), Some(right)) if let Some(int) = evaluate::binary(op, left, right) => {
                self.int(int)
            }
            (one, other) if let Some(constant) = evaluate::absorb(op, one, other) => {
                self.module.literal(constant)
            }
            (_, Some(right)) => self.binary(op, left, right, name),
            (Some(left), _) if op.is_commutative() => self.binary(op, right, left, name),
            _ => self.combine(op, left, right, name),
        }
    }

    pub fn combine(&mut self, op: BinaryOp, left: Value, right: Value, name: &str) -> Value {
        self.emit(Op::Binary(op, Flags::new()), self.module.type_of(left), [left, right], name)
    }

    pub fn compare(&mut self, test: Comparison, left: Value, right: Int, name: &str) -> Value {
        let right = self.int(right);
        self.emit(Op::Compare(test), Type::BOOL, [left, right], name)
    }

    pub fn select(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
        name: &str,
    ) -> Value {
        self.emit(Op::Select, self.module.type_of(if_true), [condition, if_true, if_false], name)
    }

    /// Compares two values. This function and the next two fold their result if constants decide it.
    pub fn test(&mut self, test: Comparison, left: Value, right: Value, name: &str) -> Value {
        match (self.module.int_of(left), self.module.int_of(right)) {
            (Some(left), Some(right)) => {
                self.int(Int::from_bool(evaluate::compare(test, left, right)))
            }
            _ => self.emit(Op::Compare(test), Type::BOOL, [left, right], name),
        }
    }

    pub fn choose(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
        name: &str,
    ) -> Value {
        match self.module.int_of(condition) {
            Some(known) if known.is_zero() => if_false,
            Some(_) => if_true,
            None => self.select(condition, if_true, if_false, name),
        }
    }

    /// Truncates or zero-extends an integer.
    pub fn resize_unsigned(&mut self, value: Value, width: u8) -> Value {
        match self.module.int_of(value) {
            Some(int) => self.int(Int::new(width, int.unsigned())),
            None => self.resize(value, width, (CastOp::ZExt, Flags::new()), "resized"),
        }
    }

    /// Converts a pointer to its address, and leaves an integer as it is.
    pub fn as_integer(&mut self, value: Value) -> Value {
        if self.module.type_of(value) != Type::Ptr {
            return value;
        }
        self.emit(Op::Cast(CastOp::PtrToInt, Flags::new()), Type::I64, [value], "address")
    }

    /// Truncates an integer to `width` bits, or extends it with the given cast.
    pub fn resize(&mut self, value: Value, width: u8, widen: (CastOp, Flags), name: &str) -> Value {
        let op = match self.module.type_of(value).bits().cmp(&width) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Less => Op::Cast(widen.0, widen.1),
            std::cmp::Ordering::Greater => Op::Cast(CastOp::Trunc, Flags::new()),
        };
        self.emit(op, Type::Int(width), [value], name)
    }

    /// Calls an `llvm.*` function, and declares it first if necessary.
    pub fn intrinsic(
        &mut self,
        callee: &str,
        result: Type,
        arguments: &[Value],
        name: &str,
    ) -> Value {
        let params = arguments.iter().map(|&it| self.module.type_of(it)).collect();
        let signature = Signature { result, params, variadic: false };
        let func = self.module.function_named(callee).unwrap_or_else(|| {
            let declaration =
                Function::new(Name::text(callee), Linkage::External, signature.clone(), Span::NONE);
            self.log.edit(self.module).add_function(declaration, Parameter::unnamed(&signature))
        });

        let operands = arguments.iter().copied().chain([func.into()]);
        self.emit(Op::Call(Call::plain(signature).into()), result, operands, name)
    }

    /// Creates a block, and places it directly after `previous`.
    pub fn block_after(&mut self, previous: Block, name: &str) -> Block {
        let (func, next) = (self.module.function_of(previous), self.module.next_block(previous));
        let mut editor = self.log.edit(self.module);
        let block = editor.create_block(func, self.names.fresh(name));
        editor.place_block(block, next);
        block
    }

    pub fn jump(&mut self, target: Block) {
        self.log.edit(self.module).insert(Instruction::jump(target, self.span), self.place);
    }

    pub fn branch(&mut self, condition: Value, targets: [Block; 2]) {
        let data =
            Instruction::new(Op::Branch, Type::Void, [condition], self.span).with_blocks(targets);
        self.log.edit(self.module).insert(data, self.place);
    }
}
