//! Jumps, calls, returns, and the parallel copies that go with them.

use std::fmt::Write;

use phistep_ir::ids::Id;
use phistep_ir::{Name, Type};

use super::operations::condition_code;
use super::{Location, Writer, asm, sse};
use crate::allocate::{Event, Place};
use crate::machine::Register::{Rax, Xmm15};
use crate::machine::{
    CallSite, Callee, Class, Label, MachineInst, Operand, Operation, Register, Temp,
};
use crate::moves::{self, Move};
use crate::symbols::is_plain;

impl Writer<'_> {
    /// Writes an instruction, with the moves that the allocator and its constraints put around it.
    pub(super) fn step(&mut self, inst: &MachineInst) {
        for reload in self.allocation.reloads_before(self.position) {
            let slot = self.located(Place::Slot(reload.slot));
            self.transfer(slot, Location::Register(reload.register));
        }
        let constraints = inst.constraints();
        if !constraints.inputs.is_empty() {
            let registers = constraints.inputs.iter().copied().map(Location::Register);
            self.copy_in_parallel(registers.zip(inst.inputs.iter().copied()).collect());
        }
        if matches!(inst.op, Operation::Call(_) | Operation::TailCall(_) | Operation::Return(_)) {
            self.clear_upper_halves(inst);
        }
        self.instruction(inst, !constraints.results.is_empty());
        if !constraints.results.is_empty() {
            self.take_from(&constraints.results, &inst.results);
        }
        for store in self.allocation.stores_after(self.position) {
            let slot = self.located(Place::Slot(store.slot));
            self.transfer(Location::Register(store.register), slot);
        }
    }

    fn instruction(&mut self, inst: &MachineInst, is_constrained: bool) {
        let (inputs, results) = (&inst.inputs[..], &inst.results[..]);
        match &inst.op {
            Operation::Label(label) => _ = writeln!(self.text, "{}:", self.label(*label)),
            Operation::Receive(_) => {}
            Operation::Copy => self.copy_for(inst),
            Operation::Store(ty @ Type::Vector(_)) => self.store_vector(*ty, inputs[0], inputs[1]),
            Operation::Packed(packed) if results.is_empty() => self.masked_store(packed, inputs),
            Operation::Store(ty) => self.store_memory(*ty, inputs[0], inputs[1]),
            Operation::Update(op, ty) => self.update_memory(*op, *ty, inputs),
            Operation::CopySixteen => {
                sse!(self, "movups {}, %xmm15", self.reach(inputs[1]));
                sse!(self, "movups %xmm15, {}", self.reach(inputs[0]));
            }
            Operation::Fence => asm!(self, "mfence"),
            Operation::Call(call) => {
                let callee = self.prepare_call(call);
                asm!(self, "call {callee}");
            }
            Operation::TailCall(call) => {
                let callee = self.prepare_call(call);
                self.epilogue(&format!("jmp {callee}"));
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
            Operation::Return(_) => self.epilogue("ret"),
            Operation::RestoreStack => {
                asm!(self, "movq {}, %rsp", self.readable(inputs[0], 8, Rax))
            }
            Operation::SaveArguments(slot) => self.save_arguments(*slot),
            Operation::Unreachable => asm!(self, "ud2"),
            _ if is_constrained => self.in_fixed_registers(inst),
            _ => {
                let register = self.compute(inst, results[0]);
                self.transfer(Location::Register(register), self.destination(results[0]));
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
        self.next == Some(self.shortcuts[target].unwrap_or(target))
    }

    fn jump(&mut self, target: Label) {
        if let Some(register) = self.dispatchers[self.shortcuts[target].unwrap_or(target)] {
            asm!(self, "jmp *{}", register.part(8));
        } else if !self.comes_next(target) {
            asm!(self, "jmp {}", self.label(target));
        }
    }

    /// The entries are offsets from the table, so they are correct wherever the program is loaded.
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

    /// Returns the operand that names the callee.
    fn prepare_call(&mut self, call: &CallSite) -> String {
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

    fn take_from(&mut self, registers: &[Register], results: &[Temp]) {
        let take = |(&from, &result)| Move {
            from: Location::Register(from),
            to: self.destination(result),
        };
        self.move_in_parallel(&registers.iter().zip(results).map(take).collect::<Vec<_>>());
    }

    /// Writes a parallel copy, and logs an event if the copy implements phis.
    fn copy_for(&mut self, inst: &MachineInst) {
        let start = self.text.len();
        let broke_cycle = self.copy_in_parallel(self.needed_copies(inst));
        if inst.origin.is_some_and(|origin| !self.symbols.module[origin].blocks.is_empty()) {
            let moves = self.text[start..].lines().map(|line| line.trim().to_string());
            self.log.note(|| Event::Moves {
                position: self.position,
                moves: moves.collect(),
                broke_cycle,
            });
        }
    }

    pub(super) fn needed_copies(&self, copy: &MachineInst) -> Vec<(Location, Operand)> {
        let mut needed = Vec::new();
        for (&result, &input) in copy.results.iter().zip(&copy.inputs) {
            let to = self.destination(result);
            let is_there = matches!(input, Operand::Temp(temp) if self.location(temp) == to);
            if !is_there && !self.allocation.is_free_copy(result, input) {
                needed.push((to, input));
            }
        }
        needed
    }

    /// Constants are loaded last, since their destinations may be registers that a move still has to read.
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
            Location::VectorSlot(_) => Location::Register(Xmm15),
            _ => Location::Register(Rax),
        };
        let (moves, broke_cycle) = moves::sequence(parallel, spare);
        moves.into_iter().for_each(|Move { from, to }| self.transfer(from, to));
        broke_cycle
    }
}
