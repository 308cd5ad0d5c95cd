//! The x86 instructions for each operation that computes a value or accesses memory.

use phistep_ir::{BinaryOp, Comparison, FloatComparison, FloatOp, Type};

use super::operands::suffix;
use super::{Writer, asm, sse};
use crate::machine::Register::{R11, Rax, Rcx, Xmm14, Xmm15};
use crate::machine::{
    BitOp, Class, FloatTest, MachineInst, Operand, Operation, Register, Size, Temp, Test,
};

impl Writer<'_> {
    /// Writes an operation that has one result, and returns the register that holds the result.
    pub(super) fn compute(&mut self, inst: &MachineInst, result: Temp) -> Register {
        let inputs = &inst.inputs[..];
        let target = self.target(result, Class::General);
        match inst.op {
            Operation::Arithmetic(op, size) if op.is_shift() => {
                self.shift(shift_name(op), size, inputs, target)
            }
            Operation::Rotate { leftward, size } => {
                self.shift(rotation_name(leftward), size, inputs, target)
            }
            Operation::Bits(op, size) => {
                self.load(inputs[0], target);
                let part = target.part(size.bytes());
                if op == BitOp::SwapBytes {
                    asm!(self, "{op} {part}");
                } else {
                    asm!(self, "{op} {part}, {part}");
                }
                target
            }
            Operation::Sum(size) => {
                let address = self.reach(inputs[0]);
                asm!(self, "lea{} {address}, {}", suffix(size.bytes()), target.part(size.bytes()));
                target
            }
            Operation::Arithmetic(op, size) => self.arithmetic(op, size, inputs, target),
            Operation::WithCarry(op) => self.with_carry(op, inputs, target),
            Operation::Extend { signed: true, from, to: Size::Bits32 } => {
                let bytes = usize::from(from / 8);
                let narrow = self.readable(inputs[0], bytes, Rax);
                asm!(self, "movs{}l {narrow}, {}", suffix(bytes), target.part(4));
                target
            }
            Operation::Extend { signed, from, .. } => self.extend(inputs[0], signed, from, target),
            Operation::Load(ty @ Type::Vector(_)) => {
                self.load_vector(ty, inputs[0], self.target(result, Class::Float))
            }
            Operation::Packed(ref packed) => {
                self.packed(packed, inputs, self.target(result, Class::Float))
            }
            Operation::PackedConstant(ref words) => {
                self.packed_constant(words, self.target(result, Class::Float))
            }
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
                let (mut test, mut moved, mut kept) =
                    (self.compare(test, inputs), inputs[2], inputs[3]);
                let is_constant = matches!(moved, Operand::Immediate(_));
                let holds = |operand: Operand| self.register_of(operand) == Some(target);
                if holds(moved) || (is_constant && !holds(kept)) {
                    (test, moved, kept) = (test.negated(), kept, moved);
                }
                self.load(kept, target);
                let source = self.readable(moved, 8, R11);
                asm!(self, "cmov{}q {source}, %{target}", condition_code(test));
                target
            }
            Operation::FloatBits(op) => {
                let target = self.target(result, Class::Float);
                self.load(inputs[0], target);
                self.load(inputs[1], Xmm14);
                sse!(self, "{op}ps %xmm14, %{target}");
                target
            }
            Operation::SquareRoot(ty) => {
                let target = self.target(result, Class::Float);
                self.load(inputs[0], target);
                sse!(self, "sqrt{} %{target}, %{target}", precision(ty));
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
            // The loader stores each variable's offset from the thread pointer in the global offset table.
            Operation::ThreadLocal(symbol) => {
                asm!(self, "movq %fs:0, %{target}");
                asm!(self, "addq {}@GOTTPOFF(%rip), %{target}", self.symbols.name(symbol));
                target
            }
            Operation::GrowStack { alignment } => {
                let alignment = alignment.max(self.code.outgoing_alignment.unwrap_or(1));
                // The area for outgoing arguments moves down, to stay at the bottom of the frame.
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
            Operation::Arithmetic(op, size) => self.divide(op, size, inputs[1]),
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

    /// x86 overwrites the left operand, so that operand is first moved to the result's register.
    fn arithmetic(
        &mut self,
        op: BinaryOp,
        size: Size,
        inputs: &[Operand],
        mut target: Register,
    ) -> Register {
        let (mut left, mut right, bytes) = (inputs[0], inputs[1], size.bytes());
        let name = if op == BinaryOp::Mul { "imul".into() } else { op.to_string() };
        let holds = |operand: Operand| {
            operand.temps().any(|it| self.register_of(Operand::Temp(it)) == Some(target))
        };
        let is_memory = matches!(right, Operand::Memory(_));
        if op.is_commutative()
            && !is_memory
            && (holds(right) || matches!(left, Operand::Immediate(_)))
        {
            (left, right) = (right, left);
        }
        if holds(right) && !holds(left) {
            target = Rax;
        }
        if let (BinaryOp::Mul, Some(factor), true) = (op, Self::immediate(left, bytes), is_memory) {
            let other = self.source(right, bytes, R11);
            asm!(self, "imul{} ${factor}, {other}, {}", suffix(bytes), target.part(bytes));
            return target;
        }
        if self.in_one_instruction(op, bytes, left, right, target) {
            return target;
        }
        // Computing an address may clobber `rax`, so the address is computed first.
        let memory = is_memory.then(|| self.source(right, bytes, R11));
        self.load(left, target);
        let source = memory.unwrap_or_else(|| self.source(right, bytes, R11));
        asm!(self, "{name}{} {source}, {}", suffix(bytes), target.part(bytes));
        target
    }

    /// The comparison sets the carry flag, and the moves after it change no flags.
    fn with_carry(&mut self, op: BinaryOp, inputs: &[Operand], mut target: Register) -> Register {
        self.compare(Test::Compare(Comparison::Ult, Size::Bits64), inputs);
        let (mut left, mut right) = (inputs[2], inputs[3]);
        if self.register_of(right) == Some(target) {
            if op == BinaryOp::Add {
                (left, right) = (right, left);
            } else {
                target = Rax;
            }
        }
        self.load(left, target);
        let name = if op == BinaryOp::Add { "adcq" } else { "sbbq" };
        asm!(self, "{name} {}, %{target}", self.source(right, 8, R11));
        target
    }

    /// An addition (`lea`) and a multiplication by a constant have three-address forms, which save the move.
    fn in_one_instruction(
        &mut self,
        op: BinaryOp,
        bytes: usize,
        left: Operand,
        right: Operand,
        target: Register,
    ) -> bool {
        let general = |operand| self.register_of(operand).filter(|it| it.class() == Class::General);
        let Some(base) = general(left).filter(|&it| it != target) else { return false };
        let (size, result) = (suffix(bytes), target.part(bytes));
        match (op, Self::immediate(right, bytes), general(right)) {
            (BinaryOp::Add, Some(number), _) => asm!(self, "lea{size} {number}(%{base}), {result}"),
            (BinaryOp::Add, _, Some(index)) => asm!(self, "lea{size} (%{base},%{index}), {result}"),
            (BinaryOp::Mul, Some(number), _) => {
                asm!(self, "imul{size} ${number}, {}, {result}", base.part(bytes))
            }
            _ => return false,
        }
        true
    }

    fn shift(&mut self, name: &str, size: Size, inputs: &[Operand], target: Register) -> Register {
        let bytes = size.bytes();
        let Operand::Immediate(count) = inputs[1] else {
            let is_taken = target == Rcx || self.register_of(inputs[1]) == Some(target);
            let target = if is_taken { Rax } else { target };
            self.load(inputs[0], target);
            self.load(inputs[1], Rcx);
            asm!(self, "{name}{} %cl, {}", suffix(bytes), target.part(bytes));
            return target;
        };
        self.load(inputs[0], target);
        let masked = count & (8 * bytes as i64 - 1);
        asm!(self, "{name}{} ${masked}, {}", suffix(bytes), target.part(bytes));
        target
    }

    /// The divisor is moved first, since it may be in `rdx`.
    fn divide(&mut self, op: BinaryOp, size: Size, divisor: Operand) {
        let bytes = size.bytes();
        self.load(divisor, R11);
        let (widen, name) = match (op, size) {
            (BinaryOp::UDiv | BinaryOp::URem, _) => ("xorl %edx, %edx", "div"),
            (_, Size::Bits64) => ("cqto", "idiv"),
            _ => ("cltd", "idiv"),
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

    pub(super) fn reach(&mut self, address: Operand) -> String {
        let Operand::Address(address) = address else {
            unreachable!("a load or store is given an address")
        };
        self.memory(address)
    }

    fn load_memory(&mut self, ty: Type, address: Operand, target: Register) -> Register {
        let memory = self.reach(address);
        if ty.is_float() {
            sse!(self, "mov{} {memory}, %{target}", precision(ty));
        } else {
            self.widen(&memory, ty.stored_bytes(), false, target);
        }
        target
    }

    pub(super) fn update_memory(&mut self, op: BinaryOp, ty: Type, inputs: &[Operand]) {
        let (memory, bytes) = (self.reach(inputs[0]), ty.stored_bytes());
        let source = match Self::immediate(inputs[1], bytes) {
            Some(number) => format!("${number}"),
            None => self.in_register(inputs[1], Rax).part(bytes),
        };
        asm!(self, "{op}{} {source}, {memory}", suffix(bytes));
    }

    pub(super) fn store_memory(&mut self, ty: Type, address: Operand, value: Operand) {
        let bytes = ty.stored_bytes();
        if let Some(register) =
            self.register_of(value).filter(|it| it.class() == Class::Float && ty.is_float())
        {
            return sse!(self, "mov{} %{register}, {}", precision(ty), self.reach(address));
        }
        // Computing either address may clobber `r11`, so the address to be stored is kept in `xmm15` meanwhile.
        let saved = matches!(value, Operand::Address(_)).then(|| self.load(value, Xmm15));
        let memory = self.reach(address);
        let source = match (Self::immediate(value, bytes), saved) {
            (Some(number), _) => format!("${number}"),
            (None, Some(())) => {
                return sse!(self, "mov{} %xmm15, {memory}", if bytes == 8 { 'q' } else { 'd' });
            }
            (None, None) => self.in_register(value, Rax).part(bytes),
        };
        asm!(self, "mov{} {source}, {memory}", suffix(bytes));
    }

    /// Sets the flags, and returns what to test them for.
    pub(super) fn compare(&mut self, test: Test, inputs: &[Operand]) -> Comparison {
        let (name, mut how, bytes) = match test {
            Test::Compare(how, size) => ("cmp", how, size.bytes()),
            Test::Mask(how, size) => ("test", how, size.bytes()),
            Test::Float(how, ty) => return self.compare_floats(how, ty, inputs),
        };
        let (mut left, mut right) = (inputs[0], inputs[1]);
        let is_memory = matches!(right, Operand::Memory(_));
        if Self::immediate(left, bytes).is_some() {
            (left, right, how) = (right, left, how.mirrored());
        }
        let operands = match Self::immediate(right, bytes) {
            // `test` sets the flags as `cmp $0` does, and is shorter.
            Some(0) if name == "cmp" && !is_memory && self.register_of(left).is_some() => {
                let register = self.in_register(left, Rax).part(bytes);
                asm!(self, "test{} {register}, {register}", suffix(bytes));
                return how;
            }
            Some(number) => format!("${number}, {}", self.readable(left, bytes, Rax)),
            None if is_memory => {
                let memory = self.readable(right, bytes, R11);
                format!("{memory}, {}", self.in_register(left, Rax).part(bytes))
            }
            None => {
                let left = self.in_register(left, Rax).part(bytes);
                format!("{}, {left}", self.readable(right, bytes, R11))
            }
        };
        asm!(self, "{name}{} {operands}", suffix(bytes));
        how
    }

    /// `ucomis` sets the flags as an unsigned comparison does, and a NaN counts as "below". So a test that must be
    /// false for NaN has to check for "above".
    fn compare_floats(
        &mut self,
        test: FloatComparison,
        ty: Type,
        inputs: &[Operand],
    ) -> Comparison {
        use FloatComparison::*;
        let is_mirrored = matches!(test, Olt | Ole | Ugt | Uge);
        let (left, right) =
            if is_mirrored { (inputs[1], inputs[0]) } else { (inputs[0], inputs[1]) };
        let left = self.in_register(left, Xmm15);
        sse!(self, "ucomi{} {}, %{left}", precision(ty), self.readable(right, 8, Xmm14));
        match test {
            Ogt | Olt => Comparison::Ugt,
            Oge | Ole => Comparison::Uge,
            Ult | Ugt => Comparison::Ult,
            _ => Comparison::Ule,
        }
    }

    fn float_arithmetic(
        &mut self,
        op: FloatOp,
        ty: Type,
        inputs: &[Operand],
        target: Register,
    ) -> Register {
        let (mut left, mut right) = (inputs[0], inputs[1]);
        let holds = |operand: Operand| self.register_of(operand) == Some(target);
        if matches!(op, FloatOp::Add | FloatOp::Mul) && holds(right) {
            (left, right) = (right, left);
        }
        let target = if holds(right) && !holds(left) { Xmm15 } else { target };
        self.load(left, target);
        let source = self.readable(right, 8, Xmm14);
        sse!(self, "{}{} {source}, %{target}", &op.to_string()[1..], precision(ty));
        target
    }

    fn float_test(&mut self, test: FloatComparison, ty: Type, inputs: &[Operand]) {
        let Some(FloatTest { name, is_mirrored, second }) = FloatTest::of(test) else {
            return self.load(Operand::Immediate((test == FloatComparison::True).into()), Rax);
        };
        let (left, right) =
            if is_mirrored { (inputs[1], inputs[0]) } else { (inputs[0], inputs[1]) };
        let second = second.map(|(name, op)| (name, op.to_string()));
        for (name, combine) in [(name, "mov".into())].into_iter().chain(second) {
            self.load(left, Xmm15);
            sse!(self, "cmp{name}{} {}, %xmm15", precision(ty), self.readable(right, 8, Xmm14));
            sse!(self, "movd %xmm15, %r11d");
            asm!(self, "{combine}l %r11d, %eax");
        }
        asm!(self, "andl $1, %eax");
    }

    fn convert(&mut self, from: Type, to: Type, value: Operand, target: Register) -> Register {
        let source = self.readable(value, 8, if from.is_float() { Xmm14 } else { Rax });
        match (from.is_float(), to.is_float()) {
            (true, true) => {
                sse!(self, "cvt{}2{} {source}, %{target}", precision(from), precision(to))
            }
            (true, false) => sse!(self, "cvtt{}2si {source}, %{target}", precision(from)),
            // `cvtsi2s` writes only part of the register. Clearing it first avoids a false dependence on the rest.
            _ => {
                sse!(self, "xorps %{target}, %{target}");
                sse!(self, "cvtsi2{}q {source}, %{target}", precision(to))
            }
        }
        target
    }
}

fn shift_name(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Shl => "shl",
        BinaryOp::LShr => "shr",
        _ => "sar",
    }
}

fn rotation_name(leftward: bool) -> &'static str {
    if leftward { "rol" } else { "ror" }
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
