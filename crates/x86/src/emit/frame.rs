//! The stack frame. From high addresses to low:
//!
//! ```text
//! arguments on the stack    16(%rbp) and up
//! return address
//! the caller's %rbp         (%rbp)
//! callee-saved registers
//! spilled temporaries
//! variables in memory
//! arguments for our calls   (%rsp), a multiple of 16
//! ```
//!
//! The `.cfi` directives describe this layout to whatever unwinds the stack: a debugger, or `backtrace`.

use phistep_ir::Table;

use super::{Location, Writer, asm};
use crate::allocate::Allocation;
use crate::machine::{Base, Class, Code, MachineInst, Operand, Operation, Register, Slot, Temp};

#[derive(Clone)]
pub struct Frame {
    pub saved: Vec<Register>,
    pub spills: Table<Temp, Option<Location>>,
    /// The size of the widest register that the function uses.
    pub register_bytes: usize,
    pub slots: Table<Slot, i64>,
    /// The distance from the frame pointer down to the stack pointer.
    pub bytes: u64,
    /// A function that calls nothing, and has nothing on the stack, needs no frame at all.
    is_needed: bool,
}

impl Frame {
    pub fn new(code: &Code, allocation: &Allocation) -> Frame {
        let saved: Vec<Register> = (allocation.used & Register::CALLEE_SAVED).iter().collect();
        let mut bytes = 8 * saved.len() as u64;
        let mut reserve = |size: u64, alignment| {
            bytes = (bytes + size).next_multiple_of(alignment);
            -(bytes as i64)
        };
        let mut spills: Table<Temp, Option<Location>> = Table::default();
        let mut slots = Table::default();
        let register_bytes = code.temps.iter().map(|(_, info)| info.bytes).max().unwrap_or(8);
        for (temp, _) in code.temps.iter().filter(|(_, info)| info.bytes > 8) {
            if let Some(slot) = allocation.slot_of(temp).filter(|&slot| spills[slot].is_none()) {
                spills[slot] = Some(Location::VectorSlot(reserve(register_bytes.into(), 16)));
            }
        }
        for &slot in &allocation.slots {
            spills[slot].get_or_insert_with(|| Location::Frame(reserve(8, 8)));
        }
        code.slots.iter().for_each(|(slot, info)| slots[slot] = reserve(info.size, info.alignment));
        reserve(code.outgoing_bytes, 16);
        let is_needed = bytes > 0 || code.insts.iter().any(uses_stack);
        Frame { saved, spills, register_bytes: register_bytes.into(), slots, bytes, is_needed }
    }
}

fn uses_stack(inst: &MachineInst) -> bool {
    use Operation::*;
    let is_in_frame = |input: &Operand| match input {
        Operand::Address(address) | Operand::Memory(address) => {
            matches!(address.base, Base::Slot(_) | Base::Incoming | Base::Outgoing)
        }
        _ => false,
    };
    matches!(inst.op, Call(_) | GrowStack { .. } | SaveStack | RestoreStack)
        || inst.inputs.iter().any(is_in_frame)
}

impl Writer<'_> {
    pub(super) fn prologue(&mut self) {
        if !self.frame.is_needed {
            return;
        }
        asm!(self, "pushq %rbp");
        asm!(self, ".cfi_def_cfa_offset 16");
        asm!(self, ".cfi_offset %rbp, -16");
        asm!(self, "movq %rsp, %rbp");
        asm!(self, ".cfi_def_cfa_register %rbp");
        for (register, position) in self.frame.saved.clone().into_iter().zip(1..) {
            asm!(self, "pushq %{register}");
            asm!(self, ".cfi_offset %{register}, {}", -16 - 8 * position);
        }
        let rest = self.frame.bytes - 8 * self.frame.saved.len() as u64;
        if rest > 0 {
            asm!(self, "subq ${rest}, %rsp");
        }
        if let Some(alignment) = self.code.outgoing_alignment {
            asm!(self, "andq $-{alignment}, %rsp");
        }
    }

    pub(super) fn save_arguments(&mut self, slot: Slot) {
        let mut offset = self.frame.slots[slot];
        for (class, instruction, bytes) in
            [(Class::General, "movq", 8), (Class::Float, "movaps", 16)]
        {
            for register in class.for_arguments() {
                asm!(self, "{instruction} %{register}, {offset}(%rbp)");
                offset += bytes;
            }
        }
    }

    /// Removes the frame, and leaves the function with the instruction `exit`.
    pub(super) fn epilogue(&mut self, exit: &str) {
        for (register, position) in self.frame.saved.clone().into_iter().zip(1..) {
            asm!(self, "movq {}(%rbp), %{register}", -8 * position);
        }
        if !self.frame.is_needed {
            asm!(self, "{exit}");
            return;
        }
        // A signal can arrive between any two instructions, so the unwind information must be exact at each one. The
        // code after this epilogue still has its frame, so the state is saved and restored.
        asm!(self, ".cfi_remember_state");
        asm!(self, "leave");
        asm!(self, ".cfi_def_cfa %rsp, 8");
        asm!(self, "{exit}");
        asm!(self, ".cfi_restore_state");
    }
}
