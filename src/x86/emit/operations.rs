//! The x86 instructions for each operation that computes a value or reaches memory.

use super::operands::suffix;
use super::{Writer, asm};
use crate::ir::{BinaryOp, Comparison, FloatComparison, FloatOp, Type};
use crate::machine::Register::{R11, Rax, Rcx, Xmm14, Xmm15};
use crate::machine::{Class, MachineInst, Operand, Operation, Register, Size, Temp, Test};

impl Writer<'_> {
    /// Writes an operation that has one result, and returns the register that it left that in.
    pub(super) fn compute(&mut self, inst: &MachineInst, result: Temp) -> Register {
        let inputs = &inst.inputs[..];
        let target = self.target(result, Class::General);
        match inst.op {
            Operation::Arithmetic(op, size)
                if let (true, Operand::Immediate(count)) = (op.is_shift(), inputs[1]) =>
            {
                let bytes = size.bytes();
                self.load(inputs[0], target);
                self.shift(op, &format!("${}", count & (8 * bytes as i64 - 1)), bytes, target);
                target
            }
            Operation::Arithmetic(op, size) => self.arithmetic(op, size, inputs, target),
            Operation::Extend { signed, from } => self.extend(inputs[0], signed, from, target),
            Operation::Load(ty) => {
                self.load_memory(ty, inputs[0], self.target(result, Class::of(ty)))
            }
            Operation::Set(test) => {
                let test = self.compare(test, inputs);
                asm!(self, "set{} %al", condition_code(test));
                asm!(self, "movzbl %al, {}", target.part(4));
                target
            }
            Operation::Select(test) => {
                let test = self.compare(test, inputs);
                let target = if self.register_of(inputs[2]) == Some(target) { Rax } else { target };
                self.load(inputs[3], target);
                asm!(
                    self,
                    "cmov{}q {}, %{target}",
                    condition_code(test),
                    self.readable(inputs[2], 8, R11)
                );
                target
            }
            Operation::FloatArithmetic(op, ty) => {
                self.float_arithmetic(op, ty, inputs, self.target(result, Class::Float))
            }
            Operation::Convert { from, to } => {
                self.convert(from, to, inputs[0], self.target(result, Class::of(to)))
            }
            Operation::SaveStack => {
                asm!(self, "movq %rsp, %{target}");
                target
            }
            // The loader leaves each variable's distance from the thread's own memory in a table.
            Operation::ThreadLocal(symbol) => {
                asm!(self, "movq %fs:0, %{target}");
                asm!(self, "addq {}@GOTTPOFF(%rip), %{target}", self.symbols.name(symbol));
                target
            }
            Operation::GrowStack { alignment } => {
                let alignment = alignment.max(self.code.outgoing_alignment.unwrap_or(1));
                // The room for outgoing arguments moves down, to stay at the bottom.
                let outgoing = self.code.outgoing_bytes.next_multiple_of(alignment);
                asm!(self, "subq {}, %rsp", self.source(inputs[0], 8, Rax));
                asm!(self, "andq $-{alignment}, %rsp");
                asm!(self, "movq %rsp, %{target}");
                asm!(self, "subq ${outgoing}, %rsp");
                target
            }
            _ => unreachable!("{:?} is written elsewhere", inst.op),
        }
    }

    /// Writes an operation whose [constraints](MachineInst::constraints) say where its operands are.
    pub(super) fn in_fixed_registers(&mut self, inst: &MachineInst) {
        let inputs = &inst.inputs[..];
        match inst.op {
            Operation::Arithmetic(op, size) if op.is_division() => self.divide(op, size, inputs[1]),
            Operation::Arithmetic(op, size) => self.shift(op, "%cl", size.bytes(), Rax),
            Operation::MultiplyHigh { signed } => {
                let name = if signed { "imulq" } else { "mulq" };
                asm!(self, "{name} {}", self.readable(inputs[1], 8, R11))
            }
            Operation::Exchange(ty) => asm!(self, "xchg {}, (%r11)", Rax.part(ty.stored_bytes())),
            Operation::ExchangeAdd(ty) => {
                asm!(self, "lock xadd {}, (%r11)", Rax.part(ty.stored_bytes()))
            }
            Operation::CompareExchange(ty) => {
                asm!(self, "lock cmpxchg {}, (%r11)", Rcx.part(ty.stored_bytes()))
            }
            Operation::FloatSet(test, ty) => self.float_test(test, ty, inputs),
            _ => unreachable!("{:?} has no constraints", inst.op),
        }
    }

    /// x86 overwrites the left operand, so that is first moved to where the result goes.
    fn arithmetic(
        &mut self,
        op: BinaryOp,
        size: Size,
        inputs: &[Operand],
        mut target: Register,
    ) -> Register {
        let (mut left, mut right, bytes) = (inputs[0], inputs[1], size.bytes());
        if op.is_commutative()
            && (self.register_of(right) == Some(target) || matches!(left, Operand::Immediate(_)))
        {
            (left, right) = (right, left);
        }
        if self.register_of(right) == Some(target) && left != right {
            target = Rax;
        }
        let elsewhere =
            self.register_of(left).filter(|&it| it != target && it.class() == Class::General);
        if let (BinaryOp::Add, Some(base), Some(number)) =
            (op, elsewhere, Self::immediate(right, bytes))
        {
            asm!(self, "lea{} {number}(%{base}), {}", suffix(bytes), target.part(bytes));
            return target;
        }
        self.load(left, target);
        let name = if op == BinaryOp::Mul { "imul".into() } else { op.to_string() };
        asm!(
            self,
            "{name}{} {}, {}",
            suffix(bytes),
            self.source(right, bytes, R11),
            target.part(bytes)
        );
        target
    }

    fn shift(&mut self, op: BinaryOp, count: &str, bytes: usize, register: Register) {
        let name = match op {
            BinaryOp::Shl => "shl",
            BinaryOp::LShr => "shr",
            _ => "sar",
        };
        asm!(self, "{name}{} {count}, {}", suffix(bytes), register.part(bytes));
    }

    /// The divisor is moved first, since it may be in `rdx`.
    fn divide(&mut self, op: BinaryOp, size: Size, divisor: Operand) {
        let bytes = size.bytes();
        self.load(divisor, R11);
        let (widen, name) = match (op, size) {
            (BinaryOp::UDiv | BinaryOp::URem, _) => ("xorl %edx, %edx", "div"),
            (_, Size::Bits32) => ("cltd", "idiv"),
            (_, Size::Bits64) => ("cqto", "idiv"),
        };
        self.line(widen);
        asm!(self, "{name}{} {}", suffix(bytes), R11.part(bytes));
    }

    fn extend(&mut self, value: Operand, signed: bool, from: u8, target: Register) -> Register {
        if let 8 | 16 | 32 = from {
            let bytes = usize::from(from / 8);
            let source = self.readable(value, bytes, Rax);
            self.widen(&source, bytes, signed, target);
        } else if from < 32 && !signed {
            self.load(value, target);
            asm!(self, "andl ${}, {}", (1_u32 << from) - 1, target.part(4));
        } else {
            self.load(value, target);
            asm!(self, "shlq ${}, %{target}", 64 - from);
            asm!(self, "{} ${}, %{target}", if signed { "sarq" } else { "shrq" }, 64 - from);
        }
        target
    }

    /// Writing the low half of a register clears the high half.
    fn widen(&mut self, source: &str, bytes: usize, signed: bool, target: Register) {
        match (bytes, signed) {
            (8, _) => asm!(self, "movq {source}, %{target}"),
            (_, true) => asm!(self, "movs{}q {source}, %{target}", suffix(bytes)),
            (4, false) => asm!(self, "movl {source}, {}", target.part(4)),
            (_, false) => asm!(self, "movz{}l {source}, {}", suffix(bytes), target.part(4)),
        }
    }

    fn reach(&mut self, address: Operand) -> String {
        let Operand::Address(address) = address else {
            unreachable!("a load or store is given an address")
        };
        self.memory(address)
    }

    fn load_memory(&mut self, ty: Type, address: Operand, target: Register) -> Register {
        let memory = self.reach(address);
        if ty.is_float() {
            asm!(self, "mov{} {memory}, %{target}", precision(ty));
        } else {
            self.widen(&memory, ty.stored_bytes(), false, target);
        }
        target
    }

    pub(super) fn store_memory(&mut self, ty: Type, address: Operand, value: Operand) {
        let bytes = ty.stored_bytes();
        if let Some(register) =
            self.register_of(value).filter(|it| it.class() == Class::Float && ty.is_float())
        {
            return asm!(self, "mov{} %{register}, {}", precision(ty), self.reach(address));
        }
        // Working out one address can need `r11`, so the other waits in a register of its own.
        let waiting = matches!(value, Operand::Address(_)).then(|| self.load(value, Xmm15));
        let memory = self.reach(address);
        let source = match (Self::immediate(value, bytes), waiting) {
            (Some(number), _) => format!("${number}"),
            (None, Some(())) => {
                return asm!(self, "mov{} %xmm15, {memory}", if bytes == 8 { 'q' } else { 'd' });
            }
            (None, None) => self.in_register(value, Rax).part(bytes),
        };
        asm!(self, "mov{} {source}, {memory}", suffix(bytes));
    }

    /// Sets the flags, and returns what to test them for.
    pub(super) fn compare(&mut self, Test(mut test, size): Test, inputs: &[Operand]) -> Comparison {
        let (mut left, mut right, bytes) = (inputs[0], inputs[1], size.bytes());
        if matches!(left, Operand::Immediate(_)) {
            (left, right, test) = (right, left, test.mirrored());
        }
        let left = self.in_register(left, Rax).part(bytes);
        asm!(self, "cmp{} {}, {left}", suffix(bytes), self.source(right, bytes, R11));
        test
    }

    fn float_arithmetic(
        &mut self,
        op: FloatOp,
        ty: Type,
        inputs: &[Operand],
        target: Register,
    ) -> Register {
        let target = if self.register_of(inputs[1]) == Some(target) { Xmm15 } else { target };
        self.load(inputs[0], target);
        asm!(
            self,
            "{}{} {}, %{target}",
            &op.to_string()[1..],
            precision(ty),
            self.readable(inputs[1], 8, Xmm14)
        );
        target
    }

    /// SSE has a test for each comparison or its mirror image, but for "less or greater" and its
    /// opposite, which need two.
    fn float_test(&mut self, test: FloatComparison, ty: Type, inputs: &[Operand]) {
        use FloatComparison::*;
        let (name, mirrored, second) = match test {
            False | True => return self.load(Operand::Immediate((test == True).into()), Rax),
            Oeq => ("eq", false, None),
            Une => ("neq", false, None),
            Ord => ("ord", false, None),
            Uno => ("unord", false, None),
            Olt | Ogt => ("lt", test == Ogt, None),
            Ole | Oge => ("le", test == Oge, None),
            Uge | Ule => ("nlt", test == Ule, None),
            Ugt | Ult => ("nle", test == Ult, None),
            One => ("neq", false, Some(("ord", "and"))),
            Ueq => ("eq", false, Some(("unord", "or"))),
        };
        let (left, right) = if mirrored { (inputs[1], inputs[0]) } else { (inputs[0], inputs[1]) };
        for (name, combine) in [(name, "mov")].into_iter().chain(second) {
            self.load(left, Xmm15);
            asm!(self, "cmp{name}{} {}, %xmm15", precision(ty), self.readable(right, 8, Xmm14));
            asm!(self, "movd %xmm15, %r11d");
            asm!(self, "{combine}l %r11d, %eax");
        }
        asm!(self, "andl $1, %eax");
    }

    fn convert(&mut self, from: Type, to: Type, value: Operand, target: Register) -> Register {
        let source = self.readable(value, 8, if from.is_float() { Xmm14 } else { Rax });
        match (from.is_float(), to.is_float()) {
            (true, true) => {
                asm!(self, "cvt{}2{} {source}, %{target}", precision(from), precision(to))
            }
            (true, false) => asm!(self, "cvtt{}2si {source}, %{target}", precision(from)),
            _ => asm!(self, "cvtsi2{}q {source}, %{target}", precision(to)),
        }
        target
    }
}

fn precision(ty: Type) -> &'static str {
    if ty == Type::Float { "ss" } else { "sd" }
}

pub(super) fn condition_code(test: Comparison) -> &'static str {
    match test {
        Comparison::Eq => "e",
        Comparison::Ne => "ne",
        Comparison::Ult => "b",
        Comparison::Ule => "be",
        Comparison::Ugt => "a",
        Comparison::Uge => "ae",
        Comparison::Slt => "l",
        Comparison::Sle => "le",
        Comparison::Sgt => "g",
        Comparison::Sge => "ge",
    }
}
