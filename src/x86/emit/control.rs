//! Jumps, calls, returns, and the parallel copies that go with them.

use std::fmt::Write;

use super::operations::condition_code;
use super::{Location, Writer, asm};
use crate::events::backend::Event;
use crate::ir::Name;
use crate::ir::ids::Id;
use crate::machine::Register::{R10, Rax, Xmm15};
use crate::machine::{
    CallSite, Callee, Class, Label, MachineInst, Operand, Operation, Register, Temp,
};
use crate::x86::moves::{self, Move};
use crate::x86::symbols::is_plain;

impl Writer<'_> {
    pub(super) fn instruction(&mut self, inst: &MachineInst) {
        let (inputs, results) = (&inst.inputs[..], &inst.results[..]);
        match &inst.op {
            Operation::Label(label) => {
                // The processor fetches code in aligned pieces, and a loop is fetched many times.
                let depth = self.code.labels[*label].depth;
                if depth > std::mem::replace(&mut self.depth, depth)
                    && self.code.labels[*label].starts_block
                {
                    asm!(self, ".p2align 4");
                }
                _ = writeln!(self.text, "{}:", self.label(*label))
            }
            Operation::Receive(registers) => self.take_from(registers, results),
            Operation::Copy => self.copy_for(inst),
            Operation::Store(ty) => self.store_memory(*ty, inputs[0], inputs[1]),
            Operation::Fence => asm!(self, "mfence"),
            Operation::Call(call) => {
                let callee = self.prepare_call(call, inputs);
                asm!(self, "call {callee}");
                self.take_from(&call.results, results);
            }
            Operation::TailCall(call) => {
                let callee = self.prepare_call(call, inputs);
                self.epilogue();
                asm!(self, "jmp {callee}");
            }
            Operation::JumpTo(_) => asm!(self, "jmp *{}", self.readable(inputs[0], 8, Rax)),
            Operation::Jump(target) => self.jump(*target),
            Operation::Branch(test, if_true, if_false) => {
                let test = self.compare(*test, inputs);
                let (test, far, near) = if self.comes_next(*if_true) {
                    (test.negated(), if_false, if_true)
                } else {
                    (test, if_true, if_false)
                };
                asm!(self, "j{} {}", condition_code(test), self.label(*far));
                self.jump(*near);
            }
            Operation::JumpTable(targets) => self.jump_table(inputs[0], targets),
            Operation::Return(registers) => {
                self.pass_in(registers.iter().copied(), inputs);
                self.epilogue();
                asm!(self, "ret");
            }
            Operation::RestoreStack => {
                asm!(self, "movq {}, %rsp", self.readable(inputs[0], 8, Rax))
            }
            Operation::SaveArguments(slot) => self.save_arguments(*slot),
            Operation::Unreachable => asm!(self, "ud2"),
            _ => {
                let register = self.compute(inst, results[0]);
                self.finish(register, results[0]);
            }
        }
    }

    pub(super) fn find_shortcuts(&mut self) {
        for window in self.code.insts.windows(3) {
            if let (Operation::Label(label), Operation::Copy, Operation::Jump(target)) = (&window[0].op, &window[1].op, &window[2].op)
                && !self.code.labels[*label].starts_block
                && window[1].results.iter().zip(&window[1].inputs).all(|(&result, input)| {
                    matches!(*input, Operand::Temp(temp) if self.location(temp) == self.location(result))
                })
            {
                self.shortcuts[*label] = Some(*target);
            }
        }
    }

    pub(super) fn label(&self, label: Label) -> String {
        let label = self.shortcuts[label].unwrap_or(label);
        let (info, prefix) = (self.code.labels[label], self.symbols.prefix);
        match self.symbols.module.block_name(info.block) {
            Name::Text(name) if info.starts_block && is_plain(name) => {
                format!(".L{prefix}{}.{name}", self.number)
            }
            _ => format!(".L{prefix}{}.{}", self.number, label.index()),
        }
    }

    fn comes_next(&self, target: Label) -> bool {
        let later = self.code.insts[self.position + 1..].iter();
        let mut labels = later.filter_map(|inst| {
            if let Operation::Label(label) = inst.op { Some(label) } else { None }
        });
        labels.find(|&label| self.shortcuts[label].is_none())
            == Some(self.shortcuts[target].unwrap_or(target))
    }

    fn jump(&mut self, target: Label) {
        if !self.comes_next(target) {
            asm!(self, "jmp {}", self.label(target));
        }
    }

    /// The entries are distances from the table, which stay right wherever the program is loaded.
    fn jump_table(&mut self, index: Operand, targets: &[Label]) {
        let table = format!(".L{}{}_table{}", self.symbols.prefix, self.number, self.position);
        let index = self.in_register(index, Rax);
        asm!(self, "leaq {table}(%rip), %r11");
        asm!(self, "movslq (%r11,%{index},4), %rax");
        asm!(self, "addq %r11, %rax");
        asm!(self, "jmp *%rax");
        _ = writeln!(self.text, "\t.pushsection .rodata\n\t.balign 4\n{table}:");
        for &target in targets {
            asm!(self, ".long {}-{table}", self.label(target));
        }
        asm!(self, ".popsection");
    }

    /// Puts the arguments in place, and returns how to name the callee.
    fn prepare_call(&mut self, call: &CallSite, inputs: &[Operand]) -> String {
        self.pass_in(call.arguments.iter().copied().chain([R10]), inputs);
        if call.variadic {
            let floats =
                call.arguments.iter().filter(|register| register.class() == Class::Float).count();
            asm!(self, "movl ${floats}, %eax");
        }
        match call.callee {
            Callee::Symbol(symbol) if self.symbols.is_near(symbol) => {
                self.symbols.name(symbol).into()
            }
            Callee::Symbol(symbol) => format!("{}@PLT", self.symbols.name(symbol)),
            Callee::Library(name) => format!("{name}@PLT"),
            Callee::Indirect => "*%r10".into(),
        }
    }

    fn pass_in(&mut self, registers: impl Iterator<Item = Register>, inputs: &[Operand]) {
        self.copy_in_parallel(
            registers.map(Location::Register).zip(inputs.iter().copied()).collect(),
        );
    }

    fn take_from(&mut self, registers: &[Register], results: &[Temp]) {
        let take =
            |(&from, &result)| Move { from: Location::Register(from), to: self.location(result) };
        self.move_in_parallel(&registers.iter().zip(results).map(take).collect::<Vec<_>>());
    }

    /// A copy that stands for phis is worth an event.
    fn copy_for(&mut self, inst: &MachineInst) {
        let start = self.text.len();
        let destinations = inst.results.iter().map(|&result| self.location(result));
        let broke_cycle =
            self.copy_in_parallel(destinations.zip(inst.inputs.iter().copied()).collect());
        if inst.origin.is_some_and(|origin| !self.symbols.module[origin].blocks.is_empty()) {
            let moves = self.text[start..].lines().map(|line| line.trim().to_string());
            self.log.note(|| Event::Moves {
                position: self.position,
                moves: moves.collect(),
                broke_cycle,
            });
        }
    }

    /// Constants go last, since they need no register that a move might still read.
    fn copy_in_parallel(&mut self, copies: Vec<(Location, Operand)>) -> bool {
        let as_move = |&(to, operand): &(Location, Operand)| match operand {
            Operand::Temp(temp) => Some(Move { from: self.location(temp), to }),
            _ => None,
        };
        let broke_cycle =
            self.move_in_parallel(&copies.iter().filter_map(as_move).collect::<Vec<_>>());
        for (to, operand) in
            copies.into_iter().filter(|(_, operand)| !matches!(operand, Operand::Temp(_)))
        {
            self.put(operand, to);
        }
        broke_cycle
    }

    fn move_in_parallel(&mut self, parallel: &[Move<Location>]) -> bool {
        let spare = |location| match location {
            Location::Register(register) if register.class() == Class::Float => {
                Location::Register(Xmm15)
            }
            _ => Location::Register(Rax),
        };
        let (moves, broke_cycle) = moves::sequence(parallel, spare);
        moves.into_iter().for_each(|Move { from, to }| self.transfer(from, to));
        broke_cycle
    }
}
